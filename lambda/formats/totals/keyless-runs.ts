// Rows without a key may part a table into runs, each of which they add up. Their places then show them to be totals,
// where the amounts alone tell nothing: a ledger's sum to 0, and a total of one row only repeats it.
import type { ColumnSums } from './column-sums.ts';

/** The sums and the number of the rows above some place. */
interface Above {
  sums: Float64Array;
  count: number;
}

const aboveOf = (columns: ColumnSums): Above => ({
  sums: columns.allSums(),
  count: columns.rowCount + columns.heldCount,
});

export class KeylessRuns {
  private readonly rows: (Above & { amounts: Float64Array })[] = [];
  private readonly columns: ColumnSums;

  constructor(columns: ColumnSums) {
    this.columns = columns;
  }

  /** Before the columns have the row. */
  add(amounts: Float64Array): void {
    this.rows.push({ ...aboveOf(this.columns), amounts });
  }

  private addUpIn(column: number): boolean {
    const { rows, columns } = this;
    const amounts = rows.map((row) => row.amounts[column]!);
    const runs = [...rows, aboveOf(columns)].map(({ sums, count }, at) => ({
      sum: sums[column]! - (at > 0 ? rows[at - 1]!.sums[column]! + amounts[at - 1]! : 0),
      count: count - (at > 0 ? rows[at - 1]!.count + 1 : 0),
    }));
    const slack = 1e-9 * Math.sqrt(columns.squares[column]!);
    const fit = (own: typeof runs): boolean => own.every(({ sum }, at) => Math.abs(sum - amounts[at]!) <= slack);
    // A year repeats that of the row above.
    const isVaried = new Set(amounts).size > 2 || (rows.length > 1 && runs.some(({ count }) => count > 1));
    const isTelling = amounts.every((amount) => amount === 0) ? slack > 0 : isVaried;
    const areBelow = runs.at(-1)!.count === 0 && fit(runs.slice(0, -1));
    return isTelling && (areBelow || (runs[0]!.count === 0 && fit(runs.slice(1))));
  }

  addUp(): boolean {
    return this.rows.length > 0 && this.columns.sums.some((_, column) => this.addUpIn(column));
  }
}
