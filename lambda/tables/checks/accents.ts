// macOS stores é as e and an accent, which looks the same and is another string. Text without a type is asked about when
// it is classified. Stored strings are not classified, so they are looked at here.
import { quote } from '../../core/errors.ts';
import { fold, identifier, literal } from '../../sql/sql.ts';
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

const textsOf = (table: Table, column: string): string =>
  `SELECT ${identifier(column)}::VARCHAR AS text FROM ${identifier(table.name)}`;

/** Refuses a string that would equal one of those that it meets, if its accents were joined. */
export async function checkAccents({ session, statement }: QueryContext, tables: Table[]): Promise<void> {
  const { selects, uses } = statement;
  const has = async (sql: string): Promise<boolean> => Boolean((await session.tryRows(`${sql} LIMIT 1`))?.length);
  const nodes = nodesOf(selects);
  const keys = namesIn(nodes.flatMap(keysOf));
  const joined = nodes.flatMap(({ condition = {}, using_columns = [] }) => [
    ...namesIn(condition),
    ...using_columns.map(fold),
  ]);
  const joinedTexts = tables.flatMap((table) =>
    table.columns.filter((name) => joined.includes(fold(name))).map((name) => textsOf(table, name)),
  );
  for (const table of tables) {
    for (const [name, types] of storedTypes(table)) {
      const isSeenTo = uses.functions.get(fold(name))?.some((one) => /^(nfc_normalize|strip_accents)$/.test(one));
      const words = uses.texts.get(fold(name))?.flatMap((text) => text.split(/[%_]/).filter(hasAccents)) ?? [];
      const met = joined.includes(fold(name)) ? joinedTexts : keys.includes(fold(name)) ? [textsOf(table, name)] : [];
      const signs = [
        ...words.map((word) => `contains(lower(plain), lower(${literal(word)}))`),
        ...met.map((texts) => `plain IN (${texts})`),
      ];
      const apart = `FROM (SELECT text, nfc_normalize(text) AS plain FROM (${textsOf(table, name)})) WHERE text <> plain`;
      if (!types.has('VARCHAR') || isSeenTo || signs.length === 0) continue;
      if (!(await has(apart)) || !(await has(`${apart} AND (${signs.join(' OR ')})`))) continue;
      const hint = `For ${table.name}, pass types: ${JSON.stringify({ [name]: 'VARCHAR IN nfc' })} to join them, or VARCHAR to keep them.`;
      throw new StatementError(`${quote(name)} has accents that are stored apart from their letters.`, hint);
    }
  }
}
