// Columns whose value holds for a whole file: folders named `name=value`, as Hive writes them, or a table's own.
import { unescape } from 'node:querystring';
import { JOINING_FUNCTION } from '../sql/casts.ts';
import { fold, list } from '../sql/sql.ts';
import { NO_USES, type Uses } from '../sql/uses.ts';
import { newName } from '../formats/rows/columns.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import type { Column } from '../formats/rows/part.ts';
import type { TableFile } from './sources/source.ts';
import { AS_TEXT } from './types/conversion.ts';
import { checkDateLiterals } from './types/date-literals.ts';
import { rankQuestion } from './types/ranks.ts';
import { accentQuestion } from './types/respelt.ts';
import { doubtOf, requestFor } from './types/types.ts';

export const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';

/** How Hive, pandas and DuckDB name the folder of rows without a value. */
export const NULL_FOLDERS = [NO_VALUE, '', 'NULL'];
const CLOCK = /^[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6}0*)?$/;

interface Partition extends Column {
  /** It is text only because of leading zeros. */
  isPadded?: boolean;
}

export interface Partitions {
  columns: Partition[];
  /** Each object's values, by folded name. */
  byKey: Map<string, Map<string, string | null>>;
}

function isDate(text: string): boolean {
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
}

/** A type is taken only if it loses nothing of any value, so `month=01` is text. */
function typeOf(values: string[]): string {
  if (values.length === 0) return 'VARCHAR';
  if (values.every((value) => /^(0|-?[1-9]\d{0,17})$/.test(value))) return 'BIGINT';
  if (values.every(isDate)) return 'DATE';
  return values.every((value) => isDate(value.slice(0, 10)) && CLOCK.test(value.slice(10))) ? 'TIMESTAMP' : 'VARCHAR';
}

/** A percent sign that escapes nothing is itself. */
function decoded(text: string): string {
  const plain = unescape(text);
  return plain.includes('\ufffd') ? text : plain;
}

/** What `rename` calls a folder, apart from the column of that name in its files. */
export const folderName = (name: string): string => `${name}=`;

/** Types come from every key, so that they do not depend on which objects are read. */
export function folderPartitions(keys: string[], options: TableOptions = {}): Partitions {
  const names = new Map<string, string>();
  const byKey: Partitions['byKey'] = new Map();
  for (const key of keys) {
    const values = new Map<string, string | null>();
    for (const [, written, value] of key.matchAll(/(?<=^|\/)([^/=]+)=([^/]*)(?=\/)/g)) {
      const own = decoded(written!).replaceAll('/', '%2F');
      const name = newName(options, folderName(own)) ?? newName(options, own) ?? own;
      if (!names.has(fold(name))) names.set(fold(name), name);
      values.set(fold(name), NULL_FOLDERS.includes(value!) ? null : decoded(value!));
    }
    byKey.set(key, values);
  }
  const columns = [...names].map(([folded, name]) => {
    const values = [...byKey.values()].flatMap((ofKey) => ofKey.get(folded) ?? []);
    const type = typeOf(values);
    return { name, type, isPadded: type === 'VARCHAR' && values.every((value) => /^\d{1,18}$/.test(value)) };
  });
  return { columns, byKey };
}

export function declaredPartitions(files: TableFile[], schema: Column[]): Partitions {
  const byKey: Partitions['byKey'] = new Map(
    files.map(({ key, partition = {} }) => [
      key,
      new Map(Object.entries(partition).map(([name, value]) => [fold(name), value])),
    ]),
  );
  return { columns: schema.filter(({ name }) => byKey.values().some((values) => values.has(fold(name)))), byKey };
}

/** A SQL list of the column's value for each key. */
export function partitionValues({ byKey }: Partitions, { name, type }: Partition, keys: string[]): string {
  const values = keys.map((key) => byKey.get(key)?.get(fold(name)) ?? null);
  return `${list(values)}::${type}[]`;
}

/** `month=01` is text, which keeps its zero, but `month >= 2` is how everybody asks for it. */
function folderDoubt(
  { byKey }: Partitions,
  { name, isPadded }: Partition,
  { literals, functions }: Uses,
): TableDoubt[] {
  const values = [...new Set(byKey.values().map((own) => own.get(fold(name))))].filter(
    (value) => typeof value === 'string',
  );
  checkDateLiterals(name, values, literals);
  const accents = accentQuestion(values);
  if (accents) return [doubtOf(accents, name)];
  const isTruth = (text: string): boolean => /^(true|false)$/i.test(text);
  const respelt = literals.find(({ text }) => values.some((value) => value !== text && fold(value) === fold(text)));
  if (respelt && values.every(isTruth)) {
    const choices = [AS_TEXT, { meaning: 'As true and false', request: { type: 'BOOLEAN' } }];
    return [doubtOf({ kind: 'type', cause: `spells ${respelt.text} otherwise`, choices }, name)];
  }
  if (!isPadded) {
    const areNumbers = values.every((value) => /^-?\d+(\.\d+)?$/.test(value));
    const question = rankQuestion(values, areNumbers);
    return question ? [doubtOf(question, name)] : [];
  }
  // Digits of one length rank as their numbers do.
  const lengths = [
    ...values,
    ...literals.flatMap(({ node, text }) => (node?.literal?.kind === 'STRING' && /^\d+$/.test(text) ? text : [])),
  ];
  const hasDefault = new Set(lengths.map(({ length }) => length)).size === 1;
  // As numbers, they would lose their zeros there too.
  if (hasDefault && functions.some((one) => JOINING_FUNCTION.test(one))) return [];
  const choices = [AS_TEXT, { meaning: 'As numbers', request: { type: 'BIGINT' } }];
  return [
    doubtOf({ kind: 'type', cause: 'is folders of numbers, some with leading zeros', choices, hasDefault }, name),
  ];
}

/** About the folders that are text, and that `types` does not name. */
export function folderDoubts(
  partitions: Partitions,
  options: TableOptions,
  isWanted: (name: string) => boolean,
  usesOf: (name: string) => Uses = () => NO_USES,
): TableDoubt[] {
  return partitions.columns
    .filter(({ name, type }) => type === 'VARCHAR' && isWanted(name) && !requestFor(options, name))
    .flatMap((folder) => folderDoubt(partitions, folder, usesOf(folder.name)));
}
