// What s3_get_job does with its arguments.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { RunContext } from '../../core/context.ts';
import { cutoffSignal, untilAborted } from '../../core/deadline.ts';
import { quote, ToolError } from '../../core/errors.ts';
import { collectPage, fitItems, jsonSize, paging } from '../../core/reply.ts';
import { continuation } from '../../core/token.ts';
import type { ToolResult } from '../../core/tool.ts';
import { CHANGE_ID, timeOfChange } from '../../store/journal.ts';
import { type Job, jobsFolder, partName, type RangeProgress, readRanges, statusOf, stopJob } from './records.ts';
import { progressOf, type ResultLists, resultOf } from './totals.ts';

const JOBS_IN_PAGE = 20;
const MAX_POLL_INTERVAL_MS = 1000;
/** Waiting ends this long before the deadline, which leaves time to read the result. */
const MAX_REPLY_TIME_MS = 5000;
/** A reply reads at most this many stored pages, however few items each holds. */
const MAX_PAGES_READ = 32;
const PARTIAL = 'The job did not reach its end, so its totals and lists cover only a part of the keys.';
const PARTLY_CHANGED = 'Keys that were in flight may be changed too. s3_undo takes back all of change_id.';

const position = z.tuple([z.int().min(0), z.int().min(0)]);

/** A stored page, and a place among its items. */
type ItemPosition = z.output<typeof position>;

interface ListItem {
  list: string;
  item: unknown;
  at: ItemPosition;
}

async function findJob(id: string, context: RunContext): Promise<Job> {
  const { state, signal } = context;
  const job = CHANGE_ID.test(id) ? (await state!.read<Job>(jobsFolder(context) + id, { signal }))?.value : undefined;
  if (job) return job;
  const message = `You have no job ${quote(id)}. It may be another caller's, or its record may have expired.`;
  throw new ToolError('InvalidArgument', message, 'Leave job_id out to list your jobs.');
}

async function listJobs(token: string | undefined, context: RunContext): Promise<ToolResult> {
  const { from, tokenAt } = continuation(z.string().regex(CHANGE_ID), token, context, []);
  const folder = jobsFolder(context);
  const ids: string[] = [];
  for await (const name of context.state!.list(folder, { startAfter: from && folder + from, signal: context.signal }))
    if (ids.push(name.slice(folder.length)) > JOBS_IN_PAGE) break;
  const found = await Promise.all(ids.map((id) => findJob(id, context)));
  const listed = found.map((job) => ({
    job_id: job.id,
    tool: job.tool,
    state: statusOf(job).state,
    time: timeOfChange(job.id).toISOString(),
  }));
  return collectPage(
    [listed],
    { maxItems: JOBS_IN_PAGE, tokenAfter: ({ job_id }) => tokenAt(job_id), render: (jobs) => ({ jobs }) },
    context,
  );
}

async function awaitEnd(id: string, context: RunContext): Promise<{ job: Job; ranges: RangeProgress[] }> {
  async function look(): ReturnType<typeof awaitEnd> {
    const job = await findJob(id, context);
    return { job, ranges: await readRanges(context.state!, job, 'work') };
  }

  const replyTime = Math.min((context.deadline - Date.now()) / 2, MAX_REPLY_TIME_MS);
  const signal = cutoffSignal(context, context.deadline - replyTime);
  let seen = await look();
  try {
    for (let pause = 50; statusOf(seen.job).state === 'running' && !context.isPolled; pause *= 2) {
      await sleep(Math.min(pause, MAX_POLL_INTERVAL_MS), undefined, { signal });
      seen = await untilAborted(look(), signal);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return seen;
}

/** What the rules have hidden since the job ran stays hidden. A key that failed may be one that the caller named. */
function isVisible({ folders }: Job, { list, item }: ListItem, context: RunContext): boolean {
  const { key, prefix, name = item } = Object(item) as { key?: string; prefix?: string; name?: string };
  const isRelative = list === 'changes' || list === 'unverified';
  const mayRead = (folder: Job['folders'][number]): boolean =>
    context
      .connection(folder.connection)
      .allows('read', { bucket: folder.bucket, key: isRelative ? folder.prefix + String(name) : key! });
  return list === 'failed' || prefix !== undefined || folders.some(mayRead);
}

/** The items from a position on, until they more than fill a reply. `next` is where the unread pages start. */
async function readItems(
  job: Job,
  pages: (ResultLists | string)[],
  [first, offset]: ItemPosition,
  context: RunContext,
): Promise<{ items: ListItem[]; next: ItemPosition | undefined }> {
  const { state, signal, replyLimit } = context;
  const items: ListItem[] = [];
  let size = 0;
  for (let index = first; index < pages.length; index++) {
    const isFull =
      size > replyLimit || index - first === MAX_PAGES_READ || (items.length > 0 && context.wrapUp.aborted);
    if (isFull) return { items, next: [index, 0] };
    const page = pages[index]!;
    const lists =
      typeof page === 'string'
        ? (await state!.read<ResultLists>(partName(job, 'pages', page), { signal }))?.value
        : page;
    if (!lists) throw new ToolError('InvalidArgument', "The job's result has expired.", 'Start the job again.');
    const shown = Object.entries(lists)
      .flatMap(([list, all]) => all.map((item) => ({ list, item })))
      .map((entry, place): ListItem => ({ ...entry, at: [index, place] }))
      .slice(index === first ? offset : 0)
      .filter((entry) => isVisible(job, entry, context));
    items.push(...shown);
    size += jsonSize(shown.map(({ item }) => item));
  }
  return { items, next: undefined };
}

export async function report(
  input: { job_id?: string | undefined; cancel?: boolean | undefined; continuation_token?: string | undefined },
  context: RunContext,
): Promise<ToolResult> {
  const { job_id, cancel, continuation_token } = input;
  if (job_id === undefined) {
    if (cancel) throw new ToolError('InvalidArgument', 'cancel needs job_id.', 'Nothing was cancelled.');
    return listJobs(continuation_token, context);
  }
  const { from = [0, 0], tokenAt } = continuation(position, continuation_token, context, [job_id]);
  if (cancel) await stopJob(context.state!, jobsFolder(context) + (await findJob(job_id, context)).id);

  const { job, ranges } = await awaitEnd(job_id, context);
  const status = { job_id, ...statusOf(job), progress: progressOf(ranges) };
  if (status.state === 'running')
    return { ...status, is_truncated: false, hint: job.stop ? 'It is stopping.' : 'Call again to wait longer.' };

  const isDone = status.state === 'done';
  const { totals, lists } = resultOf(job, ranges, isDone);
  const hint = isDone ? undefined : totals.change_id ? `${PARTIAL} ${PARTLY_CHANGED}` : PARTIAL;
  const { items, next } = await readItems(job, [lists, ...ranges.flatMap(({ pages }) => pages)], from, context);
  return fitItems(context.replyLimit, items.length, (count) => {
    const rest = items[count]?.at ?? next;
    const byList = Map.groupBy(items.slice(0, count), ({ list }) => list);
    const shown = Object.fromEntries([...byList].map(([list, entries]) => [list, entries.map(({ item }) => item)]));
    const result = { ...totals, ...shown, is_truncated: !isDone || rest !== undefined };
    return { ...status, result, ...paging(rest && tokenAt(rest)), hint };
  });
}
