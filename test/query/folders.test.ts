import { expect, test } from 'vitest';
import { openLake, parquet, reference } from './lake.ts';

const { data, proxy, query } = await openLake({
  'sales/year=2025/month=01/city=New%20York/a.csv': 'item,n\npen,1\n',
  'sales/year=2025/month=12/city=__HIVE_DEFAULT_PARTITION__/b.csv': 'N;Item;late\n2;ink;yes\n',
  "sales/year=2026/month=01/city=O'Fallon/c.jsonl": '{"item":"pen","n":4}\n',
  'sales/year=2026/month=02/city=Oslo/d.parquet': await parquet("SELECT 'cap' AS item, 8 AS n"),
  'sales/_SUCCESS': 'done',
  'sales/year=2026/': '',
  'sales/year=2026/month=02/city=Oslo/.d.parquet.crc': 'crc',
  'sales/year=2026/month=02/city=Oslo/empty.csv': '',
  'sales/_temporary/0/e.csv': 'item,n\npen,1000\n',
});
await reference(`CREATE OR REPLACE TABLE data AS FROM (VALUES
  ('pen', 1, NULL, 2025, '01', 'New York'), ('ink', 2, 'yes', 2025, '12', NULL),
  ('pen', 4, NULL, 2026, '01', 'O''Fallon'), ('cap', 8, NULL, 2026, '02', 'Oslo')) t(item, n, late, year, month, city)`);

test('folders are typed columns, and markers are not data', async () => {
  const { columns, rows, objects_read } = await query({ prefix: 'sales/' });
  expect(columns.slice(3)).toEqual([
    { name: 'year', type: 'BIGINT' },
    { name: 'month', type: 'VARCHAR' },
    { name: 'city', type: 'VARCHAR' },
  ]);
  expect({ rows, objects_read }).toEqual({ rows: await reference('FROM data'), objects_read: 4 });
});

test('a folder may be a time, or NULL as DuckDB writes it', async () => {
  await data.putAll({
    'hours/at=2026-01-01 09%3A00%3A00/size=NULL/a.csv': 'n\n1\n',
    'hours/at=2026-01-01 10%3A00%3A00/size=9/a.csv': 'n\n2\n',
    'hours/at=2026-01-01 11%3A00%3A00/size=10/a.csv': 'n\n4\n',
  });
  const sql = `SELECT sum(n) FILTER ("at" >= '2026-01-01T10:00:00'), max(size), count(size) FROM data`;
  expect((await query({ prefix: 'hours/', sql })).rows).toEqual([[6, 10, 2]]);
});

const sum = 'SELECT sum(n) FROM data';
test.each([
  [`${sum} WHERE year = 2026`, 'cd'],
  [`${sum} WHERE month = 1`, 'ac'],
  ['SELECT item, sum(n) FROM data WHERE year = 2026 GROUP BY ALL ORDER BY ALL', 'cd'],
  [`${sum} d WHERE d.MONTH = '01' AND item = 'pen' AND year > 2025`, 'c'],
  [`${sum} WHERE city = 'New York' OR city IS NULL`, 'ab'],
  [`${sum} WHERE city <> 'Oslo'`, 'ac'],
  [`${sum} WHERE NOT (year = 2025 OR city LIKE 'O''%')`, 'd'],
  [`${sum} WHERE (year = 2025 AND n > 1) OR (month = '02' AND n > 1)`, 'abd'],
  [`${sum} WHERE make_date(year, month::INT, 1) BETWEEN '2025-06-01' AND '2026-01-31'`, 'bc'],
  [`${sum} WHERE year = 1999`, 'a'],
  [`${sum} WHERE year = 2026 OR n = 1`, 'abcd'],
  [`${sum} WHERE NOT (year = 2026 AND n = 4)`, 'abcd'],
  [`${sum} WHERE year = (SELECT min(year) FROM data)`, 'abcd'],
  [`${sum} WHERE year + random() * 0 = 2026`, 'abcd'],
  [`SELECT sum(n) / (${sum}) FROM data WHERE year = 2026`, 'abcd'],
  [`SELECT sum(n) / (FROM query('${sum}')) FROM data WHERE year = 2026`, 'abcd'],
  [`SELECT sum(a.n * b.n) FROM data a, data b WHERE a.month = '12' AND b.month = '02'`, 'bd'],
  ['SELECT sum(a.n) FROM data a JOIN data b USING (item) WHERE a.year = 2026', 'abcd'],
  [`SELECT count(*) FROM (VALUES ('pen'), ('hat')) t(item) LEFT JOIN data USING (item) WHERE year IS NULL`, 'abcd'],
  ['WITH data AS (SELECT n, year + 1 AS year FROM data) SELECT sum(n) FROM data WHERE year = 2026', 'abcd'],
  ['SELECT sum(n) FROM (SELECT n, year FROM data ORDER BY n LIMIT 3) WHERE year = 2026', 'abcd'],
  ['SELECT count(late) FROM data WHERE year = 2026', 'abcd'],
  ["SELECT * FROM data WHERE month = '02'", 'abcd'],
])('%s gives the answer of the whole table, from objects %s', async (sql, names) => {
  const { result, requests } = await proxy.during(() => query({ prefix: 'sales/', sql }));
  expect(result.rows).toEqual(await reference(sql));
  const fetched = requests.flatMap(({ url }) => /\/(\w)\.\w+(\?|$)/.exec(url)?.[1] ?? []);
  expect([...new Set(fetched)].sort().join('')).toBe(names);
});

test.each([
  ['month >= 2', [[2], [12]], 2],
  ["d.month BETWEEN 2 AND 11 AND city = 'Oslo'", [[2]], 1],
  ['month + 1 = 13 OR n = 8', [[2], [12]], 4],
])('a padded folder is a number where a filter needs one: %s', async (filter, months, objectsRead) => {
  const sql = `SELECT month FROM data d WHERE ${filter} ORDER BY 1`;
  const { rows, objects_read } = await query({ prefix: 'sales/', sql });
  expect([rows, objects_read]).toEqual([months, objectsRead]);
});

test('a padded folder keeps its zeros in a statement that runs on text', async () => {
  const sql = 'SELECT month FROM data WHERE month::INT < 3 AND month IN (2, 3) AND year > 2000';
  expect((await query({ prefix: 'sales/', sql })).rows).toEqual([['02']]);
});

test.each([
  ['dates', '01/12/2026', '25/12/2026', '2026-12-01'],
  ['numbers', '1.200', '0,5', 1200],
  ['gaps', 'NA', '5', null],
])('a filter does not change how unclear %s are read', async (name, unclear, clear, value) => {
  await data.putAll({ [`${name}/d=1/a.tsv`]: `n\tv\n1\t${unclear}\n`, [`${name}/d=2/a.tsv`]: `n\tv\n2\t${clear}\n` });
  expect((await query({ prefix: `${name}/`, sql: 'SELECT v FROM data WHERE d = 1' })).rows).toEqual([[value]]);
});

test("a folder wins over a file's column of its name, and an object outside the folders is never ruled out", async () => {
  await data.putAll({ 'both/k=1/a.csv': 'k,n\n2,1\n', 'both/k=2/a.csv': 'n\n2\n', 'both/loose.csv': 'k,n\n2,4\n' });
  expect((await query({ prefix: 'both/', sql: `${sum} WHERE k = 2` })).rows).toEqual([[6]]);
  const { rows } = await query({ prefix: 'both/', sql: 'SELECT k_in_file FROM data WHERE k = 1' });
  expect(rows).toEqual([[2]]);
});

test('an object that cannot be read matters only if its rows do', async () => {
  await data.putAll({ 'odd/k=1/a.csv': 'n\n1\n', 'odd/k=2/a.pdf': '%PDF-1.7' });
  expect((await query({ prefix: 'odd/', sql: 'FROM data WHERE k = 1' })).rows).toEqual([[1, 1]]);
  await expect(query({ prefix: 'odd/', sql: sum })).rejects.toThrow(/Unsupported.*a\.pdf.*glob/);
  expect((await query({ prefix: 'odd/', glob: '*.csv', sql: sum })).rows).toEqual([[1]]);
});
