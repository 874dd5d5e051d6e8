// Thrift's compact form, as far as its numbers go. It writes them as Avro does, but a length has no sign.
import type { Cursor } from '../avro/values.ts';

const TYPES = { false: 2, byte: 3, double: 7, binary: 8, list: 9, struct: 12 };

function readLength(cursor: Cursor): number {
  const number = cursor.int();
  return number < 0 ? -2 * number - 1 : 2 * number;
}

function readValue(cursor: Cursor, type: number, keepsLast: boolean): unknown {
  if (type === TYPES.struct) return readStruct(cursor);
  if (type === TYPES.binary) return void cursor.advance(readLength(cursor));
  if (type === TYPES.double || type <= TYPES.byte) return void cursor.advance(type === TYPES.double ? 8 : 1);
  if (type !== TYPES.list) return cursor.int();
  const tag = cursor.buffer[cursor.advance(1)]!;
  const count = tag >> 4 === 15 ? readLength(cursor) : tag >> 4;
  const items: unknown[] = [];
  for (let at = 0; at < count; at++) items[keepsLast ? 0 : at] = readValue(cursor, tag & 15, false);
  return items;
}

/**
 * The integers, structs and lists of a struct, by the numbers of their fields.
 * @param keepsLast Of its own lists, only the last item is kept.
 */
export function readStruct(cursor: Cursor, keepsLast = false): unknown[] {
  const values: unknown[] = [];
  for (let field = 0; ; ) {
    const tag = cursor.buffer[cursor.advance(1)]!;
    if (tag === 0) return values;
    field = tag > 15 ? field + (tag >> 4) : cursor.int();
    if ((tag & 15) > TYPES.false) values[field] = readValue(cursor, tag & 15, keepsLast);
  }
}
