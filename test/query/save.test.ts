import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { answerError } from '../support/proxy.ts';
import { embedded, minio } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';
import { openLake } from './lake.ts';

const SAVE = 's3_save_query';
const store = minio ?? embedded;
const { agent, data, proxy, query } = await openLake(
  { 'in/a.csv': 'n,word\n1,"a,b"\n2,\n', 'in/b.csv': 'n,word\n3,é\n' },
  {},
  store,
);
const argsOf = (dest_key, sql = 'FROM data', more = {}) => ({
  bucket: data.name,
  prefix: 'in/',
  sql,
  dest_bucket: data.name,
  dest_key,
  ...more,
});
const save = (...args) => agent.call(SAVE, argsOf(...args));
const LARGE = 'SELECT md5(i::VARCHAR) AS text FROM range(400000) t(i)';

test.each(['parquet', 'csv', 'CSV.GZ', 'tsv', 'jsonl.zst', 'json'])(
  'a result saved as .%s reads back',
  async (ending) => {
    const key = `out/all.${ending}`;
    const saved = await save(key, 'SELECT * FROM data ORDER BY n; -- all');
    const { ContentLength, ETag } = await data.head(key);
    expect(saved).toMatchObject({ key, row_count: 3, size: ContentLength, etag: ETag });
    expect((await query({ key })).rows).toEqual([
      [1, 'a,b'],
      [2, null],
      [3, 'é'],
    ]);
  },
);

test.each([
  'PIVOT data ON n USING count(*) ORDER BY ALL',
  'SUMMARIZE data',
  'SELECT _key, * FROM data',
  'FROM data WHERE n > 9',
])('%s is saved as it is answered', async (sql) => {
  const { key } = await save('out/same.parquet', sql, { overwrite: true });
  const [saved, direct] = [await query({ key, sql: 'FROM data' }), await query({ prefix: 'in/', sql })];
  expect([saved.columns, saved.rows]).toEqual([direct.columns, direct.rows]);
});

test('a FLOAT gains no digits in JSON', async () => {
  await save('float.jsonl', 'SELECT 19.99::FLOAT AS price');
  expect((await query({ key: 'float.jsonl', sql: 'FROM data' })).rows).toEqual([[19.99]]);
});

test('a sum past 2^53 keeps every digit in Parquet', async () => {
  const { key } = await save('out/sum.parquet', 'SELECT sum(n + 9007199254740993) AS s, [s] AS "HUGEINT" FROM data');
  expect((await query({ key })).rows).toEqual([['27021597764222985', ['27021597764222985']]]);
});

test.each([
  ['csv', 'id,price,version,share,day\n1,$5.00,1.10,12%,01/03/2026\n2,-$7.50,1.2,5%,02/01/2026\n'],
  ['tsv', 'id\tprice\n1\t1.200,50\n2\t7\n'],
  ['jsonl', '{"id":1,"price":1.50,"at":"2026-03-31T23:30:00-07:00","u":{"n":0.12345678901234567890123}}\n'],
])('rows that are filtered into a .%s keep their spelling', async (ending, text) => {
  await data.put(`spelled/in.${ending}`, text);
  const statements = [
    'FROM data WHERE id < 5 AND price <> 0 ORDER BY id',
    'WITH t AS (FROM data WHERE price <> 0) FROM t',
  ];
  for (const sql of statements) {
    const source = { prefix: undefined, key: `spelled/in.${ending}`, overwrite: true };
    expect(await data.text((await save(`spelled/out.${ending}`, sql, source)).key)).toBe(text);
  }
});

test('a value that the statement changes does not get the spelling of the old one', async () => {
  await data.put('changed/in.csv', 'id,price\n1,$5.00\n2,$7.50\n');
  const sql = 'SELECT * REPLACE (if(id = 1, price * 2, price) AS price) FROM data';
  await save('changed/out.csv', sql, { prefix: 'changed/in' });
  expect(await data.text('changed/out.csv')).toBe('id,price\n1,10.00\n2,$7.50\n');
});

test('a result that rests on a doubt is not saved, also where the readings differ only in a late row', async () => {
  await data.put('vague/in.csv', `day\n${'01/01/2026\n'.repeat(50)}01/02/2026\n`);
  const args = argsOf('vague/out.parquet', 'SELECT month(day) AS m FROM data', { prefix: 'vague/in' });
  await agent.fails('Ambiguous', SAVE, args);
  expect(await data.keys('vague/out')).toEqual([]);
  expect(await agent.call(SAVE, { ...args, sql: 'SELECT year(day) AS y FROM data' })).toMatchObject({ row_count: 51 });
});

test('a result that is saved over its own source loses no edit that is made meanwhile', async () => {
  await data.put('own/a.csv', 'n\n1\n');
  const edit = async ({ method }) => {
    if (method === 'PUT') await data.put('own/a.csv', 'n\n1\n2\n');
  };
  const args = argsOf('own/a.csv', 'FROM data', { prefix: 'own/', overwrite: true });
  await proxy.during(() => agent.fails('PreconditionFailed', SAVE, args), edit);
  expect(await data.text('own/a.csv')).toBe('n\n1\n2\n');
});

test('a saved PIVOT counts its rows', async () => {
  expect((await save('out/pivot.csv', 'PIVOT data ON n % 2 USING count(*) GROUP BY word')).row_count).toBe(3);
});

test('NaN and Infinity are saved as valid JSON', async () => {
  const { key } = await save('out/odd.json', "SELECT unnest(['nan', '-inf', '0.5', NULL])::DOUBLE AS n");
  expect(JSON.parse(await data.text(key))).toEqual([{ n: 'NaN' }, { n: '-Infinity' }, { n: 0.5 }, { n: null }]);
  await save('out/nested.jsonl', `SELECT {a: ['nan'::DOUBLE], b: 'NaN "x"'} AS s, 0.5::DECIMAL(2, 2) AS d`);
  expect(JSON.parse(await data.text('out/nested.jsonl'))).toEqual({ s: { a: ['NaN'], b: 'NaN "x"' }, d: 0.5 });
});

test('text that a spreadsheet would run gets a quote, and a note says so', async () => {
  const sql = `SELECT unnest(['=1+1', ' @x', '-5', '-5+A1', 'a=b', chr(9) || 'x']) AS "+cell", -5 AS n`;
  const { key, notes } = await save('out/safe.csv.gz', sql);
  expect(String(gunzipSync(await data.bytes(key)))).toBe(
    "'+cell,n\n'=1+1,-5\n' @x,-5\n-5,-5\n'-5+A1,-5\na=b,-5\n'\tx,-5\n",
  );
  expect(notes.join()).toMatch(/^5 cells/);
  expect((await query({ key, sql: 'SELECT #1 FROM data' })).rows.flat()).toEqual([
    '=1+1',
    ' @x',
    '-5',
    '-5+A1',
    'a=b',
    '\tx',
  ]);
  expect((await save('out/plain.csv')).notes.join()).not.toMatch(/formula/);
});

test.each(['csv', 'tsv'])('spaces around a value are read back from %s', async (ending) => {
  const rows = [
    [1, ' a'],
    [2, 'a'],
    [3, 'a\u00a0'],
    [4, null],
    [5, ''],
  ];
  const sql = "FROM (VALUES (1, ' a'), (2, 'a'), (3, 'a' || chr(160)), (4, NULL), (5, '')) t(id, v)";
  const { key } = await save(`out/padded.${ending}`, sql);
  expect((await query({ key, sql: 'FROM data ORDER BY id' })).rows).toEqual(rows);
});

test('a struct or list is saved in CSV as JSON', async () => {
  const { key } = await save('out/nested.csv', "SELECT {a: 'x, y'} AS s, ['1', NULL] AS l, NULL::INT[] AS none");
  expect(await data.text(key)).toBe('s,l,none\n"{""a"":""x, y""}","[""1"",null]",\n');
});

test('a number does not keep a spelling that would be read as another', async () => {
  await data.put('marks.csv', 'k,n\na,"1.200,50"\nb,1.250\nc,2.500\n');
  const { key } = await save('out/marks.csv', "FROM data WHERE k > 'a'", { prefix: undefined, key: 'marks.csv' });
  expect((await query({ key, sql: 'SELECT sum(n) FROM data' })).rows).toEqual([[3750]]);
});

test('a NULL that is alone in its row is still a row', async () => {
  const { key } = await save('out/lone.csv', 'SELECT unnest([1, NULL, 3]) AS n');
  expect((await query({ key })).rows).toEqual([[1], [null], [3]]);
});

test('a key that is taken is replaced only with overwrite, and is refused before any fetch', async () => {
  await data.put('out/taken.csv', 'old');
  const { bytes } = await proxy.during(() => agent.fails('PreconditionFailed', SAVE, argsOf('out/taken.csv')));
  expect([bytes, await data.text('out/taken.csv')]).toEqual([0, 'old']);
  await save('out/taken.csv', 'SELECT 1 AS n', { overwrite: true });
  expect(await data.text('out/taken.csv')).toBe('n\n1\n');
});

test('a key that is taken while the query runs is kept', async () => {
  const race = async ({ url }) => {
    if (url.includes('in/a.csv')) await data.put('out/raced.csv', 'theirs');
  };
  await proxy.during(() => agent.fails('PreconditionFailed', SAVE, argsOf('out/raced.csv')), race);
  expect(await data.text('out/raced.csv')).toBe('theirs');
});

test('a large result goes in parts', async () => {
  const { result, requests } = await proxy.during(() => save('out/large.csv', LARGE));
  expect([result.row_count, (await data.head('out/large.csv')).ContentLength]).toEqual([400_000, 13_200_005]);
  expect(requests.filter(({ url }) => url.includes('partNumber'))).toHaveLength(2);
});

test('a failure leaves nothing behind', async () => {
  await agent.fails('InvalidArgument', SAVE, argsOf('failed/a.txt'));
  await agent.fails(
    'QueryError',
    SAVE,
    argsOf('failed/a.csv', "SELECT if(i < 300000, 'x', error('late')) FROM range(400000) t(i)"),
  );
  const small = openToolkit(proxy, { limits: { maxUploadSize: 100_000 } });
  await small.fails('EntityTooLarge', SAVE, argsOf('failed/a.csv', 'FROM range(1000000000000)'));
  const refuse = ({ url }, response) => url.includes('partNumber=2') && answerError(response, 403, 'AccessDenied');
  await proxy.during(() => agent.fails('AccessDenied', SAVE, argsOf('failed/a.csv', LARGE)), refuse);
  expect(await data.keys('failed/')).toEqual([]);
  if (!minio) return;
  // Without a key, MinIO lists the uploads of every bucket.
  const { Uploads = [] } = await store.sdk.listMultipartUploads({ Bucket: data.name, Prefix: 'failed/a.csv' });
  expect(Uploads).toEqual([]);
});

test.each(['TIMESTAMPTZ', 'TIMESTAMPTZ_NS'])('a workbook has a %s in time_zone, and a note on that', async (type) => {
  const key = `out/${type}.xlsx`;
  const { notes } = await save(key, `SELECT '2026-03-01 23:30:00Z'::${type} AS sold`, { time_zone: 'Asia/Tokyo' });
  expect(notes).toEqual([expect.stringContaining('time_zone')]);
  expect((await query({ key })).rows).toEqual([['2026-03-02T08:30:00']]);
});

test("a workbook asks for the zone of times that it would show in another than the file's", async () => {
  await data.put('zoned/a.csv', 't,n\n2026-03-31 22:30:00 -0400,10\n');
  const args = (key, sql, more) => argsOf(key, sql, { prefix: 'zoned/', ...more });
  const { choices } = await agent.fails('Ambiguous', SAVE, args('zoned.xlsx', 'FROM data'));
  await agent.call(SAVE, args('zoned.xlsx', 'FROM data', choices[1].arguments));
  expect((await query({ key: 'zoned.xlsx', sql: 'SELECT t FROM data' })).rows).toEqual([['2026-03-31T22:30:00']]);
  const counted = await agent.call(SAVE, args('counted.xlsx', 'SELECT count(t) FROM data'));
  expect(counted.row_count).toBe(1);
});
