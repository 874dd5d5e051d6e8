// The statements of the synthesized role, enforced by MinIO as a session policy, with none of our code in the way.
import { S3 } from '@aws-sdk/client-s3';
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { createPolicy } from '../../lambda/policy/policy.ts';
import { KEYS } from '../support/offline.ts';
import { minio } from '../support/stores.ts';
import { ALL, statementsFor, templateOf } from './synth.ts';

async function clientOf(settings) {
  const Policy = JSON.stringify({ Version: '2012-10-17', Statement: statementsFor('s3', templateOf(settings)) });
  const store = { endpoint: minio.endpoint, region: 'us-east-1' };
  const request = { RoleArn: 'arn:aws:iam::123456789012:role/any', RoleSessionName: 'test', Policy };
  const { Credentials } = await new STSClient({ ...store, credentials: KEYS }).send(new AssumeRoleCommand(request));
  const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, SessionToken: sessionToken } = Credentials;
  return new S3({ ...store, forcePathStyle: true, credentials: { accessKeyId, secretAccessKey, sessionToken } });
}

const isAllowed = (request) =>
  request.then(
    () => true,
    (error) => (error.$metadata?.httpStatusCode === 403 ? false : Promise.reject(error)),
  );

describe.skipIf(!minio)('the role alone', () => {
  let shared, other, Bucket;
  const rulesOf = (name) => [
    { bucket: Bucket, prefix: `${name}/`, allow: ALL },
    { bucket: Bucket, prefix: `${name}/hr/`, deny: ALL },
  ];

  beforeAll(async () => {
    shared = await minio.bucket(
      { 'acme/a': 'A', 'acme/hr/pay': 'P', 'acme-labs/l': 'L', 'globex/g': 'G' },
      { versioned: true },
    );
    other = await minio.bucket({ 'acme/a': 'A', 'globex/acme/a': 'A' });
    Bucket = shared.name;
  });

  test("keeps a tenant out of its neighbours' keys and its own denied ones", async () => {
    const s3 = await clientOf({ read_only: false, rules: rulesOf('acme') });
    for (const Key of ['acme/hr/pay', 'acme-labs/l', 'globex/g']) {
      const requests = [
        s3.headObject({ Bucket, Key }),
        s3.getObjectTagging({ Bucket, Key }),
        s3.putObject({ Bucket, Key, Body: '' }),
        s3.createMultipartUpload({ Bucket, Key }),
        s3.deleteObject({ Bucket, Key }),
        s3.copyObject({ Bucket, Key: 'acme/copy', CopySource: `${Bucket}/${Key}` }),
        s3.copyObject({ Bucket, Key, CopySource: `${Bucket}/acme/a` }),
        s3.listObjectsV2({ Bucket, Prefix: Key }),
        s3.listObjectVersions({ Bucket, Prefix: Key }),
      ];
      expect(await Promise.all(requests.map(isAllowed))).not.toContain(true);
    }
    expect(await isAllowed(s3.listObjectsV2({ Bucket }))).toBe(false);
    expect(await isAllowed(s3.headObject({ Bucket: other.name, Key: 'acme/a' }))).toBe(false);
  });

  test('lets it work with its own keys, their versions and their tags', async () => {
    const s3 = await clientOf({ read_only: false, rules: rulesOf('acme') });
    const object = { Bucket, Key: 'acme/new' };
    const { VersionId } = await s3.putObject({ ...object, Body: 'first', Tagging: 'a=b' });
    await s3.deleteObject(object);
    expect(await (await s3.getObject({ ...object, VersionId })).Body.transformToString()).toBe('first');
    expect((await s3.getObjectTagging({ ...object, VersionId })).TagSet).toEqual([{ Key: 'a', Value: 'b' }]);
    expect((await s3.listObjectVersions({ Bucket, Prefix: 'acme/new' })).Versions).toHaveLength(1);
    const { UploadId } = await s3.createMultipartUpload(object);
    await s3.abortMultipartUpload({ ...object, UploadId });
  });

  test('cannot destroy a version', async () => {
    const s3 = await clientOf({ read_only: false, rules: rulesOf('acme') });
    const { VersionId } = await shared.put('acme/kept', 'kept');
    expect(await isAllowed(s3.deleteObject({ Bucket, Key: 'acme/kept', VersionId }))).toBe(false);
    expect(await shared.text('acme/kept')).toBe('kept');
  });

  test('lets a read-only tenant change nothing', async () => {
    const s3 = await clientOf({ rules: rulesOf('globex') });
    const object = { Bucket, Key: 'globex/g' };
    const requests = [s3.headObject(object), s3.putObject({ ...object, Body: '' }), s3.deleteObject(object)];
    expect(await Promise.all(requests.map(isAllowed))).toEqual([true, false, false]);
  });

  test('is wider than a rule for a prefix in every bucket, as documented', async () => {
    const rules = [{ bucket: '*', prefix: 'acme/', allow: ['read'] }];
    const s3 = await clientOf({ rules });
    expect(await isAllowed(s3.headObject({ Bucket: other.name, Key: 'globex/acme/a' }))).toBe(true);
    expect(createPolicy(rules).allows('read', other.name, 'globex/acme/a')).toBe(false);
  });

  test('agrees with the ACL on random rules and keys', async () => {
    const folders = ['', 'a/', 'a/b/', 'ab/', 'é +%/'];
    const keys = folders.map((folder) => `${folder}key`);
    const bucket = await minio.bucket();
    const ruleWith = (effect) =>
      fc.record({
        bucket: fc.constant(bucket.name),
        prefix: fc.constantFrom(...folders, 'a'),
        [effect]: fc.subarray(ALL, { minLength: 1 }),
      });
    const ruleSets = fc
      .tuple(fc.array(ruleWith('allow'), { minLength: 1, maxLength: 2 }), fc.array(ruleWith('deny'), { maxLength: 1 }))
      .map((lists) => lists.flat())
      .filter((rules) => createPolicy(rules).buckets().length > 0);

    const property = fc.asyncProperty(ruleSets, async (rules) => {
      const [s3, acl] = [await clientOf({ read_only: false, rules }), createPolicy(rules)];
      await bucket.putAll(Object.fromEntries(keys.map((key) => [key, ''])));
      for (const Key of keys) {
        const object = { Bucket: bucket.name, Key };
        expect([
          await isAllowed(s3.headObject(object)),
          await isAllowed(s3.listObjectsV2({ Bucket: bucket.name, Prefix: Key })),
          await isAllowed(s3.putObject({ ...object, Body: '' })),
          await isAllowed(s3.deleteObject(object)),
        ]).toEqual(['read', 'read', 'write', 'delete'].map((action) => acl.allows(action, bucket.name, Key)));
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });
});
