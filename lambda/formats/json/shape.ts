// Which keys the records have, and what kinds of value stand at each place in them.

/** Bits of `Shape.kinds`. A null sets none. A literal is a number, `true` or `false`. */
export const LITERAL = 1;
export const STRING = 2;
export const ARRAY = 4;
export const OBJECT = 8;
export const VALUE_KINDS = LITERAL | STRING | ARRAY | OBJECT;
/** A number here or further in has `NUMBER_MARK`. */
export const HAS_MARK = 16;
/** An object had more keys than were learnt. */
export const OVERFLOW = 32;
/** A record had this key beside one that differs only in case or padding. */
export const CLASH = 64;
/** Some records lack this key. */
export const OPTIONAL = 128;

/**
 * DuckDB would turn 1.50 into 1.5, and round a long number. Such a number is handed over as a string that starts with
 * these noncharacters, which Unicode reserves for a program's internal use.
 */
export const NUMBER_MARK = '\ufdd0\ufdef';

/** An object with more keys than this is no struct. */
export const MAX_STRUCT_FIELDS = 200;

export interface Shape {
  kinds: number;
  items?: Shape | undefined;
  fields?: Map<string, Shape> | undefined;
}

type Packed = [kinds: number, items: Packed | 0, fields: [string, Packed][]];

/** As text, which is small enough to keep for each of thousands of files, and equal for files that are alike. */
export function packShape(shape: Shape): string {
  const pack = ({ kinds, items, fields = new Map() }: Shape): Packed => [
    kinds,
    items ? pack(items) : 0,
    Array.from(fields, ([key, field]) => [key, pack(field)]),
  ];
  return JSON.stringify(pack(shape));
}

/** Keys are in the order in which the shapes first have them. */
export function mergeShapes(packed: Iterable<string>): Shape {
  function add(shape: Shape = { kinds: 0 }, [kinds, items, fields]: Packed): Shape {
    shape.kinds |= kinds;
    if (items) shape.items = add(shape.items, items);
    for (const [key, field] of fields) (shape.fields ??= new Map()).set(key, add(shape.fields.get(key), field));
    return shape;
  }
  return [...new Set(packed)].reduce((shape, text) => add(shape, JSON.parse(text)), { kinds: 0 });
}
