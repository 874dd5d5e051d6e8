import * as z from 'zod';
import type { AthenaSettings } from './service.ts';
import { defineTool, type Tool } from '../../core/tool.ts';
import { readingOptions } from '../../core/reading-options.ts';
import { bucket, continuationToken, pagingFields, prefix, storedText } from '../fields.ts';
import { MAX_SQL_LENGTH } from '../query-fields.ts';
import type { S3Folder } from './locations.ts';

/** The arguments of s3_query_objects that Athena's SQL can follow. */
const folderOptions = readingOptions
  .pick({ delimiter: true, date_format: true, decimal_separator: true, null_values: true, types: true })
  .extend({
    header_row: z.literal(1).optional(),
    totals: z.literal('keep').optional().describe('Rows that may be totals are data.'),
    duplicates: z.literal('keep').optional().describe('Rows that two files have count twice.'),
    fill_down: z.literal(false).optional().describe('Empty labels are NULL.'),
    exclude: z.array(z.string().startsWith('!').max(1024)).optional().describe('"!KEY": the file is data.'),
    time_precision: z.literal('ms').optional().describe("Parquet's times may be cut."),
    time_zone: z.literal('UTC').optional().describe('For another, use AT TIME ZONE.'),
  });

function folderOf(input: { bucket?: string | undefined; prefix?: string | undefined }): S3Folder | undefined {
  const { bucket, prefix = '' } = input;
  return bucket === undefined ? undefined : { bucket, prefix: prefix.replace(/(?<=[^/])$/, '/') };
}

/** Only a tenant with `athena` has this tool. */
export function queryAthena(settings: AthenaSettings): Tool {
  const { databases } = settings;
  return defineTool({
    name: 's3_query_athena',
    title: 'Query with Athena',
    description:
      'Trino SQL on Athena, over the tables of a Glue database or a folder as the table `data`. It is slower than s3_query_objects and billed by the bytes scanned, so use it for what is too large there. While state is "running", repeat the call with continuation_token.',
    input: z
      .object({
        sql: storedText.max(MAX_SQL_LENGTH).describe('One Trino SELECT.'),
        database: z
          .string()
          .toLowerCase()
          .optional()
          .describe(
            databases.length > 0 ? `Glue database: ${databases.join(', ')}.` : 'Glue database. None is set up.',
          ),
        bucket: bucket.optional(),
        prefix: prefix.optional().describe('The folder that is `data`.'),
        format: z.string().max(32).optional().describe('Of the folder. Default: detected.'),
        ...folderOptions.shape,
        max_rows: z.int().min(1).default(100).describe('Most rows to return.'),
        continuation_token: continuationToken.optional(),
      })
      .refine((input) => input.bucket !== undefined || (input.prefix ?? input.format) === undefined, {
        path: ['bucket'],
        message: 'is required with prefix or format',
      }),
    output: z.object({
      columns: z.array(z.object({ name: z.string(), type: z.string() })),
      rows: z.array(z.array(z.unknown())),
      row_count: z.int(),
      state: z.enum(['running', 'done']),
      format: z.string().optional(),
      bytes_scanned: z.int(),
      bytes_fetched: z.int(),
      notes: z.array(z.string()),
      ...pagingFields,
    }),
    actions: ['read'],
    needs: ['engine'],
    shows: 'rows',
    // The guard adds the locations of Glue's tables when they are known.
    access: (input) => [folderOf(input)].flatMap((folder) => (folder ? { action: 'read', ...folder } : [])),
    async run(input, context) {
      const [{ runAthenaQuery }, { withService }] = await Promise.all([import('./query.ts'), import('./service.ts')]);
      const { sql, format, max_rows: maxRows, continuation_token: token } = input;
      const database = input.database ?? (databases.length === 1 ? databases[0] : undefined);
      const reading = {
        format,
        options: folderOptions.parse(input),
        canTake: (choice: object) =>
          folderOptions.extend({ format: z.string().optional() }).strict().safeParse(choice).success,
      };
      const request = { sql, database, folder: folderOf(input), reading, maxRows, token };
      return withService(settings, context, (service) => runAthenaQuery(service, request));
    },
  });
}
