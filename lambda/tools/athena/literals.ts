// The literals that a Trino statement compares its columns with.
import { perObject } from '../../core/lazy.ts';
import type { ComparedLiteral } from '../../sql/usage.ts';
import { mayBeDate } from '../../tables/types/date-literals.ts';
import { isName, isWord, type SqlToken, tokenize, type TrinoStatement } from './statement.ts';

const isInComparison = (token: SqlToken): boolean =>
  token.kind === 'string' || /^[<>=!(,]$/.test(token.text) || isWord(token, 'between', 'and', 'in', 'not');

/** Gives the strings like dates that a column is compared with. As text, '2026-02' is less than '2026-02-01'. */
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

/** Gives the first words after each mention of a column, or none if the statement tests it for NULL. */
const testsOf = perObject(({ sql }: TrinoStatement): ((column: string) => string[]) => {
  const tokens = tokenize(sql);
  const wordsAfter = (at: number): string =>
    tokens
      .slice(at + 1, at + 4)
      .map(({ text }) => text)
      .join(' ');
  return (column) => {
    const tests = tokens.flatMap((token, at) =>
      isName(token) && token.text === column.toLowerCase() ? wordsAfter(at) : [],
    );
    return tests.some((test) => /^is (not )?null/.test(test)) ? [] : tests;
  };
});

export const valuesSoughtIn = (statement: TrinoStatement, column: string): string[] =>
  testsOf(statement)(column).flatMap((test) =>
    /^(= - 1|< 0)(?![\d.])/.test(test) ? '-1' : (/^(?:=|in \() '([^']*)'/.exec(test)?.[1] ?? []),
  );

/** Whether a column meets a test that other values pass, and NULL does not. */
export const isNegatedIn = (statement: TrinoStatement, column: string): boolean =>
  testsOf(statement)(column).some((test) => /^(not like|not in \(|< >|! =) '(?!-?')/.test(test));
