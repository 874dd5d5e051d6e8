import { createHmac, hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/host.ts';
import { KEYS } from '../support/offline.ts';
import { freePort } from '../support/programs.ts';
import { answerError, startProxy } from '../support/proxy.ts';
import { embedded } from '../support/stores.ts';
import { run } from './command.ts';

async function serverWith(settings = {}, { store = embedded, env } = {}) {
  const { name } = await embedded.bucket({ 'docs/a.txt': 'hello' });
  const rules = [
    { bucket: name, prefix: 'docs/', allow: ['read'] },
    { bucket: name, prefix: 'inbox/', allow: ['write'] },
  ];
  const server = await startServer(store, { read_only: false, rules, ...settings }, { env });
  onTestFinished(() => server.close());
  return { ...server, bucket: name };
}

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function failureOf(args, env) {
  const { code, stdout, stderr } = await run(['check', ...args], { env });
  expect([code, stderr]).toEqual([1, '']);
  return stdout.match(/^FAIL.*\n +Fix: .*/gm).join('\n');
}

/** Signature Version 4 worked out anew, as Lambda would. */
function isSignedForLambda({ method, url, headers }, body) {
  const parts = /Credential=[^/]+\/(\S+\/lambda\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)/;
  const [, scope, names, signature] = parts.exec(headers.authorization ?? '') ?? [];
  if (!scope) return false;
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const request = [method, url, '', lines.join(''), names, hash('sha256', body)].join('\n');
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', request)].join('\n');
  const sign = (key, part) => createHmac('sha256', key).update(part).digest();
  return [...scope.split('/'), toSign].reduce(sign, `AWS4${KEYS.secretAccessKey}`).toString('hex') === signature;
}

describe('check', () => {
  it('goes from the socket to each prefix, and only reads', async () => {
    const proxy = await startProxy(embedded);
    onTestFinished(proxy.close);
    const { url, bucket } = await serverWith({}, { store: proxy });
    const { result, requests } = await proxy.during(() => run(['check', url]));
    expect(result.stdout.split('\n').slice(0, 7)).toEqual([
      expect.stringMatching(/^ok +reachable/),
      expect.stringMatching(/^ok +authenticated/),
      expect.stringMatching(/^ok +protocol: .*2025-11-25 and 2026-07-28/),
      expect.stringMatching(/^ok +tools: \d+ tools, some of which write/),
      'ok    connection main: 1 bucket on offer',
      `ok      s3://${bucket}/docs/: lists and reads`,
      expect.stringMatching(/^skip .*inbox\/: write-only/),
    ]);
    expect(result.code).toBe(0);
    expect(requests.map(({ method }) => method)).toEqual(['GET', 'GET']);

    const denyReads = (request, response) =>
      request.url.includes('a.txt') && answerError(response, 403, 'AccessDenied');
    expect((await proxy.during(() => failureOf([url]), denyReads)).result).toMatch(/AccessDenied.*kms_key_arns/s);
  });

  it('reports every broken connection and bucket, not only the first', async () => {
    const down = { ...embedded.connection, endpoint: `http://127.0.0.1:${await freePort()}` };
    const { url } = await serverWith({
      default_connection: 'main',
      connections: { main: embedded.connection, down, unused: embedded.connection },
      rules: [
        { bucket: 'misspelt', allow: ['read'] },
        { connection: 'down', bucket: '*', allow: ['read'] },
      ],
    });
    expect(await failureOf([url])).toMatch(/misspelt.*NoSuchBucket.*down: Unavailable.*endpoint.*unused.*Add a rule/s);
  });

  it('tells a missing token from a wrong one, takes the right one either way, and prints none', async () => {
    const env = { MCP_S3_TOKEN: 'open-sesame' };
    const { url } = await serverWith({ auth: { mode: 'bearer' } }, { env });
    expect(await failureOf([url])).toMatch(/authenticated: HTTP 401.*Send the token.*MCP_S3_TOKEN/s);
    expect(await failureOf([url, '--token', 'stale'], env)).toMatch(/authenticated: HTTP 401.*--show-token/s);
    for (const { code, stdout } of [
      await run(['check', url], { env }),
      await run(['check', url, '--token', 'open-sesame']),
    ]) {
      expect([code, stdout.includes('open-sesame')]).toEqual([0, false]);
    }
  });

  it('names the issuer of an OAuth endpoint', async () => {
    const issuer = `http://127.0.0.1:${await freePort()}`;
    const { url } = await serverWith({ auth: { mode: 'oauth', issuer } });
    expect(await failureOf([url])).toContain(`get an access token from ${issuer}`);
  });

  it('asks for --iam where Lambda wants a signature, and then signs every request', async () => {
    const server = await serverWith();
    const url = await listen(async (request, response) => {
      const body = await text(request);
      const json = { 'content-type': 'application/json' };
      if (!isSignedForLambda(request, body)) {
        return response
          .writeHead(403, { ...json, 'x-amzn-errortype': 'AccessDeniedException' })
          .end('{"Message":"Forbidden"}');
      }
      const headers = Object.entries(request.headers).filter(([name]) => name.startsWith('mcp-'));
      const reply = await fetch(server.url, { method: request.method, headers, body: body || undefined });
      return response.writeHead(reply.status, json).end(await reply.text());
    });
    expect(await failureOf([url])).toMatch(/Forbidden.*add --iam/s);
    expect(await failureOf([url, '--iam'], { AWS_SECRET_ACCESS_KEY: 'another' })).toContain('auth.principals');
    expect(await run(['check', url, '--iam'])).toMatchObject({ code: 0, stdout: expect.stringContaining('and reads') });
  });

  it('says to start the server when nothing listens', async () => {
    expect(await failureOf([`http://127.0.0.1:${await freePort()}/mcp`])).toMatch(/ECONNREFUSED.*mcp-s3-lambda serve/s);
  });

  it.each([
    [307, /reachable.*use \/elsewhere/s],
    [404, /reachable.*McpUrl/s],
    [429, /reachable.*reserved_concurrency/s],
    [502, /reachable.*LogGroupName/s],
    [200, /protocol.*is an mcp-s3-lambda endpoint/s],
  ])('fails on a server that answers everything with %i', async (status, finding) => {
    const url = await listen((_, response) => response.writeHead(status, { location: '/elsewhere' }).end('<html>'));
    expect(await failureOf([url])).toMatch(finding);
  });
});
