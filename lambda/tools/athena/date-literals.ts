// Athena compares text as text, so '2026-02' is less than '2026-02-01'.
import { perObject } from '../../core/lazy.ts';
import type { ComparedLiteral } from '../../sql/usage.ts';
import { mayBeDate } from '../../tables/types/date-literals.ts';
import { isName, isWord, type SqlToken, tokenize, type TrinoStatement } from './statement.ts';

const isInComparison = (token: SqlToken): boolean =>
  token.kind === 'string' || /^[<>=!(,]$/.test(token.text) || isWord(token, 'between', 'and', 'in', 'not');

/** Gives the strings like dates that a column is compared with. */
export const datesComparedWith = perObject(({ sql }: TrinoStatement): ((column: string) => ComparedLiteral[]) => {
  const found: [column: string, literal: ComparedLiteral][] = [];
  let subject: SqlToken | undefined;
  for (const token of tokenize(sql)) {
    if (!isInComparison(token)) subject = token;
    if (token.kind !== 'string' || !isName(subject)) continue;
    const isStart = /^\s*(>=|<|between)\s*$/i.test(sql.slice(subject!.end, token.start));
    found.push([subject!.text, { text: token.text.slice(1, -1), isStart }]);
  }
  return (column) =>
    found.flatMap(([name, literal]) => (name === column.toLowerCase() ? literal : [])).filter(mayBeDate);
});
