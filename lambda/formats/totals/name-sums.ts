// Adds up the amounts of each name, in each column of text, to find a name that is a total.
import { ZERO } from '../bytes/ascii.ts';
import { hashOf } from '../bytes/hash.ts';
import type { Cells } from '../rows/cells.ts';
import { EMPTY } from '../grid/row.ts';
import { meanOf, type Name, type Place, shareOf, type Sums, totalsAmong, type TotalName } from './total-name.ts';
import { UNLIKELY } from './signs.ts';

/** A total of more names is far above the usual row. So past this many, only rows that are `FAR` above it are looked at. */
const MAX_NAMES = 1000;
const FAR = 10;
/** A column of names has one among its first rows. */
const FIRST_NAME_ROWS = 100;
/** A name that comes late, in a block or in turn with the others, is among so many last rows of a batch. */
const LAST_ROWS = 64;
const MANY_ROWS = 5000;
/** The rows of a total of two names are 1.5 times the usual row, and more of more. */
const EVEN = 1.2;
const MAX_NAME_SIZE = 60;
const MAX_WIDTH = 64;

interface NameColumn {
  column: number;
  /** By their hashes. */
  names: Map<number, Name>;
  isCrowded: boolean;
}

function addUp(sums: Sums, added: Sums): void {
  for (const [at, sum] of added.entries()) sums[at]! += sum;
}

export class NameSums {
  private readonly all: Sums;
  /** Those that may hold names. */
  private columns: NameColumn[];
  /** Those that have had an amount. */
  private readonly figures: number[] = [];
  private readonly width: number;
  private readonly placeOf: (column: number) => Place;

  constructor(width: number, placeOf: (column: number) => Place) {
    const length = Math.min(width, MAX_WIDTH);
    this.all = Array<number>(length + 1).fill(0);
    this.columns = Array.from({ length }, (_, column) => ({ column, names: new Map(), isCrowded: false }));
    this.width = width;
    this.placeOf = placeOf;
  }

  add(cells: Cells, rowCount: number): void {
    const { all, columns, width } = this;
    if (columns.length === 0) return;
    const { amounts } = cells;
    const count = (all[all.length - 1]! += rowCount);
    let hasFar = false;
    for (let at = 0; at < all.length - 1; at++) {
      let sum = all[at]!;
      let most = 0;
      for (let cell = at; cell < rowCount * width; cell += width) {
        const size = Math.abs(amounts[cell]!);
        if (!(size < Infinity)) continue;
        sum += amounts[cell]!;
        if (size > most) most = size;
      }
      if (all[at] === 0 && most > 0 && !this.figures.includes(at)) this.figures.push(at);
      all[at] = sum;
      hasFar ||= this.isFar(most, at);
    }
    for (const own of columns)
      if (hasFar || !(own.isCrowded || this.staysEven(own, cells, rowCount))) this.addNames(own, cells, rowCount);
    if (count >= FIRST_NAME_ROWS && count - rowCount < FIRST_NAME_ROWS)
      this.columns = columns.filter(({ names }) => names.size > 0);
  }

  /** Whether a few names still take turns, whose many rows have been about equal. None is a total, so their sums can rest. */
  private staysEven({ column, names }: NameColumn, { bytes, bounds }: Cells, rowCount: number): boolean {
    if (rowCount < LAST_ROWS || names.size < 2 || names.size > LAST_ROWS / 4) return false;
    const isEven = ({ sums }: Name): boolean =>
      sums.at(-1)! >= MANY_ROWS &&
      this.figures.every((at) => Math.abs(meanOf(sums, at)) <= EVEN * Math.abs(meanOf(this.all, at)));
    const last = new Set<number>();
    for (let row = rowCount - LAST_ROWS; row < rowCount; row++) {
      const cell = row * this.width + column;
      last.add(hashOf(bytes, bounds[2 * cell]!, bounds[2 * cell + 1]!));
    }
    return last.size === names.size && last.isSubsetOf(names) && names.values().every(isEven);
  }

  private isFar(amount: number, at: number): boolean {
    const { all } = this;
    return amount !== EMPTY && Math.abs(amount) * all[all.length - 1]! > FAR * Math.abs(all[at]!);
  }

  private addNames(own: NameColumn, cells: Cells, rowCount: number): void {
    const { bytes, bounds, amounts } = cells;
    const { figures, width } = this;
    for (let first = 0; first < rowCount * width; first += width) {
      const cell = first + own.column;
      const start = bounds[2 * cell]!;
      const end = bounds[2 * cell + 1]!;
      // Dates and codes are no names.
      if (!Number.isNaN(amounts[cell]) || (bytes[start]! - ZERO) >>> 0 < 10 || end - start > MAX_NAME_SIZE) continue;
      if (own.isCrowded && !this.isFarRow(amounts, first)) continue;
      const hash = hashOf(bytes, start, end);
      const name = own.names.get(hash) ?? this.addName(own, hash, cells.textOf(bytes, start, end));
      if (!name) continue;
      const { sums, gaps } = name;
      for (let index = 0; index < figures.length; index++) {
        const at = figures[index]!;
        const amount = amounts[first + at]!;
        if (Math.abs(amount) < Infinity) sums[at]! += amount;
        else gaps[at] = 1;
      }
      sums[gaps.length]!++;
    }
  }

  private isFarRow(amounts: Float64Array, first: number): boolean {
    return this.figures.some((at) => this.isFar(amounts[first + at]!, at));
  }

  private addName(own: NameColumn, hash: number, text: string | undefined): Name | undefined {
    if (text === undefined) return undefined;
    this.makeRoom(own);
    const name = { text, sums: this.all.map(() => 0), gaps: this.all.slice(1).fill(0) };
    own.names.set(hash, name);
    return name;
  }

  /** Keeps the largest tenth of a column's names, once it has too many. */
  private makeRoom(own: NameColumn): void {
    if (own.names.size < MAX_NAMES) return;
    const shares = [...own.names].map((entry) => ({ entry, share: shareOf(entry[1], this.all) }));
    const largest = shares.sort((a, b) => b.share - a.share).slice(0, MAX_NAMES / 10);
    own.names = new Map(largest.map(({ entry }) => entry));
    own.isCrowded = true;
  }

  /** Adds another file of the table. */
  merge(other: NameSums): void {
    if (other.all.length !== this.all.length) this.columns = [];
    if (this.columns.length === 0) return;
    addUp(this.all, other.all);
    for (const own of this.columns) {
      const added = other.columns.find(({ column }) => column === own.column);
      own.isCrowded ||= added?.isCrowded === true;
      for (const [hash, name] of added?.names ?? []) {
        const known = own.names.get(hash);
        if (!known) own.names.set(hash, name);
        for (const [at, gap] of known ? name.gaps.entries() : []) known!.gaps[at]! |= gap;
        if (known) addUp(known.sums, name.sums);
      }
      this.makeRoom(own);
    }
  }

  /** @param fileCount Among many files, some add up by chance. */
  findTotals(fileCount = 1): TotalName[] {
    return this.columns.flatMap(({ column, names, isCrowded }) => {
      const found = totalsAmong([...names.values()], this.all, { unlikely: UNLIKELY * fileCount ** 2, isCrowded });
      return found.map((total) => ({ ...total, place: () => this.placeOf(column) }));
    });
  }
}
