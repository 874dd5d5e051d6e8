import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openLake, parquet, parquetWithSizes, reference } from './lake.ts';

const [ROWS, GROUPS] = [81_920, 8];
const payload = Array.from({ length: 6 }, (_, index) => `hash(i, ${index})::VARCHAR AS pay${index}`);
const WIDE = `SELECT i AS id, ['east', 'west', 'eu'][i % 3 + 1] AS "Sales Region", ${payload.slice(0, 3)},
  {a: i % 7, b: [i, 1]} AS nested, (hash(i) % 100000)::INTEGER AS cents, ${payload.slice(3)} FROM range(${ROWS}) t(i)`;

const { bytes: wide, sizes } = await parquetWithSizes(WIDE, `, ROW_GROUP_SIZE ${ROWS / GROUPS}`);
await reference(`CREATE OR REPLACE TABLE data AS ${WIDE}`);
const { agent, data, fails, proxy, query, stored } = await openLake({ wide });
const fetched = (args) => proxy.during(() => query({ key: 'wide', ...args }));

test('a group-by over two narrow columns of a wide file fetches at most 1.25 times their bytes', async () => {
  const sql = 'SELECT "sales region", sum(CENTS) FROM data GROUP BY 1 ORDER BY 1';
  const { result, bytes } = await fetched({ sql });
  expect(result).toMatchObject({ rows: await reference(sql), bytes_fetched: bytes });
  expect(bytes).toBeLessThanOrEqual(1.25 * (sizes['Sales Region'] + sizes.cents));
  expect(bytes).toBeLessThan(wide.length / 20);
});

test.each([
  'SELECT count(*) FROM data',
  'SELECT column_name FROM (DESCRIBE data)',
  'FROM data SELECT max(cents)',
  "SELECT max(COLUMNS('^(id|cents)$')) FROM data",
  'SELECT sum(#7) FROM data',
  'SELECT sum(a) FROM data t(a)',
  'SELECT sum(nested.a), sum(nested.b[2]) FROM data',
  'SELECT count(*) FROM data a JOIN data b USING (id)',
  `SELECT count(*) FROM data WHERE "Sales Region" = 'eu' AND cents IN (1, 5, 777)`,
  'WITH data AS (SELECT * FROM data) SELECT sum(cents) FROM data',
  "SELECT sum(cents) FROM query_table('data')",
  "FROM query('SELECT sum(cents) FROM data')",
  'SELECT id FROM data LIMIT 2 OFFSET 15000',
  'SELECT count(*) OVER () FROM data LIMIT 1',
  'SELECT id FROM data ORDER BY cents DESC, id LIMIT 2',
])('%s is right, from few columns', async (sql) => {
  const { result, bytes } = await fetched({ sql });
  expect(result.rows).toEqual(await reference(sql));
  expect(bytes).toBeLessThan(wide.length / 5);
});

test.each([
  'SELECT d FROM data d WHERE id = 70000',
  'SELECT * EXCLUDE (id) FROM data WHERE id = 70000',
  'SELECT count(*) FROM data a NATURAL JOIN data b',
  'SELECT column_name, max FROM (SUMMARIZE data)',
  'PIVOT (SELECT "Sales Region" AS r, id % 2 AS odd, cents FROM data) ON r USING sum(cents) ORDER BY odd',
])('%s is right, from every column that it may need', async (sql) => {
  expect((await query({ key: 'wide', sql })).rows).toEqual(await reference(sql));
});

test.each([[undefined], ['SELECT * FROM data LIMIT 3']])(
  'first rows (sql: %s) come from one row group',
  async (sql) => {
    const { result, bytes } = await fetched({ sql, max_rows: 3 });
    expect(result).toMatchObject({ rows: await reference('FROM data LIMIT 3'), is_truncated: sql === undefined });
    expect(bytes).toBeLessThan((1.1 * wide.length) / GROUPS);
  },
);

test('a mistake in the statement costs only the footer', async () => {
  const { result, bytes } = await proxy.during(() =>
    fails('QueryError', { key: 'wide', sql: 'SELECT cent FROM data' }),
  );
  expect(result).toMatchObject({
    message: expect.stringMatching(/Binder Error.*"cent"/),
    hint: expect.stringMatching(/"Sales Region"/),
  });
  expect(bytes).toBeLessThan(40_000);
});

test('a file that is compressed, or named as CSV, is still Parquet', async () => {
  const small = await parquet('SELECT i FROM range(50000) t(i)');
  for (const key of [await stored(gzipSync(small), 'a.parquet.gz'), await stored(small, 'a.csv')]) {
    expect((await query({ key, sql: 'SELECT max(i) FROM data' })).rows).toEqual([[49_999]]);
  }
});

test('files whose columns differ in order, case and type are joined by name without losing a digit', async () => {
  await data.putAll({
    'mixed/a.parquet': await parquet("SELECT 123456789::BIGINT AS n, 'a' AS file_index"),
    'mixed/b.parquet': await parquet("SELECT 'b' AS FILE_INDEX, 0.1::FLOAT AS N, true AS extra"),
    'mixed/c.csv': 'file_index,n\nc,\n',
  });
  const { rows } = await query({ prefix: 'mixed/' });
  expect(rows).toEqual([
    [123_456_789, 'a', null],
    [0.1, 'b', true],
    [null, 'c', null],
  ]);
});

test.each([
  ['cut off', wide.subarray(0, 100_000)],
  ['only its first bytes', 'PAR1'],
  ['wrong in its footer', Buffer.concat([wide.subarray(0, -900), Buffer.alloc(800, 9), wide.subarray(-100)])],
  ['wrong in its pages', Buffer.concat([wide.subarray(0, 4), Buffer.alloc(5000), wide.subarray(5004)])],
])('a file that is %s is CorruptObject', async (_, content) => {
  const key = await stored(content, 'bad.parquet');
  expect((await fails('CorruptObject', { key, sql: 'SELECT sum(id) FROM data' })).message).toContain(key);
});

test('a file that is replaced between its footer and its columns is PreconditionFailed', async () => {
  const key = await stored(wide, 'moving.parquet');
  let gets = 0;
  async function replace({ method }) {
    if (method === 'GET' && ++gets === 2) await data.put(key, wide.subarray(1));
  }
  await proxy.during(() => fails('PreconditionFailed', { key, sql: 'SELECT sum(id) FROM data' }), replace);
});

test('s3_read_object shows the row count, schema and first rows, from one row group', async () => {
  const { result, bytes } = await proxy.during(() => agent.raw('s3_read_object', { bucket: data.name, key: 'wide' }));
  expect(result.content[1].text).toMatch(/^Rows: 81920\n[^]*"cents" INTEGER\n[^]*\{"id":1,"Sales Region":"west"/);
  expect(bytes).toBeLessThan(wide.length / 4);
});
