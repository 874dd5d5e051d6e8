// A statement's tables under the readings that have been chosen so far, and the doubts that are left.
import type { Doubt, Reading } from '../../core/doubt.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { fold, literal } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { doubtId, doubtNote, withReading } from '../doubts.ts';
import { namesOfPath } from '../nested-fields.ts';
import { createViews } from '../view.ts';
import type { QueryContext, TableArguments } from './context.ts';
import type { LoadedTable, Loader } from './loader.ts';

export interface ReadTable {
  /** The arguments that the table is loaded with. */
  given: TableArguments;
  /** `given`, with what was chosen for single columns. */
  options: TableOptions;
  /** The ids of the doubts that are settled. */
  settled: string[];
  loaded: LoadedTable;
  loader: Loader;
  /** The table's doubts are the operator's, and make no notes. */
  isQuiet: boolean;
}

/** A doubt, with the index of its table. */
export type OpenDoubt = TableDoubt & { table: number };

function openDoubts({ loaded, settled }: ReadTable): TableDoubt[] {
  return [...loaded.loadDoubts, ...loaded.doubts].filter((doubt) => !settled.includes(doubtId(doubt)));
}

/** Whether a statement sorts the doubt's column, or compares it by size. */
export function ranks({ ranked }: Statement, { column, path = column }: Doubt): boolean {
  return path !== undefined && namesOfPath(path).some((name) => ranked?.has(name) ?? true);
}

/** A merged number counts once in a sum. Anywhere else it may be a rate, which its other rows would lack. */
function readsSingly({ names, usedOrGrouped = names, selects, uses }: Statement, column: string): boolean {
  const functions = uses.functions.get(fold(column)) ?? [];
  const isSummed = functions.includes('sum') && functions.every((name) => /^(sum|min|max|order)$/.test(name));
  // A filter may part a row from the one that shows its number.
  const noticed = selects.some(({ where_clause }) => where_clause) ? names : usedOrGrouped;
  return noticed.has(fold(column)) && (!isSummed || uses.literals.has(fold(column)));
}

/** A column that is only passed through is shown as written, and so no reading of it can make the answer wrong. */
export function canNotice(statement: Statement, table: string, doubt: Doubt): boolean {
  const used = doubt.changesGroups ? statement.usedOrGrouped : statement.used;
  if (!statement.reads.some((read) => read.table === fold(table))) return false;
  if (doubt.kind === 'order' && !ranks(statement, doubt)) return false;
  if (doubt.kind === 'time_zone' && statement.showsLocalTimes) return true;
  if (doubt.kind === 'merged') return readsSingly(statement, doubt.column!);
  return doubt.column === undefined || (used?.has(fold(doubt.column)) ?? true);
}

export function noticedDoubts({ statement }: QueryContext, tables: ReadTable[]): OpenDoubt[] {
  return tables.flatMap((own, table) =>
    openDoubts(own).flatMap((doubt) => (canNotice(statement, own.given.name, doubt) ? { ...doubt, table } : [])),
  );
}

export function notesOf(tables: ReadTable[]): string[] {
  const doubts = tables
    .filter(({ isQuiet }) => !isQuiet)
    .flatMap(openDoubts)
    .filter(({ hasDefault, kind }) => !hasDefault && kind !== 'time_zone' && kind !== 'order');
  return [...new Set([...doubts.map(doubtNote), ...tables.flatMap(({ loaded }) => loaded.notes)])];
}

/** Days and literals are in one zone for the whole statement: that of the first table which has one. */
export async function useTimeZone({ session }: QueryContext, tables: { options: TableOptions }[]): Promise<void> {
  const zone = tables.map(({ options }) => options.time_zone).find(Boolean) ?? 'UTC';
  await session.query(`SET TimeZone = ${literal(zone)}`);
}

/** Whether the statement binds to the views that are in place. An open PIVOT is bound only by running it. */
export async function binds({ session, statement }: QueryContext): Promise<boolean> {
  const sql = statement.hasOpenPivot ? statement.sql : `EXPLAIN ${statement.sql}`;
  return !((await session.query(sql, { maxRows: 0 }).catch(asRefusal)) instanceof EngineError);
}

/** Whether the statement binds if the columns that are still in doubt may be of any type. */
export async function mayFit(query: QueryContext, tables: ReadTable[]): Promise<boolean> {
  const views = tables.map(({ loaded }) => ({ ...loaded, conversions: new Map(loaded.conversions) }));
  for (const { table, column } of noticedDoubts(query, tables))
    if (column !== undefined) views[table]!.conversions.set(column, () => 'NULL');
  await createViews(query.session, views);
  return binds(query);
}

export function isAsLoaded(doubt: Doubt, reading: Reading): boolean {
  return reading === doubt.readings[0] && (doubt.column === undefined || doubt.hasDefault === true);
}

/** The tables with one doubt settled by this reading. */
export async function reread(
  query: QueryContext,
  tables: ReadTable[],
  doubt: OpenDoubt,
  reading: Reading<TableOptions>,
): Promise<ReadTable[]> {
  const own = { ...tables[doubt.table]!, settled: [...tables[doubt.table]!.settled, doubtId(doubt)] };
  const chosen = tables.with(doubt.table, own);
  if (isAsLoaded(doubt, reading)) return chosen;
  if (own.loaded.loadDoubts.map(doubtId).includes(doubtId(doubt)))
    own.given = withReading(own.given, reading.arguments);
  own.options = withReading(own.options, reading.arguments);
  // The zone also decides which files a filter rules out, in every table.
  const { time_zone } = reading.arguments;
  await useTimeZone(query, chosen);
  for (const [at, table] of chosen.entries()) {
    if (table !== own && !time_zone) continue;
    const options = { ...table.options, time_zone: table.options.time_zone ?? time_zone };
    chosen[at] = { ...table, options, loaded: await table.loader(table.given, options, query.readsAll) };
  }
  return chosen;
}
