import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Aws, Lazy } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { describe, expect, test } from 'vitest';
import { addTenantStacks } from '../../infra/index.ts';
import { newApp, newFolder, READ_DATA, ROOT, stackOf, statementsOf, templateOf } from './synth.ts';

const secret_arn = 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:store-AbCdEf';
const role_arn = 'arn:aws:iam::210987654321:role/audit';
const connection = (main) => ({ connections: { main } });
const manyRules = (length) =>
  Array.from({ length }, (_, index) => ({ bucket: 'data', prefix: `departments/number-${index}/`, allow: ['read'] }));

test.each([
  ['auth.mode: none would open', { auth: { mode: 'none' } }],
  ['auth.issuer: use https', { auth: { mode: 'oauth', issuer: 'http://login.example.com' } }],
  ['auth.issuer: localhost would be', { auth: { mode: 'oauth', issuer: 'https://localhost:8443' } }],
  ['connections.main.endpoint: use https', connection({ secret_arn, endpoint: 'http://s3.example.com' })],
  ['connections.main.endpoint: 127.0.0.1 would be', connection({ secret_arn, endpoint: 'https://127.1:9000' })],
  ['connections.main.endpoint: [::1] would be', connection({ secret_arn, endpoint: 'https://[::1]' })],
  [
    'connections.main.endpoint: [::ffff:7f00:1] would',
    connection({ secret_arn, endpoint: 'https://[::ffff:127.0.0.1]' }),
  ],
  ['connections.main.presign_endpoint: use https', connection({ presign_endpoint: 'http://s3.example.com' })],
  ['connections.main.endpoint: add a secret_arn', connection({ endpoint: 'https://s3.example.com' })],
  ['connections.main.endpoint: add a secret_arn', connection({ endpoint: 'https://s3.example.com', role_arn })],
  ['aws.region: write an AWS region', { aws: { region: 'eu-west1' } }],
  ['connections.main.region: write an AWS region', connection({ region: 'auto' })],
  [
    "auth.principals: a function's policy has room for 20",
    { auth: { mode: 'iam', principals: Array.from({ length: 21 }, (_, index) => `${role_arn}${index}`) } },
  ],
  ['connections.main.external_id: STS takes', connection({ role_arn, external_id: 'two words' })],
  ['connections.main: its rules make a session policy', { ...connection({ role_arn }), rules: manyRules(40) }],
  ['rules: they make an IAM policy', { rules: manyRules(200) }],
  ['rules: nothing is allowed', { rules: [] }],
  ['rules: nothing is allowed', { rules: [{ bucket: 'data', allow: ['write'] }] }],
  ['rules: nothing is allowed', { rules: [...READ_DATA, { bucket: '*', deny: ['read'] }] }],
  ['rules[0].prefix: is plain text', { rules: [{ ...READ_DATA[0], prefix: 'a*/' }] }],
  ['rules[0].bucket: is not known until deployment', { rules: [{ bucket: `data-${Aws.REGION}`, allow: ['read'] }] }],
  ['rules[0].prefix: is not known until deployment', { rules: [{ ...READ_DATA[0], prefix: '{{resolve:ssm:team}}/' }] }],
  ['limits.max_put_size: is not known until', { limits: { max_put_size: Lazy.number({ produce: () => 1 }) } }],
  ['allowed_origins[0]: is not known until', { allowed_origins: Lazy.list({ produce: () => [] }) }],
  ['aws.timeout: must be longer than limits.call_timeout (50s)', { aws: { timeout: '50s' } }],
  ['aws.temporary_storage: a query can put', { aws: { temporary_storage: '1GB' } }],
  ['limits.max_scan_size: a query can put', { limits: { max_scan_size: '20GB' } }],
  ['aws.memory: queries need at least 512 MB', { aws: { memory: '256MB' } }],
  ['disabled_tools: there is no tool "s3_delete"', { disabled_tools: ['s3_delete'] }],
  ['aws.memory: "64MB" will not do', { aws: { memory: '64MB' } }],
  ['aws.log_retention_days: use one of 1, 3', { aws: { log_retention_days: 10 } }],
  ['aws.tags.Tenant: use another name', { aws: { tags: { Tenant: 'other' } } }],
  ['aws.tags.team: use 1 to 256', { aws: { tags: { team: 'R&D' } } }],
  [
    'aws.alarms.topic_arn: an alarm can only notify',
    { aws: { region: 'us-east-1', alarms: { topic_arn: 'arn:aws:sns:eu-west-1:123456789012:alerts' } } },
  ],
])('refuses in one line: %s', (start, settings) => {
  expect(() => stackOf(settings)).toThrow(
    expect.objectContaining({
      name: 'ConfigError',
      message: expect.toSatisfy((text) => text.startsWith(`tenant: ${start}`) && !text.includes('\n')),
    }),
  );
});

test('refuses a stack in another place than the tenant names', () => {
  expect(() => stackOf({ aws: { region: 'eu-west-1' } }, { env: { region: 'us-east-1' } })).toThrow(/aws.region/);
});

test("the largest policy that it accepts is within IAM's limit for a role", () => {
  const fits = (length) => {
    try {
      return Boolean(stackOf({ name: 'n'.repeat(64), rules: manyRules(length) }));
    } catch {
      return false;
    }
  };
  const most = Array.from({ length: 200 }, (_, index) => 200 - index).find(fits);
  const statements = statementsOf(templateOf({ rules: manyRules(most) }));
  const longestArn = `arn:aws-us-gov:secretsmanager:us-gov-west-1:123456789012:secret:${'n'.repeat(140)}`;
  const filledIn = JSON.stringify(statements, (_, value) => (value?.Ref || value?.['Fn::GetAtt'] ? longestArn : value));
  expect(most).toBeGreaterThan(100);
  expect(filledIn.length + 2 * '{"Version":"2012-10-17","Statement":}'.length).toBeLessThanOrEqual(10_240);
});

describe('environment', () => {
  test('cannot replace the settings or carry the token', () => {
    expect(() => stackOf({}, { environment: { MCP_S3_TOKEN: 'x' } })).toThrow(/environment.MCP_S3_TOKEN: remove it/);
  });

  test('cannot pass 4 KB, also through variables that are added later', () => {
    const stack = () => stackOf({}, { environment: { FIRST: 'é'.repeat(1500) } });
    Template.fromStack(stack()).resourceCountIs('AWS::Lambda::Function', 1);
    const grown = stack();
    grown.server.function.addEnvironment('SECOND', 'x'.repeat(1000));
    expect(() => Template.fromStack(grown)).toThrow(/Lambda allows 4096/);
  });
});

describe('the CDK app', () => {
  function run(files, folder = newFolder()) {
    for (const [name, settings] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(settings));
    const outdir = newFolder();
    const context = JSON.stringify({ tenants: folder, 'aws:cdk:bundling-stacks': [] });
    const env = { ...process.env, CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: context };
    const { status, stderr } = spawnSync(process.execPath, [join(ROOT, 'infra/app.ts')], { env, encoding: 'utf8' });
    const templates = readdirSync(outdir).filter((name) => name.endsWith('.template.json'));
    return { status, templates, lines: stderr.replaceAll(folder, 'DIR').split('\n').filter(Boolean) };
  }
  const good = { rules: READ_DATA };

  test('makes one stack for each YAML or JSON file', () => {
    expect(run({ 'a.yaml': good, 'b.json': good, 'c.yml': { ...good, name: 'd' }, '.e.yaml': 1, 'f.md': 1 })).toEqual({
      status: 0,
      templates: ['S3Mcp-a.template.json', 'S3Mcp-b.template.json', 'S3Mcp-d.template.json'],
      lines: [],
    });
  });

  test('gives a file with a mistake a stack that holds its error, and that CloudFormation would refuse', () => {
    const folder = newFolder();
    const files = {
      a: good,
      b: { ...good, name: 'A' },
      c: { ...good, disabled_tools: ['s3_typo'] },
      d: good,
      'e f': good,
    };
    for (const [name, settings] of Object.entries(files))
      writeFileSync(join(folder, `${name}.yaml`), JSON.stringify(settings));
    const app = newApp();
    expect(addTenantStacks(app, folder).map(({ stackName }) => stackName)).toEqual(['S3Mcp-d']);
    const errorOf = (name) =>
      Annotations.fromStack(app.node.findChild(`S3Mcp-${name}`)).findError('*', Match.anyValue())[0]?.entry.data;
    expect(['a', 'c', 'd', 'e-f'].map(errorOf)).toEqual([
      expect.stringMatching(/b.yaml: name: .*a.yaml is already called a/),
      expect.stringMatching(/c.yaml: disabled_tools: /),
      undefined,
      expect.stringMatching(/e f.yaml: name: /),
    ]);
    const { Resources, Rules } = Template.fromStack(app.node.findChild('S3Mcp-c')).toJSON();
    expect([Object.keys(Resources), Object.keys(Rules)]).toEqual([
      ['Placeholder'],
      expect.arrayContaining(['TenantFileIsValid']),
    ]);
  });

  test('says when the folder is empty or missing', () => {
    expect(run({}).lines).toEqual([expect.stringMatching(/^DIR: holds no tenant/)]);
    expect(run({}, join(newFolder(), 'missing')).lines).toEqual([
      expect.stringMatching(/^DIR: there is no such folder/),
    ]);
  });
});
