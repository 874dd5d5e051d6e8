// The parts of delimited files. Where all have one header and only some columns are wanted, those are parsed once.
import { type GridCopy, reconcileHeaders } from '../grid/siblings.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { parseOnce } from '../rows/parse-once.ts';
import type { Part } from '../rows/part.ts';

/** What a cell takes in a table of the engine, beside its text. */
const CELL_SIZE = 10;

export type DelimitedCopy = GridCopy & { lineCount?: number };

function parseWanted(ctx: TableContext, parts: Part[], copies: DelimitedCopy[]): Promise<string | undefined> {
  const { columns } = parts[0]!.layout;
  const wanted = columns.filter(({ name }) => isWanted(ctx, name));
  const sizeOf = ({ size = 0, lineCount = 0 }: DelimitedCopy): number => CELL_SIZE * lineCount + size / columns.length;
  const size = copies.reduce((sum, copy) => sum + sizeOf(copy) * wanted.length, 0);
  const slot = parts.length > 1 ? ['file_index::INTEGER AS slot'] : [];
  return parseOnce(ctx, parts, size, [...wanted.map(({ sql }) => sql), ...slot]);
}

/** Has the engine start on the sections of a file that are complete. */
export function parseAhead(ctx: TableContext, part: Part, copy: DelimitedCopy): void {
  const layout = { ...part.layout, sections: part.layout.sections!.slice(0, -1) };
  parseWanted(ctx, [{ ...part, layout }], [copy]).catch(() => {});
}

export async function partsOf(copies: DelimitedCopy[], ctx: TableContext): Promise<Part[]> {
  const parts = await reconcileHeaders(copies, ctx);
  const layout = parts[0]?.layout;
  if (!layout || !ctx.wanted || parts.some((part) => part.layout.id !== layout.id)) return parts;
  const table = await parseWanted(ctx, parts, copies);
  if (!table) return parts;
  const absent = layout.columns
    .filter(({ name }) => !isWanted(ctx, name))
    .map(({ sql }) => `, error('A column was read that was not wanted.')::VARCHAR AS ${sql}`);
  const parsed = { ...layout, isParsed: true, scan: () => `(SELECT *${absent.join('')} FROM ${table})` };
  return parts.map((whole, at) => ({ ...whole, layout: parsed, whole, slot: parts.length > 1 ? at : undefined }));
}
