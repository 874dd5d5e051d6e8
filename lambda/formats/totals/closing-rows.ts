// The last rows of a table, which may be a summary: those below a gap or a total, and those named as statistics.
import type { Row } from '../grid/row.ts';
import { MEAN_LABEL, STATISTIC } from './signs.ts';

export const SUMMARY_ROWS = 8;
const MIN_SUMMARISED_ROWS = 3;
/** One of these alone may be a person. */
const MAY_BE_PERSON = /^(max|min|count)$/i;

type ClosingRow<Item> = { row: Row; item: Item };

export class ClosingRows<Item> {
  /** The rows since an empty row or a total, while they are few enough to be a summary. */
  trailing: { after: 'gap' | 'subtotal' | 'total'; cause?: Item; rows: ClosingRow<Item>[] } | undefined;
  private statistics: (ClosingRow<Item> & { name: string })[] = [];

  addTotal(item: Item, after: 'subtotal' | 'total'): void {
    this.trailing = { after, cause: item, rows: [] };
  }

  /** @param position How many rows of data are above it. */
  add(row: Row, item: Item, isSetOff: boolean, position: number): void {
    if (isSetOff && this.trailing?.after !== 'total') this.trailing = { after: 'gap', rows: [] };
    if (this.trailing && this.trailing.rows.push({ row, item }) > SUMMARY_ROWS) this.trailing = undefined;
    const name = row.cells.find((cell) => cell !== '') ?? '';
    const isNew = (STATISTIC.test(name) || MEAN_LABEL.test(name)) && this.statistics.every((one) => one.name !== name);
    if (isNew && position >= MIN_SUMMARISED_ROWS) this.statistics.push({ row, item, name });
    else this.addData();
  }

  addData(): void {
    if (this.statistics.length > 0) this.statistics = [];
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
      STATISTIC.test(name) && (!MAY_BE_PERSON.test(name) || repeats(row));
    return statistics.length > 1 || statistics.some(isTelling) ? statistics.map(({ item }) => item) : [];
  }
}
