// The last rows of a table, which may be a summary: those below a gap or a total, those without a key, and those named
// as statistics.
import type { Row } from '../grid/row.ts';
import { MEAN_LABEL, STATISTIC } from './signs.ts';

export const SUMMARY_ROWS = 8;
/** What an invoice adds to the total of its items. */
const CHARGE = /\b(tax|vat|gst|hst|tva|mwst|ust|iva|btw|shipping|freight|delivery|versand|discount|rabatt|tip)\b/i;
const SHORT_NAME = /^\W*\p{L}{1,5}\W*$/u;
const MIN_SUMMARISED_ROWS = 3;
/** One of these alone may be a person. */
const MAY_BE_PERSON = /^(max|min|count)$/i;

const isStatistic = (name: string): boolean => STATISTIC.test(name) && !MAY_BE_PERSON.test(name);

type ClosingRow<Item> = { row: Row; item: Item };

export class ClosingRows<Item> {
  /** The rows since an empty row or a total, while they are few enough to be a summary. */
  trailing: { after: 'gap' | 'subtotal' | 'total'; cause?: Item; rows: ClosingRow<Item>[] } | undefined;
  /** The last rows, while they lack a key. */
  keyless: Item[] = [];
  /** The rows that are named as charges, while only those and sums follow a total. */
  charges: Item[] | undefined;
  private statistics: (ClosingRow<Item> & { name: string })[] = [];

  addTotal(item: Item, after: 'subtotal' | 'total'): void {
    this.charges ??= [];
    this.trailing = { after, cause: item, rows: [] };
  }

  /** @param position How many rows of data are above it. */
  add(row: Row, item: Item, isSetOff: boolean, position: number, lacksKey: boolean): void {
    this.keyless = lacksKey ? [...this.keyless, item].slice(-SUMMARY_ROWS) : [];
    if (isSetOff && this.trailing?.after !== 'total') this.trailing = { after: 'gap', rows: [] };
    if (this.trailing && this.trailing.rows.push({ row, item }) > SUMMARY_ROWS) this.trailing = undefined;
    const name = row.cells.find((cell) => cell !== '') ?? '';
    const isNew = (STATISTIC.test(name) || MEAN_LABEL.test(name)) && this.statistics.every((one) => one.name !== name);
    if ((this.isInSummary() && SHORT_NAME.test(name)) || (isNew && position >= MIN_SUMMARISED_ROWS))
      this.statistics.push({ row, item, name });
    else this.statistics = [];
  }

  /** @param isSum It adds up rows above it. */
  addCharge({ cells }: Row, item: Item, isSum: boolean): void {
    if (!this.charges || isSum) return;
    if (cells.some((cell) => CHARGE.test(cell)) && this.charges.length < SUMMARY_ROWS) this.charges.push(item);
    else this.charges = undefined;
  }

  /** Below Mean and SD, a short name such as n is another statistic. Below SD alone, it is another state. */
  private isInSummary(): boolean {
    const { statistics, trailing } = this;
    const hasSeveral = statistics.length > 1 || trailing?.cause !== undefined;
    return hasSeveral && statistics.length < SUMMARY_ROWS && statistics.some(({ name }) => isStatistic(name));
  }

  addData(): void {
    this.charges = undefined;
    if (this.statistics.length + this.keyless.length > 0) [this.statistics, this.keyless] = [[], []];
  }

  /** @param sample In which a lone Max or Min has its number too. */
  lastStatistics(sample: Row[]): Item[] {
    const { statistics } = this;
    const repeats = ({ cells, line }: Row): boolean =>
      sample.some(
        (other) =>
          other.line < line &&
          cells.some((cell, at) => /\d.*\d.*\d/.test(cell) && cell === other.cells[at]) &&
          cells.slice(1).every((cell, at) => cell === '' || cell === other.cells[at + 1]),
      );
    const isTelling = ({ name, row }: (typeof statistics)[number]): boolean =>
      isStatistic(name) || (STATISTIC.test(name) && repeats(row));
    return statistics.length > 1 || statistics.some(isTelling) ? statistics.map(({ item }) => item) : [];
  }
}
