// Delimited text as people write it. DuckDB's reader either refuses such rows or drops cells from them.
import { flag, type Row } from '../grid/row.ts';

/**
 * - `standard`: a quote in a quoted value is doubled, as in RFC 4180.
 * - `lenient`: the same, or else has a backslash before it, in a value of one line.
 * - `single`: as `lenient`, with `'` for a quote.
 * - `spark`: a quote has a backslash before it. Outside quotes, a backslash is text.
 * - `backslash`: a backslash escapes anywhere, as MySQL, Postgres and Redshift write.
 * - `none`: quotes and backslashes are text.
 */
export type Quoting = 'standard' | 'lenient' | 'single' | 'spark' | 'backslash' | 'none';

export interface TextRecord extends Pick<Row, 'cells' | 'quoted' | 'issues'> {
  written: string[];
  /** Where each cell ends in the text. The next starts after the delimiter. */
  ends: number[];
  /** Where each cell starts in its line, once runs of spaces are one delimiter. */
  starts?: number[];
  /** Where the next record starts. */
  end: number;
  lineCount: number;
  /** A value that is not quoted has a quote in it. */
  hasBareQuote?: boolean;
}

/** The record at `start`. Nothing if more text could change it, which is never so with `isAll`. */
export type TextRecordReader = (text: string, start: number, isAll: boolean) => TextRecord | undefined;

/** A quote that is still open after this much text may be closed by the other reading. */
const LONG_VALUE = 65_536;
const CONTROLS: Record<string, string> = { 0: '\0', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', Z: '\x1a' };

/** The delimiter in a regular expression. */
export function markOf(delimiter: string): string {
  return `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Where a sticky pattern's match ends, or -1. */
function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** Where a global pattern first matches one character, or the end of the text. Longer matches are escapes. */
function unescaped(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) if (match[0].length === 1) return match.index;
  return text.length;
}

export function recordReader(delimiter: string, quoting: Quoting): TextRecordReader {
  const mark = markOf(delimiter);
  const quote = quoting === 'single' ? "'" : '"';
  const pad = `[${[' ', '\t', '\u00a0', '\ufeff'].filter((space) => space !== delimiter).join('')}]*`;
  const opening = new RegExp(quoting === 'none' ? '(?!)' : pad + quote, 'y');
  const closing = new RegExp(`${quote}${pad}(?=[${mark}\\r\\n]|$)`, 'y');
  const doubled = new RegExp(`${quote}${quote}?`, 'g');
  const prefersEscapes = quoting === 'spark' || quoting === 'backslash';
  // A second reading stays on one line, so that a stray quote cannot swallow rows.
  const escaped = new RegExp(prefersEscapes ? String.raw`\\[^]|"` : String.raw`\\.|[${quote}\r\n]`, 'g');
  const readings = prefersEscapes ? [escaped, doubled] : quoting === 'standard' ? [doubled] : [doubled, escaped];
  const bareEnd = new RegExp(`${quoting === 'backslash' ? String.raw`\\[^]|` : ''}[${mark}\\r\\n]`, 'g');
  const escapable = quoting === 'backslash' ? String.raw`0bfnrtvZ${mark}"'\r\n` : quote;
  const escapes = new RegExp(String.raw`\\([\\${escapable}])`, 'g');

  function decode(source: string, record: TextRecord): string {
    const value = source.replace(escapes, (_, next: string) => CONTROLS[next] ?? next);
    if (value !== source) flag(record, 'escapes');
    return value;
  }

  function add(record: TextRecord, value: string, source: string, end: number): void {
    record.cells.push(value);
    record.written.push(value);
    record.ends.push(end);
    if (source.includes('\n') || source.includes('\r')) record.lineCount += source.match(/\r\n?|\n/g)!.length;
  }

  function readQuoted(
    text: string,
    start: number,
    isAll: boolean,
    record: TextRecord,
  ): 'read' | 'unfinished' | 'malformed' {
    let isUnfinished = false;
    for (const pattern of readings) {
      const close = unescaped(pattern, text, start);
      const end = endOf(closing, text, close);
      isUnfinished ||= close === text.length;
      if (isUnfinished && !isAll && text.length - start < LONG_VALUE) break;
      if (end < 0) continue;
      const source = text.slice(start, close);
      (record.quoted ??= []).push(record.cells.length);
      add(record, pattern === doubled ? source.replaceAll(quote + quote, quote) : decode(source, record), source, end);
      return 'read';
    }
    return isUnfinished ? 'unfinished' : 'malformed';
  }

  function readBare(text: string, start: number, record: TextRecord): void {
    const end = unescaped(bareEnd, text, start);
    const source = text.slice(start, end);
    if (source.includes(quote)) record.hasBareQuote = true;
    if (quoting === 'backslash' && source.includes('\\')) return add(record, decode(source, record), source, end);
    const value = source.trim();
    add(record, value, '', end);
    if (value !== source) record.written[record.cells.length - 1] = source;
    if (value !== source && value !== '') flag(record, 'padding');
  }

  return (text, start, isAll) => {
    const record: TextRecord = { cells: [], written: [], ends: [], end: start, lineCount: 1 };
    for (let at = start; ; at++) {
      const inside = endOf(opening, text, at);
      const outcome = inside < 0 ? undefined : readQuoted(text, inside, isAll, record);
      if (outcome === 'unfinished' && !isAll) return undefined;
      if (outcome !== 'read') readBare(text, at, record);
      if (outcome && outcome !== 'read' && !record.cells.at(-1)!.includes(quote, 1)) flag(record, 'openQuote');
      at = record.ends.at(-1)!;
      if (!isAll && at + 1 >= text.length) return undefined;
      if (text[at] === delimiter) continue;
      record.end = Math.min(text.length, at + (text.startsWith('\r\n', at) ? 2 : 1));
      return record;
    }
  };
}

/** Each record's cells, with where they stand in the text, quotes included. The text may be any part of a file. */
export function* locateCells(
  text: string,
  delimiter: string,
): Generator<{ value: string; start: number; end: number }[]> {
  const read = recordReader(delimiter, 'lenient');
  for (let at = 0; at < text.length; ) {
    const { cells, ends, end } = read(text, at, true)!;
    yield cells.map((value, index) => ({ value, start: index > 0 ? ends[index - 1]! + 1 : at, end: ends[index]! }));
    at = end;
  }
}
