// Gives each column of a table one type across all its objects, and finds the doubts about it.
import type { Doubt } from '../core/doubt.ts';
import { quote, ToolError } from '../core/errors.ts';
import { isWanted, type TableContext } from '../formats/rows/context.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import type { Part, StoredColumn } from '../formats/rows/part.ts';
import { fold } from '../sql/sql.ts';
import { NO_USES } from '../sql/uses.ts';
import { FLOAT_TYPE, nanDoubts, type NaNOptions, withoutNaN } from './not-a-number.ts';
import { checkSoughtValues, dashDoubts } from './sought-values.ts';
import { folderDoubts } from './partitions.ts';
import { fieldsToClassify, type FieldUses, NESTED, type StoredField, usedFloats, withText } from './stored-fields.ts';
import { KEY_COLUMN, storedTypes, type Table } from './table.ts';
import { timeZoneDoubt } from './time-zones.ts';
import { checkCastTime } from './types/as-written.ts';
import { checkTimeLiterals } from './types/date-literals.ts';
import { CASE_QUESTION } from './types/respelt.ts';
import {
  castSql,
  doubtOf,
  profileColumns,
  requestFor,
  type TextColumn,
  type TypedColumn,
  typeColumn,
} from './types/types.ts';
import type { TableView } from './view.ts';

const DECIMAL = /DECIMAL\((\d+), ?(\d+)\)/g;
const MAX_DIGITS = 38;

type TypingOptions = NaNOptions & { hasWideDecimals?: boolean };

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

/** Looks at a table's text once. The result types it, as often as there are readings to try. */
export async function profileTable(
  loading: TableContext,
  loaded: Table,
  uses = UNUSED,
): Promise<(options: TableOptions) => Promise<TypedTable>> {
  await checkSoughtValues(loading, loaded, (name) => uses.of(name).sought);
  const { mixed, strings } = await fieldsToClassify(loading, loaded, uses);
  const table = await withText(loading, loaded, [...mixed, ...strings]);
  const stored = storedTypes(table);
  const text = textColumns(loading, table, strings);
  const withOffsets =
    table.parts[0]?.layout.columns.filter(({ name, offsets }) => offsets && isWanted(loading, name)) ?? [];
  const profiles = await profileColumns(loading, text, uses.of);
  const caseless = table.parts[0]?.layout.columns.flatMap(({ name, isCaseless }) => (isCaseless ? name : [])) ?? [];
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
      if (!typed.has(name)) checkCastTime(name, types, uses.of(name));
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
        ...caseless
          .filter((name) => typed.get(name)?.type === 'VARCHAR' && !requestFor(options, name))
          .map((name) => doubtOf(CASE_QUESTION, name)),
        ...dashDoubts(loaded, options, uses.of),
        ...folderDoubts(table.partitions, options, (name) => name !== KEY_COLUMN && isWanted(ctx, name), uses.of),
        ...(narrow.length > 0 ? [OVERFLOW_DOUBT] : []),
        ...nanDoubts(options, floats),
      ],
      notes: columns.flatMap(([, { notes }]) => notes),
      isSettled: columns.every(([, { isSettled }]) => isSettled),
    };
  };
}
