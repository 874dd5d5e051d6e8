// Exports that overlap need have no id or time that their footers show. Then the first rows of one are inside another,
// in the same order. That is looked for in the columns that the statement reads anyway, and in a few cheap ones.
import { MB } from '../../core/limits.ts';
import { fetchRows } from '../../formats/parquet/chunks.ts';
import type { ParquetPart } from '../../formats/parquet/footer.ts';
import { rowGroupsOf } from '../../formats/parquet/statistics.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { AMOUNT_TYPE, type StoredColumn } from '../../formats/rows/part.ts';
import { fold, NESTED_TYPE } from '../../sql/sql.ts';

const FIRST_ROWS = 100;
const MIN_RUN = 8;
/** Files of the same days may be equal for as long as their amounts are 0. */
const MIN_AMOUNTS = 4;
/** What may be fetched only for this, in all. */
const SPARE_SIZE = MB;

type Pair = [earlier: ParquetPart, later: ParquetPart];

const isAmount = ({ type = '' }: StoredColumn): boolean => AMOUNT_TYPE.test(type);
const hashOf = (columns: StoredColumn[]): string => `hash(${columns.map(({ sql }) => sql).join()})`;

/** The first column and the last amounts tell rows apart in most tables. */
export function tellingColumns(columns: StoredColumn[]): StoredColumn[] {
  return [...new Set([...columns.slice(0, 1), ...columns.filter(isAmount).slice(-2)])];
}

async function runIn(ctx: TableContext, groups: ParquetPart[][], columns: StoredColumn[]): Promise<Pair | undefined> {
  const parts = groups.flat();
  if (!columns.some(isAmount)) return undefined;
  const from = await fetchRows(ctx, parts, hashOf(columns));
  const group = `[${groups.flatMap((own, at) => own.map(() => at)).join()}][file + 1]`;
  const rows = `SELECT file_index::INTEGER AS file, file_row_number AS place, hash(${group}, ${hashOf(columns)}) AS row,
    ${hashOf(columns.filter(isAmount))} AS amounts FROM ${from}`;
  const lengths = `[${parts.map(({ rowCount }) => rowCount).join()}]`;
  // Each row meets one of the first rows at most. A column with a pattern matches in several places, and shows nothing.
  const sql = `WITH firsts AS MATERIALIZED (SELECT row, min(file) AS later, min(place) AS first FROM (${rows})
        WHERE place < ${FIRST_ROWS} GROUP BY row HAVING min(place) = max(place)),
      runs AS (SELECT file, later, place - first AS start, count(*) AS length FROM (${rows}) JOIN firsts USING (row)
        WHERE (SELECT count(*) FROM firsts) >= ${MIN_RUN} GROUP BY 1, 2, 3
        HAVING length >= ${MIN_RUN} AND start >= 0 AND count(DISTINCT amounts) >= ${MIN_AMOUNTS})
    SELECT file, later FROM runs r WHERE file <> later AND (start > 0 OR ${lengths}[file + 1] <> ${lengths}[later + 1])
      AND length = (SELECT count(*) FROM firsts f WHERE f.later = r.later AND first + start < ${lengths}[file + 1])
      AND NOT EXISTS (FROM runs o WHERE o.later = r.later AND o.file IN (r.file, r.later) AND o.start NOT IN (0, r.start))
    ORDER BY ALL LIMIT 1`;
  const [found] = (await ctx.session.tryRows<[number, number]>(sql)) ?? [];
  return found && [parts[found[0]]!, parts[found[1]]!];
}

/**
 * @param groups The files that are compared with each other, all of one layout.
 * @param read The folded names of the columns that the statement reads in full.
 */
export async function findRun(
  ctx: TableContext,
  groups: ParquetPart[][],
  read: ReadonlySet<string>,
): Promise<Pair | undefined> {
  const parts = groups.flat();
  const plain = parts[0]!.layout.columns.filter(({ type = '' }) => !NESTED_TYPE.test(type));
  const free = plain.filter(({ name }) => read.has(fold(name)));
  const more = tellingColumns(plain).filter((column) => !free.includes(column));
  const chunks = await rowGroupsOf(ctx.session, parts, () => new Map(more.map(({ name, sql }) => [name, sql])));
  const size = chunks.flatMap(({ statistics }) => Object.values(statistics)).reduce((sum, one) => sum + one.size, 0);
  if (size <= SPARE_SIZE) return runIn(ctx, groups, [...free, ...more]);
  const suspects = await runIn(ctx, groups, free);
  return suspects && runIn(ctx, [suspects], [...free, ...more]);
}
