// A total need not be called one. The rows of World, one for each year and anywhere in the table, add up to those of all
// countries. So the amounts of each name are summed. To leave such rows out, the files are read again.
import { QUOTE, ZERO } from '../bytes/ascii.ts';
import { withByte } from '../bytes/hash.ts';
import { isAmount, rarity, ROUNDING, UNLIKELY } from './total-signs.ts';

/** A column with more holds ids, or categories of single events. Giving it up keeps such files fast. */
export const MAX_NAMES = 1000;
const MAX_ROWS_OF_NAME = 5000;
/** A column of names has one among its first rows. */
const FIRST_NAME_ROWS = 100;
export const MAX_WIDTH = 64;
/** Published figures of the world seldom add up exactly, and have continents among them. So these need only stand out. */
export const WORLD = '(?:world|worldwide|welt|monde|mundo|mondo)';
const IS_WORLD = new RegExp(`^${WORLD}$`, 'i');
/** The rows of a name that stands out are this many times the usual row. */
const OUTSTANDING = 3;

/** The sum of each column over some rows, and then their count. */
type Sums = number[];

interface Name {
  text: string;
  sums: Sums;
  /** 1 for each column in which one of its rows has no number. */
  gaps: number[];
}

interface NameColumn {
  column: number;
  /** By their hashes. */
  names: Map<number, Name>;
}

export interface TotalName {
  hash: number;
  text: string;
  /** It is not half of the sum, so other names may be totals too. */
  hasOthers: boolean;
  /** All those of its column. */
  names: Set<string>;
}

export function hashOf(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) if (bytes[at] !== QUOTE) hash = withByte(hash, bytes[at]!);
  // V8 keeps numbers of 31 bits without allocating.
  return hash >> 1;
}

function startsWithDigit(bytes: Buffer, start: number): boolean {
  return (bytes[bytes[start] === QUOTE ? start + 1 : start]! - ZERO) >>> 0 < 10;
}

function addUp(sums: Sums, amounts: ArrayLike<number>, first: number, count: number): void {
  const width = sums.length - 1;
  for (let at = 0; at < width; at++) if (Number.isFinite(amounts[first + at])) sums[at]! += amounts[first + at]!;
  sums[width]! += count;
}

const isHalf = (levels: number): boolean => Math.abs(levels - 2) < 0.02;

/** How many times a name's sum the column has, if that or its word shows it to be a total. */
function levelsOf({ text, sums: own, gaps }: Name, others: Sums[], all: Sums, unlikely: number): number | undefined {
  const [count, allCount] = [own.at(-1)!, all.at(-1)!];
  // The years of any half of the rows add up to those of the other.
  if (others.length < 2 || 2.5 * count > allCount) return undefined;
  const found = own.slice(0, -1).map((sum, at) => {
    const [levels, mean] = [all[at]! / sum, sum / count];
    const isLargest = others.every((other) => mean > (1.1 * other[at]!) / other.at(-1)!);
    const standsOut = isLargest && mean * allCount > OUTSTANDING * all[at]!;
    // Each figure is rounded by itself.
    const error = Math.abs(levels - Math.round(levels));
    const odds = Math.min(rarity(sum), rarity(mean) * UNLIKELY, 1 / error);
    const isExact =
      count > 1 && !gaps[at] && error < ROUNDING / 10 && odds > unlikely * Math.min(others.length + 1, 50);
    const isTotal = isExact && (Math.round(levels) === 2 || (standsOut && levels > 2));
    return isAmount(sum) && (isTotal || (standsOut && IS_WORLD.test(text))) ? levels : undefined;
  });
  return found.find((levels) => levels !== undefined && isHalf(levels)) ?? found.find(Boolean);
}

export class NameSums {
  private readonly all: Sums;
  /** Those that have not been given up. */
  private columns: NameColumn[];

  constructor(width: number) {
    this.all = Array<number>(Math.min(width, MAX_WIDTH) + 1).fill(0);
    this.columns = Array.from({ length: this.all.length - 1 }, (_, column) => ({ column, names: new Map() }));
  }

  private createName(text: string): Name {
    return { text, sums: this.all.map(() => 0), gaps: this.all.slice(1).fill(0) };
  }

  get isOpen(): boolean {
    return this.columns.length > 0;
  }

  /**
   * @param bounds For each amount that is NaN, where its text starts and ends.
   * @param first Where the row's amounts start.
   */
  add(bytes: Buffer, bounds: Int32Array, amounts: Float64Array, first = 0): void {
    addUp(this.all, amounts, first, 1);
    for (const own of this.columns) {
      const { column, names } = own;
      const cell = first + column;
      // Dates and codes are no names.
      if (!Number.isNaN(amounts[cell]) || startsWithDigit(bytes, bounds[2 * cell]!)) {
        if (names.size === 0 && this.all[this.all.length - 1]! > FIRST_NAME_ROWS) this.giveUp(own);
        continue;
      }
      const hash = hashOf(bytes, bounds[2 * cell]!, bounds[2 * cell + 1]!);
      let name = names.get(hash);
      if (!name) {
        const text = bytes.toString('utf8', bounds[2 * cell], bounds[2 * cell + 1]).replace(/^"(.*)"$/, '$1');
        names.set(hash, (name = this.createName(text)));
      }
      const { sums, gaps } = name;
      for (let at = 0; at < gaps.length; at++) {
        const amount = amounts[first + at]!;
        if (Number.isFinite(amount)) sums[at]! += amount;
        else gaps[at] = 1;
      }
      if (++sums[gaps.length]! > MAX_ROWS_OF_NAME || names.size > MAX_NAMES) this.giveUp(own);
    }
  }

  private giveUp(column: NameColumn): void {
    this.columns = this.columns.filter((other) => other !== column);
  }

  /** Adds another file of the table. */
  merge(other: NameSums): void {
    if (other.all.length !== this.all.length) this.columns = [];
    if (!this.isOpen) return;
    addUp(this.all, other.all, 0, other.all.at(-1)!);
    for (const own of this.columns) {
      const { names } = own;
      const added = other.columns.find(({ column }) => column === own.column)?.names;
      for (const [hash, { text, sums, gaps }] of added ?? []) {
        if (!names.has(hash)) names.set(hash, this.createName(text));
        for (const [at, gap] of gaps.entries()) names.get(hash)!.gaps[at]! |= gap;
        addUp(names.get(hash)!.sums, sums, 0, sums.at(-1)!);
      }
      if (!added || names.size > MAX_NAMES) this.giveUp(own);
    }
  }

  /** @param fileCount Among many files, some add up by chance. */
  findTotal(fileCount = 1): TotalName | undefined {
    for (const { names } of this.columns) {
      const all = [...names.values()];
      for (const [hash, name] of names) {
        const { text, sums } = name;
        const isLarge = sums.some((sum, at) => at < sums.length - 1 && Math.abs(sum) * 5 > Math.abs(this.all[at]!));
        if (!isLarge && !IS_WORLD.test(text)) continue;
        const others = all.flatMap((other) => (other.sums === sums ? [] : [other.sums]));
        const levels = levelsOf(name, others, this.all, UNLIKELY * fileCount ** 2);
        if (levels) return { hash, text, hasOthers: !isHalf(levels), names: new Set(all.map((one) => one.text)) };
      }
    }
    return undefined;
  }
}
