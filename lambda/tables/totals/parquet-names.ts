// The sums of each name in Parquet files that are too large to be read row by row. Only strings that repeat are fetched.
import { MB } from '../../core/limits.ts';
import {
  hasSignOfTotal,
  type Name,
  type Sums,
  totalsAmong,
  type TotalName,
  WORLD,
} from '../../formats/totals/total-name.ts';
import { UNLIKELY } from '../../formats/totals/signs.ts';
import { type Fetching, fetchRows, storedColumnsIn } from '../../formats/parquet/chunks.ts';
import type { ParquetPart } from '../../formats/parquet/footer.ts';
import { rowGroupsOf } from '../../formats/parquet/statistics.ts';
import { AMOUNT_TYPE, type StoredColumn } from '../../formats/rows/part.ts';

const MAX_AMOUNTS = 4;
/** A total is among the largest names, and so are those that could outdo it. */
const LARGEST_NAMES = 20;
/** What a column of names takes at most: a dictionary, and an index for each row. */
const NAMES_SIZE = { dictionary: MB, index: 2 };
const MEASURED_FILES = 16;

interface SummedNames {
  column: string;
  /** Those of one file, and not of all. */
  isOfFile: boolean;
  names: Name[];
  all: Sums;
}

/** The SQL of a file's last numbers, since its keys and years come first. */
export function amountsOf({ layout }: ParquetPart, among?: ReadonlySet<number>): string[] {
  const amounts = layout.columns.filter(({ type = '', sql }) => AMOUNT_TYPE.test(type) && /^c\d+$/.test(sql));
  const chosen = amounts.map(({ sql }) => sql).filter((sql) => !among || storedColumnsIn(sql).isSubsetOf(among));
  return chosen.slice(-MAX_AMOUNTS);
}

async function nameColumns({ session }: Fetching, parts: ParquetPart[]): Promise<StoredColumn[]> {
  const texts = parts[0]!.layout.columns.filter(({ type }) => type === 'VARCHAR' || type === 'BOOLEAN');
  if (texts.length === 0) return [];
  const groups = await rowGroupsOf(
    session,
    parts.slice(0, MEASURED_FILES),
    () => new Map(texts.map(({ sql }) => [sql, sql])),
  );
  const excessOf = (sql: string): number =>
    groups.reduce((sum, one) => sum + (one.statistics[sql]?.size ?? Infinity) - NAMES_SIZE.index * one.rowCount, 0);
  return texts.filter(({ sql }) => excessOf(sql) < NAMES_SIZE.dictionary);
}

/** @param parts Of one layout. If they have ranges, there is one part with one range. */
async function sumsOfNames(
  ctx: Fetching,
  parts: ParquetPart[],
  amounts: string[],
  chosen?: StoredColumn[],
): Promise<SummedNames[]> {
  const columns = chosen ?? (parts.length > 0 && amounts.length > 0 ? await nameColumns(ctx, parts) : []);
  if (columns.length === 0) return [];
  const fetched = await fetchRows(ctx, parts, [...columns.map(({ sql }) => sql), ...amounts].join());
  const rows = `${fetched} AND ${parts[0]!.layout.where?.(parts.map(({ file }) => file)) ?? 'true'}`;
  const each = (sql: (amount: string) => string): string => amounts.map(sql).join();
  const ofFiles = columns.map(
    ({ sql }, at) => `SELECT ${at} AS place, file_index::INTEGER AS file, ${sql}::VARCHAR AS name, count(*) AS rows,
      ${each((one) => `coalesce(sum(${one}::DOUBLE), 0) AS sum_${one}, count(${one}) AS count_${one}`)} FROM ${rows} GROUP BY ALL`,
  );
  const found = await ctx.session.tryRows<[number, number | null, string, Sums, number[], Sums]>(
    `SELECT place, file, name, [${each((one) => `sum(sum_${one})`)}, sum(rows)],
       [${each((one) => `(sum(count_${one}) < sum(rows))::INTEGER`)}],
       [${each((one) => `sum(sum(sum_${one})) OVER whole`)}, sum(sum(rows)) OVER whole]
     FROM (${ofFiles.join(' UNION ALL ')}) GROUP BY GROUPING SETS ((place, name), (place, file, name))
     WINDOW whole AS (PARTITION BY place, file)
     QUALIFY regexp_matches(name, '${WORLD.source}', 'i')
       OR name IS NOT NULL AND least(${each((one) => `row_number() OVER (whole ORDER BY abs(sum(sum_${one})) DESC)`)}) <= ${LARGEST_NAMES}
     ORDER BY place, file NULLS FIRST, name`,
  );
  if (!found) {
    // The statement may not need a column that cannot be read.
    const singly = columns.length > 1 ? columns : [];
    return (await Array.fromAsync(singly, (column) => sumsOfNames(ctx, parts, amounts, [column]))).flat();
  }
  return [...Map.groupBy(found, ([place, file]) => `${place} ${file}`).values()].map((own) => ({
    column: columns[own[0]![0]]!.name,
    isOfFile: own[0]![1] !== null,
    names: own.map(([, , text, sums, gaps]) => ({ text, sums: sums.map(Number), gaps })),
    all: own[0]![5].map(Number),
  }));
}

/** @param parts Whole files of one layout. */
export async function findTotalNames(
  ctx: Fetching,
  parts: ParquetPart[],
  amounts = parts[0] ? amountsOf(parts[0]) : [],
): Promise<TotalName[]> {
  const some = await sumsOfNames(ctx, parts, amounts);
  // The world's rate is like any other, but the counts beside it stand out.
  const hasWorld = some.some(({ names }) => names.some(({ text }) => WORLD.test(text)));
  const wider = hasWorld ? [...new Set([...amounts, ...amountsOf(parts[0]!)])] : amounts;
  const summed = wider.length > amounts.length ? await sumsOfNames(ctx, parts, wider) : some;
  return summed.flatMap(({ column, isOfFile, names, all }) => {
    const found = totalsAmong(names, all, {
      unlikely: UNLIKELY * (isOfFile ? parts.length ** 2 : 1),
      isCrowded: false,
    });
    return found.map((total) => ({ ...total, place: () => ({ column }) }));
  });
}

/** Whether the first rows that are read of a file make it worth fetching the names and amounts of all. */
export async function showsTotalName(ctx: Fetching, part: ParquetPart, amounts: string[]): Promise<boolean> {
  const summed = await sumsOfNames(ctx, [{ ...part, rowRanges: part.rowRanges?.slice(0, 1) }], amounts);
  return summed.some(({ names, all }) => hasSignOfTotal(names, all));
}
