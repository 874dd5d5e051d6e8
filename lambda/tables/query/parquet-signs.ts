// Searching a Parquet file for totals takes all its rows and columns. So first the numbers that a statement has fetched
// anyway are asked for a sign of one: a value that the others add up to.
import { oddsOf, rarity, ROUNDING, UNLIKELY } from '../../formats/csv/total-signs.ts';
import { fetchChunks, storedColumnsIn, type Wanted } from '../../formats/parquet/chunks.ts';
import type { ParquetPart } from '../../formats/parquet/footer.ts';
import { rowGroupsOf } from '../../formats/parquet/statistics.ts';
import { AMOUNT_TYPE, groupBy, scanOf } from '../../formats/rows/part.ts';
import type { QueryContext } from './context.ts';

const MAX_COLUMNS = 4;
/** A cube over four columns has every amount this many times. */
const MAX_LEVELS = 16;
/** Subtotals are a habit of their writer, and show this early in the first file. */
const HEAD_ROWS = 50_000;
/** A total of several row groups is more than this many times the largest value of a usual one. */
const OUTLIER = 100;
/** For a statement that reads no number, as a count does, some are fetched from a table up to this size. */
const SMALL_TABLE = { files: 16, rows: 100_000 };

type Sums = [sum: number, peak: number, count: number, last: number];

/** The SQL of a file's last numbers, since its keys and years come first. */
function amountsOf({ layout }: ParquetPart, among?: ReadonlySet<number>): string[] {
  const amounts = layout.columns.filter(({ type = '', sql }) => AMOUNT_TYPE.test(type) && /^c\d+$/.test(sql));
  const chosen = amounts.map(({ sql }) => sql).filter((sql) => !among || storedColumnsIn(sql).isSubsetOf(among));
  return chosen.slice(-MAX_COLUMNS);
}

/** Whether the column adds up to its largest value a few times over: once for its data, and once for each level of totals. */
function hasGrandTotal([sum, peak, count]: Sums, unlikely: number): boolean {
  const levels = Math.round(Math.abs(sum / peak));
  // A mean or a count may stand beside the total. Among few rows, that much room would let any value pass.
  const room = count * ROUNDING > 1 ? ROUNDING + 4 / count : ROUNDING / 100;
  const isExact = Math.abs(Math.abs(sum / peak) - levels) < room;
  return isExact && levels > 1 && levels <= MAX_LEVELS && oddsOf(peak, Math.floor(count / levels)) > unlikely;
}

function endsWithMean([sum, peak, count, last]: Sums, unlikely: number): boolean {
  return Math.abs(sum / count / last - 1) < 1e-9 && peak > Math.abs(last) && rarity(last) > unlikely;
}

async function withGrandTotals(
  { session }: QueryContext,
  parts: ParquetPart[],
  amounts: string[],
): Promise<ParquetPart[]> {
  if (parts.length === 0) return [];
  const sums = amounts.map(
    (sql) =>
      `[sum(${sql}::DOUBLE), max(abs(${sql}::DOUBLE)), count_if(${sql} <> 0), arg_max(${sql}::DOUBLE, file_row_number)]`,
  );
  const file = parts.length > 1 ? 'file_index' : '0::INTEGER';
  const rows = await session.rows<[number, ...Sums[]]>(
    `SELECT ${file}, ${sums.join()} FROM ${scanOf(parts)} GROUP BY ALL`,
  );
  const overFiles = amounts.map((_, at) =>
    rows.reduce(
      ([sum, peak, count]: Sums, [, ...columns]): Sums => {
        const [ownSum, ownPeak, ownCount] = columns[at]!;
        return [sum + ownSum, Math.max(peak, ownPeak), count + ownCount, 0];
      },
      [0, 0, 0, 0],
    ),
  );
  if (overFiles.some((one) => hasGrandTotal(one, UNLIKELY))) return parts;
  // Among many files, some add up by chance.
  const unlikely = UNLIKELY * parts.length;
  return rows.flatMap(([index, ...columns]) =>
    columns.some((one) => hasGrandTotal(one, unlikely) || endsWithMean(one, unlikely)) ? parts[index]! : [],
  );
}

/** Whether an early value is the sum of all above it, by less chance than a search of all the files is worth. */
async function hasSubtotal({ session }: QueryContext, parts: ParquetPart[], amounts: string[]): Promise<boolean> {
  const part = parts[0]!;
  const cost = parts.reduce((sum, { rowCount }) => sum + 10 + rowCount / 100, 0);
  const [[first, end] = [0, HEAD_ROWS]] = part.rowRanges ?? [];
  if (first > 0) return false;
  const head = `SELECT ${amounts.join()} FROM ${scanOf([part])} WHERE file_row_number < ${Math.min(end, HEAD_ROWS)}`;
  const running = amounts.map(
    (sql) =>
      `[${sql}::DOUBLE, sum(${sql}::DOUBLE) OVER w, sum(abs(${sql}::DOUBLE)) OVER w, count(nullif(${sql}, 0)) OVER w, lag(${sql}::DOUBLE) OVER ()]`,
  );
  const rows = await session.rows<[[value: number, sum: number, size: number, count: number, previous: number]]>(
    `SELECT v FROM (SELECT unnest([${running.join()}]) AS v FROM (${head}) WINDOW w AS (ROWS UNBOUNDED PRECEDING))
     WHERE v[4] > 2 AND v[1] <> 0 AND abs(v[2] / v[1] - 2) < 1e-9 LIMIT ${UNLIKELY}`,
  );
  return rows.some(([[value, sum, size, count, previous]]) => {
    const isEvenlySpaced = Math.abs(previous / value - 2 / 3) < ROUNDING;
    const odds = Math.abs(sum) < size ? rarity(value) / count : oddsOf(value, count - 1);
    return odds > Math.max(UNLIKELY, cost) && !(count <= 4 && isEvenlySpaced);
  });
}

/** Of files that are read in part, those in which one row group's statistics stand far above the others'. */
async function withOutliers(
  { session }: QueryContext,
  parts: ParquetPart[],
  amounts: string[],
): Promise<ParquetPart[]> {
  if (parts.length === 0) return [];
  const groups = await rowGroupsOf(session, parts, () => new Map(amounts.map((sql) => [sql, sql])));
  return groupBy(groups, ({ part }) => part.file).flatMap((own) => {
    const hasOutlier = amounts.some((sql) => {
      const sizes = own.map(({ statistics: { [sql]: { min, max } = {} } }) => Math.max(-Number(min), Number(max)) || 0);
      sizes.sort((a, b) => b - a);
      return sizes[0]! > OUTLIER * (sizes[sizes.length >> 1] || Infinity);
    });
    return hasOutlier ? { ...own[0]!.part, rowRanges: undefined } : [];
  });
}

/** Adds the files that show a sign of totals to the query's `withTotals`. */
export async function noteSigns(query: QueryContext, read: Wanted[]): Promise<void> {
  const { session, context, withTotals } = query;
  const rowCount = read.reduce((sum, { part }) => sum + part.rowCount, 0);
  const isSmall = read.length <= SMALL_TABLE.files && rowCount <= SMALL_TABLE.rows;
  for (const alike of groupBy(read, ({ part }) => part.layout.id)) {
    const { part: first, columns: fetched } = alike[0]!;
    const own = amountsOf(first, fetched);
    const amounts = own.length > 0 ? own : amountsOf(first);
    const isAtHand = own.length > 0 || isSmall || !first.copy.source;
    if (amounts.length === 0) continue;
    const parts = alike.map(({ part }) => part);
    const { whole = [], partial = [] } = Object.groupBy(parts, ({ rowRanges }) =>
      rowRanges || !isAtHand ? 'partial' : 'whole',
    );
    const summed = [...whole, ...(await withOutliers(query, partial, amounts))];
    const columns = storedColumnsIn(amounts.join());
    const needed = !isAtHand || summed.some(({ file }) => file === first.file) ? summed : [...summed, first];
    const wanted = needed.map((part) => ({ part, columns, hasFilters: false }));
    await fetchChunks(session, context, wanted);
    const hasSubtotals = isAtHand && (await hasSubtotal(query, parts, amounts));
    for (const { key } of hasSubtotals ? parts : await withGrandTotals(query, summed, amounts)) withTotals.add(key);
  }
}
