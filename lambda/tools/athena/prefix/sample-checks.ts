// What a sample of a folder shows that a statement would get wrong on Athena.
import { quote } from '../../../core/errors.ts';
import type { TableOptions } from '../../../formats/rows/options.ts';
import { fold } from '../../../sql/sql.ts';
import type { Description } from '../../../tables/query/describe.ts';
import { readAsNull } from '../../../tables/statement-error.ts';
import { columnIn } from '../../../tables/table.ts';
import { checkDateLiterals } from '../../../tables/types/date-literals.ts';
import { requestFor } from '../../../tables/types/types.ts';
import { checkCurrencies, currenciesOf } from '../currencies.ts';
import { datesComparedWith, isNegatedIn, valuesSoughtIn } from '../literals.ts';
import { rankedBy } from '../ranking.ts';
import type { TrinoStatement } from '../statement.ts';
import { notForAthena } from './definition.ts';

/** Whether `types` only says that a column's strings are text. */
export function keepsText(options: TableOptions, name: string, type: string): boolean {
  const request = requestFor(options, name);
  return request?.type === 'VARCHAR' && !request.isLenient && type.includes('VARCHAR');
}

/** Only footers are sampled, so the strings that they do not clear are refused in a statement that ranks them. */
function checkRanks({ misranked }: Description, options: TableOptions, statement: TrinoStatement): void {
  const column = misranked.find((name) => rankedBy(statement)(name) && !keepsText(options, name, 'VARCHAR'));
  if (column === undefined) return;
  const remedy = `Pass types: ${JSON.stringify({ [column]: 'VARCHAR' })}, and CAST in sql what is no text. `;
  throw notForAthena(`it would rank the strings of ${quote(column)} as text, with "9" above "1200"`, remedy);
}

export function checkSample(sample: Description, options: TableOptions, statement: TrinoStatement): void {
  const { columns, parts, rows, table } = sample;
  const names = columns.map(({ name }) => name);
  function valuesOf(name: string): unknown[] {
    const at = names.indexOf(name);
    const folders = table.partitions.byKey.values().map((own) => own.get(fold(name)));
    return [...folders, ...rows.map((row) => row[at]), ...sample.endsOf(name)];
  }
  for (const { name, type } of columns.filter((column) => statement.names.has(column.name.toLowerCase()))) {
    const values = valuesOf(name);
    if (type === 'VARCHAR') checkDateLiterals(name, values, datesComparedWith(statement)(name));
    // A mark that the sample has as a value, as `""` beside an empty cell, stays one.
    const isMark = (text: string): boolean =>
      parts.some((part) => columnIn(part, name)?.nullMarks?.includes(text)) && !values.includes(text);
    const failsAsNull = type === 'VARCHAR' && values.includes(null) && isNegatedIn(statement, name);
    const mark = [...valuesSoughtIn(statement, name), ...(failsAsNull ? ['-'] : [])].find(isMark);
    if (mark !== undefined) throw readAsNull(name, mark);
  }
  checkRanks(sample, options, statement);
  checkCurrencies(currenciesOf(statement, names), valuesOf);
}
