// Text that holds ISO dates compares rightly only with literals that are spelt as it is: '2026-02' is less than
// '2026-02-01', and '2026-02-01T08:00' is greater than '2026-02-01 23:59'.
import { excerpt } from '../../formats/rows/notes.ts';
import { AS_TEXT, type FieldDoubt } from './conversion.ts';

const MONTH = String.raw`\d{4}-(?:0[1-9]|1[0-2])`;
export const IS_ISO_MONTH = new RegExp(`^${MONTH}$`);
const IS_ISO_DAY = new RegExp(String.raw`^${MONTH}-\d\d(?:$|[T ]\d\d:)`);

const shapeOf = (text: string): string => text.replace(/\d/g, '0');

export const mayBeDate = (literal: string): boolean => /^\d{4}-\d\d?-\d\d?(?:$|[T ]\d)/.test(literal);

export function isSpeltOtherwise(value: string, literal: string): boolean {
  if (!mayBeDate(literal)) return false;
  // Any later day of a month is greater than the month under both readings.
  if (IS_ISO_MONTH.test(value)) return !/^.{7}-(?!01)\d\d/.test(literal);
  return IS_ISO_DAY.test(value) && shapeOf(literal) !== '0000-00-00' && shapeOf(literal) !== shapeOf(value);
}

export function literalQuestion(values: string[], literals: string[]): FieldDoubt | undefined {
  const value = values.find((one) => literals.some((literal) => isSpeltOtherwise(one, literal)));
  if (value === undefined) return undefined;
  const hasTime = values.some((one) => one.includes(':'));
  const type = values.some((one) => /:.*[-+Z]/.test(one)) ? 'TIMESTAMPTZ' : hasTime ? 'TIMESTAMP' : 'DATE';
  return {
    kind: 'type',
    cause: `holds text such as ${excerpt(value)}, and is compared with a date that is spelt otherwise`,
    choices: [{ meaning: `As ${type}`, request: { type } }, AS_TEXT],
  };
}

/** A month is its first day. Athena runs this too. */
export function withFirstDay(text: string): string {
  return `if(length(${text}) = 7, ${text} || '-01', ${text})`;
}
