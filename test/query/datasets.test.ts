import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { embedded } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';
import { parquet, QUERY } from './lake.ts';

const shop = await embedded.bucket({ 'orders/a.csv': 'seller,day,cents\nann,01/03/2026,500\nbob,02/01/2026,70\n' });
const orders = { bucket: shop.name, prefix: 'orders/', description: 'Orders.', columns: { cents: 'Net of tax.' } };
const MINE = { hide: ['pay'], where: 'manager = caller()' };

async function staffOf(files, entry = MINE, caller = 'eve', more = {}) {
  const people = await embedded.bucket(files);
  const staff = { bucket: people.name, prefix: 'staff/', access: [entry], ...more };
  const rules = [{ bucket: shop.name, allow: ['read'] }];
  const agent = openToolkit(embedded, { rules, caller, datasets: { orders, staff } });
  return { ...agent, rows: async (sql, args) => (await agent.call(QUERY, { sql, ...args })).rows };
}

const STAFF = { 'staff/a.csv': 'name,manager,pay\nann,eve,61234\nbob,eve,72345\ncy,max,83456\n' };

describe('a dataset without access', async () => {
  const { call, fails, rows } = await staffOf(STAFF);

  test('is previewed with the meaning of its columns', async () => {
    expect((await call(QUERY, { dataset: 'orders' })).columns[2]).toEqual({
      name: 'cents',
      type: 'BIGINT',
      description: 'Net of tax.',
    });
  });

  test.each([[{ dataset: 'orders', sql: 'SELECT max(day) FROM data' }], [{ sql: 'SELECT max(day) FROM orders' }]])(
    'leaves its doubts to the caller: %j',
    async (args) => {
      const { choices } = await fails('Ambiguous', QUERY, args);
      for (const choice of choices) expect(await rows(args.sql, { ...args, ...choice.arguments })).toEqual(choice.rows);
    },
  );
});

describe('a dataset with access', () => {
  test('has only the permitted rows and columns, also in a join', async () => {
    const { rows, fails } = await staffOf(STAFF);
    expect(await rows('FROM staff')).toEqual([
      ['ann', 'eve'],
      ['bob', 'eve'],
    ]);
    expect(await rows('SELECT sum(cents) FROM orders JOIN staff ON seller = name')).toEqual([[570]]);
    await fails('QueryError', QUERY, { sql: 'SELECT pay FROM staff' });
    await fails('QueryError', QUERY, { sql: 'SELECT _key FROM staff' });
    await fails('InvalidArgument', QUERY, { dataset: 'staff', header_row: 0 });
  });

  test.each([["x' OR '1' = '1"], ['007'], ['7.0']])('takes the caller %s as text', async (caller) => {
    const { rows } = await staffOf({ 'staff/a.csv': 'name,manager,pay\nann,7,1\nbob,8,2\n' }, MINE, caller);
    expect(await rows('SELECT count(*) FROM staff')).toEqual([[0]]);
  });

  test('keeps its edge, and its keys, for a caller who reads a value as JSON', async () => {
    const records = [{ job: { pay: 10, bonus: 1 } }, { job: { pay: 10 } }, { job: { pay: 2.5, bonus: 1 } }];
    const files = { 'staff/a.jsonl': records.map((record) => JSON.stringify(record)).join('\n') };
    const { rows } = await staffOf(files, { where: 'job.pay > 9' });
    expect(await rows("SELECT count(*), count_if(json_exists(job, '$.bonus')) FROM staff")).toEqual([[2, 1]]);
  });

  test.each([
    ["tag = 'a'", /"tag_2"/],
    ["note = ''", /read as NULL/],
    ["month >= '2026-02-01'", /does not compare/],
  ])('tells the caller why %s would miss rows', async (condition, cause) => {
    const files = { 'staff/a.csv': 'manager,pay,tag,tag,note,month\neve,61234,a,b,,2026-02\neve,5,b,a,x,2026-03\n' };
    const { fails } = await staffOf(files);
    const { message } = await fails('QueryError', QUERY, {
      sql: `SELECT count(manager) FROM staff WHERE ${condition}`,
    });
    expect(message).toMatch(cause);
  });

  test('does not tell that hidden totals have a column to themselves', async () => {
    const text =
      'manager,pay,n,fee\neve,1,120,\neve,2,335,\neve Total,3,455,45\nmax,4,90,\nmax,5,215,\nmax Total,9,305,61\n';
    const { rows } = await staffOf({ 'staff/a.csv': text });
    expect(await rows('SELECT sum(n), count(fee) FROM staff')).toEqual([[455, 0]]);
  });

  test('does not rank stored strings of figures as text', async () => {
    const file = await parquet("FROM (VALUES ('eve', 1, '9'), ('eve', 2, '1200'), ('max', 3, 'x')) t(manager, pay, n)");
    const { fails, rows } = await staffOf({ 'staff/a.parquet': file });
    await fails('Unsupported', QUERY, { sql: 'SELECT max(n) FROM staff' });
    expect(await rows('SELECT max(n::INT) FROM staff')).toEqual([[1200]]);
  });

  test("keeps its edge in the caller's time zone", async () => {
    const files = { 'staff/a.csv': 'name,since\nann,2026-01-01T02:00:00Z\nbob,2025-12-31T22:00:00Z\n' };
    const { rows } = await staffOf(files, { where: "since >= '2026-01-01'" });
    expect(await rows('SELECT name FROM data', { dataset: 'staff', time_zone: 'Asia/Tokyo' })).toEqual([['ann']]);
  });

  test.each([
    ['a hidden column that one file has renamed', { ...STAFF, 'staff/b.csv': 'name,manager,salary\ndi,eve,83456\n' }],
    ['a doubt about its rows', { ...STAFF, 'staff/a.csv.bak': 'name,manager,pay\ncy,eve,83456\n' }],
    ['a damaged file', { ...STAFF, 'staff/83456.parquet': 'PAR1 83456' }],
  ])('tells the caller nothing of %s', async (_, files) => {
    const failure = await (await staffOf(files)).fails('Unsupported', QUERY, { sql: 'FROM staff' });
    expect(JSON.stringify(failure)).not.toMatch(/83456|salary|\.bak/);
  });

  test('skips the files that either filter rules out', async () => {
    const files = {
      'staff/manager=eve/year=2025/a.csv': 'name,pay\nann,1\n',
      'staff/manager=eve/year=2026/a.csv': 'name,pay\nbob,2\n',
      'staff/manager=eve/year=2027/a.parquet': 'not read',
      'staff/manager=max/year=2026/a.parquet': 'not read',
    };
    expect(await (await staffOf(files)).rows('SELECT name FROM staff WHERE year = 2026')).toEqual([['bob']]);
  });
});

describe('no reply depends on what is hidden', () => {
  const VISIBLE = [
    { name: 'ann', manager: 'eve', pay: 0, age: 9, info: { level: 1 } },
    { name: 'bob', manager: 'eve', pay: 0, age: 41, info: { level: 20 } },
  ];
  /** The same permitted cells, beside other pay and other people, whose values have other types. */
  const WORLDS = [
    [
      { ...VISIBLE[0], pay: 100 },
      { name: 'cy', manager: 'max', pay: 5, age: 3, info: { level: 3 } },
      { ...VISIBLE[1], pay: 7 },
    ],
    [
      { name: '12', manager: 'zoe', pay: 1.5, age: 'unknown', info: { level: 'top', secret: true } },
      ...VISIBLE.map((row) => ({ ...row, pay: 99_999 })),
      { name: 'di', manager: 'max', pay: 2, age: 0.25, info: 7 },
    ],
  ];
  const WRITERS = {
    csv: (rows) =>
      `name,manager,pay,age\n${rows.map((row) => `${row.name},${row.manager},${row.pay},${row.age}\n`).join('')}`,
    jsonl: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
    parquet: (rows) =>
      parquet(
        `SELECT name, manager, pay::DOUBLE AS pay, try_cast(age AS INT) AS age FROM (VALUES ${rows.map((row) => `('${row.name}', '${row.manager}', ${row.pay}, '${row.age}')`)}) t(name, manager, pay, age)`,
      ),
  };
  const value = fc.constantFrom(
    '*',
    'staff',
    'name',
    'age',
    'pay',
    'info',
    'info.level',
    'info.secret',
    'typeof(age)',
    'name::INT',
    'error(name)',
    'COLUMNS(*)::VARCHAR',
    '1 AS pay',
    '_key',
    'max(age)',
    'count(*)',
    'sum(age)',
  );
  const filter = fc.constantFrom(
    'true',
    'pay > 50',
    'age > 5',
    "manager = 'max'",
    'name::INT > 0',
    "name = 'cy' AND error(name)",
    "_key LIKE '%a%'",
    'age IS NULL',
  );
  const statement = fc.oneof(
    { weight: 6, arbitrary: fc.tuple(value, filter).map(([one, where]) => `SELECT ${one} FROM staff WHERE ${where}`) },
    fc.constantFrom('SUMMARIZE staff', 'DESCRIBE staff', 'PIVOT staff ON name USING count(*) ORDER BY age', undefined),
  );

  test.each(Object.keys(WRITERS))('in %s', async (ending) => {
    const agents = [];
    for (const rows of WORLDS) agents.push(await staffOf({ [`staff/a.${ending}`]: await WRITERS[ending](rows) }));
    expect(await agents[1].rows('SELECT sum(age) FROM staff')).toEqual([[50]]);
    const isSame = fc.asyncProperty(statement, async (sql) => {
      const args = sql ? { sql } : { dataset: 'staff' };
      expect(await agents[1].raw(QUERY, args)).toEqual(await agents[0].raw(QUERY, args));
    });
    await fc.assert(isSame, { seed: 28, numRuns: 30, examples: [[undefined], ['FROM staff']] });
  });
});

test('rows that differ only in a hidden column are no duplicates', async () => {
  const files = { 'staff/a.csv': 'name,pay\nann,1\nbob,2\n', 'staff/b.csv': 'name,pay\nbob,2\nann,3\n' };
  const { rows } = await staffOf(files, { hide: ['pay'] }, 'eve', { duplicates: 'skip' });
  expect(await rows('SELECT name FROM staff')).toEqual([['ann'], ['bob'], ['ann']]);
});
