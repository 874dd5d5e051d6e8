import { generateKeyPairSync, hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { findSecrets } from '../../lambda/server/extensions/masking/text.ts';
import { applyMasks } from '../../lambda/server/extensions/masking/spans.ts';
import { defineTool } from '../../lambda/index.ts';
import { embedded } from '../support/stores.ts';
import { openToolkit } from '../support/toolkit.ts';

const made = (seed, length) => hash('sha512', seed, 'base64').replace(/\W/g, '').slice(0, length);
const S = made('secret', 40);
const pem = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const pemLines = pem.trim().split('\n').slice(1, -1);
const mask = (text) => applyMasks(text, findSecrets(text));

/** The pieces of eight characters of a secret that the text shows. */
function leaked(text, secret) {
  const pieces = Array.from({ length: secret.length - 7 }, (_, at) => secret.slice(at, at + 8));
  return pieces.filter((piece) => text.includes(piece));
}

describe('a secret', () => {
  test.each([
    'AWS_SECRET_ACCESS_KEY=§',
    'export DB_PASS="§"',
    'aws_session_token = §',
    '  password: § # rotated',
    "{ 'apiKey': '§', 'region': 'eu' }",
    '{"client_secret":"§","id":1}',
    '{"body":"{\\"password\\":\\"§\\"}"}',
    '{"name": "DB_PASSWORD", "value": "§"}',
    '- name: API_TOKEN\n  value: §\n- name: REGION',
    '<add key="SmtpPassword" value="§"/>',
    '<password>§</password>',
    'secret: |\n§\nnext: 1',
    'postgres://shop:§@db.example.com/shop',
    'Server=db;Pwd=§;Timeout=5',
    'GET /login?user=ann&password=§&next=/ 200',
    'mysqldump --password § shop',
    'Authorization: §',
    'sent Authorization: Basic § to the server',
    'id,password,note\r\n1,§,fine\r\n',
    'SECRET_KEY_BASE=§',
    'MAILGUN_KEY=§',
    'PASS=§',
    'this password=§ was refused',
    'login(user=ann, password=§ )',
    '"db_password": {\n  "value": "§",\n  "type": "string"\n}',
    '"admin": {\n  "value": "§",\n  "type": "string",\n  "sensitive": true\n}',
    '"type": "random_password",\n"instances": [{"attributes": {"length": 40, "result": "§"}}]',
    '{"auths":{"example.com":{"auth":"§"}}}',
    "CREATE USER ann WITH PASSWORD '§';",
    "CREATE USER 'ann' IDENTIFIED BY '§';",
    'machine example.com login ann password §',
    'password:\n  §\nnext: 1',
    '{"password":\n  "§"}',
    '{"Name":"/prod/db/password","Type":"String","Value":"§"}',
    '{"value":"§","name":"DB_PASSWORD"}',
    '{&quot;password&quot;:&quot;§&quot;}',
    'next=%2Flogin%3Fpassword%3D§%26a',
    "define('DB_PASSWORD', '§');",
    'client.setPassword("§");',
    'password: str = "§"',
    'password: ${DB_PASSWORD:-§}',
    'variable "db_password" {\n  default = "§"\n}',
    'ENV DB_PASSWORD §',
    'port 6379\nrequirepass §\n',
    'DB_PASSWORD_READONLY=§',
    '<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>',
    '<entry key="password">§</entry>',
    '<tr><td>Password</td><td>§</td></tr>',
    '**Password:** §',
    'Your password is §.',
    '\x1b[32mpassword\x1b[0m=§',
    'пароль: §',
    'curl -u ann:§ https://example.com',
    'mysql -uroot -p§ shop',
    'db.example.com:5432:shop:ann:§',
    'ann:§@tcp(db:3306)/shop',
    'Cookie: theme=dark; session=§',
    "define( 'DB_PASSWORD', '§' );",
    "create user ann with password '§';",
    "CREATE LOGIN ann WITH PASSWORD = N'§';",
    'CREATE USER ann IDENTIFIED BY §;',
    'DB_PASSWORD ?= §',
    'environment:\n  OPENAI_KEY: §\n',
    'args:\n  - --password\n  - §\n  - --verbose\n',
    '["--password", "§"]',
    'DBPassword:\n  Type: String\n  Default: §\nPort:\n  Default: 5432\n',
    '<name>fs.s3a.secret.key</name>\n<description>The key</description>\n<value>§</value>',
    '{\\x22password\\x22:\\x22§\\x22}',
    'Password for prod db: §',
    'ConvertTo-SecureString "§" -AsPlainText',
    '{"out":{"sensitive":true,"type":"string","value":"§"}}',
    'name,type,value\nhost,String,db\ndb_password,String,§\n',
    'key,dev,prod\nhost,a,b\ndb_password,,§\n',
    'value,key\n§,db_password\n',
    'secrets:\n  sendgrid: §\n  vaultId: a1b2c3d4e5\nnext: a1b2c3d4e5\n',
    '{"api_keys": {"openai": "§", "owner": "ann"}}',
    '{"apiVersion":"v1","data":{"dsn":"§"},"kind":"Secret"}',
    'items:\n- apiVersion: v1\n  data:\n    dsn: §\n  kind: Secret\n- apiVersion: v1\n  data:\n    region: eu\n  kind: ConfigMap\n',
    'kind: Secret\nmetadata:\n  ownerReferences:\n  - kind: SealedSecret\ndata:\n  dsn: §\n',
    'kind: Secret\nmetadata:\n  name: a\nstringData:\n  dsn: "§"\n',
    'data:\n  admin: §\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  region: eu\n',
    "INSERT INTO users (id, password, note) VALUES (1, NULL, 'a, b'), (2, '§', now());\nSELECT 1, 'x';",
    'COPY users (id, password, note) FROM stdin;\n1\t\\N\t\n2\t§\tfine\n\\.\n\nSELECT\t1;\n',
  ])('is masked in %j, and nothing else is', (template) => {
    const masked = mask(template.replace('§', template.includes('|') ? `  ${S}` : S));
    expect(masked.replace(/\[masked:[a-z-]+\]/, '§')).toBe(template);
  });

  test.each([
    'hunter2',
    'swordfish',
    '48151623',
    'correct horse battery staple',
    'correct.horse',
    's3cr3t!Pa(55',
    'my_secret_password',
  ])('is masked in every syntax when it is %j', (value) => {
    for (const template of ['DB_PASSWORD=§', 'password: §', '{"password": "§"}', 'id,password\n1,§\n', '<pwd>§</pwd>'])
      expect(mask(template.replace('§', value))).toBe(template.replace('§', '[masked:password]'));
  });

  test.each([
    `ghp_${S}`,
    `sk-ant-api03-${S}`,
    `xoxb-12-34-${S}`,
    `AKIA${made('id', 16).toUpperCase()}`,
    `eyJ${S}.eyJ${S}.${S}`,
  ])('is known by its shape: %#', (token) => expect(mask(`found ${token}.`)).toMatch(/^found \[masked:[a-z-]+\]\.?$/));

  test.each([
    ['as it is', pem],
    ['with CRLF', pem.replaceAll('\n', '\r\n')],
    ['in JSON', JSON.stringify({ data: pem })],
    ['in YAML', `tls:\n  key: |\n${pem.replace(/^/gm, '    ')}`],
    ['on one line', pem.replaceAll('\n', ' ')],
    ['without its end', pem.slice(0, 700)],
    ['without its start', pem.slice(700)],
  ])('is a private key %s', (_, text) => {
    expect(pemLines.flatMap((line) => leaked(mask(text), line))).toEqual([]);
    expect(mask(text).split('\n')).toHaveLength(text.split('\n').length);
  });
});

test.each([
  'db: {user: ann, password: §, port: 1}\n',
  'db: { password: § } # old\n',
  'users:\n  - {name: ann, password: §}\n  - {name: bob}\n',
  'users: [{name: ann, password: §}, {name: bob}]\n',
  'db: {\n  user: ann,\n  password: §,\n  port: 1\n}\n',
])('a plain word is masked in the braces of %j', (template) => {
  expect(mask(template.replace('§', 'sunflower'))).toBe(template.replace('§', '[masked:password]'));
});

test('a long value is masked to its end', () =>
  expect(mask(`password=${S.repeat(1000)}\nnext=1`)).toBe('password=[masked:password]\nnext=1'));

test.each(['pkcs8', 'pkcs1'])('a %s key is masked in base64 too, and a public key is not', (type) => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const [key, open] = [privateKey.export({ type, format: 'pem' }), publicKey.export({ type: 'pkcs1', format: 'pem' })];
  expect(mask(`tls.key: ${btoa(key)}\npub: ${btoa(open)}`)).toBe(`tls.key: [masked:private-key]\npub: ${btoa(open)}`);
});

test.each([
  `SORT_KEY=created_at\nCACHE_KEY=${hash('sha1', 'a')}\nS3_KEY=Reports/2026/Q1summary\nPUBLIC_KEY=${S}\n--- PASS: TestA`,
  '"region": {\n  "value": "eu-west-1",\n  "type": "string"\n}, "auth": "required"',
  'Your login and password are sent by post.',
  'Password: must have twelve characters. The secret: always be kind.',
  'Reset your password, then ask for a token.\nIt is a secret, so keep it.',
  `commit ${hash('sha1', 'a')} sha256: ${hash('sha256', 'a')} id=0b9f1c52-7a3e-4f0e-9d55-1c2d3e4f5a6b`,
  `NextToken=${S} max_tokens: 4096 password_length: 12 bypass=on`,
  'password: ${DB_PASSWORD}\ntoken = os.environ["TOKEN"]\nsecret: null\n"password": ""',
  'secret_arn: arn:aws:secretsmanager:eu-west-1:123456789012:secret:store-AbCdEf',
  'https://example.com:8443/users/ann@example.com and task-management-for-everyone-everywhere',
  'const password = options.password;\nthis.token = tokens[i];\nlet secret: Buffer;\nconnect(host, password=password)',
  '{\n  password: z.string(),\n  apiKey,\n  secret: key,\n  token: "identifier",\n  "password": "Password"\n}',
  'print("Password: " + typed)\nconst kind = isHidden ? "password" : "text";\nhas_password=yes',
  'id,token,input_tokens,account_key\n1,hello,512,40213377\n2,COVID-19,64,40213378\n',
  'column,type\nid,int\npassword,varchar\n',
  'setting,value\ntimeout,30\nhost,db\n',
  'private_key: /etc/ssl/private/site.key\nPWD=/home/ann',
  'INFO Invalid password: user=ann\nERROR wrong password: attempt 3 of 5',
  'existingSecret: postgres-creds\nimagePullSecret: regcred\nlast_password: 2026-01-01\nPWD=/Users/Ann/Projects',
  'password=%(password)s\nPASSWORD=$1\n| api_key | string |\npassword:\n  type: string',
  'secret_version=a1b2c3d4e5f6\nThe password is required.\nreset_password\t0b9f1c52-7a3e-4f0e-9d55-1c2d3e4f5a6b',
  'MasterUserPassword: !Ref DBPassword\ntlsSecret: web-tls\n"generate-password": "^1.7.1"\n  password: SecretStr',
  "SELECT 1 WHERE password = :pw;\nsudo: bob : PWD=/opt ; USER=root\nfailed to get secret: timeout\nIt is identified by 'name'.",
  'const options = {\n  db: { user: name, password: chosen, port: 1 },\n};\napi_key = key\nconnect({\n  a: { password: typed }\n})',
  '{"createbucket": {"level": "Write"}, "createsecret": {"level": "Write"}}',
  'secrets:\n  db_password:\n    file: ./db.txt\n  external: true\n',
  'A key starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.',
])('%j is left alone', (text) => expect(mask(text)).toBe(text));

test.each([
  'password=',
  'password:"',
  '://a:',
  'eyJ',
  'sk-',
  ' ',
  '-----BEGIN PRIVATE KEY-----',
  'token,"\n',
  '"value":"',
  '"type":"random_password"',
  'login ',
  'curl mysql ',
  'insert into a (password) values (',
  'kind: Secret\n a: b\n',
  '| password | a |\n\n',
  'secrets:\n ',
  'kind: Secret\ndata:\n',
  '"secrets":{',
  'create user ',
  'password:\n a: b\n',
])('a megabyte of %j is scanned to its end', (piece) =>
  expect(mask(`${piece.repeat(2 ** 20 / piece.length)}\nghp_${S}`)).not.toContain(S),
);

test.each([
  `COPY users (id, password) FROM stdin;\n1\t${S}\r\n2\t${S}\r3\t\n\\.\n`,
  `INSERT INTO users (id, password) VALUES (1, '${S}'), (2, '${S}');`,
])('the dump %j may be cut anywhere', (dump) => {
  for (let end = 0; end <= dump.length; end++) expect(leaked(mask(dump.slice(0, end)), S)).toEqual([]);
});

describe('through the tools', async () => {
  const settings = `REGION=eu\nDB_PASSWORD=${S}\nURL=redis://:${S}@cache\nghp_${S} is the token\n${pem}END=1\n`;
  const long = (gap) =>
    `${'word '.repeat(200)}password=${S} ${'x '.repeat(gap)}needle ${'x '.repeat(gap)}ghp_${S} ${'word '.repeat(200)}`;
  const data = await embedded.bucket({
    'app.env': settings,
    'app.env.gz': gzipSync(settings),
    'latin.env': Buffer.from(`NAME=café\nPASSWORD=${S}\n`, 'latin1'),
    'users.csv': `user,password\nann,${S}\nbob,${S}\n`,
    'long.log': Array.from({ length: 30 }, (_, at) => long(98 + at)).join('\n'),
    'password=a/b': 'named',
    'pins.csv': `user,password\nann,12\nbob,34\ncy,${S}\n`,
    'first.env': `DB_PASSWORD=${S}\nREGION=eu\n`,
    'dump.sql': `COPY users (name, password) FROM stdin;\n${`ann\t${S}\n`.repeat(9)}bob\t${S}\n\\.\n`,
    'secret.yaml': `apiVersion: v1\ndata:\n  dsn: ${S}\nkind: Secret\n`,
    'secret.json': JSON.stringify({ data: { dsn: S }, kind: 'Secret' }),
    'state.json': JSON.stringify({ outputs: { dsn: { value: S, type: 'string', sensitive: true } } }, null, 2),
    'nested.jsonl': `{"id":1,"db":{"password":"${S}"}}\n`,
    'store.jsonl': `{"Name":"/db/password","Type":"String","Value":"${S}"}\n{"Name":"port","Type":"String","Value":"80"}\n`,
    'fields.xml': `<rows>${`<row><field name="user">ann</field><field name="password">${S}</field></row>`.repeat(2)}</rows>`,
    'split.json': JSON.stringify({
      columns: ['id', 'password'],
      data: [
        [0, S],
        [1, S],
      ],
    }),
    'events.csv': 'method,failed_password,user,value\npassword,12,ann,5\nsso,1,bob,7\n',
    'items.csv': `env,item,value\nprod,db_password,${S}\n`,
    'page.html': `<table><tr><th>id</th><th>password</th></tr>\n${'<tr>\n<td>1</td>\n<td>swordfish</td>\n</tr>\n'.repeat(3000)}<tr>\n<td>2</td>\n<td>${S}</td>\n</tr></table>`,
    'broken.json': `{"a":1 "password":"${S}"}`,
  });
  await data.put('tagged', '', { Metadata: { 'api-key': S, owner: 'ann' } });
  const bucket = data.name;
  const own = defineTool({
    name: 'own',
    description: 'Own.',
    input: z.object({}),
    output: z.object({}),
    actions: [],
    access: () => [],
    run: async () => ({ found: [{ password: S, note: `token=${S}` }] }),
  });
  const { call, raw, fails } = openToolkit(embedded, { tools: [own] });
  const leaks = (reply) => [S, ...pemLines].flatMap((secret) => leaked(JSON.stringify(reply), secret));

  async function read(args) {
    const [header, body] = (await raw('s3_read_object', { bucket, ...args })).content;
    return { ...JSON.parse(header.text), text: body.text };
  }

  test.each([
    ['app.env', { max_bytes: 37 }],
    ['app.env.gz', { max_bytes: 100 }],
    ['app.env', { max_lines: 1 }],
    ['app.env', { tail_lines: 9, max_lines: 2 }],
    ['users.csv', { max_bytes: 11 }],
  ])('no page of %s shows a secret, with %j', async (key, args) => {
    let joined = '';
    for (let page = { is_truncated: true }; page.is_truncated; joined += page.text)
      page = await read({ key, ...args, continuation_token: page.next_continuation_token });
    expect(leaks(joined)).toEqual([]);
    const oneMark = (text) => text.replace(/(\[masked:[a-z-]+\])+/g, '§');
    const whole = mask(key === 'users.csv' ? await data.text(key) : settings);
    expect(oneMark(joined)).toBe(oneMark(args.tail_lines ? whole.split('\n').slice(-10).join('\n') : whole));
  });

  test('no line range does', async () => {
    const last = settings.split('\n').length - 3;
    for (const start_line of [6, 12, last])
      expect((await read({ key: 'app.env', start_line, max_lines: 1 })).text).toBe('[masked:private-key]\n');
  });

  test('no window of bytes does, in text or in base64', async () => {
    for (const offset of [15, 30, 80, 125, 400, 1200])
      expect(leaks(await call('s3_get_object', { bucket, key: 'app.env', offset, max_bytes: 30 }))).toEqual([]);
    expect((await call('s3_get_object', { bucket, key: 'app.env', max_bytes: 15 })).content).toBe('REGION=eu\nDB_PA');
    const { content } = await call('s3_get_object', { bucket, key: 'latin.env' });
    expect(Buffer.from(content, 'base64').toString('latin1')).toBe('NAME=café\nPASSWORD=[masked:password]\n');
  });

  test.each([
    ['s3_search_objects', { prefix: 'long', pattern: 'needle' }, 'needle'],
    ['s3_search_objects', { prefix: 'app', pattern: pemLines[5].slice(9, 20) }, '[masked:private-key]'],
    ['s3_search_objects', { prefix: 'app', pattern: 'REGION', context_lines: 8 }, 'REGION=eu'],
    ['s3_search_objects', { prefix: 'users', pattern: 'bob' }, 'bob,[masked:password]'],
    ['s3_query_objects', { key: 'users.csv', sql: 'from data' }, '["ann","[masked:password]"]'],
    ['s3_search_objects', { prefix: 'dump', pattern: 'bob' }, 'bob\\t[masked:password]'],
    ['s3_search_objects', { prefix: 'secret.yaml', pattern: 'dsn' }, 'dsn: [masked:secret]'],
    ['s3_search_objects', { prefix: 'state', pattern: 'value' }, '[masked:secret]'],
    ['s3_search_objects', { prefix: 'page', pattern: S.slice(0, 6) }, '<td>[masked:password]</td>'],
    ['s3_query_objects', { key: 'secret.json' }, '{"dsn":"[masked:secret]"}'],
    ['s3_query_objects', { key: 'state.json' }, '"value":"[masked:secret]"'],
    ['s3_query_objects', { key: 'nested.jsonl', sql: 'select unnest(db) from data' }, '[masked:password]'],
    ['s3_query_objects', { key: 'store.jsonl', sql: 'select Value, Name from data' }, '["80","port"]'],
    [
      's3_query_objects',
      { key: 'store.jsonl', sql: "select Value from data where Name like '%password%'" },
      '[masked:',
    ],
    ['s3_query_objects', { key: 'items.csv', sql: "select value from data where item = 'db_password'" }, '[masked:'],
    ['s3_query_objects', { key: 'fields.xml' }, '"text":"ann"'],
    [
      's3_query_objects',
      { key: 'events.csv', sql: "select sum(failed_password), sum(value) from data where method = 'password'" },
      '[[12,5]]',
    ],
    ['s3_query_objects', { key: 'pins.csv' }, '["ann","[masked:password]"]'],
    ['s3_query_objects', { key: 'first.env' }, 'DB_PASSWORD=[masked:password]'],
    ['s3_edit_object', { key: 'app.env', edits: [{ old_text: 'END=1', new_text: 'END=2' }], dry_run: true }, '+END=2'],
    ['s3_get_object_metadata', { key: 'tagged' }, '"owner":"ann"'],
    ['s3_list_objects', { prefix: 'pass' }, '"password=a/b"'],
  ])('nor %s with %j', async (tool, args, shown) => {
    const reply = await call(tool, { bucket, ...args });
    expect(leaks(reply)).toEqual([]);
    expect(JSON.stringify(reply)).toContain(shown);
  });

  test.each([
    ['QueryError', { key: 'first.env', sql: 'select region from data' }],
    ['QueryError', { key: 'users.csv', sql: 'select password::int from data' }],
  ])('nor the %s for %j', async (code, args) => {
    const error = await fails(code, 's3_query_objects', { bucket, ...args });
    expect([leaks(error), error.message + error.hint]).toEqual([[], expect.stringContaining('[masked:password]')]);
  });

  test('nor the choices of a question', async () => {
    const { choices } = await fails('Ambiguous', 's3_query_objects', { bucket, key: 'split.json', sql: 'from data' });
    expect([leaks(choices), choices[1].rows[0]]).toEqual([[], [['0', '[masked:password]']]]);
  });

  test('nor a line whose next lines call it a secret', async () => {
    const { text } = await read({ key: 'secret.yaml', start_line: 3, max_lines: 1 });
    expect(text).toBe('  dsn: [masked:secret]\n');
    await fails('Unsupported', 's3_query_objects', { bucket, key: 'secret.yaml' });
  });

  test("nor an application's own tool", async () => expect(leaks(await call('own'))).toEqual([]));

  test('a presigned URL still works', async () => {
    const { url } = await call('s3_presign_url', { bucket, key: 'password=a/b' });
    expect([url.includes('masked'), await (await fetch(url)).text()]).toEqual([false, 'named']);
  });

  test('a mark is never stored', async () => {
    const { text } = await read({ key: 'app.env' });
    const object = { bucket, key: 'app.env' };
    await fails('InvalidArgument', 's3_put_object', { ...object, content: text });
    await fails('InvalidArgument', 's3_put_object', { ...object, content: btoa(text), is_base64: true });
    await fails('InvalidArgument', 's3_edit_object', { ...object, edits: [{ old_text: 'END=1', new_text: text }] });
    expect(await data.text('app.env')).toBe(settings);
  });
});
