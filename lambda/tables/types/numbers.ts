// Text as numbers: the decimal separator, the unit, and the narrowest type that holds every value.
import { excerpt } from '../../formats/rows/notes.ts';
import { list, literal } from '../../sql/sql.ts';
import type { Tally } from './classifier.ts';
import { AS_TEXT, type Conversion, type ConversionInput, chooseConventions, type FieldDoubt } from './conversion.ts';
import { FACTORS, scalesAll } from './factors.ts';
import { placeholderQuestion } from './placeholders.ts';
import * as spelling from './spellings.ts';
import { extracted, FIGURES, figuresWith, matches, matchesPadded, replaced, whole } from './spellings.ts';

const SEPARATORS = ['.', ','] as const;
type Separator = (typeof SEPARATORS)[number];

/** A double holds any number of this many digits. */
const SAFE_DIGITS = 15;
/** A double is never printed with more digits. */
const DOUBLE_DIGITS = 17;
/** With more decimals, a column holds printed doubles and not amounts. Bitcoin has eight. */
const MAX_AMOUNT_SCALE = 9;
const SHORT_WIDTH = 18;
const LONG_WIDTH = 38;
const MAX_UNIT_CHOICES = 6;

const FITS = { '.': whole(figuresWith('.')), ',': whole(figuresWith(',')) };
const FIGURES_IN = new RegExp(FIGURES);
const AROUND_UNIT = `${spelling.INFINITY}|${FIGURES}(?:${spelling.NO_DECIMALS})?|[-+−–()${spelling.SPACES}]`;
const NOT_UNIT = new RegExp(AROUND_UNIT, 'g');
const IS_MONEY_OR_PERCENT = whole(`${spelling.SIGN}|${spelling.CODE}\\.?|%`);
const SAME_UNIT: Record<string, string> = { EUR: '€', GBP: '£', USD: '$', US$: '$', JPY: '¥', '￥': '¥', INR: '₹' };

/** `Days` is `day`, while `MB` is not `Mb`, nor `ms` `m`. */
function plainUnit(unit: string): string {
  return SAME_UNIT[unit] ?? (/^\p{L}\p{Ll}{2,}$/u.test(unit) ? unit.toLowerCase().replace(/(?<!p)s$/, '') : unit);
}

const figuresOf = ({ example }: Tally): string => FIGURES_IN.exec(example)?.[0] ?? '';
export const writtenUnit = ({ example }: Tally): string => example.replace(NOT_UNIT, '');
const unitOf = (tally: Tally): string => plainUnit(writtenUnit(tally));
export const isZeroLed = ({ example }: Tally): boolean => /^0\d+$/.test(example);
const hasExponent = (tally: Tally): boolean => /\de|inf/i.test(figuresOf(tally) || tally.example);

/** Whether values with this unit are numbers beyond doubt, as those are that a sheet only shows with one. */
function isOnlyShown(unit: string, values: Tally[]): boolean {
  return IS_MONEY_OR_PERCENT.test(unit) || values.every(({ declared }) => declared === 'number');
}

export function separatorsOf(tally: Tally): Separator[] {
  if (tally.kind !== 'number') return [];
  const isDeclared = tally.declared !== undefined && tally.declared !== 'string';
  // "1)" numbers an item, and "ABC 123" is a number plate.
  const hasLoneBracket = tally.example.includes('(') !== tally.example.includes(')');
  const hasOtherWord =
    /^[A-Z]{3}/.test(tally.example) && !IS_MONEY_OR_PERCENT.test(unitOf(tally) || '%') && !isDeclared;
  if (hasLoneBracket || hasOtherWord) return [];
  return SEPARATORS.filter((mark) => FITS[mark].test(figuresOf(tally)) && (mark === '.' || !isDeclared));
}

function isAmbiguous(tally: Tally): boolean {
  return /[.,]/.test(figuresOf(tally)) && separatorsOf(tally).length > 1;
}

/** What the custom of such files makes of `1.234` or `1,234`, where no other value shows it. */
function customarySeparator(tallies: Tally[]): Separator | undefined {
  const { delimiter } = tallies[0]!.source;
  const unclear = tallies.filter(isAmbiguous);
  const wholes = tallies.filter((tally) => /^\d+$/.test(figuresOf(tally)));
  const allHave = (mark: Separator): boolean => unclear.every((tally) => figuresOf(tally).includes(mark));
  // Beside 950, the mark of 1,234 is for thousands: with three decimals, that would be 950,000.
  const hasThousands = wholes.length > 0 && wholes.every((tally) => figuresOf(tally).length <= 3);
  // Semicolons are what a spreadsheet writes where the comma is taken.
  if (delimiter === ';') return allHave('.') && hasThousands ? ',' : undefined;
  // Pesos have the dollar's sign, and $15.000 of them are thousands.
  if (unclear.some(({ example }) => /\$.*\.\d{2}0\b/.test(example))) return undefined;
  if (unclear.every(({ example }) => /^\W*[$£¥₹]/.test(example))) return '.';
  if (allHave(',')) return hasThousands ? '.' : undefined;
  // Spreadsheets of every locale write tabs.
  if (delimiter === '\t') return undefined;
  // A writer that leaves out the decimals of 950 would not keep the zeros of 1.200.
  const keepsZeros = hasThousands && unclear.some((tally) => figuresOf(tally).endsWith('0'));
  return allHave('.') && !keepsZeros && unclear.every((tally) => /^%?$/.test(unitOf(tally))) ? '.' : undefined;
}

function unitQuestion(units: string[]): FieldDoubt | undefined {
  if (units.length > 1) {
    const choices = units.slice(0, MAX_UNIT_CHOICES).map((unit) => ({
      meaning: `Only the values whose unit is ${unit}; the others are NULL`,
      request: { unit, isLenient: true },
      needsConsent: true,
    }));
    const scaled = [...FACTORS].flatMap(([unit, factors]) =>
      scalesAll(factors, units) ? { meaning: factors.meaning, request: { unit } } : [],
    );
    return {
      kind: 'unit',
      cause: `has numbers in different units (${units.join(', ')})`,
      choices: [AS_TEXT, ...scaled, ...choices],
    };
  }
  if (units[0] !== '%') return undefined;
  const choices = [
    { meaning: '10% is 0.1', request: { unit: 'fractions' } },
    { meaning: '10% is 10', request: { unit: '%' } },
  ];
  return { kind: 'unit', cause: 'holds percentages', choices };
}

/** R prints a large double with all its digits, beside others such as 1e-05. */
const isWholeDouble = (text: string): boolean => /^-?\d+$/.test(text) && BigInt(Number(text)) === BigInt(text);

/** The narrowest type that holds every value exactly, or else DOUBLE. */
function typeFor(
  values: { tally: Tally; separator: Separator }[],
  factors: number[],
): { type: string; isExact: boolean } {
  const powers = factors.map((factor) => Math.round(Math.log10(Math.abs(factor))));
  const [growth, shift] = [Math.max(0, ...powers), -Math.min(0, ...powers)];
  const hasTinyValues = values.some(({ tally }) => /\de-/i.test(tally.example));
  const sizes = values.map(({ tally, separator }) => {
    const mantissa = figuresOf(tally).replace(/e.*/i, '');
    const [before = '', after = ''] = mantissa.split(separator).map((side) => side.replace(/\D/g, ''));
    const isDouble = hasExponent(tally) || (hasTinyValues && [tally.first, tally.example].every(isWholeDouble));
    const digits = isDouble ? 0 : (before + after).replace(/^0+/, '').length;
    return { before: before.length + growth, after: after.length + shift, digits, wholeDigits: after ? 0 : digits };
  });
  const most = (measure: keyof (typeof sizes)[number]): number =>
    sizes.reduce((largest, size) => Math.max(largest, size[measure]), 0);
  const scale = most('after');
  const width = most('before') + scale;
  const fitsDouble = most('digits') <= DOUBLE_DIGITS && most('wholeDigits') <= SAFE_DIGITS;
  const isPrintedDouble = scale > MAX_AMOUNT_SCALE && fitsDouble;
  if (isPrintedDouble || width > LONG_WIDTH || values.some(({ tally }) => hasExponent(tally)))
    return { type: 'DOUBLE', isExact: fitsDouble };
  if (scale === 0) return { type: width <= SHORT_WIDTH ? 'BIGINT' : 'HUGEINT', isExact: true };
  return { type: `DECIMAL(${width <= SHORT_WIDTH ? SHORT_WIDTH : LONG_WIDTH},${scale})`, isExact: true };
}

/** `(1,200.50 €)` as `-1,200.50`, and `$ -` as `-0`. */
function signedFigures(text: string): string {
  const figures = replaced(extracted(text, `${FIGURES}|(?i:inf)`), `[${spelling.GROUP_MARKS}]`);
  return `(if(regexp_matches(${text}, '^\\D*[-−–(]|\\d-\\D*$'), '-', '') || if(${figures} = '', '0', ${figures}))`;
}

function otherMeaning(fits: Tally[], units: string[]): string | undefined {
  const example = excerpt(fits[0]!.example);
  if (units.length === 1 && !isOnlyShown(units[0]!, fits)) return `holds measures, such as ${example}`;
  const marked = fits.filter((tally) => !/^\d{1,3}$/.test(tally.example));
  if (marked.length > 0 && marked.every((tally) => /^[1-9]\d\d(,[1-9]\d\d)+$/.test(tally.example)))
    return `holds values such as ${excerpt(marked[0]!.example)}, which may be lists`;
  if (fits.some(isZeroLed)) return `holds values with leading zeros, such as ${excerpt(fits.find(isZeroLed)!.example)}`;
  // As a number, the string "1.10" would be the same value as 1.1.
  const mayMerge = fits.some((tally) => (tally.declared ?? 'number') !== 'number' && /\.\d*0$/.test(tally.example));
  if (mayMerge || fits.every((tally) => tally.declared === 'string'))
    return `holds numbers in strings, such as ${example}`;
  return undefined;
}

export async function asNumbers(input: ConversionInput): Promise<Conversion> {
  const { tallies, options, request } = input;
  const { bySource, ...evidence } = await chooseConventions(input, {
    all: SEPARATORS,
    validFor: separatorsOf,
    isAmbiguous,
    styleOf: ({ source, declared }) => `${source.delimiter} ${declared}`,
    given: options.decimal_separator,
  });
  const numbers = tallies.filter((tally) => separatorsOf(tally).length > 0);
  const open = numbers.filter(({ source }) => bySource.get(source)!.length > 1);
  let unclear: Tally | undefined;
  for (const alike of Map.groupBy(open, ({ source }) => source.delimiter).values()) {
    const separator = customarySeparator(alike);
    if (separator) for (const { source } of alike) bySource.set(source, [separator]);
    else unclear ??= alike.find(isAmbiguous);
  }
  const separatorIn = (source: Tally['source'] | undefined): Separator => bySource.get(source)?.[0] ?? '.';

  const factors = FACTORS.get(request?.unit ?? '');
  const wantedUnit = request?.unit && plainUnit(request.unit);
  const isWanted = (unit: string): boolean => (factors ? scalesAll(factors, [unit]) : unit === wantedUnit);
  const named = new Set(numbers.map(unitOf).filter(Boolean));
  // A bare 5 beside $7 is in dollars, but 900 beside 1.2M is not in millions.
  const [sole = ''] = named;
  const bareUnit = named.size === 0 || (named.size === 1 && isOnlyShown(sole, numbers)) ? sole : 'none';
  const unitIn = (tally: Tally): string => unitOf(tally) || bareUnit;
  const fits = numbers.filter(
    (tally) =>
      separatorsOf(tally).includes(separatorIn(tally.source)) && (!wantedUnit || !sole || isWanted(unitIn(tally))),
  );
  const units = [...new Set(fits.map(unitIn))].filter(Boolean);
  const values = fits.map((tally) => ({ tally, separator: separatorIn(tally.source) }));
  const { type, isExact } = typeFor(values, Object.values(factors?.byUnit ?? {}));

  const separatorQuestion: FieldDoubt | undefined = unclear && {
    kind: 'decimal_separator',
    cause: `holds numbers such as ${excerpt(unclear.example)}, whose mark may be for decimals or for thousands`,
    choices: [
      { meaning: 'Decimal point: 1,234 is 1234, and 1.234 is a little over 1', options: { decimal_separator: '.' } },
      { meaning: 'Decimal comma: 1.234 is 1234, and 1,234 is a little over 1', options: { decimal_separator: ',' } },
    ],
  };
  const isPlain = fits.every((tally) => tally.isPlain);
  const isBare = isPlain && values.every(({ tally, separator }) => separator === '.' && !tally.example.includes(','));
  const writtenUnits = list([...new Set(fits.map(writtenUnit))]);
  const hasDecimalComma = values.some(({ tally, separator }) => separator === ',' && /[.,]/.test(tally.example));
  return {
    type,
    fits,
    ...evidence,
    isLossy: !isExact,
    question:
      (wantedUnit ? undefined : unitQuestion(units)) ??
      separatorQuestion ??
      (request ? undefined : placeholderQuestion(input, fits, 'NUMBER')),
    mayBeText: isExact ? fits[0] && otherMeaning(fits, units) : 'has numbers with more digits than any type holds',
    notes: [
      ...(hasDecimalComma ? ['was read with a decimal comma'] : []),
      ...(factors ? [] : units.map((unit) => `is in ${unit}`)),
    ],
    sql(text, source) {
      const separator = separatorIn(source);
      const figures = isPlain ? text : signedFigures(text);
      const pointed =
        separator === '.' ? `replace(${figures}, ',', '')` : `replace(replace(${figures}, '.', ''), ',', '.')`;
      let value = isBare ? text : pointed;
      const cases = Object.entries(factors?.byUnit ?? {}).map(
        ([unit, factor]) => `WHEN ${literal(unit)} THEN ${factor}`,
      );
      if (factors)
        value = `(${value}::${type} * CASE ${replaced(text, AROUND_UNIT)} ${cases.join(' ')} ELSE 1 END)::VARCHAR`;
      if (!request?.isLenient) return value;
      return `CASE WHEN ${matchesPadded(text, spelling.NUMBER)} AND ${matches(extracted(text, FIGURES), figuresWith(separator))}
        AND contains(${text}, '(') = contains(${text}, ')') AND list_contains(${writtenUnits}, ${replaced(text, AROUND_UNIT)}) THEN ${value} END`;
    },
  };
}
