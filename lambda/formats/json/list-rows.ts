// Records that are lists may be the rows of a table under a header, as the APIs of spreadsheets and censuses give them.
import { CLOSE_BRACKET, OPEN_BRACKET, QUOTE } from '../bytes/ascii.ts';
import { findHeading, type Heading, isSampleFull } from '../grid/header.ts';
import type { Row } from '../grid/row.ts';
import type { TableContext } from '../rows/context.ts';
import { cellsOf, itemsOf, type RecordMember } from './members.ts';
import { Malformed, skipComma, skipSpace, skipValue } from './syntax.ts';

/** The lists that follow each other from here, as far as they have arrived. */
function firstRows(bytes: Buffer, start: number, headerRow: number | undefined): Row[] {
  const rows: Row[] = [];
  try {
    for (let at = start; bytes[at] === OPEN_BRACKET && !isSampleFull(rows, headerRow); ) {
      const items = itemsOf(bytes, at);
      rows.push({ line: rows.length + 1, gap: 0, cells: cellsOf(bytes, items, items.length) });
      at = skipSpace(bytes, skipValue(bytes, at));
      if (bytes[at] !== OPEN_BRACKET) at = skipSpace(bytes, skipComma(bytes, at, CLOSE_BRACKET));
    }
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
  }
  return rows;
}

/** The header, by the rules for CSV, of the records that start with this list. Its names are distinct. */
export function listHeading(ctx: TableContext, key: string, bytes: Buffer, start: number): Heading | undefined {
  const { options } = ctx;
  const items = itemsOf(bytes, start);
  const isName = (item: RecordMember): boolean => !/[[{tf]/.test(String.fromCharCode(bytes[item.start]!));
  const mayBeNames = items.every(isName) && items.some((item) => bytes[item.start] === QUOTE);
  if (!(options.header_row ?? mayBeNames)) return undefined;
  const rows = firstRows(bytes, start, options.header_row);
  const heading = findHeading(rows, options);
  const asHeader = { meaning: 'A list is the header', arguments: { header_row: heading.titleCount + 1 } };
  const asData = { meaning: 'Each list is a row, in the column value', arguments: { header_row: 0 } };
  // Unlike CSV files, most lists have no header, so text over text does not settle it.
  if (heading.isWeak || heading.readings) {
    const message = 'The first lists do not show whether there is a header.';
    ctx.doubts.push({
      kind: 'header',
      key,
      message,
      readings: heading.names ? [asHeader, asData] : [asData, asHeader],
    });
  }
  if (!heading.names) return undefined;
  ctx.notes.add(`The rows start at list ${heading.titleCount + heading.headerCount + 1}; header_row overrides.`, key);
  const names = heading.names.map((name, at, all) => (all.indexOf(name) < at && name ? `${name}_${at + 1}` : name));
  return { ...heading, names };
}
