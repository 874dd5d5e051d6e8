// Large Parquet files are not read whole, so their footers must suggest that two overlap: an id or a time of one runs
// on into the range of the other. A few columns of those rows then decide.
import { ignoring } from '../../core/errors.ts';
import { fetchRows } from '../../formats/parquet/chunks.ts';
import type { ParquetPart } from '../../formats/parquet/footer.ts';
import { type RowGroup, rowGroupsOf } from '../../formats/parquet/statistics.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { groupBy, type Part, type Range, type StoredColumn } from '../../formats/rows/part.ts';
import { findRun, tellingColumns } from './parquet-runs.ts';
import { columnIn, storedSql } from '../table.ts';

const KEY_TYPE = /INT(EGER)?$|^(DATE|TIMESTAMP|VARCHAR)/;
const MAX_KEYS = 8;
/** Overlap is a habit of its writer, so only the likeliest pairs are read. */
const MAX_PAIRS = 3;
const CHANCE_GAP = 20;
/** Rows that are equal in a few columns are the same rows only if nearly all differ in those. */
const UNIQUE = 0.9;

export interface Overlap {
  earlier: Part;
  later: Part;
  /** A column of ids, where rows of one id may differ. */
  key?: string | undefined;
}

type Span = [min: number, max: number];

interface FileSpans {
  part: ParquetPart;
  groups: RowGroup[];
  spans: Map<string, Span>;
}

interface Suspects {
  earlier: FileSpans;
  later: FileSpans;
  key: string;
  /** How much of the two ranges they share. */
  share: number;
}

/** Where a number, a time or a numbered id stands. NaN for other text, and for a fraction. */
function placeOf(text = ''): number {
  if (/^\d{4}-\d\d-\d\d/.test(text)) return Date.parse(text.slice(0, 23));
  return Number(/^-\d+$|(?<=^\D*)\d+$/.exec(text.replace(/\.0$/, ''))?.[0] ?? Number.NaN);
}

function spanOf(groups: RowGroup[], key: string): Span {
  const places = groups.flatMap(({ statistics }) => [statistics[key]?.min, statistics[key]?.max].map(placeOf));
  return [places.reduce((a, b) => Math.min(a, b), Infinity), places.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function suspectsOf(earlier: FileSpans, later: FileSpans): Suspects[] {
  const found: Suspects[] = [];
  const growth = later.part.rowCount / earlier.part.rowCount;
  for (const [key, [from, to]] of earlier.spans) {
    const [start, end] = later.spans.get(key)!;
    if (start > to || end < from) return [];
    // The ends of two samples of random values lie a few values apart.
    const gap = (CHANCE_GAP * (to - from)) / Math.min(earlier.part.rowCount, later.part.rowCount);
    const stretch = (end - start) / (to - from);
    // An export that holds all of another has as many more rows as its range is longer.
    const isInProportion = Math.abs(Math.log(growth / stretch)) < Math.abs(Math.log(stretch)) / 3;
    const goesOn = start - from > gap && (end - to > gap || isInProportion);
    if (goesOn || (start === from && end - to > gap && isInProportion))
      found.push({ earlier, later, key, share: (Math.min(to, end) - start) / (Math.max(to, end) - from) });
  }
  return found.slice(0, 1);
}

async function shareRows(ctx: TableContext, suspects: Suspects): Promise<[isShared: boolean, isId?: boolean]> {
  const { earlier, later, key } = suspects;
  const meeting = ({ groups }: FileSpans, [from, to]: Span): RowGroup[] =>
    groups.filter((group) => spanOf([group], key)[0] <= to && spanOf([group], key)[1] >= from);
  const [first] = meeting(later, earlier.spans.get(key)!) as [RowGroup];
  const around = meeting(earlier, spanOf([first], key));
  if (around.length === 0) return [false];
  const shared = earlier.part.layout.columns.filter(({ name, type }) => columnIn(later.part, name)?.type === type);
  const names = new Set([key, ...tellingColumns(shared).map(({ name }) => name)]);
  async function rowsOf(groups: RowGroup[]): Promise<string> {
    const rows: Range = [groups[0]!.rows[0], groups.at(-1)!.rows[1]];
    const values = [...storedSql(groups[0]!.part, names).values()];
    const from = await fetchRows(ctx, [{ ...groups[0]!.part, rowRanges: [rows] }], values.join());
    return `SELECT ${values[0]} AS key, hash(${values.join()}) AS row FROM ${from}`;
  }
  const sides = await Array.fromAsync([around, [first]], rowsOf).catch(ignoring('EntityTooLarge'));
  // Only the caller can tell, then.
  if (!sides) return [true];
  const sql = `WITH a AS (${sides[0]}), b AS (${sides[1]}),
      ends AS (FROM a WHERE key BETWEEN (SELECT min(key) FROM b) AND (SELECT max(key) FROM b)),
      starts AS (FROM b WHERE key BETWEEN (SELECT min(key) FROM a) AND (SELECT max(key) FROM a)),
      counts AS (SELECT count(*) AS rows, count(DISTINCT row) AS kinds FROM ends
        UNION ALL SELECT count(*), count(DISTINCT row) FROM starts)
    SELECT bool_and(kinds >= ${UNIQUE} * rows) AND 2 * (SELECT count(*) FROM (FROM ends INTERSECT FROM starts)) > min(rows),
      (SELECT count(DISTINCT key) = count(*) AND count(*) > 1 FROM b)
    FROM counts`;
  return (await ctx.session.tryRows<[boolean, boolean]>(sql))?.[0] ?? [false];
}

async function overlapByKeys(ctx: TableContext, groups: ParquetPart[][]): Promise<Overlap | undefined> {
  const parts = groups.flat();
  const isKey = ({ name, type = '' }: StoredColumn, at: number): boolean =>
    // pandas stores ids as floats once one is missing.
    (KEY_TYPE.test(type) || (at === 0 && type === 'DOUBLE')) &&
    parts.every((part) => columnIn(part, name)?.type === type);
  const keys = parts[0]!.layout.columns
    .filter(isKey)
    .slice(0, MAX_KEYS)
    .map(({ name }) => name);
  if (keys.length === 0) return undefined;
  const all = await rowGroupsOf(ctx.session, parts, (part) => storedSql(part, keys));
  const byPart = Map.groupBy(all, ({ part }) => part);
  const suspects = groups.flatMap((own) => {
    const files = own.map((part): FileSpans => {
      const filled = byPart.get(part)?.filter(({ rowCount }) => rowCount > 0) ?? [];
      return { part, groups: filled, spans: new Map(keys.map((key) => [key, spanOf(filled, key)])) };
    });
    return keys.flatMap((key) => {
      const from = ({ spans }: FileSpans): number => spans.get(key)![0];
      const to = ({ spans }: FileSpans): number => spans.get(key)![1];
      const inOrder = files.filter((file) => from(file) <= to(file)).sort((a, b) => from(a) - from(b) || to(a) - to(b));
      return inOrder.slice(1).flatMap((later, at) => suspectsOf(inOrder[at]!, later).filter((one) => one.key === key));
    });
  });
  for (const pair of suspects.sort((a, b) => b.share - a.share).slice(0, MAX_PAIRS)) {
    const [isShared, isId] = await shareRows(ctx, pair);
    if (isShared) return { earlier: pair.earlier.part, later: pair.later.part, key: isId ? pair.key : undefined };
  }
  return undefined;
}

/**
 * @param groups The files that are compared with each other.
 * @param read The folded names of the columns that the statement reads in full.
 */
export async function findOverlap(
  ctx: TableContext,
  groups: ParquetPart[][],
  read: ReadonlySet<string>,
): Promise<Overlap | undefined> {
  const found = await overlapByKeys(ctx, groups);
  const alike = groups.flatMap((own) => groupBy(own, ({ layout }) => layout.id)).filter(({ length }) => length > 1);
  for (const some of found ? [] : groupBy(alike, ([first]) => first!.layout.id)) {
    const pair = await findRun(ctx, some, read).catch(ignoring('EntityTooLarge'));
    if (pair) return { earlier: pair[0], later: pair[1] };
  }
  return found;
}
