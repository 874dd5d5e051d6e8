// A statement's whole result as a file. It is finished on disk before its first byte is sent, so none is ever partial.
import type { RunContext } from '../../core/context.ts';
import { quote, ToolError } from '../../core/errors.ts';
import { GB } from '../../core/limits.ts';
import { MASKS } from '../../core/masks.ts';
import { fitReply } from '../../core/reply.ts';
import type { ObjectRef, StreamedBody } from '../../core/s3-client.ts';
import { FORMULA } from '../../formats/csv/protected.ts';
import { counted } from '../../formats/rows/notes.ts';
import type { ResultColumn } from '../../sql/protocol.ts';
import { asSubquery, nameAsWritten } from '../../sql/rewrite.ts';
import { AS_LINES } from '../../sql/session.ts';
import { identifier, INSTANT_TYPE, jsonObjectSql, literal, NESTED_TYPE } from '../../sql/sql.ts';
import { commit } from '../../store/commit.ts';
import { guessContentType } from '../../store/content-type.ts';
import { inspectTarget } from '../../store/objects.ts';
import { fitNotes } from '../../tables/query/answer.ts';
import type { QueryContext } from '../../tables/query/context.ts';
import type { LoadedTable } from '../../tables/query/loader.ts';
import { type QueryRequest, runStatement } from '../../tables/query/query.ts';
import type { ChartRequest } from './chart/plan.ts';
import type { SaveReply } from './save-query.ts';
import { writtenRows } from './written.ts';

const MAX_SAVED_SIZE = 2 * GB;
/** So many rows are searched for secrets that would lose their names. More are taken to hold some. */
const CHECKED_ROWS = 10_000;

const OPTIONS = {
  parquet: 'FORMAT parquet',
  csv: 'FORMAT csv, HEADER true',
  tsv: "FORMAT csv, HEADER true, DELIMITER '\t'",
  jsonl: AS_LINES,
  ndjson: AS_LINES,
  json: `${AS_LINES}, PREFIX '[\n', SUFFIX '\n]\n', NEW_LINE ',\n'`,
};
const COMPRESSION = { gz: 'gzip', zst: 'zstd' };

/** Amounts start as formulas do, and hold nothing to run. */
const NUMBER = String.raw`^\s*[-+][\d\s.,'%$€£¥]*([eE][-+]?\d+)?$`;
const PADDED = String.raw`^[\s\pZ]|[\s\pZ]$`;
const NEVER_A_FORMULA = /^(U?\w*INT|U?INTEGER|DECIMAL.*\)|FLOAT|DOUBLE|BOOLEAN|DATE|TIME[\w ]*|UUID)$/;

interface SaveFormat {
  kind: keyof typeof OPTIONS | 'xlsx' | 'png' | 'svg';
  compression: string | undefined;
}

/** The kind of file that a key's ending asks for. */
function saveFormatOf(key: string): SaveFormat {
  const [, kind = '', packed] = /\.(\w+?)(?:\.(gz|zst))?$/.exec(key.toLowerCase()) ?? [];
  if (['parquet', 'xlsx', 'png', 'svg'].includes(kind) ? !packed : Object.hasOwn(OPTIONS, kind))
    return { kind: kind as SaveFormat['kind'], compression: packed && COMPRESSION[packed as keyof typeof COMPRESSION] };
  throw new ToolError(
    'InvalidArgument',
    `The ending of dest_key ${quote(key)} does not say which format to write.`,
    'End it in .parquet, .xlsx, .png or .svg, or in .csv, .tsv, .jsonl or .json, to which .gz or .zst may be added.',
  );
}

interface SavedFile {
  body: StreamedBody | Buffer;
  rowCount: number;
  notes: string[];
}

function isFormula(text: string): boolean {
  return new RegExp(`^${FORMULA}`).test(text) && !new RegExp(NUMBER).test(text);
}

/** DuckDB writes a bare NaN or Infinity, which is not JSON. They become strings, as in an answer. */
function jsonSql({ name, type }: ResultColumn): string {
  // A FLOAT of 19.99 would get the digits of its nearest double.
  const json = `to_json(${identifier(name)}${type === 'FLOAT' ? '::VARCHAR::DOUBLE' : ''})::VARCHAR`;
  if (!/FLOAT|DOUBLE/.test(type)) return json;
  // The pattern also takes in whole strings, so that it finds nothing inside them. Those leave an empty pair of marks.
  const marked = String.raw`regexp_replace(${json}, '("(?:[^"\\]|\\.)*")|(-?Infinity|NaN)', '\1' || chr(1) || '\2' || chr(1), 'g')`;
  return `replace(replace(${marked}, chr(1) || chr(1), ''), chr(1), '"')`;
}

/** The sequence `escaped` counts the cells that get a quote, and `padded` those with a space at an end. */
function cellSql(column: ResultColumn): string {
  const { name, type } = column;
  // DuckDB's own text for a struct or list is no format that another program reads.
  if (NESTED_TYPE.test(type)) return jsonSql(column);
  if (NEVER_A_FORMULA.test(type)) return identifier(name);
  const text = `${identifier(name)}::VARCHAR`;
  return `CASE WHEN regexp_matches(${text}, ${literal(`^${FORMULA}`)}) AND NOT regexp_matches(${text}, ${literal(NUMBER)})
    THEN repeat(${literal("'")}, sign(nextval('escaped'))) || ${text}
    WHEN regexp_matches(${text}, ${literal(PADDED)}) THEN repeat(${text}, sign(nextval('padded'))) ELSE ${text} END`;
}

/** Parquet has no 128-bit integer, and DuckDB would write a sum of integers as a double. */
function parquetSql({ name, type }: ResultColumn): string {
  const exact = type.replaceAll(/"(?:[^"]|"")*"|'(?:[^']|'')*'|\bU?HUGEINT\b(?=[,)[]|$)/g, (word) =>
    word === '"NULL"' ? 'VARCHAR' : /^["']/.test(word) ? word : 'DECIMAL(38, 0)',
  );
  return exact === type ? identifier(name) : `${identifier(name)}::${exact}`;
}

/** One record as text. DuckDB's own writer would parse JSON as written again, and so round long numbers. */
function recordSql(columns: ResultColumn[], written: ReadonlySet<string>): string {
  const valueOf = (column: ResultColumn): string =>
    written.has(column.name) ? identifier(column.name) : jsonSql(column);
  return jsonObjectSql(columns.map((column) => [nameAsWritten(column.name), valueOf(column)]));
}

async function write(
  query: QueryContext,
  tables: LoadedTable[],
  { kind, compression }: SaveFormat,
): Promise<SavedFile> {
  const { session, context, statement } = query;
  const { sql: rows, written } = (await writtenRows(query, tables, kind)) ?? {
    sql: await asSubquery(session, statement.sql),
    written: new Set<string>(),
  };
  // An open PIVOT is several statements, and COPY would count the rows of the wrong one.
  const source = statement.hasOpenPivot ? '"/pivot"' : rows;
  if (statement.hasOpenPivot) await session.query(`CREATE OR REPLACE TABLE ${source} AS FROM ${rows}`);
  const { columns } = await session.query(`FROM ${source} LIMIT 0`);
  const names = columns.map(({ name }) => nameAsWritten(name));
  await context.get(MASKS)?.checkSavedColumns(names, () => session.query(`FROM ${source}`, { maxRows: CHECKED_ROWS }));

  const limit = Math.min(MAX_SAVED_SIZE, context.limits.maxUploadSize ?? Infinity);
  if (kind === 'xlsx') {
    const { workbookOf } = await import('./workbook.ts');
    const hasZones = columns.some(({ type }) => INSTANT_TYPE.test(type));
    const notes = hasZones ? ['A workbook has no zones: its times are those of time_zone, or UTC.'] : [];
    return { ...(await workbookOf(session, { source, columns, headers: names }, limit)), notes };
  }

  const isSheet = kind === 'csv' || kind === 'tsv';
  const headers = names.map((name) => (isSheet && isFormula(name) ? `'${name}` : name));
  const named = (valueOf: (column: ResultColumn) => string): string =>
    `SELECT ${columns.map((column, index) => `${valueOf(column)} AS ${identifier(headers[index]!)}`).join()} FROM ${source}`;
  // An empty line is no row, so a lone NULL is written as two quotes, as pandas does.
  const loneCellSql = (column: ResultColumn): string => `coalesce((${cellSql(column)})::VARCHAR, '')`;
  const select = isSheet
    ? named(columns.length > 1 ? cellSql : loneCellSql)
    : kind === 'parquet'
      ? named(parquetSql)
      : `SELECT ${recordSql(columns, written)} FROM ${source}`;
  const packing = kind === 'parquet' ? '' : `, COMPRESSION ${compression ?? 'none'}`;
  async function copy(quoting = ''): ReturnType<typeof session.copyTo> {
    await session.query('CREATE OR REPLACE SEQUENCE escaped; CREATE OR REPLACE SEQUENCE padded');
    return session.copyTo(select, OPTIONS[kind as keyof typeof OPTIONS] + packing + quoting, limit);
  }
  let saved = await copy();
  // Readers trim a value that is not in quotes, and DuckDB puts only whole columns in them.
  const texts = headers.filter((_, index) => !NEVER_A_FORMULA.test(columns[index]!.type));
  if (await session.value<boolean>("SELECT nextval('padded') > 1"))
    saved = await copy(`, FORCE_QUOTE (${texts.map(identifier).join()})`);
  const cells = await session.value<number>("SELECT nextval('escaped') - 1");
  const escaped = cells + headers.filter((header, index) => header !== names[index]).length;
  const note = `${counted(escaped, 'cell')} that a spreadsheet would run as a formula got a leading '. Other formats keep text as it is.`;
  return { ...saved, notes: escaped > 0 ? [note] : [] };
}

interface SaveRequest extends QueryRequest {
  chart: ChartRequest;
  dest: ObjectRef;
  overwrite: boolean;
}

/** Runs the statement, and stores its result. */
export async function saveResult(request: SaveRequest, context: RunContext): Promise<SaveReply> {
  const { dest, overwrite, chart } = request;
  const format = saveFormatOf(dest.key);
  // The write depends on what is there before the query starts, which may be the query's own source.
  const target = await inspectTarget({ s3: context.s3, ...dest }, { overwrite });
  const attributes = { headers: { contentType: guessContentType(dest.key, /\.[ct]sv$/i.test(dest.key)) } };

  async function store({ body, rowCount, notes }: SavedFile): Promise<SaveReply> {
    const { after, receipt } = await commit(context, { ...target, kind: 'put', body, attributes });
    const size = 'size' in body ? body.size : body.length;
    return { ...dest, row_count: rowCount, size, etag: after.etag, version_id: after.versionId, ...receipt, notes };
  }
  const reply = (saved: SaveReply, more: string[] = []): SaveReply =>
    fitReply(context.replyLimit, (limit) => ({ ...saved, notes: fitNotes([...saved.notes, ...more], limit) }));

  if (format.kind === 'png' || format.kind === 'svg') {
    const { drawQuery } = await import('./chart/picture.ts');
    const { picture, rows, notes } = await drawQuery(request, format.kind, context);
    if (picture) return reply(await store({ body: picture, rowCount: rows.length, notes }));
    throw new ToolError('InvalidArgument', 'There are no rows to draw.', 'Nothing was saved. Check the filter.');
  }
  if ((chart.chart ?? chart.title) !== undefined) {
    const hint = 'Leave them out, or change dest_key.';
    throw new ToolError('InvalidArgument', 'chart and title are for a .png or .svg.', hint);
  }
  const { result, notes } = await runStatement({ ...request, showsLocalTimes: format.kind === 'xlsx' }, context, {
    write: async (query, tables) => store(await write(query, tables, format)),
  });
  return reply(result, notes);
}
