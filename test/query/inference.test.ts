// Types through the tool. The spellings of single columns are in test/pure/types.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { openLake } from './lake.ts';

const { ask, data, fails, query, stored } = await openLake();

const rowsOf = async (content, sql, name, args) => (await ask(content, { sql, ...args }, name)).rows;
const jsonl = (...records) => records.map((record) => JSON.stringify(record)).join('\n');

/** The rows of each choice, which its arguments must then give. */
async function choicesOf(content, sql, name = 'a.csv') {
  const key = await stored(content, name);
  const choices = (await fails('Ambiguous', { key, sql })).choices.filter(({ rows }) => rows);
  for (const choice of choices) expect((await query({ key, sql, ...choice.arguments })).rows).toEqual(choice.rows);
  return choices.map(({ rows }) => rows);
}

test('amounts add up exactly', async () => {
  expect(await rowsOf('a\n0.1\n0.2\n', 'SELECT sum(a) FROM data')).toEqual([[0.3]]);
});

test.each(['median(a)', 'median(a) OVER ()', 'percentile_cont(0.5) WITHIN GROUP (ORDER BY a)'])(
  '%s may have more decimals than the amounts',
  async (middle) => {
    expect((await rowsOf('a\n1.5\n2\n', `SELECT ${middle} FROM data`))[0]).toEqual([1.75]);
  },
);

test('a product of amounts may have more digits than they do', async () => {
  const sql = 'SELECT sum(amount * rate * 1.19 * 1.05) FROM data';
  expect(await rowsOf('amount,rate\n2000000.50,1.250001\n', sql)).toEqual([['3123753.279938124750']]);
});

test('a late value of another type counts', async () => {
  const ones = `a\n${'1\n'.repeat(100_000)}`;
  expect(await rowsOf(`${ones}1.5\n`, 'SELECT sum(a) FROM data')).toEqual([[100_001.5]]);
  expect(await choicesOf(`${ones}about 5\n`, 'SELECT sum(a) FROM data')).toEqual([[[100_000]], [[100_005]]]);
});

test('a stray word is NULL in its own column only, and a question where it would rank', async () => {
  const content = 'status,amount\npaid,9\npaid,100\npending,pending\n';
  expect(await rowsOf(content, 'SELECT status, sum(amount) FROM data GROUP BY 1 ORDER BY 1')).toEqual([
    ['paid', 109],
    ['pending', null],
  ]);
  expect(await choicesOf(content, 'SELECT max(amount) FROM data')).toEqual([[['pending']], [[100]]]);
  expect(await rowsOf(content, "SELECT count(*) FROM data WHERE amount = 'pending'")).toEqual([[1]]);
});

test('dollars and yen are added up only among themselves', async () => {
  const content = 'item,price\na,$5\nb,¥500\nc,$7\n';
  expect(await choicesOf(content, 'SELECT sum(price) FROM data')).toEqual([[[12]], [[500]]]);
  expect(await rowsOf(content, "SELECT item FROM data WHERE price LIKE '¥%'")).toEqual([['b']]);
});

test('a question may lead to another', async () => {
  const key = await stored('item;mass\na;1,234\nb;2,500\nc;tbd\n', 'a.csv');
  const sql = 'SELECT sum(mass) FROM data';
  const { choices } = await fails('Ambiguous', { key, sql });
  const answers = await Promise.all(choices.map((choice) => query({ key, sql, ...choice.arguments })));
  expect(answers.map(({ rows }) => rows)).toEqual([[[3734]], [[3.734]]]);
});

test('numbers in strings add up, and codes in strings stay apart', async () => {
  const content = jsonl({ version: '1.10', zip: '01234', n: '9' }, { version: '1.1', zip: '1234', n: '100' });
  const sql = 'SELECT count(DISTINCT version), count(DISTINCT zip), sum(n) FROM data';
  expect(await rowsOf(content, sql, 'a.jsonl')).toEqual([[2, 2, 109]]);
  expect(await choicesOf(content, 'SELECT max(n) FROM data', 'a.jsonl')).toEqual([[['9']], [[100]]]);
});

test('values inside objects and lists are typed, and named by their path', async () => {
  const content = jsonl({ order: { day: '01/03/2026', lines: [{ price: 0.1 }, { price: 0.2 }] } });
  const total = 'SELECT sum(line.price) FROM (SELECT unnest("order".lines) AS line FROM data)';
  expect(await rowsOf(content, total, 'a.jsonl')).toEqual([[0.3]]);
  expect(await choicesOf(content, 'SELECT month("order".day) FROM data', 'a.jsonl')).toEqual([[[3]], [[1]]]);
  const types = { 'order.lines.price': 'VARCHAR' };
  expect(await rowsOf(content, 'SELECT "order".lines[1].price FROM data', 'a.jsonl', { types })).toEqual([['0.1']]);
});

test.each(['sum(x)', 'max(upper(x))', 'max(year(x))', "max(x) FILTER (x > 5 OR x LIKE 'a%')", 'median(x)', 'max(x)'])(
  'an empty column allows %s',
  async (value) => {
    expect(await rowsOf('id,x\n1,\n2,\n', `SELECT ${value} FROM data`)).toEqual([[null]]);
  },
);

test('times and durations compare as such', async () => {
  const content = 'at,took\n9:30:00,9:00:00\n14:05:10,125:00:00\n';
  expect(await rowsOf(content, 'SELECT max("at"), max(took) FROM data')).toEqual([['14:05:10', '125:00:00']]);
});

test('a time without a zone, beside others with one, is in time_zone', async () => {
  const content = 'id,ts\n1,2026-01-01 12:00:00\n2,2026-01-01T11:30:00Z\n';
  const sql = 'SELECT arg_max(id, ts) FROM data';
  expect(await rowsOf(content, sql, 'a.csv', { time_zone: 'Europe/Oslo' })).toEqual([[2]]);
  expect(await rowsOf(content, sql, 'a.csv', { time_zone: 'UTC' })).toEqual([[1]]);
});

test('a date_format that is not strftime is refused', async () => {
  await fails('InvalidArgument', { key: await stored('a\n1\n', 'a.csv'), date_format: '%Q' });
});

test('each object keeps its own conventions, and lends them only to objects like it', async () => {
  await data.putAll({
    'habits/de-1.csv': 'n;day\n1,5;25.12.2026\n',
    'habits/de-2.csv': 'n;day\n1.000;01.02.2026\n',
    'habits/us.csv': 'day,n\n12/25/2026,"1,000.5"\n',
    'unsure/de.csv': 'n;day\n1;25.12.2026\n',
    'unsure/us.csv': 'n,day\n2,01/02/2026\n',
  });
  expect((await query({ prefix: 'habits/', sql: 'SELECT n, day FROM data ORDER BY n' })).rows).toEqual([
    [1.5, '2026-12-25'],
    [1000, '2026-02-01'],
    [1000.5, '2026-12-25'],
  ]);
  await fails('Ambiguous', { prefix: 'unsure/', sql: 'SELECT min(day) FROM data' });
});

const SPELLINGS = [
  ['7', '950', '-3', ''],
  ['0.10', '1.5', '1.234'],
  ['1,234', '2,500', '0,5'],
  ['1.234', '2.500', '950'],
  ['9', '100', 'pending', 'NA'],
  ['01/02/2026', '03/04/2026', '25/12/2026'],
  ['2026-01-02', '2026-01-02T03:04:05Z'],
  ['10%', '5%'],
  ['$5', '$7.50'],
  ['007', '1.10', 'x', 'NULL'],
];
const columnOf = (rowCount) =>
  fc
    .constantFrom(...SPELLINGS)
    .chain((values) => fc.array(fc.constantFrom(...values), { minLength: rowCount, maxLength: rowCount }));

test("a column's type, values and doubts are the same under any statement", async () => {
  const names = ['a', 'b', 'c'];
  const writers = {
    'a.csv': (rows) =>
      [['id', ...names], ...rows.map((row, id) => [id, ...row])].map((row) => row.join(';')).join('\n'),
    'a.jsonl': (rows) => jsonl(...rows.map(([a, b, c], id) => ({ id, a, b, c }))),
  };
  /** What a statement shows of the column `a`, which is its first. */
  async function seen(key, sql) {
    const outcome = await query({ key, sql, header_row: key.endsWith('csv') ? 1 : undefined }).catch(() => undefined);
    if (outcome) return { type: outcome.columns[0].type, value: outcome.rows[0][0] };
    const { choices } = await fails('Ambiguous', { key, sql, header_row: key.endsWith('csv') ? 1 : undefined });
    return choices.map((choice) => [choice.arguments, choice.rows[0][0]]);
  }
  const tables = fc.tuple(columnOf(3), columnOf(3), columnOf(3));
  const others = fc.constantFrom('median(id)', 'sum(id * 1.5)', 'count(*) FILTER (b IS NULL AND c IS NULL AND id < 0)');
  await fc.assert(
    fc.asyncProperty(tables, fc.constantFrom(...Object.keys(writers)), others, async (columns, name, other) => {
      const key = await stored(writers[name]([0, 1, 2].map((row) => columns.map((values) => values[row]))), name);
      expect(await seen(key, `SELECT max(a), ${other} FROM data`)).toEqual(await seen(key, 'SELECT max(a) FROM data'));
    }),
    { seed: 24, numRuns: 15 },
  );
});
