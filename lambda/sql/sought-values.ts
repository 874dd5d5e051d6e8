// Which values does a statement search a column for? It finds none that the table has as NULL, or has trimmed.
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, isEqualOrIn, type Node, nodesOf, operandsOf, textsOf } from './tree.ts';
import { byColumn } from './usage.ts';

export const SAME_TEXT_FUNCTION = /^([lr]?trim|lower|upper)$/i;
const LENGTH_FUNCTION = /^(len|length|strlen|char_length)$/i;

/** Stands for spaces around any value. */
export const PADDING = ' ';

export type ColumnText = [column: string, text: string];

export const textsByColumn = (all: ColumnText[]): Map<string, string[]> =>
  new Map([...Map.groupBy(all, ([column]) => column)].map(([column, own]) => [column, own.map(([, text]) => text)]));

/** The folded name of the column whose text an expression gives, trimmed or in another case. */
export function columnOf(node: Node | undefined): string | undefined {
  if (node?.column_names) return fold(node.column_names.at(-1)!);
  if (node?.class === 'CAST' || node?.type === 'OPERATOR_COALESCE') return columnOf(node.child ?? node.children![0]);
  return node && SAME_TEXT_FUNCTION.test(node.function_name ?? '') ? columnOf(argumentsOf(node)[0]) : undefined;
}

/** What one comparison searches, and for what. A log's duration below 0 is -1, and a text of no length is empty. */
function searchOf(node: Node): [operands: Node[], texts: string[]] {
  const { type, left, right } = node;
  const test = `${type} ${right?.literal?.text}`;
  if (test === 'COMPARE_LESSTHAN 0' || test === 'COMPARE_LESSTHANOREQUALTO -1') return [[left!], ['-1']];
  if (test === 'COMPARE_EQUAL 0' && LENGTH_FUNCTION.test(left!.function_name ?? '')) return [argumentsOf(left!), ['']];
  const compared = String(type).startsWith('COMPARE_') ? operandsOf(node) : [];
  const operands = node.function_name?.includes('~~') ? argumentsOf(node) : compared;
  const isWithTrimmed =
    left?.column_names && /trim$/i.test(right?.function_name ?? '') && columnOf(left) === columnOf(right);
  const isPadded = isWithTrimmed || textsOf(operands).some((text) => text !== text.trim());
  const equal = isEqualOrIn(node) ? textsOf(operands) : [];
  return [operands, isPadded ? [PADDING, ...equal] : equal];
}

/** The expression whose NULLs are tested, counted or replaced, and what replaces them. */
function nullUseOf(node: Node): Node[] {
  if (node.type === 'OPERATOR_IS_NULL' || node.type === 'OPERATOR_COALESCE') return node.children!;
  return node.function_name === 'count' ? argumentsOf(node).filter(columnOf) : [];
}

function soughtIn(node: Node): ColumnText[] {
  // NULL fails a negated test as the value would, and a CASE that makes NULL of the value has nothing to do.
  const makesNull = node.case_checks?.every(({ then_expr }) => then_expr.literal?.kind === 'NULL_LITERAL');
  if (node.type === 'OPERATOR_NOT' || (makesNull && !node.else_expr!.literal)) return [];
  const [operands, texts] = searchOf(node);
  const columns = operands.flatMap((operand) => columnOf(operand) ?? []);
  return [
    ...columns.flatMap((column) => texts.map((text): ColumnText => [column, text])),
    ...childrenOf(node).flatMap(soughtIn),
  ];
}

/** By column, unless the statement also tests or counts its NULLs, or puts one of those values in the place of NULL. */
export function soughtValues(tree: object): Map<string, string[]> {
  const sought = textsByColumn(soughtIn(tree));
  for (const node of nodesOf(tree)) {
    const [first, ...others] = nullUseOf(node);
    for (const column of nodesOf(first ?? {}).flatMap((one) => columnOf(one) ?? []))
      if (textsOf(others).every((text) => sought.get(column)?.includes(text))) sought.delete(column);
  }
  return sought;
}

/** The operands of a test that other values pass, and NULL does not. */
function negatedIn(node: Node): Node[] {
  if (node.type === 'OPERATOR_NOT') return node.children!;
  if (node.type === 'COMPARE_NOTEQUAL' || node.type === 'COMPARE_NOT_IN') return operandsOf(node);
  return node.function_name?.startsWith('!~~') ? argumentsOf(node) : [];
}

/** By column, the values that are to be left out, unless the statement sees to its NULLs. */
export function excludedValues(tree: object): Map<string, string[]> {
  const excluded = byColumn(tree, (node) => {
    const inside = nodesOf(negatedIn(node));
    return inside.some(({ type }) => type === 'OPERATOR_COALESCE') ? [[], []] : [inside, textsOf(inside)];
  });
  const tested = byColumn(tree, ({ type, children }) => [
    /^OPERATOR_IS_(NOT_)?NULL$/.test(String(type)) ? children! : [],
    [],
  ]);
  return new Map(excluded.entries().filter(([column]) => !tested.has(column)));
}
