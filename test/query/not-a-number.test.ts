import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, outcomeOf, stored } = await openOutcomes();
const key = await stored(
  await parquet(
    `SELECT i, if(i = 3, 'nan', i * 1.5)::DOUBLE AS x, i * 2.5::DOUBLE AS y,
    { a: if(i = 2, 'nan', 1.5)::FLOAT, b: 0.5::DOUBLE } AS s, [1, if(i = 1, 'nan', 2.0)::DOUBLE] AS l FROM range(6) t(i)`.replaceAll(
      "'nan'",
      "'nan'::DOUBLE",
    ),
  ),
  'a.parquet',
);

test.each([
  ['sum(x) FROM data', ['18', 'NaN']],
  ['count(x) FROM data', ['5', '6']],
  ['count(*) FROM data WHERE x > 5', ['2', '3']],
  ['i FROM data ORDER BY x DESC NULLS LAST LIMIT 1', ['5', '3']],
  ['max(s.a) FROM data', ['1.5', 'NaN']],
  ['max(list_max(l)) FROM data', ['2', 'NaN']],
])('NaN makes SELECT %s a question', async (select, expected) => {
  expect(await outcomeOf({ key, sql: `SELECT ${select}` })).toEqual(expected);
});

test.each([
  ['count(*) FROM data WHERE x < 5', '3'],
  ['sum(x) FROM data WHERE i > 3', '13.5'],
  ['sum(y), sum(s.b) FROM data', '37.5|3'],
  ['x FROM data WHERE i = 3', 'NaN'],
  ['count(*) FROM data WHERE isnan(x)', '1'],
  ["sum(x) FROM data WHERE x <> 'NaN'", '18'],
])('NaN leaves SELECT %s an answer', async (select, expected) => {
  expect(await outcomeOf({ key, sql: `SELECT ${select}` })).toBe(expected);
});

test("another failure of the statement is told in the engine's words", async () => {
  expect(await outcomeOf({ key, sql: "SELECT sum(x), max(error('mine')) FROM data" })).toMatch(/^QueryError.*mine/);
});

test.each([
  ["max(m['a'])", ["SELECT MAP { 'a': 1.5::DOUBLE } AS m UNION ALL SELECT MAP { 'a': 'nan'::DOUBLE }"], ['1.5', 'NaN']],
  ['sum(x)', ['SELECT 2 AS x', "SELECT unnest([0.5, 'nan'::DOUBLE]) AS x"], ['2.5', 'NaN']],
  ['avg(x)', ['SELECT unnest([10.5, -9999, 13.5])::DOUBLE AS x'], ['-3325', '12']],
  ['min(x)', Array.from({ length: 41 }, (_, at) => `SELECT ${at === 26 ? -9999 : 5 + (at % 7)} AS x`), ['-9999', '5']],
])('%s is a question over %j', async (select, files, expected) => {
  const prefix = `${crypto.randomUUID()}/`;
  for (const [at, rows] of files.entries()) await data.put(`${prefix}${at}.parquet`, await parquet(rows));
  expect(await outcomeOf({ prefix, sql: `SELECT ${select} FROM data` })).toEqual(expected);
});
