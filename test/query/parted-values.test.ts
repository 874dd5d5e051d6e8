// One value that a table has in two shapes, spellings or columns. A statement must not see only one of them.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome, outcomeOf, data } = await openOutcomes();
const records =
  (...all) =>
  (sql, args = {}) =>
    outcome(all.map((record) => JSON.stringify(record)).join('\n'), { sql, ...args }, 'a.jsonl');
const csv =
  (text) =>
  (sql, args = {}) =>
    outcome(text.replaceAll(' / ', '\n'), { sql, ...args });
const count = (where) => `SELECT count(*) FROM data WHERE ${where}`;

describe('a field with one item or a list of them', () => {
  const tagged = records({ tags: 'ab' }, { tags: ['ab', 'c'] }, { tags: 'c' }, { tags: null });

  test.each([
    ['SELECT sum(len(tags)) FROM data', '4'],
    [count("list_contains(tags, 'ab')"), '2'],
    [count("contains(tags, 'a')"), '0'],
    ['SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM data) GROUP BY 1 ORDER BY 1', 'ab|2 / c|2'],
    [count("tags = 'ab'"), expect.stringContaining('VARCHAR[]')],
  ])('is a list for %s', async (sql, expected) => {
    expect(await tagged(sql)).toEqual(expected);
  });

  test('is as written where it is only shown, searched, or read as JSON', async () => {
    expect(await tagged('SELECT tags FROM data')).toBe('ab / ["ab","c"] / c / ∅');
    expect(await tagged(count("tags LIKE '%c%'"))).toBe('2');
  });

  test('may be a list in a string', async () => {
    expect(await records({ tags: '["a","b"]' }, { tags: ['c'] })('SELECT sum(len(tags)) FROM data')).toBe('3');
  });

  test('may hold objects, at any depth', async () => {
    const orders = records({ order: { line: { n: 2 } } }, { order: { line: [{ n: 3 }, { n: 4 }] } });
    expect(await orders('SELECT sum(line.n) FROM (SELECT unnest("order".line) AS line FROM data)')).toBe('9');
  });

  test('is not seen where an empty list stands for an empty object', async () => {
    expect(await records({ meta: { n: 2 } }, { meta: [] })('SELECT sum(meta.n) FROM data')).toBe('2');
  });
});

describe('a reference that some records expand', () => {
  const charges = records({ customer: 'c1' }, { customer: { id: 'c1', city: 'Oslo' } }, { customer: 'c2' });

  test.each(['customer', 'customer.id'])('is refused as %s, with a way to read it', async (value) => {
    const refusal = await charges(`SELECT count(DISTINCT ${value}) FROM data`);
    const [way] = /coalesce\(.*\)/.exec(refusal);
    expect(await charges(`SELECT count(DISTINCT ${way.replaceAll('a->>', 'customer->>')}) FROM data`)).toBe('2');
  });

  test('may be JSON in a string', async () => {
    const bodies = records({ body: '{"n":1}' }, { body: { n: 2 } }, { body: 'none' });
    expect(await bodies("SELECT sum((body->>'n')::INT) FROM data")).toBe('3');
  });

  test('has its other fields, and a message beside an object is no reference', async () => {
    expect(await charges('SELECT max(customer.city) FROM data')).toBe('Oslo');
    const log = records({ detail: 'timeout' }, { detail: { id: 5 } });
    expect([await log('SELECT max(detail.id) FROM data'), await log(count("detail = 'timeout'"))]).toEqual(['5', '1']);
  });
});

describe('a dotted key beside the same path', () => {
  const log = records({ 'log.level': 'error', n: 1 }, { log: { level: 'error', file: 'a' }, n: 2 });

  test.each(['log.level', '"log.level"'])('is refused as %s alone', async (value) => {
    expect(await log(count(`${value} = 'error'`))).toMatch(/^QueryError: Some values of "log/);
  });

  test('is read with the other, or alone if rename says so', async () => {
    expect(await log(count(`coalesce(log.level, "log.level") = 'error'`))).toBe('2');
    expect(await log(count(`"log.level" = 'error'`), { rename: { 'log.level': 'log.level' } })).toBe('1');
    expect(await log('SELECT max(log.file), sum(n) FROM data')).toBe('a|3');
    expect(await records({ error: 'x', 'error.kind': 'io' })(count(`"error.kind" = 'io'`))).toBe('1');
  });
});

test('labels under one name several times are read together, or not at all', async () => {
  const issues = csv('key,label,label,label,points / A,bug,ui,,3 / B,ui,bug,,5 / C,api,db,bug,8');
  expect(await issues(count("label = 'bug'"))).toMatch(/^QueryError: .* "label_2" or "label_3"/);
  expect(await issues(count("'bug' IN [label, label_2, label_3]"))).toBe('3');
  expect(await issues('SELECT sum(points) FROM data')).toBe('16');
  expect(await csv('id,name,id,name / 1,ann,7,tea / 2,bob,7,tea')('SELECT count(DISTINCT name) FROM data')).toBe('2');
});

test('of two names that differ in case, the second is not taken for the first', async () => {
  for (const table of [csv('n,N / 1,10 / 2,20'), records({ n: 1, N: 10 }, { n: 2, N: 20 })]) {
    expect(await table('SELECT sum("N") FROM data')).toMatch(/^QueryError: "N" is called "N_2"/);
    expect([await table('SELECT sum(n) FROM data'), await table('SELECT sum(N_2) FROM data')]).toEqual(['3', '30']);
  }
});

test.each([
  ['id,n / 101,1 / A7,2 / 101.0,3', ['3', '2']],
  ['id,n / 3F2504E0-4F89-11D3-9A0C-0305E82C3301,1 / 3f2504e0-4f89-11d3-9a0c-0305e82c3301,5', ['2', '1']],
  ['id,n / Jan 2026,1 / 2026-01,5 / 2026-02,9', ['3', '2']],
  ['id,n / 3F2504E0-4F89-11D3-9A0C-0305E82C3301,1 / 4F2504E0-4F89-11D3-9A0C-0305E82C3301,5', '2'],
  ['id,n / 2026-01,5 / 2026-02,9', '2'],
])('the keys of %s count as %j', async (text, expected) => {
  expect(await csv(text)('SELECT count(DISTINCT id) FROM data')).toEqual(expected);
});

test('a status only in the first row of its order is a question', async () => {
  const orders = csv('order,status,item,n / 1,paid,a,1 / 1,,b,2 / 2,open,c,30 / 2,,d,4 / 3,paid,e,50 / 3,,f,6');
  expect(await orders("SELECT sum(n) FROM data WHERE status = 'paid'")).toEqual(['51', '59']);
});

test.each([
  [{ 'a=True/1.csv': 'n\n1\n', 'a=False/2.csv': 'n\n5\n' }, "sum(n) FROM data WHERE a = 'true'", ['∅', '1']],
  [{ 'a=True/1.csv': 'n\n1\n', 'a=False/2.csv': 'n\n5\n' }, "sum(n) FROM data WHERE a = 'True'", '1'],
  [{ '1.csv': 'id,Unit Price\n1,5\n', '2.csv': 'id,unit_price\n2,20\n' }, 'sum(unit_price) FROM data', ['20', '25']],
  [{ '1.csv': 'id,net_kg\n1,5\n', '2.csv': 'id,net_g\n2,20\n' }, 'sum(net_kg) FROM data', ['5', '25', '5']],
])('the files %j give %s', async (files, rest, expected) => {
  const prefix = `${crypto.randomUUID()}/`;
  for (const [name, text] of Object.entries(files)) await data.put(prefix + name, text);
  expect(await outcomeOf({ prefix, sql: `SELECT ${rest}` })).toEqual(expected);
});
