// One file's part in finding a name whose rows are totals: it sums the names, and once that name is known, collects rows.
import type { TableContext } from '../rows/context.ts';
import { hashOf, MAX_WIDTH, NameSums, type TotalName } from './name-sums.ts';
import { isTotalLabel } from './total-signs.ts';
import type { FoundTotals } from './verdict.ts';

/** What the files of a table have shown, alone and together. */
export interface TableNames {
  sums?: NameSums;
  found?: TotalName | undefined;
}

export class FileNames<Handle extends { line: number }> {
  readonly sums: NameSums;
  private readonly ctx: TableContext;
  private readonly width: number;
  private readonly leftOut: Handle[] = [];
  private readonly totalLines = new Set<number>();

  constructor(ctx: TableContext, width: number) {
    this.ctx = ctx;
    this.width = Math.min(width, MAX_WIDTH);
    this.sums = new NameSums(ctx.names && !ctx.totalName ? width : 0);
  }

  get isOpen(): boolean {
    return this.sums.isOpen || this.ctx.totalName !== undefined;
  }

  add(bytes: Buffer, bounds: Int32Array, amounts: Float64Array, row: Handle, isLabelled = false): void {
    const { totalName, options } = this.ctx;
    if (!totalName) return isLabelled ? undefined : this.sums.add(bytes, bounds, amounts);
    const isTotal = amounts
      .subarray(0, this.width)
      .some(
        (amount, at) => Number.isNaN(amount) && hashOf(bytes, bounds[2 * at]!, bounds[2 * at + 1]!) === totalName.hash,
      );
    if (isTotal) this.totalLines.add(row.line);
    if (isTotal !== (options.totals === 'only')) this.leftOut.push(row);
  }

  addCells(cells: string[], amounts: Float64Array, row: Handle): void {
    if (!this.isOpen) return;
    const bounds = new Int32Array(2 * cells.length);
    for (let at = 0, end = 0; at < cells.length; at++)
      bounds.set([end, (end += Buffer.byteLength(cells[at]!))], 2 * at);
    const isLabelled = cells.some((cell, at) => Number.isNaN(amounts[at]) && isTotalLabel(cell));
    this.add(Buffer.from(cells.join('')), bounds, amounts, row, isLabelled);
  }

  /** Adds its rows to those that the other rules have found. */
  finish({ totals, doubtful }: FoundTotals<Handle>): FoundTotals<Handle> {
    const { names, totalName } = this.ctx;
    if (names && !totalName) {
      names.found ??= this.sums.findTotal(this.ctx.fileCount);
      (names.sums ??= new NameSums(this.width)).merge(this.sums);
    }
    const judged = new Set(this.leftOut.map(({ line }) => line)).union(this.totalLines);
    const isOther = ({ line }: Handle): boolean => !judged.has(line);
    return { totals: totals.filter(isOther), doubtful: [...doubtful.filter(isOther), ...this.leftOut] };
  }
}
