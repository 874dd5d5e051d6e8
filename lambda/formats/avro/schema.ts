// An Avro schema as a tree with its names resolved. Names and defaults are not validated: decoding needs neither, and
// real writers break the rules for both.

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

/** The logical types that are applied: DuckDB's type, and the kinds that may carry each. Avro asks to ignore any other. */
export const LOGICAL_TYPES = {
  decimal: ['DECIMAL', 'bytes', 'fixed'],
  uuid: ['UUID', 'string', 'fixed'],
  date: ['DATE', 'int'],
  'time-millis': ['TIME', 'int'],
  'time-micros': ['TIME', 'long'],
  'timestamp-millis': ['TIMESTAMP WITH TIME ZONE', 'long'],
  'timestamp-micros': ['TIMESTAMP WITH TIME ZONE', 'long'],
  'timestamp-nanos': ['TIMESTAMPTZ_NS', 'long'],
  'local-timestamp-millis': ['TIMESTAMP', 'long'],
  'local-timestamp-micros': ['TIMESTAMP', 'long'],
  'local-timestamp-nanos': ['TIMESTAMP_NS', 'long'],
};

type LogicalType = keyof typeof LOGICAL_TYPES;

export interface AvroField {
  name: string;
  type: AvroType;
}

export interface AvroScalar {
  kind: (typeof PRIMITIVES)[number] | 'fixed';
  /** Of `fixed`. */
  size?: number | undefined;
  logical?: LogicalType | undefined;
  /** Of a decimal. */
  precision?: number | undefined;
  scale?: number | undefined;
}

/** A record may contain itself, so a walk must keep track of the records that it is in. */
export type AvroType =
  | AvroScalar
  | { kind: 'enum'; symbols: string[] }
  | { kind: 'array'; items: AvroType }
  | { kind: 'map'; values: AvroType }
  | { kind: 'union'; branches: AvroType[] }
  | { kind: 'record'; fields: AvroField[] };

interface Written {
  type: unknown;
  name?: string;
  namespace?: string;
  fields: { name: string; type: unknown }[];
  symbols: string[];
  items?: unknown;
  values?: unknown;
  size?: number;
  logicalType?: string;
  precision?: number;
  scale?: number;
  'adjust-to-utc'?: boolean;
}

/** More digits than any writer's decimals have. */
const MAX_PRECISION = 1000;

function scalar(kind: AvroScalar['kind'], written: Written): AvroScalar {
  const { size, logicalType = '', precision = 0, scale = 0 } = written;
  if (kind === 'fixed' && !(Number.isInteger(size) && size! >= 0)) throw new Error('a fixed type has no size');
  // Iceberg marks a timestamp without a zone in its own way.
  const logical = (written['adjust-to-utc'] === false ? `local-${logicalType}` : logicalType) as LogicalType;
  const isValid =
    Object.hasOwn(LOGICAL_TYPES, logical) &&
    LOGICAL_TYPES[logical].includes(kind) &&
    (logical !== 'decimal' || (precision > 0 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision)) &&
    (logical !== 'uuid' || kind === 'string' || size === 16);
  return isValid ? { kind, size, logical, precision, scale } : { kind, size };
}

export function parseSchema(json: unknown): AvroType {
  const named = new Map<string, AvroType>();

  function parse(node: unknown, outer: string): AvroType {
    if (Array.isArray(node)) return { kind: 'union', branches: node.map((branch) => parse(branch, outer)) };
    const written = (typeof node === 'string' ? { type: node } : node) as Written;
    const { type, name = '', namespace = outer } = written;
    if (typeof type !== 'string') return parse(type, outer);
    const fullName = name.includes('.') || !namespace ? name : `${namespace}.${name}`;
    const define = <Type extends AvroType>(made: Type): Type => {
      named.set(fullName, made);
      return made;
    };
    switch (type) {
      case 'array':
        return { kind: 'array', items: parse(written.items, outer) };
      case 'map':
        return { kind: 'map', values: parse(written.values, outer) };
      case 'enum':
        return define({ kind: 'enum', symbols: written.symbols.map(String) });
      case 'fixed':
        return define(scalar(type, written));
      case 'record':
      case 'error': {
        const record = define({ kind: 'record', fields: [] as AvroField[] });
        const inner = fullName.slice(0, Math.max(0, fullName.lastIndexOf('.')));
        for (const field of written.fields) record.fields.push({ name: field.name, type: parse(field.type, inner) });
        return record;
      }
    }
    const primitive = PRIMITIVES.find((kind) => kind === type);
    const found = primitive ? scalar(primitive, written) : (named.get(`${outer}.${type}`) ?? named.get(type));
    if (!found) throw new Error(`its schema has the unknown type ${type}`);
    return found;
  }

  return parse(json, '');
}

/** The one type of a union with null, or else the type itself. */
export function withoutNull(type: AvroType): AvroType {
  const others = type.kind === 'union' ? type.branches.filter(({ kind }) => kind !== 'null') : [];
  return others.length === 1 ? others[0]! : type;
}
