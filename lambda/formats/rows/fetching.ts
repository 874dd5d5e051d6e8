import { formatSize } from '../../core/limits.ts';
import { checkScanRoom, type ScanBudget } from '../../core/scan-budget.ts';
import { LESS_INPUT_HINT } from '../../sql/session.ts';
import { COMPRESSED_NAME } from '../signatures.ts';
import { formatByExtension } from '../list.ts';

export const PARALLEL_REQUESTS = 16;

/** Whether a name promises something that is read from its start, as Parquet is not. The bytes still decide what it is. */
export function isReadFromStart(key: string): boolean {
  return COMPRESSED_NAME.test(key) || (formatByExtension(key)?.name ?? 'parquet') !== 'parquet';
}

/** Refuses, before they are fetched, bytes that would take the call past its limit. */
export function checkScanSize(budget: ScanBudget, more: number): void {
  const needed = formatSize(budget.traffic.bytesRead + more);
  checkScanRoom(budget, more, { label: `the query's input, at least ${needed},` }, LESS_INPUT_HINT);
}
