// Compressed files, documents, archives and UTF-16: bytes that hand out a secret without showing it.
import type { RunContext } from '../../../core/context.ts';
import { hasCode, ToolError } from '../../../core/errors.ts';
import { describeKey } from '../../../core/keys.ts';
import { MB } from '../../../core/limits.ts';
import { extendScanLimit } from '../../../core/scan-budget.ts';
import { DOWNLOAD_HINT } from '../../../formats/bytes/failures.ts';
import { openObject } from '../../../formats/bytes/object-source.ts';
import { memorySource } from '../../../formats/bytes/source.ts';
import { type Content, openContent } from '../../../formats/content.ts';
import type { Text } from '../../../formats/text/text.ts';
import { unicodeOf } from '../../../formats/text/unicode.ts';
import { walk } from '../../../formats/walk.ts';
import type { ByteWindow } from './bytes.ts';
import { findSecretHeader, type SecretHeader } from './cells.ts';
import { rowScanner } from './distant-rows.ts';
import { leadIn } from './inner-tables.ts';
import { findSecrets } from './text.ts';

/** An object's text is searched in pieces of this size. */
const PIECE_SIZE = MB;
const MAX_REMEMBERED = 100;

/** Objects that were searched to their end, so that each further window need not search them again. */
const withoutSecrets = new Set<string>();

async function* piecesOf(text: Text): AsyncGenerator<string> {
  let held = '';
  for await (const { bytes } of text.read()) {
    held += bytes.toString();
    if (held.length < PIECE_SIZE) continue;
    yield held;
    held = '';
  }
  yield held;
}

async function holdsSecret(file: Content, context: RunContext): Promise<boolean> {
  for await (const visit of walk(file, { context })) {
    // A link in an archive has no bytes, and a picture no text.
    const isFile = (visit.member?.kind ?? 'file') === 'file';
    if (isFile && (visit.member?.size === 0 || (await visit.content()).format === 'image')) continue;
    const text = (await visit.document()).text?.();
    let headers: (SecretHeader | undefined)[] | undefined;
    let before = '';
    let scanRows: ReturnType<typeof rowScanner> | undefined;
    for await (const piece of text ? piecesOf(text) : []) {
      context.wrapUp.throwIfAborted();
      headers ??= [findSecretHeader(piece)];
      scanRows ??= rowScanner(piece);
      if (findSecrets(before + piece, headers).length > 0 || scanRows(piece).length > 0) return true;
      before = leadIn(before + piece);
    }
    if (scanRows?.().length) return true;
  }
  return false;
}

async function hidesSecret(window: ByteWindow, start: Buffer, context: RunContext): Promise<boolean> {
  const { bucket, key, etag, version_id: versionId, size } = window;
  const origin = { name: key, label: describeKey(window), signal: context.signal };
  const whole = start.length === size && (await openContent(memorySource(origin, start)));
  // Bytes without a signature may be brotli, which only the object's headers tell.
  const isKnown = whole && (whole.compression.length > 0 || !['text', 'binary'].includes(whole.format));
  const content = isKnown
    ? whole
    : await openContent(await openObject(context, { bucket, key, versionId, etag }, { window: start.length }));
  const isWide = /^utf-(16|32)/.test(unicodeOf(content.head) ?? '');
  const isPlain = content.compression.length === 0 && content.format === 'text' && !isWide;
  return !isPlain && holdsSecret(content, context);
}

/**
 * Refuses an object that holds a secret, or that this call cannot search to its end.
 * @param start The object's first bytes, which may be all of it.
 */
export async function refuseHiddenSecrets(window: ByteWindow, start: Buffer, context: RunContext): Promise<void> {
  const { bucket, key, etag, size, last_modified } = window;
  const id = JSON.stringify([context.tenant, context.connectionName, bucket, key, etag, size, last_modified]);
  if (withoutSecrets.has(id)) return;
  // A get of a small object works however low the scan limit is.
  extendScanLimit(context, 8 * MB);

  const isHiding = await hidesSecret(window, start, context).catch((error: unknown) => {
    if (!hasCode(error, 'CorruptObject', 'Unsupported', 'InvalidArgument', 'EntityTooLarge', 'Timeout')) throw error;
    const message = `${describeKey(window)} cannot be searched for secrets to its end, so its stored bytes are not shown. ${error.message}`;
    throw new ToolError('Unsupported', message, `Read it with s3_read_object. ${DOWNLOAD_HINT}`);
  });
  if (isHiding) {
    const message = `${describeKey(window)} holds a secret, which cannot be masked in its stored bytes.`;
    throw new ToolError(
      'Unsupported',
      message,
      'Read it with s3_read_object, without encoding. To duplicate it, use s3_copy_object.',
    );
  }
  if (withoutSecrets.size === MAX_REMEMBERED) withoutSecrets.clear();
  withoutSecrets.add(id);
}
