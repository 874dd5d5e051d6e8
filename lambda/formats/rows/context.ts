import type { RunContext } from '../../core/context.ts';
import type { JsonUses } from '../../sql/json-usage.ts';
import type { Session } from '../../sql/session.ts';
import { fold } from '../../sql/sql.ts';
import type { ObjectSource } from '../bytes/object-source.ts';
import type { FileSums } from '../totals/rollup.ts';
import type { TableNames } from '../totals/survey.ts';
import type { Notes } from './notes.ts';
import type { TableDoubt, TableOptions } from './options.ts';
import type { RowLog } from './row-log.ts';

export type { TableOptions };

/** What every step of loading one table works with. */
export interface TableContext {
  session: Session;
  context: RunContext;
  options: TableOptions;
  notes: Notes;
  /** How many files of the table are read. @default 1 */
  fileCount?: number;
  /** Set where several files, members or sheets could have the same rows. */
  rowLog?: RowLog | undefined;
  /** Each file that is searched for totals adds its sums, since a total may be that of all the files. */
  fileSums?: FileSums[];
  /** The keys of the files in which a row is, or may be, a total. */
  filesWithTotals?: Set<string>;
  /** The amounts of a row that is known to add up all the files, by column. */
  grandTotals?: ReadonlyMap<number, number>;
  /** Readers add the sums of each name. */
  names?: TableNames | undefined;
  /** The files are known to be a rollup, alone or together. */
  isRollup?: boolean;
  /**
   * Whether a total with these names is wanted: `picked` if rows are chosen by name, `named` if others count too.
   * Absent under a restriction, where the outcome must tell nothing of hidden rows.
   */
  soughtAs?: ((names: string[], rowAbove?: string[]) => 'picked' | 'named' | undefined) | undefined;
  /** The folded names of the columns in which a filter looks for NULL, as for a subtotal. Absent as `soughtAs` is. */
  soughtEmpty?: ReadonlySet<string> | undefined;
  /** Add to it what the files do not settle. */
  doubts: TableDoubt[];
  /** The folded names of the columns whose values are needed. The others only have to exist. @default all */
  wanted: ReadonlySet<string> | undefined;
  /** Which others are needed to check the statement. */
  isAlsoWanted?: ((column: string) => boolean) | undefined;
  /** The folded names of the nested keys that are needed, of an object with too many keys to give a field each. */
  wantedKeys?: ReadonlySet<string> | undefined;
  /** The nested values that are wanted as the JSON that is stored. */
  jsonUses?: JsonUses | undefined;
  /** The folded names of the columns that a filter may test. Statistics of the others are not needed. */
  filtered?: ReadonlySet<string> | undefined;
  /** Only the columns and first rows are wanted. */
  isPreview: boolean;
  /** Objects of the table that are already being fetched, by key. */
  opened?: ReadonlyMap<string, Promise<ObjectSource>> | undefined;
}

export function isWanted({ wanted, isAlsoWanted }: TableContext, column: string): boolean {
  return (wanted?.has(fold(column)) ?? true) || isAlsoWanted?.(column) === true;
}
