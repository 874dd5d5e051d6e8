import { fold } from '../../sql/sql.ts';
import type { TableOptions } from './options.ts';

/** The sheet that a row came from, when a table is made of many. */
export const SHEET_COLUMN = '_sheet';

/** What `Unit Price` and `unit_price` have in common. */
export const lettersOf = (name: string): string => fold(name).replaceAll(/(?<=.)[^\p{L}\d]/gu, '');

/** `Unit Price`, `unit_price` and `unitPrice` as `unit price`. */
export const wordsOf = (name: string): string => fold(name.replace(/(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\d]+/gu, ' ')).trim();

const MONEY = new RegExp(
  [
    'amount|amt|price|cost|total|revenue|sales|spend|salary|balance|value|profit|budget|income|debit|credit|refund|discount',
    'shipping|payment|betrag|preis|umsatz|montant|importe|сумма|цена|金[额額]|금액',
    String.raw`\b(net|gross|tax|fees?|paid|pay|mrr|arr|gmv|wages?|rent|fare|proceeds|payout|earnings|(paid|money) (in|out))$`,
    '^(turnover|expense|commission|deposit|withdrawal|donation|bonus|premium|charge|invoiced|billed|outstanding|due|sum)s?$',
    String.raw`\b(summe|saldo|prix|importo|monto|precio|valor|bedrag|belopp|kwota|wrbtr|netwr)\b`,
  ].join('|'),
);
const COUNT = /\b(qty|quantity|items|count|units|days|id|no|rate|pct|percent|usage|is|num|population)\b/;

/** Whether a column is named as one of money is. */
export const isMoney = (name: string): boolean => MONEY.test(wordsOf(name)) && !COUNT.test(wordsOf(name));

/** `export_date` may be that of a shipment. */
const EXPORT_TIME =
  /\b(exported|extracted|synced|emitted|batched) at$|\b(export|extract|sync) (ts|timestamp)$|fivetran synced/;

/** Whether a column says when its file was made, and so differs between the copies of a row. */
export const isExportTime = (name: string): boolean => EXPORT_TIME.test(wordsOf(name));

/** Whether files or sheets with these columns may be one table: one has all of the other's, or they share half. */
export function areAlike(...headers: [Set<string>, Set<string>]): boolean {
  const [one, other] = headers.map((names) => new Set(names.values().map(lettersOf))) as typeof headers;
  const shared = one.intersection(other).size;
  return shared === Math.min(one.size, other.size) || 2 * shared >= one.union(other).size;
}

/** What `rename` calls a column or key, if it has an entry for it. */
export function newName({ rename = {} }: TableOptions, name: string): string | undefined {
  return Object.entries(rename).findLast(([old]) => fold(old) === fold(name.trim()))?.[1];
}
