// A page of s3_read_object, which can begin and end inside a line.
import { MB } from '../../../core/limits.ts';
import { splitToken, withNote } from '../../../core/token.ts';
import type { RunningTool, ToolResult } from '../../../core/tool.ts';
import { type ByteWindow, ENCODES_TEXT } from './bytes.ts';
import { findSecretHeader } from './cells.ts';
import { hasDistantRows } from './distant-rows.ts';
import { distantHeader } from './distant-secrets.ts';
import { leadIn, MARGIN, MAX_GAP_LINES } from './inner-tables.ts';
import { keyLines } from './shapes.ts';
import { applyMasks, SECRET_KINDS, type SecretSpan, shift } from './spans.ts';
import {
  everything,
  IN_TABLE,
  IS_VALUE,
  lacksHeader,
  linesAfter,
  linesBefore,
  MARGIN_LINES,
  MAX_DOCUMENT_LENGTH,
  startFor,
  textReader,
  type TextReader,
  textUpTo,
} from './surroundings.ts';
import { secretsAmid } from './text.ts';

/** A secret's name, or its mark, is no further in front of it than this. */
const MAX_NAME_LENGTH = 400;
const MAX_CARRIED = 8;
/** A first line of this form may belong to a name or a private key in the lines before it. */
const MAY_GO_ON = /^[ \t]*(?:[^\s,;]*,?|(?:Proc-Type|DEK-Info): .*)[ \t]*\r?(?:\n|$)/;

const firstLineOf = (text: string): string => text.split('\n', 1)[0]!;

/** Where the secrets lie that the page before ran into. It is a note on that page's token, and holds no content. */
function carriedSpans(token: unknown): SecretSpan[] {
  const note = typeof token === 'string' ? splitToken(token).note : '';
  return Array.from(note.matchAll(/(\d+)-(\d+)-(\d)/g), ([, start, end, kind]) => ({
    start: Number(start),
    end: Number(end),
    kind: SECRET_KINDS[Number(kind)] ?? 'secret',
  }));
}

function carry(token: string, ahead: SecretSpan[], endsInLine: boolean): string {
  const near = ahead.filter(({ start }) => start < MAX_NAME_LENGTH).sort((a, b) => a.start - b.start);
  const notes = near.map(({ start, end, kind }) => `${start}-${end}-${SECRET_KINDS.indexOf(kind)}`);
  return withNote(token, [...(endsInLine ? ['cut'] : []), ...[...new Set(notes)].slice(0, MAX_CARRIED)].join('_'));
}

/** The text before a page, as far as its first line may depend on that. */
async function textBefore(
  text: string,
  startLine: number | undefined,
  start: string,
  { input }: RunningTool,
  read: TextReader,
): Promise<string | undefined> {
  const isNeeded = MAY_GO_ON.test(text) || IS_VALUE.test(text) || IN_TABLE.test(text);
  if (startLine !== undefined)
    return (await linesBefore(startLine, start, read, isNeeded)) ?? (isNeeded ? undefined : '');
  if (!isNeeded && !start.includes(text)) return '';
  const tail = start.includes(text)
    ? start
    : await read({ tail_lines: Number(input.tail_lines) + MARGIN_LINES, max_bytes: MB });
  const at = tail?.lastIndexOf(text) ?? -1;
  return at < 0 ? undefined : tail!.slice(0, at);
}

/** Whether the top of a document's page may be the rest of a table, a setting or a private key. */
function goesOnFromEarlierPage(text: string): boolean {
  const top = text.split('\n', MAX_GAP_LINES);
  return IN_TABLE.test(text) || top.some((line) => IS_VALUE.test(line)) || keyLines(top.join('\n')).length > 0;
}

/** For a page that is drawn, and so cannot be masked. */
export async function pageHoldsSecret(text: string, earlierPages: () => Promise<string>): Promise<boolean> {
  const before = goesOnFromEarlierPage(text) ? leadIn(await earlierPages()) : '';
  return secretsAmid(text, { before, after: '' }).length > 0;
}

/** The `text` of a page, and the token for the next. */
export async function maskPage(result: ToolResult, tool: RunningTool): Promise<ToolResult> {
  const {
    text,
    start_line,
    next_continuation_token: token,
  } = result as { text?: string; start_line?: number; next_continuation_token?: string };
  if (!text) return {};
  const { bucket, key, version_id, member, pages, encoding, continuation_token: from } = tool.input;
  const shown = { bucket, key, version_id, member, encoding };
  const read = textReader(tool, { ...shown, pages });
  // With `encoding`, mail and the like are shown as stored.
  const stored = encoding === undefined ? '' : ((await read({ start_line: 1, max_bytes: MARGIN })) ?? '');
  if (ENCODES_TEXT.test(stored)) {
    const { refuseHiddenSecrets } = await import('./packed.ts');
    await refuseHiddenSecrets(result as unknown as ByteWindow, Buffer.from(stored), tool.context);
  }
  const isAtStart = from === undefined && tool.input.tail_lines === undefined && (start_line ?? 1) === 1;
  const startsInLine = typeof from === 'string' && splitToken(from).note.startsWith('cut');
  const endsInLine = token !== undefined && !text.endsWith('\n');

  const [start, after] = await Promise.all([
    isAtStart ? '' : startFor([text], read),
    endsInLine ? read({ ...tool.input, continuation_token: token, max_bytes: MARGIN }) : '',
  ]);
  const header = findSecretHeader(start ?? '');
  let before = isAtStart ? '' : await textBefore(text, start_line, start ?? '', tool, read);
  // A cell is known by its place in the row, so a row that the page before has cut needs its beginning.
  if (startsInLine && (header ?? hasDistantRows(start ?? ''))) {
    const line = typeof start_line === 'number' ? await read({ start_line, max_lines: 1, max_bytes: MB }) : undefined;
    const rest = firstLineOf(text + (after ?? ''));
    before =
      (before ?? '') +
      (line && firstLineOf(line).endsWith(rest) ? firstLineOf(line).slice(0, -rest.length || undefined) : '…');
  }
  const lastSkipped = Number.parseInt(String(pages), 10) - 1;
  const earlier =
    lastSkipped > 0 && goesOnFromEarlierPage(start || text)
      ? await read({ pages: `1-${lastSkipped}`, max_bytes: MAX_DOCUMENT_LENGTH })
      : '';
  const isUnknown = start === undefined || earlier === undefined || lacksHeader(text, before, start);
  const lead = before === undefined ? before : leadIn(earlier + before);
  const pieces = textUpTo(tool, shown, { lines: start_line && start_line + text.split('\n').length });
  const distant = await distantHeader(start ?? '', [(lead ?? '') + text + (after ?? '')], pieces, tool.context);
  const headers = isAtStart ? undefined : [header, distant];
  const following =
    endsInLine || !start_line ? after : linesAfter(start_line + text.split('\n').length - 2, start ?? '');
  const found = isUnknown ? everything(text) : secretsAmid(text, { before: lead, after: following, headers });
  const spans = [...carriedSpans(from), ...found];
  return {
    text: applyMasks(text, spans),
    ...(token && { next_continuation_token: carry(token, shift(spans, text.length), endsInLine) }),
  };
}
