// A total need not be called one. The rows of World, one for each year and anywhere in the table, add up to those of all
// countries. The sums of each name show it.
import { isAmount, rarity, ROUNDING, UNLIKELY } from './signs.ts';

/** Published figures of the world seldom add up exactly, and have continents among them. So these need only stand out. */
export const WORLD = /^(world|worldwide|welt|monde|mundo|mondo)$/i;
/** A table may list only some members of these, so they need only be larger than those. */
const BLOC = /^(EU ?-?(15|2[578])|EA(19|2[01])|European Union|Euro area|OECD)(_\d{4}| ?[-(].*| members| total)?$/;
const MEMBER = /^(DEU?|FRA?|ITA?|ESP?|NLD?|Germany|France|Italy|Spain|Netherlands|Poland)$/;
/** The rows of a name that stands out are this many times the usual row. */
const OUTSTANDING = 3;
/** The names of a total and of its levels of subtotals have one part each of the sum. */
const MAX_LEVELS = 5;
/** So much of a total's sum may lie in rows that were too small to be looked at. */
const UNSEEN = 0.005;

/** The sum of each column over some rows, and then their count. */
export type Sums = number[];

export interface Name {
  text: string;
  sums: Sums;
  /** 1 for each column in which one of its rows has no number. */
  gaps: number[];
}

/** A column of its file, or an item of the list in that column. */
export interface Place {
  column: string;
  item?: number;
}

export interface TotalName {
  text: string;
  rowCount: number;
  /** Known once all the files are read, since one may give another its header. */
  place(): Place;
  /** It is not half of the sum, so other names may be totals too. */
  hasOthers: boolean;
}

export const meanOf = (sums: Sums, at: number): number => sums[at]! / sums.at(-1)!;
const isHalf = (levels: number): boolean => Math.abs(levels - 2) < 0.02;

/** How many times a name's sum the column has, if that or its word shows it to be a total. */
function levelsOf({ text, sums, gaps }: Name, others: Sums[], all: Sums, chance: Chance): number | undefined {
  const count = sums.at(-1)!;
  // The years of any half of the rows add up to those of the other.
  if (others.length < 2 || 2.5 * count > all.at(-1)!) return undefined;
  const found = sums.slice(0, -1).map((sum, at) => {
    const [levels, mean] = [all[at]! / sum, sum / count];
    const isLargest = others.every((other) => mean > 1.1 * meanOf(other, at));
    const standsOut = isLargest && mean > OUTSTANDING * meanOf(all, at);
    // Each figure is rounded by itself.
    const error = Math.abs(levels - Math.round(levels));
    const odds = Math.min(rarity(sum), rarity(mean) * UNLIKELY, 1 / error);
    const isExact = error < ROUNDING / 10 && odds > chance.unlikely * Math.min(others.length + 1, 50);
    const isNear = chance.isCrowded && standsOut && levels > Math.round(levels) && error < UNSEEN * levels;
    const isLevel = Math.round(levels) === 2 || (standsOut && levels > 2);
    // Two names that have the same years have half of their sum each.
    const hasTwin = others.some((other) => other[at] === sum);
    const isTotal = count > 1 && !gaps[at] && !hasTwin && isLevel && (isExact || isNear);
    return isAmount(sum) && (isTotal || (standsOut && WORLD.test(text))) ? levels : undefined;
  });
  return found.find((levels) => levels !== undefined && isHalf(levels)) ?? found.find(Boolean);
}

interface Chance {
  /** The odds against chance that are enough. */
  unlikely: number;
  /** The names have the sums of their large rows only. */
  isCrowded: boolean;
}

/** The largest part that a name has of a column's sum. */
export function shareOf({ sums }: Name, all: Sums): number {
  return Math.max(0, ...sums.slice(0, -1).map((sum, at) => (all[at] ? Math.abs(sum / all[at]) : 0)));
}

export function totalsAmong(names: Name[], all: Sums, chance: Chance): Omit<TotalName, 'place'>[] {
  const [blocs = [], members = []] = [BLOC, MEMBER].map((pattern) => names.filter(({ text }) => pattern.test(text)));
  const outweighs = ({ sums }: Name): boolean =>
    all.slice(0, -1).some((_, at) => members.every((member) => meanOf(sums, at) > 2 * meanOf(member.sums, at)));
  const found = (members.length > 0 && blocs.some(outweighs) ? blocs : []).map(({ text, sums }) => ({
    text,
    rowCount: sums.at(-1)!,
    hasOthers: true,
  }));
  for (const name of names) {
    if (shareOf(name, all) * MAX_LEVELS <= 1 && !WORLD.test(name.text)) continue;
    const others = names.flatMap((other) => (other === name ? [] : [other.sums]));
    const levels = levelsOf(name, others, all, chance);
    if (levels) return [{ text: name.text, rowCount: name.sums.at(-1)!, hasOthers: !isHalf(levels) }];
  }
  return found;
}

/** Whether some of a table's rows, which may end in the middle of a year, suggest that a name is a total. */
export function hasSignOfTotal(names: Name[], all: Sums): boolean {
  const isSign = ({ text, sums }: Name, at: number): boolean => {
    const [levels, size] = [all[at]! / sums[at]!, meanOf(sums, at) / meanOf(all, at)];
    if ((size > OUTSTANDING && WORLD.test(text)) || (size > 1 && BLOC.test(text))) return true;
    return size > OUTSTANDING ** 2 ? levels < MAX_LEVELS + 1 : size > 1.25 && Math.abs(levels - 2) < 0.1;
  };
  return names.length > 2 && names.some((name) => name.gaps.some((gap, at) => !gap && isSign(name, at)));
}
