// A value that a statement takes out of JSON is text, so `max(a->>'ms')` would rank "900" above "1200".
import { quote } from '../../core/errors.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import { type Extraction, extractionOf } from '../../sql/json-usage.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { callOf, constantOf, treeToSql, wrap } from '../../sql/tree.ts';
import { rankedExpressions } from '../../sql/usage.ts';
import { NUMBER_TYPE } from '../types/conversion.ts';
import { requestFor } from '../types/types.ts';
import type { QueryContext } from './context.ts';

/** Codes with leading zeros and long ids fail it, as words do. `nameAsWritten` takes it out of a column's name. */
const AS_NUMBER = String.raw`CREATE OR REPLACE MACRO "/exact_number"(x, y) AS
  if(regexp_matches(x::VARCHAR, '^"?(0\d|\d{16})'), 'a code', trim(x::VARCHAR, '"'))::DOUBLE`;

function rankedExtractions({ tree }: Statement): Extraction[] {
  return rankedExpressions(tree ?? {}).flatMap((node) => extractionOf(node) ?? []);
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
    all
      .map((options) => requestFor(options, path)?.type ?? '')
      .some((type) => type === 'NUMBER' || NUMBER_TYPE.test(type));
  if (!rankedExtractions(statement).some(isNumber)) return statement;
  await session.query(AS_NUMBER);
  const copy = structuredClone(statement);
  for (const { node } of rankedExtractions(copy).filter(isNumber))
    wrap(node, (inner) => callOf('/exact_number', inner, constantOf('/')));
  return { ...copy, sql: await treeToSql(session, copy.tree!) };
}
