// What the first rows show of a table, and how a later row can depart from that.
import { ToolError } from '../../core/errors.ts';
import type { TableOptions } from '../rows/options.ts';
import { MAX_COLUMNS } from '../rows/reader.ts';
import { figureColumns, findHeading, firstBlock, type Heading, isSpeltAsHeader } from './header.ts';
import { amountsOf, commonest, extentOf, filled, isFigure, isLabel, type Row, sortOf } from './row.ts';

export interface Outline {
  heading: Heading;
  /** Those of the header, if there is one. */
  names: string[];
  headerRows: Row[];
  /** The first rows of the table, up to any that may start something else. */
  block: Row[];
  /** The number of cells that a row should have. */
  width: number;
  /** The columns of numbers or dates, and those of them that hold numbers. */
  figures: number[];
  numbers: number[];
  /** Some files have an empty line after each row. */
  usualGap: number;
  /** For `amountAt`. */
  groupMark: number;
  /** Absent for a sheet, whose cells cannot be out of place. */
  delimiter: string | undefined;
}

export function checkWidth(label: string, width: number): void {
  const message = `${label} has more than ${MAX_COLUMNS} columns.`;
  if (width > MAX_COLUMNS) throw new ToolError('EntityTooLarge', message, 'If it has fewer, pass delimiter.');
}

/** The code of the mark that is likelier to separate thousands in `1,234` or `1.234`. */
function groupMarkOf(rows: Row[], delimiter: string | undefined): number {
  const has = (pattern: RegExp): boolean =>
    rows.some(({ cells }) => cells.some((cell) => pattern.test(cell) && isFigure(cell)));
  const hasDecimalComma = has(/,\d\d?\D*$|\.\d{3}\.\d{3}/) || (delimiter === ';' && !has(/^[^.]*\.\d\d?\D*$/));
  return (hasDecimalComma ? '.' : ',').charCodeAt(0);
}

export function outlineOf(sample: Row[], options: TableOptions, label: string, delimiter?: string): Outline {
  const heading = findHeading(sample, options, delimiter);
  if (options.header_row && !heading.names) {
    const hint = 'Find the header with s3_read_object.';
    throw new ToolError('InvalidArgument', `No row of ${label} starts at header_row.`, hint);
  }
  const { titleCount, headerCount, names = [] } = heading;
  const headerRows = sample.slice(titleCount, titleCount + headerCount);
  const block = firstBlock(sample.slice(titleCount + headerCount));
  const lengths = block.map(({ cells }) => cells.length);
  // Some writers end each row with a delimiter, but not the header.
  const isNamed =
    names.length > 1 && block.some((row) => row.cells.length <= names.length || extentOf(row) > names.length);
  const width = isNamed
    ? names.length
    : Math.max(names.length, delimiter ? (commonest(lengths) ?? 1) : Math.max(...lengths));
  checkWidth(label, width);
  const usualGap = block.length > 2 ? Math.min(...block.slice(1).map(({ gap }) => gap)) : 0;
  const groupMark = groupMarkOf(block, delimiter);
  const figures = figureColumns(block);
  const firstAmounts = block[0] && amountsOf(block[0], width, groupMark);
  const numbers = figures.filter((column) => Number.isFinite(firstAmounts![column]));
  return { heading, names, headerRows, block, width, figures, numbers, usualGap, groupMark, delimiter };
}

/** @param hasShortRows Earlier rows lack their last cells. */
export function misfitOf(
  row: Row,
  { names, width, figures, block }: Outline,
  hasShortRows: boolean,
): 'cutOff' | 'ragged' | 'short' | undefined {
  const { cells, issues = [] } = row;
  if (issues.includes('cutOff') && (issues.includes('openQuote') || (cells.length < width && !hasShortRows)))
    return 'cutOff';
  // A stray delimiter pushes out the last cell, also if that is empty.
  const endsEmpty = (other: Row): boolean => other.cells.length === width && other.cells.at(-1) === '';
  const isOutOfPlace = (cell: string, column: number): boolean =>
    figures.includes(column) ? isLabel(cell) : isFigure(cell) && figures.includes(column - 1);
  const isPushed = cells.length > width && extentOf(row) === width && block.some(endsEmpty) && cells.some(isOutOfPlace);
  if (extentOf(row) > width || isPushed) return 'ragged';
  if (cells.length >= (names.length > 1 ? extentOf({ cells: names }) : width)) return undefined;
  // Some writers leave out the empty cells at the end of a row. If another is missing, values are out of place.
  const fits = (cell: string, column: number): boolean =>
    figures.includes(column) ? !isLabel(cell) : !isFigure(cell) || !figures.some((other) => other > column);
  return cells.every(fits) ? 'short' : 'ragged';
}

/** If a row has the header's names in another order, as files that were joined may, where each of them is in it. */
export function placesOfNames({ cells }: Row, { names, figures }: Outline): number[] | undefined {
  // Under the header a,b of a table of text, b,a may well be data.
  if (figures.length === 0 && names.every(({ length }) => length < 3)) return undefined;
  if (names.length < 2 || !cells.includes(names[0]!) || filled({ cells }).length !== names.length) return undefined;
  const places = names.map((name) => cells.indexOf(name));
  const areAll = !places.includes(-1) && new Set(places).size === names.length;
  return areAll && places.some((place, at) => place !== at) ? places : undefined;
}

/** Whether a row below an empty one names columns, and is no row of this table. */
export function isAnotherHeader(row: Row, { names, block, width, figures, delimiter }: Outline): boolean {
  const isName = (cell: string): boolean => isLabel(cell) || sortOf(cell) === 'year';
  if (filled(row).length < 2 || !filled(row).every(isName) || row.formula || row.cells[0]!.endsWith(':')) return false;
  const hasOtherWidth = extentOf(row) > width || (delimiter !== undefined && row.cells.length !== width);
  if (hasOtherWidth || figures.some((column) => isLabel(row.cells[column]))) return row.cells.some(isLabel);
  return figures.length > 0 ? !row.cells.some(isFigure) : isSpeltAsHeader(row, names, block);
}
