// Looks for groups in each column, with their totals below or above their rows. Only the rows that may matter come singly.
import { ToolError } from '../../core/errors.ts';
import type { ColumnSums } from './column-sums.ts';
import { addsUp, addTo, type GroupRow, Groups, type Level, noRows } from './groups.ts';
import { EMPTY } from './row.ts';
import { isAmount, rarity, UNLIKELY } from './total-signs.ts';

/** How many times a total above its rows may be repeated below it, once by the data and once by each level between. */
const DEPTHS = [1, 2, 3, 4];
const MAX_LEAD_COLUMNS = 8;
/** Totals above their rows are found by going back over the rows, which are kept for that. */
const MAX_KEPT_ROWS = 100_000;
/** Amounts of both signs may cancel out, but hardly to this part of their sizes. */
const MAX_CANCELLED = 100;
/** So many rows may pass before the first negative one, and so many groups may be of one row. */
const FEW = 10;
/** So many rows in turn may lack an amount. */
const MAX_GAP = 1000;

/** Follows a column for as long as each of its groups may start with a total. */
class Leads {
  readonly column: number;
  /** Of the groups that hardly add up by chance. */
  sureCount = 0;
  private readonly depth: number;
  private readonly isLenient: boolean;
  private open: (Level & { total: number; isLabelled: boolean }) | undefined;
  private hasNegative = false;
  /** The last few, and how many groups in turn only repeat theirs or one of those, as in a column with a pattern. */
  private totals: number[] = [];
  private repeats = 0;
  private gap = 0;

  /** @param isLenient A labelled total may be a little off, which can also end its group a row early. */
  constructor(column: number, depth: number, isLenient = false) {
    this.column = column;
    this.depth = depth;
    this.isLenient = isLenient;
  }

  follows({ amounts, isLabelled }: GroupRow<unknown>): boolean {
    const { open, depth } = this;
    const amount = amounts[this.column]!;
    if (!isAmount(amount)) return ++this.gap < MAX_GAP;
    this.gap = 0;
    this.hasNegative ||= amount < 0;
    if (!open) {
      this.open = { total: depth * amount, ...noRows(), isLabelled: isLabelled && this.isLenient };
      return true;
    }
    addTo(open, amount);
    if (!addsUp(open, open.total, open.isLabelled))
      return open.count < FEW || open.size < Math.abs(open.total) * (this.hasNegative ? MAX_CANCELLED : 1);
    this.repeats = open.count === depth || this.totals.includes(open.total) ? this.repeats + 1 : 0;
    this.totals = [open.total, ...this.totals.slice(0, 2)];
    if (this.repeats === 0 && rarity(open.total) > UNLIKELY) this.sureCount++;
    this.open = undefined;
    return this.repeats < FEW;
  }
}

function tooManyRows(): ToolError {
  const message = `Rows add up those below them, as totals do, and a file with such totals has over ${MAX_KEPT_ROWS} rows.`;
  return new ToolError('EntityTooLarge', message, 'Pass totals: "keep", and leave them out in sql.');
}

/** Of a row and its equal total, the total has more empty cells. */
function gapsOf({ totals }: Groups<unknown>): number {
  return totals.reduce((sum, { amounts }) => sum + amounts.filter((amount) => amount === EMPTY).length, 0);
}

export class GroupFinder<Item> {
  private readonly columns: ColumnSums;
  private readonly width: number;
  private readonly keepsTotals: boolean;
  /** By column, from the first row on that adds up all above it. */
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
    for (const column of filled) {
      const sum = sums[column]! + held[column]!;
      // Of signs it is only known whether there were any.
      const size = Math.abs(sum) + this.columns.isSigned[column]!;
      const above = { sum, size, count: counts[column]! + heldCount };
      if (!this.below.has(column) && addsUp(above, row.amounts[column]!, row.isLabelled))
        this.below.set(column, new Groups(column, above));
    }
    for (const [column, groups] of this.below) {
      groups.add(row);
      if (groups.isOver) this.below.delete(column);
    }
    if (filled.length === 0 && !this.leads && this.columns.rowCount < FEW) return;
    this.leads ??= filled
      .slice(-MAX_LEAD_COLUMNS)
      .flatMap((column) => [new Leads(column, 1, true), ...DEPTHS.map((depth) => new Leads(column, depth))]);
    const isFull = this.kept.length === MAX_KEPT_ROWS;
    if (isFull && !this.keepsTotals && this.leads.some(({ sureCount }) => sureCount > 1)) throw tooManyRows();
    this.leads = isFull ? [] : this.leads.filter((leads) => leads.follows(row));
    if (this.leads.length === 0) this.kept = [];
    else if (filled.length > 0) this.kept.push(row);
  }

  /** Takes rows up to one that may be a total, and so must come with its item. Gives how many it took. */
  addData(rows: Float64Array, count: number): number {
    if (this.leads?.length !== 0) return 0;
    for (const [column, groups] of this.below) if (groups.isOver) this.below.delete(column);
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
    const columns = new Set(this.leads?.map(({ column }) => column));
    // One row and its total show nothing by their amounts, but the total lacks the row's key.
    const isPair = this.kept.length === 2 && this.kept[0]!.amounts[0] === EMPTY && this.kept[1]!.amounts[0] !== EMPTY;
    const [best] = [...this.below.values(), ...[...columns].flatMap((column) => this.above(column))]
      .filter(({ isWhole, odds }) => isWhole && (odds > unlikely || isPair))
      .sort((a, b) => b.odds - a.odds || gapsOf(b) - gapsOf(a));
    const totals = best?.totals ?? [];
    return {
      totals: totals.map(({ item }) => item),
      isFirstOnly: totals.length === 1 && totals[0] === this.kept[0] && this.kept.length > 2,
    };
  }
}
