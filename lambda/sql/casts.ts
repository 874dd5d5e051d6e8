// Where a statement works on the text of a column's values, which a cast may not spell as the file does.
import { columnOf, type ColumnText, SAME_TEXT_FUNCTION, textsByColumn } from './sought-values.ts';
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, type Node, nodesOf, operandsOf, textsOf } from './tree.ts';

/** These cast their operands unasked. */
export const JOINING_FUNCTION = /^(\|\||concat(_ws)?)$/i;
const REPLACING_FUNCTION = /^((regexp_)?replace|translate)$/i;
const SEARCHING_FUNCTION =
  /^(!?~~\*?|contains|(starts|ends)_with|prefix|suffix|regexp_\w+|\w*split\w*|(try_)?strptime|strpos|instr)$/i;
const CUTTING_FUNCTION = /^(substr(ing)?|left|right|len(gth)?)$/i;
/** The cuts that take fields from 2026-01-31 09:00:00. */
const ISO_CUT = /^((substr(ing)? 1|left) (4|7|10|13|16|19)|substr(ing)? (6 2|9 2|12 [258]))$/i;
const NUMBER_NAME = /^(double|float|real|decimal|numeric|\w*int(eger)?)$/i;
const TEXT_NAME = /^(varchar|text|string|char)$/i;

/** The strings by which a node searches its operands or takes them apart. Nothing if it does not work on their text. */
function expectedBy(node: Node, operands: Node[]): string[] | undefined {
  const name = node.function_name ?? '';
  const stringsIn = (some: Node[]): string[] => textsOf(some.filter(({ literal }) => literal?.kind === 'STRING'));
  if (CUTTING_FUNCTION.test(name)) return [ISO_CUT.test([name, ...textsOf(operands)].join(' ')) ? '0000' : ''];
  // Either spelling of a time is the same once its T is a space.
  if (REPLACING_FUNCTION.test(name)) return stringsIn(operands).join() === 'T, ' ? [] : stringsIn(operands.slice(0, 2));
  if (SEARCHING_FUNCTION.test(name) || String(node.type).startsWith('COMPARE_')) return stringsIn(operands);
  return SAME_TEXT_FUNCTION.test(name) || JOINING_FUNCTION.test(name) ? [] : undefined;
}

/** For each column that is cast to text, the strings by which that text is searched or taken apart. */
export function castTexts(tree: object): Map<string, string[]> {
  const isCast = ({ type_expr, child }: Node): boolean =>
    TEXT_NAME.test(type_expr?.type_name ?? '') && child?.column_names !== undefined;
  const aliased = new Map(
    nodesOf(tree).flatMap((node) => (node.alias && isCast(node) ? [[fold(node.alias), node]] : [])),
  );
  /** @param around What the nodes expect that this one is an operand of. */
  function castsIn(node: Node, around: string[] = [], isJoined = false): ColumnText[] {
    const own = node.column_names ? (aliased.get(columnOf(node)!) ?? node) : node;
    if (isCast(own) || (isJoined && own.column_names)) return around.map((text) => [columnOf(own)!, text]);
    const operands = node.function_name ? argumentsOf(node) : operandsOf(node);
    const expected = expectedBy(node, operands);
    if (!expected) return childrenOf(node).flatMap((child) => castsIn(child));
    return operands.flatMap((one) =>
      castsIn(one, [...around, ...expected], JOINING_FUNCTION.test(node.function_name ?? '')),
    );
  }
  return textsByColumn(castsIn(tree));
}

const isReplacing = ({ function_name = '' }: Node): boolean => REPLACING_FUNCTION.test(function_name);

/** The column that an expression only tidies, by replacing, trimming or casting. */
function tidiedIn(node: Node): string | undefined {
  if (node.column_names) return columnOf(node);
  const isTidying = isReplacing(node) || SAME_TEXT_FUNCTION.test(node.function_name ?? '');
  const [first = node.child, ...others] = isTidying ? argumentsOf(node) : [];
  return first && others.every(({ literal }) => literal) ? tidiedIn(first) : undefined;
}

/** For each column, the texts that the statement makes of it by replacing, and then casts to numbers. */
export function parsedNumbers(tree: object): Map<string, Node[]> {
  const texts = nodesOf(tree).flatMap(({ type_expr, child }) =>
    NUMBER_NAME.test(type_expr?.type_name ?? '') ? child! : [],
  );
  return Map.groupBy(
    texts.filter((text) => tidiedIn(text) && nodesOf(text).some(isReplacing)),
    (text) => tidiedIn(text)!,
  );
}
