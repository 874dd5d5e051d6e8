// What a reader keeps of a file's rows, by which the file shows that it repeats rows of another.
import { POINT, SLASH } from '../bytes/ascii.ts';
import { hashOf, mix } from '../bytes/hash.ts';
import type { Cells } from './cells.ts';
import type { RowLog } from './row-log.ts';

/** Fewer are equal in two files by chance. */
export const START_ROWS = 3;
/** Of the rows below its first, each file keeps its part of the table's, or the least. */
const KEPT_ROWS = { ofTable: 10_000, least: 10 };
const MAX_HEAD_ROWS = 100;
/** Texts that differ do so early. */
const KEPT_SIZE = 128;
const LOCAL_DAY = /^(\d\d?)([./])(\d\d?)\2(\d{4})$/;
const DAY_SIZE = '31/01/2026'.length;
const isDayMark = (byte?: number): boolean => byte === POINT || byte === SLASH;

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

/** The hash of each cell. */
export type HashedRow = number[];

/** The hash of a row's cells from the third on, up to a width. */
export function restOf(row: ArrayLike<number>, width = row.length): number {
  let rest = 0;
  for (let at = 2; at < width; at++) rest = mix(rest, row[at]!);
  return rest;
}

export class RowSample {
  /** What the log calls the file. */
  readonly id: number;
  count = 0;
  /** The first rows, and their texts. */
  readonly head: HashedRow[] = [];
  readonly texts: string[] = [];
  /** Evenly spaced rows below those. */
  spread: HashedRow[] = [];
  readonly last: Int32Array;
  /** The columns in which the copies of a row differ. */
  stamps: number[] = [];
  private readonly days = new Map<number, number>();
  private distance = 1;
  private readonly keptRows: number;
  private readonly log: RowLog;

  constructor(log: RowLog, width: number, fileCount: number) {
    this.log = log;
    this.id = log.fileCount++;
    this.last = new Int32Array(width);
    this.keptRows = Math.max(KEPT_ROWS.least, Math.floor(KEPT_ROWS.ofTable / Math.max(fileCount, 4)));
  }

  add(cells: Cells, row: number): void {
    const { last, keptRows } = this;
    const first = row * last.length;
    const { bytes, bounds, amounts } = cells;
    for (let at = 0; at < last.length; at++) {
      const amount = (float[0] = amounts[first + at]!);
      const start = bounds[2 * (first + at)]!;
      const end = bounds[2 * (first + at) + 1]!;
      last[at] = Number.isNaN(amount)
        ? this.hashOfText(bytes, start, end)
        : mix(mix(1, floatWords[0]!), floatWords[1]!);
    }
    for (const at of this.stamps) last[at] = 0;
    this.log.add(this.id, last[0]!, last[1] ?? 0, restOf(last));
    const below = this.count++ - Math.min(keptRows, MAX_HEAD_ROWS);
    if (below < 0) this.addHead(cells, first);
    else if ((below & (this.distance - 1)) === 0 && this.spread.push([...last]) > keptRows) {
      this.spread = this.spread.filter((_, at) => at % 2 === 0);
      this.distance *= 2;
    }
  }

  /** A spreadsheet saves a date in its own spelling, so a date has the hash of its ISO form. */
  private hashOfText(bytes: Buffer, start: number, end: number): number {
    const hash = hashOf(bytes, start, Math.min(end, start + KEPT_SIZE));
    if (end - start > DAY_SIZE || !(isDayMark(bytes[start + 1]) || isDayMark(bytes[start + 2]))) return hash;
    if (this.days.has(hash)) return this.days.get(hash)!;
    const [, first = '', mark, second = '', year] = LOCAL_DAY.exec(bytes.toString('latin1', start, end)) ?? [];
    if (!year) return hash;
    const parts = mark === '.' || Number(first) > 12 ? [second, first] : [first, second];
    const iso = Buffer.from([year, ...parts.map((part) => part.padStart(2, '0'))].join('-'));
    return this.days.set(hash, hashOf(iso, 0, iso.length)).get(hash)!;
  }

  private addHead({ bytes, bounds, amounts }: Cells, first: number): void {
    const texts = Array.from(this.last, (_, column) => {
      const [amount, start] = [amounts[first + column]!, bounds[2 * (first + column)]!];
      if (!Number.isNaN(amount)) return Number.isFinite(amount) ? amount : '';
      return bytes.toString('latin1', start, Math.min(bounds[2 * (first + column) + 1]!, start + KEPT_SIZE));
    });
    this.head.push([...this.last]);
    this.texts.push(texts.join('\t'));
  }
}
