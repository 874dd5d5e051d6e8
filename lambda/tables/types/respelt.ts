// A key that one column spells in two ways would count as two keys.
import { excerpt } from '../../formats/rows/notes.ts';
import type { Tally } from './classifier.ts';
import { CODE_NAME } from './codes.ts';
import { AS_TEXT, type FieldDoubt } from './conversion.ts';
import { samplesOf } from './ranks.ts';
import { matches, MONTH_AND_YEAR, replaced, whole } from './spellings.ts';

/** The unit in `types` that gives each code one spelling. */
const PLAIN = 'plain';
/** The one that joins each accent to its letter. */
const NFC = 'nfc';
/** The one under which texts are equal in any letter case. */
const NOCASE = 'nocase';
/** The one that keeps a log's `-`. */
export const DASHES = 'dashes';

const UUID = '[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}';
const IS_UUID = whole(UUID);
const IS_NAMED_MONTH = whole(MONTH_AND_YEAR);

/** Without the apostrophe of an export or the `.0` of pandas, and a UUID in lower case. */
function plainCode(text: string): string {
  return `if(${matches(text, UUID)}, lower(${text}), ${replaced(text, String.raw`^'|^(\d+)\.0$`, String.raw`\1`)})`;
}

/** The units that spell a text otherwise. */
export const RESPELLINGS = new Map([
  [PLAIN, plainCode],
  [NFC, (text: string): string => `nfc_normalize(${text})`],
  [NOCASE, (text: string): string => `(${text} COLLATE NOCASE)`],
  [DASHES, (text: string): string => `coalesce(${text}, '-')`],
]);

/** DuckDB's collation also reaches accented letters and functions, which SQLite's does not, so it is no default. */
export const CASE_QUESTION: FieldDoubt = {
  kind: 'type',
  cause: 'is declared to be equal in any letter case',
  choices: [AS_TEXT, { meaning: 'In any letter case', request: { type: 'VARCHAR', unit: NOCASE } }],
  changesGroups: true,
};

function respeltCode(name: string, samples: string[]): string | undefined {
  const uuids = samples.filter((value) => IS_UUID.test(value));
  const areCodes = CODE_NAME.test(name) && samples.some((value) => /^[A-Z]+-?\d+$/i.test(value));
  return (
    samples.find((value) => /^'\d[\d-]+$/.test(value) || (areCodes && /^\d+\.0$/.test(value))) ??
    (uuids.some((value) => /[a-f]/.test(value)) ? uuids.find((value) => /[A-F]/.test(value)) : undefined)
  );
}

/** macOS stores accents apart from their letters, which looks the same and equals nothing that is typed. */
export function accentQuestion(samples: string[]): FieldDoubt | undefined {
  if (samples.every((value) => value.normalize() === value)) return undefined;
  const plain = { meaning: 'With each accent joined to its letter', request: { type: 'VARCHAR', unit: NFC } };
  const cause = 'has accents that are stored apart from their letters';
  return { kind: 'type', cause, choices: [AS_TEXT, plain], changesGroups: true };
}

export function spellingQuestion(name: string, values: Tally[]): FieldDoubt | undefined {
  const samples = samplesOf(values);
  const code = respeltCode(name, samples);
  if (code) {
    const plain = {
      meaning: 'Without an apostrophe or .0, and UUIDs in lower case',
      request: { type: 'VARCHAR', unit: PLAIN },
    };
    const cause = `holds codes such as ${excerpt(code)}, which may be spelt otherwise elsewhere`;
    return { kind: 'type', cause, choices: [AS_TEXT, plain], changesGroups: !samples.every((one) => one[0] === "'") };
  }
  const {
    named = [],
    iso = [],
    other,
  } = Object.groupBy(samples, (value) =>
    IS_NAMED_MONTH.test(value) ? 'named' : /^\d{4}-(0[1-9]|1[0-2])$/.test(value) ? 'iso' : 'other',
  );
  if (named.length === 0 || iso.length === 0 || other) return undefined;
  const months = {
    meaning: 'As the first days of months',
    request: { type: 'DATE' },
    options: { date_format: '%Y-%m' },
  };
  const cause = `spells months both as ${excerpt(named[0]!)} and as ${excerpt(iso[0]!)}`;
  return { kind: 'type', cause, choices: [AS_TEXT, months], changesGroups: true };
}
