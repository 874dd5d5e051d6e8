// The plain values inside the structs, lists and maps that a file has typed.
import type { Column, Leaf, StoredColumn } from '../formats/rows/part.ts';
import { fold, identifier, literal } from '../sql/sql.ts';

type Wrap = (sql: string) => string;

interface NestedField extends Leaf {
  type: string;
  /** The whole column, with this value changed. */
  update(column: string, change: Wrap): string;
}

/** The fields of a struct's type, or the key and value of a map's. */
export function splitList(text: string): string[] {
  const items = [''];
  let depth = 0;
  for (const [piece] of text.matchAll(/"[^"]*"|[^]/g)) {
    depth += Number(piece === '(') - Number(piece === ')');
    if (piece === ',' && depth === 0) items.push('');
    else items[items.length - 1] += piece;
  }
  return items.map((item) => item.trim());
}

/** A statement names a nested value by its path, or by its last key. */
export const namesOfPath = (path: string): string[] => [path, path.split('.').at(-1)!].map(fold);

export function membersOf(struct: string): Column[] {
  return splitList(struct.slice('STRUCT('.length, -1)).flatMap((member) => {
    const [, quoted, bare, type] = /^(?:"((?:[^"]|"")*)"|(\S+)) ([^]*)$/.exec(member) ?? [];
    return type ? { name: bare ?? quoted!.replaceAll('""', '"'), type } : [];
  });
}

/** A plain column is its own only field. The items of a list and the values of a map go by its path. */
export function fieldsIn(path: string, type: string, sql: string, depth = 0): NestedField[] {
  const item = `each${depth}`;
  const each = (list: string, value: string): string => `list_transform(${list}, lambda ${item}: ${value})`;
  const inItems = (itemType: string, items: Wrap, rebuilt: (whole: string, list: string) => string): NestedField[] =>
    fieldsIn(path, itemType, item, depth + 1).map((field) => ({
      ...field,
      sql: `${field.isList ? 'flatten' : ''}(${each(items(sql), field.sql)})`,
      isList: true,
      update: (whole, change) => rebuilt(whole, each(items(whole), field.update(item, change))),
    }));
  if (type.endsWith('[]')) return inItems(type.slice(0, -2), String, (_, list) => list);
  const [, kind, inner = ''] = /^(MAP|STRUCT)\(([^]*)\)$/.exec(type) ?? [];
  if (!kind) return [{ path, type, sql, isList: false, update: (value, change) => change(value) }];
  if (kind === 'MAP')
    return inItems(
      splitList(inner)[1]!,
      (map) => `map_values(${map})`,
      (map, values) => `map(map_keys(${map}), ${values})`,
    );
  return membersOf(type).flatMap(({ name, type: memberType }) => {
    const of: Wrap = (struct) => `struct_extract(${struct}, ${literal(name)})`;
    return fieldsIn(`${path}.${name}`, memberType, of(sql), depth).map((field) => ({
      ...field,
      update: (struct: string, change: Wrap) =>
        `if(${struct} IS NULL, NULL, struct_update(${struct}, ${identifier(name)} := ${field.update(of(struct), change)}))`,
    }));
  });
}

/** A column's SQL, with each of these fields of it changed. */
export function withFields(
  sql: string,
  fields: NestedField[],
  change: (field: number, value: string) => string,
): string {
  return fields.reduce((whole, field, at) => {
    const changed = (column: string): string => field.update(column, (value) => change(at, value));
    // The lambda names the column once, however many of its fields change.
    return field.sql === sql ? changed(whole) : `list_transform([${whole}], lambda whole: ${changed('whole')})[1]`;
  }, sql);
}

/** The column with the values at these paths as untyped text. */
export function withFieldsAsText(column: StoredColumn, paths: ReadonlySet<string>): StoredColumn {
  const { name, sql, type } = column;
  const fields = type ? fieldsIn(name, type, sql).filter(({ path }) => paths.has(path)) : [];
  const leaves = fields.map((field) => ({
    ...field,
    sql: `${field.sql}::VARCHAR${field.isList ? '[]' : ''}`,
    declared: /INT|DECIMAL|FLOAT|DOUBLE/.test(field.type) ? ('number' as const) : undefined,
  }));
  if (leaves.length === 0) return column;
  if (fields[0]!.type === type) return { name, sql: leaves[0]!.sql, declared: leaves[0]!.declared };
  const build = (convert: (leaf: number, text: string) => string): string =>
    withFields(sql, fields, (at, value) => convert(at, `${value}::VARCHAR`));
  return { name, sql, nested: { leaves, build } };
}
