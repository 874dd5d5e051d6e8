// A cross table may name its columns by numbers, such as sizes or ages. They are sorted, and unlike the numbers below.
import { isFigure, isLabel, type Row, shapeOf } from './row.ts';

/** So many numbers are seldom sorted by chance. */
const LONG_RUN = 5;
/** How many times larger or smaller than all of its column a number must be to stand apart. */
const APART = 3;

const numbersIn = (cells: string[]): number[] => cells.filter(isFigure).map((cell) => Number(cell.replace(',', '.')));
const isSorted = (numbers: number[]): boolean => numbers.every((one, at) => at === 0 || one > numbers[at - 1]!);

function standsApart(own: number, others: number[]): boolean {
  const sizes = others.map(Math.abs);
  const isOnlyWhole = Number.isInteger(own) && !others.some(Number.isInteger);
  return isOnlyWhole || sizes.every((size) => size > APART * own) || sizes.every((size) => APART * size < own);
}

/**
 * How many signs there are that a row of sorted numbers names the columns below it.
 *
 * @param isName Whether a word is a usual name for a column.
 */
export function signsOfCrosstab({ cells }: Row, below: Row[], isName: (cell: string) => boolean): number {
  const [corner = '', ...names] = cells;
  const own = numbersIn(names);
  const keys = below.map((row) => row.cells[0]!);
  // The last column may be a total.
  const areNumbers = own.length > 1 && names.every((name, at) => isFigure(name) || (at === own.length && name));
  if (isFigure(corner) || keys.includes(corner) || !areNumbers || !isSorted(own)) return 0;
  const rows = below.map((row) => numbersIn(row.cells.slice(1))).filter(({ length }) => length > 1);
  const columnAt = (at: number): number[] => numbersIn(below.map((row) => row.cells[at + 1] ?? ''));
  const isOnlySorted = 2 * rows.filter(isSorted).length <= rows.length;
  return [
    isOnlySorted,
    isOnlySorted && own.length >= LONG_RUN,
    own[0] === 0 && own[1] === 1,
    isName(corner) || (keys.length > 1 && keys.every((key) => shapeOf(key) !== shapeOf(corner))),
    !keys.some(isLabel),
    2 * own.filter((one, at) => standsApart(one, columnAt(at))).length > own.length,
    2 * below.filter((row) => names.some((_, at) => !row.cells[at + 1])).length >= below.length,
  ].filter(Boolean).length;
}
