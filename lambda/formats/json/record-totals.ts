// Totals among records, by the rules for CSV.
import { COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../bytes/ascii.ts';
import { createFindings } from '../grid/findings.ts';
import { amountAt, EMPTY, type Row } from '../grid/row.ts';
import { Survey } from '../totals/survey.ts';
import type { Place } from '../totals/total-name.ts';
import { isLabelAt } from '../totals/signs.ts';
import { createTotals, type Totals } from '../totals/totals.ts';
import type { Cells } from '../rows/cells.ts';
import type { TableContext } from '../rows/context.ts';
import { Families, type WrittenRecord } from './lone-records.ts';
import { cellsOf, itemsOf, type RecordMember } from './members.ts';
import { isNull, stringAt } from './syntax.ts';

/** How many of a record's first values are looked at. */
export const MAX_WIDTH = 32;
const BATCH_ROWS = 128;

const textOf: Cells['textOf'] = (bytes, start, end) => {
  if (bytes[start - 1] === QUOTE) return stringAt(bytes, start - 1, end + 1);
  return bytes[start] === OPEN_BRACE || bytes[start] === OPEN_BRACKET ? undefined : bytes.toString('utf8', start, end);
};

export class RecordTotals {
  /** The amounts of the record that `addPlain` adds. */
  row = new Float64Array(0);
  /** Where each value of that record starts and ends, without its quotes. */
  readonly bounds = new Int32Array(2 * MAX_WIDTH);
  survey: Survey | undefined;
  readonly families = new Families();
  private width = 0;
  private amounts = new Float64Array(0);
  /** Of the records that are held: where each one's row starts and ends, and the cells of the first and the labelled. */
  private readonly spans = new Float64Array(2 * BATCH_ROWS);
  private readonly cells = new Map<number, string[]>();
  /** The last of those, which the survey has yet to see. They are all in one piece of the file. */
  private readonly unseen = {
    bytes: Buffer.alloc(0) as Buffer,
    from: 0,
    bounds: new Int32Array(2 * MAX_WIDTH * BATCH_ROWS),
  };
  private count = 0;
  private line = 1;
  private totals: Totals<WrittenRecord> | undefined;
  private readonly ctx: TableContext;
  private readonly placeOf: (column: number) => Place;

  constructor(ctx: TableContext, placeOf: (column: number) => Place) {
    this.ctx = ctx;
    this.placeOf = placeOf;
  }

  add(bytes: Buffer, members: RecordMember[], start: number, end: number): void {
    if (this.width === 0) {
      if (members.length === 0) {
        this.line++;
        return;
      }
      this.width = Math.min(members.length, MAX_WIDTH);
      this.amounts = new Float64Array(BATCH_ROWS * this.width);
      this.row = new Float64Array(this.width);
      this.survey = new Survey(this.ctx, this.width, this.placeOf);
    }
    if (this.count === BATCH_ROWS) this.judge();
    this.showUnseen();
    const { width, amounts, count: row } = this;
    const first = row * width;
    let isLabelled = false;
    for (let at = first; at < first + width; at++) amounts[at] = EMPTY;
    for (let index = 0; index < members.length; index++) {
      const { column, start: from, end: to } = members[index]!;
      if (column >= width || isNull(bytes, from)) continue;
      const quotes = bytes[from] === QUOTE ? 1 : 0;
      const amount = amountAt(bytes, from + quotes, to - quotes, COMMA);
      isLabelled ||= quotes > 0 && Number.isNaN(amount) && isLabelAt(bytes, from + 1, to - 1);
      amounts[first + column] = amount;
      this.bounds[2 * column] = from + quotes;
      this.bounds[2 * column + 1] = to - quotes;
    }
    if (isLabelled || (row === 0 && !this.totals)) this.cells.set(row, cellsOf(bytes, members, width));
    this.survey!.add({ bytes, amounts: amounts.subarray(first), bounds: this.bounds, textOf }, 1, isLabelled);
    this.unseen.from++;
    this.endRow(start, end);
  }

  /** Adds a record that has no label. */
  addPlain(bytes: Buffer, start: number, end: number): void {
    const { amounts, bounds, row, width, unseen } = this;
    if (this.count === BATCH_ROWS) this.judge();
    if (bytes !== unseen.bytes) this.showUnseen();
    unseen.bytes = bytes;
    const first = this.count * width;
    for (let at = 0; at < width; at++) amounts[first + at] = row[at]!;
    for (let at = 0; at < 2 * width; at++) unseen.bounds[2 * first + at] = bounds[at]!;
    this.endRow(start, end);
  }

  private showUnseen(): void {
    const { bytes, from, bounds } = this.unseen;
    if (from === this.count) return;
    const first = from * this.width;
    const cells = { bytes, amounts: this.amounts.subarray(first), bounds: bounds.subarray(2 * first), textOf };
    this.survey!.add(cells, this.count - from);
    this.unseen.from = this.count;
  }

  private endRow(start: number, end: number): void {
    this.spans[2 * this.count] = start;
    this.spans[2 * this.count + 1] = end;
    this.count++;
  }

  /** For a reader that has its values as JSON. */
  addList(list: string, start = 0, end = 0): void {
    const bytes = Buffer.from(`${list}\0`);
    this.add(bytes, itemsOf(bytes, 0), start, end);
  }

  /** @param isEnd The last record may be a summary, whatever its amounts. */
  private judge(isEnd = false): void {
    const { width, amounts, spans, cells, count } = this;
    if (count === 0) return;
    this.showUnseen();
    const rowAt = (at: number): Row => ({ line: this.line + at, gap: 0, cells: cells.get(at) ?? [] });
    const totals = (this.totals ??= createTotals(this.ctx, width, [rowAt(0)], this.placeOf));
    for (let at = 0; at < count; at++) {
      const unlabelled = (cells.keys().find((row) => row >= at) ?? count - Number(isEnd)) - at;
      at += totals.addData(at === 0 ? amounts : amounts.subarray(at * width), unlabelled);
      if (at === count) break;
      const record = { line: this.line + at, start: spans[2 * at]!, end: spans[2 * at + 1]! };
      totals.add(rowAt(at), amounts.slice(at * width, (at + 1) * width), false, record);
    }
    this.line += count;
    this.count = this.unseen.from = 0;
    cells.clear();
  }

  /** Notes or doubts what was found, and gives the rows to leave out. */
  finish(key: string, isWhole = true): WrittenRecord[] {
    this.judge(true);
    if (!this.totals) return [];
    const found = this.survey!.finish(this.totals.finish(key));
    const findings = createFindings(this.ctx, key);
    const leftOut = findings.settleTotals(isWhole ? found : { ...found, doubtful: [] });
    const { wanted, options } = this.ctx;
    const known = new Set([...found.totals, ...found.doubtful].map(({ start }) => start));
    const lone =
      options.totals === 'keep' ? [] : this.families.loneRecords(wanted).filter(({ start }) => !known.has(start));
    for (const { line } of lone) findings.count(options.totals ? 'skipped' : 'lone', line);
    findings.report();
    return options.totals ? [...leftOut, ...lone] : leftOut;
  }
}

/** Nothing if every row is to be kept. */
export function totalsFor(ctx: TableContext, placeOf: (column: number) => Place): RecordTotals | undefined {
  return ctx.options.as_written ? undefined : new RecordTotals(ctx, placeOf);
}
