// What the zone at the end of a written time stands for.

const ABBREVIATIONS: Record<string, string> = {
  '+00:00': 'Z z UT UTC GMT WET',
  '+01:00': 'CET MEZ BST WEST WAT',
  '+02:00': 'CEST MESZ EET SAST CAT',
  '+03:00': 'EEST MSK EAT IDT',
  '+07:00': 'ICT WIB',
  '+08:00': 'SGT HKT AWST PHT MYT',
  '+09:00': 'JST KST',
  '+09:30': 'ACST',
  '+10:00': 'AEST',
  '+10:30': 'ACDT',
  '+11:00': 'AEDT',
  '+12:00': 'NZST',
  '+13:00': 'NZDT',
  '-03:00': 'ADT BRT ART',
  '-04:00': 'EDT',
  '-05:00': 'EST CDT',
  '-06:00': 'MDT',
  '-07:00': 'MST PDT',
  '-08:00': 'PST AKDT',
  '-09:00': 'AKST',
  '-10:00': 'HST',
  'America/New_York': 'ET Eastern',
  'America/Chicago': 'CT Central',
  'America/Denver': 'MT Mountain',
  'America/Los_Angeles': 'PT Pacific',
};
/** Abbreviations that several zones use. */
export const SHARED_ABBREVIATIONS: Record<string, Record<string, string>> = {
  CST: { '-06:00': 'North America', '+08:00': 'China' },
  IST: { '+05:30': 'India', '+01:00': 'Ireland', '+02:00': 'Israel' },
  AST: { '-04:00': 'The Atlantic', '+03:00': 'Arabia' },
};

/** The offsets or IANA names that a written zone may stand for. */
export function zonesFor(written: string): string[] {
  const [, sign, hours, minutes = '00'] = /^([-+])(\d\d??):?(\d\d)?$/.exec(written) ?? [];
  if (sign) return [`${sign}${hours!.padStart(2, '0')}:${minutes}`];
  if (!written.includes('/')) {
    const known = Object.keys(ABBREVIATIONS).filter((zone) => ABBREVIATIONS[zone]!.split(' ').includes(written));
    return known.concat(Object.keys(SHARED_ABBREVIATIONS[written] ?? {}));
  }
  try {
    return [new Intl.DateTimeFormat('en', { timeZone: written }).resolvedOptions().timeZone];
  } catch {
    return [];
  }
}
