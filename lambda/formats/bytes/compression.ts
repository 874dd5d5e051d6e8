import type { Transform } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createBrotliDecompress, createGunzip, createZstdDecompress, gunzipSync, type Zlib } from 'node:zlib';
import { KB, MB } from '../../core/limits.ts';
import { COMPRESSED_NAME } from '../signatures.ts';
import { ByteReader } from './byte-reader.ts';
import { asDamage } from './failures.ts';
import { resumeDecoding } from './resumable.ts';
import { type ByteSource, isSeekable, memorySource, type Origin, sequentialSource } from './source.ts';
import { startsZstd, zstdBlocks } from './zstd-frames.ts';

export type Compression = 'gzip' | 'zstd' | 'brotli' | 'bzip2' | 'xz';

/** Each chunk is a trip to zlib's thread and back, so a long input goes in and comes out in large ones. */
const SMALL_CHUNK = 64 * KB;
const LARGE_INPUT = 256 * KB;
const LARGE_OUTPUT = 512 * KB;
const READ_AHEAD_AFTER = 2 * MB;
/** Up to these sizes, gzip is undone in one step. */
const TINY = { stored: 32 * KB, unpacked: MB };
const ENGINES = { gzip: createGunzip, zstd: createZstdDecompress, brotli: createBrotliDecompress };
/** The only method that gzip has. */
const DEFLATE = 8;

/** The compression that the first bytes announce. Brotli has no signature. */
export function compressionOf(head: Buffer): Compression | undefined {
  if (head[0] === 0x1f && head[1] === 0x8b && (head[2] ?? DEFLATE) === DEFLATE) return 'gzip';
  const start = head.toString('latin1', 0, 10);
  // oxlint-disable-next-line no-control-regex
  if (/^BZh[1-9](1AY&SY|\x17rE8P\x90)/.test(start)) return 'bzip2';
  if (start.startsWith('\xfd7zXZ\0')) return 'xz';
  return startsZstd(head) ? 'zstd' : undefined;
}

/** Runs one engine until the input ends or the engine takes no more of it. Input is fetched only on demand. */
async function* runEngine(engine: Transform & Zlib, input: ByteReader, mayJoin: boolean): AsyncGenerator<Buffer> {
  let wake = (): void => {};
  engine.on('readable', () => wake()).on('error', () => wake());

  async function* outputOf(chunk: Buffer): AsyncGenerator<Buffer> {
    let isDone = false;
    const finish = (): void => {
      isDone = true;
      wake();
    };
    if (chunk.length > 0) engine.write(chunk, finish);
    else engine.on('end', finish).end();
    for (;;) {
      const output: Buffer | null = engine.read();
      if (output) yield output;
      else if (engine.errored) throw engine.errored;
      else if (isDone) return;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  }

  try {
    for (;;) {
      const before = engine.bytesWritten;
      const chunk = await input.peek(mayJoin && before > LARGE_INPUT ? LARGE_INPUT : 1);
      yield* outputOf(chunk);
      const used = engine.bytesWritten - before;
      input.drop(used);
      if (chunk.length === 0 || used < chunk.length) return;
    }
  } finally {
    engine.destroy();
  }
}

/** Passes over the zeros that tapes and block devices pad with, and tells whether anything follows. */
async function skipPadding(input: ByteReader): Promise<boolean> {
  for (let chunk = await input.peek(); chunk.length > 0; chunk = await input.peek()) {
    const index = chunk.findIndex((byte) => byte !== 0);
    input.drop(index < 0 ? chunk.length : index);
    if (index >= 0) return true;
  }
  return false;
}

/** An engine stops in silence at the end of a brotli stream or at a zero after a gzip member, so another takes over. */
async function* everyMember(source: ByteSource, compression: Compression, origin: Origin): AsyncGenerator<Buffer> {
  await using input = new ByteReader(compression === 'zstd' ? zstdBlocks(source.stream()) : source.stream());
  const chunkSize = (source.size ?? Infinity) <= SMALL_CHUNK ? SMALL_CHUNK : LARGE_OUTPUT;
  const mayBePadded = compression === 'gzip' || compression === 'xz';
  try {
    do {
      source.signal.throwIfAborted();
      if (compression === 'bzip2') yield* (await import('./bzip2.ts')).decodeBzip2(input);
      else if (compression === 'xz') yield* (await import('./xz.ts')).decodeXz(input, origin);
      else yield* runEngine(ENGINES[compression]({ chunkSize }), input, compression !== 'zstd');
    } while (mayBePadded ? await skipPadding(input) : (await input.peek()).length > 0);
  } catch (error) {
    throw asDamage(source, compression, error);
  }
}

/** Once a reader has shown that it wants much, lets zlib's thread make the next chunk while it uses this one. */
async function* readingAhead(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for (let next = await chunks.next(); !next.done; ) {
      size += next.value.length;
      const ahead = size > READ_AHEAD_AFTER ? chunks.next() : undefined;
      if (ahead) await Promise.race([ahead.catch(() => {}), setImmediate()]);
      yield next.value;
      next = await (ahead ?? chunks.next());
    }
  } finally {
    await chunks.return(undefined);
  }
}

/** For a tiny file, a stream costs more than the work. Gives nothing for any other, or for one that is not plainly whole. */
export async function gunzippedAtOnce(source: ByteSource): Promise<ByteSource | undefined> {
  if (!isSeekable(source) || source.size > TINY.stored) return undefined;
  const stored = await source.read(0, source.size);
  try {
    const result = gunzipSync(stored, { info: true, maxOutputLength: TINY.unpacked });
    const { buffer, engine } = result as unknown as { buffer: Buffer; engine: Zlib };
    return engine.bytesWritten === stored.length ? memorySource(unpackedOrigin(source), buffer) : undefined;
  } catch {
    // The stream gives what lies before the damage, and then names it.
    return undefined;
  }
}

function unpackedOrigin(source: ByteSource): Origin {
  return { ...source, name: source.name.replace(COMPRESSED_NAME, '') };
}

/** The bytes with one layer of compression undone. Reading throws `CorruptObject` when it comes to damage. */
export function decompressed(source: ByteSource, compression: Compression): ByteSource {
  const origin = unpackedOrigin(source);
  const decode = (input: ByteSource): AsyncGenerator<Buffer> => everyMember(input, compression, origin);
  const fromStart = sequentialSource(origin, () => readingAhead(decode(source)));
  if (!source.cacheKey) return fromStart;
  const from = (start: number): ByteSource =>
    sequentialSource(origin, () => readingAhead(resumeDecoding(source, start, decode)));
  return { ...fromStart, stream: (start = 0, end = Infinity) => from(start).stream(0, end - start) };
}
