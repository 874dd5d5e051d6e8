// How doubts reach the caller: as a note where the answer does not depend on them, and otherwise as `Ambiguous`.
import type { Doubt } from '../core/doubt.ts';
import { clip, quote, ToolError } from '../core/errors.ts';
import { jsonSize, largestThatFits } from '../core/reply.ts';
import type { TableOptions } from '../formats/rows/options.ts';

/** The share of a reply that the choices may take. */
const CHOICES_SHARE = 0.7;
const MAX_NOTE_LENGTH = 800;

interface AskedChoice {
  meaning: string;
  /** To be merged into the call. */
  arguments: object;
  answer?: { columns: string[]; rows: unknown[][] } | undefined;
}

/** What a reading's arguments become beside those given: its lists and maps add to theirs. */
export function addedArguments(given: TableOptions, reading: TableOptions): TableOptions {
  const added = { ...reading };
  for (const map of ['types', 'rename'] as const) if (reading[map]) added[map] = { ...given[map], ...reading[map] };
  for (const list of ['null_values', 'exclude'] as const) {
    if (reading[list]) added[list] = [...new Set([...(given[list] ?? []), ...reading[list]])];
  }
  return added;
}

export function withReading<Given extends TableOptions>(given: Given, reading: TableOptions): Given {
  return { ...given, ...addedArguments(given, reading) };
}

export function doubtId({ kind, column, readings }: Doubt): string {
  return JSON.stringify([kind, column, readings.map((reading) => reading.arguments)]);
}

/** Each doubt once, however many files have it. */
export function distinctDoubts<Own extends Doubt>(doubts: Own[]): Own[] {
  const inKeyOrder = doubts.toSorted(
    (a, b) => Number((a.key ?? '') > (b.key ?? '')) - Number((a.key ?? '') < (b.key ?? '')),
  );
  return [...Map.groupBy(inKeyOrder, doubtId).values()].map(([first]) => first!);
}

function causeOf({ key, message }: Doubt): string {
  return key === undefined || message.includes(key) ? message : `${quote(key)}: ${message}`;
}

export function doubtNote(doubt: Doubt): string {
  const readings = doubt.readings.map((reading) => `${reading.meaning}: ${JSON.stringify(reading.arguments)}.`);
  return clip([causeOf(doubt), ...readings].join(' '), MAX_NOTE_LENGTH);
}

/** The choices have their rows if all of those fit the reply. `columns` are those of the first that has. */
export function ambiguous(doubt: Doubt, choices: AskedChoice[], replyLimit: number): ToolError {
  const fits = (details: object): boolean => jsonSize(details) <= replyLimit * CHOICES_SHARE;
  const columns = choices.find(({ answer }) => answer)?.answer!.columns;
  const withRows = choices.map(({ answer, ...choice }) => {
    const isAlike = answer?.columns.join('\0') === columns?.join('\0');
    return { ...choice, columns: isAlike ? undefined : answer?.columns, rows: answer?.rows };
  });
  const bare = (count: number): object[] => choices.slice(0, count).map(({ answer, ...choice }) => choice);
  const details = fits([columns, withRows])
    ? { columns, choices: withRows }
    : { choices: bare(largestThatFits(choices.length, (count) => fits(bare(count)))) };
  const hint =
    'The answer depends on this. Find out which choice is meant, from the person if need be, and repeat the call with its arguments added. If none is, keep the rows or the text as they are, and see to it in sql.';
  return new ToolError('Ambiguous', causeOf(doubt), hint, { details });
}
