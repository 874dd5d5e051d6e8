// An excerpt of distant rows shows no column. So the text is scanned up to the excerpt, and its secrets are known by value.
import type { RunContext } from '../../../core/context.ts';
import { cutoffTime } from '../../../core/deadline.ts';
import { ToolError } from '../../../core/errors.ts';
import type { SecretHeader } from './cells.ts';
import { hasDistantRows, rowScanner } from './distant-rows.ts';
import type { SecretKind, SecretSpan } from './spans.ts';

/** Whatever follows a quote up to the next, since an excerpt does not show which quotes open a value; a field between tabs; a number. */
const CELL =
  /(?<=(['"]))(?=((?:\\.|\1\1|(?!\1)[^\\\n]){1,1024})(?:\1|$))|(?<=^|\t)(?=([^\t\r\n]+))|(?<=[,[:] ?|^ +)(?=(\d+))/dgm;
/** A clipped cell is known by its start, if it has this much of one. */
const MIN_CLIPPED = 3;

function cellsIn(text: string): [start: number, end: number][] {
  return Array.from(text.matchAll(CELL), ({ indices }) => indices![2] ?? indices![3] ?? indices![4]!);
}

/** Gives nothing if the text cannot be read to its end in time. */
async function secretsAmong(
  cells: Set<string>,
  start: string,
  pieces: AsyncIterable<string>,
  { deadline }: RunContext,
): Promise<Map<string, SecretKind> | undefined> {
  const clipped = Map.groupBy(
    [...cells].filter((cell) => cell.length > MIN_CLIPPED && cell.endsWith('…')),
    (cell) => cell.slice(0, MIN_CLIPPED),
  );
  const kinds = new Map<string, SecretKind>();
  const scan = rowScanner(start);
  function take(piece?: string): void {
    for (const { value, kind } of scan(piece)) {
      for (const written of [value, value.replace(/\\(["\\/])/g, '$1')]) {
        const cut = clipped.get(written.slice(0, MIN_CLIPPED))?.filter((cell) => written.startsWith(cell.slice(0, -1)));
        for (const cell of [written, ...(cut ?? [])]) if (cells.has(cell)) kinds.set(cell, kind);
      }
    }
  }
  const cutoff = cutoffTime(deadline);
  try {
    for await (const piece of pieces) {
      if (Date.now() > cutoff) return undefined;
      take(piece);
    }
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
  take();
  return kinds;
}

/**
 * Finds the secret cells of `excerpts`, in them and in any text that is made of them.
 * @param pieces The text from its start to past the excerpts. It is read only if its rows are distant.
 */
export async function distantHeader(
  start: string,
  excerpts: string[],
  pieces: AsyncIterable<string>,
  context: RunContext,
): Promise<SecretHeader | undefined> {
  if (!hasDistantRows(start)) return undefined;
  const cells = new Set(excerpts.flatMap((text) => cellsIn(text).map((cell) => text.slice(...cell))));
  const kinds = cells.size > 0 ? await secretsAmong(cells, start, pieces, context) : new Map<string, SecretKind>();
  // Where the scan did not arrive, only a comment is known to be harmless.
  const kindOf = (cell: string): SecretKind | undefined =>
    kinds ? kinds.get(cell) : /^--( |$)/.test(cell) ? undefined : 'secret';
  const byValue = (text: string): SecretSpan[] =>
    cellsIn(text).flatMap(([from, end]) => {
      const kind = kindOf(text.slice(from, end));
      return kind ? { start: from, end, kind } : [];
    });
  return { names: [], text: '', secretsIn: byValue, byValue };
}
