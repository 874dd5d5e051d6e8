// Other types that a column's values have as well. They are tried only if the statement does not fit the usual one.
import type { Uses } from '../../sql/uses.ts';
import { AS_TEXT, type Conversion, type FieldDoubt } from './conversion.ts';
import { areYearFirst } from './date-formats.ts';
import { samplesOf } from './ranks.ts';

/** With these, a statement reads the text of a value itself. */
const PARSER = /^((try_)?strptime|(regexp_)?replace|translate)$/;

function otherReading(
  { type, fits }: Conversion,
  { functions, literals }: Uses,
): FieldDoubt['choices'][number] | undefined {
  const isParsed = functions.length > 0 && functions.every((name) => PARSER.test(name)) && literals.length === 0;
  // Of several spellings, the statement may know one only.
  const spellings = new Set(
    samplesOf(fits).map((value) => value.replace(/-?\d([\d,.]*\d)?/g, '0').replace(/\p{L}+/gu, 'a')),
  );
  if (isParsed && spellings.size === 1) return AS_TEXT;
  if (type === 'TIME') return { meaning: 'As durations', request: { type: 'INTERVAL' } };
  const areDays = type === 'BIGINT' && areYearFirst(samplesOf(fits));
  return areDays ? { meaning: 'As dates', options: { date_format: '%Y%m%d' } } : undefined;
}

export function fallbackOf(conversion: Conversion, uses: Uses): FieldDoubt | undefined {
  const other = conversion.fits.length > 0 && !conversion.question && otherReading(conversion, uses);
  if (!other) return undefined;
  return {
    kind: 'type',
    cause: 'may have another type',
    hasDefault: true,
    choices: [{ meaning: 'As it is', request: {} }, other],
  };
}
