// Rows that have the table's columns and may yet be no data: more of its header, a heading, or a form's unused lines.
import type { Outline } from './outline.ts';
import { EMPTY, filled, isFigure, isLabel, type Row, shapeOf } from './row.ts';
import { isTotalLabel } from '../totals/signs.ts';

const MAX_SUBHEADERS = 2;
const LEAST_RUN = 3;
const MOSTLY = 0.75;
export const PAGE = /\b(page|seite|p[aá]gina|side|sida)\W*\d/i;
/** What a formula or a checkbox shows in a row that nobody has filled in. */
const UNUSED_CELL = /^(\W*0([.,:]0+)*(e[-+]?\d+)?\W*|false|#[\w/]+[!?]?|\s*\p{Sc}? *-\s*|(0?1\W0?0|00\W01)\W1900|)$/iu;
const ROW_NUMBER = /^(#|№|((s|sl|sr|lfd)\.? ?)?n[or]\.?)$/i;

const restOf = ({ cells }: Row): string => cells.slice(1).join('\0');

/**
 * The first rows of a table, if they may go on with its header, as in the exports of surveys: they have words where
 * figures belong, or lack the number or date that every other row starts with.
 */
function subheadersOf({ names, block, figures }: Outline): Row[] {
  const hasFigure = ({ cells }: Row): boolean => figures.some((column) => isFigure(cells[column] ?? ''));
  const count = Math.max(block.findIndex(hasFigure), 1);
  const body = block.slice(count);
  if (names.length < 2 || count > MAX_SUBHEADERS || body.length < 2 || !body.every(hasFigure)) return [];
  const whole = figures.filter((column) => body.every(({ cells }) => isFigure(cells[column] ?? '')));
  function isOdd(row: Row): boolean {
    const { cells } = row;
    const words = figures.map((column) => cells[column]).filter(isLabel);
    // A gradebook's row of points has a name and no id.
    if (hasFigure(row)) return isLabel(cells[0]) && whole.length > 2 && !cells[whole[0]!] && words.length > 0;
    const isUnlike = (cell: string, at: number): boolean =>
      cell === '' || body.every((other) => shapeOf(other.cells[at] ?? '') !== shapeOf(cell));
    if (figures.length < 2) return words.length > 0 && filled(row).length > 2 && cells.every(isUnlike);
    if (whole[0] !== 0) return new Set(words).size === figures.length;
    return cells[0] ? isLabel(cells[0]) && new Set(cells).size > 1 : cells.some((cell, at) => cell && !names[at]);
  }
  return block.slice(0, count).filter(isOdd);
}

/** The cells but the first of the last rows, if those are a run that lacks a cell which all others have, and has no text. */
function closingRunOf({ block, width }: Outline): string | undefined {
  const last = block.at(-1);
  if (!last || width < 3 || last.cells[1] || last.cells.some(isLabel)) return undefined;
  const others = block.filter((row) => restOf(row) !== restOf(last));
  const isRun = block.length - others.length >= LEAST_RUN && others.at(-1) === block[others.length - 1];
  return isRun && others.length > 1 && others.every(({ cells }) => cells[1]) ? restOf(last) : undefined;
}

/** Whether a row's amounts, which start at an index, leave it possible that nobody has filled it in. */
export function mayBeUnused(rows: Float64Array, start: number, width: number): boolean {
  let texts = 0;
  for (let at = start + 1; at < start + width; at++) {
    if (Number.isNaN(rows[at])) texts++;
    else if (rows[at] !== EMPTY && rows[at] !== 0) return false;
  }
  return texts === 0 || (rows[start] === EMPTY && 2 * texts < width);
}

/** Gives a function that tells why a row may be no data. */
export function oddityFinder(outline: Outline): (row: Row) => 'subheader' | 'heading' | 'unused' | undefined {
  const { names, block, width } = outline;
  const subheaders = subheadersOf(outline);
  const from = ROW_NUMBER.test(names[0] ?? '') ? 1 : 0;
  // The group of a GROUP BY that has no key may well have zeros throughout.
  const isUnused = ({ cells }: Row): boolean =>
    cells.slice(from).every((cell) => UNUSED_CELL.test(cell)) &&
    cells.slice(from).filter((cell) => !isFigure(cell)).length > 1;
  const records = block.filter((row) => filled(row).length > 1 && !isUnused(row) && !row.cells.some(isTotalLabel));
  const least = Math.max(1, MOSTLY * records.length);
  const keys = [...names.keys()].filter((column) => records.filter(({ cells }) => cells[column]).length > least);
  const isIndented = records.length > 1 && records.every(({ cells }) => !cells[0]);
  const closingRun = closingRunOf(outline);
  return (row) => {
    if (closingRun !== undefined && restOf(row) === closingRun) return 'unused';
    if (subheaders.includes(row)) return 'subheader';
    if (width > 2 && !row.formula && keys.some((column) => !row.cells[column]) && isUnused(row)) return 'unused';
    const [text, other] = filled(row);
    const isAlone = width > 1 && other === undefined && isLabel(text);
    return isAlone && ((isIndented && row.cells[0] === text) || PAGE.exec(text!)?.index === 0) ? 'heading' : undefined;
  };
}
