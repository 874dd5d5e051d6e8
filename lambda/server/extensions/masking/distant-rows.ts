// Rows that stand far from the names of their columns: in a database's dump, and in JSON of lists or of whole columns.
// Only a scan from the start of the text tells which column a cell is in.
import { ToolError } from '../../../core/errors.ts';
import { KB, MB } from '../../../core/limits.ts';
import { isSecret, isSecretName, kindOfName, nameOfCell, SECRET_NAME } from './names.ts';
import type { SecretSpan } from './spans.ts';

/** How much of a text is searched for its header. */
export const START_LENGTH = 64 * KB;
/** More than a table's definition, so that the end of a piece cuts none that a scan takes. */
const LOOKAHEAD = 2 * START_LENGTH;
const MAX_VALUE_LENGTH = 16 * MB;

const IS_DUMP = /^(?:CREATE (?:\w+ )?TABLE |INSERT (?:INTO |\[)|COPY \S+ \(|-- \w+ (?:database |SQL )?dump)/im;
const DEFINITION =
  /CREATE (?:\w+ )?TABLE (?:IF NOT EXISTS )?([^\s(]{1,200})\s*\(((?:'[^'\n]*'|[^;'\n]|\n(?!CREATE |INSERT )|'(?![^'\n]*')){1,65536})/;
const ROWS =
  /(?:(?:INSERT|REPLACE)(?: \w+){0,2} INTO|INSERT|COPY) ([^\s(]{1,200}) ?(?:\(([^()]{1,4096})\))?\s*(?:(FROM stdin;\r?\n)|VALUES)/;
const STATEMENT = new RegExp(`\\b(?:${DEFINITION.source}|${ROWS.source})`, 'gi');
const CONSTRAINT = /^(?:PRIMARY|UNIQUE|FOREIGN|CONSTRAINT|CHECK|KEY|INDEX|FULLTEXT|SPATIAL)$/i;
// Each match is one value with what precedes it, so the first that fails ends the rows.
const COPIED_VALUE = /(?=[^])(?!\\\.\r?$)([^\t\r\n]*)(?:\t|\r?\n?)/dmy;
// A backslash escapes a quote in MySQL and not in standard SQL, so what follows the quote decides.
const INSERTED_VALUE =
  /(?:\s*(?:\)\s*,\s*)?\(|\s*,)\s*(?:(?:\w+ ?)?'([^'\\]*(?:(?:\\[^]|'')[^'\\]*)*\\?)(?:'(?=\s*[,):]|\s*$)(?:::[\w ]+)?|$)|[^'(),;]+(?:\((?:[^()]|\([^()]*\))*\))?)/dy;

/** A list of names: the first of several lists, or the columns that pandas and many APIs give beside the rows. */
const LIST_OF_NAMES =
  /(?<=^\W{0,4}|\[\s{0,80}|"(?:columns|fields|headers?)": ?)\[\s*"[^"\\\n=:]{0,80}"(?:\s*,\s*"[^"\\\n=:]{0,80}"){1,4096}\s*\]/;
/** An object of columns, as pandas writes by default: the first is a long list, or has the same keys as the second. */
const OBJECT_OF_COLUMNS =
  /^\s*\{\s*"[^"\n]*": ?(?:\[\s*[^[\]{}]{1024}|\{\s*("[^"\n]*"): ?(?:[^{}]{4096}|[^{}]{0,4096}\},\s*"[^"\n]*": ?\{\s*\1))/;
/** So many keys of the first column are kept, where the rows have other labels than numbers. */
const MAX_LABELS = 1_000_000;
const FEW_LABELS = 20;
const NAME_AS_WORD = new RegExp(`(?<![a-z])${SECRET_NAME}$`, 'i');
const JSON_TOKEN = /"([^"\\]*(?:\\[^][^"\\]*)*)(?:"|\\?$)|[[\]{},]|[\w.+-]+/g;

type SecretCell = SecretSpan & { value: string };

/**
 * Adds the secret cells that end by `limit`, and gives the place where it stopped. The next call gets the text from
 * there on.
 */
type Scan = (text: string, limit: number, found: SecretCell[]) => number;

const bareName = (written: string): string => written.replace(/[\s"`[\]]|^.*\./g, '').toLowerCase();

function namesInDefinition(body: string): string[] {
  const flat = body.replace(/--.*|'[^']*'/g, '').replace(/\((?:[^()]|\([^()]*\))*\)/g, '');
  const names = flat
    .split(')', 1)[0]!
    .split(',')
    .map((column) => /"[^"]*"|`[^`]*`|\w+/.exec(column)?.[0] ?? '');
  return names.filter((name) => !CONSTRAINT.test(name)).map(bareName);
}

function matchFrom(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The rows of `INSERT` and `COPY`, under the columns that the statement or its table's definition lists. */
function scanOfDump(): Scan {
  const tables = new Map<string, string[] | undefined>();
  let rows: { names: string[]; pattern: RegExp; count: number; previous?: string | undefined } | undefined;
  const ifSecret = (names: string[]): string[] | undefined =>
    names.some((name) => isSecretName(name) || name.endsWith('value')) ? names : undefined;

  function enter([, defined, body, table, columns, isCopy]: RegExpExecArray): typeof rows {
    if (defined) return void tables.set(bareName(defined), ifSecret(namesInDefinition(body!)));
    const names = columns ? ifSecret(columns.split(',').map(bareName)) : tables.get(bareName(table!));
    return names && { names, pattern: isCopy ? COPIED_VALUE : INSERTED_VALUE, count: 0 };
  }

  return (text, limit, found) => {
    for (let at = 0; ; ) {
      const cell = rows && matchFrom(rows.pattern, text, at);
      const match = cell ?? matchFrom(STATEMENT, text, at);
      if (!cell) rows = undefined;
      if (!match) return Math.max(at, limit);
      if (match.index + match[0].length > limit) return Math.max(at, Math.min(match.index, limit));
      at = match.index + match[0].length;
      if (!cell || !rows) {
        rows = enter(match);
        continue;
      }
      const name = nameOfCell(rows.names[rows.count++ % rows.names.length]!, rows.previous);
      const value = (rows.previous = cell[1]);
      const [start = 0, end = 0] = cell.indices![1] ?? [];
      if (value && isSecret(name, value)) found.push({ start, end, value, kind: kindOfName(name) });
    }
  };
}

function namesOfLists(start: string): string[] | undefined {
  const found = /^\s*[[{]/.test(start) ? LIST_OF_NAMES.exec(start.slice(0, START_LENGTH)) : null;
  const names = found?.[0].match(/"[^"]*"/g)!.map((name) => name.slice(1, -1));
  return names?.some(isSecretName) ? names : undefined;
}

/** The lists that are no value of an object. The list of names is among them, and a name is no secret of its own. */
function scanOfLists(names: string[]): Scan {
  const open: { isList: boolean; isRow: boolean; column: number }[] = [];
  return (text, limit, found) => {
    for (const { 0: token, 1: quoted, index } of text.matchAll(JSON_TOKEN)) {
      if (index + token.length > limit) return index;
      const inner = open.at(-1);
      const isList = token === '[';
      if (isList || token === '{') open.push({ isList, isRow: isList && inner?.isList !== false, column: 0 });
      else if (token === ']' || token === '}') open.pop();
      else if (inner && token === ',') inner.column++;
      else if (inner?.isRow) {
        const [name = '', value] = [names[inner.column], quoted ?? token];
        const start = index + (quoted === undefined ? 0 : 1);
        if (isSecret(name, value)) found.push({ start, end: start + value.length, value, kind: kindOfName(name) });
      }
    }
    return text.length;
  };
}

/** The values directly inside each member of the object. */
function scanOfColumns(): Scan {
  const labels = new Set<string>();
  let [depth, columnCount, name, label] = [0, 0, '', ''];
  let [isList, isKey] = [false, false];
  // With few labels, it may as well be an object of records, under names such as CreateSecret.
  const isRow = (key: string): boolean => labels.has(key) && (labels.size > FEW_LABELS || NAME_AS_WORD.test(name));
  return (text, limit, found) => {
    for (const { 0: token, 1: quoted, index } of text.matchAll(JSON_TOKEN)) {
      if (index + token.length > limit) return index;
      const value = quoted ?? token;
      if (token === '[' || token === '{') {
        if (++depth === 2) [isList, columnCount] = [token === '[', columnCount + 1];
      } else if (token === ']' || token === '}') depth--;
      else if (token !== ',' && depth === 1) name = value;
      else if (token !== ',' && depth === 2 && isKey && !isList) label = value;
      else if (token !== ',' && depth === 2) {
        if (columnCount === 1 && labels.size < MAX_LABELS && !/^\d+$/.test(label)) labels.add(label);
        const start = index + (quoted === undefined ? 0 : 1);
        if ((isList || /^\d+$/.test(label) || isRow(label)) && isSecret(name, value))
          found.push({ start, end: start + value.length, value, kind: kindOfName(name) });
      }
      isKey = token === ',' || token === '{';
    }
    return text.length;
  };
}

function scanFor(start: string): Scan {
  const names = namesOfLists(start);
  if (names) return scanOfLists(names);
  return OBJECT_OF_COLUMNS.test(start) ? scanOfColumns() : scanOfDump();
}

/** Whether a text that starts so must be scanned, to know the secrets in a later part of it. */
export function hasDistantRows(start: string): boolean {
  return (
    IS_DUMP.test(start.slice(0, START_LENGTH)) || namesOfLists(start) !== undefined || OBJECT_OF_COLUMNS.test(start)
  );
}

export function secretCellsOfRows(text: string): SecretCell[] {
  const found: SecretCell[] = [];
  scanFor(text)(text, text.length, found);
  return found;
}

/** `secretCellsOfRows` for a text of any size. Each call takes the next piece, and the last one takes none. */
export function rowScanner(start: string): (piece?: string) => Pick<SecretCell, 'value' | 'kind'>[] {
  const scan = scanFor(start);
  let held = '';
  let wanted = 2 * LOOKAHEAD;
  return (piece) => {
    const found: SecretCell[] = [];
    held += piece ?? '';
    if (piece !== undefined && held.length < wanted) return found;
    held = held.slice(scan(held, held.length - (piece === undefined ? 0 : LOOKAHEAD), found));
    if (held.length > MAX_VALUE_LENGTH)
      throw new ToolError('EntityTooLarge', 'It has a value of more than 16 MB.', 'Use s3_presign_url to download it.');
    // A long value is scanned again each time, so wait for twice as much.
    wanted = 2 * Math.max(LOOKAHEAD, held.length);
    return found;
  };
}
