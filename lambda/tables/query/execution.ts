// From loaded tables to a result: plan the statement, fetch the Parquet chunks that the plan reads, and run it.
import { memoryBudget, reserveMemory } from '../../core/memory.ts';
import { fetchChunks, storedColumnsIn, type Wanted } from '../../formats/parquet/chunks.ts';
import { blameParquet, isParquet } from '../../formats/parquet/footer.ts';
import { EngineError, MAX_ENGINES } from '../../sql/pool.ts';
import { mayBeUnit } from '../checks/unit-columns.ts';
import type { Table } from '../table.ts';
import { createViews, type TableView } from '../view.ts';
import { type QueryContext, TotalsFound } from './context.ts';
import { macroFor } from './macros.ts';
import { type Plan, parquetScans, planStatement, READ_NOTHING } from './plan.ts';
import { skipRowGroups } from './row-groups.ts';

/** Keeps a table's Parquet files to those that hold its first rows. */
export function limitRows(table: Table, count: number): void {
  if (table.uniqueBy) return;
  let left = count;
  for (const part of table.parts.filter(isParquet)) {
    if (part.rowRanges?.length === 0) continue;
    // It is not known how many rows of a file are deleted, so it may give none.
    if (left > 0 && part.layout.where) continue;
    if (left < part.rowCount) part.rowRanges = left > 0 ? [[0, left]] : [];
    left = Math.max(0, left - part.rowCount);
  }
}

function wantedOf({ statement }: QueryContext, table: Table, index: number, plan: Plan): Wanted[] {
  const read = new Set(
    table.columns.filter(
      (name, column) => table.uniqueBy?.includes(name) || mayBeUnit(statement, name) || plan.reads(index, column),
    ),
  );
  return table.parts.filter(isParquet).map((part) => {
    const where = part.layout.where?.([part.file]);
    const values = part.layout.columns.filter(({ name }) => read.has(name));
    const columns = storedColumnsIn([where, ...values.map(({ sql }) => sql)].join());
    return { part, columns, hasFilters: plan.hasFilters || where !== undefined };
  });
}

/**
 * Leaves the tables' views in place, with all of their Parquet files that the statement reads. Gives what that is, unless
 * it only shows first rows or does not bind.
 */
async function fetchParquet(query: QueryContext, tables: TableView[], rowCount: number): Promise<Wanted[]> {
  const { session, statement } = query;
  const plan = await planStatement(session, statement, tables, rowCount);
  for (const view of tables) {
    if (plan.rowLimit !== undefined) limitRows(view.table, plan.rowLimit);
    else if (plan.hasFilters) await skipRowGroups(query, view);
  }
  await createViews(session, tables);
  const wanted = tables.flatMap(({ table }, index) => wantedOf(query, table, index, plan));
  // The stand-ins say which table a column is read from, and the real plan has the last word on whether it is.
  const scanned = statement.hasOpenPivot ? '' : await parquetScans(session, statement);
  const missed = wanted.reduce((rest, { columns }) => rest.difference(columns), storedColumnsIn(scanned));
  const complete = wanted.map((one) => ({ ...one, columns: missed.union(one.columns) }));
  await fetchChunks(query, complete);
  return plan.rowLimit === undefined && plan !== READ_NOTHING ? wanted : [];
}

/** Stops the statement if a file shows a sign of totals, so that it can begin anew without them. */
async function checkSigns(query: QueryContext, wanted: Wanted[]): Promise<void> {
  const read = wanted.filter(({ part }) => part.copy.mayHaveTotals !== undefined && part.rowRanges?.length !== 0);
  if (!read.some(({ part }) => part.copy.mayHaveTotals)) return;
  if (await (await import('../totals/parquet-signs.ts')).findSigns(query, read)) throw new TotalsFound();
  for (const { part } of read) part.copy.mayHaveTotals = false;
}

/**
 * Makes the statement's tables ready, and then calls `run`.
 *
 * @param rowCount How many rows of the result are looked at.
 */
export async function execute<Result>(
  query: QueryContext,
  tables: TableView[],
  rowCount: number,
  run: () => Promise<Result>,
): Promise<{ result: Result; hasSkippedRows: boolean }> {
  const { session, context } = query;
  const parquet = tables.flatMap(({ table }) => table.parts.filter(isParquet));
  const loadedRanges = parquet.map(({ rowRanges }) => rowRanges);
  let release: (() => void) | undefined;
  try {
    const needsPlan = parquet.some(({ copy }) => copy.source ?? copy.mayHaveTotals);
    const prepare = (): Promise<Wanted[]> =>
      needsPlan ? fetchParquet(query, tables, rowCount) : createViews(session, tables).then(() => []);
    await checkSigns(query, await prepare());
    // Where calls run side by side, large readers of other calls wait for the statement, and it for them.
    release = await reserveMemory({ label: 'the tables', signal: context.signal }, memoryBudget() / MAX_ENGINES);
    const runWith = (macros: string[]): Promise<Result> =>
      run().catch(async (error: unknown) => {
        const macro = error instanceof EngineError ? macroFor(error) : undefined;
        if (!macro || macros.includes(macro)) throw error;
        await session.query(macro);
        await prepare();
        return runWith([...macros, macro]);
      });
    const result = await runWith([]);
    return { result, hasSkippedRows: parquet.some(({ rowRanges }) => rowRanges) };
  } catch (error) {
    throw error instanceof EngineError ? blameParquet(parquet, error) : error;
  } finally {
    release?.();
    // Another reading of the tables may need other rows.
    for (const [index, part] of parquet.entries()) part.rowRanges = loadedRanges[index];
  }
}
