import { literal } from '../../../sql/sql.ts';
import type { Column } from '../../../formats/rows/part.ts';
import {
  columnsOf,
  HEADED_LOGS,
  headedLayout,
  LINE_LOGS,
  type LogColumn,
  type LogLayout,
  linePattern,
} from '../../../formats/logs/layouts.ts';
import type { FileLayout } from './definition.ts';
import { LINES, linesOf, misfit } from './lines.ts';

export const LOG_FORMATS = [...Object.keys(LINE_LOGS), ...Object.keys(HEADED_LOGS)];

const decoded = (text: string): string => `try(url_decode(replace(${text}, '+', '%2B')))`;

/** S3 mostly encodes a key twice. The request's own path shows when it was only once. */
function keyOf(text: string, requestUri: string): string {
  const once = `coalesce(${decoded(text)}, ${text})`;
  const path = decoded(`regexp_extract(${requestUri}, '^\\S+ ([^? ]*)', 1)`);
  const twice = `IF(strpos(${decoded(once)}, U&'\\FFFD') = 0, ${decoded(once)}, ${once})`;
  return `IF(substr(${path}, -length(${once})) = ${once}, ${once}, ${twice})`;
}

/** Bytes that are no UTF-8 stay as they are written. */
function withoutEscapes(text: string): string {
  const plain = String.raw`from_utf8(from_hex(replace(run[1], '\x')))`;
  const each = `run -> coalesce(run[2], IF(strpos(${plain}, U&'\\FFFD') = 0, ${plain}, run[1]))`;
  return String.raw`regexp_replace(${text}, '(\\(["\\])|(?:\\x[2-9a-fA-F][\da-fA-F])+)', ${each})`;
}

function valueOf({ name, type, decode, unmeasured }: LogColumn, textOf: (name: string) => string): string {
  const text = unmeasured ? `nullif(${textOf(name)}, ${literal(unmeasured)})` : textOf(name);
  if (decode === 'key') return keyOf(text, textOf('request_uri'));
  if (decode === 'escapes') return withoutEscapes(text);
  if (decode === 'clf_time') return `parse_datetime(${text}, 'dd/MMM/yyyy:HH:mm:ss Z') AT TIME ZONE 'UTC'`;
  if (type === 'TIMESTAMP WITH TIME ZONE')
    return `with_timezone(CAST(replace(replace(${text}, 'T', ' '), 'Z') AS TIMESTAMP(6)), 'UTC')`;
  if (type === 'TIME') return `CAST(${text} || '+00:00' AS TIME WITH TIME ZONE)`;
  return type === 'VARCHAR' ? text : `CAST(${text} AS ${type})`;
}

/** @param sampled The columns as s3_query_objects found them, which for a log with a header say which fields it has. */
export function logLayout(format: string, sampled: Column[]): FileLayout {
  const names = sampled.map(({ name }) => name);
  const headed = HEADED_LOGS[format as keyof typeof HEADED_LOGS];
  const layout: LogLayout = headed ? headedLayout(headed, names) : LINE_LOGS[format as keyof typeof LINE_LOGS];
  const columns = columnsOf(layout);
  const pattern = literal(linePattern(layout));
  const textOf = (name: string): string =>
    `nullif(nullif(regexp_extract(line, ${pattern}, ${columns.findIndex((column) => column.name === name) + 1}), '-'), '')`;

  // Any other header fails as a line that does not parse.
  const header = literal(`^(?i)(#Version: .*|(#Fields:)?\\s*${names.join('_').replaceAll('_', '\\W*')}\\W*)$`);
  const isEntry = `CASE WHEN regexp_like(line, ${pattern}) AND NOT regexp_like(line, ${header}) THEN true
    WHEN regexp_like(line, ${header}) THEN false ELSE ${misfit(`a line is no ${format} entry in`)} END`;
  return {
    storage: LINES,
    from: (table) => `(SELECT * FROM ${linesOf(table)} WHERE ${isEntry})`,
    columns: columns.map((column) => ({ name: column.name, sql: valueOf(column, textOf) })),
  };
}
