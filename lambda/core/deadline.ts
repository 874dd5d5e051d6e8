// A call stops in three steps. At `wrapUp` it starts nothing new, at the cutoff it gives up what is in flight, and at
// the deadline it fails with `Timeout`.
import { createContext, Script } from 'node:vm';
import { ToolError } from './errors.ts';
import { lazy } from './lazy.ts';

const MAX_WRAP_UP_MS = 3000;
const ENDED = new ToolError('Unavailable', 'The call has ended.', 'Make a new call.');

export interface Deadline {
  /** Milliseconds since the epoch. */
  readonly at: number;
  readonly signal: AbortSignal;
  /** Aborts when a fifth of the time is left, or three seconds if that is less. */
  readonly wrapUp: AbortSignal;
  /** Stops the timers and aborts whatever the call left running. */
  end(): void;
}

export function startDeadline(milliseconds: number, hint: string): Deadline {
  const at = Date.now() + milliseconds;
  const timers: NodeJS.Timeout[] = [];
  const controllers: AbortController[] = [];

  function abortAt(time: number): AbortSignal {
    const controller = new AbortController();
    const seconds = Number((milliseconds / 1000).toFixed(1));
    const expire = (): void =>
      controller.abort(new ToolError('Timeout', `The call did not finish within its ${seconds} seconds.`, hint));
    controllers.push(controller);
    timers.push(setTimeout(expire, Math.max(0, time - Date.now())));
    return controller.signal;
  }

  return {
    at,
    signal: abortAt(at),
    wrapUp: abortAt(at - Math.min(milliseconds / 5, MAX_WRAP_UP_MS)),
    end() {
      for (const timer of timers) clearTimeout(timer);
      for (const controller of controllers) controller.abort(ENDED);
    },
  };
}

/** Halfway between `wrapUp` and the deadline, in milliseconds since the epoch: there is still time to reply. */
export function cutoffTime(deadline: number): number {
  return deadline - Math.min(Math.max(0, deadline - Date.now()) / 5, MAX_WRAP_UP_MS) / 2;
}

/** Aborts at the cutoff, or at an earlier time: for requests whose outcome must still be reported. */
export function cutoffSignal(
  { deadline, signal }: { deadline: number; signal: AbortSignal },
  at = cutoffTime(deadline),
): AbortSignal {
  const cutoff = startDeadline(at - Date.now(), 'Repeat the call.');
  if (signal.aborted) cutoff.end();
  signal.addEventListener('abort', () => cutoff.end(), { once: true });
  return cutoff.signal;
}

/** Settles as the work does, or rejects with the signal's reason as soon as it aborts. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

const runner = lazy(() => ({ script: new Script('work()'), context: createContext({}) }));

/**
 * Runs synchronous work, and throws `failure()` if it takes too long. No timer fires while a regular expression
 * backtracks, but a script's timeout interrupts it. That costs a thread each time, so pass work in batches.
 */
export function withinTime<T>(milliseconds: number, work: () => T, failure: () => Error): T {
  const { script, context } = runner();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.max(1, Math.ceil(milliseconds)) }) as T;
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? failure() : error;
  } finally {
    context.work = undefined;
  }
}
