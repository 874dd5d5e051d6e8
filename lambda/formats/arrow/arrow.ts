// Arrow's IPC file and stream formats. Feather 2 is the first of them.
import { isUtf8 } from 'node:buffer';
import { zstdDecompressSync } from 'node:zlib';
import { CompressionType, setCompressionCodec, type Table, tableFromIPC, Type } from '@uwdata/flechette';
import { MB } from '../../core/limits.ts';
import { reserveMemory } from '../../core/memory.ts';
import { BLOB, copyBatches, type MappedColumn, type Mapping, mapping } from '../avro/mappings.ts';
import { asDamage, damaged, tooLarge, unsupported } from '../bytes/failures.ts';
import { type ByteSource, loadWhole, whileUsed } from '../bytes/source.ts';
import type { Document, Unpacked } from '../format.ts';
import type { TableReader } from '../rows/reader.ts';
import { askForZone } from '../rows/zones.ts';
import { type TypedCopy, typedParts } from '../rows/row-files.ts';
import { shownBytes } from '../text/unicode.ts';
import { generatedText } from '../text/text.ts';
import { decodeLz4 } from './lz4.ts';
import { columnMapping } from './types.ts';

const MAX_UNPACKED_SIZE = 384 * MB;
const BATCH_SIZE = 4096;
const FILE_MAGIC = 'ARROW1';
/** Places in the list of a message header's fields. */
const MESSAGE = { type: 6, bodyLength: 10 };
const SCHEMA_TYPE = 1;
const EXACT_VALUES = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true };
const SHOWN_BYTES = mapping('BLOB', (bytes: Uint8Array) => JSON.stringify(shownBytes(Buffer.from(bytes))));

type Decode = (bytes: Buffer, size: number) => Uint8Array;

function parse(bytes: Buffer | Buffer[], lz4: Decode, zstd: Decode): Table {
  const codec = (decode: Decode): Parameters<typeof setCompressionCodec>[1] => ({
    decode: (packed, size) => decode(Buffer.from(packed.buffer, packed.byteOffset, packed.length), size),
    encode: (plain) => plain,
  });
  setCompressionCodec(CompressionType.LZ4_FRAME, codec(lz4));
  setCompressionCodec(CompressionType.ZSTD, codec(zstd));
  return tableFromIPC(bytes, EXACT_VALUES);
}

function decodeZstd(bytes: Buffer, size: number): Uint8Array {
  const plain = zstdDecompressSync(bytes, { maxOutputLength: Math.max(size, 1) });
  if (plain.length !== size) throw new Error('a zstd frame is too short');
  // Typed arrays need aligned memory.
  return new Uint8Array(plain);
}

/** The library's batch of values, as far as it holds text. */
interface Batch {
  type: { typeId: number };
  length: number;
  values: Uint8Array;
  offsets: ArrayLike<number | bigint>;
  children?: Batch[];
  dictionary?: { data: Batch[] };
  at(index: number): unknown;
  view?(index: number): Uint8Array;
}

/** The library puts U+FFFD in place of bytes that are not UTF-8. */
function hasValidText(batch: Batch): boolean {
  const { type, length, values, offsets, children = [], dictionary } = batch;
  const isText = ([Type.Utf8, Type.LargeUtf8, Type.Utf8View] as number[]).includes(type.typeId);
  if (!isText) return [...children, ...(dictionary?.data ?? [])].every(hasValidText);
  if (!batch.view && isUtf8(values)) return true;
  const bytesOf = (row: number): Uint8Array =>
    batch.view?.(row) ?? values.subarray(Number(offsets[row]), Number(offsets[row + 1]));
  for (let row = 0; row < length; row++) if (batch.at(row) !== null && !isUtf8(bytesOf(row))) return false;
  return true;
}

/** Adds up the sizes that the compressed buffers declare. Zeros that are never written take no memory. */
function unpackedSize(source: ByteSource, bytes: Buffer | Buffer[]): number {
  let total = 0;
  function count(_: Buffer, size: number): Uint8Array {
    total += size;
    if (total > MAX_UNPACKED_SIZE) throw tooLarge(source, MAX_UNPACKED_SIZE, 'unpacked Arrow data');
    return new Uint8Array(size);
  }
  parse(bytes, count, count);
  return total;
}

/** Where the message at this offset ends, and whether it is a schema. A message of no length ends a stream. */
function messageAt(bytes: Buffer, at: number): { end: number; isSchema: boolean } {
  const header = bytes.subarray(at + 8, at + 8 + bytes.readUInt32LE(at + 4));
  if (header.length === 0) return { end: at + 8, isSchema: false };
  // The header is a FlatBuffers table, whose list of fields tells where each is, or 0 for one that is left out.
  const table = header.readUInt32LE();
  const fields = header.subarray(table - header.readInt32LE(table));
  const lengthAt = fields.readUInt16LE() > MESSAGE.bodyLength ? fields.readUInt16LE(MESSAGE.bodyLength) : 0;
  const bodyLength = lengthAt && Number(header.readBigUInt64LE(table + lengthAt));
  const isSchema = header[table + fields.readUInt16LE(MESSAGE.type)] === SCHEMA_TYPE;
  return { end: at + 8 + header.length + bodyLength, isSchema };
}

/** The library stops in silence at the end of the first stream, takes a cut one for whole, and ignores a second schema. */
function streamsIn(source: ByteSource, bytes: Buffer): Buffer | Buffer[] {
  const start = bytes.toString('latin1', 0, FILE_MAGIC.length);
  if (start.startsWith('FEA1')) throw unsupported(source, 'is Feather 1', 'Save it again as Feather 2, the default.');
  const ending = Buffer.from(start === FILE_MAGIC ? FILE_MAGIC : '\xff\xff\xff\xff\0\0\0\0', 'latin1');
  if (!bytes.subarray(-ending.length).equals(ending)) throw damaged(source, 'the end of its Arrow data is missing');
  if (start === FILE_MAGIC) {
    if (bytes.includes(`${FILE_MAGIC}${FILE_MAGIC}\0\0`))
      throw damaged(source, 'several Arrow files were joined into one');
    return bytes;
  }
  const starts: number[] = [];
  const schemas = new Set<string>();
  for (let at = 0; at !== bytes.length; ) {
    if (at + 8 > bytes.length || bytes.readInt32LE(at) !== -1) throw damaged(source, 'an Arrow message is not whole');
    const { end, isSchema } = messageAt(bytes, at);
    if (isSchema) {
      starts.push(at);
      schemas.add(JSON.stringify(tableFromIPC(bytes.subarray(at, end)).schema.fields));
    }
    at = end;
  }
  if (schemas.size > 1) throw unsupported(source, 'holds several Arrow streams with different columns');
  return starts.map((at, index) => bytes.subarray(at, starts[index + 1]));
}

interface ArrowFile {
  columns: (MappedColumn<number> & { zone: string | undefined })[];
  /** A record is a row's number. */
  batches: () => Generator<number[]>;
}

/** The memory stays reserved until the source's signal aborts. */
async function openArrow(source: ByteSource, blob: Mapping): Promise<ArrowFile> {
  const bytes = await whileUsed(source, (loading) => loadWhole(loading, 'an Arrow file'));
  try {
    const streams = streamsIn(source, bytes);
    await reserveMemory(source, bytes.length + unpackedSize(source, streams));
    const { schema, children, numRows } = parse(streams, decodeLz4, decodeZstd);
    if (!children.every(({ data }) => (data as unknown as Batch[]).every(hasValidText)))
      throw new Error('a string is not UTF-8');
    const columns = schema.fields.map((field, index): ArrowFile['columns'][number] => {
      const { type, write } = columnMapping(field, children[index]!, blob);
      return {
        name: field.name || `column${index + 1}`,
        type,
        zone: (field.type as { timezone?: string | null }).timezone ?? undefined,
        isOrdered: 'ordered' in field.type && field.type.ordered,
        write: (row) => write(children[index]!.at(row) as never),
      };
    });
    function* batches(): Generator<number[]> {
      for (let start = 0; start < numRows; start += BATCH_SIZE) {
        source.signal.throwIfAborted();
        yield Array.from({ length: Math.min(BATCH_SIZE, numRows - start) }, (_, at) => start + at);
      }
    }
    return { columns, batches };
  } catch (error) {
    throw asDamage(source, 'Arrow', error);
  }
}

/** The columns on the first line, and then each row as a line of JSON. */
export async function open({ source }: Unpacked): Promise<Document> {
  const { columns, batches } = await openArrow(source, SHOWN_BYTES);
  const line = (row: number): string =>
    `{${columns.map(({ name, write }) => `${JSON.stringify(name)}:${write(row)}`).join()}}\n`;
  const text = generatedText(async function* () {
    yield `Columns: ${columns.map(({ name, type }) => `${name} ${type}`).join(', ')}\n`;
    for (const rows of batches()) yield rows.map(line).join('');
  });
  return { text: () => text };
}

export const arrow: TableReader<TypedCopy> = {
  copy: (input, ctx) =>
    whileUsed(input.content.source, async (source) => {
      const { columns, batches } = await openArrow(source, BLOB);
      for (const { name, zone } of columns) if (zone?.includes('/')) askForZone(ctx, name, zone);
      return copyBatches(input, ctx, columns, batches());
    }),
  parts: typedParts,
};
