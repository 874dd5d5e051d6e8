// Statements that bind, and would give a wrong number for the values that they meet.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, outcome, outcomeOf, stored } = await openOutcomes();
const refusal = (pattern) => expect.stringMatching(new RegExp(`^QueryError: .*${pattern}`));
const sqlOf = (value) => (typeof value === 'string' ? `'${value}'` : String(value));

const WRITERS = {
  csv: (rows) => `${rows.join('\n')}\n`,
  jsonl: ([names, ...rows]) =>
    rows.map((row) => JSON.stringify(Object.fromEntries(names.map((name, at) => [name, row[at]])))).join('\n'),
  parquet: ([names, ...rows]) =>
    parquet(`FROM (VALUES ${rows.map((row) => `(${row.map(sqlOf).join()})`).join()}) t("${names.join('","')}")`),
};

describe.each(Object.keys(WRITERS))('in %s', (ending) => {
  const from = async (rows, sql) => outcome(await WRITERS[ending](rows), { sql }, `a.${ending}`);

  test.each([
    ['SELECT sum(amount) FROM data', refusal('"amount" is in "JPY" and in "USD", as "Currency Code" shows')],
    ['SELECT land, max(amount::DOUBLE) FROM data GROUP BY 1', refusal('JPY')],
    ['WITH a AS (SELECT qty * amount AS due FROM data) SELECT avg(due) FROM a', refusal('JPY')],
    ['SELECT DISTINCT sum(amount) OVER () FROM data', refusal('JPY')],
    ["SELECT sum(d.amount) FROM data d WHERE d.land <> 'jp'", '37'],
    ['SELECT "currency code", sum(amount) FROM data GROUP BY 1 ORDER BY 2', 'USD|37 / JPY|900'],
    ['SELECT sum(amount * rate)::INT FROM data', '46'],
    ['SELECT sum(qty), sum(amount_usd), count(amount) FROM data', '14|46|3'],
  ])('amounts beside their currencies: %s', async (sql, expected) => {
    const rows = [
      ['land', 'qty', 'amount', 'Currency Code', 'rate', 'amount_usd'],
      ['us', 2, 12, 'USD', 1, 12],
      ['jp', 7, 900, 'JPY', 0.01, 9],
      ['ec', 5, 25, 'USD', 1, 25],
    ];
    expect(await from(rows, sql)).toEqual(expected);
  });

  test.each([
    [['weight', 'unit'], ['kg', 'lb'], refusal('"kg" and in "lb"')],
    [['temp', 'temp_unit'], ['C', 'F'], refusal('"C" and in "F"')],
    [['value', 'unit'], ['Sales', 'Legal'], '12'],
    [['staff', 'unit'], ['C', 'F'], '12'],
    [['price', 'currency'], ['EUR', 'eur'], '12'],
  ])('%s in %s', async (names, [one, other], expected) => {
    expect(await from([names, [5, one], [7, other]], `SELECT sum(${names[0]}) FROM data`)).toEqual(expected);
  });

  test("of two currencies, the one with the amount's name counts", async () => {
    const rows = [
      ['paid_amount', 'paid_currency', 'settled_amount', 'note', 'settled_currency'],
      [5, 'GBP', 6, 'a', 'EUR'],
      [70, 'SEK', 7, 'b', 'EUR'],
    ];
    expect(await from(rows, 'SELECT sum(settled_amount) FROM data')).toBe('13');
    expect(await from(rows, 'SELECT sum(paid_amount) FROM data')).toEqual(refusal('GBP'));
  });

  test.each([
    ['Total', 'SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k))', refusal('"Total" adds up other columns')],
    ['FY', 'SELECT max(v) FROM data UNPIVOT (v FOR m IN (COLUMNS(* EXCLUDE k)))', refusal('"FY" adds up')],
    ['Total', 'SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k, total))', '4679'],
    ['Total', "SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k)) WHERE name <> 'Total'", '4679'],
    ['Total', "SELECT sum(value) FROM (UNPIVOT data ON COLUMNS('an|eb'))", '4679'],
  ])('a column %s that adds up others: %s', async (name, sql, expected) => {
    const rows = [
      ['k', 'jan', 'feb', name],
      ['a', 1203, 350, 1553],
      ['b', 2011, 1115, 3126],
    ];
    expect(await from(rows, sql)).toEqual(expected);
  });

  const PARTED = 'José'.normalize('NFD');

  test.each([
    ["SELECT sum(n) FROM data WHERE who = 'José'", ['20', '21']],
    ["SELECT sum(n) FROM data WHERE who LIKE '%é'", ['20', '21']],
    ["SELECT sum(n) FROM data WHERE who = 'Zoë'", '400'],
    ['SELECT who FROM data WHERE n = 1', PARTED],
    ["SELECT who FROM data WHERE who LIKE 'J%' AND n < 2", PARTED],
  ])('accents stored apart from their letters: %s', async (sql, expected) => {
    expect(
      await from(
        [
          ['who', 'n'],
          [PARTED, 1],
          ['José', 20],
          ['Zoë', 400],
        ],
        sql,
      ),
    ).toEqual(expected);
  });

  async function folders(files, sql) {
    const prefix = `${crypto.randomUUID()}/`;
    for (const [at, [folder, ...own]] of files.entries()) {
      const rows = own.map((value, row) => [value, 10 ** at * (row + 3)]);
      await data.put(`${prefix}day=${folder}/a.${ending}`, await WRITERS[ending]([['day', 'n'], ...rows]));
    }
    return outcomeOf({ prefix, sql });
  }

  test.each([
    ["SELECT sum(n) FROM data WHERE day = '2026-03-14'", ['7', '3']],
    ["SELECT sum(n) FROM data WHERE day_in_file = '2026-03-14'", '3'],
    ['SELECT count(DISTINCT day), max(day_in_file) FROM data', '2|2026-03-15'],
    ['SELECT sum(n) FROM data', '37'],
  ])('a folder that differs from the column of its name: %s', async (sql, expected) => {
    const files = [
      ['2026-03-14', '2026-03-14', '2026-03-13'],
      ['2026-03-15', '2026-03-15'],
    ];
    expect(await folders(files, sql)).toEqual(expected);
  });

  test.each([
    ['2026-03-14', '2026-03-14T09:00:00Z'],
    ['2026-03-14', '14/03/2026'],
    ['07', 7],
    ['mon', 'Mon'],
  ])('the folder %s agrees with %s', async (folder, own) => {
    expect(
      await folders(
        [
          [folder, own],
          ['NULL', own],
        ],
        `SELECT day, n FROM data WHERE day = '${folder}'`,
      ),
    ).toBe(`${folder}|3`);
  });
});

test('accents count in groups, in folders and in a listing', async () => {
  const parted = 'São'.normalize('NFD');
  expect(await outcome(`k,n\n${parted},1\nSão,2\nRio,4\n`, { sql: 'SELECT count(DISTINCT k) FROM data' })).toEqual([
    '3',
    '2',
  ]);
  for (const city of [parted, 'Rio']) await data.put(`cities/city=${city}/a.csv`, `n\n${city.length}\n`);
  const count = (where, format) =>
    outcomeOf({ prefix: 'cities/', format, sql: `SELECT count(*) FROM data WHERE ${where}` });
  expect(await count("city = 'São'")).toEqual(['0', '1']);
  expect(await count("key LIKE '%São%'", 'objects')).toEqual(['0', '1']);
});

describe.each([
  ['nested JSON', 'jsonl', (all) => all.map((a) => JSON.stringify({ a })).join('\n')],
  [
    'a CSV cell',
    'csv',
    (all) => `id,a\n${all.map((a, at) => `${at},"${JSON.stringify(a).replaceAll('"', '""')}"\n`).join('')}`,
  ],
  [
    'a Parquet string',
    'parquet',
    (all) => parquet(`SELECT unnest([${all.map((a) => `'${JSON.stringify(a)}'`).join()}]) AS a`),
  ],
])('a path into %s', (_, ending, write) => {
  const RECORDS = [
    { userId: 'u1', at: '2026-02-01T08:00:00', state: { S: 'open' }, id: 'x', mixed: { S: 'a' } },
    { userId: 'u2', at: '2026-02-01T23:30:00', state: { S: 'shut' }, ID: 'y', mixed: 'a' },
  ];
  test.each([
    ["(a->>'userid') = 'u1'", refusal('No record has "a.userid", but some have it in another case')],
    ["json_extract_string(d.a, '$.State.s') = 'open'", refusal('another case')],
    ["(a->>'userId') = 'u1'", '1'],
    ["(a->>'absent') IS NULL", '2'],
    ["coalesce(a->>'userid', a->>'userId') IS NOT NULL", '2'],
    ["(a->>'state') = 'open'", refusal('"a.state" holds objects')],
    ["(a->'state'->>'S') = 'open'", '1'],
    ["(a->>'state') LIKE '%open%'", '1'],
    ["(a->>'mixed') = 'a'", '1'],
    ["(a->>'at') >= '2026-02-01 12:00:00'", refusal('does not compare rightly')],
    ["(a->>'at') >= '2026-02-01T12:00:00'", '1'],
    ["(a->>'at') >= '2026-02-01'", '2'],
    ["(a->>'at')::TIMESTAMP >= '2026-02-01 12:00:00'", '1'],
  ])('%s', async (where, expected) => {
    const sql = `SELECT count(*) FROM data d WHERE ${where}`;
    expect(await outcome(await write(RECORDS), { sql }, `a.${ending}`)).toEqual(expected);
  });
});

test('the currency of a large Parquet file is fetched for the check', async () => {
  const rows =
    "SELECT md5(range::VARCHAR) AS id, range % 977 AS price, if(range = 70000, 'EUR', 'USD') AS currency FROM range(200000)";
  const key = await stored(await parquet(rows), 'a.parquet');
  expect(await outcomeOf({ key, sql: 'SELECT sum(price) FROM data' })).toEqual(refusal('"EUR" and in "USD"'));
});

test.each([
  ["http_user_agent NOT LIKE '%bot%'", ['1', '2']],
  ["NOT regexp_matches(lower(http_user_agent), 'bot')", ['1', '2']],
  ["http_user_agent NOT IN ('curl', 'a bot')", ['0', '1']],
  ["http_user_agent <> 'curl' AND status = 200", '1'],
  ["http_user_agent NOT IN ('curl', '-')", '1'],
  ["http_user_agent IS NOT NULL AND http_user_agent <> 'curl'", '1'],
  ["coalesce(http_user_agent, '') <> 'curl'", '2'],
  ["request_uri <> '/health'", '3'],
])("a log's - under %s", async (where, expected) => {
  const lines = [
    ['curl', 200],
    ['a bot', 200],
    ['-', 404],
  ].map(
    ([agent, status]) => `192.0.2.1 - - [01/Feb/2026:08:00:00 +0000] "GET / HTTP/1.1" ${status} 5 "-" "${agent}"\n`,
  );
  expect(await outcome(lines.join(''), { sql: `SELECT count(*) FROM data WHERE ${where}` }, 'access.log')).toEqual(
    expected,
  );
});
