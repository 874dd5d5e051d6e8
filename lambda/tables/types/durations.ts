// Durations that are written with their units, such as `1m 05s`, `950ms`, `1 hour 5 mins` or `PT2H`, or as a stopwatch has them.
import type { Tally } from './classifier.ts';
import type { Conversion } from './conversion.ts';
import { extracted, matches, trimmed, whole } from './spellings.ts';

const FIGURE = String.raw`\d+(?:\.\d+)?`;
const SECONDS_IN = {
  'w(?:eeks?)?': 604_800,
  'd(?:ays?|t)?': 86_400,
  'h(?:ou)?r?s?': 3600,
  'm(?:in(?:ute)?s?)?': 60,
  's(?:ec(?:ond)?s?)?': 1,
  ms: 1e-3,
  '[µu]s': 1e-6,
};
const WORDED = `(?:pt?)?(?:${FIGURE} ?(?:${Object.keys(SECONDS_IN).join('|')}),? ?)+`;
/** .NET writes days before a dot. With no fraction, 1:30 could be minutes or hours. */
const STOPWATCH = String.raw`(?:\d+\.)?\d+:\d\d:\d\d(?:\.\d+)?|(?:\d+:)?\d+\.\d+|0`;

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
  const isBare = (value: string): boolean => /^\d+\.\d+$/.test(value);
  // A bare number is seconds only on a stopwatch.
  if (values.some(isWorded)) return shapes.size > 1 && !values.some(isBare);
  return marks.length > 0 && values.some((value) => isBare(value) || /^\d+\.\d+:/.test(value));
}

/** @param text In lower case. NULL if it is no duration. */
export function secondsOf(text: string): string {
  const number = (pattern: string): string => `coalesce(TRY_CAST(${extracted(text, pattern, 1)} AS DOUBLE), 0)`;
  const worded = Object.entries(SECONDS_IN).map(
    ([unit, size]) => `${number(`(${FIGURE}) ?(?:${unit})(?:[^a-z]|$)`)} * ${size}`,
  );
  const clock = [
    String.raw`^(\d+)\.\d+:`,
    String.raw`(\d+):\d+:`,
    String.raw`(\d+):[\d.]+$`,
    String.raw`([\d.]+)$`,
  ].map((pattern, at) => `${number(pattern)} * ${[86_400, 3600, 60, 1][at]}`);
  return `CASE WHEN ${matches(text, WORDED)} THEN ${worded.join(' + ')} WHEN ${matches(text, STOPWATCH)} THEN ${clock.join(' + ')} END`;
}

export function asDurations(fits: Tally[]): Conversion {
  return {
    type: 'INTERVAL',
    fits,
    mayBeText: 'holds durations in several units',
    sql: (text) => `to_microseconds(round(1e6 * ${secondsOf(`lower(${trimmed(text)})`)})::BIGINT)`,
  };
}
