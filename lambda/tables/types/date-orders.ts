// What a format, or the months that dates fall in, says of the order of day and month.
import type { Source, Tally } from './classifier.ts';
import { DATE_ORDERS, type DateOrder } from './spellings.ts';

/** The first and the last month of a table may have no day past the 12th. */
const MIN_SCATTERED_MONTHS = 3;

export function orderIn(format: string | undefined): DateOrder | undefined {
  const letters = format?.match(/(?<=%-?)[dmyY]/g)?.join('');
  return DATE_ORDERS.find((order) => order === letters?.toLowerCase());
}

const monthsOf = (dates: Tally[], order: DateOrder): number[] => [
  ...new Set(dates.flatMap(({ months }) => months[order])),
];

/** The order in which the dates are the firsts of over twelve months in turn, and not some days of each January. */
export function monthlyOrder(dates: Tally[]): DateOrder | undefined {
  return DATE_ORDERS.find((order) => {
    const months = dates.every(({ areFirsts }) => areFirsts[order]) ? monthsOf(dates, order) : [];
    return months.length > 12 && Math.max(...months) - Math.min(...months) === months.length - 1;
  });
}

/**
 * Takes back an order that a file has from another, if it scatters the dates over months that no sure date has, and the
 * other order does not. Gives whether files that were tallied together may hide such a one.
 */
export function reopenScattered(dates: Tally[], bySource: Map<Source | undefined, DateOrder[]>): boolean {
  const { sure = [], unsure = [] } = Object.groupBy(dates, ({ decades }) =>
    decades.dmy === null || decades.mdy === null ? 'sure' : 'unsure',
  );
  const known = new Set(sure.flatMap(({ months }) => [...months.dmy, ...months.mdy]));
  let mayHideOne = false;
  for (const [source, own] of Map.groupBy(sure.length > 0 ? unsure : [], (tally) => tally.source)) {
    const [order, other] = bySource.get(source)![0] === 'mdy' ? (['mdy', 'dmy'] as const) : (['dmy', 'mdy'] as const);
    const [scattered = 0, otherwise = 0] = [order, other].map(
      (one) => new Set(monthsOf(own, one)).difference(known).size,
    );
    if (scattered < MIN_SCATTERED_MONTHS || own.every(({ areFirsts }) => areFirsts[order])) continue;
    mayHideOne ||= source.parts.length > 1;
    if (otherwise <= 1 && sure.every((tally) => tally.source !== source)) bySource.set(source, [order, other]);
  }
  return mayHideOne;
}
