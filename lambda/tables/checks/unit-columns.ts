// A column such as `currency` says what each amount beside it is counted in. Only names tell which amounts those are.
import { isMoney, wordsOf } from '../../formats/rows/columns.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { CODE, SIGN } from '../types/spellings.ts';

const CURRENCY = / ?(currency( ?(iso)? ?(code)?)|ccy|währung|waehrung|devise|moneda)$/;
/** As in `amount_usd`. */
const OWN_CURRENCY = new RegExp(`(^| )(${CODE}|converted|reporting|home|base amount)( |$)`, 'iu');
const UNIT = /(^| )(units?|uom|unit of measure|einheit)$/;
const QUANTITY = /^(quantity|qty|menge)$/;
const MEASURE =
  /^(value|measurement|reading|result|weight|volume|temp(erature)?|duration|wert)$|usage ?(amount|quantity)$/;

export const isCurrency = (column: string): boolean => CURRENCY.test(wordsOf(column));

const namesUnits = (column: string): boolean => isCurrency(column) || UNIT.test(wordsOf(column));

function mayBeUnitOf(column: string, amount: string): boolean {
  const [own, other] = [wordsOf(column), wordsOf(amount)];
  if (CURRENCY.test(own)) return isMoney(amount) && !OWN_CURRENCY.test(other) && !new RegExp(SIGN).test(amount);
  const stem = own.replace(UNIT, '');
  const isGeneral = stem === '' || stem === 'pricing';
  return UNIT.test(own) && (isGeneral ? QUANTITY.test(other) || MEASURE.test(other) : stem === other);
}

/** Whether a column may hold the unit of amounts that the statement adds up or sorts, and so has to be read too. */
export function mayBeUnit({ aggregated, ranked, isOrdered }: Statement, column: string): boolean {
  const amounts = [...aggregated, ...((isOrdered && ranked) || [])];
  return amounts.length > 0 && namesUnits(column) && amounts.some((amount) => mayBeUnitOf(column, amount));
}

/** Of several, the one whose name starts as the amount's does, or else the nearest. */
export function unitOf(columns: string[], amount: string): string | undefined {
  const firstWord = (name: string): string => wordsOf(name).split(' ')[0]!;
  function fits(unit: string): boolean {
    // Beside a quantity, the value is money. `Original Currency` is that of `Original Amount`.
    const isRival = (other: string): boolean =>
      isCurrency(unit) ? isMoney(other) && firstWord(other) === firstWord(unit) : QUANTITY.test(wordsOf(other));
    const mayHaveRival = isCurrency(unit) || fold(amount) === 'value';
    return !mayHaveRival || isRival(amount) || !columns.some((other) => other !== unit && isRival(other));
  }
  const distance = (unit: string): number =>
    (firstWord(unit) === firstWord(amount) ? 0 : columns.length) +
    Math.abs(columns.indexOf(unit) - columns.indexOf(amount));
  return columns
    .filter((unit) => namesUnits(unit) && mayBeUnitOf(unit, amount) && fits(unit))
    .sort((a, b) => distance(a) - distance(b))[0];
}
