// Rows that sum up others without following them directly: totals above their rows, a rollup's, and a file's trailer.
import type { ColumnSums } from './column-sums.ts';
import { isFigure, isLabel, type Row, shapeOf } from './row.ts';
import { BARE_LABEL, isAmount, MAY_BE_NAME, oddsOf, ROUNDING, SUM_LABEL, UNLIKELY } from './total-signs.ts';

export interface Leads<Item> {
  /** Takes rows up to one that would head a group, and so must come with its item. Gives how many it took. */
  addMembers(rows: Float64Array, count: number): number;
  add(amounts: Float64Array, item: Item, isLabelled: boolean): void;
  /** @param unlikely The odds against chance that are enough for a doubt. */
  finish(unlikely: number): { rows: Item[]; isCertain: boolean };
}

/** Totals that stand above their rows, as in a pivot table. They count only if their groups make up the whole table. */
export function createLeads<Item>(width: number): Leads<Item> {
  const closed: Item[] = [];
  let open: { item: Item; amount: number; rest: number; count: number; isLabelled: boolean } | undefined;
  let column: number | undefined;
  let odds = 1;
  let sum = 0;
  let isLabelledGroup = false;

  function addMembers(rows: Float64Array, count: number): number {
    if (!open) return column === -1 ? count : 0;
    const slack = Math.abs(open.amount) * (open.isLabelled ? ROUNDING : 1e-9);
    for (let row = 0; row < count; row++) {
      const amount = rows[row * width + column!]!;
      if (!isAmount(amount)) continue;
      open.count++;
      open.rest -= amount;
      if (Math.abs(open.rest) > slack) continue;
      close(open);
      return row + 1;
    }
    return count;
  }

  function close({ item, amount, count, isLabelled }: NonNullable<typeof open>): void {
    open = undefined;
    // Two equal rows at the start show nothing.
    if (count === 1 && !isLabelled && closed.length === 0) return void (column = -1);
    closed.push(item);
    isLabelledGroup = isLabelled && count > 1;
    odds *= oddsOf(amount, count) * (isLabelledGroup ? UNLIKELY : 1);
    sum += amount;
  }

  return {
    addMembers,
    add(amounts, item, isLabelled) {
      if (column === undefined) {
        const sizes = Array.from(amounts, (amount) =>
          isAmount(amount) && !/^(19|20)\d\d$/.test(`${amount}`) ? amount : 0,
        );
        column = Math.max(...sizes) > 0 ? sizes.indexOf(Math.max(...sizes)) : -1;
      }
      const amount = amounts[column];
      if (open) addMembers(amounts, 1);
      else if (isAmount(amount)) open = { item, amount: amount!, rest: amount!, count: 0, isLabelled };
    },
    finish(unlikely) {
      const isGrandTotal = open?.isLabelled && open.count === 0 && Math.abs(sum / open.amount - 1) < ROUNDING;
      if (isGrandTotal) return { rows: [...closed, open!.item], isCertain: false };
      return { rows: !open && odds > unlikely ? closed : [], isCertain: closed.length === 1 && isLabelledGroup };
    },
  };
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
  const isAmongFigures = sample.filter((row) => isFigure(row.cells[at] ?? '')).length * 2 > sample.length;
  const isLarge = (amount: number, column: number): boolean => {
    const share = amount / above.sums[column]!;
    return isAmount(amount) && (above.counts[column]! > 2 ? share > 0.5 : Math.abs(share - 1) < 0.25);
  };
  if (!BARE_LABEL.test(cells[at]!))
    return (
      above.rowCount > 2 && amounts.some(isLarge) && amounts.filter(isAmount).length === amounts.filter(isLarge).length
    );
  return isAmongFigures || !MAY_BE_NAME.test(cells[at]!) || !amounts.some(isAmount) || amounts.some(isLarge);
}

/**
 * Whether a last row is a control record, such as `T|000123`: it has the number of records, with or without the header
 * and itself, and another sign, since a small amount may be that number by chance.
 *
 * @param above What the rows above it add up to, and the first of them.
 */
export function isTrailer(
  row: Row,
  amounts: Float64Array,
  above: { count: number; sums: Float64Array; sample: Row[] },
): boolean {
  const { count, sums, sample } = above;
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
