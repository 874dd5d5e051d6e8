// A column such as `currency` says what each amount beside it is counted in. Amounts in several have no sum or maximum.
import { quote } from '../../core/errors.ts';
import { lettersOf } from '../../formats/rows/columns.ts';
import { fold, identifier } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { expressionToSql } from '../../sql/tree.ts';
import type { QueryContext } from '../query/context.ts';
import { filtersOn } from '../query/filters.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';
import { CODE, KNOWN_MEASURE, matchesPadded, SIGN } from '../types/spellings.ts';

const CURRENCY = /(currency(code|iso(code)?)?|ccy|währung|waehrung|devise|moneda)$/;
const MONEY =
  /amount|amt|price|cost|total|revenue|sales|spend|fees?$|salary|balance|value|profit|^(net|gross|tax|paid|pay)$|betrag|preis|umsatz|montant|importe/;
/** As in `amount_usd`. */
const OWN_CURRENCY = new RegExp(
  String.raw`(^|\P{L})(${CODE}|base|converted|reporting|home)(\P{L}|$)|usd$|eur$|${SIGN}`,
  'iu',
);
const UNIT = /(units?|uom|unitofmeasure|einheit)$/;
const MEASURE = /^(value|quantity|qty|amount|measurement|reading|result|weight|volume|wert|menge)$/;
const MORE_MEASURES =
  'bytes?|seconds?|milliseconds?|minutes?|hours?|hrs|days?|[tlcf]|oz|tonnes?|gal|mi|miles|ft|[mg]wh|pcs|percent|%|count';
/** A statement that names such a column converts the amounts itself. */
const RATE = /rate|fx|factor|kurs/;

/** @param amount A folded name. */
function mayBeUnitOf(column: string, amount: string): boolean {
  const [own, other] = [lettersOf(column), lettersOf(amount)];
  if (CURRENCY.test(own)) return MONEY.test(other) && !OWN_CURRENCY.test(amount);
  const stem = own.replace(UNIT, '');
  return UNIT.test(own) && (stem === '' ? MEASURE.test(other) : stem === other);
}

/** Whether a column may hold the unit of amounts that the statement adds up or ranks, and so has to be read too. */
export function mayBeUnit({ aggregated, names }: Statement, column: string): boolean {
  const converts = (): boolean => names.values().some((name) => RATE.test(name));
  return aggregated.values().some((amount) => mayBeUnitOf(column, amount)) && !converts();
}

/** Of several, the one whose name starts as the amount's does, or else the nearest. */
function unitOf(columns: string[], amount: string): string | undefined {
  const distance = (name: string): number =>
    (fold(name.slice(0, 4)) === fold(amount.slice(0, 4)) ? 0 : columns.length) +
    Math.abs(columns.indexOf(name) - columns.indexOf(amount));
  return columns.filter((name) => mayBeUnitOf(name, fold(amount))).sort((a, b) => distance(a) - distance(b))[0];
}

/** Two of the units that the rows of an amount have, among those that the statement's filters let through. */
async function unitsIn(
  { session, statement }: QueryContext,
  table: string,
  amount: string,
  unit: string,
): Promise<string[]> {
  const text = `${identifier(unit)}::VARCHAR`;
  const isUnit = matchesPadded(text, `(?i:${CODE}|${SIGN}|${KNOWN_MEASURE}|${MORE_MEASURES})`);
  const find = (alias: string, where: string): Promise<[string][] | undefined> =>
    session.tryRows(`SELECT min(${text}) FROM ${identifier(table)} AS ${identifier(alias)}
      WHERE ${where} AND ${identifier(amount)} <> 0 AND ${isUnit} GROUP BY upper(trim(${text})) ORDER BY 1 LIMIT 2`);
  for (const filter of filtersOn(statement, table)) {
    const filtered = filter && (await find(filter.alias, (await expressionToSql(session, [filter.where]))[0]!));
    const units = (filtered ?? (await find(table, 'true')) ?? []).flat();
    if (units.length > 1) return units;
  }
  return [];
}

export async function checkUnits(query: QueryContext, { name, columns }: Table): Promise<void> {
  const { statement } = query;
  for (const amount of columns.filter((column) => statement.aggregated.has(fold(column)))) {
    const unit = unitOf(columns, amount);
    if (unit === undefined || statement.names.has(fold(unit)) || !mayBeUnit(statement, unit)) continue;
    const units = await unitsIn(query, name, amount, unit);
    if (units.length === 0) continue;
    const message = `${quote(amount)} is in ${units.map(quote).join(' and in ')}, as ${quote(unit)} shows, and the statement mixes them.`;
    throw new StatementError(message, `Group or filter by ${quote(unit)}. A statement that names it is run as it is.`);
  }
}
