// Which file has rows of the others, in any order? Rows are also equal by chance, and the files show how often: by the
// repeats within each, and by the rows that only start alike, as those of the same days in two towns do.
import type { Opening } from '../formats/rows/opening.ts';

const MIN_SHARED = 3;
/** Of a file's rows. Fewer are found where they end one file and start another. */
const MIN_SHARE = 0.05;
const SAME_LIST = 0.8;
export const DAY = /\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4}/;

export interface Sharing {
  /** Indexes of two files. */
  file: number;
  other: number;
  /** The place of a column of ids, if rows of one id may differ. */
  idAt: number | undefined;
}

interface Distinct {
  /** For each row's hash, that of all but its first cell. */
  rows: Map<number, number>;
  starts: Set<number>;
  count: number;
}

/** @param width How many of a row's first cells count, of which those before `from` are passed over. */
function distinctOf({ cells, ends }: Opening, from: number, width: number): Distinct {
  const own: Distinct = { rows: new Map(), starts: new Set(), count: ends.length };
  for (const [row, end] of ends.entries()) {
    const first = ends[row - 1] ?? 0;
    let rest = 0;
    for (let at = first + from + 1; at < Math.min(end, first + width); at++)
      rest = (Math.imul(rest, 31) + cells[at]!) | 0;
    own.rows.set(cells[first + from]! * 2 ** 20 + rest, rest);
    own.starts.add(cells[first + from]!);
  }
  return own;
}

/** pandas numbers the rows of each file anew. */
const isNumbered = ({ rows }: Opening): boolean => rows.every((row, at) => row.startsWith(`${at},`));

/** A payroll lists the same people each month, mostly with the same pay. Rows with a day in them are not so. */
function isSameList(one: Set<number>, other: Set<number>): boolean {
  return one.intersection(other).size > SAME_LIST * Math.max(one.size, other.size);
}

/** In how many of the files each hash is. */
function countIn(files: Iterable<number>[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const own of files) for (const hash of own) counts.set(hash, (counts.get(hash) ?? 0) + 1);
  return counts;
}

const sumOf = (numbers: Iterable<number>): number => Iterator.from(numbers).reduce((a, b) => a + b, 0);

export function findSharing(
  openings: Opening[],
  isExempt: (file: number, other: number) => boolean,
): Sharing | undefined {
  const from = Number(openings.every(isNumbered));
  // A later export may have gained columns at its end.
  const widths = new Set(openings.map(({ ends }) => ends[0] ?? 0));
  const files = openings.map((one) => distinctOf(one, from, widths.size > 1 ? Math.min(...widths) : Infinity));
  const rowCounts = countIn(files.map(({ rows }) => rows.keys()));
  if (rowCounts.size === sumOf(files.map(({ rows }) => rows.size))) return undefined;
  const startCounts = countIn(files.map(({ starts }) => starts));
  const repeats = sumOf(files.map(({ count, rows }) => count - rows.size));
  const hasDays = openings.some(({ rows }) => DAY.test(rows[0]!));
  const pairs = sumOf(files.map(({ count }) => (count * count) / 2));
  const allCount = sumOf(files.map(({ count }) => count));
  for (const [file, { rows, starts, count }] of [...files.entries()].reverse()) {
    const shared = [...rows.keys()].filter((row) => rowCounts.get(row)! > 1);
    // So many rows are shared by chance for each that is repeated, and at least one might have been.
    const byChance = (count * (allCount - count)) / pairs;
    const least = Math.max(MIN_SHARED, MIN_SHARE * count, 3 * (repeats + 1) * byChance + 2);
    if (shared.length < least || repeats * byChance > MIN_SHARE * count) continue;
    const equal = sumOf(shared.map((row) => rowCounts.get(row)! - 1));
    const alike = sumOf(starts.values().map((start) => startCounts.get(start)! - 1));
    const areVaried = 2 * new Set(shared.map((row) => rows.get(row))).size > shared.length;
    const other = files.findIndex(
      (one, at) =>
        at !== file &&
        !isExempt(file, at) &&
        (hasDays || !isSameList(one.starts, starts)) &&
        shared.some((row) => one.rows.has(row)),
    );
    if (other < 0 || 2 * equal < alike || !areVaried) continue;
    const mayDiffer = alike > equal || from > 0 || widths.size > 1;
    return { file, other, idAt: mayDiffer && files.every((one) => one.starts.size === one.count) ? from : undefined };
  }
  return undefined;
}
