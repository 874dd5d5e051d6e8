// A number or a date that stands for no value, such as -9999 or 9999-12-31. It is a known one, and far from the others.
import type { Tally } from './classifier.ts';
import type { ConversionInput, FieldDoubt } from './conversion.ts';
import { whole } from './spellings.ts';

/** What instruments, statistics packages, well logs, rasters and the US Census write. */
export const SENTINEL = String.raw`-9{3,}(\.[09]+)?|-999\.25|-32768|-2147483648|-(2{9}|3{9}|5{9}|6{9}|8{9})`;
/** These are prices too. */
const MAY_BE_SENTINEL = String.raw`-99(\.[09]+)?|999\.9|9{4,}(\.[09]+)?`;
const IS_SENTINEL = whole(`${SENTINEL}|${MAY_BE_SENTINEL}`);
/** The zero or the end of a program's calendar, in any order. */
const FAR_YEAR = /\b(0001|1753|1899|190[01]|1970|2099|2999|3000|4712|9999)\b/;
const TURN_OF_YEAR = /\b0?1\W(0?1|jan)\b|\b(12|dec)\W3[01]\b|\b3[01]\W(12|dec)\b/i;
const FAR_YEARS = 50;

const isFarDate = (text: string): boolean => FAR_YEAR.test(text) && TURN_OF_YEAR.test(text);
const digitsOf = ({ example }: Tally): number => /\d+/.exec(example)?.[0].length ?? 0;
const decadeOf = ({ decades }: Tally): number => decades.mdy ?? decades.dmy ?? 0;

const mayBePlaceholder = (text: string): boolean => IS_SENTINEL.test(text) || isFarDate(text);

/** Whether a column's least or greatest value makes it worth reading the others. Many values fill a range up to 9999. */
export function isTellingBound(text: string | undefined, rowCount: number): boolean {
  const mayEndRange = /^(-99|9+)(\.0)?$/.test(text ?? '') && rowCount > Math.abs(Number(text));
  return text !== undefined && mayBePlaceholder(text) && !mayEndRange;
}

function standsApart(own: Tally, others: Tally[]): boolean {
  if (own.kind === 'date')
    return (
      others.every((one) => Math.abs(decadeOf(one) - decadeOf(own)) >= FAR_YEARS) &&
      !others.every(({ example }) => TURN_OF_YEAR.test(example))
    );
  const isNegative = ({ example }: Tally): boolean => example.startsWith('-');
  if (own.count > 1 && isNegative(own) && !others.some(isNegative)) return true;
  const longer = whole(SENTINEL).test(own.example) ? 1 : 2;
  return others.every((one) => digitsOf(one) + longer <= digitsOf(own));
}

/** @param type That of the values. */
export function placeholderQuestion({ uses }: ConversionInput, fits: Tally[], type: string): FieldDoubt | undefined {
  const isSuspect = ({ first, example, kind }: Tally): boolean =>
    first === example &&
    mayBePlaceholder(example) &&
    !uses.literals.some(({ text }) => text === example) &&
    // An end that never comes compares rightly.
    (kind !== 'date' || uses.functions.length > 0);
  const { suspects = [], others = [] } = Object.groupBy(fits, (one) => (isSuspect(one) ? 'suspects' : 'others'));
  const words = [...new Set(suspects.filter((one) => standsApart(one, others)).map(({ example }) => example))];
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
