import { afterAll, describe, expect, test } from 'vitest';
import { delay, isDelete, justAfter, loseReply, onlyReads } from '../changes/faults.ts';
import { DELETE, numbered, sumOf } from '../changes/objects.ts';
import { answerError, startProxy } from '../support/proxy.ts';
import { minio, stores } from '../support/stores.ts';
import { ALL, openToolkit } from '../support/toolkit.ts';

describe.each(stores)('s3_delete_object on $name', async (store) => {
  const proxy = await startProxy(store);
  afterAll(proxy.close);
  const { call, fails } = openToolkit(proxy);

  test('says whether there was such a key', async () => {
    const data = await store.bucket({ 'r%20x': '1', 'r x': '2' });
    const args = { bucket: data.name, key: 'r%20x' };
    expect([(await call(DELETE, args)).deleted, (await call(DELETE, args)).deleted]).toEqual([true, false]);
    expect(await data.keys()).toEqual(['r x']);
    await fails('NoSuchBucket', DELETE, { bucket: 'no-such-bucket', key: 'a' });
  });

  test('holds to if_match, also on a store that ignores or refuses the condition', async () => {
    const data = await store.bucket({ a: 'A' });
    await fails('PreconditionFailed', DELETE, { bucket: data.name, key: 'a', if_match: 'other' });
    const args = { bucket: data.name, key: 'a', if_match: (await data.head('a')).ETag };
    const refuse = (request, response) =>
      isDelete(request) && 'if-match' in request.headers && answerError(response, 501, 'NotImplemented');
    await proxy.during(() => call(DELETE, args), refuse);
    expect(await data.keys()).toEqual([]);
  });

  test.each([
    { key: 'd', recursive: true },
    { key: 'd/', recursive: true, if_match: 'abc' },
    { key: 'd/', recursive: true, expected_count: -1 },
    { key: 'd/', expected_count: 1 },
    { key: 'd/', continuation_token: 'x' },
    { key: 'd/', dry_run: true },
  ])('refuses %j without a request', async (args) => {
    const { requests } = await proxy.during(() => fails('InvalidArgument', DELETE, { bucket: 'any', ...args }));
    expect(requests).toEqual([]);
  });

  describe('of a folder', () => {
    async function folderOf(objects) {
      const data = await store.bucket(objects);
      return { data, args: { bucket: data.name, key: 'd/', recursive: true } };
    }
    const locking = (bucket) => [
      { bucket, allow: ALL },
      { bucket, prefix: 'd/hidden/', deny: ALL },
      { bucket, prefix: 'd/locked/', deny: ['delete'] },
    ];

    test('counts first, and deletes only with the right count', async () => {
      const { data, args } = await folderOf({ ...numbered('d/', 20), 'd/sub/': '', dx: 'X' });
      const { result, requests } = await proxy.during(async () => {
        for (const expected_count of [0, 20, 22])
          await fails('PreconditionFailed', DELETE, { ...args, expected_count });
        return call(DELETE, args);
      });
      expect(result).toMatchObject({ dry_run: true, deleted: false, count: 21, total_size: 50, is_truncated: false });
      expect([result.sample.length, onlyReads(requests)]).toEqual([10, true]);
      const done = await call(DELETE, { ...args, expected_count: 21 });
      expect(done).toMatchObject({ dry_run: false, deleted: true, count: 21, total_size: 50, failed: [] });
      expect(await data.keys()).toEqual(['dx']);
      expect(await call(DELETE, { ...args, expected_count: 0 })).toMatchObject({
        dry_run: false,
        deleted: false,
        count: 0,
      });
    });

    test('keeps what is written after the count', async () => {
      const { data, args } = await folderOf({ 'd/a': 'A', 'd/b': 'B' });
      const write = async () => {
        await delay(5)();
        await data.putAll({ 'd/b': 'changed', 'd/c': 'new' });
      };
      const { result } = await proxy.during(
        () => call(DELETE, { ...args, expected_count: 2 }),
        justAfter(() => true, write),
      );
      expect([result.count, result.failed.map(({ key }) => key)]).toEqual([1, ['d/b', 'd/c']]);
      expect(await data.keys()).toEqual(['d/b', 'd/c']);
    });

    test('names every locked key over several replies, and no hidden one', async () => {
      const locked = numbered('d/locked/', 60);
      const { data, args } = await folderOf({
        ...numbered('d/a', 5),
        'd/hidden/x': '',
        ...locked,
        ...numbered('d/z', 30),
      });
      const agent = openToolkit(store, { rules: locking(data.name), limits: { maxReplySize: 2048 } });
      const preview = await agent.pages(DELETE, args);
      expect([preview[0].count, sumOf(preview, 'count')]).toEqual([35, 35]);

      const token = preview[0].next_continuation_token;
      await agent.fails('InvalidArgument', DELETE, { ...args, expected_count: 35, continuation_token: token });
      const done = await agent.pages(DELETE, { ...args, expected_count: 35 });
      await agent.fails('InvalidArgument', DELETE, { ...args, continuation_token: done[0].next_continuation_token });

      for (const pages of [preview, done]) {
        expect(pages.flatMap(({ failed }) => failed.map(({ key }) => key))).toEqual(Object.keys(locked));
        expect(JSON.stringify(pages)).not.toContain('hidden');
      }
      expect(sumOf(done, 'count')).toBe(35);
      expect(await data.keys()).toEqual(['d/hidden/x', ...Object.keys(locked)]);
    });

    test('counts a delete whose answer was lost', async () => {
      const { data, args } = await folderOf(numbered('d/', 3));
      const { result } = await proxy.during(() => call(DELETE, { ...args, expected_count: 3 }), loseReply(isDelete));
      expect([result.count, result.failed, await data.keys()]).toEqual([3, [], []]);
    });

    test('deletes nothing when it cannot finish counting', async () => {
      const { data, args } = await folderOf(numbered('d/', 3));
      const hurried = openToolkit(proxy, { limits: { callTimeout: 2000 } });
      function endless({ url }, response) {
        if (url.includes('start-after')) return true;
        const entry = '<Contents><Key>d/1000</Key><Size>1</Size></Contents>';
        return response.end(`<ListBucketResult><IsTruncated>true</IsTruncated>${entry}</ListBucketResult>`);
      }
      await proxy.during(() => hurried.fails('EntityTooLarge', DELETE, { ...args, expected_count: 1 }), endless);
      expect(await data.keys()).toHaveLength(3);
    });
  });
});

test.skipIf(!minio)('s3_delete_object destroys no version', async () => {
  const data = await minio.bucket({ 'd/a': 'A', b: 'B' }, { versioned: true });
  const { call } = openToolkit(minio);
  await call(DELETE, { bucket: data.name, key: 'b' });
  await call(DELETE, { bucket: data.name, key: 'd/', recursive: true, expected_count: 1 });
  const { Versions } = await minio.sdk.listObjectVersions({ Bucket: data.name });
  expect([await data.keys(), Versions.map(({ Key }) => Key)]).toEqual([[], ['b', 'd/a']]);
});

test.skipIf(!minio)(
  's3_delete_object with if_match leaves the object as it is where the store refuses deletes',
  async () => {
    const data = await minio.bucket();
    const { ETag } = await data.put('a', 'A');
    const proxy = await startProxy(minio);
    const refuse = (request, response) => isDelete(request) && answerError(response, 403, 'AccessDenied');
    const args = { bucket: data.name, key: 'a', if_match: ETag };
    await proxy.during(() => openToolkit(proxy).fails('AccessDenied', DELETE, args), refuse).finally(proxy.close);
    expect(await data.text('a')).toBe('A');
  },
);
