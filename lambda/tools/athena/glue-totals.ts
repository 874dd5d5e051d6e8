// Athena counts a report's total as one more row. Totals are a habit of their writer, so a sample of a table's files is
// searched for them.
import { mapAll } from '../../core/concurrency.ts';
import type { RunContext } from '../../core/context.ts';
import { ignoring, quote, ToolError } from '../../core/errors.ts';
import { commonStart, compareKeys } from '../../core/keys.ts';
import { KB, MB } from '../../core/limits.ts';
import { isObject, readBytes } from '../../core/objects.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { BARE_LABEL } from '../../formats/totals/signs.ts';
import { PARALLEL_REQUESTS } from '../../formats/rows/fetching.ts';
import { describeTable } from '../../tables/query/describe.ts';
import { folderOf } from '../../tables/sources/location.ts';
import { isMarker } from '../../tables/sources/plain.ts';
import type { CheckedTable } from './catalog.ts';
import type { S3Folder } from './locations.ts';

const SAMPLED_FILES = 32;
const SAMPLE_SIZE = 16 * MB;
const TAIL_SIZE = 4 * KB;
const TAIL_LINES = 3;
/** The last lines tell the mean of a column only to within this factor. */
const SPREAD = 4;
/** Athena says itself what it cannot read, and reads formats that this server does not. */
const unreadable = ignoring(
  'Unsupported',
  'CorruptObject',
  'InvalidArgument',
  'NoSuchKey',
  'EntityTooLarge',
  'AccessDenied',
);

/** Whether a file's last line has a number of about the size that its column would add up to. */
function endsWithSum(lines: string[], lineCount: number): boolean {
  const [last = [], ...above] = lines
    .map((line) =>
      line
        .replaceAll('"', '')
        .split(/[,;|\t]/)
        .map(Number),
    )
    .reverse();
  return last.some((amount, at) => {
    const mean = above.reduce((sum, row) => sum + (row[at] ?? Number.NaN), 0) / above.length;
    const share = amount / (mean * lineCount);
    return above.length > TAIL_LINES && share > 1 / SPREAD && share < SPREAD;
  });
}

/** For a file that is too large to add up. */
async function endsWithTotal({ s3 }: RunContext, bucket: string, { key, size }: ObjectSummary): Promise<boolean> {
  const { body } = await s3.getObject({ bucket, key, range: { start: size - TAIL_SIZE, end: size } });
  const tail = String(await readBytes(body));
  const lines = tail.includes('\0') || tail.includes('\ufffd\ufffd') ? [] : tail.trimEnd().split('\n').slice(1);
  const isLabelled = (line: string): boolean =>
    /\d/.test(line) && BARE_LABEL.test(/^[\s\d,;|"]*([^,;|\t]*)/.exec(line)![1]!);
  return lines.slice(-TAIL_LINES).some(isLabelled) || endsWithSum(lines, (lines.length * size) / TAIL_SIZE);
}

/** All of few, and otherwise the first, the last and some evenly between. */
function sampleOf<Item>(all: Item[]): Item[] {
  const count = Math.min(all.length, SAMPLED_FILES);
  return Array.from({ length: count }, (_, at) => all[Math.round((at * (all.length - 1)) / (count - 1)) || 0]!);
}

/** @param folders In one bucket. */
async function fileWithTotals(
  context: RunContext,
  folders: S3Folder[],
  header_row: number | undefined,
): Promise<string | undefined> {
  const { bucket } = folders[0]!;
  const listed = await mapAll(sampleOf(folders), PARALLEL_REQUESTS, async (folder) => {
    const { entries } = await context.s3.listObjects(folder);
    return entries.filter(isObject).filter(({ key, size }) => size > 0 && !isMarker(key, folder.prefix));
  });
  const objects = sampleOf(listed.flat()).sort((a, b) => compareKeys(a.key, b.key));
  if (objects.length === 0) return undefined;
  const prefix = folderOf(commonStart(folders.map((folder) => folder.prefix)));
  const options = { header_row, invalid: 'skip' as const };
  const sampled = { bucket, prefix, objects, options, sampleSize: SAMPLE_SIZE, rowCount: 1 };
  const [found] = (await describeTable(sampled, context)).filesWithTotals;
  if (found !== undefined || header_row === undefined) return found;
  const large = objects.filter(({ size }) => size > SAMPLE_SIZE / objects.length);
  const haveTotals = await mapAll(large, PARALLEL_REQUESTS, (object) => endsWithTotal(context, bucket, object));
  return large[haveTotals.indexOf(true)]?.key;
}

export async function checkGlueTotals(context: RunContext, tables: CheckedTable[]): Promise<void> {
  for (const { table, folders, definition } of tables) {
    const { Parameters: serde, SerializationLibrary = '' } = definition.StorageDescriptor?.SerdeInfo ?? {};
    const settings = { ...serde, ...definition.Parameters };
    const isLake = /iceberg|delta|hudi/i.test(`${settings.table_type} ${settings['spark.sql.sources.provider']}`);
    if (isLake || Number(settings['skip.footer.line.count']) > 0) continue;
    const isDelimited = /LazySimple|OpenCSV/.test(SerializationLibrary);
    const headerRow = isDelimited ? Number(settings['skip.header.line.count']) || 0 : undefined;
    for (const own of Map.groupBy(folders, ({ bucket }) => bucket).values()) {
      const key = await fileWithTotals(context, own, headerRow).catch(unreadable);
      if (key === undefined) continue;
      const message = `Some rows of ${quote(key)} may be totals, which Athena would count as data of ${quote(table)}.`;
      const hint = 'Query the folder with s3_query_objects, or pass totals: "keep" and leave them out in sql.';
      throw new ToolError('Unsupported', message, hint);
    }
  }
}
