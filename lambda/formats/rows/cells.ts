/** The cells of some rows, one row after another, as a reader has them without making a string of any. */
export interface Cells {
  bytes: Buffer;
  /** NaN for text. */
  amounts: Float64Array;
  /** Where each text starts and ends, without its quotes. */
  bounds: Int32Array;
  /** The text that a table has for such bytes. Nothing for a nested value. */
  textOf(bytes: Buffer, start: number, end: number): string | undefined;
}
