// One password, planted in every format, compression and charset, and asked for through every tool.
import { hash } from 'node:crypto';
import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { tarFile, zipFile } from '../../cli/samples/files/archives.ts';
import { docxFile, sheetRows, wordParagraph, wordTable, xlsxFile } from '../../cli/samples/files/office.ts';
import { pdfFile, pdfStream, pdfText } from '../../cli/samples/files/pdf.ts';
import { parquet } from '../query/lake.ts';
import { embedded } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';

// A plain word has no shape to be known by, so only its name can give it away.
const WORD = 'swordfish';
const HEADER = ['id', 'user', 'password', 'note'];
const ROWS = Array.from({ length: 6 }, (_, at) => [at, `user${at}`, WORD + 'abcdef'[at], 'café crème']);
const delimited = (mark, header = HEADER, end = '\n') => [header, ...ROWS].map((row) => row.join(mark) + end).join('');
const records = ROWS.map((row) => Object.fromEntries(HEADER.map((name, at) => [name, row[at]])));
const lines = (line) => ROWS.map(([, user, password]) => line(user, password)).join('');
const tuples = (rows) => rows.map(([id, ...texts]) => `(${id},'${texts.join("','")}')`).join();
const DEFINITION =
  'CREATE TABLE `users` (\n  `id` int,\n  `user` char(9),\n  `password` text,\n  `note` text,\n  KEY (`id`,`user`)\n);\n';
const dump = (rows, between = '') => `${DEFINITION}${between}INSERT INTO \`users\` VALUES ${tuples(rows)};\n`;

const TABLES = {
  'plain.csv': delimited(','),
  'crlf.csv': delimited(',', HEADER, '\r\n'),
  'semicolons.csv': delimited(';'),
  'tabs.tsv': delimited('\t'),
  'bars.txt': delimited('|'),
  nameless: delimited(','),
  'quoted-header.csv': delimited(',', ['id', '"last, first"', 'password', 'note']),
  'titled.csv': `Staff list\n\n${delimited(',')}`,
  'two-lines.csv': delimited(',').replace(/,(user\d),/g, ',"Dear\n$1",'),
  'rows.jsonl': records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  'rows.json': JSON.stringify(records, null, 2),
};
const TEXTS = {
  'app.env': lines((user, password) => `NAME=${user} café\nDB_PASSWORD=${password}\n`),
  'pod.yaml': lines((user, password) => `- name: ${user}_PASSWORD\n  value: ${password}\n`),
  'users.xml': `<users>\n${lines((user, password) => `<user><name>${user}</name><password>${password}</password></user>\n`)}</users>`,
  'form.csv': `Setting,Production\n${lines((user, password) => `Host,${user}\nPassword,${password}\n`)}`,
  'aligned.txt': `id  user   password    note\n${lines((user, password) => `1   ${user}  ${password}  ok\n`)}`,
  'second-table.csv': `a,b\n${'1,2\n'.repeat(70)}\n${delimited(',')}`,
  'json-cells.csv': `user,settings\n${lines((user, password) => `${user},"{""password"": ""${password}""}"\n`)}`,
  'items.jsonl': lines((user, password) => `{"Item":{"user":{"S":"${user}"},"password":{"S":"${password}"}}}\n`),
  'users.html': `<table>\n<tr><th>user</th><th>password</th></tr>\n${lines((user, password) => `<tr>\n<td>${user}</td>\n<td>${password}</td>\n</tr>\n`)}</table>`,
  'dump.sql': dump(ROWS),
  'backslash.sql': lines(
    (user, password) => `INSERT INTO t (home, password) VALUES ('C:\\${user}\\','${password}');\n`,
  ),
  'split.json': JSON.stringify({ columns: HEADER, index: [0, 1, 2, 3, 4, 5], data: ROWS }),
  'lists.json': JSON.stringify({ range: 'A1:D7', values: [HEADER, ...ROWS] }, null, 2),
  'settings.csv': `name,value\n${lines((user, password) => `${user}_password,${password}\n`)}`,
};
const DOCUMENTS = {
  'rows.xlsx': await xlsxFile({ Users: sheetRows([HEADER, ...ROWS]) }),
  'rows.parquet': await parquet(`FROM (VALUES ${tuples(ROWS)}) t(id, "user", password, note)`),
  'table.docx': await docxFile(wordParagraph('Staff') + wordTable([HEADER, ...ROWS].map((row) => row.map(String)))),
  'form.docx': await docxFile(
    wordTable(
      ROWS.flatMap(([, user, password]) => [
        ['User', user],
        ['Password', password],
      ]),
    ),
  ),
  'settings.pdf': pdfFile([pdfText(ROWS.flatMap(([, user, password]) => [user, `PASSWORD=${password}`]))]),
};
const PACKINGS = {
  '.gz': gzipSync,
  '.zst': zstdCompressSync,
  '.br': brotliCompressSync,
  '.zip': (bytes, name) => zipFile({ [name]: bytes }),
  '.tar': (bytes, name) => tarFile({ [name]: bytes }),
};
const CHARSETS = ['utf-8', 'utf-16le', 'utf-16be', 'utf-32le', 'windows-1252'];

const files = Object.entries({ ...TABLES, ...TEXTS, ...DOCUMENTS }).map(([key, bytes]) => ({ key, bytes }));
for (const name of ['plain.csv', 'app.env', 'rows.jsonl']) {
  const text = TABLES[name] ?? TEXTS[name];
  for (const [ending, pack] of Object.entries(PACKINGS)) {
    const member = ['.zip', '.tar'].includes(ending) ? name : undefined;
    files.push({ key: `packed/${name}${ending}`, bytes: await pack(text, name), member });
  }
  for (const charset of CHARSETS)
    files.push({ key: `${charset}/${name}`, bytes: iconv.encode(text, charset, { addBOM: true }) });
}

const data = await embedded.bucket({
  ...Object.fromEntries(files.map(({ key, bytes }) => [key, bytes])),
  'other/dropped.csv': 'id,user,note\n0,user0,x\n',
});
const bucket = data.name;
const masked = openToolkit(embedded);
const open = openToolkit(embedded, { maskSecrets: false });

function shows(reply) {
  const { content, is_base64 } = reply.structuredContent ?? {};
  const decoded = is_base64 ? Buffer.from(content, 'base64').toString('latin1').replaceAll('\0', '') : '';
  return /swordf|rdfish|hsifd/i.test(JSON.stringify(reply.content) + decoded);
}

describe.each(files)('$key', ({ key, member, bytes }) => {
  const text = { bucket, key, member };

  test('shows its password through no tool', async () => {
    const calls = [
      ['s3_read_object', text],
      ['s3_read_object', { ...text, start_line: 4, max_lines: 3 }],
      ['s3_read_object', { ...text, tail_lines: 2 }],
      ['s3_get_object', { bucket, key }],
      ['s3_get_object', { bucket, key, offset: -60 }],
      ['s3_search_objects', { bucket, prefix: key, pattern: 'user4', context_lines: 1 }],
      ['s3_search_objects', { bucket, prefix: key, pattern: 'fishd' }],
      ['s3_query_objects', text],
      ['s3_query_objects', { ...text, sql: 'select password as p, max(password) over () from data' }],
      ['s3_query_objects', { ...text, sql: 'select password::int from data' }],
      ['s3_diff_objects', { bucket, key: 'other/dropped.csv', base_key: key }],
      ['s3_diff_objects', { bucket, key, base_key: 'other/dropped.csv' }],
      ['s3_edit_object', { bucket, key, edits: [{ old_text: 'user5', new_text: 'user9' }], dry_run: true }],
      ['s3_edit_object', { bucket, key, edits: [{ old_text: 'user', new_text: 'x' }], dry_run: true }],
      ['s3_edit_object', { bucket, key, edits: [{ old_text: 'USER4 ', new_text: 'x' }], dry_run: true }],
    ];
    const leaks = [];
    for (const [tool, args] of calls) {
      const reply = await masked.raw(tool, args);
      if (shows(reply) || reply.content[0].text.includes('InternalError'))
        leaks.push(JSON.stringify([tool, args, reply.content]));
    }
    expect(leaks).toEqual([]);
  });

  test('is read with six masks, and all else as it is', async () => {
    const [[header, body], [, whole]] = [
      await masked.raw('s3_read_object', text),
      await open.raw('s3_read_object', text),
    ].map(({ content }) => content);
    expect(body.text).toBe(whole.text.replace(/swordfish[a-f]/g, '[masked:password]'));
    expect(JSON.parse(header.text).masked_count).toBe(6);
  });

  test.runIf(typeof bytes !== 'string' && !/^(utf-8|windows)/.test(key))('is not handed out as bytes', async () => {
    await masked.fails('Unsupported', 's3_get_object', { bucket, key });
  });
});

test('a description of the bucket shows no password', async () =>
  expect(shows(await masked.raw('s3_describe_bucket', { bucket }))).toBe(false));

test('a page that holds a secret is not drawn, and the others are', async () => {
  const page = { bucket, key: 'other/two.pdf', as_image: true };
  await data.put(page.key, pdfFile([pdfText([`PASSWORD=${WORD}`]), pdfText(['Opening hours'])]));
  await masked.fails('Unsupported', 's3_read_object', page);
  const replies = [await masked.raw('s3_read_object', { ...page, pages: '2' }), await open.raw('s3_read_object', page)];
  expect(replies.map(({ content }) => content[1].type)).toEqual(['image', 'image']);
});

describe('a secret that is named far above it', async () => {
  const staff = (first, count) => Array.from({ length: count }, (_, at) => [`user${first + at}`, WORD, 'Sales']);
  const tablePage = (rows, number) => {
    const cells = rows.flatMap((row, y) => row.map((text, x) => [text, 72 + 150 * x, 770 - 16 * y]));
    const shown = [...cells, [`Page ${number} of 3`, 72, 40]];
    return pdfStream(shown.map(([text, x, y]) => `BT /Latin 12 Tf ${x} ${y} Td (${text}) Tj ET`).join('\n'));
  };
  const header = ['User', 'Password', 'Team'];
  const keyLines = Array.from({ length: 9 }, (_, at) => hash('sha384', `${at}`, 'base64'));
  const paragraphs = Array.from({ length: 80 }, (_, at) => wordParagraph(`Rule ${at} applies`)).join('');
  const far = await embedded.bucket({
    'table.pdf': pdfFile(
      [[header, ...staff(0, 9)], staff(9, 9), staff(18, 9)].map((rows, at) => tablePage(rows, at + 1)),
    ),
    'pod.pdf': pdfFile([pdfText(['- name: DB_PASSWORD']), pdfText([`value: ${WORD}`])]),
    'key.pdf': pdfFile([pdfText(['-----BEGIN PRIVATE KEY-----', ...keyLines.slice(0, 3)]), pdfText(keyLines.slice(3))]),
    'long.docx': await docxFile(paragraphs + wordTable([header, ...staff(0, 3000)])),
  });

  test.each([
    ['s3_read_object', { key: 'table.pdf' }, 'user26'],
    ['s3_read_object', { key: 'table.pdf', pages: '3' }, 'user26'],
    ['s3_read_object', { key: 'table.pdf', pages: '3', tail_lines: 4 }, 'user26'],
    ['s3_search_objects', { prefix: 'table.pdf', pattern: 'user26' }, 'user26 | [masked'],
    ['s3_read_object', { key: 'pod.pdf' }, 'value: '],
    ['s3_read_object', { key: 'pod.pdf', pages: '2' }, 'value: '],
    ['s3_read_object', { key: 'key.pdf', pages: '2' }, '[masked:private-key]'],
    ['s3_read_object', { key: 'long.docx', start_line: 3000, max_lines: 200 }, 'user2999'],
    ['s3_read_object', { key: 'long.docx', tail_lines: 2 }, 'user2999'],
    ['s3_search_objects', { prefix: 'long.docx', pattern: 'user2999' }, 'user2999 | [masked'],
  ])('is masked by %s with %j', async (tool, args, shown) => {
    const reply = await masked.raw(tool, { bucket: far.name, ...args });
    const text = JSON.stringify(reply.content);
    expect([shows(reply), text.includes(keyLines[5]), text]).toEqual([false, false, expect.stringContaining(shown)]);
  });

  test.each([
    ['table.pdf', '3'],
    ['pod.pdf', '2'],
    ['key.pdf', '2'],
  ])('is not drawn from %s', (key, pages) =>
    masked.fails('Unsupported', 's3_read_object', { bucket: far.name, key, pages, as_image: true }),
  );
});

describe('rows that stand far from their names', async () => {
  const many = Array.from({ length: 5000 }, (_, at) => [at, `user${at}`, `${WORD}${at}`, 'plain']);
  const logs = "INSERT INTO logs VALUES (1,'a','visible','b');\n".repeat(3000);
  const copied = many.map((row) => `${row.join('\t')}\n`).join('');
  const texts = {
    'mysql.sql': dump(many, logs),
    'postgres.sql': `${DEFINITION}${logs}COPY users (id, "user", password, note) FROM stdin;\n${copied}\\.\n`,
    'split.json': JSON.stringify({ columns: HEADER, data: many }),
    'indented.json': JSON.stringify({ columns: HEADER, data: many }, null, 1),
  };
  const far = await embedded.bucket(texts);

  test.each(Object.keys(texts))('are masked in %s, and the other cells are not', async (key) => {
    const text = { bucket: far.name, key };
    const asLines = { format: 'lines', sql: "select right(line, 90) from data where line like '%4999%'" };
    for (const [tool, args] of [
      ['s3_search_objects', { bucket: far.name, prefix: key, pattern: 'user4999', context_lines: 1 }],
      ['s3_read_object', { ...text, tail_lines: 7, max_bytes: 3000 }],
      ['s3_get_object', { ...text, offset: -300 }],
      ['s3_query_objects', { ...text, ...asLines }],
    ]) {
      const reply = await masked.raw(tool, args);
      expect(JSON.stringify(reply.content)).not.toMatch(/\[masked:password\],\[masked/);
      expect([tool, shows(reply), JSON.stringify(reply.content)]).toEqual([
        tool,
        false,
        expect.stringMatching(/user\d/),
      ]);
    }
  });

  test.each([{ sql: 'select data[1:3] from data' }, { member: 'data', max_rows: 3 }])(
    'are masked in a query of JSON with %j',
    async (args) => {
      const reply = await masked.raw('s3_query_objects', { bucket: far.name, key: 'split.json', ...args });
      expect([shows(reply), reply.content[0].text]).toEqual([false, expect.stringContaining('user2')]);
    },
  );

  test('of another table are shown', async () => {
    const { matches } = await masked.call('s3_search_objects', {
      bucket: far.name,
      prefix: 'mysql.sql',
      pattern: 'logs',
    });
    expect(matches.at(-1).line).toContain('visible');
  });
});

describe('rows that stand 20 MB from their names', async () => {
  const padding = 'x'.repeat(2000);
  const many = Array.from({ length: 10_000 }, (_, at) => [at, `user${at}`, WORD + 'abc'[at % 3], padding]);
  many.push([10_000, 'last', `${WORD}z`, 'visible']);
  const quoted = ([id, ...texts]) => `${id}, N'${texts.join("', N'")}'`;
  const texts = {
    'mysql.sql': dump(many).replaceAll('),(', '),\n('),
    'postgres.sql': `${DEFINITION}COPY users (id, "user", password, note) FROM stdin;\n${many.map((row) => `${row.join('\t')}\n`).join('')}\\.\n`,
    'late.sql': `${`INSERT INTO logs VALUES ('${padding}');\n`.repeat(10_000)}${dump(many.slice(-1))}`,
    'sqlserver.sql': `CREATE TABLE [dbo].[users](\n[id] int,\n[user] text,\n[password] text,\n[note] text)\nGO\n${many.map((row) => `INSERT [dbo].[users] VALUES (${quoted(row)})\n`).join('')}`,
    'split.json': JSON.stringify({ columns: HEADER, data: many }).replaceAll('],[', '],\n['),
  };
  texts['mysql.sql.gz'] = gzipSync(texts['mysql.sql']);
  const far = await embedded.bucket(texts);
  const callsOf = (key) => [
    ['s3_search_objects', { bucket: far.name, glob: key, pattern: 'visible' }],
    ['s3_read_object', { bucket: far.name, key, tail_lines: key === 'postgres.sql' ? 2 : 1 }],
    ['s3_query_objects', { bucket: far.name, key, format: 'lines', sql: "from data where line like '%visible%'" }],
    ...(key.endsWith('.gz') ? [] : [['s3_get_object', { bucket: far.name, key, offset: -60 }]]),
  ];

  test.each(Object.keys(texts))('are masked in %s, and the other cells are not', async (key) => {
    for (const [tool, args] of callsOf(key)) {
      const reply = await masked.raw(tool, args);
      const text = JSON.stringify(reply.content);
      expect([tool, shows(reply), text]).toEqual([
        tool,
        false,
        expect.stringMatching(/last.*masked:password.*visible/),
      ]);
    }
  });

  test('are masked whole where the call may not read up to them', async () => {
    const short = openToolkit(embedded, { maskSecrets: true, limits: { maxScanSize: 2 ** 20 } });
    for (const [tool, args] of callsOf('mysql.sql').filter(([name]) => /read|get/.test(name))) {
      const reply = await short.raw(tool, args);
      expect([tool, reply.isError, JSON.stringify(reply.content)]).toEqual([
        tool,
        undefined,
        expect.not.stringMatching(`${WORD}|visible`),
      ]);
    }
  });
});

describe('text that its format encodes', async () => {
  const source = ['- name: DB_PASSWORD\n', `  value: ${WORD}\n`, 'print(1)'];
  const body = btoa(`Hello\nPASSWORD=${WORD}\n`);
  const encoded = await embedded.bucket({
    'a.ipynb': JSON.stringify({ cells: [{ cell_type: 'code', source, metadata: {} }], nbformat: 4 }, null, 1),
    'a.eml': `From: a@example.com\nSubject: Hi\nContent-Transfer-Encoding: base64\n\n${body}\n`,
  });

  test.each([
    ['a.eml', { format: 'lines' }, 'Hello'],
    ['a.ipynb', { format: 'lines' }, 'print(1)'],
    ['a.ipynb', { sql: 'select cells from data' }, 'print(1)'],
    ['a.ipynb', { sql: 'select unnest(cells[1].source) from data' }, 'print(1)'],
  ])('is masked in a query of %s with %j', async (key, args, shown) => {
    const reply = await masked.raw('s3_query_objects', { bucket: encoded.name, key, ...args });
    expect([shows(reply), reply.content[0].text]).toEqual([false, expect.stringContaining(shown)]);
  });

  test('is not read as stored', () =>
    masked.fails('Unsupported', 's3_read_object', { bucket: encoded.name, key: 'a.eml', encoding: 'utf-8' }));
});

describe('stored bytes', async () => {
  const secret = `PASSWORD=${WORD}\n`;
  const filler = 'Nothing to see in this line of the log.\n'.repeat(250_000);
  const nested = async (depth) => (depth === 0 ? secret : zipFile({ inner: await nested(depth - 1) }));
  const mail = `From: a@example.com\nTo: b@example.com\nSubject: Hi\nDate: Thu, 1 Jan 2026 00:00:00 +0000\nContent-Transfer-Encoding: base64\n\n${btoa(secret)}\n`;

  test.each([
    ['a secret after 10 MB', async () => gzipSync(filler + secret)],
    ['a secret cell after 10 MB', async () => gzipSync(`note,password\n${filler.replaceAll('\n', ',\n')}a,${WORD}\n`)],
    ['a secret in a later member', () => zipFile({ log: filler, settings: secret })],
    ['a member that lies too deep', () => nested(5)],
    ['an archive that has lost its end', async () => (await nested(1)).subarray(0, -30)],
    ['mail in base64', async () => mail],
  ])('with %s are refused, but for their signature', async (key, make) => {
    const other = await embedded.bucket({ [key]: await make() });
    await masked.fails('Unsupported', 's3_get_object', { bucket: other.name, key, max_bytes: 1000 });
    expect(await masked.call('s3_get_object', { bucket: other.name, key, max_bytes: 4 })).toMatchObject({
      next_offset: 4,
    });
  });

  test('without a secret are handed out only if the call can search them all', async () => {
    const other = await embedded.bucket({ 'log.gz': gzipSync(filler, { level: 0 }) });
    const window = { bucket: other.name, key: 'log.gz', offset: 100_000, max_bytes: 100 };
    await openToolkit(embedded, { limits: { maxScanSize: 1024 } }).fails('Unsupported', 's3_get_object', window);
    expect((await masked.call('s3_get_object', window)).content).toBe(
      (await open.call('s3_get_object', window)).content,
    );
  });
});

test('brotli that only its Content-Encoding announces is not handed out as bytes', async () => {
  await data.put('other/encoded', brotliCompressSync(TEXTS['app.env']), { ContentEncoding: 'br' });
  await masked.fails('Unsupported', 's3_get_object', { bucket, key: 'other/encoded' });
});

test('a package that is named like a secret is not masked', async () => {
  const line = 'status installed gir1.2-secret-1:amd64 0.20.5-3\n';
  await data.put('other/dpkg.log', line);
  expect((await masked.raw('s3_read_object', { bucket, key: 'other/dpkg.log' })).content[1].text).toBe(line);
});

test('compressed bytes without a secret are handed out', async () => {
  await data.put('other/clean.gz', gzipSync('id,user\n1,ann\n'));
  const { content } = await masked.call('s3_get_object', { bucket, key: 'other/clean.gz' });
  expect(content).toBe(gzipSync('id,user\n1,ann\n').toString('base64'));
});

test('a row far below its header is masked in every window, page and clipped match', async () => {
  const row = (at) => `${at},${'x'.repeat(at === 4000 ? 900 : 20)},${WORD},user${at}\n`;
  const key = 'other/long.csv';
  await data.put(key, `id,note,password,user\n${Array.from({ length: 4001 }, (_, at) => row(at)).join('')}`);
  const replies = [await masked.raw('s3_search_objects', { bucket, prefix: key, pattern: 'user4000' })];
  for (const offset of [100_000, 100_013, 100_027])
    replies.push(await masked.raw('s3_get_object', { bucket, key, offset, max_bytes: 70 }));
  let continuation_token;
  for (let page = 0; page < 12; page++) {
    replies.push(
      await masked.raw('s3_read_object', { bucket, key, start_line: 3000, max_bytes: 19, continuation_token }),
    );
    continuation_token = JSON.parse(replies.at(-1).content[0].text).next_continuation_token;
  }
  expect(replies.filter((reply) => reply.isError || shows(reply))).toEqual([]);
  const paged = replies.slice(4).map(({ content }) => content[1].text);
  expect(paged.join('').replace(/(\[masked:password\])+/g, WORD)).toContain(row(2999) + row(3000) + row(3001));
});

describe('SQL', () => {
  const query = (sql, tools = masked) => tools.call('s3_query_objects', { bucket, key: 'plain.csv', sql });

  test.each([
    'select upper(password), reverse(password), password.lower() from data',
    "select string_agg(password, ' '), list(password), histogram(password) from data",
    "select {'p': password}, id || ':' || password from data",
    'select data, to_json(data), d::text from data, data d limit 1',
    'with t(a, b) as (select id, password from data) select b from t',
    'with t as (select password as p from data), u as (select p as q from t) select * from u',
    'select c from data t(a, b, c)',
    'select #3 from data',
    'from (select max(password) from data)',
    'select (select max(password) from data) as note',
    'select note from data union all select password from data',
    'from (select note from data union all select password from data)',
    'select * exclude (password) from data union all select * exclude (note) from data',
    'select * replace (password as note) from data',
    'select * rename (password as p) from data',
    "select columns('pass') as p from data",
    'select max(columns(*)) from data',
    'select concat(*columns(*)) from data',
    'select * from data a join data b using (id)',
    'select unnest([password]) from data',
    'select v from data, unnest([password]) t(v)',
    'unpivot data on password, note',
    'select max(v) from (unpivot data on columns(* exclude (id, user)) into name n value v)',
    'pivot data on id using max(password)',
    'summarize data',
    'select min from (summarize data)',
    "from query('select password as p from data')",
    "select to_json(data)->>'password' from data",
    'with recursive t(a) as (select note from data union select password from data, t) from t',
  ])('%s shows none', async (sql) => {
    const args = { bucket, key: 'plain.csv', sql };
    expect([shows(await open.raw('s3_query_objects', args)), await query(sql)]).toEqual([
      true,
      expect.objectContaining({ masked_count: expect.any(Number) }),
    ]);
    expect(shows(await masked.raw('s3_query_objects', args))).toBe(false);
  });

  test.each([
    'select count(distinct password), max(length(password)), count(password) as password from data',
    'select "user" from data where password = \'swordfishc\'',
    "select sum(case when password like '%a' then 1 else 0 end) from data",
    'select a.id, b.note from data a join data b using (password) order by 1',
    'with t as (select password as p, id from data) select id from t where length(p) > 3 order by p desc',
    'select note, count(*) from data group by note',
    'select * exclude (password) from data order by id',
    'select id, note from data union all select id, "user" from data order by all',
  ])('%s is answered from the real values', async (sql) => {
    const [result, real] = [await query(sql), await query(sql, open)];
    expect([result.rows, result.masked_count]).toEqual([real.rows, undefined]);
  });

  test.each([{ format: 'lines', sql: "from data where line like '%user4%'" }, { header_row: 0 }, { header_row: 2 }])(
    'a column stays masked when its header is passed over with %j',
    async (args) => {
      const reply = await masked.raw('s3_query_objects', { bucket, key: 'plain.csv', ...args });
      expect([shows(reply), reply.content[0].text]).toEqual([false, expect.stringContaining('user4')]);
    },
  );

  test('the rows of a question are masked', async () => {
    await data.put('other/days.csv', `day,password\n01/03/2026,${WORD}a\n02/01/2026,${WORD}b\n`);
    const sql = 'select password as p, month(day) from data order by day limit 1';
    const { choices } = await masked.fails('Ambiguous', 's3_query_objects', { bucket, key: 'other/days.csv', sql });
    expect(choices.map(({ rows }) => rows)).toEqual([[['[masked:password]', 1]], [['[masked:password]', 1]]]);
  });

  test('a saved result keeps the real values, and only under a name that is masked', async () => {
    const save = { bucket, key: 'plain.csv', dest_bucket: bucket, dest_key: 'other/saved.csv' };
    await masked.fails('InvalidArgument', 's3_save_query', { ...save, sql: 'select password as p from data' });
    await masked.fails('InvalidArgument', 's3_save_query', { ...save, header_row: 0, sql: 'select column3 from data' });
    await masked.call('s3_save_query', { ...save, sql: 'select password from data where id = 0' });
    expect(await data.text('other/saved.csv')).toBe(`password\n${WORD}a\n`);
    expect(shows(await masked.raw('s3_read_object', { bucket, key: 'other/saved.csv' }))).toBe(false);
  });
});
