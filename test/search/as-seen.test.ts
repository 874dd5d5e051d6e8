import { describe, expect, test } from 'vitest';
import { pdfFile, pdfStream, pdfText } from '../../cli/samples/files/pdf.ts';
import { joined, lines, places, searchable } from './searcher.ts';

const STORED = [
  [String.raw`{"user":"Jos\u00e9"}`, 'José'],
  [String.raw`{"m":"{\"url\":\"https:\\/\\/x.org\\/a\"}"}`, 'https://x.org/a'],
  [String.raw`{"user":"Rene\u0301e"}`, 'Renée'],
  [String.raw`{"mood":"\ud83d\ude00!"}`, '😀!'],
  [String.raw`{"url":"https:\/\/example.com\/pay"}`, 'example.com/pay'],
  [String.raw`{"path":"C:\\temp\\new"}`, String.raw`C:\temp\new`],
  [String.raw`{"log":"{\"said\":\"\\\"Zo\\u00eb\\\"\"}"}`, '"Zoë"'],
  [String.raw`{"log":"\u001b[33mWARN\u001b[0m disk"}`, 'WARN disk'],
  [String.raw`{"tag":"\u003cb\u003e"}`, '<b>'],
  ['\x1b[1;31mERR\x1b[m\x1b[KOR db timeout', 'ERROR'],
  ['the customer’s “notice”', `customer's "notice"`],
  ["the owner's word", 'owner’s'],
  ['within 30\u00a0days of 2020–2021', '30 days of 2020-2021'],
  ['con\u00adﬁdential', 'confidential'],
];

describe.each([{}, { ignore_case: true }, { regex: true }])('with %j', async (mode) => {
  const { search } = await searchable(
    Object.fromEntries(STORED.map(([line], index) => [`${index}.log`, `é\n${line}\nend\n`])),
  );

  test.each(STORED)('%s is found as it is seen, and as it is stored', async (line, seen) => {
    const isTypographic = mode.regex && seen.includes('’');
    for (const text of isTypographic ? [line] : [seen, line]) {
      const pattern = mode.regex ? text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') : text;
      expect((await search({ pattern, ...mode })).matches).toMatchObject([{ line_number: 2, line }]);
    }
  });
});

test('an escaped match in a long line is shown and counted, and adds no line', async () => {
  const padding = String.raw`\u00fc\n`.repeat(2000);
  const { search } = await searchable({ a: `${padding}caf\\u00e9 café${padding}\ncafé\n` });
  expect((await search({ pattern: 'café' })).matches).toMatchObject([
    { line_number: 1, line: expect.stringContaining('caf\\u00e9 café'), match_count: 2 },
    { line_number: 2 },
  ]);
});

test("a URL's escapes are found as written and as what they stand for", async () => {
  const { search } = await searchable({
    a: String.raw`GET /u?to=ann%40x.org&cc=ann%40x.org
PUT Jos%25C3%25A9.pdf 100%
{"url":"https:\/\/x.org\/a%20b%0Ac"}
a b
GET /caf\xC3\xA9
GET /?q=green+tea 'cr\xe8me' black+tea /?to=bo+news%40x.org
`,
  });
  const found = async (pattern) => (await search({ pattern })).matches;
  expect(await found('ann@x.org')).toMatchObject([{ line_number: 1, match_count: 2 }]);
  expect(await found('José.pdf')).toMatchObject([{ line_number: 2, line: 'PUT Jos%25C3%25A9.pdf 100%' }]);
  expect(await found('x.org/a%20b')).toMatchObject([{ line_number: 3 }]);
  expect(await found('café')).toMatchObject([{ line_number: 5 }]);
  expect(await found('green tea')).toMatchObject([{ line_number: 6 }]);
  expect(await found('crème')).toMatchObject([{ line_number: 6 }]);
  expect(await found('bo+news@x.org')).toMatchObject([{ line_number: 6 }]);
  expect(await found('black tea')).toEqual([]);
  expect(await found('%20')).toMatchObject([{ line_number: 3 }]);
  expect(await found('a b')).toMatchObject([{ line_number: 3 }, { line_number: 4 }]);
});

test("a dump's apostrophes are found", async () => {
  const { search } = await searchable({
    'a.sql': String.raw`VALUES ('O''Brien');
VALUES ('O\'Brien');
VALUES ('', 'Brien');
`,
  });
  expect((await search({ pattern: "O'Brien" })).matches).toMatchObject([{ line_number: 1 }, { line_number: 2 }]);
});

describe('wraps', async () => {
  const text = ['The tenant may', 'give notice of termi-', 'nation to a well-', 'known agent, and may', 'give more.'];
  const quoted = text.map((line) => `> ${line}`).join('\r\n');
  const { search } = await searchable({
    log: `${text.join('\n')}\n`,
    mail: `From: ann@example.com\r\nMIME-Version: 1.0\r\n\r\n${quoted}\r\n\r\nRegards\r\n`,
    pdf: pdfFile([pdfText(text)]),
  });

  test.each([
    ['may give', ['mail:3', 'mail:6', 'pdf:2', 'pdf:5']],
    ['termination', ['mail:4', 'pdf:3']],
    ['well-known', ['mail:5', 'pdf:4']],
    ['more. Regards', []],
  ])('%s is found in documents and mail at the line where it starts', async (pattern, expected) => {
    expect(places(await search({ pattern }))).toEqual(expected);
  });
});

describe('what stands apart as stored', async () => {
  const cells = (y, left, right) => `BT /Latin 12 Tf 72 ${y} Td (${left}) Tj 200 0 Td (${right}) Tj ET `;
  const { search, pages } = await searchable({
    'a.html': '<p>Fish &amp; chips in K&ouml;ln,\n<b>bold</b>ly <a\nhref="x">fried</a></p>\n<p>Fish &amp; chips</p>\n',
    'a.txt': 'Fish &amp; chips',
    'a.csv': 'id,body\n1,"{""state"":""lost""}"\n2,"",x\n',
    'a.xml': '<r>\n<n>K&#246;ln</n><a>bold</a><b>ly</b></r>',
    cells: pdfFile([pdfStream(cells(700, 'Either may give', 'Rent is due') + cells(686, 'notice', 'monthly'))]),
    pages: pdfFile([pdfText(['One', 'It may termi-', 'Page 1 of 2']), pdfText(['Draft', 'nate the lease.'])]),
  });

  test.each([
    ['Fish & chips', ['a.html:1', 'a.html:4']],
    ['Köln', ['a.html:1', 'a.xml:2']],
    ['Köln, boldly fried', ['a.html:1']],
    ['boldly', ['a.html:2']],
    ['"state":"lost"', ['a.csv:2']],
    ['2,",x', []],
    ['may give notice', ['cells:2']],
    ['give Rent', ['cells:2']],
    ['due monthly', ['cells:2']],
    ['may terminate the lease', ['pages:3']],
    ['the lease', ['pages:7']],
  ])('%s is found once, at the line where it starts', async (pattern, expected) => {
    expect(places(await search({ pattern }))).toEqual(expected);
    expect(places(joined(await pages({ pattern, max_matches: 1 })))).toEqual(expected);
  });
});

test('counts are whole for each object, however many calls it takes', async () => {
  const objects = { a: lines(60_000, (number) => (number % 3 ? 'miss' : 'hit')), b: 'miss\n', c: 'hit hit\n' };
  const { pages } = await searchable(objects, { limits: { maxScanSize: 100_000 } });
  const found = await pages({ pattern: 'hit', output: 'counts', max_matches: 1 });
  expect(found.length).toBeGreaterThan(2);
  expect(found.flatMap(({ counts, matches }) => [...counts, ...matches])).toEqual([
    { key: 'a', count: 20_000 },
    { key: 'c', count: 1, match_count: 2 },
  ]);
});

test.each([
  ['\x1b[1mTime\x1b[0m\x1b[31mout\x1b[0m here', 'Timeout here'],
  [String.raw`{"log":"Time\u001b[0mout"}`, 'Timeout'],
  ['TIME\x1b(B\x1b[mOUT', 'timeout'],
])('colour codes inside a word do not hide it: %j', async (line, pattern) => {
  const { search } = await searchable({ 'a.log': `\x1b[32mfine\x1b[0m\n${line}\n` });
  expect((await search({ pattern, ignore_case: pattern === 'timeout' })).matches).toMatchObject([{ line_number: 2 }]);
});
