// Gives the columns of a file, and the fields of its structs, the names that `rename` has for them.
import { newName } from '../formats/rows/columns.ts';
import type { TableOptions } from '../formats/rows/options.ts';
import { groupBy, type StoredColumn } from '../formats/rows/part.ts';
import { fold, identifier, literal } from '../sql/sql.ts';
import { membersOf } from './nested-fields.ts';

/** Values that now have one name are one: the first that is not NULL, with those that had the name before the others. */
export function renamed(values: StoredColumn[], options: TableOptions, depth = 0): StoredColumn[] {
  const named = values.map((value) => {
    const name = newName(options, value.name) ?? value.name;
    return { ...withRenamedFields(value, options, depth), name, isNew: fold(name) !== fold(value.name) };
  });
  return groupBy(named, ({ name }) => fold(name)).flatMap((same): StoredColumn | StoredColumn[] => {
    if (same.length === 1 || !same.some(({ isNew }) => isNew) || same.some(({ nested }) => nested)) return same;
    const [first, ...others] = same.toSorted((a, b) => Number(a.isNew) - Number(b.isNew));
    const isText = others.some(({ type }) => type !== first!.type);
    const sql = `coalesce(${[first!, ...others].map((one) => (isText ? `(${one.sql})::VARCHAR` : one.sql)).join()})`;
    return { name: first!.name, sql, type: isText ? (depth > 0 ? 'VARCHAR' : undefined) : first!.type };
  });
}

function withRenamedFields(value: StoredColumn, options: TableOptions, depth: number): StoredColumn {
  const { name, sql, type = '' } = value;
  if (!type.startsWith('STRUCT(')) return value;
  if (type.endsWith('[]')) {
    const item = { name, sql: `renamed${depth}`, type: type.slice(0, -2) };
    const own = withRenamedFields(item, options, depth + 1);
    return { ...value, sql: `list_transform(${sql}, lambda ${item.sql}: ${own.sql})`, type: `${own.type}[]` };
  }
  const stored = membersOf(type).map((field) => ({ ...field, sql: `struct_extract(${sql}, ${literal(field.name)})` }));
  const fields = renamed(stored, options, depth + 1);
  return {
    ...value,
    sql: `if(${sql} IS NULL, NULL, struct_pack(${fields.map((one) => `${identifier(one.name)} := ${one.sql}`).join()}))`,
    type: `STRUCT(${fields.map((one) => `${identifier(one.name)} ${one.type}`).join(', ')})`,
  };
}
