import { randomUUID } from 'node:crypto';
import type { Access, Action, KeyAccess } from '../core/access.ts';
import type { ToolContext, Traffic } from '../core/context.ts';
import { ignoring, quote, ToolError } from '../core/errors.ts';
import { bucketProblem, compareKeys, describeKey, keyProblem, prefixProblem } from '../core/keys.ts';
import { isPlaceholder, placeholderFor, wasMoved } from '../core/objects.ts';
import type {
  Bucket,
  Cancellable,
  Capabilities,
  ConditionalWrite,
  GetRequest,
  GuardedS3Client,
  ObjectRef,
  S3Client,
  WriteConditions,
} from '../core/s3-client.ts';
import { extendScanLimit, ScanLimitError, scanRoom } from '../core/scan-budget.ts';
import { TABLE_LOG_STARTS } from '../core/table-logs.ts';
import type { CallAccess } from './call-access.ts';
import { ANY_BUCKET, type Policy, refusalOf } from './policy.ts';
import { hidesNothing, listVisible, listVisibleVersions } from './visible-listing.ts';

interface GuardOptions extends Pick<ToolContext, 'signal' | 'limits'> {
  access: CallAccess;
  /** The actions that the tool declared. */
  actions: readonly Action[];
  traffic: Traffic;
  /** In milliseconds since the epoch. */
  deadline: number;
}

type KeyRequest = ObjectRef & Cancellable;

/** Keys that a tool finds in a listing have not passed an argument schema. */
function checkNames(access: Access): void {
  const name = 'key' in access ? access.key : access.prefix;
  const problem = bucketProblem(access.bucket) ?? ('key' in access ? keyProblem(name) : prefixProblem(name));
  if (problem)
    throw new ToolError('InvalidArgument', `${quote(name)} cannot be used: it ${problem}.`, 'Use another key.');
}

/** Counts a body, and ends it with `ScanLimitError` after the last byte that the call may fetch. */
async function* metered(body: AsyncIterable<Buffer>, request: GetRequest, call: GuardOptions): AsyncGenerator<Buffer> {
  for await (const chunk of body) {
    if (request.outsideScanLimit) extendScanLimit(call, chunk.length);
    const allowed = chunk.subarray(0, scanRoom(call));
    call.traffic.bytesRead += allowed.length;
    if (allowed.length > 0) yield allowed.length < chunk.length ? allowed : chunk;
    if (allowed.length < chunk.length)
      throw new ScanLimitError({ label: describeKey(request) }, call.limits.maxScanSize);
  }
}

/** A user's own client may lack the optional methods. */
function lacks(name: keyof S3Client): never {
  const hint = 'Use another connection, or ask the operator to add that method to its S3Client.';
  throw new ToolError('Unsupported', `This connection's client has no ${name}.`, hint);
}

/** What a store can do is learnt from its answers, so each field asks anew. */
function capabilitiesOf(s3: S3Client): Capabilities {
  const honours = (on: ConditionalWrite): boolean => s3.honoursConditions?.(on) ?? false;
  return {
    get conditionalPut() {
      return honours('put');
    },
    get conditionalCopy() {
      return honours('copy');
    },
    get conditionalDelete() {
      return honours('delete');
    },
  };
}

/** Wraps a client for one call, so that no request leaves that the rules or the interceptors do not allow. */
export function guard(s3: S3Client, call: GuardOptions): GuardedS3Client {
  const capabilities = capabilitiesOf(s3);
  const { actions, signal, deadline, traffic } = call;
  const connection = s3.connectionName;
  const policy = (): Policy => call.access.policy(connection);

  function checkRules(access: Access): void {
    const refusal = refusalOf(policy(), access);
    if (refusal) throw refusal;
  }

  function check(access: Access, isMetadata = false): Promise<void> {
    if (!actions.includes(access.action)) throw new Error(`The tool did not declare the action "${access.action}".`);
    checkNames(access);
    return call.access.check({ ...access, connection }, isMetadata, () => checkRules(access));
  }

  function bound<Request extends Cancellable>(request: Request): Request {
    return { deadline, ...request, signal: request.signal ? AbortSignal.any([signal, request.signal]) : signal };
  }

  async function permit<Request extends KeyRequest>(
    action: Action | 'metadata',
    request: Request,
    upload?: KeyAccess['upload'],
  ): Promise<Request> {
    const isMetadata = action === 'metadata';
    const { bucket, key } = request;
    await check({ action: isMetadata ? 'read' : action, bucket, key, ...(upload && { upload }) }, isMetadata);
    return bound(request);
  }

  const mayReplace = ({ bucket, key }: ObjectRef): boolean => !policy().denies('read', bucket, key);

  async function permitWrite<Request extends KeyRequest & WriteConditions>(
    request: Request,
    upload?: KeyAccess['upload'],
  ): Promise<Request> {
    // Whether a write with If-Match succeeds tells what the object holds.
    if (request.ifMatch !== undefined) await permit('metadata', request);
    const permitted = await permit('write', request, upload);
    return mayReplace(request) ? permitted : { ...permitted, ifAbsent: true };
  }

  function withinUrlLife<Request extends { expiresIn: number }>(request: Request): Request {
    const seconds = Math.floor(call.limits.maxUrlLife / 1000);
    return { ...request, expiresIn: Math.min(request.expiresIn, seconds) };
  }

  async function listBuckets(request: Cancellable = {}): Promise<Bucket[]> {
    const named = policy().buckets();
    const buckets = new Map<string, Bucket>(
      named.filter((name) => name !== ANY_BUCKET).map((name) => [name, { name }]),
    );
    for (const bucket of named.includes(ANY_BUCKET) ? await s3.listBuckets(bound(request)) : []) {
      if (policy().grants(bucket.name).length > 0) buckets.set(bucket.name, bucket);
    }
    return [...buckets.values()].sort((a, b) => compareKeys(a.name, b.name));
  }

  async function* countWritten(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      traffic.bytesWritten += chunk.length;
      yield chunk;
    }
  }

  /** Only whether a log exists leaves the guard, never a name. */
  const hasTableLog: GuardedS3Client['hasTableLog'] = async ({ bucket, folder, signal: stop }) => {
    checkNames({ action: 'read', bucket, prefix: folder });
    if (policy().allowedUnder('read', bucket, folder).length === 0) return undefined;
    async function hasKeys(start: string): Promise<boolean | undefined> {
      const listing = s3.listObjects(bound({ bucket, prefix: folder + start, maxKeys: 1, signal: stop }));
      return listing.then(({ entries }) => entries.length > 0, ignoring('AccessDenied'));
    }
    const found = await Promise.all(Object.values(TABLE_LOG_STARTS).map(hasKeys));
    return found.includes(true) || (found.includes(undefined) ? undefined : false);
  };

  return {
    connectionName: connection,
    region: s3.region,
    endpoint: s3.endpoint,
    allows: (action, { bucket, key }) => policy().allows(action, bucket, key),
    capabilities,
    mayReplace,
    hasTableLog,
    grants: (bucket) => policy().grants(bucket),
    async canReadAll({ bucket, prefix, signal: stop }) {
      const mayRead = await check({ action: 'read', bucket, prefix }).then(() => true, ignoring('AccessDenied'));
      return mayRead === true && hidesNothing(s3, policy(), bound({ bucket, prefix, signal: stop }));
    },
    listBuckets,
    async listObjects(request) {
      await check({ action: 'read', bucket: request.bucket, prefix: request.prefix ?? '' });
      return listVisible(s3, policy(), bound(request));
    },
    async listObjectVersions(request) {
      await check({ action: 'read', bucket: request.bucket, prefix: request.prefix ?? '' });
      return listVisibleVersions(s3, policy(), bound(request));
    },
    async getObject(request) {
      const content = await s3.getObject(await permit('read', request));
      if (isPlaceholder(content.info)) {
        content.close();
        throw wasMoved(request, 'NoSuchKey');
      }
      return { ...content, body: metered(content.body, request, call) };
    },
    getObjectMetadata: async (request) => s3.getObjectMetadata(await permit('metadata', request)),
    getObjectTags: async (request) => s3.getObjectTags(await permit('metadata', request)),
    getObjectChecksums: async (request) => s3.getObjectChecksums(await permit('metadata', request)),
    async putObject(request) {
      const result = await s3.putObject(await permitWrite(request));
      traffic.bytesWritten += 'chunks' in request.body ? request.body.size : request.body.length;
      return result;
    },
    async copyObject(request) {
      await permit('read', request.source);
      const permitted = await permitWrite(request);
      const needsParts = !mayReplace(request) && !capabilities.conditionalCopy;
      return s3.copyObject(needsParts ? { ...permitted, inParts: true } : permitted);
    },
    async putStream(request) {
      const permitted = await permitWrite(request);
      return s3.putStream?.({ ...permitted, chunks: countWritten(request.chunks) }) ?? lacks('putStream');
    },
    async putObjectTags(request) {
      if (!mayReplace(request)) await permit('metadata', request);
      const permitted = await permit('write', request);
      return s3.putObjectTags?.(permitted) ?? lacks('putObjectTags');
    },
    async restoreObject(request) {
      const permitted = await permit('write', request);
      return s3.restoreObject?.(permitted) ?? lacks('restoreObject');
    },
    async hasAnnotations(request) {
      const permitted = await permit('metadata', request);
      return s3.hasAnnotations?.(permitted) ?? false;
    },
    async hasGrants(request) {
      const permitted = await permit('metadata', request);
      return s3.hasGrants?.(permitted) ?? false;
    },
    async getBucketVersioning(request) {
      checkNames({ action: 'read', bucket: request.bucket, prefix: '' });
      // A caller who may only write must also learn whether a replaced object is kept.
      if (policy().grants(request.bucket).length === 0)
        checkRules({ action: 'read', bucket: request.bucket, prefix: '' });
      return s3.getBucketVersioning?.(bound(request)) ?? lacks('getBucketVersioning');
    },
    async putPlaceholder({ bucket, key, ifMatch, copyEtag, signal: stop }) {
      // With no copy to restore it from, an object must not be replaced where the store would then refuse the delete.
      const neighbour = { bucket, key: `${key}.${randomUUID()}`, signal: stop };
      if (!copyEtag && policy().allows('delete', bucket, neighbour.key))
        await permit('delete', neighbour)
          .then((request) => s3.deleteObject(request))
          .catch(ignoring('NoSuchKey', 'InvalidArgument'));
      return s3.putObject(await permit('delete', { bucket, key, ifMatch, signal: stop, ...placeholderFor(copyEtag) }));
    },
    async deleteObjects(request) {
      for (const { key } of request.objects) await check({ action: 'delete', bucket: request.bucket, key });
      // A batch that confirms no key leaves each to a delete of its own.
      return s3.deleteObjects?.(bound(request)) ?? [];
    },
    deleteObject: async (request) => s3.deleteObject(await permit('delete', request)),
    presignGetUrl: async (request) => s3.presignGetUrl(await permit('read', withinUrlLife(request))),
    presignPutUrl: async (request) =>
      s3.presignPutUrl(await permitWrite(withinUrlLife(request), { via: 'url', size: request.contentLength })),
    // The connection outlives the call, and is not the tool's to close.
    close() {},
  };
}
