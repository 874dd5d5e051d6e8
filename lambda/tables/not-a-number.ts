// Parquet, Avro and Arrow can store NaN. To pandas it is no value, while SQL counts it and ranks it above all numbers.
// Looking for it would cost every statement a pass, so a statement fails on the first, and only then is there a doubt.
import type { Doubt } from '../core/doubt.ts';
import { quote } from '../core/errors.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import type { StoredColumn } from '../formats/rows/part.ts';
import { fieldsIn, withFields } from './nested-fields.ts';
import { requestFor } from './types/types.ts';

export type NaNOptions = TableOptions & { hasNaN?: boolean };

export type FloatField = Record<'column' | 'path' | 'type', string>;

export const FLOAT_TYPE = /^(DOUBLE|FLOAT)$/;

const MAY_HAVE_NAN: Doubt<NaNOptions> = {
  kind: 'type',
  message: 'A column of numbers may hold NaN.',
  hasDefault: true,
  readings: [
    { meaning: 'Without NaN', arguments: {} },
    { meaning: 'With NaN', arguments: { hasNaN: true } },
  ],
};

/** @param floats Those that the statement computes with. */
export function nanDoubts(options: NaNOptions, floats: FloatField[]): TableDoubt[] {
  const open = floats.filter(({ path }) => !requestFor(options, path));
  if (open.length === 0) return [];
  if (!options.hasNaN) return [MAY_HAVE_NAN];
  const { column } = open[0]!;
  const types = (suffix: string): TableOptions => ({
    types: Object.fromEntries(open.map(({ path, type }) => [path, type + suffix])),
  });
  const message = `Column ${open.map(({ path }) => quote(path)).join(' or ')} holds NaN, which may mean no value.`;
  const readings: TableDoubt['readings'] = [
    { meaning: 'NaN is NULL', arguments: types(' OR NULL') },
    { meaning: 'NaN is a value above all numbers', arguments: types('') },
  ];
  return [{ kind: 'null_words', message, readings, column }];
}

/** The column's SQL, with NaN as NULL where `types` says so, and as an error where it is yet to be asked about. */
export function withoutNaN(options: NaNOptions, floats: FloatField[], { name, type = '', sql }: StoredColumn): string {
  const isChanged = (path: string): boolean => {
    const request = requestFor(options, path);
    return request ? request.isLenient === true : floats.some((one) => one.path === path) && !options.hasNaN;
  };
  const fields = fieldsIn(name, type, sql).filter((field) => FLOAT_TYPE.test(field.type) && isChanged(field.path));
  return withFields(sql, fields, (at, value) => {
    const { path, type: own } = fields[at]!;
    // A cast, unlike error(), lets filters pass through to the scan.
    const failure = `(${value}::VARCHAR || ' among the numbers')::${own}`;
    return `if(isnan(${value}), ${requestFor(options, path) ? 'NULL' : failure}, ${value})`;
  });
}
