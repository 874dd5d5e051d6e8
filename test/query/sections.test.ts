// A long CSV file is parsed in sections while it arrives. What its end shows holds for its beginning too.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const COUNT = 160_000;
const FILLER = 'x'.repeat(190);
const amountOf = (at) => 100 + ((at * 7919) % 883);
const rows = Array.from({ length: COUNT }, (_, at) => `r${at},${FILLER},0${1 + (at % 9)}/02/2026,,${amountOf(at)}\n`);
const SUM = rows.reduce((sum, _, at) => sum + amountOf(at), 0);
const file = (first = '', last = '') => `k,note,day,paid,n\n${first}${rows.join('')}${last}`;
const sql = 'SELECT count(k), sum(n) FROM data';

test('every row counts once, in its order', async () => {
  const order =
    "SELECT count(*), count_if(k <> 'r' || (place - 1)) FROM (SELECT k, row_number() OVER () AS place FROM data)";
  expect(await outcome(file(), { sql: order })).toBe(`${COUNT}|0`);
});

test('a total in the first section can be left out when the last has shown it to be one', async () => {
  const both = [`${COUNT + 1}|${2 * SUM}`, `${COUNT}|${SUM}`];
  expect(await outcome(file(`Total,,,,${SUM}\n`), { sql })).toEqual(both);
});

test('a total in the last section is left out', async () => {
  expect(await outcome(file('', `Total,,,,${SUM}\n`), { sql })).toBe(`${COUNT}|${SUM}`);
});

test('a late row may have a line break, or more cells', async () => {
  expect(await outcome(file('', 'z,"a\nb",,,5\n'), { sql })).toBe(`${COUNT + 1}|${SUM + 5}`);
  expect(await outcome(file('', 'z,a,,,5,more\n'), { sql })).toEqual([`${COUNT + 1}|${SUM + 5}`, `${COUNT}|${SUM}`]);
});

test('a column that is not read still settles the order of dates', async () => {
  const text = file('', 'z,a,01/02/2026,25/02/2026,5\n');
  expect(await outcome(text, { sql: 'SELECT max(day) FROM data' })).toBe('2026-02-09');
});
