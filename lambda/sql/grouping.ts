// Under GROUP BY ALL, DuckDB also groups by each column that HAVING reads outside an aggregate. So `year(day) AS y` with
// `HAVING y > 2025` would give a row for each day, and sums that look like those of years.
import { ToolError } from '../core/errors.ts';
import type { Session } from './session.ts';
import { fold } from './sql.ts';
import { childrenOf, type Node } from './tree.ts';

const AGGREGATES = `SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'
  OR (function_type = 'macro' AND regexp_matches(macro_definition, '\\b(avg|sum|geomean|string_agg)\\('))`;

/** The columns that an expression reads row by row. */
function bareColumns(node: Node, aggregates: Set<string>): string[] {
  if (node.column_names) return [fold(node.column_names.at(-1)!)];
  if (aggregates.has(fold(node.function_name ?? '')) || node.select_list) return [];
  return childrenOf(node).flatMap((child) => bareColumns(child, aggregates));
}

export async function checkGroupByAll(session: Session, selects: Node[]): Promise<void> {
  const filtered = selects.filter(
    ({ aggregate_handling, having }) => having && aggregate_handling === 'FORCE_AGGREGATES',
  );
  if (filtered.length === 0) return;
  const aggregates = new Set((await session.rows<[string]>(AGGREGATES)).flat());
  for (const { select_list = [], having } of filtered) {
    const grouped = select_list.flatMap(({ column_names = [] }) => column_names.slice(-1).map(fold));
    const behind = (name: string): string[] => {
      const item = select_list.find(({ alias = '' }) => fold(alias) === name);
      return item ? bareColumns(item, aggregates) : [name];
    };
    const read = bareColumns(having!, aggregates).flatMap(behind);
    if (select_list.some(({ type }) => type === 'STAR') || read.every((name) => grouped.includes(name))) continue;
    const message = 'With GROUP BY ALL, this HAVING would split the groups by the columns that it reads.';
    throw new ToolError('QueryError', message, 'List the groups, as in GROUP BY 1, or move the condition to WHERE.');
  }
}
