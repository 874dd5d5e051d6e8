// What `->>` takes from JSON is text or NULL, so a path or a literal that is nearly right finds nothing, with no error.
import { quote } from '../../core/errors.ts';
import { type Extraction, extractionsIn } from '../../sql/json-usage.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { namesOfTable } from '../../sql/statement.ts';
import { callOf, constantOf, expressionToSql, type Node, nodesOf, wrap } from '../../sql/tree.ts';
import { hasAccents, literalsComparedWith } from '../../sql/usage.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';
import { checkDateLiterals } from '../types/date-literals.ts';

/** The same extraction from the table itself, whatever the statement calls that. */
function inTable({ node }: Extraction, tableNames: string[]): Node {
  const copy = structuredClone(node);
  const reference = nodesOf(copy).find(({ column_names }) => column_names)!;
  const [first, ...others] = reference.column_names!;
  if (others.length > 0 && tableNames.includes(fold(first!))) reference.column_names = others;
  delete copy.alias;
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

export async function checkJsonPaths({ session, statement }: QueryContext, { name }: Table): Promise<void> {
  async function firstOf(node: Node, condition = 'true'): Promise<string | undefined> {
    const values = `SELECT ${(await expressionToSql(session, [node]))[0]}::VARCHAR AS text FROM ${identifier(name)}`;
    const sql = `SELECT left(text, 100) FROM (${values}) WHERE text IS NOT NULL AND ${condition} LIMIT 1`;
    return (await session.tryRows<[string]>(sql))?.[0]?.[0];
  }
  const aliases = new Set(nodesOf(statement.tree ?? {}).map(({ alias = '' }) => fold(alias)));
  const stored = extractionsIn(statement.tree ?? {}).filter(({ column }) => !aliases.has(fold(column)));
  const byPath = Map.groupBy(stored, ({ path }) => path);
  for (const [path, same] of byPath) {
    const node = inTable(same[0]!, namesOfTable(statement, name));
    const value = await firstOf(node);
    const isTriedInOtherCase = byPath.keys().some((other) => other !== path && fold(other) === fold(path));
    if (value === undefined && !isTriedInOtherCase && (await firstOf(inLowerCase(node))) !== undefined)
      throw new StatementError(
        `No record has ${quote(path)}, but some have it in another case.`,
        'Spell its keys as json_keys shows them.',
      );

    const literals = literalsComparedWith(
      statement.tree!,
      same.map((one) => one.node),
    );
    checkDateLiterals(path, [value], literals);
    const isAccented = literals.some(({ text }) => hasAccents(text));
    if (isAccented && (await firstOf(node, 'text <> nfc_normalize(text)')) !== undefined)
      throw new StatementError(
        `${quote(path)} has accents that are stored apart from their letters.`,
        'Pass it through nfc_normalize.',
      );
    const plain = literals.find(({ text, isPrefix }) => !isPrefix && !/^[{[]|^null$/.test(text));
    const isNested = /^(\{\s*"|\[\s*["{\d])/.test(value ?? '');
    if (!plain || !isNested || (await firstOf(node, "NOT json_valid(text) OR text[1] NOT IN ('{', '[')")) !== undefined)
      continue;
    const [kinds, hint] = value!.startsWith('{')
      ? ['objects', 'Add one of their keys to the path.']
      : ['lists', 'Add [*] to the path, and use list_contains.'];
    throw new StatementError(`${quote(path)} holds ${kinds}, which do not compare with ${quote(plain.text)}.`, hint);
  }
}
