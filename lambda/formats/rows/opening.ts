// What a reader keeps of a file's first and last rows, by which the file shows that it repeats rows of another.
import type { TableContext } from './context.ts';

/** Fewer are equal at the start of two files by chance. */
export const START_ROWS = 3;
/** More files are a program's output, and only their starts are compared. */
export const MAX_EXPORTS = 100;
const KEPT_ROWS = 100;

export interface Opening {
  rows: string[];
  last: string;
  /** Of all the rows. */
  size: number;
  /** A run of the first rows, in each form that the copy of another file may have. */
  runs?: Buffer[];
  /** How often this file's copy has a run, up to 2. */
  count?(run: Buffer): Promise<number>;
}

/** How many of its first rows a file keeps. */
export function openingLength({ fileCount = 1 }: TableContext): number {
  return fileCount > MAX_EXPORTS ? START_ROWS : KEPT_ROWS;
}
