// A statement may expect a value as its file spells it. It never gets an answer that only the table's spelling gives.
import { expect, test } from 'vitest';
import { accessLine, albLine, text } from '../tables/logs/samples.ts';
import { openOutcomes } from './delimited-outcomes.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const count = (condition) => ({ sql: `SELECT count(*) FROM data WHERE ${condition}` });
const REFUSED = expect.stringMatching(/^QueryError: .* is read as NULL/);

const ALB = text([albLine(), albLine({ target: '- -1 -1 -1 502 -' })]);
const PEOPLE = 'id,email\n1,a@x.org\n2,\n3,\n';

test.each([
  [ALB, 'target_processing_time = -1', REFUSED],
  [ALB, 'target_processing_time < 0', REFUSED],
  [ALB, "target_ip IN ('-', '10.1.0.4')", REFUSED],
  [ALB, 'target_processing_time <> -1', '1'],
  [ALB, 'target_processing_time < 0.5', '1'],
  [ALB, 'target_processing_time = -1 OR target_processing_time IS NULL', '1'],
  [text([accessLine()]), "requester = '-'", REFUSED],
])('log %# where %s', async (log, condition, expected) => {
  expect(await outcome(log, count(condition), 'a.log')).toEqual(expected);
});

test('a log as written has its marks', async () => {
  expect(await outcome(ALB, { ...count("target_status_code = '-'"), as_written: true }, 'a.log')).toBe('1');
});

test.each([
  [PEOPLE, "email = ''", REFUSED],
  [PEOPLE, "trim(email) = ''", REFUSED],
  [PEOPLE, 'length(email) = 0', REFUSED],
  [PEOPLE, "email <> ''", '1'],
  [PEOPLE, "email NOT IN ('')", '1'],
  [PEOPLE, "email IS NULL OR email = ''", '2'],
  [PEOPLE, "coalesce(email, '') = ''", '2'],
  [`${PEOPLE}4,""\n`, "email = ''", '1'],
  ['id,email\n1,a@x.org\n', "email = ''", '0'],
  ['id,email\n1,a@x.org\n2,\\N\n', "email = '\\N'", REFUSED],
])('%j where %s', async (content, condition, expected) => {
  expect(await outcome(content, count(condition))).toEqual(expected);
});

test('JSON has no mark for NULL, and a folder has', async () => {
  expect(await outcome('{"id":1,"email":null}\n{"id":2,"email":"a"}\n', count("email = ''"), 'a.jsonl')).toBe('0');
  await data.putAll({ 'hive/k=a/0.csv': 'n\n1\n', 'hive/k=__HIVE_DEFAULT_PARTITION__/0.csv': 'n\n2\n' });
  expect(await outcomeOf({ prefix: 'hive/', ...count("k = '__HIVE_DEFAULT_PARTITION__'") })).toEqual(REFUSED);
  expect(await outcomeOf({ prefix: 'hive/', ...count("k <> '__HIVE_DEFAULT_PARTITION__'") })).toBe('1');
});

const SALES = 'id;day;price;fee;n\n1;13/03/2026;1.200,50;$5;7\n2;14/04/2025;7,25;$6;N/A\n';

test.each([
  ["count(*) FILTER (day::VARCHAR LIKE '%/03/%')", ['1', '0']],
  ["count(*) FILTER (right(CAST(day AS TEXT), 4) = '2026')", ['1', '0']],
  ["count(try_strptime(day::VARCHAR, '%d/%m/%Y'))", ['2', '0']],
  ["sum(replace(replace(price::VARCHAR, '.', ''), ',', '.')::DOUBLE)", ['1207.75', '120775']],
  ["count(*) FILTER (n::VARCHAR = 'N/A')", ['1', '0']],
  ["count(*) FILTER (day::VARCHAR LIKE '2026-03%')", '1'],
  ['max(substr(day::VARCHAR, 1, 7))', '2026-03'],
  ["sum(replace(fee::VARCHAR, '$', '')::INT)", '11'],
  ["max('$' || fee::VARCHAR)", '$6'],
])('a cast to text in %s', async (select, expected) => {
  expect(await outcome(SALES, { sql: `SELECT ${select} FROM data` })).toEqual(expected);
});
