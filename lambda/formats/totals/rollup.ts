// Totals of a table that may be spread over many files. SQL's ROLLUP leaves a key empty in each total, in any order, and
// each of its levels adds up to all the data. A grand total alone is half of its column's sum.
import { ToolError } from '../../core/errors.ts';
import { isAmount, oddsOf, rarity, UNLIKELY } from './signs.ts';

const LEVELS = [1, 2, 3, 4];

/** The sums of each column, over some rows. */
export interface RollupSums {
  all: Float64Array;
  /** Of the rows without a key. */
  keyless: Float64Array;
  keylessCount: number;
}

export interface FileSums extends RollupSums {
  key: string;
  /** How many amounts each column has. */
  counts: ArrayLike<number>;
  /** For some columns, the one row that could be the sum of all the others. */
  peaks: { column: number; amount: number; isLabelled: boolean }[];
}

/** As many entries as the widest file has columns. */
export function columnsOf(files: RollupSums[]): number[] {
  return [...Array(files.reduce((most, { all }) => Math.max(most, all.length), 0)).keys()];
}

/** The amount of the row that adds up all other rows of the files, for each column in which one does. */
export function grandTotalsOf(files: FileSums[]): Map<number, number> {
  const sums = columnsOf(files).map((at) => files.reduce((sum, { all }) => sum + (all[at] ?? 0), 0));
  const halves = files
    .flatMap(({ peaks }) => peaks)
    .filter(({ column, amount }) => Math.abs(sums[column]! / amount - 2) < 1e-9);
  const totals = halves.filter(({ column, amount, isLabelled }) => {
    const count = files.reduce((sum, { counts }) => sum + (counts[column] ?? 0), 0);
    // A huge value that two files have is half of the sum too.
    const isAlone = halves.filter((other) => other.column === column).length === 1;
    return isLabelled ? count > 1 : isAlone && oddsOf(amount, count - 1) > UNLIKELY * count;
  });
  return new Map(totals.map(({ column, amount }) => [column, amount]));
}

/** @param first Where the row's amounts start. */
export function addKeyless(sums: Omit<RollupSums, 'all'>, rows: Float64Array, first = 0): void {
  sums.keylessCount++;
  for (let at = 0; at < sums.keyless.length; at++)
    if (isAmount(rows[first + at])) sums.keyless[at]! += rows[first + at]!;
}

/** @param files Those of one file, or of all the files of a table. */
export function isRollup(files: (RollupSums & Partial<FileSums>)[], unlikely = UNLIKELY / 4): boolean {
  const sumOf = (part: (file: RollupSums) => number | undefined): number =>
    files.reduce((sum, file) => sum + (part(file) ?? 0), 0);
  if (sumOf(({ keylessCount }) => keylessCount) < 2) return false;
  return columnsOf(files).some((at) => {
    const own = sumOf(({ keyless }) => keyless[at]);
    const data = sumOf(({ all }) => all[at]) - own;
    // A grand total is half of its column, whichever rows lack a key beside it.
    const isHalf = ({ column, amount }: FileSums['peaks'][number]): boolean =>
      column === at && Math.abs(amount / own - 1) < 1e-9;
    if (files.some(({ peaks }) => peaks?.some(isHalf))) return false;
    return LEVELS.some((levels) => Math.abs(own / data - levels) < 1e-9 && levels * rarity(data) > unlikely);
  });
}

export function tooManyTotals(limit: number): ToolError {
  const message = `The rows without a key add up to the others, as the totals of a rollup do, and a file has over ${limit}.`;
  return new ToolError('EntityTooLarge', message, 'Pass totals: "keep", and leave them out with IS NOT NULL in sql.');
}
