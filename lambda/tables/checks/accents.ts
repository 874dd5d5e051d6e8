// macOS stores é as e and an accent, which looks the same and is another string. Text without a type is asked about when
// it is classified. Stored strings are not classified, so they are looked at here.
import { quote } from '../../core/errors.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { argumentsOf, namesIn, type Node, nodesOf } from '../../sql/tree.ts';
import { hasAccents } from '../../sql/usage.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import { storedTypes, type Table } from '../table.ts';

/** What a node tells its rows apart by. */
function keysOf(node: Node): Node[] {
  const { group_expressions = [], partitions = [], select_list = [], modifiers = [] } = node;
  const isGrouped =
    group_expressions.length > 0 ||
    node.aggregate_handling === 'FORCE_AGGREGATES' ||
    modifiers.some(({ type }) => type === 'DISTINCT_MODIFIER');
  const shown = isGrouped ? select_list.filter(({ column_names }) => column_names) : [];
  return [...group_expressions, ...partitions, ...shown, ...(node.distinct ? argumentsOf(node) : [])];
}

export async function checkAccents({ session, statement }: QueryContext, table: Table): Promise<void> {
  const { selects, uses } = statement;
  const nodes = nodesOf(selects);
  const keys = namesIn(nodes.flatMap(keysOf));
  const joined = nodes.flatMap(({ condition = {}, using_columns = [] }) => [
    ...namesIn(condition),
    ...using_columns.map(fold),
  ]);
  for (const [name, types] of storedTypes(table)) {
    const isMatched = joined.includes(fold(name)) || uses.texts.get(fold(name))?.some(hasAccents);
    const isSeenTo = uses.functions.get(fold(name))?.some((one) => /^(nfc_normalize|strip_accents)$/.test(one));
    if (!types.has('VARCHAR') || isSeenTo || !(isMatched || keys.includes(fold(name)))) continue;
    const texts = `SELECT ${identifier(name)} AS text FROM ${identifier(table.name)}`;
    const apart = `SELECT nfc_normalize(text) FROM (${texts}) WHERE text <> nfc_normalize(text)`;
    const has = async (sql: string): Promise<boolean> => Boolean((await session.tryRows(`${sql} LIMIT 1`))?.length);
    if (!(await has(apart)) || !(isMatched || (await has(`${apart} INTERSECT ${texts}`)))) continue;
    const hint = `Pass types: ${JSON.stringify({ [name]: 'VARCHAR IN nfc' })} to join them, or VARCHAR to keep them.`;
    throw new StatementError(`${quote(name)} has accents that are stored apart from their letters.`, hint);
  }
}
