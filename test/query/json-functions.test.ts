// JSON's own functions see a nested value as it is stored, and not as the struct that all records together make.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const RECORDS = [
  '{"u":{"error":"x","t":"2026-01-15T10:00:00Z","v":10},"w":{"n":1,"in":{"a":1}},"l":[{"a":1},{"b":2}]}',
  '{"u":{"t":"2026-01-16T10:00:00Z","v":2.5},"w":{"n":4,"in":{"b":1}},"l":[{"b":3}]}',
].join('\n');
const of = (sql, content = RECORDS) => outcome(content, { sql }, 'a.jsonl');

test.each([
  ["json_extract(u, '$.error') IS NOT NULL", 1],
  ["(u->'error') IS NULL", 1],
  ["u IS NOT NULL AND json_exists(data.u, '$.error')", 1],
  ["u::VARCHAR LIKE '%error%'", 1],
  ['len(json_keys(u)) = 2', 1],
  ["(u->>'t') >= '2026-01-15T00:00:00Z'", 2],
  ["(u->>'v') IN ('10', '2.5')", 2],
  ["u.v > 0 AND (u->>'t') >= '2026-01-15T00:00:00Z'", 2],
  ["u['v'] > 9 AND (u->>'error') = 'x'", 1],
  ["w.n > 0 AND (w->'in'->>'b') = '1'", 1],
  [`w.n > 0 AND json_exists(w."in", '$.a')`, 1],
  ["json_exists(l, '$[0].a')", 1],
])('%s holds for %i', async (filter, count) => {
  expect(await of(`SELECT count(*) FROM data WHERE ${filter}`)).toBe(String(count));
});

test.each([
  "WITH e AS (SELECT u AS x FROM data) SELECT count(*) FROM e WHERE json_exists(x, '$.error')",
  "SELECT count(*) FROM (SELECT unnest(l) AS x FROM data) WHERE json_exists(x, '$.a')",
  "SELECT count(*) FROM data, unnest(l) t(x) WHERE json_exists(x, '$.a')",
])('under another name: %s', async (sql) => {
  expect(await of(sql)).toBe('1');
});

test('a value is a struct for all else', async () => {
  const sums = 'sum(u.v), sum(json_array_length(l)), sum(len(list_filter(l, lambda one: one.a = 1)))';
  expect(await of(`SELECT ${sums} FROM data`)).toBe('12.5|3|1');
  expect(await of("SELECT u.t FROM data WHERE (u->>'error') = 'x'")).toBe('2026-01-15T10:00:00Z');
});

test('a struct cannot say which keys it has', async () => {
  expect(await of("SELECT u.v FROM data WHERE json_exists(u, '$.error')")).toMatch(/^QueryError: .*"u" is read both/);
});

test('a field of what is a list in some records is refused', async () => {
  const content = '{"i":{"p":5}}\n{"i":[{"p":7},{"p":9}]}';
  expect(await of('SELECT sum(i.p) FROM data', content)).toMatch(/^QueryError: .*a list of objects/);
  expect(await of("SELECT sum(list_sum(json_extract(i, '$..p')::INT[])) FROM data", content)).toBe('21');
});
