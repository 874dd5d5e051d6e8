// Which files and row groups can a statement do without? Those that fail the WHERE clause of every place that reads them.
import { boundsOfKey } from '../../formats/logs/key-times.ts';
import type { TableOptions } from '../../formats/rows/options.ts';
import { type Column, groupBy } from '../../formats/rows/part.ts';
import { fold, identifier, list } from '../../sql/sql.ts';
import { expressionToSql, type Node } from '../../sql/tree.ts';
import { partitionValues } from '../partitions.ts';
import type { ResolvedTable } from '../sources/resolve.ts';
import type { TableFile } from '../sources/source.ts';
import { KEY_COLUMN } from '../table.ts';
import { isSpeltOtherwise, mayBeDate } from '../types/date-literals.ts';
import { castSql, requestFor } from '../types/types.ts';
import { type BoundsSql, boundsCondition, ORDERED_TYPE } from './bounds.ts';
import type { QueryContext } from './context.ts';
import { dependsOnlyOn, filtersOn } from './filters.ts';

/** A file or a row group. */
type Unit = Pick<TableFile, 'statistics' | 'rowCount'>;

interface KnownValues {
  /** The table's name. */
  name: string;
  units: Unit[];
  /** The columns that units may have statistics for. */
  bounded: Column[];
  /** The columns that have one value in each unit: a SQL list of those, by name. */
  constants: Map<string, string>;
}

/** A condition that holds wherever this one does, built from those for its terms. Nothing stands for "always". */
async function toPruningPredicate(
  node: Node,
  termSql: (term: Node) => Promise<string | undefined>,
): Promise<string | undefined> {
  if (node.class !== 'CONJUNCTION') return termSql(node);
  const terms = await Promise.all(node.children!.map((child) => toPruningPredicate(child, termSql)));
  const isOr = node.type === 'CONJUNCTION_OR';
  if (isOr ? terms.includes(undefined) : !terms.some(Boolean)) return undefined;
  return `(${terms.filter(Boolean).join(isOr ? ') OR (' : ') AND (')})`;
}

/** Adds lists of a column's statistics to `columns`. */
function addBounds(
  { session }: QueryContext,
  { name, type }: Column,
  units: Unit[],
  columns: Map<string, string>,
): BoundsSql {
  function add(what: string, as: string, valueOf: (unit: Unit) => string | boolean | undefined): string {
    columns.set(`/${what}/${name}`, list(units.map((unit) => valueOf(unit)?.toString() ?? null)));
    return `TRY_CAST(${identifier(`/${what}/${name}`)} AS ${as})`;
  }
  const nullsIn = ({ statistics }: Unit): number | undefined => statistics?.[name]?.nullCount;
  async function mayHold(constants: string[]): Promise<string> {
    if (!units.some(({ statistics }) => statistics?.[name]?.mayHold)) return 'true';
    const all = `[NULL::${type}, ${constants.join()}]`;
    const sql = `SELECT if(typeof(${all}) = typeof([NULL::${type}]), ${all}::VARCHAR[], NULL)`;
    const values = (await session.tryRows<[(string | null)[] | null]>(sql))?.[0]![0];
    // In another type, several of the column's values could equal one constant.
    if (!values) return 'true';
    return add(`holds${columns.size}`, 'BOOLEAN', ({ statistics }) =>
      values.some((value) => value !== null && statistics?.[name]?.mayHold?.(value) !== false),
    );
  }
  return {
    mayHold,
    type,
    min: add('min', type, ({ statistics }) => statistics?.[name]?.min),
    max: add('max', type, ({ statistics }) => statistics?.[name]?.max),
    hasNulls: add('nulls', 'BOOLEAN', (unit) => nullsIn(unit) !== 0),
    hasValues: add('values', 'BOOLEAN', (unit) => unit.rowCount === undefined || nullsIn(unit) !== unit.rowCount),
  };
}

/** The indexes of the units that the statement may need, or nothing if it may need all. */
export async function unitsToRead(query: QueryContext, known: KnownValues): Promise<Set<number> | undefined> {
  const { session, statement } = query;
  const { name, units, bounded, constants } = known;
  const constantNames = new Set(constants.keys().map(fold));
  const needed = new Set<number>();
  for (const filter of filtersOn(statement, name)) {
    if (!filter) return undefined;
    const columns = new Map(constants);
    function boundsOf(folded: string | undefined): BoundsSql | undefined {
      const column = bounded.find((one) => fold(one.name) === folded && ORDERED_TYPE.test(one.type));
      return column && addBounds(query, column, units, columns);
    }
    const condition = await toPruningPredicate(filter.where, async (term) =>
      dependsOnlyOn(term, filter, constantNames)
        ? (await expressionToSql(session, [term]))[0]
        : boundsCondition(session, term, filter, boundsOf),
    );
    if (!condition) return undefined;
    const lists = [...columns].map(([column, values]) => `, unnest(${values}) AS ${identifier(column)}`);
    const rows = `(SELECT unnest(range(${units.length})) AS "/index" ${lists.join('')}) AS ${identifier(filter.alias)}`;
    const indexes = await session.tryRows<[number]>(`SELECT "/index" FROM ${rows} WHERE ${condition}`);
    // A comparison that bounds cannot stand in for must not cost the pruning by partition.
    if (!indexes)
      return bounded.length > 0 && constants.size > 0 ? unitsToRead(query, { ...known, bounded: [] }) : undefined;
    for (const [index] of indexes) needed.add(index);
  }
  return needed;
}

/** The files with statistics, and the columns that have them: from a lake table's log, or from the times in AWS logs' names. */
function withBounds({ files, schema, partitions }: ResolvedTable, options: TableOptions): [TableFile[], Column[]] {
  if (schema) return [files, files.some(({ statistics }) => statistics) ? schema : []];
  const columns = new Map<string, Column>();
  const bounded = files.map((file) => {
    const isLog = !options.as_written && !options.member && file.format !== 'csv' && file.format !== 'lines';
    const bounds = isLog ? boundsOfKey(file.key) : undefined;
    if (!bounds || partitions.columns.some(({ name }) => fold(name) === fold(bounds.name))) return file;
    columns.set(bounds.name, bounds);
    return { ...file, statistics: { [bounds.name]: bounds } };
  });
  return [bounded, [...columns.values()]];
}

/** The keys that the statement may need of a table. Nothing if no filter could rule one out. */
export async function keysToRead(
  query: QueryContext,
  table: ResolvedTable,
  options: TableOptions,
  hides: (column: string) => boolean = () => false,
): Promise<Set<string> | undefined> {
  // A file that fails the filter may still have rows that replace those of another.
  const replaces = (column: string): boolean =>
    options.unique_by
      ? !options.unique_by.map(fold).includes(fold(column))
      : options.duplicates === 'skip' && column === KEY_COLUMN;
  const isHidden = (column: string): boolean => hides(column) || replaces(column);
  const { name, partitions, schema = [] } = table;
  const [files, columns] = withBounds(table, options);
  const mayBeRetyped = ({ name: column, type }: Column): boolean => {
    const literals =
      type === 'VARCHAR' ? (query.statement.uses.literals.get(fold(column)) ?? []).filter(mayBeDate) : [];
    return literals.some((one) =>
      files.some(({ statistics }) => isSpeltOtherwise(statistics?.[column]?.min ?? '', one)),
    );
  };
  const bounded = columns.filter((one) => !requestFor(options, one.name) && !isHidden(one.name) && !mayBeRetyped(one));
  const hasKey =
    query.statement.names.has(KEY_COLUMN) &&
    !isHidden(KEY_COLUMN) &&
    ![...schema, ...partitions.columns].some((one) => fold(one.name) === KEY_COLUMN);
  if (partitions.columns.length + bounded.length === 0 && !hasKey) return undefined;

  function neededOf(units: TableFile[], padded?: { type: string }): Promise<Set<number> | undefined> {
    const keys = units.map(({ key }) => key);
    const constants = new Map(hasKey ? [[KEY_COLUMN, `${list(keys)}::VARCHAR[]`]] : []);
    for (const column of partitions.columns) {
      if (isHidden(column.name) || !partitions.byKey.get(keys[0]!)!.has(fold(column.name))) continue;
      const request = requestFor(options, column.name) ?? (column.isPadded ? padded : undefined);
      const values = partitionValues(partitions, column, keys);
      constants.set(column.name, request ? `list_transform(${values}, lambda v: ${castSql('v', request)})` : values);
    }
    return unitsToRead(query, { name, units, bounded, constants });
  }
  const hasPadded = partitions.columns.some(({ isPadded }) => isPadded);
  const needed = new Set<string>();
  // A file outside a partition may have that column itself.
  for (const alike of groupBy(files, ({ key }) => [...partitions.byKey.get(key)!.keys()].join('/'))) {
    // A filter that padded folders do not fit as text will be run on their numbers.
    const indexes = (await neededOf(alike)) ?? (hasPadded ? await neededOf(alike, { type: 'BIGINT' }) : undefined);
    for (const index of indexes ?? alike.keys()) needed.add(alike[index]!.key);
  }
  return needed;
}
