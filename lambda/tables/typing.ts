// Gives each column of a table one type across all its objects, and finds the doubts about it.
import type { Doubt } from '../core/doubt.ts';
import { quote, ToolError } from '../core/errors.ts';
import { isWanted, type TableContext } from '../formats/rows/context.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import { AMOUNT_TYPE, groupBy, type Part, type StoredColumn } from '../formats/rows/part.ts';
import { fetchColumns } from '../formats/parquet/chunks.ts';
import { isParquet } from '../formats/parquet/footer.ts';
import { fold } from '../sql/sql.ts';
import { type LeafBounds, readBounds } from '../formats/parquet/statistics.ts';
import { fieldsIn, withFieldsAsText } from './nested-fields.ts';
import { FLOAT_TYPE, type FloatField, nanDoubts, type NaNOptions, withoutNaN } from './not-a-number.ts';
import { mayHavePlaceholder } from './parquet-placeholders.ts';
import { folderDoubts, NULL_FOLDERS } from './partitions.ts';
import { columnIn, KEY_COLUMN, mapColumns, storedSql, storedTypes, type Table } from './table.ts';
import { timeZoneDoubt } from './time-zones.ts';
import { checkCastTime, readAsNull } from './types/as-written.ts';
import { DATE_TYPE, NO_USES, type Uses } from './types/conversion.ts';
import { checkTimeLiterals, isSpeltOtherwise, mayBeDate } from './types/date-literals.ts';
import { mayBeMisranked } from './types/ranks.ts';
import { castSql, profileColumns, requestFor, type TextColumn, type TypedColumn, typeColumn } from './types/types.ts';
import type { TableView } from './view.ts';

const DECIMAL = /DECIMAL\((\d+), ?(\d+)\)/g;
const NESTED = /^(STRUCT|MAP|UNION)\(|\]$/;
/** Types with more digits than a double has. */
const LONG = /^(U?(BIG|HUGE)INT|DECIMAL\((1[6-9]|[23]\d),.*)$/;
const MAX_DIGITS = 38;

const isText = (type: string): boolean => type === 'text' || type === 'VARCHAR';

type TypingOptions = NaNOptions & { hasWideDecimals?: boolean };

/** What a statement does with a field. It never changes a type, and only spares the search for doubts that cannot matter. */
export interface FieldUses {
  isRanked(path: string): boolean;
  isUsed(column: string, path: string): boolean;
  of(this: void, path: string): Uses;
}

const UNUSED: FieldUses = { isRanked: () => false, isUsed: () => false, of: () => NO_USES };

export interface TypedTable extends TableView {
  doubts: TableDoubt[];
  notes: string[];
  /** More files could not change how a column is read. */
  isSettled: boolean;
}

/** DuckDB would join DECIMAL(38,0) and DECIMAL(38,2) by rounding, and a FLOAT and a BIGINT in seven digits. */
function joinable({ sql, type = '' }: StoredColumn, types: Set<string>): string {
  if (types.size === 1) return sql;
  if (type === 'FLOAT') return `${sql}::VARCHAR::DOUBLE`;
  const scales = [...[...types].join().matchAll(DECIMAL)].map(([, , scale]) => Number(scale));
  const common = widened(type, Math.max(...scales));
  return new Set(scales).size > 1 && common !== type ? `CAST(${sql} AS ${common})` : sql;
}

/**
 * A column that is text in some files and typed in others is classified as text in all, or 9 would rank above 10. So is
 * one that `types` names, since a plain cast would round.
 */
function isMixed({ options }: TableContext, name: string, types: string[]): boolean {
  if (types.some((type) => NESTED.test(type) || type === 'BLOB')) return false;
  const request = requestFor(options, name);
  const narrower = request?.type === 'DOUBLE' ? /^(DOUBLE|FLOAT|U?(INTEGER|(TINY|SMALL|BIG)INT))$/ : /^FLOAT$/;
  // A cast keeps these as they are, with any NaN.
  const areFloats = FLOAT_TYPE.test(request?.type ?? '') && types.some((type) => FLOAT_TYPE.test(type));
  if (areFloats && !request!.unit && types.every((type) => narrower.test(type))) return false;
  return request ? types.some((type) => type !== 'text') : types.some(isText) && !types.every(isText);
}

/** Whether strings may hold amounts or times, or have an order of their own. Parquet's footers rule out most. */
export function mayRankOtherwise(bounds: LeafBounds[]): boolean {
  return bounds.some(({ leaf, min }) => leaf.type === 'VARCHAR' && (leaf.isOrdered || !min || mayBeMisranked(min)));
}

function mayExceedDouble({ leaf, min, max }: LeafBounds): boolean {
  return /BIGINT/.test(leaf.type ?? '') && ![min, max].every((value) => Number.isSafeInteger(Number(value)));
}

/** A column, or a plain value inside it, with the types that it has in the files. */
interface StoredField {
  column: string;
  path: string;
  types: string[];
}

function storedFields(column: string, types: Set<string>): StoredField[] {
  const isNested = [...types].every((type) => NESTED.test(type));
  if (!isNested) return [{ column, path: column, types: [...types] }];
  const fields = [...types].flatMap((type) => fieldsIn(column, type, ''));
  return groupBy(fields, ({ path }) => path).map((same) => ({
    column,
    path: same[0]!.path,
    types: same.map(({ type }) => type),
  }));
}

function wantedFields(ctx: TableContext, table: Table): StoredField[] {
  return [...storedTypes(table)].flatMap(([name, types]) => (isWanted(ctx, name) ? storedFields(name, types) : []));
}

/** The stored floats that a statement computes with, unless it sees to NaN itself. */
function usedFloats(ctx: TableContext, table: Table, uses: FieldUses): FloatField[] {
  return wantedFields(ctx, table).flatMap(({ column, path, types }) => {
    const isOpen = uses.isUsed(column, path) && !uses.of(path).literals.some(({ text }) => /^nan$/i.test(text));
    const type = types.every((one) => one === 'FLOAT') ? 'FLOAT' : 'DOUBLE';
    return isOpen && types.some((one) => FLOAT_TYPE.test(one)) ? { column, path, type } : [];
  });
}

/** The order of Arrow's categories is that of a dictionary page, which DuckDB does not show. */
function unknownOrder(path: string): ToolError {
  const hint = `Rank it as list_position(['low', 'high'], x) does, or as text with types: ${JSON.stringify({ [path]: 'VARCHAR' })}.`;
  return new ToolError('Unsupported', `Column ${quote(path)} holds ordered categories, whose order is not read.`, hint);
}

/**
 * The typed fields whose values are classified all the same: `strings` that are ranked, and `mixed` ones, among them
 * integers that a DOUBLE in another file would round, and values whose least or greatest may stand for no value.
 */
async function fieldsToClassify(
  ctx: TableContext,
  table: Table,
  uses: FieldUses,
): Promise<Record<'mixed' | 'strings', StoredField[]>> {
  // A request for a list's own type is a cast of the whole.
  const fields = wantedFields(ctx, table).filter(({ column }) => !requestFor(ctx.options, column)?.type.endsWith(']'));
  const mixed = fields.filter(({ path, types }) => isMixed(ctx, path, types));
  const others = fields.filter((field) => !mixed.includes(field));
  const texts = others.filter(({ types }) => types.includes('VARCHAR') && types.every(isText));
  const ranked = texts.filter(({ path }) => uses.isRanked(path));
  const tried = texts.filter(({ path }) => uses.of(path).functions.includes('try_cast'));
  const dated = texts.filter(({ path }) => uses.of(path).literals.some(mayBeDate));
  const joined = others.filter(
    ({ types }) => types.some((type) => FLOAT_TYPE.test(type)) && types.some((type) => LONG.test(type)),
  );
  const amounts = others.filter(
    ({ column, path, types }) =>
      !table.schema &&
      !requestFor(ctx.options, path) &&
      uses.isUsed(column, path) &&
      (AMOUNT_TYPE.test(types[0] ?? '') || (DATE_TYPE.test(types[0] ?? '') && uses.of(path).functions.length > 0)),
  );
  const columns = [...ranked, ...tried, ...dated, ...joined, ...amounts].map(({ column }) => column);
  if (columns.length === 0) return { mixed, strings: [] };
  const parquet = table.parts.filter(isParquet);
  const boundsOf = await readBounds(ctx.session, parquet, columns);
  const ordered = ranked.find(({ column, path }) =>
    boundsOf(column).some(({ leaf }) => leaf.isOrdered && (path === column || path.endsWith(`.${leaf.name}`))),
  );
  if (ordered) throw unknownOrder(ordered.path);
  const isUnknown = parquet.length < table.parts.length;
  const rounded = joined.filter(
    ({ column, types }) => isUnknown || /HUGEINT|DECIMAL/.test(types.join()) || boundsOf(column).some(mayExceedDouble),
  );
  const isSpeltAlike = ({ column, path }: StoredField): boolean =>
    boundsOf(column).every(({ min }) => min && !uses.of(path).literals.some((one) => isSpeltOtherwise(min, one)));
  const strings = [
    ...[...ranked, ...tried].filter(({ column }) => parquet.length === 0 || mayRankOtherwise(boundsOf(column))),
    ...dated.filter((field) => parquet.length === 0 || !isSpeltAlike(field)),
  ];
  for (const field of amounts) if (await mayHavePlaceholder(ctx, field, boundsOf(field.column))) mixed.push(field);
  return { mixed: [...mixed, ...rounded], strings };
}

/** The table with these fields as untyped text, and with all that the classifier reads of them fetched. */
async function withText(ctx: TableContext, table: Table, fields: StoredField[]): Promise<Table> {
  if (fields.length === 0) return table;
  const names = fields.map(({ column }) => column);
  await fetchColumns(ctx, table.parts.filter(isParquet), (part) => [...storedSql(part, names).values()].join());
  const paths = new Set(fields.map(({ path }) => path));
  return { ...table, parts: mapColumns(table, (columns) => columns.map((one) => withFieldsAsText(one, paths))) };
}

/** The columns to classify. One that another file stores as a string or a struct stays as it is written. */
function textColumns(ctx: TableContext, table: Table, strings: StoredField[]): TextColumn[] {
  const types = storedTypes(table);
  const stringPaths = strings.map(({ path }) => path);
  const columns = new Map<string, TextColumn>();
  for (const part of table.parts) {
    for (const column of part.layout.columns) {
      const { name } = column;
      if (column.type !== undefined || types.get(name)!.has('VARCHAR')) continue;
      if (!columns.has(name)) columns.set(name, { name, isWanted: isWanted(ctx, name), stringPaths, stored: [] });
      columns.get(name)!.stored.push({ part: isWanted(ctx, name) ? part : (part.whole ?? part), column });
    }
  }
  return [...columns.values()];
}

/** Narrow decimals are much faster, but a product of them can overflow. */
const OVERFLOW_DOUBT: Doubt<TypingOptions> = {
  kind: 'type',
  message: 'A product of decimals may need more digits.',
  hasDefault: true,
  readings: [
    { meaning: 'Narrow decimals', arguments: {} },
    { meaning: 'Wide decimals', arguments: { hasWideDecimals: true } },
  ],
};

function widened(type: string, scale?: number): string {
  return type.replace(DECIMAL, (_, _digits, own: string) => `DECIMAL(${MAX_DIGITS},${scale ?? own})`);
}

/** Refuses a name in `types` that is no column, which would otherwise do nothing in silence. */
export function checkTypeNames({ types = {} }: TableOptions, { name: table, columns }: Table): void {
  const names = columns.map(fold);
  const unknown = Object.keys(types).find(
    (path) => !names.some((name) => fold(path) === name || fold(path).startsWith(`${name}.`)),
  );
  if (unknown === undefined) return;
  const message = `types names ${quote(unknown)}, which is no column of ${table}.`;
  throw new ToolError('InvalidArgument', message, 'Without sql, the call shows the columns.');
}

/** For logs and folders. Whether a text file has NULL shows when its values are classified. */
function checkSought({ columns, parts, partitions }: Table, uses: FieldUses): void {
  for (const name of columns) {
    const isMark = (text: string): boolean =>
      parts.some((part) => columnIn(part, name)?.type && columnIn(part, name)!.nullMarks?.includes(text)) ||
      (NULL_FOLDERS.includes(text) && partitions.byKey.values().some((own) => own.get(fold(name)) === null));
    const mark = uses.of(name).sought.find(isMark);
    if (mark !== undefined) throw readAsNull(name, mark);
  }
}

/** Looks at a table's text once. The result types it, as often as there are readings to try. */
export async function profileTable(
  loading: TableContext,
  loaded: Table,
  uses = UNUSED,
): Promise<(options: TableOptions) => Promise<TypedTable>> {
  if (!loaded.schema) checkSought(loaded, uses);
  const { mixed, strings } = await fieldsToClassify(loading, loaded, uses);
  const table = await withText(loading, loaded, [...mixed, ...strings]);
  const stored = storedTypes(table);
  const text = textColumns(loading, table, strings);
  const withOffsets =
    table.parts[0]?.layout.columns.filter(({ name, offsets }) => offsets && isWanted(loading, name)) ?? [];
  const profiles = await profileColumns(loading, text, uses.of);
  const floats = usedFloats(loading, table, uses);

  return async (options: TypingOptions) => {
    const ctx = { ...loading, options };
    const typed = new Map<string, TypedColumn>();
    for (const { name, isWanted } of text) if (isWanted) typed.set(name, await typeColumn(ctx, profiles, name));
    const conversions: TableView['conversions'] = new Map();
    for (const name of table.columns.filter((one) => isWanted(ctx, one) && !typed.has(one))) {
      const request = requestFor(options, name);
      // The floats in a list or map have been seen to, with NaN.
      const isList = [...stored.get(name)!].some((type) => NESTED.test(type)) && FLOAT_TYPE.test(request?.type ?? '');
      if (request && !isList) conversions.set(name, (sql) => castSql(sql, request));
    }
    const columns = [...typed];
    for (const name of table.columns) {
      const types = typed.has(name) ? [typed.get(name)!.type] : [...(stored.get(name) ?? [])];
      if (conversions.has(name)) continue;
      const folder = table.partitions.columns.find((one) => one.name === name);
      checkTimeLiterals(folder ? [folder.type] : types, uses.of(name).literals);
      if (!typed.has(name) && types.some((type) => DATE_TYPE.test(type))) checkCastTime(name, uses.of(name));
    }
    const zoned = [...columns.map(([name, { offsets }]) => ({ name, offsets })), ...withOffsets];
    const zoneDoubts = zoned.flatMap(
      ({ name, offsets }) => (offsets && !options.time_zone && timeZoneDoubt(name, offsets)) || [],
    );
    const narrow = columns.filter(([, { type }]) => type.startsWith('DECIMAL') && widened(type) !== type);
    for (const [name, { type }] of options.hasWideDecimals ? narrow : [])
      conversions.set(name, (sql) => `CAST(${sql} AS ${widened(type)})`);
    const valueOf = (part: Part, column: StoredColumn): string =>
      column.type
        ? joinable({ ...column, sql: withoutNaN(options, floats, column) }, stored.get(column.name)!)
        : (typed.get(column.name)?.sql(part, column) ?? column.sql);
    return {
      table,
      conversions,
      valuesIn: (part) => new Map(part.layout.columns.map((column) => [column.name, valueOf(part, column)])),
      doubts: [
        ...columns.flatMap(([, { doubts }]) => doubts),
        ...zoneDoubts,
        ...folderDoubts(table.partitions, options, (name) => name !== KEY_COLUMN && isWanted(ctx, name), uses.of),
        ...(narrow.length > 0 ? [OVERFLOW_DOUBT] : []),
        ...nanDoubts(options, floats),
      ],
      notes: columns.flatMap(([, { notes }]) => notes),
      isSettled: columns.every(([, { isSettled }]) => isSettled),
    };
  };
}
