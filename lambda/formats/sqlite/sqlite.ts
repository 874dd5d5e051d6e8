// SQLite databases. A column there can hold any type, so its rows are read as JSON records and typed like those.
import { spawn } from 'node:child_process';
import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import type { RunContext } from '../../core/context.ts';
import { quote, ToolError } from '../../core/errors.ts';
import { KB, MB } from '../../core/limits.ts';
import { reserveMemory } from '../../core/memory.ts';
import { findObject, readBytes } from '../../core/objects.ts';
import type { ObjectRef } from '../../core/s3-client.ts';
import { createFolder, removeFolder } from '../../sql/folder.ts';
import { damaged, DOWNLOAD_HINT, unsupported } from '../bytes/failures.ts';
import { bounded, type ByteSource, whileUsed } from '../bytes/source.ts';
import type { Document, ReadOptions, Unpacked } from '../format.ts';
import { documentOfTexts } from '../members.ts';
import { recordParts, type ShapedCopy } from '../json/columns.ts';
import { totalsFor } from '../json/record-totals.ts';
import { RecordWriter } from '../json/record-writer.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import type { Input, TableReader } from '../rows/reader.ts';
import { generatedText, type Page } from '../text/text.ts';
import type { DumpEvent, DumpRequest, SqliteTable } from './dump.ts';

const MAX_DATABASE_SIZE = 256 * MB;
/** Node itself, SQLite's heap, and the JavaScript heap below. */
const PROCESS_MEMORY = 240 * MB;
const NODE_OPTIONS = ['--max-old-space-size=96', '--no-warnings'];
const PIECE_LENGTH = 64 * KB;
/** Each costs a reload. */
const MAX_READINGS = 8;
const MAGIC = 'SQLite format 3';
const HEADER_SIZE = 100;
const WRITE_VERSION_AT = 18;
const WAL_MODE = 2;
const WAL_HEADER_SIZE = 32;

/** Gives the path of a copy, which is removed when the source's signal aborts. */
async function download({ source, head }: Unpacked): Promise<string> {
  const chunks = bounded(source, MAX_DATABASE_SIZE, 'a SQLite database');
  source.signal.throwIfAborted();
  const folder = createFolder();
  source.signal.addEventListener('abort', () => removeFolder(folder));
  const file = createWriteStream(join(folder, 'database'));
  await pipeline(chunks, file);

  // SQLite itself would notice missing pages only in a table that has some of them.
  const size = file.bytesWritten;
  if (size < HEADER_SIZE) throw damaged(source, 'its header is not whole');
  // The header writes a page size of 65,536 as 1. Its count of pages holds only while two counters agree.
  const pageSize = head.readUInt16BE(16) === 1 ? 65_536 : head.readUInt16BE(16);
  const pageCount = head.readUInt32BE(24) === head.readUInt32BE(92) ? head.readUInt32BE(28) : 0;
  if (size % pageSize !== 0 || size < pageSize * pageCount) throw damaged(source, 'pages of the database are missing');
  const rest = await readBytes(createReadStream(file.path, { start: pageSize * pageCount }), MAGIC.length);
  if (pageCount > 0 && String(rest) === MAGIC) throw damaged(source, 'several databases were joined into one');
  return String(file.path);
}

function failure(source: ByteSource, reason: string): ToolError {
  if (/malformed|not a database|corrupt/.test(reason)) return damaged(source, reason);
  const code = reason.includes('memory') ? 'EntityTooLarge' : 'Unsupported';
  return new ToolError(code, `SQLite cannot read ${source.label}: ${reason}.`, DOWNLOAD_HINT);
}

/** What the reading process says, with each row as its JSON. Leaving the loop ends the process. */
async function* dump(source: ByteSource, file: string, request: DumpRequest): AsyncGenerator<DumpEvent | string> {
  const { entry } = await import('./dump.ts');
  const release = await reserveMemory(source, PROCESS_MEMORY);
  const args = [...NODE_OPTIONS, fileURLToPath(entry), file, JSON.stringify(request)];
  const child = spawn(process.execPath, args, {
    // Nothing of the server's environment, and so no credentials.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
    signal: source.signal,
    killSignal: 'SIGKILL',
  }).on('error', () => {});
  try {
    let rest = '';
    for await (const text of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = text.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines) {
        const event: DumpEvent | string = line.startsWith('[') ? JSON.parse(line) : line;
        if (event[0] === 'end') return;
        if (event[0] === 'error') throw failure(source, event[1]);
        yield event;
      }
    }
    source.signal.throwIfAborted();
    throw failure(source, 'a row takes too much memory');
  } finally {
    child.kill('SIGKILL');
    release();
  }
}

/** The table's definition, and then its rows as lines of JSON. */
async function* linesOf(events: AsyncIterable<DumpEvent | string>): AsyncGenerator<Page> {
  let text = '';
  let note: string | undefined;
  for await (const event of events) {
    if (typeof event === 'string') text += `${event}\n`;
    else if (event[0] === 'table') text += `${event[1].sql.replace(/\s*\n\s*/g, ' ')};\n`;
    else if (event[0] === 'invalid')
      note = `Some text in column ${quote(event[1])} is not UTF-8, and is shown with U+FFFD.`;
    if (text.length < PIECE_LENGTH) continue;
    yield { text, note };
    text = '';
  }
  yield { text, note };
}

export async function open(database: Unpacked, { context }: ReadOptions): Promise<Document> {
  const { source } = database;
  if (source.object) await checkLog(context, source.object, database);
  const file = await download(database);
  const [listing] = await Array.fromAsync(dump(source, file, { member: '' }));
  const tables = (listing![1] as SqliteTable[]).map(({ name, size, isView }) => {
    const text = generatedText(() => linesOf(dump(source, file, { member: name, isShown: true })));
    return { name, size, isAlternative: isView, text };
  });
  return { ...documentOfTexts('table', tables), defaultMember: undefined };
}

/** Without `member`, the first table is read, and any other is a further reading. */
async function checkChoice({ doubts, options }: TableContext, input: Input, all: SqliteTable[]): Promise<void> {
  const { member } = options;
  const names = all.map(({ name }) => quote(name)).join(', ');
  const refusal = (problem: string): ToolError =>
    new ToolError('InvalidArgument', `${input.label} ${problem}.`, `Pass member as one of: ${names || 'none'}.`);
  if ((await import('./dump.ts')).chosenTables(all, member).length === 0)
    throw refusal(member === undefined ? 'has no tables' : `has no table ${quote(member)}`);
  const [first, second, ...others] = all
    .filter(({ isView }) => !isView)
    .map(({ name }) => ({ meaning: `The table ${quote(name)}`, arguments: { member: input.memberPrefix + name } }));
  if (member !== undefined || !first || !second) return;
  if (others.length + 2 > MAX_READINGS) throw refusal('has many tables');
  doubts.push({ kind: 'sheet', message: 'The database has several tables.', readings: [first, second, ...others] });
}

/** In this mode, commits stay in a second file until a checkpoint, and the database alone may lack them. */
async function checkLog({ s3 }: RunContext, { bucket, key }: ObjectRef, { source, head }: Unpacked): Promise<void> {
  const log = { bucket, key: `${key}-wal` };
  if (head[WRITE_VERSION_AT] !== WAL_MODE || !s3.allows('read', log)) return;
  if (((await findObject(s3, log))?.size ?? 0) <= WAL_HEADER_SIZE) return;
  const problem = `has changes in its write-ahead log, ${quote(log.key)}, which cannot be applied here`;
  throw unsupported(source, problem, "Use a copy that was made with SQLite's .backup or VACUUM INTO.");
}

interface SqliteCopy extends ShapedCopy {
  caseless: string[];
}

async function copyTable(input: Input, ctx: TableContext, source: ByteSource): Promise<SqliteCopy> {
  await checkLog(ctx.context, input, input.content);
  const writer = new RecordWriter(ctx, input);
  writer.totals = totalsFor(ctx, writer.placeOf);
  let caseless: string[] = [];
  let size = 0;
  let isCut = false;
  for await (const event of dump(source, await download({ ...input.content, source }), {
    member: ctx.options.member,
  })) {
    if (typeof event === 'string') {
      isCut = size >= (input.sampleSize ?? Infinity);
      if (isCut) break;
      size += event.length;
      writer.addRecord(event);
      await writer.drain();
    } else if (event[0] === 'table') {
      writer.declare(event[2]);
      caseless = event[3];
    } else if (event[0] === 'tables') await checkChoice(ctx, input, event[1]);
    else if (event[0] === 'invalid' && isWanted(ctx, event[1]))
      throw unsupported(
        source,
        `has text that is not UTF-8 in column ${quote(event[1])}`,
        'Select only other columns.',
      );
  }
  return { rows: await writer.finish(!isCut), shape: writer.packedShape(), isCut, caseless };
}

export const sqlite: TableReader<SqliteCopy> = {
  copy: (input, ctx) => whileUsed(input.content.source, (source) => copyTable(input, ctx, source)),
  parts: (copies, ctx) => recordParts(copies, ctx, { name: 'sqlite', caseless: copies[0]?.caseless }),
};
