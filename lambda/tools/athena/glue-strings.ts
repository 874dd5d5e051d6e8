// A Glue table over CSV often declares every column a string, and then the largest of 9 and 1200 is "9".
import { mapAll } from '../../core/concurrency.ts';
import { quote, ToolError } from '../../core/errors.ts';
import type { TableOptions } from '../../formats/rows/options.ts';
import { identifier } from '../../sql/sql.ts';
import { checkDateLiterals } from '../../tables/types/date-literals.ts';
import { isMisranked } from '../../tables/types/ranks.ts';
import { requestFor } from '../../tables/types/types.ts';
import type { CheckedTable } from './catalog.ts';
import { checkCurrencies, currenciesOf } from './currencies.ts';
import { datesComparedWith } from './literals.ts';
import { resultPage, runAhead } from './execution.ts';
import { rankedBy } from './ranking.ts';
import type { AthenaService } from './service.ts';
import type { TrinoStatement } from './statement.ts';

const SAMPLED_ROWS = 999;
const PARALLEL_QUERIES = 4;

/** The values of each column in a table's first rows. None if those cannot be read, which the statement will show. */
async function sampleOf(
  service: AthenaService,
  { database, table }: CheckedTable,
  columns: string[],
): Promise<string[][]> {
  if (columns.length === 0) return [];
  const from = `${identifier(database)}.${identifier(table)}`;
  const query = await runAhead(
    service,
    `SELECT ${columns.map(identifier).join()} FROM ${from} LIMIT ${SAMPLED_ROWS}`,
    database,
  );
  const id = query.QueryExecutionId!;
  service.context.quota?.countAthenaQuery(id, query.Statistics?.DataScannedInBytes ?? 0);
  const rows = query.Status?.State === 'SUCCEEDED' ? (await resultPage(service, id)).rows : [];
  return columns.map((_, at) => rows.flatMap((row) => row[at] || []));
}

/** Refuses to mix currencies, and to rank strings that stand for numbers or times unless `types` says that they are text. */
export async function checkGlueStrings(
  service: AthenaService,
  tables: CheckedTable[],
  statement: TrinoStatement,
  options: TableOptions,
): Promise<void> {
  const isOpen = (name: string): boolean => rankedBy(statement)(name) && requestFor(options, name)?.type !== 'VARCHAR';
  await mapAll(tables, PARALLEL_QUERIES, async (table) => {
    const { StorageDescriptor, PartitionKeys = [] } = table.definition;
    const priced = currenciesOf(
      statement,
      [...(StorageDescriptor?.Columns ?? []), ...PartitionKeys].map(({ Name }) => Name!),
    );
    const columns = [...table.strings].filter(
      ([name]) =>
        priced.some(([, currency]) => currency === name) ||
        isOpen(name) ||
        datesComparedWith(statement)(name).length > 0,
    );
    const unknown = columns.flatMap(([name, values]) => (values.length === 0 ? name : []));
    const sample = await sampleOf(service, table, unknown);
    const seen = columns.map(([name, values]): [string, string[]] => [
      name,
      [...new Set(sample[unknown.indexOf(name)] ?? values)],
    ]);
    for (const [name, values] of seen) checkDateLiterals(name, values, datesComparedWith(statement)(name));
    checkCurrencies(priced, (name) => new Map(seen).get(name) ?? []);
    const [column] = seen.find(([name, values]) => isOpen(name) && isMisranked(values)) ?? [];
    if (column === undefined) return;
    const message = `Glue declares ${quote(column)} of ${quote(table.table)} a string, so Athena would rank its values as text, with "9" above "1200".`;
    const hint = `CAST or parse it in sql. If it is text, pass types: ${JSON.stringify({ [column]: 'VARCHAR' })}.`;
    throw new ToolError('Unsupported', message, hint);
  });
}
