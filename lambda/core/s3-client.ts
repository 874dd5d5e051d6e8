import type { Action, Grant } from './access.ts';

export interface Cancellable {
  signal?: AbortSignal | undefined;
  /** When the call ends, in milliseconds since the epoch. A request that keeps failing is given up before then. */
  deadline?: number | undefined;
}

export interface ObjectRef {
  bucket: string;
  key: string;
  versionId?: string | undefined;
}

export interface Bucket {
  name: string;
  creationDate?: Date | undefined;
}

export interface ObjectSummary {
  key: string;
  size: number;
  lastModified: Date;
  /** With its quotes, as S3 gives it. */
  etag: string;
  storageClass: string;
}

export interface CommonPrefix {
  /** The prefix, ending in the delimiter. */
  key: string;
  isPrefix: true;
}

export type ListEntry = ObjectSummary | CommonPrefix;

export interface ListRequest extends Cancellable {
  bucket: string;
  prefix?: string | undefined;
  delimiter?: string | undefined;
  /** Only entries that sort after this. To get the next page, pass the key of the last entry. */
  startAfter?: string | undefined;
  /** @default 1000, which is also the most */
  maxKeys?: number | undefined;
}

export interface ListPage {
  /** Objects and common prefixes together, in key order. */
  entries: ListEntry[];
  /** More may follow. A truncated page can be short, but is never empty. */
  isTruncated: boolean;
}

export interface ObjectVersion {
  key: string;
  /** `null`, as text, for an object that was written while versioning was off. */
  versionId: string;
  isLatest: boolean;
  /** A delete marker has size 0 and an empty ETag. */
  isDeleteMarker: boolean;
  size: number;
  lastModified: Date;
  etag: string;
}

export interface VersionListRequest extends Cancellable {
  bucket: string;
  prefix?: string | undefined;
  /** Only what follows this version, or without a `versionId` this key. For the next page, pass the last entry. */
  startAfter?: { key: string; versionId?: string | undefined } | undefined;
  /** @default 1000, which is also the most */
  maxKeys?: number | undefined;
}

export interface VersionPage {
  /** In key order, and newest first within a key. */
  versions: ObjectVersion[];
  /** More may follow. A truncated page can be short, but is never empty. */
  isTruncated: boolean;
}

/** The HTTP headers that are stored with an object. */
export interface ContentHeaders {
  contentType?: string | undefined;
  cacheControl?: string | undefined;
  contentEncoding?: string | undefined;
  contentDisposition?: string | undefined;
  contentLanguage?: string | undefined;
  expires?: string | undefined;
  websiteRedirectLocation?: string | undefined;
}

export interface Encryption {
  algorithm: string;
  kmsKeyId?: string | undefined;
  bucketKeyEnabled?: boolean | undefined;
}

/** Object Lock's settings on one version. */
export interface ObjectLock {
  mode?: string | undefined;
  retainUntil?: Date | undefined;
  hasLegalHold?: boolean | undefined;
}

/** What a write can set besides the bytes. */
export interface ObjectAttributes {
  headers?: ContentHeaders | undefined;
  /** User metadata as plain text: the adapter encodes what a header cannot carry. */
  metadata?: Record<string, string> | undefined;
  storageClass?: string | undefined;
  encryption?: Encryption | undefined;
  lock?: ObjectLock | undefined;
}

export interface ObjectInfo extends ObjectSummary {
  versionId?: string | undefined;
  headers: ContentHeaders;
  metadata: Record<string, string>;
  encryption?: Encryption | undefined;
  /** Absent when no lock is in force, or the credentials may not see it. */
  lock?: ObjectLock | undefined;
  /** Absent when the store did not say. */
  tagCount?: number | undefined;
  /** Set for an object that can be read only after a restore. */
  archive?: { state: 'archived' | 'restoring' | 'restored'; expiresAt?: Date | undefined } | undefined;
}

export interface HeadRequest extends ObjectRef, Cancellable {
  ifMatch?: string | undefined;
  /** Saves the request that tells a missing bucket from a missing key. */
  bucketExists?: boolean | undefined;
}

/** From `start` up to but not including `end`, or the last `suffix` bytes. Both are cut to the object's size. */
export type ByteRange = { start: number; end?: number | undefined } | { suffix: number };

export interface GetRequest extends ObjectRef, Cancellable {
  ifMatch?: string | undefined;
  range?: ByteRange | undefined;
  /** The body is bounded by another limit, as that of a copy or an edit is, and does not count as scanned. */
  outsideScanLimit?: boolean | undefined;
}

export interface ObjectContent {
  /** Describes the whole object, whatever the range. */
  info: ObjectInfo;
  /** Where in the object the body starts. */
  offset: number;
  /** How many bytes the body yields; none for a range past the end. A shorter body throws. */
  length: number;
  /** Leaving the loop early releases the connection. */
  body: AsyncIterable<Buffer>;
  /** Releases a body that will not be read. Safe to call at any time. */
  close(): void;
}

export interface WriteConditions {
  /** Write only if the key holds the object with this ETag. */
  ifMatch?: string | undefined;
  /** Write only if the key holds no object. */
  ifAbsent?: boolean | undefined;
}

/** Content that is too large to hold in memory. It is uploaded in parts, and a failed upload is aborted. */
export interface StreamedBody {
  size: number;
  chunks: AsyncIterable<Buffer>;
}

export interface PutRequest extends ObjectAttributes, WriteConditions, Cancellable {
  bucket: string;
  key: string;
  body: Uint8Array | StreamedBody;
  tags?: Record<string, string> | undefined;
}

/** An upload whose size is not known ahead. If `chunks` throws, nothing is stored. */
export interface StreamRequest extends Omit<PutRequest, 'body'> {
  chunks: AsyncIterable<Buffer>;
}

export interface CopyRequest extends WriteConditions, Cancellable {
  source: ObjectRef;
  /** Copy only if the source has this ETag. */
  sourceIfMatch?: string | undefined;
  bucket: string;
  key: string;
  /** Replaces the source's attributes, all of them. Tags are kept. */
  attributes?: ObjectAttributes | undefined;
  /** Unless set here or in `attributes`, the copy gets the bucket's default, not the source's. */
  storageClass?: string | undefined;
  /** Unless set here or in `attributes`, the copy gets the bucket's default, not the source's. */
  encryption?: Encryption | undefined;
  /** The source's size, by which a large object is copied in parts. One request can copy 5 GB at most. */
  size?: number | undefined;
  /** Copy in parts whatever the size. Some stores honour a condition only then. */
  inParts?: boolean | undefined;
  /** A copy in parts uses another number of parts than this ETag shows, where the size allows that. */
  unlikeEtag?: string | undefined;
}

export interface WriteResult {
  etag: string;
  versionId?: string | undefined;
  lastModified?: Date | undefined;
  /** By the store's clock, a time that the object's Last-Modified is not after. An upload's answer has only this. */
  writtenBy?: Date | undefined;
}

/** Has no version: a delete never destroys one. */
export interface DeleteRequest extends Cancellable {
  bucket: string;
  key: string;
  ifMatch?: string | undefined;
}

export interface BatchDeleteRequest extends Cancellable {
  bucket: string;
  /** At most 1,000. */
  objects: { key: string; ifMatch?: string | undefined }[];
}

export interface TagsRequest extends ObjectRef, Cancellable {
  /** Replaces all of the object's tags. */
  tags: Record<string, string>;
}

export interface RestoreRequest extends ObjectRef, Cancellable {
  /** How long the restored copy lasts. Absent for Intelligent-Tiering, where the object itself comes back. */
  days?: number | undefined;
}

export type Versioning = 'enabled' | 'suspended' | 'off';

export type ConditionalWrite = 'put' | 'copy' | 'delete';

/** Which requests the store is known to honour a condition on. Its first answer settles that. */
export interface Capabilities {
  conditionalPut: boolean;
  conditionalCopy: boolean;
  conditionalDelete: boolean;
}

export interface PresignGetRequest extends ObjectRef, Cancellable {
  /** Seconds. */
  expiresIn: number;
}

export interface PresignPutRequest extends Cancellable {
  bucket: string;
  key: string;
  /** Seconds. */
  expiresIn: number;
  contentLength?: number | undefined;
  contentType?: string | undefined;
  /** Base64. */
  contentMd5?: string | undefined;
  ifAbsent?: boolean | undefined;
}

export interface PresignedUrl {
  url: string;
  /** Seconds; less than was asked for when the signing credentials end sooner. */
  expiresIn: number;
  expiresAt: Date;
  /** All that the request must carry. */
  headers: Record<string, string>;
}

export interface ConnectionInfo {
  readonly connectionName: string;
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
}

/**
 * One connection to storage. Methods fail with a `ToolError`, or with the reason of an aborted `signal`. A write that
 * was sent again and then refused fails with an `UnconfirmedWrite`.
 */
export interface S3Client extends ConnectionInfo {
  /** Sorted by name. */
  listBuckets(request?: Cancellable): Promise<Bucket[]>;
  listObjects(request: ListRequest): Promise<ListPage>;
  listObjectVersions(request: VersionListRequest): Promise<VersionPage>;
  getObject(request: GetRequest): Promise<ObjectContent>;
  getObjectMetadata(request: HeadRequest): Promise<ObjectInfo>;
  /** Empty on a store that has no tags. */
  getObjectTags(request: ObjectRef & Cancellable): Promise<Record<string, string>>;
  /** The checksums that the store keeps for an object, by algorithm. Equal values mean equal bytes. */
  getObjectChecksums(request: HeadRequest): Promise<Record<string, string>>;
  putObject(request: PutRequest): Promise<WriteResult>;
  copyObject(request: CopyRequest): Promise<WriteResult>;
  deleteObject(request: DeleteRequest): Promise<void>;
  presignGetUrl(request: PresignGetRequest): Promise<PresignedUrl>;
  presignPutUrl(request: PresignPutRequest): Promise<PresignedUrl>;
  putStream?(request: StreamRequest): Promise<WriteResult>;
  putObjectTags?(request: TagsRequest): Promise<void>;
  /** Starts a restore from an archive. One that is already under way is no error. */
  restoreObject?(request: RestoreRequest): Promise<void>;
  /** Sent once and never repeated. Gives the keys that the store says it deleted; nothing is known of the others. */
  deleteObjects?(request: BatchDeleteRequest): Promise<string[]>;
  getBucketVersioning?(request: { bucket: string } & Cancellable): Promise<Versioning>;
  /** Absent when the store will not say. */
  hasAnnotations?(request: ObjectRef & Cancellable): Promise<boolean | undefined>;
  /** Whether an object's ACL grants anything to others than its owner. Absent when the store will not say. */
  hasGrants?(request: ObjectRef & Cancellable): Promise<boolean | undefined>;
  /** Whether the store's answers so far show it to be one that honours conditions on this request. */
  honoursConditions?(on: ConditionalWrite): boolean;
  close(): void;
}

/** The client that a tool is handed: it checks every key, hides what may not be read, and ends with the call. */
export interface GuardedS3Client
  extends ConnectionInfo,
    Required<Omit<S3Client, keyof ConnectionInfo | 'honoursConditions'>> {
  readonly capabilities: Capabilities;
  allows(action: Action, object: ObjectRef): boolean;
  /** False for a key under an explicit deny of `read`, which can be created and never replaced. */
  mayReplace(object: ObjectRef): boolean;
  /** Replaces an object that may be deleted by a placeholder (core/objects.ts), if it still has this ETag. */
  putPlaceholder(request: DeleteRequest & { ifMatch: string; copyEtag: string }): Promise<WriteResult>;
  /** Whether the folder has a table's log, even one that the rules hide. Absent when the store will not say. */
  hasTableLog(request: { bucket: string; folder: string } & Cancellable): Promise<boolean | undefined>;
  /** What the rules allow in a bucket. */
  grants(bucket: string): Grant[];
  /** Whether no key under the prefix is hidden, for handing the prefix to something that the guard cannot watch. */
  canReadAll(request: { bucket: string; prefix: string } & Cancellable): Promise<boolean>;
}
