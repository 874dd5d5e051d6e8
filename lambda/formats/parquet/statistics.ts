import type { Session } from '../../sql/session.ts';
import type { Range } from '../rows/part.ts';
import { type Chunk, leavesIn, loadChunkFacts } from './chunk-facts.ts';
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

function statisticsOf({ min, max, isOrdered, nullCount, size }: Chunk): RowGroup['statistics'][string] {
  const bound = (text?: string): string | undefined => (ESCAPED_BYTE.test(text ?? '') ? undefined : text);
  return { min: isOrdered ? bound(min) : undefined, max: bound(max), nullCount, size };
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
  const wanted = parts.map((part) => {
    const named = [...sqlOf(part)].map(([name, sql]) => ({ name, leaf: leafOf(part, sql) }));
    return { part, named: named.filter(({ leaf }) => leaf >= 0) };
  });
  // The first leaf tells the row groups of a file that has none of the columns.
  await loadChunkFacts(
    session,
    wanted.map(({ part, named }) => [part, [0, ...named.map(({ leaf }) => leaf)]]),
  );
  return wanted.flatMap(({ part, named }) =>
    part.copy.chunks.get(0)!.map(({ rows }, group): RowGroup => {
      const statistics = named.map(({ name, leaf }) => [name, statisticsOf(part.copy.chunks.get(leaf)![group]!)]);
      return { part, rows, rowCount: rows[1] - rows[0], statistics: Object.fromEntries(statistics) };
    }),
  );
}

/** What a footer says of a leaf's values in one row group. */
export interface LeafBounds extends Pick<Chunk, 'min' | 'max' | 'rows'> {
  part: ParquetPart;
  leaf: SchemaNode;
}

function leavesBehind(part: ParquetPart, column: string): number[] {
  return leavesIn(part, storedColumnsIn(part.layout.columns.find(({ name }) => name === column)?.sql ?? ''));
}

/** Gives the bounds of all the leaves behind each of some columns. */
export async function readBounds(
  session: Session,
  parts: ParquetPart[],
  columns: string[],
): Promise<(column: string) => LeafBounds[]> {
  await loadChunkFacts(
    session,
    parts.map((part) => [part, columns.flatMap((column) => leavesBehind(part, column))]),
  );
  return (column) =>
    parts.flatMap((part) => {
      const leaves = part.schema.flatMap(leavesOf);
      return leavesBehind(part, column).flatMap((at) =>
        part.copy.chunks
          .get(at)!
          .flatMap(({ min, max, rows, isAllNull }) => (isAllNull ? [] : { part, leaf: leaves[at]!, min, max, rows })),
      );
    });
}
