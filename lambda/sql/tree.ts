// DuckDB's own syntax tree, as json_serialize_sql gives it. Only the fields that we read are declared.
import type { Session } from './session.ts';
import { fold, list } from './sql.ts';

export interface Node {
  type?: string;
  /** Set on expressions. */
  class?: string;
  alias?: string;
  qualified_name?: { path?: string[] };
  cte_map?: { map?: { key: string; value: Node }[] };
  cte_name?: string;
  from_table?: Node;
  select_list?: Node[];
  where_clause?: Node;
  sample?: unknown;
  table_name?: string;
  column_name_alias?: string[];
  left?: Node;
  right?: Node;
  input?: Node;
  /** What a cast is applied to. */
  child?: Node;
  /** Of `ANY` and `IN` with a subquery. */
  comparison_type?: string;
  pivot_expressions?: Node[];
  pivots?: Node[];
  aggregates?: Node[];
  groups?: string[];
  /** What is pivoted. */
  source?: Node;
  /** Of an UNPIVOT, its columns of values. Of one of its `pivots`, the column of names. */
  unpivot_names?: string[];
  try_cast?: boolean;
  type_expr?: { type_name?: string };
  /** The two sides of an arrow. */
  lhs?: Node;
  expr?: Node;
  lower?: Node;
  upper?: Node;
  relation_name?: string;
  exclude_list?: string[];
  qualified_exclude_list?: { table: string; column: string }[];
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  function?: Node;
  function_name?: string;
  arguments?: { expression: Node }[];
  order_bys?: Node;
  distinct?: boolean;
  case_checks?: { then_expr: Node }[];
  else_expr?: Node;
  column_names?: string[];
  children?: Node[];
  literal?: { kind: string; text: string };
  orders?: { expression: Node }[];
  /** Of a window. */
  partitions?: Node[];
  modifiers?: { type: string; orders?: { expression: Node }[]; distinct_on_targets?: Node[] }[];
  group_expressions?: Node[];
  setop_type?: string;
  group_sets?: number[][];
  aggregate_handling?: string;
  having?: Node;
  qualify?: Node;
  condition?: Node;
  subquery?: { node: Node };
  /** What DESCRIBE or SUMMARIZE is applied to. */
  query?: Node;
  show_type?: string;
  /** The body of a common table expression. */
  query_node?: Node;
  aliases?: string[];
  replace_list?: { key: string; value: Node }[];
  rename_list?: unknown[];
  /** Set on a star that is written COLUMNS(). */
  columns?: boolean;
}

export interface Tree {
  error: boolean;
  error_type?: string;
  error_message?: string;
  statements?: { node: Node }[];
}

/** The nodes directly inside a node, whatever their fields are called. */
export function childrenOf(node: object): Node[] {
  return Object.values(node).filter((value): value is Node => typeof value === 'object' && value !== null);
}

export const nodesOf = (node: object): Node[] => [node, ...childrenOf(node).flatMap(nodesOf)];

/** Such as a UNION. */
export const hasSetOperation = (tree: object): boolean => nodesOf(tree).some(({ setop_type }) => setop_type);

export const argumentsOf = (node: Node): Node[] => (node.arguments ?? []).map(({ expression }) => expression);

/** Of the constants among some nodes. The tree has no text for an empty string. */
export const textsOf = (nodes: Node[]): string[] =>
  nodes.flatMap(({ literal }) => (literal && literal.kind !== 'NULL_LITERAL' ? (literal.text ?? '') : []));

/** Of a comparison or an operator. */
export const operandsOf = (node: Node): Node[] => node.children ?? childrenOf(node);

export const isEqualOrIn = ({ type }: Node): boolean => type === 'COMPARE_EQUAL' || type === 'COMPARE_IN';

/** The names in a column reference. In `name.upper()`, the parser takes the column for a schema. */
export function columnNamesIn({ column_names, function_name, qualified_name }: Node): string[] {
  return column_names ?? (function_name ? qualified_name?.path?.slice(0, -1) : undefined) ?? [];
}

/** The folded names of all the column references in some nodes. */
export const namesIn = (node: object): string[] => nodesOf(node).flatMap(columnNamesIn).map(fold);

export const referenceTo = (...names: string[]): Node => ({
  class: 'COLUMN_REF',
  type: 'COLUMN_REF',
  column_names: names,
});

export const constantOf = (text: string): Node => ({
  class: 'CONSTANT',
  type: 'VALUE_CONSTANT',
  literal: { kind: 'STRING', text },
});

export const callOf = (name: string, ...operands: Node[]): Node => ({
  class: 'FUNCTION',
  type: 'FUNCTION',
  function_name: name,
  qualified_name: { path: [name] },
  order_bys: { type: 'ORDER_MODIFIER' },
  arguments: operands.map((expression) => ({ expression })),
});

/** Moves a node into a new one, which takes its place and its alias in the tree. */
export function wrap(node: Node, around: (inner: Node) => Node): void {
  const { alias, ...inner } = node;
  for (const field of Object.keys(inner)) Reflect.deleteProperty(node, field);
  Object.assign(node, around(inner));
}

async function deserialize(session: Session, trees: Tree[]): Promise<string[]> {
  const texts = list(trees.map((tree) => JSON.stringify(tree)));
  return (await session.rows<[string]>(`SELECT json_deserialize_sql(unnest(${texts}))`)).flat();
}

export async function treeToSql(session: Session, tree: Tree): Promise<string> {
  return (await deserialize(session, [tree]))[0]!;
}

export function selectOf(items: Node[], clauses: Node = {}): Tree {
  const select = {
    type: 'SELECT_NODE',
    cte_map: {},
    from_table: { type: 'EMPTY' },
    aggregate_handling: 'STANDARD_HANDLING',
  };
  return { error: false, statements: [{ node: { ...select, ...clauses, select_list: items } }] };
}

/** Each expression as SQL, in parentheses. */
export async function expressionToSql(session: Session, expressions: Node[]): Promise<string[]> {
  if (expressions.length === 0) return [];
  const trees = expressions.map((one) => selectOf([one]));
  return (await deserialize(session, trees)).map((sql) => `(${sql.replace(/^SELECT /, '')})`);
}
