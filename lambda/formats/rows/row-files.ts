// Readers that parse in JavaScript hand DuckDB only the values that are wanted, as one JSON object a line.
// Small objects share a temporary file, because a file of their own would cost more than their rows.
import { quote, ToolError } from '../../core/errors.ts';
import { KB, MB } from '../../core/limits.ts';
import type { Session, TempFile } from '../../sql/session.ts';
import { list, literal } from '../../sql/sql.ts';
import { CLOSE_BRACE, LF, SPACE } from '../bytes/ascii.ts';
import type { RecordTotals } from '../json/record-totals.ts';
import { isWanted, type TableContext } from './context.ts';
import { counted } from './notes.ts';
import { parseOnce } from './parse-once.ts';
import { type Column, groupBy, type Layout, type Part, type StoredColumn } from './part.ts';
import type { Copy, Input } from './reader.ts';
import type { RowSample } from './row-sample.ts';

const WRITE_SIZE = 512 * KB;
/** The most that waits in memory for a shared file, from all the objects of a call. */
const MAX_HELD_SIZE = 64 * MB;
/** DuckDB's own least. */
const MIN_LINE_LIMIT = 16 * MB;
/** Up to here, a loop copies bytes faster than a call does. */
const SHORT_COPY = 64;

export type RowSource = Pick<Input, 'key' | 'label' | 'isRuledOut'>;

/** One object's rows: in a file, or held until `rowParts` puts them in one. */
export interface Rows {
  key: string;
  slot: number;
  /** Of the records that parsed. */
  count: number;
  longestLine: number;
  /** The records that did not parse, and what is wrong with the first. */
  invalid: { count: number; cause: string } | undefined;
  sample?: RowSample | undefined;
  file?: string;
  held?: Buffer | undefined;
}

export interface RowsCopy extends Copy {
  rows?: Rows;
}

export type FixedColumn = Column & Pick<StoredColumn, 'isWholeRecord' | 'nullMarks' | 'isOrdered'>;

/** Of a format that fixes the types of its columns. */
export interface TypedCopy extends RowsCopy {
  columns: FixedColumn[];
}

const usage = new WeakMap<Session, { slots: number; heldSize: number }>();

export const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

export class RowWriter {
  count = 0;
  /** Set by a reader whose records may include totals. */
  totals: RecordTotals | undefined;
  protected readonly ctx: TableContext;
  protected length = 0;
  private bytes = Buffer.allocUnsafe(2 * KB);
  /** Of the same bytes, for a writer that puts a row's members there itself, from `membersAt`. */
  protected view = viewOf(this.bytes);
  private rowStart = 0;
  private flushedSize = 0;
  private longestLine = 0;
  private invalid: Rows['invalid'];
  private file: TempFile | undefined;
  protected readonly object: RowSource;
  private readonly slot: number;
  private readonly opening: Buffer;

  constructor(ctx: TableContext, object: RowSource) {
    if (!usage.has(ctx.session)) usage.set(ctx.session, { slots: 0, heldSize: 0 });
    this.ctx = ctx;
    this.object = object;
    this.slot = usage.get(ctx.session)!.slots++;
    this.opening = Buffer.from(`{"slot":${this.slot}`);
  }

  private reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + more + KB));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  protected append(source: Buffer, start: number, end: number): void {
    this.reserve(end - start);
    const { bytes } = this;
    let { length } = this;
    if (end - start > SHORT_COPY) length += source.copy(bytes, length, start, end);
    else for (let at = start; at < end; at++) bytes[length++] = source[at]!;
    this.length = length;
  }

  protected appendByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  private appendText(text: string): void {
    this.reserve(text.length > WRITE_SIZE ? Buffer.byteLength(text) : 3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  /** Turns what was appended since `length` was `start` into a JSON string. */
  protected quoteFrom(start: number): void {
    const text = this.bytes.toString('utf8', start, this.length);
    this.length = start;
    this.appendText(JSON.stringify(text));
  }

  /** Members follow, each with a comma before it. */
  protected startRow(): void {
    this.append(this.opening, 0, this.opening.length);
  }

  protected endRow(): void {
    this.appendByte(CLOSE_BRACE);
    this.appendByte(LF);
    this.longestLine = Math.max(this.longestLine, this.length - this.rowStart);
    this.rowStart = this.length;
    this.count++;
  }

  protected membersAt(): number {
    return this.length + this.opening.length;
  }

  /** Makes a row of the members that were put in `view`. */
  protected addWritten(end: number): void {
    this.startRow();
    this.length = end;
    this.endRow();
  }

  addRow(members: string): void {
    this.startRow();
    this.appendText(members);
    this.endRow();
  }

  /** A record that does not parse is a row of NULLs, so that counts are whole, unless `invalid` leaves it out. */
  addInvalid(cause: string): void {
    this.invalid ??= { count: 0, cause };
    this.invalid.count++;
    if (this.ctx.options.invalid === 'skip') return;
    this.addRow('');
    this.count--;
  }

  private async flush(): Promise<void> {
    this.file ??= this.ctx.session.createFile(this.object.label);
    await this.file.write(this.bytes.subarray(0, this.length), this.flushedSize);
    this.flushedSize += this.length;
    this.length = this.rowStart = 0;
  }

  size(): number {
    return this.flushedSize + this.length;
  }

  /** Turns a row into an empty line, which DuckDB skips. */
  private async erase(start: number, end: number): Promise<void> {
    this.count--;
    if (start < this.flushedSize) await this.file!.write(Buffer.alloc(end - start - 1, SPACE), start);
    else this.bytes.fill(SPACE, start - this.flushedSize, end - this.flushedSize - 1);
  }

  /** Writes to disk, if enough has gathered. Not for the middle of a row. */
  async drain(): Promise<void> {
    if (this.length >= WRITE_SIZE) await this.flush();
  }

  async finish(isWhole = true): Promise<Rows> {
    for (const { start, end } of this.totals?.finish(this.object.key, isWhole) ?? []) await this.erase(start, end);
    const { slot, count, longestLine, length, object } = this;
    const invalid = object.isRuledOut ? undefined : this.invalid;
    const rows = { key: object.key, slot, count, longestLine, invalid, sample: this.totals?.survey?.sample };
    const total = usage.get(this.ctx.session)!;
    if (!this.file && length < WRITE_SIZE && total.heldSize + length <= MAX_HELD_SIZE) {
      total.heldSize += length;
      return { ...rows, held: Buffer.from(this.bytes.subarray(0, length)) };
    }
    await this.flush();
    return { ...rows, file: this.file!.name };
  }
}

function reportInvalid({ doubts, notes, options }: TableContext, all: Rows[]): void {
  const flawed = all.filter(({ invalid }) => invalid);
  if (flawed.length === 0) return;
  const count = flawed.reduce((sum, { invalid }) => sum + invalid!.count, 0);
  const records = counted(count, 'record');
  const message = `${records} did not parse. The first is in ${quote(flawed[0]!.key)}: ${flawed[0]!.invalid!.cause}.`;
  if (options.invalid)
    return notes.add(`${message} Each is ${options.invalid === 'skip' ? 'left out' : 'a row of NULLs'}.`);
  if (all.every((rows) => rows.count === 0))
    throw new ToolError('CorruptObject', message, 'Correct it, or pass format: "lines" to query it as text.');
  doubts.push({
    kind: 'invalid_records',
    message,
    readings: [
      { meaning: `Keep ${records} as rows of NULLs`, arguments: { invalid: 'keep' } },
      { meaning: `Leave out ${records}`, arguments: { invalid: 'skip' } },
    ],
  });
}

/** The options that DuckDB's JSON readers need for these files. */
export function readOptions(all: Rows[]): string {
  const lineLimit = all.reduce((most, { longestLine }) => Math.max(most, longestLine + KB), MIN_LINE_LIMIT);
  return `format = 'newline_delimited', compression = 'uncompressed', hive_partitioning = false,
    maximum_object_size = ${lineLimit}`;
}

/** @param members Their names, in lower case, and what they are read as. */
export function rowScan(all: Rows[], members: Map<string, 'VARCHAR' | 'JSON'>): Layout['scan'] {
  const columns = [['slot', 'INTEGER'], ...members].map(([name, type]) => `${literal(name!)}: '${type}'`);
  const options = readOptions(all);
  return (files) => `read_json(${list(files)}, ${options}, records = true, columns = {${columns.join()}})`;
}

/** Only neighbours share a file, so the rows keep their order. */
async function writeHeld(session: Session, all: Rows[]): Promise<void> {
  for (let start = 0, end = 0; start < all.length; start = ++end) {
    while (all[end]?.held) end++;
    const neighbours = all.slice(start, end);
    if (neighbours.length === 0) continue;
    const file = session.createFile('the input');
    await file.write(Buffer.concat(neighbours.map(({ held }) => held!)));
    for (const rows of neighbours) Object.assign(rows, { file: file.name, held: undefined });
  }
}

async function partsOf(session: Session, all: Rows[], layout: Layout): Promise<Part[]> {
  await writeHeld(session, all);
  return all.map(({ key, file, slot, sample }) => ({
    key,
    file: file!,
    layout,
    sample,
    slot: all.length > 1 ? slot : undefined,
  }));
}

/** Gives the parts in the same order. */
export async function rowParts(ctx: TableContext, all: Rows[], layout: Layout): Promise<Part[]> {
  reportInvalid(ctx, all);
  const parts = await partsOf(ctx.session, all, layout);
  const mostSize = all.reduce((sum, { count, longestLine }) => sum + count * longestLine, 0);
  const table = await parseOnce(ctx, parts, mostSize, ["COLUMNS(lambda name: name <> 'file_index')"]);
  if (!table) return parts;
  const parsed = { ...layout, isParsed: true, scan: () => table };
  return parts.map((part) => ({ ...part, layout: parsed }));
}

/** What starts the member for a column of a `TypedCopy`. Text is then a JSON string, and a list a JSON array. */
export function memberOf(index: number): string {
  return `,"c${index}":`;
}

function typedLayout(ctx: TableContext, all: Rows[], columns: FixedColumn[]): Layout {
  const members = new Map<string, 'VARCHAR' | 'JSON'>();
  const stored = columns.map((column, index): StoredColumn => {
    const { name, type } = column;
    if (!isWanted(ctx, name)) return { ...column, sql: `NULL::${type}` };
    members.set(`c${index}`, /^(STRUCT|MAP|JSON)|\]$/.test(type) ? 'JSON' : 'VARCHAR');
    return { ...column, sql: `CAST(c${index} AS ${type})` };
  });
  return { id: `rows ${JSON.stringify(columns)}`, columns: stored, scan: rowScan(all, members) };
}

/** Objects with the same columns share a layout. */
export async function typedParts(copies: TypedCopy[], ctx: TableContext): Promise<Part[]> {
  const parts: Part[][] = [];
  const read = copies.filter(({ rows }) => rows);
  reportInvalid(
    ctx,
    read.map(({ rows }) => rows!),
  );
  for (const alike of groupBy(read, ({ columns }) => columns.map(({ name, type }) => `${name} ${type}`).join('\0'))) {
    const all = alike.map(({ rows }) => rows!);
    parts.push(await partsOf(ctx.session, all, typedLayout(ctx, all, alike[0]!.columns)));
  }
  return parts.flat();
}
