// Some values are spread over columns that no argument joins: the labels of an issue under one name several times, or a
// key such as "log.level" in the records that have no object `log`. A statement that reads one part would miss the rest.
import { quote } from '../core/errors.ts';
import { newName } from '../formats/rows/columns.ts';
import type { TableOptions } from '../formats/rows/options.ts';
import type { Layout } from '../formats/rows/part.ts';
import { fold } from '../sql/sql.ts';
import type { Statement } from '../sql/statement.ts';
import { StatementError } from './statement-error.ts';
import { columnNamesIn, nodesOf } from '../sql/tree.ts';
import { namesOfPath } from './nested-fields.ts';
import type { Table } from './table.ts';

/** Columns that hold one kind of value, of which the statement may read the first. */
function partsIn({ columns }: Layout, { keys }: Statement): string[][] {
  const dotted = new Set(columns.flatMap(({ name }) => (name.includes('.') ? name : [])));
  return columns.flatMap(({ name, nested, hasNumbers, type }, at) => {
    const twins = nested?.leaves.filter(({ path }) => path !== name && dotted.has(path)) ?? [];
    const isNamed = (path: string): boolean => keys.has(namesOfPath(path)[1]!);
    const copies: string[] = [];
    for (let next = at + 1; columns[next]?.isRepeat && columns[next]!.name === `${name}_${next - at + 1}`; next++)
      copies.push(columns[next]!.name);
    return [
      ...twins.flatMap(({ path }) => [[path, name], ...(isNamed(path) ? [[name, path]] : [])]),
      ...(copies.length > 0 && !hasNumbers && !type ? [[name, ...copies]] : []),
    ];
  });
}

/** SQL's names have no case, so `"Amount"` would be the column `amount` before it, and not `Amount_2`. */
function checkCase({ columns }: Layout, { tree }: Statement): void {
  for (const { name } of columns.filter(({ isRepeat }) => isRepeat)) {
    const written = name.replace(/_\d+$/, '');
    const first = columns.find((one) => fold(one.name) === fold(written))?.name ?? written;
    const names = nodesOf(tree ?? {}).flatMap(columnNamesIn);
    if (first !== written && names.includes(written) && !names.includes(name))
      throw new StatementError(
        `${quote(written)} is called ${quote(name)}, since ${quote(first)} has its name.`,
        'Use one of those.',
      );
  }
}

export function checkPartedColumns(options: TableOptions, { parts }: Table, statement: Statement): void {
  const { names, usedOrGrouped = names } = statement;
  const layouts = [...new Set(parts.map(({ layout }) => layout))];
  for (const layout of layouts) checkCase(layout, statement);
  for (const [name, ...others] of layouts.flatMap((layout) => partsIn(layout, statement))) {
    const isAlone = usedOrGrouped.has(fold(name!)) && !others.some((one) => names.has(fold(one)));
    if (!isAlone || newName(options, name!) !== undefined) continue;
    const message = `Some values of ${quote(name!)} may be in ${others.map(quote).join(' or ')}, which the statement does not read.`;
    const hint = `Read those too, as in [a, b] or coalesce(a, b). If they are other values, pass rename: ${JSON.stringify({ [name!]: name })}.`;
    throw new StatementError(message, hint);
  }
}
