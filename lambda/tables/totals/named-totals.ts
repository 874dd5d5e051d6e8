// A name, such as World, whose rows add up those of other names: the question about it, and the table under each answer.
import { quote } from '../../core/errors.ts';
import type { TotalName } from '../../formats/totals/total-name.ts';
import type { TableDoubt } from '../../formats/rows/options.ts';
import { groupBy, type Layout, type Part } from '../../formats/rows/part.ts';
import { fold, literal } from '../../sql/sql.ts';

const NAMED_TOTALS = 4;

/** Each name once, however many files have it. */
export function distinctNames(names: TotalName[]): TotalName[] {
  return groupBy(names, (name) => JSON.stringify([name.place(), name.text])).map(([first]) => first!);
}

function isNameSql({ columns }: Layout, total: TotalName): string {
  const { column, item } = total.place();
  const stored = columns.find(({ name }) => fold(name) === fold(column));
  const value = item === undefined ? (stored?.sql ?? 'NULL') : `(${stored?.json ?? 'NULL'})::JSON ->> ${item}`;
  return `((${value})::VARCHAR IS NOT DISTINCT FROM ${literal(total.text)})`;
}

/** The parts without the rows of any of the names, or with only the rows that are totals in all of their columns. */
export function filteredByNames(parts: Part[], names: TotalName[], isOnly: boolean): Part[] {
  const byColumn = groupBy(names, (name) => JSON.stringify(name.place()));
  const layouts = new Map<Layout, Layout>();
  for (const layout of new Set(parts.map((part) => part.layout))) {
    const areTotals = byColumn.map((own) => `(${own.map((name) => isNameSql(layout, name)).join(' OR ')})`);
    const isKept = isOnly ? areTotals.join(' AND ') : `NOT (${areTotals.join(' OR ')})`;
    layouts.set(layout, { ...layout, where: (files) => `${isKept} AND (${layout.where?.(files) ?? 'true'})` });
  }
  return parts.map((part) => ({ ...part, layout: layouts.get(part.layout)! }));
}

export function totalNameDoubt(totals: TotalName[]): TableDoubt {
  const names = totals
    .slice(0, NAMED_TOTALS)
    .map(({ text }) => quote(text))
    .join(' and ');
  const hasOthers = totals.some((total) => total.hasOthers);
  const others = hasOthers ? ', and other names may add up parts of them. For some names only, list them in sql' : '';
  const readings: TableDoubt['readings'] = [
    { meaning: 'All rows count', arguments: { totals: 'keep' } },
    { meaning: `Without ${names}${hasOthers ? ', but with any other totals' : ''}`, arguments: { totals: 'skip' } },
  ];
  if (hasOthers) readings.push({ meaning: `Only ${names}`, arguments: { totals: 'only' } });
  return { kind: 'totals', message: `The rows of ${names} may add up those of the other names${others}.`, readings };
}
