import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CognitoIdentityProvider } from '@aws-sdk/client-cognito-identity-provider';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { skipMoto, startMoto } from '../support/moto.ts';
import { folderWith, run } from './command.ts';

const McpUrl = 'https://abc.lambda-url.us-east-1.on.aws/mcp';

describe.skipIf(skipMoto)('commands on deployed stacks', () => {
  let moto, secrets, cognito, UserPoolId, shared, ci;
  const command = (args, cwd) => run(args, { cwd, env: { AWS_ENDPOINT_URL: moto.endpoint } });
  const valueOf = async (SecretId, VersionStage) =>
    (await secrets.getSecretValue({ SecretId, VersionStage })).SecretString;

  function deploy(StackName, outputs, region = 'us-east-1') {
    const Outputs = Object.fromEntries(Object.entries({ McpUrl, ...outputs }).map(([key, Value]) => [key, { Value }]));
    const TemplateBody = JSON.stringify({ Resources: {}, Outputs });
    return new CloudFormation({ ...moto.clientConfig, region }).createStack({ StackName, TemplateBody });
  }

  beforeAll(async () => {
    moto = await startMoto();
    secrets = new SecretsManager(moto.clientConfig);
    cognito = new CognitoIdentityProvider(moto.clientConfig);
    shared = (await secrets.createSecret({ Name: 'shared', SecretString: 'shared-1' })).ARN;
    ci = (await secrets.createSecret({ Name: 'ci', SecretString: 'ci-1' })).ARN;
    UserPoolId = (await cognito.createUserPool({ PoolName: 'people' })).UserPool.Id;
    await deploy('S3Mcp-acme', { AuthMode: 'bearer', TokenSecretArn: shared, TokenSecretArnCi: ci, TokenNames: 'ci' });
    await deploy('S3Mcp-people', { AuthMode: 'cognito', UserPoolId, CallbackPort: '8080' });
    await deploy('S3Mcp-far', {}, 'eu-west-1');
    await deploy('Unrelated', {});
  });
  afterAll(() => moto?.stop());

  it('rotate replaces one token and prints none, and connect --json gives the new one', async () => {
    const { code, stdout } = await command(['rotate', 'acme', '--token', 'ci']);
    const token = await valueOf(ci);
    expect([code, stdout.includes(token), await valueOf(ci, 'AWSPREVIOUS'), await valueOf(shared)]).toEqual([
      0,
      false,
      'ci-1',
      'shared-1',
    ]);
    const facts = JSON.parse((await command(['connect', 'acme', '--json', '--token', 'ci', '--show-token'])).stdout);
    expect(facts).toMatchObject({ url: McpUrl, auth_mode: 'bearer', token, token_names: ['bearer', 'ci'] });
  });

  it('rotate --revoke leaves the old token in no version that counts', async () => {
    await command(['rotate', 'acme', '--revoke']);
    expect([await valueOf(shared), await valueOf(shared, 'AWSPREVIOUS')]).not.toContain('shared-1');
  });

  it('invite adds a person under their address, and later to more groups', async () => {
    const first = await command(['invite', 'people', 'Ada@Example.com', '--group', 'finance']);
    expect(first.stdout).toMatch(/Made the group finance.*Invited ada@example.com/s);
    const second = await command(['invite', 'people', 'ada@example.com', '--group', 'finance', '--group', 'hr']);
    expect(second.stdout).toMatch(/^Made the group hr.*invited already/s);
    const { Groups } = await cognito.adminListGroupsForUser({ UserPoolId, Username: 'ada@example.com' });
    expect(Groups.map(({ GroupName }) => GroupName).sort()).toEqual(['finance', 'hr']);
    expect((await command(['connect', 'people'])).stdout).toContain('--callback-port 8080');
  });

  it('users lists people with their groups, and removes one', async () => {
    await command(['invite', 'people', 'bo@example.com', '--group', 'leavers']);
    const listed = async () => JSON.parse((await command(['users', 'people', '--json'])).stdout);
    const others = (await listed()).filter(({ email }) => email !== 'bo@example.com');
    expect(await listed()).toContainEqual({ email: 'bo@example.com', status: 'invited', groups: ['leavers'] });
    expect((await command(['users', 'people'])).stdout).toMatch(/^bo@example.com +invited +leavers$/m);
    expect(await command(['users', 'people', '--remove', 'Bo@Example.com'])).toMatchObject({ code: 0 });
    expect(await listed()).toEqual(others);
  });

  it('tenants sets stacks beside files, in every region that a file names', async () => {
    const rules = 'rules: [{ bucket: data, allow: [read] }]\n';
    const cwd = folderWith({
      'tenants/acme.yaml': 'rules: [',
      'tenants/far.yaml': `${rules}aws: { region: eu-west-1 }`,
      'tenants/file.yaml': `${rules}name: new`,
      'tenants/theirs.yaml': `${rules}aws: { account: "210987654321" }`,
    });
    const rows = JSON.parse((await command(['tenants', '--json'], cwd)).stdout);
    expect(rows.map(({ tenant, state, problem }) => [tenant, state, Boolean(problem)])).toEqual([
      ['acme', 'deployed', true],
      ['far', 'deployed', false],
      ['new', 'not deployed', false],
      ['people', 'no file', false],
      ['theirs', 'other account', false],
    ]);
    expect((await command(['tenants'], cwd)).stdout).toMatch(
      /^people +us-east-1 +no file +CREATE_COMPLETE +- +https.*--stack-name S3Mcp-people/ms,
    );
  });

  it.each([
    [['rotate', 'acme', '--token', 'cd'], /no token of that name: use one of bearer, ci/],
    [['rotate', 'people'], /not in bearer mode/],
    [['rotate', './acme.yaml'], /is for the account 210987654321/],
    [['invite', 'acme', 'ada@example.com'], /no user pool/],
    [['users', 'people', '--remove', 'nobody@example.com'], /is not in the pool/],
  ])('%j is refused', async (args, message) => {
    const cwd = folderWith({ 'acme.yaml': 'aws: { account: "210987654321" }' });
    expect(await command(args, cwd)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  });
});
