// In a report, each row of data is in a group with a total, and the totals are in groups of their own. Where the amounts
// of a column fall into such groups from the first row to the last, those are its totals, whatever they are called. A row
// may add up by chance, so the few likeliest groupings are followed side by side: a beam search.
import { Grouping, type GroupRow } from './grouping.ts';
import type { Sum } from './sum.ts';
import { isAmount, UNLIKELY } from './signs.ts';

const BEAM_WIDTH = 10;
/** A group this many times as long as any before it shows that those were chance. */
const MAX_GROWTH = 1000;
/** So many totals that only repeat a row show a column of pairs. */
const MAX_REPEATS = 50;

function isAlive({ score, totalCount, openCount, longest }: Grouping<unknown>): boolean {
  return (
    openCount <= MAX_GROWTH * longest && Math.exp(score) >= (totalCount > MAX_REPEATS ? totalCount : 1 / UNLIKELY ** 2)
  );
}

/** The groupings of one column. */
export class Groups<Item> {
  groupings: Grouping<Item>[];
  private readonly column: number;

  /** @param data The rows so far. */
  constructor(column: number, data?: Sum) {
    this.column = column;
    this.groupings = [new Grouping(data)];
  }

  add(row: GroupRow<Item>): void {
    const amount = row.amounts[this.column]!;
    if (!isAmount(amount)) return;
    const closed = this.groupings.flatMap((grouping) => grouping.withTotal(row, amount) ?? []);
    for (const grouping of this.groupings) grouping.addData(amount);
    const all = [...closed, ...this.groupings].filter(isAlive);
    this.groupings = all.sort((a, b) => b.score - a.score).slice(0, BEAM_WIDTH);
  }

  /** How many of the first rows are no total. */
  countData(rows: Float64Array, rowCount: number, width: number): number {
    let count = rowCount;
    for (const grouping of this.groupings) {
      const ahead = grouping.copy();
      for (let row = 0; row < count; row++) {
        const amount = rows[row * width + this.column]!;
        if (!isAmount(amount)) continue;
        if (ahead.mayClose(amount)) count = row;
        ahead.addData(amount);
      }
    }
    return count;
  }

  addData(rows: Float64Array, rowCount: number, width: number): void {
    for (const grouping of this.groupings)
      for (let cell = this.column; cell < rowCount * width; cell += width)
        if (isAmount(rows[cell])) grouping.addData(rows[cell]!);
    this.groupings = this.groupings.filter(isAlive);
  }
}
