// A statement may look for a value as the file spells it, and find nothing because the table has it as NULL or typed.
import { quote } from '../../core/errors.ts';
import { excerpt } from '../../formats/rows/notes.ts';
import { StatementError } from '../statement-error.ts';
import type { Tally } from './classifier.ts';
import { AS_TEXT, DATE_TYPE, type FieldDoubt, type TypeRequest, type Uses } from './conversion.ts';
import { samplesOf } from './ranks.ts';

/** The characters of a value that is cast to text, by its type. */
const CAST_CHARACTERS: [type: RegExp, characters: RegExp][] = [
  [/^DATE$/, /[\d-]/],
  [/^(TIME|INTERVAL)/, /[-\d :.+]/],
  [/^BOOLEAN$/, /[truefals]/],
  [/INT|DECIMAL|DOUBLE|NUMBER/, /[-\d.]/],
];

const YEAR_FIRST = /^\^?\d{4}-/;

export function readAsNull(column: string, mark: string): StatementError {
  const message = `${mark === '' ? 'An empty cell' : quote(mark)} in ${quote(column)} is read as NULL.`;
  return new StatementError(message, 'Test it with IS NULL.');
}

/** Asks if the statement casts values to text, and then looks in them for what only the file's spelling has. */
export function castQuestion(tallies: Tally[], typed: TypeRequest, { castTexts }: Uses): FieldDoubt | undefined {
  const [, characters] = CAST_CHARACTERS.find(([type]) => type.test(typed.type)) ?? [];
  const isLost = (character: string): boolean =>
    characters?.test(character) === false && castTexts.some((text) => text.includes(character));
  // Only a text that starts as 2026- shows that the statement expects the year first.
  const mayExpectOrder = DATE_TYPE.test(typed.type) && castTexts.some((text) => !YEAR_FIRST.test(text));
  const example = samplesOf(tallies).find(
    (value) => Array.from(value).some(isLost) || (mayExpectOrder && /^\d\d?\D/.test(value)),
  );
  if (example === undefined) return undefined;
  const cause = `has values such as ${excerpt(example)}, which a cast to text spells otherwise`;
  return { kind: 'type', cause, choices: [AS_TEXT, { meaning: `As ${typed.type}`, request: typed }] };
}
