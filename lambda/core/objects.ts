import { hasCode, ToolError } from './errors.ts';
import { describeKey } from './keys.ts';
import { perObject } from './lazy.ts';
import type {
  CompleteS3Client,
  ConditionalWrite,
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
export async function findObject(s3: S3Client, request: HeadRequest): Promise<ObjectInfo | undefined> {
  try {
    return await s3.getObjectMetadata(request);
  } catch (error) {
    if (hasCode(error, 'NoSuchKey')) return undefined;
    throw error;
  }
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

/** Fills in what a user's own client may lack, once for each client. */
export const completeClient = perObject((s3: S3Client): CompleteS3Client => {
  const lacks = (name: keyof S3Client) => async (): Promise<never> => {
    const hint = 'Use another connection, or ask the operator to add that method to its S3Client.';
    throw new ToolError('Unsupported', `This connection's client has no ${name}.`, hint);
  };
  const honours = (on: ConditionalWrite): boolean => s3.honoursConditions?.(on) ?? false;
  const fallbacks: Partial<CompleteS3Client> = {
    putStream: lacks('putStream'),
    putObjectTags: lacks('putObjectTags'),
    restoreObject: lacks('restoreObject'),
    getBucketVersioning: lacks('getBucketVersioning'),
    // A batch that confirms no key leaves each to a delete of its own.
    deleteObjects: async () => [],
    hasAnnotations: async () => false,
    hasGrants: async () => false,
    capabilities: {
      get conditionalPut() {
        return honours('put');
      },
      get conditionalCopy() {
        return honours('copy');
      },
      get conditionalDelete() {
        return honours('delete');
      },
    },
  };
  // The client may be an instance of a class with private fields, so its methods must run on the client itself.
  return new Proxy(fallbacks, {
    get(_, name) {
      const own: unknown = name === 'capabilities' ? undefined : Reflect.get(s3, name);
      return typeof own === 'function' ? own.bind(s3) : (own ?? Reflect.get(fallbacks, name));
    },
  }) as CompleteS3Client;
});
