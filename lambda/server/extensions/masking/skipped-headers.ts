// The headers of a query's first files, where its arguments or the files' shape keep those from naming the columns.
import { mapAll } from '../../../core/concurrency.ts';
import { ignoring } from '../../../core/errors.ts';
import { MB } from '../../../core/limits.ts';
import type { RunningTool } from '../../../core/tool.ts';
import { COMPRESSED_NAME } from '../../../formats/signatures.ts';
import { findSecretHeader, type SecretHeader } from './cells.ts';
import { distantHeader } from './distant-secrets.ts';
import { READS_AT_ONCE, textReader, textUpTo } from './surroundings.ts';

/** More than a query without a statement reads. */
const PREVIEW_LENGTH = 16 * MB;

/** A file that may have its rows far from their names. */
const isDump = (key: string): boolean => /\.(json|jsonl|ndjson|sql)$/i.test(key.replace(COMPRESSED_NAME, ''));

function stringsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === 'string' ? [value] : [];
}

/**
 * @param shown What the caller is to see of the files.
 * @param isQuestion Its choices may have other columns.
 */
export async function skippedHeaders(
  tool: RunningTool,
  columns: readonly string[] = [],
  shown?: unknown,
  isQuestion = false,
): Promise<SecretHeader[]> {
  const input = tool.input as Record<string, string | undefined>;
  const { bucket, key, prefix, member, sheet, format, header_row, sql } = input;
  const isSkipped = format === 'lines' || header_row !== undefined;
  const mayBeDump =
    isQuestion ||
    member !== undefined ||
    key?.includes('.sql') ||
    columns.some((name) => /^(column(s|\d+)|fields|headers?|values)$/.test(name));
  if (bucket === undefined || !(isSkipped || mayBeDump)) return [];
  const listing = key ? undefined : tool.context.s3.listObjects({ bucket, prefix, maxKeys: READS_AT_ONCE });
  const listed = (await listing?.catch(ignoring()))?.entries.map((entry) => entry.key) ?? [];
  // Most folders that are taken as lines hold logs, which are not worth a read each.
  const chosen = key ? [key] : listed.filter((each) => format !== 'lines' || /\.([ctp]sv|sql)\b/i.test(each));
  const keys = chosen.filter((each) => isSkipped || isDump(each));
  const headers = await mapAll(keys, READS_AT_ONCE, async (each) => {
    const text = { bucket, key: each, member: isDump(each) ? undefined : (member ?? sheet) };
    const start = (await textReader(tool, text)({ start_line: 1 })) ?? '';
    const pieces = textUpTo(tool, text, { length: sql === undefined ? PREVIEW_LENGTH : undefined });
    return [findSecretHeader(start), await distantHeader(start, stringsIn(shown), pieces, tool.context)];
  });
  return headers.flat().filter((header) => header !== undefined);
}
