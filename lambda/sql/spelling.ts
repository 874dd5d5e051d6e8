// Where a statement depends on how a column's values are spelt, which may not be as the file spells them.
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, type Node, nodesOf, operandsOf } from './tree.ts';

const SAME_TEXT_FUNCTION = /^([lr]?trim|lower|upper)$/i;
const LENGTH_FUNCTION = /^(len|length|strlen|char_length)$/i;
/** These cast their operands unasked. */
export const JOINING_FUNCTION = /^(\|\||concat(_ws)?|format|printf|string_agg|list_value)$/i;
const NUMBER_NAME = /^(double|float|real|decimal|numeric|\w*int(eger)?)$/i;
const TEXT_TYPE = /^(varchar|text|string|char)$/i;

const REPLACING_FUNCTION = /^((regexp_)?replace|translate)$/i;
const CUTTING_FUNCTION = /^(substr(ing)?|left|right|len(gth)?)$/i;
/** What a statement expects that takes the year, month or day from the start of a text. */
const ISO_START = '0000-';

type Facts = [column: string, text: string][];

/** The tree has no text for an empty string. */
const textsOf = (nodes: Node[]): string[] =>
  nodes.flatMap(({ literal }) => (literal && literal.kind !== 'NULL_LITERAL' ? (literal.text ?? '') : []));

const byColumn = (facts: Facts): Map<string, string[]> =>
  new Map([...Map.groupBy(facts, ([column]) => column)].map(([column, own]) => [column, own.map(([, text]) => text)]));

/** The folded name of the column whose text an expression gives, trimmed or in another case. */
function columnOf(node: Node | undefined): string[] {
  if (node?.column_names) return [fold(node.column_names.at(-1)!)];
  if (node?.class === 'CAST' || node?.type === 'OPERATOR_COALESCE') return columnOf(node.child ?? node.children![0]);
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
  const isBelowZero =
    node.type === (isWithZero ? 'COMPARE_LESSTHAN' : right?.literal?.text === '-1' && 'COMPARE_LESSTHANOREQUALTO');
  if (isBelowZero) return [...own(left, ['-1']), ...inner];
  if (node.type !== 'COMPARE_EQUAL' && node.type !== 'COMPARE_IN') return inner;
  if (isWithZero && LENGTH_FUNCTION.test(left?.function_name ?? '')) return own(argumentsOf(left!)[0], ['']);
  return [...operandsOf(node).flatMap((operand) => own(operand, textsOf(operandsOf(node)))), ...inner];
}

/** The values that each column is searched for, unless the statement also sees to its NULLs. */
export function soughtValues(tree: object): Map<string, string[]> {
  const tests = nodesOf(tree).filter(({ type }) => type === 'OPERATOR_IS_NULL' || type === 'OPERATOR_COALESCE');
  const isSeenTo = ([column, text]: Facts[number]): boolean =>
    tests.some(
      ({ children: [first, ...others] = [] }) =>
        columnOf(first)[0] === column && textsOf(others).every((one) => one === text),
    );
  return byColumn(soughtIn(tree).filter((fact) => !isSeenTo(fact)));
}

/** The strings by which a call or comparison searches a text or takes it apart. Positions stand for a text of their own. */
function expectedBy(node: Node, operands: Node[]): string[] {
  const name = node.function_name ?? '';
  if (CUTTING_FUNCTION.test(name))
    return [/^(substr(ing)? 1|left) (4|7|10)$/i.test([name, ...textsOf(operands)].join(' ')) ? ISO_START : ''];
  const searched = REPLACING_FUNCTION.test(name) ? operands.slice(0, 2) : operands;
  return textsOf(searched.filter(({ literal }) => literal?.kind === 'STRING'));
}

/** For each column that is cast to text, the strings by which that text is searched or taken apart. */
export function castTexts(tree: object): Map<string, string[]> {
  const isCast = ({ type_expr, child }: Node): boolean =>
    TEXT_TYPE.test(type_expr?.type_name ?? '') && child?.column_names !== undefined;
  const aliased = new Map(
    nodesOf(tree).flatMap((node) => (node.alias && isCast(node) ? [[fold(node.alias), node]] : [])),
  );
  /** @param around What the calls and comparisons expect that the node is an operand of. */
  function castsIn(node: Node, around: string[], isJoined = false): Facts {
    const own = node.column_names ? (aliased.get(columnOf(node)[0]!) ?? node) : node;
    if (isCast(own) || (isJoined && own.column_names)) return around.map((text) => [columnOf(own)[0]!, text]);
    if (JOINING_FUNCTION.test(node.function_name ?? ''))
      return argumentsOf(node).flatMap((one) => castsIn(one, around, true));
    const operands = String(node.type).startsWith('COMPARE_') ? operandsOf(node) : argumentsOf(node);
    const others = childrenOf(node).filter(
      (child) => child !== node.arguments && child !== operands && !operands.includes(child),
    );
    const expected = [...around, ...expectedBy(node, operands)];
    return [...operands.flatMap((one) => castsIn(one, expected)), ...others.flatMap((one) => castsIn(one, []))];
  }
  return byColumn(castsIn(tree, []));
}

/** The column that an expression only tidies, with what it replaces or trims. */
function tidiedIn(node: Node): Node | undefined {
  if (node.column_names) return node;
  const name = node.function_name ?? '';
  const [first = node.child] = REPLACING_FUNCTION.test(name) || SAME_TEXT_FUNCTION.test(name) ? argumentsOf(node) : [];
  const isConstant = argumentsOf(node)
    .slice(1)
    .every(({ literal }) => literal);
  return first && isConstant ? tidiedIn(first) : undefined;
}

/** For each column, the texts that the statement makes of it by replacing, and then casts to numbers. */
export function parsedNumbers(tree: object): Map<string, Node[]> {
  const casts = nodesOf(tree).filter(({ type_expr }) => NUMBER_NAME.test(type_expr?.type_name ?? ''));
  const texts = casts
    .map(({ child }) => child!)
    .filter(
      (text) =>
        tidiedIn(text) && nodesOf(text).some(({ function_name = '' }) => REPLACING_FUNCTION.test(function_name)),
    );
  return Map.groupBy(texts, (text) => columnOf(tidiedIn(text))[0]!);
}
