// An excerpt can begin inside a secret or far below its name, so the text around it is read too.
import { ToolError } from '../../../core/errors.ts';
import { MB } from '../../../core/limits.ts';
import { extendScanLimit, ScanLimitError } from '../../../core/scan-budget.ts';
import type { RunningTool } from '../../../core/tool.ts';
import { readObject, type ViewRequest } from '../../../tools/read/read-object.ts';
import { START_LENGTH } from './distant-rows.ts';
import { MARGIN, MAX_GAP_LINES } from './inner-tables.ts';
import type { SecretSpan } from './spans.ts';

/** How much of a document is read to find the header of a table in it. */
export const MAX_DOCUMENT_LENGTH = 16 * MB;
export const MARGIN_LINES = 250;
export const READS_AT_ONCE = 16;

/** A line that is no JSON object and has a delimiter, or is one word, may be a row of a table. An indented one has a parent. */
const NEEDS_START =
  // oxlint-disable-next-line no-control-regex
  /^(?!\s*\[?\s*\{\s*").*[,;\t|\x01]|\[\[|^\S+\r?$|^ +(?:[^\s"]|"[^"]*"\r?$)|\S {2}|<t[dh]\b|^ *"?\w*value"? ?[:=]/im;
/** A first line of this form may belong to a name in the line before it. */
export const IS_VALUE = /^\W*\w*value\W? ?[:=>]/i;
/** The text starts in a document's table, or in the gap between two pages of one. */
export const IN_TABLE = new RegExp(`^(?:.*\\r?\\n){0,${MAX_GAP_LINES}}\\| `);

/** Reads part of one text as s3_read_object does, up to `max_bytes`. It gives nothing where that fails. */
export type TextReader = (part: { max_bytes?: number; [name: string]: unknown }) => Promise<string | undefined>;

/** @param text The arguments of s3_read_object that choose the text. */
export function textReader({ context }: RunningTool, text: object, connection?: unknown): TextReader {
  const s3 = context.connection(connection as string | undefined);
  const reading = {
    ...context,
    s3,
    limits: { ...context.limits, maxGetSize: MB },
    replyLimit: MB,
    wrapUp: context.signal,
  };
  return async ({ max_bytes = START_LENGTH, ...part }) => {
    const input = { ...text, ...part, max_bytes } as Parameters<typeof readObject.run>[0];
    let read = '';
    try {
      do {
        extendScanLimit(context, 2 * START_LENGTH);
        const page = await readObject.run(input, reading);
        read += page.text ?? '';
        input.continuation_token = page.next_continuation_token;
      } while (input.continuation_token && read.length + MB < max_bytes);
      return read;
    } catch (error) {
      if (error instanceof ToolError) return undefined;
      throw error;
    }
  };
}

/** How far an excerpt lies into its text, at most. Without either, it may lie at the end. */
interface Reach {
  lines?: number | undefined;
  length?: number | undefined;
}

/** One text from its start, as far as `reach`. It may fetch as much again as the call itself. */
export async function* textUpTo(
  { context }: RunningTool,
  text: object,
  { lines = Infinity, length = Infinity }: Reach,
  connection?: unknown,
): AsyncGenerator<string> {
  const { openText } = await import('../../../tools/read/member.ts');
  const { maxScanSize } = context.limits;
  const reading = { ...context, s3: context.connection(connection as string | undefined) };
  extendScanLimit(context, maxScanSize);
  const { source, pieces } = await openText(text as ViewRequest, reading);
  if (Math.min(lines, length) === Infinity && source.size > maxScanSize) throw new ScanLimitError(source, maxScanSize);
  let lineCount = 0;
  let size = 0;
  for await (const { bytes } of pieces) {
    yield bytes.toString();
    for (let at = bytes.indexOf(0x0a); at >= 0; at = bytes.indexOf(0x0a, at + 1)) lineCount++;
    size += bytes.length;
    if (lineCount >= lines || size >= length) return;
  }
}

/** The start of a text, as far as these excerpts of it need that. Nothing if it cannot be read. */
export async function startFor(excerpts: string[], read: TextReader): Promise<string | undefined> {
  if (excerpts.some((text) => IN_TABLE.test(text))) return read({ start_line: 1, max_bytes: MAX_DOCUMENT_LENGTH });
  return excerpts.some((text) => NEEDS_START.test(text)) ? read({ start_line: 1 }) : '';
}

/** The lines before a line: from the start of the text if that holds them, and otherwise only if `isNeeded`. */
export async function linesBefore(
  lineNumber: number,
  start: string,
  read: TextReader,
  isNeeded: boolean,
): Promise<string | undefined> {
  const known = start.split('\n', lineNumber);
  if (known.length === lineNumber) return known.with(-1, '').join('\n');
  if (!isNeeded) return undefined;
  const first = Math.max(1, lineNumber - MARGIN_LINES);
  const lines = await read({ start_line: first, max_lines: lineNumber - first, max_bytes: MB });
  return lines?.split('\n').length === lineNumber - first + 1 ? lines : undefined;
}

/** The lines after a line, as far as the start of the text holds them. A value may be called a secret only there. */
export function linesAfter(lineNumber: number, start: string): string {
  return start
    .split('\n', lineNumber + MARGIN_LINES)
    .slice(lineNumber)
    .join('\n')
    .slice(0, MARGIN);
}

/** Whether the text starts in a document's table whose first row is not among the lines before it. */
export function lacksHeader(text: string, before: string | undefined, start: string): boolean {
  return text.startsWith('| ') && (before === undefined || !(start.startsWith(before) || /^[^|]/m.test(before)));
}

/** Where a text's header cannot be had, no cell can be shown to be harmless. */
export const everything = (text: string): SecretSpan[] => [{ start: 0, end: text.length, kind: 'secret' }];
