// The one way to change data. Each change is planned, authorized, recorded, sent, and recorded again with its outcome.
import { hash } from 'node:crypto';
import { addAuditFacts } from '../core/audit-facts.ts';
import type { RunContext } from '../core/context.ts';
import { cutoffSignal } from '../core/deadline.ts';
import { ignoring, ToolError } from '../core/errors.ts';
import { lazy } from '../core/lazy.ts';
import type { ObjectAttributes, ObjectSummary, Versioning, WriteResult } from '../core/s3-client.ts';
import { closeApproval, findApprovedCount, useApproval } from './approvals.ts';
import { attributesOfCopy } from './copy.ts';
import { describeImpact, type Impact, impactOf, tableRemark } from './impact.ts';
import {
  addressOf,
  type JournalEntry,
  type JournalPage,
  listJournal,
  newChangeId,
  newPageId,
  pageName,
  stampOf,
} from './journal.ts';
import {
  checkNoGrants,
  dropsAnnotations,
  isInfo,
  isReadable,
  type ObjectHandle,
  replacing,
  type StoredObject,
  type WriteTarget,
} from './objects.ts';
import { type PutWrite, sendWrite, sizeOfBody } from './writes.ts';

/** The fields that every change adds to its result. */
export type Receipt = { change_id?: string | undefined; is_final?: true | undefined };

type PlannedTarget = Pick<WriteTarget, 'handle' | 'before'> & Partial<WriteTarget>;

export type Committed = { after: WriteResult; receipt: Receipt };

/** All that one call changes, over all its continuations. */
export interface Change {
  readonly id: string;
  /** Whether the bucket keeps what is replaced or deleted in it. Asked once for each bucket. */
  keepsVersions(handle: ObjectHandle): Promise<boolean>;
  plan(kind: JournalEntry['kind'], target: PlannedTarget): Promise<JournalEntry>;
  /** Whether `authorize` could still refuse. If so, a folder is counted before its first write. */
  needsCount(risk: { removesKeys: boolean; mayBeFinal: boolean }): Promise<boolean>;
  /** Throws if the change is final where that is forbidden, or lacks a person's approval. */
  authorize(impact: Impact): Promise<void>;
  /** Authorizes and records the entries, runs the work that sends their writes, and records how that went. */
  record<T>(entries: JournalEntry[], work: () => Promise<T>): Promise<T>;
  /** For a dry run, in place of a receipt. */
  preview(impact: Impact): Promise<Receipt & { hint: string | undefined }>;
  receipt(): Receipt;
  /** Call it when a folder needs no continuation. */
  finish(): Promise<void>;
}

interface ChangeOptions {
  /** A person who can be asked is asked before a final change to a folder. */
  isFolder?: boolean | undefined;
  /** The id of the change that this call continues. */
  continues?: string | undefined;
}

const hasVersion = (object: ObjectSummary | undefined): boolean =>
  object !== undefined && isInfo(object) && (object.versionId ?? 'null') !== 'null';

function finalChangeRefused(): ToolError {
  const message = 'This would destroy content that no version keeps, and the server refuses such changes.';
  return new ToolError('PreconditionFailed', message, 'Write to a new key, or have versioning enabled on the bucket.');
}

/** @param handles The objects or folders that are changed, as a person should be told. */
export function startChange(context: RunContext, handles: ObjectHandle[], options: ChangeOptions = {}): Change {
  const { state, approval, requireVersioning, deadline, job } = context;
  const { continues, isFolder = false } = options;
  const id = job?.id ?? continues ?? newChangeId();
  const subjects = handles.map(addressOf);
  const asksIfFinal = isFolder && context.canAsk === true;
  const versioning = new Map<string, Promise<Versioning | undefined>>();
  const planned = impactOf([]);
  let approved: Promise<number | undefined> | undefined;
  let isMade = continues !== undefined;
  let isFinal = false;

  async function keepsVersions({ s3, bucket, signal }: ObjectHandle): Promise<boolean> {
    const name = `${s3.connectionName}/${bucket}`;
    const unknown = ignoring('AccessDenied', 'Unsupported', 'InvalidArgument', 'NoSuchKey');
    if (!versioning.has(name)) versioning.set(name, s3.getBucketVersioning({ bucket, signal }).catch(unknown));
    return (await versioning.get(name)) === 'enabled';
  }

  async function plan(
    kind: JournalEntry['kind'],
    { handle, before, conditions }: PlannedTarget,
  ): Promise<JournalEntry> {
    const isFree = !before && (conditions?.ifAbsent || isReadable(handle));
    const destroys = !isFree && (kind === 'write' || kind === 'delete') && !hasVersion(before);
    return {
      kind,
      object: addressOf(handle),
      before: isFree ? null : before && stampOf(before),
      isFinal: (destroys && !(await keepsVersions(handle))) || undefined,
    };
  }

  async function approvedCount(): Promise<number | undefined> {
    if (job) return job.isApproved ? Infinity : undefined;
    const mayBeApproved = continues !== undefined && (approval !== undefined || asksIfFinal);
    return (approved ??= mayBeApproved ? findApprovedCount(context, id) : undefined);
  }

  /** What the change's other calls have removed or replaced. The journal tells, since a token can be made up. */
  const destroyedEarlier = lazy(async (): Promise<number> => {
    const hasOtherCalls = continues !== undefined || (job && !job.isTrial);
    const pages = hasOtherCalls ? await Array.fromAsync(listJournal(context, { changeId: id })) : [];
    return pages.reduce((sum, { destroyed }) => sum + destroyed, 0);
  });

  async function authorize(impact: Impact): Promise<void> {
    const { removed, replaced, isPartial } = impact;
    if (requireVersioning && impact.isFinal) throw finalChangeRefused();
    const agreed = await approvedCount();
    // A key that is cut off is counted again by the next call, so only twice the agreed count shows that a folder grew.
    const allowed = (approval?.aboveCount ?? Infinity) + 2 * (agreed ?? 0);
    const own = isPartial ? Infinity : removed + replaced;
    const count = own > 0 && allowed < Infinity ? own + (await destroyedEarlier()) : own;
    if (count <= allowed && !(asksIfFinal && impact.isFinal && agreed === undefined)) return;

    const extent = isPartial ? 'too many to count' : JSON.stringify([removed, replaced, impact.isFinal]);
    const ask = async (): Promise<string> =>
      joinHints(context.toolName, describeImpact(impact, subjects), await tableRemark(impact, context))!;
    await useApproval(context, { changeId: id, count: isPartial ? undefined : count }, extent, ask);
    approved = Promise.resolve(count);
    if (job) job.isApproved = true;
  }

  /** What follows a change must not cost the caller its reply, and the plan is enough to undo it. */
  async function afterwards(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    await work(AbortSignal.timeout(Math.max(0, Math.floor((deadline - Date.now()) / 2)))).catch(ignoring());
  }

  async function record<T>(entries: JournalEntry[], work: () => Promise<T>): Promise<T> {
    if (entries.length === 0) return work();
    // A folder can grow after it was counted. An attempt at one object replaces the attempt before it.
    await authorize(impactOf(entries, isFolder ? planned : undefined));
    const pageId = newPageId();
    async function writePage(phase: 'planned' | 'done', some: JournalEntry[], signal: AbortSignal): Promise<void> {
      const page: JournalPage = { tool: context.toolName, subjects, deadline, entries: some };
      await state?.write(pageName(context, id, pageId, phase, some), page, { signal, deadline });
    }

    await writePage('planned', entries, context.wrapUp);
    for (const { movedFrom } of entries) if (movedFrom) movedFrom.isKept = true;
    if (state) addAuditFacts(context, { change_id: id });
    try {
      return await work();
    } finally {
      const sent = entries.filter(({ isSent }) => isSent);
      isMade ||= sent.length > 0;
      isFinal ||= sent.some((entry) => entry.isFinal);
      if (state) await afterwards((signal) => writePage('done', sent, signal));
    }
  }

  return {
    id,
    keepsVersions,
    plan,
    authorize,
    record,
    async needsCount({ removesKeys, mayBeFinal }) {
      // A job is counted once, before its start.
      if (job && !job.isTrial) return false;
      if (mayBeFinal && requireVersioning) return true;
      return (
        ((removesKeys && approval !== undefined) || (mayBeFinal && asksIfFinal)) &&
        (await approvedCount()) === undefined
      );
    },
    async preview(impact) {
      const refusal = requireVersioning && impact.isFinal ? finalChangeRefused().message : undefined;
      return { is_final: impact.isFinal || undefined, hint: joinHints(refusal, await tableRemark(impact, context)) };
    },
    receipt: () => ({ change_id: state && isMade ? id : undefined, is_final: isFinal || undefined }),
    async finish() {
      if ((await approved) !== undefined) await afterwards((signal) => closeApproval(context, id, signal));
    },
  };
}

export function joinHints(...hints: (string | false | undefined)[]): string | undefined {
  return hints.filter(Boolean).join(' ') || undefined;
}

/**
 * Puts one object.
 * @param change To make several attempts under one id and one approval.
 */
export async function commit(
  context: RunContext,
  write: PutWrite,
  change = startChange(context, [write.handle]),
): Promise<Committed> {
  const { body, handle } = write;
  // An upload in parts that runs late needs time to be aborted, and the outcome time to be recorded.
  const timed = { ...write, handle: { ...handle, signal: cutoffSignal(context) } };
  const entry = await change.plan('write', timed);
  entry.expected = { size: sizeOfBody(body), etag: 'chunks' in body ? undefined : hash('md5', body) };
  const after = await change.record([entry], () => sendWrite(timed, entry));
  return { after, receipt: change.receipt() };
}

/** Gives an object that was just read other bytes, and keeps all else that `attributes` does not name. */
export async function replaceContent(
  context: RunContext,
  source: StoredObject,
  { body, attributes }: { body: Buffer; attributes?: ObjectAttributes },
  change?: Change,
): Promise<Committed> {
  const { handle } = source;
  const [isAnnotated, tags] = await Promise.all([
    handle.s3.hasAnnotations(handle),
    handle.s3.getObjectTags(handle),
    checkNoGrants(handle, 'new content', 'put the content with overwrite: true'),
  ]);
  if (isAnnotated !== false) throw dropsAnnotations(handle, isAnnotated, 'new content');
  const kept = attributesOfCopy({ source, handle, attributes });
  return commit(context, { ...replacing(source), kind: 'put', body, attributes: kept, tags }, change);
}
