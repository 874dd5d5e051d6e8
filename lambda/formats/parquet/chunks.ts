// A gap in a sparse copy reads as zeros, which are no valid page or bloom filter. So if DuckDB ever wants more than
// was fetched, the statement fails: it cannot give a wrong answer.
import { mapAll } from '../../core/concurrency.ts';
import type { RunContext } from '../../core/context.ts';
import { checkScanSize, PARALLEL_REQUESTS } from '../rows/fetching.ts';
import type { Session } from '../../sql/session.ts';
import { inRange, type Range, scanOf } from '../rows/part.ts';
import { checkPages } from './checks.ts';
import { leavesIn, loadChunkFacts } from './chunk-facts.ts';
import type { ParquetCopy } from './copy.ts';
import type { ParquetPart } from './footer.ts';
import { requestsFor, sizeOf } from './ranges.ts';

export interface Fetching {
  session: Session;
  context: RunContext;
}

/** What a statement reads of one file, within the part's `rowRanges`. */
export interface Wanted {
  part: ParquetPart;
  /** Stored columns: 0 for `c0`. */
  columns: ReadonlySet<number>;
  /** DuckDB consults the bloom filters of columns that are filtered or joined on. */
  hasFilters: boolean;
}

/** Where the wanted chunks of one file lie. */
interface Located {
  copy: ParquetCopy;
  pages: Range[];
  /** Bloom filters, and whatever else must be fetched with the pages. */
  others: Range[];
}

function locateIn({ part, columns, hasFilters }: Wanted): Located {
  const { copy, rowRanges } = part;
  if (!part.hasTrueSizes) return { copy, pages: [], others: [[0, Infinity]] };
  const chunks = leavesIn(part, columns)
    .flatMap((leaf) => copy.chunks.get(leaf)!)
    .filter(({ rows }) => rowRanges?.some(([from, to]) => from < rows[1] && rows[0] < to) ?? true);
  return {
    copy,
    pages: chunks.filter(({ start }) => start > 0 && start < copy.size).map(({ start, size }) => [start, start + size]),
    others: chunks.flatMap(({ bloomFilter }) => (hasFilters && bloomFilter ? [bloomFilter] : [])),
  };
}

async function locate(session: Session, all: Wanted[]): Promise<Located[]> {
  const wanted = all.filter(({ part, columns }) => columns.size > 0 && part.rowRanges?.length !== 0);
  await loadChunkFacts(
    session,
    wanted.map(({ part, columns }) => [part, leavesIn(part, columns)]),
  );
  return wanted.map(locateIn);
}

export async function fetchChunks({ session, context }: Fetching, wanted: Wanted[]): Promise<void> {
  const sparse = wanted.filter(({ part }) => part.copy.source);
  const located = await locate(session, sparse);
  const requests = located.flatMap(({ copy, pages, others }) => {
    const inside = [...pages, ...others]
      .map(([start, end]): Range => [Math.max(0, start), Math.min(end, copy.size)])
      .filter(([start, end]) => start < end);
    return requestsFor(inside, copy.held).map((range) => ({ copy, range }));
  });
  if (requests.length > 0) checkScanSize(context, sizeOf(requests.map(({ range }) => range)));
  await mapAll(requests, PARALLEL_REQUESTS, async ({ copy, range }) => {
    await copy.file.write(await copy.source!.read(...range), range[0]);
    copy.held.push(range);
  });
  for (const { copy, pages } of located) await checkPages(copy, pages);
}

/** Fetches the columns that some SQL over each part's scan reads. */
export function fetchColumns(ctx: Fetching, parts: ParquetPart[], sqlOf: (part: ParquetPart) => string): Promise<void> {
  return fetchChunks(
    ctx,
    parts.map((part) => ({ part, columns: storedColumnsIn(sqlOf(part)), hasFilters: false })),
  );
}

/**
 * Fetches what some SQL reads, and gives what follows its FROM, up to the end of a WHERE clause.
 *
 * @param parts Of one layout. If they have ranges, there is one part with one range.
 */
export async function fetchRows(ctx: Fetching, parts: ParquetPart[], sql: string): Promise<string> {
  await fetchColumns(ctx, parts, () => sql);
  const [range] = parts[0]!.rowRanges ?? [];
  return `${scanOf(parts)} WHERE ${range ? inRange(range) : 'true'}`;
}

/** Nothing is fetched for a whole copy, so all its pages are verified before it is used. */
export async function checkWholeCopies(session: Session, parts: ParquetPart[]): Promise<void> {
  const wanted = parts
    .filter(({ copy }) => !copy.source && copy.hasChecksums !== false)
    .map((part) => ({ part, columns: new Set(part.owners), hasFilters: false }));
  for (const { copy, pages } of await locate(session, wanted)) await checkPages(copy, pages);
}

/** The stored columns that SQL over a Parquet scan may read. */
export function storedColumnsIn(sql: string): Set<number> {
  return new Set(sql.matchAll(/\bc(\d+)\b/g).map(([, index]) => Number(index)));
}
