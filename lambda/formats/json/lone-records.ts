// A stream of records may have a few of another kind, such as an API's error or an export's header. Those share no key
// with the others.
import { sumOf } from '../totals/sum.ts';
import type { RecordField } from './record-field.ts';

/** With more, the stream has several kinds of record by design. */
const MAX_LONE_RECORDS = 100;
const MIN_RATIO = 3;

/** A record's number, and where its row starts and ends in the copy. */
export interface WrittenRecord {
  line: number;
  start: number;
  end: number;
}

/** Records that are linked by their keys. */
export interface Family {
  keys: RecordField[];
  count: number;
  /** The first of them. */
  records: WrittenRecord[];
}

export class Families {
  private readonly all = new Set<Family>();

  /** Joins the families of a record's keys, and gives the one that they are then. */
  of(keys: RecordField[]): Family {
    const own = keys.find(({ family }) => family)?.family ?? { keys: [], count: 0, records: [] };
    this.all.add(own);
    for (const key of keys) {
      if (key.family === own) continue;
      const other = key.family ?? { keys: [key], count: 0, records: [] };
      this.all.delete(other);
      for (const moved of other.keys) moved.family = own;
      own.keys.push(...other.keys);
      own.records.push(...other.records);
      own.count += other.count;
    }
    return own;
  }

  loneRecords(): WrittenRecord[] {
    const [largest, ...others] = [...this.all].sort((a, b) => b.count - a.count);
    const count = sumOf(others.map((family) => family.count));
    const areFew = count <= MAX_LONE_RECORDS && count * MIN_RATIO <= (largest?.count ?? 0);
    return areFew ? others.flatMap(({ records }) => records) : [];
  }
}

export function addToFamily(family: Family, line: number, start: number, end: number): void {
  if (family.count++ < MAX_LONE_RECORDS) family.records.push({ line, start, end });
}
