// A folder as a table for Athena, with the columns and partitions that s3_query_objects finds in it.
import { openObject } from '../../../formats/bytes/object-source.ts';
import type { RunContext } from '../../../core/context.ts';
import { clip, quote } from '../../../core/errors.ts';
import { KB } from '../../../core/limits.ts';
import { isObject } from '../../../core/objects.ts';
import { fold, identifier } from '../../../sql/sql.ts';
import { isParquet } from '../../../formats/parquet/footer.ts';
import { openContent } from '../../../formats/content.ts';
import { type Description, describeTable } from '../../../tables/query/describe.ts';
import type { Column } from '../../../formats/rows/part.ts';
import { folderDoubts, folderPartitions, NO_VALUE, type Partitions } from '../../../tables/partitions.ts';
import { castSql, requestFor } from '../../../tables/types/types.ts';
import { type S3Folder, urlOf } from '../locations.ts';
import type { TableDoubt } from '../../../formats/rows/options.ts';
import { ambiguous } from '../../../tables/doubts.ts';
import { datesComparedWith } from '../literals.ts';
import { currenciesOf } from '../currencies.ts';
import { rankedBy } from '../ranking.ts';
import { mayRead, type TrinoStatement } from '../statement.ts';
import { type FileLayout, type FolderReading, type GlueDefinition, notForAthena } from './definition.ts';
import { defineLake } from './lakes.ts';
import { listFolder } from './listing.ts';
import { LOG_FORMATS, logLayout } from './logs.ts';
import { parquetLayout } from './parquet.ts';
import { csvLayout, jsonLayout } from './records.ts';
import { checkSample, keepsText } from './sample-checks.ts';

const HEAD_SIZE = 64 * KB;
const SAMPLED_ROWS = 1000;

function layoutOf(
  sample: Description,
  head: string,
  { options }: FolderReading,
  statement: TrinoStatement,
  isAll: boolean,
): FileLayout {
  const { format, parts, rows, partitions } = sample;
  const columns = sample.columns
    .map((column, index) => ({
      ...column,
      values: rows.map((row) => row[index]),
      isRanked: rankedBy(statement)(column.name),
    }))
    .filter(({ name }) => !partitions.includes(name));
  if (parts.every(isParquet)) {
    if (columns.some(({ name, type }) => requestFor(options, name) && !keepsText(options, name, type)))
      throw notForAthena('it reads Parquet with the stored types', 'Use CAST in place of types. ');
    if (sample.filesWithTotals.length > 0 && options.totals !== 'keep')
      throw notForAthena('some rows may be totals', 'If they are data, pass totals: "keep". ');
    return parquetLayout(columns, parts, (column) => !options.time_precision && mayRead(statement, column), isAll);
  }
  if (LOG_FORMATS.includes(format)) return logLayout(format, columns);
  if (format === 'json') return jsonLayout(columns, options);
  if (format === 'cloudtrail') return jsonLayout(columns, options, 'Records');
  if (format !== 'csv') throw notForAthena(`its format is ${quote(format)}`);
  const [delimiter = ',', other] = new Set(parts.map(({ layout }) => layout.delimiter));
  if (other) throw notForAthena('its files have different delimiters');
  return csvLayout(columns, delimiter, head, options);
}

/** Each run is billed, so a doubt that the statement may depend on is asked about without trying its readings. */
function checkSettled(
  doubts: TableDoubt[],
  reading: FolderReading,
  statement: TrinoStatement,
  context: RunContext,
): void {
  const doubt = doubts
    .filter(({ kind, hasDefault, column = '' }) => !hasDefault && (kind !== 'order' || rankedBy(statement)(column)))
    .find(
      ({ column }) => column === undefined || mayRead(statement, column.split('.')[0]!) || mayRead(statement, column),
    );
  if (!doubt) return;
  const choices = doubt.readings.filter((choice) => reading.canTake(choice.arguments));
  if (choices.length === doubt.readings.length) throw ambiguous(doubt, choices, context.replyLimit);
  const remedies = choices.map((choice) => `${choice.meaning}: pass ${clip(JSON.stringify(choice.arguments), 500)}. `);
  throw notForAthena(doubt.message.replace(/\.$/, ''), remedies.join(''));
}

/** Each folder is a Glue partition. Its number is a key too, since two folders can have the same values. */
function gluePartitions(
  { bucket, prefix }: S3Folder,
  { columns: keys, byKey }: Partitions,
): GlueDefinition['partitions'] {
  if (keys.length === 0) return undefined;
  const folders = [...byKey.keys()];
  const sorted = folders.toSorted();
  const outer = sorted.find((folder, index) => sorted[index + 1]?.startsWith(folder));
  if (outer !== undefined) throw notForAthena(`${quote(outer || prefix)} holds both objects and partition folders`);
  function valueOf(folder: string, { name, type }: Column): string {
    const value = byKey.get(folder)!.get(fold(name));
    // Trino casts no time with a T.
    return (type === 'TIMESTAMP' ? value?.replace('T', ' ') : value) ?? NO_VALUE;
  }
  return folders.map((folder, index) => ({
    url: urlOf({ bucket, prefix: folder.length > prefix.length ? folder : prefix }),
    values: [...keys.map((key) => valueOf(folder, key)), String(index)],
  }));
}

async function defineFiles(
  folder: S3Folder,
  reading: FolderReading,
  statement: TrinoStatement,
  first: Description,
  context: RunContext,
): Promise<GlueDefinition> {
  const { format, options } = reading;
  const { samples, objectCount, folders, doubts } = await listFolder(folder, options, context);
  const sampleSize = samples.length * HEAD_SIZE;
  const sampled = { objects: samples, sampleSize, rowCount: SAMPLED_ROWS, isRanked: true };
  // Glue needs the types that Parquet files store, whatever `types` says of them.
  const isFolder = (name: string): boolean => first.partitions.map(fold).includes(fold(name));
  const types = Object.entries(options.types ?? {}).filter(([name]) => first.format !== 'parquet' || isFolder(name));
  const sample = await describeTable(
    { ...folder, format, options: { ...options, types: Object.fromEntries(types) }, ...sampled },
    context,
  );
  const values = folderPartitions(folders);
  checkSettled(
    [...doubts, ...sample.doubts, ...folderDoubts(values, options, () => true)],
    reading,
    statement,
    context,
  );

  checkSample(sample, options, statement);

  const keys = values.columns.map(({ name, type }) => ({ name, request: requestFor(options, name) ?? { type } }));
  if (keys.some(({ request }) => request.unit)) throw notForAthena('it has no ranks', 'Parse the folders in sql. ');
  const partitions = gluePartitions(folder, values);
  const { head } = await openContent(
    await openObject(context, { ...samples[0]!, bucket: folder.bucket }, { window: HEAD_SIZE }),
  );
  const layout = layoutOf(sample, head.toString(), reading, statement, samples.length === objectCount);
  const keyNames = keys.map((_, index) => `folder_value_${index}`);
  const columns = [
    ...layout.columns,
    ...keys.map(({ name, request }, index) => ({ name, sql: castSql(keyNames[index]!, request) })),
  ];
  // As text, because Glue cannot filter a typed key that holds the word for no value.
  const PartitionKeys = (partitions ? [...keyNames, 'folder_number'] : []).map((Name) => ({ Name, Type: 'string' }));
  return {
    format: sample.format,
    table: { StorageDescriptor: { ...layout.storage, Location: urlOf(folder) }, PartitionKeys },
    partitions,
    select(table, isNeeded) {
      const needed = columns.filter(({ name }, index) => index === 0 || isNeeded(name));
      return `SELECT ${needed.map(({ name, sql }) => `${sql} AS ${identifier(name)}`).join(', ')} FROM ${layout.from(table)}`;
    },
    notes: [`Columns and types come from the beginning of ${samples.length} objects.`, ...(layout.notes ?? [])],
  };
}

export async function defineTable(
  folder: S3Folder,
  reading: FolderReading,
  statement: TrinoStatement,
  context: RunContext,
): Promise<GlueDefinition> {
  const { format, options } = reading;
  // The first page shows whether a log or a manifest says which files count.
  const objects = (await context.s3.listObjects(folder)).entries.filter(isObject);
  const request = { ...folder, format, options, objects, sampleSize: HEAD_SIZE };
  const first = await describeTable(request, context);
  const { lake, writeLog, format: source } = first.table;
  if (writeLog) throw notForAthena(`it would not keep to the files that ${quote(writeLog)} names`);
  if (!lake && source) throw notForAthena(`its format is ${quote(source)}`);
  if (!lake) return defineFiles(folder, reading, statement, first, context);
  checkSettled(first.doubts, reading, statement, context);
  const definition = defineLake(folder, first);
  const names = first.columns.map(({ name }) => name);
  const isChecked = (name: string): boolean =>
    rankedBy(statement)(name) || datesComparedWith(statement)(name).length > 0;
  if (names.some(isChecked) || currenciesOf(statement, names).length > 0)
    checkSample(await describeTable({ ...request, isRanked: true }, context), options, statement);
  return definition;
}
