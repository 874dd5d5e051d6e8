// Rows that stand far from the names of their columns: in a database's dump, and in JSON whose records are lists.
// An excerpt of them shows no column, so their secrets are collected from the start of the text and known by value.
import { lazy } from '../../../core/lazy.ts';
import { MB } from '../../../core/limits.ts';
import { isSecret, isSecretName, kindOfName, looksChosen, nameOfCell } from './names.ts';
import type { SecretKind, SecretSpan } from './spans.ts';

/** How much of a text is read to find the names over a part of it. */
export const MAX_DOCUMENT_LENGTH = 16 * MB;

const IS_DUMP = /^(?:CREATE (?:\w+ )?TABLE |INSERT INTO |COPY \S+ \(|-- \w+ (?:database |SQL )?dump)/im;
const DEFINITION =
  /\bCREATE (?:\w+ )?TABLE (?:IF NOT EXISTS )?([^\s(]{1,200})\s*\(((?:'[^'\n]*'|[^;']|'(?![^'\n]*')){1,65536})/gi;
const CONSTRAINT = /^(?:PRIMARY|UNIQUE|FOREIGN|CONSTRAINT|CHECK|KEY|INDEX|FULLTEXT|SPATIAL)$/i;
const STATEMENT =
  /\b(?:(?:INSERT|REPLACE)(?: \w+){0,2} INTO|COPY) ([^\s(]{1,200}) ?(?:\(([^()]{1,4096})\))?\s*(?:(FROM stdin;\r?\n)|VALUES)/gi;
// Each match is one value with what precedes it, so the first that fails ends the rows.
const COPIED_VALUE = /(?!\\\.\r?$)([^\t\r\n]*)(?:\t|\r?\n|(?<=[^\n])$)/dgmy;
const INSERTED_VALUE =
  /(?:\s*(?:\)\s*,\s*)?\(|\s*,)\s*(?:(?:\w+ ?)?'((?:[^'\\]|\\.|'')*)'(?:::[\w ]+)?|[^'(),;]+(?:\((?:[^()]|\([^()]*\))*\))?)/dgy;

/** A list of names: the first of several lists, or the columns that pandas and many APIs give beside the rows. */
const LIST_OF_NAMES =
  /(?<=^\W{0,4}|\[\s{0,80}|"(?:columns|fields|headers?)": ?)\[\s*"[^"\\\n=:]{0,80}"(?:\s*,\s*"[^"\\\n=:]{0,80}"){1,4096}\s*\]/;
const JSON_TOKEN = /"((?:[^"\\]|\\.)*)"|[[\]{},]|[\w.+-]+/g;
/** Whatever follows a quote up to the next, since an excerpt does not show which quotes open a value. */
const CELL = /(?<=(['"]))(?=((?:\\.|\1\1|(?!\1)[^\\\n]){1,1024})(?:\1|$))|(?<=^|\t)(?=([^\t\r\n]+))/dgm;

const bareName = (written: string): string => written.replace(/[\s"`[\]]|^.*\./g, '').toLowerCase();

/** The statements that name the columns of tables. */
export function definitionsIn(text: string): string {
  return Array.from(text.matchAll(DEFINITION), ([statement]) => `${statement};\n`).join('');
}

function columnsByTable(text: string): Map<string, string[]> {
  function namesOf(body: string): string[] {
    const flat = body.replace(/--.*|'[^']*'/g, '').replace(/\((?:[^()]|\([^()]*\))*\)/g, '');
    const names = flat
      .split(')', 1)[0]!
      .split(',')
      .map((column) => /"[^"]*"|`[^`]*`|\w+/.exec(column)?.[0] ?? '');
    return names.filter((name) => !CONSTRAINT.test(name)).map(bareName);
  }
  return new Map(Array.from(text.matchAll(DEFINITION), ([, table, body]) => [bareName(table!), namesOf(body!)]));
}

/** The rows of `INSERT` and `COPY`, under the columns that the statement or its table's definition lists. */
export function secretCellsOfDumps(text: string): SecretSpan[] {
  const tables = lazy(() => columnsByTable(text));
  const spans: SecretSpan[] = [];
  for (const { 0: statement, 1: table, 2: columns, 3: isCopy, index } of text.matchAll(STATEMENT)) {
    const names = columns?.split(',').map(bareName) ?? tables().get(bareName(table!)) ?? [];
    if (!names.some((name) => isSecretName(name) || name.endsWith('value'))) continue;
    const cell = isCopy ? COPIED_VALUE : INSERTED_VALUE;
    cell.lastIndex = index + statement.length;
    let at = 0;
    let previous: string | undefined;
    for (const { 1: value, indices } of text.matchAll(cell)) {
      const name = nameOfCell(names[at++ % names.length]!, previous);
      const [start = 0, end = 0] = indices![1] ?? [];
      if (value && isSecret(name, value)) spans.push({ start, end, kind: kindOfName(name) });
      previous = value;
    }
  }
  return spans;
}

function namesOfLists(start: string): { names: string[]; end: number } | undefined {
  const found = /^\s*[[{]/.test(start) ? LIST_OF_NAMES.exec(start.slice(0, MB / 16)) : null;
  const names = found?.[0].match(/"[^"]*"/g)!.map((name) => name.slice(1, -1));
  return names?.some(isSecretName) ? { names, end: found!.index + found![0].length } : undefined;
}

/** The lists that follow a list of names, and are no value of an object. */
function secretCellsOfLists(text: string): SecretSpan[] {
  const header = namesOfLists(text);
  const spans: SecretSpan[] = [];
  const open: { isList: boolean; isRow: boolean; column: number }[] = [];
  for (const { 0: token, 1: quoted, index } of header ? text.matchAll(JSON_TOKEN) : []) {
    const inner = open.at(-1);
    const isList = token === '[';
    if (isList || token === '{') open.push({ isList, isRow: isList && inner?.isList !== false, column: 0 });
    else if (token === ']' || token === '}') open.pop();
    else if (inner && token === ',') inner.column++;
    else if (inner?.isRow && index > header!.end) {
      const [name = '', value] = [header!.names[inner.column], quoted ?? token];
      const start = index + (quoted === undefined ? 0 : 1);
      if (isSecret(name, value)) spans.push({ start, end: start + value.length, kind: kindOfName(name) });
    }
  }
  return spans;
}

/** Whether a text that starts so must be read further, to know the secrets in a later part of it. */
export function hasDistantRows(start: string): boolean {
  return IS_DUMP.test(start.slice(0, MB / 16)) || namesOfLists(start) !== undefined;
}

/** Finds the secrets of a text's rows in any part of it. Past what was read, a value goes by its look. */
export function finderOfDistantRows(start: string): (text: string) => SecretSpan[] {
  const kinds = new Map<string, SecretKind>();
  const inPlace = [...secretCellsOfDumps(start), ...secretCellsOfLists(start)];
  for (const { start: from, end, kind } of inPlace) {
    const written = start.slice(from, end);
    kinds.set(written, kind).set(written.replace(/\\(["\\/])/g, '$1'), kind);
  }
  const isCut = start.length > MAX_DOCUMENT_LENGTH - 2 * MB;
  function kindOf(cell: string): SecretKind | undefined {
    const clipped = /^(.{3,})…$/.exec(cell)?.[1];
    if (clipped && kinds.keys().some((value) => value.startsWith(clipped))) return 'secret';
    return kinds.get(cell) ?? (isCut && !/[\s,]|@.+\./.test(cell) && looksChosen(cell) ? 'secret' : undefined);
  }
  return (text) =>
    text === start
      ? inPlace
      : Array.from(text.matchAll(CELL)).flatMap(({ indices }): SecretSpan[] => {
          const [from, end] = indices![2] ?? indices![3]!;
          const kind = kindOf(text.slice(from, end));
          return kind ? [{ start: from, end, kind }] : [];
        });
}
