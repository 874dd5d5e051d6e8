// The columns of a table, and their names across its parts.
import { quote, ToolError } from '../core/errors.ts';
import { fold } from '../sql/sql.ts';
import type { TableContext } from '../formats/rows/context.ts';
import { isExportTime, SHEET_COLUMN } from '../formats/rows/columns.ts';
import type { TableOptions } from '../formats/rows/options.ts';
import { type Column, groupBy, type Layout, type Part, type StoredColumn } from '../formats/rows/part.ts';
import type { Partitions } from './partitions.ts';
import { renamed } from './renaming.ts';

/** The object that a row came from. */
export const KEY_COLUMN = '_key';
/** The member of an archive that a row came from, when a table is made of many. */
export const MEMBER_COLUMN = '_member';

/** Ends the name of a file's column that a folder has too. */
export const IN_FILE = '_in_file';

export interface Table {
  name: string;
  /** The columns of their layouts have the table's names. */
  parts: Part[];
  partitions: Partitions;
  /** Set when the table's source declares its columns. */
  schema?: Column[] | undefined;
  /** In order: as declared, or else with the partitions last. */
  columns: string[];
  /** Set when of rows that are equal in these columns, only those of the last part count. */
  uniqueBy?: string[] | undefined;
  /** Those are all the values, so a row that one part has twice and the last once still counts twice. */
  isUniqueByAll?: boolean;
  /** The last column is `_key`, which no file has. */
  hasKeyColumn?: boolean | undefined;
}

/** macOS stores accents apart from their letters, which nobody types. */
const nameOf = (column: StoredColumn): string => column.name.normalize();

/** A name that is taken gets a number, and one that a folder has gets a suffix: the folder's is the one that prunes. */
function distinctNames(names: string[], folders: ReadonlyMap<string, unknown>): string[] {
  const written = new Set(names.map(fold));
  const taken = new Set(folders.keys());
  return names.map((name) => {
    let free = folders.has(fold(name)) ? name + IN_FILE : name;
    for (let count = 2; taken.has(fold(free)) || (free !== name && written.has(fold(free))); count++)
      free = `${name}_${count}`;
    taken.add(fold(free));
    return free;
  });
}

/** What files call the second of two names that differ only in case. It keeps that name in files that lack the first. */
function caseTwins(parts: Part[]): Map<string, string> {
  const headers = [...new Set(parts.map(({ layout }) => layout))].map(({ columns }) => [
    ...new Set(columns.map(nameOf)),
  ]);
  const twins = new Set(headers.flatMap((own) => groupBy(own, fold).flatMap(([, twin]) => (twin ? fold(twin) : []))));
  const names = [...new Set(headers.flat())].filter((name) => twins.has(fold(name)));
  return new Map(distinctNames(names, new Map()).map((own, at) => [names[at]!, own]));
}

/** The parts with other columns. Those of one layout and the same partition columns still share a layout. */
export function mapColumns(
  { parts, partitions }: Pick<Table, 'parts' | 'partitions'>,
  change: (columns: StoredColumn[], folders: ReadonlyMap<string, unknown>, key: string) => StoredColumn[],
): Part[] {
  const layouts = new Map<string, Layout>();
  return parts.map((part) => {
    const { key, layout } = part;
    const folders = partitions.byKey.get(key) ?? new Map<string, unknown>();
    const id = [layout.id, ...folders.keys()].join('/');
    if (!layouts.has(id)) layouts.set(id, { ...layout, id, columns: change(layout.columns, folders, key) });
    return { ...part, layout: layouts.get(id)! };
  });
}

function declaredColumn({ name, type }: Column, stored: StoredColumn[]): StoredColumn {
  const own = stored.findLast((column) => fold(column.name) === fold(name));
  return { name, type, sql: own?.type === type ? own.sql : `CAST(${own?.sql ?? 'NULL'} AS ${type})` };
}

function uniqueColumns({ unique_by, duplicates }: TableOptions, columns: string[]): string[] | undefined {
  const values = columns.filter((name) => name !== MEMBER_COLUMN && name !== SHEET_COLUMN && !isExportTime(name));
  const keys = unique_by?.map((key) => {
    const column = columns.find((name) => fold(name) === fold(key));
    if (column !== undefined) return column;
    throw new ToolError(
      'InvalidArgument',
      `unique_by names ${quote(key)}, which is no column.`,
      'Without sql, the call shows the columns.',
    );
  });
  return keys ?? (duplicates === 'skip' ? values : undefined);
}

export function assembleTable(
  { notes, options }: TableContext,
  given: Pick<Table, 'name' | 'parts' | 'partitions' | 'schema'>,
): Table {
  const { name, partitions, schema } = given;
  if (schema) {
    const message = 'rename, unique_by and duplicates are not for a table that declares its columns.';
    if (options.rename || options.unique_by || options.duplicates === 'skip')
      throw new ToolError('InvalidArgument', message, 'Use AS or DISTINCT in sql.');
    const parts = mapColumns(given, (stored, folders) =>
      schema.flatMap((column) => (folders.has(fold(column.name)) ? [] : declaredColumn(column, stored))),
    );
    return { name, parts, partitions, schema, columns: schema.map((column) => column.name) };
  }
  if (given.parts.length === 0) {
    const message = `The table ${quote(name)} has no columns: its objects are empty.`;
    throw new ToolError('Unsupported', message, 'Check them with s3_read_object.');
  }
  const spellings = new Map(partitions.columns.map((folder) => [fold(folder.name), folder.name]));
  const named = options.rename ? mapColumns(given, (stored) => renamed(stored, options)) : given.parts;
  const twins = caseTwins(named);
  const parts = mapColumns({ parts: named, partitions }, (stored, folders, key) =>
    distinctNames(
      stored.map(nameOf).map((one) => twins.get(one) ?? one),
      folders,
    ).map((own, index) => {
      const written = nameOf(stored[index]!);
      if (own !== written)
        notes.add(
          `The column ${quote(written)} is called ${quote(own)}, because a folder or another column has its name.`,
          key,
        );
      if (!spellings.has(fold(own))) spellings.set(fold(own), own);
      return {
        ...stored[index]!,
        name: spellings.get(fold(own))!,
        isRepeat: own !== written || stored[index]!.isRepeat,
      };
    }),
  );
  const all = [...spellings.values()];
  const member = parts.some((part) => part.member) && !spellings.has(MEMBER_COLUMN) ? [MEMBER_COLUMN] : [];
  const columns = [...all.slice(partitions.columns.length), ...all.slice(0, partitions.columns.length), ...member];
  return {
    name,
    parts,
    partitions,
    columns,
    uniqueBy: uniqueColumns(options, columns),
    isUniqueByAll: !options.unique_by,
  };
}

/** The names of the columns that a part's own object has. */
export function namesIn({ ownColumns, layout }: Part): string[] {
  return ownColumns ?? layout.columns.map(({ name }) => name);
}

export function columnIn({ layout }: Part, name: string): StoredColumn | undefined {
  return layout.columns.find((column) => column.name === name);
}

/** The SQL of some columns over a part's scan, and empty for those that it lacks. */
export function storedSql(part: Part, names: Iterable<string>): Map<string, string> {
  return new Map([...names].map((name) => [name, columnIn(part, name)?.sql ?? '']));
}

/** The types that each column has in its files, with `text` for those that state none. */
export function storedTypes({ columns, parts }: Table): Map<string, Set<string>> {
  const types = new Map(columns.map((name) => [name, new Set<string>()]));
  for (const layout of new Set(parts.map((part) => part.layout)))
    for (const { name, type = 'text' } of layout.columns) types.get(name)!.add(type);
  return types;
}
