// A total need not be called one. The rows of World, one for each year and anywhere in the file, add up to those of all
// countries. So the amounts of each name are summed. Where one name has half of all, the file is read again for its rows.
import type { TableContext } from '../rows/context.ts';
import { isAmount, isTotalLabel, rarity, ROUNDING, UNLIKELY } from './total-signs.ts';
import type { FoundTotals } from './verdict.ts';

/** A column with more holds ids, or categories of single events. Giving it up keeps such files fast. */
export const MAX_NAMES = 1000;
const MAX_ROWS_OF_NAME = 2000;
const MAX_WIDTH = 64;

function hashOf(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 16_777_619) ^ bytes[at]!) | 0;
  return hash;
}

export class NameSums<Handle extends { line: number }> {
  private readonly width: number;
  /** The columns that may still hold such a name. For each name: its sum in each column, and then its count of rows. */
  private open: { column: number; names: Map<number, Float64Array> }[];
  private readonly all: Float64Array;
  private readonly rows: Handle[] = [];
  private readonly ctx: TableContext;

  constructor(ctx: TableContext, width: number) {
    this.ctx = ctx;
    this.width = Math.min(width, MAX_WIDTH);
    this.open = Array.from({ length: ctx.foundNames ? this.width : 0 }, (_, column) => ({ column, names: new Map() }));
    this.all = new Float64Array(this.width + 1);
  }

  get isOpen(): boolean {
    return this.open.length > 0;
  }

  private addTo(sums: Float64Array, amounts: Float64Array, first: number): void {
    for (let at = 0; at < this.width; at++) if (Number.isFinite(amounts[first + at])) sums[at]! += amounts[first + at]!;
    sums[this.width]!++;
  }

  /**
   * Adds a row, and tells whether it has a name that is known to add up the others.
   *
   * @param bounds For each amount that is NaN, where its text starts and ends.
   * @param first Where the row's amounts start.
   */
  add(bytes: Buffer, bounds: Int32Array, amounts: Float64Array, first = 0): boolean {
    let isTotal = false;
    this.addTo(this.all, amounts, first);
    for (const own of this.open) {
      const cell = first + own.column;
      const hash = Number.isNaN(amounts[cell]) ? hashOf(bytes, bounds[2 * cell]!, bounds[2 * cell + 1]!) : 0;
      isTotal ||= this.ctx.totalNames?.has(hash) === true;
      let sums = own.names.get(hash);
      if (!sums) own.names.set(hash, (sums = new Float64Array(this.width + 1)));
      if (hash === 0) sums[this.width]!++;
      else this.addTo(sums, amounts, first);
      if (own.names.size > MAX_NAMES || sums[this.width]! > MAX_ROWS_OF_NAME)
        this.open = this.open.filter((other) => other !== own);
    }
    return isTotal;
  }

  addCells(cells: string[], amounts: Float64Array, row: Handle): void {
    if (!this.isOpen || cells.some((cell, at) => Number.isNaN(amounts[at]) && isTotalLabel(cell))) return;
    const bounds = new Int32Array(2 * cells.length);
    for (let at = 0, end = 0; at < cells.length; at++)
      bounds.set([end, (end += Buffer.byteLength(cells[at]!))], 2 * at);
    if (this.add(Buffer.from(cells.join('')), bounds, amounts)) this.keep(row);
  }

  /** Takes a row for which `add` said so. */
  keep(row: Handle): void {
    this.rows.push(row);
  }

  private addsUpOthers(sums: Float64Array, nameCount: number): boolean {
    const count = sums[this.width]!;
    // The years of any half of the rows add up to those of the other.
    if (count < 2 || 2.5 * count > this.all[this.width]!) return false;
    return sums.subarray(0, this.width).some((sum, at) => {
      // Published figures are rounded one by one.
      const error = Math.abs(this.all[at]! / sum - 2);
      const odds = Math.min(rarity(sum), rarity(sum / count) * UNLIKELY, 1 / error);
      return isAmount(sum) && error < ROUNDING / 10 && odds > UNLIKELY * Math.min(nameCount, 50);
    });
  }

  /** Adds the rows that were kept to what else was found. */
  finish({ totals, doubtful }: FoundTotals<Handle>): FoundTotals<Handle> {
    for (const { names } of this.open)
      for (const [hash, sums] of names)
        if (names.size > 2 && sums[this.width]! > doubtful.length && this.addsUpOthers(sums, names.size))
          this.ctx.foundNames!.add(hash);
    const known = new Set([...totals, ...doubtful].map(({ line }) => line));
    return { totals, doubtful: [...doubtful, ...this.rows.filter(({ line }) => !known.has(line))] };
  }
}
