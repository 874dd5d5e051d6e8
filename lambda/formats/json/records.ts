// Finds the records of a JSON text as it arrives, and says what is wrong with one that is not JSON.
import { ToolError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { memoryBudget, reserveMemory } from '../../core/memory.ts';
import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, LF, OPEN_BRACE, OPEN_BRACKET } from '../bytes/ascii.ts';
import { tooLarge } from '../bytes/failures.ts';
import type { TableContext } from '../rows/context.ts';
import { excerpt } from '../rows/notes.ts';
import type { Input } from '../rows/reader.ts';
import type { RowsCopy, RowWriter } from '../rows/row-files.ts';
import { copyText } from '../rows/text.ts';
import { INNER_LISTS } from './envelope.ts';
import {
  isNull,
  MAX_DEPTH,
  Malformed,
  repaired,
  skipColon,
  skipComma,
  skipSpace,
  skipString,
  skipValue,
  stringAt,
  TooDeep,
} from './syntax.ts';

const MAX_JSON_RECORD_SIZE = 64 * MB;
/** A longer record is held, joined and written again, which takes memory from the call's budget. */
const LARGE_RECORD_SIZE = 4 * MB;
const LARGE_RECORD_MEMORY = 5 * MAX_JSON_RECORD_SIZE;
const END = Buffer.alloc(1);
/** Files that were joined keep their byte order marks. */
const BOM = Buffer.from('\ufeff');
/** A line that starts so goes on with a stack trace or an indented record. */
const CONTINUATION = Buffer.from(' \t\r\n}]');

/**
 * Reads the record that starts at an index, and gives the index after it. It throws `Malformed` for one that has not
 * all arrived, and is then called for it again.
 *
 * @param keyStart Where the key is that the record is stored under.
 */
export type RecordReader = (bytes: Buffer, start: number, keyStart?: number) => number;

export interface RecordsCopy extends RowsCopy {
  /** The records stood in a list, or at the path that was asked for. */
  isOpened?: boolean;
}

/** A list or object around the records. */
interface Container {
  closing: number;
  /** The rest of the way to the records. */
  path: string;
  isEmpty: boolean;
}

/** Lists of plain values, one on each line, are records. Any other list at the top holds the records. */
function startsWithList(head: string): boolean {
  return /^\s*\[/.test(head) && !/^\s*\[(?!\s*\{)[^\n]*\]\s*\n\s*\[/.test(head);
}

/** Where the next record may start after one that is not valid. */
function nextRecord(bytes: Buffer, start: number): number | undefined {
  for (let at = start + 1; at < bytes.length - 1; at++) {
    if (bytes[at - 1] === LF && !CONTINUATION.includes(bytes[at]!)) return at;
    if (bytes[at - 1] === CLOSE_BRACE && bytes[at] === OPEN_BRACE) return at;
  }
  return undefined;
}

function problemOf({ at, message }: Malformed, bytes: Buffer): string {
  if (at === bytes.length - 1) return 'the text is cut off';
  const [near = ''] = bytes.toString('utf8', at, Math.min(at + 80, bytes.length - 1)).split('\n');
  return `at ${excerpt(near)}, ${/^(\/[/*]|#|```)/.test(near) ? 'JSON has no comments or code fences' : message}`;
}

/**
 * Gives every record to `read`, which adds its rows to the writer.
 *
 * @param path The keys that lead to the records, joined by dots. A last `*` stands for every key of an object.
 */
export async function copyRecords(
  input: Input,
  { notes, options }: TableContext,
  writer: RowWriter,
  read: RecordReader,
  path = '',
): Promise<RecordsCopy> {
  const opensLists = path !== '' || startsWithList(input.head);
  const pieces: Buffer[] = [];
  const containers: Container[] = [];
  let skipping: 'record' | 'rest' | undefined;
  let isOpened = false;
  let isLast = false;
  let size = 0;
  let unfinishedSize = 0;
  let count = 0;
  let release: (() => void) | undefined;

  /** Nothing closes a number, so the byte after it must have arrived. A line that only starts as JSON is not JSON. */
  function checkEnd(bytes: Buffer, start: number): number {
    const end = skipValue(bytes, start);
    const next = skipSpace(bytes, end);
    if (next === bytes.length - 1 ? !isLast : containers.length === 0 && !bytes.subarray(end, next).includes(LF))
      throw new Malformed('more follows on its line', next);
    return end;
  }

  function readRecord(bytes: Buffer, start: number, keyStart?: number): number {
    if (bytes[start] !== OPEN_BRACE) checkEnd(bytes, start);
    const end = read(bytes, start, keyStart);
    count++;
    return end;
  }

  function enter(bytes: Buffer, at: number, rest: string): number {
    const first = bytes[at];
    if (first === OPEN_BRACKET ? !opensLists : rest === '') {
      const isAbsent = path !== '' && isNull(bytes, at);
      const end = isAbsent ? checkEnd(bytes, at) : readRecord(bytes, at);
      isOpened ||= path !== '';
      return end;
    }
    if (first !== OPEN_BRACKET && first !== OPEN_BRACE) return checkEnd(bytes, at);
    if (containers.length > MAX_DEPTH) throw new TooDeep();
    containers.push({ closing: first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET, path: rest, isEmpty: true });
    isOpened ||= rest === '' || rest === '*';
    return at + 1;
  }

  function enterItem(bytes: Buffer, at: number, rest: string): number {
    if (rest !== INNER_LISTS) return enter(bytes, at, rest);
    return bytes[at] === OPEN_BRACKET ? enter(bytes, at, '') : checkEnd(bytes, at);
  }

  function readMember(bytes: Buffer, start: number, rest: string): number {
    const keyEnd = skipString(bytes, start);
    const at = skipColon(bytes, keyEnd);
    if (rest === '*') return readRecord(bytes, at, start);
    const key = stringAt(bytes, start, keyEnd);
    return `${rest}.`.startsWith(`${key}.`) ? enter(bytes, at, rest.slice(key.length + 1)) : checkEnd(bytes, at);
  }

  /** Takes one record or mark. The state changes only when all of that has arrived. */
  function step(bytes: Buffer, start: number): number {
    if (containers.length > 0) return stepInside(bytes, start, containers.at(-1)!);
    if (bytes[start] === BOM[0] && BOM.equals(bytes.subarray(start, start + BOM.length))) return start + BOM.length;
    return bytes[start] === COMMA ? start + 1 : enter(bytes, start, path);
  }

  function stepInside(bytes: Buffer, start: number, container: Container): number {
    const { closing, path: rest } = container;
    const at = container.isEmpty ? start : skipComma(bytes, start, closing);
    if (bytes[at] === closing) {
      if (at > start && rest === '') throw new Malformed('a trailing comma promises a record that is missing', at);
      containers.pop();
      return at + 1;
    }
    const descend = closing === CLOSE_BRACE ? readMember : rest === '' ? undefined : enterItem;
    const end = descend ? descend(bytes, at, rest) : readRecord(bytes, at);
    container.isEmpty = false;
    return end;
  }

  /** Inside a list, nothing shows where the next record starts. */
  function reject(problem: string): void {
    const cause = `in record ${++count}, ${problem}`;
    skipping = containers.length > 0 ? 'rest' : 'record';
    if (skipping === 'record') return writer.addInvalid(cause);
    if (options.invalid) return writer.addInvalid(`${cause}, so all that follows counts as one record`);
    const hint = 'Correct it, pass invalid: "skip" for the records before that, or format: "lines" for its text.';
    throw new ToolError('CorruptObject', `${input.label} is not valid JSON: ${cause}.`, hint);
  }

  /** Gives the index of the first byte that is still needed. */
  function consume(bytes: Buffer): number {
    const end = bytes.length - 1;
    // In JSON Lines, trying the unfinished last line would only cost an exception.
    const stop = isLast || containers.length > 0 || count === 0 ? end : bytes.lastIndexOf(LF) + 1 || end;
    for (let at = 0; skipping !== 'rest'; ) {
      const start = skipping ? nextRecord(bytes, at) : at;
      if (start === undefined) return Math.max(end - 1, 0);
      skipping = undefined;
      try {
        for (at = skipSpace(bytes, start); at < stop; ) at = skipSpace(bytes, step(bytes, at));
        return at;
      } catch (error) {
        if (error instanceof TooDeep) {
          const message = `${input.label} is nested too deeply to be a table: more than ${MAX_DEPTH} levels.`;
          throw new ToolError('Unsupported', message, 'Read it with s3_read_object.');
        }
        if (!(error instanceof Malformed)) throw error;
        if (error.at === end && !isLast) return at;
        reject(problemOf(error, bytes));
      }
    }
    return end;
  }

  function consumePieces(): void {
    const bytes = Buffer.concat([...pieces.splice(0), END]);
    const unfinished = bytes.subarray(consume(bytes), -1);
    if (repaired.has(bytes))
      notes.add('Half of a surrogate pair, as text cut inside an emoji has, was read as U+FFFD.', input.key);
    pieces.push(unfinished);
    size = unfinishedSize = unfinished.length;
    if (size > MAX_JSON_RECORD_SIZE)
      throw tooLarge(input, MAX_JSON_RECORD_SIZE, 'one JSON record; member can name the list of rows inside it');
  }

  try {
    return await copyText<RecordsCopy>(input, {
      canStop: () => writer.count > 0,
      async write(bytes) {
        pieces.push(bytes);
        size += bytes.length;
        if (size > LARGE_RECORD_SIZE)
          release ??= await reserveMemory(input.content.source, Math.min(LARGE_RECORD_MEMORY, memoryBudget()));
        // A long record is read again only when twice as much of it is there.
        if (size > Math.min(2 * unfinishedSize, MAX_JSON_RECORD_SIZE)) consumePieces();
        await writer.drain();
      },
      async finish(isWhole) {
        isLast = isWhole;
        if (isWhole) consumePieces();
        if (isWhole && !skipping && containers.length > 0) reject('the text is cut off, and its list is not closed');
        return { rows: await writer.finish(isWhole), isOpened };
      },
    });
  } finally {
    release?.();
  }
}
