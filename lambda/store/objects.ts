// Looking at a key before it is changed.
import type { Action } from '../core/access.ts';
import { ToolError } from '../core/errors.ts';
import { describeKey, keyProblem } from '../core/keys.ts';
import { findObject, isPlaceholder, wasMoved } from '../core/objects.ts';
import type {
  Cancellable,
  GuardedS3Client,
  ObjectInfo,
  ObjectRef,
  ObjectSummary,
  WriteConditions,
} from '../core/s3-client.ts';

/** A key, or a folder's prefix, on one connection. It can be passed to that connection as a request. */
export interface ObjectHandle extends ObjectRef, Cancellable {
  s3: GuardedS3Client;
}

/** An object, and what a HEAD or GET said about it. */
export interface StoredObject {
  handle: ObjectHandle;
  info: ObjectInfo;
}

/** A key that is about to be changed. The change fails if the key no longer holds `before`. */
export interface WriteTarget {
  handle: ObjectHandle;
  /** Absent when the key is free, or may not be read. */
  before: ObjectSummary | undefined;
  conditions: WriteConditions;
  /** Skip the look at the key: it was just seen, or is to be changed whatever it holds. */
  isUnchecked?: boolean | undefined;
}

/** Whether this came from a HEAD or GET, and not from a listing. */
export const isInfo = (object: ObjectSummary): object is ObjectInfo => 'headers' in object;

/** A caller may be allowed to write a key and yet not to see whether it exists. */
export function isReadable(handle: ObjectHandle): boolean {
  return handle.s3.allows('read', handle);
}

export function isSameBucket(a: ObjectHandle, b: ObjectHandle): boolean {
  return a.s3.connectionName === b.s3.connectionName && a.bucket === b.bucket;
}

export function isSameKey(a: ObjectHandle, b: ObjectHandle): boolean {
  return isSameBucket(a, b) && a.key === b.key;
}

/** A missing bucket counts as a missing key, which saves a request. */
export function headIfExists(handle: ObjectHandle): Promise<ObjectInfo | undefined> {
  return findObject(handle.s3, { ...handle, bucketExists: true });
}

/** Why the action would be refused, for a key that came from a listing and so was never checked as an argument. */
export function denialFor(action: Action, handle: ObjectHandle, subject = 'this key'): ToolError | undefined {
  const problem = keyProblem(handle.key);
  if (problem) return new ToolError('InvalidArgument', `The name of ${subject} ${problem}.`, 'Use another name.');
  if (handle.s3.allows(action, handle)) return undefined;
  return new ToolError('AccessDenied', `You may not ${action} ${subject}.`, 's3_list_buckets shows what you may do.');
}

export function checkAllowed(action: Action, handle: ObjectHandle, subject?: string): void {
  const denial = denialFor(action, handle, subject);
  if (denial) throw denial;
}

/** A write was not made, because the key was not as expected. */
export class WriteConflict extends ToolError {
  constructor(message: string, hint: string) {
    super('PreconditionFailed', message, hint);
  }
}

export function alreadyExists(handle: ObjectHandle): ToolError {
  const hint = handle.s3.mayReplace(handle)
    ? 'Choose another key, or pass overwrite: true to replace it.'
    : 'Choose another key: one that you are denied reading cannot be replaced.';
  return new WriteConflict(`${describeKey(handle)} already exists.`, hint);
}

export function hasChanged(object: ObjectRef): ToolError {
  const message = `${describeKey(object)} was changed by someone else during this call.`;
  return new WriteConflict(message, 'Look at it again before you retry.');
}

const LET_IT_LOOK =
  'Ask the operator to set annotations: true on this connection, so that the server can look, or false if no object has annotations or an ACL.';

/** Amazon S3 keeps an object's annotations only in a copy of one request. `isCertain` is absent when it will not list them. */
export function dropsAnnotations(object: ObjectRef, isCertain: true | undefined, route: string): ToolError {
  const message = `${describeKey(object)} ${isCertain ? 'has' : 'may have'} annotations, which ${route} would drop.`;
  const hint =
    'Use an S3 client that copies annotations. If they can go, upload the content anew with overwrite: true.';
  return new ToolError('Unsupported', message, isCertain ? hint : LET_IT_LOOK);
}

/** No write sets an ACL, so that none can publish an object. So nothing may take the place of an object that has one. */
export async function checkNoGrants(handle: ObjectHandle, route: string, remedy: string): Promise<void> {
  const isCertain = await handle.s3.hasGrants(handle);
  if (isCertain === false) return;
  const message = `${describeKey(handle)} ${isCertain ? 'has' : 'may have'} an ACL, such as public-read, which ${route} would drop.`;
  const hint = `Use an S3 client that sets the ACL again. If it can go, ${remedy}.`;
  throw new ToolError('Unsupported', message, isCertain ? hint : LET_IT_LOOK);
}

/**
 * Makes a write depend on what was seen at the key. An overwrite must also work on a store that refuses conditions, so
 * it sends one only where that is known to be honoured.
 */
export function targetOf(handle: ObjectHandle, before: ObjectSummary | undefined, overwrite: boolean): WriteTarget {
  if (before && isInfo(before) && isPlaceholder(before)) throw wasMoved(handle, 'PreconditionFailed');
  if (!overwrite || !handle.s3.mayReplace(handle)) return { handle, before, conditions: { ifAbsent: true } };
  if (!isReadable(handle) || !handle.s3.capabilities.conditionalPut) return { handle, before, conditions: {} };
  return { handle, before, conditions: before ? { ifMatch: before.etag } : { ifAbsent: true } };
}

/** HEADs a key that is to be written, and refuses one that is taken unless `overwrite` is set. */
export async function inspectTarget(handle: ObjectHandle, { overwrite }: { overwrite: boolean }): Promise<WriteTarget> {
  const target = targetOf(handle, isReadable(handle) ? await headIfExists(handle) : undefined, overwrite);
  if (target.before && !overwrite) throw alreadyExists(handle);
  return target;
}

/** A target that must still hold the very object that was read. */
export function replacing({ handle, info }: StoredObject): WriteTarget {
  return { ...targetOf(handle, info, true), conditions: { ifMatch: info.etag } };
}
