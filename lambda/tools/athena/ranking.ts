// Which columns does a Trino statement sort, or compare by size? It may find too many, which costs a question.
import { perObject } from '../../core/lazy.ts';
import { isName, isSymbol, isWord, type SqlToken, tokenize, type TrinoStatement } from './statement.ts';

const RANKING_FUNCTIONS = [
  'min',
  'max',
  'min_by',
  'max_by',
  'least',
  'greatest',
  'array_sort',
  'array_min',
  'array_max',
];
/** What these give does not rank as their text does. */
const CONVERTING =
  /^((try_)?cast|count(_if)?|sum|avg|length|approx_distinct|date(_parse)?|parse_\w+|from_iso8601_\w+)$/;
const CLAUSES = ['select', 'from', 'where', 'group', 'having', 'order', 'limit'];
const SEPARATORS = [
  ...CLAUSES,
  'and',
  'or',
  'when',
  'then',
  'else',
  'by',
  'on',
  'join',
  'union',
  'intersect',
  'except',
];
/** Stands for every column. */
const ANY = '*';

/** A token, with what its brackets hold if it opens some. */
export type Item = SqlToken & { inner?: Item[] };

interface Ranking {
  ranked: Set<string>;
  /** What an alias stands for. */
  sources: [alias: string, names: string[]][];
}

export function nest(tokens: SqlToken[]): Item[] {
  const open: Item[][] = [[]];
  for (const token of tokens) {
    if (isSymbol(token, ')') || isSymbol(token, ']')) open.pop();
    else if (isSymbol(token, '(') || isSymbol(token, '[')) {
      const inner: Item[] = [];
      open.at(-1)!.push({ ...token, inner });
      open.push(inner);
    } else open.at(-1)!.push(token);
  }
  return open[0]!;
}

function compares(item: Item, at: number, items: Item[]): boolean {
  if (isSymbol(item, '<')) return !isSymbol(items[at + 1], '>');
  return isWord(item, 'between') || (isSymbol(item, '>') && !/^[<=-]$/.test(items[at - 1]?.text ?? ''));
}

/** The names whose values an expression passes on. */
function namesIn(items: Item[], ranking: Ranking): string[] {
  const names = items.flatMap((item, at) => {
    if (!item.inner) return isName(item) || (isSymbol(item, ANY) && at === items.length - 1) ? item.text : [];
    const [before, called] = [items[at - 2], items[at - 1]];
    const inner = visit(item.inner, ranking);
    // In `t (a, b) AS (…)` and `(…) t (a, b)`, columns get their names by position.
    const isAfterTable = (before?.inner !== undefined || isWord(before, 'as')) && !isWord(called, 'over', 'filter');
    if (isName(called) && (isAfterTable || (isWord(items[at + 1], 'as') && items[at + 2]?.inner)))
      for (const name of inner) ranking.sources.push([name, [ANY]]);
    if (isWord(called, ...RANKING_FUNCTIONS)) for (const name of inner) ranking.ranked.add(name);
    return CONVERTING.test(called?.text ?? '') ? [] : inner;
  });
  if (items.some(compares)) for (const name of names) ranking.ranked.add(name);
  return names;
}

function visit(items: Item[], ranking: Ranking): string[] {
  const all: string[] = [];
  /** By position, over all the SELECTs of a union. */
  const selected: string[][] = [];
  let [clause, position, start] = ['', 0, 0];
  for (let end = 0; end <= items.length; end++) {
    const next = items[end];
    if (next && !isSymbol(next, ',') && !isWord(next, ...SEPARATORS)) continue;
    const expression = items.slice(start, end);
    const names = namesIn(expression, ranking);
    all.push(...names);
    if (clause === 'select') {
      (selected[position] ??= []).push(...names);
      if (isName(expression.at(-1))) ranking.sources.push([expression.at(-1)!.text, selected[position]!]);
    } else if (clause === 'order') {
      const number = Number(expression[0]?.text);
      const byPosition =
        number > 0 ? [...(selected[number - 1] ?? []), ...selected.flat().filter((one) => one === ANY)] : [];
      for (const name of [...names, ...byPosition]) ranking.ranked.add(name);
    }
    if (isSymbol(next, ',')) position++;
    if (isWord(next, ...CLAUSES)) [clause, position] = [next!.text, 0];
    start = end + 1;
  }
  return all;
}

/** Gives the test for a column's name. */
export const rankedBy = perObject(({ sql }: TrinoStatement): ((column: string) => boolean) => {
  const ranking: Ranking = { ranked: new Set(), sources: [] };
  visit(nest(tokenize(sql)), ranking);
  const { ranked, sources } = ranking;
  // The loop also takes the names that it adds.
  for (const name of ranked)
    for (const [alias, names] of sources) if (alias === name) for (const source of names) ranked.add(source);
  return (column) => ranked.has(ANY) || ranked.has(column.toLowerCase());
});
