// Files of one table may gain and lose columns. Files with little in common, such as a lookup list, may be two tables.
import { quote, ToolError } from '../core/errors.ts';
import { commonStart } from '../core/keys.ts';
import { areAlike } from '../formats/rows/columns.ts';
import { isWanted, type TableContext } from '../formats/rows/context.ts';
import { counted } from '../formats/rows/notes.ts';
import type { TableDoubt } from '../formats/rows/options.ts';
import { groupBy, type Part } from '../formats/rows/part.ts';
import { fold } from '../sql/sql.ts';
import { isKept, keeping } from './sources/exclusions.ts';
import { columnIn, namesIn, type Table } from './table.ts';

const NAMED_COLUMNS = 3;
/** A choice is offered for this many kinds of file, and may list this many keys. */
const MAX_KINDS = 4;
const MAX_EXCLUDED = 100;
/** Of two files, one may have renamed its first column. */
const MIN_BREAKDOWNS = 3;

/** Objects with the same or like columns, by their folded names. */
interface FileKind {
  columns: Set<string>;
  keys: string[];
}

/** The most common first. */
function sameColumns(table: Table): FileKind[] {
  const objects = groupBy(table.parts, ({ key }) => key).map((parts) => ({
    key: parts[0]!.key,
    names: parts.flatMap(namesIn),
  }));
  return groupBy(objects, ({ names }) => names.join('\0'))
    .map((alike) => ({ columns: new Set(alike[0]!.names.map(fold)), keys: alike.map(({ key }) => key) }))
    .sort((a, b) => b.keys.length - a.keys.length);
}

function likeColumns(same: FileKind[]): FileKind[] {
  const kinds: FileKind[] = [];
  for (const { columns, keys } of same.filter((kind) => kind.columns.size > 0)) {
    const like = kinds.find((kind) => areAlike(kind.columns, columns));
    if (like) like.keys = like.keys.concat(keys);
    else kinds.push({ columns, keys });
  }
  return kinds;
}

/** A report's tables by country, by device and by day each have a first column of their own, and then the same figures. */
function areBreakdowns(same: FileKind[]): boolean {
  const others = new Set(same.map(({ columns }) => [...columns].slice(1).join('\0')));
  // Ids, months and spellings of one name are no such columns.
  const firsts = same.map(({ columns: [first = ''] }) => first).filter((name) => !/\d|id$|index/.test(name));
  const starts = new Set(firsts.map((name) => name.slice(0, 3)));
  return starts.size >= MIN_BREAKDOWNS && 2 * others.size <= same.length && !others.has('');
}

function listed(names: string[]): string {
  const more = names.length > NAMED_COLUMNS ? ` and ${names.length - NAMED_COLUMNS} more` : '';
  return names.slice(0, NAMED_COLUMNS).map(quote).join(', ') + more;
}

function onlyKind({ columns, keys }: FileKind, others: string[]): TableDoubt['readings'][number][] {
  const meaning = `Only the ${counted(keys.length, 'object')} with ${listed([...columns])}`;
  if (others.length <= MAX_EXCLUDED) return [{ meaning, arguments: { exclude: others } }];
  const prefix = commonStart(keys);
  return others.some((key) => key.startsWith(prefix)) ? [] : [{ meaning, arguments: { prefix } }];
}

function allKinds(oddKeys: string[]): TableDoubt['readings'][number] {
  const exclude = keeping(oddKeys.length > MAX_EXCLUDED ? ['*'] : oddKeys);
  return { meaning: 'All objects, as one table', arguments: { exclude } };
}

function unlikeDoubt(kinds: FileKind[]): TableDoubt {
  const [usual, odd] = kinds as [FileKind, FileKind];
  const message = `${quote(odd.keys[0]!)} has the columns ${listed([...odd.columns])}, and ${quote(usual.keys[0]!)} has ${listed([...usual.columns])}, so they may be different tables.`;
  const [first, ...others] = kinds.slice(0, MAX_KINDS).flatMap((kind) =>
    onlyKind(
      kind,
      kinds.flatMap((other) => (other === kind ? [] : other.keys)),
    ),
  );
  if (!first)
    throw new ToolError(
      'InvalidArgument',
      message,
      'Choose the objects with glob, or pass exclude ["!*"] to keep all.',
    );
  const all = allKinds(kinds.slice(1).flatMap(({ keys }) => keys));
  return { kind: 'files', message, readings: [all, first, ...others] };
}

/** Files whose rows of units differ, such as kg and lb. */
function unitDoubts(ctx: TableContext, { columns, parts }: Table): TableDoubt[] {
  const stating = parts.filter(({ layout }) => layout.columns.some(({ unit }) => unit));
  return (stating.length > 1 ? columns.filter((name) => isWanted(ctx, name)) : []).flatMap((column): TableDoubt[] => {
    const unitOf = (part: Part): string => columnIn(part, column)?.unit ?? '';
    const groups = groupBy(stating.filter(unitOf), (part) => fold(unitOf(part)).replace(/^[[(]|[)\]]$/g, ''));
    const keys = [...new Set(groups.flat().map(({ key }) => key))];
    if (groups.length < 2 || keys.length < 2 || keys.every((key) => isKept(ctx.options, key))) return [];
    const only = groups.slice(0, MAX_KINDS).map((own) => ({
      meaning: `Only the objects with ${quote(unitOf(own[0]!))}`,
      arguments: { exclude: keys.filter((key) => own.every((part) => part.key !== key)) },
    }));
    const message = `The objects give ${quote(column)} different units: ${listed(groups.map(([first]) => unitOf(first!)))}.`;
    return [{ kind: 'files', column, message, readings: [allKinds(keys), only[0]!, ...only.slice(1)] }];
  });
}

/**
 * Notes the columns that some objects lack, and raises a doubt if they may not be one table.
 *
 * @param isListed A log or manifest says that they are.
 */
export function compareFiles(ctx: TableContext, table: Table, isListed: boolean): void {
  if (!isListed) ctx.doubts.push(...unitDoubts(ctx, table));
  const same = sameColumns(table);
  if (same.length < 2) return;
  const stored = same.map(({ columns }) => columns).reduce((all, own) => all.union(own));
  const inFiles = table.columns.filter((name) => stored.has(fold(name)) && isWanted(ctx, name));
  for (const { columns, keys } of same) {
    const absent = inFiles.filter((name) => !columns.has(fold(name)));
    if (absent.length > 0) for (const key of keys) ctx.notes.add(`No column ${listed(absent)}, so NULL there.`, key);
  }
  if (isListed) return;
  const areApart = areBreakdowns(same);
  const kinds = (areApart ? same : likeColumns(same)).filter(
    ({ keys }, index) => index === 0 || !keys.every((key) => isKept(ctx.options, key)),
  );
  // Many kinds that share a column are one stream of records whose shapes vary.
  const isStream =
    kinds.length > MAX_KINDS && kinds.map(({ columns }) => columns).reduce((a, b) => a.intersection(b)).size > 0;
  if (kinds.length > 1 && (areApart || !isStream)) ctx.doubts.push(unlikeDoubt(kinds));
}
