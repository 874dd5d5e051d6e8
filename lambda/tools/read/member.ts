// Which part of an object a reading is about: the object, or a member at a path such as `exports.zip/2026.xlsx/Q4`.
import type { RunContext } from '../../core/context.ts';
import { clip, quote, ToolError } from '../../core/errors.ts';
import { type ObjectSource, openObject } from '../../formats/bytes/object-source.ts';
import { type Content, openContent } from '../../formats/content.ts';
import type { Document } from '../../formats/format.ts';
import { openDocument } from '../../formats/list.ts';
import type { TextPiece } from '../../formats/text/text.ts';
import { noSuchMember, pathAfter, type Visit, walk } from '../../formats/walk.ts';
import type { ViewRequest } from './read-object.ts';

export function doesNotApply({ source, format }: Content, document: Document, name: string, what: string): ToolError {
  const message = `${name} does not apply: ${source.label} is ${format}, with no ${what}.`;
  const hint = document.members && !document.defaultMember ? 'Choose an entry with member.' : `Leave ${name} out.`;
  return new ToolError('InvalidArgument', message, hint);
}

async function missingMember(visit: Visit, rest: string): Promise<ToolError> {
  const content = await visit.content();
  const document = await visit.document();
  if (!document.members) return doesNotApply(content, document, 'member', 'entries or sheets');
  if (!document.defaultMember) return noSuchMember(content.source.label, rest, 'Leave member out to list the names.');
  const names = await Array.fromAsync(document.members(), ({ name }) => quote(name));
  return noSuchMember(content.source.label, rest, `It has ${clip(names.join(', '), 500)}.`);
}

/** Yields once, since a member can be read only while the walk stands at it. */
export async function* findMember(
  file: Content,
  { member, encoding }: ViewRequest,
  context: RunContext,
): AsyncGenerator<{ visit: Visit; member: string | undefined }> {
  let path = member;
  let nearest: { visit: Visit; rest: string } | undefined;
  for await (const visit of walk(file, { context, encoding })) {
    const rest = pathAfter(visit, path ?? '');
    if (rest === undefined) continue;
    nearest = { visit, rest };
    const isAsStored = rest === '' && encoding !== undefined && (await visit.content()).isText;
    const { defaultMember } = isAsStored ? {} : await visit.document();
    if (rest !== '') continue;
    if (defaultMember === undefined) return yield { visit, member: path };
    path = path ? `${path}/${defaultMember}` : defaultMember;
  }
  throw await missingMember(nearest!.visit, nearest!.rest);
}

/** A caller who names a charset wants the stored text, and knows better than the sniffing. */
export async function openVisit(
  visit: Visit,
  encoding: string | undefined,
  context: RunContext,
): Promise<{ content: Content; document: Document }> {
  const found = await visit.content();
  if (encoding === undefined || !(found.isText || found.format === 'binary'))
    return { content: found, document: await visit.document() };
  const content = { ...found, format: 'text' };
  return { content, document: await openDocument(content, { context, encoding }) };
}

/** The whole text that s3_read_object shows in pages. */
export async function openText(
  request: ViewRequest,
  context: RunContext,
): Promise<{ source: ObjectSource; pieces: AsyncGenerator<TextPiece> }> {
  const source = await openObject(context, { ...request, versionId: request.version_id });
  async function* pieces(): AsyncGenerator<TextPiece> {
    for await (const { visit } of findMember(await openContent(source), request, context))
      yield* (await openVisit(visit, request.encoding, context)).document.text?.().read() ?? [];
  }
  return { source, pieces: pieces() };
}
