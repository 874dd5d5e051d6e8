// A column that goes by another name in some rows would give only a part of the answer. `rename` joins the two.
import { quote } from '../core/errors.ts';
import { areAlike, lettersOf, newName } from '../formats/rows/columns.ts';
import type { TableDoubt, TableOptions } from '../formats/rows/options.ts';
import { AMOUNT_TYPE, groupBy, type Part, type StoredColumn } from '../formats/rows/part.ts';
import { fold } from '../sql/sql.ts';
import { fieldsIn } from './nested-fields.ts';
import { columnIn, namesIn, type Table } from './table.ts';

/** So many kinds of header are compared with each other. */
const MAX_HEADERS = 16;
/** More kinds of record are one stream whose shapes vary. */
const MAX_SHAPES = 4;
const MAX_RIVALS = 4;

/** A name that the statement reads, and one that may stand for it in some rows. */
interface Rival {
  column: string;
  name: string;
  other: string;
  key?: string;
}

interface Header {
  part: Part;
  /** By their folded names, with the folders last. */
  names: Map<string, string>;
}

type IsNamed = (name: string) => boolean;

/** Without a short last word, such as a unit. */
const stemOf = (name: string): string => name.replace(/(?<=.{3})[^\p{L}\d]+\p{L}{1,3}\W?$/u, '');

function areNamedAlike(one: string, other: string): boolean {
  if (Math.min(one.length, other.length) < 3) return one.startsWith(`${other}_`) || other.startsWith(`${one}_`);
  const [own, its] = [lettersOf(one), lettersOf(other)];
  return own.includes(its) || its.includes(own) || stemOf(one) === stemOf(other);
}

function holdsNumbers({ type, declared, hasNumbers }: StoredColumn): boolean | undefined {
  return type ? AMOUNT_TYPE.test(type) : (hasNumbers ?? (declared === 'number' || undefined));
}

/** Whether two columns that have nothing in their names in common could be one. Keys that only some records have could not. */
function mayBeOne(own: Header, name: string, header: Header, other: string): boolean {
  const [one, two] = [columnIn(own.part, name), columnIn(header.part, other)];
  if (!one || !two) return !one && !two;
  if (own.part.optionalColumns?.includes(name) || header.part.optionalColumns?.includes(other)) return false;
  return holdsNumbers(one) === undefined || holdsNumbers(two) === undefined || holdsNumbers(one) === holdsNumbers(two);
}

/** The likeliest stand-ins for a column that a header lacks, among those that it has added. */
function rivalsIn(own: Header, name: string, header: Header, isStream: boolean): string[] {
  const [ownNames, names] = [new Set(own.names.keys()), new Set(header.names.keys())];
  const added = [...names.difference(ownNames)].map((one) => header.names.get(one)!);
  const respelt = added.filter((one) => lettersOf(one) === lettersOf(name));
  if (respelt.length > 0) return respelt;
  const shared = ownNames.intersection(names).size;
  const isOneTable = areAlike(ownNames, names) || shared > 1;
  const alike = added.filter((one) => (isOneTable || shared > 0) && areNamedAlike(fold(one), fold(name)));
  if (alike.length > 0 || isStream || !isOneTable) return alike;
  const fitting = added.filter((one) => mayBeOne(own, name, header, one));
  const inPlace = [...header.names.values()][[...ownNames].indexOf(fold(name))]!;
  return names.size === ownNames.size && fitting.includes(inPlace) ? [inPlace] : fitting;
}

function rivalsOfHeaders(isNamed: IsNamed, { parts, partitions }: Table): Rival[] {
  const namesOf = (part: Part): string[] => [
    ...namesIn(part),
    ...partitions.columns.flatMap(({ name }) => (partitions.byKey.get(part.key)?.has(fold(name)) ? name : [])),
  ];
  const headers = groupBy(parts, (part) => namesOf(part).join('\0'))
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_HEADERS)
    .map(([part]): Header => ({ part: part!, names: new Map(namesOf(part!).map((name) => [fold(name), name])) }));
  const isStream = headers.filter(({ part }) => part.ownColumns).length > MAX_SHAPES;
  return headers.flatMap((own) =>
    [...own.names.values()]
      .filter(isNamed)
      .flatMap((name) =>
        headers
          .filter(({ names }) => !names.has(fold(name)))
          .flatMap((header) =>
            rivalsIn(own, name, header, isStream).map((other) => ({ column: name, name, other, key: header.part.key })),
          ),
      ),
  );
}

/** The keys of records and the fields of structs, at any depth, that are spelt in two ways: `unit_price` and `unitPrice`. */
function rivalsOfKeys(isNamed: IsNamed, { parts }: Table): Rival[] {
  const layouts = groupBy(parts, ({ layout }) => layout.id).slice(0, MAX_HEADERS);
  const paths = layouts.flatMap(([part]) =>
    part!.layout.columns.flatMap(({ name, nested, type }) => {
      const leaves = nested?.leaves ?? (type && isNamed(name) ? fieldsIn(name, type, '') : []);
      const inner = leaves.map(({ path }) => path.slice(name.length).split('.').slice(1));
      const below = inner.flatMap((keys) => keys.map((_, at) => [name, ...keys.slice(0, at + 1)]));
      return part!.ownColumns ? [[name], ...below] : below;
    }),
  );
  // MongoDB names a number's key after its type.
  const idOf = (key: string): string => lettersOf(key.replace(/^\$number.*/, '$number'));
  return groupBy(paths, (path) => path.map(idOf).join('.')).flatMap((alike) => {
    const own = alike.find((path) => isNamed(path.at(-1)!));
    const others = alike.map((path) => path.at(-1)!).filter((key) => own && fold(key) !== fold(own.at(-1)!));
    return others.map((other) => ({ column: own![0]!, name: own!.at(-1)!, other }));
  });
}

/** @param named The folded names of the columns and keys that the statement may name. */
export function renameDoubts(options: TableOptions, table: Table, named: ReadonlySet<string>): TableDoubt[] {
  const isNamed: IsNamed = (name) => named.has(fold(name));
  const rivals = [...rivalsOfHeaders(isNamed, table), ...rivalsOfKeys(isNamed, table)].filter(
    ({ name }) => newName(options, name) === undefined,
  );
  return groupBy(rivals, ({ column, name }) => fold(`${column}.${name}`)).map((own) => {
    const { column, name, key } = own[0]!;
    const all = [...new Set(own.map(({ other }) => other))];
    // A statement that reads both names has seen to it. It shows that by not fitting the table in which they are one.
    const others = (all.some(isNamed) ? all.filter(isNamed) : all).slice(0, MAX_RIVALS);
    const [first, ...more] = others.map((other) => ({
      meaning: `${quote(other)} is ${quote(name)}`,
      arguments: { rename: { [other]: name } },
    }));
    return {
      kind: 'renamed',
      changesGroups: true,
      column,
      key,
      message: `Some rows have ${others.map(quote).join(' or ')} in place of ${quote(name)}.`,
      readings: [
        { meaning: `No other column is ${quote(name)}`, arguments: { rename: { [name]: name } } },
        first!,
        ...more,
      ],
    };
  });
}
