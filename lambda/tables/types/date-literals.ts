// Text that holds dates or times compares rightly only with literals that are spelt as it is: '2026-02' is less than
// '2026-02-01', and '2026-02-01T08:00' is greater than '2026-02-01 23:59'.
import { quote } from '../../core/errors.ts';
import type { Statement } from '../../sql/statement.ts';
import { nodesOf } from '../../sql/tree.ts';
import type { ComparedLiteral } from '../../sql/usage.ts';
import { StatementError } from '../statement-error.ts';

const DATE_LITERAL = /^\d{4}-\d\d?(?:$|-\d\d?(?:$|[T ]\d))/;
const DATE_VALUE =
  /^(?:19|20)\d\d(?:[-/.M]\d\d?(?:$|[-/.]\d)|(?:[01]\d)(?:[0-3]\d)?(?:$|[T ]))|^\d\d?[-/.]\d\d?[-/.]\d{4}|^\/Date\(/;
const YEAR_LAST = /^\d\d?[-/.]\d\d?[-/.]\d{4}/;
const TIME_TYPE = /^(DATE|TIME)[^[]*$/;
const CLOCK = /^\d\d?:\d\d(?::\d\d)?$/;

const shapeOf = (text: string): string => text.replace(/\d/g, '0');

const isDate = ({ text, isPrefix }: ComparedLiteral): boolean =>
  DATE_LITERAL.test(text) || (isPrefix === true && /^(19|20)\d\d$/.test(text));

export const mayBeDate = (literal: ComparedLiteral): boolean =>
  isDate(literal) || CLOCK.test(literal.text) || YEAR_LAST.test(literal.text);

export function isSpeltOtherwise(value: string, literal: ComparedLiteral): boolean {
  const { text, isStart } = literal;
  if (YEAR_LAST.test(text)) return DATE_LITERAL.test(value);
  if (CLOCK.test(text) ? !CLOCK.test(value) : !isDate(literal) || !DATE_VALUE.test(value)) return false;
  const [own, shape] = [shapeOf(value), shapeOf(text)];
  // Any later day of a month is greater than the month.
  if (own === shape || (own === '0000-00' && /^.{7}-(?!01)\d\d/.test(text))) return false;
  // A day is less than the times in it, as text and in SQL alike.
  return !own.startsWith(shape) || !(isStart || (shape === '0000-00-00' && own.includes(':')));
}

/** @param values Some of those of a column of text. */
export function checkDateLiterals(column: string, values: unknown[], literals: ComparedLiteral[]): void {
  const texts = values.filter((value) => typeof value === 'string');
  for (const literal of literals.filter(mayBeDate)) {
    const value = texts.find((one) => isSpeltOtherwise(one, literal));
    if (value === undefined || texts.some((one) => shapeOf(one) === shapeOf(literal.text))) continue;
    const message = `Column ${quote(column)} holds text such as ${quote(value)}, which does not compare rightly with ${quote(literal.text)}.`;
    throw new StatementError(message, 'Spell the literal as the values are, or parse the column in sql.');
  }
}

export const OFFSET = /\d:\d\d(\.\d+)? ?[-+](?!00:?(00)?$)\d\d(:?\d\d)?$/;
const IN_UTC = /:\d\d.*(Z|UTC|\+00(:?00)?)$/;

/** DuckDB casts these without a word: 2/1/26 is in the year 2, and a PM or an offset is dropped. */
function checkLiteral(text: string, type: string, hasOffset: boolean): void {
  const refuse = (cause: string, hint: string): never => {
    throw new StatementError(`As ${type}, ${quote(text)} would ${cause}.`, hint);
  };
  if (/^\s*\d{1,3}[-/ ]\d\d?[-/ ]\d/.test(text)) refuse('have to have the year first', 'Write it as 2026-01-31.');
  if (/(?<![\d:])(12:[\d:.]+ ?a|(?!12)\d+:[\d:.]+ ?p)\.?m\b/i.test(text))
    refuse('lose its AM or PM', 'Write it as 13:00.');
  if (hasOffset && /^(TIMESTAMP(_.*)?|DATETIME)$/.test(type))
    refuse(
      'be a time without a zone',
      "Write the time in the column's own zone. For times with a zone, use TIMESTAMPTZ.",
    );
}

/** @param types Those that a column has. */
export function checkTimeLiterals(types: string[], literals: ComparedLiteral[]): void {
  for (const type of types.filter((one) => TIME_TYPE.test(one)))
    for (const { text, isPrefix } of literals) if (!isPrefix) checkLiteral(text, type, OFFSET.test(text));
}

/** For literals such as `TIMESTAMP '…Z'`, which then are in the zone of the call. */
export function checkTimeCasts({ tree }: Statement, zone = 'UTC'): void {
  for (const { type_expr, child } of nodesOf(tree ?? {})) {
    const [type, text] = [type_expr?.type_name?.toUpperCase() ?? '', child?.literal?.text ?? ''];
    if (TIME_TYPE.test(type)) checkLiteral(text, type, OFFSET.test(text) || (zone !== 'UTC' && IN_UTC.test(text)));
  }
}
