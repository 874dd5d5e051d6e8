// A date that has lost its format in a spreadsheet shows as the number of its day, such as 46023 for 2026-01-01.
// Among the times of a log, a longer number is a Unix time.
import type { Tally } from './classifier.ts';
import type { Conversion, ConversionInput, FieldDoubt } from './conversion.ts';
import { EPOCH, secondsIn } from './epochs.ts';
import { matches, whole } from './spellings.ts';
import { asDates } from './times.ts';

export const SERIALS = 'serials';
/** The years 1927 to 2118, with the time of day as a fraction. */
const SERIAL = String.raw`[1-7]\d{4}(?:\.\d+)?|${EPOCH}`;

const isSerial = ({ first, example }: Tally): boolean => [first, example].every((text) => whole(SERIAL).test(text));

export async function asDatesWithSerials(input: ConversionInput): Promise<Conversion> {
  const dates = await asDates(input);
  const serials = input.tallies.filter(isSerial);
  const type = dates.type === 'DATE' && serials.some(({ example }) => example.length > 5) ? 'TIMESTAMP' : dates.type;
  const timeOf = (text: string): string =>
    `if(${matches(text, EPOCH)}, to_timestamp(${secondsIn(text)}::DOUBLE)::${type},
      (DATE '1899-12-30' + to_seconds(round(${text}::DOUBLE * 86400)))::${type})`;
  return {
    ...dates,
    type,
    fits: [...dates.fits, ...serials],
    sql: (text, source) =>
      `if(${matches(text, SERIAL)}, ${timeOf(text)}, (${dates.sql(text, source)})::${type})::VARCHAR`,
  };
}

/** For values among which are both dates and such numbers. */
export async function serialChoices(input: ConversionInput, values: Tally[]): Promise<FieldDoubt['choices']> {
  if (!values.some(isSerial) || !values.some(({ kind }) => kind === 'date')) return [];
  const { type, fits } = await asDatesWithSerials(input);
  const request = { type, unit: SERIALS, isLenient: fits.length < values.length };
  return [
    { meaning: "As dates, with the numbers as Excel's days since 1900, or Unix times", request, needsConsent: true },
  ];
}
