// An object that holds a table column by column: a list for each, or an object by the row's index, as pandas writes it.
import { OPEN_BRACE, OPEN_BRACKET } from '../bytes/ascii.ts';
import { itemsOf, membersOf } from './members.ts';
import { skipValue } from './syntax.ts';

/** Ends a `member` that names such an object. */
export const BY_COLUMNS = '[columns]';
/** A number or a time. */
const INDEX = /^\d/;

/** Where a column's values start, by their rows' indexes. A plain value has none. */
function cellsIn(bytes: Buffer, start: number): Iterable<[index: string, start: number]> {
  if (bytes[start] === OPEN_BRACE) return membersOf(bytes, start);
  return bytes[start] === OPEN_BRACKET ? itemsOf(bytes, start).map((item, at) => [String(at), item.start]) : [];
}

/** @param members Those of an object, by where their values start. */
export function areColumns(bytes: Buffer, members: [key: string, start: number][]): boolean {
  const lengths = members.map(([, start]) => {
    const cells = [...cellsIn(bytes, start)];
    const [index = '', first = start] = cells[0] ?? [];
    return INDEX.test(index) && bytes[first] !== OPEN_BRACE && bytes[first] !== OPEN_BRACKET ? cells.length : 0;
  });
  return lengths.length > 1 && lengths.every((length) => length > 1 && length === lengths[0]);
}

/** The JSON of each row of a valid object. A row's index is `_name`, unless it is only its place. */
export function rowsOfColumns(bytes: Buffer, start: number): string[] {
  const rows = new Map<string, string[]>();
  for (const [key, column] of membersOf(bytes, start)) {
    for (const [index, at] of cellsIn(bytes, column)) {
      if (!rows.has(index)) rows.set(index, bytes[column] === OPEN_BRACE ? [`"_name":${JSON.stringify(index)}`] : []);
      rows.get(index)!.push(`${JSON.stringify(key)}:${bytes.toString('utf8', at, skipValue(bytes, at))}`);
    }
  }
  return Array.from(rows.values(), (members) => `{${members.join()}}`);
}
