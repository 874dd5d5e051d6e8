// One way to take a column's rows so far for data and totals, where each total comes after the rows that it adds up.
import { closed, type Group, groupOf, type Level, levelLike, MAX_LONE, staleGroupOf } from './levels.ts';
import { EMPTY } from '../grid/row.ts';
import { type Mark, oddsOfSum, type Sum } from './sum.ts';
import { isAmount, oddsOf, UNLIKELY } from './signs.ts';

/** A column with a pattern repeats one of so many last totals. */
const RECENT = 4;

export interface GroupRow<Item> {
  amounts: Float64Array;
  item: Item;
  mark: Mark;
}

export class Grouping<Item> {
  /** The logarithm of the odds against its being chance. */
  score = 0;
  totalCount = 0;
  /** Of the groups that hardly add up by chance. */
  longest = 1;
  private levels: Level[];
  private last: { row: GroupRow<Item>; before: Grouping<Item>['last'] } | undefined;
  private recent: number[] = [];
  private areMarked = false;
  private sureCount = 0;
  private staleCount = 0;
  /** No total is missing or out of date. */
  private isStrict = true;

  /** @param data The rows so far. */
  constructor(data?: Sum) {
    this.levels = [levelLike(data)];
  }

  /** Of the rows after the last total. */
  get openCount(): number {
    return this.levels[0]!.count;
  }

  /** If the column ends here. Each row after the last total makes chance likelier. */
  get finalScore(): number {
    // With such leeway, the first of any falling numbers adds up the others.
    const isShown = (this.isStrict && this.openCount === 0) || this.sureCount > Math.max(1, 2 * this.staleCount - 1);
    return !isShown || this.openCount > MAX_LONE ? -Infinity : this.score - 2 * Math.log(UNLIKELY) * this.openCount;
  }

  get totals(): GroupRow<Item>[] {
    const rows = [];
    for (let total = this.last; total; total = total.before) rows.push(total.row);
    return rows.reverse();
  }

  copy(levels = this.levels.map(levelLike)): Grouping<Item> {
    return Object.assign(new Grouping<Item>(), this, { levels });
  }

  addData(amount: number): void {
    this.levels[0]!.add(amount);
  }

  /** Whether an amount without a mark may be a total. */
  mayClose(amount: number): boolean {
    return (groupOf(this.levels, amount) ?? staleGroupOf(this.levels, amount)) !== undefined;
  }

  /** What a total does to the odds. */
  private weigh(group: Group, row: GroupRow<Item>, amount: number): number {
    const { count, fit } = group;
    const isMarked = row.mark !== undefined;
    const isLabelled = row.mark === 'label';
    // A total that is off counts against a grouping, and less so the more it looks like one.
    if (fit === 'stale') return Math.min(oddsOf(1, count) / UNLIKELY ** (isMarked && this.areMarked ? 1 : 2), 0.5);
    const isKnown = !isLabelled && this.recent.includes(amount);
    // A year repeats the one above, so only a mark that the other totals have too tells anything.
    if (count === 1 && !isMarked && this.areMarked) return 0;
    if (count === 1) return isKnown && !isMarked ? 0.5 : 1;
    // 1 and 2 are followed by 3.
    const isAlone = isLabelled && row.amounts.filter(isAmount).length === 1;
    // A dose that is given twice is followed by its double.
    const isMultiple = !isMarked && this.last && amount / count === this.levels[group.level]!.firsts[group.skipped];
    const isPattern = isKnown || isMultiple || (amount === count + 1 && !isAlone);
    const odds = Math.min(
      oddsOfSum(group, amount) * (isLabelled ? UNLIKELY : isMarked && row.amounts[0] === EMPTY ? 10 : 1),
      isPattern ? 1 : Infinity,
    );
    // A report marks its totals alike.
    const isUnlike = this.last !== undefined && isMarked !== (this.last.row.mark !== undefined);
    return odds / (fit === 'lone' ? UNLIKELY : 1) / (isUnlike ? UNLIKELY : 1);
  }

  /** How things stand if a row is a total. Nothing if it cannot be one. */
  withTotal(row: GroupRow<Item>, amount: number): Grouping<Item> | undefined {
    const group = groupOf(this.levels, amount, row.mark) ?? staleGroupOf(this.levels, amount, row.mark);
    if (!group) return undefined;
    const { level, count, fit } = group;
    const odds = this.weigh(group, row, amount);
    const next = this.copy(closed(this.levels, group, amount));
    next.score += Math.log(odds);
    next.totalCount++;
    next.isStrict &&= fit === 'exact';
    if (fit === 'stale') next.staleCount++;
    if (count > 1 && odds > (fit === 'lone' ? 1 : UNLIKELY)) next.sureCount++;
    if (odds > UNLIKELY) next.longest = Math.max(this.longest, count);
    if (level === 0 && count > 1) next.areMarked = row.mark !== undefined;
    next.last = { row, before: this.last };
    next.recent = [amount, ...this.recent].slice(0, RECENT);
    return next;
  }
}
