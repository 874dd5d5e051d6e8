import { describe, expect, test } from 'vitest';
import { openLake } from '../../query/lake.ts';
import { avroFile, record } from '../../support/writers/avro.ts';
import { arrowFile, sqliteFile } from './databases.ts';

const { agent, ask, data, fails, query, stored } = await openLake();
const COUNT = 'SELECT count(*) FROM data';
const rows = async (content, sql, args = {}) => (await ask(content, { sql, ...args }, 'file')).rows;
const fail = async (code, content, args = {}) =>
  fails(code, { key: await stored(content, 'file'), sql: COUNT, ...args });
const choices = async (content) =>
  (await fail('Ambiguous', content)).choices.map((one) => [one.arguments.member, one.rows]);

describe('XML', () => {
  const feed = `<?xml version="1.0"?><rss xmlns:t="urn:tea"><channel><title>Teas</title>
    <t:item id="1"><id>a</id><price unit="EUR">1.10</price><tag>green</tag><tag>new</tag><note>a <b>bold</b> leaf</note></t:item>
    <t:item id="2"><price>2.20</price><tag><![CDATA[<black>]]></tag><note/></t:item>
  </channel></rss>`;

  test('has attributes, text and repeated children as columns', async () => {
    expect(await rows(feed, 'SELECT "@id", id, price, tag, note FROM data', { member: 'item' })).toEqual([
      [1, 'a', { unit: 'EUR', text: 1.1 }, ['green', 'new'], { b: 'bold', text: 'a bold leaf' }],
      [2, null, { unit: null, text: 2.2 }, ['<black>'], null],
    ]);
  });

  test('keeps the type that an element names', async () => {
    const orders = '<d xmlns:xsi="x"><o xsi:type="Refund"><n xsi:nil="true"/></o><o xsi:type="Sale"><n>2</n></o></d>';
    expect(await rows(orders, 'FROM data')).toEqual([
      ['Refund', null],
      ['Sale', 2],
    ]);
  });

  test('asks which element is a row only where several fit', async () => {
    expect(await choices(feed)).toEqual([
      ['/rss/channel/t:item', [[2]]],
      ['/rss/channel', [[1]]],
    ]);
    expect(await rows(feed, 'SELECT sum(price.text) FROM data')).toEqual([[3.3]]);
    await fail('InvalidArgument', feed, { member: 'entry' });
  });

  test('is one table over files with many rows, one and none', async () => {
    const row = '<row><n>2</n></row>';
    await data.putAll({ 'x/a.xml': `<d>${row}${row}</d>`, 'x/b.xml': `<d>${row}</d>`, 'x/c.xml': '<d/>' });
    expect((await query({ prefix: 'x/', sql: 'SELECT count(*), sum(n) FROM data' })).rows).toEqual([[3, 6]]);
  });

  test.each(['"ha"', 'SYSTEM "other.xml"'])('expands no entity: %s', async (value) => {
    await fail('Unsupported', `<?xml version="1.0"?><!DOCTYPE d [<!ENTITY e ${value}>]><d><r>&e;</r><r/></d>`);
  });
});

describe('SQLite', () => {
  const shop = sqliteFile(`PRAGMA journal_mode = WAL;
    CREATE TABLE teas (id INTEGER, zip TEXT, price REAL, day TEXT, photo BLOB);
    INSERT INTO teas VALUES (9007199254740993, '01234', 0.1, '2026-03-02', x'00ff'), (2, NULL, 0.2, NULL, NULL);
    CREATE TABLE "empty ""one""" (a, b);
    CREATE VIEW cheap AS SELECT id FROM teas WHERE price < 0.15;
    CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n`);

  test('has exact values', async () => {
    expect(await rows(shop, 'SELECT max(id), min(zip), sum(price), max(day) + 1, min(photo) FROM data')).toEqual([
      ['9007199254740993', '01234', 0.3, '2026-03-03', 'AP8='],
    ]);
  });

  test('has its tables and views as members', async () => {
    expect(await choices(shop)).toEqual([
      ['teas', [[2]]],
      ['empty "one"', [[0]]],
    ]);
    expect(await rows(shop, 'SELECT count(b) FROM data')).toEqual([[0]]);
    expect(await rows(shop, COUNT, { member: 'Cheap' })).toEqual([[1]]);
    await fail('InvalidArgument', shop, { member: 'coffee' });
  });

  test('is searched table by table', async () => {
    const key = await stored(shop, 'shop.db');
    const { matches } = await agent.call('s3_search_objects', { bucket: data.name, prefix: key, pattern: '01234' });
    expect(matches).toMatchObject([{ member: 'teas', line_number: 2 }]);
  });

  test('is stopped in a view without end', async () => {
    const hurried = await openLake({ 'shop.db': shop }, { limits: { callTimeout: 2000 } });
    await hurried.fails('Timeout', { key: 'shop.db', member: 'endless', sql: COUNT });
  });

  test('is an error when a page is overwritten', async () => {
    await fail('CorruptObject', Buffer.from(shop).fill(0xee, 4096, 8192), { member: 'teas' });
  });
});

test.each([
  ['timestamp-micros', 10n ** 3n, [['2026-03-02', 8]]],
  ['timestamp-nanos', 10n ** 6n, [['2026-03-02', 8]]],
  ['local-timestamp-nanos', 10n ** 6n, [['2026-03-01', 23]]],
])("Avro's %s follows time_zone only if it is an instant", async (logicalType, ticks, expected) => {
  const schema = record('sale', { sold: { type: 'long', logicalType } });
  const file = avroFile(schema, [{ sold: BigInt(Date.parse('2026-03-01T23:30Z')) * ticks }]);
  expect(await rows(file, 'SELECT sold::DATE, hour(sold) FROM data', { time_zone: 'Asia/Tokyo' })).toEqual(expected);
});

describe('Arrow', () => {
  test('has the types of its schema, with every digit', async () => {
    const [values, nulls] = await rows(arrowFile('types.feather'), 'FROM data');
    expect(values).toEqual([
      '18446744073709551615',
      '-12345678901234567890.12',
      0.1,
      '2026-03-02',
      '09:00:01',
      '2026-03-02T09:00:01.123456789',
      '2026-03-02T09:00:01Z',
      '26:00:00',
      'thé',
      'AP8=',
      ['a', null],
      { name: 'Ann', age: 40 },
      { green: 4 },
    ]);
    expect(nulls).toEqual(values.map(() => null));
  });

  test.each(['lz4.feather', 'zstd.feather', 'stream.arrows'])('%s is whole, or an error', async (name) => {
    const bytes = arrowFile(name);
    expect(await rows(bytes, "SELECT count(*), sum(n) FILTER (tea = 'oolong') FROM data")).toEqual([[5000, 125_000]]);
    for (const size of [bytes.length - 8, bytes.length >> 1]) await fail('CorruptObject', bytes.subarray(0, size));
  });

  test('keeps nanoseconds', async () => {
    expect(await rows(arrowFile('nanoseconds.feather'), 'FROM data')).toEqual([
      ['1500 nanoseconds', '00:00:00.0000015', '1970-01-01T00:00:00.0000015Z'],
    ]);
  });
});

test('a database with changes in its write-ahead log is not read without them', async () => {
  const key = await stored(sqliteFile('PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 1 AS n'), 'a.db');
  expect((await query({ key, sql: COUNT })).rows).toEqual([[1]]);
  await data.put(`${key}-wal`, Buffer.alloc(4152));
  await fails('Unsupported', { key, sql: COUNT });
  await agent.fails('Unsupported', 's3_read_object', { bucket: data.name, key, member: 't' });
});
