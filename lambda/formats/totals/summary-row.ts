// A row that sums up all the others may stand first, last or, once sorted, anywhere. Its figures may be sums or means, and
// rounded or out of date. How seldom would a row of data look like that, and come as near to them?
import { EMPTY } from '../grid/row.ts';
import type { ColumnSums } from './column-sums.ts';
import { BARE_LABEL, isAmount, isMeanLabel, MAY_BE_NAME, rarity } from './signs.ts';
import { addsUp, isNear } from './sum.ts';

/** What each sign does to the odds against chance. */
const ODDS = {
  /** Total Energies, Total, and in the last row a label that no firm has. */
  label: 150,
  bareLabel: 1000,
  plainLabel: 30_000,
  /** The row alone has no value, or a word among numbers. */
  oddCell: 10,
  oddSpelling: 3,
  inside: 0.2,
  /** A column that fits by itself tells more than each further one, since columns go together. */
  furtherFit: 0.2,
  /** Rows of data are near the mean too. */
  mean: 0.03,
  /** Near the sum or above it, and in the last row half of it. */
  stale: 0.5,
  lastStale: 1,
  miss: 0.3,
  /** Among hundreds of columns, some fit by chance. */
  furtherMiss: 0.9,
  noFit: 0.03,
  onlyZeros: 0.2,
};
const MAX_ODD_CELLS = 2;
/** A summary may have rates and weighted means, which fit nothing. One with a bare label may have only those. */
const FIRST_MISSES = 3;
/** Finer steps are lost in the sum of squares. */
const MAX_RARITY = 1e6;

export interface SummaryRow {
  amounts: Float64Array;
  place: 'first' | 'last' | 'inside';
  /** With how many rows have it and do not add up. */
  use?: { label: string; misses: number } | undefined;
  isSpeltOddly: boolean;
}

/** Against a value's being as near to the sum or the mean of the others in its column. 0 if it is near neither. */
function oddsOfFit(table: ColumnSums, column: number, { amounts, place, use }: SummaryRow, mayBeMean: boolean): number {
  const amount = amounts[column]!;
  const count = table.counts[column]! - 1;
  const rowCount = table.filledCounts[column]! - table.wordCounts[column]! - 1;
  const sum = table.sums[column]! - amount;
  const mean = sum / rowCount;
  const step = Math.abs(amount) / Math.min(rarity(amount), MAX_RARITY);
  const variance = (table.squares[column]! - amount ** 2) / rowCount - mean ** 2;
  const spread = Math.sqrt(Math.max(variance, (step / 3) ** 2));
  // The inverse of Cauchy's density, since amounts have long tails.
  const range = Math.PI * (spread + (amount - mean) ** 2 / spread);
  const error = Math.abs(amount - sum);
  const rounding = Math.min(Math.abs(amount) / rarity(amount), 1) / 2 + Math.abs(amount) * 1e-12;
  const isSum = (count > 0 && error <= rounding) || addsUp({ sum, size: Math.abs(sum), count }, amount);
  if (isSum) return count > 1 ? Math.max(range / Math.max(2 * error, step), 1) : 1;
  if (mayBeMean && rowCount > 2 && Math.abs(amount - mean) <= rounding) return (ODDS.mean * range) / step;
  if (place === 'inside' || isMeanLabel(use?.label)) return 0;
  // A total of distinct users is less than their sum, and more than any one of them.
  const isPeak = use !== undefined && 2 * amount ** 2 > table.squares[column]!;
  if (place === 'first') return count > 2 && (amount / sum > 1 || isPeak) ? ODDS.stale : 0;
  if (count > 2 && amount / sum > 0.5) return ODDS.lastStale;
  return isNear({ sum, size: 0, count }, amount) ? ODDS.stale : 0;
}

function oddsOfLabel({ use, place }: SummaryRow): number {
  if (!use) return 1;
  const bare = place === 'last' && !MAY_BE_NAME.test(use.label) ? ODDS.plainLabel : ODDS.bareLabel;
  return Math.max((BARE_LABEL.test(use.label) ? bare : ODDS.label) / Math.max(use.misses, 1), 1);
}

function oddsOfCells({ filledCounts, wordCounts, counts, rowCount }: ColumnSums, amounts: Float64Array): number {
  const isOdd = (at: number): boolean =>
    amounts[at] === EMPTY
      ? filledCounts[at] === rowCount - 1
      : Number.isNaN(amounts[at]) && wordCounts[at] === 1 && counts[at]! > 0;
  return Math.min(rowCount, ODDS.oddCell) ** Math.min([...amounts.keys()].filter(isOdd).length, MAX_ODD_CELLS);
}

function oddsOfMisses(count: number): number {
  return ODDS.miss ** Math.min(count, FIRST_MISSES) * ODDS.furtherMiss ** Math.max(count - FIRST_MISSES, 0);
}

/** @param table Has the row too. */
export function oddsOfSummary(table: ColumnSums, row: SummaryRow): number {
  const { amounts, place } = row;
  const looks =
    oddsOfLabel(row) * Math.max(oddsOfCells(table, amounts), row.isSpeltOddly && !row.use ? ODDS.oddSpelling : 1);
  const figures = [...amounts.keys()].filter((at) => isAmount(amounts[at]));
  // Serial numbers add up by chance: 1 and 2 are followed by 3.
  const fits = figures
    .filter((at) => amounts[at] !== table.counts[at] || (at > 0 && figures.length === 1))
    .map((at) => oddsOfFit(table, at, row, looks > 1 || place === 'last'));
  const unfit = figures.length === 0 && amounts.includes(0) ? ODDS.onlyZeros : ODDS.noFit;
  const found = fits.filter(Boolean).sort((a, b) => b - a);
  const [best = unfit, ...further] = found;
  const misses = BARE_LABEL.test(row.use?.label ?? '') ? 0 : fits.length - found.length;
  const odds = further.reduce((all, one) => all * Math.max(one * ODDS.furtherFit, 1), best);
  return looks * odds * oddsOfMisses(misses) * (place === 'inside' ? ODDS.inside : 1);
}
