/** What a doubt is about. Code and tests go by this, never by a message's words. */
export type DoubtKind =
  | 'charset'
  | 'delimiter'
  | 'quoting'
  | 'header'
  | 'totals'
  | 'extra_rows'
  | 'sheet'
  | 'envelope'
  | 'invalid_records'
  | 'files'
  | 'renamed'
  | 'folder'
  | 'group_labels'
  | 'merged'
  | 'date_order'
  | 'decimal_separator'
  | 'null_words'
  | 'type'
  | 'unit'
  | 'order'
  | 'time_zone';

/** One way to read a table, and the arguments that choose it. With those arguments, the doubt does not arise. */
export interface Reading<Arguments extends object = object> {
  meaning: string;
  arguments: Arguments;
  /** It drops values that may count, so the caller has to choose it, even if no other reading fits. */
  needsConsent?: boolean | undefined;
  /** It leaves a column as text, in which 9 ranks above 10. */
  isText?: boolean | undefined;
}

/** Something about a table that its files do not settle. */
export interface Doubt<Arguments extends object = object> {
  kind: DoubtKind;
  /** The cause, as a whole sentence. */
  message: string;
  /** The object that it is about, if not all. */
  key?: string | undefined;
  /**
   * Set when the readings differ only in the type and values of this column, which until then is text as written.
   * Otherwise they may differ in anything, and the table is loaded with the first.
   */
  column?: string | undefined;
  /** The column, or the dotted path of the nested value in it. */
  path?: string | undefined;
  /** The first reading holds for any statement that it fits. The others are tried only when it does not. */
  hasDefault?: boolean | undefined;
  /** Rows that are in one group under one reading may be in two under another. */
  changesGroups?: boolean | undefined;
  readings: [Reading<Arguments>, Reading<Arguments>, ...Reading<Arguments>[]];
}
