// An object that holds a table column by column: a list for each, or an object by the row's index, as pandas writes it.
import { ToolError } from '../../core/errors.ts';
import { OPEN_BRACE, OPEN_BRACKET } from '../bytes/ascii.ts';
import { eachItem, membersOf } from './members.ts';
import { skipValue } from './syntax.ts';

/** Ends a `member` that names such an object. */
export const BY_COLUMNS = '[columns]';
/** All rows are held until the last column is read. */
const MAX_VALUES = 2_000_000;
/** A number or a time. */
const INDEX = /^\d/;

/** Where a column's values start, by their rows' indexes. A plain value has none. */
function* cellsIn(bytes: Buffer, start: number): Generator<[index: string, start: number]> {
  if (bytes[start] === OPEN_BRACE) yield* membersOf(bytes, start);
  if (bytes[start] === OPEN_BRACKET) for (const item of eachItem(bytes, start)) yield [String(item.column), item.start];
}

/** @param members Those of an object, by where their values start. */
export function areColumns(bytes: Buffer, members: [key: string, start: number][]): boolean {
  function isColumn([, start]: [string, number]): boolean {
    const [[index, first] = ['', start]] = cellsIn(bytes, start);
    return INDEX.test(index) && bytes[first] !== OPEN_BRACE && bytes[first] !== OPEN_BRACKET;
  }
  if (members.length < 2 || !members.every(isColumn)) return false;
  const lengths = members.map(([, start]) => cellsIn(bytes, start).reduce((count) => count + 1, 0));
  return lengths.every((length) => length > 1 && length === lengths[0]);
}

function tooManyValues(): ToolError {
  const message = `JSON that is read by columns may have ${MAX_VALUES} values at most.`;
  return new ToolError('EntityTooLarge', message, 'Pass member: ".", and unnest the columns in sql.');
}

/** The JSON of each row of a valid object. A row's index is `_name`, unless it is only its place. */
export function rowsOfColumns(bytes: Buffer, start: number): string[] {
  const rows = new Map<string, string[]>();
  let count = 0;
  for (const [key, column] of membersOf(bytes, start)) {
    for (const [index, at] of cellsIn(bytes, column)) {
      if (++count > MAX_VALUES) throw tooManyValues();
      if (!rows.has(index)) rows.set(index, bytes[column] === OPEN_BRACE ? [`"_name":${JSON.stringify(index)}`] : []);
      rows.get(index)!.push(`${JSON.stringify(key)}:${bytes.toString('utf8', at, skipValue(bytes, at))}`);
    }
  }
  return Array.from(rows.values(), (members) => `{${members.join()}}`);
}
