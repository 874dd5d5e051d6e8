// Whether a stored column is worth searching for a value that stands for none, such as 9999. Its footer has to show one.
import { type Fetching, fetchRows } from '../formats/parquet/chunks.ts';
import type { LeafBounds } from '../formats/parquet/statistics.ts';
import { fieldsIn } from './nested-fields.ts';
import { columnIn } from './table.ts';
import { FAR, mayBePlaceholder, mayEndRange } from './types/placeholders.ts';

interface StoredPath {
  column: string;
  path: string;
}

/** Whether a bound is far from the other values of its row group, rather than the end of their range. */
async function standsApart(
  ctx: Fetching,
  field: StoredPath,
  { part, rows }: LeafBounds,
  bound: number,
): Promise<boolean> {
  const { name, type = '', sql } = columnIn(part, field.column)!;
  const own = fieldsIn(name, type, sql).find(({ path }) => path === field.path);
  if (!own) return false;
  const from = await fetchRows(ctx, [{ ...part, rowRanges: [rows] }], sql);
  const values = `SELECT TRY_CAST(${own.isList ? 'unnest' : ''}(${own.sql}) AS DOUBLE) AS value FROM ${from}`;
  return ctx.session.value<boolean>(
    `SELECT coalesce(max(abs(value)), 0) * ${FAR.below} < abs(${bound}) FROM (${values}) WHERE value <> ${bound}`,
  );
}

export async function mayHavePlaceholder(ctx: Fetching, field: StoredPath, bounds: LeafBounds[]): Promise<boolean> {
  for (const bound of new Set(
    bounds.flatMap(({ min = '', max = '' }) => [min, max]).filter((text) => mayBePlaceholder(text, field.path)),
  )) {
    const group = bounds.find(({ min, max }) => min === bound || max === bound)!;
    if (!mayEndRange(bound) || (await standsApart(ctx, field, group, Number(bound)))) return true;
  }
  return false;
}
