// Workbooks and the tables of web pages. workbooks/write.py wrote the files.
import { readFileSync } from 'node:fs';
import * as zip from '@zip.js/zip.js/lib/zip-core-native.js';
import { describe, expect, test } from 'vitest';
import { zipFile } from '../../cli/samples/files/archives.ts';
import { sheetRows, xlsxFile } from '../../cli/samples/files/office.ts';
import { flat, openOutcomes } from './delimited-outcomes.ts';

const { agent, ask, data, fails, outcome, outcomeOf, query, stored } = await openOutcomes();
const file = (name) => readFileSync(new URL(`workbooks/${name}`, import.meta.url));
const from = (name, sheet, select) => outcome(file(name), { sheet, sql: `SELECT ${select} FROM data` }, name);

async function textOf(name, sheet) {
  const { content } = await agent.raw('s3_read_object', {
    bucket: data.name,
    key: await stored(file(name), name),
    member: sheet,
  });
  return content.at(-1).text;
}

describe.each(['csv', 'xlsx', 'ods', 'html'])("pandas' header rows and margins are no data in %s", (ending) => {
  test.each([
    ['pivot', 'region, tea, sum_kg_2025, count_kg_2026', 'EU|a|1|∅ / EU|b|∅|1 / US|a|30|∅ / US|b|∅|1'],
    ['summary', 'region, kg_sum, kg_max', 'EU|3|2 / US|70|40'],
    ['margins', 'region, a, "All"', 'EU|1|3 / US|30|70'],
  ])('%s', async (name, columns, rows) => {
    expect(await from(`${name}.${ending}`, undefined, columns)).toBe(rows);
  });
});

test.each([
  ['xlsxwriter.xlsx', 'Formulas', 'cost', 'qty', '5'],
  ['openpyxl.xlsx', 'Jan', 'double', 'amount', '5'],
  ['xlwt.xls', 'Formulas', 'cost', 'qty', '2'],
])(
  'formulas that %s never calculated have no value, and other columns keep theirs',
  async (name, sheet, formulas, plain, sum) => {
    expect(await from(name, sheet, `sum("${formulas}")`)).toMatch(/^QueryError/);
    expect(await from(name, sheet, `sum(${plain})`)).toBe(sum);
    expect(await outcome(file(name), { sheet, as_written: true }, name)).toMatch(/\|=[AB]2\*/);
  },
);

test('number formats give durations, amounts of one currency, and fractions', async () => {
  const select = 'epoch(max(hours)) / 3600, typeof(max(short)), sum(euros), sum(share)';
  expect(await from('xlsxwriter.xlsx', 'Formats', select)).toBe('120|INTERVAL|2.5|0.6');
  expect(await from('xlsxwriter.xlsx', 'Formats', 'sum(mixed)')).not.toBe('200');
  expect(await from('xlwt.xls', 'Teas', 'max(tea), max(day), epoch(max(steeped)) / 3600')).toBe('Ассам|2026-03-07|30');
});

test.each([
  ['mixed', ['7', '14']],
  ['area', ['7', '14']],
  ['same', '21'],
  ['days', '21'],
  ['scaled', '21'],
  ['share', ['16', '5']],
  ['percent', '21'],
])('the units in the number formats of %s add up to %j', async (column, expected) => {
  for (const name of ['units.xlsx', 'units.xls']) {
    expect(await from(name, undefined, `sum(${column})`)).toEqual(expected);
  }
});

test.each([
  [
    'Instructions',
    [
      ['Step', 'Text'],
      ['one', 'Fill it in'],
    ],
  ],
  ['Sheet1', [['How to use this'], ['Fill it in']]],
])('the first sheet %s may be a cover', async (name, rows) => {
  const Data = sheetRows([
    ['item', 'n'],
    ['tea', 10],
    ['cup', 25],
  ]);
  const workbook = await xlsxFile({ [name]: sheetRows(rows), Data });
  expect(await outcome(workbook, { sql: 'SELECT count(*) FROM data' }, 'a.xlsx')).toEqual(['1', '2']);
  expect(await outcome(workbook, { sql: 'SELECT sum(n) FROM data' }, 'a.xlsx')).toBe('35');
});

test.each([
  ['Two tables', 'sum(amount)', ['31', '300']],
  ['budget', 'sum(amount)', '300'],
  ['Outcome', 'sum(amount)', '31'],
  ["'Two tables'!A8:B9", 'sum(amount)', '100'],
  ['Side by side!D:E', 'count(*)', '1'],
  ['Side by side', 'count(*)', ['3', '3', '1']],
  ['Side by side', 'sum(kg)', '8'],
  ['Remarks', 'sum(due)', ['1005', '105']],
])('sheet %j gives for %s', async (sheet, select, expected) => {
  expect(await from('xlsxwriter.xlsx', sheet, select)).toEqual(expected);
});

test('sheets with one header are a question, and * reads all that are visible', async () => {
  expect(await from('openpyxl.xlsx', undefined, 'sum(amount)')).toEqual(['5', '50', '55']);
  expect(await from('openpyxl.xlsx', '*', 'count(DISTINCT _sheet), first(_sheet)')).toBe('2|Jan');
});

test('workbooks with their sheets in another order are read by one name', async () => {
  const sheets = [
    [
      'Actual',
      sheetRows([
        ['v', 'n'],
        ['a', 1],
      ]),
    ],
    [
      'Plan',
      sheetRows([
        ['w', 'n'],
        ['a', 100],
      ]),
    ],
  ];
  await data.putAll({
    'order/a.xlsx': await xlsxFile(Object.fromEntries(sheets)),
    'order/b.xlsx': await xlsxFile(Object.fromEntries(sheets.toReversed())),
  });
  expect((await outcomeOf({ prefix: 'order/', sql: 'SELECT sum(n) FROM data' })).sort()).toEqual(['2', '200']);
});

test('what a sheet holds beside its cells is shown or marked', async () => {
  const text = await textOf('xlsxwriter.xlsx', 'Remarks');
  for (const shown of [
    '~~b~~,~~900~~',
    /B2.*See credit note 12/,
    /G2.*Draft for review/,
    'https://example.com/a',
    'Internal',
    /picture.*Our logo/,
    /chart.*Due by invoice/,
    /hidden.*D-E/,
    /hidden.*\b4\]/,
  ])
    expect(text).toMatch(shown);
});

test('an ods file has repeated cells, currencies, durations, comments and struck-out rows', async () => {
  expect(await from('odfpy.ods', undefined, 'sum(price), sum(again), epoch(max(steeped)) / 60')).toEqual([
    '12|3|1815',
    '3|3|1815',
  ]);
  expect(await textOf('odfpy.ods')).toMatch(/Sencha,EUR 1.5[^]*~~Assam~~[^]*A2.*From Uji/);
});

test('an xls file that is cut off anywhere is an error', async () => {
  for (const length of [100, 600, 3000, -512, -1])
    await fails('CorruptObject', { key: await stored(file('xlwt.xls').subarray(0, length), 'cut.xls') });
});

test("a page's tables are chosen by name, or by the columns that the statement names", async () => {
  const page = `<!doctype html><table><tr><td><table id=menu><tr><th>link<th>hits<tr><td>Home<td>7</table>
    <table><caption>Teas</caption><tr><th>land<th>kg<tr><td rowspan=2>JP<td>1<script>2</script><tr><td>4&nbsp;</table></table>`;
  expect(await outcome(page, { sql: 'SELECT land, sum(kg) FROM data GROUP BY 1' }, 'a.html')).toBe('JP|5');
  expect(await outcome(page, { sql: 'SELECT count(*) FROM data' }, 'a.html')).toEqual(['1', '2']);
  expect(await outcome(page, { sheet: 'menu' }, 'a.html')).toBe('Home|7');
});

test.each(['hidden', 'style="display: none"'])('a sort key that is %s is no part of its cell', async (hiding) => {
  const row = (tea, key, kg) => `<tr><td>${tea}<td><span ${hiding}><b>${key}</b></span><span>${kg}</span>`;
  const page = `<table><tr><th>tea<th>kg${row('green', 1, 5)}${row('black', 2, 70)}</table>`;
  expect(await outcome(page, { sql: 'SELECT sum(kg) FROM data' }, 'a.html')).toBe('75');
});

describe('a sheet', () => {
  async function workbook(sheets, from = '', to = '') {
    const bytes = new Uint8Array(
      await xlsxFile(Object.fromEntries(Object.entries(sheets).map(([name, rows]) => [name, sheetRows(rows)]))),
    );
    const files = {};
    for (const entry of await new zip.ZipReader(new zip.Uint8ArrayReader(bytes), { useWebWorkers: false }).getEntries())
      files[entry.filename] = (await entry.getData(new zip.TextWriter())).replace(from, to);
    return zipFile(files);
  }
  const merged = (rows, ...ranges) =>
    workbook(
      { One: rows },
      '</sheetData>',
      `$&<mergeCells>${ranges.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</mergeCells>`,
    );
  const read = async (book, args = {}) => ask(await book, { sql: 'FROM data', ...args }, 'book.xlsx');

  test('repeats a label or year that is merged down, but not an amount or a title', async () => {
    const rows = [
      ['Harvest'],
      ['farm', 'year', 'fee', 'crates'],
      ['north', 2026, 90, 1],
      ['', '', '', 2],
      ['south', 2025, 5, 4],
    ];
    const book = merged(rows, 'A1:D1', 'A3:A4', 'B3:B4', 'C3:C4');
    const result = await read(book);
    expect(flat(result)).toBe('north|2026|90|1 / north|2026|∅|2 / south|2025|5|4');
    expect((await read(book, { as_written: true })).rows[1]).toEqual([null, null, null, '2']);
  });

  test.each([
    ['SELECT sum(rate) AS rate FROM data ORDER BY rate', '35'],
    ['SELECT sum(hours) FROM data', '17'],
    ['SELECT max(rate) FROM data', '20'],
    ['SELECT who, rate FROM data', 'Ann|20 / Bob|∅ / Cy|15'],
    ['SELECT sum(hours * rate) FROM data', ['190', '290']],
    ['SELECT count(*) FROM data WHERE rate = 20', ['1', '2']],
    ["SELECT rate FROM data WHERE who = 'Bob'", ['∅', '20']],
    ['SELECT avg(rate) FROM data', ['17.5', '18.333333333333332']],
  ])('a merged number counts once in a sum, and may otherwise be a rate: %s', async (sql, expected) => {
    const rows = [
      ['who', 'rate', 'hours'],
      ['Ann', 20, 2],
      ['Bob', '', 5],
      ['Cy', 15, 10],
    ];
    expect(await outcome(await merged(rows, 'B2:B3'), { sql }, 'book.xlsx')).toEqual(expected);
  });

  test('takes a name that is merged down into its header', async () => {
    const rows = [
      ['farm', 'Crates'],
      ['', 'may', 'june', 'july'],
      ['north', 1, 2, 3],
      ['south', 4, 5, 6],
    ];
    expect((await read(merged(rows, 'A1:A2', 'B1:D1'))).columns[0]).toBe('farm VARCHAR');
  });

  test('is not the default if it is hidden', async () => {
    const result = await read(workbook({ Old: [['n'], [1]], New: [['n'], [2]] }, 'name="Old"', '$& state="hidden"'));
    expect(result.rows).toEqual([[2]]);
  });

  test('keeps text that a number would change, and still adds it up', async () => {
    const book = workbook({
      One: [
        ['v', 'n'],
        ['1.10', '7'],
        ['1.1', '8'],
      ],
    });
    const result = await read(book);
    expect(result.rows).toEqual([
      ['1.10', 7],
      ['1.1', 8],
    ]);
    expect((await read(book, { sql: 'SELECT sum(v) FROM data' })).rows).toEqual([[2.2]]);
  });

  test.each([
    ['', 'SUM(B2:B3)'],
    ['Ergebnis', 'SUBTOTAL(109,Table1[n])'],
  ])('leaves out a last row whose formula adds up its column: %s %s', async (label, formula) => {
    const rows = [
      ['v', 'n'],
      ['a', 1],
      ['b', 2],
      [label, 3],
    ];
    const result = await read(workbook({ One: rows }, '<v>3</v>', `<f>${formula}</f>$&`));
    expect(flat(result)).toBe('a|1 / b|2');
  });
});

describe('a workbook', async () => {
  const day = new Date('2026-12-25');
  const workbook = await xlsxFile({
    Blank: '',
    Costs: sheetRows([
      ['Budget'],
      [],
      ['team', 'cost', 'due', 'zip'],
      ['amber', 1.234, day, '01234'],
      ['violet ', 40, day, '99999'],
      ['Total', 41.234],
    ]),
    Teams: sheetRows([
      ['team', 'share'],
      ['amber', '0,5'],
      ['violet', 2],
    ]),
  });
  await data.put('book.xlsx', workbook);

  test('gives the table of its first sheet that is not empty, and names the others', async () => {
    const { rows, notes } = await query({ key: 'book.xlsx', decimal_separator: ',' });
    expect(rows).toEqual([
      ['amber', 1.234, '2026-12-25', '01234'],
      ['violet', 40, '2026-12-25', '99999'],
    ]);
    expect(notes.join()).toMatch(/"Costs" was read.*"Teams"/);
  });

  test('can have one sheet joined to another, in which numbers were typed as text', async () => {
    const other_tables = [{ name: 'teams', key: 'book.xlsx', sheet: 'teams' }];
    const sql = 'SELECT sum(cost * share) FROM data JOIN teams USING (team)';
    expect((await query({ key: 'book.xlsx', sheet: 'Costs', other_tables, sql })).rows).toEqual([[80.617]]);
  });

  test('lists its sheets when the one asked for is missing', async () => {
    expect((await fails('InvalidArgument', { key: 'book.xlsx', sheet: 'Q5' })).hint).toMatch(/Teams/);
  });

  test('keeps the rows above a stray cell', async () => {
    const rows = [['n'], [1], [2, 'check this'], [3], [4]];
    const content = await xlsxFile({ One: sheetRows(rows) });
    expect((await ask(content, { sql: 'SELECT sum(n) FROM data' }, 'a.xlsx')).rows).toEqual([[10]]);
  });
});
