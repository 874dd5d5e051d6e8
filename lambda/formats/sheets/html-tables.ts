// The tables of a web page as sheets. Each is called by its id or caption, or else "Table 1" and so on.
import { Parser } from 'htmlparser2';
import { ToolError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { reserveMemory } from '../../core/memory.ts';
import { damaged, tooLarge } from '../bytes/failures.ts';
import { type Input, MAX_COLUMNS } from '../rows/reader.ts';
import type { Cell } from './cells.ts';
import { type LoadedSheet, sheetOf, type Workbook } from './workbook.ts';

const MAX_SIZE = 32 * MB;
const MEMORY_PER_BYTE = 12;
/** Spans let a few bytes stand for many cells. */
const MAX_CELLS = 3_000_000;
const UNSEEN = /^(script|style|template)$/;
const BREAK = /^(br|p|div|li)$/;
const STRIKE = /^(s|del|strike)$/;

interface OpenTable {
  sheet: LoadedSheet;
  /** For each column, the last row that a cell from above covers. */
  coveredTo: number[];
  line: number;
  column: number;
  /** The cell or caption that is being read. */
  open?: { text: string; struckText: string; attributes: Record<string, string> } | undefined;
  /** A table with tables inside is there for the page's layout. */
  isLayout?: boolean;
}

interface TextStyle {
  isUnseen: boolean;
  isStruck: boolean;
  isInCell: boolean;
}

function styleOf(name: string, { hidden, style = '' }: Record<string, string>, outer?: TextStyle): TextStyle {
  // Sortable tables hide a key beside a cell's value, and its digits must not join that.
  const isHidden =
    /^(span|div)$/.test(name) &&
    outer?.isInCell === true &&
    (hidden !== undefined || /display\s*:\s*none/i.test(style));
  return {
    isUnseen: outer?.isUnseen || isHidden || UNSEEN.test(name),
    isStruck: outer?.isStruck || STRIKE.test(name),
    isInCell: outer?.isInCell || /^t[dh]$/.test(name),
  };
}

const spanOf = (attribute = ''): number => Math.max(1, Number.parseInt(attribute, 10) || 1);
const tidy = (text: string): string =>
  text
    .replace(/[ \u00a0]+/g, ' ')
    .replace(/ ?\n[ \n]*/g, '\n')
    .trim();

/** @returns How many cells it covers in its row. */
function endCell(table: OpenTable): number {
  const { sheet, coveredTo, line, open } = table;
  table.open = undefined;
  while ((coveredTo[table.column] ?? 0) >= line) table.column++;
  const firstColumn = table.column;
  const lastRow = line + spanOf(open!.attributes.rowspan) - 1;
  table.column = Math.min(firstColumn + spanOf(open!.attributes.colspan), MAX_COLUMNS + 1);
  for (let column = firstColumn; column < table.column; column++) coveredTo[column] = lastRow;
  if (lastRow > line) sheet.merges.push({ firstRow: line, lastRow, firstColumn, lastColumn: table.column - 1 });
  const text = tidy(open!.text);
  if (text === '') return table.column - firstColumn;
  if (sheet.rows.at(-1)?.number !== line) sheet.rows.push({ number: line, cells: [], isHidden: false });
  const cell: Cell = { type: 'untyped', text, isStruck: tidy(open!.struckText) === text };
  sheet.rows.at(-1)!.cells[firstColumn] = cell;
  return table.column - firstColumn;
}

/** pandas names the index in a second row of the head, which has nothing else. */
function joinIndexNames({ rows }: LoadedSheet): void {
  const [names, index] = rows;
  if (rows.length !== 2 || index!.cells.length >= names!.cells.length) return;
  Object.assign(names!.cells, rows.pop()!.cells);
  names!.number = index!.number;
}

export async function openTables({ text, content: { source } }: Input): Promise<Workbook> {
  if ((source.size ?? 0) > MAX_SIZE) throw tooLarge(source, MAX_SIZE, 'the tables of a web page');
  const all: OpenTable[] = [];
  const nested: OpenTable[] = [];
  /** Of each element that is open. */
  const styles: TextStyle[] = [];
  let cellCount = 0;

  function addText(piece: string): void {
    const open = nested.at(-1)?.open;
    if (!open || styles.at(-1)?.isUnseen) return;
    open.text += piece;
    if (styles.at(-1)?.isStruck) open.struckText += piece;
  }

  const parser = new Parser({
    ontext: (piece) => addText(piece.replace(/[\t\r\n]/g, ' ')),
    onopentag(name, attributes) {
      const table = nested.at(-1);
      styles.push(styleOf(name, attributes, styles.at(-1)));
      if (BREAK.test(name)) addText('\n');
      // A power or a footnote's mark must not join the number before it.
      else if (name === 'sup') addText('^');
      else if (name === 'table') {
        if (table) table.isLayout = true;
        const isHidden = 'hidden' in attributes;
        const sheet = { name: attributes.id ?? '', isHidden, rows: [], merges: [], remarks: [] };
        nested.push({ sheet, coveredTo: [], line: 0, column: 0 });
        all.push(nested.at(-1)!);
      } else if (table && /^(tr|td|th|caption)$/.test(name)) {
        // HTML lets a cell end where the next one starts.
        if (table.open && table.line > 0) cellCount += endCell(table);
        if (name === 'tr' || (table.line === 0 && name !== 'caption'))
          Object.assign(table, { line: table.line + 1, column: 0 });
        table.open = name === 'tr' ? undefined : { text: '', struckText: '', attributes };
      }
    },
    onclosetag(name) {
      const table = nested.at(-1);
      styles.pop();
      if (name === 'table') nested.pop();
      else if (table && name === 'thead' && table.sheet.merges.length === 0) joinIndexNames(table.sheet);
      else if (table?.open && name === 'caption') {
        table.sheet.name ||= tidy(table.open.text);
        table.open = undefined;
      } else if (table?.open && (name === 'td' || name === 'th')) cellCount += endCell(table);
    },
  });

  const release = await reserveMemory(source, (source.size ?? MAX_SIZE) * MEMORY_PER_BYTE);
  let size = 0;
  try {
    for await (const bytes of text) {
      size += bytes.length;
      parser.write(bytes.toString());
      if (size > MAX_SIZE || cellCount > MAX_CELLS) throw tooLarge(source, MAX_SIZE, 'the tables of a web page');
    }
  } finally {
    release();
  }
  if (nested.length > 0) throw damaged(source, 'a table has no end');
  const tables = all
    .filter(({ sheet }) => sheet.rows.length > 0)
    .sort((a, b) => Number(a.isLayout ?? 0) - Number(b.isLayout ?? 0));
  if (tables.length === 0)
    throw new ToolError(
      'Unsupported',
      `${source.label} is a web page without a table.`,
      'Look at it with s3_read_object.',
    );
  const taken = new Set<string>();
  const sheets = tables.map(({ sheet, isLayout }, index) => {
    const name = sheet.name && !taken.has(sheet.name.toLowerCase()) ? sheet.name : `Table ${index + 1}`;
    taken.add(name.toLowerCase());
    return sheetOf({ ...sheet, name, isHidden: sheet.isHidden || isLayout === true });
  });
  return { sheets };
}
