import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { grantApproval } from '../../lambda/store/approvals.ts';
import { openState } from '../../lambda/store/state.ts';
import { answerError } from '../support/proxy.ts';
import { numbered, openJobs, proxy, store } from './rig.ts';

const COUNT = 210;
const objects = numbered(COUNT, (i) => [`a/${i}`, `n${String(i).padStart(3, '0')}`]);
const WHOLE = { count: COUNT, total_size: 4 * COUNT, failed: [], is_truncated: false };
const between = (bucket) => ({
  source_bucket: bucket,
  source_key: 'a/',
  dest_bucket: bucket,
  dest_key: 'b/',
  recursive: true,
});
const folder = (bucket, more) => ({ bucket, key: 'a/', recursive: true, ...more });
const counts = async (data) => [(await data.keys('a/')).length, (await data.keys('b/')).length];

/** Workers whose first call of each range does its work and then dies, before anything of its result is stored. */
function dyingOnce(runtime) {
  const dead = new Set();
  const callerFor = (owner) => async (tool, args, part, options) => {
    const outcome = await runtime.callerFor(owner)(tool, args, part, options);
    const id = JSON.stringify([part.id, part.range, part.share, args.expected_count]);
    if (dead.has(id)) return outcome;
    dead.add(id);
    throw new Error('The instance died.');
  };
  return { ...runtime, callerFor };
}

describe('a job that changes keys', { timeout: 180_000 }, () => {
  test('counts each key once when its steps die after their work, and is one change', async () => {
    const data = await store.bucket(objects, { versioned: true });
    const jobs = await openJobs({}, { wrap: dyingOnce });
    const moved = await jobs.run('s3_move_object', between(data.name));
    expect([moved.state, await counts(data)]).toEqual(['done', [0, COUNT]]);
    expect(moved.result).toMatchObject(WHOLE);
    expect((await jobs.call('s3_undo')).changes).toMatchObject([{ change_id: moved.result.change_id, count: COUNT }]);

    const undone = await jobs.run('s3_undo', { change_id: moved.result.change_id });
    expect([undone.result, await counts(data)]).toMatchObject([WHOLE, [COUNT, 0]]);
    expect(await data.text('a/7')).toBe('n007');

    const deleted = await jobs.run('s3_delete_object', folder(data.name, { expected_count: COUNT }));
    expect([deleted.result, await counts(data)]).toMatchObject([{ ...WHOLE, deleted: true }, [0, 0]]);
  });

  test('syncs and updates exactly through an outage of the data and of the state', async () => {
    const data = await store.bucket({ ...objects, 'b/100-extra': 'more' });
    const jobs = await openJobs();
    async function throughOutage(tool, args) {
      const job_id = await jobs.start(tool, args);
      let seen = 0;
      let until = 0;
      function outage(_, response) {
        if (++seen === 100) until = Date.now() + 700;
        return Date.now() < until && answerError(response, 500, 'InternalError');
      }
      return (await proxy.during(() => jobs.ended(job_id), outage)).result;
    }

    const synced = await throughOutage('s3_copy_object', { ...between(data.name), delete_extra: true });
    expect(synced).toMatchObject({ state: 'done', result: { count: COUNT + 1, deleted_count: 1, failed: [] } });
    expect(await counts(data)).toEqual([COUNT, COUNT]);
    const updated = await throughOutage('s3_update_object', folder(data.name, { cache_control: 'no-store' }));
    expect(updated).toMatchObject({ state: 'done', result: WHOLE });
    expect((await data.head('a/99')).CacheControl).toBe('no-store');
  });

  test('deletes nothing when the folder has grown since the start, and counts in a dry run', async () => {
    const data = await store.bucket(numbered(5, (i) => [`a/${i}`, 'x']));
    const growing = (runtime) => ({
      ...runtime,
      callerFor:
        (owner) =>
        async (...call) => (await data.put('a/late', 'x'), runtime.callerFor(owner)(...call)),
    });
    const jobs = await openJobs({}, { wrap: growing });
    const job = await jobs.run('s3_delete_object', folder(data.name, { expected_count: 5 }));
    expect(job).toMatchObject({ state: 'failed', failure: { error: 'PreconditionFailed' } });
    const counted = await jobs.run('s3_delete_object', folder(data.name));
    expect([counted.result, await counts(data)]).toMatchObject([{ count: 6, dry_run: true, deleted: false }, [6, 0]]);
  });

  test('needs one approval before it starts, and uses it up', async () => {
    const data = await store.bucket(numbered(5, (i) => [`a/${i}`, 'x']));
    const jobs = await openJobs({ approval: { aboveCount: 2 } });
    const call = { tool: 's3_move_object', arguments: between(data.name) };
    const { approval_id } = await jobs.fails('ApprovalRequired', 's3_start_job', call);
    await grantApproval(openState(jobs.options.state), approval_id);
    expect((await jobs.run(call.tool, call.arguments)).result).toMatchObject({ count: 5 });
    await data.putAll(numbered(5, (i) => [`a/${i}-again`, 'x']));
    await jobs.fails('ApprovalRequired', 's3_start_job', call);
  });

  test('stops when it is cancelled, and says exactly how far it got', async () => {
    const data = await store.bucket(objects);
    const jobs = await openJobs({}, { limits: { maxConcurrency: 1 } });
    const job_id = await jobs.start('s3_copy_object', between(data.name));
    const copying = Promise.withResolvers();
    async function slowCopies({ method, url }) {
      if (method !== 'PUT' || !url.includes(data.name)) return;
      copying.resolve();
      await sleep(1000);
    }
    const cancel = () => copying.promise.then(() => jobs.call('s3_get_job', { job_id, cancel: true }));
    const { result: job } = await proxy.during(cancel, slowCopies);
    expect(job).toMatchObject({ state: 'cancelled', result: { is_truncated: true, change_id: expect.any(String) } });
    expect(job.result.count).toBeLessThan(COUNT);
    expect(await counts(data)).toEqual([COUNT, job.result.count]);
    await jobs.ended(job_id);
  });

  test('fails when a worker keeps dying', async () => {
    const data = await store.bucket({ 'a/1': 'x' });
    const dying = (runtime) => ({ ...runtime, callerFor: () => () => Promise.reject(new Error('secret detail')) });
    const job = await (await openJobs({}, { limits: { maxConcurrency: 1 }, wrap: dying })).run(
      's3_move_object',
      between(data.name),
    );
    expect(job).toMatchObject({ state: 'failed', failure: { error: 'Unavailable' }, progress: { keys: 0 } });
    expect(JSON.stringify(job.pages)).not.toContain('secret detail');
  });
});
