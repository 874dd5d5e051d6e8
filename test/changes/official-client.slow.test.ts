import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, startServing } from '../cli/command.ts';
import { agentOf } from '../support/agent.ts';
import { stores } from '../support/stores.ts';
import { ALL } from '../support/toolkit.ts';
import { contentsOf, MOVE, numbered, route, UNDO } from './objects.ts';

const TOKEN = 't'.repeat(40);
const [store] = stores;

test('the official client puts the question to a person, and the change can be undone', {
  timeout: 240_000,
}, async () => {
  const data = await store.bucket(numbered('a/', 2));
  const tenant = {
    read_only: false,
    approval: { above_count: 1 },
    connections: { main: store.connection },
    rules: [{ bucket: data.name, allow: ALL }],
  };
  const file = join(folderWith({ 'careful.yaml': JSON.stringify(tenant) }), 'careful.yaml');
  const { url } = await startServing(['serve', '--config', file], { env: { MCP_S3_TOKEN: TOKEN } });
  const client = new Client(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: { form: {} } } },
  );
  const answers = [{ action: 'decline' }, { action: 'accept', content: { confirm: true } }];
  client.setRequestHandler('elicitation/create', async () => answers.shift());
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${TOKEN}` } } }),
  );
  onTestFinished(() => client.close());
  const { call, fails } = agentOf((name, args) => client.callTool({ name, arguments: args }));

  const move = route(data)('a/', 'b/', { recursive: true });
  await fails('AccessDenied', MOVE, move);
  const { change_id } = await call(MOVE, move);
  expect([await contentsOf(data), answers]).toEqual([numbered('b/', 2), []]);
  answers.push({ action: 'accept', content: { confirm: true } });
  await call(UNDO, { change_id });
  expect(await contentsOf(data)).toEqual(numbered('a/', 2));
});
