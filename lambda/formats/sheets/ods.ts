// OpenDocument spreadsheets (ODF 1.3, part 3, chapter 9). All sheets are in one part, so they are read at once.
import { setImmediate } from 'node:timers/promises';
import { SaxesParser } from 'saxes';
import { ToolError } from '../../core/errors.ts';
import { reserveMemory } from '../../core/memory.ts';
import { asDamage, DOWNLOAD_HINT, damaged, type Subject } from '../bytes/failures.ts';
import type { Document, Unpacked } from '../format.ts';
import { MAX_TEXT_PART_SIZE, openDocumentParts } from '../office/package.ts';
import { strings } from '../office/xml.ts';
import { type Cell, clock, plainNumber } from './cells.ts';
import { lettersOf, rangeOf } from './ranges.ts';
import {
  documentOf,
  type LoadedSheet,
  MAX_SHEET_COLUMNS,
  MAX_SHEET_ROWS,
  type SheetRow,
  sheetOf,
  type Workbook,
} from './workbook.ts';

const MEMORY_PER_BYTE = 2;
/** One element can stand for a million equal cells. */
const MAX_CELLS = 5_000_000;
const MAX_SPACES = 1000;

type Attributes = Record<string, string | undefined>;

/** What collects text: a cell, or a comment or drawing inside one. */
interface Holder {
  element: string;
  attributes: Attributes;
  paragraphs: string[];
}

const REMARKS: Record<string, string> = {
  'office:annotation': 'comment on',
  'draw:frame': 'drawing at',
  'draw:custom-shape': 'text box at',
  'draw:rect': 'text box at',
  'draw:caption': 'text box at',
  'draw:control': 'form control at',
};

/** `of:=SUM([.B2:.B9])` as Excel writes it. */
function formulaOf(stored: string | undefined): string | undefined {
  return stored
    ?.replace(/^\w*:?=/, '')
    .replace(/\[\.([$A-Z\d]+)(?:(:)\.([$A-Z\d]+))?\]/g, '$1$2$3')
    .replaceAll(';', ',');
}

function timeOf(duration: string): Cell {
  const [, minus, ...parts] = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(duration) ?? [];
  if (minus === undefined) return { type: 'text', text: duration };
  const [days, hours, minutes, seconds] = parts.map((part) => Number(part ?? 0)) as [number, number, number, number];
  const milliseconds = Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000);
  return { type: minus || milliseconds >= 86_400_000 ? 'duration' : 'time', text: minus + clock(milliseconds) };
}

/** The words after a number as it is shown, unless they tell its size, as in `1.2 M`. */
function unitIn(shown: string, stored: string): string | undefined {
  const [, figures = '', unit] = /^-?(\d[\d.,'\s]*)(?![eE][-+])([\p{L}°].*)$/u.exec(shown) ?? [];
  const wholes = [figures, figures.replace(/[.,]\d*\s*$/, '')].map((text) => Number(text.replace(/\D/g, '')));
  return wholes.some((whole) => Math.abs(whole - Math.abs(Number(stored))) < 1) ? unit : undefined;
}

function valueOf({ attributes, paragraphs }: Holder): Cell | undefined {
  const shown = paragraphs.join('\n');
  const number = attributes['office:value'];
  const date = attributes['office:date-value'];
  const time = attributes['office:time-value'];
  const truth = attributes['office:boolean-value'];
  if (attributes['calcext:value-type'] === 'error') return { type: 'error', text: shown };
  // pandas gives a boolean a number as well.
  if (truth !== undefined) return { type: 'boolean', text: truth === 'true' ? 'TRUE' : 'FALSE' };
  if (number !== undefined && attributes['office:value-type'] === 'percentage')
    return { ...plainNumber(number), isPercent: true };
  const currency = attributes['office:currency'];
  if (number !== undefined)
    return { ...plainNumber(number), currency, unit: currency ? undefined : unitIn(shown, number) };
  if (date !== undefined) return { type: date.includes('T') ? 'datetime' : 'date', text: date };
  if (time !== undefined) return timeOf(time);
  const text = attributes['office:string-value'] || shown;
  if (text) return { type: 'text', text };
  const formula = formulaOf(attributes['table:formula']);
  const hasResult = paragraphs.length > 0 || attributes['office:value-type'] !== undefined;
  return formula && !hasResult ? { type: 'formula', text: `=${formula}` } : undefined;
}

/** `$Sheet1.$A$1:.$B$4` as `Sheet1!A1:B4`. */
function referenceOf(address = ''): string {
  const [, sheet, first, last] = /^\$?(.*?)\.([$A-Z\d]+):.*\.([$A-Z\d]+)$/.exec(address) ?? [];
  return `${sheet}!${first}:${last}`;
}

function createParser(subject: Subject, sheets: LoadedSheet[], names: Map<string, string>): SaxesParser {
  const parser = new SaxesParser();
  const holders: Holder[] = [];
  const styles = { struck: new Set<string | undefined>(), hidden: new Set<string | undefined>() };
  let styleName: string | undefined;
  let cells: SheetRow['cells'] = [];
  let line = 1;
  let column = 0;
  let cellCount = 0;
  let paragraphDepth = 0;
  const repeats = (attributes: Attributes, of: 'rows' | 'columns'): number =>
    Number(attributes[`table:number-${of}-repeated`] ?? 1);
  const isHidden = (attributes: Attributes): boolean => (attributes['table:visibility'] ?? 'visible') !== 'visible';
  const remark = (text: string): void => void sheets.at(-1)?.remarks.push(text);

  function addText(text: string): void {
    const paragraphs = holders.at(-1)?.paragraphs;
    if (paragraphs?.length && paragraphDepth > 0) paragraphs[paragraphs.length - 1] += text;
  }

  function endCell(holder: Holder): void {
    const { attributes } = holder;
    const cell = valueOf(holder);
    const count = repeats(attributes, 'columns');
    if (cell && !(column + count <= MAX_SHEET_COLUMNS)) throw damaged(subject, 'a cell is outside the sheet');
    if (cell) {
      cell.formula = formulaOf(attributes['table:formula']);
      cell.isStruck = styles.struck.has(attributes['table:style-name']);
      for (let index = 0; index < count; index++) cells[column + index] = cell;
    }
    const span = Number(attributes['table:number-rows-spanned'] ?? 1);
    if (span > 1)
      sheets.at(-1)!.merges.push({ firstRow: line, lastRow: line + span - 1, firstColumn: column, lastColumn: column });
    column += count;
  }

  function endRow(attributes: Attributes): void {
    const count = repeats(attributes, 'rows');
    cellCount += cells.length * count;
    if (cells.length > 0 && !(line + count - 1 <= MAX_SHEET_ROWS)) throw damaged(subject, 'a row is outside the sheet');
    if (cellCount > MAX_CELLS)
      throw new ToolError('EntityTooLarge', `${subject.label} has more than ${MAX_CELLS} cells.`, DOWNLOAD_HINT);
    for (let index = 0; cells.length > 0 && index < count; index++)
      sheets.at(-1)!.rows.push({ number: line + index, cells, isHidden: isHidden(attributes) });
    line += count;
    cells = [];
    column = 0;
  }

  /** The sheet's own elements. A table inside a cell's drawing is only text. */
  function openStructure(name: string, attributes: Attributes): void {
    const ownName = attributes['table:name'] ?? '';
    if (name === 'style:style') styleName = attributes['style:name'];
    else if ((attributes['style:text-line-through-style'] ?? 'none') !== 'none') styles.struck.add(styleName);
    else if (attributes['table:display'] === 'false') styles.hidden.add(styleName);
    else if (name === 'table:named-range') names.set(ownName, referenceOf(attributes['table:cell-range-address']));
    else if (name === 'table:table-row') column = 0;
    else if (name === 'table:table') {
      const isHiddenSheet = styles.hidden.has(attributes['table:style-name']);
      sheets.push({ name: ownName, isHidden: isHiddenSheet, rows: [], merges: [], remarks: [], tables: [] });
      line = 1;
      column = 0;
    } else if (name === 'table:table-column') {
      const last = column + repeats(attributes, 'columns') - 1;
      if (isHidden(attributes)) remark(`hidden columns: ${[...new Set([column, last])].map(lettersOf).join('-')}`);
      column = last + 1;
    } else if (name === 'table:database-range' && !ownName.startsWith('__Anonymous')) {
      const reference = referenceOf(attributes['table:target-range-address']);
      const range = rangeOf(reference.slice(reference.lastIndexOf('!') + 1));
      const sheet = sheets.find((one) => [one.name, `'${one.name}'`].some((own) => reference.startsWith(`${own}!`)));
      if (range)
        sheet?.tables!.push({ name: ownName, range, hasHeader: attributes['table:contains-header'] !== 'false' });
    }
  }

  parser.on('text', addText);
  parser.on('opentag', ({ name, attributes }) => {
    const isCell = holders.length === 0 && sheets.length > 0 && /^table:(covered-)?table-cell$/.test(name);
    if (isCell || Object.hasOwn(REMARKS, name)) holders.push({ element: name, attributes, paragraphs: [] });
    else if (holders.length === 0) openStructure(name, attributes);
    else if (name === 'text:p' || name === 'text:h') {
      holders.at(-1)!.paragraphs.push('');
      paragraphDepth++;
    } else if (name === 'text:s') addText(' '.repeat(Math.min(Number(attributes['text:c']) || 1, MAX_SPACES)));
    else if (name === 'text:tab') addText('\t');
    else if (name === 'text:line-break') addText('\n');
    else if (name === 'text:a') remark(`link on ${lettersOf(column)}${line}: ${attributes['xlink:href']}`);
  });
  parser.on('closetag', ({ name, attributes }) => {
    if (holders.length > 0 && (name === 'text:p' || name === 'text:h')) paragraphDepth--;
    else if (holders.length === 0 && name === 'table:table-row' && sheets.length > 0) endRow(attributes);
    else if (holders.at(-1)?.attributes === attributes) {
      const holder = holders.pop()!;
      const text = holder.paragraphs.join(' ');
      if (Object.hasOwn(REMARKS, name))
        remark(`${REMARKS[name]} ${lettersOf(column)}${line}${text ? `: ${text}` : ' left out'}`);
      else endCell(holder);
    }
  });
  return parser;
}

export async function openWorkbook(file: Unpacked): Promise<Workbook> {
  const { source } = file;
  const { paths, partAt } = await openDocumentParts(file);
  const content = partAt('content.xml').open(MAX_TEXT_PART_SIZE);
  const sheets: LoadedSheet[] = [];
  const names = new Map<string, string>();
  const parser = createParser(source, sheets, names);
  const release = await reserveMemory(source, content.size! * MEMORY_PER_BYTE);
  try {
    for await (const text of strings(content)) {
      parser.write(text);
      await setImmediate();
      source.signal.throwIfAborted();
    }
    parser.close();
  } catch (error) {
    throw asDamage(source, 'XML', error);
  } finally {
    release();
  }
  if (sheets.length === 0) throw damaged(source, 'it has no sheet');
  const hasMacros = paths.some((name) => /^(Basic|Scripts)\//.test(name));
  return { sheets: sheets.map(sheetOf), names, leftOut: hasMacros ? ['its macros'] : [] };
}

export async function open(file: Unpacked): Promise<Document> {
  return documentOf(await openWorkbook(file));
}
