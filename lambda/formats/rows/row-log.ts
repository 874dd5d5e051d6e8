// The hashes of every row of a table, in which rows of one file are looked up to see whether another has them too.
// They go to disk, since a table may have a hundred million rows.
import { MB } from '../../core/limits.ts';
import type { Session, TempFile } from '../../sql/session.ts';

/** A row is the number of its file, and the hashes of its first cell, its second, and all the others. */
const ROW_WORDS = 4;
const CHUNK_SIZE = MB;
const FILTER_MASK = 2 ** 20 - 1;

/** How often each file that has a row has it, by the file's number. */
export type Holders = Map<number, number>;

export class RowLog {
  fileCount = 0;
  private readonly bytes = Buffer.alloc(CHUNK_SIZE);
  private readonly words = new Int32Array(this.bytes.buffer);
  private length = 0;
  private readonly file: TempFile;
  private readonly writes: Promise<void>[] = [];

  constructor(session: Session) {
    this.file = session.createFile('the input');
  }

  add(file: number, first: number, second: number, rest: number): void {
    const { words, length } = this;
    words[length] = file;
    words[length + 1] = first;
    words[length + 2] = second;
    words[length + 3] = rest;
    this.length = (length + ROW_WORDS) % words.length;
    if (this.length > 0) return;
    this.writes.push(this.file.write(Buffer.from(this.bytes)));
    // Whoever reads the log hears of it.
    this.writes.at(-1)!.catch(() => {});
  }

  /** @param keyOf Gives nothing for a file that does not count. */
  async find(
    keys: number[],
    keyOf: (file: number, first: number, second: number, rest: number) => number | undefined,
  ): Promise<Map<number, Holders>> {
    const found = new Map(keys.map((key) => [key, new Map<number, number>()]));
    // This rules out nearly all rows faster than the map does.
    const mayBeKey = new Uint8Array(FILTER_MASK + 1);
    for (const key of keys) mayBeKey[key & FILTER_MASK] = 1;
    for await (const words of keys.length > 0 ? this.chunks() : []) {
      for (let at = 0; at < words.length; at += ROW_WORDS) {
        const file = words[at]!;
        const key = keyOf(file, words[at + 1]!, words[at + 2]!, words[at + 3]!);
        const holders = key !== undefined && mayBeKey[key & FILTER_MASK] ? found.get(key) : undefined;
        holders?.set(file, (holders.get(file) ?? 0) + 1);
      }
    }
    return found;
  }

  private async *chunks(): AsyncGenerator<Int32Array> {
    await Promise.all(this.writes);
    for (const at of this.writes.keys()) {
      const bytes = await this.file.read(at * CHUNK_SIZE, (at + 1) * CHUNK_SIZE);
      yield new Int32Array(bytes.buffer, bytes.byteOffset, this.words.length);
    }
    yield this.words.subarray(0, this.length);
  }
}
