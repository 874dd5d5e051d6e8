// The difference between two folders: their listings side by side, and bytes only where those cannot tell.
import * as z from 'zod';
import { mapInOrder } from '../../../core/concurrency.ts';
import type { RunContext } from '../../../core/context.ts';
import { ToolError } from '../../../core/errors.ts';
import type { KeyBounds } from '../../../core/job.ts';
import { compareKeys, describeKey } from '../../../core/keys.ts';
import { bareEtag, findObject } from '../../../core/objects.ts';
import { fitItems, jsonSize, paging } from '../../../core/reply.ts';
import type { ObjectSummary } from '../../../core/s3-client.ts';
import { scanRoom } from '../../../core/scan-budget.ts';
import { continuation } from '../../../core/token.ts';
import { joinListings, type ScanBatch, scanObjects } from '../../../store/listing/scan.ts';
import type { DiffResult } from '../diff-objects.ts';
import { compareBytes, type DiffEnd } from './objects.ts';

const PARALLEL_COMPARISONS = 16;

type KeyChange = 'added' | 'removed' | 'changed';
type PairOutcome = KeyChange | 'unverified' | 'same';

/** What the two folders hold under one name. */
interface Pair {
  /** The name: a key without its folder. */
  key: string;
  base?: ObjectSummary;
  object?: ObjectSummary;
}

/** A name that is not the same on both sides, and how many that are came before it. */
interface KeyComparison {
  name: string;
  change: KeyChange | 'unverified';
  sameBefore: number;
}

const position = z.object({ after: z.string(), hasChanges: z.boolean(), hasUnverified: z.boolean() });

async function* pairsOf(
  end: DiffEnd,
  base: DiffEnd,
  { startAfter: after, endAt }: KeyBounds,
  signal: AbortSignal,
): AsyncGenerator<Pair> {
  async function* list(
    { s3, bucket, key: prefix }: DiffEnd,
    side: 'base' | 'object',
  ): AsyncGenerator<ScanBatch<Pair>, undefined> {
    for await (const page of scanObjects(s3, { bucket, prefix, startAfter: after && prefix + after, signal })) {
      const objects = page.objects.map((object) => ({ key: object.key.slice(prefix.length), [side]: object }));
      yield { objects, lastKey: page.lastKey.slice(prefix.length) };
    }
  }
  for await (const { objects } of joinListings(list(end, 'object'), list(base, 'base'))) {
    for (const pair of objects) {
      if (endAt !== undefined && compareKeys(pair.key, endAt) > 0) return;
      // The folder's own marker is no part of its content.
      if (pair.key !== '') yield pair;
    }
  }
}

/** Absent when the listings cannot tell. */
function changeByListing({ base, object }: Pair): KeyChange | 'same' | undefined {
  if (!base || !object) return base ? 'removed' : 'added';
  if (base.size !== object.size) return 'changed';
  return object.size === 0 || (object.etag !== '' && bareEtag(base.etag) === bareEtag(object.etag))
    ? 'same'
    : undefined;
}

export async function diffFolders(
  end: DiffEnd,
  base: DiffEnd,
  token: string | undefined,
  context: RunContext,
): Promise<DiffResult> {
  const { wrapUp, replyLimit, limits, job } = context;
  // Both folders are cut at the same names.
  const nameOf = (key: string | undefined): string | undefined => key?.slice(end.key.length);
  const range = job?.range && { startAfter: nameOf(job.range.startAfter), endAt: nameOf(job.range.endAt) };
  const scope = [end, base].map(({ s3, bucket, key }) => [s3.connectionName, bucket, key]);
  const { from, tokenAt } = continuation(position, token, context, [scope, range]);
  const cost = (pair: Pair): number => (changeByListing(pair) ? 0 : 2 * pair.object!.size);

  /** `undefined` when a later call, with its own scan limit, could tell. */
  async function compare(pair: Pair, stop: AbortSignal): Promise<[string, PairOutcome | undefined]> {
    const listed = changeByListing(pair);
    if (listed) return [pair.key, listed];
    const signal = AbortSignal.any([stop, wrapUp]);
    const [a, b] = await Promise.all(
      [base, end].map(async ({ s3, bucket, key }) => {
        const handle = { s3, bucket, key: key + pair.key, signal };
        const info = await findObject(s3, handle);
        return info && { handle, info };
      }),
    );
    // A key that was deleted after the listing counts as it is now.
    if (!a || !b) return [pair.key, a ? 'removed' : b ? 'added' : 'same'];
    const room = scanRoom(context);
    const isSame = await compareBytes(a, b, room);
    if (isSame !== undefined) return [pair.key, isSame ? 'same' : 'changed'];
    return [pair.key, cost(pair) > room && cost(pair) <= limits.maxScanSize ? undefined : 'unverified'];
  }

  const fitsBeside = (pair: Pair, underWay: Pair[]): boolean =>
    underWay.reduce((sum, other) => sum + cost(other), cost(pair)) <= scanRoom(context);
  const findings: KeyComparison[] = [];
  let same = 0;
  let size = 0;
  let isComplete = true;
  let last: string | undefined;
  const pairs = pairsOf(end, base, { ...range, startAfter: from?.after ?? range?.startAfter }, wrapUp);
  try {
    for await (const [name, change] of mapInOrder(pairs, PARALLEL_COMPARISONS, compare, fitsBeside)) {
      isComplete = change !== undefined && size <= replyLimit;
      if (!isComplete) break;
      last = name;
      if (change === 'same') same++;
      else size += jsonSize(findings[findings.push({ name, change: change!, sameBefore: same }) - 1]!.name);
    }
  } catch (error) {
    if (error !== wrapUp.reason || last === undefined) throw error;
    isComplete = false;
  }
  if (last === undefined && !from && !range) {
    const message = `No object is under ${describeKey(end)} or under ${describeKey(base)}.`;
    throw new ToolError('NoSuchKey', message, 'Check both folders with s3_list_objects.');
  }

  return fitItems(replyLimit, findings.length, (count): DiffResult => {
    const shown = findings.slice(0, count);
    const isAll = count === findings.length;
    const changes = shown.flatMap(({ name, change }) => (change === 'unverified' ? [] : { name, change }));
    const unverified = shown.filter(({ change }) => change === 'unverified').map(({ name }) => name);
    const hasChanges = changes.length > 0 || from?.hasChanges === true;
    const hasUnverified = unverified.length > 0 || from?.hasUnverified === true;
    const after = (isAll ? last : shown.at(-1)?.name) ?? from?.after ?? range?.startAfter ?? '';
    const isEnd = isAll && isComplete;
    return {
      ...((hasChanges || (isEnd && !hasUnverified)) && { identical: !hasChanges }),
      changes,
      same_count: isAll ? same : (shown.at(-1)?.sameBefore ?? 0),
      ...(unverified.length > 0 && {
        unverified,
        hint: 'The unverified have equal sizes, and are archived, too large to compare as bytes, or changed meanwhile.',
      }),
      ...paging(isEnd ? undefined : tokenAt({ after, hasChanges, hasUnverified })),
    };
  });
}
