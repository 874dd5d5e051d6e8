// Text that stands for amounts or times in a spelling that no type takes. It stays text, but as text "9am" comes after
// "10am", so a statement that ranks it gets a question.
import { isIPv4 } from 'node:net';
import { excerpt } from '../../formats/rows/notes.ts';
import { literal } from '../../sql/sql.ts';
import type { Tally } from './classifier.ts';
import { AS_NUMBERS, AS_TEXT, type Conversion, type FieldDoubt } from './conversion.ts';
import { isWorded, isWordedSql, secondsOf, unitOf } from './durations.ts';
import { dayWords, extracted, MONTH, replaced, WEEKDAY } from './spellings.ts';

/** The unit in `types` that asks for this conversion. */
export const RANKS = 'ranks';

const FIGURE = String.raw`\d+(?:\.\d+)?`;
const YEAR = String.raw`(?:19|20)\d\d\b`;
/** As the terms of a school follow each other. */
const SEASONS = ['winter', 'spring', 'summer', 'fall|autumn'];
/** A part of a year of two digits, which is its group. */
const SHORT_PERIOD = String.raw`^(?:[qh][1-4]|[1-4][qh]|${SEASONS.join('|')})[ '’-]*(?:fy ?)?(\d\d)$`;
/** Spellings whose largest unit is not a figure at their start. */
const OUT_OF_ORDER = new RegExp(
  [
    String.raw`^\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b`,
    String.raw`^${WEEKDAY}?(?:\d\d?(?:\S{0,2} |-))?${MONTH}(?:\.?$|[-. ]+\d)`,
    String.raw`^\D*\b${MONTH}\.? \d\d?,? ${YEAR}$|^\D*\b\d\d? ${MONTH}\.? ${YEAR}$`,
    String.raw`^(?:[qhwtp]|kw|week|wk)? ?0?\d\d?(?:[-./ ]+(?:\d\d?|\p{L}+))?[-./, ]+(?:fy ?)?${YEAR}`,
    `^(?:[qh][1-4] ?(?:fy)?|[1-4][qh] ?|(?:${SEASONS.join('|')}) )${YEAR}`,
    SHORT_PERIOD,
  ].join('|'),
  'iu',
);
const BELOW = '<|≤|under|below|less than|fewer than|up to';
/** The first or last of some bands, or an interval as pandas writes it. */
const BAND = new RegExp(String.raw`^(?:${BELOW}|>|≥|over|above|more than)=? ?\W?\d|^[([]-?\d[\d.]*, ?\S+[)\]]$`, 'i');
/** `1 1/2`, or Fortran's `9.1D+02`. */
const NO_DECIMAL = /^\d+ \d\d?\/\d\d?\b(?! \p{L}{3})|^-?\d\.\d+D[-+]\d+$/u;
/** The letter after an amount, for each power of 1000. */
const MULTIPLES = ['k', 'm', '[gb]', 't'];
/** After other letters, figures are part of a name, such as `item10`. Telephone numbers start with `+`, `(` or 0. */
const STARTS_WITH_FIGURE =
  /^[^\p{L}\d/+(]*(?:[qw]|kw|wk|week|day|month|fy|v|(?:np\.\w+|tensor|\/Date)\()? ?(?!0\d)\d/iu;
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

const shapeOf = (value: string): string => value.replace(/\d+(?:[._]\d+)*(?:st|nd|rd|th|[kKMB]\b)?/g, '0');

/** Whether these different values would be in another order as text than as what they stand for. */
export function isMisranked(written: string[]): boolean {
  if (written.length < 2) return false;
  const values = written.map((value) => value.replace(OTHER_DIGIT, (digit) => `${OTHER_DIGITS.indexOf(digit) % 10}`));
  if (values.every((value) => OUT_OF_ORDER.test(value) || isWorded(value))) return true;
  if (values.some((value) => BAND.test(value)) && values.filter((value) => /\d/.test(value)).length * 2 > values.length)
    return true;
  if (values.some((value) => NO_DECIMAL.test(value))) return true;
  const units = new Set(
    values.map((value) => /\d\+? (minute|hour|day|week|month|year)/i.exec(value)?.[1]?.toLowerCase()),
  );
  if (units.size > 1 && !units.has(undefined)) return true;
  const leads = values.map(
    (value) => /^(\d+)(\P{L}*$| ?[-–.:)=] )/u.exec(isIPv4(value) || /^0\d/.test(value) ? '' : value)?.[1]?.length,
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

/** As German spreadsheets and SAP write a month: `02.2026` or `002.2026`. */
export const arePeriods = (numbers: string[]): boolean =>
  numbers.every((value) => /^0?[01]?\d\.(19|20)\d\d$/.test(value)) &&
  new Set(numbers.map(Number).map(Math.floor)).size > 1;

/** Whether text that starts a column's order may stand for an amount or time. ISO dates, padded codes and hashes do not. */
export function mayBeMisranked(least: string): boolean {
  const patterns = [STARTS_WITH_FIGURE, IS_VERSION, OUT_OF_ORDER, BAND, /^pt?\d|\d\d[-/.]\d\d?[-/.]\d{4}|^\d\d[-/.]/i];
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
  const group = (pattern: string): string => `TRY_CAST(${extracted(text, pattern, 1)} AS DOUBLE)`;
  const has = (pattern: string): string => `regexp_matches(${text}, ${literal(pattern)})`;
  const placeAmong = (patterns: string[]): string => `list_position([${patterns.map(has).join()}], true)`;
  const year = `coalesce(${group(String.raw`\D(${YEAR})`)}, 2000 + ${group(SHORT_PERIOD)}, 0)`;
  const named = dayWords(extracted(text, String.raw`(?:^|\PL)(${MONTH})(?:\PL|$)`, 1));
  const month = `coalesce(month(try_strptime(${named}, '%b')), ${placeAmong(SEASONS)}, 0)`;
  // The 12 of 12am is the day's first hour, and 1.2.0 is 1.2.
  const figures = [
    [String.raw`^12((?:[:.]\d\d)? ?[ap]\.?m)`, String.raw`0\1`],
    [String.raw`(\d\.\d+)(?:\.0)+$`, String.raw`\1`],
    [String.raw`,(\d{3})\b`, String.raw`\1`],
  ].reduce((sql, [pattern, by]) => replaced(sql, pattern!, by), text);
  const pattern = `if(${has(VERSION)}, '\\d+', ${literal(String.raw`(?:\B-)?${FIGURE}`)})`;
  const power = placeAmong(
    MULTIPLES.map(
      (letter) => String.raw`^\D*(?:[$€£] ?[\d.,]+ ?${letter}n?\b|[\d.,]+ ?${letter}(?:i?b\b|i\b|n? ?[-+–]))`,
    ),
  );
  const amounts = `list_transform(regexp_extract_all(${figures}, ${pattern}),
    lambda figure: figure::DOUBLE * coalesce(1000 ** ${power}, ${unitOf(text)}, 1))`;
  return `if(${isWordedSql(written)}, [${secondsOf(text)}],
    [${year}, ${month}, ${has(String.raw`^[\d:. ]+p\.?m`)}::DOUBLE] || if(${has(`^(?:${BELOW})`)}, [0], []) || ${amounts})`;
}

/** Each value as written, after what it is ranked by. */
export function asRanks(fits: Tally[]): Conversion {
  return {
    type: 'STRUCT(rank DOUBLE[], "text" VARCHAR)',
    fits,
    sql: (text) => `CASE WHEN ${text} IS NOT NULL THEN { rank: ${rankOf(text)}, "text": ${text} } END`,
  };
}
