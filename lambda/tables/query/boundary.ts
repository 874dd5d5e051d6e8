// A dataset's `hide` and `where`. The table is cut down before it is typed and before the statement sees it, so no
// type, doubt, error or row of the caller's can depend on what is hidden.
import type { Boundary } from '../../core/datasets.ts';
import { quote } from '../../core/errors.ts';
import { sequentialSource } from '../../formats/bytes/source.ts';
import { isWanted, type TableContext } from '../../formats/rows/context.ts';
import { createNotes } from '../../formats/rows/notes.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import type { Layout, Part, StoredColumn } from '../../formats/rows/part.ts';
import { AS_LINES } from '../../sql/session.ts';
import { fold, identifier, jsonObjectSql, literal } from '../../sql/sql.ts';
import { inspectStatement, type Statement } from '../../sql/statement.ts';
import { childrenOf, type Node } from '../../sql/tree.ts';
import { doubtNote } from '../doubts.ts';
import { loadFiles } from '../load.ts';
import type { ResolvedTable } from '../sources/resolve.ts';
import {
  assembleTable,
  columnIn,
  KEY_COLUMN,
  MEMBER_COLUMN,
  mapColumns,
  namesIn,
  storedTypes,
  type Table,
} from '../table.ts';
import { profileTable } from '../typing.ts';
import { type TableView, withColumns } from '../view.ts';
import type { QueryContext } from './context.ts';
import { execute, limitRows } from './execution.ts';
import { keysToRead } from './pruning.ts';
import { canNotice } from './readings.ts';
import { skipRowGroups } from './row-groups.ts';

/** The table before it is cut down. No statement of a caller can name it. */
const ALL_ROWS = '/all rows';
/** A preview looks for permitted rows among this many of a Parquet table's first. */
const PREVIEWED_ROWS = 100_000;
const NO_PARTITIONS = { columns: [], byKey: new Map() };

export interface Restriction {
  /** The folded names of the columns that `where` needs. */
  names: ReadonlySet<string>;
  isHidden: (column: string) => boolean;
  /** The keys that may hold permitted rows, or nothing if all may. */
  keysOf(source: ResolvedTable): Promise<Set<string> | undefined>;
  apply(ctx: TableContext, table: Table): Promise<Table>;
}

let tableCount = 0;

const isOpen = ({ hasDefault, kind }: TableDoubt): boolean => !hasDefault && kind !== 'time_zone';

/** Columns that are compared with `caller()` are text. As numbers, the caller `007` would get the rows of `7`. */
function comparedWithCaller(node: Node): string[] {
  const operands =
    node.type === 'COMPARE_IN' ? node.children! : node.class === 'COMPARISON' ? [node.left!, node.right!] : [];
  const isWithCaller = operands.some(({ function_name = '' }) => fold(function_name) === 'caller');
  const own = isWithCaller ? operands.flatMap(({ column_names }) => column_names?.join('.') ?? []) : [];
  return [...own, ...childrenOf(node).flatMap(comparedWithCaller)];
}

/** A column that is missing may have been renamed, and would then be shown. */
function checkHidden(table: Table, hide: readonly string[]): void {
  for (const name of hide) {
    const isAmong = (names: string[]): boolean => names.some((own) => fold(own) === fold(name));
    if (!isAmong(table.columns)) throw new Error(`hide names ${quote(name)}, which is no column.`);
    if (table.schema) continue;
    const lacking = table.parts.find((part) => {
      const own = namesIn(part);
      return own.length > 0 && !isAmong(own) && !table.partitions.byKey.get(part.key)?.has(fold(name));
    });
    if (lacking) throw new Error(`hide names ${quote(name)}, which is no column of ${quote(lacking.key)}.`);
  }
}

function withoutColumns(table: Table, isDropped: (name: string) => boolean): Table {
  const kept = <Named extends { name: string }>(all: Named[]): Named[] => all.filter(({ name }) => !isDropped(name));
  return {
    ...table,
    // The spaces may have been in a hidden column.
    parts: mapColumns(table, (columns) => kept(columns).map(({ isTrimmed, ...column }) => column)),
    columns: table.columns.filter((name) => !isDropped(name)),
    schema: table.schema && kept(table.schema),
    partitions: { ...table.partitions, columns: kept(table.partitions.columns) },
  };
}

/** The view with one more column for the text of each of these, before it is typed. */
function withTexts(view: TableView, names: string[], textOf: (column: StoredColumn) => string): TableView {
  const added = names.map((name) => `/text/${name}`);
  return withColumns(view, added, (part) =>
    names.map((name) => columnIn(part, name)).map((column) => `(${column ? textOf(column) : 'NULL'})::VARCHAR`),
  );
}

/** What all files agree on, such as a delimiter. */
function shared<Value>(values: Value[]): Value | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

export async function restrictionOf(
  query: QueryContext,
  { hide = [], where: given }: Boundary,
  definition: TableOptions,
): Promise<Restriction> {
  const { session, context } = query;
  // Duplicates are known by hidden columns too, so they are left out by the step that filters.
  const where = given ?? (definition.duplicates === 'skip' || definition.unique_by ? 'true' : undefined);
  const select = (values: string): Promise<Statement> =>
    inspectStatement(session, `SELECT ${values} FROM ${identifier(ALL_ROWS)} WHERE (${where}\n)`, [ALL_ROWS]);
  const filter = where === undefined ? undefined : await select('1');
  const asText = filter?.selects.flatMap(comparedWithCaller).map((name) => [name, 'VARCHAR']) ?? [];
  const options = { ...definition, types: { ...Object.fromEntries(asText), ...definition.types } };
  const hidden = new Set(hide.map(fold));
  // A table calls a second column of one name `name_2` or `name_in_file`. Keys may spell out what is hidden.
  const isHidden = (name: string): boolean =>
    hidden.has(fold(name)) ||
    hidden.has(fold(name).replace(/_(\d+|in_file)$/, '')) ||
    [KEY_COLUMN, MEMBER_COLUMN].includes(name);

  /** The caller's time_zone must not move the edge of what they may see. */
  async function inOwnZone<Result>(work: () => Promise<Result>): Promise<Result> {
    const zone = await session.value<string>("SELECT current_setting('TimeZone')");
    await session.query(`SET TimeZone = ${literal(definition.time_zone ?? 'UTC')}`);
    return work().finally(() => session.query(`SET TimeZone = ${literal(zone)}`));
  }

  async function withPermittedRows<Result>(
    view: TableView,
    values: string,
    use: (sql: string) => Promise<Result>,
  ): Promise<Result> {
    const statement = await select(values);
    const all = { ...view, table: { ...view.table, name: ALL_ROWS } };
    const { result } = await execute({ ...query, statement }, [all], Infinity, () => use(statement.sql));
    await session.query(`DROP VIEW ${identifier(ALL_ROWS)}`);
    return result;
  }

  /** The shapes of JSON come from all its records, so the permitted ones are read anew, as a file of their own. */
  async function rereadJson(ctx: TableContext, view: TableView, wanted: string[]): Promise<Part[]> {
    const isFolder = (name: string): boolean => view.table.partitions.columns.some((folder) => folder.name === name);
    const members = wanted.map((name): [string, string] => [
      name,
      isFolder(name) ? `to_json(${identifier(name)})::VARCHAR` : identifier(`/text/${name}`),
    ]);
    const stored = wanted.filter((name) => !isFolder(name));
    const texts = withTexts(view, stored, ({ json }) => json ?? 'NULL');
    const saved = await withPermittedRows(texts, jsonObjectSql(members), (sql) =>
      session.copyTo(sql, AS_LINES, Infinity),
    );
    if (saved.rowCount === 0) return [];
    const origin = { name: 'rows.jsonl', label: 'the rows', signal: context.signal };
    const file = {
      bucket: '',
      key: origin.name,
      format: 'json',
      columnNames: wanted,
      open: async () => sequentialSource(origin, saved.read),
    };
    const own = { ...ctx, options: { ...ctx.options, member: '.', encoding: 'utf-8' }, opened: undefined, doubts: [] };
    return (await loadFiles(own, [file])).parts;
  }

  /** Typed columns keep their types, and text is copied as it is written. */
  async function copyRows(view: TableView, wanted: string[]): Promise<Part[]> {
    const { table } = view;
    const types = storedTypes(table);
    const text = wanted.filter((name) => types.get(name)!.has('text'));
    const values = wanted.map(
      (name, index) => `${identifier(text.includes(name) ? `/text/${name}` : name)} AS v${index}`,
    );
    const copy = identifier(`/permitted ${tableCount++}`);
    const texts = withTexts(view, text, ({ sql, nested, json }) => (nested ? json! : sql));
    await withPermittedRows(texts, ['0 AS file_index', ...values].join(), (sql) =>
      session.query(`CREATE TABLE ${copy} AS ${sql}`),
    );
    const described = await session.rows<[string, string]>(`DESCRIBE ${copy}`);
    const columns = wanted.map((name, index): StoredColumn => {
      const stored = table.parts.flatMap((part) => columnIn(part, name) ?? []);
      const own = { name, sql: `v${index}`, isRepeat: stored[0]?.isRepeat, nullMarks: stored[0]?.nullMarks };
      return text.includes(name)
        ? { ...own, declared: shared(stored.map(({ declared }) => declared)) }
        : { ...own, type: described[index + 1]![1] };
    });
    const delimiter = shared(table.parts.map(({ layout }) => layout.delimiter));
    const layout: Layout = { id: copy, columns, scan: () => copy, ...(delimiter && { delimiter }) };
    return [{ key: '', file: copy, layout }];
  }

  async function filterRows(ctx: TableContext, table: Table, condition: Statement): Promise<Table> {
    const { names, isWide } = condition;
    const view = await (
      await profileTable({ ...ctx, options, wanted: isWide || table.uniqueBy ? undefined : names }, table)
    )(options);
    const doubt = view.doubts.find((one) => isOpen(one) && canNotice(condition, ALL_ROWS, one));
    if (doubt) throw new Error(`where depends on a doubt. ${doubtNote(doubt)}`);
    const visible = table.columns.filter((name) => !isHidden(name));
    const wanted = visible.filter((name) => isWanted(ctx, name));
    if (ctx.isPreview) limitRows(view.table, PREVIEWED_ROWS);
    const unknown = table.columns.filter(isHidden).map((name) => [name, String] as const);
    await skipRowGroups(query, { ...view, conversions: new Map([...view.conversions, ...unknown]) });

    const isJson = wanted.length > 0 && table.parts.every(({ layout }) => layout.columns.some(({ json }) => json));
    const parts = await inOwnZone(async () => {
      const reread = isJson ? await rereadJson(ctx, view, wanted) : [];
      return reread.length > 0 ? reread : copyRows(view, wanted);
    });
    const unread = visible
      .filter((name) => !wanted.includes(name))
      .map((name) => ({
        name,
        sql: 'NULL',
        type: 'VARCHAR',
        isRepeat: table.parts.some((part) => columnIn(part, name)?.isRepeat),
      }));
    const whole = mapColumns({ parts, partitions: NO_PARTITIONS }, (columns) =>
      [...columns, ...unread].sort((a, b) => visible.indexOf(a.name) - visible.indexOf(b.name)),
    );
    const quiet = { ...ctx, options: {}, notes: createNotes() };
    return assembleTable(quiet, { name: table.name, parts: whole, partitions: NO_PARTITIONS });
  }

  return {
    names: filter?.names ?? new Set(),
    isHidden,
    keysOf: async (source) =>
      filter && inOwnZone(() => keysToRead({ ...query, statement: filter }, { ...source, name: ALL_ROWS }, options)),
    async apply(ctx, table) {
      const doubt = ctx.doubts.find(isOpen);
      if (doubt) throw new Error(doubtNote(doubt));
      checkHidden(table, hide);
      const repeats = table.parts.some(({ layout }) => layout.columns.some(({ isWholeRecord }) => isWholeRecord));
      if (repeats && hide.length > 0) throw new Error('hide cannot hold: a column of this table has whole records.');
      return filter ? filterRows(ctx, table, filter) : withoutColumns(table, isHidden);
    },
  };
}
