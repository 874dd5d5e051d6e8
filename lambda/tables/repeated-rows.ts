// Files of one table that may count the same rows twice: exports that overlap, a summary beside its details, a
// compacted file beside its parts, or one export in two forms.
import { quote } from '../core/errors.ts';
import { summaryAmong } from '../formats/csv/summaries.ts';
import { isParquet } from '../formats/parquet/footer.ts';
import type { TableContext } from '../formats/rows/context.ts';
import { MAX_EXPORTS, type Opening, START_ROWS } from '../formats/rows/opening.ts';
import type { TableDoubt } from '../formats/rows/options.ts';
import { groupBy, type Part } from '../formats/rows/part.ts';
import type { Overlap } from './parquet-overlap.ts';
import { DAY, findSharing } from './shared-rows.ts';
import { addFileDoubt, isKeptByName, keeping } from './sources/exclusions.ts';
import { isSeries } from './sources/stray-files.ts';
import { namesIn, type Table } from './table.ts';

/** A choice may list this many keys. */
const MAX_EXCLUDED = 100;
/** Rows with fewer digits other than 0 are in two files by chance. */
const TELLING_DIGITS = 4;
/** Snapshots of a list are about equally long, while an export that goes on from another has grown. */
const GROWTH = 1.1;

const startOf = ({ opening }: Part): string => opening!.rows.slice(0, START_ROWS).join('\n');
const isTelling = (row: string): boolean => row.replace(/[^1-9]/g, '').length >= TELLING_DIGITS;
const isWhole = ({ rows, count }: Opening): boolean => rows.length === count;
/** Rows that start with an id or a time of their own are not equal by chance. */
const hasIds = ({ rows }: Opening): boolean =>
  new Set(rows.map((row) => row.split(/[,;|\t]/, 1)[0])).size === rows.length;
const startsWith = (rows: string[], start: string[]): boolean => start.every((row, at) => row === rows[at]);

function askAboutSums(ctx: TableContext): void {
  const { fileSums: files = [], options } = ctx;
  const keys = files.map(({ key }) => key);
  const foldersOf = (key: string): string => String(key.match(/[^/]*=[^/]*\//g));
  // Two months, or two snapshots, may well have the same numbers.
  const isPair = keys.length === 2 && (isSeries(keys) || foldersOf(keys[0]!) !== foldersOf(keys[1]!));
  if (isPair || new Set(keys).size < keys.length) return;
  const summed = summaryAmong(files).map(({ key }) => key);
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
function goesOn(longer: Opening, shorter: Opening): boolean {
  const { rows, size } = shorter;
  const hasAll = startsWith(longer.rows, rows) && (isWhole(shorter) || rows.length > START_ROWS);
  // Files of other days have other days in them.
  if (longer.size === size) return hasAll && new Set(rows.map((row) => DAY.exec(row)?.[0])).size > 1;
  return hasAll || (longer.size > GROWTH * size && rows.slice(0, START_ROWS).every(isTelling));
}

function askAboutStarts(ctx: TableContext, parts: Part[]): void {
  const alike = groupBy(parts, startOf)
    .map((own) => own.toSorted((a, b) => b.opening!.size - a.opening!.size))
    .map(([first, ...rest]) => [
      first!,
      ...rest.filter(({ key, opening }) => key !== first!.key && goesOn(first!.opening!, opening!)),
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

/** Whether a file starts with the last rows of another. Rows that a file has twice are a pattern of its own, and show nothing. */
function startsInside(later: Opening, earlier: Opening, areNeighbours: boolean): boolean {
  const { rows } = later;
  const { last } = earlier;
  const shared = rows.slice(0, rows.indexOf(last) + 1);
  if (shared.length === 0 || shared.length === rows.length)
    return rows.slice(0, START_ROWS).every(isTelling) && earlier.hasStartOf(later) && !earlier.hasStartOf(earlier);
  const endsSo = !isWhole(earlier) || startsWith(earlier.rows.slice(-shared.length), shared);
  const isRun =
    isWhole(earlier) &&
    new Set(shared).size >= START_ROWS &&
    shared.every((row) => earlier.rows.indexOf(row) === earlier.rows.lastIndexOf(row));
  return endsSo && isTelling(last) && (isRun || (areNeighbours && hasIds(later) && hasIds(earlier)));
}

function overlapOf(ctx: TableContext, parts: Part[]): Overlap | undefined {
  // Files may be equal by design, as the months of a budget are. Whether they are copies is asked by their starts.
  const isExempt = (one: Part, other: Part): boolean =>
    (startOf(one) === startOf(other) && one.opening!.count === other.opening!.count) ||
    [one, other].every(({ key }) => isKeptByName(ctx.options, key));
  const openings = parts.map(({ opening }) => opening!);
  const sharing = findSharing(openings, (file, other) => isExempt(parts[file]!, parts[other]!));
  if (sharing) {
    const [earlier, later] = [parts[sharing.other]!, parts[sharing.file]!];
    return { earlier, later, key: sharing.idAt === undefined ? undefined : namesIn(later)[sharing.idAt] };
  }
  for (const [index, later] of parts.entries()) {
    const isOther = (part: Part): boolean => startOf(part) !== startOf(later) && !isExempt(part, later);
    const earlier = parts.find(
      (part, at) => isOther(part) && startsInside(later.opening!, part.opening!, Math.abs(at - index) === 1),
    );
    if (earlier) return { earlier, later };
  }
  return undefined;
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

/** Raises one doubt at most, since the answer to it changes the files. */
export async function askAboutRepeats(ctx: TableContext, { parts, partitions }: Table): Promise<void> {
  const { options } = ctx;
  const known = ctx.doubts.length;
  const isOpen = (): boolean => ctx.doubts.length === known;
  const isUnsettled = ({ key }: Part): boolean => !isKeptByName(options, key);
  const mayOverlap = parts.length <= MAX_EXPORTS && !options.duplicates && !options.unique_by;
  // Snapshots in folders of their own repeat each other by design.
  const groups = groupBy(parts, ({ key }) => String([...(partitions.byKey.get(key) ?? [])]));
  for (const group of groups) {
    const own = group.filter(({ opening }) => opening && opening.count >= START_ROWS);
    const varied = own.filter(({ opening }) => new Set(opening!.rows.slice(0, START_ROWS)).size === START_ROWS);
    if (isOpen() && !options.unique_by) askAboutStarts(ctx, varied.filter(isUnsettled));
    if (isOpen() && mayOverlap && own.length > 1) askAboutOverlap(ctx, overlapOf(ctx, own));
  }
  const unread = groups
    .map((group) => group.filter(isParquet).filter((part) => !part.rowRanges && isUnsettled(part)))
    .filter((group) => group.length > 1 && group.some(({ opening }) => !opening));
  if (isOpen() && mayOverlap && unread.length > 0 && !ctx.isPreview)
    askAboutOverlap(ctx, await (await import('./parquet-overlap.ts')).findOverlap(ctx, unread));
  if (isOpen() && options.duplicates !== 'skip' && !options.unique_by) askAboutSums(ctx);
}
