import { quote } from '../../core/errors.ts';
import { isWanted, type TableContext } from './context.ts';

/** The day of an instant depends on the zone, and pandas would give that of the zone which it kept. */
export function askForZone(ctx: TableContext, column: string, zone: string): void {
  if (ctx.options.time_zone !== undefined || !isWanted(ctx, column) || zone === 'Etc/UTC') return;
  ctx.doubts.push({
    kind: 'time_zone',
    column,
    message: `Column ${quote(column)} holds times in ${quote(zone)}, whose day and hour depend on the zone.`,
    readings: [
      { meaning: 'Days and hours in UTC', arguments: { time_zone: 'UTC' } },
      { meaning: `Days and hours in ${zone}`, arguments: { time_zone: zone } },
    ],
  });
}
