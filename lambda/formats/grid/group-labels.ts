// A value that holds for a group of rows may stand only in the first: a pivot table's label, or an order's status beside
// the first of its items.
import { quote } from '../../core/errors.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { Outline } from './outline.ts';
import { filled, type Row } from './row.ts';

const KEY_NAME = /(\b|_)(id|customer|zip|phone|number|no)$/i;

/** Whether the first column starts with a label, has each label once, and is empty in many rows that have other values. */
function isPivot({ block }: Outline): boolean {
  const labels = block.flatMap(({ cells }) => cells[0] || []);
  const members = block.filter((row) => !row.cells[0] && row.cells[1] && filled(row).length > 1);
  const isOutline = block[0]?.cells[0] && 4 * members.length >= block.length && new Set(labels).size === labels.length;
  return Boolean(isOutline) && (labels.length > 1 || members.length > 2);
}

/** The columns that are empty in each row that repeats the key above. Amounts count once, and are not among them. */
function columnsOfFirstRows({ block, names, numbers }: Outline, keyAt: number): number[] {
  const { firsts = [], others = [] } = Object.groupBy(block, ({ cells }, at) =>
    cells[keyAt] && cells[keyAt] === block[at - 1]?.cells[keyAt] ? 'others' : 'firsts',
  );
  const countIn = (rows: Row[], column: number): number => rows.filter(({ cells }) => cells[column]).length;
  const columns = [...names.keys()].filter((column) => countIn(firsts, column) > 0 && countIn(others, column) === 0);
  const full = columns.filter((column) => countIn(firsts, column) === firsts.length);
  // One such column may be a flag of the first row itself.
  const isSure = full.length > 1 || full.some((column) => new Set(firsts.map(({ cells }) => cells[column])).size > 1);
  if (!isSure || others.length < 2 || firsts.length < 2) return [];
  return columns.filter((column) => !numbers.includes(column) || KEY_NAME.test(names[column]!));
}

/** The place of a key among the first columns, and the columns that go with it. */
function groupColumns(outline: Outline): { keyAt: number; columns: number[] } | undefined {
  return [0, 1]
    .map((keyAt) => ({ keyAt, columns: columnsOfFirstRows(outline, keyAt) }))
    .find(({ columns }) => columns.length > 0);
}

export function groupLabelDoubts(outline: Outline, key: string): TableDoubt[] {
  const readings: TableDoubt['readings'] = [
    { meaning: 'They have no value', arguments: { fill_down: false } },
    { meaning: 'They repeat the label above', arguments: { fill_down: true } },
  ];
  const columns = isPivot(outline) ? [0] : (groupColumns(outline)?.columns ?? []);
  const names = columns.map((at) => outline.names[at] || `column${at + 1}`);
  return names.map((name) => {
    const message = `Column ${quote(name)} has empty cells below each label, which may hold for a group of rows.`;
    return { kind: 'group_labels', key, column: name.trim(), message, readings, changesGroups: true };
  });
}

/** Gives a function that fills those cells of each row. The rules for totals still see them empty. */
export function labelFiller(outline: Outline): (row: Row) => void {
  let above: string[] = [];
  const amountsAt = outline.numbers.find((column) => column > 0) ?? Infinity;
  const { keyAt = 0, columns = [] } = groupColumns(outline) ?? {};
  return (row) => {
    const values = row.values ?? row.cells;
    const count = Math.min(values.findIndex(Boolean), amountsAt);
    const isOpen = (at: number): boolean => at < count || (values[keyAt] === above[keyAt] && columns.includes(at));
    above = row.values = values.map((value, at) => (isOpen(at) ? value || (above[at] ?? '') : value));
  };
}
