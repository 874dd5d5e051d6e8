// pandas stores a period, in Arrow and in Parquet, as its number from the one that ends in 1970. It is read as its start.

const MONTHS = ['JAN', 'FEB', 'MAR', 'APR', 'MAY', 'JUN', 'JUL', 'AUG', 'SEP', 'OCT', 'NOV', 'DEC'];
const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
/** What pandas called these frequencies before 2.2. */
const FORMER_NAMES: Record<string, string> = { A: 'Y', H: 'h', T: 'min', S: 's', L: 'ms', U: 'us', N: 'ns' };
export const MICROSECONDS: Record<string, number> = {
  h: 3_600_000_000,
  min: 60_000_000,
  s: 1_000_000,
  ms: 1000,
  us: 1,
};

/** A period starts `number * length + shift` units after 1970 began. */
interface Period {
  unit: 'months' | 'days' | 'weekdays' | 'us' | 'ns';
  length: number;
  shift: number;
}

/** @param metadata That of Arrow's extension type, such as `{"freq": "Q-DEC"}`. */
export function periodOf(metadata: string): Period {
  const [, written = '', anchor = ''] = /"freq":\s*"\d*([a-z]+)(?:-(\w+))?"/i.exec(metadata) ?? [];
  const name = FORMER_NAMES[written] ?? written;
  const months = { Y: 12, Q: 3, M: 1 }[name];
  if (months) return { unit: 'months', length: months, shift: MONTHS.indexOf(anchor || 'DEC') + 1 - MONTHS.length };
  if (name === 'W') return { unit: 'days', length: 7, shift: WEEKDAYS.indexOf(anchor || 'SUN') - 10 };
  const unit = ({ D: 'days', B: 'weekdays', ns: 'ns' } as const)[name] ?? 'us';
  return { unit, length: MICROSECONDS[name] ?? 1, shift: 0 };
}
