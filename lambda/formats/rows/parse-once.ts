// Typing reads every wanted value, and so does the query. With the values in a table, the files are parsed only once.
import { KB } from '../../core/limits.ts';
import { maxBufferMemory } from '../../sql/resources.ts';
import type { Session } from '../../sql/session.ts';
import { identifier } from '../../sql/sql.ts';
import { isWanted, type TableContext } from './context.ts';
import type { Part } from './part.ts';

/** Fewer bytes are parsed twice sooner than a table is made. */
const MIN_SIZE = 512 * KB;

/** Stands for the rows of a table that failed to be filled, as it may when a section changes while it is parsed. */
const UNKNOWN = '';

/** By table, the queries whose rows it has, in order. */
const contents = new WeakMap<Session, Map<string, Promise<string[]>>>();

/** Gives a table the rows of these queries. It keeps those that it has, if they are the first. */
async function fill(session: Session, table: string, queries: string[]): Promise<void> {
  const tables = contents.get(session) ?? new Map<string, Promise<string[]>>();
  const filled = (tables.get(table) ?? Promise.resolve([])).then(async (earlier) => {
    const kept = earlier.every((query, at) => query === queries[at]) ? earlier.length : 0;
    const steps = queries.map(
      (query, at) => `${at === 0 ? `CREATE TEMP TABLE ${table} AS` : `INSERT INTO ${table}`} ${query};`,
    );
    const sql = (kept < earlier.length ? `DROP TABLE IF EXISTS ${table};` : '') + steps.slice(kept).join('');
    if (sql) await session.query(sql);
    return queries;
  });
  contents.set(
    session,
    tables.set(
      table,
      filled.catch(() => [UNKNOWN]),
    ),
  );
  await filled;
}

/**
 * Makes the table and gives its scan, if the parts have text to type and take little of the engine's memory. It may be
 * called ahead for a part that is still growing, without waiting.
 *
 * @param parts Of one layout.
 * @param selected What the table keeps of the layout's scan. The new scan adds a `file_index` of 0.
 */
export async function parseOnce(
  ctx: TableContext,
  parts: Part[],
  size: number,
  selected: string[],
): Promise<string | undefined> {
  const { layout, file } = parts[0]!;
  const hasText = layout.columns.some(({ name, type }) => !type && isWanted(ctx, name));
  const isWorthIt = hasText && size >= MIN_SIZE && size <= maxBufferMemory() / 8;
  const table = identifier(`/rows ${file} ${parts.length}`);
  const scans = isWorthIt ? (layout.sections ?? [layout.scan([...new Set(parts.map((part) => part.file))])]) : [];
  await fill(
    ctx.session,
    table,
    scans.map((scan) => `SELECT ${selected.join()} FROM ${scan}`),
  );
  return isWorthIt ? `(SELECT *, 0 AS file_index FROM ${table})` : undefined;
}
