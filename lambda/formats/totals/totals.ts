// Which rows are totals? Arithmetic tells: running sums are kept from the first row to the last, and a row is compared
// with the sums since each earlier total. A label makes such a row certain. Without one it is a doubt, if chance is an
// unlikely cause. A label alone decides nothing, since Total is also a firm.
import type { TableContext } from '../rows/context.ts';
import { ClosingRows, SUMMARY_ROWS } from './closing-rows.ts';
import { CLOSE_MEAN, ColumnSums, type Match } from './column-sums.ts';
import { GroupFinder } from './group-finder.ts';
import { type Fit, LabelUses } from './label-uses.ts';
import { Results } from './results.ts';
import { addKeyless } from './rollup.ts';
import { EMPTY, holdsFigures, isFigure, type Row, sortOf } from '../grid/row.ts';
import {
  ASIDE_LABEL,
  BARE_LABEL,
  BARE_MEAN,
  isAmount,
  isMeanLabel,
  isPlainTotal,
  isTotalLabel,
  MEAN_LABEL,
  NEAR,
  NO_NAME,
  rarity,
  ROUNDING,
  SUBTOTAL,
  SUM_LABEL,
  UNLIKELY,
} from './signs.ts';
import { KeylessRuns } from './keyless-runs.ts';
import { type Evidence, type FoundTotals, type Suspect, verdictOn } from './verdict.ts';

/** Further rows without a key are only added up, until the table is known to be a rollup. */
const MAX_KEYLESS = 1000;
const MAX_ROLLUP_TOTALS = 250_000;
/** A word that this many rows have without adding up is data. */
const MAX_SUSPECTS = 10_000;

/** What doubles leave of amounts that cancel out. */
const CANCELLED = 1e-6;

const isStatistic = (formula: Row['formula'], label = ''): boolean =>
  formula ? formula === 'statistic' : isMeanLabel(label);

/** An amount that is not added up as it is written: `24h 30m`, `4.5K`, `2 GB`, or Markdown's `**151**`. */
const UNADDED = /^\W*(\d[\d.,]* ?\p{L}{1,4}\b ?)+\W*$|^\*\*\W?\d/u;

const isUnaddedTotal = ({ cells }: Row, label: string): boolean =>
  isPlainTotal(label) && cells.some((cell) => cell.length < 30 && UNADDED.test(cell));

/** The columns in which an empty cell marks a total. Where most rows lack a value, those are only the keys. */
function markingColumns(sample: Row[], width: number, keyAt: number): number[] {
  const used = [...Array(width).keys()].filter((column) => sample.some(({ cells }) => cells[column]));
  const withGaps = sample.filter(({ cells }) => used.some((column) => column > keyAt && !cells[column]));
  return 2 * withGaps.length > sample.length ? used.filter((column) => column <= keyAt) : used;
}

type Judgement = [state: Suspect<unknown>['state'], fit: Fit];

const DOUBTFUL: Judgement = ['doubtful', 'open'];
const ONLY_LABELLED: Judgement = ['labelled', 'none'];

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
export function createTotals<Handle>(
  ctx: TableContext,
  width: number,
  sample: Row[],
  placeOf: Evidence<Handle>['placeOf'],
): Totals<Handle> {
  const columns = new ColumnSums(width);
  const { sums, held, wordCounts, boundaries } = columns;
  const suspects: Suspect<Handle>[] = [];
  const totals: Suspect<Handle>[] = [];
  const closing = new ClosingRows<Suspect<Handle>>();
  const uses = new LabelUses();
  const results = new Results();
  const groups = new GroupFinder<Suspect<Handle>>(columns, ctx.options.totals === 'keep');
  const peaks: Evidence<Handle>['peaks'] = new Map();
  let lastSum: Evidence<Handle>['lastSum'];
  let first: Evidence<Handle>['first'];
  let latest: Evidence<Handle>['latest'];
  /** The last column of text or dates before the amounts, and the rows that are empty there. */
  const figureAt = ({ cells }: Row): number =>
    cells.findIndex((cell, at) => at > 0 && isFigure(cell) && sortOf(cell) !== 'date');
  const keyAt = (sample.map(figureAt).find((at) => at > 0) ?? 1) - 1;
  const marking = markingColumns(sample, width, keyAt);
  const hasGap = (amounts: Float64Array): boolean => marking.some((column) => amounts[column] === EMPTY);
  const keyless: Suspect<Handle>[] = [];
  const keylessRuns = new KeylessRuns(columns);
  const maxKeyless = ctx.isRollup ? MAX_ROLLUP_TOTALS : MAX_KEYLESS;
  const rollupSums = { keyless: new Float64Array(width), keylessCount: 0 };

  const isAfterTotal = (): boolean => closing.trailing?.rows.length === 0;

  /** A sum settles the suspects inside its group: those that it counts are data, and a certain one counts no total. */
  function closeGroup({ since, isWithHeld, hits, count, error }: Match, shownBy?: Suspect<Handle>): void {
    const isCertain = shownBy !== undefined;
    const start = boundaries[since]!;
    const inside = isWithHeld ? suspects.slice(start.heldCount) : [];
    // Totals that add up to a further total are no data for that, and nor is a subtotal for a sum that may be chance.
    if (isWithHeld && columns.rowCount === start.rowCount && inside.every(({ isBare }) => isBare)) return;
    if (!isCertain && inside.some((one) => one.isBare || (one.use && columns.hasLoneGap(one.amounts)))) return;
    if (isWithHeld || isCertain) boundaries.length = since + 1;
    if (!isWithHeld && !(isCertain && count > 1)) return;
    held.set(start.held);
    columns.heldCount = start.heldCount;
    for (const suspect of suspects.splice(start.heldCount)) {
      // A sum that is off by nearly as much as a row does not show whether it counts that row.
      const isMissed = (at: number): boolean =>
        isAmount(suspect.amounts[at]) && Math.abs(suspect.amounts[at]! / shownBy!.amounts[at]!) > 10 * error;
      const isLeftOut = !isWithHeld && (suspect.state !== 'adds up' || hits.some(isMissed));
      if (isLeftOut) columns.totalCount = totals.push(Object.assign(suspect, { state: 'total', shownBy }));
      else columns.add(suspect.amounts);
    }
  }

  function judgeLabelled(row: Row, suspect: Suspect<Handle>, labelAt: number): Judgement {
    const { cells, formula } = row;
    const label = cells[labelAt] ?? '';
    if (suspect.isAside) return DOUBTFUL;
    const isMean = isStatistic(formula, label);
    // What stands before the label says which row it is.
    const from = suspect.amounts.some((amount, at) => at > labelAt && isAmount(amount)) ? labelAt + 1 : 0;
    const match = columns.bestMatch(suspect.amounts, { from, tolerance: ROUNDING, isMean });
    const isMarked = suspect.isSetOff || columns.hasLoneGap(suspect.amounts) || isAfterTotal();
    suspect.isWeak =
      !formula && !isMarked && (!SUM_LABEL.test(label) || (!isPlainTotal(label) && (match?.odds ?? 0) < UNLIKELY));
    const { isBare, amounts } = suspect;
    const isZeroSum = (amount: number, at: number): boolean =>
      !Number.isFinite(amount) || (amount === 0 && Math.abs(sums[at]! - boundaries.at(-1)!.sums[at]!) < CANCELLED);
    if (isMean) {
      if (BARE_MEAN.test(label) && amounts.every(isZeroSum) && columns.isSigned.includes(1)) return DOUBTFUL;
      // Beside a name of its own, Average may be that row's rating.
      const mayBeRating = suspect.isWeak && cells.slice(0, labelAt).some(Boolean);
      const isFit = match && (formula || BARE_MEAN.test(label) || match.hits.length >= match.misses);
      if (isFit && match.count > 1 && match.error <= CLOSE_MEAN * match.hits.length)
        return isMarked || formula || (match.count > 2 && !mayBeRating) ? ['total', 'sum'] : DOUBTFUL;
      if (formula) return suspect.amounts.some(isAmount) ? DOUBTFUL : ['total', 'sum'];
      return match && match.hits.length > match.misses ? ['labelled', 'weak'] : ONLY_LABELLED;
    }
    if (isBare && columns.rowCount > 1 && amounts.includes(0) && amounts.every(isZeroSum)) return ['total', 'weak'];
    const isGood = match && (match.hits.length > match.misses || match.odds >= UNLIKELY || (isBare && isMarked));
    const isCertain = formula === 'sum' || (isGood && (match.count > 1 || totals.length > 0 || isMarked));
    if (match && isGood) closeGroup(match, isCertain ? suspect : undefined);
    if (isGood && isBare) lastSum = suspect;
    if (isCertain) return ['total', match?.count === 1 ? 'weak' : 'sum'];
    // A sum cannot be checked where a cell above it is withheld, as `<5`.
    const isUnchecked = amounts.some((amount, at) => isAmount(amount) && wordCounts[at]! > 0);
    if ((isBare && (isUnchecked || NO_NAME.test(label))) || isUnaddedTotal(row, label)) return DOUBTFUL;
    if (isPlainTotal(label) && holdsFigures(sample, labelAt)) return DOUBTFUL;
    // A row that is added below the range of a sum stays out of it.
    const lacksLast = (amount: number, at: number): boolean =>
      isAmount(amount) &&
      rarity(amount) > UNLIKELY &&
      Math.abs((sums[at]! - (latest?.suspect.amounts[at] ?? 0)) / amount - 1) < 1e-9;
    if (isPlainTotal(label) && amounts.some(lacksLast)) return DOUBTFUL;
    const near = match ?? columns.bestMatch(suspect.amounts, { from, tolerance: NEAR });
    return isGood || (near && near.count > 1 && (isBare || near.misses === 0)) ? DOUBTFUL : ONLY_LABELLED;
  }

  function judgeUnlabelled(suspect: Suspect<Handle>): Suspect<Handle>['state'] | undefined {
    if (results.give(suspect.amounts, columns.rowCount)) return 'doubtful';
    const match = columns.countData(suspect.amounts, 1) === 0 ? columns.bestMatch(suspect.amounts) : undefined;
    if (!match) return undefined;
    // An opening balance and the rows below it add up to the closing one.
    if (match.isWithHeld && suspects[boundaries[match.since]!.heldCount]?.isAside) return 'doubtful';
    const earlier = suspects.findLast(({ odds }) => odds > 1);
    const isKin = suspect.words.some((word) => earlier?.words.includes(word));
    // The subtotal of a group of one row only repeats that row.
    const mayRepeat =
      match.misses === 0 && (columns.rowCount + suspects.length === 1 || isKin || columns.hasLoneGap(suspect.amounts));
    if (match.count > 1 ? match.odds < 2 && !columns.hasLoneGap(suspect.amounts) : !mayRepeat) return undefined;
    suspect.odds = match.count > 1 ? match.odds * (isKin ? 10 : 1) : 1;
    suspect.sum = suspect.amounts[match.hits[0]!];
    suspect.isPartial = match.since > 0;
    closeGroup(match);
    return 'adds up';
  }

  function add(row: Row, amounts: Float64Array, isSetOff: boolean, handle: Handle): void {
    const labels = row.cells.filter((cell, at) => Number.isNaN(amounts[at]) && isTotalLabel(cell));
    // A group may be called Average, and have a Subtotal.
    const label = labels.find((one) => BARE_LABEL.test(one)) ?? labels[0];
    const texts = row.cells.filter((cell, at) => Number.isNaN(amounts[at]) && !isFigure(cell));
    const isLabelled = row.formula || (label && (amounts.some(Number.isFinite) || isUnaddedTotal(row, label)));
    const words = texts[0]?.split(' ').filter((_, at, all) => at === 0 || at === all.length - 1) ?? [];
    const suspect: Suspect<Handle> = {
      handle,
      amounts,
      state: 'adds up',
      odds: 1,
      isSetOff,
      isBare: BARE_LABEL.test(label ?? ''),
      isAside: ASIDE_LABEL.test(label ?? ''),
      words,
      // Beside an empty cell, a name is that of the total's group.
      names: label || hasGap(amounts) ? labels : texts,
      above: latest?.row.cells,
      position: columns.rowCount,
    };
    // A word that the next row has too is not what marks a subtotal.
    const last = suspects.at(-1);
    if (last?.position === columns.rowCount) last.words = last.words.filter((word) => !words.includes(word));

    if (!isStatistic(row.formula, label))
      groups.add({ amounts, item: suspect, mark: isLabelled ? 'label' : hasGap(amounts) ? 'gap' : undefined });
    const [state, fit] = isLabelled
      ? judgeLabelled(row, suspect, row.cells.indexOf(label!))
      : [judgeUnlabelled(suspect)];
    suspect.state = state ?? 'adds up';
    if (label && fit && !row.formula) suspect.use = uses.add(label, suspect.position, fit);
    if (state === 'total' || state === 'doubtful') results.add(amounts, columns.rowCount);
    if (state === 'total') {
      columns.totalCount = totals.push(suspect);
      latest = undefined;
      const isMean = MEAN_LABEL.test(label ?? '');
      const isWhole = !label || closing.trailing?.after === 'total' || (suspect.isBare && !SUBTOTAL.test(label));
      closing.addTotal(suspect, isWhole && (isMean || boundaries.length === 1) ? 'total' : 'subtotal');
      if (!isMean || !suspect.isWeak) columns.markBoundary();
      return;
    }
    closing.add(row, suspect, isSetOff, columns.rowCount, amounts[0] === EMPTY || amounts[keyAt] === EMPTY);
    closing.addCharge(row, suspect, state !== undefined);
    latest = { row, suspect };
    first ??= latest;
    if (amounts[keyAt] === EMPTY && keyless.length < MAX_KEYLESS) keylessRuns.add(amounts);
    if (amounts[keyAt] === EMPTY && keyless.length < maxKeyless) keyless.push(suspect);
    else if (amounts[keyAt] === EMPTY) addKeyless(rollupSums, amounts);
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

  return {
    add,
    finish: (key) =>
      verdictOn(ctx, key, {
        sample,
        placeOf,
        columns,
        suspects,
        totals,
        closing,
        uses,
        groups,
        peaks,
        keyless,
        keylessRuns,
        maxKeyless,
        rollupSums,
        lastSum,
        first,
        latest,
      }),
    isAfterTotal,
    addData(rows, count) {
      if (closing.trailing || suspects.at(-1)?.position === columns.rowCount) return 0;
      const isFirstKey = keyAt > 0 && columns.rowCount - columns.filledCounts[0]! < SUMMARY_ROWS;
      const firstKeyAt = isFirstKey ? 0 : keyAt;
      let keyed = keyless.length < maxKeyless ? 0 : count;
      while (keyed < count && rows[keyed * width + keyAt] !== EMPTY && rows[keyed * width + firstKeyAt] !== EMPTY)
        keyed++;
      const taken = groups.addData(rows, columns.countData(rows, keyed));
      columns.add(rows, taken);
      for (let first = 0; keyless.length === maxKeyless && first < taken * width; first += width)
        if (rows[first + keyAt] === EMPTY) addKeyless(rollupSums, rows, first);
      if (taken === 0) return 0;
      latest = undefined;
      closing.addData();
      return taken;
    },
  };
}
