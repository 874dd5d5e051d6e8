// A statement that asks for a total by its name finds it.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { outcome, stored } = await openOutcomes();
const ROWS = [
  ['N', 'tea', 131],
  ['N', 'jam', 293],
  ['N', 'Subtotal', 424],
  ['S', 'tea', 412],
  ['S', 'jam', 575],
  ['S', 'Subtotal', 987],
  ['Total', 'x', 1411],
];
const WRITERS = {
  csv: (rows) => `region,item,n\n${rows.join('\n')}\n`,
  jsonl: (rows) => rows.map(([region, item, n]) => JSON.stringify({ region, item, n })).join('\n'),
  parquet: (rows) =>
    parquet(`FROM (VALUES ${rows.map(([a, b, n]) => `('${a}', '${b}', ${n})`).join()}) t(region, item, n)`),
};

describe.each(Object.keys(WRITERS))('in %s', (ending) => {
  test.each([
    ["SELECT n FROM data WHERE region = 'Total'", '1411'],
    ["SELECT n FROM data WHERE lower(region) = 'total'", '1411'],
    ["SELECT n FROM data WHERE region = 'S' AND item = 'Subtotal'", '987'],
    ["SELECT sum(n) FROM data WHERE item IN ('Subtotal')", '1411'],
    ["SELECT sum(n) - (SELECT n FROM data WHERE region = 'Total') FROM data WHERE region = 'N'", '-987'],
    ["SELECT sum(n) FROM data WHERE region = 'N'", '424'],
    ["SELECT sum(n) FROM data WHERE region LIKE 'N%' OR item LIKE 'te%'", '836'],
    ["SELECT sum(n) FROM data WHERE region <> 'Total'", '1411'],
    ["SELECT sum(n) FROM data WHERE region NOT IN ('total') AND NOT contains(region, 'total')", '1411'],
    ["SELECT sum(if(region = 'Total', 0, n)) FROM data", '1411'],
    [
      "SELECT coalesce(region, 'Total') AS r, sum(n) FROM data GROUP BY ROLLUP (region) ORDER BY r = 'Total', r",
      'N|424 / S|987 / Total|1411',
    ],
    ["SELECT 'Total', sum(n) FROM data", 'Total|1411'],
    ["SELECT count(*) FROM data WHERE region ILIKE '%total%'", ['1', '0']],
    ["SELECT count(*) FROM data WHERE region = ANY(['Total'])", ['1', '0']],
    ["SELECT count(*) FROM data JOIN (VALUES ('Total')) t(region) USING (region)", ['1', '0']],
    ["PIVOT (SELECT region, n FROM data) ON region IN ('N', 'Total') USING sum(n)", ['424|1411', '424|∅']],
    ["SELECT sum(n), max(n) FILTER (region = 'Total') FROM data", ['2822|1411', '1411|∅']],
  ])('%s', async (sql, expected) => {
    expect(await outcome(await WRITERS[ending](ROWS), { sql }, `a.${ending}`)).toEqual(expected);
  });
});

test.each([
  ['Opening balance,1000\nSales,340\nRefunds,-25\nClosing balance,1315', 'Closing balance', '1315'],
  ['a,1204511\nb,3377120\nc,912345\nWorld,5493976', 'World', '5493976'],
  ['Ann,70\nBob,80\nCy,93\nAverage,81', 'Average', '81'],
])('%j has the row %s, with no question', async (rows, name, expected) => {
  expect(await outcome(`k,n\n${rows}\n`, { sql: `SELECT n FROM data WHERE k = '${name}'` })).toBe(expected);
});

test("a group's name does not pick its total", async () => {
  const text = WRITERS.csv(ROWS.slice(0, -1)).replaceAll('Subtotal', '');
  expect(await outcome(text, { sql: "SELECT sum(n) FROM data WHERE region = 'N'" })).toEqual(['848', '424']);
});

test.each([
  ['East,1201\nEast,2353\nEast,3554\nWest,1417\nWest,2161\nWest,3578\n', 'East'],
  ['East,3554\nEast,1201\nEast,2353\nWest,3578\nWest,1417\nWest,2161\n', 'East'],
  ['Total Oil,1201\nTotal Oil,2353\nTotal Oil,3554\nWest,1417\nWest,2161\nWest,3578\n', 'Total Oil'],
])('a total that is called as its rows are is not picked with them: %j', async (rows, name) => {
  const sql = `SELECT sum(n) FROM data WHERE k = '${name}'`;
  expect(await outcome(`k,n\n${rows}`, { sql })).toEqual(['7108', expect.any(String)]);
});

test("one margin of pandas' table has the grand total only if that is chosen", async () => {
  const text = WRITERS.csv(ROWS).replaceAll(/Subtotal|Total|\bx\b/g, 'All');
  const sql = "SELECT sum(n) FROM data WHERE item = 'All'";
  expect(await outcome(text, { sql })).toEqual(['2822', '1411']);
  expect(await outcome(text, { sql: `${sql} AND region = 'All'` })).toBe('1411');
});

const INCOME = 'k,n\nSales,12000\nServices,3100\nTotal Income,15100\nRent,2000\nWages,5150\nTotal Expenses,7150\n';

test.each([
  ["k ILIKE '%expenses%'", ['7150', '∅']],
  ["k ILIKE '%total%income%'", ['15100', '∅']],
  ["k ILIKE '%es'", '20250'],
])('a search for %s', async (condition, expected) => {
  expect(await outcome(INCOME, { sql: `SELECT sum(n) FROM data WHERE ${condition}` })).toEqual(expected);
});

test('a row that is worked out from totals is a question, and another below them is data', async () => {
  const sql = 'SELECT sum(n) FROM data';
  expect(await outcome(`${INCOME}Net Income,7950\n`, { sql })).toEqual(['30200', '22250']);
  expect(await outcome(`${INCOME}Interest,795\n`, { sql })).toBe('23045');
});

test('an amount that only totals have is not lost', async () => {
  const text = 'k,n,fee\na,120,\nb,335,\nAnn Total,455,45.5\nc,90,\nd,215,\nBob Total,305,61\n';
  expect(await outcome(text, { sql: 'SELECT sum(fee) FROM data' })).toEqual(['106.5', '∅']);
  expect(await outcome(text, { sql: 'SELECT sum(n) FROM data' })).toBe('760');
});

test('a payment to Total Energies that adds up by chance is not dropped unasked', async () => {
  const text = 'day,k,n\n2026-01-15,Shell,50\n2026-01-16,BP,30\n2026-01-17,Total Energies,80\n';
  expect(await outcome(text, { sql: 'SELECT sum(n) FROM data' })).toEqual(['160', '80']);
});

test("a ledger's accounts may stand in a column without a name", async () => {
  const text = ',item,n\nRent,a,11\n,b,23\nWages,a,47\n,b,95\n';
  expect(await outcome(text, { sql: "SELECT sum(n) FROM data WHERE column1 = 'Rent'" })).toEqual(['11', '34']);
});

describe.each(Object.keys(WRITERS))('a join in %s', (ending) => {
  test.each([
    ['N,S,Total', 'SELECT sum(n) FROM keys LEFT JOIN data USING (region)', ['2822', '1411']],
    ['N,TOTAL', 'SELECT max(n) FROM data WHERE upper(region) IN (SELECT region FROM keys)', ['1411', '293']],
    ['N,S', 'SELECT sum(n) FROM keys LEFT JOIN data USING (region)', '1411'],
  ])('with the keys %s: %s', async (keys, sql, expected) => {
    const other_tables = [{ name: 'keys', key: await stored(`region\n${keys.replaceAll(',', '\n')}\n`, 'keys.csv') }];
    const data = await WRITERS[ending](ROWS.filter(([, item]) => item !== 'Subtotal'));
    expect(await outcome(data, { sql, other_tables }, `a.${ending}`)).toEqual(expected);
  });
});

test.each([
  ['SELECT region, n FROM data WHERE rep IS NULL', ['N Total|424 / S Total|987', '']],
  ['SELECT count(*) FROM data WHERE rep IS NULL', '0'],
  ['SELECT sum(n) FROM data WHERE rep IS NOT NULL', '1411'],
  ["SELECT sum(n) FROM data WHERE rep IS NULL OR rep <> 'Ann'", '1280'],
])('the empty cell that only totals have: %s', async (sql, expected) => {
  const text = 'region,rep,n\nN,Ann,131\nN,Bob,293\nN Total,,424\nS,Cy,412\nS,Di,575\nS Total,,987\n';
  expect(await outcome(text, { sql })).toEqual(expected);
});
