import { describe, expect, test } from 'vitest';
import { openLake, parquet } from './lake.ts';

const { ask, data, fails, query, stored } = await openLake();
const DAYS = 'day,n\n01/03/2026,1\n02/01/2026,2\n';

/** The rows of each choice, once it is shown that its arguments give just those. */
async function answersTo(args) {
  const { choices } = await fails('Ambiguous', args);
  for (const choice of choices) expect((await query({ ...args, ...choice.arguments })).rows).toEqual(choice.rows);
  return choices.map(({ rows }) => rows);
}

async function folder(files) {
  const prefix = `${crypto.randomUUID()}/`;
  await data.putAll(Object.fromEntries(Object.entries(files).map(([name, body]) => [prefix + name, body])));
  return prefix;
}

describe('a doubt about a column', () => {
  test.each([
    'SELECT n FROM data ORDER BY day DESC LIMIT 1',
    'SELECT n FROM (SELECT day AS d, n FROM data) ORDER BY d DESC LIMIT 1',
    'WITH t(a, b) AS (FROM data) SELECT b FROM t ORDER BY a DESC LIMIT 1',
    'SELECT n FROM (FROM data ORDER BY 1 DESC LIMIT 1)',
    'SELECT n FROM (SELECT day, n FROM data ORDER BY ALL DESC LIMIT 1)',
    'SELECT max(t).n FROM (FROM data) t',
    'SELECT n FROM data WHERE day = (SELECT max(day) FROM data)',
    "FROM query('SELECT arg_max(n, day) FROM data')",
  ])('is a question for %s', async (sql) => {
    expect((await answersTo({ key: await stored(DAYS, 'a.csv'), sql })).sort()).toEqual([[[1]], [[2]]]);
  });

  test.each([
    ['does not read it', 'SELECT sum(n) FROM data', [[3]]],
    ['passes it through', 'SELECT day AS d FROM (FROM data) WHERE n = 1', [['01/03/2026']]],
    [
      'shows it as the key of a group',
      'SELECT day, sum(n) FROM data GROUP BY 1 ORDER BY 2 LIMIT 1',
      [['01/03/2026', 1]],
    ],
    ['gives the same rows in every reading', 'SELECT sum(n) FROM data WHERE year(day) = 2026', [[3]]],
    ['parses the text itself', "SELECT max(strptime(day, '%d/%m/%Y')::DATE) FROM data", [['2026-03-01']]],
  ])('is no question for a statement that %s', async (_, sql, rows) => {
    expect((await ask(DAYS, { sql })).rows).toEqual(rows);
  });

  test('is settled where one reading alone fits, for each of many columns', async () => {
    const names = 'abcdefghijkl'.split('');
    const lines = ['9', '100'].map((value) => JSON.stringify(Object.fromEntries(names.map((name) => [name, value]))));
    const sql = `SELECT ${names.map((name) => `sum(${name})`).join(' + ')} FROM data`;
    expect((await ask(lines.join('\n'), { sql }, 'a.jsonl')).rows).toEqual([[12 * 109]]);
  });

  test('is asked about where another, which makes no difference, comes first', async () => {
    const key = await stored('day;mass\n01/03/2026;1,234\n02/01/2026;2,500\n', 'a.csv');
    const answers = await answersTo({ key, sql: 'SELECT max(mass) FROM data WHERE year(day) = 2026' });
    expect(answers.flat(2).sort((a, b) => a - b)).toEqual([2.5, 2500]);
  });

  test("of a joined table is settled in that table's entry", async () => {
    const other_tables = [{ name: 'days', key: await stored(DAYS, 'a.csv') }];
    const args = {
      key: await stored('n\n1\n', 'b.csv'),
      other_tables,
      sql: 'SELECT month(day) FROM data JOIN days USING (n)',
    };
    expect((await answersTo(args)).sort()).toEqual([[[1]], [[3]]]);
  });
});

test("one table's options do not apply to another", async () => {
  const prefix = await folder({ 'a.csv': 'Report\nby finance\nsku,n\n1,10\n', 'b.csv': 'sku,name\n1,a\n2,b\n3,c\n' });
  const count = async (own) => {
    const other_tables = [{ name: 's', key: `${prefix}b.csv`, ...own }];
    return (await query({ key: `${prefix}a.csv`, header_row: 3, other_tables, sql: 'SELECT count(*) FROM s' })).rows;
  };
  expect([await count(), await count({ header_row: 0 })]).toEqual([[[3]], [[4]]]);
});

describe('the day of a time with an offset', () => {
  const sql = 'SELECT sum(n) FROM data WHERE month(ts) = 3';
  test.each([
    ['2026-03-31T23:30:00-07:00', [[[null]], [[1]]]],
    ['2026-04-01T02:00:00+05:30', [[[1]], [[null]]]],
  ])('is a question at %s', async (time, answers) => {
    expect(await answersTo({ key: await stored(`ts,n\n${time},1\n`, 'a.csv'), sql })).toEqual(answers);
  });

  test('is that of time_zone, and an instant is no question', async () => {
    const text = 'ts,n\n2026-03-31T23:30:00-07:00,1\n';
    const args = { sql: "SELECT sum(n) FROM data WHERE ts < '2026-04-01'", time_zone: 'America/Los_Angeles' };
    expect((await ask(text, args)).rows).toEqual([[1]]);
    expect((await ask(text, { sql: 'SELECT max(ts) FROM data' })).rows).toEqual([['2026-04-01T06:30:00Z']]);
  });
});

test.each([
  '198.51.100.7 - - [31/Mar/2026:23:30:00 -0700] "GET / HTTP/1.1" 200 5 "-" "curl"\n',
  '2026-03-31T23:30:00.1-07:00 stdout F started\n',
])("the month of a log's time with an offset is a question: %s", async (line) => {
  const args = { key: await stored(line.repeat(2), 'a.log'), sql: 'SELECT max(month(time)) FROM data' };
  expect(await answersTo(args)).toEqual([[[4]], [[3]]]);
});

test('the same bytes under two random names may be a job that ran twice', async () => {
  const prefix = await folder(Object.fromEntries(['a', 'b'].map((id) => [`${id.repeat(32)}-0.csv`, 'k,n\nx,5\n'])));
  expect(await answersTo({ prefix, sql: 'SELECT sum(n) FROM data' })).toEqual([[[5]], [[10]]]);
});

describe('a file with other columns', () => {
  const orders = { '1.csv': 'id,amount\n1,5\n', '2.csv': 'id,amount\n2,6\n' };
  test.each([
    ['lookup.csv', 'code,label\nx,Ex\n'],
    ['lookup.csv', 'id,label\n1,Ex\n'],
    ['about.json', '{"status":"done"}'],
  ])('such as %s, with %j, is a question where it would count', async (name, text) => {
    const prefix = await folder({ ...orders, [name]: text });
    const { choices } = await fails('Ambiguous', { prefix, sql: 'SELECT count(*) FROM data' });
    expect(choices.map(({ rows }) => rows)).toEqual(expect.arrayContaining([[[3]], [[2]]]));
    await answersTo({ prefix, sql: 'SELECT count(*) FROM data' });
    expect((await query({ prefix, sql: 'SELECT sum(amount) FROM data' })).rows).toEqual([[11]]);
  });

  test('may have other units', async () => {
    const prefix = await folder({
      '1.csv': 'k,n,w\n,kg,m\nx,12,3\ny,15,4\n',
      '2.csv': 'k,n,w\n,lb,m\nx,22,6\ny,35,7\n',
    });
    const { choices } = await fails('Ambiguous', { prefix, sql: 'SELECT sum(n) FROM data' });
    expect(choices.map(({ rows }) => rows)).toEqual([[[84]], [[27]], [[57]]]);
    await answersTo({ prefix, sql: 'SELECT sum(n) FROM data' });
    expect((await query({ prefix, sql: 'SELECT sum(w) FROM data' })).rows).toEqual([[20]]);
  });

  test('is part of the table if it only adds columns', async () => {
    const prefix = await folder({ ...orders, '3.csv': 'amount,id,note\n7,3,late\n' });
    expect((await query({ prefix, sql: 'SELECT count(*) FROM data' })).rows).toEqual([[3]]);
  });
});

describe('values stay exact', () => {
  test.each([
    ['median(x)', 1.75],
    ['median(DISTINCT x) FILTER (x > 0)', 1.75],
    ['percentile_cont(0.5) WITHIN GROUP (ORDER BY x DESC)', 1.75],
    ['quantile_cont(x, [0.5])[1]', 1.75],
    ['list(x).list_median()', 1.75],
    ['mad(x)', 0.25],
  ])('in %s', async (value, expected) => {
    const { rows, columns } = await ask('x,y\n1.5,0.1\n2.0,0.2\n', { sql: `SELECT ${value}, sum(y) = 0.3 FROM data` });
    expect(rows).toEqual([[expected, true]]);
    expect(columns.join()).not.toContain('/');
  });

  test('in the median of a PIVOT', async () => {
    expect((await ask('k,x\na,1.5\na,2.0\n', { sql: 'PIVOT data ON k USING median(x)' })).rows).toEqual([[1.75]]);
  });

  test('in a product of long decimals', async () => {
    const { rows } = await ask('x\n123456789012.5\n', { sql: 'SELECT x * x FROM data' });
    expect(rows).toEqual([[`${1234567890125n ** 2n / 100n}.25`]]);
  });

  test.each([
    ['decimals of two scales', 'SELECT 12::DECIMAL(38, 0) AS x', 'SELECT 25.65::DECIMAL(38, 2) AS x', [[25.65, 37.65]]],
    ['numbers and their text', 'SELECT 9 AS x', "SELECT '1200' AS x", [[1200, 1209]]],
  ])('across Parquet files with %s', async (_, one, other, rows) => {
    const prefix = await folder({ 'a.parquet': await parquet(one), 'b.parquet': await parquet(other) });
    expect((await query({ prefix, sql: 'SELECT max(x), sum(x) FROM data' })).rows).toEqual(rows);
  });
});

test('folders of numbers that are not all padded are not ranked as text', async () => {
  const prefix = await folder({ 'm=01/a.csv': 'n\n1\n', 'm=9/a.csv': 'n\n9\n', 'm=10/a.csv': 'n\n10\n' });
  expect(await answersTo({ prefix, sql: 'SELECT arg_max(n, m) FROM data' })).toEqual([[[9]], [[10]]]);
});

test('types applies to a typed column, and names a column', async () => {
  const key = await stored(await parquet("SELECT unnest(['9', '100']) AS x"), 'a.parquet');
  const sql = 'SELECT max(x) FROM data WHERE x > 10';
  expect((await query({ key, sql, types: { X: 'INTEGER' } })).rows).toEqual([[100]]);
  await fails('InvalidArgument', { key, sql, types: { y: 'INTEGER' } });
  await fails('InvalidArgument', { key, sql, types: { x: 'INTEGER); SELECT (1' } });
});

test('durations add up', async () => {
  const sql = 'SELECT epoch(sum(to_minutes(n))), sum(n) FROM data';
  expect((await ask('n\n90\n1500\n', { sql })).rows).toEqual([[1590 * 60, 1590]]);
});

test('a list of millions is cut visibly', async () => {
  const { rows, is_truncated } = await ask('a\n1\n', { sql: 'SELECT {many: list(i)} FROM range(2000000) t(i)' });
  expect([rows[0][0].at(-1), is_truncated]).toEqual(['…', true]);
});
