// A column that `types` reads `IN ranks` is compared with a literal as with one of its own values.
import type { TableOptions } from '../../formats/rows/options.ts';
import { literal } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { constantOf, type Node, nodesOf, operandsOf, treeToSql, wrap } from '../../sql/tree.ts';
import { namesOfPath } from '../nested-fields.ts';
import { parseRequest } from '../types/conversion.ts';
import { asRanks, RANKS } from '../types/ranks.ts';
import type { QueryContext } from './context.ts';

const operator = (type: string, ...children: Node[]): Node => ({ class: 'OPERATOR', type, children });

export async function withRankedLiterals(
  { session, statement }: QueryContext,
  all: TableOptions[],
): Promise<Statement> {
  const names = all
    .flatMap(({ types = {} }) => Object.entries(types))
    .flatMap(([path, type]) => (parseRequest(type).unit === RANKS ? namesOfPath(path) : []));
  if (!statement.tree || !names.some((name) => statement.uses.literals.has(name))) return statement;
  const copy = structuredClone(statement);
  const changed = new Set(names.flatMap((name) => copy.uses.literals.get(name) ?? []).map(({ node }) => node));
  for (const node of nodesOf(copy.tree!)) {
    const operands = node.class ? operandsOf(node) : [];
    if (!operands.some((operand) => changed.has(operand))) continue;
    const field = /LESS|GREATER|BETWEEN/.test(node.type!) ? 'rank' : 'text';
    for (const operand of operands) {
      const text = operand.literal?.text;
      if (text === undefined) wrap(operand, (inner) => operator('STRUCT_EXTRACT', inner, constantOf(field)));
      else {
        const sql = `SELECT (${asRanks([]).sql(literal(text), undefined)}).${field}::VARCHAR`;
        Object.assign(operand, constantOf(await session.value<string>(sql)));
      }
    }
    // DuckDB makes a filter's two bounds a BETWEEN, and cannot filter lists by that. It leaves `coalesce` alone.
    wrap(node, (inner) => operator('OPERATOR_COALESCE', inner, inner));
  }
  return { ...copy, sql: await treeToSql(session, copy.tree!) };
}
