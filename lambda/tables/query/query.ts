// One query: check the statement, load its tables, settle their doubts, run it.
import type { RunContext } from '../../core/context.ts';
import type { CallerDataset } from '../../core/datasets.ts';
import { clip, hasCode, quote, ToolError } from '../../core/errors.ts';
import { ScanLimitError } from '../../core/scan-budget.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import type { ResultSet } from '../../sql/protocol.ts';
import { nameAsWritten } from '../../sql/rewrite.ts';
import { LESS_INPUT_HINT, type Session, withSession } from '../../sql/session.ts';
import { fold, literal } from '../../sql/sql.ts';
import { inspectStatement } from '../../sql/statement.ts';
import { addedArguments, ambiguous, doubtNote, withReading } from '../doubts.ts';
import { checkTimeCasts } from '../types/date-literals.ts';
import { checkTypeNames } from '../typing.ts';
import { fitNotes } from './answer.ts';
import { createQuery, type QueryContext, TotalsFound } from './context.ts';
import {
  type CallTable,
  callerDatasets,
  type NamedTable,
  operatorError,
  silentLoader,
  toCallTable,
  withoutDetails,
} from './datasets.ts';
import { createLoader, createLocator, type Loader } from './loader.ts';
import { defineMacros } from './macros.ts';
import { type Output, type Produced, produce } from './output.ts';
import { binds, notesOf, type ReadTable, useTimeZone } from './readings.ts';
import { PREVIEW_SIZE } from './selection.ts';
import { type Answered, type Question, settle } from './settle.ts';

const MAX_MESSAGE_LENGTH = 1500;
const MAX_COLUMN_LIST_LENGTH = 3000;
const KEY_HINT = '* leaves out _key, so name it in the SELECT that reads the table.';

export interface QueryRequest {
  /** `data` is the first, if the call has one. The statement may also name datasets. */
  tables: NamedTable[];
  /** Absent for a preview of `data`. */
  sql: string | undefined;
  /** The result is drawn, so the meaning of a column counts even where it is only passed through. */
  isDrawn?: boolean;
  showsLocalTimes?: boolean;
}

interface QueryResult<Result> {
  result: Result;
  notes: string[];
  /** The first table's format. */
  format: string;
  objectsRead: number;
  /** Some rows of the tables were not read. */
  isPartial: boolean;
  /** The datasets that were read. */
  datasets: CallerDataset[];
}

interface OpenQuery {
  query: QueryContext;
  tables: (CallTable & { loader: Loader })[];
  isPreview: boolean;
}

function queryError(error: EngineError, tables: ReadTable[], replyLimit: number): ToolError {
  const columns = tables.map(
    ({ loaded: { table } }) =>
      `Columns of ${table.name}: ${clip(table.columns.map(quote).join(', '), MAX_COLUMN_LIST_LENGTH)}.`,
  );
  const hint = [
    "Correct the statement, in DuckDB's dialect. Without sql, the call shows types and first rows.",
    ...columns,
    ...(tables.some(({ loaded }) => loaded.table.hasKeyColumn) ? [KEY_HINT] : []),
    ...fitNotes(notesOf(tables), replyLimit),
  ];
  const message = clip(nameAsWritten(error.message), MAX_MESSAGE_LENGTH);
  return new ToolError('QueryError', message, hint.join(' '), { cause: error });
}

/** A joined table's arguments stand in its own entry of `other_tables`. */
function questionError({ doubt, choices }: Question, { query, tables }: OpenQuery): ToolError {
  const { named, given, dataset } = tables[doubt.table]!;
  if (dataset?.boundary && doubt.kind !== 'time_zone') return operatorError(dataset, doubtNote(doubt));
  const shown = choices.map(({ reading, verdict }) => {
    const added = addedArguments(given, reading.arguments);
    const all = tables.map((table) => (table.named === named ? withReading(named, added) : table.named));
    return {
      meaning: reading.meaning,
      arguments: named.name === 'data' ? added : { other_tables: all.filter(({ name }) => name !== 'data') },
      answer: verdict.kind === 'answer' && verdict.sample!.isWhole ? verdict.sample : undefined,
    };
  });
  return ambiguous(doubt, shown, query.context.replyLimit);
}

async function checkDateFormat(session: Session, { date_format }: NamedTable): Promise<void> {
  if (date_format === undefined) return;
  const tried = await session.query(`SELECT try_strptime('', ${literal(date_format)})`).catch(asRefusal);
  if (!(tried instanceof EngineError)) return;
  throw new ToolError(
    'InvalidArgument',
    `date_format is not valid: ${tried.message}`,
    'Use strftime, such as %d/%m/%Y.',
  );
}

function datasetLoader(query: QueryContext, dataset: CallerDataset, sampleSize: number | undefined): Loader {
  const { boundary, table } = dataset;
  const own = { ...query, context: { ...query.context, s3: dataset.open() } };
  const locate = createLocator(own.context, {});
  if (!boundary) return createLoader(own, locate, { sampleSize });
  return silentLoader(dataset, async () => {
    const { restrictionOf } = await import('./boundary.ts');
    return createLoader(own, locate, { sampleSize, restriction: await restrictionOf(own, boundary, table) });
  });
}

async function open(
  session: Session,
  context: RunContext,
  { tables: all, sql, isDrawn, showsLocalTimes }: QueryRequest,
): Promise<OpenQuery> {
  const isPreview = sql === undefined;
  const named = (isPreview ? all.slice(0, 1) : all).map((table) => toCallTable(context, table));
  const taken = new Set(all.map(({ name }) => fold(name)));
  const datasets = callerDatasets(context)
    .map(({ name }) => name)
    .filter((name) => !taken.has(fold(name)));
  const locate = createLocator(context, { readsAhead: session.isCold && !isPreview });
  const [statement] = await Promise.all([
    inspectStatement(session, sql ?? 'FROM data', [...all.map(({ name }) => name), ...datasets]),
    ...named.flatMap((table) => [
      table.dataset ? undefined : locate(table.given),
      checkDateFormat(session, table.named),
    ]),
  ]);
  if (isDrawn) statement.used = statement.usedOrGrouped = statement.isWide ? undefined : statement.names;
  const query = createQuery(session, context, { ...statement, showsLocalTimes });
  const read = datasets.filter((name) => statement.reads.some(({ table }) => table === fold(name)));
  const tables = [...named, ...read.map((name) => toCallTable(context, { name, dataset: name }))];
  await defineMacros(query, [statement.sql, ...tables.map(({ dataset }) => dataset?.boundary?.where)].join('\n'));
  const sampleSize = isPreview ? PREVIEW_SIZE : undefined;
  const loader = createLoader(query, locate, { sampleSize });
  const loaderOf = ({ dataset }: CallTable): Loader => (dataset ? datasetLoader(query, dataset, sampleSize) : loader);
  return { query, isPreview, tables: tables.map((table) => ({ ...table, loader: loaderOf(table) })) };
}

async function load({ query, tables }: OpenQuery): Promise<ReadTable[]> {
  const time_zone = tables.map(({ given }) => given.time_zone).find(Boolean);
  checkTimeCasts(query.statement, time_zone);
  if (time_zone || query.readsAll) await useTimeZone(query, [{ options: { time_zone } }]);
  const read: ReadTable[] = [];
  for (const { named, given, loader, dataset } of tables) {
    const options = { ...given, time_zone: given.time_zone ?? time_zone };
    const loaded = await loader(given, options, query.readsAll);
    if (!loaded.hasUnseenFiles && !loaded.isPartial) checkTypeNames(named, loaded.table);
    read.push({ given, options, settled: [], loaded, loader, isQuiet: dataset?.boundary !== undefined });
  }
  return read;
}

async function answer(opened: OpenQuery, output: Output): Promise<Answered> {
  const { query, isPreview } = opened;
  const tables = await load(opened);
  const run = (chosen: ReadTable[], isTrial: boolean): Promise<Produced> =>
    produce(query, chosen, output, { isTrial, isPreview }).catch((error: unknown) => {
      // Parquet is fetched only now.
      const bounded = opened.tables.find(({ dataset }) => dataset?.boundary)?.dataset;
      throw bounded && hasCode(error, 'CorruptObject', 'NoSuchKey', 'Unsupported')
        ? withoutDetails(bounded, error)
        : error;
    });
  if (isPreview) return { kind: 'answer', tables, ...(await run(tables, false)) };

  const verdict = await settle(query, tables, run);
  if (verdict.kind === 'question') throw questionError(verdict, opened);
  if (verdict.kind === 'answer') {
    if (verdict.done) return verdict;
    await useTimeZone(query, verdict.tables);
    return { ...verdict, ...(await run(verdict.tables, false)) };
  }
  // The column that the statement lacks may be in a file that its filter ruled out.
  if (!query.readsAll && tables.some(({ loaded }) => loaded.hasUnseenFiles) && !(await binds(query)))
    return answer({ ...opened, query: { ...query, readsAll: true } }, output);
  if (verdict.error instanceof EngineError) throw queryError(verdict.error, tables, query.context.replyLimit);
  throw (
    verdict.error ?? new ToolError('Timeout', 'There was no time to try how the tables can be read.', LESS_INPUT_HINT)
  );
}

function answerWithoutTotals(opened: OpenQuery, output: Output): Promise<Answered> {
  return answer(opened, output).catch((error: unknown) =>
    error instanceof TotalsFound ? answerWithoutTotals(opened, output) : Promise.reject(error),
  );
}

export async function runStatement<Result = ResultSet>(
  request: QueryRequest,
  context: RunContext,
  output: Output<Result>,
): Promise<QueryResult<Result>> {
  try {
    return await withSession(context, async (session) => {
      const opened = await open(session, context, request);
      const { tables, done, noteForMasks } = await answerWithoutTotals(opened, output);
      noteForMasks?.();
      const loaded = tables.map((table) => table.loaded);
      return {
        result: done!.result as Result,
        notes: notesOf(tables),
        format: loaded[0]?.format ?? '',
        objectsRead: loaded.reduce((sum, { objectsRead }) => sum + objectsRead, 0),
        isPartial: done!.hasSkippedRows || loaded.some(({ isPartial }) => isPartial),
        datasets: opened.tables.flatMap(({ dataset }) => dataset ?? []),
      };
    });
  } catch (error) {
    if (error instanceof ScanLimitError)
      throw new ToolError(error.code, error.message, `${LESS_INPUT_HINT} The operator can raise limits.max_scan_size.`);
    throw error instanceof EngineError ? queryError(error, [], context.replyLimit) : error;
  }
}
