import { describe, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/host.ts';
import { answerError, startProxy } from '../support/proxy.ts';
import { skipSeaweed, startSeaweed } from '../support/seaweed.ts';
import { embedded, minio } from '../support/stores.ts';
import { ALL } from '../support/toolkit.ts';
import { run } from './command.ts';

async function checkWriting(store, { settings = {}, allow = ALL, fault } = {}) {
  const bucket = await store.bucket({ 'scratch/mine.txt': 'mine' });
  const proxy = await startProxy(store);
  onTestFinished(proxy.close);
  const rules = [{ bucket: bucket.name, prefix: 'scratch/', allow }];
  const server = await startServer(proxy, { read_only: false, rules, ...settings });
  onTestFinished(server.close);
  const { result, requests } = await proxy.during(
    () => run(['check', server.url, '--write', `s3://${bucket.name}/scratch`]),
    fault,
  );
  const { objects } = await server.call('s3_list_objects', { bucket: bucket.name, prefix: 'scratch/' });
  const steps = (status) => result.stdout.match(new RegExp(`(?<=^${status} +)\\S.*`, 'gm')) ?? [];
  return { ...result, requests, steps, keys: objects.map(({ key }) => key) };
}

const namesOf = (steps) => steps.map((step) => step.split(':')[0]);

it.skipIf(skipSeaweed)(
  'check --write finds that all holds on SeaweedFS, undo, approval and jobs too',
  { timeout: 180_000 },
  async () => {
    const store = await startSeaweed();
    onTestFinished(store.stop);
    const settings = { state: { bucket: (await store.bucket()).name }, approval: { above_count: 2 }, jobs: {} };
    const { code, steps, keys } = await checkWriting(store, { settings });
    expect([steps('FAIL'), steps('skip'), code, keys]).toEqual([[], [], 0, ['scratch/mine.txt']]);
    expect(steps('ok').join('\n')).toMatch(
      /missing key.*conditional put.*conditional copy.*conditional delete.*presigned upload.*DuckDB.*sharp.*undo.*approval.*jobs/s,
    );
  },
);

describe.skipIf(!minio)('check --write on MinIO', { timeout: 120_000 }, () => {
  it('finds that it ignores conditions on deletes, and leaves nothing', async () => {
    const { code, steps, keys } = await checkWriting(minio, { settings: { protect_overwrites: false } });
    expect([namesOf(steps('FAIL')), namesOf(steps('skip'))]).toEqual([
      ['conditional delete'],
      ['undo', 'approval', 'jobs'],
    ]);
    expect([code, keys]).toEqual([1, ['scratch/mine.txt']]);
  });

  it('finds a store that ignores conditions', async () => {
    const fault = ({ method, url, headers }) => {
      if (method === 'PUT' && url.includes('X-Amz-Signature')) delete headers['if-none-match'];
    };
    const { code, steps, keys } = await checkWriting(minio, {
      settings: { disabled_tools: ['s3_query_objects'] },
      fault,
    });
    expect([code, keys]).toEqual([1, ['scratch/mine.txt']]);
    expect(namesOf(steps('FAIL'))).toEqual(['conditional delete', 'presigned upload']);
    expect(namesOf(steps('skip'))).toContain('native package DuckDB');
  });
});

describe('check --write', () => {
  it.each([
    [{ settings: { read_only: true } }, /has no s3_put_object/],
    [{ allow: ['read', 'write'] }, /delete/],
  ])('writes nothing with %j', async (given, finding) => {
    const { code, steps, requests } = await checkWriting(embedded, given);
    expect([code, steps('FAIL')]).toEqual([1, [expect.stringMatching(finding)]]);
    expect(requests.filter(({ method }) => method === 'PUT')).toEqual([]);
  });

  it('stops at one object where the store refuses deletes, and names it', async () => {
    const fault = ({ method }, response) => method === 'DELETE' && answerError(response, 403, 'AccessDenied');
    const { steps, keys } = await checkWriting(embedded, { fault });
    expect(steps('FAIL').at(-1)).toBe('cleaning up: could not remove plain.txt');
    expect(keys).toHaveLength(2);
  });
});
