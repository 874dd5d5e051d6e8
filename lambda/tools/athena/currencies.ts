// Amounts in several currencies have no sum. Each run is billed, so the statement is judged by its words and a sample.
import { mixedUnits } from '../../tables/checks/mixed-units.ts';
import { isCurrency, unitOf } from '../../tables/checks/unit-columns.ts';
import { isName, isSymbol, isWord, tokenize, type TrinoStatement } from './statement.ts';

type Priced = [amount: string, currency: string];

/** The columns that are added up or ranked as they are, each with a column of currencies that the statement lacks. */
export function currenciesOf({ sql, names }: TrinoStatement, columns: string[]): Priced[] {
  const tokens = tokenize(sql);
  const aggregated = tokens.flatMap((token, at) => {
    const start = at - (isSymbol(tokens[at - 1], '.') ? 4 : 2);
    const isCalled = isWord(tokens[start], 'sum', 'avg', 'min', 'max') && isSymbol(tokens[start + 1], '(');
    return isName(token) && isCalled && isSymbol(tokens[at + 1], ')') ? token.text : [];
  });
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
    const some = [...new Set(codes)].sort().slice(0, 2);
    if (some.length > 1) throw mixedUnits(amount, currency, some);
  }
}
