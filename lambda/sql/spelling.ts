// Where a statement depends on how a column's values are spelt, which may not be as the file spells them.
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, type Node, nodesOf, operandsOf } from './tree.ts';

const SAME_TEXT_FUNCTION = /^([lr]?trim|lower|upper)$/i;
const LENGTH_FUNCTION = /^(len|length|strlen|char_length)$/i;
const JOINING_FUNCTION = /^(\|\||concat(_ws)?|format|printf|string_agg|list_value)$/i;
const TEXT_TYPE = /^(varchar|text|string|char)$/i;

type Facts = [column: string, text: string][];

/** The tree has no text for an empty string. */
const textsOf = (nodes: Node[]): string[] =>
  nodes.flatMap(({ literal }) => (literal && literal.kind !== 'NULL_LITERAL' ? (literal.text ?? '') : []));

const byColumn = (facts: Facts): Map<string, string[]> =>
  new Map([...Map.groupBy(facts, ([column]) => column)].map(([column, own]) => [column, own.map(([, text]) => text)]));

/** The folded name of the column whose text an expression gives, trimmed or in another case. */
function columnOf(node: Node | undefined): string[] {
  if (node?.column_names) return [fold(node.column_names.at(-1)!)];
  if (node?.class === 'CAST') return columnOf(node.child);
  return node && SAME_TEXT_FUNCTION.test(node.function_name ?? '') ? columnOf(argumentsOf(node)[0]) : [];
}

function soughtIn(node: Node): Facts {
  // NULL fails a negated test, as the value would.
  if (node.type === 'OPERATOR_NOT') return [];
  const inner = childrenOf(node).flatMap(soughtIn);
  const { left, right } = node;
  const isWithZero = right?.literal?.text === '0';
  const own = (operand: Node | undefined, texts: string[]): Facts =>
    columnOf(operand).flatMap((column) => texts.map((text): Facts[number] => [column, text]));
  if (isWithZero && node.type === 'COMPARE_LESSTHAN') return [...own(left, ['-1']), ...inner];
  if (node.type !== 'COMPARE_EQUAL' && node.type !== 'COMPARE_IN') return inner;
  if (isWithZero && LENGTH_FUNCTION.test(left?.function_name ?? '')) return own(argumentsOf(left!)[0], ['']);
  return [...operandsOf(node).flatMap((operand) => own(operand, textsOf(operandsOf(node)))), ...inner];
}

/** The values that each column is searched for, unless the statement also sees to its NULLs. */
export function soughtValues(tree: object): Map<string, string[]> {
  const tests = nodesOf(tree).filter(({ type }) => type === 'OPERATOR_IS_NULL' || type === 'OPERATOR_COALESCE');
  const tested = new Set(tests.flatMap(({ children = [] }) => columnOf(children[0])));
  return byColumn(soughtIn(tree).filter(([column]) => !tested.has(column)));
}

/** @param around The strings of the calls and comparisons that the node is an operand of. */
function castsIn(node: Node, around: string[]): Facts {
  if (node.class === 'CAST' && TEXT_TYPE.test(node.type_expr?.type_name ?? '') && node.child!.column_names)
    return around.map((text) => [columnOf(node)[0]!, text]);
  const isCall = node.function_name !== undefined && !JOINING_FUNCTION.test(node.function_name);
  const operands = isCall ? argumentsOf(node) : String(node.type).startsWith('COMPARE_') ? operandsOf(node) : undefined;
  if (!operands) return childrenOf(node).flatMap((child) => castsIn(child, []));
  const strings = textsOf(operands.filter(({ literal }) => literal?.kind === 'STRING'));
  const others = isCall ? childrenOf(node).filter((child) => child !== node.arguments) : [];
  return [
    ...operands.flatMap((one) => castsIn(one, [...around, ...strings])),
    ...others.flatMap((one) => castsIn(one, [])),
  ];
}

/** For each column that is cast to text, the strings by which that text is searched or taken apart. */
export const castTexts = (tree: object): Map<string, string[]> => byColumn(castsIn(tree, []));
