// Tables as statistics programs write them: columns named by numbers, spaces between cells, and very small values.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const lines = (text) => `${text.replaceAll(' / ', '\n')}\n`;
const select = (list) => ({ sql: `SELECT ${list} FROM data` });

test.each([
  ['size,36,38,42 / shirt,7,3,5 / Wool coat,,2,1', ['2', '3']],
  ['treated,0,1 / drug,250,109 / control,,182', ['2', '3']],
  ['dose,0.5,1,2 / OJ,10,10,10 / VC,10,10,10', ['2', '3']],
  ['side,0,1,2,4,6,8,14 / left,10,3,3,55,46,37,36 / right,10,3,3,55,46,37,36', ['2', '3']],
  [',16.5,16.75,17.25 / 71,0,4,1 / 70,3,2,0', '2'],
  [',0 / 1821,269 / 1822,321', '2'],
  ['ann,1,2 / bob,3,4 / eve,5,6', '3'],
  ['tea,12,40 / milk,31,9 / rice,18,7', '3'],
  ['north,1,20,300 / north,7,4,2 / South,9,,1', '3'],
])('%s has %j rows', async (text, expected) => {
  expect(await outcome(lines(text), select('count(*)'))).toEqual(expected);
});

test('a statement that names a column by its number has chosen the header', async () => {
  expect(await outcome(lines('size,36,38,42 / shirt,7,3,5 / Wool coat,,2,1'), select('sum("38")'))).toBe('5');
});

test.each([
  'state code region n / Alaska AK West 19 / "New Mexico" NM West 23 / Ohio OH "North Central" 0',
  'id n width depth / 1 19 155 179 / 2 23 149 201',
  'id town year n / 1 114 1979 19.0 / 2 114 1980 23.0',
])('spaces part the cells of %s', async (text) => {
  expect(await outcome(lines(text), select('sum(n)'), 'a.txt')).toBe('42');
});

test('lines inside a quoted answer are no rows where the header has quotes too', async () => {
  const text = '"n","why"\n"1","Two reasons:\n\nA: it is low, I think\nB: it is odd, too"\n"2","None"\n';
  expect(await outcome(text, select('count(*)'))).toBe('2');
});

test.each([
  ['p / 0.5 / 2.2e-308 / 4e-312', 'p', '0.5 / 2.2e-308 / 4e-312'],
  ['p / 999999999999998592 / 3.5e-12', 'min(p)', '3.5e-12'],
])('%s are doubles', async (text, list, expected) => {
  expect(await outcome(lines(text), select(list))).toBe(expected);
});

test.each(['0.123456789012345678901', '1234567890123456789'])('%s keeps its digits beside 1E-18', async (value) => {
  expect(await outcome(lines(`p / ${value} / 1E-18`), select('p'))).toBe(`${value} / 1E-18`);
});

test('between tabs, a point before three digits is a question unless another value shows what it is', async () => {
  expect(await outcome('k\tn\na\t150\nb\t1.023\n', select('sum(n)'))).toEqual(['151.023', '1173']);
  expect(await outcome('k\tn\tshare\na\t150\t0.5\nb\t1.023\t0.25\n', select('sum(n)'))).toBe('151.023');
});
