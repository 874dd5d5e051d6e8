// A column such as `currency` says what each amount beside it is counted in. Only names tell which amounts those are.
import { isMoney, wordsOf } from '../../formats/rows/columns.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { CODE, SIGN } from '../types/spellings.ts';

const SURE_CURRENCY = /(?<!crypto ?)(currency|ccy|w(ä|ae)hrung|devise|moneda)( ?(iso|code|cd|id|key|4217))*$/;
/** These hold currencies only if their values show it. */
const MAYBE_CURRENCY =
  /((^| )(cur(r|rency)?|crn?cy|iso|denomination|waers|whg|währg|divisa|moeda|monnaie|munt|[vw]aluta)|валюта|币种|通貨|통화)( ?(code|cd|name|symbol))?$/;
/** Beside these, a price or a value is in some other money. */
const ASSET = /^(asset|coin)$/;
/** As in `amount_usd`. */
const OWN_CURRENCY = new RegExp(
  `(^| )(${CODE}|converted|reporting|home|base amount|in (lc|local|company|group|base)|amount (base|lc)$)( |$)`,
  'iu',
);
const UNIT = /(^| )(units?|uom|unit of measure|einheit|meins)$/;
const QUANTITY = /^(quantity|qty|menge)$/;
const MEASURE =
  /^((obs )?value|measurement|reading|result|weight|volume|temp(erature)?|duration|wert)$|usage ?(amount|quantity)$/;

/** `Amount in local currency` holds amounts. */
export const isSureCurrency = (column: string): boolean =>
  SURE_CURRENCY.test(wordsOf(column)) && !/(amount|value|price) in /.test(wordsOf(column));

export const isAsset = (column: string): boolean => ASSET.test(wordsOf(column));

export const isCurrency = (column: string): boolean =>
  isSureCurrency(column) || isAsset(column) || MAYBE_CURRENCY.test(wordsOf(column).replace(/.* in .*/, ''));

export const isMeasure = (column: string): boolean => QUANTITY.test(wordsOf(column)) || MEASURE.test(wordsOf(column));

const namesUnits = (column: string): boolean => isCurrency(column) || UNIT.test(wordsOf(column));

function mayBeUnitOf(column: string, amount: string): boolean {
  const [own, other] = [wordsOf(column), wordsOf(amount)];
  const lacksCurrency = isMoney(amount) && !OWN_CURRENCY.test(other) && !new RegExp(SIGN).test(amount);
  if (isAsset(column)) return other === 'amount';
  if (isCurrency(column)) return lacksCurrency;
  const stem = own.replace(UNIT, '');
  const isGeneral = stem === '' || stem === 'pricing';
  return UNIT.test(own) && (isGeneral ? isMeasure(amount) || lacksCurrency : stem === other);
}

/** Whether a column may hold the unit of amounts that the statement adds up or sorts, and so has to be read too. */
export function mayBeUnit({ aggregated, uses, hidesNames }: Statement, column: string): boolean {
  if (hidesNames) return namesUnits(column);
  const sorted = uses.functions.keys().filter((name) => uses.functions.get(name)!.includes('order'));
  const amounts = [...aggregated, ...sorted];
  return amounts.length > 0 && namesUnits(column) && amounts.some((amount) => mayBeUnitOf(column, amount));
}

/** Of several, one that surely holds currencies, then one whose name starts as the amount's does, then the nearest. */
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
    columns.length * (2 * Number(!isSureCurrency(unit)) + Number(firstWord(unit) !== firstWord(amount))) +
    Math.abs(columns.indexOf(unit) - columns.indexOf(amount));
  return columns
    .filter((unit) => namesUnits(unit) && mayBeUnitOf(unit, amount) && fits(unit))
    .sort((a, b) => distance(a) - distance(b))[0];
}
