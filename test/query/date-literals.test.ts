// Text that holds dates, compared with a literal in another spelling.
import { describe, expect, test } from 'vitest';
import { sheetRows, xlsxFile } from '../../cli/samples/files/office.ts';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const MONTHS = [
  ['2026-01', 1],
  ['2026-02', 20],
  ['2026-03', 300],
];
const strings = (rows) => parquet(`FROM (VALUES ${rows.map(([v, n]) => `('${v}', ${n})`).join()}) t(v, n)`);
const REFUSED = expect.stringMatching(/^QueryError.*does not compare rightly/);
const sumWhere = (condition) => `SELECT sum(n) FROM data WHERE ${condition}`;

await data.putAll({
  'csv/a.csv': `v,n\n${MONTHS.join('\n')}\n`,
  'json/a.json': JSON.stringify(MONTHS.map(([v, n]) => ({ v, n }))),
  'parquet/a.parquet': await strings(MONTHS),
  ...Object.fromEntries(MONTHS.map(([v, n]) => [`folders/v=${v}/a.csv`, `n\n${n}\n`])),
});

describe.each(['csv/', 'json/', 'parquet/', 'folders/'])('months in %s', (prefix) => {
  test.each([
    ["v >= '2026-02-01'", REFUSED],
    ["v BETWEEN '2026-02-01' AND '2026-02-28'", REFUSED],
    ["'2026-02-01' = v", REFUSED],
    ["v >= '2026-02'", '320'],
    ["v <= '2026-02-28'", '21'],
  ])('where %s', async (condition, expected) => {
    expect(await outcomeOf({ prefix, sql: sumWhere(condition) })).toEqual(expected);
  });
});

describe.each(['', 'Z'])('times in strings that end in "%s"', async (zone) => {
  const times = ['2026-01-31T08:00:00', '2026-01-31T23:00:00', '2026-02-01T01:00:00'];
  const file = await strings(times.map((time, at) => [time + zone, MONTHS[at][1]]));

  test.each([
    ["v <= '2026-01-31 23:59:59'", REFUSED],
    ["v >= '2026-2-1'", REFUSED],
    ["v BETWEEN '2026-01' AND '2026-02'", REFUSED],
    ["v < '2026-02-01'", '21'],
    ["v < '2026-01-31T12:00:00'", '1'],
  ])('where %s', async (condition, expected) => {
    expect(await outcome(file, { sql: sumWhere(condition) }, 'a.parquet')).toEqual(expected);
  });
});

test.each([
  [['2026-03-01', '2026-05-01'], '13/01/2026', ['1|7', '1|4 / 3|1 / 5|2']],
  [['2026-03-01', '2026-05-01'], '01/13/2026', ['1|7', '1|4 / 3|1 / 5|2']],
  [['2026-03-01', '2026-05-21'], '13/01/2026', '1|4 / 3|1 / 5|2'],
])('a sheet with the dates %j and the text %s may have day and month swapped', async (dates, text, expected) => {
  const rows = [['d', 'n'], ...dates.map((date, at) => [new Date(date), at + 1]), [text, 4]];
  const sql = 'SELECT month(d), sum(n) FROM data GROUP BY 1 ORDER BY 1';
  expect(await outcome(await xlsxFile({ S: sheetRows(rows) }), { sql }, 'a.xlsx')).toEqual(expected);
});

test.each([
  ['2026/01', "v >= '2026-02-01'"],
  ['2026M01', "v >= '2026-02'"],
  ['20260131', "v >= '2026-02-01'"],
  ['01/31/2026', "v = '2026-01-31'"],
  ['09:00:00', "v >= '9:00'"],
])('the string %s is not compared in %s, unless it is called text', async (value, condition) => {
  const of = async (args) => outcome(await strings([[value, 1]]), { sql: sumWhere(condition), ...args }, 'a.parquet');
  expect(await of()).toEqual(REFUSED);
  expect(await of({ types: { v: 'VARCHAR' } })).toMatch(/^(1|∅)$/);
});

test.each([
  ['2026-01-03\n2026-01-20\n46081\n', '2026-02-28'],
  ['46023\n46024\n46025\n13/02/2026\n', '2026-02-13'],
  ['2026-01-03\n2026-01-20\n2026-01-21\nopen\n46081.75\n', '2026-02-28T18:00:00'],
])("a choice reads Excel's numbers among the dates %j", async (values, latest) => {
  expect(await outcome(`d\n${values}`, { sql: 'SELECT max(d) FROM data' })).toContain(latest);
});

test.each([
  ['2026-03-02-09', "= '2026-03-02'", expect.stringMatching(/^QueryError/)],
  ['2026-03-02T09', "BETWEEN '2026-03-01' AND '2026-03-02'", expect.stringMatching(/^QueryError/)],
  ['2026-03-02-09', ">= '2026-03-02'", '1'],
  ['2026-03-02-09', "LIKE '2026-03-02%'", '1'],
  ['/Date(1772400000000)/', ">= '2026-01-01'", expect.stringMatching(/^QueryError/)],
])('the text %s %s', async (value, test, expected) => {
  expect(await outcome(`k,v\na,${value}\n`, { sql: `SELECT count(*) FROM data WHERE v ${test}` })).toEqual(expected);
});
