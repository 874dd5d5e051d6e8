// A Parquet file is copied sparsely: first its footer, which DuckDB parses, and later the chunks that a statement needs.
import { KB, MB } from '../../core/limits.ts';
import type { Session, TempFile } from '../../sql/session.ts';
import { damaged, encrypted, tooLarge } from '../bytes/failures.ts';
import { type ByteSource, isSeekable, type SeekableSource } from '../bytes/source.ts';
import type { Range } from '../rows/part.ts';
import type { Copy } from '../rows/reader.ts';
import { hasChecksum, TRAILER_SIZE } from './checks.ts';
import type { Chunk } from './chunk-facts.ts';
import type { SchemaNode } from './schema.ts';

/** The first request for a file's end. Most footers fit. */
export const TAIL_SIZE = 16 * KB;
const MAX_FOOTER_SIZE = 64 * MB;
const MAGIC = Buffer.from('PAR1');

export interface ParquetCopy extends Copy {
  key: string;
  label: string;
  file: TempFile;
  size: number;
  /** Where to get what the copy lacks. Absent when it is whole. */
  source?: SeekableSource;
  /** What the copy holds. */
  held: Range[];
  /** By leaf column and row group, for the leaves that `loadChunkFacts` has been asked for. */
  chunks: Map<number, Chunk[]>;
  /** Unknown until a page has been seen. */
  hasChecksums?: boolean;
  /** The offsets of the column chunks whose checksums match. */
  checked: Set<number>;
  /** It may hold totals, which have not been looked for. Absent where every row is data. */
  mayHaveTotals?: boolean;
  /** Nor for a name whose rows are totals, and such a name would matter. */
  mayHaveNames?: boolean;
  /** As first read, before the footer was changed for wide decimals. */
  schema?: SchemaNode[];
}

/** Whether these last bytes of a file end a Parquet footer. */
export function endsAsParquet(tail: Buffer, size: number): boolean {
  if (tail.length < TRAILER_SIZE || !tail.subarray(-MAGIC.length).equals(MAGIC)) return false;
  return tail.readUInt32LE(tail.length - TRAILER_SIZE) + TRAILER_SIZE + MAGIC.length <= size;
}

/** Copies the footer, or everything from a source that cannot seek. */
export async function copyParquet(session: Session, key: string, source: ByteSource): Promise<ParquetCopy> {
  const { label } = source;
  const file = session.createFile(label);
  const copy: ParquetCopy = { key, label, file, size: 0, held: [], checked: new Set(), chunks: new Map() };
  if (!isSeekable(source)) {
    for await (const chunk of source.stream()) {
      if (copy.size === 0 && chunk.length > KB) copy.hasChecksums = hasChecksum(chunk.subarray(MAGIC.length));
      await file.write(chunk);
      copy.size += chunk.length;
    }
    return copy;
  }

  const { size } = source;
  const tailAt = Math.max(0, size - TAIL_SIZE);
  const tail = await source.read(tailAt, size);
  if (tail.toString('latin1').endsWith('PARE')) throw encrypted(source);
  if (!endsAsParquet(tail, size)) throw damaged(source, 'its Parquet footer is missing');
  const footerSize = tail.readUInt32LE(tail.length - TRAILER_SIZE);
  if (footerSize > MAX_FOOTER_SIZE) throw tooLarge(source, MAX_FOOTER_SIZE, 'a Parquet footer');
  const start = Math.min(tailAt, size - TRAILER_SIZE - footerSize);
  const bytes = Buffer.concat([await source.read(start, tailAt), tail]);
  await file.write(bytes, start);
  if (start === 0) return { ...copy, size, hasChecksums: hasChecksum(bytes.subarray(MAGIC.length)) };
  await file.write(MAGIC, 0);
  return { ...copy, size, held: [[start, size]], source };
}
