// Rows that are saved in the format that they came in keep their spelling: `$5.00` does not become 5, nor `1.2` 1.20.
// Each row of the table carries its text along in one more column. A value of the result takes that text only where
// it equals the row's own value, so the spelling can change and the value cannot.
import type { Part } from '../../formats/rows/part.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { asSubquery, withExactMedians } from '../../sql/rewrite.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { treeToSql } from '../../sql/tree.ts';
import type { QueryContext } from '../../tables/query/context.ts';
import type { LoadedTable } from '../../tables/query/loader.ts';
import { createViews, type TableView, withColumns } from '../../tables/view.ts';

const CARRIED = '/written';
const DELIMITERS: Record<string, string> = { csv: ',', tsv: '\t' };

interface WrittenRows {
  /** The statement, in parentheses. */
  sql: string;
  /** The result's columns that are text as written. From a JSON file, that is JSON text. */
  written: Set<string>;
}

/** The SQL for each column's text, if the part is of this kind of file. */
function textsIn({ layout: { columns, delimiter } }: Part, kind: string): Map<string, string> | undefined {
  const isJson = kind.includes('json');
  if (isJson ? !columns.some(({ json }) => json) : !delimiter || delimiter !== DELIMITERS[kind]) return undefined;
  const texts = columns.map(({ name, sql, json, type }) => [name, isJson ? json : type ? undefined : sql]);
  return new Map(texts.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

function carrying(view: TableView, names: string[], kind: string): TableView {
  return withColumns(view, [CARRIED], (part) => {
    const both = [view.valuesIn(part), textsIn(part, kind)!];
    return [`[${names.flatMap((name) => both.map((own) => `(${own.get(name) ?? 'NULL'})::VARCHAR`)).join()}]`];
  });
}

/** Nothing if the result is not rows of the first table, in the same kind of file. The views are then as they were. */
export async function writtenRows(
  { session, statement }: QueryContext,
  tables: LoadedTable[],
  kind: string,
): Promise<WrittenRows | undefined> {
  const data = tables[0]!;
  const { parts, name } = data.table;
  const tree = structuredClone(statement.tree);
  const root = tree?.statements![0]!.node;
  const isOnce = statement.reads.filter(({ table }) => table === fold(name)).length === 1;
  const isUngrouped = root?.select_list && !root.group_expressions && root.aggregate_handling !== 'FORCE_AGGREGATES';
  if (!isUngrouped || !isOnce || !statement.used || parts.length === 0) return undefined;
  const texts = parts.map((part) => textsIn(part, kind));
  if (texts.includes(undefined)) return undefined;

  const { columns } = await session.query(`FROM ${await asSubquery(session, statement.sql)} LIMIT 0`);
  const stored = new Set(texts.flatMap((own) => [...own!.keys()]));
  const names = columns.map((column) => column.name).filter((one) => stored.has(one) && !data.conversions.has(one));
  if (names.length === 0) return undefined;
  const values = columns.map((column) => {
    const value = identifier(column.name);
    const at = 2 * names.indexOf(column.name) + 1;
    if (at < 0) return value;
    const otherwise = kind.includes('json') ? `to_json(${value})::VARCHAR` : `${value}::VARCHAR`;
    const typed = `${identifier(CARRIED)}[${at}]`;
    const text = `${identifier(CARRIED)}[${at + 1}]`;
    // Without the rows that showed its dot to be for thousands, 1.250 would be read back as a fraction.
    const readsAlike = `coalesce(TRY_CAST(${text} AS DOUBLE) = TRY_CAST(${typed} AS DOUBLE), true)`;
    return `if(${value}::VARCHAR IS NOT DISTINCT FROM ${typed} AND ${readsAlike}, ${text}, ${otherwise}) AS ${value}`;
  });
  root.select_list!.push({ class: 'COLUMN_REF', type: 'COLUMN_REF', column_names: [CARRIED] });
  const sql = `(SELECT ${values.join()} FROM (${await withExactMedians(session, await treeToSql(session, tree!))}))`;
  await createViews(session, [carrying(data, names, kind)]);
  const described = await session.query(`DESCRIBE ${sql}`, { maxRows: 0 }).catch(asRefusal);
  if (!(described instanceof EngineError)) return { sql, written: new Set(names) };
  // The statement aggregates, or an inner SELECT does not pass the text on.
  await createViews(session, [data]);
  return undefined;
}
