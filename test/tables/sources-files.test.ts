// Which plain files of a folder are the table.
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openLake, QUERY } from '../query/lake.ts';
import { minio } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';
import { answersTo } from './sources/choices.ts';

const lake = await openLake();
const { data, fails, proxy, query } = lake;
const sql = 'SELECT sum(n) FROM data';
const csv = (n) => `id,n\n${n},${n}\n`;
const sum = async (args) => (await query({ sql, ...args })).rows[0][0];

let folders = 0;
/** A number stands for a CSV file with that one value. */
async function stored(files) {
  const prefix = `t${++folders}/`;
  const contentOf = (value) => (typeof value === 'number' ? csv(value) : value);
  const objects = Object.entries(typeof files === 'function' ? files(prefix) : files);
  await data.putAll(Object.fromEntries(objects.map(([name, value]) => [prefix + name, contentOf(value)])));
  return { prefix, sql };
}

describe('a prefix', async () => {
  const files = { 'sales/a.csv': 1, 'sales.csv': 2, 'sales_old/a.csv': 4, 'm=1/a.csv': 8, 'm=10/a.csv': 16 };
  const { prefix } = await stored({ ...files, '2026-01-01.csv': 32, '2026-01-02.csv': 64 });

  test.each([
    ['sales', 1],
    ['m=1', 8],
    ['2026-01', 96],
  ])('%s is a folder where there is one, and otherwise the start of keys', async (name, expected) => {
    expect(await sum({ prefix: prefix + name })).toBe(expected);
  });

  test('is a folder under a glob, as a listing, and behind a page of other keys', async () => {
    expect(await sum({ prefix: `${prefix}sales`, glob: '*.csv' })).toBe(1);
    expect(await sum({ prefix: `${prefix}sales`, format: 'objects', sql: 'SELECT count(*) FROM data' })).toBe(1);
    const before = Array.from({ length: 1001 }, (_, index) => [`a-${index}`, '']);
    const crowded = await stored({ ...Object.fromEntries(before), 'a/x.csv': 1, 'ab.csv': 2 });
    expect(await sum({ prefix: `${crowded.prefix}a` })).toBe(1);
  });
});

test.each([
  [{ 'a.csv': 1, 'a.csv.bak': 2, 'b.csv.tmp': 4, 'c.csv~': 8 }, [1, 15]],
  [{ 'a.csv': 1, 'b.csv._COPYING_': 2 }, [1, 3]],
  [{ 'a.csv': 1, 'a (1).csv': 1 }, [1, 2]],
  [{ 'a.csv': 1, 'a (1).csv': 2, 'b.csv': 4 }, [5, 6, 7]],
  [{ 'a.csv': 1, 'a - Copy.csv': 1 }, [1, 2]],
  [{ 'a.csv': 1, 'backup/a.csv': 2 }, [1, 2, 3]],
  [{ 'a.csv': 1, 'a.csv.gz': gzipSync(csv(1)) }, [1, 1, 2]],
  [{ '2026-03-01.csv': 1, '2026-03-02.csv': 2, 'latest.csv': 2 }, [3, 5]],
  [{ 'a.json': '{"n":1,"id":1,"x":1}', 'export_info.json': '{"n":2,"status":"done","size":1}' }, [1, 3]],
])('files that may not be the table are a question: %#', async (files, answers) => {
  expect(await answersTo(lake, await stored(files))).toEqual(answers);
});

test.each([
  [{ 'jan.csv': 1, 'feb.csv': 1 }, 2],
  [{ 'part-9.csv': 1, 'part-10.csv': 1 }, 2],
  [{ 'city=Rome/a.csv': 1, 'city=Lisbon/a.csv': 1 }, 2],
  [{ 'a.csv': 1, 'archive/b.csv': 2 }, 3],
  [{ 'a.bak': 1, 'b.bak': 2 }, 3],
  [{ 'a.csv': 1, 'a.csv.md5': 'f00d  a.csv', 'manifest.json': '{"n":2}', LICENSE: 'MIT', 'notes.md': '# n' }, 1],
])('other folders get no question: %#', async (files, expected) => {
  expect(await sum(await stored(files))).toBe(expected);
});

test('a stray file is no question where it cannot change the answer', async () => {
  expect(await sum({ ...(await stored({ 'a.csv': 1, 'a (1).csv': 1 })), sql: 'SELECT max(n) FROM data' })).toBe(1);
});

test('exclude takes keys, folders and endings, and settles only the doubts that it names', async () => {
  const args = await stored({ 'a.csv': 1, 'b.csv': 2, 'x/c.csv': 4, 'd.csv.bak': 8 });
  const { prefix } = args;
  expect(await sum({ ...args, exclude: [`${prefix}b.csv`, `${prefix}x/`, '*.bak'] })).toBe(1);
  await fails('Ambiguous', { ...args, exclude: ['!*'] });
  await fails('Ambiguous', { ...args, exclude: [`${prefix}b.csv`] });
  await fails('InvalidArgument', { ...args, exclude: ['b.csv'] });
});

describe("a Spark stream's log", () => {
  const part = (id) => `part-00000-0000000${id}-aaaa-bbbb-cccc-dddddddddddd.c000.csv`;
  const batch = (root, ...names) =>
    ['v1', ...names.map((name) => JSON.stringify({ path: `s3a://b/${root}${name}`, action: 'add' }))].join('\n');
  const stream = (root) => ({
    [`d=a b/${part(1)}`]: 1,
    [`d=a b/${part(2)}`]: 2,
    [`d=c/${part(3)}`]: 4,
    [`d=a b/${part(4)}`]: 8,
    '_spark_metadata/8': batch(root, `d=a%20b/${part(4)}`),
    '_spark_metadata/9.compact': batch(root, `d=a%20b/${part(1)}`, `d=a%20b/${part(2)}`),
    '_spark_metadata/10': batch(root, `d=c/${part(3)}`),
  });

  test('says which files count, from above, from inside, and in a copy', async () => {
    const { prefix } = await stored(stream);
    expect([await sum({ prefix }), await sum({ prefix: `${prefix}d=a b/` })]).toEqual([7, 3]);
    expect(await sum({ prefix, glob: '*.csv', format: 'csv' })).toBe(7);
    expect(await sum(await stored(stream('elsewhere/')))).toBe(7);
  });

  test('is an error with a batch or a file missing', async () => {
    await fails('CorruptObject', await stored((root) => ({ ...stream(root), '_spark_metadata/12': 'v1' })));
    const args = await stored((root) => ({ ...stream(root), '_spark_metadata/11': batch(root, `d=c/${part(5)}`) }));
    await fails('CorruptObject', args);
    expect(await sum({ ...args, invalid: 'skip' })).toBe(7);
  });

  test('is not done without where the rules hide it', async () => {
    const prefix = `${(await stored(stream)).prefix}d=a b/`;
    const agent = openToolkit(proxy, { rules: [{ bucket: data.name, prefix, allow: ['read'] }] });
    await agent.fails('AccessDenied', QUERY, { bucket: data.name, prefix, sql });
  });
});

describe("Databricks' markers", () => {
  const part = (job, task = 1) => `part-00000-tid-${job}-aa-${task}-1-c000.csv`;
  const commit = (added, removed = []) => JSON.stringify({ added, removed });
  const first = { [`d=1/${part(11)}`]: 1, 'd=1/_started_11': '', 'd=1/_committed_11': commit([part(11)]) };
  const second = { [`d=1/${part(22)}`]: 2, 'd=1/_started_22': '' };

  test.each([
    ['a job that appended', { ...second, 'd=1/_committed_22': commit([part(22)]) }, 3],
    ['a job that overwrote', { ...second, 'd=1/_committed_22': commit([part(22)], [part(11)]) }, 2],
    ['a task that ran twice', { [`d=1/${part(11, 2)}`]: 2 }, 1],
    ['files whose markers are gone', { [`d=1/${part(33)}`]: 2, [`d=2/${part(11)}`]: 4 }, 7],
  ])('%s', async (_, files, expected) => {
    const { prefix } = await stored({ ...first, ...files });
    expect([await sum({ prefix }), await sum({ prefix, glob: '**/*.csv' })]).toEqual([expected, expected]);
  });

  test('a job that has not committed is a question', async () => {
    await fails('Ambiguous', await stored({ ...first, ...second }));
  });
});

describe("a Redshift UNLOAD's manifest", () => {
  const manifest = (root, ...names) =>
    JSON.stringify({ entries: names.map((name) => ({ url: `s3://b/${root}${name}` })) });

  test('leaves out the parts of an earlier run, and no other files', async () => {
    const files = (root) => ({
      a_0000_part_00: 1,
      a_0001_part_00: 2,
      b_0001_part_00: 4,
      a_manifest: manifest(root, 'a_0000_part_00'),
    });
    const { prefix } = await stored(files);
    expect([await sum({ prefix }), await sum({ prefix: `${prefix}a_0` })]).toEqual([5, 1]);
  });

  test('holds inside a partition, and for a file that is missing', async () => {
    const names = ['d=1/0000_part_00', 'd=2/0000_part_00'];
    const files = (root) => ({ [names[0]]: 1, 'd=1/0001_part_00': 2, manifest: manifest(root, ...names) });
    const { prefix } = await stored(files);
    expect(await sum({ prefix: `${prefix}d=1/` })).toBe(1);
    await fails('CorruptObject', { prefix, sql });
  });
});

test('a Hive ACID table is refused', async () => {
  const args = await stored({ 'base_0000002/000000_0': 1, 'delta_0000001_0000001_0000/000000_0': 2 });
  expect((await fails('Unsupported', args)).message).toContain('Hive ACID');
});

describe.runIf(minio)('as_of', async () => {
  const kept = await openLake({}, {}, minio);
  const moment = async () => (await sleep(20), await sleep(20, new Date().toISOString()));

  test('is refused in a bucket that keeps no versions', async () => {
    await kept.data.put('plain/a.csv', csv(1));
    await kept.fails('Unsupported', { prefix: 'plain/', sql, as_of: await moment() });
  });

  test('gives the files as they were, also those that are gone', async () => {
    const bucket = await minio.bucket({}, { versioned: true });
    await bucket.putAll({ 't/a.csv': csv(1), 't/b.csv': csv(2), 'gone/a.csv': csv(4), 'gone2.csv': csv(8) });
    const as_of = await moment();
    await bucket.putAll({ 't/a.csv': csv(16), 't/c.csv': csv(32) });
    for (const key of ['t/b.csv', 'gone/a.csv']) await bucket.remove(key);
    const then = async (args) => (await kept.query({ bucket: bucket.name, sql, as_of, ...args })).rows[0][0];
    expect([await then({ prefix: 't/' }), await then({ key: 't/b.csv' }), await then({ prefix: 'gone' })]).toEqual([
      3, 2, 4,
    ]);
    await kept.fails('NoSuchKey', { bucket: bucket.name, key: 't/c.csv', sql, as_of });
  });
});
