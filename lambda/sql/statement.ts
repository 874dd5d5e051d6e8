import { quote, ToolError } from '../core/errors.ts';
import { hidesNames } from './column-names.ts';
import { checkGroupByAll } from './grouping.ts';
import { withFixedPivots } from './rewrite.ts';
import { type JsonUses, jsonUses } from './json-usage.ts';
import type { Session } from './session.ts';
import { fold, literal } from './sql.ts';
import { childrenOf, columnNamesIn, type Node, type Tree } from './tree.ts';
import { aggregatedColumns, isOrderByAll, rankedColumns, usedColumns } from './usage.ts';
import { type ColumnUses, columnUses } from './uses.ts';

/** Table functions that make rows from their arguments alone. */
const GENERATORS = new Set(['range', 'generate_series', 'unnest', 'repeat', 'json_each', 'json_tree']);
/** Scalar functions that show or change the engine's own state. */
const ENGINE_FUNCTIONS = new Set(['current_setting', 'json_serialize_plan', 'pg_get_viewdef', 'stats', 'write_log']);
const QUERY_NODES = new Set(['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE']);
/** The schema and database that hold the tables. */
const HOME = new Set(['memory', 'main']);

/** A statement that is known to read only its tables. Names in it are folded. */
export interface Statement {
  sql: string;
  /** Absent when it has none that gives the same statement again. */
  tree?: Tree;
  /** Every place that reads a table. One without a node is inside a string, as in `query_table('data')`. */
  reads: { table: string; node?: Node }[];
  selects: Node[];
  /** Every name that could be a column's. */
  names: Set<string>;
  /** Every name that could be a nested key's. */
  keys: Set<string>;
  strings: Set<string>;
  /** It may depend on columns that it does not name, as with `*`, a whole row or a natural join. */
  isWide: boolean;
  /** The data decides which columns it has, so its plan cannot be known in advance. */
  hasOpenPivot: boolean;
  /** Its result shows each instant as a time of day, without its zone. */
  showsLocalTimes?: boolean | undefined;
  /** The order of its result's rows may be part of the answer. */
  isOrdered: boolean;
  /** The names of the columns whose values it does more with than pass them through. Absent when any may be. */
  used?: ReadonlySet<string> | undefined;
  /** Those, and the ones that it only groups its result by. */
  usedOrGrouped?: ReadonlySet<string> | undefined;
  /** The used columns that the statement sorts or compares by size as they are. */
  ranked?: ReadonlySet<string> | undefined;
  aggregated: ReadonlySet<string>;
  /** It has a list of aliases, or aggregates COLUMNS(). */
  hidesNames: boolean;
  uses: ColumnUses;
  jsonUses: JsonUses;
}

/** The folded names by which a statement may call a table, where it reads it. */
export function namesOfTable({ reads }: Statement, table: string): string[] {
  return reads.flatMap(({ table: own, node }) => (own === fold(table) ? fold(node?.alias ?? own) : []));
}

function refusal(message: string, tables: string[]): ToolError {
  const hint = `Send one SELECT statement in DuckDB's dialect that reads only these tables: ${tables.join(', ')}.`;
  return new ToolError('QueryError', message, hint);
}

async function parse(session: Session, sql: string): Promise<Tree> {
  return JSON.parse(await session.value(`SELECT json_serialize_sql(${literal(sql)}, skip_default := true)`));
}

function stringArgument({ arguments: [first, ...others] = [] }: Node): string | undefined {
  const { literal: value } = first?.expression ?? {};
  return others.length === 0 && value?.kind === 'STRING' ? value.text : undefined;
}

/** Has DuckDB parse the statement, and refuses all but one query that reaches nothing but these tables. */
export async function inspectStatement(session: Session, sql: string, tables: string[]): Promise<Statement> {
  const statement: Omit<Statement, 'aggregated' | 'hidesNames' | 'uses' | 'jsonUses'> = {
    sql,
    reads: [],
    selects: [],
    names: new Set(),
    keys: new Set(),
    strings: new Set(),
    isWide: false,
    hasOpenPivot: false,
    isOrdered: false,
  };
  const known = new Set(tables.map(fold));
  const rowNames = new Set(known);
  const lastNames = new Set<string>();
  const paths: string[][] = [];
  const resultStars = new Set<Node>();
  const pending = [sql];

  function readTable(path: string[], ctes: ReadonlySet<string>, node?: Node): void {
    const table = fold(path.at(-1) ?? '');
    if (path.length === 1 && ctes.has(table)) return;
    if (!known.has(table) || !path.slice(0, -1).every((name) => HOME.has(fold(name)))) {
      throw refusal(`There is no table ${quote(path.join('.'))}.`, tables);
    }
    statement.reads.push({ table, ...(node && { node }) });
  }

  function callTableFunction(call: Node): void {
    const name = fold(call.function_name ?? '');
    if (GENERATORS.has(name)) return;
    const text = stringArgument(call);
    if (name === 'query' && text !== undefined) pending.push(text);
    else if (name === 'query_table' && text !== undefined) readTable([text], new Set());
    else throw refusal(`The table function ${quote(name)} is not available.`, tables);
    statement.isWide = true;
  }

  function examine(node: Node, ctes: ReadonlySet<string>): void {
    const { type, qualified_name: { path = [] } = {} } = node;
    if (typeof type !== 'string') return;
    if (type.endsWith('_NODE') && !QUERY_NODES.has(type)) throw refusal('The statement is not read-only.', tables);
    if (node.function_name && ENGINE_FUNCTIONS.has(fold(node.function_name))) {
      throw refusal(`The function ${quote(node.function_name)} is not available.`, tables);
    }
    statement.isOrdered ||= node.modifiers?.some((modifier) => modifier.type === 'ORDER_MODIFIER') ?? false;
    if (type === 'SELECT_NODE') statement.selects.push(node);
    if (type === 'TABLE_FUNCTION') callTableFunction(node.function!);
    if (type === 'BASE_TABLE') readTable(path, ctes, node);
    if (type === 'SHOW_REF' && node.table_name && node.table_name !== '"tables"') readTable(path, ctes);
    if ((type === 'BASE_TABLE' || type === 'SUBQUERY') && node.alias) rowNames.add(fold(node.alias));

    const names = node.using_columns ?? columnNamesIn(node);
    for (const name of names) statement.names.add(fold(name));
    if (!node.using_columns) paths.push(names.map(fold));
    const key = type === 'STRUCT_EXTRACT' || type === 'ARRAY_EXTRACT' ? node.children![1]?.literal : undefined;
    if (key?.kind === 'STRING') statement.keys.add(fold(key.text));
    if (node.literal?.kind === 'STRING') statement.strings.add(fold(node.literal.text ?? ''));
    if (names.length > 0) lastNames.add(fold(names.at(-1)!));
    for (const { orders: [first, other] = [] } of node.modifiers ?? []) {
      if (first && !other && isOrderByAll(first.expression)) resultStars.add(first.expression);
    }
    statement.isWide ||=
      (type === 'STAR' && !resultStars.has(node)) ||
      ['POSITIONAL_REFERENCE', 'PIVOT'].includes(type) ||
      node.ref_type === 'NATURAL' ||
      (type === 'BASE_TABLE' && node.column_name_alias !== undefined);
  }

  /** A common table expression is in scope after its definition, and in its own recursive half. */
  function visit(node: Node, outer: ReadonlySet<string>): void {
    let ctes = outer;
    for (const { key, value } of node.cte_map?.map ?? []) {
      visit(value, ctes);
      ctes = new Set([...ctes, fold(key)]);
      rowNames.add(fold(key));
    }
    examine(node, ctes);
    for (const child of childrenOf(node)) {
      const isRecursive = node.cte_name !== undefined && child === node.right;
      if (child !== node.cte_map) visit(child, isRecursive ? new Set([...ctes, fold(node.cte_name!)]) : ctes);
    }
  }

  for (const text of pending) {
    if (text.includes('\0')) throw refusal('The statement has a NUL character.', tables);
    let tree = await parse(session, text);
    if (tree.error_type === 'not implemented' && /pivot/i.test(text)) {
      tree = await parse(session, await withFixedPivots(session, text));
      statement.hasOpenPivot = true;
    }
    if (tree.error_type === 'not implemented') throw refusal('The statement is not a read-only query.', tables);
    if (tree.error) throw refusal(`Parser Error: ${tree.error_message}`, tables);
    const { statements = [] } = tree;
    if (statements.length !== 1) throw refusal(`sql holds ${statements.length} statements, not one.`, tables);
    if (text === sql && !statement.hasOpenPivot) statement.tree = tree;
    visit(statements[0]!.node, new Set());
  }
  await checkGroupByAll(session, statement.selects);
  for (const key of paths.flatMap((path) => path.slice(rowNames.has(path[0]!) && path.length > 1 ? 2 : 1)))
    statement.keys.add(key);
  // Once an object is read by its keys, a JSON path in a string has to find its key among them.
  const words =
    statement.keys.size > 0
      ? [...statement.strings].flatMap((text) => [text, ...text.split(/[./["]/), ...text.split('"')])
      : [];
  for (const word of words) statement.keys.add(word);
  const readsWholeRows = !lastNames.isDisjointFrom(rowNames);
  statement.isWide ||= readsWholeRows;
  const isAllInTree = statement.tree && pending.length === 1;
  const usedIn = (withGroups: boolean): Set<string> | undefined =>
    (isAllInTree && !readsWholeRows ? usedColumns(statement.tree!.statements![0]!.node, withGroups) : undefined) ??
    (statement.isWide ? undefined : statement.names);
  statement.used = usedIn(false);
  statement.usedOrGrouped = usedIn(true);
  statement.ranked = (isAllInTree ? rankedColumns(statement.tree!) : undefined) ?? statement.used;
  const { tree = {} } = statement;
  return {
    ...statement,
    aggregated: aggregatedColumns(statement.tree ?? statement.selects),
    hidesNames: hidesNames(tree),
    uses: columnUses(tree),
    jsonUses: jsonUses(tree),
  };
}
