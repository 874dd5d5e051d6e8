// A column that `types` reads `IN ranks` is compared with a literal as with one of its own values.
import type { TableOptions } from '../../formats/rows/options.ts';
import { fold, literal } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { childrenOf, type Node, nodesOf, treeToSql } from '../../sql/tree.ts';
import { comparedLiterals } from '../../sql/usage.ts';
import { parseRequest } from '../types/conversion.ts';
import { asRanks, RANKS } from '../types/ranks.ts';
import type { QueryContext } from './context.ts';

/** DuckDB makes a filter's two bounds a BETWEEN, and cannot filter structs by that. It leaves `coalesce` alone. */
function hideFromOptimizer(comparison: Node): void {
  const { alias, ...inner } = comparison;
  for (const field of Object.keys(inner)) Reflect.deleteProperty(comparison, field);
  Object.assign(comparison, { class: 'OPERATOR', type: 'OPERATOR_COALESCE', children: [inner, inner] });
}

export async function withRankedLiterals(
  { session, statement }: QueryContext,
  all: TableOptions[],
): Promise<Statement> {
  const names = all
    .flatMap(({ types = {} }) => Object.entries(types))
    .flatMap(([path, type]) => (parseRequest(type).unit === RANKS ? [path, path.split('.').at(-1)!].map(fold) : []));
  if (!statement.tree || !names.some((name) => statement.literals.has(name))) return statement;
  const copy = structuredClone(statement);
  const literals = comparedLiterals(copy.tree!);
  const changed = new Set(names.flatMap((name) => literals.get(name) ?? []));
  for (const node of nodesOf(copy.tree!))
    if (node.class && childrenOf(node).some((child) => changed.has(child))) hideFromOptimizer(node);
  for (const node of changed) {
    const ranked = asRanks([]).sql(literal(node.literal!.text), undefined);
    node.literal = { kind: 'STRING', text: await session.value<string>(`SELECT (${ranked})::VARCHAR`) };
  }
  return { ...copy, sql: await treeToSql(session, copy.tree!) };
}
