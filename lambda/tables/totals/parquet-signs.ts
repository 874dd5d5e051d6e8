// Searching a Parquet file for totals takes all its rows and columns. So first a few of its numbers are asked for a sign of
// one, a value that the others add up to: those that the statement has fetched anyway, the first row group, and the footer.
import { oddsOf, rarity, ROUNDING, UNLIKELY } from '../../formats/totals/signs.ts';
import { fetchColumns, type Wanted } from '../../formats/parquet/chunks.ts';
import type { ParquetPart } from '../../formats/parquet/footer.ts';
import { type RowGroup, rowGroupsOf } from '../../formats/parquet/statistics.ts';
import { groupBy, scanOf } from '../../formats/rows/part.ts';
import { amountsOf, findTotalNames, showsTotalName } from './parquet-names.ts';
import { type QueryContext, signCount } from '../query/context.ts';

/** How many are fetched from a large table for a statement that reads no number, as a count does. */
const UNASKED_COLUMNS = 2;
/** A cube over four columns has every amount this many times. */
const MAX_LEVELS = 16;
/** Subtotals are a habit of their writer, and show this early in the first file. */
const HEAD_ROWS = 50_000;
const FEW_ROWS = 10;
/** A total of several row groups is more than this many times the largest value of a usual one. */
const OUTLIER = 100;
/** A row group's largest value is seldom more than this many times its mean. */
const MAX_SKEW = 100_000;
/** Up to this size, the numbers of all files are fetched. */
const SMALL_TABLE = { files: 16, rows: 100_000 };

type Sums = [sum: number, peak: number, count: number, last: number];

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

type Running = [value: number, sum: number, size: number, count: number, previous: number, first: number];

/**
 * Whether one of the first values is the sum of all above it, or the very first is that of those below it, once for each
 * level of totals among them.
 *
 * @param unlikely The odds against chance that are enough.
 */
async function hasSubtotal(
  { session }: QueryContext,
  rows: string,
  amounts: string[],
  unlikely: number,
): Promise<boolean> {
  const running = amounts.map((sql) => {
    const sums = [`sum(${sql}::DOUBLE)`, `sum(abs(${sql}::DOUBLE))`, `count(nullif(${sql}, 0))`];
    return `[${sql}::DOUBLE, ${sums.map((sum) => `${sum} OVER w`).join()}, lag(${sql}::DOUBLE) OVER (), first(${sql}::DOUBLE) OVER w]`;
  });
  // Each of many figures may be rounded by itself.
  const slack = `if(v[4] > ${FEW_ROWS}, ${ROUNDING / 10}, 1e-9)`;
  const sums = await session.rows<[Running, boolean]>(
    `SELECT v, abs(v[2] / v[1] - 2) < ${slack} AS isLast
     FROM (SELECT unnest([${running.join()}]) AS v FROM ${rows} WINDOW w AS (ROWS UNBOUNDED PRECEDING))
     WHERE v[4] > 2 AND v[1] <> 0 AND (isLast OR abs(v[2] / v[6] - least(greatest(round(v[2] / v[6]), 2), 5)) < ${slack})
     LIMIT ${UNLIKELY}`,
  );
  return sums.some(([[last, sum, size, count, previous, first], isLast]) => {
    const value = isLast ? last : first;
    const members = Math.floor((count - 1) / (Math.round(sum / value) - 1));
    const isEvenlySpaced = Math.abs(previous / value - 2 / 3) < ROUNDING;
    // Any value that is a few times the usual one may head a few rows, so there only its digits count.
    const isSure = isLast ? Math.abs(sum) === size : members > FEW_ROWS && rarity(value) > UNLIKELY;
    const error = Math.abs(sum / value - Math.round(sum / value));
    // Amounts of both signs wander ever further from 0.
    const odds = isSure
      ? oddsOf(value, members)
      : Math.min(rarity(value), 1 / error) / (isLast ? Math.sqrt(count) : count);
    return members > 1 && odds > unlikely && !(count <= 4 && isEvenlySpaced);
  });
}

const rowCountOf = (all: { rowCount: number }[]): number => all.reduce((sum, { rowCount }) => sum + rowCount, 0);

/** The largest size of a column's values in each row group, from the largest down. */
function peaksOf(groups: RowGroup[], sql: string): number[] {
  const peaks = groups.map(({ statistics: { [sql]: { min, max } = {} } }) => Math.max(-Number(min), Number(max)) || 0);
  return peaks.sort((a, b) => b - a);
}

/** Whether one row group's statistics stand as far above the others' as their total would. */
function hasOutlier(groups: RowGroup[], amounts: string[]): boolean {
  const factor = Math.max(OUTLIER, rowCountOf(groups) / MAX_SKEW);
  return amounts.some((sql) => {
    const peaks = peaksOf(groups, sql);
    return peaks[0]! > factor * (peaks[peaks.length >> 1] || Infinity);
  });
}

function upTo(part: ParquetPart, end: number): ParquetPart {
  return { ...part, rowRanges: end < part.rowCount ? [[0, end]] : undefined };
}

const firstRows = (part: ParquetPart, count: number): string =>
  `(FROM ${scanOf([part])} WHERE file_row_number < ${count})`;

/** The SQL of the rows among which a file's first subtotal is: its head, or up to the first row group with a far larger value. */
async function rowsToSubtotal(query: QueryContext, groups: RowGroup[], amounts: string[]): Promise<string> {
  const [{ part, rowCount }] = groups as [RowGroup];
  const head = firstRows(part, Math.min(rowCount, HEAD_ROWS));
  if (groups.length === 1 && rowCount <= HEAD_ROWS) return head;
  const sizes = amounts.map((sql) => `max(abs(${sql}::DOUBLE))`);
  const [usual = []] = await query.session.rows<number[]>(`SELECT ${sizes.join()} FROM ${head}`);
  const far = groups.find((group) =>
    amounts.some((sql, at) => peaksOf([group], sql)[0]! > OUTLIER * (usual[at] || Infinity)),
  );
  if (!far) return head;
  await fetchColumns(query, [upTo(part, far.rows[1])], () => amounts.join());
  return firstRows(part, far.rows[1]);
}

/** @param alike Files of one layout. */
async function withSigns(query: QueryContext, alike: Wanted[], isSmall: boolean): Promise<ParquetPart[]> {
  const parts = alike.map(({ part }) => part);
  const { part: first, columns: fetched } = alike[0]!;
  const own = amountsOf(first, fetched);
  const isAtHand = own.length > 0 || isSmall || !first.copy.source;
  const amounts = own.length > 0 ? own : amountsOf(first).slice(isAtHand ? 0 : -UNASKED_COLUMNS);
  if (amounts.length === 0) return [];
  const groups = await rowGroupsOf(query.session, parts, () => new Map(amounts.map((sql) => [sql, sql])));
  const byPart = Map.groupBy(
    groups.filter(({ rowCount }) => rowCount > 0),
    ({ part }) => part,
  );
  const [leading] = byPart.values();
  if (!leading) return [];
  const hasOneTotal = hasOutlier(groups, amounts);
  const summed = [...byPart]
    .filter(([part, its]) => {
      const isWhole = (isAtHand && !part.rowRanges) || (its === leading && its.length === 1);
      return isWhole || hasOneTotal || hasOutlier(its, amounts);
    })
    .map(([part]) => upTo(part, Infinity));
  const start = upTo(leading[0]!.part, leading[0]!.rowCount);
  await fetchColumns(query, summed.some(({ key }) => key === start.key) ? summed : [start, ...summed], () =>
    amounts.join(),
  );
  // A false sign costs a search of all the files.
  const unlikely = Math.max(UNLIKELY, 10 * parts.length + rowCountOf(parts) / 100);
  const hasSubtotals = await hasSubtotal(query, await rowsToSubtotal(query, leading, amounts), amounts, unlikely);
  if (hasSubtotals) return parts;
  const withTotals = await withGrandTotals(query, summed, amounts);
  if (withTotals.length > 0 || !parts.some(({ key, copy }) => copy.mayHaveNames && !query.totalNames.has(key)))
    return withTotals;
  const rest = parts.filter((part) => !summed.some(({ key }) => key === part.key));
  const isSuspect = rest.length > 0 && (await showsTotalName(query, isAtHand ? rest[0]! : start, amounts));
  const whole = isSuspect ? parts.map((part) => upTo(part, Infinity)) : summed;
  const names = await findTotalNames(query, whole, amounts);
  for (const { key } of names.length > 0 ? parts : []) query.totalNames.set(key, names);
  return [];
}

/** Adds to the query the files that show a sign of totals and have not been searched for them, and tells whether any do. */
export async function findSigns(query: QueryContext, read: Wanted[]): Promise<boolean> {
  const known = signCount(query);
  const isSmall = read.length <= SMALL_TABLE.files && rowCountOf(read.map(({ part }) => part)) <= SMALL_TABLE.rows;
  for (const alike of groupBy(read, ({ part }) => part.layout.id))
    for (const { key, copy } of await withSigns(query, alike, isSmall))
      if (copy.mayHaveTotals) query.withTotals.add(key);
  return signCount(query) > known;
}
