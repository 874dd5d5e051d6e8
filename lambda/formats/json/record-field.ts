// What is known of a place in JSON records, and what its values are called in the rows for DuckDB.
import { MAX_COLUMNS } from '../rows/reader.ts';
import type { Family } from './lone-records.ts';
import type { Shape } from './shape.ts';

/**
 * What the name of a row's member starts with: for a string or null, for a literal, and for a list or object. The last
 * two are strings of JSON there. DuckDB is slow to make text of a number, and each parse of a nested value takes about
 * 15 times its size in memory.
 */
export const PREFIXES = { plain: 'p', literal: 'l', nested: 'n' };

/** DuckDB takes names that differ in case for one, so all but lower-case letters and digits is percent-encoded. */
export function memberName(prefix: string, key: string): string {
  return `${prefix}${key.replace(/[^a-z\d_]+/gu, (run) => Buffer.from(run).toString('hex').replace(/../g, '%$&'))}`;
}

/** A place in the records: a key of an object, or the items of a list. */
export class RecordField implements Shape {
  kinds = 0;
  items: RecordField | undefined;
  fields: Map<string, RecordField> | undefined;
  /** The key that came first in this object, and the one that followed this key, the last time. */
  first: RecordField | undefined;
  next: RecordField | undefined;
  /** The number of the last object that had this key, and where its value stood there. */
  seenIn = 0;
  /** How many records that the general reader took had this top-level key. */
  count = 0;
  /** Its place among the top-level keys. */
  column = MAX_COLUMNS;
  start = 0;
  end = 0;
  /** What precedes a top-level value in a row. `null` if it is not wanted. */
  openings: Record<keyof typeof PREFIXES, Buffer> | null | undefined;
  /** The top-level fields whose keys differ only in case or padding, this one among them. */
  twins: RecordField[] | undefined;
  family: Family | undefined;
  /** What `rename` makes of the key, once that is known. */
  newKey: string | undefined;
  readonly key: string;
  /** The key as JSON. */
  readonly written: Buffer;

  constructor(key = '') {
    this.key = key;
    this.written = Buffer.from(JSON.stringify(key));
  }
}

export function hasTwinInRecord(field: RecordField): boolean {
  return field.twins!.some((twin) => twin !== field && twin.seenIn === field.seenIn);
}
