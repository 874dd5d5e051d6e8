// A PIVOT adds up the same rows as a SELECT that groups by its rows' and its columns' keys.
import { fold } from './sql.ts';
import { namesIn, type Node, referenceTo, selectOf, type Tree } from './tree.ts';

/** Nothing where the groups are all the columns of a table, which are not known here. */
function keysOf({ groups, source, aggregates = [] }: Node): string[] | undefined {
  const items = source!.subquery?.node.select_list;
  if (groups || !items || items.some(({ type }) => type === 'STAR')) return groups;
  const aggregated = namesIn(aggregates);
  const names = items.flatMap(({ alias, column_names }) => alias ?? column_names?.at(-1) ?? []);
  return names.filter((name) => !aggregated.includes(fold(name)));
}

/** @param selects All of a statement's. Their common table expressions are in scope. */
export function pivotsAsGroups(selects: Node[]): Tree[] {
  const cte_map = { map: selects.flatMap((select) => select.cte_map?.map ?? []) };
  return selects.flatMap(({ from_table: pivot = {} }) => {
    const names = pivot.aggregates && keysOf(pivot);
    if (!names) return [];
    const rows = names.map((name) => referenceTo(name));
    const keys = [...rows, ...pivot.pivots!.flatMap(({ pivot_expressions = [] }) => pivot_expressions)];
    const grouping = { group_expressions: keys, group_sets: [[...keys.keys()]] };
    return selectOf(pivot.aggregates!, { from_table: pivot.source!, cte_map, ...grouping });
  });
}
