// Which columns does a statement compute with? The others it only passes through to its result, or does not read.
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, columnNamesIn, namesIn, type Node, nodesOf, operandsOf, textsOf } from './tree.ts';

interface Usage {
  /** Folded names. */
  used: Set<string>;
  /** For each column that is passed on under another name: its name, and that name. */
  renamed: [from: string, to: string][];
  /** A star or a position stands where its values count, so any column may be used. */
  usesAny: boolean;
}

const isPosition = ({ literal }: Node): boolean => literal?.kind === 'INTEGER';

/** ORDER BY ALL is parsed as a bare COLUMNS(*), but stands for the columns of the result. */
export function isOrderByAll(order: Node): boolean {
  return order.type === 'STAR' && order.columns === true && childrenOf(order).length === 0;
}

/** What a SELECT sorts and groups by. The last one's groups show their keys, so those are only passed through. */
function keysOf({ modifiers = [], group_expressions = [] }: Node, isRoot: boolean): Node[] {
  const orders = modifiers.flatMap(({ orders = [] }) => orders.map(({ expression }) => expression));
  const groups = group_expressions.filter((key) => !isRoot || !(key.column_names || isPosition(key)));
  return [...orders, ...modifiers.flatMap(({ distinct_on_targets = [] }) => distinct_on_targets), ...groups];
}

function visitExpression(node: Node, usage: Usage): void {
  if (node.type?.endsWith?.('_NODE')) return visitQuery(node, usage, false);
  for (const name of columnNamesIn(node)) usage.used.add(fold(name));
  usage.usesAny ||= node.type === 'STAR' || node.type === 'POSITIONAL_REFERENCE';
  for (const child of childrenOf(node)) visitExpression(child, usage);
}

function visitTable(table: Node, usage: Usage): void {
  usage.usesAny ||= table.column_name_alias !== undefined || table.ref_type === 'NATURAL' || table.type === 'PIVOT';
  for (const name of table.using_columns ?? []) usage.used.add(fold(name));
  if (table.type === 'SUBQUERY') visitQuery(table.subquery!.node, usage, true);
  else if (table.type === 'SHOW_REF' && table.query) visitQuery(table.query, usage, table.show_type === 'DESCRIBE');
  else if (table.type !== 'JOIN') visitExpression(table, usage);
  else {
    for (const side of [table.left!, table.right!]) visitTable(side, usage);
    if (table.condition) visitExpression(table.condition, usage);
  }
}

function visitItem(item: Node, usage: Usage): void {
  if (item.type === 'STAR' && !item.rename_list) {
    for (const child of childrenOf(item)) visitExpression(child, usage);
  } else if (!item.column_names) visitExpression(item, usage);
  else
    for (const name of item.column_names)
      usage.renamed.push([fold(name), fold(item.alias ?? item.column_names.at(-1)!)]);
}

/** @param isPassedOn Its rows go on by the names of their columns, to the result or to another FROM clause. */
function visitQuery(node: Node, usage: Usage, isPassedOn: boolean, isRoot = false): void {
  for (const { value } of node.cte_map?.map ?? []) visitQuery(value.query_node!, usage, !value.aliases);
  const { cte_map, select_list = [], from_table, modifiers = [], group_expressions, ...clauses } = node;
  const keys = keysOf(node, isRoot);
  const isDistinct = modifiers.some(
    ({ type, distinct_on_targets }) => type === 'DISTINCT_MODIFIER' && !distinct_on_targets,
  );
  const hasStar = select_list.some(({ type }) => type === 'STAR');
  const comparesAll =
    (!isRoot && (isDistinct || node.aggregate_handling === 'FORCE_AGGREGATES')) ||
    keys.some((key) => isOrderByAll(key) || (hasStar && isPosition(key)));
  const positions = keys.filter(isPosition).map(({ literal }) => Number(literal!.text));
  for (const [index, item] of select_list.entries()) {
    if (isPassedOn && !comparesAll && !positions.includes(index + 1)) visitItem(item, usage);
    else visitExpression(item, usage);
  }
  if (from_table) visitTable(from_table, usage);
  for (const clause of [...keys.filter((key) => !isOrderByAll(key)), ...childrenOf(clauses)])
    visitExpression(clause, usage);
}

/**
 * The folded names of the columns whose values a query filters, sorts, groups or computes with. Nothing stands for
 * "any". It goes by names alone, so it may name too many, and never too few.
 *
 * @param withGroups Also those that its result is grouped by, or distinct in.
 */
export function usedColumns(query: Node, withGroups = false): Set<string> | undefined {
  const usage: Usage = { used: new Set(), renamed: [], usesAny: false };
  visitQuery(query, usage, true, !withGroups);
  const { used, renamed } = usage;
  for (let size = -1; size < used.size; ) {
    size = used.size;
    for (const [from, to] of renamed) if (used.has(to)) used.add(from);
  }
  return usage.usesAny ? undefined : used;
}

const RANKING_FUNCTION = /^((arg_?)?(min|max)(_by|_null)?|list_(min|max|sort)|least|greatest|median|quantile\w*)$/i;

/** What a node sorts by, with the items of its list in place of their positions. */
export function sortKeysOf(node: Node): Node[] {
  const { modifiers = [], select_list = [] } = node;
  const orders = [node, ...modifiers].flatMap(({ orders = [] }) => orders.map(({ expression }) => expression));
  return orders.flatMap((key) => {
    if (isOrderByAll(key)) return select_list;
    if (!isPosition(key)) return [key];
    return select_list.find(({ type }) => type === 'STAR') ?? select_list[Number(key.literal!.text) - 1] ?? [];
  });
}

/** The arguments of a call, without the first of `arg_max` and its like, which is only handed on. */
export const measuredBy = (call: Node): Node[] =>
  argumentsOf(call).slice(/^arg|_by$/i.test(call.function_name!) ? 1 : 0);

/** What a node sorts or compares by size. */
function rankedIn(node: Node): Node[] {
  const keys = sortKeysOf(node);
  if (RANKING_FUNCTION.test(node.function_name ?? '')) {
    return [...keys, ...measuredBy(node)];
  }
  return /^COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)/.test(String(node.type)) ? childrenOf(node) : keys;
}

const SAME_ORDER_FUNCTION = /^([lr]?trim|lower|upper|nullif|ifnull|unnest|any_value|first|last|map_values)$/i;

/** The names of the columns whose values an expression hands on, so that ranking it ranks them. */
function namesBehind(node: Node): string[] {
  const { column_names, case_checks = [], else_expr, children = [], function_name = '' } = node;
  if (column_names) return column_names.map(fold);
  if (else_expr) return [else_expr, ...case_checks.map(({ then_expr }) => then_expr)].flatMap(namesBehind);
  if (node.type === 'OPERATOR_COALESCE') return children.flatMap(namesBehind);
  if (node.type === 'ARRAY_EXTRACT' || node.type === 'STRUCT_EXTRACT')
    return [...namesBehind(children[0]!), fold(children[1]?.literal?.text ?? '')];
  return SAME_ORDER_FUNCTION.test(function_name) && node.arguments?.[0]
    ? namesBehind(node.arguments[0].expression)
    : [];
}

/** The names behind these expressions, and behind the aliases among those. */
function columnsBehind(expressions: Node[], aliased: Map<string, Node[]>): Set<string> {
  const names = new Set(expressions.flatMap(namesBehind));
  // A set's iterator also visits what is added meanwhile.
  for (const name of names) for (const own of aliased.get(name)?.flatMap(namesBehind) ?? []) names.add(own);
  return names;
}

const byAlias = (nodes: Node[]): Map<string, Node[]> => Map.groupBy(nodes, ({ alias }) => fold(alias ?? ''));

/** The expressions that are ranked, by themselves or by their aliases. */
export function rankedExpressions(tree: object): Node[] {
  const nodes = nodesOf(tree);
  const aliased = byAlias(nodes);
  const keys = nodes.flatMap(rankedIn);
  return [
    ...new Set([...keys, ...[...columnsBehind(keys, aliased)].flatMap((name) => (name && aliased.get(name)) || [])]),
  ];
}

/** As `usedColumns`, for those that are ranked themselves rather than through an expression that parses them. */
export function rankedColumns(tree: object): Set<string> | undefined {
  const nodes = nodesOf(tree);
  const keys = nodes.flatMap(rankedIn);
  const hasAnyName = ({ column_name_alias, aliases }: Node): boolean => Boolean(column_name_alias ?? aliases);
  if (keys.some(({ type }) => type === 'STAR') || (keys.length > 0 && nodes.some(hasAnyName))) return undefined;
  return columnsBehind(keys, byAlias(nodes));
}

/** Of those that add up or rank values. */
export const isAggregate = ({ function_name = '' }: Node): boolean =>
  /^(f?sum|kahan_sum|f?avg|mean|median|(quantile|stddev)\w*|(arg_?)?(min|max)(_by)?)$/i.test(function_name);

/** The names of the columns that go into a sum, a mean or an extreme, by themselves or by an alias. */
export function aggregatedColumns(tree: object): Set<string> {
  const nodes = nodesOf(tree);
  const aliased = byAlias(nodes);
  const names = new Set(namesIn(nodes.filter(isAggregate).flatMap(argumentsOf)));
  for (const name of names) for (const own of namesIn(aliased.get(name) ?? [])) names.add(own);
  return names;
}

export interface ComparedLiteral {
  text: string;
  /** The values that it parts are those below it, and those from it on. */
  isStart: boolean;
  /** It is compared with the start of each value only. */
  isPrefix?: boolean;
  /** Absent where the statement has no tree, or the literal is no value of the column. */
  node?: Node;
}

function isStart(comparison: Node, node: Node): boolean {
  const type = comparison.type!;
  if (node === comparison.right) return /^COMPARE_(LESSTHAN|GREATERTHANOREQUALTO)$/.test(type);
  return (
    node === comparison.lower || (node === comparison.left && /^COMPARE_(GREATERTHAN|LESSTHANOREQUALTO)$/.test(type))
  );
}

/** The text of which an expression takes the start. */
function startedIn(node: Node): Node | undefined {
  const [text, from] = argumentsOf(node);
  const name = fold(node.function_name ?? '');
  return name === 'left' || (/^substr(ing)?$/.test(name) && from?.literal?.text === '1') ? text : undefined;
}

/** What a node compares with which literals. `isnan(x)` compares with NaN, and `LIKE` the start of a text. */
function comparisonIn(node: Node): { operands: Node[]; literals: ComparedLiteral[] } | undefined {
  const name = fold(node.function_name ?? '');
  const startOf = (text: string): ComparedLiteral => ({ text, isStart: true, isPrefix: true });
  if (/^is(nan|finite)$/.test(name))
    return { operands: argumentsOf(node), literals: [{ text: 'NaN', isStart: false }] };
  if (/^(!?~~\*?|starts_with|prefix)$/.test(name)) {
    const start = argumentsOf(node)[1]?.literal?.text?.replace(/-?[%_].*/, '');
    return start ? { operands: argumentsOf(node), literals: [startOf(start)] } : undefined;
  }
  if (!String(node.type).startsWith('COMPARE_')) return undefined;
  const operands = operandsOf(node);
  const literals = operands.flatMap((one) =>
    one.literal?.text === undefined ? [] : { node: one, text: one.literal.text, isStart: isStart(node, one) },
  );
  const started = operands.flatMap((one) => startedIn(one) ?? []);
  return started.length > 0
    ? { operands: started, literals: literals.map(({ text }) => startOf(text)) }
    : { operands, literals };
}

/** What some nodes tell of their operands, for each column behind those. */
export function byColumn<Fact>(
  tree: object,
  factsOf: (node: Node) => [operands: Node[], facts: Fact[]],
): Map<string, Fact[]> {
  const nodes = nodesOf(tree);
  const aliased = byAlias(nodes);
  const found = new Map<string, Fact[]>();
  for (const [operands, facts] of nodes.map(factsOf))
    for (const name of columnsBehind(operands, aliased)) found.set(name, [...(found.get(name) ?? []), ...facts]);
  return found;
}

export function comparedLiterals(tree: object): Map<string, ComparedLiteral[]> {
  return byColumn(tree, (node) => {
    const { operands = [], literals = [] } = comparisonIn(node) ?? {};
    return [operands, literals];
  });
}

export const hasAccents = (text: string): boolean => text.normalize('NFD') !== text;

/** The strings that each column is compared with or searched for. */
export function metTexts(tree: object): Map<string, string[]> {
  return byColumn(tree, (node) => {
    const operands = String(node.type).startsWith('COMPARE_') ? operandsOf(node) : argumentsOf(node);
    return [operands, textsOf(operands)];
  });
}

/** Those that some expressions are compared with, by themselves or by their aliases. */
export function literalsComparedWith(tree: object, expressions: Node[]): ComparedLiteral[] {
  const isOwn = (operand: Node): boolean =>
    expressions.some((one) => one === operand || (one.alias && namesBehind(operand).includes(fold(one.alias))));
  return nodesOf(tree).flatMap((node) => {
    const { operands = [], literals = [] } = comparisonIn(node) ?? {};
    return operands.some(isOwn) ? literals : [];
  });
}

/** The functions that each column is passed to, with `order` for a sort, and `cast` for one that may give NULL or NaN. */
export function appliedFunctions(tree: object): Map<string, string[]> {
  return byColumn(tree, (node) => {
    if (node.try_cast || /^(double|float|real)$/i.test(node.type_expr?.type_name ?? ''))
      return [[node.child!], ['cast']];
    if (node.arguments) return [argumentsOf(node), [fold(node.function_name ?? '')]];
    return [String(node.type).startsWith('COMPARE_') ? [] : rankedIn(node), ['order']];
  });
}
