// A value that its file has typed is left as it is, unless other files, the statement or its footer give cause to classify it.
import { quote, ToolError } from '../core/errors.ts';
import { fetchColumns } from '../formats/parquet/chunks.ts';
import { isParquet } from '../formats/parquet/footer.ts';
import { type LeafBounds, readBounds } from '../formats/parquet/statistics.ts';
import { isWanted, type TableContext } from '../formats/rows/context.ts';
import { AMOUNT_TYPE, groupBy } from '../formats/rows/part.ts';
import { fieldsIn, withFieldsAsText } from './nested-fields.ts';
import { FLOAT_TYPE, type FloatField } from './not-a-number.ts';
import { mayHavePlaceholder } from './parquet-placeholders.ts';
import { columnIn, mapColumns, storedSql, storedTypes, type Table } from './table.ts';
import { hasAccents } from '../sql/usage.ts';
import type { Uses } from '../sql/uses.ts';
import { DATE_TYPE } from './types/conversion.ts';
import { isSpeltOtherwise, mayBeDate, OFFSET } from './types/date-literals.ts';
import { mayBeMisranked } from './types/ranks.ts';
import { requestFor } from './types/types.ts';

const isText = (type: string): boolean => type === 'text' || type === 'VARCHAR';

export const NESTED = /^(STRUCT|MAP|UNION)\(|\]$/;
/** Types with more digits than a double has. */
const LONG = /^(U?(BIG|HUGE)INT|DECIMAL\((1[6-9]|[23]\d),.*)$/;
/** Of more rows of Parquet, fetching all of a column would cost the filter its use. */
const MAX_SEARCHED_ROWS = 100_000;

/** What a statement does with a field. It never changes a type, and only spares the search for doubts that cannot matter. */
export interface FieldUses {
  isRanked(path: string): boolean;
  isUsed(column: string, path: string): boolean;
  of(this: void, path: string): Uses;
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
  // Times with offsets are not in order, and pandas' NaT is above them all.
  const areOddTimes = (min: string, max = ''): boolean =>
    /^\d{4}-/.test(min) && (/^\D/.test(max) || [min, max].some((time) => OFFSET.test(time)));
  return bounds.some(
    ({ leaf, min, max }) =>
      leaf.type === 'VARCHAR' && (leaf.isOrdered || !min || mayBeMisranked(min) || areOddTimes(min, max)),
  );
}

function mayExceedDouble({ leaf, min, max }: LeafBounds): boolean {
  return /BIGINT/.test(leaf.type ?? '') && ![min, max].every((value) => Number.isSafeInteger(Number(value)));
}

/** A column, or a plain value inside it, with the types that it has in the files. */
export interface StoredField {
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
export function usedFloats(ctx: TableContext, table: Table, uses: FieldUses): FloatField[] {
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
export async function fieldsToClassify(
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
  const tried = texts.filter(({ path }) => uses.of(path).functions.includes('cast'));
  const dated = texts.filter(({ path }) => uses.of(path).literals.some(mayBeDate));
  const isSmall = table.parts.filter(isParquet).reduce((sum, { rowCount }) => sum + rowCount, 0) <= MAX_SEARCHED_ROWS;
  const accented = isSmall ? texts.filter(({ path }) => uses.of(path).texts.some(hasAccents)) : [];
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
  if (columns.length === 0) return { mixed, strings: accented };
  const parquet = table.parts.filter(isParquet);
  const boundsOf = await readBounds(ctx.session, parquet, columns);
  const ordered = ranked.find(
    ({ column, path }) =>
      table.parts.some((part) => columnIn(part, column)?.isOrdered) ||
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
    ...accented,
    ...[...ranked, ...tried].filter(({ column }) => parquet.length === 0 || mayRankOtherwise(boundsOf(column))),
    ...dated.filter((field) => parquet.length === 0 || !isSpeltAlike(field)),
  ];
  for (const field of amounts) if (await mayHavePlaceholder(ctx, field, boundsOf(field.column))) mixed.push(field);
  return { mixed: [...mixed, ...rounded], strings };
}

/** The table with these fields as untyped text, and with all that the classifier reads of them fetched. */
export async function withText(ctx: TableContext, table: Table, fields: StoredField[]): Promise<Table> {
  if (fields.length === 0) return table;
  const names = fields.map(({ column }) => column);
  await fetchColumns(ctx, table.parts.filter(isParquet), (part) => [...storedSql(part, names).values()].join());
  const paths = new Set(fields.map(({ path }) => path));
  return { ...table, parts: mapColumns(table, (columns) => columns.map((one) => withFieldsAsText(one, paths))) };
}
