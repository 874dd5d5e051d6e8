// A table is a view over its parts, joined by column name, with its partitions as further columns.
import type { Session } from '../sql/session.ts';
import { identifier, list, unionOf } from '../sql/sql.ts';
import { isParquet } from '../formats/parquet/footer.ts';
import { groupBy, inRange, type Layout, type Part, type Range, scanOf } from '../formats/rows/part.ts';
import { partitionValues } from './partitions.ts';
import { MEMBER_COLUMN, type Table } from './table.ts';

/**
 * In DuckDB 2.0 the first hits an internal error when an OFFSET meets a filter on file_row_number, and the second
 * makes try_cast fail on a column of a CSV file.
 */
const FAULTY_OPTIMIZERS = 'late_materialization,type_pushdown';

const MAX_ORDERED_SCANS = 64;
/** The index of a row's part. */
const PART = '"/part/"';

export interface TableView {
  table: Table;
  /** The SQL for each column that a part has, over its layout's scan. */
  valuesIn: (part: Part) => Map<string, string>;
  /** For some columns, what is done to their values once the parts are joined. Statistics say nothing of these. */
  conversions: Map<string, (sql: string) => string>;
}

/** @param valuesOf Gives the SQL of each of the further columns. */
export function withColumns(view: TableView, names: string[], valuesOf: (part: Part) => string[]): TableView {
  const valuesIn = (part: Part): Map<string, string> =>
    valuesOf(part).reduce((values, sql, index) => values.set(names[index]!, sql), view.valuesIn(part));
  return { ...view, valuesIn, table: { ...view.table, columns: [...view.table.columns, ...names] } };
}

/** Rows of a part, and the SQL for each column that it has. */
interface Piece {
  part: Part;
  rows: Range | undefined;
  values: Map<string, string>;
  /** Equal for pieces that one scan can read. */
  scanId: string;
}

/** The clause that keeps a scan of these parts to some rows of each, less those that are deleted. */
function whereClause(parts: Part[], rows?: Range): string {
  if (rows?.[1] === 0) return 'WHERE false';
  const conditions = [rows && inRange(rows), parts[0]!.layout.where?.(parts.map(({ file }) => file))].filter(Boolean);
  return conditions.length > 0 ? `WHERE (${conditions.join(') AND (')})` : '';
}

function piecesOf({ table, valuesIn }: TableView): Piece[] {
  const partitionNames = table.partitions.columns.map(({ name }) => name);
  const isText = (layout: Layout): boolean => !('where' in layout) && layout.columns.every(({ type }) => !type);
  let scanGroup = 0;
  let previousRange = '';
  return table.parts.flatMap((part) => {
    const { layout, slot, rowRanges } = part;
    const values = valuesIn(part);
    // A scan of its own for each header would take minutes to plan.
    const kind =
      slot === undefined && isText(layout) && !isParquet(part)
        ? [layout.scan(['']), partitionNames.filter((name) => values.has(name))]
        : [layout.id, ...values];
    if (rowRanges?.length === 0) return { part, rows: [0, 0], values, scanId: `none ${kind.join()}` };
    return (rowRanges ?? [undefined]).map((rows) => {
      // Only neighbours share a scan of some rows, so that rows keep the order that they have when all are read.
      const range = rows?.join() ?? '';
      if (range !== previousRange) scanGroup++;
      previousRange = range;
      return { part, rows, values, scanId: `${scanGroup} ${kind.join()}` };
    });
  });
}

/** Rows keep the order of their files, unless kinds of file take turns so often that planning would be slow. */
function scansOf(pieces: Piece[]): Piece[][] {
  const runs: Piece[][] = [];
  for (const piece of pieces) {
    if (runs.at(-1)?.[0]!.scanId === piece.scanId) runs.at(-1)!.push(piece);
    else runs.push([piece]);
  }
  return runs.length <= MAX_ORDERED_SCANS ? runs : groupBy(pieces, ({ scanId }) => scanId);
}

/** One expression for values that differ from file to file. */
function byFile(values: [index: number, sql: string][], fileCount: number): string {
  const cases = groupBy(values, ([, sql]) => sql);
  if (cases.length === 1 && values.length === fileCount) return values[0]![1];
  const when = (alike: typeof values): string =>
    `WHEN file_index IN (${alike.map(([index]) => index).join()}) THEN ${alike[0]![1]}`;
  return `CASE ${cases.map(when).join(' ')} END`;
}

/** A SELECT without that word. */
function branchSql({ columns, partitions, parts: all, uniqueBy }: Table, pieces: Piece[]): string {
  const parts = pieces.map(({ part }) => part);
  const keys = parts.map(({ key }) => key);
  const stored = Map.groupBy(
    pieces.flatMap(({ values }, index) => [...values].map(([name, sql]) => ({ name, index, sql }))),
    ({ name }) => name,
  );
  const constants = new Map(
    partitions.columns.map((column) => [column.name, () => partitionValues(partitions, column, keys)]),
  );
  if (!constants.has(MEMBER_COLUMN))
    constants.set(MEMBER_COLUMN, () => `${list(parts.map(({ member }) => member ?? null))}::VARCHAR[]`);
  const selected = columns.flatMap((name) => {
    const own = stored.get(name)?.map(({ index, sql }): [number, string] => [index, sql]);
    const byPart = own ? undefined : constants.get(name)?.();
    const value = own ? byFile(own, parts.length) : byPart && `(${byPart})[file_index::BIGINT + 1]`;
    return value ? `${value} AS ${identifier(name)}` : [];
  });
  if (uniqueBy) selected.push(`[${parts.map((part) => all.indexOf(part)).join()}][file_index::BIGINT + 1] AS ${PART}`);
  return `${selected.join(', ')} FROM ${scanOf(parts)} ${whereClause(parts, pieces[0]!.rows)}`;
}

function withoutDuplicates({ uniqueBy = [], isUniqueByAll }: Table, rows: string): string {
  const keys = uniqueBy.map(identifier);
  const copy = isUniqueByAll ? `row_number() OVER (PARTITION BY ${PART}, ${keys.join()} ORDER BY "/place/")` : '0';
  const lacksKey = isUniqueByAll ? 'false' : keys.map((key) => `${key} IS NULL`).join(' AND ');
  return `FROM (SELECT *, ${copy} AS "/copy/" FROM (SELECT *, row_number() OVER () AS "/place/" FROM (${rows})))
    QUALIFY ${lacksKey} OR ${PART} = max(${PART}) OVER (PARTITION BY "/copy/", ${keys.join()}) ORDER BY "/place/"`;
}

/** The query that gives the table's rows. */
export function selectSql(view: TableView): string {
  const { table, conversions } = view;
  const { partitions, schema } = table;
  const branches =
    table.parts.length === 0
      ? [`${schema!.map(({ name, type }) => `NULL::${type} AS ${identifier(name)}`).join()} WHERE false`]
      : scansOf(piecesOf(view)).map((pieces) => branchSql(table, pieces));
  const isPlain = partitions.columns.length + conversions.size === 0 && !table.uniqueBy;
  if (branches.length === 1 && isPlain) return `SELECT ${branches[0]!}`;
  // An object outside the folders may have such a column itself, and must not change its type.
  const casts = new Map(partitions.columns.map(({ name, type }) => [name, `::${type}`]));
  const columns = table.columns.map((name) => {
    const value = identifier(name) + (casts.get(name) ?? '');
    return `${conversions.get(name)?.(value) ?? value} AS ${identifier(name)}`;
  });
  // DuckDB reads a union's first column even if nothing uses it, so that one is a constant.
  const union = unionOf(branches.map((branch) => `SELECT true AS "/first/", ${branch}`));
  return `SELECT ${columns.join(', ')} FROM (${table.uniqueBy ? withoutDuplicates(table, union) : union})`;
}

export async function createViews(session: Session, tables: TableView[]): Promise<void> {
  const views = tables.map((one) => `CREATE OR REPLACE VIEW ${identifier(one.table.name)} AS ${selectSql(one)};`);
  await session.query(`${views.join('')} SET disabled_optimizers = '${FAULTY_OPTIMIZERS}'`);
}
