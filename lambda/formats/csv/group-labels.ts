// A pivot table, pasted or printed, has each group's label only in the group's first row.
import { quote } from '../../core/errors.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { Outline } from './outline.ts';
import { filled, type Row } from './row.ts';

/** Whether the first column starts with a label, has each label once, and is empty in many rows that have other values. */
export function groupLabelDoubts({ names: [name], block }: Outline, key: string): TableDoubt[] {
  const labels = block.flatMap(({ cells }) => cells[0] || []);
  const members = block.filter((row) => !row.cells[0] && row.cells[1] && filled(row).length > 1);
  const isOutline = block[0]?.cells[0] && 4 * members.length >= block.length && new Set(labels).size === labels.length;
  if (!name || !isOutline || (labels.length < 2 && members.length < 3)) return [];
  const readings: TableDoubt['readings'] = [
    { meaning: 'They have no value', arguments: { fill_down: false } },
    { meaning: 'They repeat the label above', arguments: { fill_down: true } },
  ];
  const message = `Column ${quote(name)} has empty cells below each label, as a pivot table has.`;
  return [{ kind: 'group_labels', key, column: name.trim(), message, readings }];
}

/** Gives a function that fills the empty cells at the start of each row. The rules for totals still see them empty. */
export function labelFiller({ numbers }: Outline): (row: Row) => void {
  let above: string[] = [];
  const amountsAt = numbers.find((column) => column > 0) ?? Infinity;
  return (row) => {
    const values = row.values ?? row.cells;
    const count = Math.min(values.findIndex(Boolean), amountsAt);
    if (count > 0) row.values = values.map((value, at) => (at < count ? (above[at] ?? '') : value));
    above = row.values ?? values;
  };
}
