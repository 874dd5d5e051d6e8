// Amounts in several currencies have no sum. Each run is billed, so the statement is judged by its words and a sample.
import { mixedUnits } from '../../tables/checks/mixed-units.ts';
import { isCurrency, unitOf } from '../../tables/checks/unit-columns.ts';
import { type Item, nest } from './ranking.ts';
import { isName, isWord, tokenize, type TrinoStatement } from './statement.ts';

type Priced = [amount: string, currency: string];

const RATE = /(^|_)(fx|rate)(_|$)/;

/** The names inside aggregates, but for those that are only compared, or converted by a rate. */
function aggregatedIn(items: Item[], isInside = false): string[] {
  const isKept = isInside && !items.some(({ text }) => RATE.test(text));
  return items.flatMap((item, at) => {
    const before = items[at - 1];
    if (item.inner) return aggregatedIn(item.inner, isKept || isWord(before, 'sum', 'avg', 'min', 'max', 'stddev'));
    const isCompared = [before, items[at + 1]].some((beside) => /^([<>=!]|is|in|between)$/.test(beside?.text ?? ''));
    return isKept && isName(item) && !isCompared ? item.text : [];
  });
}

/** The columns that are added up or ranked, each with a column of currencies that the statement lacks. */
export function currenciesOf({ sql, names }: TrinoStatement, columns: string[]): Priced[] {
  const aggregated = aggregatedIn(nest(tokenize(sql)));
  return columns.flatMap((amount): Priced[] => {
    const unit = aggregated.includes(amount.toLowerCase()) ? unitOf(columns, amount) : undefined;
    return unit !== undefined && isCurrency(unit) && !names.has(unit.toLowerCase()) ? [[amount, unit]] : [];
  });
}

export function checkCurrencies(all: Priced[], valuesOf: (column: string) => unknown[]): void {
  for (const [amount, currency] of all) {
    const codes = valuesOf(currency).flatMap((value) =>
      typeof value === 'string' && /^[a-z]{3}$/i.test(value) ? value.toUpperCase() : [],
    );
    const some = [...new Set(codes).intersection(new Set(Intl.supportedValuesOf('currency')))].sort().slice(0, 2);
    if (some.length > 1) throw mixedUnits(amount, currency, some);
  }
}
