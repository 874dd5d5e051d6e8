// MinIO behind a proxy that answers as Amazon S3 is documented to.
import { randomBytes } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { isCompletion, isCopy, isPart, isWrite, together, withHeaders } from '../changes/faults.ts';
import { COPY, EDIT, MB, MOVE, openPair, openUploads, PUT, route, UPDATE } from '../changes/objects.ts';
import { answerError, startProxy } from '../support/proxy.ts';
import { minio } from '../support/stores.ts';
import { connect, openToolkit } from '../support/toolkit.ts';

const KMS_KEY = 'arn:aws:kms:us-east-1:123456789012:key/1';
const isCreation = ({ method, url }) => method === 'POST' && url.includes('uploads');
const startsWrite = (request) => isCreation(request) || (isWrite(request) && !isPart(request));
const asAmazon = withHeaders(() => ({ server: 'AmazonS3' }));
const encryptionOf = (headers) =>
  ['', '-aws-kms-key-id'].map((ending) => headers[`x-amz-server-side-encryption${ending}`]);

describe.skipIf(!minio)('as on Amazon S3', async () => {
  const proxy = await startProxy(minio);
  afterAll(proxy.close);
  const { call, fails } = openPair(proxy, proxy);
  const LARGE = randomBytes(9 * MB);
  const data = await minio.bucket({ a: 'A', large: LARGE });
  const between = route(data);
  const at = (key, rest) => ({ bucket: data.name, key, ...rest });

  test.each([
    ['AES256', ['AES256', undefined]],
    [KMS_KEY, ['aws:kms', KMS_KEY]],
  ])('encryption %s goes with every write and is signed into links', async (encryption, expected) => {
    const connections = ['main', 'other'].map((connectionName) => connect(proxy, { connectionName, encryption }));
    const rules = connections.map(({ connectionName }) => ({
      connection: connectionName,
      bucket: '*',
      allow: ['read', 'write'],
    }));
    const agent = openToolkit(proxy, { connections, rules });
    const calls = [
      [PUT, at('new', { content: '' })],
      [EDIT, at('a', { append: '!' })],
      [UPDATE, at('a', { cache_control: 'no-store' })],
      [COPY, between('a', 'new')],
      [COPY, between('large', 'new')],
      [COPY, between('large', 'new', { dest_connection: 'other' })],
    ];
    // MinIO has no key service, so the proxy refuses each write.
    const refuse = (request, response) => startsWrite(request) && answerError(response, 403, 'AccessDenied');
    for (const [tool, args] of calls) {
      const { requests } = await proxy.during(() => agent.fails('AccessDenied', tool, args), refuse);
      expect(requests.filter(startsWrite).map(({ headers }) => encryptionOf(headers))).toEqual([expected]);
    }
    const { url, headers } = await agent.call('s3_presign_url', at('new', { method: 'PUT' }));
    expect([encryptionOf(headers), new URL(url).searchParams.get('X-Amz-SignedHeaders')]).toEqual([
      expected,
      expect.stringContaining('server-side-encryption'),
    ]);
  });

  test('a copy in parts starts anew after a conflict on its completion', async () => {
    let conflicts = 1;
    const conflict = (request, response) =>
      isCompletion(request) && conflicts-- > 0 && answerError(response, 409, 'ConditionalRequestConflict');
    const { requests } = await proxy.during(() => call(COPY, between('large', 'again')), conflict);
    expect([
      new Set(requests.filter(isCompletion).map(({ url }) => url)).size,
      await openUploads(minio, data, 'again'),
    ]).toEqual([2, []]);
    expect(LARGE.equals(await data.bytes('again'))).toBe(true);
  });

  const listsAnnotations = ({ url }) => url.includes('?annotation');
  const annotated = (request, response) =>
    listsAnnotations(request) &&
    response.end(
      '<ListObjectAnnotationsOutput><Annotations><AnnotationEntry><AnnotationName>a</AnnotationName></AnnotationEntry></Annotations></ListObjectAnnotationsOutput>',
    );
  const unknown = (request, response) => listsAnnotations(request) && answerError(response, 403, 'AccessDenied');

  test.each([
    ['has annotations', annotated],
    ['may have annotations', unknown],
  ])('an object that %s is copied, moved and updated in one request, or not at all', async (name, answer) => {
    await data.put(name, LARGE);
    const { requests } = await proxy.during(
      async () => {
        await call(UPDATE, at(name, { cache_control: 'no-store' }));
        await call(COPY, between(name, `copied/${name}`));
        await call(MOVE, between(name, `moved/${name}`));
      },
      together(answer, asAmazon),
    );
    expect(requests.filter(isCopy).map(isPart)).toEqual([false, false, false]);

    const huge = withHeaders(({ method }) => ({
      server: 'AmazonS3',
      ...(method === 'HEAD' && { 'content-length': 6 * 2 ** 30 }),
    }));
    for (const tool of [COPY, MOVE])
      await proxy.during(() => fails('Unsupported', tool, between('a', 'b')), together(answer, huge));
    const elsewhere = between('a', 'b', { dest_connection: 'other' });
    await proxy.during(() => fails('Unsupported', MOVE, elsewhere), together(answer, asAmazon));
  });

  test.each([
    ['has annotations', annotated],
    ['may have annotations', unknown],
  ])('an object that %s gets no new content', async (_, answer) => {
    const { ETag } = await data.put('kept', 'A');
    for (const [tool, args] of [
      [EDIT, { append: '!' }],
      [PUT, { content: 'B', if_match: ETag }],
    ])
      await proxy.during(() => fails('Unsupported', tool, at('kept', args)), together(answer, asAmazon));
    expect(await data.text('kept')).toBe('A');
  });

  test('an object that has or may have annotations is not copied to another connection', async () => {
    const elsewhere = between('a', 'elsewhere', { dest_connection: 'other' });
    for (const answer of [annotated, unknown])
      await proxy.during(() => fails('Unsupported', COPY, elsewhere), together(answer, asAmazon));
  });

  const withoutAnnotations = (request, response) =>
    listsAnnotations(request) && response.end('<ListObjectAnnotationsOutput></ListObjectAnnotationsOutput>');
  const readsAcl = ({ url }) => /[?&]acl/.test(url);
  const granting = (grantee) => (request, response) =>
    readsAcl(request) &&
    response.end(
      `<AccessControlPolicy><Owner><ID>own</ID></Owner><AccessControlList><Grant><Grantee xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="CanonicalUser">${grantee}</Grantee><Permission>READ</Permission></Grant></AccessControlList></AccessControlPolicy>`,
    );

  test.each([
    ['a public ACL', granting('<URI>http://acs.amazonaws.com/groups/global/AllUsers</URI>'), 'has an ACL'],
    ["a partner's ACL", granting('<ID>other</ID>'), 'has an ACL'],
    [
      'a hidden ACL',
      (request, response) => readsAcl(request) && answerError(response, 403, 'AccessDenied'),
      'may have',
    ],
    ["only its owner's ACL", granting('<ID>own</ID>'), undefined],
  ])('an object with %s is rewritten or moved only if that drops nothing', async (key, answer, refusal) => {
    const { ETag } = await data.put(key, 'A');
    for (const [tool, args] of [
      [PUT, at(key, { content: 'B', if_match: ETag })],
      [EDIT, at(key, { append: '!' })],
      [UPDATE, at(key, { cache_control: 'no-store' })],
      [MOVE, between(key, `moved/${key}`)],
    ]) {
      const attempt = () => (refusal ? fails('Unsupported', tool, args) : call(tool, args));
      const { result, requests } = await proxy.during(attempt, together(answer, withoutAnnotations, asAmazon));
      expect([result.message, requests.some(isWrite)]).toEqual([refusal && expect.stringContaining(refusal), !refusal]);
    }
  });

  test('a connection that declares no annotations edits without looking for them', async () => {
    await data.put('plain', 'A');
    const agent = openToolkit(proxy, { connections: [connect(proxy, { annotations: false })] });
    await proxy.during(() => agent.call(EDIT, at('plain', { append: '!' })), together(unknown, asAmazon));
    expect(await data.text('plain')).toBe('A!');
  });

  test('a new version of a locked object has the same lock', async () => {
    const Bucket = `${data.name}-locked`;
    await minio.sdk.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
    const lock = {
      ObjectLockMode: 'GOVERNANCE',
      ObjectLockRetainUntilDate: new Date('2100-01-01'),
      ObjectLockLegalHoldStatus: 'ON',
    };
    await minio.sdk.putObject({ Bucket, Key: 'a', Body: 'A', ChecksumAlgorithm: 'CRC32', ...lock });
    for (const [tool, args] of [
      [UPDATE, { cache_control: 'no-store' }],
      [EDIT, { append: '!' }],
    ]) {
      const { version_id } = await call(tool, { bucket: Bucket, key: 'a', ...args });
      expect(await minio.sdk.headObject({ Bucket, Key: 'a' })).toMatchObject({ ...lock, VersionId: version_id });
    }
  });
});
