// The rows of a column that no total has closed, as data first and then each level of totals, and the group among them
// that an amount adds up.
import { addsUp, addTo, isNear, type Mark, noRows, type Sum } from './sum.ts';
import { NEAR } from './signs.ts';

/** A report may omit the total of a group of one row, for so many groups in turn. */
export const MAX_LONE = 5;

export class Level implements Sum {
  sum = 0;
  size = 0;
  count = 0;
  /** The first rows, which may be groups by themselves, and their sum without signs. */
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

export const levelLike = (rows?: Sum): Level => Object.assign(new Level(), rows);

/** The rows of a level but for some first ones, and any of the levels below it. */
export interface Group extends Sum {
  level: number;
  skipped: number;
  /** `lone`: it takes some rows for groups without a total. `stale`: its total is out of date. */
  fit: 'exact' | 'lone' | 'stale';
}

export function groupOf(levels: Level[], amount: number, mark?: Mark): Group | undefined {
  const data = levels[0]!;
  if (data.count > MAX_LONE && Math.abs(data.sum - amount) > data.firstsSize + data.size * NEAR) return undefined;
  let below = noRows();
  for (const [level, { sum, size, count, firsts }] of levels.entries()) {
    if (below.count > MAX_LONE) break;
    const all = { sum: below.sum + sum, size: below.size + size, count: below.count + count };
    const rows = { ...all };
    for (let skipped = 0; skipped < count && skipped <= firsts.length; skipped++) {
      const fit = skipped + below.count > 0 ? 'lone' : 'exact';
      if (addsUp(rows, amount, mark) && (rows.count > 1 || fit === 'exact')) return { ...rows, level, skipped, fit };
      addTo(rows, firsts[skipped] ?? 0, -1);
    }
    below = all;
  }
  return undefined;
}

export function staleGroupOf(levels: Level[], amount: number, mark?: Mark): Group | undefined {
  const level = levels.findIndex(({ count }) => count > 0);
  const rows = levels[level];
  if (!rows || !(mark === 'label' || (isNear(rows, amount) && (rows.count > 1 || mark)))) return undefined;
  return { sum: rows.sum, size: rows.size, count: rows.count, level, skipped: 0, fit: 'stale' };
}

/** The levels once a total has closed a group. */
export function closed(levels: Level[], { level, skipped, fit, sum }: Group, amount: number): Level[] {
  const above = levelLike(levels[level + 1]);
  for (const one of [...levels[level]!.firsts.slice(0, skipped), fit === 'stale' ? sum : amount]) above.add(one);
  return [...levels.slice(0, level + 1).map(() => new Level()), above, ...levels.slice(level + 2).map(levelLike)];
}
