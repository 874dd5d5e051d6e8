// A query's answer is right or it is a question. Each reading of each doubt that the statement could notice is tried.
// Readings that the statement does not fit drop out, and if those that remain disagree, the caller has to choose.
import { isDeepStrictEqual } from 'node:util';
import type { Reading } from '../../core/doubt.ts';
import { type ErrorCode, hasCode } from '../../core/errors.ts';
import { asRefusal } from '../../sql/pool.ts';
import type { QueryContext } from './context.ts';
import type { Produced } from './output.ts';
import {
  isAsLoaded,
  mayFit,
  noticedDoubts,
  type OpenDoubt,
  type ReadTable,
  ranks,
  reread,
  useTimeZone,
} from './readings.ts';

/** How many other readings are tried for one call. Past that, or its time, the caller gets a question without rows. */
const MAX_READINGS = 200;
/** Failures which show that files cannot be read in some way. */
const UNFIT: ErrorCode[] = ['CorruptObject', 'Unsupported', 'InvalidArgument', 'NoSuchKey', 'QueryError'];
const AS_WRITTEN: Reading = { meaning: 'As written', arguments: {} };

/** `unfit`: the files or the statement do not allow this reading. `unknown`: it is past the call's time or limits. */
interface NoAnswer {
  kind: 'unfit' | 'unknown';
  error?: unknown;
}

export interface Question {
  kind: 'question';
  doubt: OpenDoubt;
  choices: { reading: Reading; verdict: Verdict }[];
}

export type Answered = Produced & { kind: 'answer'; tables: ReadTable[] };
type Verdict = Answered | Question | NoAnswer;

function agree(one: Verdict, other: Verdict): boolean {
  if (one.kind === 'answer' && other.kind === 'answer')
    return isDeepStrictEqual(one.sample!.digest(), other.sample!.digest());
  if (one.kind !== 'question' || other.kind !== 'question') return false;
  const readingsOf = ({ choices }: Question): Reading[] => choices.map(({ reading }) => reading);
  return (
    isDeepStrictEqual(readingsOf(one), readingsOf(other)) &&
    one.choices.every(({ verdict }, index) => agree(verdict, other.choices[index]!.verdict))
  );
}

/** A reading that lacks the statement's columns is not the one that was meant. */
function mostTelling(verdicts: Verdict[]): NoAnswer {
  const failures = verdicts.filter((one): one is NoAnswer => one.kind === 'unknown' || 'error' in one);
  return (
    failures.find(({ error }) => !/Referenced .* not found/.test(String(error))) ?? failures[0] ?? { kind: 'unfit' }
  );
}

/**
 * The one place where a doubt is settled, or becomes a question.
 *
 * @param produce Runs the statement. A trial's answer is only to be compared with others.
 */
export function settle(
  query: QueryContext,
  loaded: ReadTable[],
  produce: (tables: ReadTable[], isTrial: boolean) => Promise<Produced>,
): Promise<Verdict> {
  let readingCount = 0;
  let longestStep = 0;

  async function timed<Value>(step: () => Promise<Value>): Promise<Value | NoAnswer> {
    const start = Date.now();
    if (longestStep > 0 && (readingCount > MAX_READINGS || start + 2 * longestStep > query.context.deadline))
      return { kind: 'unknown' };
    try {
      return await step();
    } catch (error) {
      if (hasCode(error, 'EntityTooLarge')) return { kind: 'unknown', error };
      throw error;
    } finally {
      longestStep = Math.max(longestStep, Date.now() - start);
    }
  }

  async function run(tables: ReadTable[], isTrial: boolean): Promise<Verdict> {
    if (readingCount > 0) await useTimeZone(query, tables);
    const step = async (): Promise<Verdict> => ({ kind: 'answer', tables, ...(await produce(tables, isTrial)) });
    return (isTrial ? timed(step) : step()).catch((error: unknown) => ({ kind: 'unfit', error: asRefusal(error) }));
  }

  /** @param mustBind Give up at once if the statement cannot fit, whatever is chosen for the other doubts. */
  async function tryReading(
    tables: ReadTable[],
    doubt: OpenDoubt,
    reading: Reading,
    { isTrial = true, mustBind = false },
  ): Promise<Verdict> {
    if (!isAsLoaded(doubt, reading)) readingCount++;
    const step = (): Promise<ReadTable[]> => reread(query, tables, doubt, reading);
    const next = await (reading === doubt.readings[0] ? step() : timed(step)).catch(
      (error: unknown): NoAnswer => ({ kind: 'unfit', error: hasCode(error, ...UNFIT) ? error : asRefusal(error) }),
    );
    if (!Array.isArray(next)) return next;
    return !mustBind || (await mayFit(query, next)) ? verdictOn(next, isTrial) : { kind: 'unfit' };
  }

  /** The other readings of a doubt with a default are tried only if the first fails. */
  async function firstThatFits(tables: ReadTable[], doubt: OpenDoubt, isTrial: boolean): Promise<Verdict> {
    const failures: NoAnswer[] = [];
    for (const reading of doubt.readings) {
      const verdict = await tryReading(tables, doubt, reading, { isTrial });
      if (verdict.kind === 'answer' || verdict.kind === 'question') return verdict;
      failures.push(verdict);
      if (verdict.kind === 'unknown' && reading === doubt.readings[0]) break;
    }
    // A first reading without arguments only tries the quick way, so its failure is not the one to show.
    return mostTelling(Object.keys(doubt.readings[0].arguments).length === 0 ? failures.toReversed() : failures);
  }

  async function verdictOn(tables: ReadTable[], isTrial: boolean): Promise<Verdict> {
    const doubts = noticedDoubts(query, tables);
    const open = doubts.filter(({ hasDefault }) => !hasDefault);
    const doubt = open.find(({ column }) => column === undefined) ?? open[0];
    if (!doubt) return doubts[0] ? firstThatFits(tables, doubts[0], isTrial) : run(tables, isTrial);

    // Without this, summing ten columns of numbers in strings would take a thousand tries.
    const mustBind = doubt.column !== undefined && open.length > 2 && (await mayFit(query, tables));
    const tried: Question['choices'] = [];
    for (const reading of doubt.readings)
      tried.push({ reading, verdict: await tryReading(tables, doubt, reading, { mustBind }) });
    const choices = tried.filter(({ verdict }) => verdict.kind !== 'unfit');
    const [first, ...others] = choices.map(({ verdict }) => verdict);
    const isRanked = ranks(query.statement, doubt);
    if (!first) {
      // The statement takes the column for text, and perhaps parses it itself.
      const last = doubt.column === undefined ? [] : [await tryReading(tables, doubt, AS_WRITTEN, { isTrial })];
      const asWritten = last.find(({ kind }) => kind !== 'unfit');
      if (asWritten) return isRanked ? { kind: 'question', doubt, choices: tried } : asWritten;
      return mostTelling([...tried.map(({ verdict }) => verdict), ...last]);
    }
    // What a record that does not parse would have added is unknown, so readings that agree prove nothing. The same goes
    // for the rank of an amount that one reading drops, or that the statement fits only as text.
    const lossy = choices.filter(({ reading }) => reading.needsConsent).length;
    const isOnlyText = others.length === 0 && choices[0]!.reading.isText === true;
    const mustAsk =
      doubt.kind === 'invalid_records' || lossy === choices.length || (isRanked && (lossy > 0 || isOnlyText));
    if (!mustAsk && others.every((other) => agree(first, other))) return first;
    return { kind: 'question', doubt, choices: choices.length > 1 ? choices : tried };
  }

  return verdictOn(loaded, false);
}
