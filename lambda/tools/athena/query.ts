// One call of s3_query_athena: check, start, wait, and page. Athena keeps all the state.
import { hash } from 'node:crypto';
import type { QueryExecution } from '@aws-sdk/client-athena';
import * as z from 'zod';
import { addAuditFacts } from '../../core/audit-facts.ts';
import type { RunContext } from '../../core/context.ts';
import { ToolError } from '../../core/errors.ts';
import { fitReply, paging } from '../../core/reply.ts';
import { continuation } from '../../core/token.ts';
import type { ResultColumn } from '../../sql/protocol.ts';
import { type Answer, fitAnswer } from '../../tables/query/answer.ts';
import { type CheckedTable, checkTables } from './catalog.ts';
import { findQuery, isRunning, MAX_STATEMENT_SIZE, resultPage, runAhead, startQuery, waitFor } from './execution.ts';
import { failureOf } from './failures.ts';
import { checkGlueStrings } from './glue-strings.ts';
import { checkGlueTotals } from './glue-totals.ts';
import { checkFolder, type S3Folder } from './locations.ts';
import type { FolderReading } from './prefix/definition.ts';
import { dropTable, withScratchTable } from './scratch.ts';
import type { AthenaService } from './service.ts';
import { inspectTrinoStatement, type TrinoStatement, mayRead, withTable } from './statement.ts';
import { cellOf, columnOf, printable } from './values.ts';

interface AthenaRequest {
  sql: string;
  database: string | undefined;
  /** The folder that is the table `data`. */
  folder: S3Folder | undefined;
  reading: FolderReading;
  maxRows: number;
  token: string | undefined;
}

type AthenaAnswer = Omit<Answer, 'format' | 'objects_read'> & {
  state: 'running' | 'done';
  format?: string | undefined;
  bytes_scanned: number;
  next_continuation_token?: string;
};

const TOKEN_FIELD_SIZE = ',"next_continuation_token":""'.length;

const position = z.object({
  id: z.string().regex(/^[\w-]{1,128}$/),
  format: z.string().max(32).optional(),
  /** Athena's token for a page, and how many of its rows have been returned. */
  page: z.string().max(1024).optional(),
  skip: z.int().min(0),
});

type ResultPosition = z.output<typeof position>;

/**
 * The first line of every query. A token can be made by hand, but this line is kept by Athena, and ties a query to
 * the caller and the arguments that started it.
 */
function labelOf({ tenant, caller, connectionName }: RunContext, scope: unknown[]): string {
  return `-- mcp-s3-lambda ${hash('sha256', JSON.stringify([tenant, caller, connectionName, scope]), 'hex')}`;
}

/** The short-lived table that a query's first line names. */
function scratchTableOf({ Query = '' }: QueryExecution): string | undefined {
  return /^-- \S+ \S+ (\w+)\n/.exec(Query)?.[1];
}

/** Runs the statement for no rows, which costs nothing, to learn which of its columns Athena would print with loss. */
async function submit(
  service: AthenaService,
  firstLine: string,
  statement: TrinoStatement,
  database: string | undefined,
): Promise<string> {
  const trial = await runAhead(service, `${firstLine}\nSELECT * FROM (${statement.sql}) LIMIT 0`, database);
  if (trial.Status?.State !== 'SUCCEEDED') throw await failureOf(service, trial, database);
  const { columns } = await resultPage(service, trial.QueryExecutionId!);
  return startQuery(service, `${firstLine}\n${printable(statement, columns)}`, database);
}

async function start(
  service: AthenaService,
  { database, folder, reading }: AthenaRequest,
  statement: TrinoStatement,
  { label, tables }: { label: string; tables: CheckedTable[] },
): Promise<{ at: ResultPosition; notes: string[] }> {
  await service.context.quota?.check('athenaScanSize');
  await Promise.all([
    checkGlueStrings(service, tables, statement, reading.options),
    reading.options.totals === 'keep' || checkGlueTotals(service.context, tables),
  ]);
  if (!folder) return { at: { id: await submit(service, label, statement, database), skip: 0 }, notes: [] };
  const { defineTable } = await import('./prefix/define.ts');
  const definition = await defineTable(folder, reading, statement, service.context);
  const id = await withScratchTable(service, definition, (name, table) => {
    const all = definition.select(table, () => true);
    // The SQL for some hundreds of text columns leaves too little room for the statement itself.
    const isLong = Buffer.byteLength(all) > MAX_STATEMENT_SIZE / 2;
    const data = isLong ? definition.select(table, (column) => mayRead(statement, column)) : all;
    return submit(service, `${label} ${name}`, withTable(statement, 'data', data), database);
  });
  return { at: { id, format: definition.format, skip: 0 }, notes: definition.notes };
}

async function checkOwner(service: AthenaService, { id }: ResultPosition, label: string): Promise<void> {
  const query = await findQuery(service, id);
  if (query?.WorkGroup === service.settings.workGroup && query.Query?.startsWith(label)) return;
  const message = 'continuation_token belongs to no query of yours with these arguments.';
  throw new ToolError('InvalidArgument', message, 'Leave it out to run the query again.');
}

/** Rows from a position, each with the position that follows it. There is one more than `count` if more follow. */
async function readRows(
  service: AthenaService,
  from: ResultPosition,
  count: number,
): Promise<{ columns: ResultColumn[]; rows: { cells: unknown[]; after: ResultPosition }[] }> {
  const rows = [];
  let { page, skip } = from;
  let size = 0;
  for (;;) {
    const { columns, rows: texts, next } = await resultPage(service, from.id, page);
    for (const [index, row] of [...texts.entries()].slice(skip, skip + count + 1 - rows.length)) {
      rows.push({
        cells: row.map((text, at) => cellOf(text, columns[at]!)),
        after: { ...from, page, skip: index + 1 },
      });
      // No value's JSON is less than a tenth as long as its text.
      size += row.join().length / 10 + 1;
    }
    const isFull = rows.length > count || (rows.length > 1 && size > service.context.replyLimit);
    if (next === undefined || isFull) return { columns: columns.map(columnOf), rows };
    page = next;
    skip = 0;
  }
}

export async function runAthenaQuery(service: AthenaService, request: AthenaRequest): Promise<AthenaAnswer> {
  const statement = inspectTrinoStatement(request.sql);
  const { context } = service;
  const { sql, database, folder, reading, maxRows } = request;
  const scope = [sql, database, folder, reading.format, reading.options];
  const { from, tokenAt } = continuation(position, request.token, context, scope);
  const label = labelOf(context, scope);

  // On every call, since the caller's groups or the rules may have changed.
  if (folder) await checkFolder(context, folder);
  const tables = await checkTables(service, statement, database, folder && 'data');

  if (from) await checkOwner(service, from, label);
  const { at, notes } = from ? { at: from, notes: [] } : await start(service, request, statement, { label, tables });
  const query = await waitFor(service, at.id);
  const scanned = query.Statistics?.DataScannedInBytes ?? 0;
  // A query that nobody comes back for stays charged at its cap.
  context.quota?.countAthenaQuery(at.id, isRunning(query) ? service.settings.maxScanSize : scanned);
  addAuditFacts(context, { bytes_scanned: scanned });
  const facts = { format: at.format, bytes_scanned: scanned, bytes_fetched: context.traffic.bytesRead };
  if (isRunning(query)) {
    const waiting = 'The query is still running. Repeat the call with continuation_token to wait for its rows.';
    const running = {
      ...facts,
      state: 'running' as const,
      next_continuation_token: tokenAt(at),
      notes: [waiting, ...notes],
    };
    return fitReply(context.replyLimit, (limit) => fitAnswer({ columns: [], rows: [], hasMore: true }, running, limit));
  }

  const table = scratchTableOf(query);
  if (table && at.page === undefined && at.skip === 0) await dropTable(service, table);
  if (query.Status?.State !== 'SUCCEEDED') throw await failureOf(service, query, database);
  const { columns, rows } = await readRows(service, at, maxRows);
  const result = { columns, rows: rows.slice(0, maxRows).map(({ cells }) => cells), hasMore: false };
  const tokenRoom = rows.reduce((most, { after }) => Math.max(most, tokenAt(after).length), 0) + TOKEN_FIELD_SIZE;
  return fitReply(context.replyLimit, (limit) => {
    const page = fitAnswer(result, { ...facts, state: 'done' as const, notes }, limit - tokenRoom, { isPaged: true });
    const last = page.row_count < rows.length ? rows[page.row_count - 1] : undefined;
    return last ? { ...page, ...paging(tokenAt(last.after)) } : page;
  });
}
