// Which of the rows that were suspected on the way are totals, may be, or are data, now that all rows are known.
import { fold } from '../../sql/sql.ts';
import type { TableContext } from '../rows/context.ts';
import { type ClosingRows, SUMMARY_ROWS } from './closing-rows.ts';
import type { ColumnSums } from './column-sums.ts';
import { isTrailer, standsOut } from './last-row.ts';
import type { GroupFinder } from './group-finder.ts';
import type { KeylessRuns } from './keyless-runs.ts';
import { type LabelUse, type LabelUses, mostlyMisses } from './label-uses.ts';
import { addKeyless, isRollup, type RollupSums, tooManyTotals } from './rollup.ts';
import { EMPTY, isFigure, type Row } from '../grid/row.ts';
import { howSought } from './sought.ts';
import { sumOf } from './sum.ts';
import { oddsOfSummary } from './summary-row.ts';
import type { Place } from './total-name.ts';
import { isAmount, isPlainTotal, MEAN_LABEL, rarity, STATISTIC, SUM_LABEL, UNLIKELY } from './signs.ts';

/** A row that is or may be a total. */
export interface Suspect<Handle> {
  handle: Handle;
  amounts: Float64Array;
  /** `labelled` and `adds up` have only that for them, and are judged when all rows are known. */
  state: 'total' | 'doubtful' | 'labelled' | 'adds up';
  /** Against its adding up by chance. */
  odds: number;
  isSetOff: boolean;
  /** Its label has no other words than Total. */
  isBare: boolean;
  /** Its label is that of a balance, or of a part of the row above. */
  isAside: boolean;
  /** The texts that tell it from rows of data. */
  names: string[];
  /** The cells of the row above, if that is no total and they are known. */
  above: string[] | undefined;
  /** The first and last word of its text. */
  words: string[];
  /** How many rows of data are above it. */
  position: number;
  /** Of its label. */
  use?: LabelUse;
  /** It may add up by chance, and so counts as a total only where totals end the table. */
  isWeak?: boolean;
  /** The later total that has shown it to be one. */
  shownBy?: Suspect<Handle>;
  /** Its first amount that adds up. */
  sum?: number | undefined;
  /** It adds up the rows since another suspect. */
  isPartial?: boolean;
}

export interface Evidence<Handle> {
  sample: Row[];
  placeOf: (column: number) => Place;
  columns: ColumnSums;
  /** The rows that were taken for totals when they came, and those that were left open. */
  totals: Suspect<Handle>[];
  suspects: Suspect<Handle>[];
  closing: ClosingRows<Suspect<Handle>>;
  uses: LabelUses;
  groups: GroupFinder<Suspect<Handle>>;
  /** For each column, the last row that outweighs all above it. Only that one can be the sum of all the others. */
  peaks: Map<number, Suspect<Handle>>;
  /** The rows without a key, up to the most that are kept, and the sums of the others. */
  keyless: Suspect<Handle>[];
  keylessRuns: KeylessRuns;
  maxKeyless: number;
  rollupSums: Omit<RollupSums, 'all'>;
  /** The last row that is called Total and adds up, though perhaps only one row. */
  lastSum: Suspect<Handle> | undefined;
  /** The first row that is no total. */
  first: { row: Row; suspect: Suspect<Handle> } | undefined;
  /** The table's last row, unless it is a total or plainly data. */
  latest: { row: Row; suspect: Suspect<Handle> } | undefined;
}

export interface FoundTotals<Handle> {
  totals: Handle[];
  doubtful: Handle[];
}

function isData<Handle>(evidence: Evidence<Handle>, { use, isSetOff, amounts, shownBy }: Suspect<Handle>): boolean {
  const { uses, columns } = evidence;
  if (!use) return shownBy !== undefined && isData(evidence, shownBy);
  return uses.isCategory(use, columns.rowCount) && !isSetOff && !columns.hasLoneGap(amounts);
}

/** Whether rows together add up the others, as those of each year do below all countries. */
function addUpOthers(columns: ColumnSums, group: Suspect<unknown>[], unlikely: number): boolean {
  const own = { keyless: new Float64Array(columns.sums.length), keylessCount: 0 };
  for (const { amounts } of group) addKeyless(own, amounts);
  // The years of any half of the rows add up to those of the other.
  const isFit = (column: number): boolean =>
    group.every(({ amounts }) => isAmount(amounts[column])) &&
    columns.counts[column]! + columns.heldCount > 2 * group.length;
  return isRollup([{ ...own, all: columns.allSums().map((sum, column) => (isFit(column) ? sum : 0)) }], unlikely);
}

function judgeLabelled<Handle>(evidence: Evidence<Handle>): FoundTotals<Suspect<Handle>> {
  const { columns, suspects, lastSum, uses } = evidence;
  const taken = evidence.totals.filter((one) => !isData(evidence, one));
  const endsInTotals = taken.at(-1)?.position === columns.rowCount;
  // One row that a total leaves out may have been added since, or be All Nippon Airways with nothing to add.
  const areShown = taken.filter(({ shownBy }) => shownBy).length > 1;
  // A payment to Total Energies has its own date.
  const isLoneRecord = (amounts: Float64Array): boolean =>
    taken.length === 1 && amounts.filter(Number.isNaN).length > 1;
  const isSure = ({ use, isWeak, isBare, shownBy, amounts }: Suspect<Handle>): boolean =>
    shownBy
      ? (areShown || isBare || SUM_LABEL.test(use?.label ?? '')) && isSure(shownBy)
      : !(use && mostlyMisses(use)) && (!isWeak || (endsInTotals && !isLoneRecord(amounts)));
  const hasTotals = taken.length > 0 || suspects.some(({ state, isBare }) => state === 'doubtful' && isBare);
  const isDoubtful = (one: Suspect<Handle>): boolean =>
    one.state === 'doubtful' ||
    (one.state === 'labelled' &&
      (hasTotals ||
        (one.use && uses.mayFit(one.use, columns.rowCount)) ||
        one.isSetOff ||
        columns.hasLoneGap(one.amounts)));
  const bare = suspects.filter(({ isBare, state }) => isBare && state !== 'adds up');
  const labelled = suspects.filter(({ use, state }) => SUM_LABEL.test(use?.label ?? '') && state !== 'adds up');
  const arePlain = bare.every(({ use }) => use && isPlainTotal(use.label));
  return {
    totals: [
      ...taken.filter(isSure),
      ...(lastSum?.position === columns.rowCount && isSure(lastSum) ? [lastSum] : []),
      ...(arePlain && addUpOthers(columns, bare, UNLIKELY) ? bare : []),
    ],
    doubtful: [
      ...taken,
      ...suspects.filter((one) => isDoubtful(one) && !isData(evidence, one)),
      ...[bare, labelled].flatMap((group) => (addUpOthers(columns, group, 1) ? group : [])),
    ],
  };
}

function doubtUnlabelled<Handle>(evidence: Evidence<Handle>, unlikely: number): Suspect<Handle>[] {
  const { columns, suspects, totals, latest, sample } = evidence;
  const isMarked = (one: Suspect<Handle>): boolean =>
    one.isSetOff || columns.hasLoneGap(one.amounts) || (one === latest?.suspect && standsOut(latest.row, sample));
  // The rows of a category end no group.
  const hasCategory = [...totals, ...suspects].some((one) => isData(evidence, one));
  const unlabelled = suspects.filter(({ state, isPartial }) => state === 'adds up' && !(hasCategory && isPartial));
  // A column that repeats 1, 2, 3 adds up each time, which is no likelier for a total than once.
  const distinct = new Map(unlabelled.map((one) => [one.sum, one])).values();
  const odds = distinct.reduce((all, one) => all * one.odds * (isMarked(one) ? UNLIKELY + 1 : 1), 1);
  // Totals reach to the end of their table, so each row after the last makes chance the likelier cause.
  const rowsAfter = Math.min(columns.rowCount - (unlabelled.at(-1)?.position ?? 0), SUMMARY_ROWS);
  return odds > unlikely * 10 ** rowsAfter ? unlabelled : [];
}

/** Rollups, and totals that sorting has put anywhere. The table's other files may show more of them. */
function doubtScattered<Handle>(
  ctx: TableContext,
  key: string,
  evidence: Evidence<Handle>,
  certain: Set<Suspect<Handle>>,
  unlabelled: Suspect<Handle>[],
): Suspect<Handle>[] {
  const { columns, peaks, keyless, maxKeyless, rollupSums } = evidence;
  const rollup = keyless.filter((one) => !certain.has(one));
  for (const { amounts } of rollup) addKeyless(rollupSums, amounts);
  const candidates = Array.from(peaks, ([column, { amounts, state }]) => ({
    column,
    amount: amounts[column]!,
    isLabelled: state === 'labelled',
  }));
  const own = { ...rollupSums, key, all: columns.allSums(), counts: columns.counts, peaks: candidates };
  const isWhole = ctx.isRollup === true || isRollup([own]);
  const isFull = keyless.length === maxKeyless;
  if (ctx.isRollup && isFull) throw tooManyTotals(maxKeyless);
  if (!isWhole || isFull) ctx.fileSums?.push(own);
  const grand = [...(ctx.grandTotals ?? [])].flatMap(([column, amount]) => {
    const one = peaks.get(column);
    return one?.amounts[column] === amount ? one : [];
  });
  return [...(isWhole ? rollup : unlabelled), ...grand];
}

/** Whether some of these rows in turn add up all the others, as those of money in and out do, or two by their difference. */
function closeOthers(columns: ColumnSums, last: Suspect<unknown>[]): boolean {
  return columns.allSums().some((all, column) => {
    const own = last.map(({ amounts }) => amounts[column]!).filter((amount) => isAmount(amount));
    const others = all - sumOf(own);
    const sums = own.flatMap((first, at) => [
      first - (own[at + 1] ?? Number.NaN),
      ...own.slice(at + 1).map((_, more) => sumOf(own.slice(at, at + more + 2))),
    ]);
    // Money in and money out may each have a column.
    if (own.length === 1 && last.length === 2) sums.push(own[0]!);
    const isTelling = rarity(others) > UNLIKELY && columns.counts[column]! > own.length + 1;
    return isTelling && sums.some((sum) => Math.abs(sum / others - 1) < 1e-9);
  });
}

function judgeClosing<Handle>(evidence: Evidence<Handle>, certain: Set<Suspect<Handle>>): FoundTotals<Suspect<Handle>> {
  const { closing, columns, suspects, latest, sample } = evidence;
  const found = { totals: [] as Suspect<Handle>[], doubtful: closing.lastStatistics(sample) };
  found.doubtful.push(...(closing.charges ?? []));
  const keyless = closing.keyless.filter(({ isBare }) => !isBare);
  if (closeOthers(columns, keyless)) found.doubtful.push(...keyless);
  const { after, cause, rows = [] } = closing.trailing ?? {};
  for (const { row, item } of cause && isData(evidence, cause) ? [] : rows) {
    const isStatistic = row.cells.some((cell) => STATISTIC.test(cell) || MEAN_LABEL.test(cell));
    if (after === 'total')
      found[isStatistic && !isFigure(row.cells[0]!) && certain.has(cause!) ? 'totals' : 'doubtful'].push(item);
    else if (isStatistic && item.position > 1 && !isData(evidence, item)) found.doubtful.push(item);
  }
  if (!latest) return found;
  const { row, suspect } = latest;
  const { amounts } = suspect;
  const sums = columns.allSums().map((sum, column) => sum - (isAmount(amounts[column]) ? amounts[column]! : 0));
  const above = { count: columns.rowCount + suspects.length - 1, sums, sample: sample.filter((one) => one !== row) };
  if (isTrailer(row, amounts, above)) found.doubtful.push(suspect);
  return found;
}

/** `All pages` under `Page` is All. */
function bareLabelOf({ placeOf }: Evidence<unknown>, label: string): string {
  const [, things] = /^all (\p{L}{3,}?)(?:e?s|ies)?$/iu.exec(label) ?? [];
  return things && fold(placeOf(0).column).includes(fold(things)) ? 'All' : label;
}

/** The row that is likeliest to sum up all those that are not known or suspected to be totals. */
function doubtSummary<Handle>(
  evidence: Evidence<Handle>,
  found: Set<Suspect<Handle>>,
  unlikely: number,
): Suspect<Handle>[] {
  const { columns, suspects, peaks, first, latest, sample } = evidence;
  const amountsOf = (some: Iterable<Suspect<Handle>>): Float64Array[] => Array.from(some, ({ amounts }) => amounts);
  const table = columns.changed(
    amountsOf(suspects),
    amountsOf(found.values().filter(({ state }) => state !== 'total')),
  );
  function oddsOf(one: Suspect<Handle>): number {
    const end = [latest, first].find((own) => own?.suspect === one);
    const place = end === undefined ? 'inside' : one === latest?.suspect ? 'last' : 'first';
    const use = one.use && { ...one.use, label: bareLabelOf(evidence, one.use.label) };
    const odds = oddsOfSummary(table, {
      ...one,
      use,
      place,
      isSpeltOddly: end !== undefined && standsOut(end.row, sample),
    });
    return odds / (one.use ? UNLIKELY : unlikely);
  }
  const candidates = new Set([
    first?.suspect,
    latest?.suspect,
    ...peaks.values(),
    ...suspects.filter(({ use }) => use),
  ]);
  const open = [...candidates].flatMap((one) => (one && !found.has(one) && !isData(evidence, one) ? one : []));
  const likely = open.map((one) => ({ one, odds: oddsOf(one) })).filter(({ odds }) => odds > 1);
  return likely
    .sort((a, b) => b.odds - a.odds)
    .slice(0, 1)
    .map(({ one }) => one);
}

/** @param key Of the file. */
export function verdictOn<Handle>(ctx: TableContext, key: string, evidence: Evidence<Handle>): FoundTotals<Handle> {
  // Among many files, some add up by chance. Once the caller knows of totals, each file is judged alone.
  const unlikely = UNLIKELY * (ctx.options.totals ? 1 : (ctx.fileCount ?? 1));
  const labelled = judgeLabelled(evidence);
  const certain = new Set(labelled.totals);
  const grouped = evidence.groups.finish(unlikely);
  // Where totals lack a key, so does one that has no amount.
  const areKeyless = grouped.totals.filter((one) => one.amounts.includes(EMPTY)).length > 1;
  const blank = evidence.keyless.filter(({ amounts }) => areKeyless && !amounts.some(Number.isFinite));
  const unlabelled = grouped.totals.length > 0 ? [...grouped.totals, ...blank] : doubtUnlabelled(evidence, unlikely);
  const scattered = doubtScattered(ctx, key, evidence, certain, unlabelled);
  const closing = judgeClosing(evidence, certain);
  for (const one of [...closing.totals, ...grouped.totals.filter(({ isBare }) => isBare && grouped.isFirstOnly)])
    certain.add(one);
  // Of two equal rows, a later sum takes the second for the total, but the groups know which it is.
  const suspected = labelled.doubtful.filter(({ shownBy }) => !shownBy || grouped.totals.length === 0);
  const doubtful = new Set([...suspected, ...scattered, ...closing.doubtful]);
  for (const one of evidence.keylessRuns.addUp() ? evidence.keyless : []) doubtful.add(one);
  for (const one of doubtSummary(evidence, doubtful.union(certain), unlikely)) doubtful.add(one);
  const found: FoundTotals<Handle> = { totals: [], doubtful: [] };
  for (const one of certain.union(doubtful)) {
    const soughtAs = howSought(ctx, evidence, one);
    if (soughtAs !== 'picked') found[certain.has(one) && !soughtAs ? 'totals' : 'doubtful'].push(one.handle);
  }
  return found;
}
