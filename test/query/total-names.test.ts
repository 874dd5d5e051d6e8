// A name whose rows add up the others is found whatever the size of its table.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet, reference } from './lake.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const SUM = 'SELECT sum(n) FROM data';
const amount = (...keys) => `(hash(${keys.join()}) % 90000 + 1000)::BIGINT`;
const sumOf = async (rows, where = 'true') => Number(await reference(`SELECT sum(n) FROM (${rows}) WHERE ${where}`));
const times = (sum, ...factors) => factors.map((factor) => String(factor * sum));

async function written(ending, rows) {
  if (ending === 'parquet') return parquet(rows, ', ROW_GROUP_SIZE 20000');
  const all = await reference(`SELECT k, t::INTEGER, n::DOUBLE FROM (${rows})`);
  if (ending === 'csv') return `k,t,n\n${all.join('\n')}\n`;
  return all.map(([k, t, n]) => JSON.stringify({ k, t, n })).join('\n');
}

const withTotal = (rows, name, order, factor = 1) =>
  `FROM (${rows} UNION ALL SELECT '${name}', t, (${factor} * sum(n))::BIGINT FROM (${rows}) GROUP BY t) ORDER BY ${order}`;

describe.each(['csv', 'jsonl', 'parquet'])('in %s', (ending) => {
  const of = async (rows, sql = SUM) => outcome(await written(ending, rows), { sql }, `a.${ending}`);
  const counties = `SELECT 'County ' || c AS k, t, ${amount('c', 't')} * (t + 1) AS n FROM range(3000) a(c), range(12) b(t)`;
  const sexes = `SELECT k, t, ${amount('k', 't')} AS n FROM (VALUES ('female'), ('male')) a(k), range(40000) b(t)`;

  test.each(['k, t', 'k DESC, t', 't, k'])('among 3,000 names in the order of %s', async (order) => {
    const sum = await sumOf(counties);
    expect(await of(withTotal(counties, 'United States', order))).toEqual(times(sum, 2, 1));
    const large = withTotal(counties, 'Los Angeles', order, 0.8);
    expect(await of(large)).toBe(String(await sumOf(large)));
  });

  test.each(['k, t', 't // 500, k'])('with 40,000 rows in the order of %s', async (order) => {
    expect(await of(withTotal(sexes, 'persons', order))).toEqual(times(await sumOf(sexes), 2, 1));
  });

  test('where a filter takes only some of the rows', async () => {
    const rows = withTotal(sexes, 'persons', 't // 500, k');
    expect(await of(rows, `${SUM} WHERE t = 30000`)).toEqual(times(await sumOf(sexes, 't = 30000'), 2, 1));
    expect(await of(rows, `${SUM} WHERE k = 'male'`)).toBe(String(await sumOf(sexes, "k = 'male'")));
  });

  test('in one of two files', async () => {
    await data.put(`one-${ending}/a.${ending}`, await written(ending, withTotal(sexes, 'persons', 't // 500, k')));
    await data.put(
      `one-${ending}/b.${ending}`,
      await written(ending, `SELECT k, t + 40000 AS t, n + 1 AS n FROM (${sexes})`),
    );
    const sum = await sumOf(sexes);
    expect(await outcomeOf({ prefix: `one-${ending}/`, sql: SUM })).toEqual(
      [3, 2].map((factor) => `${factor * sum + 80_000}`),
    );
  });
});

describe('only the rows that have the name in its own column are left out', () => {
  const years = Array.from({ length: 40 }, (_, at) => 1980 + at);
  const rowsOf = (total) =>
    years.flatMap((year) => {
      const [one, other] = [7919, 104_729].map((seed) => 1000 + ((year * year * seed) % 90_001));
      return [
        ['a', total, year, one],
        [total, 'b', year, one + other],
        ['c', 'd', year, other],
      ].map((row, at) => (at === 0 && year % 2 ? row.with(1, 'e') : row));
    });
  const sum = rowsOf('x').reduce((all, row) => all + row[3], 0) / 2;
  const quoted = (cell) => `"${String(cell).replaceAll('"', '""')}"`;

  test.each(['Both', 'Tous "réunis"', "l'ensemble"])('where it is %s', async (total) => {
    const rows = rowsOf(total).toSorted(([a], [b]) => b.localeCompare(a));
    const escaped = (value) => JSON.stringify(value).replaceAll('é', String.raw`\u00e9`);
    const csv = `k,other,t,n\n${rows.map((row) => `${row.map(quoted).join()}\n`).join('')}`;
    expect(await outcome(csv, { sql: SUM })).toEqual(times(sum, 2, 1));
    const records = rows.map(([k, other, t, n]) => escaped({ k, other, t, n })).join('\n');
    expect(await outcome(records, { sql: SUM }, 'a.jsonl')).toEqual(times(sum, 2, 1));
    const lists = { sql: 'SELECT count(*) FROM data', header_row: 0 };
    expect(await outcome(escaped(rows), lists, 'a.json')).toEqual(['120', '80']);
  });
});

describe.each(['csv', 'parquet'])('totals in two columns of %s', (ending) => {
  const rows = `SELECT 'Land ' || c AS k, sex, t, ${amount('c', 'sex', 't')} AS n
    FROM range(30) a(c), (VALUES ('female'), ('male')) b(sex), range(40) c(t)`;
  const cube = `SELECT coalesce(k, 'Earth') AS k, coalesce(sex, 'persons') AS sex, t::INTEGER AS t, sum(n)::DOUBLE AS n
    FROM (${rows}) GROUP BY t, CUBE (k, sex) ORDER BY ALL`;

  test.each([
    ['true', [4, 1]],
    ["sex = 'persons'", [2, 1]],
    ["sex = 'persons' AND k = 'Earth'", [1]],
  ])('are left out together, unless the statement picks one: %s', async (where, factors) => {
    const file = ending === 'csv' ? `k,sex,t,n\n${(await reference(cube)).join('\n')}\n` : await parquet(cube);
    const found = await outcome(file, { sql: `${SUM} WHERE ${where}` }, `a.${ending}`);
    expect([found].flat()).toEqual(times(await sumOf(rows), ...factors));
  });
});

test('a subtotal without a label does not take a row with it whose day happens to add up', async () => {
  const days = [1, 2, 3, 4, 5].map((day) => [day, 1307 * day + 11, 2903 * day + 7]);
  const text = days.map(
    ([day, one, other]) => `a${day},${day},${one}\nb${day},${day},${other}\nc${day},${day},${one + other}\n`,
  );
  expect(await outcome(`k,day,n\n${text.join('')}`, { sql: SUM })).toEqual(['126480', '63240']);
});

test.each(["k = 'persons', t, k", "k <> 'persons', t, k"])(
  'a block of totals beside names in turn, in the order of %s',
  async (order) => {
    const rows = `SELECT k, t, ${amount('k', 't')} AS n FROM (VALUES ('female'), ('male')) a(k), range(30000) b(t)`;
    const text = await written('csv', withTotal(rows, 'persons', order));
    expect(await outcome(text, { sql: SUM })).toEqual(times(await sumOf(rows), 2, 1));
  },
);

test('a filter on a part of the names has not picked any', async () => {
  const rows = `SELECT 'Land ' || c AS k, t, ${amount('c', 't')} AS n FROM range(9) a(c), range(12) b(t)`;
  const text = await written('csv', withTotal(rows, 'Lands', 'hash(k, t)'));
  expect(await outcome(text, { sql: `${SUM} WHERE left(k, 4) = 'Land'` })).toEqual(times(await sumOf(rows), 2, 1));
  expect(await outcome(text, { sql: `${SUM} WHERE lower(k) = 'lands'` })).toBe(String(await sumOf(rows)));
});

test("the world's rate is asked about in a large Parquet file, whose counts the statement does not read", async () => {
  const lands = `SELECT 'Land ' || c AS k, t, ${amount('c', 't')} AS n FROM range(50) a(c), range(3000) b(t)`;
  const rows = `SELECT *, if(k = 'World', 0.49, 1)::DOUBLE AS rate FROM (${withTotal(lands, 'World', 'k, t')})`;
  const file = await written('parquet', rows);
  expect(await outcome(file, { sql: 'SELECT min(rate) FROM data' }, 'a.parquet')).toEqual(['0.49', '1']);
});

test('a column of a large Parquet file that cannot be read does not hide the names of another', async () => {
  const lands = `SELECT 'Land ' || c AS k, t, ${amount('c', 't')} AS n FROM range(50) a(c), range(300) b(t)`;
  const rows = `SELECT *, 'MARK' AS remark FROM (${withTotal(lands, 'Earth', 'k, t')})`;
  const stored = Buffer.from(await parquet(rows, ", COMPRESSION 'uncompressed'"));
  stored[stored.indexOf('MARK')] = 0xff;
  expect(await outcome(stored, { sql: SUM }, 'a.parquet')).toEqual(times(await sumOf(lands), 2, 1));
});
