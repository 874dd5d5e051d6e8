import * as z from 'zod';
import { defineTool } from '../../core/tool.ts';
import { bucket, key, receiptFields } from '../fields.ts';
import { chartFields, checkSource, repeated, sql, tableAccess, tableFields, tablesOf } from '../query-fields.ts';

const sharedFields = repeated(tableFields, [
  ...(['bucket', 'key', 'prefix', 'glob', 'other_tables', 'format'] as const),
  ...(['as_of', 'modified_after', 'modified_before'] as const),
  ...(['member', 'sheet', 'delimiter', 'quoting', 'encoding', 'header_row'] as const),
  ...(['date_format', 'decimal_separator', 'null_values', 'as_written'] as const),
]);

const output = z.object({
  bucket: z.string(),
  key: z.string(),
  row_count: z.int(),
  size: z.int(),
  etag: z.string(),
  version_id: z.string().optional(),
  ...receiptFields,
  notes: z.array(z.string()),
});

export type SaveReply = z.output<typeof output>;

export const saveQuery = defineTool({
  name: 's3_save_query',
  title: 'Save a query result',
  description: 'Writes the whole result of a query as one object. Takes all arguments of s3_query_objects.',
  input: z
    .object({
      ...sharedFields,
      sql: sql.describe('One DuckDB SELECT.'),
      dest_bucket: bucket,
      dest_key: key.describe(
        'Ends in .parquet, .xlsx, .csv or .jsonl (text may add .gz), or for a chart .png or .svg.',
      ),
      ...chartFields,
      overwrite: z.boolean().default(false).describe('Replace dest_key if it exists.'),
    })
    .superRefine(checkSource),
  output,
  actions: ['read', 'write'],
  needs: ['engine'],
  access: (input) => [...tableAccess(input), { action: 'write', bucket: input.dest_bucket, key: input.dest_key }],
  async run(input, context) {
    const { saveResult } = await import('./save.ts');
    const dest = { bucket: input.dest_bucket, key: input.dest_key };
    return saveResult(
      { tables: tablesOf(input), sql: input.sql, chart: input, dest, overwrite: input.overwrite },
      context,
    );
  },
});
