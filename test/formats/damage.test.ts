// A damaged file gives the answer of the whole one, or an error.
import { readFileSync } from 'node:fs';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { zipFile } from '../../cli/samples/files/archives.ts';
import { openLake, parquet } from '../query/lake.ts';
import { avroFile } from '../support/writers/avro.ts';
import { arrowFile, sqliteFile } from '../tables/logs/databases.ts';
import { numbered, openReader } from './reader.ts';
import { written } from './samples.ts';

const { stored, close } = await openReader();
afterAll(close);
const lake = await openLake();

const pandasFile = (name) => readFileSync(new URL(`../query/pandas/${name}.parquet`, import.meta.url));
const LOG = Buffer.from(numbered(1, 300));
const COUNT = { sql: 'SELECT count(*) FROM data' };

function flipped(bytes, at, bit = 0) {
  const copy = Buffer.from(bytes);
  copy[at] ^= 1 << bit;
  return copy;
}

/** Level 0 stores the bytes as they are, so only the checksum shows a change. */
const withoutDeflate = async (bytes) => {
  const { ZipWriter, Uint8ArrayReader, Uint8ArrayWriter } = await import('@zip.js/zip.js');
  const writer = new ZipWriter(new Uint8ArrayWriter(), { level: 0, useWebWorkers: false });
  await writer.add('a.txt', new Uint8ArrayReader(bytes));
  return Buffer.from(await writer.close());
};

describe('a changed byte', async () => {
  const zstd = zstdCompressSync(LOG, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });

  test.each([
    ['docx', written('notes.docx')],
    ['odt', written('notes.odt')],
    ['pptx', written('sample.pptx')],
    ['xlsx', written('sample.xlsx')],
    ['zip', await withoutDeflate(LOG), { member: 'a.txt', max_lines: 200 }],
    ['gz', gzipSync(LOG, { level: 0 }), { max_lines: 200 }],
    ['zst', zstd],
    ['bz2', written('lines.bz2')],
    ['xz', written('lines.xz')],
  ])('in a .%s file gives the same text, or an error', async (ending, bytes, args = {}) => {
    const textOf = async (content) => (await stored(`flipped.${ending}`, content)).read(args).then(({ text }) => text);
    const whole = await textOf(bytes);
    // A zip file's directory, at its end, has no checksum. A changed signature makes a file of another format.
    const place = fc.oneof(
      ...[10, Math.max(10, bytes.length - 1500)].map((min) => fc.integer({ min, max: bytes.length - 1 })),
    );
    const isSameOrError = fc.asyncProperty(fc.noBias(place), fc.nat(7), async (at, bit) => {
      const text = await textOf(flipped(bytes, at, bit)).catch((error) => {
        expect(error.message).toMatch(/CorruptObject|Unsupported|InvalidArgument|EntityTooLarge/);
      });
      expect(text ?? whole).toBe(whole);
    });
    await fc.assert(isSameOrError, { seed: 26, numRuns: 10, endOnFailure: true });
  });

  test.each([
    ['notes.docx', 'word/_rels/document.xml.rels'],
    ['notes.odt', 'styles.xml'],
  ])('in the directory of %s does not lose %s', async (name, part) => {
    const bytes = written(name);
    await (await stored(name, flipped(bytes, bytes.lastIndexOf(part) + 1))).fails('CorruptObject');
  });

  test("in a zip file's count of entries does not lose the last", async () => {
    const bytes = Buffer.from(await zipFile({ a: 'a', b: 'b', c: 'c' }));
    await (await stored('count.zip', flipped(bytes, bytes.length - 12))).fails('CorruptObject');
  });

  test.each([200_000, 5_000_000])('in a member of %i bytes is found by a read of its first line', async (size) => {
    const bytes = await withoutDeflate(Buffer.alloc(size, 'a line\n'));
    const object = await stored('long.zip', flipped(bytes, bytes.indexOf('a line')));
    await object.fails('CorruptObject', { member: 'a.txt', max_lines: 1 });
  });

  test.each([
    ['checksums', 4_498_500],
    ['few-checksums', 3],
  ])("in a page of %s.parquet is found by the page's checksum", async (name, sum) => {
    const bytes = pandasFile(name);
    const sql = 'SELECT sum(n), count(DISTINCT city) FROM data';
    expect((await (await stored('a.parquet', bytes)).query({ sql })).rows).toEqual([[sum, 2]]);
    const two = Buffer.from(new BigInt64Array([1n, 2n]).buffer);
    for (const at of [bytes.indexOf(two) + 8, bytes.indexOf('Sent')]) {
      const object = await stored('a.parquet', flipped(bytes, at));
      await expect(object.query({ sql })).rejects.toThrow('CorruptObject');
      await object.fails('CorruptObject', { start_line: 1 });
    }
  });
});

describe('joined files', () => {
  const stream = arrowFile('stream.arrows');

  test('are all read if they are Arrow streams with the same columns', async () => {
    const object = await stored('joined', Buffer.concat([stream, stream]));
    const { rows } = await object.query({ sql: "SELECT count(*), sum(n) FILTER (tea = 'oolong') FROM data" });
    expect(rows).toEqual([[10_000, 250_000]]);
    const other = Buffer.from(stream.toString('latin1').replace('tea', 'pot'), 'latin1');
    await (await stored('joined', Buffer.concat([stream, other]))).fails('Unsupported');
  });

  test.each([
    ['Feather', arrowFile('lz4.feather')],
    ['Parquet', pandasFile('checksums')],
    ['small Parquet', pandasFile('zoned')],
    ['Avro', written('sample.avro')],
    ['SQLite', sqliteFile('CREATE TABLE t AS SELECT 1 AS n')],
    ['Excel', written('sample.xlsx')],
  ])('of %s are an error', async (_, bytes) => {
    await expect((await stored('joined', Buffer.concat([bytes, bytes]))).query(COUNT)).rejects.toThrow('CorruptObject');
  });

  test('of Parquet are an error where the first is small, and in a table of many', async () => {
    const rows = (count) => parquet(`SELECT md5(i::text) AS k, i % 7 AS n FROM range(${count}) t(i)`);
    const [small, large] = [await rows(3), await rows(50_000)];
    await lake.data.putAll({ 't/a.parquet': large, 't/b.parquet': Buffer.concat([small, large]) });
    for (const place of [{ key: 't/b.parquet' }, { prefix: 't/' }])
      expect((await lake.fails('CorruptObject', { ...place, ...COUNT })).message).toContain('were joined');
  });

  test('of PDF are an error', async () => {
    await (await stored('joined', Buffer.concat([written('order.pdf'), written('layouts.pdf')]))).fails(
      'CorruptObject',
    );
  });
});

describe('text in records', () => {
  test.each([
    ['Parquet', pandasFile('few-checksums')],
    ['Avro', avroFile('bytes', ['Sent to Köln'])],
    ['SQLite', sqliteFile("CREATE TABLE t AS SELECT CAST('Sent to Köln' AS BLOB) AS city")],
  ])('is found where %s stores it as bytes', async (name, bytes) => {
    expect((await (await stored(`bytes/${name}`, bytes)).search('to Köln')).matches).toHaveLength(1);
  });

  test('is shown inside lists of bytes, and other bytes are base64', async () => {
    const { text } = await (await stored('bytes', pandasFile('few-checksums'))).read();
    expect(text).toContain('{"n":1,"city":"AP8=","stops":["Bonn"]}');
    expect((await (await stored('bytes', arrowFile('types.feather'))).read()).text).toContain('"raw":"AP8="');
  });

  test('that is not UTF-8 never passes for whole', async () => {
    const database = sqliteFile("CREATE TABLE t AS SELECT CAST(x'636166e9' AS TEXT) AS legacy, char(65533) AS sign");
    const object = await stored('legacy.db', database);
    expect((await object.query({ sql: 'SELECT sign FROM data' })).rows).toEqual([['\ufffd']]);
    await expect(object.query({ sql: 'SELECT legacy FROM data' })).rejects.toThrow('Unsupported');
    expect((await object.read({ member: 't' })).hint).toContain('legacy');
    expect((await object.search('café')).skipped).toHaveLength(1);
    await (await stored('legacy.avro', avroFile('string', [Buffer.from('café', 'latin1')]))).fails('CorruptObject');
    const arrow = Buffer.from(arrowFile('stream.arrows').toString('latin1').replace('oolong', 'ool\xf6ng'), 'latin1');
    expect((await (await stored('legacy.arrows', arrow)).fails('CorruptObject')).message).toContain('not UTF-8');
  });
});
