// Typed values as JSON that DuckDB casts back to their types. Avro and Arrow are both copied this way.
import { ToolError } from '../../core/errors.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { MAX_WIDTH, totalsFor } from '../json/record-totals.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { AMOUNT_TYPE, type Column } from '../rows/part.ts';
import { type Input, MAX_COLUMNS } from '../rows/reader.ts';
import { memberOf, RowWriter, type TypedCopy } from '../rows/row-files.ts';
import type { AvroValue } from './values.ts';

/** A type in DuckDB, and the JSON that casts to it. */
export interface Mapping {
  type: string;
  write: (value: AvroValue) => string;
}

/** A column, and its value in a record as JSON. */
export interface MappedColumn<Row> extends Column {
  isOrdered?: boolean;
  write: (record: Row) => string;
}

export function mapping(type: string, write: (value: never) => string): Mapping {
  return { type, write: (value) => (value === null ? 'null' : write(value as never)) };
}

/** As DuckDB writes one, which leaves ASCII as it is. */
export const BLOB = mapping('BLOB', (bytes: Uint8Array) => {
  const escaped = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
  const text = Buffer.from(bytes).toString('latin1');
  return JSON.stringify(text.replace(/[^ -[\]-~]/g, escaped));
});

export function listMapping(item: Mapping): Mapping {
  return mapping(`${item.type}[]`, (items: never[]) => `[${Array.from(items, (one) => item.write(one)).join()}]`);
}

export function mapMapping(key: Mapping, value: Mapping, entriesOf: (map: never) => [AvroValue, AvroValue][]): Mapping {
  const member = ([name, inner]: [AvroValue, AvroValue]): string =>
    `${key.write(name).replace(/^[^"].*/s, (bare) => JSON.stringify(bare))}:${value.write(inner)}`;
  return mapping(`MAP(${key.type}, ${value.type})`, (map) => `{${entriesOf(map).map(member).join()}}`);
}

/** Fields whose names DuckDB could not tell apart stay JSON. */
export function structMapping(fields: (Mapping & { name: string })[]): Mapping {
  const names = new Set(['', '__proto__', ...fields.map(({ name }) => fold(name))]);
  const isStruct = fields.length > 0 && names.size === fields.length + 2;
  const types = fields.map(({ name, type }) => `${identifier(name)} ${type}`);
  return mapping(isStruct ? `STRUCT(${types.join(', ')})` : 'JSON', (record: Record<string, never>) => {
    return `{${fields.map(({ name, write }) => `${JSON.stringify(name)}:${write(record[name]!)}`).join()}}`;
  });
}

export async function copyBatches<Row>(
  input: Input,
  ctx: TableContext,
  columns: MappedColumn<Row>[],
  batches: AsyncIterable<Row[]> | Iterable<Row[]>,
): Promise<TypedCopy> {
  if (columns.length > MAX_COLUMNS) {
    const message = `${input.label} has more than ${MAX_COLUMNS} columns.`;
    throw new ToolError('EntityTooLarge', message, 'Read it with s3_read_object.');
  }
  const writer = new RowWriter(ctx, input);
  const kept = columns.flatMap(({ name, write }, at) => (isWanted(ctx, name) ? { write, start: memberOf(at) } : []));
  const plain = columns.filter(({ type }) => type === 'VARCHAR' || AMOUNT_TYPE.test(type)).slice(0, MAX_WIDTH);
  if (plain.some(({ type }) => type !== 'VARCHAR'))
    writer.totals = totalsFor(ctx, (at) => ({ column: plain[at]!.name }));
  let size = 0;
  let isCut = false;
  for await (const records of batches) {
    isCut = size >= (input.sampleSize ?? Infinity);
    if (isCut) break;
    for (const record of records) {
      const row = kept.map(({ write, start }) => start + write(record)).join('');
      size += row.length + 1;
      const start = writer.size();
      writer.addRow(row);
      writer.totals?.addList(`[${plain.map(({ write }) => write(record)).join()}]`, start, writer.size());
    }
    await writer.drain();
  }
  return {
    rows: await writer.finish(!isCut),
    columns: columns.map(({ name, type, isOrdered }) => ({ name, type, isOrdered })),
    isCut,
  };
}
