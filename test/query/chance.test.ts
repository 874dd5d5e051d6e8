// Measurements add up by chance, and real totals are off by their rounding. Neither may pass for the other.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const COUNT = { sql: 'SELECT count(*) FROM data' };

const csv = (header, rows) => `${header}\n${rows.join('\n')}\n`;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
/** Varied, and the same in each run. */
const noise = (at, below) => ((at + 3) * (at + 7) * 7919) % below;

test.each([
  [
    'a diagnosis called ALL, with a flag that repeats',
    'group,days,relapsed',
    times(60, (at) => [at < 38 ? 'ALL' : 'AML', 100 + noise(at, 1999), Number(at > 13)]),
  ],
  [
    'a category called Overall, mostly of zeros',
    'subject,category,events',
    times(90, (at) => [`S${at}`, at % 3 === 2 || at > 80 ? 'Visit' : 'Overall', Number(at % 7 === 0 || at % 3 === 2)]),
  ],
  [
    'titles with Mean beside Unix times',
    'song,played',
    times(50, (at) => [at > 20 && at < 24 ? 'What I Mean' : `Song ${at}`, 1_780_000_001 + 10 * noise(at, 9973)]),
  ],
  [
    'a rating of Average beside years',
    'condition,built,sold',
    times(80, (at) => [at % 5 < 3 ? 'Average' : 'Good', 1961 + noise(at, 17), 2001 + noise(at, 8)]),
  ],
  [
    'a title with Mean whose decade is that of the rows above',
    'title,budget,gross,decade',
    times(30, (at) => [at === 20 ? 'Mean Streak' : `Film ${at}`, 1000 + noise(at, 997), 9000 + noise(at, 991), 2]),
  ],
  [
    'doses that add up to the highest in each plot',
    'plot,dose,yield',
    times(72, (at) => [`P${at >> 2}`, [0, 0.2, 0.4, 0.6][at % 4], 100 + noise(at, 61)]),
  ],
  ['a group without a key, near the sum of the others', 'id,n', ['x,1', 'x,2', 'y,4', ',8']],
  ['a last group of others, at the mean', 'age,n', ['16,4', '17,5', '18,1', '19,2', '20,4', 'Other,3']],
  ['the largest firm, whose name starts with Total', 'firm,n', ['Total Energies,253', 'A,42', 'C,12', 'D,17', 'E,32']],
  [
    'hours of sampling that add up to the last',
    'subject,hour,level',
    times(40, (at) => [`S${at >> 2}`, [1, 2, 3, 6][at % 4], 1 + noise(at, 97) / 100]),
  ],
])('%s is data', async (_, header, rows) => {
  expect(await outcome(csv(header, rows), COUNT)).toBe(String(rows.length));
});

test.each([
  [
    'a total of rounded whole numbers',
    'a,x,21 a,y,28 a,z,26 a,,74 b,x,30 b,y,35 b,z,29 b,,94 c,x,36 c,y,41 c,z,35 c,,111',
    9,
  ],
  ['the same above its rows', 'a,,1199 a,x,552 a,y,647 b,,570 b,x,303 b,y,268', 4],
  ['a total of rounded decimals', 'a,x,1.667 a,y,1.647 a,,3.315 b,x,0.69 b,y,0.662 b,,1.353 ,,4.668', 4],
  ['a grand total that is one off', 'a,x,385 b,x,137 ,,523', 2],
  ['a total above one amount and a zero', 'Total,all,24409 a,x,24409 b,x,0', 2],
  ['a mean of two digits', 'a,x,33 b,x,20 c,x,19 d,x,19 Avg,x,23', 4],
  ['the means of groups of one row', 'a,x,456 a,Average,456 b,x,401 b,Average,401 c,y,225 c,Average,225', 3],
  [
    'the subtotal of a group called Average',
    'Average,x,757 Average,y,793 Average,Subtotal,1550 b,x,762 b,y,726 b,Subtotal,1488',
    4,
  ],
  [
    'totals among rows that add up by chance',
    'a,w,44 a,x,44 a,y,88 a,z,45 a,,221 b,x,431 b,y,172 b,,603 c,x,97 c,y,318 c,,415',
    8,
  ],
  ['a total that sorting has put second', '1,x,619.125 All,,1703.28 2,x,564.867 3,x,519.285', 3],
  ['a rounded total of both signs among its rows', 'a,x,3.361 b,x,-0.569 TOTAL,x,-1.3 c,x,-4.092', 3],
  ['a mean too short to check, among numbers', '1,x,0.044 2,x,0.036 3,x,0.043 Average,x,0.1', 3],
  ['a named row of means', '1,x,7.25 2,x,9.5 3,x,13.75 4,x,26 United States,x,14.13', 4],
  ['a named total that is rounded', '1,x,0.0048 2,x,0.0086 3,x,0.0117 4,x,0.017 United States,x,0.04', 4],
  ['a total of both signs that is out of date', '1,x,49 2,x,-67 3,x,8 4,x,16 Overall,,-10', 4],
  ['the margin of weighted means', 'a,5.5,7.2 b,9.1,3.3 All,6.2,6.1', 2],
  ['a total that was never calculated', 'a,x,49 b,x,67 c,x,8 Total,x,0', 3],
  [
    'totals that repeat the one day of each group',
    'a,2026-06-05,710 a,,710 b,2026-05-22,523 b,,523 c,2026-02-27,104 c,,104',
    3,
  ],
  ['a rough sum in a last row without keys', 'a,x,0.0086 b,y,0.0117 c,z,0.017 ,,0.04', 3],
  ['a grand total beside rows without a key', 'a,x,517 b,,203 c,y,88 d,,121 Total,,929', 4],
  [
    'a total that omits a row, beside one that equals the two above it',
    'a,x,21 b,x,43 c,x,64 d,x,17 e,x,64 Total,x,145',
    5,
  ],
  ['a rounded total above rows that start with numbers', 'TOTAL,x,0.17 -9,x,0.02 -7,x,0.03 -6,x,0.065 -2,x,0.06', 4],
])('%s is left out, or a choice leaves it out', async (_, rows, count) => {
  expect([await outcome(csv('group,item,n', rows.split(' ')), COUNT)].flat()).toContain(String(count));
});

test.each([5, 127, 128, 129])('a last record of means is a question below %i records', async (count) => {
  const rows = times(count, (at) => ({ id: at + 1, a: noise(at, 9973) / 10, b: noise(at, 4999) / 10 }));
  const meanOf = (key) => Number((rows.reduce((sum, row) => sum + row[key], 0) / count).toFixed(2));
  const text = [...rows, { id: null, a: meanOf('a'), b: meanOf('b') }].map((row) => JSON.stringify(row)).join('\n');
  expect(await outcome(text, COUNT, 'a.jsonl')).toEqual([String(count + 1), String(count)]);
});

test('a firm whose name starts with All is not dropped for adding nothing to a total', async () => {
  const rows = ['Aer,3,120', 'Air,5,79', 'All Nippon Airways,7,0', 'Bee,20,11', 'Cab,9,5', 'Total,,215'];
  expect([await outcome(csv('airline,incidents,deaths', rows), COUNT)].flat()).toContain('5');
});
