// A statement may expect a value as its file spells it. It never gets an answer that only the table's spelling gives.
import { expect, test } from 'vitest';
import { accessLine, albLine, CLOUDFRONT_LINES, text } from '../tables/logs/samples.ts';
import { sqliteFile } from '../tables/logs/databases.ts';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { data, outcome, outcomeOf } = await openOutcomes();
const count = (condition) => ({ sql: `SELECT count(*) FROM data WHERE ${condition}` });
const REFUSED = expect.stringMatching(/^QueryError: .* is read as NULL/);

const ALB = text([albLine(), albLine({ target: '- -1 -1 -1 502 -' })]);
const PEOPLE = 'id,email\n1,a@x.org\n2,\n3,\n';

test.each([
  [ALB, 'target_processing_time = -1', REFUSED],
  [ALB, 'target_processing_time < 0', REFUSED],
  [ALB, "target_ip IN ('-', '10.1.0.4')", REFUSED],
  [ALB, 'target_processing_time <= -1', REFUSED],
  [ALB, "coalesce(target_ip, '') = '-'", REFUSED],
  [ALB, "coalesce(target_ip, '-') = '-'", '1'],
  [ALB, "time::VARCHAR LIKE '2026-03-02T09%'", expect.stringMatching(/^QueryError: Cast to text/)],
  [ALB, "replace(time::VARCHAR, ' ', 'T') LIKE '2026-03-02%'", '2'],
  [ALB, "replace(time::VARCHAR, 'T', ' ') LIKE '2026-03-02 09%'", '2'],
  [ALB, 'target_processing_time <> -1', '1'],
  [ALB, 'target_processing_time < 0.5', '1'],
  [ALB, 'target_processing_time = -1 OR target_processing_time IS NULL', '1'],
  [text([accessLine()]), "requester = '-'", REFUSED],
  [text([albLine()]), 'target_processing_time < 0', '0'],
  [ALB, 'CASE WHEN target_processing_time = -1 THEN NULL ELSE target_processing_time END > 0', '1'],
  [ALB, "time::VARCHAR <> 'Total' AND if(true, time::VARCHAR, 'N/A') > '2026'", '2'],
])('log %# where %s', async (log, condition, expected) => {
  expect(await outcome(log, count(condition), 'a.log')).toEqual(expected);
});

test('a log as written has its marks', async () => {
  expect(await outcome(ALB, { ...count("target_status_code = '-'"), as_written: true }, 'a.log')).toBe('1');
});

test.each([
  [PEOPLE, "email = ''", REFUSED],
  [PEOPLE, "trim(email) = ''", REFUSED],
  [PEOPLE, "email IN ('', ' ')", REFUSED],
  [PEOPLE, 'length(email) = 0', REFUSED],
  [PEOPLE, "email <> ''", '1'],
  [PEOPLE, "email NOT IN ('')", '1'],
  [PEOPLE, "email IS NULL OR email = ''", '2'],
  [PEOPLE, "coalesce(email, '') = ''", '2'],
  [PEOPLE, "coalesce(email, 'N/A') IN ('', 'N/A')", '2'],
  [PEOPLE, 'length(email) = 0 OR length(email) IS NULL', '2'],
  [`${PEOPLE}4,""\n`, "email = ''", '1'],
  ['id,email\n1,a@x.org\n', "email = ''", '0'],
  ['id,email\n1,a@x.org\n2,\\N\n', "email = '\\N'", REFUSED],
])('%j where %s', async (content, condition, expected) => {
  expect(await outcome(content, count(condition))).toEqual(expected);
});

test('a statement may count NULL and empty strings side by side', async () => {
  expect(await outcome(PEOPLE, { sql: "SELECT count(email), count(*) FILTER (email = '') FROM data" })).toBe('1|0');
});

test.each([
  ["k NOT LIKE ' %'", '2'],
  ['k <> trim(k)', '1'],
])('spaces that were removed are not tested by %s', async (condition, asWritten) => {
  const indented = 'k,n\nTravel,500\n   Air fare,120\nOffice,107\n';
  expect(await outcome(indented, count(condition))).toMatch(/^QueryError: Spaces around/);
  expect(await outcome(indented, { ...count(condition), as_written: true })).toBe(asWritten);
  expect(await outcome(indented, count("k LIKE '% %'"))).toBe('1');
});

test('JSON has no mark for NULL, and a folder has', async () => {
  expect(await outcome('{"id":1,"email":null}\n{"id":2,"email":"a"}\n', count("email = ''"), 'a.jsonl')).toBe('0');
  await data.putAll({ 'hive/k=a/0.csv': 'n\n1\n', 'hive/k=__HIVE_DEFAULT_PARTITION__/0.csv': 'n\n2\n' });
  expect(await outcomeOf({ prefix: 'hive/', ...count("k = '__HIVE_DEFAULT_PARTITION__'") })).toEqual(REFUSED);
  expect(await outcomeOf({ prefix: 'hive/', ...count("k <> '__HIVE_DEFAULT_PARTITION__'") })).toBe('1');
});

const MISREAD = expect.stringMatching(/^QueryError: The statement would misread/);
const SALES = 'id;day;price;fee;n\n1;13/03/2026;1.200,50;$5;7\n2;14/04/2025;7,25;$6;N/A\n';

test.each([
  ["count(*) FILTER (day::VARCHAR LIKE '%/03/%')", ['1', '0']],
  ["count(*) FILTER (right(CAST(day AS TEXT), 4) = '2026')", ['1', '0']],
  ["count(try_strptime(day::VARCHAR, '%d/%m/%Y'))", ['2', '0']],
  ["sum(replace(replace(price::VARCHAR, '.', ''), ',', '.')::DOUBLE)", MISREAD],
  ["sum(try_cast(replace(price, ',', '.') AS DOUBLE))", MISREAD],
  ["sum(replace(replace(price, '.', ''), ',', '.')::DOUBLE)", '1207.75'],
  ['max(substr(day::VARCHAR, 7, 4))', ['2026', '4-14']],
  ["count(try_strptime(day || ' 10:00', '%d/%m/%Y %H:%M'))", ['2', '0']],
  ["count(*) FILTER (n::VARCHAR = 'N/A')", ['1', '0']],
  ["count(*) FILTER (day::VARCHAR LIKE '2026-03%')", '1'],
  ['max(substr(day::VARCHAR, 1, 7))', '2026-03'],
  ['max(substr(day::VARCHAR, 6, 2))', '04'],
  ["count(*) FILTER (day::VARCHAR LIKE '2026%')", '1'],
  ["sum(replace(fee::VARCHAR, '$', '')::INT)", '11'],
  ["max('$' || fee::VARCHAR)", '$6'],
])('a cast to text in %s', async (select, expected) => {
  expect(await outcome(SALES, { sql: `SELECT ${select} FROM data` })).toEqual(expected);
});

test('a cast is followed through its alias', async () => {
  const sql = "SELECT count(*) FROM (SELECT day::VARCHAR AS text FROM data) WHERE text LIKE '13/%'";
  expect(await outcome(SALES, { sql })).toEqual(['1', '0']);
});

test('stripping the signs from amounts must not lose their brackets', async () => {
  const sql = "SELECT sum(regexp_replace(n, '[^0-9.-]', '', 'g')::DOUBLE) FROM data";
  expect(await outcome('k,n\na,"1,200.00"\nb,35.00\nc,(200.00)\n', { sql })).toEqual(MISREAD);
  expect(await outcome('k,n\na,"1,200.00"\nb,35.00\nc,-200.00\n', { sql })).toBe('1035');
});

test("TRY_CAST does not drop Parquet's strings that have marks between thousands", async () => {
  const of = async (amount) =>
    outcome(
      await parquet(`SELECT unnest(['${amount}', '30.00']) AS n`),
      { sql: 'SELECT sum(try_cast(n AS DOUBLE)) FROM data' },
      'a.parquet',
    );
  expect([await of('1,200.50'), await of('1200.50')]).toEqual([['30', '1230.5'], '1230.5']);
});

test.each([
  ["day >= '2/1/26'", /year first/],
  ["day >= DATE '2/1/26'", /year first/],
  ["seen > '2026-01-15 1:00 PM'", /AM or PM/],
  ["seen > TIMESTAMP '2026-01-15 12:00:00+02:00'", /without a zone/],
  ["seen > '2026-01-15 09:30 AM'", /^1$/],
  ["day >= '2026-2-1' AND seen > '2026-01-15 13:00'", /^1$/],
])('the literal in %s', async (condition, expected) => {
  const content = 'day,seen\n1/15/2026,2026-01-15 09:00:00\n2/20/2026,2026-01-15 13:30:00\n';
  expect(await outcome(content, count(condition))).toMatch(expected);
});

test('a TIMESTAMP in UTC is refused in another zone', async () => {
  const args = count("seen > TIMESTAMP '2026-03-02T10:00:00Z'");
  const content = 'seen\n2026-03-02T09:00:00Z\n2026-03-02T12:00:00Z\n';
  expect(await outcome(content, args)).toBe('1');
  expect(await outcome(content, { ...args, time_zone: 'America/New_York' })).toMatch(/without a zone/);
});

test('folders keep their zeros where they are joined, and are asked about beside a text without them', async () => {
  await data.putAll({ 'months/month=01/0.csv': 'n\n1\n', 'months/month=02/0.csv': 'n\n2\n' });
  const of = (sql) => outcomeOf({ prefix: 'months/', sql });
  expect(await of("SELECT max('2026-' || month) FROM data WHERE month < 3")).toMatch(/^QueryError/);
  expect(await of("SELECT max('2026-' || month) FROM data WHERE month::INT < 3")).toBe('2026-02');
  expect(await of("SELECT sum(n) FROM data WHERE month IN ('1', '2')")).toEqual(['∅', '3']);
});

test('a missing column called user is missing', async () => {
  expect(await outcome('username\nbob\n', count("user = 'bob'"))).toMatch(/no column "user"/);
  expect(await outcome('user,n\nbob,1\n', count("user = 'bob'"))).toBe('1');
});

test.each([
  ["SELECT max(a->>'ms') FROM data", ['900', '1200']],
  ["SELECT id, json_extract(a, '$.ms') AS ms FROM data ORDER BY ms DESC LIMIT 1", ['1|900', '2|1200']],
  ["SELECT max((a->>'ms')::INT) FROM data", '1200'],
  ["SELECT a->>'status' FROM data GROUP BY 1 ORDER BY 1", '200 / 404'],
  ["SELECT max(a->>'name') FROM data", 'tea'],
  ["SELECT min(a->>'zip') FROM data", '02134'],
])('numbers taken out of JSON: %s', async (sql, expected) => {
  const content =
    '{"id":1,"a":{"ms":900,"status":404,"name":"tea","zip":"02134"}}\n{"id":2,"a":{"ms":1200,"status":200,"name":"jam"}}\n';
  expect(await outcome(content, { sql }, 'a.jsonl')).toEqual(expected);
});

test("Excel's dash is zero, and another is no value", async () => {
  const sql = 'SELECT sum(a + b), max(k) FROM data';
  expect(await outcome('k,a,b\nx,"1,200", -   \n - , - ,500\nz,300,207\n', { sql })).toBe('2207|z');
  expect(await outcome('k, a, b\nx, 1200, 7\ny, - , 500\n', { sql })).toBe('1207|y');
  expect(await outcome('| k | a | b |\n| x | 1200 | 7 |\n| y | - | 500 |\n', { sql })).toBe('1207|y');
  expect(await outcome('k,a,b\nx,1200,-\ny,-,500\nz,300,207\n', { sql })).toBe('507|z');
});

test('a header that spells out hours and minutes settles them', async () => {
  const of = (name) => outcome(`k,${name}\na,7:30\nb,25:00\n`, { sql: `SELECT sum("${name}") FROM data` });
  expect([await of('Time (hh:mm)'), await of('mm:ss')]).toEqual(['32:30:00', '00:32:30']);
});

test("an error in a statement on CloudTrail's events is not that of their envelope", async () => {
  const trail = JSON.stringify({
    Records: [{ eventVersion: '1.08', eventSource: 's3', eventName: 'a', eventTime: '2026-03-02T09:00:00Z' }],
  });
  expect(await outcome(trail, count("eventTime LIKE '2026%'"), 'a.json')).toMatch(/No function matches/);
});

const nextYear = String(new Date().getUTCFullYear() + 1).slice(2);

test.each([
  [
    'k,value\nname,Ann\ncity,Rome\nprice,9.50\nname,Bob\ncity,Oslo\nprice,120\n',
    "max(value) FILTER (k = 'price')",
    ['9.50', '120'],
  ],
  ['k,title\na,Up\nb,Her\nc,Rio\nd,300\ne,1917\n', 'min(title)', '1917'],
  ['k,account\na,4000.10\nb,4000.1\nc,5000.20\n', 'count(DISTINCT account)', '3'],
  ['k,t\na,/Date(1772400000000)/\nb,/Date(999999999000)/\n', 'arg_max(k, t)', ['b', 'a']],
  ['k,t\na,2026-03-01T10:00:00Z\nb,1775000000\nc,2026-03-02T10:00:00Z\n', 'arg_max(k, t)', ['c', 'c', 'b']],
  [`k,d\na,15-Mar-${nextYear}\nb,20-Jun-75\n`, 'min(year(d))', expect.arrayContaining([`19${nextYear}`, '1975'])],
  ['k,d\na,15-Mar-28\nb,20-Jun-25\n', 'max(year(d))', '2028'],
])('values that text would misrank or merge: %#', async (file, value, expected) => {
  expect(await outcome(file, { sql: `SELECT ${value} FROM data` })).toEqual(expected);
});

test('days of eight digits in strings are not compared with a date', async () => {
  const records = '{"d":"20260301"}\n{"d":"20260302"}\n';
  expect(await outcome(records, count("d >= '2026-03-02'"), 'a.jsonl')).toMatch(/^QueryError: .*compare rightly/);
  expect(await outcome(records, count("d >= '20260302'"), 'a.jsonl')).toBe('1');
});

test("a cast of pandas' nan in stored strings is a question", async () => {
  const file = await parquet("SELECT unnest(['9.5', 'nan', '100.5']) AS a");
  expect(await outcome(file, count('a::DOUBLE > 50'), 'a.parquet')).toEqual(['2', '1']);
});

test("a load balancer's escapes in a user agent are decoded", async () => {
  const log = text([albLine({ agent: String.raw`a \x22b\x22` })]);
  expect(await outcome(log, { sql: 'SELECT user_agent FROM data' }, 'a.log')).toBe('a "b"');
});

test.each([
  ["date = '2026-03-01'", expect.stringMatching(/^QueryError: .*in UTC/)],
  ['hour(time) = 23', expect.stringMatching(/^QueryError: .*in UTC/)],
  ["(date + time)::DATE = '2026-03-01'", '2'],
  ['sc_status = 200', '1'],
  ['true GROUP BY date', expect.stringMatching(/^QueryError: .*in UTC/)],
])("CloudFront's day in another zone: %s", async (condition, expected) => {
  const args = { ...count(condition), time_zone: 'Pacific/Honolulu' };
  expect(await outcome(text(CLOUDFRONT_LINES), args, 'a.log')).toEqual(expected);
});

test.each([
  ["SELECT count(*) FROM data WHERE e = 'a@x'", ['1', '2']],
  ["SELECT count(*) FROM data WHERE f = 'a@x'", '1'],
  ['SELECT count(DISTINCT e), count(DISTINCT f) FROM data', ['3|3', '2|3']],
  ['SELECT count(*) FROM data GROUP BY e ORDER BY 1', ['1 / 1 / 1', '1 / 2']],
  ['SELECT e FROM data', 'A@x / a@x / b@x'],
])("SQLite's NOCASE is a question: %s", async (sql, expected) => {
  const file = sqliteFile(`CREATE TABLE t (e TEXT COLLATE NOCASE, f TEXT);
    INSERT INTO t VALUES ('A@x', 'A@x'), ('a@x', 'a@x'), ('b@x', 'b@x')`);
  expect(await outcome(file, { sql }, 'a.db')).toEqual(expected);
});

test('a collation that only the writer had does no harm', async () => {
  const file = sqliteFile(`CREATE TABLE t (e TEXT COLLATE BINARY); INSERT INTO t VALUES ('a')`);
  const android = Buffer.from(file.toString('latin1').replace('BINARY', 'LOCALE'), 'latin1');
  expect(await outcome(android, count("e = 'a'"), 'a.db')).toBe('1');
});

test.each([
  ['SELECT count(DISTINCT who) FROM data', {}, expect.stringMatching(/^QueryError: .*accents/)],
  ['SELECT who, count(*) FROM data GROUP BY 1', {}, expect.stringMatching(/^QueryError: .*accents/)],
  ['SELECT count(*) FROM data a JOIN data b USING (who)', {}, expect.stringMatching(/^QueryError: .*accents/)],
  ['SELECT count(DISTINCT who) FROM data', { types: { who: 'VARCHAR IN nfc' } }, '1'],
  ['SELECT count(DISTINCT who) FROM data', { types: { who: 'VARCHAR' } }, '2'],
  ['SELECT count(DISTINCT nfc_normalize(who)) FROM data', {}, '1'],
  ['SELECT count(DISTINCT apart) FROM data', {}, '1'],
  ['SELECT count(*) FROM data a JOIN data b USING (apart)', {}, '4'],
])('stored strings that differ only in how they store accents: %s %j', async (sql, args, expected) => {
  const file = await parquet("SELECT 'Jose' || chr(769) AS apart, unnest([apart, 'José']) AS who");
  expect(await outcome(file, { sql, ...args }, 'a.parquet')).toEqual(expected);
});
