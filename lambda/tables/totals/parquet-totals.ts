// A summary that pandas or SQL saved as Parquet has its totals among its rows, as it would in a CSV file. A small file
// is searched for them at once, and any other when a statement has met their sign (parquet-signs.ts).
import { LABEL_WORDS } from '../../formats/totals/signs.ts';
import { MAX_WIDTH, RecordTotals } from '../../formats/json/record-totals.ts';
import { fetchColumns } from '../../formats/parquet/chunks.ts';
import { isParquet, type ParquetPart } from '../../formats/parquet/footer.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { AMOUNT_TYPE, groupBy, inRange, type Part, scanOf, type StoredColumn } from '../../formats/rows/part.ts';
import type { RowSample } from '../../formats/rows/row-sample.ts';
import { literal } from '../../sql/sql.ts';
import { findTotalNames } from './parquet-names.ts';

const SMALL_ROW_COUNT = 1000;
/** Of more small files, only those with a label are searched. */
const FEW_FILES = 8;
const PAGE_ROWS = 100_000;
/** Longer than any label. */
const CELL_LENGTH = 64;

interface SearchedFile {
  /** Of the rows to leave out, from 0. */
  numbers: number[];
  sample?: RowSample | undefined;
}

const cellOf = ({ sql }: StoredColumn): string => `left((${sql})::VARCHAR, ${CELL_LENGTH})`;

/** Nothing if a cell cannot be read, which the statement may not need. */
async function totalsAmong(
  ctx: TableContext,
  part: ParquetPart,
  columns: StoredColumn[],
): Promise<SearchedFile | undefined> {
  const totals = new RecordTotals(ctx, (at) => ({ column: columns[at]!.name }));
  for (let first = 0; first < part.rowCount; first += PAGE_ROWS) {
    const page = inRange([first, first + PAGE_ROWS]);
    const sql = `SELECT to_json([${columns.map(cellOf).join()}])::VARCHAR FROM ${scanOf([part])} WHERE ${page}`;
    const rows = await ctx.session.tryRows<[string]>(sql);
    if (!rows) return undefined;
    for (const [list] of rows) totals.addList(list);
  }
  return { numbers: totals.finish(part.key).map(({ line }) => line - 1), sample: totals.survey?.sample };
}

async function readableOf(ctx: TableContext, part: ParquetPart, columns: StoredColumn[]): Promise<StoredColumn[]> {
  const readable: StoredColumn[] = [];
  for (const column of columns)
    if (await ctx.session.tryRows(`SELECT max(${cellOf(column)}) FROM ${scanOf([part])}`)) readable.push(column);
  return readable;
}

async function withoutOwnTotals(ctx: TableContext, part: ParquetPart): Promise<Part> {
  const { key, layout } = part;
  const plain = layout.columns.filter(({ type = '' }) => !/^(STRUCT|MAP|BLOB)|\]$/.test(type)).slice(0, MAX_WIDTH);
  if (!plain.some(({ type }) => AMOUNT_TYPE.test(type ?? 'DOUBLE'))) return part;
  await fetchColumns(ctx, [part], () => plain.map(cellOf).join());
  const { numbers, sample }: SearchedFile = (await totalsAmong(ctx, part, plain)) ??
    (await totalsAmong(ctx, part, await readableOf(ctx, part, plain))) ?? { numbers: [] };
  const where = (): string => `file_row_number NOT IN (SELECT unnest([${numbers.join()}]))`;
  return { ...part, sample, ...(numbers.length > 0 && { layout: { ...layout, id: `${layout.id} ${key}`, where } }) };
}

/** Of files that are alike, those with a word of a total's label, in one scan. */
async function labelled(ctx: TableContext, alike: ParquetPart[]): Promise<ParquetPart[]> {
  const strings = alike[0]!.layout.columns.flatMap(({ type, sql }) => (type === 'VARCHAR' ? sql : []));
  if (strings.length === 0) return [];
  const tests = strings.map((sql) => `regexp_matches(${sql}, ${literal(LABEL_WORDS)}, 'i')`);
  const sql = `SELECT DISTINCT file_index FROM ${scanOf(alike)} WHERE ${tests.join(' OR ')}`;
  return (await ctx.session.tryRows<[number]>(sql))?.map(([index]) => alike[index]!) ?? alike;
}

/** @param withSigns The keys of files that are searched whatever their size. */
export async function withoutTotals(ctx: TableContext, parts: Part[], withSigns: ReadonlySet<string>): Promise<Part[]> {
  const read = parts.filter(isParquet).filter(({ rowRanges }) => !rowRanges);
  const small = read.filter(({ copy, rowCount }) => !copy.source && rowCount <= SMALL_ROW_COUNT);
  const searched = new Set(read.filter(({ key }) => withSigns.has(key)));
  for (const alike of groupBy(small, ({ layout }) => layout.id))
    for (const part of alike.length > FEW_FILES ? await labelled(ctx, alike) : alike) searched.add(part);
  const { names, options } = ctx;
  const others = read.filter((part) => !searched.has(part));
  for (const alike of names && options.totals === 'only' ? groupBy(others, ({ layout }) => layout.id) : [])
    names!.found.push(...(await findTotalNames(ctx, alike)));
  for (const part of read) {
    part.copy.mayHaveTotals = !searched.has(part);
    part.copy.mayHaveNames = !searched.has(part) && names !== undefined;
  }
  return Array.fromAsync(parts, (part) => (isParquet(part) && searched.has(part) ? withoutOwnTotals(ctx, part) : part));
}
