// What s3_copy_object and s3_move_object do with their arguments.
import type { RunContext } from '../../core/context.ts';
import { cutoffSignal } from '../../core/deadline.ts';
import { hasCode, quote, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import type { WriteResult } from '../../core/s3-client.ts';
import { joinHints, startChange } from '../../store/commit.ts';
import { impactOf } from '../../store/impact.ts';
import { parseTime } from '../../store/listing/times.ts';
import { alreadyExists, headIfExists, isReadable, isSameKey, type ObjectHandle } from '../../store/objects.ts';
import { type ChangeFacts, ONLY_THE_MARKER, prefixOf } from './change-fields.ts';
import { transferFolder } from './folder-transfer.ts';
import { applyTransfer } from './move.ts';
import { oneFromPast } from './past.ts';
import type { TransferArguments, TransferResult } from './transfer-tools.ts';
import { inspectEnds, planTransfer, previewTransfer, type Transfer } from './transfer.ts';
import { updateOne } from './update-call.ts';

const ALREADY_COPIED = 'The destination already had the same bytes, and keeps its own headers and tags.';
const REPLACES = 'The destination had an object, which this replaces.';
const ALREADY_ROLLED_BACK = 'The object is already as it was then. Nothing was written.';
const UNCHECKED = 'You may not read the destination, so a dry run cannot tell whether it is taken.';

/** Adds a hint for a missing source, such as that an earlier call may have moved it. */
async function explainMissing(error: unknown, { source, destination, isMove }: Transfer): Promise<unknown> {
  if (!hasCode(error, 'NoSuchKey')) return error;
  if (source.versionId !== undefined)
    return new ToolError(error.code, error.message, 'Take one from s3_list_versions that is not a delete marker.');
  if (source.key.endsWith('/')) return new ToolError(error.code, error.message, 'For a folder, pass recursive: true.');
  if (!isMove || !isReadable(destination) || !(await headIfExists(destination))) return error;
  const hint = `${describeKey(destination)} exists, so an earlier call may have finished this move.`;
  return new ToolError(error.code, error.message, hint);
}

/** A copy onto its own key can only give the object other metadata. */
async function replaceMetadata(
  { source, metadata, overwrite }: Transfer,
  dryRun: boolean,
  context: RunContext,
): Promise<ChangeFacts> {
  if (!metadata) {
    const hint =
      'Choose another destination, or pass metadata to replace it, or source_version_id to restore a version.';
    throw new ToolError('InvalidArgument', `Copying ${describeKey(source)} onto itself would change nothing.`, hint);
  }
  if (!overwrite) throw alreadyExists(source);
  const { count, dry_run, ...facts } = await updateOne(
    source,
    { wanted: ({ headers, storageClass }) => ({ headers, storageClass, metadata }) },
    dryRun,
    context,
  );
  return { ...facts, dry_run: dry_run || undefined };
}

/** An upload's answer has no Last-Modified. HEAD for it, or else use the current time. */
async function timeOf(written: WriteResult, destination: ObjectHandle): Promise<string> {
  const seen =
    written.lastModified || !isReadable(destination) ? written : await headIfExists(destination).catch(() => undefined);
  return ((seen?.etag === written.etag ? seen.lastModified : undefined) ?? new Date()).toISOString();
}

async function transferOne(
  given: Transfer,
  { source_as_of: asOf, dry_run: dryRun = false }: TransferArguments,
  context: RunContext,
): Promise<ChangeFacts> {
  const { source, destination, isMove } = given;
  // S3 would store the bytes under the folder's own name, where no one would look for them.
  if (destination.key.endsWith('/') && !source.key.endsWith('/')) {
    const hint = `Give the whole key, such as ${quote(prefixOf(destination.key) + source.key.split('/').at(-1))}.`;
    throw new ToolError('InvalidArgument', 'dest_key is a folder, but source_key is one object.', hint);
  }
  const transfer = asOf === undefined ? given : await oneFromPast(given, parseTime(asOf), context);
  if (transfer === 'same') return { count: 0, dry_run: dryRun, hint: ALREADY_ROLLED_BACK };
  if (!isMove && transfer.source.versionId === undefined && isSameKey(source, destination))
    return replaceMetadata(transfer, dryRun, context);

  const change = startChange(context, isMove ? [source, destination] : [destination]);
  const ends = await inspectEnds(transfer).catch(async (error: unknown) => {
    throw await explainMissing(error, given);
  });
  const plan = await planTransfer(transfer, ends, change);
  const found = plan.entry.kind === 'adopt' ? ALREADY_COPIED : plan.existing && REPLACES;
  const hint = source.key.endsWith('/') ? ONLY_THE_MARKER : found;
  if (dryRun) {
    const size = await previewTransfer(plan, context);
    const preview = await change.preview(impactOf([plan.entry]));
    return { size, dry_run: true, ...preview, hint: joinHints(hint, preview.hint) };
  }
  const { written, size } = await change.record([plan.entry], () => applyTransfer(plan, change, context));
  const last_modified = await timeOf(written, destination);
  return { size, etag: written.etag, last_modified, version_id: written.versionId, hint, ...change.receipt() };
}

export async function runTransfer(
  kind: 'copy' | 'move',
  input: TransferArguments,
  context: RunContext,
): Promise<TransferResult> {
  const { source_bucket, source_key, dest_bucket, dest_key, recursive = false, dry_run = false } = input;
  const signal = cutoffSignal(context);
  const keyOf = (name: string): string => (recursive ? prefixOf(name) : name);
  const source = {
    s3: context.s3,
    bucket: source_bucket,
    key: keyOf(source_key),
    versionId: input.source_version_id,
    signal,
  };
  const destination = {
    s3: context.connection(input.dest_connection),
    bucket: dest_bucket,
    key: keyOf(dest_key),
    signal,
  };
  const { overwrite = !recursive && (!context.protectOverwrites || isSameKey(source, destination)) } = input;
  const isMove = kind === 'move';
  const transfer = { source, destination, isMove, overwrite, resumes: isMove || recursive, metadata: input.metadata };
  const names = { source_bucket, source_key, dest_bucket, dest_key };
  const hint = dry_run && !overwrite && !isReadable(destination) ? UNCHECKED : undefined;
  if (recursive) return transferFolder(transfer, input, { ...names, hint }, context);
  const facts = await transferOne(transfer, input, context);
  return { ...names, ...facts, hint: joinHints(hint, facts.hint) };
}
