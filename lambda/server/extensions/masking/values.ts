// Values that come with their names, as rows, JSON and metadata do, and the notes and errors that quote them.
import type { SecretHeader } from './cells.ts';
import { type SecretLineage, SUMMARY_VALUES, traceByWords, traceColumns } from './lineage.ts';
import {
  isAddress,
  isSecret,
  isSecretName,
  isValueColumn,
  kindOfName,
  labelOf,
  nameOfCell,
  SECRETS_NAME,
} from './names.ts';
import type { PartedSecrets } from './parted-lines.ts';
import { keyLines } from './shapes.ts';
import { applyMasks, markOf, type SecretSpan } from './spans.ts';
import { findSecrets, maskText, widenCuts } from './text.ts';

/** The statement of a call, as far as it is known. */
export interface NotedStatement {
  sql?: string | undefined;
  tree?: object | undefined;
  tableColumns?: readonly string[] | undefined;
  /** The files' own headers, where the call's arguments have the reader pass over them. */
  headers?: SecretHeader[] | undefined;
  parted?: PartedSecrets | undefined;
  /** The values that are masked in the reply's rows, and that a note may quote. */
  maskedCells?: Set<unknown>;
}

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/**
 * Values that are the lines of a text are masked as that text. A notebook stores its text so.
 *
 * @param headers Given for lines that lack their line ends.
 */
function maskAsLines(values: unknown[], headers?: SecretHeader[]): unknown[] {
  const lines = values.map((value) => (typeof value === 'string' ? value : ''));
  if (!headers && !lines.some((line) => line.endsWith('\n'))) return values;
  const ended = lines.map((line) => (line.endsWith('\n') ? line : `${line}\n`));
  const text = ended.join('');
  const masked = applyMasks(text, [...findSecrets(text, headers), ...keyLines(text)]).split('\n');
  let end = 0;
  return values.map((value, at) => {
    const own = masked.slice(end, (end += ended[at]!.split('\n').length - 1)).join('\n');
    return typeof value === 'string' ? own + (value.endsWith('\n') ? '\n' : '') : value;
  });
}

/** Masks the secrets that a scan of the files has made known by value. */
export function maskKnown<Value>(value: Value, { headers = [], parted }: NotedStatement): Value {
  const finders = headers.flatMap(({ byValue }) => byValue ?? []);
  if (parted && !parted.isEmpty) finders.push((text) => parted.spansIn(text));
  if (finders.length === 0) return value;
  const spansOf = (text: string): SecretSpan[] => finders.flatMap((find) => find(text));
  return JSON.parse(JSON.stringify(value), (_, inner: unknown) =>
    typeof inner === 'string' ? applyMasks(inner, spansOf(inner)) : inner,
  );
}

const IS_SECRETS_NAME = new RegExp(`${SECRETS_NAME}$`, 'i');

/** The data of a Kubernetes Secret is one secret, whatever its names. */
function isKubernetesData(name: string, names: readonly string[], cells: readonly unknown[]): boolean {
  return /^(?:data|stringData)$/.test(name) && cells[names.indexOf('kind')] === 'Secret';
}

function maskEach(value: unknown, name: string): unknown {
  if (!isFields(value)) return maskValue(value, name);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, maskValue(inner, name)]));
}

function maskRecord(record: Fields, name: string): unknown {
  const [keys, cells] = [Object.keys(record), Object.values(record)];
  const label = labelOf(keys, cells);
  function maskField(key: string, at: number): unknown {
    if (isKubernetesData(key, keys, cells)) return maskEach(cells[at], 'secret');
    const inherits =
      isSecretName(name) &&
      (/^(value|\d+)$/i.test(key) || (IS_SECRETS_NAME.test(name) && !isSecretName(key) && !isAddress(key)));
    // XML has the value of `<field name="password">` in `text`.
    const isValue = label !== undefined && key === 'text';
    return maskValue(cells[at], nameOfCell(inherits ? name : key, label ?? cells[at - 1], isValue));
  }
  return Object.fromEntries(keys.map((key, at) => [key, maskField(key, at)]));
}

/** @param origin A secret column that all of the value may come from, whatever the names inside it. */
export function maskValue(value: unknown, name = '', origin?: string): unknown {
  if (Array.isArray(value)) return maskAsLines(value).map((item) => maskValue(item, name, origin));
  if (isFields(value)) {
    // The keys may be values too, as in a histogram.
    if (origin && isSecret(origin, JSON.stringify(Object.entries(value)))) return markOf(kindOfName(origin));
    return maskRecord(value, name);
  }
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  const secretName = [name, origin ?? ''].find((each) => isSecret(each, String(value)));
  if (secretName) return markOf(kindOfName(secretName));
  if (typeof value === 'number') return value;
  return maskText(value.endsWith('…') ? widenCuts(value) : value);
}

/** The table's columns that stand under a secret's heading in their file, each with that heading. */
export function underSecretHeadings({ tableColumns = [], headers = [] }: NotedStatement): [string, string][] {
  const columns = tableColumns.includes('line_number') ? [] : tableColumns.filter((name) => !name.startsWith('_'));
  // A sheet's table leaves out the empty columns before it.
  return headers.flatMap(({ names }) =>
    names
      .slice(-columns.length)
      .flatMap((name, at): [string, string][] => (columns[at] && isSecretName(name) ? [[columns[at], name]] : [])),
  );
}

export function lineageOf(statement: NotedStatement, columns: readonly string[]): SecretLineage {
  const { sql = '', tree, tableColumns = [] } = statement;
  if (!tree) return traceByWords(sql, tableColumns, columns);
  return traceColumns(tree, tableColumns, columns, underSecretHeadings(statement));
}

export function maskRows(statement: NotedStatement, columns: readonly string[], rows: unknown[]): unknown[][] {
  const { origins, anywhere } = lineageOf(statement, columns);
  const summarized = columns.indexOf('column_name');
  // A column that keeps a secret's name may be an object, in which each value goes by its own name.
  const isRenamed = origins.map((origin, at) => origin?.toLowerCase() !== columns[at]!.toLowerCase());

  function maskCell(cell: unknown, at: number, row: unknown[]): unknown {
    const column = columns[at]!;
    if (summarized >= 0 && SUMMARY_VALUES.includes(column)) return maskValue(cell, String(row[summarized]));
    if (isKubernetesData(column, columns, row)) return maskEach(cell, 'secret');
    const isPair = row.length === 2 && Number.isNaN(Number(cell));
    const name = nameOfCell(
      isSecretName(column) ? (origins[at] ?? '') : column,
      (isValueColumn(column) ? labelOf(columns, row) : undefined) ?? row[at - 1],
      isPair,
    );
    const masked = maskValue(cell, name, isRenamed[at] ? origins[at] : undefined);
    return anywhere && typeof masked !== 'number' ? maskValue(masked, '', anywhere) : masked;
  }
  const shown = maskKnown(rows, statement);
  const byColumn = columns.map((name, at) =>
    maskAsLines(
      shown.map((row) => (Array.isArray(row) ? row[at] : undefined)),
      name === 'line' ? (statement.headers ?? []) : undefined,
    ),
  );
  return shown.map((row, index) =>
    Array.isArray(row) ? row.map((cell, at) => byColumn[at]?.[index] ?? cell).map(maskCell) : maskValue(row),
  ) as unknown[][];
}

const QUOTED = /"((?:[^"\\]|\\.)*)"|(?<!\w)'([^'\n]*)'/dg;

/**
 * A note or an error quotes values without their names. Where one is about a secret column, all that it quotes is
 * masked, but for names and for what the caller wrote.
 *
 * @param isFromEngine The engine quotes any value of the statement, and seldom names its column.
 */
export function maskRemark(text: string, statement: NotedStatement, given: string, isFromEngine = false): string {
  const { sql = '', tableColumns = [] } = statement;
  const secretColumns = tableColumns.filter(isSecretName);
  const readsAll = /\*(?!\))|#\d/.test(sql);
  const used = isFromEngine
    ? secretColumns.filter((name) => readsAll || sql.toLowerCase().includes(name.toLowerCase()))
    : [];
  const named = isFromEngine ? (sql.match(/\w+/g) ?? []).filter(isSecretName) : [];
  const spans: SecretSpan[] = [];
  let subjects = [...used, ...named];
  for (const { 1: double, 2: single, indices, index } of text.matchAll(QUOTED)) {
    const value = double ?? single!;
    const [start, end] = indices![1] ?? indices![2]!;
    if (/column $/i.test(text.slice(Math.max(0, index - 7), index))) {
      subjects = [...used, ...named, value];
    } else if (!tableColumns.includes(value) && !given.includes(value) && text[end + 1] !== ':') {
      const isRow = /[,;\t|]|\\t/.test(value);
      const name = [
        ...subjects,
        ...(statement.maskedCells?.has(value) ? ['secret'] : []),
        ...(isRow ? secretColumns : []),
      ].find((each) => isSecret(each, value));
      if (name) spans.push({ start, end, kind: kindOfName(name) });
    }
  }
  return maskKnown(applyMasks(text, [...findSecrets(text, []), ...spans]), statement);
}
