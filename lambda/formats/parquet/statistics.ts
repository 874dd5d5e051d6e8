import type { Session } from '../../sql/session.ts';
import { list } from '../../sql/sql.ts';
import { groupBy, type Range } from '../rows/part.ts';
import { storedColumnsIn } from './chunks.ts';
import type { ParquetPart } from './footer.ts';
import { leavesOf, type SchemaNode } from './schema.ts';

/** How DuckDB shows text that a writer has cut in the middle of a character. */
const ESCAPED_BYTE = /\\x[\dA-F]{2}/;

/** Bounds on a column's values in one file, as text that casts to its type. Leave out what is not certain. */
export interface ColumnStatistics {
  /** No value is less. It need not be a value itself. NaN is allowed for, whatever these two say. */
  min?: string | undefined;
  max?: string | undefined;
  nullCount?: number | undefined;
  /** False if no row equals this value, which is of the column's type and cast to text. */
  mayHold?: ((value: string) => boolean) | undefined;
}

export interface RowGroup {
  part: ParquetPart;
  rows: Range;
  rowCount: number;
  statistics: Record<string, ColumnStatistics & { size: number }>;
}

type ChunkStatistics = [
  file: string,
  group: number,
  leaf: number,
  rowCount: number,
  min: string | null,
  max: string | null,
  nullCount: number | null,
  size: number,
];

function bound(text: string | null): string | undefined {
  return text === null || ESCAPED_BYTE.test(text) ? undefined : text;
}

/** The leaf that holds a column, if its SQL is a stored column as it is. */
function leafOf({ owners }: ParquetPart, sql: string): number {
  return owners.indexOf(Number(/^c(\d+)$/.exec(sql)?.[1]));
}

/** @param sqlOf The SQL of each column to give statistics for, by its name. Those of nested columns mean nothing. */
export async function rowGroupsOf(
  session: Session,
  parts: ParquetPart[],
  sqlOf: (part: ParquetPart) => Map<string, string>,
): Promise<RowGroup[]> {
  const leavesByPart = new Map(
    parts.map((part) => [part, new Map([...sqlOf(part)].map(([name, sql]) => [leafOf(part, sql), name]))]),
  );
  const leaves = new Set(leavesByPart.values().flatMap((names) => names.keys()));
  // The older fields `min` and `max` compare bytes as signed, and INT96 has no defined order.
  const chunks = await session.rows<ChunkStatistics>(
    `SELECT file_name, row_group_id, column_id, row_group_num_rows, if(type = 'INT96', NULL, stats_min_value),
       stats_max_value, stats_null_count, total_compressed_size
     FROM parquet_metadata(${list(parts.map(({ file }) => file))}) WHERE list_contains([${[...leaves].join()}], column_id)`,
  );
  const byFile = Map.groupBy(chunks, ([file]) => file);
  return parts.flatMap((part) => {
    const names = leavesByPart.get(part)!;
    let end = 0;
    return [...Map.groupBy(byFile.get(part.file) ?? [], ([, group]) => group).values()].map((own): RowGroup => {
      const rowCount = own[0]![3];
      const statistics = own.flatMap(([, , leaf, , min, max, nulls, size]) =>
        names.has(leaf)
          ? [[names.get(leaf)!, { min: bound(min), max: bound(max), nullCount: nulls ?? undefined, size }]]
          : [],
      );
      end += rowCount;
      return { part, rows: [end - rowCount, end], rowCount, statistics: Object.fromEntries(statistics) };
    });
  });
}

/** What a footer says of a leaf's values in one row group. */
export interface LeafBounds extends Pick<ColumnStatistics, 'min' | 'max'> {
  leaf: SchemaNode;
}

const storedOf = ({ layout }: ParquetPart, column: string): Set<number> =>
  storedColumnsIn(layout.columns.find(({ name }) => name === column)?.sql ?? '');

/** Reads the footers once, and gives the bounds of all the leaves behind each of some columns. */
export async function readBounds(
  session: Session,
  parts: ParquetPart[],
  columns: string[],
): Promise<(column: string) => LeafBounds[]> {
  if (parts.length === 0) return () => [];
  const wanted = groupBy(parts, ({ layout }) => layout.id).flatMap(([part]) => {
    const stored = new Set(columns.flatMap((column) => [...storedOf(part!, column)]));
    return part!.owners.flatMap((owner, leaf) => (stored.has(owner) ? leaf : []));
  });
  const chunks = await session.rows<[string, number, string | null, string | null]>(
    `SELECT file_name, column_id, stats_min_value, stats_max_value FROM parquet_metadata(${list(parts.map(({ file }) => file))})
     WHERE stats_null_count IS DISTINCT FROM num_values AND list_contains([${[...new Set(wanted)].join()}], column_id)`,
  );
  const byFile = Map.groupBy(chunks, ([file]) => file);
  return (column) =>
    parts.flatMap((part) => {
      const { file, owners, schema } = part;
      const stored = storedOf(part, column);
      const leaves = schema.flatMap(leavesOf);
      return (byFile.get(file) ?? []).flatMap(([, at, min, max]) =>
        stored.has(owners[at]!) ? { leaf: leaves[at]!, min: min ?? undefined, max: max ?? undefined } : [],
      );
    });
}
