// Secrets that a call shows, or saves, apart from their names.
import { describe, expect, test } from 'vitest';
import { embedded } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';

const data = await embedded.bucket();
const bucket = data.name;
const { call, raw, fails } = openToolkit(embedded);
const shown = async (tool, args) => JSON.stringify((await raw(tool, { bucket, ...args })).content);

const rows = Array.from({ length: 6000 }, (_, at) => at);
const word = (at) => `sunflower${String(at).replace(/\d/g, (digit) => 'abcdefghij'[digit])}`;

describe.each([
  ['row numbers', (value) => Object.fromEntries(rows.map((at) => [at, value(at)]))],
  ['labels', (value) => Object.fromEntries(rows.map((at) => [`row ${at}`, value(at)]))],
  ['lists', (value) => rows.map(value)],
])('JSON of whole columns with %s', async (kind, column) => {
  const key = `columns/${kind}.json`;
  const table = { user: column((at) => `user${at}`), password: column(word), town: column((at) => `town${at}`) };
  const text = JSON.stringify(table, null, 2);
  await data.put(key, text);
  const line = text.slice(0, text.indexOf(word(5000))).split('\n').length;
  const edits = [{ old_text: `"${word(5000)}"`, new_text: '""' }];

  test.each([
    ['s3_read_object', { key, start_line: line, max_lines: 1 }],
    ['s3_get_object', { key, offset: text.indexOf(word(5000)) - 20, max_bytes: 100 }],
    ['s3_search_objects', { prefix: key, pattern: word(5000).slice(6) }],
    ['s3_edit_object', { key, edits, dry_run: true }],
    ['s3_query_objects', { key, member: '.', sql: 'SELECT password FROM data' }],
    ['s3_query_objects', { key, format: 'lines', sql: `SELECT line FROM data WHERE line_number = ${line}` }],
  ])('is masked in %s', async (tool, args) => {
    const reply = await shown(tool, args);
    expect(reply).toContain('[masked:');
    expect(reply).not.toContain('sunflower');
  });

  test('shows its other columns', async () => {
    expect(await shown('s3_read_object', { key, tail_lines: 4 })).toContain('town5999');
  });
});

describe('a filter on lines', async () => {
  const settings = [
    { name: 'REGION', value: 'eu-west-1' },
    { name: 'DB_PASSWORD', value: 'sunflower' },
  ];
  await data.putAll({
    ...Object.fromEntries(rows.slice(0, 30).map((at) => [`lines/a${at}.yaml`, 'replicas:\n  value: 3\n'])),
    'lines/task.json': JSON.stringify({ environment: settings }, null, 2),
    'lines/secret.yaml': 'kind: Secret\nstringData:\n  value1: marigold\n',
    'short.yaml': '- name: DB_PASSWORD\n  value: zq7\n',
    'lines/long.yaml': `${'- name: A\n  value: b\n'.repeat(5000)}- name: API_KEY\n  value: snowdrop\n`,
  });
  const lines = (select) => ({
    prefix: 'lines/',
    format: 'lines',
    sql: `SELECT ${select} FROM data WHERE line LIKE '%value%' AND length(line) > 12`,
  });

  test.each(['line', "string_agg(line, ' ')", "regexp_extract(line, '([\\w-]+)\\W*$', 1)"])(
    'shows no secret in %s',
    async (select) => {
      const reply = await shown('s3_query_objects', lines(select));
      expect(reply).toContain('eu-west-1');
      expect(reply).not.toMatch(/sunflower|marigold|snowdrop/);
    },
  );

  test('shows no short one', async () => {
    const sql = 'SELECT line FROM data WHERE line_number = 2';
    expect((await call('s3_query_objects', { bucket, key: 'short.yaml', format: 'lines', sql })).rows).toEqual([
      ['  [masked:password]'],
    ]);
  });

  test('saves none', async () => {
    await fails('InvalidArgument', 's3_save_query', {
      bucket,
      ...lines('line'),
      dest_bucket: bucket,
      dest_key: 'l.csv',
    });
    expect(await data.keys('l.csv')).toEqual([]);
  });
});

describe('a saved column', async () => {
  await data.putAll({
    'sessions.csv': 'user,token,password\nann,q7Zp3Lk9Xw2Rb8Tn5Vc1,sunflower\n',
    'late.csv': `id,token\n${'1,hello\n'.repeat(10_001)}2,q7Zp3Lk9Xw2Rb8Tn5Vc1\n`,
    'words.csv': 'id,token\n1,hello\n2,world\n',
  });
  const save = (key, select) => ({
    bucket,
    key,
    sql: `SELECT ${select} FROM data`,
    dest_bucket: bucket,
    dest_key: `${crypto.randomUUID()}.csv`,
  });

  test.each(['token AS t', 'password AS token'])('must not be %s where that holds secrets', async (select) => {
    await fails('InvalidArgument', 's3_save_query', save('sessions.csv', select));
  });

  test('must not lose its name where a secret may come late', async () => {
    await fails('InvalidArgument', 's3_save_query', save('late.csv', 'token AS word'));
  });

  test('may have any name where its tokens are words', async () => {
    expect((await call('s3_save_query', save('words.csv', 'token AS word'))).row_count).toBe(2);
  });
});
