// The entry of the process that reads a SQLite file. A view can run without end, and node:sqlite cannot be interrupted.
// This file is only ever imported dynamically, so the bundler makes it a file of its own.
import { isUtf8 } from 'node:buffer';
import type { DatabaseSync } from 'node:sqlite';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';

export const entry = import.meta.url;

const HEAP_LIMIT = 96 * 2 ** 20;
const WRITE_LENGTH = 65_536;

export interface SqliteTable {
  name: string;
  isView: boolean;
  /** The bytes of its pages. Only a listing has it. */
  size: number;
  /** The statement that made it. */
  sql: string;
}

/** One line of the output. A row is a JSON object instead. `invalid` names a column with text that is not Unicode. */
export type DumpEvent =
  | ['tables', SqliteTable[]]
  | ['table', table: SqliteTable, columns: string[], caseless: string[]]
  | ['invalid', column: string]
  | ['error', message: string]
  | ['end'];

/** A name is a table or view, `*` is every table, and nothing is the first. An empty name only lists them. */
export function chosenTables(all: SqliteTable[], member: string | undefined): SqliteTable[] {
  const stored = all.filter(({ isView }) => !isView);
  if (member === undefined) return stored.slice(0, 1);
  return member === '*' ? stored : all.filter(({ name }) => name.toLowerCase() === member.toLowerCase());
}

export interface DumpRequest {
  member: string | undefined;
  /** A blob that is UTF-8 comes as text. */
  isShown?: boolean;
}

function jsonOf(value: unknown, isShown = false): string {
  if (value instanceof Uint8Array)
    return JSON.stringify(Buffer.from(value).toString(isShown && isUtf8(value) ? 'utf8' : 'base64'));
  return typeof value === 'string' ? JSON.stringify(value) : String(value);
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A union has the collation of its first column. One that only the writer had, as Android's LOCALIZED, fails. */
function ignoresCase(database: DatabaseSync, table: string, column: string): boolean {
  const union = `SELECT ${quoted(column)} FROM ${quoted(table)} WHERE 0 UNION SELECT 'a' UNION SELECT 'A'`;
  try {
    return database.prepare(union).all().length === 1;
  } catch {
    return false;
  }
}

async function* dump(file: string, { member, isShown }: DumpRequest): AsyncGenerator<string> {
  const { DatabaseSync } = await import('node:sqlite');
  const event = (...parts: DumpEvent): string => `${JSON.stringify(parts)}\n`;
  try {
    // With `immutable`, SQLite looks for no journal beside the file.
    const database = new DatabaseSync(new URL('?immutable=1', pathToFileURL(file)), { readOnly: true });
    database.exec(`PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;
      PRAGMA hard_heap_limit = ${HEAP_LIMIT}`);
    const size = member === '' ? '(SELECT total(pgsize) FROM dbstat WHERE dbstat.name = own.name)' : '0';
    const listed =
      database.prepare(`SELECT name, own.type = 'view' AS isView, ${size} AS size, sql FROM sqlite_schema AS own
      JOIN pragma_table_list AS known USING (name) WHERE own.type IN ('table', 'view') AND known.type <> 'shadow'
      AND name NOT LIKE 'sqlite^_%' ESCAPE '^' ORDER BY own.rowid`);
    const tables = listed.all() as unknown as SqliteTable[];
    yield event('tables', tables);
    // Invalid bytes become U+FFFD on their way through JavaScript, and a stored U+FFFD stays as it is.
    database.function('decoded', (text) => text);
    const hasInvalidText = (table: string, column: string): unknown =>
      database
        .prepare(
          `SELECT 1 FROM ${table} WHERE iif(typeof(${column}) = 'text', hex(${column}) <> hex(decoded(${column})), 0)`,
        )
        .get();
    for (const table of chosenTables(tables, member)) {
      const select = database.prepare(`SELECT * FROM ${quoted(table.name)}`);
      select.setReadBigInts(true);
      select.setReturnArrays(true);
      const columns = select.columns().map(({ name }) => name);
      const keys = columns.map((name) => `${JSON.stringify(name)}:`);
      const unchecked = new Map(columns.map((name, index) => [name, index]));
      let text = event(
        'table',
        table,
        columns,
        columns.filter((name) => ignoresCase(database, table.name, name)),
      );
      for (const row of select.iterate() as Iterable<unknown> as Iterable<unknown[]>) {
        for (const [name, index] of unchecked) {
          const value = row[index];
          if (typeof value !== 'string' || !value.includes('\ufffd')) continue;
          unchecked.delete(name);
          if (hasInvalidText(quoted(table.name), quoted(name))) text += event('invalid', name);
        }
        text += `{${row.map((value, index) => keys[index] + jsonOf(value, isShown)).join()}}\n`;
        if (text.length < WRITE_LENGTH) continue;
        yield text;
        text = '';
      }
      yield text;
    }
    yield event('end');
  } catch (error) {
    yield event('error', (error as Error).message);
  }
}

if (import.meta.main) await pipeline(dump(process.argv[2]!, JSON.parse(process.argv[3]!)), process.stdout);
