// The arguments that say how one table is read. Each overrides what would be inferred, and settles a doubt.
import * as z from 'zod';

const MAX_NULL_VALUES = 100;

export const textOfAtMost = (length: number): z.ZodString =>
  z
    .string()
    .refine((text) => text.isWellFormed(), 'must be well-formed Unicode')
    .refine((text) => text.length <= length, `must be at most ${length} characters long`);

const delimiter = z
  .string()
  .overwrite((text) => (/^(\\t|tab)$/i.test(text) ? '\t' : text))
  .refine(
    (text) => text.length === 1 && text.isWellFormed() && !'"\r\n\0'.includes(text),
    'must be one character, not a quote or line end',
  );

function isTimeZone(timeZone: string): boolean {
  try {
    return /^[A-Z]/i.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

function hasNoChain(renames: Record<string, string>): boolean {
  const changes = Object.entries(renames).map((names) => names.map((name) => name.toLowerCase()));
  return !changes.some(([old, name]) => old !== name && changes.some(([, other]) => other === old));
}

export const readingOptions = z.object({
  member: textOfAtMost(1024).optional().describe('File or glob in an archive, table of a database, JSON or XML path.'),
  sheet: textOfAtMost(256).optional().describe('Sheet, named table, Q1!B3:F20, or * for all.'),
  exclude: z.array(textOfAtMost(1024)).optional().describe('Keys, folders/ or *endings to leave out; !key keeps one.'),
  delimiter: delimiter.optional().describe('CSV delimiter.'),
  quoting: z.enum(['standard', 'backslash', 'single', 'none']).optional().describe('CSV quoting.'),
  encoding: textOfAtMost(64).optional().describe('Charset.'),
  header_row: z.int().min(0).optional().describe('Line of the column names; 0 for none.'),
  last_row: z.int().min(-1).optional().describe('Last line of data; 0 for the end, -1 for the end of the first table.'),
  totals: z.enum(['skip', 'keep', 'only']).optional().describe('Rows that may be totals.'),
  invalid: z.enum(['skip', 'keep']).optional().describe('Records that do not parse, or are struck out.'),
  duplicates: z.enum(['skip', 'keep']).optional().describe('Rows that another file has too.'),
  unique_by: z
    .array(textOfAtMost(256))
    .min(1)
    .optional()
    .describe('Of files with equal values in these columns, the last counts.'),
  fill_down: z.boolean().optional().describe('Empty labels and merged numbers repeat those above.'),
  rename: z
    .record(z.string(), textOfAtMost(256).refine(Boolean, 'must be a name'))
    .refine(hasNoChain, 'must not rename a new name')
    .optional()
    .describe('New name by column or JSON key.'),
  date_format: textOfAtMost(128)
    .refine((text) => text.includes('%'), 'must be strftime, such as %d/%m/%Y')
    .optional()
    .describe('Such as %d/%m/%Y.'),
  decimal_separator: z.enum(['.', ',']).optional().describe('For numbers such as 1.234.'),
  null_values: z
    .array(textOfAtMost(256))
    .refine((words) => words.length <= MAX_NULL_VALUES, `must have at most ${MAX_NULL_VALUES} words`)
    .optional()
    .describe('More words for NULL.'),
  types: z
    .record(z.string(), textOfAtMost(256))
    .optional()
    .describe('SQL type by column; OR NULL blanks what does not fit.'),
  time_zone: textOfAtMost(64)
    .refine(isTimeZone, 'must be an IANA name, such as Europe/Oslo')
    .optional()
    .describe('IANA zone of days, months and literals.'),
  as_written: z.boolean().optional().describe('Keep every row, and every column as text.'),
});
