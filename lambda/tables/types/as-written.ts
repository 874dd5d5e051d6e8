// A statement may work on a value's text as the file spells it, where the table has a number or a time.
import { quote } from '../../core/errors.ts';
import { excerpt } from '../../formats/rows/notes.ts';
import type { Session } from '../../sql/session.ts';
import { expressionToSql, nodesOf } from '../../sql/tree.ts';
import { StatementError } from '../statement-error.ts';
import type { Tally } from './classifier.ts';
import type { Uses } from '../../sql/uses.ts';
import { AS_TEXT, type Conversion, DATE_TYPE, type FieldDoubt, NUMBER_TYPE } from './conversion.ts';

/** Says nothing against 2026-01-31 09:00:00: it starts as that does, is its space, or is a word such as Total. */
const FITS_ISO = /^(\^?\d{4}([-%][^T]*)?| |\p{L}[\p{L}/ ]{2,})$/u;

/** For times that a log or Parquet has typed, whose text no reading gives. */
export function checkCastTime(column: string, types: string[], { castTexts }: Uses): void {
  const sign = types.some((type) => type.startsWith('TIMESTAMP')) ? /[T/]/ : /\//;
  const text = types.some((type) => DATE_TYPE.test(type))
    ? castTexts.find((one) => sign.test(one) && !FITS_ISO.test(one))
    : undefined;
  if (text === undefined) return;
  const message = `Cast to text, ${quote(column)} is spelt as 2026-01-31 09:00:00, which ${quote(text)} does not expect.`;
  throw new StatementError(message, 'Compare it with a time, or use strftime.');
}

/** A statement that casts values to text may expect the file's spelling, unless it shows that it expects 2026-01-31. */
export function castQuestion(
  { type, fits }: Conversion,
  tallies: Tally[],
  { castTexts }: Uses,
): FieldDoubt | undefined {
  const isExpected = (text: string): boolean => DATE_TYPE.test(type) && FITS_ISO.test(text);
  const isKept = (tally: Tally): boolean => tally.kind === 'null' || (tally.isPlain && /^(BIGINT|DATE)$/.test(type));
  const respelt = tallies.find((tally) => !isKept(tally));
  if (!respelt || fits.length === 0 || castTexts.every(isExpected)) return undefined;
  const request = { type: NUMBER_TYPE.test(type) ? 'NUMBER' : type };
  const cause = `has values such as ${excerpt(respelt.example)}, which a cast to text may spell otherwise`;
  return { kind: 'type', cause, choices: [AS_TEXT, { meaning: `As ${request.type}`, request }] };
}

/**
 * Refuses a statement that reads numbers from their text otherwise than they are meant, such as (200) as 200.
 *
 * @param find Gives a value for which a condition on its text `raw` and its number `value` holds.
 */
export async function checkParses(
  session: Session,
  column: string,
  { type, question, fits }: Conversion,
  { parses }: Uses,
  find: (condition: string) => Promise<string | undefined>,
): Promise<void> {
  const areNumbersSure = NUMBER_TYPE.test(type) && (!question || question.kind === 'null_words');
  // Plain figures need no tidying, so a statement that takes out their point means to.
  const arePlain = fits.every(({ example }) => /^[\d.]+$/.test(example));
  for (const parse of areNumbersSure && !arePlain ? structuredClone(parses) : []) {
    // Behind a cast, the statement gets the text of the number.
    const name = nodesOf(parse).some(({ child }) => child?.column_names) ? 'typed' : 'raw';
    for (const node of nodesOf(parse)) node.column_names &&= [name];
    const [text] = await expressionToSql(session, [parse]);
    const differs = `TRY_CAST(${text} AS DOUBLE) IS DISTINCT FROM typed::DOUBLE`;
    const found = await find(
      `value IS NOT NULL AND (SELECT ${differs} FROM (SELECT TRY_CAST(value AS ${type}) AS typed))`,
    );
    if (found === undefined) continue;
    const hint = `It is read as a number, so use it as it is. For its text, pass types: ${JSON.stringify({ [column]: 'VARCHAR' })}.`;
    throw new StatementError(`The statement would misread ${excerpt(found)} in ${quote(column)}.`, hint);
  }
}
