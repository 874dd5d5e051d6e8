import { ignoring, ToolError } from './errors.ts';
import { describeKey } from './keys.ts';
import type {
  HeadRequest,
  ListEntry,
  ListRequest,
  ObjectInfo,
  ObjectRef,
  ObjectSummary,
  PutRequest,
  S3Client,
} from './s3-client.ts';

export function isObject(entry: ListEntry): entry is ObjectSummary {
  return !('isPrefix' in entry);
}

/** Some gateways weaken an ETag or drop its quotes. */
export function bareEtag(etag: string): string {
  return etag.replace(/^W\/|"/g, '');
}

/** A listing page by page. A page is fetched only when the one before it has been used. */
export async function* listPages(s3: S3Client, request: ListRequest): AsyncGenerator<ListEntry[]> {
  for (let { startAfter } = request; ; ) {
    const { entries, isTruncated } = await s3.listObjects({ ...request, startAfter });
    if (entries.length > 0) yield entries;
    if (!isTruncated) return;
    startAfter = entries.at(-1)?.key;
  }
}

/** An object's metadata, or nothing when there is no such key. */
export function findObject(s3: S3Client, request: HeadRequest): Promise<ObjectInfo | undefined> {
  return s3.getObjectMetadata(request).catch(ignoring('NoSuchKey'));
}

/** Collects a body, and stops reading it after `limit` bytes. */
export async function readBytes(body: AsyncIterable<Buffer>, limit = Infinity): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(chunks, Math.min(size, limit));
}

const PLACEHOLDER_TYPE = 'application/x-mcp-s3-moved';
const PLACEHOLDER_TEXT = 'This object was moved. Repeat the move, or delete this placeholder.\n';
export const PLACEHOLDER_SIZE = PLACEHOLDER_TEXT.length;

/**
 * Where a store ignores conditions on a delete, a move or an exact delete first puts this, with a condition.
 * Writers refuse a key that holds a placeholder, so the delete that follows cannot take their work.
 */
export function placeholderFor(copyEtag: string): Pick<PutRequest, 'body' | 'headers' | 'metadata'> {
  const metadata = { 'copy-etag': bareEtag(copyEtag) };
  return { body: Buffer.from(PLACEHOLDER_TEXT), headers: { contentType: PLACEHOLDER_TYPE }, metadata };
}

/** @param copyEtag Only the placeholder of the move whose copy has this ETag. */
export function isPlaceholder({ size, headers, metadata }: ObjectInfo, copyEtag?: string): boolean {
  if (headers.contentType !== PLACEHOLDER_TYPE || size !== PLACEHOLDER_SIZE) return false;
  return copyEtag === undefined || metadata['copy-etag'] === bareEtag(copyEtag);
}

export function wasMoved(object: ObjectRef, code: 'NoSuchKey' | 'PreconditionFailed'): ToolError {
  const message = `${describeKey(object)} is being moved or deleted, and holds only a placeholder until that is finished.`;
  return new ToolError(code, message, 'Try again shortly. If it stays, repeat the move or delete the key.');
}
