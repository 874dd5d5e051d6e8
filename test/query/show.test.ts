import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { planChart } from '../../lambda/tools/query/chart/plan.ts';
import { openLake } from './lake.ts';

const SHOW = 's3_show_query';
const { agent, data, query } = await openLake({
  'sales.csv':
    'day,shop,code,amount\n2026-01-01,<b>Oslo & Co</b>,007,10.5\n2026-01-02,=1+1,008,20\n2026-01-03,Lima,009,5\n',
  'logins.csv': 'password,n\nXk9$vT2qLw8zR4,1\n',
  'vague.csv': 'day,n\n01/03/2026,1\n02/01/2026,2\n',
});
const sales = { bucket: data.name, key: 'sales.csv' };
const saving = (dest_key, sql, more) => ({ ...sales, sql, dest_bucket: data.name, dest_key, ...more });
const save = (...args) => agent.call('s3_save_query', saving(...args));

describe('the chart of a result', () => {
  const plan = (types, rows, request = {}) =>
    planChart({ columns: types.map((type, index) => ({ name: `c${index}`, type })), rows, hasMore: false }, request);

  test.each([
    [['VARCHAR', 'BIGINT'], [['a', 1]], 'bar', 'category'],
    [['DATE', 'DOUBLE', 'DOUBLE'], [['2026-01-01', 1, 2]], 'line', 'time'],
    [
      ['BIGINT', 'BIGINT'],
      [
        [2025, 1],
        [2026, 2],
      ],
      'line',
      'number',
    ],
    [
      ['DOUBLE', 'DOUBLE'],
      [
        [2, 1],
        [1, 2],
      ],
      'scatter',
      'number',
    ],
    [
      ['DOUBLE', 'DOUBLE'],
      [
        [1, 1],
        [1, 2],
      ],
      'scatter',
      'number',
    ],
  ])('follows from %j', (types, rows, kind, scale) => {
    expect(plan(types, rows)).toMatchObject({ kind, scale });
  });

  test.each(['TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS'])('names the zone on an axis of %s', (type) => {
    const { xTitle } = plan([type, 'BIGINT'], [['2026-04-01T06:30:00Z', 1]], { time_zone: 'Asia/Tokyo' });
    expect(xTitle).toContain('(Asia/Tokyo)');
  });

  test('is split by a text column, and has its times in time_zone', () => {
    const rows = [
      ['2026-04-01T06:30:00Z', 'a', '9007199254740993'],
      ['2026-04-01T06:30:00Z', null, null],
    ];
    const { series, points } = plan(['TIMESTAMP WITH TIME ZONE', 'VARCHAR', 'HUGEINT'], rows, {
      time_zone: 'America/Los_Angeles',
    });
    expect(series).toEqual(['a', '(no value)']);
    expect(points.map(({ x, y }) => [new Date(x).toISOString(), y])).toEqual([
      ['2026-03-31T23:30:00.000Z', 2 ** 53],
      ['2026-03-31T23:30:00.000Z', null],
    ]);
  });
});

describe(SHOW, () => {
  test('gives a header and a picture, and the App its rows', async () => {
    const { content, _meta } = await agent.raw(SHOW, { ...sales, sql: 'SELECT day, amount FROM data' });
    expect(JSON.parse(content[0].text)).toMatchObject({ chart: 'line', row_count: 3 });
    expect(await sharp(Buffer.from(content[1].data, 'base64')).metadata()).toMatchObject({
      format: 'png',
      width: 1200,
    });
    expect(Object.values(_meta)[0].rows[0]).toEqual(['2026-01-01', 10.5]);
  });

  test.each([
    ['EntityTooLarge', 'SELECT i, i FROM range(5001) t(i)'],
    ['EntityTooLarge', 'SELECT 1, i::VARCHAR, i FROM range(9) t(i)'],
    ['EntityTooLarge', 'SELECT i::VARCHAR, i FROM range(61) t(i)'],
    ['InvalidArgument', "SELECT 'twice', amount FROM data"],
    ['InvalidArgument', 'SELECT shop, code FROM data'],
    ['InvalidArgument', "SELECT shop, 'nan'::DOUBLE FROM data"],
    ['InvalidArgument', 'SELECT NULL::DATE, 1'],
  ])('is %s, and no sample, for %s', (code, sql) => agent.fails(code, SHOW, { ...sales, sql }));

  test('asks as a query does', () => agent.fails('Ambiguous', SHOW, { ...sales, key: 'vague.csv', sql: 'FROM data' }));

  test('masks a secret in every form that it takes', async () => {
    const args = { key: 'logins.csv', sql: 'SELECT password AS p, n FROM data' };
    const shown = await agent.raw(SHOW, { ...sales, ...args });
    await save('out/logins.svg', args.sql, args);
    expect(shown.isError).toBeUndefined();
    expect(JSON.stringify(shown) + (await data.text('out/logins.svg'))).not.toContain('Xk9');
  });
});

describe('s3_save_query', () => {
  test("writes a chart in which users' text stays text", async () => {
    const sql = `SELECT shop AS "a.b['c']", amount AS "datum.x" FROM data`;
    await save('out/shops.svg', sql, { title: '</text><script>' });
    const svg = await data.text('out/shops.svg');
    for (const text of ['&lt;b&gt;Oslo &amp; Co', "a.b['c']", 'datum.x', '&lt;/text&gt;']) expect(svg).toContain(text);
    expect(svg).not.toContain('<script');
  });

  test('writes a workbook that reads back the same', async () => {
    const sql = `SELECT *, 12345678901234567 + row_number() OVER () AS id, amount > 6 AS big, 'a_x0041_' || chr(1) || chr(10) || 'b' AS odd,
      day + TIME '09:30:15' AS "at", NULL::INT AS none FROM data`;
    await save('out/sales.xlsx', sql);
    expect((await query({ key: 'out/sales.xlsx', sql: 'FROM data' })).rows).toEqual(
      (await query({ key: 'sales.csv', sql })).rows,
    );
  });

  test.each(['FROM range(1048576)', "SELECT repeat('x', 32768)"])('refuses a workbook of %s', async (sql) => {
    await agent.fails('EntityTooLarge', 's3_save_query', saving('out/large.xlsx', sql));
    expect(await data.keys('out/large')).toEqual([]);
  });
});
