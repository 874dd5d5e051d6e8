// Rows that have the table's columns and are no data, and the plain tables that are most like them.
import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const COUNT = { sql: 'SELECT count(*) FROM data' };
const SUM = { sql: 'SELECT sum(n) FROM data' };
const ITEMS = 'item,size,n\ntea,S,12\ncup,M,31\npot,L,7\n';
const MANY = Array.from({ length: 300 }, (_, at) => `item${at},S,${100 + at}\n`).join('');

test.each([
  ['formulas that were filled down', `${ITEMS},,0\n,,$0.00\n`, 2],
  ['those far down', `${ITEMS}${MANY},,0\n,#N/A,0\n`, 2, 303],
  ['those above the total', `${ITEMS},,0\n,,0\nTotal,,50\n`, 2],
  ['lines that repeat a running balance', `${ITEMS},,7\n,,7\n,,7\n`, 3],
  ['lines with ids ready', 'id,name,n\n1,a,10\n2,b,25\n3,c,7\n4,,0\n5,,0\n6,,0\n', 3],
  ['formulas in the first column', 'n,item,size\n12,tea,S\n31,cup,M\n7,pot,L\n0,,\n', 1],
  ['checkboxes', 'task,owner,done\nA,Ann,TRUE\nB,Bob,FALSE\nC,Cy,TRUE\n,,FALSE\n', 1],
  ['lines that are only numbered', 'No,name,n\n1,a,10\n2,b,25\n3,c,7\n4,,\n5,,\n', 2],
  ['headings beside indented rows', ',day,n\nAmy,,\n,2026-01-15,100\n,2026-01-17,45\nBob,,\n,2026-01-20,70\n', 2],
  ['page numbers', 'item,size,n\ntea,S,12\nPage 1 of 2,,\ncup,M,31\npot,L,7\n', 1],
  ['a detail below', `${ITEMS}Generated on:,2026-01-15,\n`, 1],
  ['a remark with a number', `${ITEMS}Showing top 3 results,,\n`, 1],
  ['tags below the header', ITEMS.replace('\n', '\n#item,#size,#value\n'), 1],
  [
    'answers below the questions',
    'id,day,Which?,\n,,Tea,Jam\n11,2026-01-01,Tea,\n12,2026-01-02,,Jam\n15,2026-01-02,Tea,\n',
    1,
  ],
  ['the points of a gradebook', 'who,id,n,final\nPoints,,10,(read only)\nAnn,4,8,80\nBo,9,6,60\nCy,2,7,70\n', 1],
  ['words for no rows', 'item,n\nNo data available\n', 1, 0],
])('%s are a question', async (_, content, odd, count = 3) => {
  expect(await outcome(content, COUNT)).toEqual([String(count + odd), String(count)]);
});

test.each([
  ['records with only an id', 'id,name,n\n1,a,10\n2,b,25\n3,,\n4,,\n', '4'],
  ['records with only a name', 'name,town,n\nAnn,Rome,4\nBo,,\nCy,Oslo,9\n', '3'],
  ['a record without its key', `${ITEMS},M,0\n`, '4'],
  ['the group without a key', `${ITEMS},0,0\n`, '4'],
  [
    'a first row without its year',
    'year,title,genre\n,Untitled,Drama\n1990,Up,Comedy\n1994,Go,Drama\n2001,It,Comedy\n',
    '4',
  ],
  ['a letter for the first grade', 'grade,teacher,room\nK,Ann,North\n1,Bob,South\n2,Cy,East\n3,Di,West\n', '4'],
  ['a name that starts as a label does', 'name,n\nAnn Lee,10\nDavon Reed,25\nBob Roe,7\n', '3'],
  ['a word for the first amount', 'name,n\nAnn,refused\nBo,4\nCy,19\nDi,7\n', '4'],
  ['a comma after one full row', 'id,name,note\n1,Ann,\n2,Bob,hi,\n3,Cy,x\n', '3'],
  ["psql's count below one column", 'email\na@x.org\nb@x.org\n(2 rows)\n', '2'],
])('%s are no question', async (_, content, count) => {
  expect(await outcome(content, COUNT)).toBe(count);
});

test.each([
  ['balances', 'text,n\nOpening Balance,1000\nPay,500\nFuel,-30\nFood,-100\nClosing Balance,1370\n', ['2740', '370']],
  [
    'a balance of another name',
    'text,n\nPrevious Balance,1000\nPay,500\nFuel,-30\nFood,-100\nNew Balance,1370\n',
    ['2740', '370'],
  ],
  ['a part of the row above', 'kind,n\nEnergy,100\n  of which: gas,40\nFood,75\nOther,9\n', ['224', '184']],
  ['a total above only the largest rows', 'video,n\nTotal,2500\na,1200\nb,800\nc,300\n', ['4800', '2300']],
  ['an account that is called like a balance', 'account,n\nOpening Balance Equity,100\nCash,35\nRent,9\n', '144'],
  ['a stray comma before an empty last cell', 'name,n,note\nAnn,100,\nBob,1,200,\nCy,50,x\n', ['151', '150']],
])('the sum with %s', async (_, content, expected) => {
  expect(await outcome(content, SUM)).toEqual(expected);
});

test("an order's status may hold for all its items, and its total counts once", async () => {
  const content = 'order,status,total,n\n#1,paid,30,1\n#1,,,2\n#2,refunded,15,1\n#3,paid,25,1\n#3,,,1\n';
  const sql = "SELECT sum(n), sum(total) FROM data WHERE status = 'paid'";
  expect(await outcome(content, { sql })).toEqual(['2|55', '5|55']);
  expect(await outcome(content, SUM)).toBe('6');
});

test('rows in UTF-8 and in Latin-1 are a question', async () => {
  const content = Buffer.concat([Buffer.from('city,n\nZürich,1\nBern,4\n'), Buffer.from('Zürich,2\n', 'latin1')]);
  expect(await outcome(content, { sql: `${SUM.sql} WHERE city = 'Zürich'` })).toEqual(['2', '1']);
});

test.each([
  ['pages', '[{"page":1,"results":[{"n":1},{"n":2}]},{"page":2,"results":[{"n":4}]}]', ['2', '3']],
  ['pages on lines', '{"items":[{"n":1},{"n":2}],"nextToken":"x"}\n{"items":[{"n":4}]}\n', ['2', '3']],
  ['pages with links', '{"data":[{"n":1},{"n":2}],"links":{"next":"x"}}\n{"data":[{"n":4}]}\n', ['2', '3']],
  ['lists in a list', '[[{"n":1},{"n":2}],[{"n":4}]]', ['2', '3']],
  ['a list after its details', '[{"total":3},[{"n":1},{"n":2},{"n":4}]]', ['2', '3']],
  ['a list for each column', '{"place":"x","hourly":{"hour":[7,8,9],"n":[1,2,4]}}', ['1', '3']],
  ["pandas' default", '{"id":{"0":7,"1":8,"2":9},"n":{"0":1,"1":2,"2":4}}', ['1', '3', '2']],
  ['a bulk request', '{"index":{"_id":"1"}}\n{"n":3}\n{"index":{}}\n{"n":4}\n', ['4', '2']],
])('JSON with %s is asked about only where both readings fit', async (_, content, counts) => {
  expect(await outcome(content, COUNT, 'a.json')).toEqual(counts);
  expect(await outcome(content, SUM, 'a.json')).toBe('7');
});

test('the lists of records that are no pages are fields', async () => {
  const content = '[{"page":1,"user":"a","items":[{"n":1},{"n":2}]},{"page":2,"user":"b","items":[{"n":4}]}]';
  expect(await outcome(content, COUNT, 'a.json')).toBe('2');
});

test("a flag in each group's first row is that row's alone", async () => {
  const content = 'firm,contact,main\nAcme,Ann,x\nAcme,Bob,\nFoo,Cy,x\nFoo,Di,\n';
  expect(await outcome(content, { sql: 'SELECT count(main) FROM data' })).toBe('2');
});

test('a folder of rejected records is a question', async () => {
  await data.put('loads/jan.csv', ITEMS);
  await data.put('loads/errors/part.csv', 'item,size,n\njar,?,99\n');
  expect(await outcomeOf({ prefix: 'loads/', ...SUM })).toEqual(['50', '149']);
  expect(await outcomeOf({ prefix: 'loads/errors/', ...SUM })).toBe('99');
});

test('a file that is called combined is a question, however few its rows', async () => {
  await data.put('months/jan.csv', 'item,n\ntea,3\n');
  await data.put('months/feb.csv', 'item,n\ncup,4\n');
  await data.put('months/combined.csv', 'item,n\ntea,3\ncup,4\n');
  expect(await outcomeOf({ prefix: 'months/', ...SUM })).toEqual(['7', '14']);
});

test('JSON by columns has a limit', async () => {
  const column = `[${Array(1_000_001).fill(1).join()}]`;
  const args = { ...COUNT, member: '[columns]' };
  expect(await outcome(`{"a":${column},"b":${column}}`, args, 'a.json')).toMatch(/^EntityTooLarge: .* by columns/);
});

test.each([
  ['Date         Debit   Credit', '2026-03-01   45.20', '2026-03-02          2100.00', '2026-03-03  900.00'],
  [
    'Date        Debit   Credit',
    ...Array(500).fill('2026-03-01  0       0'),
    '2026-03-02          2100',
    '2026-03-03  945.2',
  ],
  ['Date        Debit  Credit', '2026-03-01  45.20  0', '2026-03-02         2100', '2026-03-03  900    0'],
])('among columns that are lined up with spaces, a blank cell moves no value: %#', async (...lines) => {
  const sql = 'SELECT sum(Debit), sum(Credit) FROM data';
  expect(await outcome(`${lines.join('\n')}\n`, { sql }, 'a.txt')).toBe('945.2|2100');
});

test('a value that a long one has pushed under another name stays in its turn', async () => {
  const text = 'n  a  b  c\n1  2  3  4\n1000  7\n3  5  3  4\n';
  expect(await outcome(text, { sql: 'SELECT sum(a), sum(b) FROM data' }, 'a.txt')).toBe('14|6');
});
