// The columns of JSON records. All files of a table have one layout, with every key that any of them has.
import { fold, identifier, list } from '../../sql/sql.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { groupBy, type Layout, type Leaf, type Part, type StoredColumn } from '../rows/part.ts';
import { MAX_COLUMNS } from '../rows/reader.ts';
import { readOptions, type Rows, rowParts, rowScan, type RowsCopy } from '../rows/row-files.ts';
import { declaredType, originalJson, originalText, parse, planOf } from './nested.ts';
import { memberName, PREFIXES } from './record-field.ts';
import { VALUE_COLUMN } from './record-writer.ts';
import * as kinds from './shape.ts';
import { mergeShapes, packShape, type Shape } from './shape.ts';

const { ARRAY, CLASH, HAS_MARK, LITERAL, OBJECT, OPTIONAL, OVERFLOW, STRING } = kinds;

export interface ShapedCopy extends RowsCopy {
  /** From `RecordWriter.packedShape`. */
  shape?: string;
}

interface RecordFormat {
  name: string;
  /** Columns even where no record has them. */
  usualKeys?: string[];
  /** The format knows only text, so a string is no sign that a value is not a number. */
  isUntyped?: boolean;
  /** The columns whose texts are equal in any letter case. */
  caseless?: string[] | undefined;
}

type RowMembers = Parameters<typeof rowScan>[1];

/** Keys that differ only in case or padding are one column, unless a record has both. */
function keysByColumn(fields: Map<string, Shape>): string[][] {
  return groupBy(fields.keys(), (key) => fold(key.trim())).flatMap((twins) =>
    twins.some((key) => fields.get(key)!.kinds & CLASH) ? twins.map((key) => [key]) : [twins],
  );
}

/** Adds a column's members to those that a scan reads, and gives its text and its JSON. */
function readMembers(keys: string[], shape: Shape, members: RowMembers): { text: string; value: string } {
  function read(prefix: string, kind: number, convert = (sql: string): string => sql): string[] {
    const names = shape.kinds & kind ? keys.map((key) => memberName(prefix, key)) : [];
    for (const name of names) members.set(name, 'VARCHAR');
    return names.map((name) => convert(identifier(name)));
  }
  const firstOf = (...values: string[][]): string => `coalesce(${values.flat().join() || 'NULL::VARCHAR'})`;
  const { plain, literal, nested } = PREFIXES;
  const literals = read(literal, LITERAL);
  return {
    text: firstOf(literals, read(plain, STRING), read(nested, ARRAY | OBJECT, originalText.bind(null, shape))),
    value: firstOf(
      literals,
      read(plain, STRING, (sql) => `to_json(${sql})::VARCHAR`),
      read(nested, ARRAY | OBJECT),
    ),
  };
}

function layoutOf(ctx: TableContext, all: Rows[], fields: Map<string, Shape>, format: RecordFormat): Layout {
  const members: RowMembers = new Map();
  const parsedValues: string[] = [];
  const declared = (type: Leaf['declared']): Leaf['declared'] =>
    format.isUntyped && type === 'string' ? undefined : type;
  const columns = keysByColumn(fields).map((keys, index): StoredColumn => {
    const name = keys[0]!.trim() || `column${index + 1}`;
    if (!isWanted(ctx, name)) return { name, sql: 'NULL::VARCHAR' };
    const shape = mergeShapes(keys.map((key) => packShape(fields.get(key)!)));
    const { text, value } = readMembers(keys, shape, members);
    const json = originalJson(shape, value);
    const plain = {
      name,
      sql: text,
      json,
      declared: declared(declaredType(shape)),
      isCaseless: format.caseless?.includes(name),
      ...(format.isUntyped && { nullMarks: [''] }),
    };
    if (ctx.options.as_written || !(shape.kinds & (ARRAY | OBJECT))) return plain;

    const parsed = `parsed${index}`;
    const leaves: Leaf[] = [];
    const plan = planOf(shape, { path: name, key: name, listDepth: 0, select: (of) => of(parsed) }, leaves, ctx);
    if (plan.structure === 'VARCHAR') return plain;
    parsedValues.push(`${parse(value, plan.structure)} AS ${parsed}`);
    const build = plan.build.bind(null, parsed);
    const sql = build((_, leaf) => leaf);
    for (const leaf of leaves) leaf.declared = declared(leaf.declared);
    return { name, sql, json, nested: { leaves, build } };
  });
  const scan = rowScan(all, members);
  const withParsed: Layout['scan'] = (files) => `(SELECT *, file_index, ${parsedValues.join()} FROM ${scan(files)})`;
  return { id: format.name, columns, scan: parsedValues.length > 0 ? withParsed : scan };
}

/** For records with too many keys: each whole in `value`, and a column only for the keys that are wanted by name. */
function wholeRecordLayout(ctx: TableContext, all: Rows[], fields: Map<string, Shape>, format: RecordFormat): Layout {
  const named = fields.entries().filter(([key]) => fold(key) !== VALUE_COLUMN && ctx.wanted?.has(fold(key)));
  const layout = layoutOf(ctx, all, new Map(named), format);
  const entries = `list_transform(list_zip(json_keys(json), json -> '$.*')[2:], lambda entry: concat(
    to_json(url_decode(entry[1][2:])), ':', if(entry[1] ^@ '${PREFIXES.plain}', coalesce(entry[2]::VARCHAR, 'null'), entry[2] ->> '$')))`;
  const whole = originalJson({ kinds: HAS_MARK }, `concat('{', array_to_string(${entries}, ','), '}')`);
  const records = (files: string[]): string =>
    `(SELECT json FROM read_json_objects(${list(files)}, ${readOptions(all)}))`;
  return {
    id: format.name,
    columns: [
      { name: VALUE_COLUMN, sql: `${whole}::JSON`, json: whole, type: 'JSON', isWholeRecord: true },
      ...layout.columns,
    ],
    scan: (files) => `(SELECT COLUMNS(lambda name: name <> 'file_index'), file_index
      FROM ${layout.scan(files)} POSITIONAL JOIN ${records(files)})`,
  };
}

export async function recordParts(copies: ShapedCopy[], ctx: TableContext, format: RecordFormat): Promise<Part[]> {
  const read = copies.flatMap(({ rows, shape }) => (rows && shape ? [{ rows, shape }] : []));
  if (read.length === 0) return [];
  const all = read.map(({ rows }) => rows);
  const shapes = new Set(read.map(({ shape }) => shape));
  const { kinds: own, fields = new Map<string, Shape>() } = mergeShapes(shapes);
  for (const key of format.usualKeys ?? []) if (!fields.has(key)) fields.set(key, { kinds: 0 });
  if (fields.size === 0) fields.set(VALUE_COLUMN, { kinds: 0 });
  if (all.every(({ count }) => count === 0)) ctx.notes.add('It has no records.', all[0]!.key);
  if (own & OVERFLOW || fields.size > MAX_COLUMNS) {
    ctx.notes.add(`Its records have more than ${MAX_COLUMNS} different keys, so each is one value.`, all[0]!.key);
    return rowParts(ctx, all, wholeRecordLayout(ctx, all, fields, format));
  }
  const parts = await rowParts(ctx, all, layoutOf(ctx, all, fields, format));
  function keysOf(shape: string): Pick<Part, 'ownColumns' | 'optionalColumns'> {
    const all = [...(mergeShapes([shape]).fields ?? [])];
    const optionalColumns = all.flatMap(([key, field]) => (field.kinds & OPTIONAL ? key.trim() : []));
    return { ownColumns: all.map(([key]) => key.trim()), optionalColumns };
  }
  const keys = new Map(shapes.values().map((shape) => [shape, keysOf(shape)]));
  return parts.map((part, index) => ({ ...part, ...keys.get(read[index]!.shape) }));
}
