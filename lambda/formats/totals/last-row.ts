// A last row that does not add up may be a file's trailer.
import { isFigure, type Row, shapeOf } from '../grid/row.ts';
import { isAmount } from './signs.ts';

/** What the rows above the last add up to, and the first of them. */
interface RowsAbove {
  count: number;
  sums: Float64Array;
  sample: Row[];
}

/** Whether a row starts with a text that is spelt unlike those of all the other first rows, which are spelt alike. */
export function standsOut({ line, cells: [first = ''] }: Row, firstRows: Row[]): boolean {
  const sample = firstRows.filter((row) => row.line !== line);
  // A name may have several parts.
  const spellingOf = (cell: string): string => shapeOf(cell).replace(/(A')?Aa([ -]?Aa)*/, 'Aa');
  const shapes = new Set(sample.map(({ cells }) => spellingOf(cells[0]!)));
  return sample.length > 1 && shapes.size === 1 && !shapes.has(spellingOf(first)) && /\p{L}{2}/u.test(first);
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
