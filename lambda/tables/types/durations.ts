// Durations that are written with their units, such as `1m 05s`, `950ms`, `1 hour 5 mins` or `PT2H`, or as a stopwatch has them.
import type { Tally } from './classifier.ts';
import type { Conversion } from './conversion.ts';
import { extracted, matches, replaced, trimmed, whole } from './spellings.ts';

const FIGURE = String.raw`\d+(?:\.\d+)?`;
/** Months and years have no one length, and are only ranked. */
const CALENDAR = { 'y(?:ea)?r?s?': 31_557_600, 'mo(?:n(?:th)?)?s?': 2_629_800 };
const SECONDS_IN = {
  ...CALENDAR,
  'w(?:eeks?)?': 604_800,
  'd(?:ays?|t)?': 86_400,
  'h(?:ou)?r?s?': 3600,
  'm(?:in(?:ute)?s?)?': 60,
  's(?:ec(?:ond)?s?)?': 1,
  ms: 1e-3,
  '[µu]s': 1e-6,
};
const WORDED = `(?:pt?)?(?:${FIGURE} ?(?:${Object.keys(SECONDS_IN).join('|')}),? ?)+(?:ago)?`;
/** .NET writes days before a dot, and Slurm before a hyphen. With no fraction, 1:30 could be minutes or hours. */
const STOPWATCH = String.raw`(?:\d+[.-])?\d+:\d\d:\d\d(?:\.\d+)?|(?:\d+:)?\d+\.\d+|0`;

/** With a capital, `5M` is millions, `2W` watts and `3D` a flat. */
const NO_DURATION = String.raw`[\d.]+ ?[A-Z]`;

export const isWorded = (value: string): boolean =>
  whole(WORDED).test(value.toLowerCase()) && !whole(NO_DURATION).test(value);

export const isWordedSql = (text: string): string =>
  `${matches(`lower(${text})`, WORDED)} AND NOT ${matches(text, NO_DURATION)}`;

/** Whether these values are durations that no one unit or clock has. */
export function areMixedDurations(values: string[]): boolean {
  const marks = values.flatMap((value) => value.match(/[a-zµ]+|:.*:|:/gi) ?? []);
  const shapes = new Set(marks.map((mark) => mark.toLowerCase().replace(/\d|(?<=..)s$/g, '')));
  if (!values.every((value) => isWorded(value) || whole(STOPWATCH).test(value))) return false;
  const has = (pattern: RegExp): boolean => values.some((value) => pattern.test(value));
  // Beside weeks and days, m may be months.
  if (has(/\d ?(y|mo)|^p[^t]*m|ago/i) || (has(/^\d+ ?m$/) && has(/\d ?[wd]/) && !has(/\d ?[hs]/))) return false;
  const bare = /^\d+\.\d+$/;
  // A bare number is seconds only on a stopwatch.
  if (values.some(isWorded)) return shapes.size > 1 && !has(bare);
  return has(bare) ? has(/:\d+\.\d/) : has(/^\d+[.-]\d+:/);
}

/** @param written In lower case. NULL if it is no duration. */
export function secondsOf(written: string): string {
  // Before its T, the M of ISO 8601 is months.
  const text = replaced(written, String.raw`^(p[^t]*\d)m`, String.raw`\1mo`);
  const number = (pattern: string): string => `coalesce(TRY_CAST(${extracted(text, pattern, 1)} AS DOUBLE), 0)`;
  const worded = Object.entries(SECONDS_IN).map(
    ([unit, size]) => `${number(`(${FIGURE}) ?(?:${unit})(?:[^a-z]|$)`)} * ${size}`,
  );
  const clock = [
    String.raw`^(\d+)[.-]\d+:`,
    String.raw`(\d+):\d+:`,
    String.raw`(\d+):[\d.]+$`,
    String.raw`([\d.]+)$`,
  ].map((pattern, at) => `${number(pattern)} * ${[86_400, 3600, 60, 1][at]}`);
  return `CASE WHEN ${matches(text, WORDED)} THEN (${worded.join(' + ')}) * if(suffix(${text}, 'ago'), -1, 1) WHEN ${matches(text, STOPWATCH)} THEN ${clock.join(' + ')} END`;
}

/** The seconds of the unit that a text names in a word, as `6-12 months` does, or NULL. */
export function unitOf(text: string): string {
  const cases = Object.entries(SECONDS_IN).map(([unit, size]) => `WHEN ${matches('word', unit)} THEN ${size}`);
  return `list_transform([${extracted(text, String.raw`\d\+? ([a-z]{3,})`, 1)}], lambda word: CASE ${cases.join(' ')} END)[1]`;
}

export function asDurations(fits: Tally[]): Conversion {
  return {
    type: 'INTERVAL',
    fits,
    mayBeText: 'holds durations in several units',
    sql: (text) => `to_microseconds(round(1e6 * ${secondsOf(`lower(${trimmed(text)})`)})::BIGINT)`,
  };
}
