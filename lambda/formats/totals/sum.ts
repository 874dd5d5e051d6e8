// The sum of some rows of a column, and whether an amount is that sum.
import { NEAR, oddsOf, rarity, ROUNDING } from './signs.ts';

/** The share by which a total that is out of date may be off. */
const STALE = 0.25;
/** Of a group, in rows. */
const LONG = 8;

export interface Sum {
  sum: number;
  /** The sum without signs. */
  size: number;
  count: number;
}

/** What shows a total apart from its amount: a label, or an empty cell. */
export type Mark = 'label' | 'gap' | undefined;

export const sumOf = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

export const noRows = (): Sum => ({ sum: 0, size: 0, count: 0 });

/** @param times -1 takes the amount out. */
export function addTo(rows: Sum, amount: number, times = 1): void {
  rows.sum += times * amount;
  rows.size += times * Math.abs(amount);
  rows.count += times;
}

const stepOf = (amount: number): number => (Number.isInteger(amount) ? 1 : Math.abs(amount) / rarity(amount));

export function addsUp({ sum, size, count }: Sum, amount: number, mark?: Mark): boolean {
  const error = Math.abs(sum - amount);
  if (count === 0 || error > size * (mark ? NEAR : ROUNDING)) return false;
  if (error <= size * (mark === 'label' ? ROUNDING : Number.isInteger(amount) ? 0 : ROUNDING / 10)) return true;
  // Each power of two is one more than those before it.
  if (amount % 1024 === 0 && mark !== 'label') return false;
  // The total may be rounded, and so may each figure.
  const step = stepOf(amount);
  return count > 1 && error <= (step * (mark || (step === 1 && Number.isInteger(sum)) ? count + 1 : 1)) / 2;
}

/** Against an amount's adding up by chance. */
export function oddsOfSum({ sum, size, count }: Sum, amount: number): number {
  const net = Math.abs(sum) / size;
  // Of two sums within the rounding of a total, the closer is the likelier.
  const steps = Math.min(Math.round(Math.abs(sum - amount) / stepOf(amount)), count);
  if (net > 1 - 1e-9 || count * net > LONG) return oddsOf(amount, Math.round(count * net)) / (1 + steps) ** 2;
  // A sum of both signs stays small, so that each row has its chance to equal it.
  return (Math.min(rarity(amount), Math.abs(amount / (sum - amount))) / count) * (count > LONG ? net : 1);
}

/** Whether an amount may be a total that is out of date. Any amount is near some sum that has mostly cancelled out. */
export function isNear({ sum, size }: Sum, amount: number): boolean {
  return Math.abs(amount / sum - 1) < STALE && Math.abs(sum) > size * STALE;
}
