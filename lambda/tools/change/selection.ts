// Which keys of a folder a call works on.
import { mapAll } from '../../core/concurrency.ts';
import { compareKeys } from '../../core/keys.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { type ScanBatch, scanObjects, type Selection, selectorOf } from '../../store/listing/scan.ts';
import { denialFor, headIfExists, type ObjectHandle } from '../../store/objects.ts';
import { timeFilter } from '../scan-fields.ts';
import type { FilterArguments } from './change-fields.ts';
import { KEYS_AT_ONCE } from './folder-plan.ts';
import { listKeys } from './listed-keys.ts';

export interface KeyFilter extends Pick<Selection, 'glob' | 'modifiedAfter' | 'modifiedBefore'> {
  /** Names after the folder, sorted. */
  names?: string[] | undefined;
}

export interface FolderPage<Item> extends ScanBatch<Item> {
  /** Keys that the caller named, and that hold no object. */
  missing?: string[];
}

/** Lists the keys after a position. */
export type KeyListing<Item> = (after: string | undefined, signal: AbortSignal) => AsyncIterable<FolderPage<Item>>;

export function filterOf(input: FilterArguments): KeyFilter {
  return { glob: input.glob, ...timeFilter(input), names: input.keys && [...new Set(input.keys)].sort(compareKeys) };
}

async function* listNamed(
  folder: ObjectHandle,
  filter: KeyFilter,
  after = '',
): AsyncGenerator<FolderPage<ObjectSummary>> {
  const keys = filter.names!.map((name) => folder.key + name).filter((key) => compareKeys(key, after) > 0);
  if (keys.length === 0) return;
  // A hidden key is as missing as one that does not exist.
  const visible = keys.filter((key) => !denialFor('read', { ...folder, key }));
  const listed = await listKeys(folder, visible);
  const found = await mapAll(visible, KEYS_AT_ONCE, async (key) =>
    listed.has(key) ? listed.get(key) : headIfExists({ ...folder, key }),
  );
  const existing = found.filter((object) => object !== undefined);
  const present = new Set(existing.map(({ key }) => key));
  const objects = selectorOf({ ...filter, bucket: folder.bucket, prefix: folder.key })(existing);
  yield { objects, lastKey: keys.at(-1)!, missing: keys.filter((key) => !present.has(key)) };
}

export function listFolder(folder: ObjectHandle, filter: KeyFilter): KeyListing<ObjectSummary> {
  const { s3, bucket, key: prefix } = folder;
  return (startAfter, signal) =>
    filter.names
      ? listNamed({ ...folder, signal }, filter, startAfter)
      : scanObjects(s3, { ...filter, bucket, prefix, startAfter, signal });
}
