// A column that goes by two names, and the argument `rename`.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, outcome, outcomeOf } = await openOutcomes();

async function outcomeOfFiles(files, sql, args) {
  const prefix = `${crypto.randomUUID()}/`;
  for (const [name, content] of Object.entries(files)) await data.put(prefix + name, await content);
  return outcomeOf({ prefix, sql, ...args });
}

const ORDERS = 'id,day,tea,amount\n1,Mo,a,5\n';

test.each([
  ['2.csv', 'id,day,tea,amt\n2,Tu,b,6\n'],
  ['2.csv', 'id,day,tea,Amount (EUR)\n2,Tu,b,6\n'],
  ['2.jsonl', '{"id":2,"day":"Tu","tea":"b","amount_eur":6}'],
  ['2.parquet', parquet("SELECT 2 AS id, 'Tu' AS day, 'b' AS tea, 6 AS amt")],
])('a column with another name in %s is a question, and one choice joins the two: %#', async (name, content) => {
  const of = (sql) => outcomeOfFiles({ '1.csv': ORDERS, [name]: content }, sql);
  expect(await of('SELECT sum(amount) FROM data')).toEqual(['5', '11']);
  expect(await of('WITH all_rows AS (FROM data) SELECT sum(amount) FROM all_rows')).toEqual(['5', '11']);
  expect(await of('SELECT min(amount), count(*) FROM data')).toBe('5|2');
});

test('a column may be renamed and moved, and a statement may see to that itself', async () => {
  const files = { '1.csv': 'id,k,x,unit_price\n1,a,u,5\n', '2.csv': 'id,k,x,note,unitPrice\n2,b,v,z,6\n' };
  expect(await outcomeOfFiles(files, 'SELECT sum(unit_price) FROM data')).toEqual(['5', '11']);
  expect(await outcomeOfFiles(files, 'SELECT sum(coalesce(unit_price, unitPrice)) FROM data')).toBe('11');
});

test('each of three names is asked about', async () => {
  const files = { '1.csv': ORDERS, '2.csv': 'id,day,tea,amt\n2,Tu,b,60\n', '3.csv': 'id,day,tea,eur\n3,We,c,700\n' };
  expect(new Set(await outcomeOfFiles(files, 'SELECT sum(amount) FROM data'))).toEqual(
    new Set(['5', '65', '705', '765']),
  );
});

const RECORDS = [
  ...Array.from({ length: 100 }, () => '{"unit_price":1,"order":{"lines":[{"tax_rate":2}]}}'),
  '{"unitPrice":1000,"order":{"lines":[{"taxRate":3000}]}}',
  '{"unit_price":null,"unitPrice":20000}',
  '{"unitPrice":null,"unit_price":400000}',
].join('\n');

test.each([
  ['sum(unit_price)', ['400100', '421100']],
  ['sum(unitPrice)', ['21000', '421100']],
  ['sum("order".lines[1].tax_rate)', ['200', '3200']],
  ['count(*)', '103'],
])('a key that one file spells in two ways: %s', async (select, expected) => {
  expect(await outcome(RECORDS, { sql: `SELECT ${select} FROM data` }, 'a.jsonl')).toEqual(expected);
});

test('keys that every record has side by side are two columns', async () => {
  const text = '{"userId":6,"user_id":5}\n{"user_id":1,"userId":2}\n';
  expect(await outcome(text, { sql: 'SELECT sum(user_id) FROM data' }, 'a.jsonl')).toBe('6');
});

test('rename fills the gaps of a column that the file has too', async () => {
  expect(await outcome('id,a,b\n1,10,\n2,30,20\n', { rename: { A: 'b' }, sql: 'SELECT b FROM data' })).toBe('10 / 20');
});

const SUM = 'SELECT sum(amount) FROM data';
const FIRST = 'id,cust,amount\n1,a,10\n2,b,20\n';

test.each([
  [{ 'b.csv': 'id,revenue,cust\n3,300,a\n4,400,b\n' }, SUM],
  [{ 'b.csv': 'id,cust,total,channel\n3,a,300,web\n4,b,400,shop\n' }, SUM],
  [{ 'b.jsonl': '{"id":3,"cust":"a","amt":700}\n' }, SUM],
  [{ 'b.csv': 'id,cust,total\n3,a,300\n4,b,400\n' }, 'SELECT sum(amount) AS total FROM data ORDER BY total'],
  [{ 'b.csv': 'id,cust,total\n3,a,300\n4,b,400\n' }, "SELECT sum(columns('amount')) FROM data"],
])('a renamed column is found in %j, for %s', async (more, sql) => {
  expect(new Set(await outcomeOfFiles({ 'a.csv': FIRST, ...more }, sql))).toEqual(new Set(['30', '730']));
});

test.each([
  { 'b.csv': 'id,cust,note\n3,a,late\n4,b,paid\n' },
  { 'b.jsonl': '{"id":3,"cust":"a"}\n{"id":4,"cust":"b","retries":2}\n' },
])('a column of another kind, or a key that few records have, is no rival: %j', async (more) => {
  expect(await outcomeOfFiles({ 'a.csv': FIRST, ...more }, SUM)).toBe('30');
});

test('groups are short of the rows that have their column under another name', async () => {
  const files = { 'a.csv': FIRST, 'b.csv': 'id,customer,amount\n3,a,300\n4,b,400\n' };
  const sql = 'SELECT cust, sum(amount) AS n FROM data GROUP BY cust ORDER BY n';
  expect(await outcomeOfFiles(files, sql)).toEqual(['a|10 / b|20 / ∅|700', 'a|310 / b|420']);
});

test("a folder, or a field of Parquet's structs, may be renamed too", async () => {
  const folders = { 'dt=2026-01-01/a.csv': 'id,amount\n1,10\n', 'date=2026-01-02/a.csv': 'id,amount\n2,200\n' };
  expect(await outcomeOfFiles(folders, `${SUM} WHERE dt >= '2026-01-01'`)).toEqual(['10', '210']);
  const structs = {
    'a.parquet': parquet('SELECT 1 AS id, [{ unit_price: 10, n: 1 }] AS o'),
    'b.parquet': parquet('SELECT 2 AS id, [{ unitPrice: 300, n: 1 }] AS o'),
  };
  expect(await outcomeOfFiles(structs, 'SELECT sum(o[1].unit_price) FROM data')).toEqual(['10', '310']);
});

test.each([
  [{ a: 'b', b: 'a' }, 'must not rename a new name'],
  [{ password: 'p' }, 'not masked'],
  [{ password: 'token' }, 'not masked'],
])('rename %j is refused', async (rename, cause) => {
  expect(await outcome('a,b,password\n1,2,sunflower\n', { rename })).toMatch(new RegExp(`^InvalidArgument.*${cause}`));
});

test('no choice shows a secret under the name of another column', async () => {
  const files = { '1.csv': 'id,day,user,hint\n1,Mo,a,pet\n', '2.csv': 'id,day,user,password\n2,Tu,b,sunflower\n' };
  expect(await outcomeOfFiles(files, 'SELECT max(hint) FROM data')).toBe('pet');
});
