// Which columns and rows does a statement read? DuckDB's optimiser answers, planning it over empty stand-ins.
import { asRefusal, EngineError } from '../../sql/pool.ts';
import type { Session } from '../../sql/session.ts';
import { identifier } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { selectSql, type TableView } from '../view.ts';

/** The first would see that the stand-ins are empty. The second turns a LIMIT into a join. */
const MISLEADING_OPTIMIZERS = 'statistics_propagation,late_materialization';
const PLAIN_SCAN_FIELDS = new Set(['Table', 'Type', 'Projections', 'Estimated Cardinality']);

interface Operator {
  name: string;
  children: Operator[];
  extra_info: Record<string, string | string[] | undefined>;
}

export interface Plan {
  reads(table: number, column: number): boolean;
  hasFilters: boolean;
  /** Set when the answer takes only this many first rows of its one table. */
  rowLimit?: number | undefined;
}

const READ_EVERYTHING: Plan = { reads: () => true, hasFilters: true };
export const READ_NOTHING: Plan = { reads: () => false, hasFilters: false };

function standIn(table: number, column: number): string {
  return `stand_in_${table}_${column}_`;
}

function operatorsOf(operator: Operator): Operator[] {
  return [operator, ...operator.children.flatMap(operatorsOf)];
}

/** How many rows of its scan an operator takes to give `count`, if it does no more than map and skip them. */
function rowsTaken({ name, children: [child], extra_info: info }: Operator, count: number): number | undefined {
  if (name === 'SEQ_SCAN') return Object.keys(info).every((field) => PLAIN_SCAN_FIELDS.has(field)) ? count : undefined;
  if (name === 'PROJECTION') return rowsTaken(child!, count);
  if (name !== 'LIMIT' && name !== 'STREAMING_LIMIT') return undefined;
  const taken = Math.min(count, Number(info.Limit)) + Number(info.Offset ?? 0);
  return Number.isSafeInteger(taken) ? rowsTaken(child!, taken) : undefined;
}

/** The top operator of the statement's plan. */
async function explain(session: Session, { sql }: Statement): Promise<Operator | EngineError> {
  const rows = await session.rows<[string, string]>(`EXPLAIN (FORMAT JSON) ${sql}`).catch(asRefusal);
  return rows instanceof EngineError ? rows : JSON.parse(rows[0]![1])[0];
}

function standInSql(view: TableView, table: number): string {
  const { name, columns } = view.table;
  const empty = `stand_ins.t${table}`;
  const aliases = columns.map((_, column) => standIn(table, column));
  return `CREATE SCHEMA IF NOT EXISTS stand_ins; CREATE OR REPLACE TABLE ${empty} (${aliases.join()}) AS ${selectSql(view)} WITH NO DATA;
    CREATE OR REPLACE VIEW ${identifier(name)} (${columns.map(identifier).join()}) AS FROM ${empty};`;
}

/** What the Parquet scans of the statement's plan over the real tables project and filter. It does not tell them apart. */
export async function parquetScans(session: Session, statement: Statement): Promise<string> {
  const root = await explain(session, statement);
  if (root instanceof EngineError) return '';
  const operators = operatorsOf(root);
  return JSON.stringify(operators.filter(({ name }) => name.includes('PARQUET')).map(({ extra_info }) => extra_info));
}

/**
 * Leaves each table's name bound to its stand-in, and some optimisers disabled.
 *
 * @param resultRows How many rows of the result will be looked at.
 */
export async function planStatement(
  session: Session,
  statement: Statement,
  tables: TableView[],
  resultRows: number,
): Promise<Plan> {
  if (statement.hasOpenPivot) return READ_EVERYTHING;
  // Not every type of Parquet's can be a table's.
  const setup = `${tables.map(standInSql).join('')} SET disabled_optimizers = '${MISLEADING_OPTIMIZERS}'`;
  if (!(await session.tryRows(setup))) return READ_EVERYTHING;
  const root = await explain(session, statement);
  // A statement that does not bind reads nothing: running it gives the error in the caller's own words.
  if (root instanceof EngineError) return /^(Binder|Catalog)/.test(root.message) ? READ_NOTHING : READ_EVERYTHING;

  const operators = operatorsOf(root);
  const used = new Set(JSON.stringify(operators.map(({ extra_info }) => extra_info)).match(/stand_in_\d+_\d+_/g));
  return {
    reads: (table, column) => used.has(standIn(table, column)),
    hasFilters: operators.some(({ name, extra_info }) => /JOIN|FILTER/.test(name) || 'Filters' in extra_info),
    rowLimit: rowsTaken(root, resultRows),
  };
}
