// Most lines need no repair, and DuckDB parses them. Only their numbers are taken here, for the rule that finds totals.
// This runs on every byte of a file. It is a class because V8 inlines methods, and not closures that are made per file.
import {
  APOSTROPHE,
  ASCII_END,
  BACKSLASH,
  CAPITAL_N,
  CR,
  EQUALS,
  LF,
  POINT,
  QUOTE,
  SPACE,
  ZERO,
} from '../bytes/ascii.ts';
import type { Dialect } from './dialect.ts';
import type { Grid } from '../grid/grid.ts';
import { amountAt } from '../grid/row.ts';
import { delimitedText } from '../totals/survey.ts';
import { isLabelAt } from '../totals/signs.ts';

const MAX_BATCH_CELLS = 4096;

/** Whether the record reader would trim a cell that is not empty. */
function isPadded(bytes: Buffer, start: number, end: number): boolean {
  const first = bytes[start]!;
  const last = bytes[end - 1]!;
  if (first <= SPACE || last <= SPACE) return true;
  return (first | last) >= ASCII_END && /^\s|\s$/.test(bytes.toString('utf8', start, end));
}

/** The closing quote of a value on one line and with no backslash, or -1. */
function closingQuote(bytes: Buffer, start: number): number {
  for (let at = start; ; at++) {
    const byte = bytes[at]!;
    if (byte === QUOTE && bytes[++at] !== QUOTE) return at - 1;
    if (byte === LF || byte === CR || byte === BACKSLASH) return -1;
  }
}

export class PlainLines {
  /** Whether a cell was empty and not in quotes. */
  hasBareEmpty = false;
  private readonly grid: Grid;
  private readonly mark: number;
  private readonly hasUsualQuotes: boolean;
  /** The bytes at which a cell without quotes ends, or needs the record reader. */
  private readonly stops = new Uint8Array(256);
  /** A line with the header's first name may be the header again. */
  private readonly name: Buffer;
  /** 1 for a column whose last cell was text, in which no number is expected next. */
  private readonly hadText: Uint8Array;
  /** Of a batch of lines: the amounts of their cells, row by row, and where each line ends. */
  private readonly amounts: Float64Array;
  private readonly ends: Int32Array;
  /** Where each text among those cells starts and ends. */
  private readonly bounds: Int32Array;

  constructor({ delimiter, quoting }: Dialect, grid: Grid) {
    this.grid = grid;
    this.mark = delimiter.charCodeAt(0);
    this.hasUsualQuotes = quoting !== 'single' && quoting !== 'none';
    for (const byte of [this.mark, LF, CR, QUOTE, BACKSLASH]) this.stops[byte] = 1;
    if (quoting === 'single') this.stops[APOSTROPHE] = 1;
    this.name = Buffer.from(grid.names.find(Boolean) ?? '');
    this.hadText = new Uint8Array(grid.width);
    this.ends = new Int32Array(Math.ceil(MAX_BATCH_CELLS / grid.width));
    this.amounts = new Float64Array(this.ends.length * grid.width);
    this.bounds = new Int32Array(2 * this.amounts.length);
  }

  /** Fills the batch with up to `most` lines that DuckDB reads as the record reader does, and gives their number. */
  private scan(bytes: Buffer, from: number, limit: number, most: number): number {
    const { stops, hadText, amounts, bounds, ends, mark, name } = this;
    const { width, groupMark } = this.grid;
    const nameLength = name.length;
    // With `| 0`, V8 keeps the position in 32 bits and checks for no overflow, which saves a fifth of the time.
    let at = from | 0;
    let cell = 0;
    let row = 0;
    for (; row < most && at < limit; row++) {
      for (let column = 0; column < width; column++) {
        if (column > 0 && bytes[at++] !== mark) return row;
        let start = at;
        // A number that fits in 32 bits is read on the way, which spares `amountAt` a second look at most cells.
        let digits = 0;
        let scale = 1;
        let byte = bytes[at]!;
        const mayBeNumber = hadText[column] === 0;
        if (mayBeNumber) for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]!) digits = (digits * 10 + byte - ZERO) | 0;
        if (byte === POINT && mark !== POINT && mayBeNumber) {
          for (byte = bytes[++at]!; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]!) {
            digits = (digits * 10 + byte - ZERO) | 0;
            scale = (scale * 10) | 0;
          }
        }
        let end = at;
        const isShortNumber = stops[byte] === 1 && end > start && end - start < 10 && scale !== 1000;
        if (isShortNumber) amounts[cell++] = scale === 1 ? digits : digits / scale;
        else if (at === start && byte === QUOTE) {
          end = this.hasUsualQuotes && bytes[++start] !== EQUALS ? closingQuote(bytes, start) : -1;
          if (end < 0) return row;
          at = end + 1;
        } else {
          if (at === start && byte === BACKSLASH && bytes[at + 1] === CAPITAL_N) at += 2;
          while (stops[bytes[at]!] === 0) at = (at + 1) | 0;
          end = at;
          if (start === end) this.hasBareEmpty = true;
          else if (isPadded(bytes, start, end)) return row;
        }
        const isLikeName = end - start === nameLength && bytes[start] === name[0];
        if (isLikeName && name.compare(bytes, start, end) === 0) return row;
        if (isShortNumber) continue;
        if (bytes[start] === APOSTROPHE) return row;
        const amount = amountAt(bytes, start, end, groupMark);
        if (Number.isNaN(amount) && isLabelAt(bytes, start, end)) return row;
        hadText[column] = Number.isNaN(amount) ? 1 : 0;
        bounds[2 * cell] = start;
        bounds[2 * cell + 1] = end;
        amounts[cell++] = amount;
      }
      if (bytes[at] === CR) at++;
      if (bytes[at++] !== LF) return row;
      ends[row] = at;
    }
    return row;
  }

  /**
   * Gives the grid the lines from `start` on, up to one that the record reader must look at.
   *
   * @param limit Just after a line feed.
   */
  read(bytes: Buffer, start: number, limit: number, line: number): { end: number; lineCount: number } {
    const { grid, amounts, bounds, ends } = this;
    const cells = { bytes, amounts, bounds, textOf: delimitedText };
    let end = start;
    let lineCount = 0;
    let longest = 0;
    // Lines after one that the grid refuses are scanned in vain, so a batch is only as long as the run before it.
    for (let isFull = this.mark < ASCII_END; isFull; ) {
      const most = Math.min(lineCount + 1, ends.length);
      const taken = grid.addData(amounts, this.scan(bytes, end, limit, most), line + lineCount);
      grid.survey?.add(cells, taken);
      for (let row = 0; row < taken; end = ends[row++]!) longest = Math.max(longest, ends[row]! - end);
      lineCount += taken;
      isFull = taken === most;
    }
    if (lineCount > 0) grid.spool.addLines(bytes.subarray(start, end), longest);
    return { end, lineCount };
  }
}
