// Totals above their rows are found by going back over the rows. This tells for how long those are worth keeping.
import { addsUp, addTo, isNear, type Mark, noRows, oddsOfSum, type Sum } from './sum.ts';
import { isAmount, UNLIKELY } from './signs.ts';

/** Amounts of both signs may cancel out, but hardly to this part of their sizes. */
const MAX_CANCELLED = 100;
/** So many rows may pass before a total or the first negative amount, and so many sums in turn may be chance. */
export const FEW = 10;
/** So many rows in turn may lack an amount. */
const MAX_GAP = 1000;

/** A row that may be a total, with the sum of those below it. */
type Lead = Sum & { total: number; mark: Mark };

/** Follows a column for as long as one of the few rows after each group is the total of the next. */
export class Leads {
  readonly column: number;
  /** Of the groups that hardly add up by chance. */
  sureCount = 0;
  private open: Lead[] = [];
  private sinceGroup = 0;
  private hasNegative = false;
  /** The last few, which a column with a pattern repeats. */
  private totals: number[] = [];
  private chances = 0;
  private gap = 0;

  constructor(column: number) {
    this.column = column;
  }

  follows(amounts: Float64Array, mark: Mark): boolean {
    const amount = amounts[this.column]!;
    if (!isAmount(amount)) return ++this.gap < MAX_GAP;
    this.gap = 0;
    this.hasNegative ||= amount < 0;
    for (const lead of this.open) addTo(lead, amount);
    const closed = this.open.find((lead) => addsUp(lead, lead.total, lead.mark));
    if (closed) this.close(closed);
    else if (this.open.some((lead) => lead.count > FEW / 2 && isNear(lead, lead.total))) this.sinceGroup = 0;
    this.open = this.open.filter((lead) => this.mayClose(lead));
    if (this.sinceGroup++ < FEW) this.open.push({ ...noRows(), total: amount, mark });
    return this.open.length > 0 && this.chances < FEW;
  }

  private mayClose({ count, sum, size, total }: Lead): boolean {
    if (count < FEW) return true;
    if (!this.hasNegative) return size < total;
    // A sum that is mostly of one sign does not come back from far past its total.
    const isPast = 2 * Math.abs(sum) > size && Math.abs(sum) > 2 * Math.abs(total);
    return !isPast && size < Math.abs(total) * MAX_CANCELLED;
  }

  private close(lead: Lead): void {
    const { total } = lead;
    const isSure = oddsOfSum(lead, total) > UNLIKELY && !this.totals.includes(total);
    this.chances = isSure ? 0 : this.chances + 1;
    this.sureCount += Number(isSure);
    this.totals = [total, ...this.totals.slice(0, 2)];
    this.sinceGroup = 0;
    // A sum that may be chance leaves the longer ones open.
    this.open = this.open.filter((one) => one !== lead);
  }
}
