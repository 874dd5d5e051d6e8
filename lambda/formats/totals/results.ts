// In an income statement, a row directly below a total may be worked out from totals: income less expenses, and so on.
import { isAmount, rarity } from './signs.ts';

const KEPT_RESULTS = 6;

/** The last totals, and the rows that were worked out from them. */
export class Results {
  private rows: Float64Array[] = [];
  private position = -1;

  /** @param position How many rows of data are above it. */
  add(amounts: Float64Array, position: number): void {
    this.rows = [amounts, ...this.rows].slice(0, KEPT_RESULTS);
    this.position = position;
  }

  /** Whether each amount of a row is the sum or difference of the last result and an earlier one. */
  give(amounts: Float64Array, position: number): boolean {
    const [last, ...earlier] = this.rows;
    const figures = position === this.position ? [...amounts.keys()].filter((at) => isAmount(amounts[at])) : [];
    const isFrom = (other: Float64Array, sign: number): boolean =>
      figures.every((at) => Math.abs((other[at]! + sign * last![at]!) / amounts[at]! - 1) < 1e-9);
    const isTelling = figures.some((at) => Math.abs(amounts[at]!) > 99 || rarity(amounts[at]!) > 99);
    return isTelling && earlier.some((other) => isFrom(other, 1) || isFrom(other, -1));
  }
}
