// Members at any depth, for a search and a query.
import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { tarEntry, tarFile, tarOf, zipFile } from '../../cli/samples/files/archives.ts';
import { parquet } from '../query/lake.ts';
import { openReader, requestedBytes } from './reader.ts';
import { SAMPLES, WORD } from './samples.ts';

const { stored, proxy, close } = await openReader();
afterAll(close);

const noise = (seed, count) =>
  Array.from({ length: count }, (_, line) => `${hash('sha256', `${seed} ${line}`)}\n`).join('');

async function allMatches(object, pattern, args) {
  const pages = [await object.search(pattern, args)];
  while (pages.at(-1).is_truncated)
    pages.push(await object.search(pattern, { ...args, continuation_token: pages.at(-1).next_continuation_token }));
  return { matches: pages.flatMap((page) => page.matches), skipped: pages.flatMap((page) => page.skipped) };
}

describe.each([
  ['zip', zipFile],
  ['tgz', (files) => gzipSync(tarFile(files))],
])('%s', (kind, pack) => {
  test('a search fetches it once', async () => {
    const sizes = [...Array(30).fill(1500), 80_000, 3];
    const bytes = await pack(
      Object.fromEntries(sizes.map((size, index) => [`${index}.log`, `${noise(index, size)}needle\n`])),
    );
    const object = await stored(`once/${kind}`, bytes);
    const { result, requests } = await proxy.during(() => object.search('needle'));
    expect(result.matches.map(({ member, line_number }) => [member, line_number])).toEqual(
      sizes.map((size, index) => [`${index}.log`, size + 1]),
    );
    expect(requestedBytes(requests, bytes.length)).toBeLessThan(1.2 * bytes.length);
  });

  test('a search goes on inside nested members, and past those that it cannot read', async () => {
    const inner = await pack({ 'a.txt': `${WORD}\n${WORD}\n`, 'book.xlsx': SAMPLES.xlsx() });
    const cut = tarFile({ 'b.txt': WORD, 'c.txt': WORD }).subarray(0, 1200);
    const files = { 'data.bin': SAMPLES.binary(), inner, 'cut.tar': cut, 'z.gz': gzipSync(`\ufeff${WORD}`) };
    const object = await stored(`nested/${kind}`, await pack(files));
    for (const max_matches of [1, 50]) {
      const { matches, skipped } = await allMatches(object, WORD, { max_matches });
      expect(matches.map(({ member, sheet, line_number }) => [member, sheet, line_number])).toEqual([
        ['inner/a.txt', undefined, 1],
        ['inner/a.txt', undefined, 2],
        ['inner/book.xlsx', 'Sheet1', 3],
        ['cut.tar/b.txt', undefined, 1],
        ['z.gz', undefined, 1],
      ]);
      expect(skipped).toMatchObject([{ reason: expect.stringMatching(/"data\.bin".* 1 more/) }]);
    }
  });

  test('a glob makes its members one table', async () => {
    const files = {
      'x/1.csv': 'n\n1\n',
      'x/2.csv': 'n\n2\n',
      '__MACOSX/x/._1.csv': '\0\x05',
      'notes.txt': 'Some words.',
    };
    const object = await stored(
      `glob/${kind}`,
      await pack({ ...files, 'more.zip': await zipFile({ '3.csv': 'n\n3\n' }) }),
    );
    const rowsOf = async (member) => (await object.query({ member, sql: 'SELECT _member, n FROM data' })).rows;
    expect(await rowsOf('*.csv')).toEqual([
      ['x/1.csv', 1],
      ['x/2.csv', 2],
    ]);
    expect(await rowsOf('*.zip/*.csv')).toEqual([['more.zip/3.csv', 3]]);
    await expect(rowsOf('*.tsv')).rejects.toThrow('InvalidArgument');
  });
});

test('a glob does not add up two copies of one member', async () => {
  const object = await stored('updated.tar', tarOf([tarEntry('a.csv', 'n\n1\n'), tarEntry('a.csv', 'n\n2\n')]));
  await expect(object.query({ member: '*.csv', sql: 'SELECT sum(n) FROM data' })).rejects.toThrow('Unsupported');
});

test('a continued search fetches a compressed object once', async () => {
  const bytes = gzipSync(Array.from({ length: 4 }, (_, index) => `${noise(index, 80_000)}needle\n`).join(''), {
    level: 1,
  });
  const object = await stored('continued.gz', bytes);
  const { result, requests } = await proxy.during(() => allMatches(object, 'needle', { max_matches: 1 }));
  expect(result.matches.map(({ line_number }) => line_number)).toEqual([80_001, 160_002, 240_003, 320_004]);
  // Where a page stops reading ahead depends on timing. Without the cache, the four pages would fetch it four times.
  expect(requestedBytes(requests, bytes.length)).toBeLessThan(2 * bytes.length);
});

test('a search of a zip file that is larger than one call may fetch goes on at a member', async () => {
  const small = await openReader({ maxScanSize: 1_500_000 });
  const files = Array.from({ length: 40 }, (_, index) => [`${index}.log`, `${noise(index, 2500)}needle\n`]);
  const { matches, skipped } = await allMatches(
    await small.stored('large.zip', await zipFile(Object.fromEntries(files))),
    'needle',
  );
  small.close();
  expect([matches.map(({ member }) => member), skipped]).toEqual([files.map(([name]) => name), []]);
});

test('a value of many megabytes is searched to its end', async () => {
  const object = await stored(
    'long.parquet',
    await parquet("SELECT repeat('x ', 2500000) || 'end' AS long FROM range(2)"),
  );
  expect((await object.search('end', { output: 'counts' })).counts).toMatchObject([{ count: 2 }]);
});

test('a Parquet file is searched to its last row, with exact values', async () => {
  const sql = "SELECT range AS id, repeat('x', 60) AS pad, 12345678901234567.89 + range AS amount FROM range(100000)";
  const object = await stored('rows.parquet', await parquet(sql));
  expect((await object.search('12345678901334566.89')).matches).toMatchObject([{ line_number: 100_000 }]);
});
