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
  expect((await outcomeOfFiles(files, 'SELECT sum(amount) FROM data')).toSorted()).toEqual(['5', '65', '705', '765']);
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

test('rename loses no column of a file that has both names', async () => {
  expect(await outcome('a,b\n1,2\n', { rename: { A: 'b' }, sql: 'SELECT b, b_2 FROM data' })).toBe('1|2');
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
