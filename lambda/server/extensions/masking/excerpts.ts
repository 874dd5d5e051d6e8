// The lines of search matches and of a diff's hunks.
import { mapAll } from '../../../core/concurrency.ts';
import type { RunningTool, ToolResult } from '../../../core/tool.ts';
import { findSecretHeader, type SecretHeader } from './cells.ts';
import { distantHeader } from './distant-secrets.ts';
import { leadIn } from './inner-tables.ts';
import { applyMasks } from './spans.ts';
import {
  everything,
  IN_TABLE,
  IS_VALUE,
  lacksHeader,
  linesAfter,
  linesBefore,
  READS_AT_ONCE,
  startFor,
  textReader,
  type TextReader,
  textUpTo,
} from './surroundings.ts';
import { secretsAmid, widenCuts } from './text.ts';

type ShownMatch = {
  key: string;
  member?: string;
  sheet?: string;
  line_number: number;
  before: string[];
  line: string;
  after: string[];
};

interface ShownLines {
  lines: string[];
  /** Of the first line, if it is known. */
  lineNumber: number | undefined;
  /** Absent when it was needed and could not be read. */
  start: string | undefined;
  read: TextReader;
  /** Those that the lines may stand under. */
  headers: (SecretHeader | undefined)[];
}

/** Whole or clipped lines from somewhere in a text. */
async function maskLines({ lines, lineNumber, start, read, headers }: ShownLines): Promise<string[]> {
  const text = lines.map(widenCuts).join('\n');
  // A line of a private key is known by its look, which spares a search from reading a large object once more.
  const isNeeded = IS_VALUE.test(text) || text.startsWith('| ') || (/^\s*<td/.test(text) && headers.some(Boolean));
  const before = start !== undefined && lineNumber ? await linesBefore(lineNumber, start, read, isNeeded) : undefined;
  if (start === undefined || lacksHeader(text, before, start)) return applyMasks(text, everything(text)).split('\n');
  const around = {
    before: before && leadIn(before),
    after: lineNumber ? `\n${linesAfter(lineNumber + lines.length - 1, start)}` : '',
  };
  const own = lineNumber === 1 ? findSecretHeader(text) : undefined;
  return applyMasks(text, secretsAmid(text, { ...around, headers: [...headers, own] })).split('\n');
}

/** @param starts What the search has seen of its texts, by key and member. */
export async function maskMatches(
  result: ToolResult,
  tool: RunningTool,
  starts: Map<string, Buffer>,
): Promise<ToolResult> {
  const linesOf = ({ before, line, after }: ShownMatch): string[] => [...before, line, ...after];
  const memberOf = ({ member, sheet }: ShownMatch): string | undefined =>
    [member, sheet].filter(Boolean).join('/') || undefined;
  const matches = (result.matches ?? []) as ShownMatch[];
  const byText = Map.groupBy(matches, (match) => JSON.stringify([match.key, memberOf(match)]));
  const masked = new Map<ShownMatch, ShownMatch>();

  await mapAll([...byText.values()], READS_AT_ONCE, async (group) => {
    const { key, member, sheet } = group[0]!;
    const shown = { bucket: tool.input.bucket, key, member: memberOf(group[0]!) };
    const read = textReader(tool, shown);
    const noted = starts.get(JSON.stringify([key, member ?? sheet]))?.toString();
    const excerpts = group.map((match) => linesOf(match).map(widenCuts).join('\n'));
    const lastLine = group.at(-1)!.line_number;
    const isNear = !excerpts.some((text) => IN_TABLE.test(text)) || noted?.split('\n', lastLine).length === lastLine;
    const start = (isNear ? noted : undefined) ?? (await startFor(excerpts, read));
    const pieces = textUpTo(tool, shown, { lines: lastLine + group.at(-1)!.after.length });
    const distant = await distantHeader(start ?? '', excerpts, pieces, tool.context);
    const text = { start, read, headers: [findSecretHeader(start ?? ''), distant] };
    for (const match of group) {
      const at = match.before.length;
      const lines = await maskLines({ lines: linesOf(match), lineNumber: match.line_number - at, ...text });
      masked.set(match, { ...match, before: lines.slice(0, at), line: lines[at]!, after: lines.slice(at + 1) });
    }
  });
  return result.matches ? { matches: matches.map((match) => masked.get(match)) } : {};
}

/** Each side of a hunk is masked as the lines of its own text. A line that both share is masked if either masks it. */
export async function maskDiff(result: ToolResult, tool: RunningTool): Promise<ToolResult> {
  if (typeof result.diff !== 'string' || result.diff === '') return {};
  const { bucket, key, version_id, base_bucket = bucket, base_key = key, base_connection } = tool.input;
  const base_version_id = result.base_version_id ?? tool.input.base_version_id;
  const base = { bucket: base_bucket, key: base_key, version_id: base_version_id };
  const own = { bucket, key, version_id };
  const readers = [textReader(tool, base, base_connection), textReader(tool, own)];
  const isOneText = !base_version_id && !version_id && !base_connection && base_bucket === bucket && base_key === key;

  const [, fileNames = '', body = ''] = /^(--- .*\n\+\+\+ .*\n)?([^]*)/.exec(result.diff)!;
  const hunks = body.split(/^(?=@@ -\d)/m).map((hunk) => hunk.split('\n'));
  const excerpts = hunks.flatMap((lines) => lines.slice(1).flatMap((line) => line.slice(1) || []));
  const baseStart = await startFor(excerpts, readers[0]!);
  const starts = [baseStart, isOneText ? baseStart : await startFor(excerpts, readers[1]!)];
  const widened = excerpts.map(widenCuts);
  const ofBase = await distantHeader(baseStart ?? '', widened, textUpTo(tool, base, {}, base_connection), tool.context);
  const ofOwn = isOneText
    ? ofBase
    : await distantHeader(starts[1] ?? '', widened, textUpTo(tool, own, {}), tool.context);
  const headers = ['-', '+'].map((sign, side) => [
    ...[starts[side] ?? '', isOneText ? hunkStart(hunks[0]!, sign) : ''].map(findSecretHeader),
    [ofBase, ofOwn][side],
  ]);

  for (const lines of hunks) {
    const numbers = /^@@ -(\d+)\S* \+(\d+)/.exec(lines[0]!)?.slice(1).map(Number);
    const shown = [...lines];
    for (const [side, sign] of ['-', '+'].entries()) {
      const places = [...lines.keys()].filter((at) => shown[at]!.startsWith(sign) || shown[at]!.startsWith(' '));
      const masked = await maskLines({
        lines: places.map((at) => lines[at]!.slice(1)),
        lineNumber: numbers && Math.max(1, numbers[side]!),
        start: starts[side],
        headers: headers[side]!,
        read: readers[side]!,
      });
      for (const [index, at] of places.entries()) lines[at] = shown[at]![0] + masked[index]!;
    }
  }
  return { diff: fileNames + hunks.map((lines) => lines.join('\n')).join('') };
}

/** An edit may change the header, and the stored text then has only one of the two. */
function hunkStart([range = '', ...lines]: string[], sign: string): string {
  const own = lines.filter((line) => line.startsWith(sign) || line.startsWith(' '));
  return /^@@ -[01]\b/.test(range) ? own.map((line) => line.slice(1)).join('\n') : '';
}
