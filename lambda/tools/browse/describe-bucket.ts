import * as z from 'zod';
import { defineTool } from '../../core/tool.ts';
import { bucket, prefix } from '../fields.ts';

const dataset = z.object({
  prefix: z.string(),
  format: z.string(),
  count: z.int(),
  size: z.int(),
  newest: z.string().optional(),
  partitions: z.array(z.string()),
  columns: z.array(z.object({ name: z.string(), type: z.string() })),
  column_count: z.int().optional(),
  example: z.string().optional(),
});

export type DatasetSummary = z.output<typeof dataset>;

const output = z.object({
  total_count: z.int(),
  total_size: z.int(),
  datasets: z.array(dataset),
  is_truncated: z.boolean(),
  hint: z.string().optional(),
});

export type BucketSummary = z.output<typeof output>;

export const describeBucket = defineTool({
  name: 's3_describe_bucket',
  title: 'Describe bucket',
  description: 'What a bucket holds: its datasets with format, size, partitions and columns. Start here.',
  input: z.object({ bucket, prefix: prefix.optional() }),
  output,
  actions: ['read'],
  access: ({ bucket, prefix = '' }) => [{ action: 'read', bucket, prefix }],
  run: async ({ bucket, prefix = '' }, context) =>
    (await import('./describe/describe.ts')).describeBucket(bucket, prefix, context),
});
