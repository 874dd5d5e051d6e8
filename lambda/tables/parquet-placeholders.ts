// Whether a stored column is worth searching for a value that stands for none, such as 9999. Its footer has to show one.
import { fetchChunks, storedColumnsIn } from '../formats/parquet/chunks.ts';
import type { ParquetPart } from '../formats/parquet/footer.ts';
import { type LeafBounds, rowGroupsOf } from '../formats/parquet/statistics.ts';
import type { TableContext } from '../formats/rows/context.ts';
import { scanOf } from '../formats/rows/part.ts';
import { storedSql } from './table.ts';
import { FAR, mayBePlaceholder, mayEndRange } from './types/placeholders.ts';

/** Whether a bound is far from the other values in the first row group that has it, rather than the end of their range. */
async function standsApart(ctx: TableContext, parts: ParquetPart[], column: string, bound: string): Promise<boolean> {
  const groups = await rowGroupsOf(ctx.session, parts, (part) => storedSql(part, [column]));
  const group = groups.find(({ statistics: { [column]: own } }) => own?.min === bound || own?.max === bound);
  // The row groups of a nested value are not told apart.
  if (!group) return true;
  const { rows } = group;
  const part = { ...group.part, rowRanges: [rows] };
  const sql = storedSql(part, [column]).get(column)!;
  await fetchChunks(ctx.session, ctx.context, [{ part, columns: storedColumnsIn(sql), hasFilters: false }]);
  return ctx.session.value<boolean>(`SELECT coalesce(max(abs(${sql}::DOUBLE)), 0) * ${FAR.below} < abs(${Number(bound)})
    FROM ${scanOf([part])} WHERE file_row_number >= ${rows[0]} AND file_row_number < ${rows[1]} AND ${sql} <> ${Number(bound)}`);
}

export async function mayHavePlaceholder(
  ctx: TableContext,
  parts: ParquetPart[],
  column: string,
  bounds: LeafBounds[],
): Promise<boolean> {
  const suspects = new Set(bounds.flatMap(({ min = '', max = '' }) => [min, max]).filter(mayBePlaceholder));
  for (const bound of suspects) if (!mayEndRange(bound) || (await standsApart(ctx, parts, column, bound))) return true;
  return false;
}
