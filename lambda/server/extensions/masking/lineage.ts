// Which columns of a result can hold the values of a secret column. The statement itself runs on the real values, so
// that counts, filters and joins are right. Names are followed without their scopes, which can only mask too much.
import { type Node, nodesOf } from '../../../sql/tree.ts';
import { isLabelColumn, isSecretName, isSureName, isValueColumn } from './names.ts';

/** Functions whose result tells about their arguments without showing them. */
const OPAQUE_FUNCTION =
  /^(?:count.*|approx_count_distinct|(?:str|char_|octet_|array_)?len(?:gth)?|md5.*|sha\d+|hash|typeof|!?~~\*?|contains|(?:starts|ends)_with|regexp_(?:full_)?match(?:es)?)$/;
const TESTS = /^(?:COMPARE_|CONJUNCTION_|OPERATOR_(?:NOT|IS_))/;
const EXTRACTS = /extract|^->|element_at|json_value/i;
/** The parts of an expression that only choose or order its rows. */
const CHOOSING_PARTS = new Set(['filter', 'order_bys', 'orders', 'partitions', 'when_expr']);
/** The columns of SUMMARIZE that show values. */
export const SUMMARY_VALUES = ['min', 'max', 'avg', 'q25', 'q50', 'q75'];

interface SyntaxNode extends Node {
  subquery_type?: string;
  replace_list?: { key: string; value: SyntaxNode }[];
  /** The rows of VALUES. */
  values?: object;
}

/** The name of the secret column that a value may come from. */
type SecretOrigin = string | undefined;

export interface SecretLineage {
  /** For each result column. */
  origins: SecretOrigin[];
  /** Set when the statement could not be followed: any text in the result may then be from this column. */
  anywhere?: SecretOrigin;
}

/** Of several origins, the one that masks the most. */
function strongest(origins: SecretOrigin[]): SecretOrigin {
  return origins.find((origin) => origin && isSureName(origin)) ?? origins.find(Boolean);
}

const branchesOf = (query: SyntaxNode): SyntaxNode[] =>
  query.select_list ? [query] : (query.children ?? [query.left!, query.right!]).flatMap(branchesOf);
const hasStar = (item: SyntaxNode): boolean =>
  nodesOf(item).some((node) => node.type === 'STAR' && (node === item || !!node.columns));
const isUnnest = (item: SyntaxNode): boolean => /^unnest$/i.test(item.function_name ?? '');
const nameOf = (item: SyntaxNode): string | undefined => item.alias ?? item.column_names?.at(-1);
const secretWordIn = (text = ''): SecretOrigin => strongest((text.match(/[\w-]+/g) ?? []).filter(isSecretName));

/** For SQL that has no tree, such as Athena's: once it names a secret, only a column that it never defines is clear. */
export function traceByWords(
  sql: string,
  tableColumns: readonly string[],
  resultColumns: readonly string[],
): SecretLineage {
  const chosen = /\bcolumns\s*\(|#\d/i.test(sql) ? strongest(tableColumns.filter(isSecretName)) : undefined;
  const secret =
    chosen ?? secretWordIn(sql.replace(/\b(?:count|length)\(\s*(?:distinct\s+)?[\w".]+\s*\)/gi, 'count(1)'));
  const isPlain = (name: string): boolean => {
    const defined = new RegExp(
      `(?:\\bas|[\\w)'"\\]](?<!\\b(?:select|distinct|by|where|and|or|on)))\\s+"?${RegExp.escape(name)}\\b`,
      'i',
    );
    return /^(?!_col\d)[\w -]+$/.test(name) && !defined.test(sql);
  };
  const origins = resultColumns.map((name) => (isSecretName(name) ? name : isPlain(name) ? undefined : secret));
  return {
    origins,
    anywhere: /\b(?:union|(?:un)?pivot|unnest|values)\b|\bas\s+\w+\s*\(/i.test(sql) ? secret : undefined,
  };
}

/** @param known Table columns that are secret under another name than their own, each with that name. */
export function traceColumns(
  tree: object,
  tableColumns: readonly string[],
  resultColumns: readonly string[],
  known: [string, string][],
): SecretLineage {
  const nodes = nodesOf(tree);
  const stored = new Set(tableColumns.map((name) => name.toLowerCase()));
  const aliases = new Set(nodes.flatMap(({ alias }) => alias?.toLowerCase() ?? []));
  const rowNames = new Set(
    nodes.flatMap((node) =>
      (node.class ? [] : [node.table_name, node.alias]).flatMap((name) => name?.toLowerCase() ?? []),
    ),
  );
  const derived = new Map(known.map(([column, name]) => [column.toLowerCase(), name]));
  /** The origin of an expression that has no name, and so goes by its own text. */
  let unnamed: SecretOrigin;
  let anywhere: SecretOrigin;

  const anySecret = (): SecretOrigin => strongest([...tableColumns.filter(isSecretName), ...derived.values(), unnamed]);

  function originOfName(name: string): SecretOrigin {
    const folded = name.toLowerCase();
    // The engine numbers the second column of a name.
    const own = [
      derived.get(folded),
      derived.get(folded.replace(/[_:]\d+$/, '')),
      isSecretName(name) ? name : undefined,
    ];
    const isExpression = /\W/.test(name) && !stored.has(folded) && !aliases.has(folded);
    return isExpression ? strongest([unnamed, ...own]) : strongest(own);
  }

  function derive(name: string | undefined, origin: SecretOrigin): void {
    if (origin === undefined) return;
    if (name === undefined) unnamed = strongest([unnamed, origin]);
    else derived.set(name.toLowerCase(), strongest([derived.get(name.toLowerCase()), origin])!);
  }

  function originOf(node: SyntaxNode): SecretOrigin {
    const { type = '', function_name: called = '', column_names: path } = node;
    if (TESTS.test(type) || OPAQUE_FUNCTION.test(called.toLowerCase()) || node.subquery_type === 'EXISTS')
      return undefined;
    if (type === 'STAR' || type === 'POSITIONAL_REFERENCE') return anySecret();
    if (node.select_list) return strongest(node.select_list.map(originOf));
    if (path) {
      const last = path.at(-1)!;
      if (rowNames.has(last.toLowerCase()) && !stored.has(last.toLowerCase())) return anySecret();
      return strongest([originOfName(last), ...path.map((name) => derived.get(name.toLowerCase()))]);
    }
    // In `name.upper()`, the parser takes the column for a schema.
    const receivers = called ? (node.qualified_name?.path?.slice(0, -1) ?? []) : [];
    const keys = EXTRACTS.test(called || type) ? nodesOf(node).map(({ literal }) => secretWordIn(literal?.text)) : [];
    const parts = Object.entries(node).filter(
      ([name, part]) => typeof part === 'object' && part && !CHOOSING_PARTS.has(name),
    );
    return strongest([...receivers.map(originOfName), ...keys, ...parts.map(([, part]) => originOf(part))]);
  }

  /** The origin of each column of a query, unless a star hides their places. */
  function originsByPlace(query: SyntaxNode): SecretOrigin[] | undefined {
    const lists = branchesOf(query).map((select) => select.select_list!);
    if (query.setop_type === 'UNION_BY_NAME' || lists.flat().some(hasStar)) return undefined;
    return lists[0]!.map((_, at) => strongest(lists.map((list) => list[at] && originOf(list[at]))));
  }

  function lose(origin: SecretOrigin): void {
    anywhere = strongest([anywhere, origin]);
  }

  function followItem(item: SyntaxNode): void {
    if (item.type === 'STAR' && !item.alias) {
      for (const { key, value } of item.replace_list ?? []) derive(key, originOf(value));
      for (const { key, value } of (item.rename_list ?? []) as { key: { column: string }; value: string }[])
        derive(value, originOfName(key.column));
    } else if (hasStar(item) || item.type === 'POSITIONAL_REFERENCE' || isUnnest(item)) {
      // Such an item gives columns whose names are not written in the statement.
      lose(originOf(item));
    } else derive(nameOf(item), originOf(item));
  }

  /** Columns that get their names by place, from a list of aliases or from the first branch of a union. */
  function followPlaces(names: (string | undefined)[], query: SyntaxNode | undefined): void {
    const origins = query && originsByPlace(query);
    for (const [at, name] of names.entries()) derive(name, origins ? origins[at] : anySecret());
  }

  function followUnion(union: SyntaxNode): void {
    const branches = branchesOf(union);
    const shapes = new Set(
      branches.map(({ select_list, from_table }) =>
        JSON.stringify([select_list, from_table?.table_name ?? from_table], withoutLocation),
      ),
    );
    if (originsByPlace(union)) followPlaces(branches[0]!.select_list!.map(nameOf), union);
    else if (shapes.size > 1) lose(anySecret());
  }

  function follow(node: SyntaxNode): void {
    for (const item of node.select_list ?? []) followItem(item);
    if (node.aliases) followPlaces(node.aliases, node.query_node);
    if (node.column_name_alias && !node.function) followPlaces(node.column_name_alias, node.subquery?.node);
    if (/^(?:SET_OPERATION|RECURSIVE_CTE)_NODE$/.test(node.type ?? '') && node.setop_type !== 'UNION_BY_NAME')
      followUnion(node);
    if (node.type === 'PIVOT') for (const name of node.unpivot_names ?? []) derive(name, originOf(node.pivots!));
    if (node.function) lose(/^query/i.test(node.function.function_name ?? '') ? anySecret() : originOf(node.function));
    if (node.type === 'PIVOT' || node.type === 'EXPRESSION_LIST') lose(originOf(node.aggregates ?? node.values ?? {}));
    if (node.show_type === 'SUMMARY' && !resultColumns.includes('column_name'))
      for (const name of SUMMARY_VALUES) derive(name, anySecret());
  }

  // In a table of settings, `WHERE name = 'password'` chooses a secret value.
  const chosen = strongest(nodes.map(({ literal }) => literal?.text?.replaceAll('%', '') ?? '').filter(isSecretName));
  const named = new Set(nodes.map(({ column_names }) => column_names?.at(-1)?.toLowerCase()));
  const hasLabel = (at: number): boolean =>
    tableColumns.some(isLabelColumn) || named.has(tableColumns[at - 1]?.toLowerCase() ?? '');
  for (const [at, name] of tableColumns.entries()) if (isValueColumn(name) && hasLabel(at)) derive(name, chosen);

  const progress = (): string => JSON.stringify([[...derived], unnamed, anywhere]);
  for (let before = ''; before !== progress(); ) {
    before = progress();
    nodes.forEach(follow);
  }
  const root = nodes.find(({ type }) => type?.endsWith('_NODE'))!;
  const byPlace = branchesOf(root).some(({ select_list }) => select_list!.some(isUnnest))
    ? undefined
    : originsByPlace(root);
  return { origins: byPlace?.length === resultColumns.length ? byPlace : resultColumns.map(originOfName), anywhere };
}

function withoutLocation(name: string, value: unknown): unknown {
  return name.startsWith('query_location') ? undefined : value;
}
