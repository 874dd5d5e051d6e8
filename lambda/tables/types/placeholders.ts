// A number or a date that stands for no value, such as -9999 or 9999-12-31. It is a known one, and far from the others.
import { wordsOf } from '../../formats/rows/columns.ts';
import type { Tally } from './classifier.ts';
import type { ConversionInput, FieldDoubt } from './conversion.ts';
import { areYearFirst } from './date-formats.ts';
import { samplesOf } from './ranks.ts';
import { FAR_DAYS, whole } from './spellings.ts';

/** What instruments, statistics packages, well logs, rasters and the US Census write. */
export const SENTINEL = String.raw`-9{3,}(\.[09]+)?|-999\.25|-7999|9\.9692\d*[eE]\+?36|-?3\.40282\d*[eE]\+?38|-32768|-2147483648|-(2{9}|3{9}|5{9}|6{9}|8{9})`;
/** These are prices and counts too. */
const MAY_BE_SENTINEL = String.raw`-99(\.[09]+)?|9{3,}(\.[09]+)?|32767|65535|2147483647|4294967295`;
const IS_SENTINEL = whole(`${SENTINEL}|${MAY_BE_SENTINEL}`);
/** How many times the size of all others one of those is, if it is negative or not. */
export const FAR = { below: 2, above: 20 };
/** The zero or the end of a program's calendar, in any order. */
const FAR_YEAR = /\b(0001|1753|1899|190[01]|1969|1970|2099|2999|3000|4712|9999)\b/;
const TURN_OF_YEAR = /\b(0?1\W(0?1|jan)|(12|dec)\W3[01]|3[01]\W(12|dec))(?!\d)/i;
const FAR_YEARS = 40;

/** What logs and monitors write -1 in, where they have no value. */
const NEVER_NEGATIVE =
  /\b(duration|latency|elapsed|rtt|ttfb|bytes|time (taken|ms)|(processing|response|request|connect|run|load) ?time)\b/;
const RELATIVE = /(^| )(delta|diff|change|offset|relative|skew|drift)( |$)/;

function isUnmeasured(text: string, path: string): boolean {
  return /^-1(\.0+)?$/.test(text) && NEVER_NEGATIVE.test(wordsOf(path)) && !RELATIVE.test(wordsOf(path));
}

export const mayBePlaceholder = (text: string, path: string): boolean =>
  IS_SENTINEL.test(text) ||
  isUnmeasured(text, path) ||
  FAR_DAYS.includes(text) ||
  (FAR_YEAR.test(text) && TURN_OF_YEAR.test(text));
const isNegative = ({ example }: Tally): boolean => example.startsWith('-');
const sizeOf = ({ example }: Tally): number =>
  Number(/\d+(\.\d+e\+?\d+)?/i.exec(example.replace(/,(?=\d{3})/g, ''))?.[0] ?? 0);
const decadeOf = ({ decades }: Tally): number => decades.mdy ?? decades.dmy ?? 0;

/** Many values fill a range up to 9999. */
export const mayEndRange = (text: string): boolean => whole(MAY_BE_SENTINEL).test(text) && !text.includes('.9');

function standsApart(own: Tally, others: Tally[], path: string): boolean {
  if (isUnmeasured(own.example, path)) return !others.some(isNegative);
  if (FAR_DAYS.includes(own.example)) {
    const days = samplesOf(others);
    return areYearFirst(days) && days.every((day) => Math.abs(Number(day) - Number(own.example)) >= FAR_YEARS * 1e4);
  }
  if (own.kind === 'date') {
    const areFar = others.every((one) => Math.abs(decadeOf(one) - decadeOf(own)) >= FAR_YEARS);
    return areFar && !others.every(({ example }) => TURN_OF_YEAR.test(example));
  }
  const isLarger = (factor: number): boolean => others.every((one) => sizeOf(one) * factor < sizeOf(own));
  if (whole(SENTINEL).test(own.example)) return isLarger(2) || (own.count > 1 && !others.some(isNegative));
  return (own.count > 1 || /9999\.9/.test(own.example)) && isLarger(isNegative(own) ? FAR.below : FAR.above);
}

/** @param type That of the values. */
export function placeholderQuestion(
  { uses, path }: ConversionInput,
  fits: Tally[],
  type: string,
): FieldDoubt | undefined {
  function isSuspect(own: Tally): boolean {
    const { first, example, kind } = own;
    if (first !== example || !mayBePlaceholder(example, path)) return false;
    const isSure = whole(SENTINEL).test(example);
    if (uses.functions.length > 0 || (isSure && uses.literals.length === 0)) return true;
    // In a comparison, a value above all others may well stand for no limit.
    const isLow =
      kind === 'date' ? decadeOf(own) < 2000 : isNegative(own) || (FAR_DAYS.includes(example) && example < '2');
    return (
      isLow &&
      uses.literals.length > 0 &&
      !uses.literals.some(({ text }) => example === text || (kind === 'date' && example.startsWith(text)))
    );
  }
  const { suspects = [], others = [] } = Object.groupBy(fits, (one) => (isSuspect(one) ? 'suspects' : 'others'));
  const words = [...new Set(suspects.filter((one) => standsApart(one, others, path)).map(({ example }) => example))];
  if (others.length === 0 || words.length === 0) return undefined;
  return {
    kind: 'null_words',
    cause: `has ${words.join(' and ')}, which may mean no value`,
    choices: [
      { meaning: 'A value like the others', request: { type } },
      { meaning: 'NULL', options: { null_values: words } },
    ],
  };
}
