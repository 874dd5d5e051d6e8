// In a report, each row of data is in a group with a total, and the totals are in groups of their own. Where the amounts
// of a column fall into such groups from the first row to the last, those are its totals, whatever they are called.
import type { ColumnSums } from './column-sums.ts';
import { EMPTY } from './row.ts';
import { isAmount, oddsOf, rarity, ROUNDING, UNLIKELY } from './total-signs.ts';

/** How many times a total above its rows may be repeated below it, once by the data and once by each level between. */
const DEPTHS = [1, 2, 3, 4];
const MAX_LEAD_COLUMNS = 8;
/** Totals above their rows are found by going back over the rows, which are kept for that. */
const MAX_KEPT_ROWS = 100_000;
/** A group this many times as long as any before it shows that those were chance. */
const MAX_GROWTH = 1000;
/** Amounts of both signs may cancel out, but hardly to this part of their sizes. */
const MAX_CANCELLED = 100;
/** So many rows may pass before the first negative one, and so many groups may be of one row. */
const FEW = 10;

export interface GroupRow<Item> {
  amounts: Float64Array;
  item: Item;
  isLabelled: boolean;
}

/** Some rows of a column. */
interface Level {
  sum: number;
  /** The sum without signs. */
  size: number;
  count: number;
}

const noRows = (): Level => ({ sum: 0, size: 0, count: 0 });

function addTo(level: Level, amount: number): void {
  level.sum += amount;
  level.size += Math.abs(amount);
  level.count++;
}

const isSigned = ({ sum, size }: Level): boolean => Math.abs(sum) < size;

function addsUp({ sum, size, count }: Level, amount: number, isLabelled = false): boolean {
  // Each figure may be rounded by itself, at worst to a whole number.
  const slack = Number.isInteger(amount) ? (count > 1 ? (count + 1) / 2 : 0) : (size * ROUNDING) / 10;
  return count > 0 && Math.abs(sum - amount) <= Math.min(isLabelled ? Infinity : slack, size * ROUNDING);
}

/** The groups of one column, whose totals come after their rows. */
class Groups<Item> {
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
    return this.levels[0]!.count > MAX_GROWTH * this.longest;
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

/**
 * Follows a column for as long as each of its groups may start with a total, which the rows below have `depth` times.
 *
 * @param isLenient A labelled total may be a little off, which can also end its group a row early.
 */
function leadFollower(column: number, depth: number, isLenient: boolean): (row: GroupRow<unknown>) => boolean {
  let open: (Level & { total: number; isLabelled: boolean }) | undefined;
  let hasNegative = false;
  /** How many groups in a row only repeat their total, as in a column of one value. */
  let repeats = 0;
  return ({ amounts, isLabelled }) => {
    const amount = amounts[column]!;
    if (!isAmount(amount)) return true;
    hasNegative ||= amount < 0;
    if (!open) {
      open = { total: depth * amount, ...noRows(), isLabelled: isLabelled && isLenient };
      return true;
    }
    addTo(open, amount);
    if (!addsUp(open, open.total, open.isLabelled))
      return open.count < FEW || open.size < Math.abs(open.total) * (hasNegative ? MAX_CANCELLED : 1);
    repeats = open.count === depth ? repeats + 1 : 0;
    open = undefined;
    return repeats < FEW;
  };
}

/** Of a row and its equal total, the total has more empty cells. */
function gapsOf({ totals }: Groups<unknown>): number {
  return totals.reduce((sum, { amounts }) => sum + amounts.filter((amount) => amount === EMPTY).length, 0);
}

export class GroupFinder<Item> {
  private readonly columns: ColumnSums;
  private readonly width: number;
  /** By column, from the first row on that adds up all above it. */
  private readonly below = new Map<number, Groups<Item>>();
  private leads: { column: number; follows: (row: GroupRow<Item>) => boolean }[] | undefined;
  private kept: GroupRow<Item>[] = [];

  /** @param columns Has all rows but the one that is being added. */
  constructor(columns: ColumnSums) {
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
    for (const groups of this.below.values()) groups.add(row);
    if (filled.length === 0) return;
    this.leads ??= filled
      .slice(-MAX_LEAD_COLUMNS)
      .flatMap((column) => [
        { column, follows: leadFollower(column, 1, true) },
        ...DEPTHS.map((depth) => ({ column, follows: leadFollower(column, depth, false) })),
      ]);
    this.leads = this.kept.length < MAX_KEPT_ROWS ? this.leads.filter(({ follows }) => follows(row)) : [];
    if (this.leads.length > 0) this.kept.push(row);
    else this.kept = [];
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
    const [{ totals = [] } = {}] = [...this.below.values(), ...[...columns].flatMap((column) => this.above(column))]
      .filter(({ isWhole, odds }) => isWhole && (odds > unlikely || isPair))
      .sort((a, b) => b.odds - a.odds || gapsOf(b) - gapsOf(a));
    return {
      totals: totals.map(({ item }) => item),
      isFirstOnly: totals.length === 1 && totals[0] === this.kept[0] && this.kept.length > 2,
    };
  }
}
