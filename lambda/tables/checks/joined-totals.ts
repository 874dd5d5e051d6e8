// Another table may list a total's name among its keys. Then a join asks for that row, as a literal would.
import { fold, identifier, list } from '../../sql/sql.ts';
import { type QueryContext, TotalsFound } from '../query/context.ts';
import type { LoadedTable } from '../query/loader.ts';

export async function checkJoinedTotals(
  { session, statement, joinedNames }: QueryContext,
  { table }: LoadedTable,
  all: LoadedTable[],
): Promise<void> {
  const names = all.flatMap((other) => (other.table === table ? [] : [...other.unsoughtTotals]));
  const keys = table.columns.filter((column) => statement.used?.has(fold(column)) ?? true);
  if (names.length === 0 || keys.length === 0) return;
  const texts = keys.map((key) => `lower(trim(${identifier(key)}::VARCHAR))`);
  const found = await session.tryRows<[string]>(`SELECT DISTINCT text
    FROM (SELECT unnest([${texts.join()}]) AS text FROM ${identifier(table.name)}) WHERE text IN ${list(names)}`);
  const added = (found ?? []).flat().filter((name) => !joinedNames.has(name));
  for (const name of added) joinedNames.add(name);
  if (added.length > 0) throw new TotalsFound();
}
