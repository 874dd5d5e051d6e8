// Nested values as structs and lists. Their plain values stay text, and are typed like the columns of any file.
import { quote } from '../../core/errors.ts';
import { fold, identifier, literal } from '../../sql/sql.ts';
import type { TableContext } from '../rows/context.ts';
import { groupBy, type Leaf, type StoredColumn } from '../rows/part.ts';
import { asList, decoded, keyOfOwnValue, oneOrMany } from './mixed.ts';
import * as kinds from './shape.ts';
import type { Shape } from './shape.ts';

const { ARRAY, HAS_MARK, LITERAL, MAX_STRUCT_FIELDS, NUMBER_MARK, OBJECT, OVERFLOW, STRING, VALUE_KINDS } = kinds;

/** With all that is inside it. Each costs time to type, whether or not a record has it. */
const MAX_STRUCT_LEAVES = 1000;
/** The field for what an object of very many keys holds besides those that are wanted. */
const REST = 'other_keys';
/** DuckDB has no field without a name, and its Node client loses one called __proto__. */
const UNUSABLE_FIELDS = ['', '__proto__'];

/** As json_transform takes it. */
type Structure = string | Structure[] | { [key: string]: Structure };
type Convert = Parameters<NonNullable<StoredColumn['nested']>['build']>[0];

/** How a value is parsed, and how the typed value is made from the parsed one. */
interface NestedPlan {
  structure: Structure;
  build: (parsed: string, convert: Convert) => string;
}

interface Position {
  path: string;
  /** The last part of the path. */
  key: string;
  /** The statement reads the value around it as JSON. */
  isInJson?: boolean;
  listDepth: number;
  /** Applies an expression to the value, or to each one inside lists. */
  select: (expression: (parsed: string) => string) => string;
}

/** The JSON text that the file has. */
export function originalJson({ kinds: own }: Shape, json: string): string {
  return own & HAS_MARK ? `regexp_replace(${json}::VARCHAR, '"${NUMBER_MARK}([^"]*)"', '\\1', 'g')` : json;
}

/** A string without its quotes, and any other value as the file has it. */
export function originalText(shape: Shape, text: string): string {
  if (!(shape.kinds & HAS_MARK)) return text;
  return `replace(${shape.kinds & (ARRAY | OBJECT) ? originalJson(shape, text) : text}, '${NUMBER_MARK}', '')`;
}

export function declaredType({ kinds: own }: Shape): StoredColumn['declared'] {
  if ((own & VALUE_KINDS) === STRING) return 'string';
  return own & STRING ? 'mixed' : 'number';
}

export function parse(json: string, structure: Structure): string {
  return structure === 'JSON' ? json : `json_transform(${json}, ${literal(JSON.stringify(structure))})`;
}

/** How many leaves a value has as a struct or list. An object that can be no struct has none. */
function leafCount({ kinds: own, items, fields = new Map() }: Shape): number {
  if ((own & VALUE_KINDS) === ARRAY) return items ? leafCount(items) : 1;
  if ((own & VALUE_KINDS) !== OBJECT) return 1;
  const names = new Set([...UNUSABLE_FIELDS, ...fields.keys().map(fold)]);
  if (own & OVERFLOW || fields.size > MAX_STRUCT_FIELDS || names.size < fields.size + UNUSABLE_FIELDS.length) return 0;
  const count = fields.values().reduce((sum, field) => sum + (leafCount(field) || 1), 0);
  return count > MAX_STRUCT_LEAVES ? 0 : count;
}

type WantedValues = Pick<TableContext, 'wantedKeys' | 'jsonUses'>;

/** Fails where a statement reads the value, and so never for a column or a row that is hidden. */
function failing(
  build: NestedPlan['build'],
  isUnfit: (parsed: string) => string,
  message: string,
): NestedPlan['build'] {
  return (parsed, convert) => `if(${isUnfit(parsed)}, error(${literal(message)}), ${build(parsed, convert)})`;
}

/** Plans a value, and adds its leaves to `leaves`. */
export function planOf(shape: Shape, position: Position, leaves: Leaf[], wanted: WantedValues): NestedPlan {
  const { path, key, listDepth, select } = position;
  const valueKinds = shape.kinds & VALUE_KINDS;
  const fields = [...(shape.fields ?? [])];
  const { jsonUses } = wanted;
  const isIn = (names: ReadonlySet<string> | undefined): boolean => names?.has(fold(key)) === true;

  const innerOf = (name: string): Position => ({
    ...position,
    path: `${path}.${name}`,
    key: name,
    isInJson: isIn(jsonUses?.json),
  });

  function planField(name: string, field: Shape, extract: (parsed: string) => string): NestedPlan {
    const inner: Position['select'] = (expression) => select((parsed) => expression(extract(parsed)));
    const own = planOf(field, { ...innerOf(name), select: inner }, leaves, wanted);
    return { ...own, build: (parsed, convert) => `${identifier(name)} := ${own.build(extract(parsed), convert)}` };
  }
  const struct =
    (members: NestedPlan['build'][]): NestedPlan['build'] =>
    (parsed, convert) =>
      `if(${parsed} IS NULL, NULL, struct_pack(${members.map((build) => build(parsed, convert)).join()}))`;

  const asJson: NestedPlan = { structure: 'JSON', build: (parsed) => `${originalJson(shape, parsed)}::JSON` };
  if (position.isInJson && !isIn(jsonUses?.named)) return asJson;

  const isComputed = isIn(jsonUses?.computed) && !isIn(jsonUses?.json);
  const list = isComputed ? oneOrMany(shape) : undefined;
  if (list) {
    const { structure } = planOf(list, position, [], wanted);
    const listIn = (json: string): string => parse(asList(json), structure);
    const inList: Position['select'] = (expression) => select((parsed) => expression(listIn(parsed)));
    const own = planOf(list, { ...position, select: inList }, leaves, wanted);
    return { structure: 'JSON', build: (parsed, convert) => own.build(listIn(parsed), convert) };
  }

  if (valueKinds === ARRAY) {
    const item = `item${listDepth}`;
    const each = (list: string, value: string): string => `list_transform(${list}, lambda ${item}: ${value})`;
    const inner: Position['select'] = (expression) => select((parsed) => each(parsed, expression(item)));
    const own = planOf(shape.items!, { path, key, listDepth: listDepth + 1, select: inner }, leaves, wanted);
    return { structure: [own.structure], build: (parsed, convert) => each(parsed, own.build(item, convert)) };
  }

  if (valueKinds === OBJECT && isIn(jsonUses?.json) && !isIn(jsonUses?.typed)) return asJson;
  if (valueKinds === OBJECT && leafCount(shape) > 0) {
    const plans = fields.map(([name, field]) =>
      planField(name, field, (parsed) => `struct_extract(${parsed}, ${literal(name)})`),
    );
    const structure = Object.fromEntries(fields.map(([key], index) => [key, plans[index]!.structure]));
    const build = struct(plans.map((plan) => plan.build));
    const both = `${quote(path)} is read both by its fields and as JSON. Beside a.b, write only a->>'c'.`;
    return {
      structure,
      build: isIn(jsonUses?.whole) ? failing(build, (parsed) => `${parsed} IS NOT NULL`, both) : build,
    };
  }

  const ownKey = keyOfOwnValue(shape);
  const expanded = `${quote(path)} is a plain value in some records, and an object in others. Read it as JSON, as in coalesce(a->>${literal(ownKey ?? '')}, a->>'$').`;

  // Of keys that differ only in case, a struct can have one.
  const named = groupBy(
    fields.filter(([key]) => wanted.wantedKeys?.has(fold(key)) && ![...UNUSABLE_FIELDS, REST].includes(key)),
    ([key]) => fold(key),
  );
  if (named.length > 0) {
    const members = named.map((twins) => {
      const [own] = twins[0]!;
      const field = kinds.mergeShapes(twins.map(([, twin]) => kinds.packShape(twin)));
      const { structure } = planOf(field, innerOf(own), [], wanted);
      const pointers = twins.map(([twin]) => literal(`/${twin.replaceAll('~', '~0').replaceAll('/', '~1')}`));
      const valuesIn = (parsed: string): string =>
        pointers.map((to) => `(${valueKinds & STRING ? decoded(parsed) : parsed} -> ${to})`).join();
      const clash = literal(
        `${quote(path)} has ${twins.map(([twin]) => quote(twin)).join(' beside ')}, which SQL's names do not tell apart. Write a->>'b'.`,
      );
      const json = (parsed: string): string =>
        twins.length > 1
          ? `if(list_count([${valuesIn(parsed)}]) > 1, error(${clash}), coalesce(${valuesIn(parsed)}))`
          : valuesIn(parsed);
      return planField(own, field, (parsed) => parse(`nullif(${json(parsed)}, 'null')::JSON`, structure)).build;
    });
    const patch = literal(JSON.stringify(Object.fromEntries(named.map((twins) => [twins[0]![0], null]))));
    const rest = (parsed: string): string =>
      `if(json_type(${parsed}) = 'OBJECT', json_merge_patch(${parsed}, ${patch}), ${parsed})`;
    const others = (parsed: string): string => `${REST} := ${originalJson(shape, rest(parsed))}::JSON`;
    const build = struct([...members, others]);
    const isInLists = named.some(([twin]) => shape.items?.fields?.has(twin![0]));
    const listed = `${quote(path)} is a list of objects in some records. Read it as JSON, as in json_extract(a, '$..b').`;
    const isPlain = (parsed: string): string => `json_type(${parsed}) NOT IN ('OBJECT', 'ARRAY', 'NULL')`;
    const isOwnRead = named.some(([twin]) => twin![0] === ownKey) && !isIn(jsonUses?.json);
    const checked = isOwnRead ? failing(build, isPlain, expanded) : build;
    return {
      structure: 'JSON',
      build: isInLists ? failing(checked, (parsed) => `json_type(${parsed}) = 'ARRAY'`, listed) : checked,
    };
  }

  if (ownKey && isComputed && (!(valueKinds & LITERAL) || ownKey.startsWith('$number'))) {
    const isObject = (parsed: string): string => `json_type(${parsed}) = 'OBJECT'`;
    return { structure: 'JSON', build: failing((parsed) => `(${parsed} ->> '$')`, isObject, expanded) };
  }

  if (valueKinds === OBJECT || valueKinds === 0) return asJson;
  if (
    valueKinds & (STRING | LITERAL) &&
    valueKinds & (ARRAY | OBJECT) &&
    isIn(jsonUses?.json) &&
    !isIn(jsonUses?.typed)
  )
    return { structure: 'JSON', build: (parsed, convert) => asJson.build(decoded(parsed), convert) };

  const texts = select((parsed) => originalText(shape, parsed));
  const flattenCount = Math.max(listDepth - 1, 0);
  const sql = `${'flatten('.repeat(flattenCount)}${texts}${')'.repeat(flattenCount)}`;
  const leaf = leaves.push({ path, sql, isList: listDepth > 0, declared: declaredType(shape) }) - 1;
  return { structure: 'VARCHAR', build: (parsed, convert) => convert(leaf, originalText(shape, parsed)) };
}
