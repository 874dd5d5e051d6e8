// Changes one object's headers, metadata, tags or storage class, or thaws it. Its bytes stay as they are.
import { isDeepStrictEqual } from 'node:util';
import { hasCode, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { isPlaceholder, wasMoved } from '../../core/objects.ts';
import type { ContentHeaders, ObjectInfo } from '../../core/s3-client.ts';
import type { Change } from '../../store/commit.ts';
import { hasMetadata, isUnchanged, type Tags } from '../../store/comparison.ts';
import { SMALL_OBJECT_SIZE } from '../../store/copy.ts';
import { type JournalEntry, stampOf, type UpdatableAttributes } from '../../store/journal.ts';
import { checkNoGrants, hasChanged, type ObjectHandle, replacing, WriteConflict } from '../../store/objects.ts';
import { sendWrite } from '../../store/writes.ts';

const MAX_ATTEMPTS = 6;
const DAY_MS = 86_400_000;

export interface Update {
  /** What the object should have, given what it has. `tags` is passed with `readsTags`. */
  wanted(info: ObjectInfo, tags: Tags | undefined): UpdatableAttributes;
  readsTags?: boolean;
  restoreDays?: number | undefined;
  /** Fail if the object is written after the plan, where otherwise the change is made to the new object. */
  isStrict?: boolean;
}

/** What an object has, and what it lacks. */
interface Difference {
  info: ObjectInfo;
  attributes: { before: UpdatableAttributes; after: UpdatableAttributes };
  needsRewrite: boolean;
  needsTags: boolean;
  needsRestore: boolean;
}

interface UpdatePlan {
  handle: ObjectHandle;
  update: Update;
  info: ObjectInfo;
  /** Absent when the object needs no change. */
  entry: JournalEntry | undefined;
}

/** Whether the headers, metadata and storage class are exactly these. */
export function hasAttributes(
  info: ObjectInfo,
  { headers = {}, metadata, storageClass }: UpdatableAttributes,
): boolean {
  const names = Object.keys({ ...info.headers, ...headers }) as (keyof ContentHeaders)[];
  return (
    names.every((name) => info.headers[name] === headers[name]) &&
    hasMetadata(info, metadata) &&
    storageClass === info.storageClass
  );
}

/** A second restore sets a new end, which could be an earlier one. */
function lacksRestore({ archive }: ObjectInfo, days: number | undefined): boolean {
  if (days === undefined || !archive || archive.state === 'restoring') return false;
  return archive.state === 'archived' || (archive.expiresAt?.getTime() ?? 0) < Date.now() + (days - 1) * DAY_MS;
}

async function inspect(handle: ObjectHandle, update: Update): Promise<Difference> {
  const info = await handle.s3.getObjectMetadata(handle);
  if (isPlaceholder(info)) throw wasMoved(handle, 'NoSuchKey');
  const tags = update.readsTags ? await handle.s3.getObjectTags(handle) : undefined;
  const after = update.wanted(info, tags);
  return {
    info,
    attributes: {
      before: { headers: info.headers, metadata: info.metadata, storageClass: info.storageClass, tags },
      after,
    },
    needsRewrite: !hasAttributes(info, after),
    needsTags: !isDeepStrictEqual(tags, after.tags),
    needsRestore: lacksRestore(info, update.restoreDays),
  };
}

function checkNotArchived(handle: ObjectHandle, { archive }: ObjectInfo): void {
  if (!archive || archive.state === 'restored') return;
  const isRestoring = archive.state === 'restoring';
  throw new ToolError(
    'Archived',
    `${describeKey(handle)} ${isRestoring ? 'is being restored from an archive' : 'is archived'}, and its headers, metadata and storage class can change only once it is restored.`,
    isRestoring
      ? 'Repeat the call in a few hours.'
      : 'Pass restore_days first, and repeat this call when the restore is done.',
  );
}

export async function planUpdate(
  handle: ObjectHandle,
  update: Update,
  change: Change,
  dryRun: boolean,
): Promise<UpdatePlan> {
  const { info, attributes, needsRewrite, needsTags, needsRestore } = await inspect(handle, update);
  if (needsRewrite && (dryRun || !needsRestore)) checkNotArchived(handle, info);
  if (needsRewrite) await checkNoGrants(handle, 'this update', 'copy the object to another key and back');
  const isNeeded = needsRewrite || needsTags || needsRestore;
  const entry = isNeeded ? { ...(await change.plan('update', replacing({ handle, info }))), attributes } : undefined;
  return { handle, update, info, entry };
}

/** Copies the object onto itself. The ETag in the condition is what keeps the bytes of a writer who comes first. */
async function rewrite(
  { handle, update, entry }: UpdatePlan,
  { info, attributes }: Difference,
  isSecondTry: boolean,
  wrapUp: AbortSignal,
): Promise<void> {
  const { headers, metadata, storageClass } = attributes.after;
  const source = { handle: { ...handle, signal: info.size > SMALL_OBJECT_SIZE ? wrapUp : handle.signal }, info };
  await sendWrite(
    {
      ...replacing(source),
      kind: 'copy',
      source,
      // The adapter writes the very metadata that it read back in its stored spelling.
      attributes: { headers, metadata: hasMetadata(info, metadata) ? info.metadata : metadata, storageClass },
      // SeaweedFS ignores new headers in a plain copy onto the same key, so a second try makes a new object.
      route: isSecondTry ? 'parts' : 'plain',
      // Reading the tags took a round trip, and the condition misses a write that changed only metadata.
      isUnchecked: !update.readsTags,
    },
    entry,
  );
}

/** A change of tags takes no condition. A version id keeps it off a newer object; without one, only a check can tell. */
async function retag(handle: ObjectHandle, info: ObjectInfo, tags: Tags, onWritten: () => void): Promise<boolean> {
  const versionId = info.versionId === 'null' ? undefined : info.versionId;
  await handle.s3.putObjectTags({ ...handle, versionId, tags });
  onWritten();
  if (isUnchanged(info, await handle.s3.getObjectMetadata(handle))) return true;
  if (versionId !== undefined) return false;
  throw new ToolError(
    'PreconditionFailed',
    `${describeKey(handle)} was replaced while its tags were being set. The new content is intact, but tags that came with it may have been replaced.`,
    'Check its tags with s3_get_object_metadata.',
  );
}

async function thaw(handle: ObjectHandle, info: ObjectInfo, days: number | undefined): Promise<ObjectInfo> {
  await handle.s3.restoreObject({ ...handle, days: info.storageClass === 'INTELLIGENT_TIERING' ? undefined : days });
  return info.archive?.state === 'archived' ? { ...info, archive: { state: 'restoring' } } : info;
}

/**
 * Each round looks at the object and makes the next change that it lacks, so a racing write is built on, not undone.
 * Gives the object as it is then. No write is started once `wrapUp` aborts, and a copy in parts is given up.
 */
export async function applyUpdate(plan: UpdatePlan, wrapUp: AbortSignal): Promise<ObjectInfo> {
  const { handle, update } = plan;
  const entry = plan.entry!;
  let rewrites = 0;
  /** Set once all that was asked for is written, and only the look that confirms it is left. */
  let unconfirmed: ObjectInfo | undefined;
  try {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const difference = await inspect(handle, update);
      const { attributes, needsRewrite, needsTags, needsRestore } = difference;
      unconfirmed = undefined;
      if (!entry.isSent && update.isStrict && !isUnchanged(plan.info, difference.info)) throw hasChanged(handle);
      if (!entry.isSent) Object.assign(entry, { before: stampOf(difference.info), attributes });
      if (needsRewrite || needsTags || needsRestore) wrapUp.throwIfAborted();
      const info = needsRestore ? await thaw(handle, difference.info, update.restoreDays) : difference.info;

      if (needsRewrite) {
        checkNotArchived(handle, info);
        if (rewrites === 2) {
          const message = `The store accepted the change to ${describeKey(handle)} twice, but does not show all of it.`;
          throw new ToolError('Unsupported', message, 'See what it kept with s3_get_object_metadata.');
        }
        try {
          await rewrite(plan, difference, rewrites > 0, wrapUp);
          rewrites++;
          if (!needsTags) unconfirmed = info;
        } catch (error) {
          if (!(error instanceof WriteConflict)) throw error;
        }
        continue;
      }
      entry.after = stampOf(info);
      entry.isSent ||= needsTags;
      if (!needsTags || (await retag(handle, info, attributes.after.tags!, () => (unconfirmed = info)))) return info;
    }
  } catch (error) {
    // The next call would find nothing to do, and so could not count this key.
    if (unconfirmed && hasCode(error, 'Timeout') && wrapUp.aborted) return unconfirmed;
    if (rewrites === 0 || !(error instanceof ToolError) || error.code === 'Timeout') throw error;
    throw new ToolError(error.code, `The object was updated in part. ${error.message}`, error.hint, {
      cause: error.cause,
    });
  }
  const message = `${describeKey(handle)} kept changing during ${MAX_ATTEMPTS} attempts, so the update was not finished.`;
  throw new ToolError('PreconditionFailed', message, 'Try again when its other writers are done.');
}
