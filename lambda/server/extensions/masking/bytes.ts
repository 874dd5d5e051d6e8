// A window of stored bytes. Plain text is masked in place. In any other bytes a mask cannot be set, so they are refused.
import { StringDecoder } from 'node:string_decoder';
import { KB } from '../../../core/limits.ts';
import { readBytes } from '../../../core/objects.ts';
import { ScanLimitError } from '../../../core/scan-budget.ts';
import type { RunningTool, ToolResult } from '../../../core/tool.ts';
import { findSecretHeader } from './cells.ts';
import { START_LENGTH } from './distant-rows.ts';
import { distantHeader } from './distant-secrets.ts';
import { MARGIN } from './inner-tables.ts';
import { NAME_PART } from './names.ts';
import { SHAPE_PART } from './shapes.ts';
import { applyMasks, countMarks } from './spans.ts';
import { secretsAmid } from './text.ts';

/** A file's signature fits in this many bytes, and a secret with its name does not. */
const SIGNATURE_SIZE = 8;
/** These can be all ASCII and still encode their text: a PDF, RTF, a notebook, and mail in parts or with an encoded body. */
export const ENCODES_TEXT =
  /^\W{0,8}%PDF-|^\{(?:\\rtf|\s*"cells":)|^content-(?:type: multipart\/|transfer-encoding: (?:base64|quoted))/im;

export interface ByteWindow {
  bucket: string;
  key: string;
  etag: string;
  version_id?: string;
  size: number;
  last_modified: string;
  offset: number;
  content: string;
  is_base64: boolean;
}

export async function maskWindow(result: ToolResult, { context }: RunningTool): Promise<ToolResult> {
  const window = result as unknown as ByteWindow;
  const { bucket, key, etag, version_id: versionId, size, offset, content, is_base64 } = window;
  if (content === '') return {};
  const bytes = Buffer.from(content, is_base64 ? 'base64' : 'utf8');
  // Latin-1 has one character for each byte, so it keeps any charset that extends ASCII as it is.
  const charset = is_base64 ? 'latin1' : 'utf8';
  const text = is_base64 ? bytes.toString(charset) : content;

  const request = { bucket, key, versionId, ifMatch: etag, outsideScanLimit: true };

  async function fetchBytes(start: number, end: number): Promise<Buffer> {
    if (start >= end) return Buffer.alloc(0);
    return readBytes((await context.s3.getObject({ ...request, range: { start, end } })).body);
  }

  async function* textUpTo(end: number): AsyncGenerator<string> {
    if (offset > context.limits.maxScanSize) throw new ScanLimitError({ label: key }, context.limits.maxScanSize);
    const decoder = new StringDecoder(charset);
    const { body } = await context.s3.getObject({ ...request, range: { start: 0, end } });
    for await (const chunk of body) yield decoder.write(chunk);
  }

  const end = offset + bytes.length;
  const isNearStart = offset <= START_LENGTH;
  // Only what has begun in the window, or just before it, can go on after it.
  const tail = text.slice(-KB);
  const mayGoOn = offset > 0 || NAME_PART.test(tail) || SHAPE_PART.test(tail) || findSecretHeader(text) !== undefined;
  const [start, before, after] = await Promise.all([
    isNearStart ? undefined : fetchBytes(0, START_LENGTH),
    fetchBytes(isNearStart ? 0 : offset - MARGIN, offset),
    fetchBytes(end, mayGoOn ? Math.min(size, end + MARGIN) : end),
  ]);
  const head = start ?? (offset > 0 ? Buffer.concat([before, bytes]) : bytes);
  if (end > SIGNATURE_SIZE && (is_base64 || head.includes(0) || ENCODES_TEXT.test(head.toString('latin1', 0, 8 * KB))))
    await (await import('./packed.ts')).refuseHiddenSecrets(window, head, context);

  const lines = before.toString(charset);
  const around = { before: start ? `…${lines}`.replace(/^.*\n/, '') : lines, after: after.toString(charset) };
  const top = start?.toString(charset);
  const shown = [around.before + text + around.after];
  const distant = top && (await distantHeader(top, shown, textUpTo(Math.min(size, end + MARGIN)), context));
  const spans = secretsAmid(text, {
    ...around,
    headers: top ? [findSecretHeader(top), distant || undefined] : undefined,
  });
  const masked = applyMasks(text, spans);
  if (!is_base64) return { content: masked };
  return {
    content: Buffer.from(masked, charset).toString('base64'),
    masked_count: countMarks(masked) - countMarks(text),
  };
}
