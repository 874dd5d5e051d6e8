import { isAscii } from 'node:buffer';
import { quote, ToolError } from '../../core/errors.ts';
import { KB, MB } from '../../core/limits.ts';
import { asSeen, hidingTest, type TextLook, withPlainSigns } from './as-seen.ts';
import { lineEnd } from '../../formats/text/lines.ts';
import { type RegexClock, startRegexClock } from './regex-clock.ts';

/** A longer line is searched in overlapping parts. That is exact for literal text, which can do with smaller ones. */
const MAX_REGEX_LINE = 8 * MB;
const MAX_LITERAL_LINE = MB;
const MIN_REACH = 4 * KB;
const LONGEST_ESCAPE = '\\u0000'.length;

/** The first match in a line, in bytes from the start of the text. */
export interface Hit {
  start: number;
  end: number;
}

export interface Matcher {
  /**
   * @param isCut The text starts in the middle of a line, where `^` must not match.
   * @param following The text after it, in which a wrapped match may end.
   */
  find(text: Buffer, isCut: boolean, following?: Buffer): Hit[];
  /** How many matches one line holds. They do not overlap, and an empty one does not count. */
  count(line: Buffer, isCut: boolean): number;
  /** The longest line that is searched in one piece. */
  maxLine: number;
  /** In a longer line, a match of up to this many bytes is always found. */
  reach: number;
  /** No match can be longer than `reach`. */
  isBounded: boolean;
  /** A match may go on in the next line. It counts for the line that it starts in. */
  isWrapped: boolean;
}

export interface Pattern {
  pattern: string;
  regex: boolean;
  ignoreCase: boolean;
}

function findBytes(needle: Buffer, text: Buffer): Hit[] {
  // indexOf crawls through text that is mostly the needle's first byte. Looking for one byte never does.
  if (!text.includes(needle.at(-1)!)) return [];
  const hits: Hit[] = [];
  for (let start = text.indexOf(needle); start >= 0; start = text.indexOf(needle, lineEnd(text, start).next)) {
    hits.push({ start, end: start + needle.length });
  }
  return hits;
}

/** Text that holds no line end cannot match across one, so all the lines can be searched at once. */
function findAnywhere(expression: RegExp, text: string): Hit[] {
  const hits: Hit[] = [];
  const restOfLine = /[\r\n]|$/g;
  expression.lastIndex = 0;
  for (let match = expression.exec(text); match; match = expression.exec(text)) {
    hits.push({ start: match.index, end: expression.lastIndex });
    restOfLine.lastIndex = expression.lastIndex;
    expression.lastIndex = restOfLine.exec(text)!.index;
  }
  return hits;
}

function findAll(expression: RegExp, text: string): Hit[] {
  expression.lastIndex = 0;
  return Array.from(text.matchAll(expression), ({ index, 0: match }) => ({ start: index, end: index + match.length }));
}

/** Where matching begins in a line. In one that is cut, that is after the first character, where `^` cannot match. */
function startIn(line: string, isCut: boolean): number {
  return isCut ? (line.codePointAt(0)! > 0xffff ? 2 : 1) : 0;
}

function countIn(expression: RegExp, line: string, isCut: boolean): number {
  expression.lastIndex = startIn(line, isCut);
  return line.matchAll(expression).reduce((count, [match]) => count + Number(match !== ''), 0);
}

/** Of hits in any order, the first of each line, cut at the line's end. */
function firstOfEachLine(text: string, hits: Hit[]): Hit[] {
  const restOfLine = /[\r\n]|$/g;
  let end = -1;
  return hits
    .toSorted((a, b) => a.start - b.start)
    .flatMap((hit) => {
      if (hit.start <= end) return [];
      restOfLine.lastIndex = hit.start;
      end = restOfLine.exec(text)!.index;
      return { start: hit.start, end: Math.min(hit.end, end) };
    });
}

/** Each line is tried alone, so that neither `\s` nor a lookaround can see the next. */
function findByLine(expression: RegExp, text: string, isCut: boolean): Hit[] {
  const hits: Hit[] = [];
  const nextOf = (character: string, from: number): number =>
    (text.indexOf(character, from) + 1 || text.length + 1) - 1;
  let lf = -1;
  let cr = -1;
  for (let start = 0; start < text.length; ) {
    if (lf < start) lf = nextOf('\n', start);
    if (cr < start) cr = nextOf('\r', start);
    const end = Math.min(lf, cr);
    const line = text.slice(start, end);
    expression.lastIndex = startIn(line, isCut && start === 0);
    const match = expression.exec(line);
    if (match) hits.push({ start: start + match.index, end: start + expression.lastIndex });
    start = (lf === cr + 1 && lf < text.length ? lf : end) + 1;
  }
  return hits;
}

/** Runs a search of the decoded text, and turns its positions back into bytes. */
function onDecoded(bytes: Buffer, clock: RegexClock, search: (text: string) => Hit[]): Hit[] {
  const isNarrow = isAscii(bytes);
  const text = bytes.toString(isNarrow ? 'latin1' : 'utf8');
  const hits = clock(bytes.length, () => search(text));
  if (isNarrow) return hits;
  let index = 0;
  let offset = 0;
  function offsetOf(position: number): number {
    // Without the "u" flag a match can begin or end between the halves of a character.
    const whole = /[\udc00-\udfff]/.test(text.charAt(position)) ? position - 1 : position;
    offset += Buffer.byteLength(text.slice(index, whole));
    index = whole;
    return offset;
  }
  return hits.map(({ start, end }) => ({ start: offsetOf(start), end: offsetOf(end) }));
}

function toRegExp({ pattern, regex, ignoreCase }: Pattern): RegExp {
  // A leading .* changes nothing about which lines match, but makes the time grow with the square of their length.
  const source = regex ? pattern.replace(/^\^?\.\*\??/, '') : pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  // "u" refuses what every grep takes, such as \- and a lone {. Without it, \p{L} would be the letter p.
  const modes = /\\[pPu]\{/.test(source) ? ['u'] : ['u', ''];
  let reason: string | undefined;
  for (const mode of modes) {
    try {
      const expression = new RegExp(source, `gs${mode}${ignoreCase ? 'i' : ''}`);
      // An expression that is too large fails only when it is first used.
      startRegexClock(Infinity)(0, () => expression.test(''));
      return expression;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      reason = error.message.split(': ').at(-1);
    }
  }
  throw new ToolError(
    'InvalidArgument',
    `pattern ${quote(pattern)} is not a valid regular expression: ${reason}.`,
    "Use JavaScript's syntax, with ignore_case in place of (?i), or leave out regex to search for the text as it is.",
  );
}

/**
 * A line matches as it is stored, or else as a person sees it. Gives the matcher for each look of text.
 *
 * @param deadline When the call ends, in milliseconds since the epoch.
 */
export function createMatcher(given: Pattern, deadline: number): (look: TextLook) => Matcher {
  const { pattern, regex, ignoreCase } = given;
  const plain = regex ? pattern.normalize() : withPlainSigns(pattern) || pattern;
  const forStored = toRegExp(given);
  const forSeen = plain === pattern ? forStored : toRegExp({ ...given, pattern: plain });
  const clock = startRegexClock(deadline);
  const needle = regex || ignoreCase ? undefined : Buffer.from(pattern);
  const mayHide = plain === pattern ? hidingTest(given) : (): boolean => true;
  const findIn = regex ? findByLine : findAnywhere;

  function findSeen(stored: string, isCut: boolean, look: TextLook): Hit[] {
    const hits = asSeen(stored, look, !regex).flatMap(({ text, storedIndex }, index) => {
      if (text === stored && plain === pattern) return [];
      // Joined lines can hold a match for each of the lines that they were.
      const found = index === 0 ? findIn(forSeen, text, isCut) : findAll(forSeen, text);
      return found.map(({ start, end }) => ({ start: storedIndex(start), end: storedIndex(end) }));
    });
    const asStored = findIn(forStored, stored, isCut);
    return hits.length === 0 ? asStored : firstOfEachLine(stored, asStored.concat(hits));
  }

  function find(bytes: Buffer, isCut: boolean, look: TextLook): Hit[] {
    if (look.isWrapped || mayHide(bytes, look)) return onDecoded(bytes, clock, (text) => findSeen(text, isCut, look));
    return needle ? findBytes(needle, bytes) : onDecoded(bytes, clock, (text) => findIn(forStored, text, isCut));
  }

  function count(bytes: Buffer, isCut: boolean, look: TextLook): number {
    const line = bytes.toString();
    function inBoth(): number {
      const asStored = countIn(forStored, line, isCut && regex);
      if (!mayHide(bytes, look)) return asStored;
      const readings = asSeen(line, { ...look, isWrapped: false }, !regex);
      return Math.max(asStored, ...readings.map(({ text }) => countIn(forSeen, text, isCut && regex)));
    }
    // Literal text cannot run away, and the clock costs more than a short line does.
    return regex ? clock(bytes.length, inBoth) : inBoth();
  }

  return ({ isWrapped: hasWraps, markup }) => {
    // A regular expression such as a.*b would match across a whole paragraph.
    const isWrapped = hasWraps && !regex;
    const look = { isWrapped, markup };
    return {
      find(bytes, isCut, following) {
        if (!following) return find(bytes, isCut, look);
        const hits = find(Buffer.concat([bytes, following.subarray(0, MIN_REACH)]), isCut, look);
        return hits.filter(({ start }) => start < bytes.length);
      },
      count: (bytes, isCut) => count(bytes, isCut, look),
      maxLine: regex ? MAX_REGEX_LINE : MAX_LITERAL_LINE,
      reach: MIN_REACH + LONGEST_ESCAPE * Buffer.byteLength(pattern),
      isBounded: !regex,
      isWrapped,
    };
  };
}
