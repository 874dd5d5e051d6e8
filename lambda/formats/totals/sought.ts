// A total that the statement asks for is not left out in silence: it is picked by its name, or it is a question.
import { fold } from '../../sql/sql.ts';
import { EMPTY } from '../grid/row.ts';
import type { TableContext } from '../rows/context.ts';
import { mostlyMisses } from './label-uses.ts';
import { isAmount, isTotalLabel } from './signs.ts';
import type { Evidence, Suspect } from './verdict.ts';

/** A total may be called as its rows are. Of a name that is no label, only all the rows of a table show that it is not. */
function hasOwnNames<Handle>({ sample, columns }: Evidence<Handle>, { names, above, use }: Suspect<Handle>): boolean {
  if (use) return !mostlyMisses(use) && !names.some((name) => above?.includes(name));
  const isWhole = sample.length >= columns.rowCount + columns.heldCount + columns.totalCount;
  return names.every(
    (name) => isTotalLabel(name) || (isWhole && sample.filter(({ cells }) => cells.includes(name)).length === 1),
  );
}

export function howSought<Handle>(
  { soughtAs, soughtEmpty, wanted }: TableContext,
  evidence: Evidence<Handle>,
  suspect: Suspect<Handle>,
): 'picked' | 'named' | undefined {
  if (!soughtAs) return undefined;
  const byName = hasOwnNames(evidence, suspect) ? soughtAs(suspect.names, suspect.above) : undefined;
  const { filledCounts, rowCount } = evidence.columns;
  const nameAt = (at: number): string => fold(evidence.placeOf(at).column);
  // Such as a commission, in a column that only totals fill.
  const isOwnValue = (amount: number, at: number): unknown =>
    isAmount(amount) && filledCounts[at] === 0 && wanted?.has(nameAt(at));
  const isOwnGap = (amount: number, at: number): unknown =>
    amount === EMPTY && filledCounts[at] === rowCount && soughtEmpty?.has(nameAt(at));
  const isRead = (amount: number, at: number): boolean => isAmount(amount) && (wanted?.has(nameAt(at)) ?? true);
  const { amounts } = suspect;
  return byName ?? (amounts.some(isOwnValue) || (amounts.some(isOwnGap) && amounts.some(isRead)) ? 'named' : undefined);
}
