import { closeSync, createReadStream, openSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../core/context.ts';
import { ToolError } from '../core/errors.ts';
import { formatSize, MB } from '../core/limits.ts';
import { readBytes } from '../core/objects.ts';
import type { StreamedBody } from '../core/s3-client.ts';
import { createFolder, removeFolder } from './folder.ts';
import { acquireEngine, asRefusal, EngineError, outOfMemory } from './pool.ts';
import type { ResultBounds, ResultSet } from './protocol.ts';
import { maxUnpackedSize } from './resources.ts';

export const LESS_INPUT_HINT =
  'Narrow the prefix or glob, filter on name=value folders, or select fewer Parquet columns. More data than that needs Athena. Use s3_query_athena.';

/** Options for `copyTo` that write each value as it is, one to a line. */
export const AS_LINES = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''";

const SIZE_CHECK_MS = 25;
const FILE_NAME = /"?\binput-(\d+)\.tmp\b"?/g;

/** A file that the engine can read. It holds nothing open between writes. */
export interface TempFile {
  /** What SQL calls it. */
  readonly name: string;
  /** @param position Where the bytes go. Gaps take no space. @default after the last write */
  write(bytes: Buffer, position?: number): Promise<void>;
  read(start: number, end: number): Promise<Buffer>;
}

export interface Saved {
  rowCount: number;
  /** Readable until the session ends. */
  body: StreamedBody;
  /** The same bytes, any number of times. */
  read(this: void): AsyncGenerator<Buffer>;
}

/** One call's database and files. */
export interface Session {
  /** The first query will have to wait for the engine to start. */
  isCold: boolean;
  /** @param label What messages call it. */
  createFile(label: string): TempFile;
  /** Fails with an `EngineError`, whose message names objects and never files. */
  query(sql: string, bounds?: ResultBounds): Promise<ResultSet>;
  /** The rows of a statement of ours. */
  rows<Row extends unknown[]>(sql: string): Promise<Row[]>;
  /** The same, or nothing if the engine refuses the statement. */
  tryRows<Row extends unknown[]>(sql: string): Promise<Row[] | undefined>;
  /** The first cell of a statement of ours that always has a row. */
  value<Value>(sql: string): Promise<Value>;
  /** Writes a query's rows to a file, with the options of DuckDB's COPY. A file past the limit ends the session. */
  copyTo(sql: string, options: string, limit: number): Promise<Saved>;
}

function tooMuchInput(room: string, cause?: unknown): ToolError {
  return new ToolError('EntityTooLarge', `Unpacked, the input takes more than ${room}.`, LESS_INPUT_HINT, { cause });
}

function resultTooLarge(limit: number): ToolError {
  const hint = 'Save fewer rows or columns at a time, or as .parquet or .csv.gz.';
  return new ToolError(
    'EntityTooLarge',
    `The result takes more than the ${formatSize(limit)} that can be saved.`,
    hint,
  );
}

/** A write only copies into the page cache, which takes less time than three trips to the thread pool. */
function writeAt(path: string, bytes: Buffer, position: number, flags: string): void {
  let handle: number | undefined;
  try {
    handle = openSync(path, flags);
    for (let done = 0; done < bytes.length; )
      done += writeSync(handle, bytes, done, bytes.length - done, position + done);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ENOSPC' ? tooMuchInput('the temporary storage', error) : error;
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** Runs `work` with an empty database and folder, both of which are gone when it ends or the call does. */
export async function withSession<Result>(
  { signal, limits }: Pick<RunContext, 'signal' | 'limits'>,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const engine = await acquireEngine(signal);
  const room = maxUnpackedSize(limits.maxScanSize);
  const labels: string[] = [];
  let folder = '';
  let written = 0;

  // Synchronous, because Lambda freezes the process as soon as a timed-out call has answered.
  function end(): void {
    signal.removeEventListener('abort', end);
    engine.release();
    if (folder) removeFolder(folder);
  }

  function createFile(label: string): TempFile {
    const name = `input-${labels.push(label) - 1}.tmp`;
    const path = join(folder, name);
    let next = 0;
    let flags = 'w';
    return {
      name,
      read: (start, end) => readBytes(createReadStream(path, { start, end: end - 1, highWaterMark: end - start })),
      async write(bytes, position = next) {
        signal.throwIfAborted();
        written += bytes.length;
        if (written > room) throw tooMuchInput(`the ${formatSize(room)} that one query may hold`);
        next = position + bytes.length;
        writeAt(path, bytes, position, flags);
        flags = 'r+';
      },
    };
  }

  function reworded(error: unknown): unknown {
    if (!(error instanceof EngineError)) return error;
    if (error.message.startsWith('Out of Memory')) return outOfMemory(error);
    const relative = error.message
      .replace(/\n+Stack Trace:[^]*/, '')
      .replaceAll(`${folder}/`, '')
      .replaceAll(folder, '');
    return new EngineError(relative.replace(FILE_NAME, (name, index: string) => labels[Number(index)] ?? name));
  }

  try {
    signal.addEventListener('abort', end);
    folder = createFolder();
    // The engine starts while the first objects are fetched. Requests then queue behind one another.
    let last = engine.ask({ kind: 'open', folder });
    const opened = last;
    opened.catch(() => {});
    const query: Session['query'] = (sql, bounds) => {
      const send = (): Promise<ResultSet> => opened.then(() => engine.ask({ kind: 'query', sql, ...bounds }));
      last = last.then(send, send);
      return last.catch((error: unknown) => Promise.reject(reworded(error)));
    };
    const rows = async <Row>(sql: string): Promise<Row[]> => (await query(sql)).rows as Row[];
    const tryRows = <Row>(sql: string): Promise<Row[] | undefined> =>
      rows<Row>(sql).catch((error: unknown) => void asRefusal(error));
    const value = async <Value>(sql: string): Promise<Value> => (await rows<Value[]>(sql))[0]![0]!;
    const copyTo: Session['copyTo'] = async (sql, options, most) => {
      const { name } = createFile('the result');
      const limit = Math.min(most, room - written);
      const sizeNow = (): number => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
      const watch = setInterval(() => sizeNow() > limit && engine.release(), SIZE_CHECK_MS);
      const rowCount = await value<number>(`COPY (${sql}) TO '${name}' (${options})`).finally(() => {
        clearInterval(watch);
        if (sizeNow() > limit) throw resultTooLarge(limit);
      });
      async function* chunks(): AsyncGenerator<Buffer> {
        yield* createReadStream(join(folder, name), { highWaterMark: MB });
      }
      return { rowCount, body: { size: sizeNow(), chunks: chunks() }, read: chunks };
    };
    // After a failure elsewhere, the engine finishes its request and so can be kept.
    return await work({ isCold: engine.isNew, createFile, query, rows, tryRows, value, copyTo }).finally(() =>
      last.catch(() => {}),
    );
  } finally {
    end();
  }
}
