// In a report, each row of data is in a group with a total, and the totals are in groups of their own. Where the amounts
// of a column fall into such groups from the first row to the last, those are its totals, whatever they are called.
import { isAmount, oddsOf, rarity, ROUNDING, UNLIKELY } from './total-signs.ts';

/** A group this many times as long as any before it shows that those were chance. */
const MAX_GROWTH = 1000;
/** So many totals that only repeat a row show a column of one value, or of pairs. */
const MAX_REPEATS = 50;
/** A group of one row has an equal total at each level, but there are fewer levels than this. */
const MAX_EQUAL = 5;

export interface GroupRow<Item> {
  amounts: Float64Array;
  item: Item;
  isLabelled: boolean;
}

/** Some rows of a column. */
export interface Level {
  sum: number;
  /** The sum without signs. */
  size: number;
  count: number;
}

export const noRows = (): Level => ({ sum: 0, size: 0, count: 0 });

export function addTo(level: Level, amount: number): void {
  level.sum += amount;
  level.size += Math.abs(amount);
  level.count++;
}

const isSigned = ({ sum, size }: Level): boolean => Math.abs(sum) < size;

export function addsUp({ sum, size, count }: Level, amount: number, isLabelled = false): boolean {
  // Each figure may be rounded by itself, at worst to a whole number.
  const slack = Number.isInteger(amount) ? (count > 1 ? (count + 1) / 2 : 0) : (size * ROUNDING) / 10;
  return count > 0 && Math.abs(sum - amount) <= Math.min(isLabelled ? Infinity : slack, size * ROUNDING);
}

/** The groups of one column, whose totals come after their rows. */
export class Groups<Item> {
  readonly totals: GroupRow<Item>[] = [];
  odds = 1;
  /** Of the rows that no total has closed: data first, then each level of totals. */
  private readonly levels: Level[];
  /** What the last total of data closed, and what was known before it. */
  private last: { rows: Level; totals: Level; odds: number } | undefined;
  private longest = 0;
  private readonly column: number;

  constructor(column: number, data = noRows()) {
    this.column = column;
    this.levels = [data];
  }

  get isWhole(): boolean {
    return this.levels[0]!.count === 0;
  }

  get isOver(): boolean {
    const { length } = this.totals;
    const last = this.totals.slice(-MAX_EQUAL).map(({ amounts }) => amounts[this.column]);
    if (length >= MAX_EQUAL && new Set(last).size === 1) return true;
    return this.levels[0]!.count > MAX_GROWTH * this.longest || (length > MAX_REPEATS && this.odds < length);
  }

  /** The open data with the last group and its total, as it would be if that total were data too. */
  private rejoined(data: Level): Level {
    const { rows } = this.last ?? { rows: noRows() };
    return { sum: rows.sum + data.sum, size: rows.size + data.size, count: rows.count + data.count };
  }

  add(row: GroupRow<Item>): void {
    const amount = row.amounts[this.column]!;
    if (!isAmount(amount)) return;
    const { levels, last } = this;
    let at = levels.findIndex(({ count }) => count > 0);
    if (at >= 0 && !addsUp(levels[at]!, amount, row.isLabelled)) {
      // In a long report, some row of data is the sum of the few before it.
      at = last && addsUp(this.rejoined(levels[0]!), amount, row.isLabelled) ? 0 : -1;
      if (at === 0) {
        levels.splice(0, 2, this.rejoined(levels[0]!), last!.totals);
        this.odds = last!.odds;
        this.totals.pop();
      }
    }
    if (at >= 0) this.close(at, row, amount);
    addTo((levels[at + 1] ??= noRows()), amount);
  }

  private close(at: number, row: GroupRow<Item>, amount: number): void {
    const { levels } = this;
    const rows = levels[at]!;
    const { count } = rows;
    this.last =
      at === 0 && !row.isLabelled ? { rows, totals: { ...(levels[1] ?? noRows()) }, odds: this.odds } : undefined;
    const odds = isSigned(rows) ? rarity(amount) / count : oddsOf(amount, count);
    // A year repeats the one above, 1 and 2 are followed by 3, and each power of two is one more than those before it.
    const isAlone = row.isLabelled && row.amounts.filter(isAmount).length === 1;
    const isPattern = count === 1 || (amount === count + 1 && !isAlone) || (amount % 1024 === 0 && !row.isLabelled);
    if (!isPattern) this.odds *= odds * (row.isLabelled ? UNLIKELY : 1);
    this.longest = Math.max(this.longest, count);
    this.totals.push(row);
    levels[at] = noRows();
    addTo(rows, amount);
  }

  /** How many of the first rows are no total. */
  countData(rows: Float64Array, rowCount: number, width: number): number {
    if (this.isWhole) return 0;
    const data = { ...this.levels[0]! };
    for (let row = 0; row < rowCount; row++) {
      const amount = rows[row * width + this.column]!;
      if (!isAmount(amount)) continue;
      if (addsUp(data, amount) || addsUp(this.rejoined(data), amount)) return row;
      addTo(data, amount);
    }
    return rowCount;
  }

  addData(rows: Float64Array, rowCount: number, width: number): void {
    for (let cell = this.column; cell < rowCount * width; cell += width)
      if (isAmount(rows[cell])) addTo(this.levels[0]!, rows[cell]!);
  }
}
