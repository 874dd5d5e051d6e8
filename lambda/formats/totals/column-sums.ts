// The running sums of each column, and how a row compares with them. Rows come as their amounts, one row after another.
import { EMPTY } from '../grid/row.ts';
import { isAmount, oddsOf, ROUNDING, rarity, UNLIKELY } from './signs.ts';
import { addsUp } from './sum.ts';

const MAX_BOUNDARIES = 64;
const FIRST_ROWS = 100;
/** The shares by which a mean may be off if its figures are rounded, and if it has few digits itself. */
export const CLOSE_MEAN = 5 * ROUNDING;
const ROUGH_MEAN = 0.1;

/** The running sums at a place where a group of rows may start. */
interface GroupStart {
  sums: Float64Array;
  /** Of the numbers other than 0. */
  counts: Float64Array;
  /** The sums of the suspects, which may yet turn out to be data. */
  held: Float64Array;
  heldCount: number;
  totalCount: number;
  rowCount: number;
}

export interface Match {
  /** The index of the boundary since which the row adds up. */
  since: number;
  /** The suspects since then are part of the sum. */
  isWithHeld: boolean;
  /** The columns that add up. */
  hits: number[];
  misses: number;
  /** How many numbers the sum has. */
  count: number;
  odds: number;
  error: number;
}

interface Comparison {
  /** The first column that counts. */
  from?: number;
  /** For a row with a label. */
  tolerance?: number;
  isMean?: boolean;
}

/** By what share a mean may be off. Whole numbers, such as years and times, may all be within a small share of theirs. */
function meanSlackOf(amount: number): number {
  const rounded = Math.min(ROUGH_MEAN, 1 / rarity(amount));
  return Number.isInteger(amount) ? rounded : Math.max(rounded, CLOSE_MEAN);
}

export class ColumnSums {
  readonly sums: Float64Array;
  readonly counts: Float64Array;
  /** The sums of the rows that may be totals. */
  readonly held: Float64Array;
  readonly filledCounts: Float64Array;
  readonly isSigned: Uint8Array;
  readonly wordCounts: Float64Array;
  readonly squares: Float64Array;
  /** The finest step among the first amounts: 10 for 600 and 250. */
  private readonly steps: Float64Array;
  /** A total is the running sum less an earlier value of it. These bound the earlier values at all boundaries. */
  private readonly lowest: Float64Array;
  private readonly highest: Float64Array;
  readonly boundaries: GroupStart[] = [];
  /** How many rows are data, may be totals, and are totals. */
  rowCount = 0;
  heldCount = 0;
  totalCount = 0;
  private readonly width: number;

  constructor(width: number) {
    this.width = width;
    this.sums = new Float64Array(width);
    this.counts = new Float64Array(width);
    this.held = new Float64Array(width);
    this.filledCounts = new Float64Array(width);
    this.isSigned = new Uint8Array(width);
    this.wordCounts = new Float64Array(width);
    this.squares = new Float64Array(width);
    this.steps = new Float64Array(width).fill(Infinity);
    this.lowest = new Float64Array(width);
    this.highest = new Float64Array(width);
    this.markBoundary();
  }

  markBoundary(): void {
    const { boundaries, sums, counts, held, lowest, highest, rowCount, heldCount, totalCount } = this;
    if (boundaries.length === MAX_BOUNDARIES) boundaries.splice(1, 1);
    boundaries.push({
      sums: sums.slice(),
      counts: counts.slice(),
      held: held.slice(),
      heldCount,
      totalCount,
      rowCount,
    });
    for (let column = 0; column < this.width; column++) {
      const spread = Math.abs(held[column]!);
      lowest[column] = Math.min(lowest[column]!, -spread, sums[column]! - spread);
      highest[column] = Math.max(highest[column]!, spread, sums[column]! + spread);
    }
  }

  /** With the rows that may be totals. */
  allSums(): Float64Array {
    return this.sums.map((sum, column) => sum + this.held[column]!);
  }

  /** The sums of the data, with some rows added and others taken out. */
  changed(added: Float64Array[], removed: Float64Array[]): ColumnSums {
    const copy = Object.assign(new ColumnSums(this.width), structuredClone(this));
    for (const amounts of added) copy.add(amounts);
    for (const amounts of removed) copy.add(amounts, 1, -1);
    return copy;
  }

  hold(amounts: Float64Array): void {
    this.heldCount++;
    for (const [column, amount] of amounts.entries()) if (isAmount(amount)) this.held[column]! += amount;
  }

  /** Whether a row is empty in a column that every row of data fills. */
  hasLoneGap(amounts: Float64Array): boolean {
    return (
      this.rowCount > 0 && amounts.some((amount, at) => amount === EMPTY && this.filledCounts[at] === this.rowCount)
    );
  }

  /** About how many values the rows of a column have to choose from. */
  private valueCount(column: number): number {
    return (2 * Math.sqrt(this.squares[column]! / this.counts[column]!)) / this.steps[column]!;
  }

  private compare(
    amounts: Float64Array,
    { from = 0, tolerance = 0, isMean }: Comparison,
    since: number,
    isWithHeld: boolean,
  ): Match {
    const { boundaries, sums, counts, held, isSigned, width } = this;
    const start = boundaries[since]!;
    const heldCount = isWithHeld ? this.heldCount - start.heldCount : 0;
    const rowCount = this.rowCount - start.rowCount + heldCount;
    const match: Match = { since, isWithHeld, hits: [], misses: 0, count: 0, odds: 0, error: 0 };
    for (let column = from; column < width; column++) {
      const amount = amounts[column]!;
      if (!isAmount(amount)) continue;
      const count = counts[column]! - start.counts[column]! + heldCount;
      // Serial numbers add up by chance: 1 and 2 are followed by 3.
      const mayBeSerial =
        amount === count + 1 &&
        (column === 0 || (tolerance === 0 && count === 2 && amounts.filter(isAmount).length > 1));
      if (mayBeSerial && width > 1) continue;
      const sum = sums[column]! - start.sums[column]! + (isWithHeld ? held[column]! - start.held[column]! : 0);
      const ratio = sum / amount;
      const error = isMean
        ? Math.min(Math.abs(ratio / count - 1), Math.abs(ratio / rowCount - 1))
        : Math.abs(ratio - 1);
      const slack = isMean ? meanSlackOf(amount) : tolerance;
      if (!(slack > 0 ? error <= slack : addsUp({ sum, size: Math.abs(sum), count }, amount))) {
        match.misses++;
        continue;
      }
      // A sum of both signs stays small, so that every row has its chance to equal it.
      const values = Math.max(rarity(amount), error > 1e-9 ? 0 : this.valueCount(column));
      const odds = isSigned[column] ? values / count / boundaries.length : oddsOf(amount, count);
      match.hits.push(column);
      match.count = Math.max(match.count, count);
      match.odds = Math.max(match.odds, error > 1e-9 && isSigned[column] ? Math.min(odds, 1) : odds);
      match.error += error;
    }
    if (match.hits.length === 0) return match;
    if (match.hits.filter((column) => rarity(amounts[column]!) > 9).length > 1) match.odds *= 10;
    match.odds /= 10 ** Math.max(0, match.misses - match.hits.length);
    return match;
  }

  /** The boundary since which a row's amounts add up best. */
  bestMatch(amounts: Float64Array, comparison: Comparison = {}): Match | undefined {
    let best: Match | undefined;
    for (let since = this.boundaries.length - 1; since >= 0; since--) {
      const { heldCount, totalCount } = this.boundaries[since]!;
      // A row without a label, whose sum may be chance, must not undo the boundary of a certain total.
      const hasHeld =
        this.heldCount > heldCount && (comparison.tolerance !== undefined || this.totalCount === totalCount);
      for (const isWithHeld of hasHeld ? [false, true] : [false]) {
        const match = this.compare(amounts, comparison, since, isWithHeld);
        const lead = match.hits.length - (best?.hits.length ?? 0);
        // A row repeats the day of the row above, which must not hide that its amount is a sum.
        const isBetter = best && (match.error < best.error - 1e-9 || (best.count === 1 && match.odds > UNLIKELY));
        if (lead > 0 || (lead === 0 && isBetter)) best = match;
      }
      if (best?.misses === 0 && best.error < 1e-9) break;
    }
    return best;
  }

  isPeak(amount: number, column: number): boolean {
    return amount > this.sums[column]! + this.held[column]! && amount !== EMPTY && !this.isSigned[column];
  }

  /** How many of the first rows are neither a sum nor a peak, each with the rows before it taken for data. */
  countData(rows: Float64Array, rowCount: number): number {
    const { width } = this;
    let count = rowCount;
    for (let column = 0; column < width; column++) {
      const lowest = this.lowest[column]!;
      const highest = this.highest[column]!;
      const held = this.held[column]!;
      let sum = this.sums[column]!;
      let isSigned = this.isSigned[column] === 1;
      for (let row = 0; row < count; row++) {
        const amount = rows[row * width + column]!;
        if (!Number.isFinite(amount)) continue;
        const rest = sum - amount;
        const slack = Math.abs(amount) * ROUNDING;
        const mayAddUp = rest <= highest + slack && rest >= lowest - slack && amount !== 0;
        if (mayAddUp || (amount > sum + held && !isSigned)) count = row;
        if (amount < 0) isSigned = true;
        sum += amount;
      }
    }
    return count;
  }

  /** @param times -1 takes the rows out. */
  add(rows: Float64Array, rowCount = 1, times = 1): void {
    const { width } = this;
    this.rowCount += times * rowCount;
    for (let column = 0; column < width; column++) {
      let sum = this.sums[column]!;
      let squares = 0;
      let numbers = 0;
      let words = 0;
      let empties = 0;
      for (let cell = column; cell < rowCount * width; cell += width) {
        const amount = rows[cell]!;
        if (Number.isNaN(amount)) words++;
        else if (amount === EMPTY) empties++;
        else if (amount !== 0) {
          if (amount < 0) this.isSigned[column] = 1;
          sum += times * amount;
          squares += amount * amount;
          numbers++;
        }
      }
      if (this.rowCount <= FIRST_ROWS && isAmount(rows[column]) && rowCount > 0)
        this.steps[column] = Math.min(this.steps[column]!, Math.abs(rows[column]!) / rarity(rows[column]!));
      this.sums[column] = sum;
      this.squares[column]! += times * squares;
      this.counts[column]! += times * numbers;
      this.filledCounts[column]! += times * (rowCount - empties);
      this.wordCounts[column]! += times * words;
    }
  }
}
