import { expect, test } from 'vitest';
import { openLake, parquet, reference } from './lake.ts';

const [ROWS, GROUP] = [16_384, 2048];
/** Each rises with i, so that row groups have narrow bounds. */
const COLUMNS = {
  id: 'i',
  unsigned: 'i::UBIGINT * 1125899906842624::UBIGINT + 1::UBIGINT',
  long: '9007199254740000 + i',
  amount: '((i - 8000) / 8)::DECIMAL(30, 3)',
  single: '((i - 8000) / 10)::FLOAT',
  real: "if(i = 3000, 'NaN'::DOUBLE, i / 7)",
  name: "['a', 'z', 'é', '😀'][i // 4096 + 1] || lpad(i::VARCHAR, 5, '0') || repeat('ü', 150)",
  day: "DATE '2020-01-01' + (i // 100)::INTEGER",
  moment: "TIMESTAMPTZ '2020-01-01' + to_microseconds(i * 1000003)",
  gaps: 'CASE WHEN i // 2048 % 3 = 0 OR i = 9000 THEN NULL ELSE i END',
};
const select = Object.entries(COLUMNS).map(([name, sql]) => `${sql} AS ${name}`);
const SOURCE = `SELECT ${select}, md5(i::VARCHAR) AS payload FROM (SELECT range AS i FROM range(${ROWS}))`;
await reference(`CREATE OR REPLACE TABLE data AS ${SOURCE}`);
const groups = (where) => parquet(`FROM data WHERE ${where}`, `, ROW_GROUP_SIZE ${GROUP}`);
const sorted = await parquet(
  'SELECT i AS id, md5(i::VARCHAR) AS payload FROM range(204800) t(i)',
  ', ROW_GROUP_SIZE 4096',
);
const { data, query } = await openLake({
  sorted,
  'parts/a': await groups('id < 10240'),
  'parts/b': await groups('id >= 10240'),
});

function seeded(seed) {
  let state = seed;
  return (below) => Math.floor(((state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32) * below);
}

async function randomTerm(random, alias) {
  const pick = (items) => items[random(items.length)];
  const name = pick(Object.keys(COLUMNS));
  async function constant() {
    const row = Math.max(0, Math.min(ROWS - 1, pick([random(9) * GROUP - random(2), random(ROWS), 3000])));
    const [[text, type]] = await reference(
      `SELECT coalesce(${name}::VARCHAR, '7'), typeof(${name}) FROM data WHERE id = ${row}`,
    );
    const asNumber = /^-?[\d.]+$/.test(text) ? [text, `${text}::DOUBLE`, `${text} + 0.5`] : [];
    return pick([`'${text}'`, `'${text}'::${type}`, ...asNumber]);
  }
  const [column, one, two] = [`${alias}${name}`, await constant(), await constant()];
  const operator = pick(['=', '=', '<', '<=', '>', '>=', '<>']);
  return pick([
    `${column} ${operator} ${one}`,
    `${one} ${operator} ${column}`,
    `${column} ${pick(['', '', 'NOT'])} BETWEEN ${one} AND ${two}`,
    `${column} IN (${one}, ${two}${pick(['', ', NULL'])})`,
    `${alias}gaps IS ${pick(['', 'NOT'])} NULL`,
    `${alias}name LIKE '${pick(['é', 'z04', '😀1_', '%5'])}%'`,
  ]);
}

async function randomFilter(random, alias = '') {
  const [a, b, c] = [await randomTerm(random, alias), await randomTerm(random, alias), await randomTerm(random, alias)];
  return [a, a, `${a} AND ${b}`, `${a} OR ${b}`, `(${a} OR ${b}) AND ${c}`, `NOT (${a}) AND ${b}`][random(6)];
}

test('skipping row groups never changes an answer', { timeout: 600_000 }, async () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const whole = (await query({ prefix: 'parts/', sql: 'SELECT max(payload), max(id) FROM data' })).bytes_fetched;
  let skipped = 0;
  for (let round = 0; round < Number(process.env.ROUNDS ?? 30); round++) {
    const sql =
      round % 5 === 4
        ? `SELECT count(a.payload), sum(b.id) FROM data a LEFT JOIN data b ON b.id = a.id + 5000 WHERE (${await randomFilter(random, 'a.')}) AND (${await randomFilter(random, 'b.')})`
        : `SELECT count(payload), sum(id) FROM data WHERE ${await randomFilter(random)}`;
    const { rows, bytes_fetched } = await query({ prefix: 'parts/', sql });
    expect(rows, sql).toEqual(await reference(sql));
    if (bytes_fetched < whole) skipped++;
  }
  expect(skipped).toBeGreaterThan(5);
});

test.each([
  'real > 1e9',
  "real = 'NaN'",
  "name COLLATE nocase < 'B'",
  "name < 'B' COLLATE nocase",
  'long IN (9007199254740992, 1e0)',
  'id IN (5, 9000, 16000)',
])('rows where %s are all found, in order', async (filter) => {
  const sql = `SELECT payload FROM data WHERE ${filter} LIMIT 50`;
  expect((await query({ prefix: 'parts/', sql, types: { real: 'DOUBLE' } })).rows).toEqual(await reference(sql));
});

test.each([
  ['FROM data WHERE id BETWEEN 100001 AND 100010', 10],
  ['FROM data a, data b WHERE a.id = 5 AND b.id IN (6, 7)', 2],
  ['FROM data WHERE id < 0', 0],
])('%s fetches under 5% of a sorted file', async (sql, count) => {
  const { row_count, bytes_fetched } = await query({ key: 'sorted', sql });
  expect(row_count).toBe(count);
  expect(bytes_fetched).toBeLessThan(sorted.length / 20);
});

test.each([
  "SELECT count(*) FROM data WHERE id > 9000 AND payload > 'a'",
  'SELECT typeof(payload) FROM data LIMIT 1',
  'SELECT count(*) FROM data WHERE gaps > 9000',
])('%s runs on several scans, though it keeps none of their columns', async (sql) =>
  expect((await query({ prefix: 'parts/', sql })).rows).toEqual(await reference(sql)),
);

test('bounds are not used where a column is cast to the type of another file', async () => {
  await data.putAll({ 'mixed/a': sorted, 'mixed/b.csv': 'id\nx\n' });
  const sql = "SELECT count(payload) FROM data WHERE id >= '99998'";
  expect((await query({ prefix: 'mixed/', sql, types: { id: 'VARCHAR' }, exclude: ['!*'] })).rows).toEqual([[2]]);
});
