// What a company's account asks of a stack.
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import flags from 'aws-cdk-lib/recommended-feature-flags.json' with { type: 'json' };
import { describe, expect, test } from 'vitest';
import { simulate } from '../policy/simulator.ts';
import { ALL, DOMAIN, newApp, propertiesOf, READ_DATA, stackOf, statementsFor, templateOf } from './synth.ts';

const PLACE = { account: '123456789012', region: 'eu-west-1' };
const KEY = 'arn:aws:kms:eu-west-1:123456789012:key/company';
const HOMES = [{ bucket: 'data', prefix: 'home/${caller}/', allow: ALL }];

const fillIn = (_, value) =>
  value?.Ref === 'AWS::Partition' ? 'aws' : (value?.['Fn::Join']?.[1].join(value['Fn::Join'][0]) ?? value);
const resolved = (value) => JSON.parse(JSON.stringify(value), fillIn);
const managedStatements = (template, role = 'Role') =>
  resolved(propertiesOf(template, 'IAM::ManagedPolicy'))
    .filter(({ Roles }) => Roles.some(({ Ref }) => Ref === role))
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);

describe('aws.kms_key_arn', () => {
  const aws = { ...PLACE, kms_key_arn: KEY, domain: DOMAIN };
  const viaServices = (statements) =>
    statements
      .filter(({ Resource }) => Resource === KEY)
      .map(({ Condition }) => Condition.StringEquals['kms:ViaService']);

  test('encrypts the logs and every secret, and is granted only through their services', () => {
    const template = templateOf({ aws, auth: { mode: 'bearer', tokens: ['ci'] } });
    const encrypted = ['Logs::LogGroup', 'SecretsManager::Secret'].flatMap((type) => propertiesOf(template, type));
    expect(encrypted.map(({ KmsKeyId }) => KmsKeyId)).toEqual([KEY, KEY, KEY, KEY]);
    expect(viaServices(managedStatements(template))).toEqual([
      'logs.eu-west-1.amazonaws.com',
      'secretsmanager.eu-west-1.amazonaws.com',
    ]);
  });

  test('is granted to whoever may read the token', () => {
    const stack = stackOf({ aws });
    stack.server.grantConnect(new Role(stack, 'Agent', { assumedBy: new AccountRootPrincipal() }));
    const policies = propertiesOf(Template.fromStack(stack), 'IAM::Policy');
    const { PolicyDocument } = policies.find(({ PolicyName }) => PolicyName.startsWith('Agent'));
    expect(viaServices(PolicyDocument.Statement)).toEqual(['secretsmanager.eu-west-1.amazonaws.com']);
  });

  test('is refused in another region', () => {
    expect(() => stackOf({ aws: { region: 'us-east-1', kms_key_arn: KEY } })).toThrow(/aws.kms_key_arn: .*us-east-1/);
  });
});

test("a connection's encryption key is granted for writing, and a name that is no key is refused", () => {
  const settings = (encryption) => ({
    read_only: false,
    rules: [{ bucket: 'data', allow: ALL }],
    connections: { main: { encryption } },
  });
  expect(statementsFor('kms', templateOf(settings(KEY)))).toMatchObject([
    { Action: ['kms:Decrypt', 'kms:GenerateDataKey'], Resource: [KEY] },
  ]);
  expect(statementsFor('kms', templateOf(settings('AES256')))).toEqual([]);
  expect(() => stackOf(settings('aws:kms'))).toThrow(/connections.main.encryption/);
});

test("aws.bucket_accounts keeps both roles out of a stranger's bucket of the same name", async () => {
  const template = templateOf({
    aws: { ...PLACE, bucket_accounts: ['210987654321'] },
    rules: [...READ_DATA, ...HOMES],
  });
  const denies = (role) => managedStatements(template, role).filter(({ Effect }) => Effect === 'Deny');
  expect(denies('CallerRole')).toEqual(denies('Role'));
  const role = JSON.stringify({
    Version: '2012-10-17',
    Statement: [...statementsFor('s3', template), ...denies('Role')],
  });
  const mayRead = (owner) =>
    simulate({ role }, 's3:GetObject', 'arn:aws:s3:::data/a', { 'aws:ResourceAccount': owner });
  expect(await Promise.all([PLACE.account, '210987654321', '999999999999'].map(mayRead))).toEqual([true, true, false]);
});

test('a prefix that IAM cannot hold as it is reaches the role as escapes', () => {
  const template = templateOf({ rules: [{ bucket: 'data', prefix: '請求/📁/', allow: ['read'] }] });
  const [{ PolicyDocument }] = resolved(propertiesOf(template, 'IAM::Role')[0].Policies);
  expect(PolicyDocument).toMatch(/^[ -~]+$/);
  expect(JSON.parse(PolicyDocument).Statement[0].Resource).toBe('arn:aws:s3:::data/請求/📁/*');
});

test.each([
  [undefined, 'OPTIONAL'],
  ['required', 'ON'],
])('with mfa: %s, the pool is %s, its issuer is pinned and refresh tokens rotate', (mfa, MfaConfiguration) => {
  const template = templateOf({ auth: { mode: 'cognito', mfa } });
  const IssuerConfiguration = { Type: 'ORIGINAL' };
  template.hasResourceProperties('AWS::Cognito::UserPool', {
    MfaConfiguration,
    EnabledMfas: ['SOFTWARE_TOKEN_MFA'],
    IssuerConfiguration,
  });
  // Cognito refuses rotation beside ALLOW_REFRESH_TOKEN_AUTH.
  template.hasResourceProperties('AWS::Cognito::UserPoolClient', {
    RefreshTokenRotation: Match.objectLike({ Feature: 'ENABLED' }),
    ExplicitAuthFlows: ['ALLOW_USER_SRP_AUTH'],
  });
});

describe('Athena', () => {
  test.each([
    [{ requester_pays: true }, true],
    [{ requester_pays: true, role_arn: 'arn:aws:iam::210987654321:role/other' }, false],
  ])('beside the connection %j, pays for requests: %s', (other, paying) => {
    const template = templateOf({ athena: {}, default_connection: 'main', connections: { main: {}, other } });
    expect(propertiesOf(template, 'Athena::WorkGroup')[0].WorkGroupConfiguration.RequesterPaysEnabled).toBe(paying);
  });

  test('under Lake Formation, each role may define tables in its own database', () => {
    const grantsOf = (athena) =>
      propertiesOf(templateOf({ athena, rules: HOMES }), 'LakeFormation::PrincipalPermissions');
    expect(grantsOf({})).toEqual([]);
    expect(grantsOf({ lake_formation: true })).toMatchObject(
      ['Role', 'CallerRole'].map((role) => ({
        Principal: { DataLakePrincipalIdentifier: { 'Fn::GetAtt': [role, 'Arn'] } },
        Permissions: ['CREATE_TABLE', 'DESCRIBE'],
      })),
    );
  });
});

test('the dashboard has tables by tool and by caller, of deletes, and with Athena of its spend', () => {
  const queriesOf = (settings) => {
    const [{ DashboardBody }] = resolved(propertiesOf(templateOf(settings), 'CloudWatch::Dashboard'));
    return JSON.parse(DashboardBody).widgets.flatMap(({ properties }) => properties.query ?? []);
  };
  const always = [/by tool/, /bytes_read.* by caller/, /keys_deleted/].map((part) => expect.stringMatching(part));
  expect(queriesOf({})).toEqual(always);
  expect(queriesOf({ athena: {} })).toEqual([...always, expect.stringContaining('bytes_scanned')]);
});

test.each([
  [{}, READ_DATA, 1],
  [{ required_scope: 's3' }, READ_DATA, 0],
  [{}, [{ ...READ_DATA[0], groups: ['staff'] }], 0],
])('OAuth with %j and the rules %j gives %i warning', (auth, rules, count) => {
  const stack = stackOf({ auth: { mode: 'oauth', issuer: 'https://login.example.com', ...auth }, rules });
  expect(Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('noRequiredScope'))).toHaveLength(count);
});

test.each([
  [{}, ['aws.alarms.topic_arn']],
  [{ alarms: { topic_arn: 'arn:aws:sns:eu-west-1:123456789012:alerts' }, memory: '3GB' }, ['aws.memory']],
])('%j gets a note on %j', (aws, keys) => {
  const notes = Annotations.fromStack(stackOf({ aws })).findInfo('*', Match.anyValue());
  expect(notes.map(({ entry }) => entry.data.split(':')[0])).toEqual(keys);
});

test("CDK's recommended feature flags, which init sets, replace no resource", () => {
  const settings = { read_only: false, auth: { mode: 'cognito' }, aws: { domain: DOMAIN }, athena: {}, rules: HOMES };
  const idsWith = (context) =>
    Object.keys(Template.fromStack(stackOf(settings, {}, newApp({ context }))).toJSON().Resources);
  expect(idsWith(flags)).toEqual(idsWith({}));
});

describe('state', () => {
  const WRITING = { read_only: false, rules: [{ bucket: 'data', allow: ALL }] };
  const statePolicy = (template) =>
    resolved(
      Object.entries(template.findResources('AWS::IAM::ManagedPolicy')).find(([id]) => id.includes('State'))?.[1] ??
        null,
    )?.Properties;

  test.each([
    [{}, 0],
    [WRITING, 1],
    [{ quotas: { scan_size: '1GB' } }, 1],
    [{ ...WRITING, state: { bucket: 'mine' } }, 0],
  ])('%j gets %i bucket', (settings, count) => {
    templateOf(settings).resourceCountIs('AWS::S3::Bucket', count);
  });

  test("the stack's bucket is private, expires its records, and is the function's alone", () => {
    const template = templateOf({
      ...WRITING,
      rules: HOMES,
      state: { retention: '90d' },
      aws: { ...PLACE, kms_key_arn: KEY },
    });
    const { Function, StateBucket } = template.toJSON().Resources;
    expect(StateBucket.Properties).toMatchObject({
      PublicAccessBlockConfiguration: { BlockPublicPolicy: true, RestrictPublicBuckets: true },
      LifecycleConfiguration: { Rules: [{ ExpirationInDays: 90, Status: 'Enabled' }] },
      BucketEncryption: {
        ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { KMSMasterKeyID: KEY } }],
      },
    });
    expect(Function.Properties.Environment.Variables.MCP_S3_STATE_BUCKET).toEqual({ Ref: 'StateBucket' });
    const { Roles, PolicyDocument } = statePolicy(template);
    expect(Roles).toEqual([{ Ref: 'Role' }]);
    expect(PolicyDocument.Statement.flatMap(({ Action }) => Action)).toEqual([
      's3:GetObject',
      's3:PutObject',
      's3:ListBucket',
      'kms:Decrypt',
      'kms:GenerateDataKey',
    ]);

    // The bucket policy tells tenants' roles by their tag.
    const tag = { Key: 'service', Value: 'mcp-s3-lambda' };
    for (const { Tags } of propertiesOf(template, 'IAM::Role')) expect(Tags).toContainEqual(tag);
    expect(propertiesOf(template, 'S3::BucketPolicy')[0].PolicyDocument.Statement.at(-1)).toMatchObject({
      Effect: 'Deny',
      Condition: {
        StringEquals: { 'aws:PrincipalTag/service': tag.Value },
        ArnNotEquals: { 'aws:PrincipalArn': { 'Fn::GetAtt': ['Role', 'Arn'] } },
      },
    });
  });

  test("a tenant's own bucket is granted under its prefix, unless its connection has credentials of its own", () => {
    const state = { bucket: 'mine', prefix: 'mcp/' };
    const { Statement } = statePolicy(templateOf({ ...WRITING, state })).PolicyDocument;
    expect(Statement.map(({ Resource }) => Resource)).toEqual(['arn:aws:s3:::mine/mcp/*', 'arn:aws:s3:::mine']);
    const connections = { main: { role_arn: 'arn:aws:iam::210987654321:role/other' } };
    expect(statePolicy(templateOf({ ...WRITING, state, connections }))).toBeUndefined();
    expect(() => stackOf({ ...WRITING, state: { prefix: 'mcp/' } })).toThrow(/state.bucket/);
  });
});

test("a dataset's files are granted to the function's role, and not to the callers'", () => {
  const datasets = { staff: { bucket: 'people', prefix: 'staff/', access: [{ hide: ['pay'] }] } };
  const { Role, CallerRole } = templateOf({ rules: HOMES, datasets }).toJSON().Resources;
  expect([Role, CallerRole].map((role) => JSON.stringify(role).includes(':s3:::people/staff/*'))).toEqual([
    true,
    false,
  ]);
  expect(statementsFor('s3', templateOf({ rules: [], datasets }))).not.toEqual([]);
});
