// Copies one object, which is also the first half of a move. Each step leaves a state from which the same call can go on.
import type { RunContext } from '../../core/context.ts';
import { clip, hasCode, ignoring, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import { formatSize } from '../../core/limits.ts';
import { bareEtag, findObject, isPlaceholder, wasMoved } from '../../core/objects.ts';
import type { ObjectInfo, ObjectSummary, WriteResult } from '../../core/s3-client.ts';
import type { Change } from '../../store/commit.ts';
import { hasMetadata, haveSameBytes, missingAttributes } from '../../store/comparison.ts';
import { type FetchedObject, fetchSource, routeFor, SMALL_OBJECT_SIZE } from '../../store/copy.ts';
import { addressOf, type JournalEntry, stampOf } from '../../store/journal.ts';
import {
  alreadyExists,
  checkNoGrants,
  dropsAnnotations,
  hasChanged,
  headIfExists,
  isInfo,
  isReadable,
  isSameKey,
  type ObjectHandle,
  type StoredObject,
  targetOf,
  WriteConflict,
  type WriteTarget,
} from '../../store/objects.ts';
import { sendWrite } from '../../store/writes.ts';
import { areSeparate, awaitNextSecond, mayBeSameObject, ontoItself, sharesAddress } from './identity.ts';

export interface Transfer {
  source: ObjectHandle;
  destination: ObjectHandle;
  isMove: boolean;
  overwrite: boolean;
  /** Whether a destination that already holds the same bytes counts as copied, rather than as taken. */
  resumes: boolean;
  /** Replaces the source's user metadata. */
  metadata?: Record<string, string> | undefined;
}

/** What a listing or a HEAD showed at the two ends. */
interface TransferEnds {
  seen: ObjectSummary;
  existing: ObjectSummary | undefined;
}

export interface TransferPlan extends Transfer, TransferEnds {
  target: WriteTarget;
  entry: JournalEntry;
}

export interface CopyOutcome {
  /** The source, as it was copied. It is a placeholder if an earlier move got that far. */
  info: ObjectInfo;
  written: WriteResult;
  size: number;
}

/** HEADs both ends, and refuses a destination that is the source itself. */
export async function inspectEnds({ source, destination }: Transfer): Promise<TransferEnds> {
  const isLatest = source.versionId === undefined;
  if (isLatest && (isSameKey(source, destination) || (!isReadable(destination) && sharesAddress(source, destination))))
    throw ontoItself(source);
  // HEAD one after the other: in parallel, one object that is created meanwhile could look like two.
  const seen = await source.s3.getObjectMetadata(source);
  const existing = isReadable(destination) ? await findObject(destination.s3, destination) : undefined;
  const mayBeOne =
    isLatest &&
    mayBeSameObject(source, destination) &&
    existing?.lastModified.getTime() === seen.lastModified.getTime();
  if (mayBeOne && !(await areSeparate(source, destination))) throw ontoItself(source, { byEvidence: true });
  return { seen, existing };
}

export async function planTransfer(transfer: Transfer, ends: TransferEnds, change: Change): Promise<TransferPlan> {
  const { source, destination, isMove, overwrite, resumes } = transfer;
  const { seen, existing } = ends;
  const target = targetOf(destination, existing, overwrite);
  const isTaken = existing !== undefined && !overwrite;
  if (isTaken && !resumes) throw alreadyExists(destination);
  const entry = await change.plan(isTaken ? 'adopt' : 'write', target);
  entry.expected = { size: seen.size, etag: bareEtag(seen.etag), isCopy: true };
  if (isMove) entry.movedFrom = { object: addressOf(source), before: stampOf(seen) };
  return { ...transfer, ...ends, target, entry };
}

/** A destination can stand for the copy if it has the same bytes, and for a move if deleting the source loses nothing. */
async function adopt(
  { destination, existing, isMove, metadata }: TransferPlan,
  source: StoredObject,
  scanLimit: number,
): Promise<ObjectInfo> {
  if (existing!.size !== source.info.size) throw alreadyExists(destination);
  const info = isInfo(existing!) ? existing : await headIfExists(destination);
  if (!info) throw hasChanged(destination);
  const found = { handle: { ...destination, signal: source.handle.signal }, info };
  if ((metadata && !hasMetadata(info, metadata)) || !(await haveSameBytes(source, found, scanLimit)))
    throw alreadyExists(destination);
  const missing = isMove ? await missingAttributes(source, found) : [];
  if (missing.length === 0) return info;
  throw new ToolError(
    'PreconditionFailed',
    `${describeKey(destination)} already exists with the same bytes, but without the source's ${clip(missing.join(', '), 100)}. The source was kept.`,
    'Pass overwrite: true to replace it, or delete the source if these can go.',
  );
}

/** For a small object that goes through this server anyway, its GET tells all that a HEAD would. */
async function openSource({
  source,
  seen,
  target,
  entry,
}: TransferPlan): Promise<{ info: ObjectInfo; fetched?: FetchedObject }> {
  if (isInfo(seen)) return { info: seen };
  const isFetched =
    entry.kind === 'write' && seen.size <= SMALL_OBJECT_SIZE && routeFor(source, target, seen.size) === 'server';
  // A GET takes a placeholder for a missing key.
  const fetched = isFetched ? await fetchSource(source).catch(ignoring('NoSuchKey')) : undefined;
  if (fetched) return { info: fetched.content.info, fetched };
  return { info: await source.s3.getObjectMetadata({ ...source, bucketExists: true }) };
}

/** An earlier move was stopped just before its delete. */
function copiedEarlier(
  { source, destination, existing, isMove, entry }: TransferPlan,
  placeholder: ObjectInfo,
): CopyOutcome {
  const isThisMove = isMove && (existing ? isPlaceholder(placeholder, existing.etag) : !isReadable(destination));
  if (!isThisMove) throw wasMoved(source, 'NoSuchKey');
  if (existing) Object.assign(entry, { kind: 'adopt', after: stampOf(existing), isFinal: undefined });
  return { info: placeholder, written: existing ?? { etag: '' }, size: existing?.size ?? 0 };
}

async function writeCopy(
  plan: TransferPlan,
  source: StoredObject,
  fetched: FetchedObject | undefined,
): Promise<WriteResult> {
  const { destination, target, seen, isMove, metadata, entry } = plan;
  if (isMove && !isReadable(destination) && mayBeSameObject(source.handle, destination))
    await awaitNextSecond(source.info, destination.signal);
  const usual = routeFor(source.handle, target, source.info.size);
  // A move of one object, unlike an undo, keeps its bytes inside the store, at the price of more requests and a new ETag.
  const prefersParts = isMove && plan.resumes && isInfo(seen) && isReadable(destination) && seen.size > 0;
  const isOneStore = source.handle.s3.connectionName === destination.s3.connectionName;
  const route = usual === 'server' && prefersParts && isOneStore ? 'parts' : usual;
  const isAnnotated = route === 'server' && (await source.handle.s3.hasAnnotations(source.handle));
  if (isAnnotated !== false) throw dropsAnnotations(source.handle, isAnnotated, 'a copy to another connection');
  const handle = { ...destination, signal: source.handle.signal };
  const copy = {
    kind: 'copy',
    source,
    route,
    fetched,
    attributes: metadata && { metadata },
  } as const;
  try {
    return await sendWrite({ ...target, ...copy, handle }, entry);
  } catch (error) {
    const hasAppeared = error instanceof WriteConflict && plan.overwrite && !plan.existing && isReadable(destination);
    throw hasAppeared && (await headIfExists(destination)) ? hasChanged(destination) : error;
  }
}

/** Writes the copy, or accepts a destination that has the same bytes. */
export async function copyToDestination(plan: TransferPlan, { limits, wrapUp }: RunContext): Promise<CopyOutcome> {
  const { entry } = plan;
  const { info, fetched } = await openSource(plan);
  // An upload in parts stops earlier than other work, to leave time for aborting it.
  const signal = info.size > SMALL_OBJECT_SIZE ? wrapUp : plan.source.signal;
  const source = { handle: { ...plan.source, signal }, info };
  try {
    if (isPlaceholder(info)) return copiedEarlier(plan, info);
    if (entry.movedFrom) entry.movedFrom.before = stampOf(info);
    if (plan.isMove) await checkNoGrants(source.handle, 'a move', 'copy the object and then delete it');
    if (entry.kind === 'write') return { info, written: await writeCopy(plan, source, fetched), size: info.size };
    const adopted = await adopt(plan, source, limits.maxScanSize);
    entry.after = stampOf(adopted);
    return { info, written: adopted, size: info.size };
  } catch (error) {
    if (!signal?.aborted || !hasCode(error, 'Timeout')) throw error;
    throw new ToolError(
      'Timeout',
      `The copy of ${describeKey(plan.source)} (${formatSize(info.size)}) did not finish within the call's time. The source is untouched.`,
      'Check the destination, then try again. For a large object the operator may have to raise limits.call_timeout.',
    );
  } finally {
    fetched?.content.close();
  }
}

/** What a dry run can tell beyond the plan: whether a destination that is taken would do. */
export async function previewTransfer(plan: TransferPlan, context: RunContext): Promise<number> {
  const { entry, seen } = plan;
  const needsLook = entry.kind === 'adopt' || (isInfo(seen) && isPlaceholder(seen));
  return needsLook ? (await copyToDestination(plan, context)).size : seen.size;
}
