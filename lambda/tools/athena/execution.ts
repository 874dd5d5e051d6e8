// One query in Athena: starting it, waiting for it, and its pages of text.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ColumnInfo,
  GetQueryExecutionCommand,
  GetQueryResultsCommand,
  type QueryExecution,
  StartQueryExecutionCommand,
  StopQueryExecutionCommand,
} from '@aws-sdk/client-athena';
import { ToolError } from '../../core/errors.ts';
import { hasName, type AthenaService } from './service.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;
/** Athena's limits. */
const PAGE_SIZE = 1000;
export const MAX_STATEMENT_SIZE = 262_144;

export interface ResultPage {
  columns: ColumnInfo[];
  /** Each value as Athena prints it; absent for NULL. */
  rows: (string | undefined)[][];
  next: string | undefined;
}

/** The SDK gives every request a new `ClientRequestToken`. A reused one would return an earlier query unchecked. */
export async function startQuery(
  { athena, settings, options }: AthenaService,
  sql: string,
  database: string | undefined,
): Promise<string> {
  if (Buffer.byteLength(sql) > MAX_STATEMENT_SIZE) {
    const message = `With the SQL that reads its columns, the statement passes Athena's ${MAX_STATEMENT_SIZE} bytes.`;
    throw new ToolError('EntityTooLarge', message, 'Name fewer columns, and use no *.');
  }
  const command = new StartQueryExecutionCommand({
    QueryString: sql,
    WorkGroup: settings.workGroup,
    // With none, Athena would look for a bare name in the database `default`, which nothing has checked.
    QueryExecutionContext: { Catalog: 'AwsDataCatalog', Database: database ?? settings.scratchDatabase },
  });
  try {
    return (await athena.send(command, options)).QueryExecutionId!;
  } catch (cause) {
    // Athena parses a statement before it accepts it.
    if ((cause as { AthenaErrorCode?: string }).AthenaErrorCode !== 'MALFORMED_QUERY') throw cause;
    throw new ToolError(
      'QueryError',
      withoutPosition((cause as Error).message),
      'Correct the statement, in Trino SQL.',
    );
  }
}

/** Positions count in the statement as it was sent, which is not as the caller wrote it. */
export function withoutPosition(message: string): string {
  return message.replace(/\bline \d+:\d+: /, '');
}

/** Absent when Athena knows no such query. */
export async function findQuery({ athena, options }: AthenaService, id: string): Promise<QueryExecution | undefined> {
  try {
    return (await athena.send(new GetQueryExecutionCommand({ QueryExecutionId: id }), options)).QueryExecution;
  } catch (error) {
    if (hasName(error, 'InvalidRequestException')) return undefined;
    throw error;
  }
}

export function isRunning({ Status }: QueryExecution): boolean {
  return Status?.State === 'QUEUED' || Status?.State === 'RUNNING';
}

/** The query once it has ended, or as it stands when the call has to wrap up. */
export async function waitFor({ athena, context, options }: AthenaService, id: string): Promise<QueryExecution> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(1.5 * pause, LONGEST_PAUSE_MS)) {
    const query = (await athena.send(new GetQueryExecutionCommand({ QueryExecutionId: id }), options)).QueryExecution!;
    if (!isRunning(query) || context.wrapUp.aborted) return query;
    await sleep(pause, undefined, { signal: context.wrapUp }).catch(() => {});
  }
}

/** Runs a short query that must end before the caller's own can start. */
export async function runAhead(
  service: AthenaService,
  sql: string,
  database: string | undefined,
): Promise<QueryExecution> {
  const id = await startQuery(service, sql, database);
  const query = await waitFor(service, id);
  if (!isRunning(query)) return query;
  await service.athena.send(new StopQueryExecutionCommand({ QueryExecutionId: id }), service.options);
  throw new ToolError('Timeout', 'Athena did not take up the query in time, and it was not run.', 'Try again.');
}

export async function resultPage({ athena, options }: AthenaService, id: string, token?: string): Promise<ResultPage> {
  const command = new GetQueryResultsCommand({ QueryExecutionId: id, NextToken: token, MaxResults: PAGE_SIZE });
  const { ResultSet: result, NextToken: next } = await athena.send(command, options);
  const columns = result?.ResultSetMetadata?.ColumnInfo ?? [];
  const rows = (result?.Rows ?? []).map(({ Data = [] }) => Data.map(({ VarCharValue }) => VarCharValue));
  // The result of a query starts with its column names.
  const hasHeader = token === undefined && columns.every(({ Name }, index) => rows[0]?.[index] === Name);
  return { columns, rows: hasHeader ? rows.slice(1) : rows, next };
}
