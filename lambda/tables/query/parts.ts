// From the chosen files of a table to its parts, without the totals among their rows.
import { hasCode, quote, ToolError } from '../../core/errors.ts';
import { grandTotalsOf, isRollup } from '../../formats/totals/rollup.ts';
import type { TotalName } from '../../formats/totals/total-name.ts';
import { isParquet } from '../../formats/parquet/footer.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { createNotes } from '../../formats/rows/notes.ts';
import type { Part } from '../../formats/rows/part.ts';
import type { FileToLoad } from '../../formats/rows/reader.ts';
import { RowLog } from '../../formats/rows/row-log.ts';
import { fold } from '../../sql/sql.ts';
import { type Loaded, loadFiles } from '../load.ts';
import { folderValuesOf } from '../repeats/repeated-rows.ts';
import type { ResolvedTable } from '../sources/resolve.ts';
import type { QueryContext } from './context.ts';
import { distinctNames, filteredByNames, totalNameDoubt } from '../totals/named-totals.ts';

function missingFile(cause: ToolError): ToolError {
  const hint = 'If as_of is old, its files may have been vacuumed or expired: query a newer version.';
  return new ToolError('CorruptObject', `A live file of the table is missing. ${cause.message}`, hint, { cause });
}

interface LoadedParts {
  /** With the notes and doubts of these files. */
  ctx: TableContext;
  loaded: Loaded;
  parts: Part[];
}

type Signs = Pick<QueryContext, 'withTotals' | 'totalNames'>;

/** Whether some parts will be compared with each other. */
function mayOverlap({ options }: TableContext, source: ResolvedTable, files: FileToLoad[]): boolean {
  if (options.sheet === '*' || /[*?{[]/.test(options.member ?? '')) return true;
  return !source.schema && new Set(files.map(({ key }) => folderValuesOf(source.partitions, key))).size < files.length;
}

async function read(
  resolving: TableContext,
  source: ResolvedTable,
  files: FileToLoad[],
  { withTotals, totalNames }: Signs,
): Promise<LoadedParts> {
  const { session, notes, doubts, options } = resolving;
  const known = [...new Set(files.flatMap(({ key }) => totalNames.get(key) ?? []))];
  const ctx: TableContext = {
    ...resolving,
    fileCount: files.length,
    fileSums: [],
    filesWithTotals: new Set(),
    names: options.totals === 'keep' ? undefined : { found: known },
    rowLog: mayOverlap(resolving, source, files) ? new RowLog(session) : undefined,
    notes: createNotes(notes),
    doubts: [...doubts],
  };
  const loaded = await loadFiles(ctx, files).catch((error: unknown) => {
    throw source.lake && hasCode(error, 'NoSuchKey') ? missingFile(error) : error;
  });
  let parts = [...(source.parts ?? []), ...((await source.adapt?.(loaded.parts)) ?? loaded.parts)];
  if (!source.format && !options.as_written && parts.some(isParquet))
    parts = await (await import('../totals/parquet-totals.ts')).withoutTotals(ctx, parts, withTotals);
  if (parts.length > 1) ctx.names?.found.push(...(ctx.names.sums?.findTotals() ?? []));
  return { ctx, loaded, parts };
}

/** @param isPicked The statement says itself which rows of a name's column it means. */
export async function loadParts(
  resolving: TableContext,
  source: ResolvedTable,
  files: FileToLoad[],
  signs: Signs,
  isPicked: (name: TotalName) => boolean,
): Promise<LoadedParts> {
  const { options, wanted } = resolving;
  const first = await read(resolving, source, files, signs);
  if (options.totals === 'keep') return first;
  const all = distinctNames(first.ctx.names!.found);
  const names = all.filter((name) => !isPicked(name));
  const isOnly = options.totals === 'only';
  if (isOnly && all.length === 0)
    throw new ToolError('InvalidArgument', 'No name has rows that add up the others.', 'Leave out totals: "only".');

  // Only now is it known which rows add up all the others, and the readers have not kept track of them.
  const sums = first.loaded.isCut ? [] : first.ctx.fileSums!;
  const found = { isRollup: isRollup(sums), grandTotals: grandTotalsOf(files.length > 1 ? sums : []) };
  const filtered = options.totals ? names : [];
  const isDone = !found.isRollup && found.grandTotals.size === 0 && filtered.length === 0 && !isOnly;
  const columns = new Set(filtered.map((name) => fold(name.place().column)));
  const again = {
    ...resolving,
    ...found,
    wanted: wanted?.union(columns),
    options: isOnly ? { ...options, totals: 'keep' as const } : options,
  };
  const { ctx, loaded, parts } = isDone ? first : await read(again, source, files, signs);
  if (!options.totals && names.length > 0) ctx.doubts.push(totalNameDoubt(names));
  for (const { key } of all.length > 0 ? parts : []) ctx.filesWithTotals!.add(key);
  for (const column of columns)
    ctx.notes.add(`The rows of the total in ${quote(column)} were ${isOnly ? 'kept alone' : 'left out'}.`);
  return { ctx, loaded, parts: filtered.length > 0 ? filteredByNames(parts, filtered, isOnly) : parts };
}
