// Columns that are lined up with spaces, as programs print them.
import { isFigure } from '../grid/row.ts';
import type { TextRecord } from './records.ts';

/** Such text has no empty cell between two spaces. */
export function withoutRuns(record: TextRecord): TextRecord {
  const kept = [...record.cells.keys()].filter((index) => record.cells[index] || record.quoted?.includes(index));
  const cells = kept.map((index) => record.cells[index]!);
  const lineStart = record.ends[0]! - record.cells[0]!.length;
  return {
    ...record,
    cells,
    written: [...cells],
    starts: kept.map((index) => record.ends[index]! - record.cells[index]!.length - lineStart),
    quoted: record.quoted?.map((index) => kept.indexOf(index)),
  };
}

/** Whether two spaces part some cells. Under such a header, a row with a space for each column may still lack a cell. */
export function isAligned(record: TextRecord | undefined): boolean {
  const { cells = [], starts = [], quoted } = record ?? {};
  return !quoted && starts.slice(1).some((start, before) => start > starts[before]! + cells[before]!.length + 1);
}

/** A row that lacks cells, with each of the others under the name that it overlaps. */
export function underHeader(record: TextRecord, [first, second]: TextRecord[]): TextRecord {
  const header = first?.starts || !first ? first : withoutRuns(first);
  const isShort = header && record.cells.length < header.cells.length && second?.cells.some(isFigure);
  if (!isShort || !(isAligned(record) || record.starts?.[0])) return record;
  const places = record.starts!.map((start, at) =>
    header.starts!.findIndex(
      (own, name) => own < start + record.cells[at]!.length && start < own + header.cells[name]!.length,
    ),
  );
  if (!places.every((place, at) => place > (places[at - 1] ?? -1))) return record;
  const cells = header.cells.map((_, name) => record.cells[places.indexOf(name)] ?? '');
  return { ...record, cells, written: [...cells] };
}
