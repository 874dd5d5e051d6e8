// Records of another kind in a stream of JSON.
import { expect, test } from 'vitest';
import { trail, trailEvent } from '../tables/logs/samples.ts';
import { openOutcomes } from './delimited-outcomes.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const COUNT = 'SELECT count(*) FROM data';
const of = (records, sql = COUNT) =>
  outcome(records.map((record) => `${JSON.stringify(record)}\n`).join(''), { sql }, 'a.jsonl');
const orders = (count) => Array.from({ length: count }, (_, id) => ({ id, n: (id * 7919) % 13 }));
const errors = (count) => Array.from({ length: count }, () => ({ error: { code: 429 } }));

test.each([
  [
    [{ _meta: { count: 3 } }, ...orders(3)],
    ['4', '3'],
  ],
  [orders(500).toSpliced(300, 0, ...errors(2)), ['502', '500']],
  // The first records are the model of those that are read quickly.
  [
    [...errors(60), ...orders(500)],
    ['560', '500'],
  ],
  [[...orders(40), ...errors(30)], '70'],
  [[...orders(40), { id: 40, error: {} }, ...errors(1)], '42'],
  [[{ a: 1 }, { b: 1 }, ...orders(20), { a: 5, b: 7, n: 2 }], '23'],
])('a few records that share no key with the others are a question: %#', async (records, expected) => {
  expect(await of(records)).toEqual(expected);
});

test('lone records are no question where they change nothing', async () => {
  expect(await of([...orders(9), ...errors(1)], 'SELECT max(id), count(id) FROM data')).toBe('8|9');
});

test('a lone record is data to a statement that names its key, and beside one that does not parse', async () => {
  expect(await of([...orders(9), ...errors(1)], 'SELECT count(*), count(error) FROM data')).toBe('10|1');
  const lines = `${[...orders(9), ...errors(1)].map((one) => JSON.stringify(one)).join('\n')}\n{"id":`;
  expect(await outcome(lines, { sql: COUNT, invalid: 'skip' }, 'a.jsonl')).toEqual(['10', '9']);
});

test('among objects, one that was encoded twice is a record', async () => {
  const encoded = JSON.stringify({ n: 2 });
  expect(await of([encoded, { n: 1 }, encoded, { n: 8 }], 'SELECT sum(n) FROM data')).toBe('13');
  expect(await of([encoded, encoded], "SELECT sum((value->>'n')::INT) FROM data")).toBe('4');
});

test("MongoDB's numbers of several types are not summed in part", async () => {
  const canonical = [{ $numberInt: '10' }, { $numberDouble: '2.5' }, { $numberDouble: '4.5' }].map((p) => ({ p }));
  expect(await of(canonical, 'SELECT sum(p."$numberDouble") FROM data')).toEqual(['7', '17']);
  const relaxed = [{ p: 10 }, { p: { $numberDecimal: '2.5' } }];
  expect(await of(relaxed, 'SELECT sum(try_cast(p AS DOUBLE)) FROM data')).toMatch(/^QueryError/);
  const both = `SELECT sum(coalesce(p->>'$."$numberDecimal"', p->>'$')::DOUBLE) FROM data`;
  expect(await of(relaxed, both)).toBe('12.5');
});

test.each([
  ['twice', ['c', 'd'], ['5', '4']],
  ['once', ['d', 'e'], '5'],
])('an event that CloudTrail delivered %s', async (folder, ids, expected) => {
  const events = (some) => trail(...some.map((eventID) => trailEvent('GetObject', { eventID })));
  await data.put(`${folder}/1.json`, events(['a', 'b', 'c']));
  await data.put(`${folder}/2.json`, events(ids));
  expect(await outcomeOf({ prefix: `${folder}/`, sql: COUNT })).toEqual(expected);
});
