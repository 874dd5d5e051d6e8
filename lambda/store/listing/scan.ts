import { compareKeys, prefixProblem } from '../../core/keys.ts';
import { isObject } from '../../core/objects.ts';
import type { Cancellable, GuardedS3Client, ObjectSummary } from '../../core/s3-client.ts';
import { listAhead } from './fan-out.ts';
import { compileGlob } from './glob.ts';

/** Which objects a scan yields. Times are milliseconds since the epoch. */
export interface Selection {
  bucket: string;
  prefix?: string | undefined;
  glob?: string | undefined;
  minSize?: number | undefined;
  maxSize?: number | undefined;
  /** Inclusive. */
  modifiedAfter?: number | undefined;
  /** Exclusive. */
  modifiedBefore?: number | undefined;
}

export interface ScanRequest extends Selection, Cancellable {
  startAfter?: string | undefined;
}

export interface ScanBatch<Item = ObjectSummary> {
  /** The selected objects of one range of keys. There may be none. */
  objects: Item[];
  /** The range's last key, selected or not, and never a hidden one. As `startAfter`, it continues the scan. */
  lastKey: string;
}

/** Picks the selected ones among objects under the prefix. */
export function selectorOf(selection: Selection): (objects: ObjectSummary[]) => ObjectSummary[] {
  const { minSize = 0, maxSize = Infinity, modifiedAfter = -Infinity, modifiedBefore = Infinity } = selection;
  const glob = compileGlob(selection.glob, selection.prefix);
  const fits = ({ size, lastModified }: ObjectSummary): boolean =>
    size >= minSize && size <= maxSize && +lastModified >= modifiedAfter && +lastModified < modifiedBefore;
  return (objects) => glob.filter(objects.filter(fits));
}

/**
 * The selected objects under a prefix, in key order, a range of at most 1,000 keys at a time. It throws the
 * signal's reason when that aborts, and leaving the loop cancels what is under way.
 */
export async function* scanObjects(s3: GuardedS3Client, request: ScanRequest): AsyncGenerator<ScanBatch> {
  const { bucket, prefix = '', startAfter, signal } = request;
  const select = selectorOf(request);
  const narrowed = compileGlob(request.glob, prefix).prefix;
  // A glob that names a hidden folder must match nothing, where listing that folder would be refused.
  const narrows = !prefixProblem(narrowed) && s3.allows('read', { bucket, key: narrowed });
  for await (const page of listAhead(s3, { bucket, prefix: narrows ? narrowed : prefix, startAfter, signal }))
    yield { objects: select(page.filter(isObject)), lastKey: page.at(-1)!.key };
}

/** Joins two listings in key order. Items that have the same key become one. */
export async function* joinListings<Item extends { key: string }>(
  ...sides: AsyncGenerator<ScanBatch<Item>, undefined>[]
): AsyncGenerator<ScanBatch<Item>> {
  try {
    const pages = await Promise.all(sides.map(async (side) => (await side.next()).value));
    while (pages.some(Boolean)) {
      // Both folders are known up to the lesser of the two last keys.
      const lastKey = pages.flatMap((page) => page?.lastKey ?? []).sort(compareKeys)[0]!;
      const joined = new Map<string, Item>();
      for (const { objects } of pages.filter((page) => page !== undefined)) {
        const known = objects.splice(0, objects.findLastIndex(({ key }) => compareKeys(key, lastKey) <= 0) + 1);
        for (const item of known) joined.set(item.key, { ...joined.get(item.key), ...item });
      }
      yield { objects: [...joined.values()].sort((a, b) => compareKeys(a.key, b.key)), lastKey };
      for (const [index, side] of sides.entries())
        if (pages[index]?.lastKey === lastKey) pages[index] = (await side.next()).value;
    }
  } finally {
    await Promise.allSettled(sides.map((side) => side.return(undefined)));
  }
}
