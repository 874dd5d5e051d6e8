// DrawingML, which Word and PowerPoint share: the text of shapes, tables, charts and SmartArt.
import { joinRuns, type Run } from '../runs.ts';
import { equationText } from './equations.ts';
import { nextLabel } from './lists.ts';
import { inFont } from './symbols.ts';
import { MERGED_CELL, tableRow } from './table.ts';
import { child, descendants, isTrue, type XmlElement } from './xml.ts';

const MAX_EMPTY_POINTS = 1000;
const MAX_LEVEL = 8;
/** Day 0 of the dates in a chart. */
const EPOCH = Date.UTC(1899, 11, 30);
const DAY_MS = 86_400_000;

function runsIn(element: XmlElement): Run[] {
  if (element.name === 'br') return [{ text: '\n' }];
  if (element.name === 'Fallback') return [];
  if (element.name !== 'r' && element.name !== 'fld') {
    const text = equationText(element, (part) => joinRuns(runsIn(part)));
    return text === undefined ? element.children.flatMap(runsIn) : [{ text }];
  }
  const properties = child(element, 'rPr');
  const { baseline = '0', strike = 'noStrike' } = properties?.attributes ?? {};
  const rise = Number.parseFloat(baseline);
  const font = (name: string): string | undefined => child(properties, name)?.attributes.typeface;
  const text = inFont(child(element, 't')?.text ?? '', font('latin'), font('sym'));
  return [{ text, script: rise > 0 ? 'super' : rise < 0 ? 'sub' : undefined, isStruck: strike !== 'noStrike' }];
}

/** A slide's paragraphs mostly inherit a plain bullet, so only one that says more is shown. */
function listLabel(properties: XmlElement | undefined, level: number, counts: number[]): string {
  const { type, startAt = '1' } = child(properties, 'buAutoNum')?.attributes ?? {};
  if (!type) {
    counts.length = level;
    const pattern = child(properties, 'buChar')?.attributes.char ?? '';
    const font = child(properties, 'buFont')?.attributes.typeface;
    return nextLabel(() => ({ start: 1, format: 'bullet', pattern, font }), level, []).replace('- ', '');
  }
  const format =
    (type.includes('Uc') ? 'upper' : 'lower') + ({ alpha: 'Letter', roman: 'Roman' }[type.slice(0, 5)] ?? '');
  const pattern = `%${level + 1}${type.includes('Paren') ? ')' : '.'}`;
  return nextLabel(() => ({ start: Number(startAt), format, pattern }), level, counts);
}

function cellText(cell: XmlElement): string {
  if (isTrue(cell.attributes.hMerge)) return '';
  return isTrue(cell.attributes.vMerge) ? MERGED_CELL : linesOf(cell).join('\n');
}

/** A line for each paragraph and each row of a table. */
export function linesOf(container: XmlElement): string[] {
  const counts: number[] = [];
  return descendants(container, 'p', 'tr').flatMap((block) => {
    if (block.name === 'tr') return tableRow(descendants(block, 'tc').map(cellText));
    const text = joinRuns(runsIn(block));
    if (text.trim() === '') return [];
    const properties = child(block, 'pPr');
    const level = Math.min(Math.max(Math.trunc(Number(properties?.attributes.lvl)) || 0, 0), MAX_LEVEL);
    return listLabel(properties, level, counts) + text;
  });
}

/** One cached list. An empty point is not stored, so each value names its place. */
function pointsOf(list: XmlElement): string[] {
  const points = descendants(list, 'pt');
  const isDate = /yy|mmm/i.test(descendants(list, 'formatCode')[0]?.text ?? '');
  const byIndex = new Map(points.map((point) => [Number(point.attributes.idx), (child(point, 'v') ?? point).text]));
  const length = byIndex.keys().reduce((most, index) => Math.max(most, index + 1), 0);
  return Array.from({ length: Math.min(length, points.length + MAX_EMPTY_POINTS) }, (_, index) => {
    const value = byIndex.get(index) ?? '';
    return isDate && /^\d{1,6}(\.0*)?$/.test(value)
      ? new Date(EPOCH + Number(value) * DAY_MS).toISOString().slice(0, 10)
      : value;
  });
}

/** A row for each level of the list, since categories can be grouped. */
function rowsOf(title: string, list: XmlElement | undefined): string[] {
  const levels = list ? descendants(list, 'lvl').toReversed() : [];
  return (levels.length > 0 || !list ? levels : [list]).map((level) => tableRow([title, ...pointsOf(level)]));
}

function nameOf(owner: XmlElement): string {
  const name = child(owner, 'tx');
  return (name ? descendants(name, 'v') : []).map(({ text }) => text).join(' ');
}

/** A chart's titles, and a row for each series under its categories. */
export function chartLines(chart: XmlElement): string[] {
  const lines = [...descendants(chart, 'title').map(nameOf).filter(Boolean), ...linesOf(chart)];
  let shownCategories = '';
  for (const series of descendants(chart, 'ser')) {
    const categories = rowsOf('', child(series, 'cat') ?? child(series, 'xVal')).join('\n');
    if (categories && categories !== shownCategories) lines.push(categories);
    shownCategories = categories || shownCategories;
    lines.push(...rowsOf(nameOf(series), child(series, 'val') ?? child(series, 'yVal')));
    lines.push(...rowsOf('Size', child(series, 'bubbleSize')));
  }
  // The newer kinds, such as waterfalls, keep their data apart from their series.
  const names = descendants(chart, 'series').map(nameOf);
  for (const [index, data] of descendants(chart, 'data').entries())
    for (const list of data.children) lines.push(...rowsOf(list.name === 'numDim' ? (names[index] ?? '') : '', list));
  return lines;
}

/** The boxes of a SmartArt diagram, each indented under the one that it belongs to. */
export function diagramLines(model: XmlElement): string[] {
  const points = new Map(descendants(model, 'pt').map((point) => [point.attributes.modelId, point]));
  const connections = descendants(model, 'cxn')
    .map(({ attributes }) => attributes)
    .filter(({ type = 'parOf' }) => type === 'parOf')
    .toSorted((a, b) => Number(a.srcOrd) - Number(b.srcOrd));
  const bySource = Map.groupBy(connections, ({ srcId }) => srcId);

  function visit(id: string | undefined, depth: number): string[] {
    const point = points.get(id);
    if (!point) return [];
    points.delete(id);
    const own = linesOf(point).map((line) => '  '.repeat(Math.min(depth, MAX_LEVEL)) + line);
    return [...own, ...(bySource.get(id) ?? []).flatMap(({ destId }) => visit(destId, depth + Number(own.length > 0)))];
  }
  return [...points.keys()].flatMap((id) => visit(id, 0));
}
