// Files of one table that may count the same rows twice: exports that overlap, a summary beside its details, a
// compacted file beside its parts, or one export in two forms.
import { quote } from '../core/errors.ts';
import { summaryAmong } from '../formats/csv/summaries.ts';
import type { TableContext } from '../formats/rows/context.ts';
import { MAX_EXPORTS, type Opening, START_ROWS } from '../formats/rows/opening.ts';
import { groupBy, type Part } from '../formats/rows/part.ts';
import { addFileDoubt, isKeptByName, keeping } from './sources/exclusions.ts';
import { isSeries } from './sources/stray-files.ts';
import type { Table } from './table.ts';

/** A choice may list this many keys. */
const MAX_EXCLUDED = 100;
/** A row with fewer digits is in two files by chance. */
const TELLING_ROW = /^(?:\D*\d){5}/;

const startOf = ({ opening }: Part): string => opening!.rows.slice(0, START_ROWS).join('\n');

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

/** Files that start with the same rows, and differ in length, may be an export and a later one that repeats it. */
function askAboutStarts(ctx: TableContext, parts: Part[]): void {
  const alike = groupBy(parts, startOf)
    .map((own) => own.toSorted((a, b) => b.opening!.size - a.opening!.size))
    .find((own) => own[0]!.opening!.size > own.at(-1)!.opening!.size && own[0]!.key !== own.at(-1)!.key);
  if (!alike) return;
  const [longest, ...others] = [...new Set(alike.map(({ key }) => key))] as [string, ...string[]];
  addFileDoubt(ctx, `${quote(longest)} starts with the same rows as ${quote(others[0]!)}.`, [
    ['All are part of the table', keeping([longest, ...others])],
    ['Of those, only the longest', others],
    ['All but the longest', [longest, ...keeping(others)]],
  ]);
}

/** Rows that a file has twice are a pattern of its own, and show nothing. */
async function startsInside({ rows, runs = [] }: Opening, earlier: Opening): Promise<boolean> {
  const isDistinct = [rows, earlier.rows].every((own) => new Set(own).size === own.length);
  if (isDistinct && TELLING_ROW.test(earlier.last) && rows.includes(earlier.last)) return true;
  const counts = await Promise.all(runs.map(async (run) => (await earlier.count?.(run)) ?? 0));
  return counts.reduce((sum, count) => sum + count, 0) === 1;
}

/** Exports of periods, or pages of results, that overlap. */
async function askAboutOverlap(ctx: TableContext, parts: Part[]): Promise<void> {
  for (const [index, part] of parts.entries()) {
    for (const other of [parts[index - 1], parts[index + 1]]) {
      if (!other || other.key === part.key || startOf(other) === startOf(part)) continue;
      if (!(await startsInside(part.opening!, other.opening!))) continue;
      const message = `${quote(part.key)} starts with rows that ${quote(other.key)} has too. To count each row once, keep all and use SELECT DISTINCT.`;
      return addFileDoubt(ctx, message, [
        ['All rows count', keeping(parts.map(({ key }) => key))],
        [`Without ${quote(part.key)}`, [part.key]],
      ]);
    }
  }
}

/** Raises one doubt at most, since the answer to it changes the files. */
export async function askAboutRepeats(ctx: TableContext, { parts, partitions }: Table): Promise<void> {
  const known = ctx.doubts.length;
  const opened = parts.filter(
    ({ opening, key }) =>
      new Set(opening?.rows.slice(0, START_ROWS)).size === START_ROWS && !isKeptByName(ctx.options, key),
  );
  // Snapshots in folders of their own repeat each other by design.
  for (const own of groupBy(opened, ({ key }) => String([...(partitions.byKey.get(key) ?? [])]))) {
    if (ctx.doubts.length === known) askAboutStarts(ctx, own);
    if (ctx.doubts.length === known && opened.length <= MAX_EXPORTS) await askAboutOverlap(ctx, own);
  }
  if (ctx.doubts.length === known) askAboutSums(ctx);
}
