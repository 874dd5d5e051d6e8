// How values are written. Patterns are for DuckDB's RE2, and those without flags also for JavaScript. The classifier and the conversions
// share these, so that what one accepts the other can read.
import { list, literal } from '../../sql/sql.ts';

export const SPACES = ' \t\u00a0\u202f\u2009';
const GAP = `[${SPACES}]*`;

/** Ways to write "no value". They count only among numbers, times or booleans: NA is also Namibia. */
export const MISSING = String.raw`(?i:n/?a|n\.a\.|<na>|[(\[<]?null[)\]>]?|none|nil|nan|nat|\\N|0000-00-00(?: 00:00:00)?|[-–—.?]|--|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!)|)`;

export const SIGN = String.raw`(?:US|CA|AU|NZ|HK|MX|NT|[ACRS])?\$|(?:CN|JP)?¥|[€£￥₹₩₽₺₪₫฿₱₴₦]`;
export const CODE = `(?:${[
  'USD|EUR|GBP|JPY|INR|CHF|CAD|AUD|NZD|CNY|HKD|SGD|TWD|KRW|THB|IDR|MYR|PHP|VND|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|RUB|UAH|TRY',
  'ILS|AED|SAR|ZAR|NGN|KES|EGP|BRL|MXN|ARS|CLP|COP|BTC|ETH|kr|zł|Kč|Ft|lei|Fr|Rs|Rp|RM|руб|грн|лв|TL|円|元|원',
].join('|')})`;
export const KNOWN_MEASURE = '[mµun]?s|min|h|[kKMGT](?:i?B|i)|[km]?g|lbs?|[kcm]?m|ml|k?Wh?|°[CF]?|px';
/** A unit that is no currency. Any word can be one, after a space. RE2 would take 30 ms to compile a limit on its length. */
const MEASURE = `${GAP}(?:${KNOWN_MEASURE}|[kKM]|bn)|[${SPACES}][\\pL°][\\pL/²³]*`;

/** Marks between thousands that are never a decimal separator. */
export const GROUP_MARKS = `${SPACES}'’`;
const EXPONENT = String.raw`(?:[eE](?:-3[0-2]\d|[-+]?(?:30[0-7]|[0-2]?\d\d?)))?`;
export const FIGURES = String.raw`[.,]?\d(?:[.,${GROUP_MARKS}]?\d)*${EXPONENT}`;
/** As in `9,-` and Fortran's `9.` */
export const NO_DECIMALS = String.raw`[.,][-–]{1,2}|\.`;
export const INFINITY = '[-+]?(?:inf|Inf|INF)(?:inity)?';

// "EUR12" may well be a product's code, so a code needs a space before the figures.
const BEFORE = `(?:(?:${SIGN})${GAP}|(?:[A-Z]{3}|${CODE})\\.?[${SPACES}]+)`;
/** Figures with their sign and unit. Accounting formats put a loss in brackets, and write zero as a dash. */
export const NUMBER = [
  String.raw`(?:[-+−–(] ?)?(?:${BEFORE}[-−(]?)?${FIGURES}(?:[-)]|${NO_DECIMALS})?(?:${GAP}(?:${SIGN}|${CODE}|%)\)?|(?:${MEASURE})\)?)?`,
  `${BEFORE}-|-${GAP}(?:${SIGN}|${CODE})|${INFINITY}`,
].join('|');

/** Figures with this decimal separator, and perhaps the other mark between thousands, or lakhs and crores. */
export function figuresWith(separator: '.' | ','): string {
  const other = separator === '.' ? ',' : '.';
  const grouped = String.raw`[1-9]\d{0,2}(?:(?:[${other}]\d{3})+|(?:[${GROUP_MARKS}]\d{3})+)`;
  const lakhs = String.raw`[1-9]\d?(?:,\d\d)+[${other}]\d{3}`;
  return String.raw`(?:\d*|${grouped}|${lakhs})(?:[${separator}]\d+)?${EXPONENT}`;
}

const OFFSET = String.raw`(?:UTC|GMT)?([-+]\d\d?(?::?[0-5]\d)?)(?: [A-Z]{3,5}(?: m=[-+][\d.]+)?| \([\w ]+\)|\[[\w/]+\])?`;
const ZONE = String.raw`${OFFSET}|\(?([A-Z][a-zA-Z]+/[\w/+-]+|[A-Z]{2,5}|[Zz]|Eastern|Central|Mountain|Pacific)(?: (?:Standard |Daylight )?Time)?\)?`;
/** There is no such hour. */
export const BAD_CLOCK = String.raw`[T ](?:00?|1[3-9]|2\d)[:.][\d:.,]+${GAP}[AaPp](?:\.${GAP})?[Mm]\b`;
const SECONDS = String.raw`[0-5]\d(?:[.,]\d{1,9})?`;
/** Not the start of America/Chicago. */
const HALF = String.raw`([AaPp])(?:\.${GAP})?[Mm]\b\.?`;
/** A time of day after a date; Oracle writes it with dots. Its groups are the clock, the A or P of AM or PM, an offset, and a zone's name. */
export const CLOCK = String.raw`(?:[T:]|,? +(?:at )?)((?:[01]?\d|2[0-3])(?::[0-5]\d(?::${SECONDS})?|\.[0-5]\d\.${SECONDS}))${GAP}(?:${HALF}|Uhr)? ?(?:${ZONE})?`;

export const WEEKDAY = '(?i:(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?,? +)';
const MONTH_START =
  'j[aäu]n|ene|g[ei][nu]|f[eé][bv]|m[aä]r|mr[zt]|ma[ayig]|mei|a[pvb]r|ju[il]|lug|a[uog][goû]|se[pt]|o[cktu]t|nov|d[eéi][cz]';
const MONTH_END =
  '[eilnorstvyz]|r?uar[yi]?|ch|ile?|ust(?:us)?|[ti]*[eou]m?b(?:er|r[eo])|[vr]ier|l?let|(?:e?r?ei?)?ro|(?:na|bra|g|l)?io|(?:z|st|gn|ç|h)o|rt|ner';
export const MONTH = `(?i:(?:${MONTH_START})(?:${MONTH_END})?)`;
/** The first letters of the months' names that differ from English in German, French, Spanish, Italian, Portuguese and Dutch. */
const FOREIGN_MONTHS = Object.entries({
  jan: 'jän ene gen',
  feb: 'fév fev',
  mar: 'mär mrz mrt maa',
  apr: 'avr abr',
  may: 'mai mag mei',
  jun: 'juin giu',
  jul: 'juil lug',
  aug: 'aoû ago',
  sep: 'set',
  oct: 'okt ott out',
  dec: 'dez déc dic',
}).flatMap(([english, prefixes]) => prefixes.split(' ').map((prefix) => `'${prefix}', '${english}'`));
/** A month without a day. */
export const MONTH_AND_YEAR = String.raw`${MONTH}[-. /]+\d{4}|(?:0?[1-9]|1[0-2])/\d{4}`;
const DAY_OF_MONTH = String.raw`\d\d?(?:st|nd|rd|th)?`;
const DAY = [
  String.raw`\d{4}[-/.年] ?(?:\d\d?|${MONTH})[-/.月] ?\d\d?[.日]?`,
  String.raw`\d\d?[-/.] ?\d\d?[-/.] ?\d{4}`,
  // 1.2.10 is a version.
  String.raw`\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d`,
  String.raw`${DAY_OF_MONTH}[-. /]*(?:de )?${MONTH}[-., /]*(?:de )?\d\d(?:\d\d)?`,
  // In syslog's "Feb 10 12:00:00", 12 is no year.
  String.raw`${MONTH}[-. /]+${DAY_OF_MONTH}(?:[-., /]+\d{4}|[-,/] ?\d\d)`,
].join('|');
/** The second form is that of C's ctime and of `date`. */
export const DATE = String.raw`${WEEKDAY}?(?:(?:${DAY})(?:${CLOCK})?|${MONTH} +\d\d?${CLOCK} ?\d{4})|${MONTH_AND_YEAR}|${MONTH}-\d\d`;
/** A date that CAST reads as it is. */
export const ISO_DATE = String.raw`\d{4}-(?:0[1-9]|1[0-2])-\d\d(?:[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?(?:Z| UTC|[-+][01]\d(?::[0-5]\d)?)?)?`;

/** The zero or the end of a program's calendar, in eight digits. */
export const FAR_DAYS = [
  '00000000',
  '00010101',
  '17530101',
  '18991230',
  '19000101',
  '20991231',
  '29991231',
  '47121231',
  '99991231',
];

const PAST_THE_HOUR = String.raw`:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?`;
export const TIME = String.raw`(?:[01]?\d|2[0-3])${PAST_THE_HOUR}|(?:0?[1-9]|1[0-2])${PAST_THE_HOUR}${GAP}${HALF}`;
/** Days come first in what pandas, Python and PostgreSQL write. */
export const DURATION = String.raw`(?:-?\d{1,6} days?,? )?[-+]?\d{1,6}${PAST_THE_HOUR}`;

/** For JavaScript, a test of a whole value. */
export function whole(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`);
}

export function matches(text: string, pattern: string): string {
  return `regexp_full_match(${text}, ${literal(pattern)})`;
}

export function matchesPadded(text: string, pattern: string): string {
  return matches(text, `${GAP}(?:${pattern})${GAP}`);
}

export function extracted(text: string, pattern: string, group = 0): string {
  return `regexp_extract(${text}, ${literal(pattern)}, ${group})`;
}

export function replaced(text: string, pattern: string, by = ''): string {
  return `regexp_replace(${text}, ${literal(pattern)}, ${literal(by)}, 'g')`;
}

export function trimmed(text: string): string {
  return `trim(${text}, ${literal(SPACES)})`;
}

/** NULL where the text is one of the words. */
export function withoutWords(text: string, words: string[] = []): string {
  if (words.length === 0) return text;
  return `if(list_contains(${list(words.map((word) => word.trim()))}, ${trimmed(text)}), NULL, ${text})`;
}

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

// %Y would read 26 as the year 26, so %y comes first.
const DAY_FORMATS = { dmy: ['%d %m %y', '%d %m %Y'], mdy: ['%m %d %y', '%m %d %Y'], ymd: ['%y %m %d'] };
const IN_ANY_ORDER = [
  'y%Y %m %d',
  'y%Y %b %d',
  '%d %b %y',
  '%d %b %Y',
  '%b %d %y',
  '%b %d %Y',
  '%b %y',
  '%b %Y',
  '%m %Y',
];

/** The day, month and year of a `DATE`, in their order and with one space between them. A year that leads gets a `y`. */
export function dayWords(text: string, hasNames = true): string {
  let day = replaced(text, CLOCK, ' ');
  if (hasNames) {
    day = replaced(
      `lower(${day})`,
      String.raw`${WEEKDAY}|\bde |(\d)(?:st|nd|rd|th)|(jui.|[a-zäéû]{3})[a-zç]*`,
      String.raw`\1 \2 `,
    );
    day = FOREIGN_MONTHS.reduce((words, names) => `replace(${words}, ${names})`, day);
  }
  return replaced(`trim(${replaced(day, `[-/.,年月日${SPACES}]+`, ' ')})`, String.raw`^\d{4}`, String.raw`y\0`);
}

/** The date of some `dayWords`, or NULL. */
export function dateOf(words: string, order: DateOrder): string {
  return `try_strptime(${words}, ${list([...DAY_FORMATS[order], ...IN_ANY_ORDER])})::DATE`;
}

/** The time of day in a text, as text that CAST takes. CAST by itself would ignore a PM. */
export function clockOf(text: string): string {
  const written = `replace(${extracted(text, CLOCK, 1)}, ',', '.')`;
  const clock = replaced(
    replaced(written, String.raw`^(\d+)\.(\d+)\.`, String.raw`\1:\2:`),
    String.raw`^\d+:\d+$`,
    String.raw`\0:00`,
  );
  const half = extracted(text, CLOCK, 2);
  return `if(${half} = '', coalesce(nullif(${clock}, ''), '00:00:00'),
    try_strptime(${clock} || ${half} || 'm', ['%I:%M:%S%p', '%I:%M:%S.%n%p'])::TIME::VARCHAR)`;
}

/** The offset or zone's name in a text, or else empty. */
export function zoneOf(text: string): string {
  return `(${extracted(text, CLOCK, 3)} || ${extracted(text, CLOCK, 4)})`;
}

/** strptime reads `26` as the year 26 where the format asks for four digits. */
export function formatted(text: string, format: string): string {
  const parsed = `try_strptime(${trimmed(text)}, ${literal(format)})`;
  return `if(year(${parsed}) >= 1000, ${parsed}, NULL)`;
}
