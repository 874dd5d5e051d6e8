// The first and last records of a file, as they are written.
import { KB } from '../../core/limits.ts';
import type { TableContext } from '../rows/context.ts';
import { type Opening, openingLength } from '../rows/opening.ts';

/** Records that differ do so early. */
const KEPT_SIZE = KB;

export class RecordOpening {
  private readonly length: number;
  private readonly rows: string[] = [];
  private size = 0;
  private bytes: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;

  constructor(ctx: TableContext) {
    this.length = openingLength(ctx);
  }

  add(bytes: Buffer, start: number, end: number): void {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.size += end - start;
    if (this.rows.length < this.length) this.rows.push(this.latest());
  }

  private latest(): string {
    return this.bytes.toString('latin1', this.start, Math.min(this.end, this.start + KEPT_SIZE));
  }

  finish(): Opening {
    return { rows: this.rows, last: this.latest(), size: this.size };
  }
}
