import { hash, randomBytes } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { answerError, startProxy } from '../support/proxy.ts';
import { minio } from '../support/stores.ts';
import { ALL } from '../support/toolkit.ts';
import { isCompletion, isPart, justBefore, loseReply, stall } from './faults.ts';
import { attributesOf, COPY, DRESS, MB, MOVE, openPair, openUploads, route } from './objects.ts';

const BYTES = randomBytes(17 * MB);
const digest = async (data, key) => hash('sha256', await data.bytes(key));
const DIGEST = hash('sha256', BYTES);

describe.skipIf(!minio).each([
  ['in parts inside the store', {}, 4],
  ['streamed to another connection', { dest_connection: 'other' }, 3],
])('a large object, %s,', async (_, via, parts) => {
  const proxy = await startProxy(minio);
  afterAll(proxy.close);
  const { call, fails } = openPair(proxy, proxy);
  const data = await minio.bucket();
  const between = route(data);
  await data.put('big', BYTES, DRESS);
  const attributes = await attributesOf(minio, data, 'big');

  test.each([[undefined], [{ a: 'b' }]])('keeps its bytes, headers and tags with metadata %j', async (metadata) => {
    const { result, requests } = await proxy.during(() =>
      call(COPY, between('big', 'copy', { ...via, metadata, overwrite: true })),
    );
    expect([await digest(data, 'copy'), requests.filter(isPart).length]).toEqual([DIGEST, parts]);
    expect(await attributesOf(minio, data, 'copy')).toEqual({ ...attributes, Metadata: metadata ?? DRESS.Metadata });
    expect(result.etag).toBe((await data.head('copy')).ETag);
  });

  test('leaves no upload behind when a part fails', async () => {
    const fault = ({ url }, response) => url.includes('partNumber=2') && answerError(response, 403, 'AccessDenied');
    await proxy.during(() => fails('AccessDenied', MOVE, between('big', 'failed', via)), fault);
    expect([await openUploads(minio, data, 'failed'), await data.keys('failed'), await data.keys('big')]).toEqual([
      [],
      [],
      ['big'],
    ]);
  });

  test('says that time ran out, once its upload is aborted', async () => {
    const hurried = openPair(proxy, proxy, { limits: { callTimeout: 4000 } });
    const { result } = await proxy.during(
      () => hurried.fails('Timeout', MOVE, between('big', 'late', via)),
      stall(isPart),
    );
    expect(result.message).toContain('source is untouched');
    expect([await openUploads(minio, data, 'late'), await data.keys('late'), await data.keys('big')]).toEqual([
      [],
      [],
      ['big'],
    ]);
  });

  test('is reported as copied when the answer to its completion is lost', async () => {
    await proxy.during(() => call(COPY, between('big', 'lost', { ...via, overwrite: false })), loseReply(isCompletion));
    expect(await digest(data, 'lost')).toBe(DIGEST);
  });

  test('does not replace a key that appears during the upload', async () => {
    const fault = justBefore(isCompletion, () => data.put('raced', 'theirs'));
    await proxy.during(
      () => fails('PreconditionFailed', COPY, between('big', 'raced', { ...via, overwrite: false })),
      fault,
    );
    expect([await data.text('raced'), await openUploads(minio, data, 'raced')]).toEqual(['theirs', []]);
  });

  test('does not replace a key that cannot be read', async () => {
    await data.put('box/taken', 'theirs');
    const rules = [
      { bucket: '*', allow: ALL },
      { bucket: '*', prefix: 'box/', deny: ['read'] },
    ];
    const blind = openPair(minio, minio, { rules, otherRules: rules });
    await blind.fails('PreconditionFailed', COPY, between('big', 'box/taken', { ...via, overwrite: false }));
    expect(await data.text('box/taken')).toBe('theirs');
  });

  test('resumes a move by comparing bytes, since the ETags differ', async () => {
    await data.put('moving', BYTES);
    await call(COPY, between('moving', 'moved', via));
    expect((await data.head('moved')).ETag).not.toBe((await data.head('moving')).ETag);

    const frugal = openPair(minio, minio, { limits: { maxScanSize: MB } });
    await frugal.fails('PreconditionFailed', MOVE, between('moving', 'moved', via));
    await data.put('nearly', Buffer.concat([BYTES.subarray(0, -1), Buffer.of(~BYTES.at(-1))]));
    await fails('PreconditionFailed', MOVE, between('nearly', 'moved', via));
    await call(MOVE, between('moving', 'moved', via));
    expect([await data.keys('mov'), await digest(data, 'moved')]).toEqual([['moved'], DIGEST]);
  });
});

describe.skipIf(!minio)('a large object', async () => {
  const proxy = await startProxy(minio);
  afterAll(proxy.close);
  const { call, fails } = openPair(proxy, proxy);

  test('is not stored when its download breaks off', async () => {
    const data = await minio.bucket({ big: BYTES });
    async function cutOff({ method, url, headers }, response, forward) {
      if (method !== 'GET' || !url.includes('GetObject')) return false;
      if (headers.range) return response.destroy();
      const reply = await forward();
      reply.destroy();
      response.writeHead(reply.statusCode, reply.headers).write(BYTES.subarray(0, 12 * MB), () => response.destroy());
      return true;
    }
    await proxy.during(
      () => fails('Unavailable', MOVE, route(data)('big', 'half', { dest_connection: 'other' })),
      cutOff,
    );
    expect([await data.keys(), await openUploads(minio, data, 'half')]).toEqual([['big'], []]);
  });

  test('gets new metadata in place, and restores an old version', async () => {
    const data = await minio.bucket({}, { versioned: true });
    const { VersionId } = await data.put('big', BYTES, DRESS);
    await call(COPY, route(data)('big', 'big', { metadata: { a: 'b' } }));
    expect((await attributesOf(minio, data, 'big')).Metadata).toEqual({ a: 'b' });
    await data.put('big', 'small');
    await call(COPY, route(data)('big', 'big', { source_version_id: VersionId }));
    expect([await digest(data, 'big'), (await attributesOf(minio, data, 'big')).tags.env]).toEqual([DIGEST, 'prod']);
  });

  test('counts as copied by its checksum, without a download', async () => {
    const data = await minio.bucket();
    for (const key of ['a', 'b']) await data.put(key, 'same', { ChecksumAlgorithm: 'SHA256' });
    // As under KMS, where an ETag is no digest of the bytes.
    async function otherEtag({ url, headers }, response, forward) {
      if (!/\/b(\?|$)/.test(url)) return false;
      if (headers['if-match']) {
        response.writeHead(200, { 'x-amz-checksum-sha256': hash('sha256', 'same', 'base64') }).end();
        return true;
      }
      const reply = await forward();
      return reply.pipe(response.writeHead(reply.statusCode, { ...reply.headers, etag: '"kms"' }));
    }
    const { requests } = await proxy.during(() => call(MOVE, route(data)('a', 'b', { dry_run: true })), otherEtag);
    expect(requests.filter(({ url }) => url.includes('GetObject'))).toEqual([]);
  });
});
