// An export or an API's reply is often one object around the rows that are meant. Nothing in the file says so.
import { quote } from '../../core/errors.ts';
import { CLOSE_BRACKET, OPEN_BRACE, OPEN_BRACKET } from '../bytes/ascii.ts';
import type { TableContext } from '../rows/context.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { Input } from '../rows/reader.ts';
import { areColumns, BY_COLUMNS } from './by-columns.ts';
import { membersOf } from './members.ts';
import { skipSpace } from './syntax.ts';

/** The value of `member` for the JSON as it is stored. */
const PLAIN_JSON = '.';
/** The value of `member` for the records of the lists in a list. */
export const INNER_LISTS = '[][]';
/** Keys by which an API's reply leads to the next, and the others that it has beside its rows. */
const PAGING = /pag(e|in)|next|cursor|offset|start_?at|has_?more|^(meta|links)$/i;
const REPLY_DETAIL = /prev|limit|total|count|size|max|token|done|status|success|object|kind|url|odata|^ok$/i;
/** Each reading costs a reload. */
const MAX_PATHS = 4;
const MAX_OBJECTS = 100;
/** The first members of an object show what it is. */
const MAX_MEMBERS = 1000;

/** The paths, shallowest first, at which a valid object holds what could be rows. */
export function rowPathsIn(bytes: Buffer, start: number): string[] {
  const paths: string[] = [];
  const emptyLists: string[] = [];
  const objects = [{ prefix: '', start }];
  for (const { prefix, start: objectStart } of objects.values().take(MAX_OBJECTS)) {
    const members = [...membersOf(bytes, objectStart).take(MAX_MEMBERS)];
    if (areColumns(bytes, members)) paths.push(prefix.slice(0, -1) + BY_COLUMNS);
    // Records that are stored under their ids are objects that all have the same first key.
    const firstKeys = members.map(([, at]) =>
      bytes[at] === OPEN_BRACE ? membersOf(bytes, at).next().value?.[0] : null,
    );
    if (members.length > 1 && firstKeys.every((key) => key && key === firstKeys[0])) {
      paths.push(`${prefix}*`);
      continue;
    }
    // A list of plain values beside other content is a field, such as tags.
    const isAlone = members.length === 1 && prefix === '';
    for (const [key, at] of members) {
      if (bytes[at] === OPEN_BRACE) objects.push({ prefix: `${prefix}${key}.`, start: at });
      if (bytes[at] !== OPEN_BRACKET) continue;
      const item = bytes[skipSpace(bytes, at + 1)];
      if (item === CLOSE_BRACKET) emptyLists.push(prefix + key);
      else if (item === OPEN_BRACE || item === OPEN_BRACKET || isAlone) paths.push(prefix + key);
    }
  }
  return paths.length > 0 ? paths : emptyLists;
}

/** As `rowPathsIn`, for one of several records: where that is a page of an API's replies, or a list of objects. */
export function pagePathsIn(bytes: Buffer, start: number): string[] | undefined {
  if (bytes[start] === OPEN_BRACKET)
    return bytes[skipSpace(bytes, start + 1)] === OPEN_BRACE ? [INNER_LISTS] : undefined;
  const members = bytes[start] === OPEN_BRACE ? [...membersOf(bytes, start).take(MAX_MEMBERS)] : [];
  const details = members.flatMap(([key, at]) => (bytes[at] === OPEN_BRACKET ? [] : key));
  const isPage =
    details.some((key) => PAGING.test(key)) && details.every((key) => PAGING.test(key) || REPLY_DETAIL.test(key));
  const isRows = (at: number): boolean => bytes[at] === OPEN_BRACKET && bytes[skipSpace(bytes, at + 1)] === OPEN_BRACE;
  return isPage ? members.flatMap(([key, at]) => (isRows(at) ? key : [])) : undefined;
}

export function envelopeDoubt(paths: string[], memberPrefix: string): TableDoubt | undefined {
  const [first, ...others] = [...new Set(paths)].slice(0, MAX_PATHS).map((path) => ({
    meaning: `The rows in ${quote(path)}`,
    arguments: { member: memberPrefix + path },
  }));
  if (!first) return undefined;
  return {
    kind: 'envelope',
    message: `The JSON may have its rows as they are stored, or in ${quote(paths[0]!)}.`,
    readings: [
      { meaning: 'Each record is one row, as it is stored', arguments: { member: memberPrefix + PLAIN_JSON } },
      first,
      ...others,
    ],
  };
}

/** A statement that names the envelope does not fit the events, and then gets the JSON as it is stored. */
export function offerPlainJson({ doubts }: TableContext, { format, memberPrefix }: Input, envelope: string): void {
  if (format) return;
  doubts.push({
    kind: 'envelope',
    hasDefault: true,
    message: `The rows are inside ${envelope}.`,
    readings: [
      { meaning: `The rows inside ${envelope}`, arguments: {} },
      { meaning: 'The JSON as it is stored', arguments: { member: memberPrefix + PLAIN_JSON } },
    ],
  });
}
