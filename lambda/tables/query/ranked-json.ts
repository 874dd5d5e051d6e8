// A value that a statement takes out of JSON is text, so `max(a->>'ms')` would rank "900" above "1200".
import { quote } from '../../core/errors.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { type Node, nodesOf, treeToSql, wrap } from '../../sql/tree.ts';
import { rankedExpressions } from '../../sql/usage.ts';
import { NUMBER_TYPE } from '../types/conversion.ts';
import { requestFor } from '../types/types.ts';
import type { QueryContext } from './context.ts';

const EXTRACTION = /^(->>|json_(extract\w*|value))$/i;
const DOUBLE = { class: 'TYPE', type: 'TYPE', type_name: 'DOUBLE', qualified_name: { path: ['DOUBLE'] } };

interface Extraction {
  node: Node;
  column: string;
  /** As `types` names it. */
  path: string;
}

function rankedExtractions({ tree }: Statement): Extraction[] {
  return rankedExpressions(tree ?? {}).flatMap((node) => {
    // The parser takes the operator -> for a lambda.
    if (node.type !== 'LAMBDA' && !EXTRACTION.test(node.function_name ?? '')) return [];
    const [column, other] = nodesOf(node).flatMap(({ column_names }) => column_names?.at(-1) ?? []);
    const keys = nodesOf(node).flatMap(({ literal }) => literal?.text?.replace(/^\$\.?|^\//, '') ?? []);
    return column === undefined || other !== undefined ? [] : { node, column, path: [column, ...keys].join('.') };
  });
}

/** Words do not fit the reading as numbers, and so raise no question. */
export function rankedJsonDoubts(statement: Statement, columns: string[], options: TableOptions): TableDoubt[] {
  return rankedExtractions(statement)
    .filter(({ column, path }) => columns.map(fold).includes(fold(column)) && !requestFor(options, path))
    .map(({ column, path }) => ({
      kind: 'type',
      column,
      message: `The JSON at ${quote(path)} holds numbers, which the statement would rank as text.`,
      readings: [
        { meaning: 'As text', arguments: { types: { [path]: 'VARCHAR' } } },
        { meaning: 'As numbers', arguments: { types: { [path]: 'DOUBLE' } } },
      ],
    }));
}

export async function withRankedNumbers({ session, statement }: QueryContext, all: TableOptions[]): Promise<Statement> {
  const isNumber = ({ path }: Extraction): boolean =>
    all.some(
      (options) =>
        requestFor(options, path)?.type === 'NUMBER' || NUMBER_TYPE.test(requestFor(options, path)?.type ?? ''),
    );
  if (!rankedExtractions(statement).some(isNumber)) return statement;
  const copy = structuredClone(statement);
  for (const { node } of rankedExtractions(copy).filter(isNumber))
    wrap(node, (child) => ({ class: 'CAST', type: 'OPERATOR_CAST', child, type_expr: DOUBLE }));
  return { ...copy, sql: await treeToSql(session, copy.tree!) };
}
