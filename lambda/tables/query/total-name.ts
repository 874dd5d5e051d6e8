// The question about a name, such as World, whose rows add up those of other names.
import { quote } from '../../core/errors.ts';
import type { TotalName } from '../../formats/csv/name-sums.ts';
import type { TableDoubt } from '../../formats/rows/options.ts';
import type { Statement } from '../../sql/statement.ts';
import { type Node, operandsOf } from '../../sql/tree.ts';
import { filtersOn } from './filters.ts';

/** Whether a condition lets through only rows of names that it lists. */
function listsNames(node: Node, names: Set<string>): boolean {
  if (node.type === 'CONJUNCTION_AND') return node.children!.some((child) => listsNames(child, names));
  if (node.type === 'CONJUNCTION_OR') return node.children!.every((child) => listsNames(child, names));
  const operands = /^COMPARE_(EQUAL|IN)$/.test(node.type ?? '') ? operandsOf(node) : [];
  return operands.some(({ literal }) => literal && names.has(literal.text));
}

/** Such a statement has said which rows it means. */
export function picksNames(statement: Statement, table: string, { names }: TotalName): boolean {
  return filtersOn(statement, table).every((filter) => filter && listsNames(filter.where, names));
}

export function totalNameDoubt(total: TotalName): TableDoubt {
  const name = quote(total.text);
  const others = total.hasOthers
    ? ', and other names may add up parts of them. For some names only, list them in sql'
    : '';
  const readings: TableDoubt['readings'] = [
    { meaning: 'All rows count', arguments: { totals: 'keep' } },
    {
      meaning: `Without ${name}${total.hasOthers ? ', but with any other totals' : ''}`,
      arguments: { totals: 'skip' },
    },
  ];
  if (total.hasOthers) readings.push({ meaning: `Only ${name}`, arguments: { totals: 'only' } });
  return { kind: 'totals', message: `The rows of ${name} may add up those of the other names${others}.`, readings };
}
