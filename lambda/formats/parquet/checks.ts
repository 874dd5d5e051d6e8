// Damage that DuckDB would read as content: it verifies no page's checksum, and knows a file only by its last footer.
import { crc32 } from 'node:zlib';
import { MB } from '../../core/limits.ts';
import type { TempFile } from '../../sql/session.ts';
import { Cursor } from '../avro/values.ts';
import { ByteReader } from '../bytes/byte-reader.ts';
import { asDamage, damaged } from '../bytes/failures.ts';
import type { Range } from '../rows/part.ts';
import type { ParquetCopy } from './copy.ts';
import { readStruct } from './thrift.ts';

/** In Thrift's compact form: the first three numbers of a page header, and the start of the fourth, its checksum. */
const CHECKSUM_FIELD = /^(?:\x15[\x80-\xff]{0,4}[\0-\x7f]){3}\x15/; // oxlint-disable-line no-control-regex
const CHECKSUM_FIELD_END = 19;
const FIELDS = { storedSize: 3, checksum: 4 };
const MAX_HEADER_SIZE = MB;
const READ_SIZE = 8 * MB;
/** The footer's length, and the magic bytes again. */
export const TRAILER_SIZE = 8;
/** No Parquet file is smaller, while some writers leave about this many bytes that their footer does not name. */
const MIN_FILE_SIZE = 128;

/** A writer gives every page a checksum, or none. */
export function hasChecksum(page: Buffer): boolean {
  return CHECKSUM_FIELD.test(page.toString('latin1', 0, CHECKSUM_FIELD_END));
}

async function* bytesIn(file: TempFile, [start, end]: Range): AsyncGenerator<Buffer> {
  for (let at = start; at < end; at += READ_SIZE) yield await file.read(at, Math.min(end, at + READ_SIZE));
}

/** Verifies the pages of column chunks that the copy holds, each chunk once. */
export async function checkPages(copy: ParquetCopy, chunks: Range[]): Promise<void> {
  for (const [start, end] of chunks) {
    copy.hasChecksums ??= hasChecksum(await copy.file.read(start, start + CHECKSUM_FIELD_END));
    if (!copy.hasChecksums || copy.checked.has(start)) continue;
    try {
      await using input = new ByteReader(bytesIn(copy.file, [start, Math.min(end, copy.size)]));
      while ((await input.peek()).length > 0) {
        const cursor = new Cursor(await input.peek(MAX_HEADER_SIZE));
        const header = readStruct(cursor) as number[];
        input.drop(cursor.at);
        const page = await input.take(header[FIELDS.storedSize] ?? 0);
        const stated = header[FIELDS.checksum];
        if (stated !== undefined && stated >>> 0 !== crc32(page)) throw new Error("a page's checksum does not match");
      }
    } catch (error) {
      throw asDamage(copy, 'Parquet', error);
    }
    copy.checked.add(start);
  }
}

/** Where the last thing ends that a footer names. The numbers are those of the fields in parquet.thrift. */
function endOfContent(footer: Buffer): number {
  const [{ 1: chunks = [] } = []] = readStruct(new Cursor(footer), true)[4] as unknown[][][][];
  return chunks.reduce((last, chunk) => {
    const { 4: offsetsAt = 0, 5: offsetsSize = 0, 6: indexAt = 0, 7: indexSize = 0 } = chunk as number[];
    const { 7: size = 0, 9: dataAt = 0, 11: dictionaryAt, 14: bloomAt = 0, 15: bloomSize = 0 } = chunk[3] as number[];
    const pagesEnd = (dictionaryAt || dataAt) + size;
    return Math.max(last, pagesEnd, offsetsAt + offsetsSize, indexAt + indexSize, bloomAt + bloomSize);
  }, 0);
}

/** Where files were joined, as by `hadoop fs -getmerge`, the footer accounts for only the last, and so many bytes are over. */
export async function checkNotJoined(copy: ParquetCopy, footerSize: number): Promise<void> {
  const footerAt = copy.size - footerSize - TRAILER_SIZE;
  const over = footerAt - endOfContent(await copy.file.read(footerAt, copy.size));
  if (over < MIN_FILE_SIZE) return;
  const seam = await (copy.source ?? copy.file).read(Math.max(0, over - MB), over + 4);
  if (seam.includes('PAR1PAR1')) throw damaged(copy, 'several Parquet files were joined into one');
}
