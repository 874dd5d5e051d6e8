// Text that stands for amounts or times in a spelling that no type takes. It stays text, but as text "9am" comes after
// "10am", so a statement that ranks it gets a question.
import { isIPv4 } from 'node:net';
import { excerpt } from '../../formats/rows/notes.ts';
import { literal } from '../../sql/sql.ts';
import type { Tally } from './classifier.ts';
import { AS_NUMBERS, AS_TEXT, type Conversion, type FieldDoubt } from './conversion.ts';
import { dayWords, extracted, MONTH, replaced, WEEKDAY } from './spellings.ts';

/** The unit in `types` that asks for this conversion. */
export const RANKS = 'ranks';

const SECONDS_IN = { d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };
const FIGURE = String.raw`\d+(?:\.\d+)?`;
const YEAR = String.raw`\b(?:19|20)\d\d\b`;
const DURATION = String.raw`^(?:pt?)?(?:${FIGURE} ?(?:ms|dt?|[hms]) ?)+$`;
/** Spellings whose largest unit is not a figure at their start. */
const OUT_OF_ORDER = new RegExp(
  [
    DURATION,
    String.raw`^\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b`,
    String.raw`^${WEEKDAY}?(?:\d\d?(?:\S{0,2} |-))?${MONTH}(?:\.?$|[-. ]+\d)`,
    String.raw`^(?:[qhwt]|kw)? ?\d\d?(?:[-./ ]+(?:\d\d?|\p{L}+))?[-./ ]+(?:fy ?)?${YEAR}`,
  ].join('|'),
  'iu',
);
/** After other letters, figures are part of a name, such as `item10`. Telephone numbers start with `+`, `(` or 0. */
const STARTS_WITH_FIGURE = /^[^\p{L}\d/+(]*(?:[qw]|kw|wk|week|day|month|fy|v)? ?(?!0\d)\d/iu;
/** `1.10`, `Python 3.10` or `2.0-rc1`, whose dots are no decimal points. */
const VERSION = String.raw`^[a-z][a-z /_-]*\d+\.\d+$|^v\d|\.\d+\.|^\d+\.\d+(?:[-+][a-z].*)?$`;
const IS_VERSION = new RegExp(VERSION, 'i');
export const VERSION_NAME = /(^|_)(version|ver|release|revision|build|section|chapter|clause|wbs)(_number|_no)?$/;
/** Few programs get further, while most prices do. */
const MAX_MINOR_VERSION = 49;
/** Full-width, Arabic, Persian and Devanagari. */
const OTHER_DIGITS = ['０', '٠', '۰', '०']
  .flatMap((zero) => Array.from({ length: 10 }, (_, digit) => String.fromCharCode(zero.charCodeAt(0) + digit)))
  .join('');
const OTHER_DIGIT = new RegExp(`[${OTHER_DIGITS}]`, 'g');

const shapeOf = (value: string): string => value.replace(/\d+(?:[._]\d+)*(?:st|nd|rd|th)?/g, '0');

/** Whether these different values would be in another order as text than as what they stand for. */
export function isMisranked(written: string[]): boolean {
  if (written.length < 2) return false;
  const values = written.map((value) => value.replace(OTHER_DIGIT, (digit) => `${OTHER_DIGITS.indexOf(digit) % 10}`));
  if (values.every((value) => OUT_OF_ORDER.test(value))) return true;
  const leads = values.map(
    (value) => /^(\d+)\P{L}*$/u.exec(isIPv4(value) || /^0\d/.test(value) ? '' : value)?.[1]?.length,
  );
  if (!leads.includes(undefined) && new Set(leads).size > 1) return true;
  // A band such as 65+ need not have the shape of the others.
  const alike = [...Map.groupBy(values, shapeOf).values()].find(({ length }) => length * 2 > values.length) ?? [];
  const widths = new Set(alike.map((value) => value.replace(/\d/g, '0').replace(/\p{L}/gu, '')));
  return (
    widths.size > 1 &&
    alike.every((value) => (STARTS_WITH_FIGURE.test(value) || IS_VERSION.test(value)) && !isIPv4(value))
  );
}

/** The first and last value of each length. */
export function samplesOf(values: Tally[]): string[] {
  return [...new Set(values.flatMap(({ first, example }) => [first, example]))];
}

/**
 * Whether numbers may be versions, of which 1.10 is not 1.1 and comes after 1.9. Programs write decimals to one length
 * or without a last zero, so `1.10` beside `1.2` is a sign, and so is `3.11` just after `3.9`.
 */
export function mayBeVersions(name: string, numbers: Tally[]): boolean {
  const samples = samplesOf(numbers);
  if (!samples.every((value) => /^\d+(\.(0|[1-9]\d*))?$/.test(value))) return false;
  const versions = samples.filter((value) => value.includes('.')).map((value) => value.split('.').map(Number));
  const short = versions.filter(([, minor]) => minor! < 10);
  const long = versions.filter(([, minor]) => minor! >= 10);
  if (VERSION_NAME.test(name)) return new Set(versions.map(([, minor]) => String(minor).length)).size > 1;
  const isSign = ([major, minor]: number[]): boolean =>
    minor! % 10 === 0
      ? short.some(([other]) => other! <= major!) && short.some(([other]) => other! >= major!)
      : short.some(([other, before]) => other === major && minor! - before! <= 3);
  return long.some(isSign) && long.every(([, minor]) => minor! <= MAX_MINOR_VERSION);
}

/** Whether text that starts a column's order may stand for an amount or time. ISO dates, padded codes and hashes do not. */
export function mayBeMisranked(least: string): boolean {
  const patterns = [STARTS_WITH_FIGURE, IS_VERSION, OUT_OF_ORDER, /^\d\d[-/.]/];
  return !/^\d{4}-\d\d-\d\d|.{32}/.test(least) && patterns.some((pattern) => pattern.test(least));
}

/** @param areNumbers They may be decimals too. */
export function rankQuestion(samples: string[], areNumbers = false): FieldDoubt | undefined {
  if (!isMisranked(samples)) return undefined;
  const meaning = 'By year, month and figures: 9 before 10, and version 1.9 before 1.10';
  const choices = [AS_TEXT, { meaning, request: { type: 'NUMBER', unit: RANKS } }, ...(areNumbers ? [AS_NUMBERS] : [])];
  return {
    kind: 'order',
    cause: `holds values such as ${excerpt(samples[0]!)}, which can be ranked in several ways. An expression that parses them can be ranked too`,
    choices: choices.map((choice) => ({ ...choice, needsConsent: true })),
  };
}

function rankOf(written: string): string {
  const text = `translate(lower(${written}), '${OTHER_DIGITS}', '${'0123456789'.repeat(4)}')`;
  const number = (pattern: string, group = 0): string =>
    `coalesce(TRY_CAST(${extracted(text, pattern, group)} AS DOUBLE), 0)`;
  const has = (pattern: string): string => `regexp_matches(${text}, ${literal(pattern)})`;
  const seconds = Object.entries(SECONDS_IN).map(
    ([unit, size]) => `${number(`(${FIGURE}) ?${unit}(?:[^s]|$)`, 1)} * ${size}`,
  );
  const month = `coalesce(month(try_strptime(${extracted(dayWords(text), '[a-z]{3}')}, '%b')), 0)`;
  // The 12 of 12am is the day's first hour.
  const clock = replaced(text, String.raw`^12((?:[:.]\d\d)? ?[ap]\.?m)`, String.raw`0\1`);
  const pattern = `if(${has(VERSION)}, '\\d+', ${literal(FIGURE)})`;
  return `if(${has(DURATION)}, [${seconds.join(' + ')}],
    [${number(String.raw`\D(${YEAR})`, 1)}, ${month}, ${has(String.raw`^[\d:. ]+p\.?m`)}::DOUBLE]
      || regexp_extract_all(${replaced(clock, String.raw`(\d\.\d+)(?:\.0)+$`, String.raw`\1`)}, ${pattern})::DOUBLE[])`;
}

/** Each value as written, after what it is ranked by. */
export function asRanks(fits: Tally[]): Conversion {
  return {
    type: 'STRUCT(rank DOUBLE[], "text" VARCHAR)',
    fits,
    sql: (text) => `CASE WHEN ${text} IS NOT NULL THEN { rank: ${rankOf(text)}, "text": ${text} } END`,
  };
}
