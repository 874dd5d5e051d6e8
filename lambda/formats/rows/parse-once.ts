// Typing reads every wanted value, and so does the query. With the values in a table, the files are parsed only once.
import { KB } from '../../core/limits.ts';
import { maxBufferMemory } from '../../sql/resources.ts';
import { identifier } from '../../sql/sql.ts';
import { isWanted, type TableContext } from './context.ts';
import type { Part } from './part.ts';

/** Fewer bytes are parsed twice sooner than a table is made. */
const MIN_SIZE = 512 * KB;

/**
 * Makes the table and gives its scan, if the parts have text to type and take little of the engine's memory.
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
  if (!hasText || size < MIN_SIZE || size > maxBufferMemory() / 8) return undefined;
  const table = identifier(`/rows ${file} ${parts.length}`);
  const scan = layout.scan([...new Set(parts.map((part) => part.file))]);
  await ctx.session.query(`CREATE OR REPLACE TEMP TABLE ${table} AS SELECT ${selected.join()} FROM ${scan}`);
  return `(SELECT *, 0 AS file_index FROM ${table})`;
}
