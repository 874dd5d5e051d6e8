import { quote } from '../../core/errors.ts';
import { GB } from '../../core/limits.ts';
import { reserveMemory } from '../../core/memory.ts';
import { damaged, type Subject } from '../bytes/failures.ts';
import type { Document, Unpacked } from '../format.ts';
import { type Link, linked, MAX_TEXT_PART_SIZE, mainPart, type PackagePart } from '../office/package.ts';
import { allElements, child, elementsOf, isTrue, prefixed, type XmlElement } from '../office/xml.ts';
import { joinRuns, type Run } from '../runs.ts';
import { builtInCode, type Cell, type NumberFormat, numberFormat } from './cells.ts';
import { type CellRange, columnOf, mergedRanges, rangeOf } from './ranges.ts';
import {
  documentOf,
  MAX_SHEET_COLUMNS,
  MAX_SHEET_ROWS,
  type NamedRange,
  type Sheet,
  type SheetRow,
  type Workbook,
} from './workbook.ts';
import { ASIDES, remarksOn } from './xlsx-remarks.ts';

/** The unpacked XML of one sheet, which is streamed. */
const MAX_SHEET_SIZE = GB;
/** The shared strings in memory, for each byte of their XML. */
const MEMORY_PER_BYTE = 3;
const GENERAL = numberFormat('General', false);

/** What the cells of all sheets refer to. */
interface Lookups {
  strings: (index: number) => string | undefined;
  styles: { format: NumberFormat; isStruck: boolean }[];
  /** The workbook asks to be calculated when it is opened. XlsxWriter, and so pandas, then stores 0 for each formula. */
  isStale: boolean;
}

function hasStrike(font: XmlElement | undefined): boolean {
  const strike = child(font, 'strike');
  return strike !== undefined && isTrue(strike.attributes.val ?? '1');
}

/** Excel writes a character that XML cannot hold as `_x000D_`. */
function unescape(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** A raised digit after a letter, as in the heading m2, reads the same on the line and is easier to type in SQL. */
function runOf(run: XmlElement, before: XmlElement | undefined): Run {
  const properties = child(run, 'rPr');
  const align = /\d$/.test(child(before, 't')?.text.slice(-1) ?? '') && child(properties, 'vertAlign')?.attributes.val;
  return {
    text: (run.name === 't' ? run : child(run, 't'))?.text ?? '',
    script: align === 'superscript' ? 'super' : align === 'subscript' ? 'sub' : undefined,
    isStruck: hasStrike(properties),
  };
}

/** Plain or in formatted runs, without the phonetic guides that Japanese Excel adds. */
function stringOf(item: XmlElement | undefined): string {
  const runs = item?.children.filter(({ name }) => name === 't' || name === 'r') ?? [];
  if (runs.length === 1 && runs[0]!.name === 't') return unescape(runs[0]!.text);
  return unescape(joinRuns(runs.map((run, index) => runOf(run, runs[index - 1]))));
}

function cellOf(element: XmlElement, { strings, styles, isStale }: Lookups, subject: Subject): Cell | undefined {
  const { t: type, s: style } = element.attributes;
  const text = (value: string): Cell | undefined => (value === '' ? undefined : { type: 'text', text: value });
  if (type === 'inlineStr') return text(stringOf(child(element, 'is')));
  const stored = child(element, 'v')?.text;
  if (type === 'str' && stored !== undefined) return text(unescape(stored));
  const formula = child(element, 'f');
  if (!stored || (formula && isStale && stored === '0'))
    return formula && { type: 'formula', text: `=${formula.text}` };
  switch (type) {
    case 's': {
      const shared = strings(Number(stored));
      if (shared === undefined) throw damaged(subject, 'a cell names a text that is missing');
      return text(shared);
    }
    case 'b':
      return { type: 'boolean', text: isTrue(stored) ? 'TRUE' : 'FALSE' };
    case 'e':
      return { type: 'error', text: stored };
    case 'd':
      return { type: /^\d{4}-/.test(stored) ? (stored.includes('T') ? 'datetime' : 'date') : 'time', text: stored };
    default:
      return (styles[Number(style ?? 0)]?.format ?? GENERAL)(stored);
  }
}

/** @param asides Gets the sheet's other elements that have something to show. */
async function* rowsOf(part: PackagePart, lookups: Lookups, asides: XmlElement[]): AsyncGenerator<SheetRow[]> {
  const source = part.open(MAX_SHEET_SIZE);
  const sharedFormulas = new Map<string | undefined, string>();
  function formulaOf({ text, attributes: { si } }: XmlElement): string {
    if (text && si !== undefined) sharedFormulas.set(si, text);
    return text || (sharedFormulas.get(si) ?? '');
  }
  /** XlsxWriter gives the other cells of an array formula a 0 and no formula. */
  let staleArrays: CellRange[] = [];

  let number = 0;
  function rowOf({ attributes, children }: XmlElement): SheetRow {
    number = Number(attributes.r ?? number + 1);
    if (!(Number.isInteger(number) && number <= MAX_SHEET_ROWS)) throw damaged(source, 'a row is outside the sheet');
    const cells: SheetRow['cells'] = [];
    let column = -1;
    const covers = (range: CellRange): boolean =>
      number <= range.lastRow && column >= range.firstColumn && column <= range.lastColumn;
    for (const element of children) {
      if (element.name !== 'c') continue;
      column = element.attributes.r ? columnOf(element.attributes.r) : column + 1;
      if (column < 0 || column >= MAX_SHEET_COLUMNS) throw damaged(source, 'a cell is outside the sheet');
      const cell: Cell | undefined = staleArrays.some(covers)
        ? { type: 'formula', text: '=' }
        : cellOf(element, lookups, source);
      if (!cell) continue;
      const formula = child(element, 'f');
      if (formula) cell.formula = formulaOf(formula);
      const array =
        cell.type === 'formula' && formula?.attributes.t === 'array' && rangeOf(formula.attributes.ref ?? '');
      if (array) staleArrays = [...staleArrays.filter(({ lastRow }) => lastRow >= number), array];
      if (lookups.styles[Number(element.attributes.s ?? 0)]?.isStruck) cell.isStruck = true;
      cells[column] = cell;
    }
    return { number, cells, isHidden: isTrue(attributes.hidden) };
  }

  for await (const elements of elementsOf(source, 'row', ...ASIDES)) {
    for (const element of elements) if (element.name !== 'row') asides.push(element);
    const rows = elements.filter(({ name }) => name === 'row').map(rowOf);
    yield rows.filter(({ cells }) => cells.length > 0);
  }
}

/** The shared strings are held as bytes. As strings they would make V8 grow its heap to several times their size. */
async function readStrings(part: PackagePart | undefined): Promise<Lookups['strings']> {
  const blocks: Buffer[] = [];
  const starts: number[] = [];
  const ends: number[] = [];
  for await (const items of part ? elementsOf(part.open(MAX_TEXT_PART_SIZE), 'si') : []) {
    const texts = items.map((item) => stringOf(item).toWellFormed());
    const block = Buffer.from(texts.join(''));
    let end = 0;
    for (const text of texts) {
      blocks.push(block);
      starts.push(end);
      end += Buffer.byteLength(text);
      ends.push(end);
    }
  }
  return (index) => blocks[index]?.toString('utf8', starts[index], ends[index]);
}

async function readLookups(links: Link[], settings: Record<string, string>): Promise<Lookups> {
  const strings = await readStrings(linked(links, 'sharedStrings')[0]);
  const lists = await allElements(linked(links, 'styles')[0]?.open(), 'numFmts', 'fonts', 'cellXfs');
  const itemsOf = (name: string): XmlElement[] => lists.find((list) => list.name === name)?.children ?? [];
  const codes = new Map(itemsOf('numFmts').map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]));
  const styles = itemsOf('cellXfs').map(({ attributes: { numFmtId, fontId } }) => ({
    format: numberFormat(
      (codes.get(numFmtId) ?? builtInCode(Number(numFmtId))).slice(0, 255),
      isTrue(settings.date1904),
    ),
    isStruck: hasStrike(itemsOf('fonts')[Number(fontId)]),
  }));
  return { strings, styles, isStale: isTrue(settings.fullCalcOnLoad) };
}

async function tablesOf(sheet: PackagePart): Promise<NamedRange[]> {
  const tables: NamedRange[] = [];
  for (const part of linked(await sheet.links(), 'table')) {
    const [table] = await allElements(part.open(), 'table');
    const { displayName, name = '', ref = '', headerRowCount, totalsRowCount = 0 } = table?.attributes ?? {};
    const range = rangeOf(ref);
    if (!range) continue;
    range.lastRow -= Number(totalsRowCount);
    tables.push({ name: displayName ?? name, range, hasHeader: headerRowCount !== '0' });
  }
  return tables;
}

export async function openWorkbook(unpacked: Unpacked): Promise<Workbook> {
  const file = unpacked.source;
  const main = await mainPart(unpacked);
  const links = await main.links();
  const elements = await allElements(main.open(), 'workbookPr', 'calcPr', 'sheet', 'definedName');
  const named = (name: string): XmlElement[] => elements.filter((element) => element.name === name);
  const settings = { ...named('workbookPr')[0]?.attributes, ...named('calcPr')[0]?.attributes };
  const heldSize = Math.min(linked(links, 'sharedStrings')[0]?.size ?? 0, MAX_TEXT_PART_SIZE) * MEMORY_PER_BYTE;
  let lastLookups: WeakRef<Lookups> | undefined;

  /** The shared strings are held only while rows are read. They serve the next sheet too, unless memory was needed. */
  async function* readRows(part: PackagePart, remarks?: string[]): AsyncGenerator<SheetRow[]> {
    const release = await reserveMemory(file, heldSize);
    try {
      const lookups = lastLookups?.deref() ?? (await readLookups(links, settings));
      lastLookups = new WeakRef(lookups);
      const asides: XmlElement[] = [];
      yield* rowsOf(part, lookups, asides);
      if (remarks) for (const remark of await remarksOn(part, asides, stringOf)) remarks.push(remark);
    } finally {
      release();
    }
  }

  const linksById = new Map(links.map((link) => [link.id, link]));
  const leftOut = links.some(({ type }) => type === 'vbaProject') ? ['its macros'] : [];
  const sheets: Sheet[] = [];
  for (const element of named('sheet')) {
    const name = unescape(element.attributes.name ?? '');
    const link = linksById.get(prefixed(element, 'id') ?? '');
    if (!link) throw damaged(file, `its sheet ${quote(name)} is missing`);
    if (link.type !== 'worksheet') {
      leftOut.push(`the ${link.type} ${quote(name)}`);
      continue;
    }
    const part = link.target();
    sheets.push({
      name,
      size: part.size,
      isHidden: /hidden/i.test(element.attributes.state ?? ''),
      rows: (remarks) => readRows(part, remarks),
      merges: () => mergedRanges(part.open(MAX_SHEET_SIZE)),
      tables: () => tablesOf(part),
    });
  }
  if (sheets.length === 0) throw damaged(file, 'it has no sheet');
  const names = new Map(named('definedName').map(({ attributes, text }) => [attributes.name ?? '', text]));
  return { sheets, names, heldSize, leftOut };
}

export async function open(file: Unpacked): Promise<Document> {
  return documentOf(await openWorkbook(file));
}
