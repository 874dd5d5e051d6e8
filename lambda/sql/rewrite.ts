// Changes to a statement's text. They go by its words, since a PIVOT may have no syntax tree.
import type { Session } from './session.ts';
import { literal } from './sql.ts';

const INTERPOLATING = /^(\w+_)?(median|mad|quantile_cont|percentile_cont)$/;
const AFTER_ARGUMENT = new Set([',', ')', 'asc', 'desc', 'nulls', 'order']);
/** The second argument makes both halves of a call easy to take out of a column's name again. */
const CLOSING = ", '/')";
const MACROS = `CREATE OR REPLACE MACRO "/exact"(x DOUBLE, y) AS x, (x, y) AS x;
  CREATE OR REPLACE MACRO "/exact_list"(x DOUBLE[], y) AS x, (x, y) AS x`;

/** A statement's words and signs, without its comments. `start` counts bytes. */
function tokensOf(session: Session, sql: string): Promise<[word: string, start: number][]> {
  const tokens = `sql_tokenize(${literal(sql)})`;
  return session.rows(`SELECT word, start FROM ${tokens} WHERE token_type::VARCHAR <> 'COMMENT' ORDER BY start`);
}

/** The statement in a form that can stand in parentheses. */
export async function asSubquery(session: Session, sql: string): Promise<string> {
  const bytes = Buffer.from(sql);
  const ends = await session.rows<[number]>(
    `SELECT start FROM sql_tokenize(${literal(sql)}) WHERE token_type::VARCHAR = 'TERMINATOR'`,
  );
  for (const [start] of ends) bytes.write(' ', start);
  return `(${bytes.toString()}\n)`;
}

/** A result column's name as the caller's statement gives it. */
export function nameAsWritten(name: string): string {
  return name.includes('"/exact') ? name.replace(/"\/exact(_list|_number)?"\(|, '\/'\)/g, '') : name;
}

function endOfArgument(words: string[], first: number): number {
  let end = first;
  for (let depth = 0; end < words.length && (depth > 0 || !AFTER_ARGUMENT.has(words[end]!)); end++) {
    if (['(', '[', '{'].includes(words[end]!)) depth++;
    if ([')', ']', '}'].includes(words[end]!)) depth--;
  }
  return end;
}

/** The index of the first word of what the function at `name` interpolates. */
function startOfArgument(words: string[], name: number): number {
  const closing = endOfArgument(words, name + 2);
  if (words.slice(closing, closing + 6).join(' ') === ') within group ( order by') return closing + 6;
  return words[name + 2] === 'distinct' ? name + 3 : name + 2;
}

/**
 * DuckDB cuts a median of decimals to their own scale, so that of 1.5 and 2.0 would be 1.7. The argument of such a
 * function is therefore passed through a macro that makes doubles of numbers.
 */
export async function withExactMedians(session: Session, sql: string): Promise<string> {
  if (!/median|mad\b|_cont\b/i.test(sql)) return sql;
  await session.query(MACROS);
  const tokens = await tokensOf(session, sql);
  const words = tokens.map(([word]) => word.toLowerCase().replace(/^"(\w+)"$/, '$1'));
  const inserts = words.flatMap((word, index): [at: number, text: string][] => {
    if (!INTERPOLATING.test(word) || words[index + 1] !== '(') return [];
    const opening = word.startsWith('list_') ? '"/exact_list"(' : '"/exact"(';
    const start = startOfArgument(words, index);
    const end = endOfArgument(words, start);
    // Without arguments of its own, the function is chained to its value: `x.median()`.
    if (start === end) return words[index - 1] === '.' ? [[tokens[index]![1], `${opening}'/').`]] : [];
    const isColumnList = words[end + 1] === 'as' && words[end + 2] === '(';
    if (isColumnList) return [];
    return [
      [tokens[start]![1], opening],
      [tokens[end]![1], CLOSING],
    ];
  });
  let bytes = Buffer.from(sql);
  for (const [at, text] of inserts.sort(([a], [b]) => b - a))
    bytes = Buffer.concat([bytes.subarray(0, at), Buffer.from(text), bytes.subarray(at)]);
  return bytes.toString();
}

const PIVOT_WORDS = new Set(['pivot', 'pivot_wider']);
const AFTER_ON_LIST = new Set(['using', 'group', 'order', 'limit', 'offset', 'union', 'except', 'intersect', ')', ';']);

/** Where the words at one depth of parentheses stand in a PIVOT. */
interface Level {
  isPivot?: boolean;
  /** The ON expression that is being read: the index of its first word, and whether it lists its values. */
  item?: { first: number; hasValues?: boolean } | undefined;
}

/**
 * A PIVOT that takes its columns from the data is several statements to DuckDB, and has no syntax tree. With `IN (NULL)`
 * after each ON expression it has one, which names the same tables, columns and functions. This is parsed, never run.
 */
export async function withFixedPivots(session: Session, sql: string): Promise<string> {
  const words = [...(await tokensOf(session, sql)).map(([word]) => word), ';'];
  const levels: Level[] = [{}];
  for (const [index, written] of words.entries()) {
    const word = written.toLowerCase();
    const level = levels.at(-1) ?? {};
    if (level.item && (word === ',' || AFTER_ON_LIST.has(word))) {
      if (!level.item.hasValues) {
        words[level.item.first] = `(${words[level.item.first]}`;
        words[index - 1] += ') IN (NULL)';
      }
      level.item = word === ',' ? { first: index + 1 } : undefined;
    } else if (level.item && word === 'in') level.item.hasValues = true;
    else if (level.isPivot && word === 'on') level.item = { first: index + 1 };
    if (PIVOT_WORDS.has(word)) level.isPivot = true;
    if (word === '(' || word === '[') levels.push({});
    if (word === ')' || word === ']') levels.pop();
  }
  return words.join(' ');
}
