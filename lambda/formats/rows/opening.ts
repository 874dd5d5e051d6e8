// What a reader keeps of a file's rows, by which the file shows that it repeats rows of another.
import { KB } from '../../core/limits.ts';
import { withByte } from '../bytes/hash.ts';
import type { TableContext } from './context.ts';

/** Fewer are equal in two files by chance. */
export const START_ROWS = 3;
/** More files are a program's output, and only their starts are compared. */
export const MAX_EXPORTS = 100;
const KEPT_ROWS = 100;
/** So that any run of as many rows as are kept has several marks. */
const MARK_DISTANCE = 24;
/** Of all the files of a table, so many cells are known by their hashes. */
const HASHED_CELLS = 200_000;
/** Rows that differ do so early. */
const KEPT_SIZE = KB;
const MARK_SIZE = KEPT_SIZE / 4;

const DELIMITER = 1;
const IGNORED = 2;
/** Writers differ in their delimiters, quotes and line ends. */
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) =>
  ',;|\t'.includes(String.fromCharCode(byte)) ? DELIMITER : '"\r\n[]'.includes(String.fromCharCode(byte)) ? IGNORED : 0,
);

function hashOf(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start, left = MARK_SIZE; at < end && left > 0; at++)
    if (KINDS[bytes[at]!] === 0 && left-- > 0) hash = withByte(hash, bytes[at]!);
  return hash >> 1;
}

export class Opening {
  /** The table has other parts to compare it with. */
  readonly isWanted: boolean;
  /** The first rows. */
  readonly rows: string[] = [];
  count = 0;
  /** Of all the rows. */
  size = 0;
  /** The hash of each cell of the first rows, and where among those each row ends. */
  readonly cells: number[] = [];
  readonly ends: number[] = [];
  private readonly mostCells: number;
  /** The places of evenly spaced rows, by their hashes. */
  private readonly marks: Map<number, number> | undefined;
  private bytes: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;
  private readonly length: number;

  constructor({ fileCount = 1, hasManyParts = false }: TableContext) {
    this.isWanted = hasManyParts;
    const isCompared = hasManyParts && fileCount <= MAX_EXPORTS;
    this.mostCells = isCompared ? HASHED_CELLS / Math.max(fileCount, 2) : 0;
    this.length = isCompared ? KEPT_ROWS : START_ROWS;
    this.marks = isCompared ? new Map() : undefined;
  }

  add(bytes: Buffer, start = 0, end = bytes.length): void {
    if (!this.isWanted) return;
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.size += end - start;
    if (this.count < this.length) this.rows.push(this.last);
    if (this.marks && this.count % MARK_DISTANCE === 0) this.marks.set(hashOf(bytes, start, end), this.count);
    if (this.cells.length < this.mostCells) this.addCells();
    this.count++;
  }

  private addCells(): void {
    const { bytes, cells } = this;
    const end = Math.min(this.end, this.start + KEPT_SIZE);
    let hash = 0;
    for (let at = this.start; at < end; at++) {
      const kind = KINDS[bytes[at]!];
      if (kind === 0) hash = withByte(hash, bytes[at]!);
      else if (kind === DELIMITER) {
        cells.push(hash);
        hash = 0;
      }
    }
    this.ends.push(cells.push(hash));
  }

  /** Whether a line has its quotes depends on how it was read. */
  get last(): string {
    return this.bytes
      .toString('latin1', this.start, Math.min(this.end, this.start + KEPT_SIZE))
      .replace(/["\r\n]/g, '');
  }

  /** Lets go of the file's bytes. */
  finish(): this {
    this.bytes = Buffer.from(this.last, 'latin1');
    [this.start, this.end] = [0, this.bytes.length];
    return this;
  }

  /** Whether the first rows of a file, which may be this one, follow each other further down in this one. */
  hasStartOf({ rows }: Opening): boolean {
    const offsets = rows
      .map((row, at) => (this.marks?.get(hashOf(Buffer.from(row, 'latin1'), 0, row.length)) ?? at) - at)
      .filter((offset) => offset > 0);
    return [...Map.groupBy(offsets, (offset) => offset).values()].some(({ length }) => length >= START_ROWS);
  }
}
