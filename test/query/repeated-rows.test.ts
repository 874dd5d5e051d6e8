// Files and sheets of one table that repeat or sum up the rows of others.
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { zipFile } from '../../cli/samples/files/archives.ts';
import { sheetRows, xlsxFile } from '../../cli/samples/files/office.ts';
import { avroFile, record } from '../support/writers/avro.ts';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, query, outcome, outcomeOf } = await openOutcomes();
const BOTH = 'SELECT count(*), sum(n) FROM data';

async function outcomeOfFiles(files, sql = BOTH) {
  const prefix = `${randomUUID()}/`;
  for (const [name, content] of Object.entries(files)) await data.put(prefix + name, await content);
  return outcomeOf({ prefix, sql });
}

const orders = (from, to) =>
  Array.from({ length: to - from }, (_, at) => ({
    id: `A${10_000 + from + at}`,
    n: (((from + at) * 7919) % 997) + 100,
  }));
const csv = (rows, quote = '') => `id,n\n${rows.map(({ id, n }) => `${quote}${id}${quote},${n}\r\n`).join('')}`;
const COUNT = 'SELECT count(*) FROM data';

describe.each([
  ['csv', csv],
  ['quoted.csv', (rows) => csv(rows, '"')],
  ['json', (rows) => JSON.stringify(rows, null, 2)],
  ['parquet', (rows) => parquet(`FROM (VALUES ${rows.map(({ id, n }) => `('${id}', ${n})`).join()}) t(id, n)`)],
  ['avro', (rows) => avroFile(record('order', { id: 'string', n: 'long' }), rows)],
  ['jsonl', (rows) => rows.map((row) => JSON.stringify(row)).join('\n')],
])('exports as %s', (ending, write) => {
  const of = (first, second, sql) =>
    outcomeOfFiles({ [`a.${ending}`]: write(first), [`b.${ending}`]: write(second) }, sql);

  test.each([1, 2, 30, 99, 100, 250])('that share %i rows are a question', async (shared) => {
    const [early, late] = [orders(0, 400), orders(400 - shared, 700)];
    expect(await of(early, late, COUNT)).toEqual([`${700 + shared}`, '700']);
    expect(await of(late, early, COUNT)).toEqual([`${700 + shared}`, '700']);
    expect(await of(early, late, 'SELECT count(DISTINCT id) FROM data')).toBe('700');
  });

  test('that start alike are a question', async () => {
    expect(await of(orders(0, 5), orders(0, 9), COUNT)).toEqual(['14', '9', '5']);
  });

  test('that follow each other, or repeat a pattern, are not', async () => {
    expect(await of(orders(0, 400), orders(400, 700), COUNT)).toBe('700');
    const cycle = (from) => Array.from({ length: 40 }, (_, at) => orders(0, 7)[(from + at) % 7]);
    expect(await of(cycle(0), cycle(3), COUNT)).toBe('80');
  });
});

test('CSV exports that share thousands of rows are a question', async () => {
  const files = { 'a.csv': csv(orders(0, 9000), '"'), 'b.csv': csv(orders(5000, 12_000), '"') };
  expect(await outcomeOfFiles(files, COUNT)).toEqual(['16000', '12000']);
});

test('a file that starts with the rows of another may repeat it', async () => {
  const january = 'k,n\na,1\nb,2\ne,9\n';
  const files = { 'jan.csv': january, 'feb.csv': 'k,n\nc,4\nd,8\n', 'all.csv': `${january}c,4\nd,8\n` };
  expect(await outcomeOfFiles(files)).toEqual(['10|48', '7|36', '5|24']);
});

test('Parquet files that are asked for as they lie may repeat each other', async () => {
  for (const count of [5, 9])
    await data.put(`lying/${count}.parquet`, await parquet(`SELECT 'A' || i AS id, 7 AS n FROM range(${count}) t(i)`));
  expect(await outcomeOf({ prefix: 'lying/', sql: COUNT })).toEqual(['14', '9', '5']);
  expect(await outcomeOf({ prefix: 'lying/', sql: COUNT, format: 'parquet' })).toBe('14');
});

test('snapshots in folders of their own may repeat each other', async () => {
  expect(await outcomeOfFiles({ 'day=1/a.csv': csv(orders(0, 9)), 'day=2/a.csv': csv(orders(0, 12)) }, COUNT)).toBe(
    '21',
  );
});

const NORTH = [
  ['a', 1301],
  ['b', 2917],
];
const SOUTH = [
  ['c', 4133],
  ['d', 5759],
];
const summary = (south) => [
  ['north', 4218],
  ['south', south],
];

test('a file that adds up to the same as the others is a question', async () => {
  const text = (rows) => `k,n\n${rows.join('\n')}\n`;
  const of = (rows) => outcomeOfFiles({ 'north.csv': text(NORTH), 'south.csv': text(SOUTH), 'year.csv': text(rows) });
  expect(await of(summary(9892))).toEqual(['6|28220', '4|14110', '2|14110']);
  expect(await of(summary(777))).toBe('6|19105');
});

test('so is such a sheet', async () => {
  const sheet = (rows) => sheetRows([['k', 'n'], ...rows]);
  const of = async (rows) =>
    outcome(
      await xlsxFile({ Year: sheet(rows), North: sheet(NORTH), South: sheet(SOUTH) }),
      { sheet: '*', sql: BOTH },
      'a.xlsx',
    );
  expect(await of(summary(9892))).toEqual(['6|28220', '4|14110']);
  expect(await of(summary(777))).toBe('6|19105');
});

test('a summary is found whatever its columns, its rounding and its place', async () => {
  const details = (rows) => `id,shop,k,n\n${rows.map(([k, n], at) => `${at + 1},s,${k},${n}.25\n`).join('')}`;
  const parts = { 'north.csv': details([...NORTH, ...NORTH]), 'south.csv': details([...SOUTH, ...SOUTH]) };
  for (const name of ['a.csv', 'z.csv'])
    expect(await outcomeOfFiles({ ...parts, [name]: 'k,n\nnorth,8437\nsouth,19785\n' })).toContain('8|28222');
});

test.each([
  [
    'a summary of one',
    { Data: [['k', 'n'], ...NORTH, ...SOUTH], Sum: [['k', 'n'], ...summary(9892)] },
    ['6|28220', '4|14110'],
  ],
  ['a copy', { Jan: [['k', 'n'], ...NORTH], 'Jan (2)': [['k', 'n'], ...NORTH] }, ['4|8436', '2|4218']],
  ['an equal month', { Jan: [['k', 'n'], ...NORTH], Feb: [['k', 'n'], ...NORTH] }, '4|8436'],
  [
    'notes',
    {
      Jan: [['k', 'n'], ...NORTH],
      Feb: [['k', 'n'], ...SOUTH],
      Notes: [
        ['by', 'year'],
        ['Ann', 2026],
      ],
    },
    ['5|14110', '4|14110'],
  ],
  [
    'a renamed column',
    {
      Jan: [
        ['k', 'u', 'n'],
        ['a', 'x', 5],
      ],
      Feb: [
        ['k', 'u', 'n (EUR)'],
        ['b', 'y', 6],
      ],
    },
    ['2|5', '2|11'],
  ],
])('all sheets, with %s among them', async (_, sheets, expected) => {
  const book = await xlsxFile(
    Object.fromEntries(Object.entries(sheets).map(([name, rows]) => [name, sheetRows(rows)])),
  );
  expect(await outcome(book, { sheet: '*', sql: BOTH }, 'a.xlsx')).toEqual(expected);
});

test('an extract of the other files is a question, and so is a second export of the same days', async () => {
  const extract = orders(0, 40).filter((_, at) => at % 7 === 6);
  const months = { 'jan.csv': csv(orders(0, 20)), 'feb.csv': csv(orders(20, 40)) };
  expect(await outcomeOfFiles({ ...months, 'largest.csv': csv(extract) }, COUNT)).toEqual(['45', '40']);
  const days = 'day,n\n2026-01-03,12\n2026-01-09,77\n2026-01-20,43\n';
  expect(await outcomeOfFiles({ 'export-1.csv': days, 'export-2.csv': days }, COUNT)).toEqual(['6', '3', '3']);
});

test.each([
  [
    'day,n\n2026-01-11,12\n2026-01-12,7\n2026-01-13,19\n2026-01-14,5\n',
    'day,n\n2026-01-11,3\n2026-01-12,21\n2026-01-13,8\n2026-01-14,5\n',
    '8|80',
  ],
  ['hour,n\n0,0\n1,0\n2,0\n3,4\n4,12\n', 'hour,n\n0,0\n1,0\n2,0\n3,7\n4,9\n', '10|32'],
])('files that share some rows by chance get no question: %j', async (first, second, expected) => {
  expect(await outcomeOfFiles({ 'berlin.csv': first, 'paris.csv': second })).toBe(expected);
});

describe.each(['i', "DATE '2026-01-01' + (i // 1000)::INTEGER", "'A' || (100000 + i)"])(
  'large Parquet files in the order of %s',
  (key) => {
    const file = (from, to) =>
      parquet(
        `SELECT ${key} AS k, hash(i) % 100000 / 100 AS n FROM range(${from}, ${to}) t(i)`,
        ', ROW_GROUP_SIZE 20000',
      );

    test.each([
      [60_000, 50_000, ['120000', '110000']],
      [60_000, 59_999, ['110001', '110000']],
      [60_000, 0, ['170000', '110000']],
      [108_000, 2000, ['216000', '110000']],
      [106_000, 0, ['216000', '110000']],
      [110_000, 80_000, ['140000', '110000']],
      [60_000, 60_000, ['110000']],
      [60_500, 60_500, ['110000']],
    ])('where one ends at row %i and the other starts at %i', async (end, start, expected) => {
      const files = { 'a.parquet': file(0, end), 'b.parquet': file(start, 110_000) };
      expect([...new Set([await outcomeOfFiles(files, COUNT)].flat())]).toEqual(expected);
    });
  },
);

test('without duplicates, rows keep their order, and the repeats of their own file', async () => {
  await data.putAll({ 'twice/a.csv': 'k,n\nz,1\ny,2\ny,2\n', 'twice/b.jsonl': '{"k":"y","n":2}\n{"k":"y","n":3}\n' });
  const of = (sql) => outcomeOf({ prefix: 'twice/', duplicates: 'skip', sql });
  expect(await of('SELECT k FROM data')).toBe('z / y / y / y');
  expect(await of('SELECT _key, sum(n) FROM data GROUP BY 1 ORDER BY 1')).toBe('twice/a.csv|3 / twice/b.jsonl|5');
  expect(await of("SELECT sum(n) FROM data WHERE _key = 'twice/a.csv'")).toBe('3');
});

test('first rows without duplicates are as many as are asked for', async () => {
  const file = (count) => parquet(`SELECT i, hash(i) AS h FROM range(${count}) t(i)`);
  await data.putAll({ 'first/a.parquet': await file(3), 'first/b.parquet': await file(90_000) });
  expect(await outcomeOf({ prefix: 'first/', duplicates: 'skip', sql: 'SELECT i FROM data LIMIT 5' })).toBe(
    '0 / 1 / 2 / 3 / 4',
  );
});

describe('exports that share 20 rows', () => {
  const [early, late] = [orders(0, 60), orders(40, 100)];
  const byAmount = (rows) => rows.toSorted((a, b) => a.n - b.n);
  const numbered = (rows) => `,id,n\n${rows.map(({ id, n }, at) => `${at},${id},${n}\n`).join('')}`;
  const revised = late.map((row, at) => (at < 4 ? { ...row, n: 1 } : row));
  const wider = `id,n,shop\n${late.map(({ id, n }) => `${id},${n},x\n`).join('')}`;

  test.each([
    ['in another order', csv(byAmount(early)), csv(byAmount(late)), ['120', '100']],
    ['newest first', csv(orders(0, 20).toReversed()), csv(orders(0, 100).toReversed()), ['120', '100']],
    ['of which some have changed', csv(early), csv(revised), ['120', '104', '100']],
    ['with a new column', csv(early), wider, ['120', '120', '100']],
    ["with pandas' index", numbered(early), numbered(late), ['120', '120', '100']],
  ])('%s are a question', async (_, first, second, expected) => {
    expect(await outcomeOfFiles({ 'a.csv': first, 'b.csv': second }, COUNT)).toEqual(expected);
  });

  test('in a zip or in sheets are a question', async () => {
    const zip = await zipFile({ 'a.csv': csv(early), 'b.csv': csv(late) });
    expect(await outcome(zip, { member: '*.csv', sql: COUNT }, 'a.zip')).toEqual(['120', '100']);
    const sheet = (rows) => sheetRows([['id', 'n'], ...rows.map(Object.values)]);
    const book = await xlsxFile({ Early: sheet(early), Late: sheet(late) });
    expect(await outcome(book, { sheet: '*', sql: COUNT }, 'a.xlsx')).toEqual(['120', '100']);
  });
});

test("unique_by takes all of a key's rows from its last file, before any filter, and keeps rows without a key", async () => {
  await data.putAll({ 'keyed/day=1/a.csv': 'id,n\nx,1\nx,2\ny,4\n,8\n', 'keyed/day=2/a.csv': 'id,n\nx,16\n,32\n' });
  const of = (sql) => outcomeOf({ prefix: 'keyed/', unique_by: ['ID'], sql });
  expect(await of('SELECT sum(n) FROM data')).toBe('60');
  expect(await of('SELECT sum(n) FROM data WHERE day = 1')).toBe('12');
});

test('files of the same days or products share rows by chance, and get no question', async () => {
  const town = (seed) =>
    `day,rain\n${orders(0, 300)
      .map(
        (_, at) =>
          `${new Date(Date.UTC(2026, 0, at + 1)).toJSON().slice(0, 10)},${(at * at * seed) % 7 < 5 ? 0 : at % seed}\n`,
      )
      .join('')}`;
  expect(await outcomeOfFiles({ 'oslo.csv': town(11), 'rome.csv': `${town(13)}2027-01-01,1\n` }, COUNT)).toBe('601');
  const till = (day) =>
    `product,price,sold\n${orders(0, 30)
      .map(({ id, n }, at) => `${id},${n},${((at + 3) * (day + 5) * 7919) % 11}\n`)
      .join('')}`;
  const days = Object.fromEntries(Array.from({ length: 9 }, (_, day) => [`${day}.csv`, till(day)]));
  expect(await outcomeOfFiles(days, COUNT)).toBe('270');
});

test('a payroll lists the same people each month, and gets no question', async () => {
  const month = (seed) => csv(orders(0, 30).map((row, at) => (at % 7 === seed ? { ...row, n: row.n + 1 } : row)));
  expect(await outcomeOfFiles({ 'jan.csv': month(0), 'feb.csv': month(1), 'mar.csv': month(2) }, COUNT)).toBe('90');
});

describe('whatever the size of the table', () => {
  const shuffled = (rows) => rows.map((_, at) => rows[(at * 7919) % rows.length]);

  test('exports in no order that share a fifth of their rows are a question', async () => {
    const files = { 'a.csv': csv(shuffled(orders(0, 150_000))), 'b.csv': csv(shuffled(orders(120_000, 270_000))) };
    expect(await outcomeOfFiles(files, COUNT)).toEqual(['300000', '270000']);
  });

  test('exports in no order that share two rows with ids are a question', async () => {
    const files = { 'a.csv': csv(shuffled(orders(0, 1000))), 'b.csv': csv(shuffled(orders(998, 2000)).toReversed()) };
    expect(await outcomeOfFiles(files, COUNT)).toEqual(['2002', '2000']);
  });

  test('an extract of its last rows is a question', async () => {
    const extract = orders(140_000, 150_000).filter((_, at) => at % 1000 === 7);
    const files = { 'all.csv': csv(orders(0, 150_000)), 'largest.csv': csv(extract) };
    expect(await outcomeOfFiles(files, COUNT)).toEqual(['150010', '150000']);
  });

  test.each([
    [0, '6000'],
    [1, ['6001', '6000']],
    [15, ['6015', '6000']],
  ])('one of 150 files that starts %i rows early', async (early, expected) => {
    const days = Array.from({ length: 150 }, (_, day) => [
      `${1000 + day}.csv`,
      csv(orders(40 * day - (day === 77 ? early : 0), 40 * day + 40)),
    ]);
    expect(await outcomeOfFiles(Object.fromEntries(days), COUNT)).toEqual(expected);
  });

  test('one of 120 Parquet files that starts early is a question', async () => {
    const file = (from, to) => parquet(`SELECT i AS id, hash(i) % 100000 / 100 AS n FROM range(${from}, ${to}) t(i)`);
    for (let day = 0; day < 120; day++)
      await data.put(`many/${1000 + day}.parquet`, await file(1500 * day - (day === 77 ? 300 : 0), 1500 * day + 1500));
    expect(await outcomeOf({ prefix: 'many/', sql: COUNT })).toEqual(['180300', '180000', '180000']);
  });
});

test('a million different rows are read once, though some of their hashes are equal', async () => {
  const files = Array.from({ length: 20 }, (_, at) => [
    `million/${at}.csv`,
    csv(orders(50_000 * at, 50_000 * at + 50_000)),
  ]);
  await data.putAll(Object.fromEntries(files));
  const { bytes_fetched } = await query({ prefix: 'million/', sql: COUNT });
  expect(bytes_fetched).toBe(files.reduce((sum, [, text]) => sum + text.length, 0));
});

describe('Parquet files whose footers show no order', () => {
  const file = (
    from,
    to,
    { amount = 'hash(i) % 100000 / 100', town = "'T' || chr(65 + (hash(i, 1) % 26)::INT)" } = {},
  ) => parquet(`SELECT ${town} AS town, ${amount} AS n, hash(i, 2) / 2e19 AS share FROM range(${from}, ${to}) t(i)`);
  const counted = async (files, sql = COUNT) => [await outcomeOfFiles(files, sql)].flat();

  test.each([
    [3000, 2000, 5000],
    [3000, 2990, 5000],
    [3000, 0, 5000],
    [300_000, 250_000, 400_000],
  ])('overlap where one ends at %i and the other runs from %i to %i', async (end, start, last) => {
    const files = { 'a.parquet': file(0, end), 'b.parquet': file(start, last) };
    expect(await counted(files, 'SELECT count(n) FROM data')).toEqual([String(end + last - start), String(last)]);
  });

  test('do not overlap where only the amounts that the statement reads are equal, or follow a pattern', async () => {
    const sql = 'SELECT count(n) FROM data';
    const other = { 'a.parquet': file(0, 300_000), 'b.parquet': file(250_000, 400_000, { town: "'Oslo'" }) };
    expect(await counted(other, sql)).toEqual(['450000']);
    const cycle = (from, to) => parquet(`SELECT 'a' AS town, i % 500 AS n FROM range(${from}, ${to}) t(i)`);
    expect(await counted({ 'a.parquet': cycle(0, 3100), 'b.parquet': cycle(3100, 5000) }, sql)).toEqual(['5000']);
  });
});

describe('files that are each the whole table', () => {
  const SUM = 'SELECT sum(n) FROM data';
  const edited = (rows) => rows.map(({ id, n }) => ({ id, n: n + 1 }));

  test.each([
    ['b.csv', 'b - Kopie.csv'],
    ['b.csv', "b (Ann's conflicted copy 2026-03-02).csv"],
    ['raw/b.csv', 'clean/b.csv'],
  ])('%s and %s', async (one, other) => {
    const files = { [one]: csv(orders(0, 30)), [other]: csv(edited(orders(2, 30))) };
    expect(await outcomeOfFiles(files, COUNT)).toEqual(['30', '28', '58']);
  });

  test.each([
    ['csv', (rows) => `id,n,exported_at\n${rows.map((row) => `${Object.values(row).join()}\n`).join('')}`],
    ['jsonl', (rows) => rows.map((row) => JSON.stringify(row)).join('\n')],
  ])('exports in %s whose rows differ only in when they were made', async (ending, write) => {
    const stamped = (day, count) => write(orders(0, count).map((row) => ({ ...row, exported_at: `2026-03-0${day}` })));
    const files = { [`1.${ending}`]: stamped(1, 25), [`2.${ending}`]: stamped(2, 30) };
    expect(await outcomeOfFiles(files, COUNT)).toEqual(['55', '30']);
    expect(await outcomeOfFiles(files, `${COUNT} GROUP BY exported_at ORDER BY 1`)).toBe('25 / 30');
  });

  test('breakdowns of one report', async () => {
    const files = {
      'Countries.csv': 'country,n,shown\nUS,1207,30011\nDE,450,9004\nFR,12,118\n',
      'Dates.csv': 'day,n,shown\nMon,900,20000\nTue,769,19133\n',
      'Devices.csv': 'device,n,shown\nMobile,1000,25100\nDesktop,669,14033\n',
    };
    expect(await outcomeOfFiles(files, SUM)).toEqual(['5007', '1669', '3338']);
  });

  test('a folder of months beside one of days', async () => {
    const days = { '03-01': 3511, '03-02': 10_703, '04-01': 1109, '04-02': 4270 };
    const files = Object.fromEntries([
      ...Object.entries(days).map(([day, n]) => [`daily/${day}.csv`, `period,n\nd${day},${n}\n`]),
      ...Object.entries({ '03': 14_214, '04': 5379 }).map(([month, n]) => [
        `monthly/${month}.csv`,
        `period,n\nm${month},${n}\n`,
      ]),
    ]);
    expect(await outcomeOfFiles(files, SUM)).toEqual(['39186', '19593', '19593']);
  });

  test.each([
    ['snapshot_date', COUNT, expect.stringMatching(/^QueryError: Each "snapshot_date"/)],
    ['snapshot_date', `${COUNT} WHERE snapshot_date = (SELECT max(snapshot_date) FROM data)`, '30'],
    ['snapshot_date', 'SELECT count(DISTINCT id), max(id) FROM data', '30|A10029'],
    ['snapshot', 'SELECT count(*), count(DISTINCT snapshot) FROM data', '58|2'],
    ['snapshot', 'SELECT count(*) FROM (SELECT DISTINCT id FROM data)', '30'],
    ['day', COUNT, '58'],
  ])('folders called %s: %s', async (name, sql, expected) => {
    const files = {
      [`${name}=2026-03-01/a.csv`]: csv(orders(0, 28)),
      [`${name}=2026-03-02/a.csv`]: csv(orders(0, 30)),
    };
    expect(await outcomeOfFiles(files, sql)).toEqual(expected);
  });
});

test.each([
  [{ 'LOAD00000001.csv': csv(orders(0, 5)), '20260302-101010123.csv': csv(orders(20, 22)) }, ['5', '7']],
  [{ '20260301-101010123.csv': csv(orders(0, 5)), '20260302-101010123.csv': csv(orders(20, 22)) }, '7'],
  [{ 'dt=2026-03-01/a.csv': csv(orders(0, 5)), 'dt=latest/a.csv': csv(orders(0, 5)) }, ['5', '10']],
  [
    { 'a.csv': csv(orders(0, 2)), 'a.csv.metadata': 'x', 'b.csv': csv(orders(7, 9)), 'b.csv.metadata': 'x' },
    ['4', '2'],
  ],
  [{ 'part-00000-ab-c000.csv': 'ann,london\nbob,paris\ncy,rome\n' }, ['2', '3']],
  [{ 'part-00000-ab-c000.csv': 'name,city\nAnn,London\nBob,Paris\nCy,Rome\n' }, '3'],
])('the names of the files show their writer: %#', async (files, expected) => {
  expect(await outcomeOfFiles(files, COUNT)).toEqual(expected);
});
