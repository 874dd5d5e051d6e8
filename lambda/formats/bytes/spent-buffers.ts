// Node's sockets and zlib make a new Buffer for every chunk, and V8 lets about 64 MB of spent ones pile up before it
// collects the whole heap. Collecting the young generation every few megabytes lowers the benchmark's peak while
// searching 1 GB by a fifth, from 156 MB.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { lazy } from '../../core/lazy.ts';
import { MB } from '../../core/limits.ts';

const COLLECT_EVERY = 2 * MB;

/** The flag only decides whether new contexts get `gc`, so it is put back at once. */
const collector = lazy((): NodeJS.GCFunction | undefined => {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('globalThis.gc');
  setFlagsFromString('--no-expose-gc');
  return collect;
});

/** Passes a stream on, and frees the chunks that its reader has finished with. A short stream is left alone. */
export async function* freeingSpent(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    yield chunk;
    size += chunk.length;
    if (size < COLLECT_EVERY) continue;
    size = 0;
    collector()?.({ type: 'minor' });
  }
}
