// Rows that have the table's columns and may yet be no data: more of its header, a heading, or a form's unused lines.
import type { Outline } from './outline.ts';
import { filled, isFigure, isLabel, type Row, shapeOf } from './row.ts';
import { isTotalLabel } from './total-signs.ts';

const MAX_SUBHEADERS = 2;
export const PAGE = /\b(page|seite|p[aá]gina|side|sida|p\.)\W*\d/i;
/** What a formula or a checkbox shows in a row that nobody has filled in. */
const UNUSED_CELL = /^(\W*0([.,]0+)?\W*|false|#[\w/]+[!?]?|\p{Sc}? *-|)$/iu;
const ROW_NUMBER = /^(#|№|((s|sl|sr|lfd)\.? ?)?n[or]\.?)$/i;

/**
 * The first rows of a table, if they may go on with its header, as in the exports of surveys: they have words where
 * figures belong, or lack the number or date that every other row starts with.
 */
function subheadersOf({ names, block, figures }: Outline): Row[] {
  const hasFigure = ({ cells }: Row): boolean => figures.some((column) => isFigure(cells[column] ?? ''));
  const count = Math.max(block.findIndex(hasFigure), 1);
  const body = block.slice(count);
  const leastRows = figures.length > 1 ? 2 : 3;
  if (names.length < 2 || count > MAX_SUBHEADERS || body.length < leastRows || !body.every(hasFigure)) return [];
  const whole = figures.filter((column) => body.every(({ cells }) => isFigure(cells[column] ?? '')));
  function isOdd(row: Row): boolean {
    const { cells } = row;
    if (hasFigure(row)) return whole.some((column) => isLabel(cells[column])) && whole.some((column) => !cells[column]);
    if (whole[0] === 0) return new Set(cells).size > 1 && (cells[0] ? isLabel(cells[0]) : filled(row).length > 1);
    const words = figures.map((column) => cells[column]).filter(isLabel);
    // One word for a figure is data, unless its row starts unlike all those below.
    const isUnlike = body.every((other) => shapeOf(other.cells[0]!) !== shapeOf(cells[0]!));
    return new Set(words).size === figures.length && (figures.length > 1 || (whole.length > 0 && isUnlike));
  }
  return block.slice(0, count).filter(isOdd);
}

/** Gives a function that tells why a row may be no data. */
export function oddityFinder(outline: Outline): (row: Row) => 'subheader' | 'heading' | 'unused' | undefined {
  const { names, block, width } = outline;
  const subheaders = subheadersOf(outline);
  const from = ROW_NUMBER.test(names[0] ?? '') ? 1 : 0;
  const isUnused = ({ cells }: Row): boolean =>
    !cells[from] && cells.slice(from).every((cell) => UNUSED_CELL.test(cell));
  const records = block.filter((row) => filled(row).length > 1 && !isUnused(row) && !row.cells.some(isTotalLabel));
  const isKeyed = records.length > 1 && records.every(({ cells }) => cells[from]);
  const isIndented = records.length > 1 && records.every(({ cells }) => !cells[0]);
  return (row) => {
    if (subheaders.includes(row)) return 'subheader';
    if (isKeyed && width > 2 && !row.formula && isUnused(row)) return 'unused';
    const [text, other] = filled(row);
    const isAlone = width > 1 && other === undefined && isLabel(text);
    return isAlone && ((isIndented && row.cells[0] === text) || PAGE.exec(text!)?.index === 0) ? 'heading' : undefined;
  };
}
