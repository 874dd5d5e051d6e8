// Whether a file or sheet sums up or repeats the others of its table, as the sums of their columns show.
import { columnsOf, type FileSums } from './rollup.ts';
import { BARE_LABEL, isAmount, rarity, ROUNDING, UNLIKELY } from './signs.ts';

type ColumnSum = { sum: number; count: number };

function sumsOf(files: FileSums[]): ColumnSum[] {
  return columnsOf(files).map((at) => ({
    sum: files.reduce((sum, { all }) => sum + (all[at] ?? 0), 0),
    count: files.reduce((sum, { counts }) => sum + (counts[at] ?? 0), 0),
  }));
}

/** A summary may have rounded each of its numbers. */
function isSame(one: ColumnSum, other: ColumnSum): boolean {
  const [few, many] = [one, other].sort((a, b) => a.count - b.count) as [ColumnSum, ColumnSum];
  const isRounded = 2 * few.count < many.count && Number.isInteger(few.sum) && !Number.isInteger(many.sum);
  const slack = isRounded ? Math.min(few.count / 2 / Math.abs(few.sum), ROUNDING) : 1e-9;
  return Math.abs(one.sum / other.sum - 1) < slack;
}

/** Ids and years add up alike in any files of one length, so there all the columns must. Their order may differ. */
function addUpAlike(own: ColumnSum[], others: ColumnSum[]): boolean {
  const [few, many] = [own, others]
    .map((all) => all.filter(({ sum }) => isAmount(sum)))
    .sort((a, b) => a.length - b.length) as [ColumnSum[], ColumnSum[]];
  const rare = few.filter(({ sum }) => rarity(sum) > UNLIKELY * few.length * many.length);
  if (rare.some((one) => many.some((other) => isSame(one, other) && one.count !== other.count))) return true;
  return rare.some(({ count }) => count > 2) && few.every((one) => many.some((other) => isSame(one, other)));
}

export const lengthOf = ({ counts }: FileSums): number => Math.max(0, ...Array.from(counts));

/** Each file alone, and the files under a folder such as `region=ALL/`. */
function candidatesOf(files: FileSums[]): FileSums[][] {
  const isTotal = ({ key }: FileSums): boolean =>
    key.split('/').some((name) => name.includes('=') && BARE_LABEL.test(name.replace(/^[^=]*=/, '')));
  const labelled = files.filter(isTotal);
  const shortestFirst = files.toSorted((a, b) => lengthOf(a) - lengthOf(b) || (a.key < b.key ? -1 : 1));
  return [...(labelled.length > 0 ? [labelled] : []), ...shortestFirst.map((file) => [file])];
}

/** Those of the files that add up to the same as the others. */
export function summaryAmong(files: FileSums[]): FileSums[] {
  if (files.length < 2) return [];
  const all = sumsOf(files);
  const found = candidatesOf(files).find((some) => {
    const own = sumsOf(some);
    const rest = all.map(({ sum, count }, at) => ({
      sum: sum - (own[at]?.sum ?? 0),
      count: count - (own[at]?.count ?? 0),
    }));
    return addUpAlike(own, files.length === 2 ? sumsOf(files.filter((file) => !some.includes(file))) : rest);
  });
  return found ?? [];
}

/**
 * Whether each of some groups of files adds up to the same, as a report's tables by country and by day do, or `daily/`
 * and `monthly/`. In groups of one length, ranks and ids do so too.
 */
export function areBreakdowns(groups: FileSums[][]): boolean {
  const [first = [], ...others] = groups.map(sumsOf);
  const lengths = new Set(groups.map((files) => files.reduce((sum, file) => sum + lengthOf(file), 0)));
  return lengths.size > 1 && others.every((other) => addUpAlike(first, other));
}
