import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, it, onTestFinished } from 'vitest';
import { embedded } from '../support/stores.ts';
import { ALL } from '../support/toolkit.ts';
import { folderWith, run, startServing } from './command.ts';

const FOLDER = 'old\u202e/';

/** A server of `npm start`, and a call that needs approval there. */
async function serveTenant(more = {}) {
  const bucket = await embedded.bucket({ [`${FOLDER}a`]: 'a', [`${FOLDER}b`]: 'b' });
  const tenant = {
    auth: { mode: 'none' },
    read_only: false,
    connections: { main: embedded.connection },
    rules: [{ bucket: bucket.name, allow: ALL }],
    approval: { above_count: 1 },
    ...more,
  };
  const folder = folderWith({ 'acme.json': JSON.stringify(tenant) });
  const file = join(folder, 'acme.json');
  const env = { XDG_CACHE_HOME: folder };
  const server = await startServing(['serve', '--config', file], { env });
  return {
    ...server,
    args: { bucket: bucket.name, key: FOLDER, recursive: true, expected_count: 2 },
    approve: (args, input) => run(['approve', file, ...args], { env, input }),
  };
}

it.each([
  ['the local server', async () => ({})],
  ["the tenant's own bucket", async () => ({ state: { bucket: (await embedded.bucket()).name, prefix: 'mcp/' } })],
])('lists, shows and approves a change that waits in %s', { timeout: 120_000 }, async (_, settings) => {
  const { approve, args, call, fails } = await serveTenant(await settings());
  const { approval_id: id } = await fails('ApprovalRequired', 's3_delete_object', args);
  expect((await approve([])).stdout).toContain(id);

  const declined = await approve([id], 'no\n');
  expect(declined).toMatchObject({ code: 1, stdout: expect.stringContaining('old\\u202e/') });
  expect(declined.stdout).not.toContain('\u202e');
  expect([(await approve([id], '')).code, (await approve(['0-0', '--yes'])).code]).toEqual([1, 1]);

  expect(await approve([id], 'yes\n')).toMatchObject({ code: 0 });
  expect(await call('s3_delete_object', args)).toMatchObject({ count: 2 });
  expect(await approve([id, '--yes'])).toMatchObject({ code: 1 });
});

it('lets the official client complete an approval', { timeout: 120_000 }, async () => {
  const { url, args } = await serveTenant();
  const options = { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: { form: {} } } };
  const client = new Client({ name: 'test', version: '1' }, options);
  const questions = [];
  client.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: 'accept', content: { confirm: true } };
  });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => client.close());
  const { structuredContent } = await client.callTool({ name: 's3_delete_object', arguments: args });
  expect([structuredContent.count, questions.length]).toEqual([2, 1]);
});
