import { expect, test } from 'vitest';
import { rankedBy } from '../../lambda/tools/athena/ranking.ts';
import { inspectTrinoStatement } from '../../lambda/tools/athena/statement.ts';
import { READING_STATEMENTS } from './statements.ts';

test.each(READING_STATEMENTS)('finds the table in: %s', (sql) => {
  expect(inspectTrinoStatement(sql).tableNames.map((parts) => parts.at(-1))).toContain('secret');
});

test.each([
  'select \'from secret\', "from secret" from orders -- from secret',
  'select extract(year from secret), trim(both from secret), substring(secret from 2) from orders',
  'select id, secret from orders where id is distinct from secret order by id, secret',
  'select * from orders, unnest(array[1, secret]) t (a, secret)',
])('takes no column or text for a table in: %s', (sql) => {
  expect(inspectTrinoStatement(sql).tableNames.flat()).not.toContain('secret');
});

test.each([
  ['select * from payroll, shop.orders', ['payroll']],
  ['with a as (select 1), "B" (n) as (table a) select * from a, b, unnest(array[1]), lateral (select 1)', []],
  ['select * from (with a as (select 1) select * from a join payroll on true)', ['payroll']],
])('finds the names that need a database in: %s', (sql, names) => {
  expect(inspectTrinoStatement(sql).bareTableNames).toEqual(names);
});

test.each([
  '',
  'drop table orders',
  'insert into orders select 1',
  '/* select */ create table t as select 1',
  "-- select\runload (select 1) to 's3://b/' with (format = 'JSON')",
  'select 1; delete from orders',
  'explain analyze insert into orders select 1',
  "using external function f(a int) returns int lambda 'f' select f(1)",
  "select * from table(system.query('x'))",
  'select 1) union select * from (select 2',
  "select 'unclosed",
  'select 1 /* unclosed',
])('refuses: %s', (sql) => {
  expect(() => inspectTrinoStatement(sql)).toThrow(expect.objectContaining({ code: 'QueryError' }));
});

test.each([
  ['select max(v), count(w) from t', 'v'],
  ['select min(trim("V")) from t where w <> \'\'', 'v'],
  ['select v, count(*) from t group by 1 order by 2', ''],
  ['select w, v from t order by 2 desc', 'v'],
  ['select * from t order by 1', 'v w'],
  ['select * from t order by cast(v as bigint), w', 'w'],
  ["select w from t where n > 5 and v = 'a'", ''],
  ["select w from t where coalesce(t.v, '0') >= '9'", 'v'],
  ["select 1 from t where v between '1' and '9'", 'v'],
  ['select max(x) from (select v as x, w from t)', 'v'],
  ['select max(x) from (select w x from t union all select v from t)', 'v w'],
  ['with u (x, y) as (select v, w from t) select max(x) from u', 'v w'],
  ['select rank() over (partition by w order by v) from t', 'v'],
  ['select transform(v, x -> w), case when n < 1 then v end from t', ''],
])('finds what is ranked in: %s', (sql, names) => {
  expect(['v', 'w'].filter(rankedBy(inspectTrinoStatement(sql))).join(' ')).toBe(names);
});
