// Copies, syncs or moves a folder. Listings and batch deletes take the place of requests for single keys where they can.
import type { RunContext } from '../../core/context.ts';
import { hasCode, ignoring, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { bareEtag } from '../../core/objects.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { compileGlob } from '../../store/listing/glob.ts';
import { type KeyHistory, listHistories } from '../../store/listing/history.ts';
import { joinListings } from '../../store/listing/scan.ts';
import { parseTime } from '../../store/listing/times.ts';
import { checkAllowed, denialFor, headIfExists, isReadable, isSameKey } from '../../store/objects.ts';
import { hasFilter } from './change-fields.ts';
import { planDelete } from './delete.ts';
import type { Changed, KeyStep, Remainder } from './folder-plan.ts';
import type { ChangeTotals, KeyOutcome } from './folder-report.ts';
import { BYTES_THROUGH_SERVER, type FolderCall, startFolderCall, walkFolder } from './folder-walk.ts';
import { checkFoldersApart, mayBeSameObject } from './identity.ts';
import { listKeys } from './listed-keys.ts';
import { finishingInBatches, finishMove, secureDestination } from './move.ts';
import { openPast, type Past, transferFromPast } from './past.ts';
import { filterOf, type FolderPage, type KeyFilter, type KeyListing, listFolder } from './selection.ts';
import type { TransferArguments, TransferResult } from './transfer-tools.ts';
import {
  copyToDestination,
  inspectEnds,
  planTransfer,
  previewTransfer,
  type Transfer,
  type TransferPlan,
} from './transfer.ts';

/** S3 lists times in whole seconds, so a listing may not show a second write to an object this young. */
const YOUNG_MS = 5000;

type SourceKey = ObjectSummary | KeyHistory;

/** One name in both folders, under the source's key. */
interface TransferItem {
  key: string;
  seen?: SourceKey;
  existing?: ObjectSummary | undefined;
  /** A listing has shown what the destination holds. */
  isListed: boolean;
}

function transferOf(transfer: Transfer, key: string): Transfer {
  const { source, destination } = transfer;
  return {
    ...transfer,
    source: { ...source, key },
    destination: { ...destination, key: destination.key + key.slice(source.key.length) },
  };
}

function listSource({ source }: Transfer, filter: KeyFilter, past: Past | undefined): KeyListing<SourceKey> {
  if (!past) return listFolder(source, filter);
  return async function* (after, signal) {
    const named = filter.names && new Set(filter.names.map((name) => source.key + name));
    const histories = listHistories({ ...source, signal }, past.time, { glob: filter.glob, after });
    for await (const { objects, lastKey } of histories)
      yield { objects: objects.filter(({ key }) => named?.has(key) ?? true), lastKey };
  };
}

/** Adds what a listing of just their destinations shows to the source's keys. */
function withDestinations(
  transfer: Transfer,
  listing: KeyListing<SourceKey>,
  leftOut: string | undefined,
): KeyListing<TransferItem> {
  return async function* (after, signal) {
    for await (const page of listing(after, signal)) {
      const objects = page.objects.filter(({ key }) => leftOut === undefined || !key.startsWith(leftOut));
      const handles = objects.map(({ key }) => transferOf(transfer, key).destination);
      const keys = handles
        .filter((handle) => !denialFor('read', handle) && !denialFor('write', handle))
        .map(({ key }) => key);
      const found = await listKeys({ ...transfer.destination, signal }, keys);
      const items = objects.map((seen, index) => {
        const { key } = handles[index]!;
        return { key: seen.key, seen, existing: found.get(key), isListed: found.has(key) };
      });
      yield { ...page, objects: items };
    }
  };
}

/** Joins the source's keys with all of the destination's that the filter selects. */
function withExtras(transfer: Transfer, sources: KeyListing<SourceKey>, filter: KeyFilter): KeyListing<TransferItem> {
  const { source, destination } = transfer;
  const inSource = (key: string): string => source.key + key.slice(destination.key.length);
  // A key that the glob leaves out of the source must not look as if the source lacked it.
  const glob = compileGlob(filter.glob, source.key);
  type Pages = AsyncGenerator<FolderPage<TransferItem>, undefined>;

  async function* seenIn(pages: ReturnType<typeof sources>): Pages {
    for await (const { objects, lastKey } of pages)
      yield { objects: objects.map((seen) => ({ key: seen.key, seen, isListed: true })), lastKey };
  }

  async function* existingIn(pages: AsyncIterable<FolderPage<ObjectSummary>>): Pages {
    for await (const { objects, lastKey } of pages) {
      const items = objects.map((existing) => ({ key: inSource(existing.key), existing, isListed: true }));
      yield { objects: glob.filter(items), lastKey: inSource(lastKey) };
    }
  }

  return (after, signal) => {
    const extras = listFolder(destination, filter)(after && transferOf(transfer, after).destination.key, signal);
    return joinListings(seenIn(sources(after, signal)), existingIn(extras));
  };
}

/** A mistyped source would otherwise empty the destination. */
async function checkSourceExists({ source }: Transfer, past: Past | undefined): Promise<void> {
  const request = { bucket: source.bucket, prefix: source.key, maxKeys: 1, signal: source.signal };
  const found = past
    ? (await source.s3.listObjectVersions(request)).versions
    : (await source.s3.listObjects(request)).entries;
  if (found.length > 0) return;
  const message = `${describeKey(source)} has no keys, so delete_extra would delete the whole destination. Nothing was changed.`;
  throw new ToolError('NoSuchKey', message, 'Check source_key. To empty a folder, use s3_delete_object.');
}

type KeyPlanner = (one: Transfer, item: TransferItem) => Promise<KeyStep | undefined>;

function keyPlanner(folders: Transfer, call: FolderCall, context: RunContext): KeyPlanner {
  const finishInBatch = finishingInBatches(folders, call, context);

  /** A move goes on to a batch, unless only requests for this key can tell that its source is unchanged. */
  async function apply(plan: TransferPlan): Promise<Changed | Remainder> {
    const { source, destination, seen } = plan;
    const isYoung = seen.lastModified.getMilliseconds() === 0 && Date.now() - seen.lastModified.getTime() < YOUNG_MS;
    const first = await copyToDestination(plan, context).catch(async (error: unknown) => {
      // Deleted since it was listed.
      if (hasCode(error, 'NoSuchKey') && !(await headIfExists(source))) return undefined;
      throw error;
    });
    if (!first || !plan.isMove) return first?.size;
    const move = { key: source.key, plan, copied: await secureDestination({ plan, copied: first }) };
    const isAsListed = !isYoung && bareEtag(first.info.etag) === bareEtag(seen.etag) && first.size === seen.size;
    if (isAsListed && isReadable(destination) && !mayBeSameObject(source, destination)) return finishInBatch(move);
    await finishMove(move, call.change, call.stopDeleting);
    return first.size;
  }

  return async (one, { seen, existing, isListed }) => {
    const { source, destination } = one;
    // The marker of a folder that goes to the top of a bucket has no name there.
    if (destination.key === '') return undefined;
    if (one.isMove) checkAllowed('delete', source);
    checkAllowed('write', destination, 'its destination');
    const isKnown = (isListed || !isReadable(destination)) && !mayBeSameObject(source, destination);
    const ends = isKnown && 'etag' in seen! ? { seen, existing } : await inspectEnds(one).catch(ignoring('NoSuchKey'));
    if (!ends) return undefined;
    const plan = await planTransfer(one, ends, call.change);
    return {
      size: ends.seen.size,
      // A copy that finds its bytes in place changes nothing.
      entries: plan.entry.kind === 'adopt' && !one.isMove ? [] : [plan.entry],
      apply: () => apply(plan),
      preview: () => previewTransfer(plan, context),
    };
  };
}

/** @param fields The rest of the result. */
export async function transferFolder(
  transfer: Transfer,
  input: TransferArguments,
  fields: TransferResult,
  context: RunContext,
): Promise<TransferResult> {
  const { source, destination, isMove, overwrite, metadata } = transfer;
  const { dry_run: dryRun = false, delete_extra: deletesExtra = false } = input;
  const filter = filterOf(input);
  const ends = [source, destination].map(({ s3, bucket, key }) => [s3.connectionName, bucket, key]);
  const asOf = input.source_as_of === undefined ? undefined : parseTime(input.source_as_of);
  const scope = [ends, overwrite, metadata, filter, asOf, deletesExtra];
  const options = { token: input.continuation_token, scope, dryRun, deletes: isMove && !dryRun };
  const call = startFolderCall(context, isMove ? [source, destination] : [destination], options);
  const isRollback = asOf !== undefined && isSameKey(source, destination);
  // Also with a token, which anyone can make.
  const leftOut = isRollback
    ? undefined
    : await checkFoldersApart(source, destination, hasFilter(input) && !deletesExtra);
  const past = asOf === undefined ? undefined : await openPast(source, asOf, context);
  if (deletesExtra) await checkSourceExists(transfer, past);

  const planKey = keyPlanner(transfer, call, context);
  const newer = new Set<string>();
  const extra = new Set<string>();
  async function plan(item: TransferItem): Promise<KeyStep | undefined> {
    const { key, seen, existing } = item;
    const named = transferOf(transfer, key);
    const one = seen && 'latest' in seen ? await transferFromPast(named, seen, past!) : seen ? named : 'absent';
    if (typeof one === 'object') return planKey(one, item);
    if (one === 'same') return undefined;
    // A source that is hidden is not known to be lacking.
    if (deletesExtra && existing && isReadable(named.source)) {
      extra.add(key);
      return planDelete(named.destination, existing, call.change);
    }
    if (seen && 'latest' in seen && !seen.latest.isDeleteMarker) newer.add(key);
    return undefined;
  }

  function fieldsFor(_: ChangeTotals, covered: KeyOutcome[]): TransferResult {
    const isBlocked =
      isRollback && !overwrite && covered.some(({ failure }) => failure?.error === 'PreconditionFailed');
    return {
      ...fields,
      dry_run: dryRun,
      hint: isBlocked ? 'To roll back the keys that were changed since, pass overwrite: true.' : fields.hint,
      newer_count: past && covered.filter(({ position }) => newer.has(position)).length,
      deleted_count: deletesExtra
        ? covered.filter(({ position, size }) => size !== undefined && extra.has(position)).length
        : undefined,
    };
  }

  const sources = listSource(transfer, filter, past);
  return walkFolder(
    {
      ...call,
      listing: deletesExtra ? withExtras(transfer, sources, filter) : withDestinations(transfer, sources, leftOut),
      plan,
      risk: { removesKeys: isMove || overwrite || deletesExtra, mayBeFinal: overwrite || deletesExtra },
      bytesAtOnce: source.s3.connectionName === destination.s3.connectionName ? undefined : BYTES_THROUGH_SERVER,
      skipsDoneKeys: (isMove || isRollback) && !dryRun,
      fields: fieldsFor,
    },
    context,
  );
}
