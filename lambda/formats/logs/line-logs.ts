// Logs with a row for each line. The columns come from a layout.
import { unescape } from 'node:querystring';
import { perObject } from '../../core/lazy.ts';
import { KB } from '../../core/limits.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import type { Input, TableReader } from '../rows/reader.ts';
import { type FixedColumn, memberOf, RowWriter } from '../rows/row-files.ts';
import {
  COMBINED_LOG,
  columnsOf,
  HEADED_LOGS,
  type HeadedLog,
  headedLayout,
  LINE_LOGS,
  type LogColumn,
  type LogLayout,
  linePattern,
  snakeCase,
} from './layouts.ts';
import { copyLines, mostLinesFit, type TimedCopy, timedParts } from './lines.ts';

/** A load balancer takes no request with headers near this long. */
const MAX_LINE_LENGTH = 256 * KB;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

interface LogFormat {
  /** For a log without a header. */
  layout: LogLayout;
  /** The layout that a header line sets, `null` for one that sets none, and nothing for a row. */
  header?: (line: string) => LogLayout | null | undefined;
}

const parserOf = perObject((layout: LogLayout) => ({
  pattern: new RegExp(linePattern(layout), 's'),
  columns: columnsOf(layout),
}));

function percentDecoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

/** S3 encodes the key of a request twice, and that of some other operations once. The request shows which. */
function decodedKey(key: string, request = ''): string {
  if (!key.includes('%')) return key;
  const once = percentDecoded(key) ?? key;
  const path = unescape(/ ([^ ?]*)/.exec(request)?.[1] ?? '');
  return path.endsWith(once) ? once : (percentDecoded(once) ?? once);
}

/** Bytes that are no UTF-8, as in a TLS handshake sent to a plain port, stay as they are written. */
function withoutEscapes(text: string): string {
  return text.replace(
    /\\(["\\])|(?:\\x[2-9a-f][\da-f])+/gi,
    (run, plain?: string) => plain ?? percentDecoded(run.replaceAll('\\x', '%')) ?? run,
  );
}

function isoTime(time: string): string {
  const month = String(MONTHS.indexOf(time.slice(3, 6)) / 3 + 1).padStart(2, '0');
  return `${time.slice(7, 11)}-${month}-${time.slice(0, 2)} ${time.slice(12).replace(' ', '')}`;
}

/** The session's zone must not count, so a time without a zone gets UTC's. */
function valueOf({ type, decode }: LogColumn, groups: RegExpExecArray, group: number): string {
  const text = groups[group]!;
  if (decode === 'escapes') return text.includes('\\') ? withoutEscapes(text) : text;
  if (decode) return decode === 'key' ? decodedKey(text, groups[group + 1]) : isoTime(text);
  return type.startsWith('TIME') && !text.endsWith('Z') ? `${text}+00` : text;
}

/** A time of day has a zone, so that `date + time` is an instant. */
function tableColumn({ options }: TableContext, { name, type, isWholeRecord, unmeasured }: LogColumn): FixedColumn {
  if (options.as_written) return { name, isWholeRecord, type: 'VARCHAR' };
  const nullMarks = ['-', ...(unmeasured ? [unmeasured] : [])];
  return { name, isWholeRecord, nullMarks, type: type === 'TIME' ? 'TIME WITH TIME ZONE' : type };
}

/** Gives a function from a line's groups to the members of its row. */
function rowMaker(ctx: TableContext, all: LogColumn[], own: LogColumn[]): (groups: RegExpExecArray) => string {
  const { as_written: asWritten, null_values: nullValues = [] } = ctx.options;
  const absent = new Set(['', ...(asWritten ? [] : ['-']), ...nullValues]);
  const kept = own.flatMap((column, index) =>
    isWanted(ctx, column.name)
      ? { column, group: index + 1, start: memberOf(all.findIndex(({ name }) => name === column.name)) }
      : [],
  );
  return (groups) => {
    let row = '';
    for (const { column, group, start } of kept) {
      const text = groups[group];
      if (text === undefined || absent.has(text) || (text === column.unmeasured && !asWritten)) continue;
      row += start + JSON.stringify(asWritten ? text : valueOf(column, groups, group));
    }
    return row;
  };
}

async function copyLog(format: LogFormat, input: Input, ctx: TableContext): Promise<TimedCopy> {
  const writer = new RowWriter(ctx, input);
  // Logs that were joined into one object can have several headers.
  let columns: LogColumn[] = [];
  const offsets = new Set<string>();
  const timeAt = isWanted(ctx, 'time')
    ? parserOf(format.layout).columns.findIndex(({ decode }) => decode === 'clf_time')
    : -1;
  let current: { pattern: RegExp; makeRow: (groups: RegExpExecArray) => string } | undefined;

  function use(layout: LogLayout): NonNullable<typeof current> {
    const { pattern, columns: own } = parserOf(layout);
    const known = new Set(columns.map(({ name }) => name));
    columns = known.size === 0 ? own : [...columns, ...own.filter(({ name }) => !known.has(name))];
    return { pattern, makeRow: rowMaker(ctx, columns, own) };
  }

  function add(line: string): boolean {
    const header = format.header?.(line);
    if (header) current = use(header);
    if (header !== undefined) return true;
    if (line === '' || line.length > MAX_LINE_LENGTH) return false;
    current ??= use(format.layout);
    const groups = current.pattern.exec(line);
    if (groups) writer.addRow(current.makeRow(groups));
    if (groups && timeAt >= 0) offsets.add(groups[timeAt + 1]!.slice(-'+0000'.length));
    return groups !== null;
  }

  const copy = await copyLines(input, writer, add);
  if (!current) use(format.layout);
  return { ...copy, offsets, columns: columns.map((column) => tableColumn(ctx, column)) };
}

function readerOf(format: LogFormat): TableReader<TimedCopy> {
  return {
    claims({ head }) {
      const firstLines = head.trimStart().split(/\r\n?|\n/, 2);
      const hasHeader = format.header && firstLines.some(format.header);
      return hasHeader || mostLinesFit(head, (line) => parserOf(format.layout).pattern.test(line));
    },
    copy: (input, ctx) => copyLog(format, input, ctx),
    parts: timedParts,
  };
}

/** Gives the layout for a header's names, if most are the service's. */
function headerReader(log: HeadedLog): (header: string) => LogLayout | undefined {
  const known = new Set([...log.defaults, ...log.others].map(snakeCase));
  // Thousands of objects have the same header, whose pattern is then compiled once.
  let last: { header: string; layout: LogLayout } | undefined;
  return (header) => {
    if (header === last?.header) return last.layout;
    const names = header.trim().split(/[ \t]+/);
    const columns = names.map(snakeCase);
    const familiar = columns.filter((name) => known.has(name) || /^(ecs|tgw)_/.test(name));
    if (3 * familiar.length < 2 * names.length || new Set(columns).size < names.length) return undefined;
    last = { header, layout: headedLayout(log, names) };
    return last.layout;
  };
}

const cloudfrontFields = headerReader(HEADED_LOGS.cloudfront);
const flowFields = headerReader(HEADED_LOGS.vpc_flow);

export const alb = readerOf({ layout: LINE_LOGS.alb });
export const elb = readerOf({ layout: LINE_LOGS.elb });
export const nlb = readerOf({ layout: LINE_LOGS.nlb });
export const s3Access = readerOf({ layout: LINE_LOGS.s3_access });
export const combined = readerOf({ layout: COMBINED_LOG });
export const cloudfront = readerOf({
  layout: headedLayout(HEADED_LOGS.cloudfront),
  header: (line) =>
    line.startsWith('#Fields:') ? cloudfrontFields(line.slice(8)) : line[0] === '#' ? null : undefined,
});
export const vpcFlow = readerOf({
  layout: headedLayout(HEADED_LOGS.vpc_flow),
  header: (line) => (/^[a-z][a-z\d _-]*$/.test(line) ? flowFields(line) : undefined),
});
