// The tables of a call, where some may be datasets.
import type { RunContext } from '../../core/context.ts';
import { type CallerDataset, DATASETS } from '../../core/datasets.ts';
import { type ErrorCode, hasCode, quote, ToolError } from '../../core/errors.ts';
import { fold } from '../../sql/sql.ts';
import { StatementError } from '../statement-error.ts';
import type { TableArguments } from './context.ts';
import type { Loader } from './loader.ts';

/** A table as the call names it: by its place, or as a dataset with perhaps more arguments. */
export type NamedTable = Omit<TableArguments, 'bucket'> & { bucket?: string | undefined; dataset?: string | undefined };

export interface CallTable {
  named: NamedTable;
  given: TableArguments;
  dataset?: CallerDataset | undefined;
}

/** Failures that the caller can do something about, and whose code alone says nothing of the files. */
const TEMPORARY: ErrorCode[] = ['Timeout', 'SlowDown', 'Unavailable', 'PreconditionFailed', 'QuotaExceeded'];

const invalid = (message: string, hint: string): ToolError => new ToolError('InvalidArgument', message, hint);

export function callerDatasets(context: RunContext): readonly CallerDataset[] {
  return context.get(DATASETS) ?? [];
}

export function toCallTable(context: RunContext, named: NamedTable): CallTable {
  if (named.dataset === undefined) return { named, given: named as TableArguments };
  const { name, bucket, dataset: wanted, ...rest } = named;
  const dataset = callerDatasets(context).find((one) => fold(one.name) === fold(wanted));
  if (!dataset) throw invalid(`There is no dataset ${quote(wanted)}.`, 's3_list_buckets lists those that you have.');
  const own = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined));
  const refused = dataset.boundary && Object.keys(own).find((argument) => argument !== 'time_zone');
  if (refused) throw invalid(`The operator has set how ${quote(dataset.name)} is read.`, `Leave out ${refused}.`);
  const types = (dataset.table.types ?? rest.types) && { types: { ...dataset.table.types, ...rest.types } };
  return { named, dataset, given: { ...dataset.table, ...own, ...types, name } };
}

/** The cause may show hidden values or keys, so only the operator's log gets it. */
export function operatorError({ name }: CallerDataset, cause: unknown): ToolError {
  const message = `The dataset ${quote(name)} cannot be read as it is set up.`;
  return new ToolError('Unsupported', message, "Ask the operator, who finds the cause in the server's log.", { cause });
}

export function withoutDetails(dataset: CallerDataset, cause: unknown): ToolError {
  if (hasCode(cause, 'EntityTooLarge')) {
    const message = `The statement reads more of ${quote(dataset.name)} than one call may.`;
    return new ToolError('EntityTooLarge', message, 'Filter on its partitions, or select fewer columns.', { cause });
  }
  if (!hasCode(cause, ...TEMPORARY)) return operatorError(dataset, cause);
  const message = `The dataset ${quote(dataset.name)} could not be read just now.`;
  return new ToolError(cause.code, message, 'Try again.', { cause });
}

/** A loader that tells nothing of a dataset's files: no error's cause, note, count or other way to read them. */
export function silentLoader(dataset: CallerDataset, open: () => Promise<Loader>): Loader {
  let loader: Promise<Loader> | undefined;
  return async (...request) => {
    try {
      const loaded = await (await (loader ??= open()))(...request);
      return { ...loaded, notes: [], loadDoubts: [], objectsRead: 0 };
    } catch (error) {
      throw error instanceof StatementError ? error : withoutDetails(dataset, error);
    }
  };
}
