// Which nested values does a statement read as JSON? Made from a struct, that JSON would have a null for each key that
// its record lacks, and times and numbers in other spellings.
import { fold } from './sql.ts';
import { argumentsOf, childrenOf, type Node, nodesOf } from './tree.ts';

const JSON_FUNCTION = /^(->>|json_(extract\w*|value|exists|keys|type|structure|contains|each|tree))$/;
const TEXT_SEARCH = /^(!?~~\*?|contains|regexp_\w+)$/;

const TEXT_FUNCTION = /^(->>|json_extract_(string|path_text))$/;

/** Folded names. */
export interface JsonUses {
  json: ReadonlySet<string>;
  /** Those of which the statement takes more than the text of a field, which is NULL for a key that is absent or null. */
  whole: ReadonlySet<string>;
  /** Those that it reads in any other way. */
  typed: ReadonlySet<string>;
  /** Those whose whole value it compares, computes with or unnests. */
  computed: ReadonlySet<string>;
  /** The typed ones, and those that it only passes on. */
  named: ReadonlySet<string>;
}

const nameOf = (node: Node): string => fold(node.function_name ?? '');
const isConstant = (node: Node): boolean => nodesOf(node).every(({ column_names }) => !column_names);

/** The operand that a node reads as JSON or searches as text. */
function jsonOperandOf(node: Node): Node | undefined {
  const [first] = argumentsOf(node);
  // The parser takes the operator -> for a lambda.
  if (node.type === 'LAMBDA') return isConstant(node.expr!) ? node.lhs : undefined;
  if (JSON_FUNCTION.test(nameOf(node))) return first?.child ?? first;
  return TEXT_SEARCH.test(nameOf(node)) ? first?.child : undefined;
}

/** The operands that a node hands on or only tests for NULL, with the name that each gets. */
function passedOn(node: Node): [Node, alias: string | undefined][] {
  const itemOf = (item: Node): Node => (nameOf(item) === 'unnest' ? (argumentsOf(item)[0] ?? item) : item);
  if (/^OPERATOR_IS_(NOT_)?NULL$/.test(String(node.type))) return [[node.children![0]!, undefined]];
  if (node.function && node.column_name_alias) return [[itemOf(node.function), node.column_name_alias[0]]];
  return (node.select_list ?? []).map((item) => (item.alias ? [itemOf(item), item.alias] : [item, undefined]));
}

export function jsonUses(tree: object): JsonUses {
  const nodes = nodesOf(tree);
  const readers = new Map(nodes.map((node) => [jsonOperandOf(node), node]));
  const passed = new Map(nodes.flatMap(passedOn));
  const callers = new Map(nodes.map((node) => [argumentsOf(node)[0], nameOf(node)]));
  const [json, whole, typed, computed] = [new Set<string>(), new Set<string>(), new Set<string>(), new Set<string>()];
  const uses = { json, whole, typed, computed };
  const named = new Set(nodes.flatMap(({ column_names = [] }) => column_names.map(fold)));
  const aliases: [name: string, alias: string][] = [];
  for (const node of nodes) {
    const path = node.column_names?.map(fold) ?? [];
    const name = path.pop();
    const key = /^(ARRAY|STRUCT)_EXTRACT$/.test(String(node.type)) ? node.children![1]?.literal?.text : undefined;
    for (const own of [...path, node.relation_name, key]) if (own !== undefined) uses.typed.add(fold(own));
    if (name === undefined) continue;
    const reader = readers.get(node);
    if (passed.has(node)) aliases.push([name, fold(passed.get(node) ?? name)]);
    else uses[reader ? 'json' : 'typed'].add(name);
    const caller = callers.get(node) ?? '';
    const isSearched = TEXT_SEARCH.test(caller) && caller !== 'contains';
    if (caller === 'unnest' || !(passed.has(node) || reader || isSearched)) computed.add(name);
    if (reader && !TEXT_FUNCTION.test(nameOf(reader.expr ?? reader))) uses.whole.add(name);
  }
  for (const names of Object.values(uses))
    for (const known of names) for (const [name, alias] of aliases) if (alias === known) names.add(name);
  return { ...uses, named: named.union(uses.typed) };
}

/** A value that is taken from one column's JSON by a constant path. */
export interface Extraction {
  node: Node;
  column: string;
  /** As `types` names it. */
  path: string;
}

export function extractionOf(node: Node): Extraction | undefined {
  const isArrow = node.type === 'LAMBDA' && isConstant(node.expr!);
  if (!isArrow && !/^(->>|json_(extract\w*|value))$/.test(nameOf(node))) return undefined;
  const [column, other] = nodesOf(node).flatMap(({ column_names }) => column_names?.at(-1) ?? []);
  const keys = nodesOf(node).flatMap(({ literal }) => literal?.text?.replace(/^\$\.?|^\//, '') ?? []);
  return column === undefined || other !== undefined ? undefined : { node, column, path: [column, ...keys].join('.') };
}

/** The outermost ones. */
export const extractionsIn = (node: object): Extraction[] =>
  [extractionOf(node) ?? childrenOf(node).flatMap(extractionsIn)].flat();
