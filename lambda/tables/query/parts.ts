// From the chosen files of a table to its parts, without the totals among their rows.
import { hasCode, ToolError } from '../../core/errors.ts';
import type { TableNames } from '../../formats/csv/file-names.ts';
import { grandTotalsOf, isRollup } from '../../formats/csv/rollup.ts';
import { isParquet } from '../../formats/parquet/footer.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { createNotes } from '../../formats/rows/notes.ts';
import type { Part } from '../../formats/rows/part.ts';
import type { FileToLoad } from '../../formats/rows/reader.ts';
import { type Loaded, loadFiles } from '../load.ts';
import type { ResolvedTable } from '../sources/resolve.ts';

function missingFile(cause: ToolError): ToolError {
  const hint = 'If as_of is old, its files may have been vacuumed or expired: query a newer version.';
  return new ToolError('CorruptObject', `A live file of the table is missing. ${cause.message}`, hint, { cause });
}

/** Gives a context of its own, with the notes and doubts of these files. */
export async function loadParts(
  resolving: TableContext,
  source: ResolvedTable,
  files: FileToLoad[],
  withTotals: ReadonlySet<string>,
): Promise<{ ctx: TableContext; loaded: Loaded; parts: Part[] }> {
  const { notes, doubts, options } = resolving;
  const ofTotals = {
    fileCount: files.length,
    fileSums: [],
    filesWithTotals: new Set<string>(),
    names: {} as TableNames,
  };
  const hasManyParts = files.length > 1 || options.sheet === '*' || /[*?{[]/.test(options.member ?? '');
  const ctx = { ...resolving, ...ofTotals, hasManyParts, notes: createNotes(notes), doubts: [...doubts] };
  const loaded = await loadFiles(ctx, files).catch((error: unknown) => {
    throw source.lake && hasCode(error, 'NoSuchKey') ? missingFile(error) : error;
  });
  let parts = [...(source.parts ?? []), ...((await source.adapt?.(loaded.parts)) ?? loaded.parts)];
  if (!source.format && !options.as_written && parts.some(isParquet))
    parts = await (await import('../parquet-totals.ts')).withoutTotals(ctx, parts, withTotals);
  if (options.totals === 'keep' || resolving.grandTotals) return { ctx, loaded, parts };
  const totalName = (ctx.names.found ??= hasManyParts ? ctx.names.sums?.findTotal() : undefined);
  if (options.totals === 'only' && !totalName)
    throw new ToolError('InvalidArgument', 'No name has rows that add up the others.', 'Leave out totals: "only".');
  // Only now is it known which rows add up all the others, and the readers have not kept track of them.
  const found = {
    isRollup: !loaded.isCut && isRollup(ctx.fileSums),
    grandTotals: grandTotalsOf(files.length > 1 && !loaded.isCut ? ctx.fileSums : []),
    totalName: options.totals && totalName,
  };
  const isUnfinished = found.isRollup || found.grandTotals.size > 0 || found.totalName;
  return isUnfinished ? loadParts({ ...resolving, ...found }, source, files, withTotals) : { ctx, loaded, parts };
}
