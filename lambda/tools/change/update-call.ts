// What s3_update_object does with its arguments.
import type { RunContext } from '../../core/context.ts';
import { cutoffSignal } from '../../core/deadline.ts';
import { hasCode, ignoring, ToolError } from '../../core/errors.ts';
import type { ObjectInfo, ObjectSummary } from '../../core/s3-client.ts';
import { joinHints, startChange } from '../../store/commit.ts';
import { impactOf } from '../../store/impact.ts';
import { checkAllowed, type ObjectHandle } from '../../store/objects.ts';
import { updateFor } from './attribute-changes.ts';
import { type ChangeFacts, ONLY_THE_MARKER, prefixOf } from './change-fields.ts';
import type { KeyStep } from './folder-plan.ts';
import { startFolderCall, walkFolder } from './folder-walk.ts';
import { filterOf, listFolder } from './selection.ts';
import type { UpdateArguments } from './update-object.ts';
import { applyUpdate, planUpdate, type Update } from './update.ts';

const RESTORING = 'A restore takes minutes to hours. s3_get_object_metadata shows when it is done.';

function hintFor(info: ObjectInfo, isChanged: boolean, { restoreDays }: Update): string | undefined {
  if (info.key.endsWith('/')) return ONLY_THE_MARKER;
  if (info.archive?.state === 'restoring') return RESTORING;
  if (restoreDays !== undefined && !info.archive) return 'The object is not archived, so it needs no restore.';
  return isChanged ? undefined : 'The object is already so. Nothing was written.';
}

export async function updateOne(
  handle: ObjectHandle,
  update: Update,
  dryRun: boolean,
  context: RunContext,
): Promise<ChangeFacts> {
  const change = startChange(context, [handle]);
  const plan = await planUpdate(handle, update, change, dryRun).catch((error: unknown) => {
    if (!hasCode(error, 'NoSuchKey') || !handle.key.endsWith('/')) throw error;
    throw new ToolError(error.code, error.message, 'For a folder, pass recursive: true.');
  });
  const entries = plan.entry ? [plan.entry] : [];
  const info =
    plan.entry && !dryRun ? await change.record(entries, () => applyUpdate(plan, context.wrapUp)) : plan.info;
  const preview = dryRun ? await change.preview(impactOf(entries)) : undefined;
  return {
    count: entries.length,
    size: info.size,
    etag: info.etag,
    last_modified: info.lastModified.toISOString(),
    version_id: info.versionId,
    dry_run: dryRun,
    hint: joinHints(hintFor(info, entries.length > 0, update), preview?.hint),
    ...change.receipt(),
  };
}

export async function runUpdate(
  input: UpdateArguments & { connection?: string | undefined },
  context: RunContext,
): Promise<ChangeFacts & { bucket: string; key: string }> {
  const { connection, bucket, key, recursive, dry_run: dryRun = false, continuation_token, ...rest } = input;
  const { glob, keys, modified_after, modified_before, ...changes } = rest;
  const update = updateFor(changes);
  const handle = { s3: context.s3, bucket, key, signal: cutoffSignal(context) };
  if (!recursive) return { bucket, key, ...(await updateOne(handle, update, dryRun, context)) };

  const folder = { ...handle, key: prefixOf(key) };
  const filter = filterOf(input);
  const options = { token: continuation_token, scope: [bucket, key, filter, changes], dryRun };
  const call = startFolderCall(context, [folder], options);
  let hint: string | undefined;

  function sizeOf(info: ObjectInfo): number {
    if (info.archive?.state === 'restoring') hint = RESTORING;
    return info.size;
  }

  async function plan(object: ObjectSummary): Promise<KeyStep | undefined> {
    const one = { ...handle, key: object.key, bucketExists: true };
    checkAllowed('write', one);
    // A key may have been deleted since it was listed.
    const planned = await planUpdate(one, update, call.change, dryRun).catch(ignoring('NoSuchKey'));
    if (!planned) return undefined;
    const size = sizeOf(planned.info);
    return (
      planned.entry && {
        size,
        entries: [planned.entry],
        apply: () => applyUpdate(planned, context.wrapUp).then(sizeOf, ignoring('NoSuchKey')),
      }
    );
  }

  const fields = (): ChangeFacts & { bucket: string; key: string } => ({ bucket, key, dry_run: dryRun, hint });
  return walkFolder({ ...call, listing: listFolder(folder, filter), plan, fields, skipsDoneKeys: !dryRun }, context);
}
