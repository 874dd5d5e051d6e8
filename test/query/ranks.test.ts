import { dictionary, int32, tableFromArrays, tableToIPC, utf8 } from '@uwdata/flechette';
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, fails, outcome, outcomeOf, stored } = await openOutcomes();
const table = (...values) => `k,v\n${values.map((value, at) => `${at},${value}\n`).join('')}`;
const LAST = { sql: 'SELECT k FROM data ORDER BY v DESC NULLS LAST LIMIT 1' };

test.each([
  ['Sep 19 10:00:00', 'Oct 10 10:00:00'],
  ['2026-01-01 9:00 NPT', '2026-01-01 10:00 NPT'],
  ['Q4 2026', 'Q1 2027'],
  ['January', 'February'],
  ['30-Jan', '2-Feb'],
  ['12am', '11am'],
  ['9am', '1pm'],
  ['PT9M', 'PT1H'],
  ['9m5s', '1h2m'],
  ['９', '１０'],
  ['1.9.0', '1.10.0'],
  ['5-9', '10-14'],
  ['2nd', '10th'],
  ['Week 9', 'Week 10'],
  ['9 - High', '10 - Critical'],
  ['tensor(9.5)', 'tensor(12.25)'],
  ['1.9.1', '1.10'],
  ['Python 3.9', 'Python 3.10'],
  ['Q4 FY2025', 'Q1 FY2026'],
  ["Q4'25", "Q1'26"],
  ['4Q25', '1Q26'],
  ['Spring 2026', 'Fall 2026'],
  ['"Week of Nov 3, 2025"', '"Week of Feb 2, 2026"'],
  ['W/E 12/28/2025', 'W/E 01/04/2026'],
  ['11:00 16/12/2025', '10:00 15/01/2026'],
  ['12162025', '01152026'],
  ['12162025', '10152026'],
  ['Under 18', '18-24'],
  ['"$50,000-$99,999"', '"$100,000-$149,999"'],
  ['"(5, 10]"', '"(10, 20]"'],
  ['"(-5, -2]"', '"(-2, 0]"'],
  ['$500k+', '$1M+'],
  ['"500,000+"', '"5,000,000+"'],
  ['45s', '1m 05s'],
  ['P7D', 'P1M'],
  ['9 months 2 days', '1 year 1 month'],
  ['6-12 months', '1-2 years'],
  ['45 mins', '1 hour 5 mins'],
  ['59.912', '1:02.345'],
  ['23:00:00', '1.02:00:00'],
])('%s is not ranked above %s unasked', async (...values) => {
  expect(await outcome(table(...values), LAST)).toEqual(['0', '1']);
});

test.each([
  'SELECT max(v) FROM data',
  'SELECT arg_max(k, v) FROM data',
  "SELECT max(coalesce(trim(v), '')) FROM data",
  'SELECT max(CASE WHEN k >= 0 THEN v END) FROM data',
  'SELECT v AS quarter FROM data ORDER BY quarter',
  'SELECT * FROM data ORDER BY 2',
  'SELECT v FROM data ORDER BY ALL',
  'SELECT list(k ORDER BY v) FROM data',
  'SELECT rank() OVER (ORDER BY v) FROM data',
  "SELECT k FROM data WHERE v BETWEEN 'Q1 2026' AND 'Q4 2026'",
])('%s ranks its column', async (sql) => {
  expect(await outcome(table('Q4 2026', 'Q1 2027'), { sql })).toHaveLength(2);
});

test.each([
  ['v', '1.9', '1.10'],
  ['v', '1.2', '1.20'],
  ['v', '3.9', '3.11'],
  ['app_version', '2.7', '2.64'],
])('in the column %s, %s and %s may be versions', async (name, ...values) => {
  const csv = table(...values).replace('v', name);
  const lines = values.map((value, k) => `${JSON.stringify({ k, [name]: value })}\n`).join('');
  const sql = `SELECT k FROM data ORDER BY ${name} DESC, k LIMIT 1`;
  for (const [content, file] of [
    [csv, 'a.csv'],
    [lines, 'a.jsonl'],
  ]) {
    expect((await outcome(content, { sql }, file)).slice(1)).toEqual(['1', '0']);
    expect(await outcome(content, { sql: `SELECT ${name} FROM data` }, file)).toBe(values.join(' / '));
  }
});

test('numbers that may be versions are not merged or filtered unasked, and add up', async () => {
  const select = (values) => outcome(table('1.1', '1.9', '1.10'), { sql: `SELECT ${values} FROM data` });
  expect(await select('count(DISTINCT v)')).toEqual(['3', '2']);
  expect(await select('count(*) FILTER (v >= 1.9)')).toBeInstanceOf(Array);
  expect(await select('sum(v)')).toBe('4.1');
});

test.each([
  [
    ['9', '1200'],
    ['0', '1'],
  ],
  [
    ['$9.50', '$1,200.00'],
    ['0', '1'],
  ],
  [
    ['25/01/2026', '03/04/2026'],
    ['0', '1'],
  ],
  [
    ['1.9', '1.10'],
    ['0', '1', '0'],
  ],
  [['1', '2'], '1'],
  [['2026-01-02', '2026-11-02'], '1'],
  [['1984', 'Alien', 'Up'], '2'],
])("Parquet's strings %j rank as %j", async (values, expected) => {
  const file = await parquet(`FROM (VALUES ${values.map((value, at) => `(${at}, '${value}')`).join()}) AS t(k, v)`);
  expect(await outcome(file, LAST, 'a.parquet')).toEqual(expected);
  expect(await outcome(file, { sql: 'SELECT any_value(typeof(v)) FROM data' }, 'a.parquet')).toBe('VARCHAR');
});

test.each([
  ['1.9', '1.10', ['0', '1', '0']],
  ['9.5', '10.25', ['0', '1', '1']],
  ['2026-9', '2026-10', ['0', '1']],
  ['2026-09', '2026-10', '1'],
])('the folders v=%s and v=%s rank as %j', async (first, second, expected) => {
  await data.putAll({ [`${first}/v=${first}/a.csv`]: 'k\n0\n', [`${first}/v=${second}/a.csv`]: 'k\n1\n' });
  expect(await outcomeOf({ prefix: `${first}/`, ...LAST })).toEqual(expected);
});

test('a statement that does not rank such text itself gets no question', async () => {
  const sql = "SELECT v, count(*) FROM data WHERE v <> '' GROUP BY v ORDER BY right(v, 4)";
  expect(await outcome(table('Q1 2027', 'Q4 2026'), { sql })).toBe('Q4 2026|1 / Q1 2027|1');
  const nested = '{"a":{"v":"9am","n":1}}\n{"a":{"v":"10am","n":2}}\n';
  expect(await outcome(nested, { sql: 'SELECT max(a.n) FROM data' }, 'a.json')).toBe('2');
});

test('a word is not the largest amount, even where it fills most rows', async () => {
  expect(await outcome(table('pending', 'pending', '1200'), { sql: 'SELECT max(v) FROM data' })).toEqual([
    'pending',
    '1200',
  ]);
});

test.each([
  [['9', '1200', 'pending'], "SELECT max(v) FROM data WHERE v <> 'pending'"],
  [['9', '1200', 'pending'], "SELECT max(nullif(v, 'pending')) FROM data"],
  [['01/03/2026', '02/01/2026'], "SELECT max(v) FROM data WHERE v LIKE '%2026'"],
])('%j are not ranked as text because only text fits %s', async (values, sql) => {
  await fails('Ambiguous', { key: await stored(table(...values), 'a.csv'), sql });
});

test('readings that agree by missing the same amount are still a question', async () => {
  expect(await outcome(table('9', '5', '1200*'), LAST)).toEqual(['0', '0', '2']);
});

test("an instant of .NET's is in its own month, and keeps its last digit", async () => {
  const sql = "SELECT month(v), strftime(v, '%d'), v FROM data";
  expect(await outcome(table('2026-01-31T23:58:59.1234567Z'), { sql })).toBe('1|31|2026-01-31T23:58:59.1234567Z');
  const endOfDay = table('2026-01-31T23:59:59.9999999');
  expect(await outcome(endOfDay, { sql: 'SELECT month(v) FROM data' })).toContain('1');
  expect(await outcome(endOfDay, { sql: 'SELECT month(v) FROM data' })).not.toContain('2');
});

test.each([
  ["{ n: 1, v: v, w: { 'x y': v } }", 'max(a.v)'],
  ["{ n: 1, v: v, w: { 'x y': v } }", `max(a['w']['x y'])`],
  ['[v]', 'max(a[1])'],
  ['[{ v: [v] }]', 'max(a[1].v[1])'],
  ["MAP { 'key': v }", "max(a['key'])"],
])('strings in the Parquet value %s are not ranked as text by %s', async (value, select) => {
  const file = await parquet(`SELECT ${value} AS a FROM (VALUES ('9'), ('1200')) AS t(v) UNION ALL SELECT NULL`);
  const sql = `SELECT ${select}, count(a) FROM data`;
  expect(await outcome(file, { sql }, 'a.parquet')).toEqual(['9|2', '1200|2']);
});

test.each([
  ['long', (value) => value, 'v'],
  ['nested-long', (value) => `{ n: ${value} }`, 'v.n'],
])('a BIGINT keeps its digits beside a DOUBLE in %s', async (folder, wrap, path) => {
  await data.putAll({
    [`${folder}/a.parquet`]: await parquet(`SELECT ${wrap('9007199254740993')} AS v`),
    [`${folder}/b.parquet`]: await parquet(`SELECT ${wrap('1.5::DOUBLE')} AS v`),
  });
  const sql = `SELECT sum(${path}) FROM data`;
  expect(await outcomeOf({ prefix: `${folder}/`, sql })).toBe('9007199254740994.5');
});

test.each([
  ["v >= '1.9'", '1 / 2 / 3'],
  ['v > 1.9', '2 / 3'],
  ["v BETWEEN '1.5' AND '1.10'", '1 / 2'],
  ["v > '1.2' AND v < '1.11'", '1 / 2'],
  ["v IN ('1.10', '1.2')", '0 / 2'],
])('ranks are compared with a literal as with each other: %s', async (condition, expected) => {
  const args = { sql: `SELECT k FROM data WHERE ${condition}`, types: { v: 'NUMBER IN ranks' } };
  expect(await outcome(table('1.2', '1.9', '1.10', '1.11'), args)).toBe(expected);
});

test.each([
  [['January', 'February', 'March', 'April'], "v BETWEEN 'Feb' AND 'Mar'", '1 / 2'],
  [['1.9.0', '1.10.0', '1.10.1'], "v <= '1.10'", '0 / 1'],
])('a literal ranks with a longer spelling among %j', async (values, condition, expected) => {
  const args = { sql: `SELECT k FROM data WHERE ${condition}`, types: { v: 'NUMBER IN ranks' } };
  expect(await outcome(table(...values), args)).toBe(expected);
});

test.each([
  [['950', '1.2K', '3M'], '3002150'],
  [['1200.00 CR', '300.00 DR', '50.00 CR'], '950'],
  [['13.1 p', '11.2', '12.5 e'], '36.8'],
])('the first choice for %j reads them as one kind of number', async (values, expected) => {
  expect((await outcome(table(...values), { sql: 'SELECT sum(v) FROM data' }))[0]).toBe(expected);
});

test('the letter of a seat is no multiple', async () => {
  const seats = table('10A', '2A', '1B', '1A');
  expect(await outcome(seats, { sql: 'SELECT k FROM data ORDER BY v' })).toContain('3 / 2 / 1 / 0');
});

test.each([
  [
    ['11.2025', '12.2025', '02.2026'],
    ['1', '2', '1'],
  ],
  [
    ['011.2025', '012.2025', '002.2026'],
    ['1', '2', '1'],
  ],
  [
    ['23:10:00', '09:00:00', '1-02:00:00'],
    ['0', '2'],
  ],
  [['15/03/2026 9:05 a. m.', '15/03/2026 11:00 a.\u00a0m.', '15/03/2026 1:15 p. m.'], '2'],
  [['11.2025', '12.2025', '2.5'], '1'],
  [
    ['1772400000', '1772300000000', '1772400500'],
    ['1', '2'],
  ],
  [['1772400000000', '1772300000000', '1772400500000'], '2'],
  [['3/4', '1 1/2', '7/8'], expect.any(Array)],
  [['9.1D+02', '1.2D+03', '3.0D+01'], expect.any(Array)],
])('the last of %j', async (values, expected) => {
  expect(await outcome(table(...values), LAST)).toEqual(expected);
});

test.each([
  ['2026-03-01 12:00:00 America/New_York', '2026-03-01 10:00:00 America/Los_Angeles'],
  ['2026-03-01 12:00:00.000 UTC', '2026-03-01 10:00:00.000 America/Argentina/Salta'],
  ['2026-03-01 11:00:00 AM America/New_York', '2026-03-01 10:30:00 AM America/Chicago'],
  ['2026-03-01 12:00:00 +0000 UTC m=+5.1', '2026-03-01 10:00:00.5 -0800 PST m=+0.01'],
])('%s is before %s', async (...times) => {
  expect(await outcome(table(...times), LAST)).toBe('1');
});

test.each([
  [
    ['2026-03-01T12:00:00+01:00', '2026-03-01T09:00:00-08:00'],
    ['0', '1'],
  ],
  [
    ['NaT', '2026-03-05', '2026-03-01'],
    ['0', '1'],
  ],
  [['2026-03-01T12:00:00+00:00', '2026-03-02T09:00:00+00:00'], '1'],
])("Parquet's strings %j", async (values, expected) => {
  const file = await parquet(`FROM (VALUES ${values.map((value, at) => `(${at}, '${value}')`).join()}) t(k, v)`);
  expect(await outcome(file, LAST, 'a.parquet')).toEqual(expected);
});

test("Arrow's ordered categories are not ranked as text", async () => {
  const file = (ordered) => {
    const types = { v: dictionary(utf8(), int32(), ordered) };
    return Buffer.from(
      tableToIPC(tableFromArrays({ k: ['a', 'b'], v: ['medium', 'high'] }, { types }), { format: 'file' }),
    );
  };
  expect(await outcome(file(true), LAST, 'a.feather')).toMatch(/^Unsupported/);
  expect(await outcome(file(false), LAST, 'a.feather')).toBe('a');
});

test.each([
  (zone) => `2026-03-01 10:00:00 ${zone}`,
  (zone) => `2026-03-01 10:00:00.000 ${zone}`,
  (zone) => `2026-03-01 10:00 AM ${zone}`,
  (zone) => `15/03/2026 10:00 (${zone})`,
])('a time may end in any zone: %#', async (write) => {
  const zones = [...Intl.supportedValuesOf('timeZone'), 'Etc/GMT+5', 'US/Eastern', 'Asia/Kolkata'];
  const text = `zone,t\n${zones.map((zone) => `${zone},${write(zone)}\n`).join('')}`;
  const sql = 'SELECT count(*) FROM data WHERE hour(timezone(zone, t)) = 10 AND minute(timezone(zone, t)) = 0';
  expect(await outcome(text, { sql, time_zone: 'UTC' })).toBe(String(zones.length));
});
