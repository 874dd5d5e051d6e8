// Figures that name things, such as ZIP codes and barcodes, and what a spreadsheet does to them.
import { isIPv4 } from 'node:net';
import { excerpt } from '../../formats/rows/notes.ts';
import { countOf, type Tally } from './classifier.ts';
import type { Uses } from '../../sql/uses.ts';
import { AS_NUMBERS, AS_TEXT, type FieldDoubt } from './conversion.ts';
import { isZeroLed, separatorsOf, writtenUnit } from './numbers.ts';
import { samplesOf, VERSION_NAME } from './ranks.ts';

export const CODE_NAME =
  /(^|_)(code|icd\d*|ids?|sku|upc|ean|gtin|isbn|imei|barcode|zip|zipcode|postal|postcode|plz|(tele)?phone|tel|mobile|fax)(_number|_no)?$|(account|house|serial|invoice|order|part|card)_n(umber|o|r)$|^(gl_)?account$/;
/** Versions, lists, ZIP+4 codes and telephone numbers. */
const CODE_SHAPE = /^(\d+([.,])\d+(\2\d+)+([-+]\w.*)?|\d{5}-\d{4}|(?=.*\d[-) ]+\d)\+?[\d() -]{8,})$/;
/** With fewer codes than this among numbers, they are typing errors. */
const MIN_CODE_SHARE = 0.1;

/** Whether a column's figures name things, so that as numbers they would lose something or mean nothing. */
export function areCodes(name: string, fits: Tally[], strays: Tally[]): boolean {
  const has = (pattern: RegExp, tallies = fits): boolean =>
    tallies.some(({ example, first }) => pattern.test(example) || pattern.test(first));
  // Before different names, numbers are those of houses or parts of titles.
  const words = new Set(
    fits
      .filter(({ declared }) => declared !== 'number')
      .map(writtenUnit)
      .filter((unit) => /^[A-Z][a-z]{2}/.test(unit)),
  );
  if (words.size > 1) return true;
  if (has(/^\+\d[\d ]{6,}$|^\d{4,}e\d+$/i) || fits.every(({ example }) => isIPv4(example))) return true;
  // Figures of one length rank alike as text and as numbers.
  const lengths = new Set(fits.map(({ example }) => example.length));
  if (fits.some(isZeroLed) && (lengths.size === 1 || fits.every(isZeroLed))) return true;
  const coded = strays.filter((tally) => CODE_SHAPE.test(tally.example) && separatorsOf(tally).length === 0);
  if (countOf(coded) >= countOf(fits) * MIN_CODE_SHARE) return true;

  // pandas writes the ids of a column with gaps as 1.0 and 2.0.
  return (
    (CODE_NAME.test(name) || VERSION_NAME.test(name)) &&
    (has(/^(?!-?(0|[1-9]\d*)(\.0|\.\d*[1-9])?$)/) || has(/\d/, strays))
  );
}

/** Codes are text for any statement that text fits, unless some have lost their zeros. */
export function codeQuestion(fits: Tally[], asNumbers: FieldDoubt['choices'][number]): FieldDoubt {
  const choices = [AS_TEXT, asNumbers];
  const lengths = fits.map(({ example }) => example.length);
  const width = Math.max(...lengths);
  const padded = fits.filter((one) => isZeroLed(one) && !one.declared);
  const isShort = (length: number): boolean => length < width && length >= width - 2;
  if (padded.length > 0 && padded.every(({ example }) => example.length === width) && lengths.some(isShort))
    return {
      kind: 'type',
      cause: 'holds codes, of which some may have lost a leading zero',
      choices,
      changesGroups: true,
    };
  return { kind: 'type', cause: 'holds codes', choices, hasDefault: true };
}

/** About codes whose digits a spreadsheet has rounded away. */
export function roundingQuestion(name: string, values: Tally[], { functions }: Uses): FieldDoubt | undefined {
  const rounded = samplesOf(values).find((value) => /^\d[.,]\d{3,5}E\+(1[1-9]|2\d)$/.test(value));
  if (!rounded || !(CODE_NAME.test(name) || /tracking|account|number/.test(name) || functions.join() === 'count'))
    return undefined;
  const cause = `holds codes such as ${excerpt(rounded)}, whose digits a spreadsheet has rounded away`;
  const choices = [AS_TEXT, { ...AS_NUMBERS, request: { type: 'DOUBLE', isLenient: true } }];
  return { kind: 'type', cause, choices: choices.map((one) => ({ ...one, needsConsent: true })), changesGroups: true };
}
