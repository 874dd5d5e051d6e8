// Sorts every value of some text columns into tallies, in one pass of the engine. The values of a tally are so alike
// that one example tells how all of them convert.
import { isParquet } from '../../formats/parquet/footer.ts';
import type { TableOptions } from '../../formats/rows/options.ts';
import { groupBy, type Leaf, type Part, scanOf } from '../../formats/rows/part.ts';
import type { Session } from '../../sql/session.ts';
import { list, literal, unionOf } from '../../sql/sql.ts';
import * as spelling from './spellings.ts';
import { DATE_ORDERS, type DateOrder, FAR_DAYS, matches, matchesPadded, replaced } from './spellings.ts';

/** No number or date is longer. */
const MAX_VALUE_LENGTH = 80;
/** In one pass. DuckDB reserves a full vector for each element of a list. */
const MAX_FIELDS = 512;
/** Rows that are parsed already are counted twice as fast column by column, as long as planning that is quick. */
const MAX_SEPARATE_FIELDS = 16;

/** A text column, or a leaf of a nested one, in each part that has it. */
export interface Field {
  path: string;
  stored: { part: Part; leaf: Leaf }[];
}

/** Parts whose values are tallied together. */
export interface Source {
  parts: Part[];
  delimiter: string | undefined;
}

const KINDS = ['null', 'text', 'number', 'number', 'date', 'date', 'time', 'duration', 'boolean', 'missing'] as const;
const [NULL, TEXT, PLAIN_NUMBER, NUMBER, ISO_DATE, DATE, TIME, DURATION, BOOLEAN, MISSING] = KINDS.keys();

export interface Tally {
  source: Source;
  declared: Leaf['declared'];
  kind: (typeof KINDS)[number];
  count: number;
  distinctCount: number;
  /** The last value in text order, which for numbers has the most significant digits. */
  example: string;
  first: string;
  /** CAST reads these values as they are, but for a decimal comma or a mark between thousands. */
  isPlain: boolean;
  fitsFormat: boolean;
  /** The decade of these dates in each order, or null if they are not valid in that order. */
  decades: Record<DateOrder, number | null>;
  /** The valid orders give different dates. */
  isAmbiguous: boolean;
  /** In each order, the months of the dates, counted from the year 1, and whether each date is a first. */
  months: Record<DateOrder, number[]>;
  areFirsts: Record<DateOrder, boolean>;
}

export function countOf(tallies: Tally[], measure: 'count' | 'distinctCount' = 'count'): number {
  return tallies.reduce((sum, tally) => sum + tally[measure], 0);
}

/** A date_format that says more than the order of day, month and year. */
export function customFormat({ date_format: format = '' }: TableOptions): string | undefined {
  return /^(|%d-%m-%[Yy]|%m-%d-%[Yy]|%y-%m-%d)$/.test(format.replace(/[/.]/g, '-')) ? undefined : format;
}

const KIND = `CASE WHEN raw IS NULL THEN ${NULL} WHEN strlen(raw) > ${MAX_VALUE_LENGTH} THEN ${TEXT}
  WHEN ${matches('raw', String.raw`-?(?:0|[1-9]\d*)(?:[.,]\d+)?`)} THEN ${PLAIN_NUMBER}
  WHEN ${matches('raw', spelling.ISO_DATE)} THEN ${ISO_DATE}
  WHEN ${matchesPadded('raw', spelling.MISSING)} THEN ${MISSING}
  WHEN ${matchesPadded('raw', spelling.DATE)} THEN ${DATE} WHEN ${matchesPadded('raw', spelling.NUMBER)} THEN ${NUMBER}
  WHEN NOT contains(raw, ':') THEN if(${matchesPadded('raw', '(?i:true|false)')}, ${BOOLEAN}, ${TEXT})
  WHEN ${matchesPadded('raw', spelling.TIME)} THEN ${TIME} WHEN ${matchesPadded('raw', spelling.DURATION)} THEN ${DURATION}
  ELSE ${TEXT} END`;

/** Every digit as 1, but for a zero that leads. */
const SHAPE = replaced('raw', String.raw`\B\d|[1-9]`, '1');

/**
 * Equal only for values that convert alike. Dates keep their day and hour, which are checked once for each. Text goes by
 * length and by how it stores accents, and a UUID by its case too.
 */
const LIKENESS = `CASE kind WHEN ${TEXT} THEN hash(least(strlen(raw), ${MAX_VALUE_LENGTH}), raw = nfc_normalize(raw),
    CASE WHEN strlen(raw) = 36 THEN raw = lower(raw) END)
  WHEN ${PLAIN_NUMBER} THEN hash(strlen(raw), strpos(raw, '.'), strpos(raw, ','), raw < '-1', raw < '0', raw < '1',
    suffix(raw, '0'), contains(raw, ',0'), CASE WHEN strlen(raw) = 8 AND raw IN ${list(FAR_DAYS)} THEN raw END)
  WHEN ${ISO_DATE} THEN hash(strlen(raw), left(raw, 3), TRY_CAST(left(raw, 10) AS DATE) IS NULL, raw[9:10] > '12',
    split_part(raw, '-', 4), split_part(raw, '+', 2), suffix(raw, 'Z'), suffix(raw, 'C'),
    strlen(raw) > 26 AND contains(raw, '.999999'))
  WHEN ${DATE} THEN hash(strlen(raw), regexp_replace(raw, '(\\d\\d?):[0-5]\\d(:[0-5]\\d([.,]\\d+)?)?([^:]|$)', '\\1 \\4'))
  WHEN ${MISSING} THEN hash(raw) ELSE hash(${SHAPE}, suffix(raw, '0')) END`;

function tallySql(cells: string, format: string | undefined): string {
  const fitsFormat = format ? `${spelling.formatted('raw', format)} IS NOT NULL` : 'false';
  const alike = `SELECT field, source, kind, ${LIKENESS} AS likeness, ${fitsFormat} AS fitsFormat,
      sum(count) AS count, count(*) AS distinct_count, min(raw) AS first, max(raw) AS last
    FROM (SELECT *, ${KIND} AS kind FROM (${cells})) GROUP BY ALL`;
  const days = `SELECT *, last AS raw, CASE WHEN kind IN (${ISO_DATE}, ${DATE}) AND NOT regexp_matches(last, ${literal(spelling.BAD_CLOCK)})
    THEN ${spelling.dayWords('last')} END AS words FROM (${alike})`;
  const dates = `SELECT *, [${DATE_ORDERS.map((order) => spelling.dateOf('words', order)).join()}] AS dates FROM (${days})`;
  const byOrder = (value: (date: string) => string): string =>
    `{ ${DATE_ORDERS.map((order, at) => `${order}: ${value(`dates[${at + 1}]`)}`).join()} }`;
  // Aggregates with DISTINCT would take a quarter of a small file's time to set up.
  const months = byOrder((date) => `list_distinct(list(datediff('month', DATE '0001-01-01', ${date})))`);
  return `SELECT field, source, kind, fitsFormat, sum(count) AS count, sum(distinct_count) AS distinctCount,
      coalesce(left(min(first), ${MAX_VALUE_LENGTH}), '') AS first, coalesce(left(max(last), ${MAX_VALUE_LENGTH}), '') AS example,
      kind IN (${PLAIN_NUMBER}, ${ISO_DATE}) AS isPlain, ${byOrder((date) => `year(${date}) // 10 * 10`)} AS decades,
      ${months} AS months, ${byOrder((date) => `max(coalesce(day(${date}), 2)) = 1`)} AS areFirsts,
      coalesce(list_min(dates) <> list_max(dates), false) AS isAmbiguous
    FROM (${dates})
    GROUP BY field, source, kind, fitsFormat, decades, isAmbiguous,
      if(kind = ${DATE}, hash(${SHAPE}, ${spelling.zoneOf('raw')}), likeness)
    ORDER BY field, source, example`;
}

/** Parts that one scan reads, with the fields that they have. */
interface Scan {
  parts: Part[];
  leaves: Map<number, Leaf>;
}

function scansOf(fields: Field[]): Scan[] {
  const byPart = new Map<Part, Scan['leaves']>();
  for (const [index, { stored }] of fields.entries()) {
    for (const { part, leaf } of stored)
      byPart.set(part, (byPart.get(part) ?? new Map<number, Leaf>()).set(index, leaf));
  }
  // Files with different headers can share a scan, which spares the planner. One of Parquet has its first file's types.
  const scanId = ([part, leaves]: [Part, Scan['leaves']]): string =>
    [part.slot === undefined && !isParquet(part) ? part.layout.scan(['']) : part.layout.id, part.layout.delimiter]
      .concat([...leaves].map(([index, leaf]) => `${index} ${leaf.declared} ${leaf.sql}`))
      .join();
  return groupBy(byPart, scanId).map((alike) => ({ parts: alike.map(([part]) => part), leaves: alike[0]![1] }));
}

/** The distinct values of some fields that one scan has, with how often each occurs. */
function countsSql(leaves: [field: number, Leaf][], source: string, scan: string): string {
  const each = (values: (string | number)[]): string =>
    values.length > 1 ? `unnest([${values.join()}])` : `${values[0]}`;
  const cells = `SELECT ${source} AS source, ${each(leaves.map(([field]) => field))} AS field,
    ${each(leaves.map(([, { sql }]) => sql))} AS raw FROM ${scan}`;
  const plain = leaves[0]![1].isList ? `SELECT source, field, unnest(raw) AS raw FROM (${cells})` : cells;
  return `SELECT source, field, raw, count(*) AS count FROM (${plain}) GROUP BY ALL`;
}

/** Every distinct value of some fields. */
export interface Cells {
  /** Has the columns `field` and `source`, which are indexes, `raw` and `count`. */
  sql: string;
  sources: (Source & Pick<Scan, 'leaves'>)[];
}

/** @param isByPart Each part is a source of its own, rather than each scan. */
export function cellsOf(fields: Field[], options: TableOptions, isByPart: boolean): Cells {
  const sources: Cells['sources'] = [];
  const queries = scansOf(fields).flatMap(({ parts, leaves }) => {
    const source = `${sources.length}${isByPart ? ' + file_index::INTEGER' : ''}`;
    const { delimiter, isParsed } = parts[0]!.layout;
    const isSeparate = isParsed && leaves.size <= MAX_SEPARATE_FIELDS;
    for (const own of isByPart ? parts.map((part) => [part]) : [parts]) sources.push({ parts: own, delimiter, leaves });
    return groupBy(leaves, ([field, { isList }]) => String(isSeparate ? field : isList)).map((alike) =>
      countsSql(alike, source, scanOf(parts)),
    );
  });
  const raw = spelling.withoutWords('raw', options.null_values);
  return { sql: `SELECT field, source, ${raw} AS raw, count FROM (${unionOf(queries)})`, sources };
}

type TallyRow = Omit<Tally, 'source' | 'kind'> & { field: number; source: number; kind: number };

/** The tallies of each field. */
export async function classify(
  session: Session,
  fields: Field[],
  options: TableOptions,
  isByPart = false,
): Promise<Tally[][]> {
  if (fields.length > MAX_FIELDS) {
    const batch = await classify(session, fields.slice(0, MAX_FIELDS), options, isByPart);
    return batch.concat(await classify(session, fields.slice(MAX_FIELDS), options, isByPart));
  }
  const tallies = fields.map((): Tally[] => []);
  if (fields.length === 0) return tallies;
  const { sql, sources } = cellsOf(fields, options, isByPart);
  const { columns, rows } = await session.query(tallySql(sql, customFormat(options)));
  for (const values of rows) {
    const row = Object.fromEntries(columns.map(({ name }, at) => [name, values[at]])) as unknown as TallyRow;
    const source = sources[row.source]!;
    tallies[row.field]!.push({
      ...row,
      source,
      declared: source.leaves.get(row.field)!.declared,
      kind: KINDS[row.kind]!,
      example: row.example.trim(),
      first: row.first.trim(),
    });
  }
  return tallies;
}
