// Skips the row groups of Parquet files whose statistics fail the statement's filter.
import { isParquet } from '../../formats/parquet/footer.ts';
import { rowGroupsOf } from '../../formats/parquet/statistics.ts';
import type { Column, Range } from '../../formats/rows/part.ts';
import { fold } from '../../sql/sql.ts';
import { storedSql, storedTypes } from '../table.ts';
import type { TableView } from '../view.ts';
import type { QueryContext } from './context.ts';
import { filtersOn } from './filters.ts';
import { unitsToRead } from './pruning.ts';

/** Each range of rows costs a scan of its own to plan. */
const MAX_ROW_RANGES = 500;

/** Columns that have one type in every file, so that no cast lies between their statistics and the filter. */
function boundedColumns({ statement }: QueryContext, { table, conversions }: TableView): Column[] {
  const folders = new Set(table.schema ? [] : table.partitions.columns.map(({ name }) => name));
  const names = table.columns.map(fold);
  return [...storedTypes(table)]
    .filter(([name]) => statement.names.has(fold(name)) && !folders.has(name) && !conversions.has(name))
    .filter(([name]) => table.uniqueBy?.includes(name) ?? true)
    .filter(([name, types]) => types.size === 1 && names.indexOf(fold(name)) === names.lastIndexOf(fold(name)))
    .map(([name, types]) => ({ name, type: [...types][0]! }));
}

function joinNeighbours(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const [start, end] of ranges) {
    if (joined.at(-1)?.[1] === start) joined.at(-1)![1] = end;
    else joined.push([start, end]);
  }
  return joined;
}

/** Sets the `rowRanges` of those parts that have row groups to skip. */
export async function skipRowGroups(query: QueryContext, view: TableView): Promise<void> {
  const { table } = view;
  const parts = table.parts.filter(isParquet).filter(({ copy, rowRanges }) => copy.source && !rowRanges);
  const bounded = parts.length > 0 ? boundedColumns(query, view) : [];
  if (bounded.length === 0 || filtersOn(query.statement, table.name).includes(undefined)) return;
  const names = bounded.map(({ name }) => name);
  const groups = await rowGroupsOf(query.session, parts, (part) => storedSql(part, names));
  const needed = await unitsToRead(query, { name: table.name, units: groups, bounded, constants: new Map() });
  if (!needed) return;

  const byPart = Map.groupBy(groups.entries(), ([, { part }]) => part);
  let spare = MAX_ROW_RANGES;
  for (const [part, own] of byPart) {
    const kept = own.filter(([index, { rowCount }]) => needed.has(index) && rowCount > 0);
    const ranges = joinNeighbours(kept.map(([, { rows }]) => rows));
    if (kept.length === own.length || ranges.length > spare) continue;
    spare -= ranges.length;
    part.rowRanges = ranges;
  }
}
