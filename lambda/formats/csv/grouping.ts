// One way to take a column's rows so far for data and totals, where each total comes after the rows that it adds up.
import { EMPTY } from './row.ts';
import { addsUp, addTo, noRows, oddsOfSum, type Sum } from './sum.ts';
import { isAmount, ROUNDING, UNLIKELY } from './total-signs.ts';

/** A report may omit the total of a group of one row, for so many groups in turn. */
const MAX_LONE = 5;
/** A column with a pattern repeats one of so many last totals. */
const RECENT = 4;

export interface GroupRow<Item> {
  amounts: Float64Array;
  item: Item;
  isLabelled: boolean;
}

/** The rows of one level that no total has closed. */
class Level implements Sum {
  sum = 0;
  size = 0;
  count = 0;
  /** The first of them, which may be groups by themselves, and their sum without signs. */
  firsts: number[] = [];
  firstsSize = 0;

  add(amount: number): void {
    if (this.count < MAX_LONE) {
      this.firsts = [...this.firsts, amount];
      this.firstsSize += Math.abs(amount);
    }
    addTo(this, amount);
  }
}

const levelLike = (rows?: Sum): Level => Object.assign(new Level(), rows);
const isMarked = ({ isLabelled, amounts }: GroupRow<unknown>): boolean => isLabelled || amounts.includes(EMPTY);

/** The rows that a total adds up: those of a level but for some first ones, and any of the levels below it. */
interface Group extends Sum {
  level: number;
  skipped: number;
  hasLone: boolean;
}

export class Grouping<Item> {
  /** The logarithm of the odds against its being chance. */
  score = 0;
  totalCount = 0;
  longest = 1;
  /** Data first, then each level of totals. */
  private levels: Level[];
  private last: { row: GroupRow<Item>; before: Grouping<Item>['last'] } | undefined;
  private recent: number[] = [];
  private areMarked = false;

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
    return this.openCount > MAX_LONE ? -Infinity : this.score - 2 * Math.log(UNLIKELY) * this.openCount;
  }

  get totals(): GroupRow<Item>[] {
    const rows = [];
    for (let total = this.last; total; total = total.before) rows.push(total.row);
    return rows.reverse();
  }

  copy(): Grouping<Item> {
    return Object.assign(new Grouping<Item>(), this, { levels: this.levels.map(levelLike) });
  }

  addData(amount: number): void {
    this.levels[0]!.add(amount);
  }

  /** The group that an amount adds up. */
  groupOf(amount: number, isLabelled = false): Group | undefined {
    const data = this.levels[0]!;
    if (data.count > MAX_LONE && Math.abs(data.sum - amount) > data.firstsSize + data.size * ROUNDING) return undefined;
    let below = noRows();
    for (const [level, { sum, size, count, firsts }] of this.levels.entries()) {
      if (below.count > MAX_LONE) break;
      const all = { sum: below.sum + sum, size: below.size + size, count: below.count + count };
      const rows = { ...all };
      for (let skipped = 0; skipped < count && skipped <= firsts.length; skipped++) {
        const hasLone = skipped + below.count > 0;
        if (addsUp(rows, amount, isLabelled) && (rows.count > 1 || !hasLone))
          return { ...rows, level, skipped, hasLone };
        addTo(rows, firsts[skipped] ?? 0, -1);
      }
      below = all;
    }
    return undefined;
  }

  /** What a total does to the odds. */
  private weigh(group: Group, row: GroupRow<Item>, amount: number): number {
    const { count, hasLone } = group;
    const isKnown = !row.isLabelled && this.recent.includes(amount);
    // A year repeats the one above, so only a mark that the other totals have too tells anything.
    if (count === 1 && !isMarked(row) && this.areMarked) return 0;
    if (count === 1) return isKnown && !isMarked(row) ? 0.5 : 1;
    // 1 and 2 are followed by 3, and each power of two is one more than those before it.
    const isAlone = row.isLabelled && row.amounts.filter(isAmount).length === 1;
    const isPattern = isKnown || (amount === count + 1 && !isAlone) || (amount % 1024 === 0 && !row.isLabelled);
    const odds = isPattern ? 1 : oddsOfSum(group, amount) * (row.isLabelled ? UNLIKELY : 1);
    return hasLone ? odds / UNLIKELY : odds;
  }

  /** How things stand if a row is a total. Nothing if it does not add up. */
  withTotal(row: GroupRow<Item>, amount: number): Grouping<Item> | undefined {
    const group = this.groupOf(amount, row.isLabelled);
    if (!group) return undefined;
    const { level, skipped, count } = group;
    const next = this.copy();
    next.score += Math.log(this.weigh(group, row, amount));
    next.totalCount++;
    next.longest = Math.max(this.longest, count);
    next.last = { row, before: this.last };
    next.recent = [amount, ...this.recent].slice(0, RECENT);
    if (level === 0 && count > 1) next.areMarked = isMarked(row);
    const above = (next.levels[level + 1] ??= new Level());
    for (const one of [...this.levels[level]!.firsts.slice(0, skipped), amount]) above.add(one);
    next.levels = next.levels.map((one, at) => (at > level ? one : new Level()));
    return next;
  }
}
