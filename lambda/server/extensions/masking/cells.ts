// The cells of delimited text that a query would mask, found with the query's own parser.
import { guessDelimiter } from '../../../formats/csv/dialect.ts';
import { locateCells } from '../../../formats/csv/records.ts';
import { hasDistantRows, START_LENGTH } from './distant-rows.ts';
import { isSecret, isSecretName, isValueColumn, kindOfName, labelOf, NAME_PART, nameOfCell } from './names.ts';
import type { SecretSpan } from './spans.ts';

/** More than the titles above any header. */
const MAX_HEADER_ROWS = 60;
const MAX_NAME_WORDS = 5;

type LocatedCell = { value: string; start: number; end: number };

/** The header of a table in which some column can hold secrets. */
export interface SecretHeader {
  names: string[];
  /** The text up to the first row of data. */
  text: string;
  /** Takes whole or clipped lines from anywhere in the table. */
  secretsIn(text: string): SecretSpan[];
  /** Set where its secrets are known by value, and so in any text. */
  byValue?: ((text: string) => SecretSpan[]) | undefined;
}

type Header = Omit<SecretHeader, 'secretsIn'> & { rowsOf(text: string): Iterable<LocatedCell[]> };

export const isHeading = (name: string): boolean =>
  !/[={}"]|: |\w\(/.test(name) && name.trim().split(' ').length <= MAX_NAME_WORDS;
const mayHoldSecrets = (name: string): boolean => isHeading(name) && (isSecretName(name) || isValueColumn(name));
const countFilled = (cells: LocatedCell[]): number => cells.filter(({ value }) => value.trim() !== '').length;

function delimitedHeader(sample: string): Header | undefined {
  const top = sample.split('\n', MAX_HEADER_ROWS).join('\n');
  if (!NAME_PART.test(top) && !/value/i.test(top)) return undefined;
  // Guessing the delimiter costs more than all the rest, so look for a likely heading first.
  // oxlint-disable-next-line no-control-regex
  const headings = top.match(/(?<=^|[,;\t|\x01])[^,;\t|\x01\r\n]{2,120}(?=[,;\t|\x01]|$)/gm) ?? [];
  const words = /^[\w" ]+(?=\r?\n)/.exec(top)?.[0].split(' ') ?? [];
  if (![...headings, ...words].some((name) => mayHoldSecrets(name.replaceAll('"', '').trim()))) return undefined;

  const guessed = guessDelimiter(top);
  if (guessed === ' ' && words.length === 0) return undefined;
  const delimiter = guessed ?? ',';
  const records: LocatedCell[][] = Iterator.from(locateCells(sample, delimiter)).take(MAX_HEADER_ROWS).toArray();
  // Titles, and a row that groups the headings, have fewer cells than most rows of the table.
  const counts = records.map(countFilled).filter((count) => count > 0);
  const usual = guessed ? Math.max(2, counts.sort((a, b) => b - a)[Math.floor(counts.length / 2)] ?? 0) : 1;
  const last = Math.max(
    0,
    records.findIndex((cells) => countFilled(cells) >= usual),
  );
  const header = records.slice(0, last + 1).findLast((cells) => {
    const isWide = countFilled(cells) >= Math.min(2, usual);
    return isWide && cells.some(({ value }) => mayHoldSecrets(value));
  });
  if (!header || !header.every(({ value }) => !/[={}]/.test(value) || header.length > 3)) return undefined;
  // Text of one column has its heading alone on the first line.
  if (!guessed && (header.length > 1 || !/^[^\s:#/*]+( \w+)?$/.test(header[0]!.value.trim()))) return undefined;
  const names = header.map(({ value }) => value.trim());
  return { names, rowsOf: (text) => locateCells(text, delimiter), text: sample.slice(0, header.at(-1)!.end) };
}

function matchesIn(text: string, pattern: RegExp, offset = 0): LocatedCell[] {
  return Array.from(text.matchAll(pattern), ({ 0: value, index }) => ({
    value,
    start: offset + index,
    end: offset + index + value.length,
  }));
}

/** Columns that spaces line up, as pandas and kubectl print them. A cell is the words under its heading. */
function alignedHeader(sample: string): Header | undefined {
  const [line, first = '', second = ''] = /^([\w ]+)\r?\n(.*)/.exec(sample) ?? [];
  const headings = line && / {2}/.test(first + second) ? matchesIn(first, /\w+/g) : [];
  const names = headings.map(({ value }) => value);
  const hasRow = [0, 1].includes(matchesIn(second, /\S+/g).length - names.length);
  if (names.length < 3 || !hasRow || !names.some(isSecretName)) return undefined;
  function cellsOf({ value: row, start: at }: LocatedCell): LocatedCell[] {
    const words = matchesIn(row, /\S+/g, at);
    return headings.map((heading) => {
      const under = words.filter(({ start, end }) => start - at < heading.end && end - at > heading.start);
      const start = under[0]?.start ?? at;
      const end = under.at(-1)?.end ?? at;
      return { value: row.slice(start - at, end - at), start, end };
    });
  }
  return { names, rowsOf: (text) => matchesIn(text, /.+/g).map(cellsOf), text: first };
}

/** A table in the source of a web page. */
function htmlHeader(sample: string): Header | undefined {
  const cellsOf = ({ value, start }: LocatedCell): LocatedCell[] =>
    matchesIn(value, /(?<=<t[dh]\b[^<>]{0,400}>)[^]*?(?=<\/t[dh]>|$)/gi, start);
  const rows = (text: string): LocatedCell[] => matchesIn(text, /(?:<tr\b|^)(?:(?!<\/?tr\b)[^])*/gi);
  const header = rows(sample).find(
    (row) => /<th\b/i.test(row.value) && cellsOf(row).some(({ value }) => isSecretName(value.trim())),
  );
  if (!header || /<td\b/i.test(header.value)) return undefined;
  const names = cellsOf(header).map(({ value }) => value.trim());
  return { names, rowsOf: (text) => rows(text).map(cellsOf), text: sample.slice(0, header.end) };
}

/** @param start The beginning of a text, which need not be a table. */
export function findSecretHeader(start: string): SecretHeader | undefined {
  const sample = start.slice(0, START_LENGTH);
  if (/^\s*[[{]/.test(sample) && hasDistantRows(sample)) return undefined;
  const isHtml = /^\s*<[^]*<th\b/i.test(sample);
  const header = isHtml ? htmlHeader(sample) : (alignedHeader(sample) ?? delimitedHeader(sample));
  return header && { ...header, secretsIn: (text) => secretCells(text, header) };
}

/** The columns that a cell may be in. A record that is cut at its front, or has a stray delimiter, is shifted. */
function namesOf(cells: LocatedCell[], written: string, { names }: Header): (at: number) => string[] {
  const isCut = written.startsWith('…');
  if (cells.length === names.length && !isCut) return (at) => [names[at]!];
  if (isCut || /"|<\/t[dh]>/.test(written)) return () => names;
  const extra = Math.max(0, cells.length - names.length);
  return (at) => names.slice(Math.max(0, at - extra), at + 1);
}

function secretCells(text: string, header: Header): SecretSpan[] {
  const from = text.startsWith(header.text) ? header.text.length : 0;
  const spans: SecretSpan[] = [];
  for (const cells of header.rowsOf(text)) {
    if (cells.length === 0 || cells[0]!.start < from) continue;
    const written = text.slice(cells[0]!.start, cells.at(-1)!.end);
    const namesAt = namesOf(cells, written, header);
    const label = labelOf(
      header.names,
      cells.map(({ value }) => value.trim()),
    );
    for (const [at, { value, start, end }] of cells.entries()) {
      const names = namesAt(at).map((column) => nameOfCell(column, label ?? cells[at - 1]?.value));
      const name = names.find((each) => isSecret(each, value));
      if (name === undefined) continue;
      const padded = text.slice(start, end);
      const inner = start + padded.length - padded.trimStart().length;
      spans.push({ start: inner, end: start + padded.trimEnd().length, kind: kindOfName(name) });
    }
  }
  return spans;
}
