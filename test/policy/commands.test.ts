// Which IAM actions each of the SDK's commands needs, by the S3 API reference, and that the role grants them.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { roleStatements } from '../../infra/access.ts';
import { parseTenant } from '../../lambda/config/parse.ts';
import { policyText } from '../../lambda/policy/iam.ts';
import { ALL } from '../support/toolkit.ts';
import { simulate } from './simulator.ts';

const [BUCKET, OBJECT] = ['arn:aws:s3:::data', 'arn:aws:s3:::data/acme/key'];
const ROLE = 'arn:aws:iam::123456789012:role/audit';
const SECRET = 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:store-AbCdEf';
const onObject = (...names) => names.map((name) => [`s3:${name}`, OBJECT]);
const listing = (name) => [[`s3:${name}`, BUCKET, { 's3:prefix': 'acme/key' }]];
const GET = onObject('GetObject', 'GetObjectVersion');
const PUT = onObject('PutObject');

/** With every option that we send, such as a version, tags or a condition. */
const NEEDS = {
  AbortMultipartUpload: onObject('AbortMultipartUpload'),
  AssumeRole: [['sts:AssumeRole', ROLE]],
  CompleteMultipartUpload: PUT,
  CopyObject: [
    ...GET,
    ...PUT,
    ...onObject(
      'GetObjectTagging',
      'GetObjectVersionTagging',
      'PutObjectTagging',
      'GetObjectAnnotation',
      'PutObjectAnnotation',
    ),
  ],
  CreateMultipartUpload: onObject('PutObject', 'PutObjectTagging'),
  DeleteObject: onObject('DeleteObject', 'GetObject'),
  DeleteObjects: onObject('DeleteObject', 'GetObject'),
  GetBucketVersioning: [['s3:GetBucketVersioning', BUCKET]],
  GetObject: GET,
  GetObjectAcl: onObject('GetObjectAcl'),
  GetObjectTagging: onObject('GetObjectTagging', 'GetObjectVersionTagging'),
  GetSecretValue: [['secretsmanager:GetSecretValue', SECRET]],
  // It is sent only to learn a bucket's region, which a refusal names too.
  HeadBucket: [],
  HeadObject: GET,
  // It starts the tenant's own job function, which the stack grants.
  Invoke: [],
  // Only for a rule on every bucket, which iam.test.ts checks. The evaluator wants the resource `*` for
  // s3:ListAllMyBuckets, where we write `arn:aws:s3:::*`.
  ListBuckets: [],
  ListObjectAnnotations: onObject('ListObjectAnnotations'),
  ListObjectVersions: listing('ListBucketVersions'),
  ListObjectsV2: listing('ListBucket'),
  PutObject: onObject('PutObject', 'PutObjectTagging', 'GetObject'),
  PutObjectTagging: onObject('PutObjectTagging', 'PutObjectVersionTagging'),
  RestoreObject: onObject('RestoreObject'),
  UploadPart: PUT,
  UploadPartCopy: [...GET, ...PUT],
};

function roleFor(bucket) {
  const connections = { main: { annotations: true }, audit: { role_arn: ROLE }, store: { secret_arn: SECRET } };
  const rules = [{ bucket, prefix: 'acme/', allow: ALL }];
  const tenant = parseTenant(
    { name: 'acme', read_only: false, default_connection: 'main', connections, rules },
    'test',
  );
  return { role: policyText(roleStatements(tenant, 'aws')) };
}

test('every command that the adapter can send is on record', () => {
  const files = readdirSync('lambda/store/aws', { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const source = files.map((name) => readFileSync(`lambda/store/aws/${name}`, 'utf8')).join('');
  const sent = new Set(Array.from(source.matchAll(/new (\w+)Command\(/g), ([, name]) => name));
  expect(sent.size).toBeGreaterThan(15);
  expect([...sent].filter((name) => !(name in NEEDS))).toEqual([]);
});

test.each(Object.entries(NEEDS).filter(([, needs]) => needs.length > 0))('the role may send %s', async (_, needs) => {
  const role = roleFor('data');
  for (const [action, resource, context] of needs)
    expect({ [action]: await simulate(role, action, resource, context) }).toEqual({ [action]: true });
});

test('the role may not destroy a version, or reach past its prefix', async () => {
  const role = roleFor('data');
  expect(await simulate(role, 's3:DeleteObjectVersion', OBJECT, { 's3:versionid': 'v1' })).toBe(false);
  expect(await simulate(role, 's3:GetObject', `${BUCKET}/other`)).toBe(false);
  expect(await simulate(role, 's3:ListBucket', BUCKET)).toBe(false);
});

test('the deny on versions holds against any allow, and only when a version is named', async () => {
  const policy = JSON.parse(roleFor('data').role);
  policy.Statement.push({ Effect: 'Allow', Action: 's3:*', Resource: '*' });
  const deletes = (context) => simulate({ role: JSON.stringify(policy) }, 's3:DeleteObjectVersion', OBJECT, context);
  expect([await deletes({ 's3:versionid': 'null' }), await deletes({})]).toEqual([false, true]);
});
