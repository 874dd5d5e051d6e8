// A row of delimited text or of a sheet, and what its cells look like.
import { ASCII_END, COLON, COMMA, MINUS, NINE, POINT, ZERO } from '../bytes/ascii.ts';

/** What a reader did to a row, or could not tell about it. findings.ts has the words for each. */
export type RowIssue =
  | 'padding'
  | 'escapes'
  | 'strayQuote'
  | 'openQuote'
  | 'mayHideRows'
  | 'mayBeEscaped'
  | 'cutOff'
  | 'hidden'
  | 'struck'
  | 'mergedLabel';

/** A row with at least one value. */
export interface Row {
  /** Where it starts, from 1. */
  line: number;
  cells: string[];
  /** How many empty lines and rows are directly above it. */
  gap: number;
  /** How many of those are rows of empty cells. */
  emptyRows?: number | undefined;
  /** The cells as the file has them, if that differs. */
  written?: string[] | undefined;
  /** The cells to store, where they say more than `cells`, as a number does with its unit. */
  values?: string[] | undefined;
  /** The columns whose cells are in quotes. */
  quoted?: number[] | undefined;
  issues?: RowIssue[] | undefined;
  /** Set when a formula of the row adds up, or else summarises, other cells of its own column. */
  formula?: 'sum' | 'statistic' | undefined;
}

const FIGURE =
  /^[-+−(]?(\p{Sc} ?|[A-Z]{3} )?[-−(]?\.?\d[\d\s.,'/:TZ+-]*([eE][-+]?\d+)? ?([\p{Sc}%)]|[AP]M)?$|^\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}$/u;
/** What stands in for a figure, and so is neither its name nor its unit. */
const PLACEHOLDER =
  /^(n[./]?[adr]\.?|null|none|nil|nan|nat|\\N|[-–—.?]|--|#[\w/]+[!?]|#n\/?[av]|bdl|<?lo[dq]|tb[acd]|pending|unknown|missing|error|xx+)$/i;

export function flag(row: Pick<Row, 'issues'>, issue: RowIssue): void {
  if (!row.issues?.includes(issue)) (row.issues ??= []).push(issue);
}

/** @param places Of the cells that come first, second and so on. Any further cells follow them. */
export function reorder(row: Row, places: number[]): void {
  const inOrder = (cells: string[]): string[] => [
    ...places.map((place) => cells[place] ?? ''),
    ...cells.filter((_, at) => !places.includes(at)),
  ];
  row.cells = inOrder(row.cells);
  row.values &&= inOrder(row.values);
  row.quoted &&= row.quoted.map((column) => (places.includes(column) ? places.indexOf(column) : column));
}

/** A number, date or time. */
export function isFigure(cell: string): boolean {
  return FIGURE.test(cell);
}

/** Whether most of the rows have a number, date or time in a column. */
export function holdsFigures(rows: Row[], column: number): boolean {
  return rows.filter(({ cells }) => isFigure(cells[column] ?? '')).length * 2 > rows.length;
}

/** Words that could name something. */
export function isLabel(cell = ''): boolean {
  return cell !== '' && !isFigure(cell) && !PLACEHOLDER.test(cell);
}

export function sortOf(figure: string): 'year' | 'date' | 'number' {
  if (/^(19|20)\d\d$/.test(figure)) return 'year';
  return /\d[-/:]\d|\.\d+\.\d{4}|\d[ -][a-z]{3}/i.test(figure) ? 'date' : 'number';
}

/** Letters, digits and punctuation, so that `ann@a.org` is like `bo@b.com` and unlike `mail`. */
export function shapeOf(cell: string): string {
  return cell
    .replace(/\p{Lu}+/gu, 'A')
    .replace(/\p{Ll}+/gu, 'a')
    .replace(/\d+/g, '9');
}

export function filled({ cells }: Pick<Row, 'cells'>): string[] {
  return cells.filter((cell) => cell !== '');
}

/** The number of cells up to the last that has a value. */
export function extentOf({ cells }: Pick<Row, 'cells'>): number {
  return cells.findLastIndex((cell) => cell !== '') + 1;
}

/** A line such as `----+---`, which a database shell or Markdown draws around a header. */
export function isRule({ cells }: Row): boolean {
  return cells.every((cell) => /^[-=+:| ]*$/.test(cell)) && cells.some((cell) => /[-=]{3}|:-|-:/.test(cell));
}

/** The most frequent of some numbers, and of several the first. */
export function commonest(numbers: number[]): number | undefined {
  return [...Map.groupBy(numbers, (number) => number).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

/** The amount of an empty cell. That of text is NaN. */
export const EMPTY = Infinity;

const LONGEST_AMOUNT = 24;
const [SMALL_E, CAPITAL_E] = Buffer.from('eE');
const isLowerCase = (code: number): boolean => code >= 97 && code <= 122;
/** What may stand around the digits of an amount: signs, brackets, and a currency or unit. */
const DECORATED = /^[-+−(]?(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}\s)?\s*[-−(]?(\d[\d.,'’\s]*)(?:[-)%\p{Sc}]+|\s\p{L}{1,3}\.?)?$/u;

/**
 * A cell as a number to add up, which only serves to find totals. It runs on every cell of a file, so it takes bytes
 * and makes no string for a plain number, date or word.
 *
 * @param groupMark The code of the mark that separates thousands in `1,234` and `1.234`.
 */
export function amountAt(bytes: Buffer, start: number, end: number, groupMark: number): number {
  if (start === end) return EMPTY;
  const first = bytes[start]!;
  const isDate = end - start > 6 && bytes[start + 4] === MINUS && (first - ZERO) >>> 0 < 10;
  // Apart from the rest, this much is inlined by V8.
  return isDate || end - start > LONGEST_AMOUNT || isLowerCase(first)
    ? Number.NaN
    : parseAmount(bytes, start, end, groupMark);
}

function parseAmount(bytes: Buffer, start: number, end: number, groupMark: number): number {
  const first = bytes[start]!;
  let digits = 0;
  let scale = 0;
  let mark = 0;
  for (let at = first === MINUS ? start + 1 : start; at < end; at++) {
    const byte = bytes[at]!;
    if (byte >= ZERO && byte <= NINE) {
      digits = digits * 10 + byte - ZERO;
      scale *= 10;
    } else if (byte === POINT || byte === COMMA) {
      if (byte === mark && scale !== 1000) return Number.NaN;
      mark = byte;
      scale = 1;
    } else if (byte === COLON && scale === 0) {
      // A duration such as 1:30 counts in its first unit.
      const rest = amountAt(bytes, at + 1, end, groupMark);
      return at > start && rest < 60 ? (first === MINUS ? -1 : 1) * (digits + rest / 60) : Number.NaN;
    } else if ((byte === SMALL_E || byte === CAPITAL_E) && at > start && end - at <= 'e-300'.length) {
      const value = Number(bytes.toString('latin1', start, end).replace(',', '.'));
      return Number.isFinite(value) ? value : Number.NaN;
    } else {
      const isDateOrCode = at > start && at < end - 1 && byte >= MINUS && byte < ASCII_END;
      return isDateOrCode ? Number.NaN : decoratedAmount(bytes, start, end, groupMark);
    }
  }
  const value = scale === 0 || (mark === groupMark && scale === 1000) ? digits : digits / scale;
  return first === MINUS ? -value : value;
}

function decoratedAmount(bytes: Buffer, start: number, end: number, groupMark: number): number {
  let at = start;
  while (at < end && (bytes[at]! < ZERO || bytes[at]! > NINE)) at++;
  if (at === end || isLowerCase(bytes[start + 1]!)) return Number.NaN;
  const cell = bytes.toString('utf8', start, end);
  const figures = DECORATED.exec(cell.trim())?.[1]?.replace(/['’\s]/g, '');
  if (!figures) return Number.NaN;
  return (/[-−(]/.test(cell) ? -1 : 1) * amountAt(Buffer.from(figures), 0, figures.length, groupMark);
}

/** The `amountAt` of each of a row's first cells. */
export function amountsOf({ cells }: Row, width: number, groupMark: number): Float64Array {
  const amounts = new Float64Array(width).fill(EMPTY);
  const bytes = Buffer.from(cells.join(''));
  let end = 0;
  for (const [column, cell] of cells.entries()) {
    const start = end;
    end += Buffer.byteLength(cell);
    amounts[column] = amountAt(bytes, start, end, groupMark);
  }
  return amounts;
}
