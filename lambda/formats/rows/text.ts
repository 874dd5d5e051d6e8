import { KB } from '../../core/limits.ts';
import { openDocument } from '../list.ts';
import { openText } from '../plain.ts';
import { type CharsetWatch, watchCharsets } from './charsets.ts';
import type { TableContext } from './context.ts';
import type { Copy, Input } from './reader.ts';

/** How much text is looked at to tell its kind and delimiter. */
const HEAD_SIZE = 64 * KB;
/** Each piece costs its reader a copy and a write, so a long text comes in longer pieces. */
const MAX_PIECE_SIZE = 512 * KB;

/** Takes the text of an object piece by piece. */
export interface TextSink<Result> {
  write(bytes: Buffer): Promise<void>;
  /** Whether it can stop here and still hold whole rows. */
  canStop(): boolean;
  /** @param isWhole All the text has been written. */
  finish(isWhole: boolean): Promise<Result>;
}

type TextFile = Pick<Input, 'key' | 'content' | 'format' | 'isOneOfMany'>;

/** The text as UTF-8. Every piece but the last has `HEAD_SIZE` bytes or more. */
async function* decode(ctx: TableContext, { key, content, format, isOneOfMany }: TextFile): AsyncGenerator<Buffer> {
  const { encoding: named } = ctx.options;
  // One file's charset, named for a whole folder, must not spoil the files beside it that are UTF-8.
  const isForLegacyOnly = isOneOfMany && content.format !== 'binary' && !/^(utf|ucs)/i.test(named ?? '');
  // Mail, RTF and notebooks encode their text, so that their stored lines are not what a person reads.
  const isEncoded = !['text', 'binary'].includes(content.format) && /^(lines|csv)$/.test(format ?? '');
  const shown = isEncoded ? (await openDocument(content, { context: ctx.context })).text?.() : undefined;
  const text = shown ?? (await (isForLegacyOnly ? openText(content, undefined, named) : openText(content, named)));
  const gathered: Buffer[] = [];
  const take = (): Buffer => (gathered.length === 1 ? gathered.pop()! : Buffer.concat(gathered.splice(0)));
  let size = 0;
  let givenSize = 0;
  let charsets: CharsetWatch | undefined;
  try {
    for await (const piece of text.read()) {
      gathered.push(piece.bytes);
      if (piece.note) ctx.notes.add(piece.note, key);
      if (piece.stored && !named) await (charsets ??= watchCharsets(ctx, key, piece.at)).add(piece);
      size += piece.bytes.length;
      if (size - givenSize < Math.min(Math.max(HEAD_SIZE, givenSize / 8), MAX_PIECE_SIZE)) continue;
      givenSize = size;
      yield take();
    }
    if (gathered.length > 0) yield take();
  } finally {
    charsets?.report();
  }
}

/** Gives `work` the text and its beginning, from one pass over the bytes. */
export async function withText<Result>(
  ctx: TableContext,
  file: TextFile,
  work: (text: Pick<Input, 'head' | 'text'>) => Promise<Result>,
): Promise<Result> {
  const pieces = decode(ctx, file);
  const { value: first = Buffer.alloc(0) } = (await pieces.next()) as { value?: Buffer };
  async function* whole(): AsyncGenerator<Buffer> {
    yield first;
    yield* pieces;
  }
  try {
    return await work({ head: first.toString('utf8', 0, HEAD_SIZE), text: whole() });
  } finally {
    await pieces.return(undefined);
  }
}

/** Writes a text to a sink: all of it, or as much as a sample needs. */
export async function copyText<Own extends Copy>(
  { text, sampleSize = Infinity, isRuledOut }: Input,
  sink: TextSink<Own>,
): Promise<Own | Copy> {
  let size = 0;
  let isCut = false;
  for await (const bytes of text) {
    isCut = size >= sampleSize && sink.canStop();
    if (isCut) break;
    if (isRuledOut && size >= sampleSize) return { isCut: true };
    size += bytes.length;
    await sink.write(bytes);
  }
  return { ...(await sink.finish(!isCut)), isCut };
}
