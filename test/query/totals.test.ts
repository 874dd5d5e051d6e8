// Rows that sum up others, where they do not simply follow them in a CSV file.
import { describe, expect, test } from 'vitest';
import { avroFile, record } from '../support/writers/avro.ts';
import { sqliteFile } from '../tables/logs/databases.ts';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet, reference } from './lake.ts';

const { data, agent, proxy, query, outcome, outcomeOf } = await openOutcomes();
const BOTH = { sql: 'SELECT count(*), sum(n) FROM data' };
const DETAILS = 'type,account,n\nD,1001,100\nD,1002,250\nD,1003,75\n';

test.each([
  ['name,items,n\na,7,100\nb,9,200\nc,4,300\nTRAILER,3,600\n', ['4|1200', '3|600']],
  [`${DETAILS}T,000003\n`, ['4|425', '3|425']],
  [`${DETAILS}T,5,\n`, ['4|425', '3|425']],
  [`${DETAILS}9,3,42500\n`, ['4|42925', '3|425']],
  [`${DETAILS}${'D,1004,1\n'.repeat(20_000)}T,020003,7\n\n`, ['20004|20432', '20003|20425']],
  ['account,n\nA1,110\nA2,250\nA3,75\nRecord count,3\n', ['4|438', '3|435']],
  ['k,n\na,10\nb,20\nJumla,30\n', ['3|60', '2|30']],
  ['name,n\nAnn,10\nBob,20\nCy,30\n', '3|60'],
  ['name,n\nAnn,7\nBob,9\nCy,5\nDee,3\n', '4|24'],
  ['day,id,note,n\nMo,1,x,7\nTu,2,y,9\nWe,3,,5\n', '3|21'],
  ['id,name,n\n1,a,7\n2,b,9\n3,c,5\n4,,8\n', '4|29'],
  [`n\n${Array.from({ length: 20 }, (_, at) => `${at * 123_456_789_012}\n`).join('')}`, '20|23456789912280'],
  ['k,n\na,13\nb,29\nc,42\nd,57\nmean,35.25\nmax,57\n', ['6|233.25', '4|141']],
])('the end of file %# is a trailer or data', async (text, expected) => {
  expect(await outcome(text, BOTH)).toEqual(expected);
});

test.each([
  ['rounded', 'k,n\na,1204511\nb,3377120\nc,912345\nd,2210987\nWorld,7704964\n', ['5|15409927', '4|7704963']],
  ['with exponents', 'k,n\na,1.31E+02\nb,2.93E+02\nc,4.12E+02\nTotal,8.36E+02\n', '3|836'],
  ['below a dash for its unit', 'k,n\n,-\na,131\nb,293\nc,412\nTotal,836\n', '3|836'],
  ['below a row without a number', 'k,n\n(not set),-\na,131\nb,293\nc,412\nTotal,836\n', '4|836'],
  ['out of date', 'k,n\na,120\nb,330\nc,90\nd,400\nTotal,540\n', ['5|1480', '4|940']],
  ['a firm', 'k,n\nShell,120\nBP,330\nEni,90\nTotal,140\n', '4|680'],
  ['above the header', 'Total,140\nk,n\na,13\nb,29\nc,41\nd,57\n', '4|140'],
  ['statistics', 'k,n\na,13\nb,29\nc,41\nd,57\nMin,13\nMax,57\n', ['6|210', '4|140']],
  [
    'a quarter',
    'k,n\nJan,1050.25\nFeb,2213.4\nMar,3107.15\nQ1,6370.8\nApr,1200\nMay,4000\nJun,812\n',
    ['7|18753.6', '6|12382.8'],
  ],
  ['a person', 'k,n\nAnn,13\nBob,29\nCy,41\nMax,57\n', '4|140'],
  [
    'one for each year',
    'k,y,n\na,2025,131\na,2026,412\nb,2025,293\nb,2026,575\nTotal,2025,424\nTotal,2026,987\n',
    '4|1411',
  ],
  ['a firm in each year', 'k,y,n\nTotal,2025,131\nTotal,2026,412\nShell,2025,293\nShell,2026,575\n', '4|1411'],
  [
    'a block without a label',
    'k,y,n\nChad,2025,131\nChad,2026,412\nWorld,2025,424\nWorld,2026,987\nZambia,2025,293\nZambia,2026,575\n',
    ['6|2822', '4|1411'],
  ],
  [
    'each result of an income statement in round figures',
    'k,n\nRevenue,1000\nCosts,-400\nGross profit,600\nRent,-120\nWages,-230\nEBIT,250\nTax,-50\nNet profit,200\n',
    ['8|1250', '5|200'],
  ],
  ['one side of a ledger', 'k,n\ndebit,700\ncredit,511\ncredit,300\ndebit,711\ncredit,600\n', '5|2822'],
])('a row like a total that is %s', async (_, text, expected) => {
  expect(await outcome(text, BOTH)).toEqual(expected);
});

describe('a category that is called as a total is', () => {
  const seeded = (at) => (at * at * 7919 + at * 104_729) % 1009;

  test.each([
    ['Poor', 'Average', 'Good'],
    ['Below Average', 'Average', 'Above Average'],
    ['All', 'Men', 'Women'],
    ['Total loss', 'Repair', 'Theft'],
  ])('data among %s, %s and %s', async (...kinds) => {
    const rows = Array.from({ length: 900 }, (_, at) => [`r${at}`, kinds[seeded(at) % 3], (seeded(at + 7) % 5) + 1]);
    const sum = rows.reduce((all, [, , n]) => all + n, 0);
    expect(await outcome(`name,kind,n\n${rows.join('\n')}\n`, BOTH)).toBe(`900|${sum}`);
    expect(await outcome(lines(rows), BOTH, 'a.jsonl')).toBe(`900|${sum}`);
  });

  test.each([
    ['k,verdict,n\nTea,Good,4\nJam,Bad,1\nSoap,Good,4\nOil,Average,3\nRice,Good,4\nSalt,Best,5\n', ['6|21', '5|18']],
    ['k,n\nRice,1\nSoup,2\nDim Sum,3\nDuck,1\nTofu,2\n', ['5|9', '4|6']],
    ['k,n\nMorning,10\nAfternoon,10\nAll day,20\nEvening,15\nNight,4\n', ['5|59', '4|39']],
  ])('never left out unasked of %j', async (text, expected) => {
    expect(await outcome(text, BOTH)).toEqual(expected);
  });

  test('the mean of each group where it leaves a cell empty', async () => {
    const group = (at) => `a,x,${10 * at}\nb,y,${10 * at + 2}\nc,x,${10 * at + 7}\nAverage,,${10 * at + 3}\n`;
    expect(await outcome(`k,kind,n\n${[1, 2, 3, 4, 5, 6].map(group).join('')}`, BOTH)).toBe('18|684');
  });

  test('no category where it ends each group', async () => {
    const group = (at) =>
      `g${at},a,${10 * at}\ng${at},b,${10 * at + 2}\ng${at},c,${10 * at + 7}\ng${at},Average,${10 * at + 3}\n`;
    expect(await outcome(`k,kind,n\n${[1, 2, 3, 4, 5, 6].map(group).join('')}`, BOTH)).toEqual(['24|912', '18|684']);
  });
});

test.each([
  'Highest,2210.1\nLowest,431',
  'Max,2210.1',
  'Mean,1180.71\nSD,756.1',
  'Total sales,2512.75',
  'count,4\n50%,1040\nmax,9',
])('the footer %j is not added unasked', async (footer) => {
  const text = `k,n\nNorth,1204.5\nSouth,877.25\nEast,431\nWest,2210.1\n${footer}\n`;
  expect(await outcome(text, BOTH)).toEqual([expect.any(String), '4|4722.85']);
});

const ROWS = [
  ['N', 'a', 13],
  ['N', 'b', 29],
  ['S', 'a', 41],
  ['S', 'b', 57],
];
const records = (rows) => rows.map(([region, item, n]) => ({ region, item, n }));
const lines = (rows) =>
  records(rows)
    .map((record) => `${JSON.stringify(record)}\n`)
    .join('');
const values = (rows) =>
  `VALUES ${rows.map((row) => `(${JSON.stringify(row).slice(1, -1).replaceAll('"', "'")})`).join()}`;
const WRITERS = {
  csv: (rows) => `region,item,n\n${rows.map((row) => `${row.join()}\n`).join('')}`,
  jsonl: lines,
  json: (rows) => JSON.stringify(records(rows), null, 2),
  parquet: (rows) => parquet(`FROM (${values(rows)}) AS t(region, item, n)`),
  sqlite: (rows) => sqliteFile(`CREATE TABLE t (region, item, n); INSERT INTO t ${values(rows)}`),
  xml: (rows) =>
    `<rows>${rows.map(([region, item, n]) => `<row region="${region ?? ''}" item="${item ?? ''}" n="${n}"/>`).join('')}</rows>`,
  avro: (rows) =>
    avroFile(
      record('row', { region: 'string', item: ['null', 'string'], n: 'long' }),
      records(rows.map(([region, ...rest]) => [region ?? '', ...rest])),
    ),
};

test.each(Object.keys(WRITERS))('totals are found alike in %s', async (ending) => {
  const of = async (rows, args) => outcome(await WRITERS[ending](rows), { ...BOTH, ...args }, `a.${ending}`);
  const total = ['Total', null, 140];
  expect(await of([...ROWS, total])).toBe('4|140');
  expect(await of([...ROWS, total], { as_written: true, sql: 'SELECT count(*) FROM data' })).toBe('5');
  expect(await of([...ROWS.slice(0, 2), ['N', 'Subtotal', 42], ...ROWS.slice(2), ['S', 'Subtotal', 98], total])).toBe(
    '4|140',
  );
  expect(await of([...ROWS, ['Total', 'a', 17]])).toBe('5|157');
  expect(await of([['S', null, 98], ...ROWS, [null, null, 140], ['N', null, 42]])).toEqual(['7|420', '4|140']);
});

test('a total far down in JSON Lines is left out, or without a label asked about', async () => {
  const many = (count) => lines(Array.from({ length: count }, () => ['N', 'a', 7]));
  const total = (n) => lines([['Total', null, n]]);
  expect(await outcome(many(10_000) + total(70_000), BOTH, 'a.jsonl')).toBe('10000|70000');
  expect(await outcome(many(100_000) + total(700_000), BOTH, 'a.jsonl')).toBe('100000|700000');
  const world = lines([['World', 'a', 700_000]]);
  expect(await outcome(many(100_000) + world, BOTH, 'a.jsonl')).toEqual(['100001|1400000', '100000|700000']);
  const pages = (many(50_000) + lines([['N', 'Subtotal', 350_000]])).repeat(2);
  expect(await outcome(pages, BOTH, 'a.jsonl')).toBe('100000|700000');
  const late = many(90_000) + lines([['N', 'Subtotal', 630_000]]) + many(9);
  expect(await outcome(late, BOTH, 'a.jsonl')).toBe('90009|630063');
  const firm = many(90_000) + lines([['N', 'Total Energies', 5]]);
  expect(await outcome(firm, BOTH, 'a.jsonl')).toBe('90001|630005');
});

test('a total without a label is asked about in one of several JSON files, and chance sums in many are not', async () => {
  const rows = [...ROWS, ['S', 'c', 211], ['N', 'c', 96]];
  await data.putAll({ 'two/a.jsonl': lines(ROWS), 'two/b.jsonl': lines([...rows.toReversed(), ['World', 'a', 447]]) });
  expect(await outcomeOf({ prefix: 'two/', ...BOTH })).toEqual(['11|1034', '10|587']);
  const chance = (at) => [at + 103, 58, at === 7 ? at + 161 : 33].map((n) => [`N${at}`, 'a', n]);
  await data.putAll(Object.fromEntries(Array.from({ length: 90 }, (_, at) => [`many/${at}.jsonl`, lines(chance(at))])));
  expect(await outcomeOf({ prefix: 'many/', sql: 'SELECT count(*) FROM data' })).toBe('270');
});

test.each(['csv', 'jsonl', 'parquet'])(
  'a rollup in %s is a question, with many totals or in many files',
  async (ending) => {
    const amountOf = (at) => ((at * 7919) % 997) + 1;
    const shops = Array.from({ length: 1200 }, (_, at) => [`s${at}`, amountOf(at), amountOf(at + 5000)]);
    const sum = shops.reduce((all, [, a, b]) => all + a + b, 0);
    const rows = [
      ...shops.flatMap(([shop, a, b]) => [
        [shop, 'a', a],
        [shop, 'b', b],
        [shop, null, a + b],
      ]),
      [null, null, sum],
    ];
    const shuffled = rows.map((_, at) => rows[(at * 101) % rows.length]);
    const expected = [`3601|${3 * sum}`, `2400|${sum}`];
    expect(await outcome(await WRITERS[ending](shuffled), BOTH, `a.${ending}`)).toEqual(expected);
    for (const part of [0, 1, 2])
      await data.put(
        `${ending}/${part}.${ending}`,
        await WRITERS[ending](shuffled.slice(1300 * part, 1300 * (part + 1))),
      );
    expect(await outcomeOf({ prefix: `${ending}/`, ...BOTH })).toEqual(expected);
  },
);

test.each(['csv', 'jsonl', 'parquet'])(
  'a total of all %s files is a question, in the last or in its own',
  async (ending) => {
    const total = ['Total', 'x', 140];
    for (const [name, parts] of Object.entries({
      last: [ROWS.slice(0, 2), [...ROWS.slice(2), total]],
      own: [ROWS.slice(0, 1), ROWS.slice(1), [total]],
    })) {
      for (const [at, rows] of parts.entries())
        await data.put(`${name}-${ending}/part-${at}.${ending}`, await WRITERS[ending](rows));
      expect(await outcomeOf({ prefix: `${name}-${ending}/`, ...BOTH })).toEqual(['5|280', '4|140']);
    }
  },
);

test('a huge value that two files have is no total', async () => {
  const file = (key) => `k,n\n${key},9007199254740993\nb,1\nc,5\n`;
  await data.putAll({ 'huge/a.csv': file('x'), 'huge/b.csv': file('y') });
  expect(await outcomeOf({ prefix: 'huge/', sql: 'SELECT count(*) FROM data' })).toBe('6');
});

describe('a large Parquet file', () => {
  const SALES =
    "(SELECT i, 'r' || i // 400 AS region, md5(i::text) AS item, i * 7919 % 997 + 1 AS n FROM range(8000) t(i))";
  const below = (more) => `SELECT region, item, n::BIGINT AS n FROM (FROM ${SALES} UNION ALL ${more}) ORDER BY i`;
  const total = (region, item) => below(`SELECT 8000, ${region}, ${item}, sum(n) FROM ${SALES}`);
  const FILES = {
    'a total': total("'All'", 'NULL'),
    subtotals: below(`SELECT max(i) + 0.5, region, 'Subtotal', sum(n) FROM ${SALES} GROUP BY region`),
  };
  const GROUPS = ', ROW_GROUP_SIZE 2048';
  const right = async (select) => (await reference(`SELECT ${select} FROM ${SALES}`))[0].join('|');
  const of = async (rows, sql, options) => outcome(await parquet(rows, options), { sql }, 'a.parquet');

  test.each(Object.keys(FILES))('is without %s', async (name) => {
    for (const select of ['sum(n)', 'count(*)', 'max(n), count(item)'])
      expect(await of(FILES[name], `SELECT ${select} FROM data`)).toBe(await right(select));
  });

  test('is without its total where a filter skips row groups', async () => {
    const sql = 'SELECT count(*) FROM data WHERE n > 1000';
    expect(await of(FILES['a total'], sql, GROUPS)).toBe('0');
  });

  test.each([
    ['a rollup', `SELECT region, item, sum(n)::BIGINT AS n FROM ${SALES} GROUP BY ROLLUP (region, item)`, 3],
    ['a total without a label', total("'World'", "'x'"), 2],
  ])('with %s is a question', async (_, rows, times) => {
    const sum = await right('sum(n)');
    expect(await of(rows, 'SELECT sum(n) FROM data')).toEqual([String(times * sum), sum]);
  });

  test('is without a mean, alone or below its total', async () => {
    const mean = `SELECT 8001, 'Average', NULL, avg(n) FROM ${SALES}`;
    const rows = (more) => `SELECT region, item, n FROM (FROM ${SALES} UNION ALL ${more}) ORDER BY i`;
    for (const more of [mean, `SELECT 8000, 'Total', NULL, sum(n) FROM ${SALES} UNION ALL ${mean}`])
      expect(await of(rows(more), 'SELECT sum(n) FROM data')).toBe(await right('sum(n)'));
  });

  const MANY = "(SELECT i, 'k' || i // 60000 AS k, i % 89 + 7 AS n FROM range(180000) t(i))";
  const ordered = (more) => `SELECT k, n::BIGINT AS n FROM (FROM ${MANY} UNION ALL ${more}) ORDER BY i`;
  const subtotalsOf = (run) => ordered(`SELECT max(i) + 0.5, 'Subtotal', sum(n) FROM ${MANY} GROUP BY i // ${run}`);

  test.each([
    ['a total', ordered(`SELECT 180000, 'Total', sum(n) FROM ${MANY}`)],
    ['many subtotals', subtotalsOf(500)],
    ['a few subtotals', subtotalsOf(60_000)],
  ])('of 180,000 rows is without %s, whatever the statement fetches', async (_, rows) => {
    for (const size of [51_200, 1_000_000]) {
      const bytes = await parquet(rows, `, ROW_GROUP_SIZE ${size}`);
      for (const select of ['count(*)', 'sum(n)'])
        expect(await outcome(bytes, { sql: `SELECT ${select} FROM data` }, 'a.parquet')).toBe(
          String(await reference(`SELECT ${select} FROM ${MANY}`)),
        );
    }
  });

  test('is without its subtotals where a filter skips the first row group', async () => {
    const sql = "SELECT sum(n) FROM data WHERE region = 'r9'";
    const [[sum]] = await reference(`SELECT sum(n) FROM ${SALES} WHERE region = 'r9'`);
    const rows = `SELECT * REPLACE (replace(region, 'r1', 'r0') AS region) FROM (${FILES.subtotals})`;
    expect(await of(rows, sql, GROUPS)).toBe(String(sum));
  });

  test('is counted without the total in the last of its files', async () => {
    for (const file of [0, 1, 2]) {
      const total = `SELECT 180000, 'Total', sum(n) FROM ${MANY}`;
      const rows = `FROM (FROM ${MANY} UNION ALL ${total}) WHERE least(i // 60000, 2) = ${file} ORDER BY i`;
      await data.put(`spread/${file}.parquet`, await parquet(`SELECT k, n::BIGINT AS n FROM (${rows})`));
    }
    expect(await outcomeOf({ prefix: 'spread/', sql: 'SELECT count(*) FROM data' })).toEqual(['180001', '180000']);
  });

  test('is saved without its total', async () => {
    await data.put('large.parquet', await parquet(FILES['a total']));
    const save = { bucket: data.name, key: 'large.parquet', dest_bucket: data.name, dest_key: 'large.csv' };
    await agent.call('s3_save_query', { ...save, sql: 'SELECT sum(n) AS n FROM data' });
    expect(await data.text('large.csv')).toBe(`n\n${await right('sum(n)')}\n`);
  });
});

test('many small Parquet files without totals are fetched once', async () => {
  const rowsOf = (file) =>
    `SELECT 'k' || i AS k, (hash(i, ${file}) % 900)::INT AS n FROM range(${3 + (file % 20)}) t(i)`;
  for (let file = 0; file < 200; file++) await data.put(`small/${file}.parquet`, await parquet(rowsOf(file)));
  const { requests } = await proxy.during(() => query({ prefix: 'small/', ...BOTH }));
  expect(requests.filter(({ url }) => url.includes('.parquet')).length).toBe(200);
});

test('each of several Parquet files is without its own total', async () => {
  await data.putAll({
    'summaries/a.parquet': await WRITERS.parquet([...ROWS, ['Total', 'x', 140]]),
    'summaries/b.parquet': await WRITERS.parquet([...ROWS, ['W', 'e', 5]]),
    'summaries/c.parquet': await WRITERS.parquet([...ROWS.slice(0, 2), ['N', 'Subtotal', 42], ...ROWS.slice(2)]),
  });
  expect(await outcomeOf({ prefix: 'summaries/', ...BOTH })).toBe('13|425');
});

test.each([
  ['[["k","n"],["a",13],["b",29]]', 'count(*), sum(n)', '2|42'],
  ['["k","n"]\n["a","13"]\n["b","29"]\n', 'count(*), sum(n)', '2|42'],
  ['[["Report"],["k","n"],["a",13],["b",29],["Total",42]]', 'count(*), sum(n)', '2|42'],
  ['[["k","k",""],["a",13,1],["b",29,5,7]]', 'sum(k_2), sum(column3), sum(column4)', '42|6|7'],
  ['[["a",13],["b",29],["Total",42]]', 'count(*)', '2'],
  ['[["name","city"],["Ann","Oslo"]]', 'count(*)', ['1', '2']],
  ['[[1,7],[4,2]]', 'count(*), sum(value[2])', '2|9'],
])('the lists %j have %s of %j', async (text, select, expected) => {
  expect(await outcome(text, { sql: `SELECT ${select} FROM data` }, 'a.json')).toEqual(expected);
});

test('lists at a path have a header too, unless header_row says that they have none', async () => {
  const text = '{"range":"A1:B3","values":[["k","n"],["a",13],["b",29]]}';
  const args = { member: 'values', sql: 'SELECT count(*) FROM data' };
  expect(await outcome(text, args, 'a.json')).toBe('2');
  expect(await outcome(text, { ...args, header_row: 0 }, 'a.json')).toBe('3');
});

test('a record without a label that adds up the others is a question', async () => {
  expect(await outcome(lines([['World', 'a', 140], ...ROWS]), BOTH, 'a.jsonl')).toEqual(['5|280', '4|140']);
});

test('a folder named as old may hold copies', async () => {
  await data.putAll({ 'shop/a.csv': 'k,n\nx,1\n', 'shop/sales_old/a.csv': 'k,n\nx,7\n' });
  expect(await outcomeOf({ prefix: 'shop/', ...BOTH })).toEqual(['1|1', '1|7', '2|8']);
});

test('a title and the header again start another table, unless the title ends a page', async () => {
  const text = (title) => `k,n\na,13\nb,29\n${title},\nk,n\nc,500\n`;
  const sql = 'SELECT sum(n) FROM data';
  expect(await outcome(text('Budget'), { sql })).toEqual(['42', '500', '542']);
  expect(await outcome(text('Page 1 of 2'), { sql })).toBe('542');
});

describe('a name whose rows add up those of all other names', () => {
  const years = Array.from({ length: 30 }, (_, at) => 1990 + at);
  const lands = (year) =>
    Array.from({ length: 60 }, (_, at) => [`Land ${at}a`, year, 1000 + ((year * 7919 + at * at * 104_729) % 90_001)]);
  const sumOf = (rows) => rows.reduce((sum, [, , n]) => sum + n, 0);
  const panel = (share) =>
    years.flatMap((year) =>
      lands(year).toSpliced(40, 0, ['Earth', year, Math.round(sumOf(lands(year)) * share) + (year % 3)]),
    );
  const WRITERS = {
    csv: (rows) => `k,year,n\n${rows.join('\n')}\n`,
    jsonl: (rows) => rows.map(([k, year, n]) => JSON.stringify({ k, year, n })).join('\n'),
    parquet: (rows) =>
      parquet(`FROM (VALUES ${rows.map(([k, ...rest]) => `('${k}', ${rest.join()})`).join()}) t(k, year, n)`),
  };

  test.each(Object.entries(WRITERS))('is a question in %s, wherever they stand', async (ending, write) => {
    const of = async (rows) => outcome(await write(rows), BOTH, `a.${ending}`);
    const expected = [`1830|${sumOf(panel(1))}`, `1800|${sumOf(years.flatMap(lands))}`];
    expect(await of(panel(1))).toEqual(expected);
    expect(await of(panel(1).toSorted(([a], [b]) => b.localeCompare(a)))).toEqual(expected);
    expect(await of(panel(0.9))).toBe(`1830|${sumOf(panel(0.9))}`);
  });
});

describe('World among countries', () => {
  const lands = Array.from({ length: 40 }, (_, at) => `Land ${at}a`);
  const amountOf = (at, year) => 1000 + ((year * 7919 + at * at * 104_729) % 90_001);
  const sumIn = (year, from = 0, to = 40) =>
    lands.slice(from, to).reduce((sum, _, at) => sum + amountOf(from + at, year), 0);
  const YEARS = [2023, 2024, 2025, 2026];
  const countries = YEARS.flatMap((year) => lands.map((land, at) => [land, year, amountOf(at, year)]));
  const world = (share = 1) => YEARS.map((year) => ['World', year, Math.round(share * sumIn(year))]);
  const continents = YEARS.flatMap((year) => [
    ['Asia', year, sumIn(year, 0, 25)],
    ['Europe', year, sumIn(year, 25)],
  ]);
  const text = (...rows) => `k,year,n\n${rows.flat().toSorted().join('\n')}\n`;
  const sql = 'SELECT sum(n) FROM data WHERE year = 2026';
  const times = (...factors) => factors.map((factor) => String(factor * sumIn(2026)));

  test('may have continents beside it', async () => {
    expect(await outcome(text(countries, continents, world()), { sql })).toEqual(times(3, 2, 1));
  });

  test('may be in a large Parquet file, or in files of two formats', async () => {
    const small = Array.from({ length: 300 }, (_, at) => YEARS.map((year) => [`Isle ${at}a`, year, 0])).flat();
    const values = [...countries, ...small, ...continents, ...world()].map(
      ([k, ...rest]) => `('${k}', ${rest.join()})`,
    );
    const file = await parquet(`FROM (VALUES ${values.join()}) t(k, year, n) ORDER BY k`);
    expect(await outcome(file, { sql }, 'a.parquet')).toEqual(times(3, 2, 1));
    const all = [...countries, ...world(1.004).slice(0, 2), ...world().slice(2)].toSorted();
    const records = all.filter(([, year]) => year > 2024).map(([k, year, n]) => JSON.stringify({ k, year, n }));
    await data.putAll({
      'forms/a.csv': text(all.filter(([, year]) => year <= 2024)),
      'forms/b.jsonl': records.join('\n'),
    });
    expect(await outcomeOf({ prefix: 'forms/', sql })).toEqual(times(2, 1));
  });

  test('need not add up exactly, nor have all years', async () => {
    expect((await outcome(text(countries, world(1.004)), { sql }))[1]).toBe(times(1)[0]);
    expect(await outcome(text(countries, world().slice(2)), { sql })).toEqual(times(2, 1, 1));
  });

  test('may be in another file than half of them', async () => {
    const isEarly = ([land]) => land < 'Land 3';
    const late = countries.filter((row) => !isEarly(row));
    await data.putAll({ 'lands/a.csv': text(countries.filter(isEarly)), 'lands/b.csv': text(late, world()) });
    expect(await outcomeOf({ prefix: 'lands/', sql })).toEqual(expect.arrayContaining(times(2, 1)));
  });

  test.each([
    ["k = 'World'", sumIn(2026)],
    ["k IN ('Land 0a', 'Land 1a')", sumIn(2026, 0, 2)],
  ])('is no question where %s', async (condition, expected) => {
    expect(await outcome(text(countries, continents, world()), { sql: `${sql} AND ${condition}` })).toBe(`${expected}`);
  });

  test('is a genre like any other where it does not stand out', async () => {
    expect(await outcome(text(countries, world(0.05)), { sql: 'SELECT count(*) FROM data' })).toBe('164');
  });
});

describe("a pivot table's labels", () => {
  const text = 'region,item,n\nN,a,11\n,b,23\nS,a,47\n,b,95\n';

  test.each([
    ["SELECT sum(n) FROM data WHERE region = 'N'", ['11', '34']],
    ['SELECT region, sum(n) AS s FROM data GROUP BY 1 ORDER BY s', ['N|11 / S|47 / ∅|118', 'N|34 / S|142']],
    ['SELECT sum(n) FROM data', '176'],
    ['SELECT region FROM data', 'N / ∅ / S / ∅'],
  ])('may hold for the rows below: %s', async (sql, expected) => {
    expect(await outcome(text, { sql })).toEqual(expected);
  });

  test('are gaps where a label comes again', async () => {
    expect(await outcome(`${text}N,c,300\n`, { sql: "SELECT sum(n) FROM data WHERE region = 'N'" })).toBe('311');
  });
});

test('a payee with half of the few credits is no total', async () => {
  const text = 'payee,debit,n\nAnn,56.08,\nBob,,1850.5\nCy,26.4,\nDee,13.57,\nBob,97.14,\nEve,,1850.5\nAnn,8.17,\n';
  expect(await outcome(text, BOTH)).toBe('7|3701');
});

test('among thousands of columns, a few that end in their mean make no summary', async () => {
  const line = (cell) => Array.from({ length: 4000 }, (_, column) => cell(column)).join();
  const rows = Array.from({ length: 500 }, (_, row) => line((column) => `${(column * row) % 1000}.5`));
  const text = [line((column) => `c${column}`), ...rows].join('\n');
  expect(await outcome(text, { sql: 'SELECT count(*) FROM data' })).toBe('500');
});

test.each([
  ['a ledger that sums to 0', 'k,n\nCash,120.1\nLoan,-70.3\nFees,-49.8\n,0', ['4', '3']],
  ['a ledger with its mean', 'k,n\nCash,120.1\nLoan,-70.3\nFees,-49.8\nAverage,0', ['4', '3']],
  ['entries that each sum to 0', 'entry,side,n\na,D,75\na,C,-75\na,,0\nb,D,31\nb,C,-31\nb,,0', ['6', '4']],
  ['totals above single rows', 'k,who,n\na,,2\na,Ann,2\nb,,1\nb,Bob,1\nc,,5\nc,Cy,5', ['6', '3']],
  ['a total that lacks the last row', 'k,n\na,1987\nb,17206\nc,127291\nTOTAL,19193', ['4', '3']],
  ['a row without a key that adds up nothing', 'k,n\nCash,120\nLoan,-70\nFees,-49\n,0', '4'],
])('the rows of %s', async (_, text, expected) => {
  expect(await outcome(`${text}\n`, { sql: 'SELECT count(*) FROM data' })).toEqual(expected);
});
