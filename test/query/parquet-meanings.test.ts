// Parquet files from pandas and pyarrow, which pandas/write.py made.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { answersTo } from '../tables/sources/choices.ts';
import { openLake, parquet } from './lake.ts';

const lake = await openLake();
const read = (name) => readFileSync(new URL(`pandas/${name}`, import.meta.url));
const ask = (name, sql) => lake.ask(read(name), { sql }, name);

test('a named range index is a column, and an index with no name is not', async () => {
  expect((await ask('range-index.parquet', 'SELECT year FROM data WHERE visits > 6')).rows).toEqual([[2022], [2024]]);
  expect((await ask('unnamed-range-index.parquet', 'FROM data')).columns).toEqual(['visits BIGINT']);
});

test('durations are intervals in every unit, nested ones too', async () => {
  const { rows } = await ask('durations.parquet', 'SELECT epoch(COLUMNS(*)) FROM data');
  expect(rows).toEqual([5400, -2, 259_200, null].map((seconds) => Array(4).fill(seconds)));
  const nested = await ask('arrow.parquet', 'SELECT epoch(took), epoch(laps[2]), epoch(run.took), run.id FROM data');
  expect(nested.rows[0]).toEqual([1.5, 120, 5, 1]);
});

test('a read shows the first rows with their meanings', async () => {
  const key = await lake.stored(read('nanoseconds.parquet'), 'a.parquet');
  const { content } = await lake.agent.raw('s3_read_object', { bucket: lake.data.name, key });
  expect(content[1].text).toContain('{"took":"-00:00:02"}');
});

test('a duration with nanoseconds is shown whole, and is cut only by choice', async () => {
  const key = await lake.stored(read('nanoseconds.parquet'), 'a.parquet');
  expect((await lake.query({ key, sql: 'FROM data' })).rows).toEqual([['00:00:01.000000001'], ['-00:00:02'], [null]]);
  const sql = 'SELECT epoch(sum(took)) FROM data';
  await lake.fails('Ambiguous', { key, sql });
  expect((await lake.query({ key, sql, types: { took: 'INTERVAL' } })).rows).toEqual([[-1]]);
});

test('the last nanosecond of a month is not in the next', async () => {
  const key = await lake.stored(await parquet("SELECT TIMESTAMP_NS '2026-01-31 23:59:59.999999999' AS t"), 'a.parquet');
  const sql = 'SELECT month(t) FROM data';
  await lake.fails('Ambiguous', { key, sql });
  expect((await lake.query({ key, sql, types: { t: 'TIMESTAMP' } })).rows).toEqual([[1]]);
});

test.each(['periods.parquet', 'periods.feather'])('a period in %s starts when pandas says', async (name) => {
  const starts = Object.values(JSON.parse(read('period-starts.json')));
  const { rows } = await ask(name, 'SELECT epoch_ms(COLUMNS(*)) FROM data');
  const expected = [0, 1].map((row) => starts.map((column) => Date.parse(`${column[row].replace(' ', 'T')}Z`)));
  expect(rows).toEqual([...expected, starts.map(() => null)]);
});

test.each([
  ['a.parquet', (bytes) => bytes],
  ['a.parquet.gz', gzipSync],
])('decimals of more than 38 digits are exact in %s', async (name, pack) => {
  const sql = 'SELECT sum(wide)::VARCHAR, max(huge::VARCHAR), count(*) FILTER (wide = 0.1), max(costs[1]) FROM data';
  const { rows } = await lake.ask(pack(read('arrow.parquet')), { sql, types: { huge: 'VARCHAR' } }, name);
  expect(rows).toEqual([['-98765432109876543.11', `${10n ** 45n + 1n}`, 1, '-4294967296.5']]);
});

test('a wide decimal is fetched from a file that is copied in parts', async () => {
  expect((await ask('wide.parquet', 'SELECT sum(amount) FROM data')).rows).toEqual([[199_900]]);
});

test.each(['zoned.parquet', 'zoned.feather'])(
  'the day of a time in %s is a question, and its order is not',
  async (name) => {
    const key = await lake.stored(read(name), name);
    expect(await answersTo(lake, { key, sql: 'SELECT month(seen) FROM data' })).toEqual([4, 3]);
    expect((await lake.query({ key, sql: 'SELECT count(DISTINCT seen) FROM data' })).rows).toEqual([[1]]);
  },
);

test('ordered categories are ranked as text only by choice', async () => {
  const key = await lake.stored(read('categories.parquet'), 'a.parquet');
  const rows = async (select, types) => (await lake.query({ key, sql: `SELECT ${select} FROM data`, types })).rows;
  await lake.fails('Unsupported', { key, sql: 'SELECT max(size) FROM data' });
  expect(await rows('max(size)', { size: 'VARCHAR' })).toEqual([['medium']]);
  expect(await rows("arg_max(size, list_position(['low', 'medium', 'high'], size)), max(kind)")).toEqual([
    ['high', 'c'],
  ]);
});
