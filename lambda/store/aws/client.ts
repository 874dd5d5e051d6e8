import type { ObjectAttributes, S3Client, StreamRequest, WriteResult } from '../../core/s3-client.ts';
import { encryptionFor } from './attributes.ts';
import {
  getObjectChecksums,
  getObjectTags,
  hasAnnotations,
  hasGrants,
  putObjectTags,
  restoreObject,
} from './details.ts';
import { listBuckets, listObjects } from './listing.ts';
import { presignGetUrl, presignPutUrl } from './presign.ts';
import { getObject, getObjectMetadata } from './reads.ts';
import { openStore, type S3ClientOptions } from './store.ts';
import { copyObject, deleteObject, deleteObjects, putBytes } from './writes.ts';

/** A connection to S3 or a compatible store. Make it once and share it: it holds sockets and credentials. */
export function createS3Client(options: S3ClientOptions = {}): S3Client {
  const store = openStore(options);
  const encrypted = <Request extends ObjectAttributes>(request: Request): Request => ({
    ...request,
    encryption: encryptionFor(options.encryption, request.encryption),
  });
  const putStream = async (request: StreamRequest, size?: number): Promise<WriteResult> =>
    (await import('./multipart.ts')).uploadStream(store, encrypted(request), size);
  return {
    connectionName: options.connectionName ?? 'default',
    region: store.region,
    endpoint: options.endpoint,
    listBuckets: (request) => listBuckets(store, request),
    listObjects: (request) => listObjects(store, request),
    listObjectVersions: async (request) => (await import('./versions.ts')).listObjectVersions(store, request),
    getObject: (request) => getObject(store, request),
    getObjectMetadata: (request) => getObjectMetadata(store, request),
    getObjectTags: (request) => getObjectTags(store, request),
    getObjectChecksums: (request) => getObjectChecksums(store, request),
    putObject: ({ body, ...request }) =>
      'chunks' in body
        ? putStream({ ...request, chunks: body.chunks }, body.size)
        : putBytes(store, encrypted(request), body),
    putStream: (request) => putStream(request),
    putObjectTags: (request) => putObjectTags(store, request),
    restoreObject: (request) => restoreObject(store, request),
    copyObject: (request) =>
      copyObject(
        store,
        encrypted({ ...request, encryption: request.attributes?.encryption ?? request.encryption }),
        options,
      ),
    hasAnnotations: (request) => hasAnnotations(store, request),
    hasGrants: (request) => hasGrants(store, request),
    deleteObject: (request) => deleteObject(store, request),
    deleteObjects: (request) => deleteObjects(store, request),
    getBucketVersioning: async (request) => (await import('./versions.ts')).getBucketVersioning(store, request),
    honoursConditions: (on) => store.honoursConditions(on),
    presignGetUrl: (request) => presignGetUrl(store, request),
    presignPutUrl: (request) => presignPutUrl(store, request, options),
    close: () => store.close(),
  };
}
