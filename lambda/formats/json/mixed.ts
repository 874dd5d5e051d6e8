// Fields whose records give one thing in two shapes: an item or a list of them, an id or the object that has it.
import { ARRAY, HAS_MARK, LITERAL, mergeShapes, OBJECT, packShape, type Shape, STRING, VALUE_KINDS } from './shape.ts';

const OWN_VALUE = /^([_@]?id|value|amount|#text|\$\w+)$/i;

/** The list that a field is, if its records have one string or object where they have no list of those. */
export function oneOrMany({ items, ...single }: Shape): Shape | undefined {
  const kind = single.kinds & VALUE_KINDS & ~ARRAY;
  if (!items || (kind !== STRING && kind !== OBJECT) || (items.kinds & VALUE_KINDS) !== kind) return undefined;
  const all = [items, { ...single, kinds: single.kinds & ~ARRAY }].map(packShape);
  return { kinds: ARRAY | (single.kinds & HAS_MARK), items: mergeShapes(all) };
}

/** The key under which a field's objects may hold what its other records have as a plain value. */
export function keyOfOwnValue({ kinds, fields = new Map() }: Shape): string | undefined {
  // MongoDB writes a number's digits in a string.
  const kindsOf = (key: string, field: Shape): number => (key.startsWith('$number') ? LITERAL : field.kinds);
  return fields
    .entries()
    .find(([key, field]) => OWN_VALUE.test(key) && kindsOf(key, field) & kinds & (STRING | LITERAL))?.[0];
}

/** A string beside objects or lists may be one of them, encoded once more. */
export function decoded(json: string): string {
  const text = `(${json} ->> '$')`;
  return `if(regexp_matches(${text}, '^\\s*[{[]') AND json_valid(${text}), ${text}, ${json}::VARCHAR)::JSON`;
}

/** Some programs write `""` or `{}` for a list without items. */
export function asList(json: string): string {
  const value = decoded(json);
  return `CASE WHEN ${json}::VARCHAR IN ('""', '{}') THEN '[]'::JSON
    WHEN json_type(${value}) IN ('VARCHAR', 'OBJECT') THEN json_array(${value}) ELSE ${value} END`;
}
