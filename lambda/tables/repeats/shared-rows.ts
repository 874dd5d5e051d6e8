// Which file has rows of another, in any order? A sample of each file is looked up among all the rows of the table.
// Rows are also equal by chance, and the files show how often: by the repeats within each, and by the rows that only
// start alike, as those of the same days in two towns do.
import { mix } from '../../formats/bytes/hash.ts';
import { UNLIKELY } from '../../formats/totals/signs.ts';
import { sumOf } from '../../formats/totals/sum.ts';
import type { Holders, RowLog } from '../../formats/rows/row-log.ts';
import { restOf, type RowSample, START_ROWS } from '../../formats/rows/row-sample.ts';

/** Of a file's sample. Fewer count where they have ids, or start the file. */
const MIN_SHARE = 0.05;
const LONG_RUN = 50;
const MOSTLY = 0.8;
/** Rows with fewer digits other than 0 are in two files by chance. */
const TELLING_DIGITS = 4;
export const DAY = /\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4}/;

interface Sharing {
  earlier: RowSample;
  later: RowSample;
  /** The place of a column of ids, if rows of one id may differ. */
  idAt?: number | undefined;
}

/** Files that are compared with each other. */
interface Group {
  number: number;
  samples: RowSample[];
  /** 1 where the first column is passed over, since pandas numbers the rows of each file anew. */
  from: number;
  /** A later export may have gained columns at its end. */
  leastWidth: number;
}

interface Probe {
  start: number;
  rest: number;
  /** Of the row as its file has it, and as a narrower file would. */
  keys: number[];
}

interface Probed {
  sample: RowSample;
  group: Group;
  head: Probe[];
  last: Probe;
  /** The head and the spread, each row once. */
  rows: Probe[];
}

interface Evidence {
  files: Map<number, Probed>;
  holdersOf(this: void, row: Probe): Holders;
  isExempt(this: void, one: RowSample, other: RowSample): boolean;
}

export const isTelling = (text: string): boolean => text.replace(/[^1-9]/g, '').length >= TELLING_DIGITS;
const startOf = ({ number, from }: Group, first: number, second: number): number => mix(number, from ? second : first);
const keyOf = (group: Group, first: number, second: number, rest: number): number =>
  mix(mix(startOf(group, first, second), second), rest);

function probed(sample: RowSample, group: Group): Probed {
  function probeOf(row: ArrayLike<number>): Probe {
    const [first, second] = [row[0]!, row[1] ?? 0];
    const keys = [...new Set([row.length, group.leastWidth])].map((width) =>
      keyOf(group, first, second, restOf(row, width)),
    );
    // A record of one nested value is as varied as that value.
    const rest = row.length === 1 ? first : mix(group.from ? 0 : second, restOf(row));
    return { start: startOf(group, first, second), rest, keys };
  }
  const head = sample.head.map(probeOf);
  const rows = new Map([...head, ...sample.spread.map(probeOf)].map((row) => [row.keys[0], row]));
  return { sample, group, head, last: probeOf(sample.last), rows: [...rows.values()] };
}

interface Suspect {
  file: Probed;
  /** The rows of its sample that other files have too. */
  shared: Probe[];
  /** They are more than the repeats within files would explain. */
  areMany: boolean;
}

function suspectsAmong(files: Probed[], { holdersOf }: Evidence): Suspect[] {
  const sampledOf = ({ sample, rows }: Probed): number => sumOf(rows.map((row) => holdersOf(row).get(sample.id)!));
  const scales = new Map(files.map((file) => [file, Math.max(1, file.sample.count / sampledOf(file))]));
  const repeats = sumOf(files.map((file) => scales.get(file)! * (sampledOf(file) - file.rows.length)));
  const unseen = Math.max(...scales.values());
  const pairs = sumOf(files.map(({ sample: { count } }) => (count * count) / 2));
  const allCount = sumOf(files.map(({ sample }) => sample.count));
  return files.flatMap((file) => {
    const { count } = file.sample;
    const shared = file.rows.filter((row) => holdersOf(row).size > 1);
    // So many rows are shared by chance for each that is repeated, and the samples may have missed a repeat.
    const byChance = (count * (allCount - count)) / pairs;
    const least = Math.max(MIN_SHARE * file.rows.length, (3 * (repeats + unseen) * byChance) / scales.get(file)! + 2);
    const isRare = repeats * byChance <= MIN_SHARE * count;
    return shared.length > 0 && isRare ? { file, shared, areMany: shared.length >= least } : [];
  });
}

/** How often two of these rows are equal in all but their first cell. Among few, it may have gone unseen. */
function chanceOfEqual(rows: Probe[]): number {
  const pairs = [...Map.groupBy(rows, ({ rest }) => rest).values()].map(({ length }) => length * (length - 1));
  return (sumOf(pairs) + 2) / (rows.length * (rows.length - 1) + 2);
}

function sharingOf(
  { file, areMany, ...suspect }: Suspect,
  starts: Map<number, Holders>,
  known: Evidence,
): Sharing | undefined {
  const { sample, group, rows } = file;
  // Among millions of rows, a few have the hash of another.
  const shared = suspect.shared.filter(({ start }) => starts.get(start)!.size > 1);
  const own = [...new Set(rows.map(({ start }) => start))].map((start) => starts.get(start)!);
  const equal = sumOf(shared.map((row) => known.holdersOf(row).size - 1));
  const alike = sumOf(own.map(({ size }) => size - 1));
  const areIds = own.filter((holders) => holders.get(sample.id) === 1).length > MOSTLY * rows.length;
  const chance = chanceOfEqual(rows);
  // Where rows start with an id, a few are enough, if those of one id are equal far more often than others.
  const isUnlikely = areIds && chance ** shared.length * UNLIKELY * group.samples.length < 1;
  const areVaried = 2 * new Set(shared.map(({ rest }) => rest)).size > shared.length;
  if (2 * equal < alike * (1 + chance) || !(isUnlikely || (areMany && areVaried))) return undefined;

  // A payroll lists the same people each month, mostly with the same pay. Rows with a day in them are not so.
  const isSameList = ({ id, count, texts }: RowSample): boolean =>
    areIds &&
    !DAY.test(texts[0]! + sample.texts[0]!) &&
    own.filter((holders) => holders.has(id)).length > MOSTLY * own.length * Math.max(1, count / sample.count);
  const others = new Set(shared.flatMap((row) => [...known.holdersOf(row).keys()]));
  const other = [...others]
    .map((id) => known.files.get(id)!.sample)
    .find((one) => one !== sample && !known.isExempt(one, sample) && !isSameList(one));
  const mayDiffer = alike > equal || group.from > 0 || rows[0]!.keys.length > 1;
  const areUnique = own.every((holders) => holders.values().every((times) => times === 1));
  return other && { earlier: other, later: sample, idAt: mayDiffer && areUnique ? group.from : undefined };
}

/** Whether a file starts with the last rows of another, or very many of them. A row that a file has twice shows nothing. */
function runOf({ sample, head, rows }: Probed, { files, holdersOf, isExempt }: Evidence): Sharing | undefined {
  const holders = holdersOf(head[0]!);
  for (const id of holders.size <= START_ROWS ? holders.keys() : []) {
    const earlier = files.get(id)!;
    const end = head.findIndex(({ keys }) => keys.at(-1) === earlier.last.keys.at(-1));
    const run = end < 0 && head.length >= LONG_RUN ? head : head.slice(0, end + 1);
    const once = run.filter((row) => holdersOf(row).get(id) === 1 && holdersOf(row).get(sample.id) === 1);
    const isRun = run.every((row) => holdersOf(row).has(id)) && once.length > MOSTLY * run.length;
    const isOwnStart = earlier.head[0]!.keys.at(-1) !== head[0]!.keys.at(-1) && !isExempt(earlier.sample, sample);
    // Fewer rows must be the only ones that the file has of any other.
    const isLong = run.length >= START_ROWS || rows.filter((row) => holdersOf(row).size > 1).length === run.length;
    const isUnlikely = (): boolean => run.length >= 2 * START_ROWS || isTelling(sample.texts[run.length - 1]!);
    if (isRun && isOwnStart && isLong && isUnlikely()) return { earlier: earlier.sample, later: sample };
  }
  return undefined;
}

/** @param groups The files that are compared with each other, in their order. */
export async function findSharing(
  log: RowLog,
  groups: RowSample[][],
  isExempt: Evidence['isExempt'],
): Promise<Sharing | undefined> {
  const byGroup = groups.map((samples, number) => {
    const from = Number(samples.every(({ texts }) => texts.every((text, at) => text.startsWith(`${at}\t`))));
    const group = { number, samples, from, leastWidth: Math.min(...samples.map(({ last }) => last.length)) };
    return samples.map((sample) => probed(sample, group));
  });
  const all = byGroup.flat();
  const files = new Map(all.map((file) => [file.sample.id, file]));
  const groupOf: (Group | undefined)[] = Array.from({ length: log.fileCount }, (_, id) => files.get(id)?.group);
  const rows = await log.find(
    all.flatMap((file) => file.rows.flatMap(({ keys }) => keys)),
    (id, first, second, rest) => groupOf[id] && keyOf(groupOf[id], first, second, rest),
  );
  const holdersOf = ({ keys: [key, narrow] }: Probe): Holders =>
    narrow === undefined ? rows.get(key!)! : new Map([...rows.get(key!)!, ...rows.get(narrow)!]);
  const known = { files, holdersOf, isExempt };
  const suspects = byGroup.flatMap((own) => suspectsAmong(own, known).toReversed());
  const starts = await log.find(
    suspects.flatMap(({ file }) => file.rows.map(({ start }) => start)),
    (id, first, second) => groupOf[id] && startOf(groupOf[id], first, second),
  );
  const found = suspects.values().map((suspect) => sharingOf(suspect, starts, known));
  return (
    found.find(Boolean) ??
    all
      .values()
      .map((file) => runOf(file, known))
      .find(Boolean)
  );
}
