// Text is given to Athena as bare lines, and taken apart in SQL. Its own SerDes turn whatever they cannot parse into
// NULL, and split a quoted line break into two rows, without a word. Here such a value fails the query.
import { quote } from '../../../core/errors.ts';
import { literal } from '../../../sql/sql.ts';
import type { TableOptions } from '../../../formats/rows/options.ts';
import { scaleOf } from '../../../formats/rows/part.ts';
import { NUMBER_TYPE } from '../../../tables/types/conversion.ts';
import { NULL_WORDS } from '../../../tables/types/decision.ts';
import { SENTINEL } from '../../../tables/types/placeholders.ts';
import { mayBeMisranked } from '../../../tables/types/ranks.ts';
import { requestFor } from '../../../tables/types/types.ts';
import { type FileLayout, MISFIT, notForAthena, type SampledColumn } from './definition.ts';

const LINE = 'stored_line';
export const FILE_NAME = `regexp_extract("$path", '[^/]*$')`;

export const LINES: FileLayout['storage'] = {
  Columns: [{ Name: LINE, Type: 'string' }],
  InputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
  OutputFormat: 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat',
  SerdeInfo: {
    SerializationLibrary: 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe',
    Parameters: { 'serialization.last.column.takes.rest': 'true' },
  },
};

/** @param shown SQL for the name of the file. */
export function misfit(problem: string, shown = 'path'): string {
  return `fail(${literal(`${MISFIT} ${problem}: `)} || ${shown})`;
}

/** The lines that are not blank, as `line`, with the file's name as `path`. */
export function linesOf(table: string): string {
  const text = `IF(from_utf8(to_utf8(${LINE})) = ${LINE}, ltrim(${LINE}, U&'\\FEFF'), ${misfit('the bytes are not UTF-8, or are compressed in a way that the name does not show, in', FILE_NAME)})`;
  return `(SELECT *, ${text} AS line, ${FILE_NAME} AS path, "$file_size" AS file_size FROM ${table} WHERE trim(${LINE}) <> '')`;
}

/** date_parse reads 26 as the year 0026, where four digits are due. */
const DAY = String.raw`(0001|[1-9]\d{3})-\d\d-\d\d`;
const DATE_TIME = String.raw`${DAY}([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?`;

/** For each of our types, the spelling that Trino casts to the same value, and that cast. */
function readingOf(type: string): [pattern: string, cast: (text: string) => string] | undefined {
  const to = (target: string) => (text: string) => `CAST(${text} AS ${target})`;
  const scale = scaleOf(type);
  if (scale !== undefined) return [String.raw`-?(0|[1-9]\d*)(\.\d{0,${scale}})?`, to(`DECIMAL(38, ${scale})`)];
  if (/^(TINYINT|SMALLINT|INTEGER|BIGINT)$/.test(type)) return [String.raw`-?(0|[1-9]\d*)`, to('BIGINT')];
  if (/^(U?HUGEINT|UBIGINT)$/.test(type)) return [String.raw`-?(0|[1-9]\d*)`, to('DECIMAL(38, 0)')];
  if (type === 'DOUBLE') return [String.raw`-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?`, to(type)];
  if (type === 'BOOLEAN') return ['(?i:true|false)', to(type)];
  if (type === 'DATE') return [DAY, to(type)];
  if (type === 'TIME') return [String.raw`\d\d:\d\d(:\d\d(\.\d{1,6})?)?`, to('TIME(6)')];
  if (type === 'TIMESTAMP') return [DATE_TIME, (text) => `CAST(replace(${text}, 'T', ' ') AS TIMESTAMP(6))`];
  if (type !== 'TIMESTAMP WITH TIME ZONE') return undefined;
  return [
    String.raw`${DATE_TIME}(Z|[-+]\d\d:\d\d)`,
    (text) =>
      `CAST(replace(replace(${text}, 'T', ' '), 'Z', ' UTC') AS TIMESTAMP(6) WITH TIME ZONE) AT TIME ZONE 'UTC'`,
  ];
}

/** Trino's date_parse takes MySQL's letters for these of strftime. */
const DATE_PARTS: Record<string, string> = {
  Y: 'Y',
  m: 'm',
  d: 'd',
  H: 'H',
  I: 'h',
  M: 'i',
  S: 's',
  p: 'p',
  b: 'b',
  B: 'M',
};

/** SQL for the text in the spelling that `readingOf` takes, where the caller has said how the file spells it. */
function respelled(
  type: string,
  text: string,
  { date_format: format, decimal_separator: point }: TableOptions,
): string {
  if (format && (type === 'DATE' || type === 'TIMESTAMP')) {
    const mysql = format.replace(/%-?(.)/g, (part, letter: string) => {
      if (!DATE_PARTS[letter]) throw notForAthena(`it has no ${part} for date_format`);
      return `%${DATE_PARTS[letter]}`;
    });
    return `coalesce(CAST(CAST(try(date_parse(${text}, ${literal(mysql)})) AS ${type}) AS VARCHAR), ${text})`;
  }
  if (!point || !/INT$|INTEGER|DECIMAL|DOUBLE/.test(type)) return text;
  const group = point === ',' ? '.' : ',';
  const isSpelled = `regexp_like(${text}, ${literal(String.raw`^-?(\d{1,3}([${group}]\d{3})+|\d+)([${point}]\d+)?$`)})`;
  return `IF(${isSpelled}, replace(replace(${text}, '${group}'), ',', '.'), ${text})`;
}

/** A pattern for values that fit the type, but would have raised a doubt had they been in the sample. */
function doubtfulPattern(
  { type, values, isRanked }: SampledColumn,
  options: TableOptions,
  isDeclared: boolean,
): string | undefined {
  if (type.endsWith('ZONE')) return options.time_zone ? undefined : String.raw`.*[-+](?!00:00)\d\d:\d\d`;
  if (NUMBER_TYPE.test(type)) return values.some((value) => Number(value) < 0) ? undefined : SENTINEL;
  // DuckDB's type for a column that has no value in the sample.
  if (type === '"NULL"') return isRanked ? String.raw`\W*\d.*` : undefined;
  if (type !== 'VARCHAR') return undefined;
  const texts = values.filter((value) => typeof value === 'string');
  const patterns =
    isDeclared || values.includes(null)
      ? []
      : NULL_WORDS.filter((word) => !texts.includes(word)).map((word) => word.replace(/[()[\]]/g, '\\$&'));
  // Figures of one width rank rightly as text, until 1.10 follows 1.9.
  const [shape, other] = new Set(texts.map((text) => text.replace(/[^\w\s]/g, '.').replace(/\d/g, '\\d')));
  if (isRanked && shape && !other && mayBeMisranked(texts[0]!))
    patterns.push(`(?!${shape}$)${shape.replace(/(\\d)+/g, '\\d+')}`);
  return patterns.join('|') || undefined;
}

/**
 * SQL for a text as a value of the column's type. Types and doubts come from a sample, so every value is checked.
 *
 * @param isDeclared The file tells a string from no value.
 */
export function typed(column: SampledColumn, written: string, options: TableOptions, isDeclared = false): string {
  const { name, type } = column;
  const words = options.null_values?.map(literal).join(', ');
  const value = words ? `IF(${written} IN (${words}), NULL, ${written})` : written;
  const text = respelled(type, value, options);
  const reading = type === 'VARCHAR' || type === '"NULL"' ? ([undefined, String] as const) : readingOf(type);
  if (!reading) throw notForAthena(`the column ${quote(name)} is ${type}`);
  const [pattern, cast] = reading;
  const isChosen = !type.endsWith('ZONE') && requestFor(options, name) !== undefined;
  const doubtful = isChosen ? undefined : doubtfulPattern(column, options, isDeclared);
  const is = (wanted: string): string => `regexp_like(${text}, ${literal(`^(?:${wanted})$`)})`;
  const remedy = type.endsWith('ZONE') ? 'time_zone' : 'types or null_values';
  const checks = [
    pattern &&
      `WHEN NOT ${is(pattern)} THEN ${misfit(`a value of ${quote(name)} is not a plainly written ${type} in`)}`,
    doubtful && `WHEN ${is(doubtful)} THEN ${misfit(`a value of ${quote(name)} has two readings (pass ${remedy}) in`)}`,
  ].filter(Boolean);
  return cast(checks.length > 0 ? `CASE ${checks.join(' ')} ELSE ${text} END` : text);
}
