// Stored text as a person sees it: without the escapes of JSON and URLs, and colour codes, and with plain signs for typographic ones.
import { isAscii } from 'node:buffer';
import { lazy } from '../../core/lazy.ts';
import { largestThatFits } from '../../core/reply.ts';
import { BACKSLASH, ESCAPE } from '../../formats/bytes/ascii.ts';
import type { Pattern } from './matcher.ts';

interface SeenText {
  text: string;
  /** Where a character of it is in the stored text. */
  storedIndex: (index: number) => number;
}

/** How a text is laid out, as far as that changes what a person sees of it. */
export interface TextLook {
  /** A phrase may go on in the next line, in the table's next row, or on the next page. */
  isWrapped: boolean;
  /** What is seen as something else, such as `&amp;` in HTML or `""` in CSV, and a `sign` of it that is quick to find. */
  markup?: { sign: string; pattern: RegExp; seen: (stored: string) => string } | undefined;
}

type TextRange = [start: number, end: number];

/** A phrase that goes on in the next page is found up to this many characters from the break. */
const PAGE_REACH = 200;
/** So many lines at the foot of a page, and at its head, may be a footer, a note or a header. */
const MARGIN_LINES = 4;
const MAX_WORDS_TESTED = 8;
/** JSON inside a JSON string has its backslashes doubled. */
const JSON_ESCAPE = /\\{1,2}u([\da-fA-F]{4})|\\(?:\\\\|\\(?=\/))?(["'/])|\\([\\nrt])/g;
/** S3's access logs encode a key twice over, and web servers write other bytes as `\xC3`. */
const URL_ESCAPES = /(?:(?:%(?:25)?|\\x)[\da-f]{2})+/gi;
/** A URL's query has `+` for a space, and so has the key in an event of S3. */
const PLUS = /\+(?<=(?:[?&][^\s"=]{1,40}=|"key": ?")[^\s"&]{1,200})/g;
const AFTER_ESCAPE = String.raw`(?:\[[\d;:?]*[A-Za-z]|\(B)`;
const COLOUR_CODE = new RegExp(`\x1b${AFTER_ESCAPE}`, 'g');
/** Any number of them, also inside a JSON string. */
const COLOUR_CODES = String.raw`(?:(?:\x1b|\\{1,2}u001[bB])${AFTER_ESCAPE})*`;
/** A letter with accents after it, as macOS writes é, or any other character that Unicode may compose. */
const COMPOSABLE = /[^\r\n][\p{M}\u1160-\u11ff]+|[^\0-\u0373]/gu;
const PLAIN_SIGNS = new Map(
  Object.entries({
    "'": '‘’‚‛ʼ′',
    '"': '“”„‟«»″',
    '-': '‐‑‒–—−',
    ' ': '\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000',
    '': '\u00ad\u200b\u2060\ufeff',
    '...': '…',
    ff: 'ﬀ',
    fi: 'ﬁ',
    fl: 'ﬂ',
    ffi: 'ﬃ',
    ffl: 'ﬄ',
  }).flatMap(([plain, signs]) => signs.split('').map((sign) => [sign, plain] as const)),
);
const TYPOGRAPHIC = new RegExp(`[${[...PLAIN_SIGNS.keys()].join('')}]`, 'g');
/** The signs that can stand inside a word: those that are not seen, and the first bytes of the ligatures. */
const WORD_BREAKERS = ['c2ad', 'e2808b', 'e281a0', 'efbbbf', 'efac'].map((hex) => Buffer.from(hex, 'hex'));
/** A line end inside a paragraph, with a hyphen before it and the quote marks of mail after it, spaces that pad, or the bars between cells. */
const WRAP = /([-‐\u00ad]?)[ \t]{0,80}(?:\r\n|\n|\r(?!\n))[ \t>]{0,200}(?=[^\s>])|(?: {1,2}\|){1,99} |[ \t]{2,}/g;

/** @param replace Without it, the matches are removed. */
function replaced(before: SeenText, pattern: RegExp, replace?: (...match: string[]) => string): SeenText {
  const text = replace ? before.text.replace(pattern, replace) : before.text.replace(pattern, '');
  if (text === before.text) return before;
  // Most text has no match, and so needs no way back.
  const changes = lazy(() => {
    let shift = 0;
    return Array.from(before.text.matchAll(pattern), (match) => {
      const start = match.index - shift;
      const { length } = replace?.(...match) ?? '';
      shift += match[0].length - length;
      return { start, end: start + length, from: match.index, shift };
    });
  });
  function storedIndex(index: number): number {
    const all = changes();
    const last = all[largestThatFits(all.length, (count) => count === 0 || all[count - 1]!.start <= index) - 1];
    return before.storedIndex(!last ? index : index < last.end ? last.from : index + last.shift);
  }
  return { text, storedIndex };
}

/** The lines stay as they are, so an escaped line end becomes a space. */
function unescaped(_: string, code?: string, sign?: string, letter?: string): string {
  const character = code ? String.fromCharCode(Number.parseInt(code, 16)) : (sign ?? JSON.parse(`"\\${letter}"`));
  return character === '\n' || character === '\r' ? ' ' : character;
}

function urlDecoded(escapes: string, encoding: BufferEncoding): string {
  const hex = escapes.replace(/%25(?=[\da-f]{2})|%|\\x/gi, '');
  return Buffer.from(hex, 'hex')
    .toString(encoding)
    .replace(/[\r\n]/g, ' ');
}

/** The other texts that a URL may stand for: `+` may be a space, and Python writes é as one byte. */
function urlReadings(seen: SeenText): SeenText[] {
  const all = [...new Set([seen, replaced(seen, PLUS, () => ' ')])].flatMap((one) =>
    (['utf8', 'latin1'] as const).map((encoding) =>
      replaced(one, URL_ESCAPES, (escapes) => urlDecoded(escapes, encoding)),
    ),
  );
  return all.filter((one, at) => one !== seen && all.findIndex(({ text }) => text === one.text) === at);
}

/** What a literal pattern is compared as. */
export function withPlainSigns(text: string): string {
  return text.normalize().replace(TYPOGRAPHIC, (sign) => PLAIN_SIGNS.get(sign)!);
}

/** For each column of each table, the cells that have words. */
function columnsIn(text: string): TextRange[][] {
  return [...text.matchAll(/(?:^\| .*\n){2,}/gm)].flatMap((table) => {
    const columns: TextRange[][] = [];
    let column = 0;
    for (const { 0: cell, 1: words = '', index } of table[0].matchAll(/\| (.*?) (?=\|)|\n/g)) {
      const start = table.index + index + 2;
      if (/\p{L}/u.test(words)) (columns[column] ??= []).push([start, start + words.length]);
      column = cell === '\n' ? 0 : column + 1;
    }
    return columns.filter(({ length }) => length > 1);
  });
}

/** Each line that may end a page's body, with each that may start the next one's. */
function pageBreakIn(text: string): TextRange[][] {
  const mark = /\n--- Page \d+ ---\n/.exec(text);
  if (!mark) return [];
  const ends = [mark.index];
  const starts = [mark.index + mark[0].length];
  while (ends.length <= MARGIN_LINES) {
    ends.push(Math.max(0, text.lastIndexOf('\n', ends.at(-1)! - 1)));
    starts.push(text.indexOf('\n', starts.at(-1)) + 1 || text.length);
  }
  const heads = starts.map((start): TextRange => [start, start + PAGE_REACH]);
  return ends.flatMap((end) => heads.map((head): TextRange[] => [[Math.max(0, end - PAGE_REACH), end], head]));
}

/** The text, and after it the passages that are read on from one another without standing together. */
function withPassages(before: SeenText): SeenText {
  const passages: TextRange[][] = [[[0, before.text.length]], ...columnsIn(before.text), ...pageBreakIn(before.text)];
  const moved: { at: number; from: number }[] = [];
  let text = '';
  for (const passage of passages) {
    for (const [start, end] of passage) {
      moved.push({ at: text.length, from: start });
      text += `${before.text.slice(start, end)}\n`;
    }
    text += '\n';
  }
  function storedIndex(index: number): number {
    const { at, from } = moved[largestThatFits(moved.length - 1, (place) => moved[place]!.at <= index)]!;
    return before.storedIndex(Math.min(from + index - at, before.text.length));
  }
  return { text, storedIndex };
}

/**
 * The ways in which a text may be read besides as it is stored. A hyphen at a line's end may or may not belong to the word.
 */
export function asSeen(stored: string, { isWrapped, markup }: TextLook, isLiteral = false): SeenText[] {
  const asStored: SeenText = { text: stored, storedIndex: (index) => index };
  let seen = stored.includes('\\') ? replaced(asStored, JSON_ESCAPE, unescaped) : asStored;
  seen = replaced(seen, COLOUR_CODE);
  if (markup) seen = replaced(seen, markup.pattern, markup.seen);
  if (seen.text !== seen.text.normalize()) seen = replaced(seen, COMPOSABLE, (letters) => letters.normalize());
  const joins = [
    (hyphen?: string) => (hyphen ? '' : ' '),
    (hyphen?: string) => hyphen || ' ',
    (hyphen = '') => `${hyphen} `,
  ];
  const passages = isWrapped && withPassages(seen);
  const joined = passages ? joins.map((join) => replaced(passages, WRAP, (_, hyphen) => join(hyphen))) : [];
  const inUrls = isLiteral && /[%+]|\\x/.test(stored) ? urlReadings(seen) : [];
  return [seen, ...inUrls, ...joined].map((one) => replaced(one, TYPOGRAPHIC, (sign) => PLAIN_SIGNS.get(sign)!));
}

/** Gives a quick test of bytes for what could hide a match, so that ordinary logs are never decoded. */
export function hidingTest({ pattern, regex, ignoreCase }: Pattern): (bytes: Buffer, look: TextLook) => boolean {
  const isOneWord = /^[a-z\d]+$/i.test(pattern);
  // Only colour codes can part the letters of a word that has no escaped letter and no unseen sign in it.
  const words = [...new Set(pattern.match(/[a-z\d]{1,16}/gi))]
    .slice(0, MAX_WORDS_TESTED)
    .map((word) => new RegExp(word.split('').join(COLOUR_CODES), ignoreCase ? 'i' : ''));
  return (bytes, { markup }) => {
    const text = lazy(() => bytes.toString('latin1'));
    const isNarrow = isAscii(bytes);
    const hasEscapes = bytes.includes(BACKSLASH);
    const hasCodes = bytes.includes(ESCAPE) || (markup !== undefined && bytes.includes(markup.sign));
    if (regex) return hasCodes || hasEscapes || !isNarrow;
    if (!isNarrow && WORD_BREAKERS.some((sign) => bytes.includes(sign))) return true;
    const hasAsciiEscapes = hasEscapes && bytes.includes('\\u00');
    if (hasAsciiEscapes && /\\u00(3\d|[4-7])/.test(text())) return true;
    const hasUrlEscapes = (): boolean => bytes.includes('%') || (pattern.includes(' ') && bytes.includes('+'));
    const mayDiffer = hasCodes || hasAsciiEscapes || (!isOneWord && (hasEscapes || !isNarrow || hasUrlEscapes()));
    return mayDiffer && words.every((word) => word.test(text()));
  };
}
