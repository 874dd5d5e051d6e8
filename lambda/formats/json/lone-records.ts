// A stream of records may have a few of another kind, such as an API's error or an export's header. Those share no key
// with the others.
import { fold } from '../../sql/sql.ts';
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
    const known =
      keys.find(({ family }) => family) ?? keys.flatMap(({ twins = [] }) => twins).find(({ family }) => family);
    const own = known?.family ?? { keys: [], count: 0, records: [] };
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

  /** @param wanted Records that have one of these folded keys are asked for. */
  loneRecords(wanted: ReadonlySet<string> | undefined): WrittenRecord[] {
    const [largest, ...others] = [...this.all].sort((a, b) => b.count - a.count);
    const count = sumOf(others.map((family) => family.count));
    const areFew = count <= MAX_LONE_RECORDS && count * MIN_RATIO <= (largest?.count ?? 0);
    const isWanted = ({ key }: RecordField): boolean => wanted?.has(fold(key)) === true;
    return areFew ? others.flatMap(({ keys, records }) => (keys.some(isWanted) ? [] : records)) : [];
  }
}

export function addToFamily(family: Family, line: number, start: number, end: number): void {
  if (family.count++ < MAX_LONE_RECORDS) family.records.push({ line, start, end });
}
