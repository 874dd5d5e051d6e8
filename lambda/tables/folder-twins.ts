// A file may have a column of its folder's name. If their values differ, such as the day of an event and of its delivery,
// a statement could mean either.
import { quote } from '../core/errors.ts';
import { isParquet } from '../formats/parquet/footer.ts';
import { readBounds } from '../formats/parquet/statistics.ts';
import { newName } from '../formats/rows/columns.ts';
import type { TableContext } from '../formats/rows/context.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import { groupBy, type Part, scanOf } from '../formats/rows/part.ts';
import { fold, list, unionOf } from '../sql/sql.ts';
import { folderName } from './partitions.ts';
import { columnIn, IN_FILE, type Table } from './table.ts';
import { DATE_ORDERS, dateOf, dayWords } from './types/spellings.ts';

/** The file's value is none of the folder's spellings. */
const IS_OTHER = `(lower(own) = lower(folder) OR TRY_CAST(own AS DOUBLE) = TRY_CAST(folder AS DOUBLE)
  OR list_contains(days, TRY_CAST(folder AS DATE))) IS NOT TRUE`;
/** It is of the folder's kind, and so no other word for the same, as January and 202601 are for 01. */
const IS_ALIKE = `TRY_CAST(own AS DOUBLE) + TRY_CAST(folder AS DOUBLE) IS NOT NULL AND strlen(own) < strlen(folder) + 3
  OR list_count(days) > 0 AND TRY_CAST(folder AS DATE) IS NOT NULL`;

/** Of Parquet, only the footers are looked at. */
async function differs(
  { session }: TableContext,
  { parts, partitions }: Table,
  name: string,
  named: ReadonlySet<string>,
): Promise<boolean> {
  const twin = name + IN_FILE;
  const foldersOf = (some: Part[]): string =>
    `${list(some.map(({ key }) => partitions.byKey.get(key)?.get(fold(name)) ?? null))}::VARCHAR[]`;
  const own = parts.filter((part) => columnIn(part, twin));
  const bounds = (await readBounds(session, own.filter(isParquet), [twin]))(twin);
  const ofFooters = (['min', 'max'] as const).map(
    (end) => `SELECT unnest(${list(bounds.map((one) => one[end] ?? null))}::VARCHAR[]) AS own,
      unnest(${foldersOf(bounds.map(({ part }) => part))}) AS folder`,
  );
  const ofRows = groupBy(
    own.filter((part) => !isParquet(part)),
    ({ layout }) => layout.id,
  ).map(
    (alike) => `SELECT (${columnIn(alike[0]!, twin)!.sql})::VARCHAR AS own,
      (${foldersOf(alike)})[file_index::BIGINT + 1] AS folder FROM ${scanOf(alike)}`,
  );
  const pairs = `SELECT DISTINCT * FROM (${unionOf([...ofFooters, ...ofRows])}) WHERE own <> folder`;
  // Mostly the two are equal, and reading dates is slow to plan.
  if (await session.value(`SELECT count(*) = 0 FROM (${pairs})`)) return false;
  const days = DATE_ORDERS.map((order) => dateOf('words', order));
  const folders = partitions.byKey.values().map((values) => fold(values.get(fold(name)) ?? name));
  return session.value(`SELECT count(*) > 0
    FROM (SELECT *, [${days.join()}] AS days FROM (SELECT *, ${dayWords('own')} AS words FROM (${pairs})))
    WHERE ${IS_OTHER} AND (${IS_ALIKE} OR list_contains(${list([...new Set([...folders, ...named])])}, lower(own)))`);
}

/** The folders that a statement names, and whose files have a column of that name. One that names both knows of the two. */
export function openTwins({ partitions, columns }: Table, options: TableOptions, named: ReadonlySet<string>): string[] {
  return partitions.columns
    .map(({ name }) => name)
    .filter((name) => columns.includes(name + IN_FILE) && newName(options, name) === undefined)
    .filter((name) => named.has(fold(name)) && !named.has(fold(name + IN_FILE)));
}

/** @param named The statement's folded names and strings. */
export async function twinDoubts(ctx: TableContext, table: Table, named: ReadonlySet<string>): Promise<TableDoubt[]> {
  const doubts: TableDoubt[] = [];
  for (const name of openTwins(table, ctx.options, named)) {
    if (!(await differs(ctx, table, name, named))) continue;
    doubts.push({
      kind: 'folder',
      message: `The folders and their files both have ${quote(name)}, with other values.`,
      readings: [
        { meaning: "The folder's value", arguments: { rename: { [name]: name } } },
        { meaning: "The file's own column", arguments: { rename: { [folderName(name)]: `${name}_folder` } } },
      ],
    });
  }
  return doubts;
}
