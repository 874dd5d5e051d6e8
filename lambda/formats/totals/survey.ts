// What one file's rows tell about its table: the sums of each name, and the rows that other files may have too.
import { fold } from '../../sql/sql.ts';
import { isExportTime } from '../rows/columns.ts';
import type { Cells } from '../rows/cells.ts';
import type { TableContext } from '../rows/context.ts';
import { RowSample } from '../rows/row-sample.ts';
import { NameSums } from './name-sums.ts';
import type { Place, TotalName } from './total-name.ts';
import { isTotalLabel } from './signs.ts';
import type { FoundTotals } from './verdict.ts';

/** What the files of a table have shown, alone and together. */
export interface TableNames {
  sums?: NameSums;
  found: TotalName[];
}

export const delimitedText: Cells['textOf'] = (bytes, start, end) =>
  bytes.toString('utf8', start, end).replaceAll('""', '"');

export class Survey {
  readonly sample: RowSample | undefined;
  private readonly sums: NameSums | undefined;
  private readonly ctx: TableContext;

  constructor(ctx: TableContext, width: number, placeOf: (column: number) => Place) {
    this.ctx = ctx;
    this.sample = ctx.rowLog && new RowSample(ctx.rowLog, width, ctx.fileCount ?? 1);
    // A statement that reads the time of an export knows of the exports.
    const isStamp = (name: string): boolean => isExportTime(name) && ctx.wanted?.has(fold(name)) === false;
    if (this.sample) this.sample.stamps = [...Array(width).keys()].filter((at) => isStamp(placeOf(at).column));
    this.sums = ctx.names && new NameSums(width, placeOf);
  }

  add(cells: Cells, rowCount = 1, isLabelled = false): void {
    for (let row = 0; this.sample && row < rowCount; row++) this.sample.add(cells, row);
    if (!isLabelled) this.sums?.add(cells, rowCount);
  }

  addTexts(texts: string[], amounts: Float64Array): void {
    const written = texts.map((text) => text.replaceAll('"', '""'));
    const bounds = new Int32Array(2 * texts.length);
    for (let at = 0, end = 0; at < texts.length; at++)
      bounds.set([end, (end += Buffer.byteLength(written[at]!))], 2 * at);
    const isLabelled = texts.some((text, at) => Number.isNaN(amounts[at]) && isTotalLabel(text));
    this.add({ bytes: Buffer.from(written.join('')), bounds, amounts, textOf: delimitedText }, 1, isLabelled);
  }

  /** Gives what the other rules have found, without their doubt if that is about the rows of a name that it has found. */
  finish<Handle>(rows: FoundTotals<Handle>): FoundTotals<Handle> {
    const { names, fileCount } = this.ctx;
    if (!names || !this.sums) return rows;
    const own = this.sums.findTotals(fileCount);
    names.found.push(...own);
    if (names.sums) names.sums.merge(this.sums);
    else names.sums = this.sums;
    return own.some(({ rowCount }) => rowCount === rows.doubtful.length) ? { ...rows, doubtful: [] } : rows;
  }
}
