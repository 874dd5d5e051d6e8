// Dates in a spelling that only a date_format reads: amid words, after their time, or with nothing between their parts.
import { excerpt } from '../../formats/rows/notes.ts';
import { AS_NUMBERS, AS_TEXT, type FieldDoubt } from './conversion.ts';

const DAY = /(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(?:19|20)\d\d(?![\d.])|^(\d\d)(\d\d)(?:19|20)\d\d$/;
const YEAR_FIRST = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])$/;
const ORDERS = { 'Day first': ['%d', '%m'], 'Month first': ['%m', '%d'] } as const;
const MOST = { '%d': 31, '%m': 12 };

function formatOf(value: string, order: (typeof ORDERS)[keyof typeof ORDERS]): string | undefined {
  const [day, first, mark = '', second, ...unmarked] = DAY.exec(value) ?? [];
  const parts = (mark ? [first, second] : unmarked).map(Number);
  if (!day || order.some((part, at) => !parts[at] || parts[at] > MOST[part])) return undefined;
  const format = value
    .replaceAll('%', '%%')
    .replace(day, [...order, '%Y'].join(mark))
    .replace(/\d\d?:\d\d(:\d\d)?/, (_, seconds) => (seconds ? '%H:%M:%S' : '%H:%M'));
  return /\d/.test(format) ? undefined : format;
}

export const areYearFirst = (values: string[]): boolean => values.every((value) => YEAR_FIRST.test(value));

/** For a statement that ranks such values, whose year comes last. */
export function formatQuestion(values: string[], areNumbers: boolean): FieldDoubt | undefined {
  const dates = Object.entries(ORDERS).flatMap(([meaning, order]) => {
    const [format, ...others] = new Set(values.map((value) => formatOf(value, order)));
    return format && others.length === 0 ? { meaning, options: { date_format: format } } : [];
  });
  if (values.length < 2 || dates.length === 0) return undefined;
  const cause = `holds values such as ${excerpt(values[0]!)}, which may be dates`;
  return { kind: 'order', cause, choices: [areNumbers ? AS_NUMBERS : AS_TEXT, ...dates] };
}
