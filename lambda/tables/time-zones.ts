// An instant is the same everywhere, but its day is not: 23:30 on 31 March at -07:00 is in April in UTC.
import { quote } from '../core/errors.ts';
import type { TableDoubt } from '../formats/rows/options.ts';
import type { Statement } from '../sql/statement.ts';
import { StatementError } from './statement-error.ts';

const MAX_ZONES = 3;
/** Offsets that lie this close, in minutes, may be the summer and winter of one place. */
const DAYLIGHT_SAVING = 60;

function minutesOf(offset: string): number {
  const [, sign, hours = '0', minutes = '0'] = /([-+])(\d\d?):?(\d\d)?$/.exec(offset) ?? [];
  return (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes));
}

/** A zone's offsets in January and July. */
function offsetsOf(timeZone: string): number[] {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return [0, 6].map((month) => minutesOf(format.format(Date.UTC(new Date().getUTCFullYear(), month))));
}

function zoneAt(minutes: number): string | undefined {
  // The sign in these names is the opposite of the offset's.
  if (minutes % 60 === 0) return `Etc/GMT${minutes > 0 ? '-' : '+'}${Math.abs(minutes / 60)}`;
  const zones = Intl.supportedValuesOf('timeZone');
  return (
    zones.find((zone) => offsetsOf(zone).every((own) => own === minutes)) ??
    zones.find((zone) => offsetsOf(zone).includes(minutes))
  );
}

/**
 * Times from all over the world, UTC among them, have no zone in common but UTC, and raise no doubt.
 *
 * @param written The offsets, such as `-07:00`, and the IANA names that a column's times end in.
 */
export function timeZoneDoubt(column: string, written: string[]): TableDoubt | undefined {
  const zones = written.map((text) =>
    text.includes('/') ? { text, name: text, offsets: offsetsOf(text) } : { text, offsets: [minutesOf(text)] },
  );
  const all = zones.flatMap(({ offsets }) => offsets);
  if (all.includes(0) && Math.max(...all) - Math.min(...all) > DAYLIGHT_SAVING) return undefined;
  const [first, ...others] = zones
    .filter(({ offsets }) => offsets.some((minutes) => minutes !== 0))
    .slice(0, MAX_ZONES)
    .flatMap(({ text, name, offsets }) => {
      const zone = name ?? zoneAt(offsets[0]!);
      return zone ? [{ meaning: `Days and hours at ${text}`, arguments: { time_zone: zone } }] : [];
    });
  if (!first) return undefined;
  return {
    kind: 'time_zone',
    column,
    message: `Column ${quote(column)} holds times at ${written.slice(0, MAX_ZONES).join(', ')}, whose day and hour depend on the zone. time_zone takes any IANA name.`,
    readings: [{ meaning: 'Days and hours in UTC', arguments: { time_zone: 'UTC' } }, first, ...others],
  };
}

/** CloudFront has an instant in two columns. Each alone is in UTC, whatever the zone of the call. */
export function checkSplitTimes({ names, usedOrGrouped = names, uses }: Statement, zone = 'UTC'): void {
  const functions = uses.functions.get('time') ?? [];
  const areTogether = functions.length > 0 && functions.every((name) => /^(\+|\|\||concat(_ws)?|order)$/.test(name));
  if (areTogether || !['date', 'time'].some((name) => usedOrGrouped.has(name)) || !offsetsOf(zone).some(Boolean))
    return;
  const hint = 'Use date + time, as in (date + time)::DATE.';
  throw new StatementError('"date" and "time" are in UTC, and not in time_zone.', hint);
}
