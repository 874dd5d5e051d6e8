// The number in a value that has more than that, such as `250,000+`, `1,200[2]` or `10 - Excellent`.
import type { Tally } from './classifier.ts';
import type { Conversion, ConversionInput, FieldDoubt } from './conversion.ts';
import { extracted, figuresWith, matches } from './spellings.ts';

/** The unit in `types` that asks for this conversion. */
export const FIRST = 'first';
const NUMBER = String.raw`(?:^|[^\w.,])(-?\d(?:[.,]?\d)*)`;

const hasDecimalComma = ({ options, tallies }: ConversionInput): boolean =>
  (options.decimal_separator ?? (tallies[0]?.source.delimiter === ';' ? ',' : '.')) === ',';

/** Each value has its own decimal separator, where only one fits it. */
export function asFirstNumbers(input: ConversionInput, fits: Tally[]): Conversion {
  const separators = hasDecimalComma(input) ? ([',', '.'] as const) : (['.', ','] as const);
  function sql(text: string): string {
    const figures = extracted(text, NUMBER, 1);
    const cases = separators.map((separator) => {
      const plain = `replace(replace(${figures}, '${separator === '.' ? ',' : '.'}', ''), ',', '.')`;
      return `WHEN ${matches(figures, `-?${figuresWith(separator)}`)} THEN nullif(${plain}, '')`;
    });
    return `CASE ${cases.join(' ')} END`;
  }
  return { type: 'DECIMAL(38,10)', fits, sql };
}

/** For a column of numbers with these other values. */
export function firstNumberChoices(input: ConversionInput, strays: Tally[]): FieldDoubt['choices'] {
  const meaning = `The first number in each value, with 1${hasDecimalComma(input) ? '.' : ','}200 as 1200`;
  const choice = { meaning, request: { type: 'NUMBER', unit: FIRST }, needsConsent: true };
  return strays.some(({ first, example }) => new RegExp(NUMBER).test(`${first} ${example}`)) ? [choice] : [];
}
