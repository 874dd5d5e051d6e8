// How one file's dates, names and rows bear on those of the others.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { sheetRows, xlsxFile } from '../../cli/samples/files/office.ts';
import { openOutcomes } from './delimited-outcomes.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const COUNT = 'SELECT count(*) FROM data';
const each = (from, to, line) => Array.from({ length: to - from }, (_, at) => `${line(from + at)}\n`).join('');

async function outcomeOfFiles(files, sql, args = {}) {
  const prefix = `${randomUUID()}/`;
  for (const [name, content] of Object.entries(files)) await data.put(prefix + name, content);
  return outcomeOf({ prefix, sql, ...args });
}

const LONDON = 'd,n\n13/03/2026,1\n02/03/2026,2\n';
const MARCH = 'SELECT sum(n) FROM data WHERE month(d) = 3';

test.each([
  [each(1, 10, (day) => `03/0${day}/2026,10`), {}, ['13', '93']],
  [each(1, 10, (day) => `0${day}/03/2026,10`), {}, '93'],
  [each(1, 7, (month) => `01/0${month}/2026,10`), {}, '13'],
  ['03/04/2026,10\n', {}, '3'],
  ['03/04/2026,10\n', { date_format: '%m/%d/%Y' }, '13'],
])("a file takes another's order of day and month unless that scatters its dates: %#", async (rows, args, expected) => {
  expect(await outcomeOfFiles({ 'a.csv': LONDON, 'b.csv': `d,n\n${rows}` }, MARCH, args)).toEqual(expected);
});

test('decimal_separator holds for a file that does not show its own', async () => {
  const files = { 'a.csv': 'k;n\na;1,5\n', 'b.csv': 'k;n\nb;2,250\n' };
  expect(await outcomeOfFiles(files, 'SELECT sum(n)::DOUBLE FROM data', { decimal_separator: '.' })).toBe('2251.5');
});

test('a name that only its case tells from another is the same column in a file that has it alone', async () => {
  const files = { 'a.csv': 'n,Env,env\n1,prod,\n2,,dev\n', 'b.csv': 'n,env\n4,dev\n' };
  expect(await outcomeOfFiles(files, "SELECT sum(n) FROM data WHERE env_2 = 'dev'")).toBe('6');
});

const orders = (from, to, day = (at) => `2026-03-${String(at).padStart(2, '0')}`) =>
  `id,day,n\n${each(from, to, (at) => `${1000 + at},${day(at)},${(at * 7919) % 997}.5`)}`;

test.each([
  [orders(1, 21), orders(11, 31, (at) => `3/${at}/2026`), ['40', '30']],
  [orders(1, 21), orders(13, 31, (at) => `${at}.03.2026`), ['38', '30']],
  [orders(1, 21), orders(21, 31, (at) => `3/${at}/2026`), '30'],
  [orders(1, 3), orders(1, 5), ['6', '4', '2']],
  [orders(1, 2), orders(1, 5), ['5', '4', '1']],
  [orders(1, 3), orders(3, 7), '6'],
  ['k,n\na,1\n', 'k,n\na,1\nb,2\nc,5\n', '4'],
])('exports that overlap are a question, however short and after a spreadsheet too: %#', async (a, b, expected) => {
  expect(await outcomeOfFiles({ 'a.csv': a, 'b.csv': b }, COUNT)).toEqual(expected);
});

test("a report's tables by country, device and day are not added up", async () => {
  const by = (name, first) => `${name},clicks,views\na,${first},3000\nb,45,900\n`;
  const sql = 'SELECT sum(clicks) FROM data';
  const files = { 'a.csv': by('country', 120), 'b.csv': by('device', 117), 'c.csv': by('page', 101) };
  expect(await outcomeOfFiles(files, sql)).toEqual(['473', '165', '162', '146']);
  expect(await outcomeOfFiles({ ...files, 'c.csv': by('device', 101) }, sql)).toBe('473');
});

test.each([
  [
    [
      ['c', 4],
      ['d', 8],
    ],
    ['3', '15'],
  ],
  [
    [
      ['code', 'rate'],
      ['d', 8],
    ],
    '3',
  ],
])('a sheet may go on in the next without its header: %#', async (next, expected) => {
  const first = [
    ['k', 'n'],
    ['a', 1],
    ['b', 2],
  ];
  const book = await xlsxFile({ Data: sheetRows(first), 'Data (2)': sheetRows(next) });
  expect(await outcome(book, { sql: 'SELECT sum(n) FROM data' }, 'a.xlsx')).toEqual(expected);
});
