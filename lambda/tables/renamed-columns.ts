// A column that goes by another name in some rows would give only a part of the answer. `rename` joins the two.
import { quote } from '../core/errors.ts';
import { areAlike, newName } from '../formats/rows/columns.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import { groupBy } from '../formats/rows/part.ts';
import { fold } from '../sql/sql.ts';
import { namesIn, type Table } from './table.ts';

/** So many kinds of header are compared with each other. */
const MAX_HEADERS = 16;

/** A name that the statement reads, and one that may stand for it in some rows of an object. */
interface Rival {
  column: string;
  name: string;
  other: string;
  key?: string;
}

type IsNamed = (name: string) => boolean;

const lettersOf = (name: string): string => name.replaceAll(/(?<=[^.])[-_ ]/g, '');
const differBySuffix = (one: string, other: string): boolean =>
  one.startsWith(`${other}_`) || other.startsWith(`${one}_`);
const areNamedAlike = (one: string, other: string): boolean =>
  lettersOf(one).includes(lettersOf(other)) || lettersOf(other).includes(lettersOf(one));

/** The columns that another file or sheet lacks, while it has one that is spelt alike or stands in the same place. */
function rivalsIn(isNamed: IsNamed, own: Set<string>, columns: Set<string>, havePlaces: boolean): Rival[] {
  const added = [...columns.difference(own)];
  const isAlike = areAlike(own, columns);
  return [...own].flatMap((name, index) => {
    if (columns.has(name) || !isNamed(name)) return [];
    const respelt = added.filter((one) => lettersOf(one) === lettersOf(name) || (isAlike && differBySuffix(one, name)));
    const inPlace = columns.size === own.size ? added.filter((one) => one === [...columns][index]) : added;
    const rivals = havePlaces ? [...respelt, ...inPlace] : respelt;
    const other = rivals.find((one) => areNamedAlike(one, name)) ?? (isAlike ? rivals[0] : undefined);
    // A statement that reads both has seen to it.
    return other && !rivals.some(isNamed) ? { column: name, name, other } : [];
  });
}

function rivalsOfHeaders(isNamed: IsNamed, { parts }: Table): Rival[] {
  const headers = groupBy(parts, (part) => namesIn(part).join('\0'))
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_HEADERS)
    .map(([part]) => ({ key: part!.key, names: new Set(namesIn(part!).map(fold)) }));
  // The keys of records have no places.
  const havePlaces = !parts.some(({ ownColumns }) => ownColumns);
  return headers.flatMap((own) =>
    headers.flatMap(({ key, names }) =>
      rivalsIn(isNamed, own.names, names, havePlaces).map((one) => ({ ...one, key })),
    ),
  );
}

/** Keys of records, at any depth, that are spelt in two ways: `unit_price` and `unitPrice`. */
function rivalsOfKeys(isNamed: IsNamed, { parts }: Table): Rival[] {
  const columns = parts.find(({ ownColumns }) => ownColumns)?.layout.columns ?? [];
  const paths = columns.flatMap(({ name, nested }) => {
    const inner = nested?.leaves.map(({ path }) => path.slice(name.length + 1).split('.')) ?? [];
    return [[name], ...inner.flatMap((keys) => keys.map((_, at) => [name, ...keys.slice(0, at + 1)]))];
  });
  return groupBy(paths, (path) => lettersOf(fold(path.join('.')))).flatMap((alike) => {
    const keys = [...new Set(alike.map((path) => path.at(-1)!))];
    const own = alike.find((path) => isNamed(path.at(-1)!));
    const others = own ? keys.filter((key) => !isNamed(key)) : [];
    return others.map((other) => ({ column: own![0]!, name: own!.at(-1)!, other }));
  });
}

/** @param named The folded names of the columns and keys that the statement names. */
export function renameDoubts(options: TableOptions, table: Table, named: ReadonlySet<string>): TableDoubt[] {
  const isNamed: IsNamed = (name) => named.has(fold(name));
  const written = (name: string): string => table.columns.find((one) => fold(one) === name) ?? name;
  return [...rivalsOfHeaders(isNamed, table), ...rivalsOfKeys(isNamed, table)]
    .filter(({ other }) => newName(options, other) === undefined)
    .map(({ column, key, ...names }) => {
      const [name, other] = [written(names.name), written(names.other)];
      return {
        kind: 'renamed',
        column: written(column),
        key,
        message: `Some rows have ${quote(other)} in place of ${quote(name)}.`,
        readings: [
          { meaning: 'They are different columns', arguments: { rename: { [other]: other } } },
          { meaning: 'They are one column', arguments: { rename: { [other]: name } } },
        ],
      };
    });
}
