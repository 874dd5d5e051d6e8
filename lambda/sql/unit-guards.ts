// Copies of a statement that fail where it would add up or rank amounts whose units, in another column, differ.
import { fold } from './sql.ts';
import {
  argumentsOf,
  callOf,
  childrenOf,
  constantOf,
  namesIn,
  type Node,
  nodesOf,
  operandsOf,
  referenceTo,
  type Tree,
  wrap,
} from './tree.ts';
import { isAggregate, measuredBy, sortKeysOf } from './usage.ts';

/** The macro that gives the unit of an amount, or NULL, and the one that hands on a value unless two units differ. */
export const UNIT_OF = '/unit_of';
export const ONE_UNIT = '/one_unit';

const KEEPS_UNIT = /^([-+]|abs|round|floor|ceil|nullif|ifnull)$/i;
/** A factor with another name may be a rate of exchange. */
const PLAIN_FACTOR = /(^|[ _])(qty|quantity|units|count|items|hours|tax|vat|discount|menge)([ _](rate|sold))?$/;
const RANK = /^(row_number|(dense_|percent_)?rank|cume_dist)$/i;
const OVER_ALL = { class: 'WINDOW', type: 'WINDOW_AGGREGATE', start: 'UNBOUNDED_PRECEDING', end: 'CURRENT_ROW_RANGE' };

export interface Measured {
  amounts: string[];
  unit: string;
  /** The structs that hold the amounts. */
  path: string[];
  /** The folded names of other tables and of structs, whose amounts are not these. */
  otherOwners: string[];
  /** The unit is outside those, or in another table. */
  isApart: boolean;
}

/** A column of amounts, and the reference to its unit at some place in the statement. */
interface Origin {
  amount: string;
  unit: Node;
}

type OriginOf = (node: Node) => Origin | undefined;

const lastName = ({ column_names }: Node): string => fold(column_names?.at(-1) ?? '');
/** Without those of subqueries. */
const ownNodes = (node: object): Node[] =>
  childrenOf(node).flatMap((child) => (child.type?.endsWith?.('_NODE') ? [] : [child, ...ownNodes(child)]));

function renamed(call: Node, name: string, value: Node): Node {
  return {
    ...call,
    function_name: name,
    qualified_name: { path: [name] },
    arguments: [{ expression: value }],
    alias: '',
  };
}

/** The operands whose unit an expression has. */
function carriedBy(node: Node): Node[] {
  const name = node.function_name ?? '';
  const operands = argumentsOf(node);
  const isPlain = (factor: Node = {}): boolean => namesIn(factor).every((own) => PLAIN_FACTOR.test(own));
  if (node.else_expr) return [node.else_expr, ...node.case_checks!.map(({ then_expr }) => then_expr)];
  if (node.class === 'CAST' || node.type === 'OPERATOR_COALESCE') return node.children ?? [node.child!];
  if (name === '*') return operands.filter((_, at) => isPlain(operands[1 - at]));
  if (name === '/') return isPlain(operands[1]) ? operands.slice(0, 1) : [];
  return KEEPS_UNIT.test(name) || (isAggregate(node) && operands.length === 1) ? operands : [];
}

/** Follows the amounts through expressions and aliases. One that names the unit converts them, or picks one unit. */
function originsIn(nodes: Node[], { amounts, unit, path, otherOwners, isApart }: Measured): OriginOf {
  const known = new Map(amounts.map((amount) => [fold(amount), amount]));
  function originOf(node: Node): Origin | undefined {
    const { column_names: names } = node;
    if (!names) return namesIn(node).includes(fold(unit)) ? undefined : carriedBy(node).map(originOf).find(Boolean);
    const amount = known.get(lastName(node));
    const parent = fold(names.at(-2) ?? '');
    if (amount === undefined || (path.length > 0 ? parent !== fold(path.at(-1)!) : otherOwners.includes(parent)))
      return undefined;
    return { amount, unit: referenceTo(...(isApart ? [] : names.slice(0, -1)), unit) };
  }
  const aliased = nodes.flatMap((node) => [
    ...(node.class && node.alias ? [{ key: node.alias, value: node }] : []),
    ...(node.replace_list ?? []),
  ]);
  for (let size = 0; size < known.size; ) {
    size = known.size;
    for (const { key, value } of aliased) {
      const origin = known.has(fold(key)) ? undefined : originOf(value);
      if (origin) known.set(fold(key), origin.amount);
    }
  }
  const converted = aliased.filter(({ value }) => !originOf(value));
  for (const { key } of converted) known.delete(fold(key));
  return originOf;
}

/** The unit of a value, which may be that of a group. */
function unitOf(value: Node, { unit }: Origin): Node {
  const call = [value, ...ownNodes(value)].find((node) => node.class === 'FUNCTION' && isAggregate(node));
  const own = callOf(UNIT_OF, call ? (argumentsOf(call)[0] ?? value) : value, unit);
  return structuredClone(call ? renamed(call, 'min', own) : own);
}

const guard = (value: Node, call: Node, units: Node, { amount }: Origin): Node =>
  callOf(ONE_UNIT, value, constantOf(amount), renamed(call, 'min', units), renamed(call, 'max', units));

/** The guards of a SELECT's aggregates and ranks, unless it groups by the unit. Each is put in place by calling it. */
function aggregateGuards(select: Node, originOf: OriginOf, unit: string, isRanked: boolean): (() => void)[] {
  const { select_list = [], having = {}, qualify = {}, group_sets = [] } = select;
  const isGrouped = group_sets.length < 2 && select_list.some((item) => lastName(item) === unit);
  const nodes = ownNodes([select_list, having, qualify]);
  // DuckDB lets nothing that may fail order a window.
  const inOrders = new Set(nodes.flatMap(({ orders = [] }) => ownNodes(orders)));
  return nodes.flatMap((call) => {
    if (inOrders.has(call)) return [];
    const isRank = isRanked && RANK.test(call.function_name ?? '');
    const [value] = isRank ? sortKeysOf(call) : isAggregate(call) ? measuredBy(call) : [];
    const origin = value && originOf(value);
    if (!origin || namesIn(call).includes(unit) || (isGrouped && call.class === 'FUNCTION')) return [];
    const units = unitOf(value, origin);
    const rows = isRank ? { ...OVER_ALL, partitions: call.partitions ?? [] } : undefined;
    return () => wrap(call, (inner) => guard(inner, rows ?? inner, units, origin));
  });
}

/** For the first rows by amount, unless they show their units. */
function topGuard(root: Node, originOf: OriginOf, unit: string): Node | undefined {
  const { select_list = [], modifiers = [] } = root;
  const showsUnit = select_list.some(({ type }) => type === 'STAR') || namesIn(select_list).includes(unit);
  const [key] = !showsUnit && modifiers.some(({ type }) => type === 'LIMIT_MODIFIER') ? sortKeysOf(root) : [];
  const item = key && (select_list.find(({ alias }) => alias && fold(alias) === lastName(key)) ?? key);
  const origin = item && originOf(item);
  return origin && guard(constantOf('1'), OVER_ALL, unitOf(item, origin), origin);
}

/** The lists of a SELECT, or of each in a UNION. Another column would change which rows any other set operation keeps. */
function listsOf(query: Node | undefined): Node[][] {
  if (query?.setop_type?.startsWith('UNION')) return operandsOf(query).flatMap(listsOf);
  return query?.select_list ? [query.select_list] : [];
}

/** Has each subquery in FROM or WITH hand on the unit with its amounts. */
function handOnUnits(nodes: Node[], originOf: OriginOf, unit: string): void {
  const queries = nodes.map(
    ({ class: kind, subquery, query_node }) => (kind ? undefined : subquery?.node) ?? query_node,
  );
  for (const items of queries.flatMap(listsOf)) {
    for (const star of items) star.exclude_list &&= star.exclude_list.filter((name) => fold(name) !== unit);
    const item = items.find(originOf);
    const hasUnit = items.some((one) => one.type === 'STAR' || fold(one.alias ?? lastName(one)) === unit);
    if (item && !hasUnit) items.push({ ...unitOf(item, originOf(item)!), alias: unit });
  }
}

/**
 * The guards need the unit where the amounts are, which SQL may not allow. So there are several copies, the one that
 * shows most first, and none if no result of the statement is in the amounts' unit.
 *
 * @param isRanked Whether sorting by the amounts counts too.
 */
export function* withUnitGuards(original: Tree, measured: Measured, isRanked: boolean): Generator<Tree> {
  const unit = fold(measured.unit);
  for (const hasTop of isRanked ? [true, false] : [false]) {
    for (const handsOn of [false, true]) {
      const tree = structuredClone(original);
      const nodes = nodesOf(tree);
      const root = tree.statements![0]!.node;
      const originOf = originsIn(nodes, measured);
      const top = hasTop ? topGuard(root, originOf, unit) : undefined;
      const guards = nodes.flatMap((node) => (node.select_list ? aggregateGuards(node, originOf, unit, isRanked) : []));
      if (hasTop ? !top : guards.length === 0) continue;
      if (handsOn) handOnUnits(nodes, originOf, unit);
      for (const put of guards) put();
      if (top) root.select_list!.push(top);
      yield tree;
    }
  }
}
