// Amounts in several currencies or units have no sum, mean or order.
import { quote } from '../../core/errors.ts';
import { isMoney } from '../../formats/rows/columns.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { fold, identifier, literal } from '../../sql/sql.ts';
import { namesOfTable } from '../../sql/statement.ts';
import { nodesOf, treeToSql } from '../../sql/tree.ts';
import { ONE_UNIT, UNIT_OF, withUnitGuards } from '../../sql/unit-guards.ts';
import type { QueryContext } from '../query/context.ts';
import { binds } from '../query/readings.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';
import { KNOWN_MEASURE, matches, matchesPadded, MISSING, replaced } from '../types/spellings.ts';
import { isCurrency, mayBeUnit, unitOf } from './unit-columns.ts';

/** One of these shows that a column `unit` holds no departments. */
const MEASURES = `${KNOWN_MEASURE}|byte|second|minute|hour|hr|day|[tlcf]|oz|tonne|gal|mile|ft|[mg]wh|hpa|pc|percent|%|count|\\w+/\\w+`;
const MIXED = 'Mixed units: ';
/** Of a longer result, later groups are not looked at. */
const MAX_ROWS = 10_000;

export function mixedUnits(amount: string, unit: string, some: string[]): StatementError {
  const message = `${quote(amount)} is in ${some.map(quote).join(' and in ')}, as ${quote(unit)} shows, and the statement mixes them.`;
  const hint = `Group or filter by ${quote(unit)}, or convert the amounts. To mix them, also select count(DISTINCT ${identifier(unit)}).`;
  return new StatementError(message, hint);
}

/** One spelling for `EUR` and `Euro`, and for `h` and `hours`. */
function macrosFor(unit: string): string {
  const text = 'lower(trim(unit::VARCHAR))';
  const plain = isCurrency(unit)
    ? `upper(left(${text}, 3))`
    : replaced(
        replaced(text, String.raw`°|(\w\w)s$`, String.raw`\1`),
        '^(?:(h)(?:ou)?r|(s)ec(?:ond)?|(min)ute)$',
        String.raw`\1\2\3`,
      );
  return `CREATE OR REPLACE MACRO ${identifier(UNIT_OF)}(amount, unit) AS
      if(amount <> 0 AND NOT ${matchesPadded(text, MISSING)}, ${plain}, NULL);
    CREATE OR REPLACE MACRO ${identifier(ONE_UNIT)}(value, one, other) AS
      if(one <> other, error(${literal(MIXED)} || to_json([one, other])), value)`;
}

/** Two of the units that meet in one of the statement's results. Where it cannot be told, two that the table has. */
async function unitsMixed(query: QueryContext, table: string, amount: string[], unit: string): Promise<string[]> {
  const { session, statement } = query;
  const path = amount.slice(0, -1);
  const own = [...path, ...namesOfTable(statement, table)].map(fold);
  const guarded = withUnitGuards(statement.tree!, { amount: fold(amount.at(-1)!), unit, qualifiers: own, path });
  if (!guarded) return [];
  await session.query(macrosFor(unit));
  const [values, units] = [amount, [...path, unit]].map((names) => names.map(identifier).join('.'));
  const isKnown = isCurrency(unit) ? 'true' : `bool_or(${matches('unit', `(?i:${MEASURES})`)})`;
  const [all] =
    (await session.tryRows<string[]>(`SELECT min(unit), max(unit)
      FROM (SELECT ${identifier(UNIT_OF)}(${values}, ${units}) AS unit FROM ${identifier(table)})
      HAVING min(unit) <> max(unit) AND ${isKnown}`)) ?? [];
  if (!all) return [];
  const tried = await session.query(await treeToSql(session, guarded), { maxRows: MAX_ROWS }).catch(asRefusal);
  if (!(tried instanceof EngineError)) return [];
  const [, found] = tried.message.split(MIXED);
  if (found?.startsWith('[')) return JSON.parse(found);
  const isAlone = statement.reads.every((read) => read.table === fold(table));
  return isAlone && (await binds(query)) ? all : [];
}

export async function checkUnits(query: QueryContext, { name, columns }: Table): Promise<void> {
  const { tree, uses, aggregated, names: named } = query.statement;
  const isColumn = (own: string): boolean => columns.some((column) => fold(column) === fold(own));
  const beside = columns.some((column) => mayBeUnit(query.statement, column))
    ? columns.filter((column) => named.has(fold(column)))
    : [];
  const nested = nodesOf(tree ?? {}).flatMap(({ column_names: names = [] }) => {
    const start = names.slice(0, -1).findIndex(isColumn);
    return start >= 0 && aggregated.has(fold(names.at(-1)!)) && isMoney(names.at(-1)!) ? [names.slice(start)] : [];
  });
  for (const amount of tree ? [...beside.map((column) => [column]), ...nested] : []) {
    const unit = amount.length > 1 ? unitOf(['currency'], amount.at(-1)!) : unitOf(columns, amount[0]!);
    if (unit === undefined || uses.functions.get(fold(unit))?.includes('count')) continue;
    const units = await unitsMixed(query, name, amount, unit);
    if (units.length > 0) throw mixedUnits(amount.join('.'), unit, units);
  }
}
