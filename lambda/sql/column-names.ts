// A statement may reach columns without their names: by a list of aliases, or by COLUMNS().
import type { Session } from './session.ts';
import { fold } from './sql.ts';
import { type Node, nodesOf, operandsOf, referenceTo, selectOf, type Tree, treeToSql, wrap } from './tree.ts';
import { isAggregate } from './usage.ts';

const aliasesOf = ({ column_name_alias, aliases }: Node): string[] | undefined => column_name_alias ?? aliases;

const starsIn = (tree: object): Node[] =>
  nodesOf(nodesOf(tree).filter(isAggregate)).filter(({ type, columns }) => type === 'STAR' && columns);

export const hidesNames = (tree: object): boolean => nodesOf(tree).some(aliasesOf) || starsIn(tree).length > 0;

const firstSelect = (query: Node = {}): Node =>
  query.setop_type ? firstSelect(operandsOf(query).find(({ type }) => type?.endsWith?.('_NODE'))) : query;

/** The same statement with each alias on its column, and each aggregate of COLUMNS() over the first that is `isWanted`. */
export async function withColumnNames(
  session: Session,
  original: Tree,
  table: { name: string; columns: string[] },
  isWanted: (column: string) => boolean,
): Promise<string> {
  const tree = structuredClone(original);
  for (const star of starsIn(tree)) {
    const from_table = { type: 'BASE_TABLE', table_name: table.name, qualified_name: { path: [table.name] } };
    const listing = await treeToSql(session, selectOf([{ ...star, alias: '' }], { from_table }));
    const names = (await session.tryRows<[string]>(`DESCRIBE ${listing}`)) ?? [];
    const name = names.map(([first]) => first).find(isWanted);
    if (name !== undefined) wrap(star, () => referenceTo(name));
  }
  for (const node of nodesOf(tree).filter(aliasesOf)) {
    const aliases = aliasesOf(node)!;
    const items = firstSelect(node.subquery?.node ?? node.query_node).select_list;
    if (fold(node.table_name ?? '') === fold(table.name)) {
      for (const { column_names: path = [] } of nodesOf(tree)) {
        const at = aliases.map(fold).indexOf(fold(path.at(-1) ?? ''));
        if (at >= 0) path[path.length - 1] = table.columns[at]!;
      }
    } else if (!items || items.some(({ type }) => type === 'STAR')) continue;
    for (const [at, item] of items?.slice(0, aliases.length).entries() ?? []) item.alias = aliases[at]!;
    delete node.column_name_alias;
    delete node.aliases;
  }
  return treeToSql(session, tree);
}
