// What a key or folder held at a past time, from its versions.
import { hasCode, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import type { ObjectVersion, Versioning } from '../../core/s3-client.ts';
import type { ObjectHandle } from '../objects.ts';
import { compileGlob } from './glob.ts';
import type { ScanBatch } from './scan.ts';

/** The id of a version that was written while versioning was off or suspended. The next such write replaces it. */
const UNVERSIONED = 'null';
const FIRST_PAGE_OF_VERSIONS = 10;

export interface KeyHistory {
  key: string;
  latest: ObjectVersion;
  /** The version or delete marker that was the latest at the time. Absent when the key had none yet. */
  past?: ObjectVersion;
  unversioned?: ObjectVersion;
}

/** Refuses a bucket that has never kept versions, where the past would look just like the present. */
export async function checkVersioning({ s3, bucket, key, signal }: ObjectHandle): Promise<Versioning> {
  const versioning = await s3.getBucketVersioning({ bucket, signal }).catch(async (error: unknown) => {
    if (!hasCode(error, 'AccessDenied')) throw error;
    // A version id shows that versioning was once enabled, and `suspended` is the more cautious of the two states.
    const { versions } = await s3.listObjectVersions({ bucket, prefix: key, signal });
    if (versions.some(({ versionId }) => versionId !== UNVERSIONED)) return 'suspended' as const;
    const message = `The store does not say whether ${describeKey({ bucket })} keeps versions, and lists none here.`;
    throw new ToolError('AccessDenied', message, 'Ask the operator to allow s3:GetBucketVersioning.');
  });
  if (versioning !== 'off') return versioning;
  const message = `${describeKey({ bucket })} keeps no versions, so it has no past.`;
  throw new ToolError('Unsupported', message, 'Leave the time out to use what it holds now.');
}

/** The keys that start with the handle's key, a page of versions at a time. A key's versions can span pages. */
export async function* listHistories(
  { s3, bucket, key: prefix, signal }: ObjectHandle,
  time: number,
  { glob, after }: { glob?: string | undefined; after?: string | undefined } = {},
): AsyncGenerator<ScanBatch<KeyHistory>> {
  const selection = compileGlob(glob, prefix);
  let startAfter: { key: string; versionId?: string } | undefined = after === undefined ? undefined : { key: after };
  const histories: KeyHistory[] = [];
  for (let hasMore = true; hasMore; ) {
    const { versions, isTruncated } = await s3.listObjectVersions({ bucket, prefix, startAfter, signal });
    for (const version of versions) {
      const { key, lastModified, versionId } = version;
      if (key !== histories.at(-1)?.key) histories.push({ key, latest: version });
      const history = histories.at(-1)!;
      if (!history.past && lastModified.getTime() <= time) history.past = version;
      if (versionId === UNVERSIONED) history.unversioned = version;
    }
    hasMore = isTruncated;
    startAfter = versions.at(-1);
    const whole = histories.splice(0, histories.length - Number(hasMore));
    if (whole.length > 0) yield { objects: selection.filter(whole), lastKey: whole.at(-1)!.key };
  }
}

/** The version that the key held at the time. Nothing if it held none. */
export function versionAt(
  handle: ObjectHandle,
  { past, unversioned }: KeyHistory,
  time: number,
): ObjectVersion | undefined {
  if (unversioned && unversioned.lastModified.getTime() > time) {
    const message = `${describeKey(handle)} was changed since then while versioning was off, so what it held is unknown.`;
    throw new ToolError('PreconditionFailed', message, 'Choose one of its versions from s3_list_versions.');
  }
  return past?.isDeleteMarker ? undefined : past;
}

/** A key's versions and delete markers, from the newest to the first version that is wanted. None if no version is. */
export async function versionsDownTo(
  { s3, bucket, key, signal }: ObjectHandle,
  isWanted: (version: ObjectVersion) => boolean = () => true,
): Promise<ObjectVersion[]> {
  const found: ObjectVersion[] = [];
  for (;;) {
    const startAfter = found.at(-1);
    const maxKeys = startAfter ? undefined : FIRST_PAGE_OF_VERSIONS;
    const { versions, isTruncated } = await s3.listObjectVersions({ bucket, prefix: key, startAfter, maxKeys, signal });
    for (const version of versions) {
      if (version.key !== key) return [];
      found.push(version);
      if (!version.isDeleteMarker && isWanted(version)) return found;
    }
    if (!isTruncated) return [];
  }
}
