// DuckDB reads a decimal of more than 38 digits, such as BigQuery's BIGNUMERIC, as a double. So the copy's footer is
// changed to call it plain bytes, and SQL turns those into the exact digits.
import { literal } from '../../sql/sql.ts';
import { TRAILER_SIZE } from './checks.ts';
import type { ParquetCopy } from './copy.ts';
import { leavesOf, type SchemaNode } from './schema.ts';

const MAX_ENGINE_PRECISION = 38;
/** In Thrift's compact form: a schema element's fields after its name, for a precision from 39 to 76. */
const WIDE_ANNOTATION = String.raw`(?:\x15\x00\x15|\x25)\x0a\x15[\x80-\xff]?[\x00-\x7f]\x15(?:[\x4e-\x7e]|[\x80-\x98]\x01)`;
/** The largest step between two field ids. The fields that follow get ids which Parquet lacks, so readers skip them. */
const UNKNOWN_FIELD = 0xf0;
const WORD = 2 ** 32;
const LIMB_DIGITS = 27;

export function isWide({ precision }: SchemaNode): boolean {
  return (precision ?? 0) > MAX_ENGINE_PRECISION;
}

/** Has DuckDB read the copy's wide decimals as bytes, if all of them are found. The schema comes first in a footer. */
export async function exposeWideDecimals({ file, size }: ParquetCopy, schema: SchemaNode[]): Promise<void> {
  const wide = schema.flatMap(leavesOf).filter(isWide);
  if (wide.length === 0) return;
  const end = size - TRAILER_SIZE;
  const start = end - (await file.read(end, size)).readUInt32LE();
  const footer = await file.read(start, end);
  for (const { name } of wide) {
    const nameBytes = Buffer.from(name).toString('hex').replace(/../g, '\\x$&');
    const match = new RegExp(`(${nameBytes})${WIDE_ANNOTATION}`).exec(footer.toString('latin1'));
    if (!match) return;
    footer[match.index + match[1]!.length]! |= UNKNOWN_FIELD;
  }
  await file.write(footer, start);
  for (const leaf of wide) leaf.type = 'BLOB';
}

/** SQL for the digits of a big-endian integer of up to 256 bits in two's complement, with its decimal point. */
export function wideDecimalText(bytes: string, { name, scale, type }: SchemaNode): string {
  if (type !== 'BLOB') {
    const message = `The decimals of ${name} have too many digits to be read exactly.`;
    return `CASE WHEN ${bytes} IS NOT NULL THEN error(${literal(message)})::VARCHAR END`;
  }
  const isNegative = `hex(${bytes}) >= '8'`;
  const word = `('0x' || substr(lpad(hex(${bytes}), 64, if(${isNegative}, 'F', '0')), 8 * nth + 1, 8))::BIGINT`;
  const magnitude = `if(${isNegative}, ${WORD - 1} - ${word} + (nth = 7)::INTEGER, ${word})`;
  // Three limbs of decimal digits take in one word after another.
  const base = `${10n ** BigInt(LIMB_DIGITS)}::HUGEINT`;
  const low = `(limbs[3] * ${WORD} + more[3])`;
  const middle = `(limbs[2] * ${WORD} + ${low} // ${base})`;
  const limbs = `list_reduce(list_transform(range(8), lambda nth: [0, 0, ${magnitude}]::HUGEINT[]),
    lambda limbs, more: [limbs[1] * ${WORD} + ${middle} // ${base}, ${middle} % ${base}, ${low} % ${base}])`;
  const digits = `array_to_string(list_transform(${limbs}, lambda limb: lpad(limb::VARCHAR, ${LIMB_DIGITS}, '0')), '')`;
  const pointed = `regexp_replace(${digits}, '^0*(\\d+)(\\d{${scale ?? 0}})$', '\\1.\\2')`;
  return `CASE WHEN ${bytes} IS NOT NULL THEN if(${isNegative}, '-', '') || rtrim(rtrim(${pointed}, '0'), '.') END`;
}
