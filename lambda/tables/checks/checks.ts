// Checks of a statement against the values that it is about to read. They run on its own views, once those are fetched.
import type { QueryContext } from '../query/context.ts';
import type { LoadedTable } from '../query/loader.ts';
import { checkAccents } from './accents.ts';
import { checkEncodedTexts } from './encoded-texts.ts';
import { checkJoinedTotals } from './joined-totals.ts';
import { checkJsonPaths } from './json-paths.ts';
import { checkUnits } from './mixed-units.ts';
import { checkSnapshots } from './snapshots.ts';
import { checkUnpivots } from './unpivoted-totals.ts';

export async function checkValues(query: QueryContext, tables: LoadedTable[]): Promise<void> {
  const all = tables.map(({ table }) => table);
  await checkUnpivots(query);
  await checkAccents(query, all);
  for (const loaded of tables) {
    checkSnapshots(query.statement, loaded.table);
    await checkJoinedTotals(query, loaded, tables);
    await checkUnits(query, loaded.table, all);
    await checkEncodedTexts(query, loaded.table);
    await checkJsonPaths(query, loaded.table);
  }
}
