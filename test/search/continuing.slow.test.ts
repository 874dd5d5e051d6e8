import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { decodeToken } from '../pure/listing/made-up-bucket.ts';
import { startProxy } from '../support/proxy.ts';
import { embedded } from '../support/stores.ts';
import { joined, lines, places, searchable, withBodies } from './searcher.ts';

const KB = 1024;
const proxy = await startProxy(embedded);
afterAll(proxy.close);

/** What `grep -n -C` finds in whole texts. */
function grep(texts, expression, context) {
  return Object.entries(texts).flatMap(([key, text]) => {
    const all = text === '' ? [] : text.replace(/(\r\n|\r|\n)$/, '').split(/\r\n|\r|\n/);
    const countIn = (line) => line.match(new RegExp(expression, `g${expression.flags}`)).length;
    const describeLine = (line, index) => ({
      key,
      line_number: index + 1,
      line,
      ...(countIn(line) > 1 && { match_count: countIn(line) }),
      before: all.slice(Math.max(0, index - context), index),
      after: all.slice(index + 1, index + 1 + context),
    });
    return all.flatMap((line, index) => (expression.test(line) ? [describeLine(line, index)] : []));
  });
}

test('for any texts, chunks, rules and cut-offs, the pages join to a plain grep', async () => {
  const word = fc.constantFrom('ab', 'AB', 'a', 'b', 'é', '😀', ' ', '\n', '\n', '\r', '\r\n');
  const text = fc.array(word, { maxLength: 120, size: 'max' }).map((words) => words.join(''));
  const stored = {
    plain: (content) => content,
    gzip: (content) => gzipSync(content),
    wide: (content) => Buffer.from(`\ufeff${content}`, 'utf16le'),
  };
  const cases = fc.record({
    objects: fc.array(fc.tuple(text, fc.constantFrom(...Object.keys(stored))), { minLength: 1, maxLength: 4 }),
    hidden: fc.nat(6),
    chunkSize: fc.integer({ min: 1, max: 40 }),
    query: fc.constantFrom(
      [{ pattern: 'ab' }, /ab/],
      [{ pattern: 'BÉ', ignore_case: true }, /bé/i],
      [{ pattern: '^a|😀$|^$', regex: true }, /^a|😀$|^$/u],
    ),
    context: fc.nat(3),
    maxMatches: fc.integer({ min: 1, max: 12 }),
    maxScanSize: fc.constantFrom(30, 100, 300, KB * KB),
    maxReplySize: fc.constantFrom(KB, 32 * KB),
  });

  async function check({ objects, hidden, chunkSize, query: [args, expression], context, maxMatches, ...limits }) {
    async function* inChunks({ body }) {
      for await (const chunk of body)
        for (let at = 0; at < chunk.length; at += chunkSize) yield chunk.subarray(at, at + chunkSize);
    }
    const rules = [
      { bucket: '*', allow: ['read'] },
      { bucket: '*', prefix: `key${hidden}`, deny: ['read'] },
    ];
    const contents = objects.map(([content, form], index) => [`key${index}`, stored[form](content)]);
    const connections = [withBodies(embedded, inChunks)];
    const { pages } = await searchable(Object.fromEntries(contents), { connections, rules, limits });
    const found = await pages({ ...args, context_lines: context, max_matches: maxMatches });
    connections[0].close();

    const isVisible = ([key]) => key !== `key${hidden}`;
    const texts = Object.fromEntries(objects.map(([content], index) => [`key${index}`, content]).filter(isVisible));
    expect(joined(found)).toEqual({
      matches: grep(texts, expression, context),
      skipped: [],
      objects_scanned: Object.keys(texts).length,
      bytes_scanned: contents.filter(isVisible).reduce((sum, [, content]) => sum + Buffer.byteLength(content), 0),
    });
    expect(found.map((page) => decodeToken(page.next_continuation_token)).join()).not.toContain(`key${hidden}`);
  }
  await fc.assert(fc.asyncProperty(cases, check), { seed: 5, numRuns: 60 });
}, 120_000);

test.each([1, 7, 13])('chunks of %i bytes after the first megabyte change nothing', async (size) => {
  const text = `${'x'.repeat(KB * KB - 3)}\r\n${lines(40, (n) => `${n % 3 ? 'é😀' : 'needle'}\r${n}\r`)}`;
  async function* inChunks({ body, offset }) {
    for await (const chunk of body) {
      const step = offset === 0 ? chunk.length : size;
      for (let at = 0; at < chunk.length; at += step) yield chunk.subarray(at, at + step);
    }
  }
  const { pages } = await searchable({ a: text }, { connections: [withBodies(embedded, inChunks)] });
  const { matches } = joined(await pages({ pattern: 'needle', context_lines: 2, max_matches: 5 }));
  expect(matches).toEqual(grep({ a: text }, /needle/, 2));
});

describe('the scan limit', () => {
  const limits = { maxScanSize: 64 * KB };
  const text = lines(20_000, (n) => (n % 1999 ? `Zeile ${n} in Köln` : `Treffer für ${n}`));

  test.each([
    ['UTF-8', Buffer.from(text)],
    ['Latin-1', Buffer.from(text, 'latin1')],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('%s text is resumed with ranges, and no call fetches more', async (_, bytes) => {
    const { pages } = await searchable({ a: bytes }, { via: proxy, limits });
    const { result, requests } = await proxy.during(() => pages({ pattern: 'für', context_lines: 2 }));
    expect(joined(result)).toMatchObject({ matches: grep({ a: text }, /für/, 2), bytes_scanned: bytes.length });
    const sizes = requests.filter(({ headers }) => headers.range).map((request) => request.bytes);
    expect(sizes).toHaveLength(result.length);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(limits.maxScanSize);
  });

  test.each([0, 1])('a line longer than the limit is resumed in its middle, with %i context lines', async (context) => {
    const filler = 'x'.repeat(200 * KB);
    const { pages } = await searchable({ a: `one\n${filler}needle${filler}needle${filler}\nneedle\n` }, { limits });
    const found = joined(await pages({ pattern: 'needle', context_lines: context }));
    expect([places(found), found.skipped]).toEqual([['a:2', 'a:3'], []]);
  });

  test('a compressed object waits for a call that has room for it, or is skipped when none would', async () => {
    const packed = (count) => gzipSync(lines(count), { level: 0 });
    const { pages } = await searchable({ a: packed(4000), b: packed(4000), c: packed(9000), d: 'line 7' }, { limits });
    const found = joined(await pages({ pattern: '^line 7$', regex: true }));
    expect(places(found)).toEqual(['a:7', 'b:7', 'd:1']);
    expect(found.skipped).toEqual([{ key: 'c', reason: expect.stringMatching(/^EntityTooLarge: .* 64 KB/) }]);
  });
});

describe('when time runs out', () => {
  const text = lines(200_000);

  /** Sends this many bytes of each object, and then nothing. */
  function stallingAfter(allowance) {
    async function* stall({ body, offset }, { signal }) {
      if (offset >= allowance()) await once(signal, 'abort').then(() => signal.throwIfAborted());
      yield* body;
    }
    return { connections: [withBodies(embedded, stall)], limits: { callTimeout: 2000 } };
  }

  test('plain text goes on where it stalled; a call that gets nowhere says so, and can be tried again', async () => {
    let allowance = KB;
    const { search, fails } = await searchable(
      { a: text },
      stallingAfter(() => allowance),
    );
    const args = { pattern: '0000$', regex: true, context_lines: 1 };
    const first = await search(args);
    const again = { ...args, continuation_token: first.next_continuation_token };
    await fails('Timeout', again);
    allowance = Infinity;
    expect(joined([first, await search(again)]).matches).toEqual(grep({ a: text }, /0000$/, 1));
  });

  test('an object that was not even opened gets a call of its own before it is skipped', async () => {
    const { search } = await searchable({ a: 'line' }, { via: proxy, limits: { callTimeout: 2000 } });
    const stallsGets = ({ headers }) => headers.range !== undefined;
    const { result: first } = await proxy.during(() => search({ pattern: 'line' }), stallsGets);
    expect(first).toMatchObject({ matches: [], skipped: [], is_truncated: true });
    const again = () => search({ pattern: 'line', continuation_token: first.next_continuation_token });
    expect((await proxy.during(again, stallsGets)).result.skipped).toMatchObject([{ key: 'a' }]);
    expect(await again()).toMatchObject({ matches: [{ key: 'a' }], objects_scanned: 1, is_truncated: false });
  });

  test('a compressed object that no call gets further in is skipped, with the line', async () => {
    const { pages } = await searchable(
      { a: gzipSync(text, { level: 0 }), b: 'line 5' },
      stallingAfter(() => KB),
    );
    const found = joined(await pages({ pattern: '^line 5$', regex: true }));
    expect(places(found)).toEqual(['a:5', 'b:1']);
    expect(found.skipped).toEqual([{ key: 'a', reason: expect.stringMatching(/^Timeout: .* from line \d{5,6} on/) }]);
  });
});

test.each([
  ['plain', String],
  ['compressed', gzipSync],
])('a %s object that is replaced between calls is named, and the search goes on', async (_, stored) => {
  const { bucket, search } = await searchable({ a: stored(lines(9)), b: 'line' });
  const { next_continuation_token } = await search({ pattern: 'line', max_matches: 2 });
  await bucket.put('a', stored(`new\n${lines(9)}`));
  const rest = await search({ pattern: 'line', continuation_token: next_continuation_token });
  expect(places(rest)).toEqual(['b:1']);
  expect(rest.skipped).toEqual([{ key: 'a', reason: expect.stringMatching(/replaced.* from line 3 on/) }]);
});

test('a token is good only for the same search', async () => {
  const { search, fails } = await searchable({ a: lines(3) });
  const { next_continuation_token } = await search({ pattern: 'line', max_matches: 1 });
  await fails('InvalidArgument', { pattern: 'other', continuation_token: next_continuation_token });
});

describe('the reply limit', () => {
  test('cuts pages of long matches, and shortens the lines of a match that fits no page', async () => {
    const text = lines(30, (n) => `${'\u0001"'.repeat(100)} hit ${n} ${'é'.repeat(300)}`);
    const { pages } = await searchable({ a: text }, { limits: { maxReplySize: 2 * KB } });
    const { matches } = joined(await pages({ pattern: 'hit', context_lines: 3 }));
    expect(matches.map(({ line }) => /hit (\d+)/.exec(line)[1]).join('\n')).toBe(lines(30, String).trim());
    expect(matches[9].after).toHaveLength(3);
  });

  test('cuts pages of skipped objects', async () => {
    const keys = Array.from({ length: 60 }, (_, index) => `${100 + index}.bin`);
    const objects = Object.fromEntries(keys.map((key) => [key, Buffer.from([0, 1, 2, 255])]));
    const { pages } = await searchable(objects, { limits: { maxReplySize: KB } });
    expect(joined(await pages({ pattern: 'x' })).skipped.map(({ key }) => key)).toEqual(keys);
  });
});
