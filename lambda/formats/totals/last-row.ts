// A last row that does not add up, and may yet be no data: a total that is out of date, or a file's trailer.
import type { ColumnSums } from './column-sums.ts';
import { EMPTY, holdsFigures, isFigure, isLabel, type Row, shapeOf } from '../grid/row.ts';
import { isNear } from './sum.ts';
import { BARE_LABEL, BARE_MEAN, isAmount, MAY_BE_NAME, SUM_LABEL } from './signs.ts';

/** What the rows above the last add up to, and the first of them. */
interface RowsAbove {
  count: number;
  sums: Float64Array;
  sample: Row[];
}

/** Whether a row starts with a text that is spelt unlike those of all the first rows, which are spelt alike. */
export function standsOut({ cells: [first = ''] }: Row, sample: Row[]): boolean {
  // A name may have several parts.
  const spellingOf = (cell: string): string => shapeOf(cell).replace(/(A')?Aa([ -]?Aa)*/, 'Aa');
  const shapes = new Set(sample.map(({ cells }) => spellingOf(cells[0]!)));
  return sample.length > 1 && shapes.size === 1 && !shapes.has(spellingOf(first)) && /\p{L}{2}/u.test(first);
}

/** Whether a last row that is called Total, and does not add up, is unlike one more firm in a list. */
export function mayBeStaleTotal({ cells }: Row, amounts: Float64Array, above: ColumnSums, sample: Row[]): boolean {
  const at = cells.findIndex((cell) => BARE_LABEL.test(cell) || SUM_LABEL.test(cell));
  if (at < 0 || above.rowCount < 2 || !cells.some((cell) => /\d/.test(cell)) || cells.slice(0, at).some(isLabel))
    return false;
  const isLarge = (amount: number, column: number): boolean => {
    const share = amount / above.sums[column]!;
    return isAmount(amount) && (above.counts[column]! > 2 ? share > 0.5 : Math.abs(share - 1) < 0.25);
  };
  if (!BARE_LABEL.test(cells[at]!))
    return (
      above.rowCount > 2 && amounts.some(isLarge) && amounts.filter(isAmount).length === amounts.filter(isLarge).length
    );
  return holdsFigures(sample, at) || !MAY_BE_NAME.test(cells[at]!) || !amounts.some(isAmount) || amounts.some(isLarge);
}

/** Whether a last row is shaped as a summary, though its figures have too few digits to prove it. */
export function mayBeRoughSummary({ cells }: Row, amounts: Float64Array, { count, sums, sample }: RowsAbove): boolean {
  const [first = ''] = cells;
  if (BARE_MEAN.test(first)) return holdsFigures(sample, 0);
  const isNew = (column: number): boolean => sample.every((row) => row.cells[column]);
  const gaps = [...amounts.keys()].filter((column) => amounts[column] === EMPTY && isNew(column));
  const isNearSum = (amount: number, column: number): boolean => isNear({ sum: sums[column]!, size: 0, count }, amount);
  return gaps[0] === 0 && gaps.length > 1 && !cells.some(isLabel) && amounts.some(isNearSum);
}

/**
 * Whether a last row is a control record, such as `T|000123`: it has the number of records, with or without the header
 * and itself, and another sign, since a small amount may be that number by chance.
 */
export function isTrailer(row: Row, amounts: Float64Array, { count, sums, sample }: RowsAbove): boolean {
  const [label = ''] = row.cells;
  const numberAt = (index: number, column: number): number => Number(sample[index]?.cells[column]);
  const isSerial = (column: number): boolean =>
    numberAt(0, column) <= 2 && numberAt(1, column) === numberAt(0, column) + 1;
  const at = amounts.findIndex((amount, column) => [0, 1, 2].includes(amount - count) && !isSerial(column));
  if (at < 0 || sample.length < 2) return false;
  const isPadded = (cells: string[]): boolean => /^0\d/.test(cells[at] ?? '');
  if (isPadded(row.cells) && !sample.some(({ cells }) => isPadded(cells))) return true;

  // The first record may be a header of its own type.
  const [type, other] = new Set(sample.slice(1).map(({ cells }) => cells[0]!));
  if (count > 2 && other === undefined && label !== type && [type!, label].every((code) => /^[A-Z\d]{1,3}$/.test(code)))
    return true;

  // Mainframes leave out the decimal point.
  const isSum = (amount: number): boolean =>
    sums.some((sum) => [1, 100].some((scale) => Math.abs((sum * scale) / amount - 1) < 1e-9));
  const others = amounts.filter((amount, column) => column !== at && isAmount(amount));
  const isLabelled = standsOut(row, sample) || (others.length > 0 && count > 2 && !isFigure(label));
  return isLabelled && others.every(isSum);
}
