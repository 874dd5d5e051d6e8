// Works through the keys of a folder for a copy, move, update, delete or undo, as far as one call gets.
import * as z from 'zod';
import { createSemaphore } from '../../core/concurrency.ts';
import type { RunContext } from '../../core/context.ts';
import { cutoffTime, cutoffSignal } from '../../core/deadline.ts';
import { hasCode, ToolError } from '../../core/errors.ts';
import type { KeyBounds, PendingKey } from '../../core/job.ts';
import { compareKeys } from '../../core/keys.ts';
import { GB, MB } from '../../core/limits.ts';
import { jsonSize } from '../../core/reply.ts';
import { continuation } from '../../core/token.ts';
import { type Change, joinHints, type Receipt, startChange } from '../../store/commit.ts';
import { type Impact, impactOf } from '../../store/impact.ts';
import { CHANGE_ID, type JournalEntry } from '../../store/journal.ts';
import type { ObjectHandle } from '../../store/objects.ts';
import {
  type Changed,
  type FolderItem,
  KEYS_AT_ONCE,
  type KeyStep,
  type PlannedKey,
  planPages,
} from './folder-plan.ts';
import {
  describeFailure,
  type FolderReport,
  type KeyOutcome,
  reportFolder,
  type ReportShape,
} from './folder-report.ts';
import type { KeyListing } from './selection.ts';

/** A key is started only if this many times the duration of the last finished key is left. */
const TIME_MARGIN = 1.5;
/** A job's call ends after this many changes, so that few are in doubt if it dies, and its audit record names them. */
const CHANGES_IN_JOB_CALL = 1000;
/** It also ends after looking at this many keys, each of which stays in memory until the reply. */
const KEYS_IN_JOB_CALL = 10_000;

/** Between connections the bytes of a copy pass through this server's memory. */
export const BYTES_THROUGH_SERVER = 128 * MB;

const folderPosition = z.object({
  after: z.string().optional(),
  /** The previous call got no further than this either. */
  stalled: z.literal(true).optional(),
  change: z.string().regex(CHANGE_ID).optional(),
  /** Of a delete: keys written after `newest` were not counted, and the earlier calls have dealt with `deleted` keys. */
  counted: z.object({ newest: z.number(), deleted: z.int().min(0) }).optional(),
});

type FolderPosition = z.output<typeof folderPosition>;

/** One call of a change to a folder. */
export interface FolderCall {
  change: Change;
  dryRun: boolean;
  from: FolderPosition | undefined;
  tokenAt(position: FolderPosition): string;
  /** When the work on keys is to be finished, in milliseconds since the epoch. */
  finishBy: number;
  /** Aborts then. No delete is begun afterwards, since one that is cut off could not be counted. */
  stopDeleting: AbortSignal;
}

/** @param scope What the arguments must have in common with those of the call that gave the token. */
export function startFolderCall(
  context: RunContext,
  handles: ObjectHandle[],
  options: { token: string | undefined; scope: unknown[]; dryRun: boolean; deletes?: boolean; isFolder?: boolean },
): FolderCall {
  const { token, scope, dryRun, deletes, isFolder = true } = options;
  const { from, tokenAt } = continuation(folderPosition, token, context, [...scope, dryRun]);
  const change = startChange(context, handles, { isFolder, continues: from?.change });
  const cutoff = cutoffTime(context.deadline);
  // A delete may take two requests. Each gets as long as the reply does.
  const finishBy = cutoff - (deletes ? 2 * (context.deadline - cutoff) : 0);
  return { change, dryRun, from, tokenAt, finishBy, stopDeleting: cutoffSignal(context, finishBy) };
}

interface FolderWalk<Item, Fields> extends FolderCall, Omit<ReportShape<Fields>, 'tokenAfter'> {
  listing: KeyListing<Item>;
  plan: (item: Item) => Promise<KeyStep | undefined>;
  /** Absent when the walk destroys nothing, or has been counted and authorized already. */
  risk?: Parameters<Change['needsCount']>[0] | undefined;
  /** For a dry run, when all keys have been counted already. */
  impact?: Impact | undefined;
  /** The most that the objects in flight may weigh together. A larger object is worked on alone. */
  bytesAtOnce?: number | undefined;
  /** Each page of the listing must be done before the next is planned. */
  keepsPagesApart?: boolean;
  /** The key to report, where the items' keys are only positions. */
  keyAt?(position: string): string;
}

const entriesOf = (page: PlannedKey[]): JournalEntry[] => page.flatMap(({ step }) => step?.entries ?? []);

function pendingOf(page: PlannedKey[]): PendingKey[] {
  return page.flatMap(({ key: position, step }) => {
    const [entry] = step?.entries ?? [];
    const isDelete = entry?.kind === 'delete';
    return step ? { position, isDelete, size: isDelete ? (entry.before?.size ?? 0) : step.size } : [];
  });
}

function withinRange<Item extends FolderItem>(
  listing: KeyListing<Item>,
  { startAfter, endAt }: KeyBounds = {},
): KeyListing<Item> {
  const isInside = (key: string): boolean => endAt === undefined || compareKeys(key, endAt) <= 0;
  return async function* (after, signal) {
    for await (const page of listing(after ?? startAfter, signal)) {
      if (isInside(page.lastKey)) yield page;
      else {
        const objects = page.objects.filter(({ key }) => isInside(key));
        return yield { objects, missing: page.missing?.filter(isInside), lastKey: endAt! };
      }
    }
  };
}

/** Plans the rest of the folder without changing it, for at most half of the call's time. */
async function measure<Item extends FolderItem>(walk: FolderWalk<Item, unknown>, wrapUp: AbortSignal): Promise<Impact> {
  const until = (Date.now() + walk.finishBy) / 2;
  const impact = impactOf([]);
  for await (const page of planPages(walk.listing(walk.from?.after, wrapUp), walk.plan, { until, gathers: false })) {
    // A key that could not be looked at now may be changed later in the call.
    const fault = page.find(({ error }) => hasCode(error, 'Timeout', 'Unavailable', 'SlowDown'));
    impactOf(entriesOf(page), impact);
    if (fault || Date.now() > until) return { ...impact, isPartial: true };
  }
  return impact;
}

/** Works through a folder until it ends, time runs short, or the failures fill the reply. */
export async function walkFolder<Item extends FolderItem, Fields extends { hint?: string | undefined }>(
  walk: FolderWalk<Item, Fields>,
  { wrapUp, replyLimit, signal, job }: RunContext,
): Promise<Fields & Receipt & FolderReport> {
  const { change, dryRun, from = {}, finishBy, stopDeleting, bytesAtOnce = 4 * GB } = walk;
  if (!dryRun && walk.risk && (await change.needsCount(walk.risk))) await change.authorize(await measure(walk, wrapUp));

  const outcomes: KeyOutcome[] = [];
  const impact = impactOf([]);
  const slots = createSemaphore(bytesAtOnce);
  const keyWeight = bytesAtOnce / KEYS_AT_ONCE;
  let hasMore = false;
  let fault: { error: unknown } | undefined;
  let failureBytes = 0;
  let lastDuration = 0;
  let plannedCount = 0;
  let firstKey: string | undefined;

  const isLate = (): boolean => wrapUp.aborted || stopDeleting.aborted;
  // Half of the reply is left for the keys that are in flight by then.
  const mustStop = (): boolean =>
    fault !== undefined ||
    isLate() ||
    Date.now() + TIME_MARGIN * lastDuration > finishBy ||
    failureBytes > replyLimit / 2;

  async function runStep(step: KeyStep, release: () => void): Promise<Changed> {
    const work = dryRun ? (step.preview?.() ?? Promise.resolve(step.size)) : step.apply();
    const result = await work.finally(release);
    return typeof result === 'function' ? result() : result;
  }

  async function attempt(
    { key: position, step, error: refusal }: PlannedKey,
    release: () => void,
  ): Promise<KeyOutcome> {
    const key = step?.key ?? walk.keyAt?.(position) ?? position;
    const start = Date.now();
    try {
      if (!step) release();
      if (refusal) throw refusal;
      if (!step) return { position, key };
      const size = await runStep(step, release);
      lastDuration = Date.now() - start;
      if (dryRun && size !== undefined) impactOf(step.entries, impact);
      return { position, key, size };
    } catch (error) {
      if (!(error instanceof ToolError) || error.code === 'NoSuchBucket') {
        fault ??= { error };
        return { position, key, isUnfinished: true };
      }
      // Give up on a key that was left unfinished by two calls in a row.
      const givesUp = from.stalled && position === firstKey;
      const mayPass = job ? hasCode(error, 'Timeout', 'Unavailable', 'SlowDown') : error.code === 'Timeout' && isLate();
      if (mayPass && !givesUp) return { position, key, isUnfinished: true };
      const failure = describeFailure(key, error, replyLimit);
      failureBytes += jsonSize(failure);
      return { position, key, failure };
    }
  }

  async function runPage(page: PlannedKey[]): Promise<void> {
    const running: Promise<KeyOutcome>[] = [];
    for (const planned of page) {
      const release = await slots.acquire(signal, Math.max(planned.step?.size ?? 0, keyWeight));
      // A first key that took all the time to plan must still be reported.
      hasMore = mustStop() && (planned.step !== undefined || firstKey !== undefined);
      if (hasMore) break;
      firstKey ??= planned.key;
      running.push(attempt(planned, release));
    }
    outcomes.push(...(await Promise.all(running)));
    if (fault) throw fault.error;
  }

  try {
    const options = { until: finishBy, gathers: !walk.keepsPagesApart };
    const pages = job?.isTrial
      ? []
      : planPages(withinRange(walk.listing, job?.range)(from.after, wrapUp), walk.plan, options);
    for await (const page of pages) {
      const pending = job && !dryRun ? pendingOf(page) : [];
      if (pending.length > 0) await job!.notePending!(pending);
      await change.record(dryRun ? [] : entriesOf(page), () => runPage(page));
      plannedCount += pending.length;
      hasMore ||= plannedCount >= CHANGES_IN_JOB_CALL || (job !== undefined && outcomes.length >= KEYS_IN_JOB_CALL);
      if (hasMore) break;
    }
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === 'NoSuchBucket') throw error;
    // When a listing or a record fails, what was done is still reported. A lasting failure ends the next call.
    if (outcomes.length === 0 && (!wrapUp.aborted || from.stalled || error.code !== 'Timeout')) throw error;
    hasMore = true;
  }

  const { hint, ...receipt } = dryRun
    ? await change.preview(walk.impact ?? impact)
    : { ...change.receipt(), hint: undefined };
  const shape: ReportShape<Fields & Receipt> = {
    ...walk,
    fields(totals, covered) {
      if (job)
        job.settled = (walk.skipsDoneKeys ? outcomes : covered)
          .filter(({ isUnfinished }) => !isUnfinished)
          .map(({ position, size, failure }) => ({ position, isReported: (size ?? failure) !== undefined }));
      const fields = walk.fields(totals, covered);
      return { ...fields, ...receipt, hint: joinHints(fields.hint, hint) };
    },
    tokenAfter: (after) =>
      walk.tokenAt({
        ...(after === undefined ? { after: from.after, stalled: true } : { after }),
        change: dryRun ? undefined : change.id,
      }),
  };
  const report = reportFolder(outcomes, hasMore, shape, replyLimit);
  if (!report.is_truncated) await change.finish();
  return report;
}
