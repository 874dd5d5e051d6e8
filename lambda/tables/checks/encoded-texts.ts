// Text may stand for something else: a list in JSON, or a URL with escapes. SQL then answers about its characters.
import { quote } from '../../core/errors.ts';
import { wordsOf } from '../../formats/rows/columns.ts';
import { fold, identifier, literal } from '../../sql/sql.ts';
import { argumentsOf, type Node, nodesOf } from '../../sql/tree.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';

const URL_NAME = /\b(ur[il]|agent|referr?er)\b/;
/** A character that URLs escape, between the letters that a pattern has beside it. */
const UNESCAPED = /[a-z\d]{0,40}[ \u00a0-\uffff]+[a-z\d]{0,40}/i;
/** A statement that has one knows of them. */
const ESCAPE = /%20|%[c-e][\da-f]%[89ab]/i;

/** The operand that a node measures or indexes as it would a list. */
function listIn(node: Node): Node | undefined {
  if (node.type === 'ARRAY_EXTRACT') return node.children![0];
  return node.function_name === 'len' ? argumentsOf(node)[0] : undefined;
}

export async function checkEncodedTexts({ session, statement }: QueryContext, { name, columns }: Table): Promise<void> {
  async function has(column: string, condition: string): Promise<boolean> {
    const texts = `SELECT ${identifier(column)}::VARCHAR AS text FROM ${identifier(name)} WHERE typeof(${identifier(column)}) = 'VARCHAR'`;
    return Boolean((await session.tryRows(`FROM (${texts}) WHERE ${condition} LIMIT 1`))?.length);
  }
  const lists = new Set(
    nodesOf(statement.selects).flatMap((node) => listIn(node)?.column_names?.slice(-1).map(fold) ?? []),
  );
  for (const column of columns.filter((one) => statement.names.has(fold(one)))) {
    if (lists.has(fold(column)) && (await has(column, `text ^@ '[' AND (json_valid(text) OR text LIKE '[''%'']')`))) {
      const hint = 'Use json_array_length(x), x->>0 or x::VARCHAR[]. For its characters, use length or substr.';
      throw new StatementError(
        `${quote(column)} holds lists as text, which len and [] would take by the character.`,
        hint,
      );
    }
    const sought = URL_NAME.test(wordsOf(column)) ? (statement.uses.texts.get(fold(column)) ?? []) : [];
    for (const text of sought.some((one) => ESCAPE.test(one)) ? [] : sought) {
      const [part] = UNESCAPED.exec(text) ?? [];
      if (
        part &&
        (await has(column, `text ILIKE '%' || replace(url_encode(${literal(part)}), '%', '$%') || '%' ESCAPE '$'`))
      )
        throw new StatementError(
          `${quote(column)} has ${quote(part)} with a URL's escapes.`,
          'Pass it through url_decode.',
        );
    }
  }
}
