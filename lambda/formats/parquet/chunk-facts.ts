// What the footers say of each column chunk. DuckDB parses a whole footer each time that it is asked, so answers are kept.
import type { Session } from '../../sql/session.ts';
import { list } from '../../sql/sql.ts';
import type { Range } from '../rows/part.ts';
import type { ParquetPart } from './footer.ts';

/** A longer bound is not worth its memory. */
const MAX_BOUND_LENGTH = 1000;

/** One leaf column of one row group. */
export interface Chunk {
  rows: Range;
  /** Where its pages start, and their size. */
  start: number;
  size: number;
  bloomFilter: Range | undefined;
  min: string | undefined;
  max: string | undefined;
  /** INT96 has no defined order, so its bounds are only two of its values. */
  isOrdered: boolean;
  nullCount: number | undefined;
  isAllNull: boolean;
}

type StoredChunk = [
  file: string,
  leaf: number,
  rowCount: number,
  dictionaryAt: number | null,
  dataAt: number,
  size: number,
  bloomAt: number | null,
  bloomSize: number | null,
  min: string | null,
  max: string | null,
  isOrdered: boolean,
  nullCount: number | null,
  valueCount: number,
];

function chunkOf(firstRow: number, stored: StoredChunk): Chunk {
  const [, , rowCount, dictionaryAt, dataAt, size, bloomAt, bloomSize, min, max, isOrdered, nulls, valueCount] = stored;
  return {
    rows: [firstRow, firstRow + rowCount],
    // Some writers store 0 for a page that is not there.
    start: Math.min(dictionaryAt || Infinity, dataAt || Infinity),
    size,
    // Older writers do not say how long a bloom filter is.
    bloomFilter: bloomAt ? [bloomAt, bloomAt + (bloomSize ?? Infinity)] : undefined,
    min: min ?? undefined,
    max: max ?? undefined,
    isOrdered,
    nullCount: nulls ?? undefined,
    isAllNull: nulls === valueCount,
  };
}

/** The leaves of some stored columns: 0 for `c0`. */
export function leavesIn({ owners }: ParquetPart, columns: ReadonlySet<number>): number[] {
  return owners.flatMap((owner, leaf) => (columns.has(owner) ? leaf : []));
}

/** Adds to each part's copy the chunks of these leaves. */
export async function loadChunkFacts(session: Session, wanted: [ParquetPart, leaves: number[]][]): Promise<void> {
  const unknown = wanted
    .map(([{ file, copy }, leaves]) => ({ file, copy, leaves: leaves.filter((leaf) => !copy.chunks.has(leaf)) }))
    .filter(({ leaves }) => leaves.length > 0);
  if (unknown.length === 0) return;
  // The older fields `min` and `max` compare bytes as signed.
  const bounds = ['min', 'max'].map(
    (end) => `if(strlen(stats_${end}_value) > ${MAX_BOUND_LENGTH}, NULL, stats_${end}_value)`,
  );
  const stored = await session.rows<StoredChunk>(
    `SELECT file_name, column_id, row_group_num_rows, dictionary_page_offset, data_page_offset, total_compressed_size,
       bloom_filter_offset, bloom_filter_length, ${bounds.join()}, type <> 'INT96', stats_null_count, num_values
     FROM parquet_metadata(${list([...new Set(unknown.map(({ file }) => file))])})
     WHERE list_contains([${[...new Set(unknown.flatMap(({ leaves }) => leaves))].join()}], column_id)`,
  );
  const byLeaf = Map.groupBy(stored, ([file, leaf]) => `${file} ${leaf}`);
  for (const { file, copy, leaves } of unknown) {
    for (const leaf of leaves) {
      const chunks: Chunk[] = [];
      for (const one of byLeaf.get(`${file} ${leaf}`) ?? []) chunks.push(chunkOf(chunks.at(-1)?.rows[1] ?? 0, one));
      copy.chunks.set(leaf, chunks);
    }
  }
}
