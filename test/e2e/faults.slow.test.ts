import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { builtInTools } from '../../lambda/tools/index.ts';
import { freePort } from '../support/programs.ts';
import { answerError, startProxy } from '../support/proxy.ts';
import { SAMPLE_OBJECTS, sampleCalls } from '../support/sample-calls.ts';
import { embedded, minio } from '../support/stores.ts';
import { connect, openToolkit } from '../support/toolkit.ts';

const store = minio ?? embedded;
const temporary = mkdtempSync(join(tmpdir(), 'faults-'));
vi.stubEnv('TMPDIR', temporary);
afterAll(() => rmSync(temporary, { recursive: true }));

// These two send nothing to the store. test/jobs has the faults of jobs.
const tools = builtInTools
  .filter(({ needs }) => !needs?.includes('jobs') && !needs?.includes('state'))
  .map(({ name }) => name)
  .filter((name) => !['s3_list_connections', 's3_presign_url'].includes(name))
  .filter((name) => minio || name !== 's3_list_versions');

const answering = (status, code) => (_, response) => answerError(response, status, code);

/** Passes on a read's headers and half its body. Any other request is left without an answer. */
const halfABody = (then) => async (request, response, forward) => {
  if (request.method === 'GET') {
    const reply = await forward();
    const body = Buffer.concat(await reply.toArray());
    const { 'transfer-encoding': _, ...headers } = reply.headers;
    response.writeHead(reply.statusCode, { ...headers, 'content-length': body.length });
    await new Promise((sent) => response.write(body.subarray(0, body.length / 2), sent));
  }
  then(response);
  return true;
};

const FAULTS = [
  ['throttling', 'SlowDown', answering(503, 'SlowDown')],
  ['errors of its own', 'Unavailable', answering(500, 'InternalError')],
  ['expired credentials', 'AccessDenied', answering(403, 'ExpiredToken')],
  ['no answer', 'Timeout', () => true],
  ['a stalled body', 'Timeout', halfABody(() => {})],
  ['a dropped body', 'Unavailable', halfABody((response) => response.destroy())],
  ['a dropped connection', 'Unavailable', (_, response) => response.destroy()],
];

describe.each(FAULTS)('a store with %s', (_, code, fault) => {
  test.concurrent.for(tools)(
    `makes %s fail as ${code}, leaks no request, and the next call works`,
    async (name, { expect, onTestFinished }) => {
      const [data, proxy] = await Promise.all([store.bucket(SAMPLE_OBJECTS), startProxy(store)]);
      onTestFinished(proxy.close);
      const { args, shows } = sampleCalls(data.name)[name];
      const connections = [connect(proxy)];
      const hurried = openToolkit(proxy, { connections, limits: { callTimeout: code === 'Timeout' ? 700 : 30_000 } });

      const { result } = await proxy.during(() => hurried.fails(code, name, args), fault);
      expect(JSON.stringify(result)).not.toContain('123456789012');
      await expect.poll(() => proxy.unfinished(), { timeout: 5000 }).toBe(0);
      expect(await data.keys()).toEqual(Object.keys(SAMPLE_OBJECTS).sort());

      const { content } = await openToolkit(proxy, { connections }).raw(name, args);
      expect(content.findLast(({ text }) => text).text).toContain(shows);
    },
  );
});

test.concurrent.each(tools)('an unreachable store makes %s fail as Unavailable', async (name) => {
  const nowhere = { endpoint: `http://127.0.0.1:${await freePort()}` };
  await openToolkit(nowhere).fails('Unavailable', name, sampleCalls('data')[name].args);
});

describe('s3_get_object', async () => {
  const [data, proxy] = await Promise.all([
    store.bucket({ a: 'x'.repeat(1000), large: 'x'.repeat(5_000_000) }),
    startProxy(store),
  ]);
  afterAll(proxy.close);
  const object = { bucket: data.name, key: 'a' };
  const { call, fails } = openToolkit(proxy, { connections: [connect(proxy, { timeout: 1000 })] });

  test('outlasts brief throttling', async () => {
    let refusals = 2;
    const briefly = (_, response) => refusals-- > 0 && answerError(response, 503, 'SlowDown');
    expect((await proxy.during(() => call('s3_get_object', object), briefly)).result.size).toBe(1000);
  });

  test("gives up on a stalled body after the connection's timeout, long before the call's", async () => {
    const { result } = await proxy.during(
      () => fails('Timeout', 's3_get_object', object),
      halfABody(() => {}),
    );
    expect(result.message).toContain('stopped answering');
  });

  test('names an archived object', async () => {
    await proxy.during(() => fails('Archived', 's3_get_object', object), answering(403, 'InvalidObjectState'));
  });

  test('releases each body that it reads only in part', async () => {
    for (let round = 0; round < 140; round++)
      await call('s3_get_object', { ...object, key: 'large', offset: -5_000_000, max_bytes: 1 });
    await expect.poll(() => proxy.unfinished(), { timeout: 5000 }).toBe(0);
  });
});

test('no temporary file is left', () => {
  expect(readdirSync(temporary, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())).toEqual(
    [],
  );
});
