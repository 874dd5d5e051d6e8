// One call of s3_describe_bucket: list, group, sample, and fit the answer to a few kilobytes.
import { mapInOrder } from '../../../core/concurrency.ts';
import type { RunContext } from '../../../core/context.ts';
import { untilAborted } from '../../../core/deadline.ts';
import { compareKeys } from '../../../core/keys.ts';
import { KB } from '../../../core/limits.ts';
import { fitReply, jsonSize, largestThatFits, replyTooLarge } from '../../../core/reply.ts';
import type { ObjectSummary } from '../../../core/s3-client.ts';
import type { BucketSummary, DatasetSummary } from '../describe-bucket.ts';
import { collectDatasets, type ObjectGroup } from './datasets.ts';
import { listInTime, unlessOver } from './listing.ts';
import { type DatasetSample, sampleDataset } from './sample.ts';

/** Beyond this many, folders are merged. */
const MAX_DATASETS = 16;
/** Only the largest are sampled, when there are more top folders than this. */
const MAX_SAMPLED = 40;
const USUAL_SIZE = 4 * KB - 1;
const PARALLEL_SAMPLES = 4;

function summarize(dataset: ObjectGroup, sample: DatasetSample | undefined): DatasetSummary {
  const { prefix, count, size, newest, samples } = dataset;
  const partitions = sample?.partitions?.length ? sample.partitions : [...dataset.partitions];
  const example = samples.at(-1)?.key.slice(prefix.length);
  return {
    prefix,
    format: sample?.format ?? 'unknown',
    count,
    size,
    newest: new Date(newest).toISOString().replace(/\.\d+/, ''),
    partitions,
    columns: sample?.columns ?? [],
    ...(example !== undefined && example.length <= 80 && { example }),
  };
}

function withColumns(summary: DatasetSummary, most: number): DatasetSummary {
  const { columns } = summary;
  return columns.length <= most
    ? summary
    : { ...summary, columns: columns.slice(0, most), column_count: columns.length };
}

async function sampleAll(
  bucket: string,
  datasets: ObjectGroup[],
  context: RunContext,
): Promise<Map<ObjectGroup, DatasetSample>> {
  const samples = new Map<ObjectGroup, DatasetSample>();
  async function take(dataset: ObjectGroup): Promise<void> {
    const sample = await untilAborted(sampleDataset(bucket, dataset, context), context.wrapUp);
    if (sample) samples.set(dataset, sample);
  }
  const largest = datasets.toSorted((a, b) => b.size - a.size).slice(0, MAX_SAMPLED);
  await unlessOver(context.wrapUp, Array.fromAsync(mapInOrder(largest, PARALLEL_SAMPLES, take)));
  return samples;
}

export async function describeBucket(bucket: string, prefix: string, context: RunContext): Promise<BucketSummary> {
  const collected = collectDatasets(prefix.slice(0, prefix.lastIndexOf('/') + 1));
  const totals = { total_count: 0, total_size: 0 };
  function add(object: ObjectSummary): void {
    totals.total_count++;
    totals.total_size += object.size;
    collected.add(object);
  }
  const { isComplete, unlisted } = await listInTime({ bucket, prefix }, add, context);
  const datasets = collected.list(MAX_DATASETS);
  const samples = await sampleAll(bucket, datasets, context);
  const summaries = [
    ...datasets.map((dataset) => summarize(dataset, samples.get(dataset))),
    ...unlisted.map((prefix) => ({ prefix, format: 'unknown', count: 0, size: 0, partitions: [], columns: [] })),
  ].sort((a, b) => b.size - a.size);

  function named(test: (sample: DatasetSample) => unknown): string {
    const found = [...samples].filter(([, sample]) => test(sample)).map(([dataset]) => JSON.stringify(dataset.prefix));
    return found.sort().slice(0, 3).join(', ');
  }
  const uneven = named(({ isUneven }) => isUneven);
  const doubtful = named(({ doubts }) => doubts?.length);
  const hints = [
    !isComplete && 'There was no time to list every key, so counts and sizes are lower bounds.',
    uneven !== '' && `Columns differ between the objects of ${uneven}: those of the example are shown.`,
    doubtful !== '' &&
      `There is more than one way to read ${doubtful}: s3_query_objects without sql shows the choices.`,
    datasets.some(({ folders }) => folders > 1) &&
      'Some datasets merge several folders: pass one as prefix to look inside.',
    summaries.some(({ columns }) => columns.length > 0) &&
      'Columns come from a sample. Query a dataset by its prefix with s3_query_objects.',
    totals.total_count === 0 && isComplete && 'No object is here.',
  ].filter((hint) => hint !== false);

  function reply(count: number, columns: number): BucketSummary {
    const left = summaries.length - count;
    const shown = summaries.slice(0, count).sort((a, b) => compareKeys(a.prefix, b.prefix));
    const cut = left > 0 ? [`The ${left} smallest datasets do not fit: narrow the prefix.`] : [];
    return {
      ...totals,
      datasets: shown.map((summary) => withColumns(summary, columns)),
      is_truncated: !isComplete || left > 0,
      hint: [...cut, ...hints].join(' '),
    };
  }

  return fitReply(context.replyLimit, (limit) => {
    const widest = Math.max(0, ...summaries.map(({ columns }) => columns.length));
    const sizeWith = (columns: number): number => jsonSize(reply(summaries.length, columns));
    const usual = largestThatFits(widest, (columns) => sizeWith(columns) <= Math.min(limit, USUAL_SIZE));
    // A few columns of each say more than none, also past the usual size.
    const few = largestThatFits(3, (columns) => sizeWith(columns) <= limit);
    const shown = Math.max(usual, few);
    const count = largestThatFits(summaries.length, (some) => jsonSize(reply(some, shown)) <= limit);
    if (count === 0 && summaries.length > 0) throw replyTooLarge(limit);
    return reply(count, shown);
  });
}
