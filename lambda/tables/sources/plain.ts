// The table when no source claims the location: the objects that are there, less those that are not its data.
import { quote, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { counted } from '../../formats/rows/notes.ts';
import type { KeyHistory } from '../../store/listing/history.ts';
import { parseTime } from '../../store/listing/times.ts';
import { isKeptByName } from './exclusions.ts';
import { refuseHiddenTables, refuseTableFiles } from './lake/dead-files.ts';
import { type LakeFormat, rootOf } from './lake/roots.ts';
import { addListed, pagesOf } from './location.ts';
import type { ListedObject, SourceContext, TableFiles, TableLocation } from './source.ts';
import { withoutStrays } from './stray-files.ts';

/** The logs and manifests of Spark's streams and Redshift's UNLOAD, and the names that those writers give their files. */
const WRITE_LOG = /(^|\/)_spark_metadata\/\d+(\.compact)?$|manifest$/;
const LOGGED_FILE = /(^|\/)part-\d+-[\da-f]{8}-[^/]*$|\d{4}_part_\d+[^/]*$/;
/** As Databricks leaves beside its files. */
const JOB_MARKER = /(^|\/)_(started_|committed_(vacuum)?)\d+$/;

/** What writers leave beside their data: `_SUCCESS`, `_metadata`, `.crc` files, `_temporary/` and the like. */
export function isMarker(key: string, prefix: string): boolean {
  const segments = key.slice(prefix.lastIndexOf('/') + 1).split('/');
  const name = segments.pop()!;
  if (name === '' || /^(\.|~\$|README)|\.(crc|metadata)$|_\$folder\$$/.test(name)) return true;
  if (name.startsWith('_') && !/\.(csv|tsv|jsonl|ndjson|parquet|xlsx)(\.|$)/i.test(name)) return true;
  return segments.some((folder) => /^[_.][^=]*$/.test(folder));
}

function nothingSelected(location: TableLocation): ToolError {
  const { bucket, key, prefix = '', glob, asOf, hasTimes } = location;
  const conditions = [
    `No object with data ${asOf === undefined ? 'is' : 'was then'} under ${describeKey({ bucket, key: key ?? prefix })}`,
    glob && `matches ${quote(glob)}`,
    hasTimes && 'was modified in that time',
  ];
  const hint = 'Check the prefix, glob and exclude with s3_find_objects.';
  return new ToolError('NoSuchKey', `${conditions.filter(Boolean).join(' and ')}.`, hint);
}

/** The files are in key order, and there is at least one. */
export async function plainFiles(ctx: SourceContext): Promise<TableFiles> {
  const { location } = ctx;
  const { bucket, key, prefix = '', format, asOf } = location;
  const selected: ListedObject[] = [];
  const writeLogs: ListedObject[] = [];
  const jobMarkers: ListedObject[] = [];
  const lakes = new Map<string, LakeFormat>();
  const pages = asOf === undefined ? pagesOf(ctx) : [await listPast(ctx)];
  for await (const objects of pages) {
    for (const root of objects.flatMap((object) => rootOf(object.key) ?? [])) lakes.set(root.prefix, root.format);
    writeLogs.push(...objects.filter((object) => WRITE_LOG.test(object.key)));
    jobMarkers.push(...objects.filter((object) => JOB_MARKER.test(object.key)));
    addListed(selected, location.narrow(objects));
  }
  const { markers = [], data = [] } = Object.groupBy(
    selected.filter(({ size }) => key !== undefined || size > 0),
    (object) =>
      key === undefined && isMarker(object.key, prefix) && !isKeptByName(ctx.options, object.key) ? 'markers' : 'data',
  );
  if (markers[0])
    ctx.notes.add(`Ignored ${counted(markers.length, 'marker or hidden file')}, such as ${quote(markers[0].key)}.`);

  let table: TableFiles = { files: data.map((object) => ({ ...object, bucket, format })) };
  if (key === undefined && format === undefined) {
    refuseTableFiles(lakes, data);
    await refuseHiddenTables(ctx, data, markers);
  }
  if (key === undefined && format !== 'lines') {
    if (writeLogs.length > 0 || data.some((object) => LOGGED_FILE.test(object.key)))
      table = await (await import('./write-logs.ts')).committedFiles(ctx, table.files, selected, writeLogs);
    if (jobMarkers.length > 0)
      table = await (await import('./databricks-commits.ts')).withoutUncommitted(ctx, table, jobMarkers);
    table.files = withoutStrays(ctx, table.files, markers);
  }
  if (table.files.length === 0) throw nothingSelected(location);
  return table;
}

/** For `as_of`: the versions that were current at that time. */
async function listPast({ location, context: { s3 } }: SourceContext): Promise<ListedObject[]> {
  const { bucket, key, start, asOf = '' } = location;
  const time = parseTime(asOf);
  if (Number.isNaN(time)) {
    const message = `as_of must be an ISO time for plain files, and ${quote(asOf)} is not one.`;
    throw new ToolError('InvalidArgument', message, 'Only Delta Lake and Iceberg tables have numbered versions.');
  }
  const { checkVersioning, listHistories, versionAt } = await import('../../store/listing/history.ts');
  const handle = { s3, bucket, key: start };
  await checkVersioning(handle);
  const all: KeyHistory[] = [];
  for await (const { objects } of listHistories(handle, time)) addListed(all, objects);
  // The folder that the prefix names may be gone by now.
  const inFolder = key === undefined ? all.filter((history) => history.key.startsWith(`${start}/`)) : [];
  const histories = inFolder.length > 0 ? inFolder : all;
  // An unknown past matters only in a selected file.
  for (const history of location.narrow(histories)) versionAt({ ...handle, key: history.key }, history, time);
  return histories.flatMap(({ past }) => (past && !past.isDeleteMarker ? past : []));
}
