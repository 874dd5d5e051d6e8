// The temporary file that a table's rows go to, in a form of which DuckDB's strict reader takes every line.
import { KB, MB } from '../../core/limits.ts';
import { list, literal } from '../../sql/sql.ts';
import { LF } from '../bytes/ascii.ts';
import { MAX_RECORD_SIZE } from '../rows/reader.ts';
import { markOf } from '../csv/records.ts';
import type { Layout } from '../rows/part.ts';
import type { Sections } from './sections.ts';

/** Where a row is in the file. */
export interface Span {
  position: number;
  length: number;
}

export interface Spool {
  /** @param quoted The columns whose cells stay in quotes, so that `""` differs from an empty cell. */
  addRow(cells: string[], quoted?: number[]): Span;
  /** Adds whole lines that need no repair. */
  addLines(lines: Buffer, longest: number): void;
  /** Turns a row into empty lines, which DuckDB skips. So a row can be left out for a reason that only later rows show. */
  erase(span: Span): void;
  /** Writes a row again where it was. */
  restore(span: Span, cells: string[]): Promise<void>;
  flush(): Promise<void>;
  size(): number;
  sectionCount(): number;
  /** Gives the table expression over such files, whose columns are `c0`, `c1` and so on. */
  scanner(nulls: { words: string[]; mayBeQuoted: boolean }): Pick<Layout, 'scan' | 'sections'>;
}

const inQuotes = (cell: string): string => `"${cell.replaceAll('"', '""')}"`;

export function createSpool(sections: Sections, delimiter: string, usualWidth: number): Spool {
  const needsQuotes = new RegExp(`["\\r\\n${markOf(delimiter)}]|^\ufeff`);
  // In a file of one column, DuckDB reads an empty line as a row.
  let width = Math.max(usualWidth, 2);
  let pending: Buffer[] = [];
  const erased: Span[] = [];
  let size = 0;
  let longestLine = 0;
  let hasLineBreaks = false;

  function append(bytes: Buffer): Span {
    pending.push(bytes);
    size += bytes.length;
    return { position: size - bytes.length, length: bytes.length };
  }

  function lineOf(cells: string[], quoted?: number[]): string {
    const isQuoted = (cell: string, column: number): boolean =>
      needsQuotes.test(cell) || ((cell === '' || cell === '\\N') && quoted?.includes(column) === true);
    const line = cells.map((cell, at) => (isQuoted(cell, at) ? inQuotes(cell) : cell)).join(delimiter);
    hasLineBreaks ||= /[\r\n]/.test(line);
    return `${line}${delimiter.repeat(Math.max(0, Math.max(usualWidth, 2) - Math.max(cells.length, 1)))}\n`;
  }

  return {
    addRow(cells, quoted) {
      const span = append(Buffer.from(lineOf(cells, quoted)));
      width = Math.max(width, cells.length);
      longestLine = Math.max(longestLine, span.length);
      return span;
    },
    addLines(lines, longest) {
      // DuckDB's strict reader takes one kind of line end.
      append(lines.includes('\r') ? Buffer.from(lines.toString('latin1').replaceAll('\r', ''), 'latin1') : lines);
      longestLine = Math.max(longestLine, longest);
    },
    size: () => size,
    sectionCount: () => sections.all.length,
    erase: (span) => void erased.push(span),
    restore: ({ position }, cells) => sections.replace(Buffer.from(lineOf(cells)), position),
    async flush() {
      const flushedSize = sections.size;
      const bytes = pending.length === 1 && erased.length === 0 ? pending[0]! : Buffer.concat(pending);
      for (const { position, length } of erased.splice(0)) {
        if (position < flushedSize) await sections.replace(Buffer.alloc(length, LF), position);
        else bytes.fill(LF, position - flushedSize, position - flushedSize + length);
      }
      await sections.append(bytes);
      pending = [];
    },
    scanner({ words, mayBeQuoted }) {
      const columns = Array.from({ length: width }, (_, index) => `c${index}: 'VARCHAR'`);
      // DuckDB's threads each guess where a row starts, which a line break inside a value can mislead.
      const options = `auto_detect = false, header = false, strict_mode = true, quote = '"', escape = '"', compression = 'none',
        hive_partitioning = false, delim = ${literal(delimiter)}, new_line = '\\n', null_padding = ${width > usualWidth},
        nullstr = ${list(words)}, allow_quoted_nulls = ${mayBeQuoted}, parallel = ${!hasLineBreaks},
        max_line_size = ${longestLine > 256 * KB ? 4 * MAX_RECORD_SIZE : MB}, columns = {${columns.join()}}`;
      const scan = (files: string[]): string => `read_csv(${list(files)}, ${options})`;
      if (sections.all.length === 1) return { scan };
      const all = scan(sections.all.map(({ file }) => file.name));
      return {
        scan: () => `(SELECT *, 0 AS file_index FROM ${all})`,
        sections: sections.all.map(({ file, changes }) => `${scan([file.name])} AS version${changes}`),
      };
    },
  };
}
