import { contextKey } from './context.ts';

/** One text among those that a call shows lines of. */
export interface TextName {
  key: string;
  /** As s3_read_object takes it. */
  member?: string | undefined;
}

export interface LineWatcher {
  add(line: string): void;
  end(): void;
}

/** What tools tell masking, and ask of it. A call has this only where secrets are masked. */
export interface Masks {
  /**
   * Call it before the statement runs, so that a secret is known under any name that the statement gives it.
   *
   * @param tree DuckDB's syntax tree. Without one, any result column may hold any table column.
   * @param tableColumns The names of the columns of all tables.
   */
  noteStatement(tree: object | undefined, tableColumns: readonly string[]): void;
  /** The first bytes of a decoded text, where a table has its header. This saves masking from fetching them again. */
  noteTextStart(text: TextName, start: Buffer): void;
  /** Takes each line of a text that becomes a row of its own, so that a secret is known apart from its name. */
  watchLines(): Promise<LineWatcher>;
  /** For rows of the noted statement that leave in another form than a reply's `rows`, such as a chart. */
  maskRows(columns: readonly string[], rows: unknown[][]): Promise<unknown[][]>;
  /** For a page that leaves as a picture, in which no mask can be set. Its secrets may be named on an earlier page. */
  holdsSecret(text: string, earlierPages: () => Promise<string>): Promise<boolean>;
  /** Saved rows are never masked. This refuses to save a secret under a name by which it would not be known again. */
  checkSavedColumns(
    columns: readonly string[],
    firstRows: () => Promise<{ rows: unknown[][]; hasMore: boolean }>,
  ): Promise<void>;
  /** Refuses in the same way to read a secret under a new name. */
  checkRenames(renames: Record<string, string>): Promise<void>;
}

export const MASKS = contextKey<Masks>('masks');
