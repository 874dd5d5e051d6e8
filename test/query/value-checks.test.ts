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
    ['SELECT max(amount::DOUBLE) FROM data', refusal('JPY')],
    ["SELECT sum(COLUMNS('amount|qty')) FROM data", refusal('JPY')],
    ["SELECT sum(COLUMNS('amount$')) FROM data WHERE qty < 6", '37'],
    ["SELECT max(COLUMNS('^land')) FROM data", 'us'],
    ['WITH t(a) AS (SELECT amount FROM data) SELECT sum(a) FROM t', refusal('JPY')],
    ['SELECT sum(a) FROM (SELECT amount FROM data UNION ALL SELECT amount FROM data) t(a)', refusal('JPY')],
    [
      'WITH t(c, a) AS (SELECT "currency code", amount FROM data) SELECT sum(a) FROM t GROUP BY c ORDER BY c',
      '900 / 37',
    ],
    ['SELECT land FROM data ORDER BY amount DESC LIMIT 1', refusal('JPY')],
    ['SELECT land, sum(amount) AS s FROM data GROUP BY ALL ORDER BY s LIMIT 1', refusal('JPY')],
    ['SELECT arg_max(land, amount) FROM data', refusal('JPY')],
    ['SELECT sum(s) FROM (SELECT land, sum(amount) AS s FROM data GROUP BY 1)', refusal('JPY')],
    ['SELECT sum(amount) FROM (SELECT "currency code" AS c, amount FROM data)', refusal('JPY')],
    ['PIVOT (SELECT qty > 0 AS k, qty < 3 AS few, amount FROM data) ON few USING sum(amount)', refusal('JPY')],
    ['WITH a AS (SELECT *, 1 AS k, 2 AS g FROM data) PIVOT a ON k IN (1) USING sum(amount) GROUP BY g', refusal('JPY')],
    ['PIVOT data ON qty > 0 USING sum(amount) GROUP BY land ORDER BY 1', 'ec|25 / jp|900 / us|12'],
    ['SELECT land FROM data WHERE amount > (SELECT avg(amount) FROM data)', refusal('JPY')],
    ['SELECT land, sum(amount) / sum(sum(amount)) OVER () FROM data GROUP BY 1', refusal('JPY')],
    ["SELECT 'n', sum(qty) FROM data UNION ALL SELECT 'due', sum(amount) FROM data", refusal('JPY')],
    ['SELECT "currency code", sum(amount) FROM data GROUP BY ROLLUP (1)', refusal('JPY')],
    ['SELECT land FROM data WHERE amount > (SELECT avg(amount) FROM data WHERE qty < 6) AND qty < 6', 'ec'],
    ['SELECT round(sum(sum(amount)) OVER ()) FROM data WHERE qty < 6 GROUP BY land', '37 / 37'],
    [`PIVOT (SELECT amount, "currency code" c FROM data) ON c IN ('USD', 'JPY') USING sum(amount)`, '37|900'],
    [
      'SELECT c, sum(amount) FROM (SELECT "currency code" c, amount FROM data) GROUP BY 1 ORDER BY 1',
      'JPY|900 / USD|37',
    ],
    ['SELECT sum(amount)::INT FROM (SELECT * REPLACE (amount * rate AS amount) FROM data)', '46'],
    ['SELECT amount, count(*) FROM data WHERE qty < 6 GROUP BY 1 ORDER BY 1 DESC LIMIT 1', '25|1'],
    ['SELECT sum("*"(amount)) FROM data', refusal('Binder')],
    ['SELECT land, sum(amount) FROM data GROUP BY 1 ORDER BY 1', 'ec|25 / jp|900 / us|12'],
    ["WITH a AS (SELECT land, amount FROM data) SELECT sum(amount) FROM a WHERE land <> 'jp'", '37'],
    ["SELECT sum(amount) FILTER (qty < 6), sum(if(land = 'jp', amount, 0)) FROM data", '37|900'],
    ['SELECT sum(CASE WHEN "currency code" = \'JPY\' THEN amount // 100 ELSE amount END) FROM data', '46'],
    ['SELECT sum(CASE WHEN amount > 20 THEN 1 END), max(amount / amount_usd) FROM data', '2|100'],
    ['SELECT sum(amount), count(DISTINCT "currency code") FROM data', '937|2'],
    ['SELECT land, "currency code" FROM data ORDER BY amount DESC LIMIT 1', 'jp|JPY'],
    ['WITH a AS (SELECT qty * amount AS due FROM data) SELECT avg(due) FROM a', refusal('JPY')],
    ['SELECT DISTINCT sum(amount) OVER () FROM data', refusal('JPY')],
    ["SELECT sum(d.amount) FROM data d WHERE d.land <> 'jp'", '37'],
    ['SELECT "currency code", sum(amount) FROM data GROUP BY 1 ORDER BY 2', 'USD|37 / JPY|900'],
    ['SELECT sum(amount * rate)::INT FROM data', '46'],
    ['SELECT land, rank() OVER (ORDER BY sum(amount)) FROM data GROUP BY 1', refusal('JPY')],
    ['SELECT stddev(amount) FROM data', refusal('JPY')],
    ['SELECT sum(amount) FROM (SELECT * EXCLUDE ("currency code") FROM data)', refusal('JPY')],
    ['SELECT sum(amount) FROM (SELECT * EXCLUDE ("currency code") FROM data WHERE qty < 6)', '37'],
    ['SELECT sum(amount) FROM (SELECT amount FROM data UNION SELECT amount FROM data)', refusal('JPY')],
    ['SELECT land FROM data QUALIFY rank() OVER (ORDER BY amount DESC) = 1', refusal('JPY')],
    ['SELECT land FROM data QUALIFY rank() OVER (PARTITION BY qty < 6 ORDER BY amount) = 2', 'ec'],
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
    [['temp', 'temp_unit'], ['C', 'F'], refusal('"c" and in "f"')],
    [['weight', 'unit'], ['lb', 'lbs'], '12'],
    [['duration', 'unit'], ['h', 'Hours'], '12'],
    [['amount', 'unit'], ['kg', 'l'], '12'],
    [['usdAmount', 'currency'], ['EUR', 'PEN'], '12'],
    [['total_items', 'currency'], ['EUR', 'PEN'], '12'],
    [['Debit', 'currency'], ['Euro', 'PEN'], refusal('"EUR" and in "PEN"')],
    [['value', 'unit'], ['Sales', 'Legal'], '12'],
    [['staff', 'unit'], ['C', 'F'], '12'],
    [['price', 'currency'], ['EUR', 'eur'], '12'],
    [['WRBTR', 'WAERS'], ['EUR', 'CHF'], refusal('"CHF" and in "EUR"')],
    [['turnover', 'CurrCode'], ['$', '€'], refusal('"€"')],
    [['rent', 'currency_id'], [1, 2], refusal('"1" and in "2"')],
    [['amount', 'unit'], ['USD', 'JPY'], refusal('"jpy" and in "usd"')],
    [['OBS_VALUE', 'unit'], ['MIO_EUR', 'PC_GDP'], refusal('"mio_eur" and in "pc_gdp"')],
    [['Paid In', 'Doc. Curr.'], ['EUR', 'CHF'], refusal('"CHF" and in "EUR"')],
    [['amount_base', 'currency'], ['EUR', 'CHF'], '12'],
    [['Amount in local currency', 'currency'], ['EUR', 'CHF'], '12'],
    [['amount', 'Amount in local currency'], [3, 4], '12'],
    [['total_cases', 'iso_code'], ['ETH', 'DEU'], '12'],
    [['amount', 'unit'], ['sq ft', 'ea'], '12'],
    [['hours_billed', 'currency'], ['EUR', 'CHF'], '12'],
    [['salary_base', 'billed_in_currency'], ['EUR', 'CHF'], refusal('"CHF" and in "EUR"')],
    [['amount', 'Valuta'], ['2026-01-02', '2027-01-03'], '12'],
  ])('%s in %s', async (names, [one, other], expected) => {
    expect(await from([names, [5, one], [7, other]], `SELECT sum("${names[0]}") FROM data`)).toEqual(expected);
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
    ['Total', 'SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k))', refusal('"Total" sums up other columns')],
    ['FY', 'SELECT max(v) FROM data UNPIVOT (v FOR m IN (COLUMNS(* EXCLUDE k)))', refusal('"FY" sums up')],
    ['Total', 'SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k, total))', '4679'],
    ['Total', "SELECT sum(value) FROM (UNPIVOT data ON * EXCLUDE (k)) WHERE name <> 'Total'", '4679'],
    ['Total', 'SELECT sum(value) FROM (UNPIVOT (SELECT k, jan, feb FROM data) ON * EXCLUDE (k))', '4679'],
    ['Total', 'SELECT sum(value) FROM (SELECT name, value FROM (UNPIVOT data ON * EXCLUDE (k)))', refusal('Total')],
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

  test("late rows in the next folder count, though the filter's own folder agrees", async () => {
    const files = [
      ['2026-03-14', '2026-03-14'],
      ['2026-03-15', '2026-03-14', '2026-03-15'],
    ];
    expect(await folders(files, "SELECT sum(n) FROM data WHERE day = '2026-03-14'")).toEqual(['3', '33']);
  });

  test.each([
    ['2026-03-14', '2026-03-14T09:00:00Z'],
    ['2026-03-14', '14/03/2026'],
    ['07', 7],
    ['mon', 'Mon'],
    ['01', 'January'],
    ['01', 202601],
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
    {
      userId: 'u2',
      at: '2026-02-01T23:30:00',
      state: { S: 'shut' },
      ID: 'y',
      mixed: 'a',
      tags: ['a'],
      city: 'Zürich'.normalize('NFD'),
    },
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
    ["(a->>'tags') = 'a'", refusal('holds lists')],
    ["(a->>'city') = 'Zürich'", refusal('accents')],
    ["nfc_normalize(a->>'city') = 'Zürich'", '1'],
    ["(a->>'at') >= '02/01/2026'", refusal('does not compare rightly')],
    ["(a->>'at') >= '2026-02-01 12:00:00'", refusal('does not compare rightly')],
    ["(a->>'at') >= '2026-02-01T12:00:00'", '1'],
    ["(a->>'at') >= '2026-02-01'", '2'],
    ["(a->>'at')::TIMESTAMP >= '2026-02-01 12:00:00'", '1'],
  ])('%s', async (where, expected) => {
    const sql = `SELECT count(*) FROM data d WHERE ${where}`;
    expect(await outcome(await write(RECORDS), { sql }, `a.${ending}`)).toEqual(expected);
  });

  test.each([
    ['a AS b', "(b->>'userid') = 'u1'", refusal('another case')],
    [`a AS b FROM data UNION ALL SELECT '{"userid":"u9"}'`, "(b::JSON->>'userid') = 'u9'", '2'],
    ['a AS b', "(t.b->>'userId') = 'u1'", '1'],
    ["a->'state' AS a", "(a->>'s') = 'open'", refusal('another case')],
    ["a->'state' AS a", "(a->>'S') = 'open'", '1'],
  ])('behind %s: %s', async (item, where, expected) => {
    const sql = `SELECT count(*) FROM (SELECT ${item} FROM data) t WHERE ${where}`;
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
  ["split_part(http_user_agent, ' ', 1) <> 'curl'", ['1', '2']],
  ["http_user_agent <> ''", '2'],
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

test('an amount and its currency may be nested, and another table has its own', async () => {
  const lines = [
    [5, 'USD'],
    [700, 'JPY'],
  ].map(([amount, currency]) => JSON.stringify({ amount, currency, price: { amount, currency } }));
  const other_tables = [{ name: 'fees', key: await stored('amount\n3\n', 'fees.csv') }];
  const from = (sql) => outcome(lines.join('\n'), { sql, other_tables }, 'a.jsonl');
  expect(await from('SELECT sum(price.amount) FROM data')).toEqual(refusal('"price.amount" is in "JPY"'));
  expect(await from('SELECT sum(f.amount) FROM data, fees f')).toBe('6');
  expect(await from('SELECT sum(amount) FROM fees')).toBe('3');
});

test.each([
  ['SELECT sum(amount) FROM data JOIN accounts USING (account)', refusal('"JPY" and in "USD"')],
  ['SELECT max(d.amount) FROM data d JOIN accounts a ON a.account = d.account', refusal('"JPY" and in "USD"')],
  ['SELECT sum(amount) FROM data JOIN accounts USING (account) GROUP BY currency ORDER BY 1', '13 / 700'],
  ["SELECT sum(amount) FROM data WHERE account IN (SELECT account FROM accounts WHERE currency = 'USD')", '13'],
])('the currency may be in a joined table: %s', async (sql, expected) => {
  const other_tables = [{ name: 'accounts', key: await stored('account,currency\na,USD\nb,JPY\n', 'accounts.csv') }];
  expect(await outcome('account,amount\na,5\nb,700\na,8\n', { sql, other_tables })).toEqual(expected);
});

test.each([
  ['a.xml', '<r><e><Amt Ccy="EUR">10</Amt></e><e><Amt Ccy="JPY">2500</Amt></e></r>', 'Amt.text'],
  ['a.jsonl', '{"currency":"EUR","p":{"amount":10}}\n{"currency":"JPY","p":{"amount":2500}}', 'p.amount'],
  ['a.csv', 'currency_code,currency_symbol,amount\nEUR,$,1\nJPY,$,2\n', 'amount'],
  ['a.jsonl', '{"p":{"value":10,"currencyCode":"EUR"}}\n{"p":{"value":2500,"currencyCode":"JPY"}}', 'p.value'],
])('a currency is found among other columns and fields, in %s: %s', async (name, text, amount) => {
  expect(await outcome(text, { sql: `SELECT sum(${amount}) FROM data` }, name)).toEqual(refusal('"EUR" and in "JPY"'));
});

test('a sign that has two encodings hides no question about the order of amounts', async () => {
  const text = 'part\n9 k\u2126\n10 k\u2126\n';
  expect(await outcome(text, { sql: 'SELECT max(part) FROM data' })).toEqual(['9 k\u2126', '10']);
});

test('one group among many that mixes currencies is found', async () => {
  const rows = "SELECT range // 2 AS id, 5 AS price, if(range = 59999, 'EUR', 'USD') AS currency FROM range(60000)";
  const sql = 'SELECT id, sum(price) OVER (PARTITION BY id) FROM data ORDER BY 1';
  expect(await outcome(await parquet(rows), { sql }, 'a.parquet')).toEqual(refusal('"EUR" and in "USD"'));
});

test.each([
  ['FROM data UNION ALL FROM more', 'JPY', refusal('"JPY" and in "USD"')],
  ['SELECT amount FROM data UNION ALL SELECT amount FROM more', 'JPY', refusal('"JPY" and in "USD"')],
  ['SELECT amount FROM data UNION ALL SELECT amount FROM more', 'USD', '705'],
  ['SELECT amount FROM data UNION ALL SELECT amount * rate FROM more', 'JPY', '12'],
])('two tables of one currency each: %s, in %s', async (union, currency, expected) => {
  const other_tables = [
    { name: 'more', key: await stored(`amount,currency,rate\n700,${currency},0.01\n`, 'more.csv') },
  ];
  const sql = `SELECT sum(amount) FROM (${union})`;
  expect(await outcome('amount,currency,rate\n5,USD,1\n', { sql, other_tables })).toEqual(expected);
});

test.each([
  ["request_uri = '/my file.pdf'", refusal('"my file" with a URL')],
  ["lower(request_uri) LIKE '%café%'", refusal('"café" with a URL')],
  ["url_decode(request_uri) = '/my file.pdf'", '1'],
  ["request_uri LIKE '%my file%' OR contains(request_uri, 'my%20file')", '1'],
  ["request_uri LIKE '%other file%'", '0'],
])('escapes in a URL: %s', async (where, expected) => {
  const text = 'request_uri,n\n/my%20file.pdf,1\n/caf%c3%a9,2\n';
  expect(await outcome(text, { sql: `SELECT count(*) FROM data WHERE ${where}` })).toEqual(expected);
});

test.each([
  ['a.csv', 'id,v\n1,"[""x"",""y""]"\n2,"[""z""]"\n', 'sum(len(v))', refusal('lists as text')],
  ['a.csv', `id,v\n1,"['x', 'y']"\n2,['z']\n`, 'max(v[1])', refusal('lists as text')],
  ['a.csv', 'id,v\n1,"[""x"",""y""]"\n2,"[""z""]"\n', 'sum(json_array_length(v)), max(length(v))', '3|9'],
  ['a.csv', 'id,v\n1,[INFO] up [x]\n2,down\n', 'sum(len(v))', '17'],
  ['a.jsonl', '{"v":false}\n{"v":[3,"Ann"]}', 'max(v[2])', refusal('lists as text')],
  ['a.jsonl', '{"v":["a","b"]}\n{"v":""}\n{"v":"c"}', 'sum(len(v))', '3'],
  ['a.jsonl', '{"v":[{"q":1},{"q":2}]}\n{"v":{}}', 'sum(len(v))', '2'],
  ['a.jsonl', '{"d":{"a":1}}\n{"d":"{\\"a\\":2}"}\n{"d":{"a":4}}', 'sum(d.a)', '7'],
  ['a.jsonl', '{"k":{"v":1,"V":20}}', 'sum(k."V")', refusal('"v" beside "V"')],
  ['a.jsonl', '{"k":{"v":1}}\n{"k":{"V":20}}', 'sum(k.v)', '21'],
  ['a.jsonl', '{"p":10}\n{"p":{"$numberDecimal":"2.5"}}', 'sum(p."$numberDecimal"::DOUBLE)', refusal('a plain value')],
])('a value in another shape, in %s: %s, %s', async (name, text, list, expected) => {
  expect(await outcome(text, { sql: `SELECT ${list} FROM data` }, name)).toEqual(expected);
});

test('a Parquet column that only its case tells from another is not taken for that', async () => {
  const bytes = await parquet('SELECT 1 AS id, 10 AS qz');
  const twins = Buffer.from(bytes.toString('latin1').replaceAll('qz', 'ID'), 'latin1');
  expect(await outcome(twins, { sql: 'SELECT sum("ID") FROM data' }, 'a.parquet')).toEqual(refusal('"ID_2"'));
  expect(await outcome(twins, { sql: 'SELECT sum(ID_2) FROM data' }, 'a.parquet')).toBe('10');
});

test.each([
  ['SELECT sum(a) FROM data t(a, c)', refusal('"amount" is in "BTC" and in "ETH", as "asset" shows')],
  ['SELECT sum(a) FROM data t(a, c) GROUP BY c ORDER BY c', '2 / 30'],
])('amounts under a list of aliases: %s', async (sql, expected) => {
  expect(await outcome('amount,asset\n2,BTC\n30,ETH\n', { sql })).toEqual(expected);
});
