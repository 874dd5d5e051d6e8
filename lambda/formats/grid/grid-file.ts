// The rows of a grid as they are stored, and the part that reads them under any header.
import { literal } from '../../sql/sql.ts';
import type { TableContext } from '../rows/context.ts';
import type { Part, StoredColumn } from '../rows/part.ts';
import type { Input } from '../rows/reader.ts';
import type { Findings } from './findings.ts';
import { checkWidth, type Outline } from './outline.ts';
import { extentOf, type Row } from './row.ts';
import { Sections } from './sections.ts';
import { createSpool, type Span, type Spool } from './spool.ts';
import { Survey } from '../totals/survey.ts';
import type { Place } from '../totals/total-name.ts';

export interface GridSource extends Pick<Input, 'key' | 'label' | 'columnNames'> {
  findings: Findings;
  /** Absent for a sheet, whose cells cannot be out of place. */
  delimiter?: string | undefined;
  /** Gives the cells of a row below the header the values that a spreadsheet would show. */
  interpret(row: Row, header: { line: number; names: string[]; figures: number[] }): void;
  /** What the file says of a column's text. */
  declared(column: number): StoredColumn['declared'];
  nulls(): Parameters<Spool['scanner']>[0];
  /** @default all rows are in one section */
  sectionSize?: number | undefined;
  /** A column that has this value in every row. */
  constant?: { name: string; value: string } | undefined;
}

/** A row that has been written, and can still be left out. */
export interface StoredRow extends Span {
  line: number;
}

interface GridFile {
  spool: Spool;
  survey: Survey | undefined;
  placeOf(this: void, column: number): Place;
  /** Whether each column has a name or a value. */
  isUsed: boolean[];
  store(this: void, row: Row): StoredRow;
  partWith(this: void, names: string[]): Part;
  /** The part with other names, and with the row that was taken for a header as data. */
  rename(this: void, names: string[]): Promise<Part>;
}

export function createGridFile(
  ctx: TableContext,
  source: GridSource,
  { heading, names, headerRows, block, width, numbers }: Outline,
): GridFile {
  const { key, label, delimiter, constant } = source;
  const sections = new Sections(ctx.session, label, source.sectionSize);
  const spool = createSpool(sections, delimiter ?? ',', width);
  const isUsed = Array.from({ length: width }, (_, column) => Boolean((source.columnNames ?? names)[column]));
  // The header is written too, since other files of the table can show that it is data.
  const headerSpan = spool.addRow(names);
  spool.erase(headerSpan);
  let lastNames = names;
  const nameAt = (index: number): string => lastNames[index]?.trim() || `column${index + 1}`;
  const placeOf = (index: number): Place => ({ column: nameAt(index) });
  const survey = width > 1 && !ctx.options.as_written ? new Survey(ctx, width, placeOf) : undefined;
  let firstRow: Span | undefined;

  function store(row: Row): StoredRow {
    const all = (ctx.options.as_written ? row.written : row.values) ?? row.cells;
    const cells = all.slice(0, Math.max(width, extentOf(row)));
    checkWidth(label, cells.length);
    for (const [column, cell] of cells.entries()) isUsed[column] ||= cell !== '';
    const span = spool.addRow(cells, row.quoted);
    if (!ctx.options.as_written) firstRow ??= span;
    return { ...span, line: row.line };
  }

  function partWith(own: string[]): Part {
    lastNames = own;
    const nulls = source.nulls();
    const scanner = spool.scanner(nulls);
    const columns: StoredColumn[] = isUsed.flatMap((used, index) => {
      const unit = headerRows[1]?.cells[index];
      return used || own[index]
        ? { name: nameAt(index), unit, sql: `c${index}`, declared: source.declared(index), nullMarks: nulls.words }
        : [];
    });
    if (constant) columns.push({ name: constant.name, sql: literal(constant.value), type: 'VARCHAR' });
    const id = JSON.stringify([scanner.scan([]), columns]);
    for (const column of columns) column.hasNumbers = numbers.some((at) => column.sql === `c${at}`);
    for (const column of columns) column.isTrimmed = source.findings.has('padding');
    const layout = { id, columns, ...scanner, ...(delimiter && { delimiter }) };
    return { key, file: sections.all[0]!.file.name, layout, sample: survey?.sample };
  }

  async function rename(others: string[]): Promise<Part> {
    isUsed.fill(true, 0, names.length);
    if (heading.names) await spool.restore(headerSpan, names);
    else if (firstRow && others.join() === block[0]?.cells.join()) {
      spool.erase(firstRow);
      await spool.flush();
    }
    return partWith(others.slice(0, width));
  }

  return { spool, survey, placeOf, isUsed, store, partWith, rename };
}
