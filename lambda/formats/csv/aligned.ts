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

const isSpread = ({ cells, starts = [], quoted }: TextRecord): boolean =>
  !quoted && starts.some((start, at) => start > (at > 0 ? starts[at - 1]! + cells[at - 1]!.length + 1 : 0));

/** A row that lacks cells, with each of the others under the name that it overlaps. */
export function underHeader(record: TextRecord, [first, second]: TextRecord[]): TextRecord {
  const header = first?.starts || !first ? first : withoutRuns(first);
  const isShort = header && record.cells.length < header.cells.length && second?.cells.some(isFigure);
  if (!isShort || !isSpread(record)) return record;
  const places = record.starts!.map((start, at) =>
    header.starts!.findIndex(
      (own, name) => own < start + record.cells[at]!.length && start < own + header.cells[name]!.length,
    ),
  );
  if (!places.every((place, at) => place > (places[at - 1] ?? -1))) return record;
  const cells = header.cells.map((_, name) => record.cells[places.indexOf(name)] ?? '');
  return { ...record, cells, written: [...cells] };
}
