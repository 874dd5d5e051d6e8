// From a table's arguments to its typed view: find its files, skip those that the statement rules out, load the rest.
// Each step is remembered, since settling a doubt asks for the same table again with a little changed.
import { hasCode, ignoring } from '../../core/errors.ts';
import { MASKS } from '../../core/masks.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import type { TotalName } from '../../formats/totals/total-name.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { createNotes, type Notes } from '../../formats/rows/notes.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { usesOf } from '../../sql/uses.ts';
import { mayBeUnit } from '../checks/unit-columns.ts';
import { distinctDoubts } from '../doubts.ts';
import { openTwins, twinDoubts } from '../folder-twins.ts';
import { UNREADABLE } from '../load.ts';
import { namesOfPath } from '../nested-fields.ts';
import { checkPartedColumns } from '../parted-columns.ts';
import { readAhead } from '../read-ahead.ts';
import { renameDoubts } from '../renamed-columns.ts';
import { askAboutRepeats } from '../repeats/repeated-rows.ts';
import { locateTable } from '../sources/location.ts';
import { type ResolvedTable, resolveTable } from '../sources/resolve.ts';
import type { TableLocation, TableRequest } from '../sources/source.ts';
import { assembleTable, KEY_COLUMN } from '../table.ts';
import type { FieldUses } from '../stored-fields.ts';
import { checkSplitTimes } from '../time-zones.ts';
import { profileTable, type TypedTable } from '../typing.ts';
import { compareFiles } from '../unlike-files.ts';
import type { Restriction } from './boundary.ts';
import { type QueryContext, signCount, type TableArguments } from './context.ts';
import { withKeyColumn } from './key-column.ts';
import { loadParts } from './parts.ts';
import { keysToRead } from './pruning.ts';
import { rankedJsonDoubts } from './ranked-json.ts';
import { type FileSelection, selectForPreview, selectNeeded, selectNext } from './selection.ts';
import { picksNames, soughtRows } from '../totals/sought-rows.ts';

export interface LoadedTable extends TypedTable {
  source: ResolvedTable;
  /** The doubts of its source and readers. Another reading of one means loading the table again. */
  loadDoubts: TableDoubt[];
  format: string;
  objectsRead: number;
  /** The keys of the files in which a row is, or may be, a total. */
  filesWithTotals: string[];
  /** The names, in lower case, of the totals that the statement does not ask for. */
  unsoughtTotals: ReadonlySet<string>;
  /** Some rows were not loaded. */
  isPartial: boolean;
  /** Files that were skipped might have more columns, or other types. */
  hasUnseenFiles: boolean;
}

interface TableStart {
  location: TableLocation;
  opened?: TableContext['opened'];
}

interface LoaderOptions {
  /** Load only the beginnings of a few files: about this many bytes. */
  sampleSize?: number | undefined;
  /** Load no file if the table declares its columns. */
  isSchemaEnough?: boolean;
  restriction?: Restriction;
}

/**
 * @param options Those of the arguments, with what has since been chosen for single columns.
 * @param readsAll Skip no file that could add to the columns.
 */
export type Loader = (table: TableArguments, options: TableOptions, readsAll?: boolean) => Promise<LoadedTable>;

function remembered<Value>(cache: Map<string, Value>, identity: unknown, make: () => Value): Value {
  const key = JSON.stringify(identity);
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key)!;
}

function toRequest(table: TableArguments): TableRequest {
  const { name, bucket, key, prefix, glob, format, as_of: asOf } = table;
  const { modified_after: modifiedAfter, modified_before: modifiedBefore } = table;
  return { name, bucket, key, prefix, glob, format, asOf, modifiedAfter, modifiedBefore };
}

/** Makes a table's first request, once for each place. It needs no statement, so it can run while the engine starts. */
export function createLocator(
  context: QueryContext['context'],
  { readsAhead = false, objects }: { readsAhead?: boolean; objects?: ObjectSummary[] | undefined },
): (table: TableArguments) => Promise<TableStart> {
  const found = new Map<string, Promise<TableStart>>();
  return (table) => {
    const request = toRequest(table);
    return remembered(found, request, async () => {
      const location = await locateTable(context.s3, request, objects);
      return { location, opened: readsAhead ? readAhead(context, location) : undefined };
    });
  };
}

/**
 * All that readers learn of a statement. A table may call a column `name_2` or `name_in_file`, where names clash, and
 * some records may have the key `a.b` inside `a`.
 */
function projectionOf(
  statement: Statement,
  { rename = {}, duplicates, unique_by = [] }: TableOptions,
  more: ReadonlySet<string> = new Set(),
): Pick<TableContext, 'wanted' | 'isAlsoWanted' | 'wantedKeys' | 'jsonUses' | 'filtered'> {
  const { keys, isWide, selects, jsonUses } = statement;
  const names = statement.names.union(more).union(new Set(unique_by.map(fold)));
  const stems = [...names].map((name) => name.replace(/_(\d+|in_file)$|\..*/, ''));
  const oldNames = Object.entries(rename).flatMap(([old, name]) => (names.has(fold(name)) ? fold(old) : []));
  return {
    // Whether a row is a duplicate depends on all its values.
    wanted: isWide || duplicates === 'skip' ? undefined : new Set([...names, ...stems, ...oldNames]),
    isAlsoWanted: (column) => mayBeUnit(statement, column),
    wantedKeys: keys.union(more),
    // A dataset's `where` sees the same values whatever the caller's statement.
    jsonUses: more.size > 0 ? undefined : jsonUses,
    filtered: more.size > 0 || selects.some(({ where_clause }) => where_clause) ? names : undefined,
  };
}

function noteSelection(table: ResolvedTable, { unread, ruledOut }: FileSelection, isCut: boolean, notes: Notes): void {
  const { name, files, schema } = table;
  const isSample = !schema && (unread > 0 || isCut);
  const basis = isSample ? '; columns and types come from what was read' : '';
  if (ruledOut > 0) notes.add(`The filter ruled out ${ruledOut} of the ${files.length} objects of ${name}${basis}.`);
  else if (isSample) {
    const some = unread > 0 ? `${files.length - unread} of ${files.length} objects` : 'the data';
    notes.add(`Columns and types come from the beginning of ${some}; a statement reads all.`);
  }
}

function fieldUses({ ranked, used, names, keys, isOrdered, uses }: Statement): FieldUses {
  return {
    isRanked: (path) => namesOfPath(path).some((name) => ranked?.has(name) ?? isOrdered),
    isUsed: (column, path) =>
      used ? used.has(fold(column)) && namesOfPath(path).some((name) => names.has(name) || keys.has(name)) : true,
    of: (path) => usesOf(uses, namesOfPath(path)),
  };
}

type Typer = (options: TableOptions) => Promise<LoadedTable>;

async function loadSelection(
  query: QueryContext,
  resolving: TableContext,
  source: ResolvedTable,
  selection: FileSelection,
  restriction: Restriction | undefined,
): Promise<Typer> {
  const { statement } = query;
  // Under a restriction, a statement must not learn from the outcome which names there are.
  const isPicked = (name: TotalName): boolean =>
    !restriction && picksNames(statement, source.name, name.place().column);
  const unsoughtTotals = new Set<string>();
  const sought = restriction ? {} : soughtRows(query, source.name, unsoughtTotals);
  const { ctx, loaded, parts } = await loadParts({ ...resolving, ...sought }, source, selection.files, query, isPicked);
  const table = assembleTable(ctx, { ...source, parts });
  noteSelection(source, selection, loaded.isCut, ctx.notes);
  const isListed = source.format !== undefined || source.writeLog !== undefined;
  // That format is how a caller asks for a lake table's files as they lie, with the replaced ones.
  const areTakenAsGiven = isListed || source.schema !== undefined || selection.files[0]?.format === 'parquet';
  const readInFull = (ctx.filtered ? undefined : statement.used) ?? new Set<string>();
  if (!areTakenAsGiven && parts.length > 1) await askAboutRepeats(ctx, table, readInFull);
  if (!source.schema) compareFiles(ctx, table, isListed);
  const named = statement.names
    .union(statement.keys)
    .union(statement.strings)
    .union(restriction?.names ?? new Set<string>());
  if (!source.schema && !isListed) ctx.doubts.push(...renameDoubts(ctx.options, table, named));
  if (!source.schema) ctx.doubts.push(...(await twinDoubts(ctx, table, named)));
  const hasKey = !restriction && statement.names.has(KEY_COLUMN);
  const visible = restriction
    ? await restriction.apply(
        { ...ctx, wanted: projectionOf(statement, ctx.options).wanted, jsonUses: statement.jsonUses },
        table,
      )
    : table;
  if (!source.schema) checkPartedColumns(ctx.options, visible, statement);
  const type = await profileTable(ctx, hasKey ? withKeyColumn(visible) : visible, fieldUses(statement));
  return async (options) => {
    if (loaded.formats.includes('cloudfront')) checkSplitTimes(statement, options.time_zone);
    const typed = await type(options);
    return {
      ...typed,
      source,
      doubts: [...typed.doubts, ...distinctDoubts(rankedJsonDoubts(statement, visible.columns, options))],
      notes: [...typed.notes, ...ctx.notes.list()],
      loadDoubts: distinctDoubts(ctx.doubts),
      format: source.format ?? loaded.formats.join(', '),
      objectsRead: selection.files.length,
      filesWithTotals: [...ctx.filesWithTotals!],
      unsoughtTotals,
      isPartial: loaded.isCut || source.isCut === true || selection.unread > 0,
      hasUnseenFiles: !source.schema && selection.ruledOut > 0,
    };
  };
}

export function createLoader(
  query: QueryContext,
  locate: (table: TableArguments) => Promise<TableStart>,
  { sampleSize, isSchemaEnough, restriction }: LoaderOptions = {},
): Loader {
  const { session, context, statement } = query;
  const { maxScanSize } = context.limits;
  const sources = new Map<string, Promise<[TableContext, ResolvedTable]>>();
  const typers = new Map<string, Promise<Typer>>();

  async function resolve(options: TableArguments): Promise<[TableContext, ResolvedTable]> {
    const { location, opened } = await locate(options);
    const isPreview = sampleSize !== undefined;
    if (options.rename) await context.get(MASKS)?.checkRenames(options.rename);
    const projection = projectionOf(statement, options, restriction?.names);
    const ctx = { session, context, ...projection, options, opened, isPreview, notes: createNotes(), doubts: [] };
    return [ctx, await resolveTable(location, ctx)];
  }

  async function select(source: ResolvedTable, options: TableOptions): Promise<FileSelection> {
    const { files, schema } = source;
    if (sampleSize !== undefined)
      return selectForPreview(schema && isSchemaEnough ? [] : files, maxScanSize, sampleSize);
    const needed = await keysToRead(query, source, options, restriction?.isHidden);
    const columns = schema ? 'none' : statement.isWide ? 'all' : 'named';
    return selectNeeded(files, needed, columns, maxScanSize);
  }

  return async (table, options, readsAll = false) => {
    const [ctx, source] = await remembered(sources, table, () => resolve(table));
    async function loadSome(selection: FileSelection): Promise<LoadedTable> {
      const keys = selection.files.map(({ key, isRuledOut }) => [key, isRuledOut]);
      const type = await remembered(typers, [table, keys, signCount(query), restriction && options.time_zone], () =>
        loadSelection(query, ctx, source, selection, restriction),
      );
      return type(options);
    }
    const permitted = await restriction?.keysOf(source);
    const files = permitted ? source.files.filter(({ key }) => permitted.has(key)) : source.files;
    const selection =
      permitted?.size === 0
        ? selectNeeded(source.files, permitted, source.schema ? 'none' : 'named', maxScanSize)
        : await select({ ...source, files }, options);
    if (source.schema || selection.ruledOut === 0 || permitted?.size === 0) return loadSome(selection);

    /** Rows that arrived late are in the next folder, where they show that it differs from their own column. */
    async function withLateRows(some: LoadedTable): Promise<LoadedTable> {
      const hasTwins = !restriction && openTwins(some.table, table, statement.names).length > 0;
      const next = hasTwins ? selectNext(files, selection) : undefined;
      const loaded = next && (await loadSome(next).catch(ignoring(...UNREADABLE, 'QueryError', 'InvalidArgument')));
      const doubts = loaded?.loadDoubts.filter(({ kind }) => kind === 'folder') ?? [];
      return { ...some, loadDoubts: [...some.loadDoubts, ...doubts] };
    }

    // Skipping must not cause an error or change how a column is read, so where it might, all files are read.
    const some = await loadSome(selection).catch((error: unknown) => {
      // The files that are left may all be empty.
      if (!hasCode(error, 'Unsupported')) throw error;
    });
    const hasOwnKeys = !restriction && statement.names.has(KEY_COLUMN) && !some?.table.hasKeyColumn;
    if (some?.isSettled && !hasOwnKeys && !readsAll) return withLateRows(some);
    try {
      return await loadSome(selectNeeded(files, undefined, 'none', maxScanSize));
    } catch (error) {
      if (some && !hasOwnKeys && hasCode(error, ...UNREADABLE)) return some;
      throw error;
    }
  };
}
