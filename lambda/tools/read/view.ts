// Turns what a format's reader found into a reply of s3_read_object.
import type { RunContext } from '../../core/context.ts';
import { hasCode, quote, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { KB } from '../../core/limits.ts';
import { MASKS } from '../../core/masks.ts';
import { collectPage, jsonSize } from '../../core/reply.ts';
import { ScanLimitError } from '../../core/scan-budget.ts';
import { continuation } from '../../core/token.ts';
import type { Subject } from '../../formats/bytes/failures.ts';
import { openObject } from '../../formats/bytes/object-source.ts';
import { isSeekable } from '../../formats/bytes/source.ts';
import { type Content, openContent } from '../../formats/content.ts';
import type { Document, Picture } from '../../formats/format.ts';
import type { Member } from '../../formats/members.ts';
import { plainText } from '../../formats/text/plain-text.ts';
import { type PageRange, wholeText } from '../../formats/text/text.ts';
import { verify, type Visit } from '../../formats/walk.ts';
import { doesNotApply, findMember, openVisit } from './member.ts';
import type { ViewRequest } from './read-object.ts';
import { textLimit, type View, type ViewContext, type ViewHeader, viewPosition, withHints } from './request.ts';
import { viewText } from './text-view.ts';

/** `max_bytes` bounds the list of members, and not the token beside it. */
const TOKEN_ROOM = 200;
/** A page is measured after each batch. A batch also ends with a large member, since passing it takes time. */
const BATCH = { count: 200, memberSize: 128 * KB };
/** Fetched beyond the text that is returned: enough to tell the format, and to learn whether more follows. */
const WINDOW_MARGIN = 16 * KB;

function within({ label }: Subject, { first, last }: PageRange, count: number): PageRange {
  if (first <= count) return { first, last: Math.min(last, count) };
  throw new ToolError('InvalidArgument', `${label} has no page ${first}.`, `Its page count is ${count}.`);
}

/** `pages` and `as_image` choose what is read, so they must apply. The others shape a text, and may be passed blindly. */
function checkArguments(content: Content, document: Document, request: ViewRequest): string | undefined {
  if (request.pages && document.pageCount === undefined) throw doesNotApply(content, document, 'pages', 'pages');
  if (request.as_image && !document.image) throw doesNotApply(content, document, 'as_image', 'pages to draw');
  const forText = document.text ? [] : (['start_line', 'max_lines', 'tail_lines'] as const);
  const forCharset = content.format === 'text' || document.encoding ? [] : (['encoding'] as const);
  const unused = [...forText, ...forCharset].filter((name) => request[name] !== undefined);
  return unused.length > 0 ? `Not used for this format: ${unused.join(', ')}.` : undefined;
}

function viewPicture(header: ViewHeader, { bytes, mimeType, width, height, notes }: Picture): View {
  const image = { data: bytes.toString('base64'), mime_type: mimeType };
  return { ...withHints({ ...header, width, height }, ...notes), is_truncated: false, image };
}

/** A picture of a page would show what masking hides in its text. */
async function showsSecret({ text }: Document, page: number, context: RunContext): Promise<boolean> {
  const masks = context.get(MASKS);
  if (!masks || !text) return false;
  const textOf = (first: number, last: number): Promise<string> => wholeText(text({ first, last }));
  return masks.holdsSecret(await textOf(page, page), () => textOf(1, page - 1));
}

async function viewPages(
  header: ViewHeader,
  { source }: Content,
  document: Document,
  viewing: ViewContext,
): Promise<View> {
  const { pageCount = 1, text, image } = document;
  const { pages, as_image: asImage = false } = viewing.request;
  const range = pages && within(source, pages, pageCount);
  const paged = { ...header, page_count: pageCount };
  if (!text || asImage) {
    const page = range?.first ?? 1;
    if (await showsSecret(document, page, viewing.context)) {
      const message = `Page ${page} of ${source.label} holds a secret, which cannot be masked in a picture.`;
      throw new ToolError('Unsupported', message, 'Leave as_image out to read its text.');
    }
    const hint = `This is ${text ? 'page' : 'frame'} ${page} of ${pageCount}; pages chooses another.`;
    return viewPicture(pageCount > 1 ? withHints(paged, hint) : text ? paged : header, (await image!(page, true))!);
  }
  const alone = range?.first === range?.last && range && !viewing.from && (await image?.(range.first, false));
  if (alone && !(await showsSecret(document, range.first, viewing.context))) return viewPicture(paged, alone);
  return viewText(paged, { subject: source, text: text(range) }, viewing);
}

function describeMember({ name, size, isHidden }: Member): NonNullable<ViewHeader['members']>[number] {
  return { name, size, hidden: isHidden || undefined };
}

async function viewArchive(
  header: ViewHeader,
  { source }: Content,
  members: NonNullable<Document['members']>,
  { request, context, from, tokenAt }: ViewContext,
): Promise<View> {
  const full = new AbortController();

  async function* batches(): AsyncGenerator<Member[]> {
    const batch: Member[] = [];
    let hasMembers = false;
    try {
      for await (const member of members(from?.next)) {
        hasMembers = true;
        if (batch.push(member) === BATCH.count || member.size > BATCH.memberSize) yield batch.splice(0);
      }
    } catch (error) {
      // A listing that can be taken up midway ends its page when the call may fetch no more.
      if (!(hasMembers && isSeekable(source) && error instanceof ScanLimitError)) {
        yield batch;
        throw error;
      }
      full.abort();
    }
    yield batch;
  }

  const path = header.member === undefined ? 'a name' : quote(`${header.member}/NAME`);
  const described = withHints(header, `Pass ${path} as member to read that entry.`);
  const replyLimit = Math.min(context.replyLimit, textLimit(request, context) + jsonSize(described) + TOKEN_ROOM);
  return collectPage(
    batches(),
    {
      tokenAfter: ({ next }) => tokenAt({ next }),
      render: (page) => ({ ...described, members: page.map(describeMember) }),
    },
    { replyLimit, wrapUp: AbortSignal.any([context.wrapUp, full.signal]) },
  );
}

async function compressionOf(visit: Visit | undefined): Promise<string[]> {
  if (!visit) return [];
  const isFile = (visit.member?.kind ?? 'file') === 'file';
  return [...(await compressionOf(visit.parent)), ...(isFile ? (await visit.content()).compression : [])];
}

async function viewVisit(stored: ViewHeader, visit: Visit, viewing: ViewContext): Promise<View> {
  const { request, context } = viewing;
  const { encoding, start_line: startLine, tail_lines: tailLines } = request;
  const { content, document } = await openVisit(visit, encoding, context);
  const { text, preview, members } = document;
  const header = withHints<ViewHeader>(
    {
      ...stored,
      format: content.format,
      compression: (await compressionOf(visit)).join(', ') || undefined,
      member: request.member,
      encoding: document.encoding,
    },
    checkArguments(content, document, request),
    document.note,
  );
  if (members && !text) return viewArchive(header, content, members, viewing);

  // A sheet is shown with the list of all sheets, and a message with that of its attachments.
  const lister = visit.member && visit.member.kind !== 'file' ? await visit.parent!.document() : document;
  const listed = await Array.fromAsync(lister.members?.() ?? [], describeMember);
  if (listed.length > 0) header.members = listed;
  if (document.pageCount !== undefined) return viewPages(header, content, document, viewing);
  if (!text) return { ...header, is_truncated: false };
  const shown = preview && (startLine ?? tailLines) === undefined ? preview : text();
  return viewText(header, { subject: content.source, text: shown, content }, viewing);
}

async function viewContent(header: ViewHeader, file: Content, viewing: ViewContext): Promise<View> {
  const { request, context } = viewing;
  let view: View | undefined;
  for await (const { visit, member } of findMember(file, request, context)) {
    view = await viewVisit(header, visit, { ...viewing, request: { ...request, member } });
    // A token holds the ETag that the first page was verified under.
    if (!viewing.from) await verify(visit);
  }
  return view!;
}

export async function viewObject(request: ViewRequest, context: RunContext): Promise<View> {
  const scope = { ...request, continuation_token: undefined, max_bytes: undefined };
  const { from, tokenAt } = continuation(viewPosition, request.continuation_token, context, [scope]);
  const resumeAt = from?.plain && from.at;
  const window = WINDOW_MARGIN + (request.tail_lines === undefined || from ? textLimit(request, context) : 0);
  // A later page of anything but plain text needs the beginning only to tell the format.
  const firstSize = from && !resumeAt ? WINDOW_MARGIN : window;
  try {
    const options = {
      start: resumeAt?.offset,
      window,
      firstSize,
      cacheScope: [context.tenant, context.connectionName],
    };
    const object = await openObject(context, { ...request, versionId: request.version_id, etag: from?.etag }, options);
    const { size, etag } = object.info;
    const header: ViewHeader = { format: 'text', size, etag };
    const viewing: ViewContext = { request, context, from, tokenAt: (place) => tokenAt({ etag, ...place }) };
    if (!resumeAt) return await viewContent(header, await openContent(object), viewing);
    return await viewText(header, { subject: object, text: plainText(object, resumeAt) }, viewing);
  } catch (error) {
    if (!hasCode(error, 'PreconditionFailed')) throw error;
    const message = `${describeKey(request)} has changed since the reading began.`;
    throw new ToolError('PreconditionFailed', message, 'Start again, without continuation_token.', { cause: error });
  }
}
