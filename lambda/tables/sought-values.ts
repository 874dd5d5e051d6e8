// A statement that searches for a file's way to write NULL, such as '' or a log's -1, or for padding, would find nothing.
import { quote } from '../core/errors.ts';
import type { TableContext } from '../formats/rows/context.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import { groupBy, scanOf } from '../formats/rows/part.ts';
import { PADDING } from '../sql/sought-values.ts';
import { fold, literal, unionOf } from '../sql/sql.ts';
import type { Uses } from '../sql/uses.ts';
import { NULL_FOLDERS } from './partitions.ts';
import { readAsNull, StatementError } from './statement-error.ts';
import { columnIn, type Table } from './table.ts';
import { DASHES } from './types/respelt.ts';
import { doubtOf, requestFor } from './types/types.ts';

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

/** A log's `-` is NULL, so `agent NOT LIKE '%bot%'` would also leave out the requests without an agent. */
export function dashDoubts(
  { columns, parts }: Table,
  options: TableOptions,
  usesOf: (name: string) => Uses,
): TableDoubt[] {
  const choices = [
    { meaning: 'It is NULL, and fails the test', request: { type: 'VARCHAR' } },
    { meaning: 'It is the text "-"', request: { type: 'VARCHAR', unit: DASHES } },
  ];
  return columns.flatMap((name) => {
    const { excluded } = usesOf(name);
    if (excluded.length === 0 || excluded.some((text) => text === '-' || text === '') || requestFor(options, name))
      return [];
    const stored = parts.map((part) => columnIn(part, name));
    const hasDashes = stored.some((own) => own?.type === 'VARCHAR' && own.nullMarks?.includes('-'));
    return hasDashes ? doubtOf({ kind: 'null_words', cause: 'has "-" for no value', choices }, name) : [];
  });
}

export async function checkSoughtValues(
  ctx: TableContext,
  table: Table,
  soughtIn: (column: string) => string[],
): Promise<void> {
  for (const name of table.schema ? [] : table.columns) {
    for (const text of new Set(soughtIn(name))) {
      if (text === PADDING && table.parts.some((part) => columnIn(part, name)?.isTrimmed))
        throw new StatementError(
          `Spaces around the values of ${quote(name)} were removed.`,
          'Pass as_written to keep them.',
        );
      if (await isReadAsNull(ctx, table, name, text)) throw readAsNull(name, text);
    }
  }
}
