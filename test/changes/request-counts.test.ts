import { afterAll, describe, expect, test } from 'vitest';
import { answerError, startProxy } from '../support/proxy.ts';
import { minio, stores } from '../support/stores.ts';
import { connect, openToolkit } from '../support/toolkit.ts';
import { isBatchDelete, withHeaders } from './faults.ts';
import { COPY, contentsOf, DELETE, MOVE, numbered, route } from './objects.ts';

const KEYS = 120;

describe.skipIf(!minio)('requests for each key of a folder', async () => {
  const proxy = await startProxy(minio);
  afterAll(proxy.close);

  // A loaded machine sends more and smaller batches, which the limits leave room for.
  test.each(['MinIO', 'AmazonS3'])('on a store that calls itself %s', async (server) => {
    const data = await minio.bucket(numbered('a/', KEYS));
    const { call } = openToolkit(proxy);
    async function perKey(tool, args) {
      const run = () => call(tool, { ...args, recursive: true });
      const { result, requests } = await proxy.during(
        run,
        withHeaders(() => ({ server })),
      );
      expect(result).toMatchObject({ count: KEYS, failed: [], is_truncated: false });
      return requests.length / KEYS;
    }
    expect(await perKey(COPY, route(data)('a/', 'b/'))).toBeLessThan(2.05);
    // Where a delete takes no condition, each source is first replaced by a placeholder. On Amazon S3, its ACL is read.
    expect(await perKey(MOVE, route(data)('b/', 'c/'))).toBeLessThan(3.5);
    expect(await perKey(DELETE, { bucket: data.name, key: 'a/', expected_count: KEYS })).toBeLessThan(0.06);
    expect(await data.keys()).toEqual(Object.keys(numbered('c/', KEYS)));
  });
});

describe.each(stores)('batches on $name', async (store) => {
  const proxy = await startProxy(store);
  afterAll(proxy.close);
  const { call } = openToolkit(proxy);
  const remove = (data, expected_count, rest) => ({
    bucket: data.name,
    key: 'd/',
    recursive: true,
    expected_count,
    ...rest,
  });

  test('delete keys that XML would bend, and not the keys that they would become', async () => {
    const odd = ['d/a ', 'd/a\r', 'd/a\u0001', 'd/&lt;', 'd/<&>"\'', 'd/😀', 'd/.a', 'd/s/'];
    const data = await store.bucket(Object.fromEntries([...odd, 'd/a', 'd/a\n', 'd/<'].map((key) => [key, ''])));
    expect(await call(DELETE, remove(data, 5, { glob: '{a ,a\r,a\u0001,&lt;,.a}' }))).toMatchObject({
      count: 5,
      failed: [],
    });
    for (const key of ['d/a', 'd/a\n', 'd/<']) await data.head(key);
    expect(await call(DELETE, remove(data, 6))).toMatchObject({ count: 6, failed: [] });
    expect(await data.keys()).toEqual([]);
  });

  test('give way to single deletes where the store or the client has none', async () => {
    const data = await store.bucket(numbered('d/', 3));
    const refuse = (request, response) => isBatchDelete(request) && answerError(response, 501, 'NotImplemented');
    expect((await proxy.during(() => call(DELETE, remove(data, 3)), refuse)).result.count).toBe(3);

    await data.putAll(numbered('d/', 3));
    const { deleteObjects, honoursConditions, ...client } = connect(store);
    const plain = openToolkit(store, { connections: [client] });
    expect((await plain.call(MOVE, route(data)('d/', 'e/', { recursive: true }))).count).toBe(3);
    expect(await contentsOf(data)).toEqual(numbered('e/', 3));
  });

  test('take only the keys that a glob selects, among many others', async () => {
    const others = { ...numbered('d/m', 40), ...numbered('e/m', 40) };
    const data = await store.bucket({
      ...others,
      'd/a.tmp': 'A',
      'd/n/b.tmp': 'B',
      'd/z.tmp': 'Z',
      'e/z.tmp': 'taken',
    });
    const glob = '*.tmp';
    expect((await call(COPY, route(data)('d/', 'c/', { recursive: true, glob: 'n/*' }))).sample).toEqual(['d/n/b.tmp']);
    expect(await call(MOVE, route(data)('d/', 'e/', { recursive: true, glob }))).toMatchObject({
      sample: ['d/a.tmp', 'd/n/b.tmp'],
      failed: [{ key: 'd/z.tmp' }],
    });
    expect((await call(DELETE, remove(data, undefined, { key: 'e/', glob }))).count).toBe(3);
    await call(DELETE, remove(data, 3, { key: 'e/', glob }));
    expect(await data.keys()).toEqual(['c/n/b.tmp', 'd/z.tmp', ...Object.keys(others)].sort());
  });
});
