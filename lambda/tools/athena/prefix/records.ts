// CSV and JSON Lines, taken apart in Trino's SQL.
import { literal } from '../../../sql/sql.ts';
import { BARE_LABEL, MEAN_LABEL, SUM_LABEL } from '../../../formats/totals/signs.ts';
import type { TableOptions } from '../../../formats/rows/options.ts';
import { NUMBER_TYPE } from '../../../tables/types/conversion.ts';
import { type FileLayout, notForAthena, type SampledColumn } from './definition.ts';
import { LINES, linesOf, misfit, typed } from './lines.ts';

/** A row's label is in its first columns of text. */
const MAX_LABEL_COLUMNS = 8;
/** Values are alike if the largest is at most this many times their mean. */
const SPREAD = 50;
const TRAILER = /^(t|trl|trlr|trailer|eof|footer)$/i;

/** ARRAY takes at most 254 values. */
function namesOf(columns: SampledColumn[]): string {
  return `CAST(JSON ${literal(JSON.stringify(columns.map(({ name }) => name)))} AS ARRAY(VARCHAR))`;
}

function matches(text: string, pattern: RegExp): string {
  return `regexp_like(${text}, ${literal(`(?i)${pattern.source}`)})`;
}

/** The sign of a value that is as large as the sum of its file, in a column whose sampled values are alike and do not grow. */
function outlierSign({ name, values }: SampledColumn, text: string): string[] {
  const sizes = values.map((value) => Math.abs(Number(value)));
  const meanOf = (some: number[]): number => some.reduce((sum, size) => sum + size, 0) / some.length;
  const [mean, most] = [meanOf(sizes), Math.max(...sizes)];
  const isSteady = meanOf(sizes.slice(sizes.length >> 1)) < 1.25 * mean && !/(^|_)id$/i.test(name);
  if (!(isSteady && most <= SPREAD * mean)) return [];
  const ofFile = `${mean.toExponential()} * file_size / length(line) / 4`;
  return [`abs(TRY_CAST(${text} AS DOUBLE)) > greatest(${(SPREAD * most).toExponential()}, ${ofFile})`];
}

/**
 * The WHEN that fails on a row which may be a total: it has a total's label, numbers and none of the texts that every
 * sampled row has, or an outlier. Only adding up its file would tell.
 */
function totalCheck(
  columns: SampledColumn[],
  textOf: (column: SampledColumn) => string,
  options: TableOptions,
): string {
  const { numbers = [], keys = [] } = Object.groupBy(columns, ({ type }) =>
    NUMBER_TYPE.test(type) ? 'numbers' : 'keys',
  );
  if (options.totals === 'keep' || numbers.length === 0) return '';
  const labels = [columns[0]!, ...keys].slice(0, MAX_LABEL_COLUMNS).map(textOf);
  const isLabel = [SUM_LABEL, MEAN_LABEL].map((pattern) => matches('label', pattern)).join(' OR ');
  const signs = [
    `any_match(ARRAY[${labels.join()}], label -> length(label) <= 60 AND (${isLabel}))`,
    matches(labels[0]!, BARE_LABEL),
  ];
  if (!columns[0]!.values.some((value) => TRAILER.test(String(value)))) signs.push(matches(labels[0]!, TRAILER));
  const filled = keys.filter(({ values }) => !values.includes(null)).slice(0, MAX_LABEL_COLUMNS);
  if (filled.length > 0) signs.push(`coalesce(${filled.map(textOf).join()}, '') = ''`);
  signs.push(...numbers.slice(-MAX_LABEL_COLUMNS).flatMap((column) => outlierSign(column, textOf(column))));
  return `WHEN ${signs.join(' OR ')} THEN ${misfit('a row may be a total (totals: "keep" counts it) in')}`;
}

function checkHeader(head: string, columns: SampledColumn[], delimiter: string): void {
  const bare = (line: string): string => line.replace(/^\ufeff|"/g, '');
  const [first = '', ...rest] = head.split(/\r\n?|\n/);
  const header = bare(columns.map(({ name }) => name).join(delimiter));
  if (rest.length > 0 ? bare(first) !== header : !header.startsWith(bare(first).slice(0, -1)))
    throw notForAthena('the first line of its files is not a header that names every column once');
}

/**
 * Plain CSV: a header, and one line for each row, with quotes doubled inside quotes.
 *
 * @param head The start of one file.
 */
export function csvLayout(
  columns: SampledColumn[],
  delimiter: string,
  head: string,
  options: TableOptions,
): FileLayout {
  checkHeader(head, columns, delimiter);
  const separator = `\\x{${delimiter.codePointAt(0)!.toString(16)}}`;
  const cell = `"(?:[^"]|"")*+"|[^"${separator}]*+`;
  const names = namesOf(columns);
  const ended = `line || ${literal(delimiter)}`;
  // A writer that leaves NULL bare quotes the empty string.
  const hasBareNulls = head.split(/\r?\n/).some((line) => line !== '' && line.split(delimiter).includes(''));
  const inQuotes = `replace(substr(cell, 2, length(cell) - 2), '""', '"')`;
  const unquoted = `IF(starts_with(cell, '"'), ${hasBareNulls ? inQuotes : `nullif(${inQuotes}, '')`}, nullif(nullif(trim(cell), ''), '\\N'))`;
  const cells = `IF(regexp_like(${ended}, ${literal(`^(?:(?:${cell})${separator}){${columns.length}}$`)}),
    transform(regexp_extract_all(${ended}, ${literal(`(${cell})${separator}`)}, 1), cell -> ${unquoted}),
    ${misfit(`a line is not ${columns.length} whole cells in`)})`;
  const cellOf = (column: SampledColumn): string => `cells[${columns.indexOf(column) + 1}]`;
  const figures = columns.filter(({ type }) => NUMBER_TYPE.test(type) || /^(DATE|TIME)/.test(type));
  const words = ['', ...(options.null_values ?? [])].map(literal).join();
  const hasNoFigure = `NOT regexp_like(line, '\\d') AND ${figures.length > 0 ? `${cellOf(figures[0]!)} NOT IN (${words})` : 'false'}`;
  const isRemark = `cardinality(filter(cells, cell -> cell <> '')) = 1 AND regexp_like(cells[1], '^[#*(]|\\p{L}.*[: ]')`;
  // Athena does not say which line is a file's first, so a header is known by its names.
  const isRow = `CASE WHEN cells = ${names} OR all_match(cells, cell -> coalesce(cell, '') = '') THEN false
    WHEN 2 * cardinality(array_intersect(cells, ${names})) > ${columns.length} THEN ${misfit('the header differs in')}
    WHEN ${hasNoFigure} OR (${columns.length > 2} AND ${isRemark}) THEN ${misfit('a line may be a header or a remark in')}
    ${totalCheck(columns, cellOf, options)} ELSE true END`;
  return {
    storage: LINES,
    from: (table) => `(SELECT * FROM (SELECT *, ${cells} AS cells FROM ${linesOf(table)}) WHERE ${isRow})`,
    columns: columns.map((column) => ({
      name: column.name,
      sql: typed(column, column.type === 'VARCHAR' ? cellOf(column) : `nullif(${cellOf(column)}, '')`, options),
    })),
  };
}

const isNested = ({ type }: SampledColumn): boolean => /^(STRUCT|MAP|JSON|VARIANT)|\]$/.test(type);

/** json_extract writes each decimal anew from a double, which holds 15 digits for certain. */
const KEEPS_DIGITS = String.raw`all_match(regexp_extract_all(replace(record, '.'), '[1-9]\d{14,}[1-9]'),
  digits -> strpos(replace(json_format(json_extract(record, '$')), '.'), digits) > 0)`;

const pathOf = ({ name }: SampledColumn): string => literal(`$["${name.replace(/["\\]/g, '\\$&')}"]`);
const scalarOf = (column: SampledColumn): string => `json_extract_scalar(record, ${pathOf(column)})`;

function jsonValue(column: SampledColumn, options: TableOptions): string {
  const json = `nullif(json_extract(record, ${pathOf(column)}), JSON 'null')`;
  // json_extract_scalar keeps a number's digits, and gives NULL for an object or array.
  return isNested(column)
    ? `IF(${KEEPS_DIGITS}, ${json}, ${misfit('a line has a number with more digits than nested JSON keeps in')})`
    : typed(column, `coalesce(${scalarOf(column)}, json_format(${json}))`, options, true);
}

/**
 * JSON Lines.
 *
 * @param envelope The key of the array that holds the rows, where each line is a whole file.
 */
export function jsonLayout(columns: SampledColumn[], options: TableOptions, envelope?: string): FileLayout {
  const entries = `coalesce(CAST(json_extract(line, '$.${envelope}') AS ARRAY(JSON)), ${misfit(`there is no ${envelope} in`)})`;
  const records = (table: string): string =>
    envelope
      ? `SELECT *, json_format(entry) AS record FROM ${linesOf(table)} CROSS JOIN UNNEST(${entries}) AS entries (entry)`
      : `SELECT *, line AS record FROM ${linesOf(table)}`;
  const names = namesOf(columns);
  const keys = 'try(map_keys(CAST(json_parse(record) AS MAP(VARCHAR, JSON))))';
  const folded = (array: string): string => `transform(${array}, name -> lower(trim(name)))`;
  // A path finds a key only as the sample spells it.
  const isRow = `CASE WHEN record_keys IS NULL THEN ${misfit('a line is not one JSON object in')}
    WHEN arrays_overlap(${folded(`array_except(record_keys, ${names})`)}, ${folded(names)}) THEN ${misfit('a key is spelt otherwise in')}
    WHEN cardinality(record_keys) > 0 AND NOT arrays_overlap(record_keys, ${names}) THEN ${misfit('a record has only other keys in')}
    ${
      envelope
        ? ''
        : totalCheck(
            columns.filter((column) => !isNested(column)),
            scalarOf,
            options,
          )
    } ELSE true END`;
  const nested = columns.filter(isNested).map(({ name }) => name);
  return {
    storage: LINES,
    from: (table) => `(SELECT * FROM (SELECT *, ${keys} AS record_keys FROM (${records(table)})) WHERE ${isRow})`,
    columns: columns.map((column) => ({ name: column.name, sql: jsonValue(column, options) })),
    notes: nested.slice(0, 1).map((name) => `Nested columns are JSON, as in json_extract_scalar("${name}", '$.name').`),
  };
}
