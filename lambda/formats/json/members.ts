// The values of one record, by their places in its bytes.
import { CLOSE_BRACE, CLOSE_BRACKET, QUOTE } from '../bytes/ascii.ts';
import { isNull, skipColon, skipComma, skipSpace, skipString, skipValue, stringAt } from './syntax.ts';

/** A member of a record: the place of its key among those of the file, and of its value in the bytes. */
export interface RecordMember {
  column: number;
  start: number;
  end: number;
}

export function* membersOf(bytes: Buffer, start: number): Generator<[key: string, start: number]> {
  for (let at = skipSpace(bytes, start + 1); bytes[at] !== CLOSE_BRACE; ) {
    const keyEnd = skipString(bytes, at);
    const valueStart = skipColon(bytes, keyEnd);
    yield [stringAt(bytes, at, keyEnd), valueStart];
    at = skipComma(bytes, skipValue(bytes, valueStart), CLOSE_BRACE);
  }
}

export function* eachItem(bytes: Buffer, list: number): Generator<RecordMember> {
  for (let column = 0, start = skipSpace(bytes, list + 1); bytes[start] !== CLOSE_BRACKET; column++) {
    const end = skipValue(bytes, start);
    yield { column, start, end };
    start = skipComma(bytes, end, CLOSE_BRACKET);
  }
}

export const itemsOf = (bytes: Buffer, list: number): RecordMember[] => [...eachItem(bytes, list)];

export function cellsOf(bytes: Buffer, members: RecordMember[], width: number): string[] {
  const cells = Array<string>(width).fill('');
  for (const { column, start, end } of members)
    if (column < width && !isNull(bytes, start))
      cells[column] = bytes[start] === QUOTE ? stringAt(bytes, start, end) : bytes.toString('utf8', start, end);
  return cells;
}
