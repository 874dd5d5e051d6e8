// Which rows are totals? Arithmetic tells: running sums are kept from the first row to the last, and a row is compared
// with the sums since each earlier total. A label makes such a row certain. Without one it is a doubt, if chance is an
// unlikely cause. A label alone decides nothing, since Total is also a firm.
import type { TableContext } from '../rows/context.ts';
import { ColumnSums, type Match } from './column-sums.ts';
import { createLeads, isTrailer, mayBeStaleTotal, standsOut } from './distant-totals.ts';
import { addKeyless, grandTotalsOf, isRollup, tooManyTotals } from './rollup.ts';
import { EMPTY, isFigure, type Row } from './row.ts';
import {
  BARE_LABEL,
  isAmount,
  isTotalLabel,
  MEAN_LABEL,
  NO_NAME,
  ROUNDING,
  STATISTIC,
  SUBTOTAL,
  SUM_LABEL,
  UNLIKELY,
} from './total-signs.ts';

/** A labelled row that is this close to the sum may be a total that is out of date. */
const NEAR = 0.02;
const SUMMARY_ROWS = 8;
const MIN_SUMMARISED_ROWS = 3;
const FEW_FILES = 20;
/** Further rows without a key are only added up, until the table is known to be a rollup. */
const MAX_KEYLESS = 1000;
const MAX_ROLLUP_TOTALS = 250_000;
/** A word that this many rows have without adding up is data. */
const MAX_SUSPECTS = 10_000;

/** A row that is or may be a total. */
interface Suspect<Handle> {
  handle: Handle;
  amounts: Float64Array;
  /** `labelled` and `adds up` have only that for them, and are judged when all rows are known. */
  state: 'total' | 'doubtful' | 'labelled' | 'adds up';
  /** Against its adding up by chance. */
  odds: number;
  isSetOff: boolean;
  /** Its label has no other words than Total. */
  isBare: boolean;
  /** The first and last word of its text. */
  words: string[];
  /** How many rows of data are above it. */
  position: number;
}

export interface FoundTotals<Handle> {
  totals: Handle[];
  doubtful: Handle[];
}

export interface Totals<Handle> {
  /** Takes rows without a label for as long as their numbers show that they are data, and gives how many it took. */
  addData(rows: Float64Array, count: number): number;
  /** @param isSetOff An empty row is above it. */
  add(row: Row, amounts: Float64Array, isSetOff: boolean, handle: Handle): void;
  /** Whether the last row was a total. */
  isAfterTotal(): boolean;
  /** @param key Of the file. */
  finish(key: string): FoundTotals<Handle>;
}

/** @param sample The first rows, which are added as the others are. */
export function createTotals<Handle>(ctx: TableContext, width: number, sample: Row[]): Totals<Handle> {
  const { fileCount = 1, options } = ctx;
  const columns = new ColumnSums(width);
  const { sums, counts, held, hasWords, boundaries } = columns;
  const suspects: Suspect<Handle>[] = [];
  const totals: Suspect<Handle>[] = [];
  /** The rows since an empty row or a total, while they are few enough to be a summary. */
  let trailing: { after: 'gap' | 'subtotal' | 'total'; rows: { row: Row; suspect: Suspect<Handle> }[] } | undefined;
  const leads = createLeads<Suspect<Handle>>(width);
  /** For each column, the last row that outweighs all above it. Only that one can be the sum of all the others. */
  const peaks = new Map<number, Suspect<Handle>>();
  /** The last row that is called Total and adds up, though perhaps only one row. */
  let lastSum: Suspect<Handle> | undefined;
  let latest: { row: Row; suspect: Suspect<Handle> } | undefined;
  /** The last rows, while each is named as a statistic. One Max may be a person. */
  let statistics: { name: string; suspect: Suspect<Handle> }[] = [];
  /** The rows of the sample, by their first text. */
  const byName = new Map<string, Suspect<Handle>[]>();
  /** The last column of text before the amounts, and the rows that are empty there. */
  const keyAt = Math.max(0, (sample[0]?.cells.findIndex((cell, at) => at > 0 && isFigure(cell)) ?? 0) - 1);
  const keyless: Suspect<Handle>[] = [];
  const maxKeyless = ctx.isRollup ? MAX_ROLLUP_TOTALS : MAX_KEYLESS;
  const rollupSums = { keyless: new Float64Array(width), keylessCount: 0 };

  /** A sum settles the suspects inside its group: those that it counts are data, and a certain one counts no total. */
  function closeGroup({ since, isWithHeld, hits, count }: Match, isCertain: boolean): void {
    const start = boundaries[since]!;
    // Totals that add up to a further total are no data for that.
    if (
      isWithHeld &&
      columns.rowCount === start.rowCount &&
      suspects.slice(start.heldCount).every(({ isBare }) => isBare)
    )
      return;
    if (isWithHeld || isCertain) boundaries.length = since + 1;
    if (!isWithHeld && !(isCertain && count > 1)) return;
    held.set(start.held);
    columns.heldCount = start.heldCount;
    for (const suspect of suspects.splice(start.heldCount)) {
      const isLeftOut =
        !isWithHeld && (suspect.state !== 'adds up' || hits.some((at) => isAmount(suspect.amounts[at])));
      if (isLeftOut) columns.totalCount = totals.push(Object.assign(suspect, { state: 'total' }));
      else columns.add(suspect.amounts);
    }
  }

  function judgeLabelled({ cells, formula }: Row, suspect: Suspect<Handle>, labelAt: number): Suspect<Handle>['state'] {
    const label = cells[labelAt] ?? '';
    const isMean = formula === 'statistic' || (!formula && MEAN_LABEL.test(label) && !SUM_LABEL.test(label));
    // What stands before the label says which row it is.
    const from = suspect.amounts.some((amount, at) => at > labelAt && isAmount(amount)) ? labelAt + 1 : 0;
    const match = columns.bestMatch(suspect.amounts, { from, tolerance: isMean ? 5 * ROUNDING : ROUNDING, isMean });
    const isMarked = suspect.isSetOff || columns.hasLoneGap(suspect.amounts) || trailing?.rows.length === 0;
    if (isMean) {
      if (match && match.count > 1) return isMarked || formula || match.count > 2 ? 'total' : 'doubtful';
      return formula ? (suspect.amounts.some(isAmount) ? 'doubtful' : 'total') : 'labelled';
    }
    const { isBare, amounts } = suspect;
    const isZeroSum = (amount: number, at: number): boolean =>
      !Number.isFinite(amount) || (amount === 0 && sums[at] === boundaries.at(-1)!.sums[at]);
    if (isBare && columns.rowCount > 1 && amounts.every(isZeroSum)) return 'total';
    const isGood = match && (match.hits.length > match.misses || match.odds >= UNLIKELY || (isBare && isMarked));
    const isCertain = formula === 'sum' || (isGood && (match.count > 1 || totals.length > 0 || isMarked));
    if (match && isGood) closeGroup(match, isCertain === true);
    if (isGood && isBare) lastSum = suspect;
    if (isCertain) return 'total';
    // A sum cannot be checked where a cell above it is withheld, as `<5`.
    const isUnchecked = amounts.some((amount, at) => isAmount(amount) && hasWords[at]);
    if (isBare && (isUnchecked || NO_NAME.test(label))) return 'doubtful';
    const near = match ?? columns.bestMatch(suspect.amounts, { from, tolerance: NEAR });
    return isGood || (near && near.count > 1 && (isBare || near.misses === 0)) ? 'doubtful' : 'labelled';
  }

  function judgeUnlabelled(suspect: Suspect<Handle>): Suspect<Handle>['state'] | undefined {
    const match = columns.countData(suspect.amounts, 1) === 0 ? columns.bestMatch(suspect.amounts) : undefined;
    if (!match) return undefined;
    const earlier = suspects.findLast(({ odds }) => odds > 1);
    const isKin = suspect.words.some((word) => earlier?.words.includes(word));
    // The subtotal of a group of one row only repeats that row.
    const mayRepeat =
      match.misses === 0 && (columns.rowCount + suspects.length === 1 || isKin || columns.hasLoneGap(suspect.amounts));
    if (match.count > 1 ? match.odds < 2 && !columns.hasLoneGap(suspect.amounts) : !mayRepeat) return undefined;
    suspect.odds = match.count > 1 ? match.odds * (isKin ? 10 : 1) : 1;
    closeGroup(match, false);
    return 'adds up';
  }

  function add(row: Row, amounts: Float64Array, isSetOff: boolean, handle: Handle): void {
    const label = row.cells.find((cell, at) => Number.isNaN(amounts[at]) && isTotalLabel(cell));
    const name = row.cells.find((cell, at) => Number.isNaN(amounts[at]) && !isFigure(cell));
    const isLabelled = row.formula || (label && amounts.some(Number.isFinite));
    const words = name?.split(' ').filter((_, at, all) => at === 0 || at === all.length - 1) ?? [];
    const suspect: Suspect<Handle> = {
      handle,
      amounts,
      state: 'adds up',
      odds: 1,
      isSetOff,
      isBare: BARE_LABEL.test(label ?? ''),
      words,
      position: columns.rowCount,
    };
    // A word that the next row has too is not what marks a subtotal.
    const last = suspects.at(-1);
    if (last?.position === columns.rowCount) last.words = last.words.filter((word) => !words.includes(word));

    const state = isLabelled ? judgeLabelled(row, suspect, row.cells.indexOf(label!)) : judgeUnlabelled(suspect);
    suspect.state = state ?? 'adds up';
    if (state === 'total') {
      columns.totalCount = totals.push(suspect);
      latest = undefined;
      const isWhole = !label || trailing?.after === 'total' || (suspect.isBare && !SUBTOTAL.test(label));
      trailing = { after: isWhole && boundaries.length === 1 ? 'total' : 'subtotal', rows: [] };
      if (!MEAN_LABEL.test(label ?? '')) columns.markBoundary();
      else if (isWhole) trailing.after = 'total';
      return;
    }
    if (isSetOff && trailing?.after !== 'total') trailing = { after: 'gap', rows: [] };
    if (trailing && trailing.rows.push({ row, suspect }) > SUMMARY_ROWS) trailing = undefined;
    latest = { row, suspect };
    if (name && columns.rowCount < sample.length) byName.set(name, [...(byName.get(name) ?? []), suspect]);
    const isStatistic = name !== undefined && STATISTIC.test(name) && statistics.every((one) => one.name !== name);
    if (!isStatistic || columns.rowCount < MIN_SUMMARISED_ROWS) statistics = [];
    else statistics.push({ name, suspect });
    if (amounts[keyAt] === EMPTY && keyless.length < maxKeyless) keyless.push(suspect);
    else if (amounts[keyAt] === EMPTY) addKeyless(rollupSums, amounts);
    leads.add(amounts, suspect, Boolean(isLabelled));
    for (const [column, amount] of amounts.entries()) if (columns.isPeak(amount, column)) peaks.set(column, suspect);
    if (state && (state !== 'labelled' || suspects.length < MAX_SUSPECTS)) {
      suspects.push(suspect);
      columns.hold(amounts);
      if (last?.state === 'labelled' && state === 'labelled' && boundaries.length > 1) boundaries.pop();
      if (!MEAN_LABEL.test(label ?? '')) columns.markBoundary();
    } else {
      if (isSetOff) columns.markBoundary();
      columns.add(amounts);
    }
  }

  /** Whether rows together add up the others, as those of each year do below all countries. */
  function addUpOthers(group: Suspect<Handle>[], unlikely: number): boolean {
    // The years of any half of the rows add up to those of the other.
    if (2 * group.length >= columns.rowCount + suspects.length) return false;
    const own = { keyless: new Float64Array(width), keylessCount: 0 };
    for (const { amounts } of group) addKeyless(own, amounts);
    return isRollup([{ ...own, all: sums.map((sum, column) => sum + held[column]!) }], unlikely);
  }

  function finish(key: string): FoundTotals<Handle> {
    // Among many files, some add up by chance. Once the caller knows of totals, each file is judged alone.
    const unlikely = UNLIKELY * (options.totals ? 1 : Math.max(1, fileCount / FEW_FILES));
    const others = sample.filter((row) => row !== latest?.row);
    const isMarked = (one: Suspect<Handle>): boolean =>
      one.isSetOff || columns.hasLoneGap(one.amounts) || (one === latest?.suspect && standsOut(latest.row, others));
    const unlabelled = suspects.filter(({ state }) => state === 'adds up');
    const odds = unlabelled.reduce((all, one) => all * one.odds * (isMarked(one) ? UNLIKELY : 1), 1);
    // Totals reach to the end of their table, so each row after the last makes chance the likelier cause.
    const rowsAfter = Math.min(columns.rowCount - (unlabelled.at(-1)?.position ?? 0), SUMMARY_ROWS);
    const bare = suspects.filter(({ isBare, state }) => isBare && state !== 'adds up');
    const certain = new Set([...totals, ...(addUpOthers(bare, UNLIKELY) ? bare : [])]);
    const allSums = sums.map((sum, column) => sum + held[column]!);
    const rollup = keyless.filter((one) => !certain.has(one));
    for (const { amounts } of rollup) addKeyless(rollupSums, amounts);
    const candidates = Array.from(peaks, ([column, { amounts, state }]) => ({
      column,
      amount: amounts[column]!,
      isLabelled: state === 'labelled',
    }));
    const own = { ...rollupSums, key, all: allSums, counts, peaks: candidates };
    const isWhole = ctx.isRollup === true || isRollup([own]);
    const isFull = keyless.length === maxKeyless;
    if (ctx.isRollup && isFull) throw tooManyTotals(maxKeyless);
    if (!isWhole || isFull) ctx.fileSums?.push(own);
    const doubtful = new Set(isWhole ? rollup : odds > unlikely * 10 ** rowsAfter ? unlabelled : []);
    if (lastSum?.position === columns.rowCount) certain.add(lastSum);
    for (const one of suspects) {
      if (
        one.state === 'doubtful' ||
        (one.state === 'labelled' && (totals.length > 0 || one.isSetOff || columns.hasLoneGap(one.amounts)))
      )
        doubtful.add(one);
    }
    // Sorting puts a total, or World among countries, anywhere.
    for (const [column, amount] of [...grandTotalsOf([own], unlikely), ...(ctx.grandTotals ?? [])]) {
      const one = peaks.get(column);
      if (one?.amounts[column] === amount) doubtful.add(one);
    }
    for (const { row, suspect } of trailing?.rows ?? []) {
      const isStatistic = row.cells.some((cell) => STATISTIC.test(cell) || MEAN_LABEL.test(cell));
      if (trailing!.after === 'total') (isStatistic ? certain : doubtful).add(suspect);
      else if (isStatistic && suspect.position > 1) doubtful.add(suspect);
    }
    if (addUpOthers(bare, 1)) for (const one of bare) doubtful.add(one);
    // Of two names, such as debit and credit, neither is the total.
    for (const group of byName.size > 2 ? byName.values() : [])
      if (addUpOthers(group, UNLIKELY * byName.size)) for (const one of group) doubtful.add(one);
    if (statistics.length > 1 || statistics.some(({ name }) => !/^(max|min|count)$/i.test(name)))
      for (const { suspect } of statistics) doubtful.add(suspect);
    if (latest) {
      const { amounts, isBare } = latest.suspect;
      if (isBare && mayBeStaleTotal(latest.row, amounts, columns, sample)) doubtful.add(latest.suspect);
      const before = allSums.map((sum, column) => sum - (isAmount(amounts[column]) ? amounts[column]! : 0));
      const count = columns.rowCount + suspects.length - 1;
      if (isTrailer(latest.row, amounts, { count, sums: before, sample: others })) doubtful.add(latest.suspect);
    }
    const above = leads.finish(unlikely);
    for (const one of above.rows) (above.isCertain && one.isBare ? certain : doubtful).add(one);
    const handles = (some: Set<Suspect<Handle>>): Handle[] => [...some].map(({ handle }) => handle);
    return { totals: handles(certain), doubtful: handles(doubtful.difference(certain)) };
  }

  return {
    add,
    finish,
    isAfterTotal: () => trailing?.rows.length === 0,
    addData(rows, count) {
      if (trailing || suspects.at(-1)?.position === columns.rowCount) return 0;
      let keyed = keyless.length < maxKeyless ? 0 : count;
      while (keyed < count && rows[keyed * width + keyAt] !== EMPTY) keyed++;
      const taken = leads.addMembers(rows, columns.countData(rows, keyed));
      columns.add(rows, taken);
      for (let first = 0; keyless.length === maxKeyless && first < taken * width; first += width)
        if (rows[first + keyAt] === EMPTY) addKeyless(rollupSums, rows, first);
      if (taken === 0) return 0;
      latest = undefined;
      statistics = [];
      return taken;
    },
  };
}
