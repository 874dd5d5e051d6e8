// Columns that are lined up with spaces, as programs print them.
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

function hasRuns({ cells, starts = [], quoted }: TextRecord): boolean {
  return !quoted && starts.slice(1).some((start, before) => start > starts[before]! + cells[before]!.length + 1);
}

/** In such text, a row with one space for each column may still lack a cell. */
export function isAligned(sample: TextRecord[]): boolean {
  return sample.length > 0 && hasRuns(sample[0]!) && 2 * sample.filter(hasRuns).length > sample.length;
}

/** A row that lacks cells, if each of the others starts or ends exactly where a name of the header does. */
export function underHeader(record: TextRecord, first: TextRecord): TextRecord {
  const { cells: names, starts = [] } = first.starts ? first : withoutRuns(first);
  if (record.cells.length >= names.length || !(hasRuns(record) || record.starts?.[0])) return record;
  const places = record.starts!.map((start, at) =>
    starts.findIndex((own, name) => own === start || own + names[name]!.length === start + record.cells[at]!.length),
  );
  // A value that reaches under the next name pushes those after it out of place.
  const fits = (place: number, at: number): boolean =>
    place > (places[at - 1] ?? -1) && record.starts![at]! + record.cells[at]!.length <= (starts[place + 1] ?? Infinity);
  if (!places.every(fits)) return record;
  const cells = names.map((_, name) => record.cells[places.indexOf(name)] ?? '');
  return { ...record, cells, written: [...cells] };
}
