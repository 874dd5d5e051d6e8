// Unix times that some writers count in seconds, and others in milliseconds.
import type { Tally } from './classifier.ts';
import { AS_NUMBERS, type Conversion, type FieldDoubt } from './conversion.ts';
import { replaced, trimmed, whole } from './spellings.ts';

/** The unit in `types` that asks for this conversion. */
export const SECONDS = 'seconds';
/** The years 2011 to 2033. */
export const EPOCH = String.raw`1[3-9]\d{8}(?:\d{3})?`;
const IS_EPOCH = whole(EPOCH);

export const areEpochs = (samples: string[]): boolean => samples.every((value) => IS_EPOCH.test(value));

export const secondsIn = (text: string): string =>
  replaced(trimmed(text), String.raw`^(\d{10})(\d{3})$`, String.raw`\1.\2`);

export function epochQuestion(samples: string[]): FieldDoubt | undefined {
  if (!areEpochs(samples) || new Set(samples.map(({ length }) => length)).size < 2) return undefined;
  const seconds = { meaning: 'In seconds, with 13 digits as milliseconds', request: { type: 'NUMBER', unit: SECONDS } };
  return {
    kind: 'unit',
    cause: 'may hold Unix times in both seconds and milliseconds',
    choices: [AS_NUMBERS, seconds],
  };
}

export function asSeconds(fits: Tally[]): Conversion {
  return { type: 'DECIMAL(18,3)', fits, sql: secondsIn };
}
