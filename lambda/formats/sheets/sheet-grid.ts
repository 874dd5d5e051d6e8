// One sheet, or a range of it, as a grid: what its formulas, merges and kinds of cell say about its rows and columns.
import { quote, ToolError } from '../../core/errors.ts';
import { createFindings } from '../grid/findings.ts';
import type { GridSource } from '../grid/grid-file.ts';
import { createGrid, type Grid } from '../grid/grid.ts';
import { isSampleFull } from '../grid/header.ts';
import { filled, flag, isFigure, type Row, sortOf } from '../grid/row.ts';
import type { GridCopy } from '../grid/siblings.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { isMoney } from '../rows/columns.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { StoredColumn } from '../rows/part.ts';
import type { Input } from '../rows/reader.ts';
import { type Cell, withCurrency } from './cells.ts';
import { type CellRange, columnOf, lettersOf } from './ranges.ts';
import type { SheetRow, SheetSelection } from './workbook.ts';

const WHOLE_SHEET: CellRange = { firstRow: 1, lastRow: Infinity, firstColumn: 0, lastColumn: Infinity };
/** A function of a range in one column, or of a table's column as in `SUBTOTAL(109,[Amount])`. */
const AGGREGATE =
  /^(SUM\(|SUBTOTAL\((?:10)?9,)?(?:(?:AVERAGE|MIN|MAX|MEDIAN|COUNTA?)\(|SUBTOTAL\(\d+,)? ?(?<=[(,] ?)(?:\$?([A-Z]+)\$?\d+:\$?\2\$?\d+|[^[(]*\[([^@\]]*)\])\)$/i;
/** With a range of its own column on the same sheet, a formula such as `ROUND(SUM(B2:B9),0)` or `SUMIF(A:A,"a",B2:B9)`. */
const SUMMARY = /\b(SUM|AVERAGE|SUBTOTAL|AGGREGATE)/i;
const ownRange = (column: number): RegExp =>
  new RegExp(String.raw`[(,] ?\$?${lettersOf(column)}\$?\d+:\$?${lettersOf(column)}\$?\d`);
/** Text that would come back changed if it were read as a number: `1.10`, `12E3`, `+44`, `7-`. */
const CODE = /^(-?\d+\.\d*0|\d+e\d+|\+\d+|\d+-)$/i;
/** A number under such a name says which row it is, and is not added up. */
const KEY_NAME = /(^|[^\p{L}])(year|quarter|month|week|id|no|nr|code|zip)\.?$|#$|^(jahr|année|año)$/iu;

interface CellRow extends Row {
  stored: (Cell | undefined)[];
  /** The cells that a merge from an earlier row covers. */
  merged: { column: number; from: number; cell: Cell }[];
}

interface ColumnFacts {
  types: Set<Cell['type']>;
  hasDigitsInText: boolean;
  hasCode?: boolean;
  /** The first line with a formula that has no result. */
  uncalculatedAt?: number | undefined;
  lastLine: number;
}

export interface SheetCopy extends GridCopy {
  /** The cells of the header. */
  names: string[];
  /** The runs of columns that empty ones set apart. */
  blocks: (CellRange & { names: string[] })[];
  /** The smallest range that has every cell of the sheet, if some outside the selection are more than a title or note. */
  whole?: CellRange | undefined;
}

/** A running total or a share adds up another column, and so is no total. */
function formulaKind(cells: SheetRow['cells'], names: string[]): Row['formula'] {
  let kind: Row['formula'];
  for (const [column, cell] of cells.entries()) {
    if (!cell?.formula) continue;
    const [, sum, letters, name] = AGGREGATE.exec(cell.formula) ?? [];
    const isOwnColumn = letters ? columnOf(letters) === column : name && name === (names[column] ?? name);
    if (isOwnColumn && sum) return 'sum';
    if (isOwnColumn || (SUMMARY.test(cell.formula) && ownRange(column).test(cell.formula))) kind = 'statistic';
  }
  return kind;
}

function rowOf({ number, cells: all, isHidden }: SheetRow, range: CellRange, names: string[]): CellRow {
  const stored = Array.from(all.slice(range.firstColumn, range.lastColumn + 1));
  const written = stored.map((cell) => cell?.text ?? '');
  const cells = stored.map((cell) => (cell ? withCurrency(cell).trim() : ''));
  const formula = formulaKind(all, Array<string>(range.firstColumn).concat(names));
  const row: CellRow = { line: number, cells, written, stored, formula, gap: 0, merged: [] };
  if (written.some((text, column) => cells[column] !== '' && text !== text.trim())) flag(row, 'padding');
  if (isHidden) flag(row, 'hidden');
  const struck = stored.filter((cell) => cell?.isStruck);
  if (struck.length * 2 > filled(row).length || struck.some((cell) => cell!.type === 'number')) flag(row, 'struck');
  return row;
}

/** Gives, for each row in turn, the cells that are merged into it from above. */
function mergesInto(merges: CellRange[], firstColumn: number): (row: CellRow) => CellRow['merged'] {
  const byFirstRow = Map.groupBy(
    merges.filter(({ firstRow, lastRow }) => lastRow > firstRow),
    ({ firstRow }) => firstRow,
  );
  const open = new Map<number, CellRow['merged'][number] & { lastRow: number }>();
  return ({ line, stored }) => {
    for (const [column, { lastRow }] of open) if (lastRow < line) open.delete(column);
    const merged = [...open.values()];
    for (const range of byFirstRow.get(line) ?? []) {
      const column = range.firstColumn - firstColumn;
      if (stored[column]) open.set(column, { column, from: line, cell: stored[column], lastRow: range.lastRow });
    }
    return merged;
  };
}

/**
 * A label that is merged down holds for each of its rows. A number may be an amount, which counts once, or a rate.
 *
 * @returns The columns of those numbers.
 */
function fillMerged(row: CellRow, header: { line: number; names: string[] }, repeatsNumbers = false): number[] {
  const { cells, stored } = row;
  const numbers: number[] = [];
  const open = row.merged.filter(({ column, from }) => !cells[column] && from > header.line);
  for (const { column, cell } of open) {
    const text = withCurrency(cell).trim();
    const isNumber = isFigure(text) && sortOf(text) !== 'date' && !/^0\d/.test(text);
    const name = header.names[column] ?? '';
    const isAmount = isNumber && (column > 0 || isMoney(name)) && !KEY_NAME.test(name);
    if (isAmount) numbers.push(column);
    if (isAmount && !repeatsNumbers) continue;
    while (cells.length < column) cells.push('');
    cells[column] = text;
    stored[column] = cell;
  }
  if (numbers.length < open.length) flag(row, 'mergedLabel');
  if (numbers.length === 0 || !repeatsNumbers) return numbers;
  // The rules for totals still see each number once.
  row.values = [...cells];
  for (const column of numbers) cells[column] = '';
  return numbers;
}

function mergedDoubt(key: string, column: string): TableDoubt {
  return {
    kind: 'merged',
    key,
    column,
    message: `Column ${quote(column)} has numbers that are merged over several rows.`,
    readings: [
      { meaning: 'Each is in its first row, and counts once', arguments: { fill_down: false } },
      { meaning: 'Each holds for all of its rows, as a rate does', arguments: { fill_down: true } },
    ],
  };
}

/** A unit as the one short word that may follow a number. The classifier then sees whether a column's units differ. */
function unitWord(unit: string): string {
  const raised = unit.replaceAll('2', '²').replaceAll('3', '³');
  return raised.replace(/(?<=.)°|[^\p{L}°/²³]/gu, '');
}

function declaredBy(facts: ColumnFacts | undefined): StoredColumn['declared'] {
  if (facts?.types.has('duration')) return 'duration';
  if (facts?.types.has('number')) return facts.hasDigitsInText ? undefined : 'number';
  return facts?.hasCode && facts.types.size === 1 ? 'string' : undefined;
}

function blocksOf(
  facts: (ColumnFacts | undefined)[],
  names: string[],
  { firstRow, firstColumn }: CellRange,
): SheetCopy['blocks'] {
  const blocks: SheetCopy['blocks'] = [];
  for (let at = 0; at < Math.max(facts.length, names.length); at++) {
    if (!facts[at] && !names[at]) continue;
    const column = firstColumn + at;
    if (blocks.at(-1)?.lastColumn !== column - 1)
      blocks.push({ firstRow, lastRow: firstRow, firstColumn: column, lastColumn: column, names: [] });
    const block = blocks.at(-1)!;
    block.lastColumn = column;
    block.lastRow = Math.max(block.lastRow, facts[at]?.lastLine ?? 0);
    if (names[at]) block.names.push(names[at]!);
  }
  return blocks;
}

/** Neither the 0 that some programs store nor NULL is a formula's value, so such a column has no right answer. */
function checkCalculated(
  ctx: TableContext,
  label: string,
  facts: (ColumnFacts | undefined)[],
  names: string[],
  firstColumn: number,
): void {
  for (const [index, { uncalculatedAt } = {}] of Array.from(facts).entries()) {
    const name = names[index] || `column${index + 1}`;
    if (!uncalculatedAt || !isWanted(ctx, name)) continue;
    const message = `Column ${quote(name)} of ${label} has formulas that were never calculated, first in ${lettersOf(firstColumn + index)}${uncalculatedAt}.`;
    const hint =
      'Calculate them in SQL from the other columns, or open and save the workbook in a spreadsheet program. as_written shows the formulas.';
    if (!ctx.isPreview) throw new ToolError('QueryError', message, hint);
    ctx.notes.add(message);
  }
}

/** Nothing if the selection has no value. */
export async function copySelection(
  call: TableContext,
  { key, label, sampleSize = Infinity }: Input,
  { sheet, range = WHOLE_SHEET, hasHeader }: SheetSelection,
  constant?: GridSource['constant'],
): Promise<SheetCopy | undefined> {
  const headerRow = call.options.header_row ?? (hasHeader === undefined ? undefined : hasHeader ? range.firstRow : 0);
  const lastRow = call.options.last_row ?? (hasHeader === undefined ? undefined : 0);
  const ctx = { ...call, options: { ...call.options, header_row: headerRow, last_row: lastRow } };
  const findings = createFindings(ctx, key);
  const facts: (ColumnFacts | undefined)[] = [];
  const mergedNumbers = new Set<number>();
  let headerLine = range.firstRow;
  const source: GridSource = {
    key,
    label,
    findings,
    constant,
    declared: (column) => declaredBy(facts[column]),
    nulls: () => ({ words: [''], mayBeQuoted: true }),
    interpret(given, header) {
      const row = given as CellRow;
      headerLine = header.line || headerLine;
      for (const column of fillMerged(row, header, ctx.options.fill_down)) mergedNumbers.add(column);
      // A row of totals is left out, so its cells say nothing about their columns.
      for (const [column, cell] of row.formula === 'sum' ? [] : row.stored.entries()) {
        if (!cell || (row.formula && cell.type === 'formula')) continue;
        const own = (facts[column] ??= { types: new Set(), hasDigitsInText: false, lastLine: 0 });
        const unit = cell.isPercent ? 'fraction' : cell.unit;
        if (unit) (row.values ??= [...row.cells])[column] += ` ${unitWord(unit)}`;
        own.types.add(cell.type);
        own.hasDigitsInText ||= cell.type === 'text' && /\d/.test(cell.text);
        own.hasCode ||= cell.type === 'text' && CODE.test(cell.text);
        if (cell.type === 'formula') own.uncalculatedAt ??= row.line;
        own.lastLine = row.line;
      }
    },
  };

  const mergedInto = mergesInto(await sheet.merges(), range.firstColumn);
  const sample: Row[] = [];
  const whole = { ...WHOLE_SHEET, lastRow: 1, lastColumn: 0 };
  let hasMoreOutside = false;
  let grid: Grid | undefined;
  let lastLine = range.firstRow - 1;
  let size = 0;
  let isCut = false;
  for await (const batch of sheet.rows()) {
    isCut = grid !== undefined && size >= sampleSize;
    if (isCut) break;
    for (const stored of batch) {
      const isInside = stored.number >= range.firstRow && stored.number <= range.lastRow;
      const row = rowOf(stored, range, grid?.names ?? sample[0]?.cells ?? []);
      const outside = stored.cells.filter((_, at) => !isInside || at < range.firstColumn || at > range.lastColumn);
      const isBeside = stored.number >= range.firstRow && stored.number <= range.lastRow + 1;
      hasMoreOutside ||= !row.formula && outside.length > (isBeside ? 0 : 1);
      whole.lastRow = stored.number;
      whole.lastColumn = Math.max(whole.lastColumn, stored.cells.length - 1);
      if (!isInside || filled(row).length === 0) continue;
      row.gap = row.line - lastLine - 1;
      row.merged = mergedInto(row);
      lastLine = row.line;
      size += row.cells.reduce((sum, cell) => sum + cell.length + 1, 0);
      if (grid) grid.add(row);
      else sample.push(row);
      if (!grid && isSampleFull(sample, headerRow)) grid = createGrid(ctx, source, sample);
    }
    await grid?.spool.flush();
  }
  if (sample.length === 0) return undefined;
  grid ??= createGrid(ctx, source, sample);
  const copy = await grid.finish(!isCut);
  checkCalculated(ctx, label, facts, grid.names, range.firstColumn);
  for (const at of ctx.options.fill_down === undefined ? mergedNumbers : [])
    ctx.doubts.push(mergedDoubt(key, grid.names[at]?.trim() || `column${at + 1}`));
  const blocks = blocksOf(facts, grid.names, { ...range, firstRow: headerLine });
  return { ...copy, isCut, names: grid.names, blocks, whole: hasMoreOutside ? whole : undefined };
}
