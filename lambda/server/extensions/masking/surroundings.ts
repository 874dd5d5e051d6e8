// An excerpt can begin inside a secret or far below its name, so the text around it is read too.
import { mapAll } from '../../../core/concurrency.ts';
import { ignoring, ToolError } from '../../../core/errors.ts';
import { MB } from '../../../core/limits.ts';
import { extendScanLimit } from '../../../core/scan-budget.ts';
import type { RunningTool } from '../../../core/tool.ts';
import { readObject } from '../../../tools/read/read-object.ts';
import { findSecretHeader, type SecretHeader, START_LENGTH } from './cells.ts';
import { hasDistantRows, MAX_DOCUMENT_LENGTH } from './distant-rows.ts';
import { MAX_GAP_LINES } from './inner-tables.ts';
import type { SecretSpan } from './spans.ts';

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

async function startOf(read: TextReader): Promise<string | undefined> {
  const start = await read({ start_line: 1 });
  const isShort = start === undefined || start.length < START_LENGTH / 4;
  return !isShort && hasDistantRows(start) ? read({ start_line: 1, max_bytes: MAX_DOCUMENT_LENGTH }) : start;
}

/** The start of a text, as far as these excerpts of it need that. Nothing if it cannot be read. */
export async function startFor(excerpts: string[], read: TextReader): Promise<string | undefined> {
  if (excerpts.some((text) => IN_TABLE.test(text))) return read({ start_line: 1, max_bytes: MAX_DOCUMENT_LENGTH });
  return excerpts.some((text) => NEEDS_START.test(text)) ? startOf(read) : '';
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

/** Whether the text starts in a document's table whose first row is not among the lines before it. */
export function lacksHeader(text: string, before: string | undefined, start: string): boolean {
  return text.startsWith('| ') && (before === undefined || !(start.startsWith(before) || /^[^|]/m.test(before)));
}

/** Where a text's header cannot be had, no cell can be shown to be harmless. */
export const everything = (text: string): SecretSpan[] => [{ start: 0, end: text.length, kind: 'secret' }];

/** A file that may have its rows far from their names. */
const isDump = (key: string): boolean => /\.(json|jsonl|ndjson|sql)(\.(gz|zst|br|bz2|xz))?$/i.test(key);

/** The headers of a query's first files, if its arguments or the files' shape keep those from naming the columns. */
export async function skippedHeaders(tool: RunningTool, columns: readonly string[] = []): Promise<SecretHeader[]> {
  const { bucket, key, prefix, member, sheet, format, header_row } = tool.input as Record<string, string | undefined>;
  const isSkipped = format === 'lines' || header_row !== undefined;
  const mayBeDump =
    member !== undefined ||
    key?.includes('.sql') ||
    columns.some((name) => /^(column(s|\d+)|fields|headers?|values)$/.test(name));
  if (bucket === undefined || !(isSkipped || mayBeDump)) return [];
  const listing = key ? undefined : tool.context.s3.listObjects({ bucket, prefix, maxKeys: READS_AT_ONCE });
  const listed = (await listing?.catch(ignoring()))?.entries.map((entry) => entry.key) ?? [];
  // Most folders that are taken as lines hold logs, which are not worth a read each.
  const chosen = key ? [key] : listed.filter((each) => format !== 'lines' || /\.([ctp]sv|sql)\b/i.test(each));
  const keys = chosen.filter((each) => isSkipped || isDump(each));
  const starts = await mapAll(keys, READS_AT_ONCE, (each) =>
    startOf(textReader(tool, { bucket, key: each, member: isDump(each) ? undefined : (member ?? sheet) })),
  );
  return starts.flatMap((start) => findSecretHeader(start ?? '') ?? []);
}
