import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parquet } from '../query/lake.ts';
import { decodeToken } from '../pure/listing/made-up-bucket.ts';
import { skipMoto } from '../support/moto.ts';
import { KEYS } from '../support/offline.ts';
import { minio } from '../support/stores.ts';
import { skipTrino } from '../support/trino.ts';
import { findWriter } from '../support/writers/python.ts';
import { LOG_SAMPLES } from './logs.ts';
import { startRig } from './rig.ts';
import { READING_STATEMENTS } from './statements.ts';

const ATHENA = 's3_query_athena';

describe.skipIf(!minio || skipMoto || skipTrino)('s3_query_athena on Trino', { timeout: 180_000 }, () => {
  let rig, agent, bucket;
  const url = (path) => `s3://${bucket}/${path}`;
  const rows = async (args) => (await agent.pages(ATHENA, args)).flatMap((page) => page.rows);

  const storage = (path, more = {}) => ({
    Location: url(path),
    NumberOfBuckets: -1,
    Columns: [
      { Name: 'id', Type: 'bigint' },
      { Name: 'name', Type: 'string' },
    ],
    InputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
    OutputFormat: 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat',
    SerdeInfo: {
      SerializationLibrary: 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe',
      Parameters: { 'field.delim': ',' },
    },
    ...more,
  });
  const table = (Name, path, more = {}, DatabaseName = 'shop') =>
    rig.glue.createTable({
      DatabaseName,
      TableInput: { Name, TableType: 'EXTERNAL_TABLE', StorageDescriptor: storage(path), ...more },
    });

  function view(Name, originalSql) {
    const definition = {
      originalSql,
      catalog: 'awsdatacatalog',
      schema: 'shop',
      columns: [{ name: 'id', type: 'bigint' }],
      runAsInvoker: true,
    };
    const ViewOriginalText = `/* Presto View: ${Buffer.from(JSON.stringify(definition)).toString('base64')} */`;
    const Parameters = { presto_view: 'true', comment: 'Presto View' };
    return table(Name, '', {
      TableType: 'VIRTUAL_VIEW',
      ViewOriginalText,
      Parameters,
      StorageDescriptor: { Columns: [], SerdeInfo: {}, NumberOfBuckets: -1 },
    });
  }

  /** The call fails, and Athena never hears of it. */
  async function refused(code, args, caller = agent) {
    const before = rig.athena.queries.size;
    const failure = await caller.fails(code, ATHENA, args);
    expect(rig.athena.queries.size).toBe(before);
    expect(JSON.stringify(failure)).not.toMatch(/private|bonus|closed/);
    return failure;
  }

  let folders = 0;
  async function stored(objects) {
    const prefix = `open/t${++folders}/`;
    await rig.bucket.putAll(
      Object.fromEntries(Object.entries(objects).map(([name, content]) => [prefix + name, content])),
    );
    return { bucket, prefix };
  }

  /** Both engines give the same columns and rows. */
  async function agree(place, sql, format, athenaOnly = {}) {
    const [ours, theirs] = [
      await agent.call('s3_query_objects', { ...place, sql }),
      await agent.call(ATHENA, { ...place, sql, ...athenaOnly }),
    ];
    expect(ours.rows.length).toBeGreaterThan(0);
    const shown = (result) => ({
      names: result.columns.map(({ name }) => name),
      rows: result.rows,
      format: result.format,
    });
    expect(shown(theirs)).toEqual({ ...shown(ours), format });
    return theirs;
  }

  beforeAll(async () => {
    rig = await startRig();
    [agent, bucket] = [rig.agent(), rig.bucket.name];
    await rig.bucket.putAll({
      'open/orders/a.csv': '1,pen\n2,ink\n',
      'open/mixed/a.csv': '1,pen\n',
      'open/mixed/private/bonus.csv': '9,bonus\n',
      'closed/bonus.csv': '9,bonus\n',
    });
    await Promise.all([table('orders', 'open/orders'), table('secret', 'closed/'), table('mixed', 'open/mixed/')]);
  }, 400_000);
  afterAll(() => rig?.stop());

  describe('tables of Glue', () => {
    test('answers from a table and from a view of it', async () => {
      await view('first_orders', 'select id from orders where id = 1');
      expect(await agent.call(ATHENA, { sql: 'select * from orders order by id desc;' })).toMatchObject({
        columns: [
          { name: 'id', type: 'BIGINT' },
          { name: 'name', type: 'VARCHAR' },
        ],
        rows: [
          [2, 'ink'],
          [1, 'pen'],
        ],
        state: 'done',
        bytes_scanned: 12,
        is_truncated: false,
      });
      expect(await rows({ sql: 'table shop.first_orders' })).toEqual([[1]]);
    });

    test('ranks strings that stand for numbers only by choice', async () => {
      await rig.bucket.put('open/sizes/a.csv', '1,9\n2,1200\n');
      await table('sizes', 'open/sizes/');
      const sql = 'select max(name) from sizes';
      expect((await agent.fails('Unsupported', ATHENA, { sql })).message).toContain('"name" of "sizes"');
      expect(await rows({ sql, types: { name: 'VARCHAR' } })).toEqual([['9']]);
      expect(await rows({ sql: 'select max(cast(name as bigint)) from sizes' })).toEqual([[1200]]);
      expect(await rows({ sql: 'select max(name) from orders' })).toEqual([['pen']]);
    });

    test('adds up no amounts in several currencies', async () => {
      await rig.bucket.put('open/payments/a.csv', '5,USD\n700,JPY\n');
      const Columns = [
        { Name: 'amount', Type: 'bigint' },
        { Name: 'currency', Type: 'string' },
      ];
      await table('payments', '', { StorageDescriptor: { ...storage('open/payments/'), Columns } });
      const { message } = await agent.fails('QueryError', ATHENA, { sql: 'select sum(amount) from payments' });
      expect(message).toContain('"JPY" and in "USD"');
      expect(await rows({ sql: "select sum(amount) from payments where currency = 'USD'" })).toEqual([[5]]);
    });

    test('compares no month in a string with a day', async () => {
      await rig.bucket.put('open/months/a.csv', '1,2026-02\n');
      await table('months', 'open/months/');
      await agent.fails('QueryError', ATHENA, { sql: "select id from months where name = '2026-02-01'" });
      expect(await rows({ sql: "select id from months where name = '2026-02'" })).toEqual([[1]]);
    });

    test('counts the totals in its files only by choice', async () => {
      const long = Array.from({ length: 300_000 }, (_, at) => `${(at % 97) + 3},item\n`).join('');
      for (const [name, text] of Object.entries({
        report: '13,pen\n29,ink\n41,nib\n83,Total\n',
        unlabelled: '113,pen\n229,ink\n341,nib\n157,cap\n840,World\n',
        long: `${long.repeat(8)}${8 * 15_299_061},Total\n`,
        long_unlabelled: `${long.repeat(8)}${8 * 15_299_061},World\n`,
      })) {
        await rig.bucket.put(`open/${name}/a.csv`, text);
        await table(name, `open/${name}/`);
        const sql = `select count(*) from ${name}`;
        expect((await agent.fails('Unsupported', ATHENA, { sql })).message).toContain(`open/${name}/a.csv`);
        expect(await rows({ sql, totals: 'keep' })).toEqual([[text.split('\n').length - 1]]);
      }
      const days = Array.from({ length: 9 }, (_, day) => [
        `open/middle/${day}.csv`,
        day === 4 ? '1131,pen\n2297,ink\n3413,nib\n1571,cap\n8412,World\n' : `${day + 7},pen\n`,
      ]);
      await rig.bucket.putAll(Object.fromEntries(days));
      await table('middle', 'open/middle/');
      const { message } = await agent.fails('Unsupported', ATHENA, { sql: 'select count(*) from middle' });
      expect(message).toContain('open/middle/4.csv');
      await table('without_footer', 'open/report/', { Parameters: { 'skip.footer.line.count': '1' } });
      expect(await rows({ sql: 'select sum(id) from without_footer' })).toEqual([[83]]);
    });

    test.each(READING_STATEMENTS)('refuses what Trino reads a hidden table for: %s', async (sql) => {
      const plan = await rig.trino.run(`EXPLAIN (TYPE IO, FORMAT JSON) ${sql.replace(/;$/, '')}`, 'shop');
      expect(plan.error?.message ?? plan.rows[0][0]).toMatch(/"table" : "secret"/);
      await refused('AccessDenied', { sql });
    });

    test('refuses a table above a denied folder, where Trino would name the hidden key', async () => {
      expect((await rig.trino.run('select * from mixed', 'shop')).error.message).toContain('bonus.csv');
      await refused('AccessDenied', { sql: 'select * from mixed' });
    });

    test('refuses views, partitions and projections that lead to hidden files', async () => {
      const PartitionKeys = [{ Name: 'dt', Type: 'string' }];
      await Promise.all([
        view('inner_view', 'select id from secret'),
        view('outer_view', 'select id from inner_view'),
        table('strayed', 'open/orders/', { PartitionKeys }),
        table('projected', 'open/orders/', {
          PartitionKeys,
          Parameters: { 'storage.location.template': url('closed/${dt}') },
        }),
        table('dotted', 'open/../closed/'),
        table('orders', 'open/orders/', {}, 'unlisted'),
      ]);
      await rig.glue.createPartition({
        DatabaseName: 'shop',
        TableName: 'strayed',
        PartitionInput: { Values: ['1'], StorageDescriptor: storage('closed/') },
      });
      const elsewhere = [
        'unlisted.orders',
        'information_schema.tables',
        `${rig.scratchDatabase}.q1`,
        'system.runtime.queries',
      ];
      for (const name of ['outer_view', 'strayed', 'projected', 'dotted', ...elsewhere])
        await refused('AccessDenied', { sql: `select * from ${name}` });
      await refused('AccessDenied', { sql: 'select * from orders', database: 'unlisted' });
      await refused('Unsupported', { sql: 'select * from "strayed$partitions"' });
    });

    test('looks for a bare name in no database but the one that is given', async () => {
      const unnamed = rig.agent({ databases: ['shop', 'other'] });
      await refused('QueryError', { sql: 'select * from secret' }, unnamed);
      const sql = 'with t as (select id from shop.orders) select sum(id) from t, unnest(array[1])';
      expect((await unnamed.call(ATHENA, { sql })).rows).toEqual([[3]]);
      // The name is a WITH query's only inside its own parentheses.
      const outOfScope = (name) => ({ sql: `select * from (with ${name} as (select 1) table ${name}), ${name}` });
      await rig.glue.createDatabase({ DatabaseInput: { Name: 'default' } });
      await table('payroll', 'open/orders/', {}, 'default');
      await unnamed.fails('QueryError', ATHENA, outOfScope('payroll'));
      await refused('AccessDenied', outOfScope('q1_a'), unnamed);
    });

    test('names no hidden key when only IAM stops the query', async () => {
      const unaware = rig.agent({ rules: [{ bucket, allow: ['read'] }] });
      const failure = await unaware.fails('AccessDenied', ATHENA, { sql: 'select * from mixed' });
      expect(JSON.stringify(failure)).not.toMatch(/private|bonus/);
    });

    test('answers an unknown table with those that the caller may read', async () => {
      const { hint } = await agent.fails('QueryError', ATHENA, { sql: 'select * from order_s' });
      expect(hint).toContain('"orders"');
      expect(hint).not.toContain('secret');
    });
  });

  describe('a query that outlasts its call', () => {
    const sql = 'select n, array[n] as list from unnest(sequence(1, 2500)) t (n) order by n desc';

    test('goes on from another instance, and pages in order with no gap', async () => {
      const { promise, resolve } = Promise.withResolvers();
      rig.athena.hold = promise;
      const waiting = await rig
        .agent({ limits: { callTimeout: 10_000 } })
        .call(ATHENA, { sql })
        .finally(resolve);
      expect(waiting).toMatchObject({ state: 'running', rows: [], is_truncated: true });

      const started = rig.athena.queries.size;
      const small = rig.agent({ limits: { maxReplySize: 8192 } });
      const pages = await small.pages(ATHENA, {
        sql,
        max_rows: 999,
        continuation_token: waiting.next_continuation_token,
      });
      expect(pages.flatMap((page) => page.rows)).toEqual(
        Array.from({ length: 2500 }, (_, index) => [2500 - index, [2500 - index]]),
      );
      expect(rig.athena.queries.size).toBe(started);
    });

    test('is for its own caller only, also with a token made by hand', async () => {
      const { next_continuation_token: token } = await rig.agent({ caller: 'ann' }).call(ATHENA, { sql });
      await refused('InvalidArgument', { sql, continuation_token: token }, rig.agent({ caller: 'bob' }));

      const body = Buffer.from(decodeToken(token)).toString('base64url');
      const sign = (text) =>
        hash('sha256', JSON.stringify([ATHENA, 'main', [text, 'shop', null, null, {}]]) + body, 'base64url').slice(
          0,
          8,
        ) + body;
      expect(sign(sql)).toBe(token);
      const { message } = await refused(
        'InvalidArgument',
        { sql: 'select 1', continuation_token: sign('select 1') },
        rig.agent({ caller: 'ann' }),
      );
      expect(message).toContain('no query of yours');
    });

    test('is EntityTooLarge past the cap', async () => {
      rig.athena.cutoff = 5;
      await agent
        .fails('EntityTooLarge', ATHENA, { sql: 'select * from orders' })
        .finally(() => (rig.athena.cutoff = Infinity));
    });
  });

  describe('a prefix, beside s3_query_objects', () => {
    test('Parquet: every value has the same JSON form', async () => {
      const content = await parquet(`SELECT 9007199254740993 AS "Big", 1.10::DECIMAL(9,2) AS price, 0.1::FLOAT AS ratio,
        1234567890123456789.123::DECIMAL(30,3) AS long, 'nan'::DOUBLE AS odd, true AS flag, NULL::VARCHAR AS nothing, '' AS empty,
        DATE '2026-03-02' AS day, TIMESTAMP '2026-03-02 09:00:01.120' AS moment, TIMESTAMPTZ '2026-03-02 09:00:00+02' AS instant,
        '\\x00\\xff'::BLOB AS bytes, ['a, b', 'c'] AS list, {a: 1, b: [2.5::DOUBLE]} AS nested, MAP {'k': 1} AS map`);
      const place = await stored({ 'a.parquet': content, _SUCCESS: '' });
      await agree(place, 'select * from data', 'parquet', { time_precision: 'ms' });
      await agree(place, 'select price from data', 'parquet');
      await agent.fails('Unsupported', ATHENA, { ...place, sql: 'select max(moment) from data' });
    });

    test('partitions are columns, and a filter on them scans less', async () => {
      const part = (amount) => `amount\n${amount}\n`;
      const place = await stored({
        'a/dt=2026-01-01/x.csv': part(1),
        'b/dt=2026-01-01/x.csv': part(2),
        'a/dt=2026-01-02/deep/x.csv': part(4),
        'a/dt=/x.csv': part(8),
      });
      const all = await agree(
        place,
        'with t as (select * from data) select dt, sum(amount) as total from t group by 1 order by 2',
        'csv',
      );
      const some = await agree(place, "select sum(data.amount) as total from data where dt > date '2026-01-01'", 'csv');
      expect([all.bytes_scanned, some.bytes_scanned]).toEqual([36, 9]);
    });

    test('a folder may be a time', async () => {
      const place = await stored({
        'seen=2026-01-01T09:00:00/x.csv': 'amount\n1\n',
        'seen=2026-01-01 10%3A00%3A00/x.csv': 'amount\n2\n',
      });
      const sql = "select sum(amount) as total from data where seen < timestamp '2026-01-01 09:30:00'";
      expect((await agree(place, sql, 'csv')).rows).toEqual([[1]]);
    });

    test('CSV with quotes, CRLF, a BOM and compression', async () => {
      const header = 'id;Item Name;price;day;seen';
      const place = await stored({
        'a.csv': `\ufeff${header}\r\n1;"pen; ""blue""";1.50;2026-03-02;2026-03-02 09:00:01\r\n2;C:\\new;;2026-03-03;\r\n`,
        'b.csv.gz': gzipSync(`${header}\n3;žluť;10.25;;2026-03-04 00:00:00\n\n`),
      });
      await agree(place, 'select * from data order by id', 'csv');
    });

    test('JSON Lines with missing, nested and long values', async () => {
      const lines = [
        '{"id":1,"Name":"a","at":"2026-03-02T09:00:01Z","tags":["x"],"n":9007199254740993}',
        '{"id":2,"Name":null,"tags":null,"n":1}',
      ];
      await agree(await stored({ 'a.json': lines.join('\n') }), 'select * from data order by id', 'json');
    });

    test('nested JSON is refused if it would lose digits', async () => {
      const place = await stored({ 'a.json': '{"id":1,"o":{"n":0.12345678901234567890123}}\n' });
      await agree(place, 'select id from data', 'json');
      await agent.fails('Unsupported', ATHENA, { ...place, sql: "select json_extract_scalar(o, '$.n') from data" });
    });

    test.each(Object.keys(LOG_SAMPLES))('%s logs', async (format) => {
      await agree(await stored({ '2026/03/02/a.log.gz': gzipSync(LOG_SAMPLES[format]) }), 'select * from data', format);
    });

    describe.each(['delta', 'iceberg'])('%s', (format) => {
      const write = findWriter(`${format}-writer`);

      test.runIf(write)('is its live rows, and only as a whole table that lies where it was written', async () => {
        const prefix = `open/${format}/`;
        await write('../../athena/lake_table.py', {
          format,
          url: url(`open/${format}`),
          endpoint: minio.endpoint,
          ...KEYS,
        });
        expect((await agree({ bucket, prefix }, 'select * from data order by id', format)).rows).toEqual([
          [4, 'eu'],
          [6, 'us'],
        ]);

        const inside = prefix + (format === 'delta' ? 'region=eu/' : 'data/');
        expect((await refused('Unsupported', { bucket, prefix: inside, sql: 'table data' })).message).toContain(
          'a whole table',
        );
        if (format === 'delta') return;
        for (const key of await rig.bucket.keys(prefix))
          await rig.bucket.put(key.replace('open/', 'open/copy/'), await rig.bucket.bytes(key));
        expect(
          (await refused('Unsupported', { bucket, prefix: `open/copy/${format}`, sql: 'table data' })).message,
        ).toContain('was copied');
      });
    });

    test('asks about a column that can be read in two ways, and follows each choice', async () => {
      const place = await stored({ 'as_written/a.csv': 'day;mass;n\n01/03/2026;1,234;1\n02/01/2026;2,500;2\n' });
      for (const [sql, expected] of [
        ['select max(day) from data', ['2026-02-01', '2026-03-01']],
        ['select max(mass) from data', [2.5, 2500]],
      ]) {
        const { choices } = await refused('Ambiguous', { ...place, sql });
        const answers = [];
        for (const choice of choices) answers.push((await rows({ ...place, sql, ...choice.arguments }))[0][0]);
        expect(answers.sort()).toEqual(expected);
      }
      expect(await rows({ ...place, sql: 'select sum(n) from data' })).toEqual([[3]]);
    });

    test('counts a row that is labelled as a total only when told to, and takes words for NULL', async () => {
      const place = await stored({ 'a.csv': 'name,n\nShell,100\nTotal,250\nEni,70\nBP,pending\n' });
      const args = { ...place, sql: 'select sum(n) from data', null_values: ['pending'] };
      await agent.fails('Unsupported', ATHENA, args);
      expect(await rows({ ...args, totals: 'keep' })).toEqual([[420]]);
    });

    test('a quoted empty string is text where NULL is bare', async () => {
      await agree(await stored({ 'a.csv': 'id,suffix\n1,""\n2,\n3,Jr\n' }), 'select * from data order by id', 'csv');
    });

    test('reads named columns of a table too wide for one statement', async () => {
      const record = Object.fromEntries(Array.from({ length: 900 }, (_, index) => [`field_${index}`, index]));
      const place = await stored({ 'a.json': `${JSON.stringify(record)}\n`.repeat(2) });
      expect(await rows({ ...place, sql: 'select sum(field_899) from data' })).toEqual([[1798]]);
      await refused('EntityTooLarge', { ...place, sql: 'select * from data' });
    });

    const filler = '1,1.5\n'.repeat(30_000);
    test.each([
      ['a word among numbers', `id,price\n${filler}2,free\n`, /"price" is not a plainly written/],
      ['more decimals than the sample had', `id,price\n${filler}2,1.55\n`, /"price" is not a plainly written/],
      ['a line break in a cell', `id,price\n${filler}2,"1\n"\n`, /not 2 whole cells in: a.csv/],
      ['another header', `id,price\n${filler}price,id\n`, /header differs/],
      ['another charset', Buffer.from(`id,price\n${filler}2,\xa31\n`, 'latin1'), /not UTF-8/],
    ])('fails, and gives no other answer, for %s past the sample', async (_, content, cause) => {
      const { message } = await agent.fails('Unsupported', ATHENA, {
        ...(await stored({ 'a.csv': content })),
        sql: 'select sum(price) from data',
      });
      expect(message).toMatch(cause);
    });

    const sales = `region,release,at,late,n\n${'North,1.9.0,2026-03-02T09:00:00Z,,5\nSouth,1.8.0,2026-03-02T09:00:00Z,,7\n'.repeat(3000)}`;
    const events = '{"region":"North","n":5}\n{"region":"South","n":7}\n'.repeat(3000);
    test.each([
      ['South total,,,,36000', 'sum(n)', /may be a total/],
      ['TRAILER,1.9.0,,,6000', 'sum(n)', /may be a total/],
      [',,,,36000', 'sum(n)', /may be a total/],
      ['World,1.9.0,,,36000', 'sum(n)', /may be a total/],
      ['Source: the shop,,,,', 'count(*)', /remark/],
      ['code,label,since,owner,size', 'count(*)', /header/],
      ['NULL,1.9.0,,,1', 'count(region)', /"region" has two readings/],
      ['West,1.10.0,,,1', 'max(release)', /"release" has two readings/],
      ['West,1.9.0,,1200,1', 'max(late)', /"late" has two readings/],
      ['West,1.9.0,,,-999', 'avg(n)', /"n" has two readings/],
      ['West,1.9.0,2026-03-31T23:30:00-07:00,,1', 'max(month("at"))', /time_zone/],
      ['{"region":"Total","n":36000}', 'sum(n)', /may be a total/],
      ['{"region":"West","N":1}', 'sum(n)', /spelt otherwise/],
      ['{"status":"done"}', 'count(*)', /other keys/],
    ])('fails where %s, past the sample, would have raised a doubt', async (last, select, cause) => {
      const place = await stored(last.startsWith('{') ? { 'a.json': events + last } : { 'a.csv': sales + last });
      const { message } = await agent.fails('Unsupported', ATHENA, { ...place, sql: `select ${select} from data` });
      expect(message).toMatch(cause);
    });

    test('reads padding, empty rows and \\N past the sample as s3_query_objects does', async () => {
      const place = await stored({ 'a.csv': `${sales},,,,\n North ,\\N,,,1\n` });
      await agree(place, 'select count(*) as n, count(distinct region) as r, count(release) as v from data', 'csv');
    });

    test('rounds no decimal of a Parquet file past the sample', async () => {
      const [whole, cents] = await Promise.all(
        ['37::DECIMAL(9,0)', '0.65::DECIMAL(9,2)'].map((n) => parquet(`SELECT ${n} AS n`)),
      );
      const files = Array.from({ length: 40 }, (_, at) => [`${10 + at}.parquet`, at === 1 ? cents : whole]);
      const place = await stored(Object.fromEntries(files));
      const { message } = await agent.fails('Unsupported', ATHENA, { ...place, sql: 'select sum(n) from data' });
      expect(message).toMatch(/more decimals.*11.parquet/);
    });

    test.each([
      [{ 'a.csv': 'n\n1\n', 'README.md': 'about' }, /README.md" for data/],
      [{ 'a.csv': 'n\n1\n', '_b.csv': 'n\n2\n' }, /skip .*_b.csv/],
      [{ 'a.csv': 'n\n1\n', 'dt=1/b.csv': 'n\n2\n' }, /both objects and partition folders/],
      [{ 'a.csv': 'Report,\n\nn,m\n1,2\n' }, /header/],
      [{ 'a.csv': 'n\n1\n', 'a.csv.bak': 'n\n2\n' }, /a.csv.bak/],
      [{ 'a.parquet': readFileSync(new URL('../query/pandas/range-index.parquet', import.meta.url)) }, /"year"/],
      [{ 'a.csv': 'n\n1\n', 'b.json': '{"n":2}\n' }, /format is "csv, json"/],
    ])('refuses by name what Athena would read differently: %#', async (objects, cause) => {
      expect(
        (await refused('Unsupported', { ...(await stored(objects)), sql: 'select count(*) from data' })).message,
      ).toMatch(cause);
    });

    test('refuses a folder that is not wholly readable', async () => {
      for (const prefix of ['open/mixed', 'open/', 'other/'])
        await refused('AccessDenied', { bucket, prefix, sql: 'select 1 from data' });
    });

    test('leaves no table behind, and sweeps those that were abandoned', async () => {
      await table('q1_abandoned', 'open/orders/', {}, rig.scratchDatabase);
      const place = await stored({ 'a.csv': 'n\n1\n' });
      await agent.fails('QueryError', ATHENA, { ...place, sql: 'select misspelt from data' });
      expect(await rows({ ...place, sql: 'select n + id from data, orders order by 1' })).toEqual([[2], [3]]);
      expect((await rig.glue.getTables({ DatabaseName: rig.scratchDatabase })).TableList).toEqual([]);
    });
  });
});
