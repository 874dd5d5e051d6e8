// Files of one table that may count the same rows twice: exports that overlap, a summary beside its details, a
// compacted file beside its parts, or one export in two forms.
import { quote } from '../../core/errors.ts';
import { commonStart } from '../../core/keys.ts';
import { areBreakdowns, summaryAmong } from '../../formats/totals/summaries.ts';
import { isParquet } from '../../formats/parquet/footer.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import type { TableDoubt } from '../../formats/rows/options.ts';
import { groupBy, type Part } from '../../formats/rows/part.ts';
import { type RowSample, START_ROWS } from '../../formats/rows/row-sample.ts';
import type { Overlap } from './parquet-overlap.ts';
import type { Partitions } from '../partitions.ts';
import { DAY, findSharing, isTelling } from './shared-rows.ts';
import { addFileDoubt, isKeptByName, keeping } from '../sources/exclusions.ts';
import { folderOf } from '../sources/location.ts';
import { isSeries } from '../sources/stray-files.ts';
import { namesIn, type Table } from '../table.ts';

/** A choice may list this many keys. */
const MAX_EXCLUDED = 100;
/** Fewer first rows may be equal in files that then differ, as the first hours of two days are. */
const LONG_START = 20;
/** Snapshots of a list are about equally long, while an export that goes on from another has grown. */
const GROWTH = 1.1;

const startOf = ({ texts }: RowSample): string => texts.slice(0, START_ROWS).join('\n');

function hasVariedStart({ sample }: Part): boolean {
  const first = sample?.texts.slice(0, START_ROWS) ?? [];
  return first.length > 0 && new Set(first).size === first.length;
}

/** Snapshots in folders of their own repeat each other by design, so only files that have the same of these are compared. */
export const folderValuesOf = ({ byKey }: Partitions, key: string): string => String([...(byKey.get(key) ?? [])]);

function askAboutSums(ctx: TableContext): void {
  const { fileSums: files = [], options } = ctx;
  const keys = files.map(({ key }) => key);
  const foldersOf = (key: string): string => String(key.match(/[^/]*=[^/]*\//g));
  // Two months, or two snapshots, may well have the same numbers.
  const isPair = keys.length === 2 && (isSeries(keys) || foldersOf(keys[0]!) !== foldersOf(keys[1]!));
  if (isPair || keys.length < 2 || new Set(keys).size < keys.length) return;
  const start = folderOf(commonStart(keys)).length;
  const [first = [], ...rest] = groupBy(files, ({ key }) => key.slice(start).split('/')[0]!);
  const summaries = summaryAmong(files);
  const isEachWhole = summaries.length === 0 && areBreakdowns([first, ...rest]);
  const summed = (isEachWhole ? rest.flat() : summaries).map(({ key }) => key);
  const others = keys.filter((key) => !summed.includes(key));
  if (summed.length === 0 || keys.some((key) => isKeptByName(options, key))) return;
  addFileDoubt(
    ctx,
    `${quote(summed[0]!)} adds up to the same as the other files, so it may repeat or sum up their rows.`,
    [
      ['All are part of the table', keeping(summed)],
      ['Only the others', summed],
      ...(others.length <= MAX_EXCLUDED ? [['Not the others', others] as [string, string[]]] : []),
    ],
  );
}

/** Whether one of two files that start alike may be a later export that repeats the other. */
function goesOn(longer: RowSample, own: RowSample): boolean {
  const { texts, count } = own;
  const hasAll = texts.length >= Math.min(count, LONG_START) && texts.every((text, at) => text === longer.texts[at]);
  const isRecord = (text: string): boolean => DAY.test(text) && isTelling(text.replace(DAY, ''));
  if (count < START_ROWS) return hasAll && longer.count > count && texts.some(isRecord);
  if (startOf(longer) !== startOf(own)) return false;
  // Files of other days have other days in them.
  if (longer.count === count) return hasAll && new Set(texts.map((text) => DAY.exec(text)?.[0])).size > 1;
  return hasAll || (longer.count > GROWTH * count && texts.slice(0, START_ROWS).every(isTelling));
}

function askAboutStarts(ctx: TableContext, parts: Part[]): void {
  const alike = groupBy(parts, ({ sample }) => sample!.texts[0]!)
    .flatMap((own) => [...groupBy(own, ({ sample }) => startOf(sample!)), own])
    .map((own) => own.toSorted((a, b) => b.sample!.count - a.sample!.count))
    .map(([first, ...rest]) => [
      first!,
      ...rest.filter(({ key, sample }) => key !== first!.key && goesOn(first!.sample!, sample!)),
    ])
    .find((own) => own.length > 1);
  if (!alike) return;
  const [longest, ...others] = [...new Set(alike.map(({ key }) => key))] as [string, ...string[]];
  addFileDoubt(ctx, `${quote(longest)} starts with the same rows as ${quote(others[0]!)}.`, [
    ['All are part of the table', keeping([longest, ...others])],
    ['Of those, only the longest', others],
    ['All but the longest', [longest, ...keeping(others)]],
  ]);
}

async function overlapOf({ rowLog, options }: TableContext, groups: Part[][]): Promise<Overlap | undefined> {
  const parts = new Map(groups.flat().map((part) => [part.sample!, part]));
  // Files may be equal by design, as the months of a budget are. Whether they are copies is asked by their starts.
  const isExempt = (one: RowSample, other: RowSample): boolean =>
    (startOf(one) === startOf(other) && one.count === other.count) ||
    [one, other].every((sample) => isKeptByName(options, parts.get(sample)!.key));
  const samples = groups.filter(({ length }) => length > 1).map((group) => group.map(({ sample }) => sample!));
  const found = samples.length > 0 ? await findSharing(rowLog!, samples, isExempt) : undefined;
  if (!found) return undefined;
  const [earlier, later] = [parts.get(found.earlier)!, parts.get(found.later)!];
  return { earlier, later, key: found.idAt === undefined ? undefined : namesIn(later)[found.idAt] };
}

/** Exports of periods or pages of results that overlap, or an extract such as the ten largest orders. */
function askAboutOverlap(ctx: TableContext, overlap: Overlap | undefined): void {
  if (!overlap) return;
  const [earlier, later] = [overlap.earlier, overlap.later].map(({ key, member }) => quote(member ?? key));
  const readings: TableDoubt['readings'] = [
    { meaning: 'All rows count', arguments: { duplicates: 'keep' } },
    { meaning: 'A row that several files have counts once', arguments: { duplicates: 'skip' } },
  ];
  const { key } = overlap;
  if (key)
    readings.push({
      meaning: `Each ${quote(key)} counts once, as the last file has it`,
      arguments: { unique_by: [key] },
    });
  const message =
    earlier === later ? `Sheets of ${later} have the same rows.` : `${later} has rows that ${earlier} has too.`;
  ctx.doubts.push({ kind: 'files', message, readings });
}

/**
 * Raises one doubt at most, since the answer to it changes the files.
 *
 * @param read The folded names of the columns that the statement reads in full.
 */
export async function askAboutRepeats(
  ctx: TableContext,
  { parts, partitions }: Table,
  read: ReadonlySet<string>,
): Promise<void> {
  const { options } = ctx;
  const known = ctx.doubts.length;
  const isOpen = (): boolean => ctx.doubts.length === known;
  const isUnsettled = ({ key }: Part): boolean => !isKeptByName(options, key);
  const mayOverlap = !options.duplicates && !options.unique_by;
  const groups = groupBy(parts, ({ key }) => folderValuesOf(partitions, key));
  const sampled = groups.map((group) => group.filter(({ sample }) => sample && sample.count >= START_ROWS));
  for (const group of groups)
    if (isOpen() && !options.unique_by) askAboutStarts(ctx, group.filter(hasVariedStart).filter(isUnsettled));
  if (isOpen() && mayOverlap) askAboutOverlap(ctx, await overlapOf(ctx, sampled));
  const unread = groups
    .map((group) => group.filter(isParquet).filter((part) => !part.rowRanges && isUnsettled(part)))
    .filter((group) => group.length > 1 && group.some(({ sample }) => !sample));
  if (isOpen() && mayOverlap && unread.length > 0 && !ctx.isPreview)
    askAboutOverlap(ctx, await (await import('./parquet-overlap.ts')).findOverlap(ctx, unread, read));
  if (isOpen() && options.duplicates !== 'skip' && !options.unique_by) askAboutSums(ctx);
}
