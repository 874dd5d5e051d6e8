// Which of a table's files are read, and how much of each.
import { KB, MB } from '../../core/limits.ts';
import type { FileToLoad } from '../../formats/rows/reader.ts';
import { tooManyObjects } from '../sources/location.ts';
import type { TableFile } from '../sources/source.ts';

const MAX_READ_OBJECTS = 10_000;
/** How many objects, and how much text, are read to learn a table's columns when its rows are not all needed. */
const MAX_SAMPLED_OBJECTS = 32;
export const PREVIEW_SIZE = 8 * MB;
const SMALLEST_SAMPLE = 64 * KB;
/** The shares of max_scan_size that samples may take, alone and beside a statement's own objects. */
const PREVIEW_SHARE = 1 / 4;
const RULED_OUT_SHARE = 1 / 16;

export interface FileSelection {
  files: FileToLoad[];
  /** How many files are not read at all. */
  unread: number;
  /** How many files give no rows, because of their partition values or statistics. */
  ruledOut: number;
}

/** The first files, and the last ones, which are the likeliest to have new columns. At least one, if there is one. */
function sampleOf(files: TableFile[], budget: number, most = Infinity): Set<TableFile> {
  const chosen = new Set<TableFile>();
  for (let turn = 0, spent = 0; turn < Math.min(files.length, most, MAX_SAMPLED_OBJECTS); turn++) {
    const file = files.at(turn % 2 === 0 ? turn / 2 : -(turn + 1) / 2)!;
    spent += Math.min(file.size ?? Infinity, SMALLEST_SAMPLE);
    if (turn > 0 && spent > budget) break;
    chosen.add(file);
  }
  return chosen;
}

/** The beginning of the file after the last that is read. */
export function selectNext(all: TableFile[], { files }: FileSelection): FileSelection | undefined {
  const last = files.findLast(({ isRuledOut }) => !isRuledOut);
  const next = last && all[all.findIndex(({ key }) => key === last.key) + 1];
  return next && { files: [{ ...next, sampleSize: SMALLEST_SAMPLE, isRuledOut: true }], unread: 0, ruledOut: 0 };
}

export function selectForPreview(all: TableFile[], maxScanSize: number, size = PREVIEW_SIZE): FileSelection {
  const budget = Math.min(size, maxScanSize * PREVIEW_SHARE);
  const chosen = sampleOf(all, budget, Math.ceil(size / SMALLEST_SAMPLE));
  const sampleSize = Math.max(SMALLEST_SAMPLE, Math.floor(budget / chosen.size));
  const files = all.filter((file) => chosen.has(file)).map((file) => ({ ...file, sampleSize }));
  return { files, unread: all.length - chosen.size, ruledOut: 0 };
}

/**
 * @param needed The keys whose rows may count. @default all
 * @param columns Which columns have to be learnt from the files: `all` samples those that are ruled out.
 */
export function selectNeeded(
  all: TableFile[],
  needed: Set<string> | undefined,
  columns: 'all' | 'named' | 'none',
  maxScanSize: number,
): FileSelection {
  const isNeeded = ({ key }: TableFile): boolean => needed?.has(key) ?? true;
  const others = all.filter((file) => !isNeeded(file));
  if (all.length - others.length > MAX_READ_OBJECTS) throw tooManyObjects(MAX_READ_OBJECTS, 'read');
  const sampled =
    columns === 'all'
      ? sampleOf(others, maxScanSize * RULED_OUT_SHARE)
      : new Set(columns === 'named' && needed?.size === 0 ? others.slice(0, 1) : []);
  const files = all.flatMap((file): FileToLoad[] => {
    if (sampled.has(file)) return [{ ...file, sampleSize: SMALLEST_SAMPLE, isRuledOut: true }];
    return isNeeded(file) ? [file] : [];
  });
  return { files, unread: all.length - files.length, ruledOut: others.length };
}
