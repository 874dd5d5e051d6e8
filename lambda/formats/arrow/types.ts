// Arrow's types as DuckDB's, and its values as JSON that casts to them with every digit.
import { type DataType, type Field, IntervalUnit, Precision, TimeUnit, Type } from '@uwdata/flechette';
import { ToolError } from '../../core/errors.ts';
import { dateText, decimalText, timestampText, timeText, uuidText } from '../avro/logical.ts';
import { listMapping, mapMapping, mapping, type Mapping, structMapping } from '../avro/mappings.ts';
import { periodOf } from './periods.ts';

const DAY = 86_400_000;
const MAX_DECIMAL_DIGITS = 38;
const INTEGERS: Record<number, string> = { 8: 'TINYINT', 16: 'SMALLINT', 32: 'INTEGER', 64: 'BIGINT' };

function textMapping(type: string, text: (value: never) => string): Mapping {
  return mapping(type, (value: never) => JSON.stringify(text(value)));
}

/** For a type that DuckDB has no match for. */
function asText(value: unknown): string {
  const exact = (_: string, inner: unknown): unknown => (typeof inner === 'bigint' ? String(inner) : inner);
  return typeof value === 'object' ? JSON.stringify(value, exact) : String(value as string);
}

/** INTERVAL holds nothing finer. */
function microseconds(nanoseconds: bigint): string {
  if (nanoseconds % 1000n === 0n) return `${nanoseconds / 1000n} microseconds`;
  throw new ToolError('Unsupported', 'A nested duration or an interval has nanoseconds.', 'Save it in microseconds.');
}

function typeMapping(type: DataType, blob: Mapping): Mapping {
  // A unit counts thousandths of the one before it, from seconds on.
  const digits = 'unit' in type ? 3 * type.unit : 0;
  const isNano = digits === 9;
  switch (type.typeId) {
    case Type.Bool:
      return mapping('BOOLEAN', String);
    case Type.Int:
      return mapping((type.signed ? '' : 'U') + INTEGERS[type.bitWidth], String);
    case Type.Float:
      return mapping(type.precision === Precision.DOUBLE ? 'DOUBLE' : 'FLOAT', (value: number) =>
        Number.isFinite(value) ? String(value) : `"${value}"`,
      );
    case Type.Decimal: {
      const scale = Math.max(type.scale, 0);
      const precision = Math.max(type.precision + scale - type.scale, scale);
      return textMapping(
        precision > MAX_DECIMAL_DIGITS ? 'VARCHAR' : `DECIMAL(${precision},${scale})`,
        (value: bigint) => decimalText(BigInt(value) * 10n ** BigInt(scale - type.scale), scale),
      );
    }
    case Type.Date:
      return textMapping('DATE', (milliseconds: number) => dateText(Math.floor(milliseconds / DAY)));
    case Type.Time:
      return textMapping(isNano ? 'TIME_NS' : 'TIME', (ticks: bigint) => timeText(BigInt(ticks), digits));
    case Type.Timestamp: {
      const [local, zoned] = isNano ? ['TIMESTAMP_NS', 'TIMESTAMPTZ_NS'] : ['TIMESTAMP', 'TIMESTAMP WITH TIME ZONE'];
      const zone = type.timezone ? 'Z' : '';
      return textMapping(zone ? zoned : local, (ticks: bigint) => timestampText(ticks, digits) + zone);
    }
    case Type.Duration:
      return textMapping('INTERVAL', (ticks: bigint) => microseconds(ticks * 10n ** BigInt(9 - digits)));
    case Type.Interval:
      return textMapping('INTERVAL', (value: number & number[]) => {
        if (type.unit === IntervalUnit.YEAR_MONTH) return `${value} months`;
        if (type.unit === IntervalUnit.DAY_TIME) return `${value[0]} days ${value[1]} milliseconds`;
        return `${value[0]} months ${value[1]} days ${microseconds(BigInt(value[2]!))}`;
      });
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
      return blob;
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
    case Type.FixedSizeList:
      return listMapping(mappingOf(type.children[0]!, blob));
    case Type.Map: {
      const [key, value] = (type.children[0]!.type as { children: Field[] }).children.map((field) =>
        mappingOf(field, blob),
      );
      return mapMapping(key!, value!, (entries) => entries);
    }
    case Type.Struct:
      return structMapping(type.children.map((field) => ({ name: field.name, ...mappingOf(field, blob) })));
    case Type.Dictionary:
      return typeMapping(type.dictionary, blob);
    case Type.RunEndEncoded:
      return mappingOf(type.children[1], blob);
    default:
      return textMapping('VARCHAR', asText);
  }
}

function periodMapping(metadata: string): Mapping {
  const { unit, length, shift } = periodOf(metadata);
  if (unit === 'us' || unit === 'ns') {
    const [type, digits] = unit === 'us' ? ['TIMESTAMP', 6] : ['TIMESTAMP_NS', 9];
    return textMapping(type, (number: bigint) => timestampText(number * BigInt(length), digits));
  }
  return textMapping('DATE', (number: bigint) => {
    const count = Number(number) * length + shift;
    if (unit === 'months') return dateText(Date.UTC(1970, count) / DAY);
    return dateText(unit === 'weekdays' ? count + 2 * Math.floor((count + 3) / 5) : count);
  });
}

/** A column of durations that have nanoseconds is text. */
export function columnMapping(field: Field, values: Iterable<unknown>, blob: Mapping): Mapping {
  const isNano = field.type.typeId === Type.Duration && field.type.unit === TimeUnit.NANOSECOND;
  const isTooFine = isNano && Iterator.from(values as Iterable<bigint | null>).some((ticks) => (ticks ?? 0n) % 1000n);
  return isTooFine ? textMapping('VARCHAR', (ticks: bigint) => `${ticks} nanoseconds`) : mappingOf(field, blob);
}

function mappingOf({ type, metadata }: Field, blob: Mapping): Mapping {
  const extension = metadata?.get('ARROW:extension:name');
  if (extension === 'arrow.uuid') return textMapping('UUID', (bytes: Uint8Array) => uuidText(Buffer.from(bytes)));
  if (extension !== 'pandas.period') return typeMapping(type, blob);
  return periodMapping(metadata?.get('ARROW:extension:metadata') ?? '');
}
