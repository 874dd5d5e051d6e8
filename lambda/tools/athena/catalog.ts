// The Glue tables behind a statement, held to the caller's rules before Athena reads any.
import { GetTableCommand, paginateGetPartitions, paginateGetTables, type Table } from '@aws-sdk/client-glue';
import * as z from 'zod';
import { mapAll } from '../../core/concurrency.ts';
import type { RunContext } from '../../core/context.ts';
import { clip, quote, ToolError } from '../../core/errors.ts';
import { areReadable, type S3Folder, parseFolder, parseLocation, urlOf } from './locations.ts';
import { SCRATCH_TABLE } from './scratch.ts';
import { hasName, type AthenaService, type AthenaSettings, withService } from './service.ts';
import { inspectTrinoStatement, type TrinoStatement } from './statement.ts';

const MAX_TABLE_NAMES = 200;
const MAX_PARTITIONS = 200_000;
const PARALLEL_DATABASES = 8;
const CATALOG = 'awsdatacatalog';
const MAX_TABLE_LIST_LENGTH = 3000;

const viewDefinition = z.object({
  originalSql: z.string(),
  catalog: z.string().nullish(),
  schema: z.string().nullish(),
});

interface TableName {
  database: string;
  table: string;
}

export interface CheckedTable extends TableName {
  /** Its string columns. Those that partition it have their values. */
  strings: Map<string, string[]>;
  /** Its own folder, or those of its partitions. */
  folders: S3Folder[];
  definition: Table;
}

function listedDatabases({ settings: { databases } }: AthenaService): string {
  return databases.length > 0
    ? `Use one of: ${databases.join(', ')}.`
    : 'Give bucket and prefix, and query the table data.';
}

function checkDatabase(service: AthenaService, database: string): void {
  if (service.settings.databases.includes(database)) return;
  throw new ToolError('AccessDenied', `You may not use the database ${quote(database)}.`, listedDatabases(service));
}

/** Absent for a bare name with no database. Athena looks for that among the scratch tables, so it must not be one. */
function resolve(service: AthenaService, parts: string[], current: string | undefined): TableName | undefined {
  const [table, database = current, catalog = CATALOG, ...more] = parts.toReversed();
  if (catalog !== CATALOG || more.length > 0)
    throw new ToolError('AccessDenied', `You may not use ${quote(parts.join('.'))}.`, listedDatabases(service));
  if (table!.includes('$')) {
    const message = `Metadata tables such as ${quote(table!)} cannot be used.`;
    throw new ToolError('Unsupported', message, 'Query the table itself.');
  }
  if (database === undefined && !SCRATCH_TABLE.test(table!)) return undefined;
  if (database === undefined)
    throw new ToolError('AccessDenied', `You may not use ${quote(table!)}.`, listedDatabases(service));
  checkDatabase(service, database);
  return { database, table: table! };
}

function unsupported({ Name = '' }: Table, reason: string): ToolError {
  const message = `The table ${quote(Name)} ${reason}, so what it reads cannot be checked against the rules.`;
  return new ToolError('Unsupported', message, 'Query its files, with bucket and prefix.');
}

function parseView(view: Table): z.output<typeof viewDefinition> {
  const [, encoded] = /^\/\* Presto View: ([\w+/=]+) \*\/$/.exec(view.ViewOriginalText ?? '') ?? [];
  const definition = encoded && viewDefinition.safeParse(JSON.parse(Buffer.from(encoded, 'base64').toString())).data;
  // A multi-dialect view runs with its definer's permissions.
  if (!definition || view.IsMultiDialectView) throw unsupported(view, 'is a view that Athena did not define');
  return definition;
}

/** What the table itself says of where its files are. */
function ownLocations(table: Table): (S3Folder | undefined)[] {
  const { Parameters: parameters = {}, StorageDescriptor: { Location: folder, InputFormat = '' } = {} } = table;
  if (table.TargetTable || table.FederatedTable) throw unsupported(table, 'is a link to another catalog');
  if (/Symlink/.test(InputFormat)) throw unsupported(table, 'takes its files from symlink manifests');
  const { metadata_location: metadata, 'storage.location.template': template } = parameters;
  const deltaPath = table.StorageDescriptor?.SerdeInfo?.Parameters?.path;
  // Spark registers a Delta table with a location that is never read.
  const folders = [folder?.endsWith('__PLACEHOLDER__') ? undefined : folder, deltaPath].filter(Boolean) as string[];
  const found = [
    ...folders.map(parseFolder),
    ...(metadata ? [parseLocation(metadata)] : []),
    ...(template ? [parseProjection(template)] : []),
  ];
  return found.length > 0 ? found : [undefined];
}

/** Projected partitions lie under the fixed start of their template, unless a value is part of the bucket's name. */
function parseProjection(template: string): S3Folder | undefined {
  const [fixed = '', ...variable] = template.split('${');
  if (variable.length === 0) return parseFolder(fixed);
  return /^\w+:\/\/[^/]+\//.test(fixed) ? parseLocation(fixed) : undefined;
}

async function partitionsOf(
  { glue, options }: AthenaService,
  name: TableName,
  table: Table,
): Promise<{ url: string; values: string[] }[]> {
  if (!table.PartitionKeys?.length) return [];
  const request = { DatabaseName: name.database, TableName: name.table, ExcludeColumnSchema: true };
  const found = [];
  for await (const { Partitions = [] } of paginateGetPartitions({ client: glue, pageSize: 1000 }, request, options)) {
    for (const { StorageDescriptor: storage, Values: values = [] } of Partitions) {
      if (/Symlink/.test(storage?.InputFormat ?? ''))
        throw unsupported(table, 'takes its files from symlink manifests');
      found.push({ url: storage?.Location ?? '', values });
    }
    if (found.length > MAX_PARTITIONS) {
      const message = `The table ${quote(name.table)} has more than the ${MAX_PARTITIONS} partitions that can be checked.`;
      throw new ToolError('EntityTooLarge', message, 'Query a part of its files, with bucket and prefix.');
    }
  }
  return found;
}

async function findTable({ glue, options }: AthenaService, { database, table }: TableName): Promise<Table | undefined> {
  try {
    return (await glue.send(new GetTableCommand({ DatabaseName: database, Name: table }), options)).Table;
  } catch (error) {
    if (hasName(error, 'EntityNotFoundException')) return undefined;
    throw error;
  }
}

/**
 * Refuses unless the caller may read all of every table and partition behind a statement, views included. Gives
 * those tables.
 *
 * @param ownTable A name that the call itself defines.
 */
export async function checkTables(
  service: AthenaService,
  { tableNames, bareTableNames }: TrinoStatement,
  database: string | undefined,
  ownTable: string | undefined,
): Promise<CheckedTable[]> {
  const bare = bareTableNames.find((name) => name !== ownTable);
  if (database !== undefined) checkDatabase(service, database);
  else if (bare !== undefined) {
    const hint = `Write DATABASE.TABLE, or pass database. ${listedDatabases(service)}`;
    throw new ToolError('QueryError', `The table ${quote(bare)} has no database.`, hint);
  }
  const names = tableNames.filter((parts) => parts.join('.') !== ownTable);
  const seen = new Set<string>();
  const checked: CheckedTable[] = [];

  async function visit(name: TableName | undefined, shownAs = name?.table): Promise<void> {
    if (!name || seen.has(JSON.stringify(name))) return;
    if (seen.add(JSON.stringify(name)).size > MAX_TABLE_NAMES)
      throw new ToolError('EntityTooLarge', `The statement names more than ${MAX_TABLE_NAMES} tables.`, 'Split it.');
    const table = await findTable(service, name);
    if (!table) return;
    if (table.TableType === 'VIRTUAL_VIEW' || table.ViewOriginalText) {
      const { originalSql, catalog, schema } = parseView(table);
      if ((catalog?.toLowerCase() ?? CATALOG) !== CATALOG) throw unsupported(table, 'is a view of another catalog');
      for (const parts of inspectTrinoStatement(originalSql).tableNames)
        await visit(resolve(service, parts, schema ?? name.database), shownAs);
      return;
    }
    const partitions = await partitionsOf(service, name, table);
    const found = [...ownLocations(table), ...partitions.map(({ url }) => parseFolder(url))];
    const locations = found.filter((location) => location !== undefined);
    if (found.includes(undefined) || !(await areReadable(service.context, locations))) {
      const message = `You may not read all the files behind the table ${quote(shownAs!)}.`;
      throw new ToolError('AccessDenied', message, 'Query another table, or a folder that you may read in full.');
    }
    const columns = [...(table.PartitionKeys ?? []), ...(table.StorageDescriptor?.Columns ?? [])];
    const strings = columns.flatMap(({ Name = '', Type = '' }, at): [string, string[]][] =>
      /^(string|(var)?char)/i.test(Type) ? [[Name, partitions.flatMap(({ values }) => values[at] ?? [])]] : [],
    );
    const folders = partitions.length > 0 ? locations.slice(-partitions.length) : locations.slice(0, 1);
    checked.push({ ...name, strings: new Map(strings), folders, definition: table });
  }

  for (const name of names.map((parts) => resolve(service, parts, database))) await visit(name);
  return checked;
}

async function* tablesIn({ glue, options }: AthenaService, DatabaseName: string): AsyncGenerator<Table> {
  for await (const { TableList = [] } of paginateGetTables({ client: glue }, { DatabaseName }, options))
    yield* TableList;
}

/** For a hint: the views of a database, and the tables whose folder the caller may read. */
export async function describeDatabase(service: AthenaService, database: string | undefined): Promise<string> {
  if (database === undefined) return `Name a database. ${listedDatabases(service)}`;
  const names: string[] = [];
  for await (const { Name = '', TableType, StorageDescriptor } of tablesIn(service, database)) {
    const folder = parseFolder(StorageDescriptor?.Location ?? '');
    const isReadable = folder && service.context.s3.allows('read', { bucket: folder.bucket, key: folder.prefix });
    if (isReadable || TableType === 'VIRTUAL_VIEW') names.push(quote(Name));
    if (names.join().length > MAX_TABLE_LIST_LENGTH) break;
  }
  return `Tables of ${database}: ${clip(names.join(', '), MAX_TABLE_LIST_LENGTH) || 'none'}.`;
}

/** The Iceberg metadata files in a folder that tables of the tenant's databases point at. */
export function currentMetadataKeys(
  settings: AthenaSettings,
  context: RunContext,
  folder: S3Folder,
): Promise<string[]> {
  return withService(settings, context, async (service) => {
    const tables = await mapAll(settings.databases, PARALLEL_DATABASES, (database) =>
      Array.fromAsync(tablesIn(service, database), ({ Parameters }) =>
        parseLocation(Parameters?.metadata_location ?? ''),
      ).catch((error: unknown) => (hasName(error, 'EntityNotFoundException') ? [] : Promise.reject(error))),
    );
    const inFolder = tables.flat().filter((file) => file && urlOf(file).startsWith(urlOf(folder)));
    return [...new Set(inFolder.map((file) => file!.prefix))];
  });
}
