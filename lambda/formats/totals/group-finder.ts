// Looks for groups in each column, with their totals below or above their rows. Only the rows that may matter come singly.
import { ToolError } from '../../core/errors.ts';
import type { ColumnSums } from './column-sums.ts';
import type { Grouping, GroupRow } from './grouping.ts';
import { Groups } from './groups.ts';
import { FEW, Leads } from './leads.ts';
import { EMPTY } from '../grid/row.ts';
import { addsUp } from './sum.ts';
import { isAmount } from './signs.ts';

const MAX_COLUMNS = 8;
const MAX_KEPT_ROWS = 100_000;

function tooManyRows(): ToolError {
  const message = `Rows add up those below them, as totals do, and a file with such totals has over ${MAX_KEPT_ROWS} rows.`;
  return new ToolError('EntityTooLarge', message, 'Pass totals: "keep", and leave them out in sql.');
}

/** Of a row and its equal total, the total has more empty cells. */
function gapsOf({ totals }: Grouping<unknown>): number {
  return totals.reduce((sum, { amounts }) => sum + amounts.filter((amount) => amount === EMPTY).length, 0);
}

export class GroupFinder<Item> {
  private readonly columns: ColumnSums;
  private readonly width: number;
  private readonly keepsTotals: boolean;
  /** By column. One that has long had no total is followed again from a row that adds up all above it. */
  private readonly below = new Map<number, Groups<Item>>();
  private leads: Leads[] | undefined;
  private kept: GroupRow<Item>[] = [];

  /** @param columns Has all rows but the one that is being added. */
  constructor(columns: ColumnSums, keepsTotals: boolean) {
    this.keepsTotals = keepsTotals;
    this.columns = columns;
    this.width = columns.sums.length;
  }

  add(row: GroupRow<Item>): void {
    const { sums, held, counts, heldCount } = this.columns;
    const filled = [...row.amounts.keys()].filter((column) => isAmount(row.amounts[column]));
    if (!this.leads && (filled.length > 0 || this.columns.rowCount >= FEW)) {
      this.leads = filled.slice(-MAX_COLUMNS).map((column) => new Leads(column));
      for (const { column } of this.leads) this.below.set(column, new Groups(column));
    }
    for (const column of filled) {
      const sum = sums[column]! + held[column]!;
      // Of signs it is only known whether there were any.
      const size = Math.abs(sum) + this.columns.isSigned[column]!;
      const above = { sum, size, count: counts[column]! + heldCount };
      if (!this.below.get(column)?.groupings.length && addsUp(above, row.amounts[column]!, row.mark))
        this.below.set(column, new Groups(column, above));
    }
    for (const groups of this.below.values()) groups.add(row);
    if (!this.leads) return;
    const isFull = this.kept.length === MAX_KEPT_ROWS;
    if (isFull && !this.keepsTotals && this.leads.some(({ sureCount }) => sureCount > 1)) throw tooManyRows();
    this.leads = isFull ? [] : this.leads.filter((leads) => leads.follows(row.amounts, row.mark));
    if (this.leads.length === 0) this.kept = [];
    else if (filled.length > 0) this.kept.push(row);
  }

  /** Takes rows up to one that may be a total, and so must come with its item. Gives how many it took. */
  addData(rows: Float64Array, count: number): number {
    if (this.leads?.length !== 0) return 0;
    const taken = this.below.values().reduce((most, groups) => groups.countData(rows, most, this.width), count);
    for (const groups of this.below.values()) groups.addData(rows, taken, this.width);
    return taken;
  }

  /** The groups of the kept rows, from the last row up. A last row that adds up their totals is one too. */
  private above(column: number): Groups<Item>[] {
    const { kept } = this;
    const upwards = kept.toReversed();
    return [upwards, [...upwards.slice(1), upwards[0]!]].flatMap((rows) => {
      const groups = new Groups<Item>(column);
      for (const row of rows) groups.add(row);
      return groups;
    });
  }

  /** @param unlikely The odds against chance that are enough. */
  finish(unlikely: number): { totals: Item[]; isFirstOnly: boolean } {
    // One row and its total show nothing by their amounts, but the total lacks the row's key.
    const isPair = this.kept.length === 2 && this.kept[0]!.amounts[0] === EMPTY && this.kept[1]!.amounts[0] !== EMPTY;
    const [best] = [...this.below.values(), ...(this.leads ?? []).flatMap(({ column }) => this.above(column))]
      .flatMap(({ groupings }) => groupings)
      .filter(({ finalScore }) => finalScore > Math.log(unlikely) || (isPair && finalScore === 0))
      .sort((a, b) => b.finalScore - a.finalScore || gapsOf(b) - gapsOf(a));
    const totals = best?.totals ?? [];
    return {
      totals: totals.map(({ item }) => item),
      isFirstOnly: totals.length === 1 && totals[0] === this.kept[0] && this.kept.length > 2,
    };
  }
}
