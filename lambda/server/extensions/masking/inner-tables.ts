// Tables in the middle of a text: in a document, or below another table.
import { findSecretHeader, isHeading, type SecretHeader } from './cells.ts';
import { isSecret, kindOfName, NAME_PART } from './names.ts';
import { PAGE_MARK, type SecretSpan, shift } from './spans.ts';

/** More than the longest private key. */
export const MARGIN = 16 * 1024;
/** More than a page's footer and the next one's header. */
export const MAX_GAP_LINES = 12;
/** A run of lines with bars or tabs between their cells, or a paragraph whose first line is a row of bare names. */
const INNER_TABLE =
  /^(?:\|.*\|[ \t]*\r?(?:\n|$))+|^(?:[^\t\r\n]+\t.*\r?(?:\n|$)){2,}|(?<=(?:^,*|---)\r?\n)[\w ]*(?:(?:[,;](?! )[\w ]*)+|\w {2,}\w[\w ]*)\r?\n(?:.+\r?(?:\n|$))+/gm;

type InnerTable = { start: number; rows: string; header: SecretHeader; headerStart: number };

/** The tables inside a document that can hold secrets. One may go on after the end of a page, without its header. */
function innerTables(text: string): InnerTable[] {
  const tables: InnerTable[] = [];
  for (const { 0: rows, index: start } of text.matchAll(INNER_TABLE)) {
    const firstRow = rows.split('\n', 1)[0]!;
    const header = NAME_PART.test(firstRow) ? findSecretHeader(rows) : undefined;
    const last = tables.at(-1);
    if (header) tables.push({ start, rows, header, headerStart: start });
    else if (last?.header.names.length === firstRow.split(/(?<!\\)\|/).length) {
      const gap = text.slice(last.start + last.rows.length, start).split('\n', MAX_GAP_LINES + 1);
      if (gap.length <= MAX_GAP_LINES && gap.some((line) => line.match(PAGE_MARK)))
        tables.push({ ...last, start, rows });
    }
  }
  return tables;
}

export function secretCellsOfInnerTables(text: string): SecretSpan[] {
  return innerTables(text).flatMap(({ start, rows, header }) => shift(header.secretsIn(rows), -start));
}

/** The end of a text, as far as what follows may depend on it: with the header of a table that reaches into it. */
export function leadIn(text: string): string {
  const from = Math.max(text.lastIndexOf('\n', text.length - MARGIN) + 1, text.length - 2 * MARGIN);
  const table = from > 0 ? innerTables(text).find(({ start, rows }) => start + rows.length > from) : undefined;
  if (!table || table.headerStart >= from) return text.slice(from);
  return `${table.header.text}\n${text.slice(Math.max(from, table.start))}`;
}

/**
 * The values in a document's rows such as `| Password | swordfish |`. A longer row may be a header, so there a value
 * counts only if it is no plain word.
 */
export function secretCellsBesideLabels(text: string): SecretSpan[] {
  return Array.from(text.matchAll(/^\| .*/gm)).flatMap(({ 0: row, index }) => {
    const cells = NAME_PART.test(row) ? Array.from(row.matchAll(/(?<= \| |^\| )(?:\\\||[^|])+?(?= \||$)/g)) : [];
    const filled = cells.filter(([value]) => value.trim() !== '');
    return filled.slice(1).flatMap(({ 0: value, index: start }, at) => {
      const [label] = filled[at]!;
      const isValue = filled.length === 2 || label.endsWith(':') || /[^\p{L} _-]/u.test(value);
      if (!isValue || !isHeading(label) || !isSecret(label, value)) return [];
      return { start: index + start, end: index + start + value.length, kind: kindOfName(label) };
    });
  });
}
