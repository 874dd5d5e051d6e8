// A copy of a statement that fails where it would add up or rank amounts whose units, in another column, differ.
import { fold } from './sql.ts';
import { argumentsOf, callOf, columnNamesIn, constantOf, type Node, nodesOf, type Tree, wrap } from './tree.ts';
import { isAggregate, sortKeysOf } from './usage.ts';

/** The macro that gives the unit of an amount, or NULL, and the one that hands on a value unless two units differ. */
export const UNIT_OF = '/unit_of';
export const ONE_UNIT = '/one_unit';

const KEEPS_UNIT = /^([-+]|abs|round|floor|ceil|nullif|ifnull)$/i;
/** A factor with another name may be a rate of exchange. */
const PLAIN_FACTOR = /qty|quantity|units|count|items|hours|tax|vat|discount|menge/;

interface Pair {
  /** A folded name. */
  amount: string;
  unit: string;
  /** What may stand before the amount's name: the table's names, and the structs that hold it, which are `path`. */
  qualifiers: string[];
  path: string[];
}

const lastName = ({ column_names }: Node): string => fold(column_names?.at(-1) ?? '');
const namesIn = (node: object): string[] => nodesOf(node).flatMap(columnNamesIn).map(fold);
const renamed = (call: Node, name: string, value: Node): Node => ({
  ...call,
  function_name: name,
  qualified_name: { path: [name] },
  arguments: [{ expression: value }],
  alias: '',
});
const OVER_ALL = { class: 'WINDOW', type: 'WINDOW_AGGREGATE', start: 'UNBOUNDED_PRECEDING', end: 'CURRENT_ROW_RANGE' };

/** The operands whose unit an expression has. */
function carriedBy(node: Node, { unit }: Pair): Node[] {
  const name = node.function_name ?? '';
  const operands = argumentsOf(node);
  const isPlain = (factor: Node): boolean => namesIn(factor).every((own) => PLAIN_FACTOR.test(own));
  // It converts them, or picks one unit.
  if (namesIn(node).includes(fold(unit))) return [];
  if (node.else_expr) return [node.else_expr, ...node.case_checks!.map(({ then_expr }) => then_expr)];
  if (node.class === 'CAST' || node.type === 'OPERATOR_COALESCE') return node.children ?? [node.child!];
  if (name === '*') return operands.filter((_, at) => isPlain(operands[1 - at]!));
  if (name === '/') return isPlain(operands[1]!) ? [operands[0]!] : [];
  return KEEPS_UNIT.test(name) || (isAggregate(node) && operands.length === 1) ? operands : [];
}

/** Nothing if no result of the statement is in the amounts' unit. */
export function withUnitGuards(original: Tree, pair: Pair): Tree | undefined {
  const { amount, unit, qualifiers, path } = pair;
  const tree = structuredClone(original);
  const nodes = nodesOf(tree);
  const root = tree.statements![0]!.node;

  /** The reference to the unit that an expression is in. */
  function unitIn(node: Node, aliases: string[] = []): Node | undefined {
    const { column_names: names } = node;
    if (!names)
      return carriedBy(node, pair)
        .values()
        .map((one) => unitIn(one, aliases))
        .find(Boolean);
    const name = lastName(node);
    const isOwn = name === amount && (names.length > 1 ? qualifiers.includes(fold(names.at(-2)!)) : path.length === 0);
    const sources = isOwn || aliases.includes(name) ? [] : nodes.filter(({ alias = '' }) => fold(alias) === name);
    const isIn = isOwn || sources.some((source) => unitIn(source, [...aliases, name]));
    return isIn ? { class: 'COLUMN_REF', type: 'COLUMN_REF', column_names: [...names.slice(0, -1), unit] } : undefined;
  }

  /** Of a value in a SELECT's list, which may be that of a group. */
  function unitOfItem(item: Node): Node | undefined {
    const own = unitIn(item);
    const call = nodesOf(item).find((node) => node.class === 'FUNCTION' && isAggregate(node) && unitIn(node));
    return own && (call ? renamed(call, 'min', callOf(UNIT_OF, argumentsOf(call)[0]!, own)) : own);
  }

  const guard = (value: Node, call: Node, units: Node): Node =>
    callOf(ONE_UNIT, value, renamed(call, 'min', units), renamed(call, 'max', units));
  const showsUnit = ({ select_list = [] }: Node): boolean =>
    select_list.some((item) => item.type === 'STAR' || lastName(item) === fold(unit));

  const calls = nodes.filter(isAggregate).flatMap((call) => {
    const value = argumentsOf(call)[/^arg|_by$/i.test(call.function_name!) ? 1 : 0];
    const own = value && unitIn(value);
    return own ? { call, units: structuredClone(callOf(UNIT_OF, value, own)) } : [];
  });
  const isTop = root.modifiers?.some(({ type }) => type === 'LIMIT_MODIFIER') && !showsUnit(root);
  const [key] = isTop ? sortKeysOf(root) : [];
  const item = key && (root.select_list?.find(({ alias }) => alias && fold(alias) === lastName(key)) ?? key);
  const sorted = item && structuredClone(unitOfItem(item));
  // An inner SELECT hands the unit on with its amounts.
  const added = nodes.flatMap((select) => {
    const own = select === root || showsUnit(select) ? undefined : select.select_list?.map(unitOfItem).find(Boolean);
    return own ? { select, own: structuredClone(own) } : [];
  });
  for (const { select, own } of added) select.select_list!.push({ ...own, alias: unit });
  if (sorted) root.select_list!.push(guard(constantOf('1'), OVER_ALL, callOf(UNIT_OF, constantOf('1'), sorted)));
  for (const { call, units } of calls) wrap(call, (inner) => guard(inner, inner, units));
  return calls.length > 0 || sorted ? tree : undefined;
}
