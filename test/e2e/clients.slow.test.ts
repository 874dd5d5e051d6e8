import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, describe, expect, test } from 'vitest';
import { LEGACY, MODERN, startServer } from '../support/host.ts';
import { stores } from '../support/stores.ts';
import { ALL } from '../support/toolkit.ts';
import { sampleCalls, SAMPLE_OBJECTS } from '../support/sample-calls.ts';

const INFO = { name: 'test', version: '1' };
const CLIENTS = [
  [LEGACY, (url) => [new LegacyClient(INFO), new LegacyTransport(url)]],
  [MODERN, (url) => [new ModernClient(INFO, { versionNegotiation: { mode: 'auto' } }), new ModernTransport(url)]],
];

describe.each(stores)('the built bundle on $name', async (store) => {
  const server = await startServer(store, { read_only: false, rules: [{ bucket: '*', allow: ALL }] });
  afterAll(server.close);

  // Once it has listed the tools, each client holds every result to its output schema.
  test.each(CLIENTS)('serves every tool to the official client of %s', async (version, create) => {
    const data = await store.bucket(SAMPLE_OBJECTS);
    const [client, transport] = create(new URL(server.url));
    await client.connect(transport);
    expect(transport.protocolVersion).toBe(version);

    const calls = sampleCalls(data.name);
    const { tools } = await client.listTools();
    for (const { name } of tools) {
      if (name === 's3_list_versions' && store.name === 'embedded') continue;
      const { args, shows } = calls[name];
      const { isError, content } = await client.callTool({ name, arguments: args });
      expect({ name, isError, text: content.findLast(({ text }) => text).text }).toEqual({
        name,
        isError: undefined,
        text: expect.stringContaining(shows),
      });
    }
    expect(await data.text('new.txt')).toBe('written');
    expect(
      await client.callTool({ name: 's3_get_object', arguments: { bucket: data.name, key: 'none' } }),
    ).toMatchObject({ isError: true });
    await client.close();
  });
});
