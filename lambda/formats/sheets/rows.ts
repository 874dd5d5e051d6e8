// A workbook as a table: which sheet, and which part of it, when the caller names none.
import { createSemaphore } from '../../core/concurrency.ts';
import type { Reading } from '../../core/doubt.ts';
import { quote } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { type GridCopy, reconcileHeaders } from '../grid/siblings.ts';
import type { TableContext } from '../rows/context.ts';
import type { TableOptions } from '../rows/options.ts';
import type { Copy, Input, TableReader } from '../rows/reader.ts';
import { copyAll } from './all-sheets.ts';
import { referenceTo } from './ranges.ts';
import { copySelection, type SheetCopy } from './sheet-grid.ts';
import { type Sheet, type SheetRow, select, type Workbook } from './workbook.ts';

const NAMED_SHEETS = 10;
/** Each reading of a doubt costs a load of the table. */
const MAX_READINGS = 5;
/** How far down another sheet is searched for the same header. */
const HEADER_ROWS = 30;
/** Workbooks that take more memory are read one at a time. Reading is work for one thread, so that takes no longer. */
const LARGE_SIZE = 16 * MB;
/** A first sheet that is called so is about the others. */
const COVER =
  /\b(cover|read ?me|instructions?|intro(duction)?|about|contents|start here|metadata|dictionary|overview|summary|dashboard|pivot)\b|^(title|notes?|index|info)$/i;
const largeWorkbooks = createSemaphore(1);
/** The sheet that is read of a table's workbooks, so that one with its tabs in another order gives the same. */
const sharedNames = new WeakMap<TableContext['doubts'], string>();

interface WorkbookCopy extends Copy {
  grids: GridCopy[];
}

const readingOf = (meaning: string, sheet: string): Reading<TableOptions> => ({ meaning, arguments: { sheet } });

function addSheetDoubt({ doubts }: TableContext, key: string, message: string, all: Reading<TableOptions>[]): void {
  const [first, second, ...rest] = all;
  if (first && second) doubts.push({ kind: 'sheet', key, message, readings: [first, second, ...rest] });
}

/** A sheet's first named table, or else all of it. A doubt if it may hold several tables. */
async function copySheet(ctx: TableContext, input: Input, sheet: Sheet): Promise<SheetCopy | undefined> {
  const { header_row: headerRow, last_row: lastRow, as_written: asWritten } = ctx.options;
  const isBounded = headerRow !== undefined || lastRow !== undefined || asWritten;
  const tables = isBounded ? [] : await sheet.tables();
  tables.sort(({ range: a }, { range: b }) => a.firstRow - b.firstRow || a.firstColumn - b.firstColumn);
  const copy = await copySelection(ctx, input, { sheet, ...tables[0] });
  if (!copy || isBounded) return copy;

  const readings = tables.slice(0, MAX_READINGS).map(({ name }) => readingOf(`The table ${quote(name)}`, name));
  if (tables.length === 1 && copy.whole)
    readings.push(readingOf('All of the sheet', referenceTo(sheet.name, copy.whole)));
  if (tables.length > 0) ctx.notes.add(`The table ${quote(tables[0]!.name)} of the sheet was read.`, input.key);
  // An empty column may only be there for looks. Tables side by side end at different rows, or have the same names.
  const blocks = copy.blocks.filter(({ names }) => names.length > 1);
  const names = blocks.flatMap((block) => block.names);
  const areApart = new Set(blocks.map((block) => block.lastRow)).size > 1 || new Set(names).size < names.length;
  if (tables.length === 0 && blocks.length > 1 && areApart) {
    const all = { ...copy.blocks[0]!, firstColumn: 0, lastColumn: copy.blocks.at(-1)!.lastColumn };
    all.lastRow = Math.max(...copy.blocks.map((block) => block.lastRow));
    readings.push(readingOf('All columns as one table', referenceTo(sheet.name, all)));
    for (const block of blocks.slice(0, MAX_READINGS))
      readings.push(readingOf(`The table that starts with ${quote(block.names[0]!)}`, referenceTo(sheet.name, block)));
  }
  addSheetDoubt(ctx, input.key, `The sheet ${quote(sheet.name)} may hold more than one table.`, readings);
  return copy;
}

const stemOf = (name: string): string => name.replace(/[^\p{L}]+(cont\w*\W*)?$/iu, '');

/** Whether a sheet has the copied one's header, or its name with a number and a row that could be its next. */
async function mayGoOn(sheet: Sheet, { names, parts }: SheetCopy, copiedName: string): Promise<boolean> {
  const wanted = names.filter(Boolean);
  const columns = parts?.[0]?.layout.columns ?? [];
  const isNext = (cells: SheetRow['cells']): boolean =>
    stemOf(sheet.name) === stemOf(copiedName) &&
    cells.length === columns.length &&
    columns.some(({ hasNumbers }) => hasNumbers) &&
    columns.every(({ hasNumbers }, at) => cells[at] && (cells[at].type === 'number') === hasNumbers);
  let count = 0;
  for await (const rows of wanted.length > 0 ? sheet.rows() : []) {
    for (const { cells } of rows) {
      const texts = new Set(cells.map((cell) => cell?.text.trim()));
      if (wanted.every((name) => texts.has(name)) || (count === 0 && isNext(cells))) return true;
      if (++count === HEADER_ROWS) return false;
    }
  }
  return false;
}

/**
 * The first sheet that has anything in it, with hidden sheets last. Other sheets are a doubt if they have the same header, or if it may be a cover.
 *
 * @param isFirstMain The first sheet is the one that its author would show first. Not so the first table of a page.
 */
async function copyDefault(
  ctx: TableContext,
  input: Input,
  { sheets }: Workbook,
  isFirstMain: boolean,
): Promise<SheetCopy | undefined> {
  const inOrder = sheets.toSorted((a, b) => Number(a.isHidden) - Number(b.isHidden));
  if (!sharedNames.has(ctx.doubts)) sharedNames.set(ctx.doubts, inOrder[0]!.name);
  const shared = inOrder.filter(({ name, isHidden }) => !isHidden && name === sharedNames.get(ctx.doubts));
  const empty = new Set<Sheet>();
  for (const sheet of new Set([...shared, ...inOrder])) {
    const copy = await copySheet(ctx, input, sheet);
    if (!copy) {
      empty.add(sheet);
      continue;
    }
    const others = inOrder.filter((other) => other !== sheet && !empty.has(other));
    const isMain = isFirstMain && copy.names.length > 1 && !COVER.test(sheet.name);
    const alike = [sheet];
    const rivals = new Set([sheet]);
    for (const other of others.filter(({ isHidden }) => !isHidden)) {
      if (rivals.size < MAX_READINGS && (await mayGoOn(other, copy, sheet.name))) alike.push(other);
      if (alike.includes(other) || other === inOrder[0] || !isMain) rivals.add(other);
    }
    const readings = [...rivals].slice(0, MAX_READINGS).map(({ name }) => readingOf(`Only ${quote(name)}`, name));
    if (alike.length > 1) readings.push(readingOf('All sheets, with the column _sheet', '*'));
    addSheetDoubt(ctx, input.key, 'Several sheets could be the table.', readings);
    const listed = others
      .slice(0, NAMED_SHEETS)
      .map(({ name, isHidden }) => quote(name) + (isHidden ? ' (hidden)' : ''));
    if (others.length > 0)
      ctx.notes.add(`Only the sheet ${quote(sheet.name)} was read; pass sheet for ${listed.join(', ')}.`, input.key);
    return copy;
  }
  return undefined;
}

async function copyChosen(
  ctx: TableContext,
  input: Input,
  workbook: Workbook,
  isFirstMain: boolean,
): Promise<(SheetCopy | undefined)[]> {
  const { sheet: wanted } = ctx.options;
  if (wanted === undefined) return [await copyDefault(ctx, input, workbook, isFirstMain)];
  if (wanted !== '*') {
    const selection = await select(workbook, wanted, input);
    return [await (selection.range ? copySelection(ctx, input, selection) : copySheet(ctx, input, selection.sheet))];
  }
  return copyAll(ctx, input, workbook);
}

function workbookReader(open: (input: Input) => Promise<Workbook>, isFirstMain = true): TableReader<WorkbookCopy> {
  return {
    parts(copies, ctx) {
      const grids = copies.flatMap((copy) => copy.grids);
      return reconcileHeaders(grids, ctx);
    },
    async copy(input, ctx) {
      const workbook = await open(input);
      const isLarge = (workbook.heldSize ?? 0) > LARGE_SIZE;
      const release = isLarge ? await largeWorkbooks.acquire(input.content.source.signal) : undefined;
      const copies = await copyChosen(ctx, input, workbook, isFirstMain).finally(release);
      const grids = copies.filter((copy) => copy !== undefined);
      return { grids, isCut: grids.some(({ isCut }) => isCut) };
    },
  };
}

export const xlsx = workbookReader(async ({ content }) => (await import('./xlsx.ts')).openWorkbook(content));
export const xls = workbookReader(async ({ content }) => (await import('./xls.ts')).openWorkbook(content));
export const ods = workbookReader(async ({ content }) => (await import('./ods.ts')).openWorkbook(content));
export const html = workbookReader(async (input) => (await import('./html-tables.ts')).openTables(input), false);
