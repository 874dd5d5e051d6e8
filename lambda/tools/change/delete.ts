// What s3_delete_object does with its arguments.
import type { RunContext } from '../../core/context.ts';
import { cutoffSignal } from '../../core/deadline.ts';
import { ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { findObject } from '../../core/objects.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { type Change, startChange } from '../../store/commit.ts';
import { isUnchanged } from '../../store/comparison.ts';
import { deleteIfUnchanged, noteDelete, sendDelete } from '../../store/deletes.ts';
import { type Impact, impactOf } from '../../store/impact.ts';
import type { JournalEntry } from '../../store/journal.ts';
import { checkAllowed, denialFor, headIfExists, type ObjectHandle } from '../../store/objects.ts';
import { type ChangeFacts, ONLY_THE_MARKER, prefixOf } from './change-fields.ts';
import type { DeleteArguments } from './delete-object.ts';
import type { Changed, KeyStep } from './folder-plan.ts';
import { type ChangeTotals, SAMPLE_LENGTH } from './folder-report.ts';
import { startFolderCall, walkFolder } from './folder-walk.ts';
import { type BatchOutcome, deleteUnchanged, inBatches } from './listed-keys.ts';
import { filterOf, type KeyListing, listFolder } from './selection.ts';

const NOTHING_THERE = 'There is nothing to delete.';

type DeleteResult = ChangeFacts & { bucket: string; key: string; deleted: boolean };

interface KeyCount {
  /** Of the keys that may be deleted. */
  totals: ChangeTotals;
  impact: Impact;
  /** When the last of them was written, by the store's clock. */
  newest: number;
  /** How many of them were written after the first call's count. */
  newer: number;
  hasFailures: boolean;
}

type Deletion = ObjectSummary & { entry: JournalEntry };

/** @param isExact This very object is meant, and not whatever its key holds. */
export async function planDelete(
  handle: ObjectHandle,
  before: ObjectSummary,
  change: Change,
  isExact = false,
): Promise<KeyStep> {
  const { key, size } = before;
  checkAllowed('delete', handle);
  const entry = await change.plan('delete', { handle, before });
  const apply = (): Promise<number> =>
    deleteIfUnchanged(handle, before, entry, isExact ? change : undefined).then(() => size);
  return { key, size, entries: [entry], apply };
}

async function countKeys(
  folder: ObjectHandle,
  listing: KeyListing<ObjectSummary>,
  countedAt: number,
  change: Change,
  { wrapUp: signal, job }: RunContext,
): Promise<KeyCount> {
  const totals: ChangeTotals = { count: 0, total_size: 0, sample: [] };
  const counted = { totals, impact: impactOf([]), newest: -1, newer: 0, hasFailures: false };
  let isStarted = false;
  try {
    for await (const { objects, missing = [] } of listing(undefined, signal)) {
      isStarted = true;
      const allowed = objects.filter(({ key }) => !denialFor('delete', { ...folder, key }));
      counted.hasFailures ||= allowed.length < objects.length + missing.length;
      for (const object of allowed) {
        const { key, size, lastModified } = object;
        if (totals.count++ < SAMPLE_LENGTH) totals.sample.push(key);
        totals.total_size += size;
        if (lastModified.getTime() > countedAt) counted.newer++;
        counted.newest = Math.max(counted.newest, lastModified.getTime());
        impactOf([await change.plan('delete', { handle: { ...folder, key }, before: object })], counted.impact);
      }
    }
    return counted;
  } catch (error) {
    if (!signal.aborted || !isStarted) throw error;
    if (job) return { ...counted, impact: { ...counted.impact, isPartial: true } };
    const message = `${describeKey(folder)} is too large to count in one call: it has over ${totals.count} keys to delete. Nothing was deleted.`;
    throw new ToolError('EntityTooLarge', message, 'Delete its subfolders one by one. Or use s3_start_job.');
  }
}

/** Anyone can make a token, so every call counts. A newer key is either a counted one that was rewritten, or a new one. */
function checkCount(
  folder: ObjectHandle,
  { totals: { count }, newer }: KeyCount,
  expected: number,
  deleted: number,
): void {
  if (count - newer <= expected - deleted && expected - deleted <= count) return;
  const progress = deleted > 0 ? ` and earlier calls deleted ${deleted}` : '';
  throw new ToolError(
    'PreconditionFailed',
    `expected_count is ${expected}${progress}, but ${describeKey(folder)} has ${count} keys to delete. This call deleted nothing.`,
    'Call again without expected_count and continuation_token to see what would be deleted.',
  );
}

const writtenSince = (): ToolError =>
  new ToolError('PreconditionFailed', 'It was written after the keys were counted.', 'Count again.');

async function* noKeys(): AsyncGenerator<never> {}

/** Deletes a folder that has the expected number of keys. */
async function deleteFolder(folder: ObjectHandle, input: DeleteArguments, context: RunContext): Promise<DeleteResult> {
  const { job } = context;
  const { bucket, key, expected_count: expected } = input;
  const dryRun = expected === undefined;
  const filter = filterOf(input);
  const options = { token: input.continuation_token, scope: [bucket, key, expected, filter], dryRun, deletes: true };
  const call = startFolderCall(context, [folder], options);
  const { change, stopDeleting } = call;
  const earlier = call.from?.counted;
  const listing = listFolder(folder, filter);
  // A job counts by a dry run over all its ranges, before it deletes in any.
  const counts = job ? job.isTrial && !dryRun : !(earlier && dryRun);
  const counted = counts ? await countKeys(folder, listing, earlier?.newest ?? Infinity, change, context) : undefined;
  const newest = (earlier ?? counted ?? job)?.newest ?? -1;
  let deleted = earlier?.deleted ?? 0;
  if (counted && !dryRun) {
    if (!counted.impact.isPartial) checkCount(folder, counted, expected, deleted);
    await change.authorize(counted.impact);
  }

  async function markSent({ entry, etag }: Deletion): Promise<string> {
    entry.isSent = true;
    return etag;
  }

  async function finish(deletion: Deletion, outcome: BatchOutcome | undefined): Promise<Changed> {
    if (outcome === 'changed') throw writtenSince();
    if (outcome === undefined) stopDeleting.throwIfAborted();
    const one = { ...folder, key: deletion.key };
    const found = outcome === 'deleted' ? undefined : await headIfExists(one);
    if (found) {
      deletion.entry.isSent = false;
      if (!isUnchanged(deletion, found)) throw writtenSince();
      stopDeleting.throwIfAborted();
      await noteDelete(deletion.entry, sendDelete(one, found.etag || undefined));
    }
    deleted++;
    return found || outcome ? deletion.size : undefined;
  }

  const deleteInBatch = inBatches((batch) => deleteUnchanged(folder, batch, stopDeleting, markSent), finish, context);

  async function plan(object: ObjectSummary): Promise<KeyStep | undefined> {
    const step = await planDelete({ ...folder, key: object.key }, object, change);
    if (dryRun && job) job.newest = Math.max(job.newest ?? -1, object.lastModified.getTime());
    if (dryRun) return job && step;
    if (object.lastModified.getTime() > newest) throw writtenSince();
    // Nothing is fetched, so the size does not limit how many keys go at once.
    return { ...step, size: 0, apply: async () => deleteInBatch({ ...object, entry: step.entries[0]! }) };
  }

  // A dry run's first page has the whole count. Later pages only go on with the keys that would fail.
  const preview = dryRun ? counted : undefined;
  const total = preview?.totals.count;
  const hint = total ? `Nothing was deleted. To delete, pass expected_count: ${total}.` : preview && NOTHING_THERE;
  return walkFolder(
    {
      ...call,
      tokenAt: (next) => call.tokenAt({ ...next, counted: { newest, deleted } }),
      listing: preview && !preview.hasFailures ? noKeys : listing,
      plan,
      totals: preview?.totals,
      impact: preview?.impact,
      skipsDoneKeys: !dryRun,
      fields: ({ count }) => ({ bucket, key, deleted: !dryRun && count > 0, dry_run: dryRun, hint }),
    },
    context,
  );
}

export async function runDelete(input: DeleteArguments, context: RunContext): Promise<DeleteResult> {
  const { bucket, key, if_match } = input;
  const handle = { s3: context.s3, bucket, key, signal: cutoffSignal(context) };
  if (input.recursive) return deleteFolder({ ...handle, key: prefixOf(key) }, input, context);
  const hint = key.endsWith('/') ? ONLY_THE_MARKER : undefined;
  const before = await findObject(context.s3, { bucket, key, ifMatch: if_match });
  if (!before) return { bucket, key, deleted: false, hint };

  const change = startChange(context, [handle]);
  const entry = await change.plan('delete', { handle, before });
  // Without if_match the key is to go whatever it holds, but where it costs nothing, the record is kept exact.
  const ifMatch = handle.s3.capabilities.conditionalDelete ? before.etag : undefined;
  await change.record([entry], () =>
    if_match === undefined
      ? noteDelete(entry, sendDelete(handle, ifMatch))
      : deleteIfUnchanged(handle, before, entry, change),
  );
  return { bucket, key, deleted: true, hint, ...change.receipt() };
}
