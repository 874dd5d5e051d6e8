// Avro's binary encoding. The usual library rounds longs, refuses schemas that real writers produce, and takes a
// cut-off file for a whole one.
import { isUtf8 } from 'node:buffer';
import { logicalText } from './logical.ts';
import type { AvroScalar, AvroType } from './schema.ts';

/**
 * A long is a bigint only where a number would round it. Bytes are a Buffer, a logical type is text, an enum is its
 * symbol, a union is the value of its branch, and a record or map is an object.
 */
export type AvroValue = null | boolean | number | bigint | string | Buffer | AvroValue[] | AvroRecord;
export interface AvroRecord {
  [name: string]: AvroValue;
}

/** Seven bits each, so this many bytes still fit a number. */
const EXACT_VARINT_BYTES = 7;
const MAX_VARINT_BYTES = 10;
/** Items such as nulls take no bytes, so a count cannot be checked against the bytes alone. */
const MAX_EMPTY_ITEMS = 1_000_000;

/** The bytes ran out inside a value. */
export class Truncated extends Error {
  override readonly message = 'a value runs past the end';
}

export class Cursor {
  readonly buffer: Buffer;
  at = 0;
  #itemsLeft: number;

  constructor(buffer: Buffer) {
    this.buffer = buffer;
    this.#itemsLeft = 2 * buffer.length + MAX_EMPTY_ITEMS;
  }

  /** Passes over bytes, and gives where they begin. */
  advance(count: number): number {
    if (count < 0) throw new Error('a length is negative');
    if (this.at + count > this.buffer.length) throw new Truncated();
    this.at += count;
    return this.at - count;
  }

  long(): number | bigint {
    const start = this.at;
    let zigzag = 0;
    for (let weight = 1; this.at - start < EXACT_VARINT_BYTES; weight *= 128) {
      const byte = this.buffer[this.advance(1)]!;
      zigzag += (byte & 127) * weight;
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    for (let wide = BigInt(zigzag); this.at - start < MAX_VARINT_BYTES; ) {
      const shift = BigInt(7 * (this.at - start));
      const byte = this.buffer[this.advance(1)]!;
      wide |= BigInt(byte & 127) << shift;
      if (byte >= 128) continue;
      const value = (wide >> 1n) ^ -(wide & 1n);
      return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    }
    throw new Error('a number has no end');
  }

  /** A length or an index. */
  int(): number {
    return Number(this.long());
  }

  bytes(count = this.int()): Buffer {
    return this.buffer.subarray(this.advance(count), this.at);
  }

  string(): string {
    const start = this.advance(this.int());
    const text = this.buffer.toString('utf8', start, this.at);
    if (text.includes('\ufffd') && !isUtf8(this.buffer.subarray(start, this.at)))
      throw new Error('a string is not UTF-8');
    return text;
  }

  /** Accounts for values that may take no bytes. */
  count(values: number): void {
    this.#itemsLeft -= values;
    if (this.#itemsLeft < 0) throw new Error('it counts more values than it holds');
  }

  /** Calls `read` so many times. */
  repeat(count: number, read: () => void): void {
    this.count(count);
    for (let index = 0; index < count; index++) read();
  }

  /** Calls `read` for each item of an array or map. */
  items(read: () => void): void {
    for (let count = this.int(); count !== 0; count = this.int()) {
      // A negative count is followed by the size of its items.
      if (count < 0) this.long();
      this.repeat(Math.abs(count), read);
    }
  }
}

type Decoder = (cursor: Cursor) => AvroValue;

const SCALARS: Record<Exclude<AvroScalar['kind'], 'fixed'>, Decoder> = {
  null: () => null,
  boolean: (cursor) => cursor.buffer[cursor.advance(1)] !== 0,
  int: (cursor) => cursor.int(),
  long: (cursor) => cursor.long(),
  float: (cursor) => cursor.buffer.readFloatLE(cursor.advance(4)),
  double: (cursor) => cursor.buffer.readDoubleLE(cursor.advance(8)),
  bytes: (cursor) => cursor.bytes(),
  string: (cursor) => cursor.string(),
};

function chosen<Option>(options: Option[], cursor: Cursor): Option {
  const option = options[cursor.int()];
  if (option === undefined) throw new Error('a union or enum has no such member');
  return option;
}

function put(object: AvroRecord, name: string, value: AvroValue): void {
  if (name === '__proto__') Object.defineProperty(object, name, { value, enumerable: true, configurable: true });
  else object[name] = value;
}

/** @param isStored Leave logical types as the numbers and bytes that store them. */
export function decoderOf(schema: AvroType, isStored: boolean): Decoder {
  const records = new Map<AvroType, Decoder>();

  function compile(type: AvroType): Decoder {
    switch (type.kind) {
      case 'enum':
        return (cursor) => chosen(type.symbols, cursor);
      case 'union': {
        const branches = type.branches.map(compile);
        return (cursor) => chosen(branches, cursor)(cursor);
      }
      case 'array': {
        const item = compile(type.items);
        return (cursor) => {
          const array: AvroValue[] = [];
          cursor.items(() => array.push(item(cursor)));
          return array;
        };
      }
      case 'map': {
        const value = compile(type.values);
        return (cursor) => {
          const map: AvroRecord = {};
          cursor.items(() => put(map, cursor.string(), value(cursor)));
          return map;
        };
      }
      case 'record': {
        if (records.has(type)) return records.get(type)!;
        const fields: { name: string; decode: Decoder }[] = [];
        records.set(type, (cursor) => {
          const record: AvroRecord = {};
          const start = cursor.at;
          for (const { name, decode } of fields) put(record, name, decode(cursor));
          if (cursor.at === start) cursor.count(1);
          return record;
        });
        for (const field of type.fields) fields.push({ name: field.name, decode: compile(field.type) });
        return records.get(type)!;
      }
      default: {
        const stored: Decoder = type.kind === 'fixed' ? (cursor) => cursor.bytes(type.size) : SCALARS[type.kind];
        const text = isStored ? undefined : logicalText(type);
        return text ? (cursor) => text(stored(cursor) as never) : stored;
      }
    }
  }

  return compile(schema);
}

/** JSON with every digit of a long, and with `NaN` and `Infinity` as strings. */
export function avroJson(value: AvroValue, bytesText = (bytes: Buffer): string => bytes.toString('base64')): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Buffer.isBuffer(value)) return JSON.stringify(bytesText(value));
  if (Array.isArray(value)) return `[${value.map((item) => avroJson(item, bytesText)).join()}]`;
  const members = Object.entries(value).map(
    ([name, member]) => `${JSON.stringify(name)}:${avroJson(member, bytesText)}`,
  );
  return `{${members.join()}}`;
}
