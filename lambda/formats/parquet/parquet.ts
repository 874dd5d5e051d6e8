import type { RunContext } from '../../core/context.ts';
import { clip } from '../../core/errors.ts';
import type { ByteSource } from '../bytes/source.ts';
import { EngineError } from '../../sql/pool.ts';
import type { StoredColumn } from '../rows/part.ts';
import { withSession } from '../../sql/session.ts';
import { fetchColumns, fetchRows } from './chunks.ts';
import type { Document, ReadOptions, Unpacked } from '../format.ts';
import { rowsAsText } from '../rows/as-text.ts';
import { generatedText } from '../text/text.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import type { TableReader } from '../rows/reader.ts';
import { copyParquet, type ParquetCopy } from './copy.ts';
import { type ParquetPart, parquetParts, unreadableParquet } from './footer.ts';
import { leavesOf, mapLeaves, type SchemaNode } from './schema.ts';
import { isWide } from './wide-decimals.ts';
import { askForZone } from '../rows/zones.ts';

const DESCRIBED_ROWS = 20;
const MAX_DESCRIBED_CELL_LENGTH = 500;

/** For the columns that are read as text, and typed by their values. */
const TYPES_OF_TEXT: Record<string, string> = { number: 'DECIMAL', duration: 'INTERVAL', string: 'TIMESTAMP_NS' };

function shown(value: unknown): string {
  const json = JSON.stringify(value);
  if (json.length <= MAX_DESCRIBED_CELL_LENGTH) return json;
  return JSON.stringify(clip(typeof value === 'string' ? value : json, MAX_DESCRIBED_CELL_LENGTH));
}

/** Impala, Hive and old Spark store strings as plain bytes, so a read and a search see bytes that are UTF-8 as text. */
function withBytesAsText(part: ParquetPart): ParquetPart {
  const asText = (leaf: SchemaNode, sql: string): string =>
    leaf.type === 'BLOB' && !isWide(leaf) ? `coalesce(try(decode(${sql})), base64(${sql}))` : sql;
  const columns = part.layout.columns.map((column, index) => {
    const node = part.schema[index];
    return node ? { ...column, sql: mapLeaves(column.sql, node, asText) } : column;
  });
  return { ...part, layout: { ...part.layout, columns } };
}

/** A Parquet file as text: its row count, its schema and its first rows. */
function describeParquet(source: ByteSource, context: RunContext): Promise<string> {
  return withSession(context, async (session) => {
    const [whole] = await parquetParts(session, [await copyParquet(session, source.name, source)]);
    const part: ParquetPart = { ...withBytesAsText(whole!), rowRanges: [[0, DESCRIBED_ROWS]] };
    const { columns } = part.layout;
    const values = columns.map(({ sql }) => sql).join();
    const rows = await fetchRows({ session, context }, [part], values)
      .then((from) => session.rows(`SELECT ${values} FROM ${from}`))
      .catch((error: unknown) =>
        Promise.reject(error instanceof EngineError ? unreadableParquet(source, error) : error),
      );
    const names = columns.map(({ name }) => JSON.stringify(name));
    return [
      `Rows: ${part.rowCount}`,
      `Columns: ${columns.length}`,
      ...columns.map(({ declared = 'string', type = TYPES_OF_TEXT[declared] }, index) => `  ${names[index]} ${type}`),
      '',
      `First ${rows.length} rows (a value that ends in … is cut; s3_query_objects reads all):`,
      ...rows.map((row) => `{${row.map((value, index) => `${names[index]}:${shown(value)}`).join(',')}}`),
      '',
    ].join('\n');
  });
}

function askForZones(ctx: TableContext, parts: ParquetPart[]): void {
  const columns = new Map(parts.map(({ layout, schema }) => [layout.id, schema])).values().flatMap((schema) => schema);
  const zones = columns.flatMap((node) =>
    leavesOf(node).flatMap(({ timeZone }) => (timeZone ? [[node.name, timeZone] as const] : [])),
  );
  for (const [column, zone] of new Map(zones)) askForZone(ctx, column, zone);
}

export const parquet: TableReader<ParquetCopy> = {
  copy: ({ key, content }, { session }) => copyParquet(session, key, content.source),
  async parts(copies, ctx) {
    const parts = await parquetParts(ctx.session, copies);
    askForZones(ctx, parts);
    // Text is typed by its values, before any statement is planned.
    const isText = ({ name, type }: StoredColumn): boolean => !type && isWanted(ctx, name);
    await fetchColumns(ctx, parts, ({ layout }) =>
      layout.columns.flatMap((one) => (isText(one) ? one.sql : [])).join(),
    );
    return parts;
  },
};

export async function open(file: Unpacked, { context }: ReadOptions): Promise<Document> {
  const reader: TableReader<ParquetCopy> = {
    ...parquet,
    parts: async (copies, { session }) => (await parquetParts(session, copies)).map(withBytesAsText),
  };
  return {
    text: () => rowsAsText(file, reader, context),
    preview: generatedText(async function* () {
      yield await describeParquet(file.source, context);
    }),
  };
}
