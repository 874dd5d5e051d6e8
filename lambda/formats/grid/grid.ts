// From rows of cells, of delimited text or a sheet, to a part of a table. Each row meets the same rules, whatever its
// line and whatever the statement.
import type { TableContext } from '../rows/context.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { Part } from '../rows/part.ts';
import type { RowFinding } from './findings.ts';
import { createGridFile, type GridSource, type StoredRow } from './grid-file.ts';
import { groupLabelDoubts, labelFiller } from './group-labels.ts';
import { isSpeltAsHeader, MAX_TITLE_ROWS } from './header.ts';
import { mayBeUnused, oddityFinder, PAGE } from './odd-rows.ts';
import { isAnotherHeader, misfitOf, type Outline, outlineOf, placesOfNames } from './outline.ts';
import { amountsOf, EMPTY, extentOf, filled, isLabel, isRule, reorder, type Row } from './row.ts';
import type { GridCopy } from './siblings.ts';
import type { Spool } from './spool.ts';
import type { Survey } from '../totals/survey.ts';
import { createTotals } from '../totals/totals.ts';

/** Words that are more than one value: a sentence, a detail such as `Source: …`, or a count such as `(3 rows)`. */
const REMARK = /^[#*(`©]|\p{L}.*:|\p{L}(\S*\s+){3}/u;
const PAGE_NUMBER = new RegExp(String.raw`${PAGE.source}|\bp\.\W*\d|\d\s*(of|von|de|sur|/)\s*\d|continued`, 'i');
/** How a database's shell ends its rows. */
const ROW_COUNT = /^(\(\d+ rows?\b|\d+ rows? (selected|in set))/;

export interface Grid extends Pick<Outline, 'width' | 'names' | 'groupMark'> {
  readonly spool: Spool;
  readonly survey: Survey | undefined;
  /** Whether the table has ended, so that no further row counts. */
  hasEnded(): boolean;
  /**
   * Takes rows by their amounts alone, up to one whose text a rule needs, and gives how many it took. The caller adds
   * their lines to the spool and the survey. Each must have `width` cells, follow no empty row, and have neither the header's
   * first name nor a total's label.
   *
   * @param line Of the first. The others follow it, one on each line.
   */
  addData(rows: Float64Array, count: number, line: number): number;
  add(row: Row): void;
  /** Of the rows so far. */
  part(): Part;
  /**
   * @param isWhole The last row that was added is the file's last.
   * @param end The rows of empty cells below it.
   */
  finish(isWhole: boolean, end?: Pick<Row, 'line' | 'emptyRows'>): Promise<GridCopy>;
}

/** How many of the first rows are in use, with two values or more, none in an unused column, and no text in place of all numbers. */
function countUsual(rows: Float64Array, count: number, width: number, isUsed: boolean[], numbers: number[]): number {
  const hasUnused = isUsed.includes(false);
  for (let row = 0; row < count; row++) {
    const start = row * width;
    let filledCount = 0;
    for (let column = 0; column < width && (filledCount < 2 || hasUnused); column++) {
      if (rows[start + column] === EMPTY) continue;
      if (!isUsed[column]) return row;
      filledCount++;
    }
    if ((rows[start] === EMPTY || rows[start + 1] === EMPTY) && mayBeUnused(rows, start, width)) return row;
    let textCount = 0;
    while (textCount < numbers.length && Number.isNaN(rows[start + numbers[textCount]!])) textCount++;
    if (filledCount < Math.min(width, 2) || (textCount > 0 && textCount === numbers.length)) return row;
  }
  return Math.max(count, 0);
}

/** @param sample The first rows, which are added. */
export function createGrid(ctx: TableContext, source: GridSource, sample: Row[]): Grid {
  const { key, label, delimiter, findings } = source;
  const { header_row: headerRow, last_row: lastRow, as_written: asWritten, invalid } = ctx.options;
  const outline = outlineOf(sample, ctx.options, label, delimiter);
  const { heading, names, headerRows, block, width, figures, numbers, usualGap, groupMark } = outline;
  const { titleCount, headerCount } = heading;
  const header = { line: headerRows.at(-1)?.line ?? 0, names, figures };
  const { spool, survey, placeOf, isUsed, store, partWith, rename } = createGridFile(ctx, source, outline);
  const fill = ctx.options.fill_down ? labelFiller(outline) : undefined;
  const oddityOf = oddityFinder(outline);
  const totals = createTotals<StoredRow>(ctx, width, block, placeOf);
  /** The last rows, while each has only a text: a footer, the title of another table, or data. */
  const texts: { row: Row; stored: StoredRow; isSetOff: boolean }[] = [];
  /** Where the rows have the header's columns, below one in another order. */
  let places: number[] | undefined;
  let rowCount = 0;
  let hasLoneValues = false;
  let nextTable: TableDoubt | undefined;
  let hasEnded = false;

  const part = (): Part => partWith(source.columnNames ?? names);

  function leaveOut(stored: StoredRow, finding: RowFinding): void {
    spool.erase(stored);
    findings.count(finding, stored.line);
  }

  function addRecord(row: Row, stored: StoredRow, isSetOff: boolean): void {
    const isLone = width > 1 && filled(row).length === 1 && !row.formula;
    const isHeading = isLone && isSetOff && row.cells.some(isLabel) && figures.length > 0 && !hasLoneValues;
    const misfit = delimiter === undefined ? undefined : misfitOf(row, outline, findings.has('short'));
    const kind = isHeading ? 'heading' : (oddityOf(row) ?? misfit);
    const fault = row.issues?.includes('struck') ? 'struck' : kind;
    if (fault === 'short' || (fault && !invalid)) findings.count(fault, row.line);
    else if (fault && invalid === 'skip') return leaveOut(stored, 'skipped');
    hasLoneValues ||= isLone && !isSetOff && !fault;
    rowCount++;
    const amounts = amountsOf(row, width, groupMark);
    totals.add(row, amounts, isSetOff, stored);
    survey?.addTexts(row.cells, amounts);
  }

  function endAbove(row: Row, isSameHeader: boolean): void {
    hasEnded = true;
    const titleAt = texts.findIndex(({ isSetOff }) => isSetOff);
    for (const { stored } of texts.splice(Math.max(0, titleAt))) spool.erase(stored);
    const readings: TableDoubt['readings'] = [
      { meaning: 'The first table', arguments: { last_row: -1 } },
      { meaning: `The table at line ${row.line}`, arguments: { header_row: row.line, last_row: -1 } },
    ];
    if (isSameHeader || extentOf(row) <= width)
      readings.push({ meaning: 'All rows as one table', arguments: { last_row: 0 } });
    if (lastRow === undefined)
      nextTable = { kind: 'extra_rows', key, message: `Another table may start at line ${row.line}.`, readings };
  }

  function addEmptyRows({ line, emptyRows = 0 }: Pick<Row, 'line' | 'emptyRows'>): void {
    if (asWritten) for (let count = 0; count < emptyRows; count++) spool.addRow([]);
    else if (emptyRows > 0) findings.count('empty', line - emptyRows, emptyRows);
  }

  /** Above a repeated header, a page's number or the title again. Any other text is the title of another table. */
  function endsPage(row: Row): boolean {
    return (
      PAGE_NUMBER.test(filled(row).join(' ')) ||
      sample.slice(0, titleCount).some((title) => filled(title)[0] === filled(row)[0])
    );
  }

  function add(row: Row): void {
    hasEnded ||= lastRow !== undefined && lastRow > 0 && row.line > lastRow;
    if (hasEnded) return;
    addEmptyRows(row);
    if (asWritten) return void store(row);
    const { cells, line } = row;
    const isComment = cells.length === 1 && /^#(\s|$)/.test(cells[0]!);
    // Further down, dashes in every cell may stand for missing values.
    if (width > 1 && (isComment || ((rowCount === 0 || cells.length === 1) && isRule(row))))
      return findings.count('comment', line);
    const isSame = (top: Row): boolean =>
      extentOf(top) === extentOf(row) && top.cells.every((cell, at) => cell === (cells[at] ?? ''));
    const moved = placesOfNames(row, outline);
    const isHeader = width > 1 && (moved !== undefined || headerRows.some(isSame));
    const isSetOff = row.gap > usualGap && rowCount + texts.length > 0;
    const namesNumbers = numbers.length > 0 && numbers.every((column) => isLabel(cells[column]));
    const isApart =
      isSetOff ||
      texts.some((text) => text.isSetOff) ||
      (isHeader && texts.length > 0 && !texts.some((text) => endsPage(text.row))) ||
      (namesNumbers && !isHeader && isSpeltAsHeader(row, names, block));
    const isBreak = rowCount > 0 && (lastRow ?? -1) < 0 && isApart;
    if (isBreak && (isHeader || isAnotherHeader(row, outline))) return endAbove(row, isHeader);
    if (isHeader) for (const text of texts) text.isSetOff = true;
    if (isHeader) places = moved;
    if (isHeader) return findings.count(moved ? 'movedHeader' : 'header', line);

    source.interpret(row, header);
    if (places) reorder(row, places);
    fill?.(row);
    for (const issue of row.issues ?? []) if (issue !== 'cutOff' && issue !== 'struck') findings.count(issue, line);
    const stored = store(row);
    const [first, ...others] = filled(row);
    const isDetail =
      others.length === 1 &&
      first!.endsWith(':') &&
      (isSetOff || texts.length > 0 || width > 2) &&
      !/total|sum/i.test(first!);
    const isText =
      (width > 1 || ROW_COUNT.test(first ?? '')) && !row.formula && isLabel(first) && (others.length === 0 || isDetail);
    for (const text of texts.splice(0, isText ? texts.length - MAX_TITLE_ROWS : texts.length))
      addRecord(text.row, text.stored, text.isSetOff);
    if (isText) texts.push({ row, stored, isSetOff });
    else addRecord(row, stored, isSetOff);
  }

  /** Texts that end the table are a footer if they are set off from it, and else may be if they do not look like values. */
  function addLastTexts(): void {
    let isBelow = totals.isAfterTotal();
    for (const { row, stored, isSetOff } of texts) {
      const [text] = filled(row) as [string];
      isBelow ||= isSetOff || text.startsWith('```') || ROW_COUNT.test(text);
      const isProse = REMARK.test(text) || (isBelow && /\s/.test(text));
      const isShort =
        delimiter !== undefined &&
        row.cells.length < width &&
        !findings.has('short') &&
        !row.issues?.includes('cutOff');
      const mayBeFooter = rowCount > 0 ? isBelow || (!hasLoneValues && (isProse || isShort)) : /\bno\b.* /i.test(text);
      if (isBelow && isProse && lastRow !== 0) leaveOut(stored, 'footer');
      else if (!mayBeFooter) addRecord(row, stored, false);
      else if (lastRow === -1) leaveOut(stored, 'skipped');
      else if (lastRow === undefined) findings.count('maybeFooter', row.line);
    }
  }

  async function finish(isWhole: boolean, end?: Pick<Row, 'line' | 'emptyRows'>): Promise<GridCopy> {
    if (end && !hasEnded) addEmptyRows(end);
    if (isWhole || hasEnded) addLastTexts();
    // A file whose columns a manifest names, such as an inventory, has only records.
    if (!source.columnNames) {
      const rows = totals.finish(key);
      const found = survey?.finish(rows) ?? rows;
      for (const stored of findings.settleTotals(isWhole || hasEnded ? found : { ...found, doubtful: [] }))
        spool.erase(stored);
    }
    await spool.flush();
    findings.report();
    if (ctx.options.fill_down === undefined && !asWritten) ctx.doubts.push(...groupLabelDoubts(outline, key));
    const first = sample[titleCount]!.cells;
    const top = headerRow === undefined ? { key, heading, first, rename } : undefined;
    return { parts: [part()], size: spool.size(), top, nextTable };
  }

  if (titleCount > 0) findings.count('title', sample[0]!.line, titleCount);
  if (headerCount > 1) findings.count('units', headerRows[1]!.line, headerCount - 1);
  sample.slice(titleCount + headerCount).forEach(add);
  return {
    width,
    names,
    groupMark,
    spool,
    survey,
    add,
    part,
    finish,
    hasEnded: () => hasEnded,
    addData(rows, count, line) {
      const wanted = lastRow !== undefined && lastRow > 0 ? Math.min(count, lastRow - line + 1) : count;
      const usual = hasEnded ? 0 : countUsual(rows, wanted, width, isUsed, numbers);
      if (asWritten) return usual;
      return texts.length === 0 && rowCount > 0 && !fill && !places ? totals.addData(rows, usual) : 0;
    },
  };
}
