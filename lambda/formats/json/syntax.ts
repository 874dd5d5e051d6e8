// Steps over JSON without building it. JSON.parse would round long numbers, and needs a whole value as one string.
// Each function takes the index of a token's first byte and gives that of the byte after it. The bytes end with a
// zero, which no token holds, so no loop has to look for their end.
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  LF,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from '../bytes/ascii.ts';

export const MAX_DEPTH = 128;

/** `at` is the first byte that cannot be right. At the closing zero, more input may put it right. */
export class Malformed extends Error {
  readonly at: number;
  constructor(reason: string, at: number) {
    super(reason);
    this.at = at;
  }
}

export class TooDeep extends Error {}

/** The buffers in which half of a surrogate pair was overwritten with U+FFFD. JSON allows one, and DuckDB does not. */
export const repaired = new WeakSet<Buffer>();

export function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  let byte = bytes[at]!;
  while (byte <= SPACE && (byte === SPACE || byte === LF || byte === CR || byte === TAB)) byte = bytes[++at]!;
  return at;
}

/** Also steps over the space on both sides. */
export function skipColon(bytes: Buffer, start: number): number {
  const at = skipSpace(bytes, start);
  if (bytes[at] !== COLON) throw new Malformed('a colon is missing', at);
  return skipSpace(bytes, at + 1);
}

/** Steps to the next member or element, or to the closing mark. A comma before that mark is let pass. */
export function skipComma(bytes: Buffer, start: number, closing: number): number {
  const at = skipSpace(bytes, start);
  if (bytes[at] === COMMA) return skipSpace(bytes, at + 1);
  if (bytes[at] === closing) return at;
  throw new Malformed(`a comma or "${String.fromCharCode(closing)}" is missing`, at);
}

function codeUnit(bytes: Buffer, start: number): number {
  let unit = 0;
  for (let at = start; at < start + 4; at++) {
    const digit = Number.parseInt(String.fromCharCode(bytes[at]!), 16);
    if (Number.isNaN(digit)) throw new Malformed('\\u needs four hexadecimal digits', at);
    unit = unit * 16 + digit;
  }
  return unit;
}

/** The top six bits of the two halves of a surrogate pair. */
const HIGH_HALF = 0x36;
const LOW_HALF = 0x37;

function skipEscape(bytes: Buffer, at: number): number {
  if (bytes[at + 1] !== 0x75) {
    if ('"\\/bfnrt'.includes(String.fromCharCode(bytes[at + 1]!))) return at + 2;
    throw new Malformed('a backslash escapes nothing', at + 1);
  }
  const half = codeUnit(bytes, at + 2) >> 10;
  if (half !== HIGH_HALF && half !== LOW_HALF) return at + 6;
  if (half === HIGH_HALF) {
    const next = bytes[at + 6] === BACKSLASH ? at + 7 : at + 6;
    if (next === bytes.length - 1) throw new Malformed('it ends', next);
    if (next === at + 7 && bytes[next] === 0x75 && codeUnit(bytes, at + 8) >> 10 === LOW_HALF) return at + 12;
  }
  bytes.write('fffd', at + 2);
  repaired.add(bytes);
  return at + 6;
}

export function skipString(bytes: Buffer, start: number): number {
  if (bytes[start] !== QUOTE) throw new Malformed('a key in double quotes is missing', start);
  for (let at = start + 1; ; ) {
    const byte = bytes[at]!;
    if (byte > QUOTE && byte !== BACKSLASH) at++;
    else if (byte === QUOTE) return at + 1;
    else if (byte === BACKSLASH) at = skipEscape(bytes, at);
    else if (byte >= SPACE) at++;
    else throw new Malformed('a string has a line break or control character', at);
  }
}

/** The text of a string that has been stepped over. */
export function stringAt(bytes: Buffer, start: number, end: number): string {
  const inner = bytes.toString('utf8', start + 1, end - 1);
  return inner.includes('\\') ? JSON.parse(`"${inner}"`) : inner;
}

function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  while ((bytes[at]! - ZERO) >>> 0 < 10) at++;
  if (at === start) throw new Malformed('a digit is missing', at);
  return at;
}

/** Python and JavaScript write the last three, in any case, for numbers that JSON has no word for. */
const WORDS = ['true', 'false', 'null', 'nan', 'infinity', 'inf'];

function skipWord(bytes: Buffer, start: number, isSigned: boolean): number {
  let reached = start;
  for (let index = isSigned ? 3 : 0; index < WORDS.length; index++) {
    const word = WORDS[index]!;
    const anyCase = index < 3 ? 0 : 0x20;
    let length = 0;
    while (length < word.length && (bytes[start + length]! | anyCase) === word.charCodeAt(length)) length++;
    if (length === word.length && start + length >= reached) return start + length;
    reached = Math.max(reached, start + length);
  }
  throw new Malformed('a value is missing', reached);
}

/** A number, `true`, `false` or `null`. */
function skipLiteral(bytes: Buffer, start: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if ((bytes[first]! - ZERO) >>> 0 >= 10) return skipWord(bytes, first, first > start);
  let at = skipDigits(bytes, first);
  if (bytes[first] === ZERO && at > first + 1) throw new Malformed('a number has a leading zero', first);
  if (bytes[at] === POINT) at = skipDigits(bytes, at + 1);
  if ((bytes[at]! | 0x20) !== 0x65) return at;
  return skipDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

export function isNull(bytes: Buffer, at: number): boolean {
  return bytes[at] === 0x6e && bytes[at + 1] === 0x75;
}

export function skipValue(bytes: Buffer, start: number, depth = 0): number {
  const first = bytes[start];
  if (first === QUOTE) return skipString(bytes, start);
  if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return skipLiteral(bytes, start);
  if (depth > MAX_DEPTH) throw new TooDeep();
  const closing = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
  let at = skipSpace(bytes, start + 1);
  while (bytes[at] !== closing) {
    if (first === OPEN_BRACE) at = skipColon(bytes, skipString(bytes, at));
    at = skipComma(bytes, skipValue(bytes, at, depth + 1), closing);
  }
  return at + 1;
}

/** Nothing if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
