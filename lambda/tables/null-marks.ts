// A statement that searches for a file's way to write NULL, such as '' or a log's -1, would find nothing.
import type { TableContext } from '../formats/rows/context.ts';
import { groupBy, scanOf } from '../formats/rows/part.ts';
import { fold, literal, unionOf } from '../sql/sql.ts';
import { NULL_FOLDERS } from './partitions.ts';
import { readAsNull } from './statement-error.ts';
import { columnIn, type Table } from './table.ts';

/** Files that also have the mark as a value, as `""` beside an empty cell, tell the two apart. */
async function isReadAsNull(
  { session }: TableContext,
  { parts, partitions }: Table,
  name: string,
  mark: string,
): Promise<boolean> {
  if (NULL_FOLDERS.includes(mark) && partitions.byKey.values().some((own) => own.get(fold(name)) === null)) return true;
  const marked = parts.filter((part) => columnIn(part, name)?.nullMarks?.includes(mark));
  const scans = groupBy(marked, ({ layout }) => layout.id).map(
    (alike) => `SELECT (${columnIn(alike[0]!, name)!.sql})::VARCHAR AS text FROM ${scanOf(alike)}`,
  );
  if (scans.length === 0) return false;
  return session.value(
    `SELECT count(text) < count(*) AND count(*) FILTER (text = ${literal(mark)}) = 0 FROM (${unionOf(scans)})`,
  );
}

export async function checkNullMarks(
  ctx: TableContext,
  table: Table,
  soughtIn: (column: string) => string[],
): Promise<void> {
  for (const name of table.schema ? [] : table.columns)
    for (const mark of new Set(soughtIn(name)))
      if (await isReadAsNull(ctx, table, name, mark)) throw readAsNull(name, mark);
}
