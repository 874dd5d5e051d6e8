// Runs the calls of docs/logs.md: on the sample data where it has such logs, and otherwise on small ones.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sampleObjects } from '../../../cli/samples/index.ts';
import { openLake } from '../../query/lake.ts';
import * as aws from './samples.ts';

const page = readFileSync(new URL('../../../docs/logs.md', import.meta.url), 'utf8');
const samples = (await sampleObjects()).filter(({ key }) => key.startsWith('alb/'));
const { query } = await openLake({
  ...Object.fromEntries(samples.map(({ key, body }) => [key, body])),
  'vpc/a.log.gz': aws.packed(aws.FLOW_LINES),
  'cloudtrail/a.json': aws.trail(
    aws.trailEvent('DeleteBucket', { requestParameters: { bucketName: 'old-menus' } }),
    aws.trailEvent('PutObject', { requestParameters: null, errorCode: 'AccessDenied' }),
  ),
});

/** The first row of each answer, in the page's order. */
const FIRST_ROWS = [
  [200, expect.any(Number)],
  ['198.51.100.7', 5120],
  ['2026-03-02T09:00:01Z', 'arn:aws:sts::111122223333:assumed-role/deploy/ci'],
];

test('every call of the page gives its answer', async () => {
  const firstRows = [];
  for (const [, json, prefix, sql] of page.matchAll(/^\{"bucket": "samples", (.*)$|\? \| `(.*?)` \| `(.*)` \|$/gm))
    firstRows.push((await query(json ? JSON.parse(`{${json}`) : { prefix, sql })).rows[0]);
  expect(firstRows).toEqual(FIRST_ROWS);
});
