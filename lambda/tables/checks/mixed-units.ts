// Amounts in several currencies or units have no sum, mean or order.
import { quote } from '../../core/errors.ts';
import { isMoney } from '../../formats/rows/columns.ts';
import { groupBy } from '../../formats/rows/part.ts';
import { withColumnNames } from '../../sql/column-names.ts';
import { pivotsAsGroups } from '../../sql/pivots.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { fold, identifier } from '../../sql/sql.ts';
import { inspectStatement, namesOfTable, type Statement } from '../../sql/statement.ts';
import { hasSetOperation, nodesOf, type Tree, treeToSql } from '../../sql/tree.ts';
import { type Measured, ONE_UNIT, UNIT_OF, withUnitGuards } from '../../sql/unit-guards.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';
import { KNOWN_MEASURE, matches, matchesPadded, MISSING, replaced, SIGN } from '../types/spellings.ts';
import { isAsset, isCurrency, isMeasure, isSureCurrency, mayBeUnit, unitOf } from './unit-columns.ts';

/** One of these shows that a column `unit` holds no departments. */
const MEASURES = `${KNOWN_MEASURE}|byte|second|minute|hour|hr|day|[tlcf]|oz|tonne|gal|mile|ft|[mg]wh|hpa|pc|percent|%|count|\\w+/\\w+`;
const MIXED = /Mixed units\n(.*)\n(.*)\n(.*)/;

export function mixedUnits(amount: string, unit: string, some: string[]): StatementError {
  const message = `${quote(amount)} is in ${some.map(quote).join(' and in ')}, as ${quote(unit)} shows, and the statement mixes them.`;
  const hint = `Group or filter by ${quote(unit)}, or convert the amounts. To mix them, also select count(DISTINCT ${identifier(unit)}).`;
  return new StatementError(message, hint);
}

/** One spelling for `EUR` and `Euro`, and for `h` and `hours`. */
function macrosFor(unit: string): string {
  const text = 'lower(trim(unit::VARCHAR))';
  const plain = isCurrency(unit)
    ? `upper(left(${text}, ${isAsset(unit) ? 4 : 3}))`
    : replaced(
        replaced(text, String.raw`°|(\w\w)s$`, String.raw`\1`),
        '^(?:(h)(?:ou)?r|(s)ec(?:ond)?|(min)ute)$',
        String.raw`\1\2\3`,
      );
  return `CREATE OR REPLACE MACRO ${identifier(UNIT_OF)}(amount, unit) AS
      if(amount <> 0 AND NOT ${matchesPadded(text, MISSING)}, ${plain}, NULL);
    CREATE OR REPLACE MACRO ${identifier(ONE_UNIT)}(value, name, one, other) AS
      if(one <> other, error(concat_ws(chr(10), 'Mixed units', name, one, other)), value)`;
}

/** Whether a column's values, `text` as written and `unit` in one spelling, are units. A sure name settles that. */
function areUnitsSql({ amounts, unit }: Measured): string {
  if (isSureCurrency(unit)) return 'true';
  const codes = [...Intl.supportedValuesOf('currency'), SIGN, ...(isAsset(unit) ? ['BTC|ETH|USD[TC]'] : [])].join('|');
  const areCodes = `bool_and(unit IS NULL OR ${matchesPadded('text::VARCHAR', codes)})`;
  const mayBeMeasured = !isCurrency(unit) && (isMeasure(amounts[0]!) || !isMoney(amounts[0]!));
  if (!mayBeMeasured) return areCodes;
  // Eurostat has MIO_EUR beside PC_GDP.
  return `(bool_or(${matches('unit', `(?i:${MEASURES})`)} OR contains(text::VARCHAR, '_EUR')) OR ${areCodes})`;
}

/** @param table The one with the units. */
async function checkMeasured({ session }: QueryContext, table: string, tree: Tree, measured: Measured): Promise<void> {
  const { unit, path, isApart } = measured;
  const copies = withUnitGuards(tree, measured, isCurrency(unit));
  const first = copies.next().value as Tree | undefined;
  if (!first) return;
  await session.query(macrosFor(unit));
  // Tables that have one unit each may be put together.
  const isAlone = !hasSetOperation(tree);
  const written = `SELECT DISTINCT ${[...(isApart ? [] : path), unit].map(identifier).join('.')} AS text FROM ${identifier(table)}`;
  const several =
    await session.tryRows(`SELECT 1 FROM (SELECT text, ${identifier(UNIT_OF)}(1, text) AS unit FROM (${written}))
    HAVING ${isAlone ? 'min(unit) <> max(unit)' : 'count(unit) > 0'} AND ${areUnitsSql(measured)}`);
  for (const copy of several?.length ? [first, ...copies] : []) {
    // The hash has every value worked out, and none sent.
    const sql = `SELECT max(hash("/row")) FROM (${await treeToSql(session, copy)}) AS "/row"`;
    const tried = await session.query(sql).catch(asRefusal);
    if (!(tried instanceof EngineError)) return;
    const [, amount, ...units] = MIXED.exec(tried.message) ?? [];
    if (amount !== undefined) throw mixedUnits([...path, amount].join('.'), unit, units);
  }
}

interface Pair extends Pick<Measured, 'path' | 'isApart'> {
  amount: string;
  unit: string | undefined;
  /** The table with the unit. */
  holder: string;
}

/** A table without currencies may have them from a join, as an account's payments do. A country's is not theirs. */
function pairIn({ name, columns }: Table, tables: Table[], amount: string): Pair {
  const unit = unitOf(columns, amount);
  const isPlain = (column: string): boolean => isSureCurrency(column) && /^(currency|ccy|account)/i.test(column);
  const joined = (columns.some(isSureCurrency) ? [] : tables)
    .filter((other) => !other.columns.map(fold).includes(fold(amount)))
    .filter((other) => !/countr|nation|^(iso|code)/i.test(`${other.columns[0]} ${other.name}`))
    .map((other) => ({ holder: other.name, unit: unitOf(other.columns.filter(isPlain), amount), isApart: true }))
    .find((other) => unit === undefined && other.unit !== undefined);
  return { amount, unit, holder: name, path: [], isApart: false, ...joined };
}

/** XML has an amount as the `text` of an element such as `Amt`. */
async function nestedPair({ session }: QueryContext, table: Table, path: string[], amount: string): Promise<Pair> {
  const name = amount === 'text' ? path.at(-1)! : amount;
  const struct = `DESCRIBE SELECT unnest(${path.map(identifier).join('.')}) FROM ${identifier(table.name)}`;
  // A map's keys are not in its type.
  const fields = isMoney(name) ? ((await session.tryRows<[string]>(struct)) ?? [['currency']]) : [];
  const own = unitOf(fields.map(([field]) => field).filter(isCurrency), name);
  const unit = own ?? unitOf(table.columns.filter(isSureCurrency), `${path.at(-1)} ${name}`);
  return { amount, unit, holder: table.name, path, isApart: own === undefined };
}

async function withNames({ session, statement }: QueryContext, table: Table): Promise<Statement> {
  const sql = await withColumnNames(session, statement.tree!, table, (one) => unitOf(table.columns, one) !== undefined);
  return inspectStatement(
    session,
    sql,
    statement.reads.map((read) => read.table),
  );
}

export async function checkUnits(query: QueryContext, table: Table, tables: Table[]): Promise<void> {
  const { name, columns } = table;
  const hasUnits = tables.some((one) => one.columns.some((column) => mayBeUnit(query.statement, column)));
  const statement = hasUnits && query.statement.hidesNames ? await withNames(query, table) : query.statement;
  const { tree, uses, aggregated, names, reads, selects } = statement;
  const named = hasUnits ? columns.filter((column) => names.has(fold(column))) : [];
  const pairs = named.map((amount) => pairIn(table, tables, amount));
  for (const { column_names: [...path] = [] } of nodesOf(tree ?? {})) {
    const amount = path.pop() ?? '';
    const start = path.findIndex((own) => columns.some((column) => fold(column) === fold(own)));
    if (start >= 0 && aggregated.has(fold(amount)))
      pairs.push(await nestedPair(query, table, path.slice(start), amount));
  }
  const otherTables = reads.flatMap((read) => (read.table === fold(name) ? [] : namesOfTable(statement, read.table)));
  const otherOwners = [...otherTables, ...columns.map(fold)];
  for (const same of groupBy(pairs, ({ amount, unit, path }) => [...path, unit, isMeasure(amount)].join())) {
    const { unit, holder, path, isApart } = same[0]!;
    if (unit === undefined || uses.functions.get(fold(unit))?.includes('count')) continue;
    const measured = { amounts: same.map(({ amount }) => amount), unit, path, otherOwners, isApart };
    for (const own of [tree ?? [], pivotsAsGroups(selects)].flat()) await checkMeasured(query, holder, own, measured);
  }
}
