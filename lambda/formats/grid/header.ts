// Where does the table start? Above it there may be a title, export details, or the names of groups of columns.
import type { TableDoubt, TableOptions } from '../rows/options.ts';
import { signsOfCrosstab } from './crosstab.ts';
import { extentOf, filled, isFigure, isLabel, isRule, type Row, shapeOf, sortOf } from './row.ts';
import { BARE_LABEL } from '../totals/signs.ts';

/** How many rows are looked at, and how far down the header may be. */
const SAMPLED_ROWS = 100;
export const MAX_TITLE_ROWS = 30;

/** Only asked when a first row of text is spelt like the rows below it, and only to spare a question. */
export const USUAL_NAME =
  /\b(\w*name|id|key|code|type|kind|title|label|text|value|status|state|city|town|country|region|address|e?mail|phone|user|owner|person|customer|company|team|group|role|item|product|category|class|description|comment|note|remark|word|term|question|answer|source|target|from|to|colou?r|language|department|location|subject|first|last|nom|nombre|nome|ville|stadt|ort|land)s?\b/i;

export interface Heading {
  /** How many rows are above the table. */
  titleCount: number;
  /** How many rows the header takes, with its units. */
  headerCount: number;
  /** Absent when the first row is data. */
  names?: string[] | undefined;
  /** The header is all text over text, so other files of the table can overrule it. */
  isWeak?: boolean | undefined;
  /** Set when the file does not settle where its header is. */
  readings?: TableDoubt['readings'] | undefined;
}

/** The columns in which most values are numbers or dates. */
export function figureColumns(rows: Row[]): number[] {
  const width = Math.max(0, ...rows.map(({ cells }) => cells.length));
  return Array.from({ length: width }, (_, column) => column).filter((column) => {
    const cells = rows.map((row) => row.cells[column] ?? '');
    return cells.filter(isFigure).length > cells.filter(isLabel).length;
  });
}

/** The rows before the words, below an empty row, that may start something else. */
export function firstBlock(rows: Row[]): Row[] {
  const end = rows.findIndex(
    (row, at) => row.gap > 0 && !row.cells.some(isFigure) && rows[at - 1]?.cells.some(isFigure),
  );
  return end < 0 ? rows : rows.slice(0, end);
}

/** Whether a cell is a figure of the sort that most of a column has. */
function isLikeColumn(cell: string, column: number, rows: Row[]): boolean {
  const figures = rows.map(({ cells }) => cells[column] ?? '').filter(isFigure);
  return isFigure(cell) && figures.filter((figure) => sortOf(figure) === sortOf(cell)).length * 2 > figures.length;
}

/** Whether the rows above this one are too small, or too unlike the rows below it, to be part of its table. */
function startsTable(rows: Row[], index: number): boolean {
  const row = rows[index]!;
  const above = rows.slice(0, index);
  const size = filled(row).length;
  const widest = Math.max(...above.map((title) => filled(title).length));
  if (
    widest > size ||
    isRule(row) ||
    (widest > 1 && filled(row).some((cell) => isFigure(cell) && sortOf(cell) !== 'year'))
  )
    return false;
  const below = firstBlock(rows.slice(index + 1));
  // One wide row among narrow ones has a stray cell. A table goes on being wide.
  const staysWide = below.filter((next) => filled(next).length > widest).length * 2 >= Math.max(below.length, 1);
  if (widest === 1 && size > 1) {
    const hasUnnamedIndex =
      above[0]!.cells[0] === '' &&
      row.cells[0] !== '' &&
      row.gap === 0 &&
      (size === 2 || roleOf(row, below) === 'data');
    return below.length === 0 ? row.gap > 0 : staysWide && !hasUnnamedIndex;
  }
  const figures = figureColumns(below);
  const namesFigures = figures.length > 0 && roleOf(row, below) === 'header';
  if (widest < size && staysWide) return namesFigures || (row.gap > 0 && figures.length === 0);
  const hasNoValues = ({ cells }: Row): boolean =>
    figures.every((at) => !/^-?[\d.,]+$/.test(cells[at] ?? '') && !isLikeColumn(cells[at] ?? '', at, below));
  // A comment, or a sentence with a space after its commas, may split into as many cells as the table has.
  const isPadded = ({ issues }: Row): boolean => issues?.includes('padding') === true;
  const isProse = (title: Row): boolean =>
    hasNoValues(title) && (title.cells[0]!.startsWith('# ') || (isPadded(title) && !isPadded(row)));
  // So may details such as `Exported:`. They are neither rows of the table, nor one row of names.
  const isDetail = (title: Row): boolean =>
    title.cells[0]!.endsWith(':') || (hasNoValues(title) && (index > 1 || title.cells.some(isFigure)));
  const isSummary = ({ cells }: Row): boolean => BARE_LABEL.test(cells[0]!) && cells.some(isFigure);
  const isSetOff = above.every(isProse) || above.every(isSummary) || (row.gap > 0 && above.every(isDetail));
  return isSetOff && namesFigures && above[0]!.cells.join() !== row.cells.join();
}

/** The header and rows of a table of its own among these rows, which would otherwise pass for titles. */
function tableAmong(rows: Row[]): Row[] {
  const wide = rows.filter((row) => filled(row).length > 1 && !/^#|:$/.test(row.cells[0]!));
  const [header, ...body] = wide;
  const isNamed = (at: number): boolean => isLabel(header!.cells[at]) && body.every(({ cells }) => !isLabel(cells[at]));
  return figureColumns(body).some(isNamed) && !header!.cells.some(isFigure) ? wide : [];
}

/** Whether a row of text is spelt as the header is and unlike the rows below that, or has only usual names. */
export function isSpeltAsHeader(row: Row, names: string[], body: Row[]): boolean {
  const shapesOf = (cells: string[]): string => cells.map(shapeOf).join();
  const isUsual = (cell: string): boolean => USUAL_NAME.exec(cell)?.[0] === cell;
  const isLikeNames = shapesOf(row.cells) === shapesOf(names) && shapesOf(names) !== shapesOf(body[0]?.cells ?? names);
  return (
    filled(row).every(isUsual) ||
    (isLikeNames && !body.some((other) => other.line < row.line && shapesOf(other.cells) === shapesOf(names)))
  );
}

type RowRole = 'header' | 'weak header' | 'maybe header' | 'maybe data' | 'data';

/** With no figures to go by, a row is data if it is spelt like the rows below it. */
function roleAmongText({ cells }: Row, below: Row[]): RowRole {
  const others = below.filter((row) => row.cells.join() !== cells.join());
  const has = (at: number, test: (other: string) => boolean): boolean =>
    others.some((row) => test(row.cells[at] ?? ''));
  const isAlike = (cell: string, at: number): boolean => has(at, (other) => shapeOf(other) === shapeOf(cell));
  if (!cells.every(isAlike) || cells.some((cell) => USUAL_NAME.test(cell) && !/[@/]/.test(cell))) return 'weak header';
  const recurs = cells.some((cell, at) => cell !== '' && has(at, (other) => other === cell));
  return recurs || !cells.every((cell) => /^[a-z_]*$/.test(cell)) ? 'maybe header' : 'weak header';
}

function roleOf(row: Row, below: Row[]): RowRole {
  if (below.length === 0) {
    // A row by itself is data if it has a number or one date. Years and runs of dates name columns.
    const sorts = row.cells.filter(isFigure).map(sortOf);
    const hasValue = sorts.includes('number') || sorts.filter((sort) => sort === 'date').length === 1;
    return hasValue || filled(row).every(isFigure) ? 'data' : 'weak header';
  }
  // pandas leaves its index without a name.
  const columns = figureColumns(below).filter((at) => at > 0 || row.cells[0] !== '');
  const cells = columns.map((at) => row.cells[at] ?? '');
  if (cells.length === 0) return row.cells[0] === '' ? 'header' : roleAmongText(row, below);
  const figures = cells.filter(isFigure);
  const isPeriod = (cell: string, at: number): boolean =>
    !isFigure(cell) || (sortOf(cell) !== 'number' && !isLikeColumn(cell, columns[at]!, below));
  const steps = figures.slice(1).map((figure, at) => Number(figure) - Number(figures[at]));
  const isRun = steps.length > 0 && steps.every((step) => step === steps[0] && step !== 0 && Math.abs(step) <= 10);
  const signs = signsOfCrosstab(row, below, (cell) => USUAL_NAME.test(cell));
  if (cells.some(isLabel)) return cells.every(isPeriod) || isRun || signs > 3 ? 'header' : 'maybe header';
  if (figures.length === 0) {
    // With its figures missing, a row is data if no header would say so, or a row below has one of its values.
    const recurs = (cell: string, at: number): boolean =>
      isLabel(cell) && below.some((other) => other.cells[at] === cell && other.cells.join() !== row.cells.join());
    if (cells.some((cell) => /^(\\N|NULL)$/.test(cell)) || row.cells.some(recurs)) return 'data';
    return row.cells.some((cell) => USUAL_NAME.test(cell)) ? 'weak header' : 'maybe header';
  }
  const isNamed = row.cells[0] === '' || row.cells.some((cell) => USUAL_NAME.test(cell));
  if (cells.every(isPeriod))
    return isRun || isNamed || !figures.some((cell) => sortOf(cell) === 'year') ? 'header' : 'maybe header';
  // Numbers that count up may name the columns: months, years, or the 0, 1, 2 of pandas.
  const isUnnamed = row.cells[0] === '' && below.every((other) => other.cells[0] !== '');
  if (isUnnamed && (signs > 1 || row.cells.join() === ',0')) return 'header';
  if (!isRun || figures.length < cells.length) return signs > 1 ? 'maybe header' : 'data';
  if (isNamed || signs > 1) return row.cells[0] === '' ? 'header' : 'maybe header';
  const isCount = figures.length > 2 && steps[0] === 1 && (figures[0] === '0' || isLabel(row.cells[0]));
  return isCount || (sortOf(figures[0]!) === 'year' && Math.abs(steps[0]!) === 1) ? 'maybe data' : 'data';
}

/** R's write.table starts each row with its name, and leaves that column out of the header. */
function hasRowNames(header: Row, below: Row[], delimiter: string | undefined): boolean {
  const isWrittenSo = delimiter === '\t' || delimiter === ' ' || [header, ...below].every((row) => row.quoted);
  return (
    isWrittenSo &&
    !header.cells.some(isFigure) &&
    below.every(({ cells }) => cells.length === header.cells.length + 1) &&
    below.some(({ cells }) => cells.at(-1) !== '') &&
    new Set(below.map(({ cells }) => cells[0])).size === below.length
  );
}

function isUnits(row: Row, below: Row[]): boolean {
  const figures = figureColumns(below);
  const isWord = (cell: string, at: number): boolean =>
    /^\D{1,12}$/.test(cell) &&
    isLabel(cell) &&
    !below.some(({ cells }) => cells[at] === cell && cells.join() !== row.cells.join());
  const isUnit = (cell: string, at: number): boolean =>
    /^[[(]\D*[\])]$/.test(cell) || (figures.includes(at) && isWord(cell, at));
  const hasTextColumn = below.some(({ cells }) => cells.length > figures.length);
  const units = row.cells.filter((cell, at) => figures.includes(at) && isUnit(cell, at));
  // A dash is the unit of a count. Without a name beside it, it is no missing value.
  const hasUnits = hasTextColumn
    ? units.length > 0 || (figures.length > 0 && /^-+$/.test(row.cells.join('')))
    : units.length > 1;
  return hasUnits && row.cells.every((cell, at) => /^-?$/.test(cell) || isUnit(cell, at));
}

/**
 * A header of several rows, as pandas and people write one: groups above names, and perhaps a last row that names only
 * the index. A group is written over each of its columns, or over the first.
 */
function stackedHeader(rows: Row[]): Pick<Heading, 'names' | 'headerCount'> | undefined {
  let withoutIndex: ReturnType<typeof stackedHeader>;
  for (let count = 2; count <= Math.min(4, rows.length - 1); count++) {
    const levels = rows.slice(0, count);
    const last = levels.at(-1)!;
    const next = rows[count]!;
    if (levels.slice(1).some(({ gap }) => gap > 0) || levels[0]!.cells.some(isFigure)) break;
    const width = extentOf(last);
    const hasIndexRow = extentOf(next) < width && next.cells.slice(0, extentOf(next)).every(isLabel);
    const body = rows.slice(hasIndexRow ? count + 1 : count);
    const figures = figureColumns(body).filter((at) => at >= (hasIndexRow ? extentOf(next) : 1) && at < width);
    const first = hasIndexRow ? extentOf(next) : figures[0];
    if (first === undefined || figures.length === 0 || figures.some((at) => !last.cells[at])) continue;

    const groups = levels[0]!.cells.slice(first, width);
    const own = last.cells.slice(first, width);
    const hasRepeats = groups.some((cell, at) => cell !== '' && cell === groups[at - 1]);
    const areNames = own.every((cell) => isLabel(cell) || (sortOf(cell) !== 'number' && isFigure(cell)));
    const isGrouped = hasRepeats || groups.filter(Boolean).length < own.length;
    const isStacked = hasIndexRow
      ? (isGrouped && (areNames || levels[0]!.cells[0] === '')) || (own.every(isLabel) && levels[0]!.cells[0] === '')
      : areNames && (hasRepeats || (isGrouped && new Set(own).size < own.length));
    if (!groups[0] || !isStacked || (!hasIndexRow && roleOf(next, body.slice(1)) === 'header')) continue;

    const nameAt = (at: number): string => {
      if (at < first) return (hasIndexRow ? next : levels.findLast(({ cells }) => cells[at]))?.cells[at] ?? '';
      return levels.flatMap(({ cells }) => cells.slice(first, at + 1).findLast(Boolean) ?? []).join('_');
    };
    const found = {
      names: Array.from({ length: width }, (_, at) => nameAt(at)),
      headerCount: rows.length - body.length,
    };
    if (hasIndexRow) return found;
    withoutIndex ??= found;
  }
  return withoutIndex;
}

/** The names in a row. One that is merged down from a row of groups stands only there. */
function namesIn(rows: Row[], index: number): string[] {
  const { cells, gap } = rows[index]!;
  const above = rows[index - 1];
  if (!above || gap > 0 || filled(above).length < 2) return cells;
  return cells.map((cell, column) => cell || (isLabel(above.cells[column]) ? above.cells[column]! : ''));
}

export const headerOrData = (line: number): TableDoubt['readings'] => [
  { meaning: `Line ${line} is the header`, arguments: { header_row: line } },
  { meaning: 'There is no header', arguments: { header_row: 0 } },
];

/** @param delimiter Absent for a sheet. */
export function findHeading(rows: Row[], options: TableOptions, delimiter?: string): Heading {
  if (options.header_row !== undefined) {
    const at = rows.findIndex(({ line }) => line === options.header_row);
    return at < 0 ? { titleCount: 0, headerCount: 0 } : { titleCount: at, headerCount: 1, names: namesIn(rows, at) };
  }
  let titleCount = 0;
  for (let index = 0; index < Math.min(rows.length, MAX_TITLE_ROWS + 1); index++) {
    if (index > 0 && startsTable(rows, index)) {
      if (rows.slice(1, index + 1).some(({ gap }) => gap > 0) && tableAmong(rows.slice(0, index)).length > 2) break;
      titleCount = index;
    }
    const mayBeStacked =
      !options.as_written &&
      titleCount >= index - 1 &&
      (titleCount === index || rows[index]!.gap > 0 || filled(rows[index - 1]!).length === 1);
    const stacked = mayBeStacked ? stackedHeader(firstBlock(rows.slice(index))) : undefined;
    if (stacked) return { titleCount: index, ...stacked };
  }
  const first = rows[titleCount]!;
  const below = firstBlock(rows.slice(titleCount + 1));
  if (delimiter && hasRowNames(first, below, delimiter))
    return { titleCount, headerCount: 1, names: ['', ...first.cells] };

  const [asHeader, asData] = headerOrData(first.line);
  const role = roleOf(first, below);
  // Hive writes no header.
  if (role.endsWith('data') || (delimiter === '\x01' && role !== 'header')) {
    // One word or number directly above rows of data may be a row with its other cells missing.
    const [top] = rows as [Row];
    if (titleCount === 1 && first.gap === 0 && /^[^\s#]+$/.test(top.cells[0]!)) {
      const asTitle = { meaning: `Line ${top.line} is a heading`, arguments: { header_row: top.line } };
      return { titleCount: 0, headerCount: 0, readings: [asData, asTitle] };
    }
    return {
      titleCount,
      headerCount: 0,
      readings: role === 'maybe data' && !titleCount ? [asData, asHeader] : undefined,
    };
  }
  const heading = { titleCount, headerCount: 1, names: namesIn(rows, titleCount), isWeak: role !== 'header' };
  const [second] = below;
  const mayBeUnits = second && !options.as_written && !second.cells.some((cell) => options.null_values?.includes(cell));
  if (mayBeUnits && !isRule(second) && isUnits(second, below.slice(1))) return { ...heading, headerCount: 2 };
  const [earlier] = tableAmong(rows.slice(0, titleCount));
  if (!earlier)
    return { ...heading, readings: role === 'maybe header' && !titleCount ? [asHeader, asData] : undefined };
  const asTable = {
    meaning: `The table at line ${earlier.line}`,
    arguments: { header_row: earlier.line, last_row: -1 },
  };
  return { ...heading, readings: [asHeader, asTable] };
}

/** Whether these first rows are enough to find the header. */
export function isSampleFull(rows: Row[], headerRow = 0): boolean {
  return rows.length >= SAMPLED_ROWS && rows.at(-SAMPLED_ROWS)!.line >= headerRow;
}
