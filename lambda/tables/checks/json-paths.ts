// What `->>` takes from JSON is text or NULL, so a path or a literal that is nearly right finds nothing, with no error.
import { quote } from '../../core/errors.ts';
import { extractionsIn } from '../../sql/json-usage.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { namesOfTable } from '../../sql/statement.ts';
import {
  callOf,
  constantOf,
  expressionToSql,
  hasSetOperation,
  type Node,
  nodesOf,
  referenceTo,
  wrap,
} from '../../sql/tree.ts';
import { type ComparedLiteral, hasAccents, literalsComparedWith } from '../../sql/usage.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';
import { checkDateLiterals } from '../types/date-literals.ts';

/** The same expression over the table itself, whatever the statement calls that and its columns. */
function inTable(expression: Node, tableNames: string[], aliased: Node[]): Node {
  const { alias, ...copy } = structuredClone(expression);
  for (const reference of nodesOf(copy).filter(({ column_names }) => column_names)) {
    const [first, ...others] = reference.column_names!;
    const [source, rival] = aliased.filter((node) => fold(node.alias!) === fold(others.at(-1) ?? first!));
    const outer = aliased.filter((node) => node !== source);
    // What has several sources is not followed.
    const isPlain = source && !rival && nodesOf(source).filter(({ column_names }) => column_names).length === 1;
    if (source) wrap(reference, () => (isPlain ? inTable(source, tableNames, outer) : referenceTo('/unknown')));
    else if (others.length > 0 && tableNames.includes(fold(first!))) reference.column_names = others;
  }
  return copy;
}

function inLowerCase(extraction: Node): Node {
  const copy = structuredClone(extraction);
  for (const node of nodesOf(copy)) {
    if (node.literal?.text) node.literal.text = node.literal.text.toLowerCase();
    if (node.column_names)
      wrap(node, (inner) => callOf('lower', callOf('json_extract_string', inner, constantOf('$'))));
  }
  return copy;
}

/** Gives the beginning of the first value at a path whose `text` meets a condition. */
type Finder = (condition: string) => Promise<string | undefined>;

/** @param first The first value at the path. */
async function checkLiterals(find: Finder, path: string, first: string, literals: ComparedLiteral[]): Promise<void> {
  checkDateLiterals(path, [first], literals);
  if (literals.some(({ text }) => hasAccents(text)) && (await find('text <> nfc_normalize(text)')) !== undefined) {
    const message = `${quote(path)} has accents that are stored apart from their letters.`;
    throw new StatementError(message, 'Pass it through nfc_normalize.');
  }
  const plain = literals.find(({ text, isPrefix }) => !isPrefix && !/^[{[]|^null$/.test(text));
  if (!plain || !/^(\{\s*"|\[\s*["{\d])/.test(first)) return;
  if ((await find("NOT json_valid(text) OR text[1] NOT IN ('{', '[')")) !== undefined) return;
  const [kinds, hint] = first.startsWith('{')
    ? ['objects', 'Add one of their keys to the path.']
    : ['lists', 'Add [*] to the path, and use list_contains.'];
  throw new StatementError(`${quote(path)} holds ${kinds}, which do not compare with ${quote(plain.text)}.`, hint);
}

export async function checkJsonPaths({ session, statement }: QueryContext, { name }: Table): Promise<void> {
  async function find(extraction: Node, condition = 'true'): Promise<string | undefined> {
    const [value] = await expressionToSql(session, [extraction]);
    const sql = `SELECT left(text, 100) FROM (SELECT ${value}::VARCHAR AS text FROM ${identifier(name)})
      WHERE text IS NOT NULL AND ${condition} LIMIT 1`;
    return (await session.tryRows<[string]>(sql))?.[0]?.[0];
  }
  const { tree = {} } = statement;
  const stored = extractionsIn(tree);
  for (const [path, same] of Map.groupBy(stored, (one) => one.path)) {
    const nodes = same.map(({ node }) => node);
    const aliased = nodesOf(tree).filter((node) => node.class && node.alias && !nodesOf(node).includes(nodes[0]!));
    // An alias in a union has values of other sources too.
    if (aliased.some(({ alias }) => fold(alias!) === fold(same[0]!.column)) && hasSetOperation(tree)) continue;
    const own = inTable(nodes[0]!, namesOfTable(statement, name), aliased);
    const first = await find(own);
    const isTriedInOtherCase = stored.some((other) => other.path !== path && fold(other.path) === fold(path));
    if (first !== undefined) await checkLiterals(find.bind(null, own), path, first, literalsComparedWith(tree, nodes));
    else if (!isTriedInOtherCase && (await find(inLowerCase(own))) !== undefined) {
      const message = `No record has ${quote(path)}, but some have it in another case.`;
      throw new StatementError(message, 'Spell its keys as json_keys shows them.');
    }
  }
}
