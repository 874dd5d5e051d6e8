// Average is also a rating, and All a kind of ticket. Among many such rows some add up by chance, so a label is judged by
// all the rows that have it.
import { isPlainTotal } from './signs.ts';

const MAX_LABELS = 10_000;
/** A summary may go on with this many rows that do not add up. */
const CLOSING_ROWS = 2;

export interface LabelUse {
  label: string;
  /** How many of its rows add up, and how many do not. */
  fits: number;
  misses: number;
  /** The arithmetic leaves one of its rows open. */
  mayFit?: boolean;
  /** One of its rows adds up in a way that tells little. */
  fitsWeakly?: boolean;
  /** How many rows that are no totals reach to its last row, and to the first two of its rows that follow each other. */
  last: number;
  firstPair: number;
}

/** `weak`: the row only repeats another, is all zeros, or is a mean of few digits. `open`: the arithmetic cannot tell. */
export type Fit = 'sum' | 'weak' | 'open' | 'none';

export const mostlyMisses = ({ fits, misses }: LabelUse): boolean => misses > Math.max(1, fits);

export class LabelUses {
  private readonly uses = new Map<string, LabelUse>();
  private misses = 0;

  /** @param rowCount Of the rows above that have no label. */
  add(label: string, rowCount: number, fit: Fit): LabelUse {
    const use = this.uses.get(label) ?? { label, fits: 0, misses: 0, last: -1, firstPair: Infinity };
    if (this.uses.size < MAX_LABELS) this.uses.set(label, use);
    const isPair = use.last === rowCount + this.misses;
    if (isPair) use.firstPair = Math.min(use.firstPair, use.last);
    if (fit === 'open') use.mayFit = true;
    else if (fit === 'weak' || (fit === 'sum' && isPair)) use.fitsWeakly = true;
    else if (fit === 'sum') use.fits++;
    else {
      use.misses++;
      this.misses++;
    }
    use.last = rowCount + this.misses;
    return use;
  }

  /** The totals of groups reach to the end of their table, and each has rows above it. */
  isCategory(use: LabelUse, rowCount: number): boolean {
    const isAmidData = Math.min(use.last, use.firstPair) + CLOSING_ROWS < rowCount + this.misses;
    return isAmidData && mostlyMisses(use) && !isPlainTotal(use.label);
  }

  /** Whether a label may be that of totals, though the row at hand does not show it. */
  mayFit(use: LabelUse, rowCount: number): boolean {
    return use.mayFit === true || (use.fitsWeakly === true && use.last === rowCount + this.misses);
  }
}
