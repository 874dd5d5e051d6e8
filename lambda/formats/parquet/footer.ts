// What DuckDB finds in the footers of Parquet files: their columns, and how to scan them.
import { hash } from 'node:crypto';
import { mapAll } from '../../core/concurrency.ts';
import type { ToolError } from '../../core/errors.ts';
import { EngineError } from '../../sql/pool.ts';
import type { Session } from '../../sql/session.ts';
import { list, literal } from '../../sql/sql.ts';
import { damaged, encrypted, unsupported } from '../bytes/failures.ts';
import { PARALLEL_REQUESTS } from '../rows/fetching.ts';
import type { Layout, Part, StoredColumn } from '../rows/part.ts';
import { checkNotJoined } from './checks.ts';
import { checkWholeCopies } from './chunks.ts';
import type { ParquetCopy } from './copy.ts';
import { addMeanings, inUnit, METADATA_KEYS, nanosecondsText, type RangeIndex, rangeIndexOf } from './meanings.ts';
import { leavesOf, mapLeaves, type SchemaNode, type StoredNode, treeOf } from './schema.ts';
import { exposeWideDecimals, isWide, wideDecimalText } from './wide-decimals.ts';

/** Before 1.2.9, parquet-mr left the header of a dictionary page out of a chunk's size. */
const UNDERSTATING_WRITER = /^parquet-mr($| version 1\.[0-2]\.)/;

/** How DuckDB words a failure to read Parquet's bytes, as opposed to a fault of the statement. */
const UNREADABLE = /^(Invalid|IO) Error|TProtocol|TTransport|Parquet|decompress|\bpage\b/i;

export interface ParquetPart extends Part {
  copy: ParquetCopy;
  rowCount: number;
  /** For each of the file's leaf columns, the stored column that it belongs to: 0 for `c0`. */
  owners: number[];
  /** The footer says truly where each chunk ends. */
  hasTrueSizes: boolean;
  /** Its columns as Parquet has them. The layout's are what they mean. Parts with one layout `id` have the same. */
  schema: SchemaNode[];
}

export function isParquet(part: Part): part is ParquetPart {
  return 'copy' in part;
}

/** DuckDB takes 23:59:59.999999999, where a period of pandas ends, to be in the next day. */
async function hasPeriodEnds(session: Session, file: string, leaf: number): Promise<boolean> {
  const found = await session.rows(`SELECT 1 FROM parquet_metadata(${literal(file)})
    WHERE column_id = ${leaf} AND contains(stats_min_value || stats_max_value, '.9999999')`);
  return found.length > 0;
}

function converted(leaf: SchemaNode, sql: string): string {
  if (isWide(leaf)) return wideDecimalText(sql, leaf);
  return leaf.unit && /^(BIGINT|INTEGER)$/.test(leaf.type ?? '') ? inUnit(sql, leaf.unit) : sql;
}

async function layoutOf(
  session: Session,
  file: string,
  schema: SchemaNode[],
  range?: RangeIndex,
): Promise<Omit<Layout, 'id'>> {
  // Under these aliases, no column of the file can hide file_index or file_row_number. Without can_have_nan, DuckDB
  // skips a row group by a maximum that leaves NaN out.
  const read = (files: string[]): string =>
    `read_parquet(${list(files)}, hive_partitioning = false, can_have_nan = true)`;
  const described = await session.rows<[string, string]>(`DESCRIBE FROM ${read([file])}`);
  const scan = (files: string[]): string =>
    `${read(files)} AS stored(${described.map((_, at) => `c${at}`).join(', ')})`;
  const leaves = schema.flatMap(leavesOf);
  const columns = await Array.fromAsync(described, async ([numbered, type], index): Promise<StoredColumn> => {
    const node = schema[index]!;
    // DuckDB numbers a name that differs from another only in case, which the table has to see.
    const name = node.name || numbered;
    const sql = mapLeaves(`c${index}`, node, converted);
    if (type === 'TIMESTAMP_NS' && (await hasPeriodEnds(session, file, leaves.indexOf(node))))
      return { name, sql: `${sql}::VARCHAR` };
    if (sql === `c${index}`) return { name, type, sql };
    // The digits that its values really have decide a wide decimal's type.
    if (isWide(node)) return { name, sql, declared: 'number' };
    // Its values show whether INTERVAL, which holds microseconds, is enough.
    if (type === 'BIGINT' && node.unit === 'ns')
      return { name, sql: nanosecondsText(`c${index}`), declared: 'duration' };
    const [description] = await session.rows<string[]>(`DESCRIBE SELECT ${sql} FROM ${scan([file])}`);
    return { name, sql, type: description![1] };
  });
  if (range)
    columns.push({ name: range.name, type: 'BIGINT', sql: `(${range.start} + ${range.step} * file_row_number)` });
  return { columns, scan };
}

// These statements are plain on purpose: planning a join or an aggregate would take longer than reading a footer.
async function readFooters(session: Session, copies: ParquetCopy[]): Promise<ParquetPart[]> {
  const files = list(copies.map(({ file }) => file.name));
  const [nodes, facts, entries] = await Promise.all([
    session.rows<[string, StoredNode]>(
      `SELECT file_name, {childCount: num_children, name: name, id: field_id, type: duckdb_type, precision: precision,
       scale: scale, convertedType: converted_type, repetition: repetition_type} FROM parquet_schema(${files})`,
    ),
    session.rows<[string, number, string | null, number]>(
      `SELECT file_name, num_rows, created_by, footer_size FROM parquet_file_metadata(${files})`,
    ),
    session.rows<[string, string, string]>(
      `SELECT file_name, key::VARCHAR, try(decode(value)) FROM parquet_kv_metadata(${files})
       WHERE list_contains(${list(METADATA_KEYS)}, key::VARCHAR)`,
    ),
  ]);
  const nodesByFile = Map.groupBy(nodes, ([file]) => file);
  const factsByFile = new Map(facts.map((row) => [row[0], row]));
  const entriesByFile = Map.groupBy(entries, ([file]) => file);
  const unchecked = copies.filter(({ schema }) => !schema);
  await mapAll(unchecked, PARALLEL_REQUESTS, (copy) => checkNotJoined(copy, factsByFile.get(copy.file.name)![3]));
  const layouts = new Map<string, Layout>();
  const parts: ParquetPart[] = [];
  for (const copy of copies) {
    const [file, rowCount, writer] = factsByFile.get(copy.file.name)!;
    const metadata = new Map(entriesByFile.get(file)?.map(([, key, value]) => [key, value]));
    if (!copy.schema) {
      copy.schema = treeOf(nodesByFile.get(file)!.map(([, node]) => node));
      await exposeWideDecimals(copy, copy.schema);
      await addMeanings(copy.schema, metadata);
    }
    const { key, schema } = copy;
    const range = rangeIndexOf(metadata, rowCount);
    const id = hash('sha256', JSON.stringify([schema, range]));
    if (!layouts.has(id)) layouts.set(id, { id, ...(await layoutOf(session, file, schema, range)) });
    const owners = schema.flatMap((node, column) => leavesOf(node).map(() => column));
    const hasTrueSizes = !UNDERSTATING_WRITER.test(writer ?? '');
    parts.push({ key, file, layout: layouts.get(id)!, copy, rowCount, owners, hasTrueSizes, schema });
  }
  await checkWholeCopies(session, parts);
  return parts;
}

export function unreadableParquet({ label }: { label: string }, { message }: EngineError): ToolError {
  if (/encrypt/i.test(message)) return encrypted({ label });
  if (!/^Not implemented|unsupported/i.test(message)) return damaged({ label }, message);
  return unsupported({ label }, `cannot be read: ${message}`);
}

/** A statement's failure as the caller should see it: as damage, if it lies in the bytes of one of these files. */
export function blameParquet(parts: ParquetPart[], error: EngineError): Error {
  const firstLine = error.message.split('\n')[0]!.replace(/".*"|'.*'/, '');
  if (parts.length === 0 || /^(Binder|Conversion)/.test(firstLine) || !UNREADABLE.test(firstLine)) return error;
  const culprit = parts.find(({ copy }) => parts.length === 1 || error.message.includes(copy.label));
  return unreadableParquet(culprit?.copy ?? { label: 'One of the Parquet objects' }, error);
}

/** Has DuckDB parse the footers, all in one statement unless one of them is at fault. */
export async function parquetParts(session: Session, copies: ParquetCopy[]): Promise<ParquetPart[]> {
  try {
    return copies.length === 0 ? [] : await readFooters(session, copies);
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    if (copies.length === 1) throw unreadableParquet(copies[0]!, error);
    const half = copies.length >> 1;
    const first = await parquetParts(session, copies.slice(0, half));
    return first.concat(await parquetParts(session, copies.slice(half)));
  }
}
