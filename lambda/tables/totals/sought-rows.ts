// A statement that asks for the row of a total by its name means that row, and would find nothing if it were left out.
import type { TableContext } from '../../formats/rows/context.ts';
import { isTotalLabel } from '../../formats/totals/signs.ts';
import { SAME_TEXT_FUNCTION } from '../../sql/sought-values.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { argumentsOf, childrenOf, isEqualOrIn, type Node, nodesOf, operandsOf, textsOf } from '../../sql/tree.ts';
import type { QueryContext } from '../query/context.ts';
import { type Filter, filtersOn } from '../query/filters.ts';

const MATCHING = /^COMPARE_(EQUAL|IN|NOT_DISTINCT_FROM)$/;
const TEXT_SEARCH = /^(~~\*?|contains|starts_with|ends_with|prefix|suffix|regexp_(full_match|matches))$/i;

const plainOf = (text: string): string => fold(text).trim();

/** Whether a condition lets through only rows of names that it lists. */
function listsNames(node: Node, filter: Filter, column: string): boolean {
  if (node.type === 'CONJUNCTION_AND') return node.children!.some((child) => listsNames(child, filter, column));
  if (node.type === 'CONJUNCTION_OR') return node.children!.every((child) => listsNames(child, filter, column));
  const operands = isEqualOrIn(node) ? operandsOf(node) : [];
  const isColumn = (one: Node): boolean =>
    SAME_TEXT_FUNCTION.test(one.function_name ?? '') ? argumentsOf(one).some(isColumn) : filter.nameOf(one) === column;
  return operands.some(isColumn) && operands.filter((one) => !one.literal).length === 1;
}

/** Such a statement has said which rows it means. */
export function picksNames(statement: Statement, table: string, column: string): boolean {
  return filtersOn(statement, table).every((filter) => filter && listsNames(filter.where, filter, fold(column)));
}

type NameTest = (name: string, rowAbove?: string[]) => boolean;

/** `East%` finds `East Total` too, but means its rows. `%assets%` finds only `Total assets`. */
function patternTest(pattern: string): NameTest {
  const words = plainOf(pattern)
    .replace(/^\(\?i\)/, '')
    .split(/[%^$]|\.\*/)
    .filter(Boolean);
  const matches = (text: string): boolean =>
    words.join('').length > 2 && words.every((word) => plainOf(text).includes(word));
  return (name, rowAbove) => matches(name) && (isTotalLabel(words.join(' ')) || rowAbove?.some(matches) === false);
}

/** A test for each text that is looked for. */
function testsIn(node: Node): NameTest[] {
  if (node.type === 'OPERATOR_NOT' || node.type === 'ORDER_MODIFIER') return [];
  // `= ANY`, a join with VALUES, and a pivot's columns.
  const isListed =
    node.comparison_type === 'COMPARE_EQUAL' || node.type === 'EXPRESSION_LIST' || node.pivot_expressions;
  const equal = textsOf(isListed ? nodesOf(node) : MATCHING.test(String(node.type)) ? operandsOf(node) : []);
  const patterns = TEXT_SEARCH.test(node.function_name ?? '') ? textsOf(argumentsOf(node).slice(1, 2)) : [];
  return [
    ...equal.map((text) => (name: string) => name === plainOf(text)),
    ...patterns.map(patternTest),
    ...childrenOf(node).flatMap(testsIn),
  ];
}

/** The columns that each row must lack to pass a condition. */
function emptyIn(node: Node, filter: Filter): string[] {
  if (node.type === 'CONJUNCTION_AND') return node.children!.flatMap((child) => emptyIn(child, filter));
  return node.type === 'OPERATOR_IS_NULL' ? [filter.nameOf(node.children![0]!) ?? []].flat() : [];
}

/** @param unsought Gets the names of the totals that the statement does not ask for. */
export function soughtRows(
  { statement, joinedNames }: QueryContext,
  table: string,
  unsought: Set<string>,
): Pick<TableContext, 'soughtAs' | 'soughtEmpty'> {
  const tests = [...statement.selects.flatMap(testsIn), (name: string) => joinedNames.has(name)];
  const picked = [...statement.uses.literals]
    .filter(([column]) => picksNames(statement, table, column))
    .flatMap(([, literals]) => [...new Set(literals.map(({ text }) => plainOf(text)))]);
  const soughtAs: TableContext['soughtAs'] = (written, rowAbove) => {
    const names = written.map(plainOf);
    if (!names.some((name) => tests.some((test) => test(name, rowAbove)))) {
      for (const name of names) unsought.add(name);
      return undefined;
    }
    // The margin of one column has the grand total too, with a label in each.
    return picked.filter((text) => names.includes(text)).length >= names.length ? 'picked' : 'named';
  };
  const empty = filtersOn(statement, table).flatMap((filter) => (filter ? emptyIn(filter.where, filter) : []));
  return { soughtAs, soughtEmpty: new Set(empty) };
}
