// What Arrow, pandas and Spark store as plain integers or not at all, and explain in the footer's metadata.
import type { Field as ArrowField } from '@uwdata/flechette';
import * as z from 'zod';
import { literal } from '../../sql/sql.ts';
import { MICROSECONDS, periodOf } from '../arrow/periods.ts';
import { parseJson } from '../json/syntax.ts';
import { leavesOf, type SchemaNode } from './schema.ts';

const KEYS = { arrow: 'ARROW:schema', pandas: 'pandas', spark: 'org.apache.spark.sql.parquet.row.metadata' };
export const METADATA_KEYS = Object.values(KEYS);

const ARROW_TIMESTAMP = 10;
const ARROW_DURATION = 18;
/** By Arrow's number for the unit. */
const DURATION_UNITS = ['s', 'ms', 'us', 'ns'];
const TOO_FINE = 'A nested duration has nanoseconds, which INTERVAL does not hold.';

const rangeIndex = z.object({ name: z.string(), start: z.int(), stop: z.int(), step: z.int() });
const pandasMetadata = z.object({ index_columns: z.array(z.unknown()) });
const sparkSchema = z.object({ fields: z.array(z.object({ name: z.string(), type: z.unknown() })) });

type Meaning = Pick<SchemaNode, 'unit' | 'timeZone' | 'isOrdered'>;

/** A named index of pandas that counts in even steps, which is stored as those steps alone. */
export type RangeIndex = z.infer<typeof rangeIndex>;

/** Metadata is optional, so what does not parse is as if it were not there. */
function parsed<Value>(schema: z.ZodType<Value>, json = ''): Value | undefined {
  return schema.safeParse(parseJson(json)).data;
}

function arrowLeaves({ type, metadata }: ArrowField): Meaning[] {
  if ('children' in type && type.children.length > 0) return type.children.flatMap(arrowLeaves);
  if (metadata?.get('ARROW:extension:name') === 'pandas.period')
    return [{ unit: `period ${metadata.get('ARROW:extension:metadata')}` }];
  if ('ordered' in type && type.ordered) return [{ isOrdered: true }];
  if (type.typeId === ARROW_DURATION) return [{ unit: DURATION_UNITS[type.unit] }];
  return [type.typeId === ARROW_TIMESTAMP && type.timezone?.includes('/') ? { timeZone: type.timezone } : {}];
}

async function readArrowSchema(base64: string | undefined): Promise<Meaning[]> {
  if (base64 === undefined) return [];
  const { tableFromIPC } = await import('@uwdata/flechette');
  try {
    return tableFromIPC(new Uint8Array(Buffer.from(base64, 'base64'))).schema.fields.flatMap(arrowLeaves);
  } catch {
    return [];
  }
}

/** Gives the leaves of the schema their units, zones and order. */
export async function addMeanings(schema: SchemaNode[], metadata: Map<string, string>): Promise<void> {
  const leaves = schema.flatMap(leavesOf);
  const meanings = await readArrowSchema(metadata.get(KEYS.arrow));
  if (meanings.length === leaves.length)
    for (const [index, leaf] of leaves.entries()) Object.assign(leaf, meanings[index]);
  for (const { name, type } of parsed(sparkSchema, metadata.get(KEYS.spark))?.fields ?? []) {
    const column =
      typeof type === 'string' && type.startsWith('interval ') && schema.find((node) => node.name === name);
    if (column) column.unit = /year|month/.test(type) ? 'months' : 'us';
  }
}

export function rangeIndexOf(metadata: Map<string, string>, rowCount: number): RangeIndex | undefined {
  const index = rangeIndex.safeParse(parsed(pandasMetadata, metadata.get(KEYS.pandas))?.index_columns[0]).data;
  // A frame that was split into files has its whole index in each, which pandas ignores too.
  return index && Math.ceil((index.stop - index.start) / index.step) === rowCount ? index : undefined;
}

function periodStart(number: string, metadata: string): string {
  const { unit, length, shift } = periodOf(metadata);
  const count = `(${number} * ${length} + ${shift})`;
  if (unit === 'us' || unit === 'ns') return `make_timestamp${unit === 'ns' ? '_ns' : ''}(${count})`;
  const days = unit === 'weekdays' ? `(${count} + 2 * floor((${count} + 3) / 5))` : count;
  return `(DATE '1970-01-01' + to_${unit === 'months' ? unit : 'days'}(${days}::INTEGER))::DATE`;
}

/** SQL for a count of nanoseconds as text, such as `-1:30:00.000000001`. */
export function nanosecondsText(count: string): string {
  const size = `abs(${count})`;
  const parts = [
    `${size} // 3600000000000`,
    `${size} // 60000000000 % 60`,
    `${size} // 1000000000 % 60`,
    `${size} % 1000000000`,
  ];
  return `rtrim(rtrim(printf('%s%02d:%02d:%02d.%09d', if(${count} < 0, '-', ''), ${parts.join()}), '0'), '.')`;
}

/** SQL for what a stored integer stands for. */
export function inUnit(count: string, unit: string): string {
  if (unit.startsWith('period ')) return periodStart(count, unit);
  if (unit === 'ns') return `if(${count} % 1000 <> 0, error(${literal(TOO_FINE)}), to_microseconds(${count} // 1000))`;
  return unit === 'months' ? `to_months(${count})` : `to_microseconds(${count} * ${MICROSECONDS[unit]!})`;
}
