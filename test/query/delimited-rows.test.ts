// Which rows of a CSV file are its table. The file settles that, or the query asks and each choice gives its answer.
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { flat, openOutcomes } from './delimited-outcomes.ts';

const { ask, data, outcome, outcomeOf } = await openOutcomes();
const SUM = { sql: 'SELECT sum(n) FROM data' };
const COUNT = { sql: 'SELECT count(*) FROM data' };
const MANY = 'a,x,1\n'.repeat(5000);

test.each([
  ['Redshift', 'n|v|c\n1|a\\|b|5\n2|x\\\ny|6\n', '1|a|b|5 / 2|x\ny|6'],
  ['Redshift, with a line end in the last column', 'n|v\n1|x\\\ny\n2|z\n', '1|x\ny / 2|z'],
  ['MySQL', '1,"a\\"b\\\nc",\\N\n2,"d\\\\",5\n', '1|a"b\nc|∅ / 2|d\\|5'],
  ['Spark', 'n,v,p\n1,"a\\", b",C:\\temp\n2,"5\\"",x\n', '1|a", b|C:\\temp / 2|5"|x'],
  ['Hive', 'Ann\x01a\\tb\nBob\x01\\N\n', 'Ann|a\\tb / Bob|∅'],
  ['pandas, with one column', 'v\na\n""\nb\n', 'a / ∅ / b'],
  ['an export of one row', '1001,Ann,12.50\n', '1001|Ann|12.5'],
  ['an export whose first row has a gap', 'Ann,,Oslo\nBob,5,Oslo\n', 'Ann|∅|Oslo / Bob|5|Oslo'],
  ['Markdown', '| v | n |\n|---|---|\n| a | 1 |\n', 'a|1'],
  ["MySQL's shell", '+---+---+\n| v | n |\n+---+---+\n| a | 1 |\n| b | 2 |\n+---+---+\n', 'a|1 / b|2'],
  ['NumPy', 'v,n\na,1.250000000000000111e+00\n', 'a|1.25'],
  ["Excel's accounting format", 'v,n\na," $1,234.50 "\nb," $-   "\nc," $(4.50)"\n', 'a|1234.5 / b|0 / c|-4.5'],
  ['a clock', 'n,t\n1,9:30:00\n2,2:05 PM\n3,00:00:01.5\n', '1|09:30:00 / 2|14:05:00 / 3|00:00:01.5'],
  ['a properly quoted TSV', 'n\tv\tc\n1\t"a\tb\nc ""d"""\t5\n2\t"e\nf"\t6\n', '1|a\tb\nc "d"|5 / 2|e\nf|6'],
  ['an address of two lines', 'n,v\n1,"Main St\nOslo, Norway"\n', '1|Main St\nOslo, Norway'],
  ['Windows paths', 'n\tp\tc\n1\tC:\\temp\\new\\\t5\n2\t\\\\nas\\bin\t6\n', '1|C:\\temp\\new\\|5 / 2|\\\\nas\\bin|6'],
  ['quoted Windows paths', 'n,p,c\n1,"C:\\a, b\\",5\n2,"D:\\",6\n', '1|C:\\a, b\\|5 / 2|D:\\|6'],
  ['a numbered list', 'n,v,c\n1,a,5\n2,b,6\n3,,\n', '1|a|5 / 2|b|6 / 3|∅|∅'],
  ['a person called Max', 'v,n\nAnn,1\nBo,5\nMax,5\n', 'Ann|1 / Bo|5 / Max|5'],
  ['Namibia', 'n,v\n1,NA\n2,DE\n', '1|NA / 2|DE'],
  ['gaps beside numbers that happen to add up', 'v,n\na,1\nb,1\n,2\nc,7\n,4\n', 'a|1 / b|1 / ∅|2 / c|7 / ∅|4'],
  ['a laboratory', 'a,b\nND,ND\n1,2\n3,4\n', 'ND|ND / 1|2 / 3|4'],
  ['stray quotes among tabs', 'n\tv\n1\t"Oak\n2\t27"\n', '1|"Oak / 2|27"'],
  ['a Postgres dump', 'n\tv\n1\ta\\tb\\\\\n2\t\\N\n', '1|a\tb\\ / 2|∅'],
  ["R's row names", '"v" "n"\n"a" "x y" 5\n"b" "z" 6\n', 'a|x y|5 / b|z|6'],
  ['spaces', 'x y z\n1 2.5 a\n4 5 b\n', '1|2.5|a / 4|5|b'],
  ['columns lined up with spaces', '  id   kg\n   1  2.5\n  14   50\n', '1|2.5 / 14|50'],
  ['spaces, with an empty cell', 'x y z\n1  3\n4 5 6\n', '1|∅|3 / 4|5|6'],
  ['spaces and decimal commas', 'x y z\n1,5 2,5 3\n4,5 5 6\n', '1.5|2.5|3 / 4.5|5|6'],
  [
    'a comma and a space',
    'name, city, n\nAnn Lee, "Rome, Italy", 1\nBo Ek, Oslo, 2\n',
    'Ann Lee|Rome, Italy|1 / Bo Ek|Oslo|2',
  ],
  ['single quotes', "'v','n'\n'a, b',1\n'it''s',2\n", "a, b|1 / it's|2"],
  ['apostrophes', "v,n\n't Hooft,1\nO'Neil,2\n", "'t Hooft|1 / O'Neil|2"],
  ['names with spaces in one column', 'full name\nAnn Lee\nBo Ek\n', 'Ann Lee / Bo Ek'],
  ['decimal commas and no header', '1,5;2,5\n3,5;4\n', '1.5|2.5 / 3.5|4'],
  ['a quoted empty string beside bare NULL', '"n","v"\n"1",""\n"2",\n"3","x"\n', '1| / 2|∅ / 3|x'],
  ['quotes around every cell, empty or not', '"n","v"\n"1",""\n"2","x"\n', '1|∅ / 2|x'],
  ['empty cells left off the end', 'v,n,w\na,1\nb,2,x\n', 'a|1|∅ / b|2|x'],
  ['an empty line after each row', 'v,n\r\r\na,1\r\r\nb,2\r\r\nc,3\r\r\nd,9\r\r\n', 'a|1 / b|2 / c|3 / d|9'],
  ['files joined with their BOMs', '\ufeffv,n\na,1\n\ufeffv,n\nb,2\n', 'a|1 / b|2'],
  ["pandas' index over text", ',v\n0,a\n1,b\n', '0|a / 1|b'],
  ["pandas' numbered columns", ',0,1\n0,5,7\n1,6,9\n', '0|5|7 / 1|6|9'],
  ['years as names', 'land,2025,2026\nse,5,7\nno,6,9\n', 'se|5|7 / no|6|9'],
  ['names over text', 'Name,City\nAnn,Boston\nBob,Denver\n', 'Ann|Boston / Bob|Denver'],
  [
    'a sparse first row',
    'day,name,n\n,Ann,\n2026-01-02,Bo,3\n2026-01-03,Cy,7\n',
    '∅|Ann|∅ / 2026-01-02|Bo|3 / 2026-01-03|Cy|7',
  ],
  ['a last row with one value', 'name,n\nBo Ek,1\nAnn Lee,\n', 'Bo Ek|1 / Ann Lee|∅'],
])('%s: the table is read as it was meant, with no question', async (_, content, rows) => {
  expect(await outcome(content)).toBe(rows);
});

test.each([
  ['protected codes', 'v,n\n="012",1\n"=""5""",2\n', '012|1 / 5|2', '="012"|1 / ="5"|2'],
  ['protected formulas', "v,n\n'=1+1,1\n'tis,2\n", "=1+1|1 / 'tis|2", "'=1+1|1 / 'tis|2"],
  ['a total', 'v,n\na,1\nb,2\nTotal,3\n', 'a|1 / b|2', 'a|1 / b|2 / Total|3'],
  ['units', 'v,n\n,kg\na,1\n', 'a|1', '∅|kg / a|1'],
  ['a rule under the header', 'v,n\n----,-\na,1\n', 'a|1', '----|- / a|1'],
  ['empty cells', 'v,n\na,1\n,\nb,2\n,\n', 'a|1 / b|2', 'a|1 / ∅|∅ / b|2 / ∅|∅'],
  ['empty lines in one column', 'n\n1\n\n2\n', '1 / 2', '1 / ∅ / 2'],
  ['spaces', 'v,n\n a ,1\n', 'a|1', ' a |1'],
  ['\\N', 'n,v\n1,\\N\n2,x\n', '1|∅ / 2|x', '1|\\N / 2|x'],
  ['comments and remarks', 'v,n\na,1\n# b\nc,2\n\nBy: Ann\n', 'a|1 / c|2', 'a|1 / # b|∅ / c|2 / By: Ann|∅'],
  ['details below the table', 'v,n\na,1\nc,7\n\nRows:,2\n', 'a|1 / c|7', 'a|1 / c|7 / Rows:|2'],
])('as_written undoes the reading of %s', async (_, content, read, written) => {
  expect([await outcome(content), await outcome(content, { as_written: true })]).toEqual([read, written]);
});

test.each([
  ['rows inside quotes', 'n,v\n1,"Oak\n2,27"\n', ['1|Oak\n2,27', '1|"Oak / 2|27"']],
  ['quotes beside inches', 'n\tv\n1\t"Up"\n2\t27"\n', ['1|Up / 2|27"', '1|"Up" / 2|27"']],
  ['what may be escapes', 'n\tv\n1\ta\\nb\n', ['1|a\\nb', '1|a\nb']],
  ['two delimiters', 'id;name,city\nx;y,z\n', ['x|y,z', 'x;y|z']],
  ['one space before a number', 'x y\na 1\nb 2\n', ['a|1 / b|2', 'a 1 / b 2']],
  ['a first row with a gap', 'Ann,,Oslo\nBob,5,Rome\n', ['Bob|5|Rome', 'Ann|∅|Oslo / Bob|5|Rome']],
  ['a first row spelt like the rest', 'Ann,Oslo\nBob,Rome\n', ['Bob|Rome', 'Ann|Oslo / Bob|Rome']],
  ['a first row with a word and a number', 'Ann,open,4\nBob,5,7\n', ['Bob|5|7', 'Ann|open|4 / Bob|5|7']],
  ['an unquoted delimiter', 'v,n\na,1,5\nb,2\n', ['a|1|5 / b|2|∅', 'b|2|∅']],
  ['a cell missing in the middle', 'v,w,n\na,x,1\nb,2\nc,y,5\n', ['a|x|1 / b|2|∅ / c|y|5', 'a|x|1 / c|y|5']],
  ['an end in the middle of a row', 'v,n,m\na,1,2\nb,3', ['a|1|2 / b|3|∅', 'a|1|2']],
  ['an end inside quotes', 'n,v\n1,"x"\n2,"un', ['1|x / 2|"un', '1|x']],
  ['a remark directly below', 'v,n\na,1\nMade by the till\n', ['a|1 / Made by the till|∅', 'a|1']],
  ['the heading of a section', 'v,n\na,1\n\nSouth,\nb,5\n', ['a|1 / South|∅ / b|5', 'a|1 / b|5']],
])('%s is a question', async (_, content, choices) => {
  expect(await outcome(content)).toEqual(choices);
});

test.each([
  ['id,age,score\nResponse,Your age,Your score\n{id},{age},{score}\n1,33,4\n2,41,9\n3,28,7\n', '3'],
  [
    'Price,Close,Volume\nTicker,AAPL,AAPL\nDate,,\n2026-01-02,33.5,400\n2026-01-05,41.5,900\n2026-01-06,28.5,700\n',
    '3',
  ],
])('the further header rows of %j are not counted unasked', async (text, count) => {
  expect([await outcome(text, { sql: 'SELECT count(*) FROM data' })].flat().at(-1)).toBe(count);
});

describe('totals', () => {
  test.each([
    ['subtotals and a grand total', 'v,n\na,1\nb,2\nNorth Total,3\nc,4\nSouth Total,4\nGrand Total,7\n', 7],
    [
      'three levels',
      'v,n\na,1\nb,4\nTotal A,5\nc,2\nd,7\nTotal B,9\nEU Total,14\ne,6\nf,2\nTotal C,8\nUS Total,8\nTotal,22\n',
      22,
    ],
    ['a group without its subtotal', 'v,n\na,8\nb,2\nc,3\nB Total,5\nTotal,13\n', 13],
    ['a subtotal and more rows', 'v,n\na,1\nb,4\nSubtotal,5\nc,9\n', 14],
    ['a summary', 'v,n\na,1\nb,3\n\nTotal,4\nAverage,2\nMax,3\n', 4],
    ['an average before the total', 'v,n\na,1\nb,3\nc,8\nAverage,4\nTotal,12\n', 12],
    ['a total on top', 'v,n\nTotal,3\na,1\nb,2\n', 3],
    ['a sum among the data', 'v,n\na,1\nb,2\nc,3\nd,4\nTotal,10\n', 10],
    ['a firm called Total', 'v,n\na,1\nTotal Energies,7\nb,3\nTotal,11\n', 11],
    ['a label in a column of numbers', 'id,n\n1,5\n2,6\nTotal,11\n', 11],
    ['German numbers', 'v;n\na;1.200,50\nb;7\nGesamtsumme;1.207,50\n', 1207.5],
    ['currencies and brackets', 'v,n\na,"$1,200.00"\nb,($200.00)\nTOTAL:,"$1,000.00"\n', 1000],
    ['Estonian', 'v,n\na,10\nb,20\nKokku,30\n', 30],
    ['Greek', 'v,n\na,10\nb,20\nΣύνολο,30\n', 30],
    ['all of a kind', 'v,n\na,11\nb,33\nAll reps,44\n', 44],
    ['one row', 'v,n\na,5\nTotal,5\n', 5],
    ['Japanese', 'v,n\na,1\nb,4\n合計,5\n', 5],
    ['a place far into the file', `v,w,n\n${MANY}Subtotal,x,5000\n${MANY}`, 10_000],
  ])('that are labelled and add up are left out, with %s', async (_, content, sum) => {
    expect(await outcome(content, SUM)).toBe(String(sum));
  });

  test.each([
    ['no label', 'v,n\na,10\nb,20\n,30\n', 60, 30],
    ['unknown words', 'v,n\na,10\nb,20\nc,5\nGuztira,35\n', 70, 35],
    ['unknown subtotals', 'v,n\na,10\nb,20\nA guztira,30\nc,5\nd,7\nB guztira,12\ne,1\n', 85, 43],
    ['unknown words far down', `v,w,n\n${MANY}Guztira,x,5000\n${MANY}`, 15_000, 10_000],
    ['subtotals with no label', 'v,w,n\na,x,1\na,y,2\na,,3\nb,x,4\nb,,4\n,,7\n', 21, 7],
    ['a name on top', 'v,n\nWorld,357\na,120\nb,200\nc,37\n', 714, 357],
    ['subtotals above their rows', 'v,n\nNorth,30\na,10\nb,20\nSouth,12\nc,5\nd,7\nGrand Total,42\n', 126, 42],
    ['a total that is out of date', 'v,n\na,100\nb,201\nTotal,300\n', 601, 301],
    ['a name in the middle', 'v,n\na,11\nWorld,83\nb,27\nc,45\n', 166, 83],
    ['a label that was sorted in', 'v,n\na,10\nb,20\nTotal,70\nz,40\n', 140, 70],
    ['a grand total that does not add up', 'v,n\na,10\nb,25\nGrand Total,500\n', 535, 35],
    ['a label that is set off', 'v,w,n\na,x,1\nb,y,3\nTotal,,9\n', 13, 4],
    ['an unknown row below the total', 'v,n\na,1\nb,3\nTotal,4\nTarget,20\n', 24, 4],
  ])('are a question with %s', async (_, content, kept, skipped) => {
    expect(await outcome(content, SUM)).toEqual([String(kept), String(skipped)]);
  });

  test.each([
    'v,n\nShell,100\nEni,70\nTotal,250\n',
    'v,n\nAnn,10\nBob,20\nCy,30\nDi,60\n',
    'id,v,n\n1,North Sea,5\n2,Atlas,5\n3,Total,7\n',
    'v,n,rank\nNorth Sea,5,1\nAtlas,5,2\nTotal Energies,7,3\n',
    'v,n\na,1\nb,5\n\nc,2\nd,7\n\ne,3\n',
    `v,n\n${Array.from({ length: 30 }, (_, power) => `p,${2 ** power}\n`).join('')}`,
  ])('are not seen in %j', async (content) => {
    expect(await outcome(content, COUNT)).toBe(String(content.trim().split(/\n+/).length - 1));
  });

  test.each(['v,n\na,1:30\nb,2:45\nTotal,4:15\n', 'v,n\na,0\nb,0\nTotal,0\n'])('are found in %j', async (content) => {
    expect(await outcome(content, COUNT)).toBe('2');
  });

  test('are a question below a withheld value, and so is the last line of a page', async () => {
    expect(await outcome('v,n\na,30\nb,<5\nc,21\nTotal,54\n', COUNT)).toEqual(['4', '3']);
    expect(await outcome('v,n\na,11\nb,23\nPage 1 of 2,\nv,n\nc,7\n', COUNT)).toEqual(['4', '3']);
  });

  test('are not found by chance in plain files', async () => {
    const ranges = [
      [0, 2],
      [1, 5],
      [1, 100],
      [-50, 50],
      [-99_999, 99_999],
    ];
    const samples = ranges.map(([min, max]) =>
      fc.sample(
        fc.noBias(
          fc.array(fc.tuple(...Array(3).fill(fc.integer({ min, max }))), { minLength: 8, maxLength: 400, size: 'max' }),
        ),
        { seed: 25, numRuns: 40 },
      ),
    );
    const tables = (await Promise.all(samples)).flat();
    const textOf = (rows) => `id,kind,a,b,c\n${rows.map((row, id) => `${id + 1},k${row[0] & 1},${row}\n`).join('')}`;
    await data.putAll(Object.fromEntries(tables.map((rows, index) => [`chance/${index}.csv`, textOf(rows)])));
    expect(await outcomeOf({ prefix: 'chance/', ...COUNT })).toBe(String(tables.flat().length));
  });
});

describe('a second table', () => {
  const TWO = 'item,cost\ndesk,10\nlamp,20\n\nStaff\nperson,age,floor\nAnn,40,1\nBob,50,2\nCy,35,2\n';

  test('is read by a statement that fits only it, and is a question for one that fits both', async () => {
    expect(await outcome(TWO, { sql: 'SELECT sum(cost), count(*) FROM data' })).toBe('30|2');
    expect(await outcome(TWO, { sql: 'SELECT sum(age) FROM data' })).toBe('125');
    expect(await outcome(TWO, COUNT)).toEqual(['2', '3']);
    expect(await outcome(TWO, { ...COUNT, last_row: 2 })).toBe('1');
  });

  test.each([
    ['has only text', 'name,city\nAnn,Oslo\nBob,Rome\n\ncode,label\nx,Ex\n'],
    ['follows with no empty row', 'name,n\nAnn,1\nBob,5\nperson,age\nCy,40\n'],
  ])('is seen when it %s', async (_, content) => {
    expect(await outcome(content, COUNT)).toEqual(['2', '1', '4']);
  });

  test('with the same header may also go on the first', async () => {
    expect(await outcome('v,n\na,1\nb,4\n\nv,n\na,10\nb,40\n', SUM)).toEqual(['5', '50', '55']);
  });

  test('of one file does not cut the others short', async () => {
    await data.putAll({ 'two/a.csv': TWO, 'two/b.csv': `item,cost\n${'pen,1\n'.repeat(20)}` });
    expect(await outcomeOf({ prefix: 'two/', sql: 'SELECT sum(cost) FROM data', last_row: -1 })).toBe('50');
  });
});

test('a row is treated the same at line 10 as at line 10,000, under any statement', async () => {
  const odd = fc.constantFrom(
    (sum) => `Subtotal,x,${sum}\n`,
    (sum) => `Guztira,x,${sum}\n`,
    (sum) => `"Total","","${sum}"\r\n`,
    () => 'Total Energies,x,77\n',
    () => '"v","w",n\n',
    () => ' b , y ,7\n',
    () => 'b,"y\nz",7\n',
    () => 'b,"",7\nb,,7\nb,\\N,7\n',
    () => 'b,5" nail,7\r',
    () => 'b\\,c,y,7\n',
    () => '="007",y,7\n',
    () => 'b,y,7,8\n',
    () => 'b,7\n',
    () => '# note\n,,\n',
    () => '\nteam,lead,n\nb,y,7\n',
  );
  const filler = (count) => 'a,x,2\n'.repeat(count);
  const property = fc.asyncProperty(odd, async (make) => {
    const [near, far] = await Promise.all(
      [8, 9998].map(async (count) => {
        const content = `v,w,n\n${filler(count)}${make(2 * count)}${filler(2)}`;
        const listed = await outcome(content, { sql: `SELECT COLUMNS(*)::VARCHAR FROM data OFFSET ${count}` });
        const counted = await outcome(content, { sql: `SELECT count(*) FROM (FROM data OFFSET ${count})` });
        const lengths = [listed].flat().map((rows) => String(rows === '' ? 0 : rows.split(' / ').length));
        expect(new Set([counted].flat())).toEqual(new Set(lengths));
        return JSON.stringify(listed).replaceAll(`|${2 * count}`, '|SUM');
      }),
    );
    expect(far).toBe(near);
  });
  await fc.assert(property, { seed: 24, numRuns: 12, endOnFailure: true });
});

test('a part that cannot show whether it has a header follows the others', async () => {
  await data.putAll({
    'none/0': 'Ann,,Oslo\n',
    'none/1': 'Bob,5,Rome\nCy,7,Lima\n',
    'split/0': 'name,n\nAnn,1\n',
    'split/1': 'Bob,2\nCy,4\n',
    'months/0': 'shop,2026-01\nnorth,5\n',
    'months/1': 'shop,2026-01\n',
  });
  expect(await outcomeOf({ prefix: 'none/' })).toBe('Ann|∅|Oslo / Bob|5|Rome / Cy|7|Lima');
  expect(await outcomeOf({ prefix: 'split/', ...SUM })).toBe('7');
  expect(await outcomeOf({ prefix: 'months/' })).toBe('north|5');
});

test('a call without sql keeps the rows that are in doubt', async () => {
  expect(flat(await ask('v,n\na,10\nb,20\n,30\n'))).toBe('a|10 / b|20 / ∅|30');
});

describe('files that are long enough to be parsed once', () => {
  const LONG = 40_000;

  test("still take the order of a date from a column that the statement doesn't read", async () => {
    const content = `ordered,shipped,n\n${'01/03/2026,02/03/2026,1\n'.repeat(LONG)}01/03/2026,25/03/2026,1\n`;
    expect(await outcome(content, { sql: 'SELECT max(ordered), sum(n) FROM data' })).toBe(`2026-03-01|${LONG + 1}`);
  });

  test('keep their order, their folders and their own number formats, and lose their totals', async () => {
    const file = (name, amount, total) =>
      `name;note;amount\n${`${name};some words;${amount}\n`.repeat(LONG)}Total;;${total}\n`;
    await data.putAll({
      'long/site=a/0.csv': file('Ann', '1,5', 1.5 * LONG),
      'long/site=b/0.csv': file('Bo', '2.25', 2.25 * LONG),
    });
    const ask = (sql) => outcomeOf({ prefix: 'long/', sql });
    expect(await ask('SELECT site, _key, sum(amount) FROM data GROUP BY ALL ORDER BY 1')).toBe(
      'a|long/site=a/0.csv|60000 / b|long/site=b/0.csv|90000',
    );
    expect(await ask(`SELECT name FROM data LIMIT 2 OFFSET ${LONG - 1}`)).toBe('Ann / Bo');
    expect(await ask("SELECT count(name) FROM data WHERE site = 'b'")).toBe(`${LONG}`);
  });
});

test.each([2, 3000])('rows below the header in another order are read by it, after %i rows', async (count) => {
  const first = 'a,"",7,x\n'.repeat(count);
  const text = `k,note,n,kind\n${first}kind,n,k,note\ny,50,b,\ny,61,b,""\nk,note,n,kind\nc,,400,z\n`;
  const sql = 'SELECT k, kind, sum(n), count(note) FROM data GROUP BY ALL ORDER BY ALL';
  expect(await outcome(text, { sql })).toBe(`a|x|${7 * count}|${count} / b|y|111|1 / c|z|400|0`);
});

test('so are rows of only text, and those of a second table that is chosen to be one with the first', async () => {
  const sql = "SELECT string_agg(town, '' ORDER BY town) FROM data";
  const rows = 'name,town\nAnn,Oslo\nBo,Rome\n';
  expect(await outcome('a,b\nx,y\nb,a\ny,z\n', { header_row: 1 })).toBe('x|y / b|a / y|z');
  expect(await outcome(`${rows}town,name\nBern,Cy\n`, { sql })).toBe('BernOsloRome');
  expect(await outcome(`${rows}\ntown,name\nBern,Cy\n`, { sql })).toEqual(['OsloRome', 'Bern', 'BernOsloRome']);
});
