import type { RowSample } from './row-sample.ts';

export type Range = [start: number, end: number];

export interface Column {
  name: string;
  /** As DuckDB writes it. */
  type: string;
}

/** The stored types whose values can be added up. */
export const AMOUNT_TYPE = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/;

export function scaleOf(type: string): number | undefined {
  const scale = /^DECIMAL\(\d+, ?(\d+)\)$/.exec(type)?.[1];
  return scale === undefined ? undefined : Number(scale);
}

/** A column as one kind of file stores it. */
export interface StoredColumn {
  /** What a row of units below the header says of it. */
  unit?: string | undefined;
  name: string;
  /** Its value, over the layout's scan. */
  sql: string;
  /** Absent for text whose type is yet to be inferred. */
  type?: string | undefined;
  /** What the file itself says that such text is: a JSON or Excel number has a decimal point, whatever the locale. */
  declared?: 'number' | 'string' | 'mixed' | 'duration' | undefined;
  /** Whether the first rows of such text are numbers. */
  hasNumbers?: boolean | undefined;
  /** How the file writes NULL in it, where that is also a value. */
  nullMarks?: string[] | undefined;
  /** Spaces were removed from around some values of its file. */
  isTrimmed?: boolean | undefined;
  /** Its name has a suffix, because an earlier column or a folder has it. */
  isRepeat?: boolean | undefined;
  /** Its strings are categories to which the writer gave an order. */
  isOrdered?: boolean | undefined;
  /** Its texts are equal in any letter case, as those of SQLite's NOCASE are. */
  isCaseless?: boolean | undefined;
  /** In a JSON file, its value as the JSON text that the file has. */
  json?: string | undefined;
  /** It holds the values of the other columns again, as a whole record or line does. */
  isWholeRecord?: boolean | undefined;
  /** Those that the times of a typed column were written with, such as `-07:00`. */
  offsets?: string[] | undefined;
  /** Set for a struct or list whose plain values are text. `build` gives the whole, with each of them converted. */
  nested?: { leaves: Leaf[]; build(convert: (leaf: number, text: string) => string): string } | undefined;
}

/** A plain value inside a struct or list. */
export interface Leaf {
  /** Such as `event.time`. */
  path: string;
  /** Its text, over the layout's scan. Inside a list, a flat list of all of them. */
  sql: string;
  isList: boolean;
  declared?: StoredColumn['declared'];
}

/** How to read files that are alike. */
export interface Layout {
  /** Equal for files that one scan can read. */
  id: string;
  columns: StoredColumn[];
  /** Of delimited text. */
  delimiter?: string;
  /** The scan reads a table of the engine, and no file. */
  isParsed?: boolean;
  /** A table expression over the files, with `file_index` counting them from 0. */
  scan(files: string[]): string;
  /** Of one long file, a table expression for each of its sections. It is another once that section has changed. */
  sections?: string[];
  /** The condition that rows of that scan must meet, where some are deleted. */
  where?(files: string[]): string;
}

/** Rows of one object, in a temporary file. */
export interface Part {
  key: string;
  /** Its path in an archive, when a table is made of many members. */
  member?: string | undefined;
  file: string;
  layout: Layout;
  /** The columns that the object itself has, where its layout also has those of others. */
  ownColumns?: string[] | undefined;
  /** Those of them that some of its records lack. */
  optionalColumns?: string[] | undefined;
  /**
   * Set when objects share the file. The scan then has an integer column `slot`, which holds this number in the rows
   * of this part. Numbers are small, and no two parts of a layout have the same.
   */
  slot?: number | undefined;
  sample?: RowSample | undefined;
  /** Where the columns that are not wanted can be read, if the layout's scan lacks them. */
  whole?: Part | undefined;
  /** Set when only some rows may be read. Any part can have none, and only one of Parquet has ranges. */
  rowRanges?: Range[] | undefined;
}

/** The condition for some rows of a Parquet file. */
export const inRange = ([start, end]: Range): string => `file_row_number >= ${start} AND file_row_number < ${end}`;

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[][] {
  return [...Map.groupBy(items, keyOf).values()];
}

/** A table expression over parts of one layout, in which `file_index` is the index of a row's part. */
export function scanOf(parts: Part[]): string {
  const { layout, slot: isShared } = parts[0]!;
  const files = parts.map(({ file }) => file);
  if (isShared === undefined) return layout.scan(files);
  const indexes: number[] = [];
  for (const [index, { slot }] of parts.entries()) indexes[slot!] = index;
  const lookup = `[${Array.from(indexes, (index) => index ?? 'NULL').join()}][slot + 1]`;
  return `(FROM (SELECT COLUMNS(lambda name: name <> 'file_index'), ${lookup} AS file_index
    FROM ${layout.scan([...new Set(files)])}) WHERE file_index IS NOT NULL)`;
}
