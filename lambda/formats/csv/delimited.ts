// Delimited text as a table: finds its dialect, and gives its records to a grid.
import { ToolError } from '../../core/errors.ts';
import { formatSize, MB } from '../../core/limits.ts';
import { SPACE } from '../bytes/ascii.ts';
import type { TableContext } from '../rows/context.ts';
import { type Input, MAX_RECORD_SIZE, type TableReader } from '../rows/reader.ts';
import { copyText, type TextSink } from '../rows/text.ts';
import { type Dialect, dialectWith, guessDialects, NO_DELIMITER, repairingReader } from './dialect.ts';
import { createFindings } from '../grid/findings.ts';
import { createGrid, type Grid } from '../grid/grid.ts';
import type { GridSource } from '../grid/grid-file.ts';
import { isSampleFull } from '../grid/header.ts';
import { type DelimitedCopy, parseAhead, partsOf } from './parts.ts';
import { PlainLines } from './plain-lines.ts';
import { PROTECTED } from './protected.ts';
import type { TextRecord } from './records.ts';
import { flag, type Row } from '../grid/row.ts';

/** The least text that is decoded to read one record. */
const MIN_WINDOW = 64;
/** How MySQL, Postgres and Hive write NULL. */
const NULL_MARK = String.raw`\N`;
/** How Excel saves 0 in its Comma style. Any other dash may mean no value. */
const COMMA_STYLE_ZERO = /^ - ( {2})?$/;
/** Excel reads a first line such as `sep=;` as an instruction. */
const SEPARATOR_LINE = /^"?sep=([^"\r\n])"?[^\w\r\n]*(\r\n?|\n)/i;
/** Some programs save a web page as `.xls`, and a failed download is often an error page. */
const MARKUP = /^\s*<(\?xml|!doctype|html|table)[\s>]/i;
/** A little under twice the 8 million bytes that the engine gives a thread at a time. */
const SECTION_SIZE = 14 * MB;

function chooseDialect({ options, notes, doubts }: TableContext, key: string, head: string, stated?: string): Dialect {
  const given = options.delimiter ?? stated;
  const [dialect, other] = given ? [dialectWith(head, given, options.quoting)] : guessDialects(head, options.quoting);
  const readingOf = ({ delimiter }: Dialect): { meaning: string; arguments: { delimiter: string } } => ({
    meaning: delimiter === NO_DELIMITER ? 'Each line is one value' : `The delimiter is ${JSON.stringify(delimiter)}`,
    arguments: { delimiter },
  });
  if (other) {
    const message = 'The lines can be split into columns in two ways.';
    doubts.push({ kind: 'delimiter', key, message, readings: [readingOf(dialect), readingOf(other)] });
  } else if (!options.delimiter && dialect.delimiter !== ',' && dialect.delimiter !== NO_DELIMITER) {
    notes.add(`${readingOf(dialect).meaning}.`, key);
  }
  return dialect;
}

function tooLong(label: string, line: number): ToolError {
  return new ToolError(
    'EntityTooLarge',
    `The row at line ${line} of ${label} is past the limit of ${formatSize(MAX_RECORD_SIZE)}.`,
    'Look at that line with s3_read_object: if a quote is never closed, pass quoting "none".',
  );
}

function delimitedSink(ctx: TableContext, input: Input): TextSink<DelimitedCopy> {
  const { options } = ctx;
  const [instruction = '', stated] = SEPARATOR_LINE.exec(input.head) ?? [];
  const dialect = chooseDialect(ctx, input.key, input.head.slice(instruction.length), stated);
  const { delimiter } = dialect;
  const read = repairingReader(dialect, options.quoting !== undefined);
  const findings = createFindings(ctx, input.key);
  const protectedColumns = new Set<number>();
  let hasBareEmpty = false;
  const isSingle = delimiter === NO_DELIMITER;

  const source: GridSource = {
    ...input,
    findings,
    delimiter,
    // The files of a table share their scans.
    sectionSize: ctx.wanted && !input.isOneOfMany ? SECTION_SIZE : undefined,
    declared: (column) => (protectedColumns.has(column) ? 'string' : undefined),
    interpret({ cells, written = [], line }, { figures }) {
      // Excel pads a cell on both sides, and parts none with bars.
      const isSpaced = delimiter === '|' || written.some((cell) => cell.startsWith(' ') !== cell.endsWith(' '));
      for (const at of isSpaced ? [] : figures) if (COMMA_STYLE_ZERO.test(written[at] ?? '')) cells[at] = '0';
      const columns = cells.flatMap((cell, column) => (PROTECTED.test(cell) ? column : []));
      for (const column of columns) {
        cells[column] = cells[column]!.replace(PROTECTED, '$1$2');
        protectedColumns.add(column);
      }
      if (columns.length > 0) findings.count('protected', line);
    },
    nulls() {
      // A writer that quotes all text, and leaves no cell bare and empty, has only `""` for NULL. So has one column.
      const [first] = dialect.sample;
      const quotesAll = first?.cells.every(
        (cell, column) => first.quoted?.includes(column) === true || /^[-\d.]+$/.test(cell),
      );
      const words = options.as_written || NULL_MARK.includes(delimiter) ? [''] : ['', NULL_MARK];
      return { words, mayBeQuoted: isSingle || (quotesAll === true && !hasBareEmpty && !plain?.hasBareEmpty) };
    },
  };

  const sample: Row[] = [];
  let grid: Grid | undefined;
  let plain: PlainLines | undefined;
  /** What is yet to be read: `bytes` from `at`, and then `pieces`. */
  let bytes = Buffer.alloc(0);
  const pieces: Buffer[] = [];
  let at = Buffer.byteLength(instruction);
  let line = instruction ? 2 : 1;
  let gap = 0;
  let emptyRows = 0;
  let lastLength = 0;

  function addRecord(record: TextRecord): void {
    const { cells, quoted } = record;
    // In a single column, pandas writes NULL as two quotes, and others as an empty line.
    if (cells.every((cell) => cell === '') && !(isSingle && quoted && sample.length > 0)) {
      gap++;
      if (isSingle || cells.length > 1) emptyRows++;
      return;
    }
    const row = Object.assign(record, { line, gap, emptyRows });
    gap = 0;
    emptyRows = 0;
    hasBareEmpty ||= cells.some((cell, column) => cell === '' && !quoted?.includes(column));
    if (grid) return grid.add(row);
    sample.push(row);
    if (isSampleFull(sample, options.header_row)) grid = createGrid(ctx, source, sample);
  }

  /** The record at `at`, from as little text as holds it. It moves `at` to the next. */
  function readRecord(isAll: boolean): TextRecord | undefined {
    for (let size = 2 * lastLength + MIN_WINDOW; ; size *= 4) {
      const text = bytes.toString('utf8', at, Math.min(at + size, bytes.length));
      const isRest = at + size >= bytes.length;
      const record = read(text, 0, isAll && isRest);
      if (!record && !isRest) continue;
      if (!record) return undefined;
      if (record.end === text.length && isAll && isRest && !/[\r\n]/.test(text.at(-1)!)) flag(record, 'cutOff');
      lastLength = Buffer.byteLength(text.slice(0, record.end));
      at += lastLength;
      return record;
    }
  }

  function consume(isAll: boolean): void {
    // The last line may be the file's trailer, which the grid needs as text.
    const lastAt = bytes.findLastIndex((byte) => byte > SPACE);
    const limit = bytes.lastIndexOf('\n', Math.max(lastAt, 0)) + 1;
    while (at < bytes.length && !grid?.hasEnded()) {
      if (grid && gap === 0 && !dialect.hasRuns) {
        const run = (plain ??= new PlainLines(dialect, grid)).read(bytes, at, limit, line);
        at = run.end;
        line += run.lineCount;
      }
      const record = at < bytes.length ? readRecord(isAll) : undefined;
      if (!record) return;
      addRecord(record);
      line += record.lineCount;
    }
  }

  return {
    canStop: () => sample.length > 1,
    async write(piece) {
      if (grid?.hasEnded()) return;

      // A long row is read again only when twice as much of it is there.
      const size = pieces.reduce((sum, { length }) => sum + length, piece.length);
      if (size < bytes.length && bytes.length + size <= MAX_RECORD_SIZE) return void pieces.push(Buffer.from(piece));
      bytes = Buffer.concat([bytes, ...pieces.splice(0), piece]);
      consume(false);
      bytes = bytes.subarray(at);
      at = 0;
      if (bytes.length > MAX_RECORD_SIZE && !grid?.hasEnded()) throw tooLong(input.label, line);
      if (!grid) return;
      const { spool } = grid;
      const sectionCount = spool.sectionCount();
      await spool.flush();
      if (spool.sectionCount() > sectionCount) parseAhead(ctx, grid.part(), { size: spool.size(), lineCount: line });
    },
    async finish(isWhole) {
      bytes = Buffer.concat([bytes, ...pieces]);
      // DOS programs end a file with this character.
      if (bytes.at(-1) === 0x1a) bytes = bytes.subarray(0, -1);
      if (isWhole) consume(true);
      if (sample.length === 0) return {};
      const copy = await (grid ?? createGrid(ctx, source, sample)).finish(isWhole, { line, emptyRows });
      return { ...copy, lineCount: line };
    },
  };
}

export const csv: TableReader<DelimitedCopy> = {
  claims: ({ head }) => !MARKUP.test(head),
  parts: partsOf,
  copy(input, ctx) {
    const options = input.columnNames ? { ...ctx.options, header_row: 0, totals: 'keep' as const } : ctx.options;
    return copyText(input, delimitedSink({ ...ctx, options }, input));
  },
};
