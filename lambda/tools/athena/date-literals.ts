// Athena compares text as text, so '2026-02' is less than '2026-02-01'.
import { quote, ToolError } from '../../core/errors.ts';
import { perObject } from '../../core/lazy.ts';
import { isSpeltOtherwise, mayBeDate } from '../../tables/types/date-literals.ts';
import { isName, isWord, type SqlToken, tokenize, type TrinoStatement } from './statement.ts';

const isInComparison = (token: SqlToken): boolean =>
  token.kind === 'string' || /^[<>=!(,]$/.test(token.text) || isWord(token, 'between', 'and', 'in', 'not');

/** Gives the strings like dates that a column is compared with. */
export const datesComparedWith = perObject(({ sql }: TrinoStatement): ((column: string) => string[]) => {
  const found: [column: string, literal: string][] = [];
  let subject: SqlToken | undefined;
  for (const token of tokenize(sql)) {
    const text = token.text.slice(1, -1);
    if (!isInComparison(token)) subject = token;
    else if (token.kind === 'string' && isName(subject) && mayBeDate(text)) found.push([subject!.text, text]);
  }
  return (column) => found.flatMap(([name, text]) => (name === column.toLowerCase() ? text : []));
});

/** @param values Some of those of a column of text. */
export function checkDateLiterals(statement: TrinoStatement, column: string, values: unknown[]): void {
  for (const literal of datesComparedWith(statement)(column)) {
    const value = values.find((one) => typeof one === 'string' && isSpeltOtherwise(one, literal));
    if (typeof value !== 'string') continue;
    const message = `Column ${quote(column)} holds text such as ${quote(value)}, which does not compare rightly with ${quote(literal)}.`;
    throw new ToolError('QueryError', message, 'Spell the literal as the values are, or parse the column in sql.');
  }
}
