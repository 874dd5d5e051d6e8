// Athena counts a report's total as one more row. Totals are a habit of their writer, so a table's first and last files
// are searched for them.
import type { RunContext } from '../../core/context.ts';
import { ignoring, quote, ToolError } from '../../core/errors.ts';
import { KB, MB } from '../../core/limits.ts';
import { isObject, readBytes } from '../../core/objects.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { BARE_LABEL } from '../../formats/csv/total-signs.ts';
import { describeTable } from '../../tables/query/describe.ts';
import { isMarker } from '../../tables/sources/plain.ts';
import type { CheckedTable } from './catalog.ts';
import type { S3Folder } from './locations.ts';

const SAMPLE_SIZE = 2 * MB;
const TAIL_SIZE = 4 * KB;
const TAIL_LINES = 3;
/** Athena says itself what it cannot read, and reads formats that this server does not. */
const unreadable = ignoring(
  'Unsupported',
  'CorruptObject',
  'InvalidArgument',
  'NoSuchKey',
  'EntityTooLarge',
  'AccessDenied',
);

/** For a file that is too large to add up. */
async function endsWithLabel({ s3 }: RunContext, bucket: string, { key, size }: ObjectSummary): Promise<boolean> {
  const { body } = await s3.getObject({ bucket, key, range: { start: size - TAIL_SIZE, end: size } });
  const tail = String(await readBytes(body));
  const lines =
    tail.includes('\0') || tail.includes('\ufffd\ufffd') ? [] : tail.trimEnd().split('\n').slice(-TAIL_LINES);
  return lines.some((line) => /\d/.test(line) && BARE_LABEL.test(/^[\s\d,;|"]*([^,;|\t]*)/.exec(line)![1]!));
}

async function fileWithTotals(
  context: RunContext,
  folder: S3Folder,
  header_row: number | undefined,
): Promise<string | undefined> {
  const listed = (await context.s3.listObjects(folder)).entries.filter(isObject);
  const files = listed.filter(({ key, size }) => size > 0 && !isMarker(key, folder.prefix));
  const objects = [...new Set([...files.slice(0, 1), ...files.slice(-1)])];
  if (objects.length === 0) return undefined;
  const sampled = { objects, options: { header_row }, sampleSize: objects.length * SAMPLE_SIZE, rowCount: 1 };
  const [found] = (await describeTable({ ...folder, ...sampled }, context)).filesWithTotals;
  const large = header_row === undefined ? [] : objects.filter(({ size }) => size > SAMPLE_SIZE);
  for (const object of found ? [] : large) if (await endsWithLabel(context, folder.bucket, object)) return object.key;
  return found;
}

export async function checkGlueTotals(context: RunContext, tables: CheckedTable[]): Promise<void> {
  for (const { table, folders, definition } of tables) {
    const { Parameters: serde, SerializationLibrary = '' } = definition.StorageDescriptor?.SerdeInfo ?? {};
    const settings = { ...serde, ...definition.Parameters };
    const isLake = /iceberg|delta|hudi/i.test(`${settings.table_type} ${settings['spark.sql.sources.provider']}`);
    if (isLake || Number(settings['skip.footer.line.count']) > 0) continue;
    const isDelimited = /LazySimple|OpenCSV/.test(SerializationLibrary);
    const headerRow = isDelimited ? Number(settings['skip.header.line.count']) || 0 : undefined;
    for (const folder of new Set([...folders.slice(0, 1), ...folders.slice(-1)])) {
      const key = await fileWithTotals(context, folder, headerRow).catch(unreadable);
      if (key === undefined) continue;
      const message = `Some rows of ${quote(key)} may be totals, which Athena would count as data of ${quote(table)}.`;
      const hint = 'Query the folder with s3_query_objects, or pass totals: "keep" and leave them out in sql.';
      throw new ToolError('Unsupported', message, hint);
    }
  }
}
