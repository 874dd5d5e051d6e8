import type { RunContext } from '../../core/context.ts';
import { clip, type ErrorCode, hasCode, quote, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { KB, MB } from '../../core/limits.ts';
import { ScanLimitError, scanRoom } from '../../core/scan-budget.ts';
import { DOWNLOAD_HINT } from '../../formats/bytes/failures.ts';
import { type ObjectSource, openObject } from '../../formats/bytes/object-source.ts';
import { memorySource } from '../../formats/bytes/source.ts';
import { type Content, openContent } from '../../formats/content.ts';
import { formatNamed } from '../../formats/list.ts';
import { plainText } from '../../formats/text/plain-text.ts';
import type { Text } from '../../formats/text/text.ts';
import { type Visit, walk } from '../../formats/walk.ts';
import type { TextLook } from './as-seen.ts';
import type { ObjectPosition } from './position.ts';

/** An object that is begun again needs its start only to tell the format. */
const REOPENING_SIZE = 64 * KB;
/** A smaller object comes in one request, so the instance keeps nothing of it for the next page. */
const MIN_KEPT_SIZE = MB;
/** Plain text of up to this size is fetched whole while it waits for its turn. */
const MAX_EARLY_SIZE = 8 * MB;
/** The object was in the listing, which gives these failures a meaning of their own. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  NoSuchKey: 'It was deleted during the search.',
  PreconditionFailed: 'It was replaced during the search.',
};

export interface SearchTarget {
  bucket: string;
  key: string;
  size: number;
  /** It was not found by a listing, and so has had all of the call's time. */
  isFromToken?: boolean;
  /** Where an earlier call stopped in it. */
  from?: ObjectPosition | undefined;
}

/** The member and the sheet that a text is in. */
export type MemberNames = { member?: string; sheet?: string };

export type ObjectText = { text: Text; within: MemberNames; trail: number[]; isPlain: boolean; look: TextLook };

/** Takes the reason why some of an object cannot be searched. */
type AddGap = (reason: string) => void;

export interface OpenedObject {
  object: ObjectSource;
  /** Its readers may have reserved memory. */
  isDocument: boolean;
  /** It is uncompressed plain text, in which a later call can go on with a ranged GET. */
  isResumable: boolean;
  /** All that there is to search. It throws `Unsupported` when that is nothing. */
  texts: (addGap: AddGap) => AsyncIterable<ObjectText> | Iterable<ObjectText>;
}

function withinOf({ member, parent, path }: Visit): MemberNames {
  if (member?.kind === 'sheet') return { ...withinOf(parent!), sheet: member.name };
  return member ? { member: path } : {};
}

/** Inside a cell. Two quotes by themselves are an empty one. */
const DOUBLED_QUOTE = /(?<![,;\t]|^)""|""(?![,;\t]|$)/gm;
const DOUBLED_APOSTROPHE = /(?<=[\p{L}\d])''/gu;

/** Markup is known by its name or type, since a search that goes on in the middle of it does not see its start. */
async function lookOf({ source, format }: Pick<Content, 'source' | 'format'>): Promise<TextLook> {
  if (format === 'text' && /\.[ct]sv$/i.test(source.name))
    return { isWrapped: false, markup: { sign: '""', pattern: DOUBLED_QUOTE, seen: () => '"' } };
  if (format === 'text' && /\.sql$/i.test(source.name))
    return { isWrapped: false, markup: { sign: "''", pattern: DOUBLED_APOSTROPHE, seen: () => "'" } };
  const [, byName] = /\.(x?html?|xml|svg|rss|kml|gpx)$/i.exec(source.name) ?? [];
  const kind = byName ?? /html|xml/.exec(source.headers?.contentType ?? '')?.[0];
  if (format !== 'text' || !kind) return { isWrapped: formatNamed(format).isWrapped ?? false };
  const isHtml = /htm/i.test(kind);
  const { INLINE_MARKUP, REFERENCE, markupText } = await import('../../formats/html.ts');
  return { isWrapped: isHtml, markup: { sign: '&', pattern: isHtml ? INLINE_MARKUP : REFERENCE, seen: markupText } };
}

/** Why a member was not searched, if the rest of its object still can be. */
export function gapIn(path: string, error: unknown): string {
  if (error instanceof ScanLimitError || !hasCode(error, 'Unsupported', 'CorruptObject', 'EntityTooLarge')) throw error;
  return `Its member ${quote(clip(path, 60))} was not searched in full: ${error.code}.`;
}

/**
 * A failure in the words of a `skipped` entry, which names the key already.
 *
 * @param rest Where the part that was not searched begins, if some of the object was.
 */
export function skipReason(
  { code, message }: ToolError,
  object: SearchTarget,
  rest?: { line: number } & MemberNames,
): string {
  const cause = CAUSES[code] ?? message.replace(describeKey(object), (_, index) => (index === 0 ? 'It' : 'it'));
  const sheet = rest?.sheet === undefined ? '' : ` of sheet ${quote(rest.sheet)}`;
  const member = rest?.member === undefined ? '' : ` of ${quote(rest.member)}`;
  return `${code}: ${cause}${rest ? ` Not searched from line ${rest.line}${sheet}${member} on.` : ''}`;
}

/** @param isPassed The search goes on inside one of its members, so its own text is done. */
async function* textsAt(visit: Visit, isPassed: boolean, addGap: AddGap): AsyncGenerator<ObjectText> {
  const content = await visit.content();
  if (content.format === 'image' || content.format === 'binary') {
    // A picture that is attached to a message is mostly a logo.
    if (content.format === 'image' && visit.parent && (await visit.parent.document()).text) return;
    const kind =
      content.format === 'image' ? 'an image' : await (await import('../../formats/binary.ts')).describeBinary(content);
    throw new ToolError('Unsupported', `It is ${kind}.`, DOWNLOAD_HINT);
  }
  const { text, note } = await visit.document();
  if (isPassed || !text) return;
  const look = await lookOf(content);
  yield { text: text(), within: withinOf(visit), trail: visit.trail, isPlain: content.format === 'text', look };
  // Mail that is searched as it is stored hides what is in base64.
  if (content.isText && note) addGap(note);
}

async function* textsOf(
  file: Content,
  context: RunContext,
  from: number[],
  addGap: AddGap,
): AsyncGenerator<ObjectText> {
  let toPass = from.length;
  for await (const visit of walk(file, { context }, from)) {
    if (visit.member?.isAlternative) continue;
    try {
      yield* textsAt(visit, toPass-- > 0, addGap);
    } catch (error) {
      if (!visit.member) throw error;
      addGap(gapIn(visit.path, error));
    }
  }
}

export async function openForSearch(
  context: RunContext,
  { from, ...target }: SearchTarget,
  signal: AbortSignal,
  isFirst: boolean,
): Promise<OpenedObject> {
  const stored = { ...target, etag: from?.etag };
  if (from && !from.trail) {
    const object = await openObject(context, stored, { signal, start: from.at.offset });
    const look = await lookOf({ source: object, format: 'text' });
    const text = { text: plainText(object, from.at), within: {}, trail: [], isPlain: true, look };
    return { object, isDocument: false, isResumable: true, texts: () => [text] };
  }
  const room = scanRoom(context);
  const cacheScope = target.size > MIN_KEPT_SIZE ? [context.tenant, context.connectionName] : undefined;
  const firstSize = from && cacheScope && REOPENING_SIZE;
  const object = await openObject(context, stored, { signal, cacheScope, firstSize });
  const content = await openContent(object);
  const { format, compression } = content;
  const isResumable = format === 'text' && compression.length === 0;
  const needsAllBytes = formatNamed(format).needsWholeFile || compression.length > 0;
  if (needsAllBytes && object.size > room) throw new ScanLimitError(object, context.limits.maxScanSize);
  if (isResumable && !isFirst && object.size > MB && object.size <= Math.min(MAX_EARLY_SIZE, room))
    content.source = memorySource(object, await object.read(0, object.size));
  const texts: OpenedObject['texts'] = (addGap) => textsOf(content, context, from?.trail ?? [], addGap);
  return { object, isDocument: format !== 'text', isResumable, texts };
}
