// What a Trino statement is, and which tables it can read, known before Athena sees it.
import { ToolError } from '../../core/errors.ts';

/** Reserved words that end a FROM clause. LIMIT and the like can also be names, so they do not. */
const AFTER_FROM = ['select', 'values', 'where', 'group', 'having', 'order', 'union', 'intersect', 'except'];
/** Words that can stand where a table can. */
const NOT_TABLES = ['unnest', 'lateral', 'json_table', 'with'];
/** Functions that have FROM among their arguments. */
const TAKES_FROM = ['extract', 'substring', 'trim'];

export interface TrinoStatement {
  /** From its first token to its last, without a final semicolon. */
  sql: string;
  /** The parts of each name that stands where a table can. Names of WITH queries are among them. */
  tableNames: string[][];
  /** The names of one part among those, less any that a WITH query has. */
  bareTableNames: string[];
  /** Every word and quoted name, in lower case. */
  names: Set<string>;
  /** It has a `*` or TABLE that takes all of a table's columns. */
  hasStar: boolean;
  /** It ends in an ORDER BY with no limit, which Trino drops from a subquery. */
  hasBareOrder: boolean;
}

export interface SqlToken {
  /** `word` is a keyword or a bare name, and `name` a quoted one. */
  kind: 'word' | 'name' | 'string' | 'symbol';
  /** Words and names are in lower case, as Trino compares them. */
  text: string;
  start: number;
  end: number;
}

// A number ends where its digits do: `1.from t` reads a table.
const TOKEN =
  /(?<skipped>\s+|--[^\r\n]*|\/\*[^]*?\*\/)|(?<string>'[^']*(?:''[^']*)*')|"(?<name>[^"]*(?:""[^"]*)*)"|(?<word>[a-z_]\w*)|(?<open>['"`]|\/\*)|\d[\d_]*(?:\.[\d_]*)?(?:e[+-]?\d[\d_]*)?|[^]/giy;

/** Must see strings and comments exactly where Trino does, or text could hide a table's name. */
export function tokenize(sql: string): SqlToken[] {
  const tokens: SqlToken[] = [];
  for (const { 0: text, index: start, groups } of sql.matchAll(TOKEN)) {
    const { skipped, string, name, word, open } = groups!;
    if (skipped !== undefined) continue;
    if (open !== undefined) {
      const message =
        open === '`' ? 'Trino has no backquoted names.' : `The statement opens ${open} and never closes it.`;
      throw new ToolError('QueryError', message, `Quote names as "name", and text as 'text'.`);
    }
    const span = { start, end: start + text.length };
    if (name !== undefined) tokens.push({ kind: 'name', text: name.replaceAll('""', '"').toLowerCase(), ...span });
    else if (word !== undefined) tokens.push({ kind: 'word', text: word.toLowerCase(), ...span });
    else tokens.push({ kind: string === undefined ? 'symbol' : 'string', text, ...span });
  }
  return tokens;
}

export function isWord(token: SqlToken | undefined, ...words: string[]): boolean {
  return token?.kind === 'word' && words.includes(token.text);
}

export function isSymbol(token: SqlToken | undefined, symbol: string): boolean {
  return token?.kind === 'symbol' && token.text === symbol;
}

function refuse(message: string): never {
  throw new ToolError('QueryError', message, 'Send one SELECT or WITH query, in Trino SQL.');
}

export function isName(token: SqlToken | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'name';
}

function dottedName(tokens: SqlToken[], start: number): string[] {
  const parts = [tokens[start]!.text];
  for (let at = start + 1; isSymbol(tokens[at], '.') && isName(tokens[at + 1]); at += 2)
    parts.push(tokens[at + 1]!.text);
  return parts;
}

/** It may find a name that is no table, which does no harm, but never misses one that is. */
function findTableNames(tokens: SqlToken[]): string[][] {
  const names: string[][] = [];
  const levels = [{ isInFrom: false, takesFrom: false }];
  let isTableNext = false;
  for (const [index, token] of tokens.entries()) {
    const [level, previous] = [levels.at(-1)!, tokens[index - 1]];
    const isTablePosition: boolean = isTableNext;
    isTableNext = false;
    if (isSymbol(token, '(') || isSymbol(token, '[')) {
      if (isWord(previous, 'table')) refuse('Table functions cannot be used.');
      levels.push({ isInFrom: isTablePosition, takesFrom: isWord(previous, ...TAKES_FROM) });
      isTableNext = isTablePosition;
    } else if (isSymbol(token, ')') || isSymbol(token, ']')) {
      levels.pop();
      if (levels.length === 0) refuse(`The statement has a ${token.text} that closes nothing.`);
    } else if (isSymbol(token, ',')) {
      isTableNext = level.isInFrom;
    } else if (isWord(token, 'from')) {
      // "IS [NOT] DISTINCT FROM" compares.
      isTableNext = !level.takesFrom && !isWord(previous, 'distinct');
      level.isInFrom ||= isTableNext;
    } else if (isWord(token, 'join', 'table')) {
      isTableNext = true;
    } else if (isWord(token, ...AFTER_FROM)) {
      level.isInFrom = false;
      // A table or WITH query can be called "substring", and be followed by a parenthesis.
      level.takesFrom = false;
    } else if (isTablePosition && isName(token)) {
      names.push(dottedName(tokens, index));
    }
  }
  if (levels.length > 1) refuse('The statement opens a bracket and never closes it.');
  return names;
}

function hasBareOrder(tokens: SqlToken[]): boolean {
  let depth = 0;
  let isBare = false;
  for (const [index, token] of tokens.entries()) {
    depth += Number(isSymbol(token, '(')) - Number(isSymbol(token, ')'));
    if (depth > 0) continue;
    const next = tokens[index + 1];
    if (isWord(token, 'order')) isBare = true;
    if (isWord(token, 'limit', 'offset') && /^(\d|all$)/.test(next?.text ?? '')) isBare = false;
    if (isWord(token, 'fetch') && isWord(next, 'first', 'next')) isBare = false;
  }
  return isBare;
}

/** A WITH query's name is followed by `AS (`, or by a list of columns and then that. */
function isDefined(tokens: SqlToken[], name: string): boolean {
  return tokens.some((token, index) => {
    if (!isName(token) || token.text !== name) return false;
    const hasColumns = isSymbol(tokens[index + 1], '(');
    const end = hasColumns ? tokens.findIndex((one, at) => at > index && isSymbol(one, ')')) : index;
    return isWord(tokens[end + 1], 'as') && isSymbol(tokens[end + 2], '(');
  });
}

function isStar(token: SqlToken, previous: SqlToken | undefined): boolean {
  const startsItem =
    isWord(previous, 'select', 'distinct', 'all') || isSymbol(previous, ',') || isSymbol(previous, '.');
  return isWord(token, 'table') || (isSymbol(token, '*') && startsItem);
}

/** Refuses all but one query. In Trino's grammar no query can hold a statement that writes. */
export function inspectTrinoStatement(text: string): TrinoStatement {
  const tokens = tokenize(text);
  while (isSymbol(tokens.at(-1), ';')) tokens.pop();
  if (tokens.some((token) => isSymbol(token, ';'))) refuse('Only one statement can run.');
  const first = tokens.find((token) => !isSymbol(token, '('));
  if (!isWord(first, 'select', 'with', 'values', 'table')) refuse('Only a query that reads can run.');
  const tableNames = findTableNames(tokens);
  const bare = new Set(tableNames.filter(({ length }) => length === 1).flat());
  return {
    sql: text.slice(tokens[0]!.start, tokens.at(-1)!.end),
    tableNames,
    bareTableNames: [...bare].filter((name) => !NOT_TABLES.includes(name) && !isDefined(tokens, name)),
    names: new Set(tokens.filter(isName).map((token) => token.text)),
    hasStar: tokens.some((token, index) => isStar(token, tokens[index - 1])),
    hasBareOrder: hasBareOrder(tokens),
  };
}

export function mayRead({ hasStar, names }: TrinoStatement, column: string): boolean {
  return hasStar || names.has(column.toLowerCase());
}

/** The statement, with one more WITH query before its own. */
export function withTable(statement: TrinoStatement, name: string, query: string): TrinoStatement {
  const [first, second] = tokenize(statement.sql);
  const opening = isWord(first, 'with') ? (isWord(second, 'recursive') ? second : first) : undefined;
  const sql = opening
    ? `${statement.sql.slice(0, opening.end)} ${name} AS (${query}),${statement.sql.slice(opening.end)}`
    : `WITH ${name} AS (${query}) ${statement.sql}`;
  return { ...statement, sql };
}
