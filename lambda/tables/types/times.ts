// Text as dates, timestamps, times of day and durations.
import { excerpt } from '../../formats/rows/notes.ts';
import { list, literal } from '../../sql/sql.ts';
import { customFormat, type Tally } from './classifier.ts';
import { type Conversion, type ConversionInput, chooseConventions, type FieldDoubt } from './conversion.ts';
import { monthlyOrder, orderIn, reopenScattered } from './date-orders.ts';
import { placeholderQuestion } from './placeholders.ts';
import * as spelling from './spellings.ts';
import { clockOf, DATE_ORDERS, type DateOrder, matchesPadded, replaced } from './spellings.ts';
import { SHARED_ABBREVIATIONS, zonesFor } from './zone-names.ts';

const ORDER_NAMES = { dmy: 'Day first', mdy: 'Month first', ymd: 'Year first' };
const CLOCK_IN = new RegExp(spelling.CLOCK);
const IS_MONTH = /^[^-./ ]+[-./ ]+\d+$/;
const SHORT_YEAR = /^(?!.*\d{4})/;
/** Excel puts a year of two digits in the 1900s from 30, and strptime only from 69. */
const CENTURY_PIVOT = 2030;

function writtenZone({ example }: Tally): string {
  const [, , , offset, name] = CLOCK_IN.exec(example) ?? [];
  return offset ?? name ?? '';
}

const dayOf = ({ example }: Tally): string => example.replace(CLOCK_IN, ' ');
const markOf = (tally: Tally): string => /[-/.]/.exec(dayOf(tally))?.[0] ?? '/';

/** Whether one day may be written both as 1/2/2026 and as 01/02/2026. */
function hasTwoSpellings(dates: Tally[]): boolean {
  const parts = dates.flatMap(({ first, example }) => [first, example].map((text) => text.split(/\D+/)));
  return [0, 1].some((at) => [/^0\d$/, /^\d$/].every((shape) => parts.some((own) => shape.test(own[at] ?? ''))));
}

function orderQuestion(tally: Tally, orders: DateOrder[]): FieldDoubt {
  const year = SHORT_YEAR.test(dayOf(tally)) ? '%y' : '%Y';
  const formatOf = (order: DateOrder): string =>
    order
      .replace(/(?=.)/g, `${markOf(tally)}%`)
      .slice(1)
      .replace('%y', year);
  return {
    kind: 'date_order',
    cause: `holds dates such as ${excerpt(tally.example)}, which can be read in more than one way`,
    choices: orders.map((order) => ({ meaning: ORDER_NAMES[order], options: { date_format: formatOf(order) } })),
  };
}

function unitQuestion(cause: string, meanings: Record<string, string>): FieldDoubt {
  const choices = Object.entries(meanings).map(([unit, meaning]) => ({ meaning, request: { unit } }));
  return { kind: 'unit', cause, choices };
}

/** .NET writes seven decimals of a second. */
const hasNanoseconds = ({ example }: Tally): boolean => /[.,]\d{7}/.test(example);
/** In nanoseconds, DuckDB has only the years 1678 to 2261, and takes 23:59:59.9999999 to be in the next day. */
const isPastNanoseconds = ({ first, example }: Tally): boolean =>
  [first, example].some((value) => /^(0\d|1[0-6]|2[3-9]|[3-9]\d)\d\d-|[.,]9{6}\d/.test(value));

/** For values that a type in microseconds would cut. */
function lossOf(fits: Tally[]): Pick<Conversion, 'isLossy' | 'mayBeText'> | undefined {
  const fine = fits.find(({ example }) => /[.,]\d{6}0*[1-9]/.test(example));
  return (
    fine && {
      isLossy: true,
      mayBeText: `has values such as ${excerpt(fine.example)}, which would be cut to microseconds`,
    }
  );
}

function dateType(fits: Tally[], format = ''): string {
  const directives = fits.some(({ fitsFormat }) => fitsFormat) ? format.replaceAll('%%', '') : '';
  const hasZone = /%[zZ]/.test(directives) || fits.some(writtenZone);
  const hasTime = hasZone || /%-?[HIMSTXcfgn]/.test(directives) || fits.some(({ example }) => CLOCK_IN.test(example));
  const precision = fits.some(hasNanoseconds) && !fits.some(isPastNanoseconds) ? '_NS' : '';
  return hasTime ? `TIMESTAMP${hasZone ? 'TZ' : ''}${precision}` : 'DATE';
}

/** Reads dates that are spelled like this one many times faster than the general way does. */
function quickFormat(tally: Tally, order: DateOrder): string {
  const day = (order === 'dmy' ? ['%d', '%m', '%Y'] : ['%m', '%d', '%Y']).join(markOf(tally));
  const [, clock, half] = CLOCK_IN.exec(tally.example) ?? [];
  if (!clock) return day;
  return `${day} ${half ? '%I' : '%H'}:%M${clock.length > 'HH:MM'.length ? ':%S' : ''}${half ? ' %p' : ''}`;
}

const SWAPS = { swapped: 'Day and month of the dates are swapped back', stored: 'As they are stored' };

/** Excel takes 03/01/2026 for a date in its own order, and leaves 13/01/2026 as text. */
function mayBeSwapped(fits: Tally[]): boolean {
  const { dates = [], texts = [] } = Object.groupBy(fits, ({ isPlain }) => (isPlain ? 'dates' : 'texts'));
  const isLeftAsText = (tally: Tally): boolean =>
    /^\d\d?[-/.]\d/.test(tally.example) && (tally.decades.dmy === null || tally.decades.mdy === null);
  const isSwappable = ({ example }: Tally): boolean => example.slice(8, 10) <= '12';
  return dates.length > 0 && texts.length > 0 && dates.every(isSwappable) && texts.every(isLeftAsText);
}

export async function asDates(input: ConversionInput): Promise<Conversion> {
  const { tallies, options, request } = input;
  const format = tallies.some(({ fitsFormat }) => fitsFormat) ? customFormat(options) : undefined;
  const given = orderIn(options.date_format) ?? monthlyOrder(tallies.filter(({ kind }) => kind === 'date'));
  function ordersOf(tally: Tally): DateOrder[] {
    if (tally.fitsFormat) return given ? [given] : [...DATE_ORDERS];
    if (writtenZone(tally) && zonesFor(writtenZone(tally)).length === 0) return [];
    return DATE_ORDERS.filter((order) => tally.decades[order] !== null);
  }
  const { bySource, ...evidence } = await chooseConventions(input, {
    all: DATE_ORDERS,
    validFor: ordersOf,
    isAmbiguous: (tally) => tally.isAmbiguous && !tally.fitsFormat,
    styleOf: (tally) => `${tally.source.delimiter} ${markOf(tally)}`,
    given,
  });
  const orderOf = (source: Tally['source'] | undefined): DateOrder => bySource.get(source)?.[0] ?? 'dmy';
  const fits = tallies.filter((tally) => ordersOf(tally).includes(orderOf(tally.source)));
  const inferred = fits.filter(({ fitsFormat }) => !fitsFormat);
  if (!given && reopenScattered(inferred, bySource)) evidence.isMixed = true;
  // Where semicolons part the cells, dots are only written with the day first.
  const isGerman = (tally: Tally): boolean => tally.source.delimiter === ';' && markOf(tally) === '.';
  const unclear = inferred.find(
    (tally) => tally.isAmbiguous && bySource.get(tally.source)!.length > 1 && !isGerman(tally),
  );

  const written = [...new Set(inferred.map(writtenZone))].filter(Boolean);
  const isAmerican = written.some((zone) => /^[ECMP]DT$|^[EMP]ST$/.test(zone));
  const zoneFor = (zone: string): string => zonesFor(zone).find((one) => one === request?.unit) ?? zonesFor(zone)[0]!;
  const shared = written.find((zone) => zone in SHARED_ABBREVIATIONS && !(isAmerican && zone !== 'IST'));
  const shortYears = inferred.filter((tally) => SHORT_YEAR.test(dayOf(tally)));
  const lastYearOf = ({ months, source }: Tally): number => Math.floor(Math.max(...months[orderOf(source)]) / 12) + 1;
  const nextYear = new Date().getUTCFullYear() + 1;
  const pivots: Record<string, number> = { '1900s': CENTURY_PIVOT, past: nextYear };
  // Beside a year such as 75, one that is yet to come may be a year of birth.
  const limit = shortYears.some((tally) => lastYearOf(tally) < 2000)
    ? Math.min(nextYear, CENTURY_PIVOT)
    : CENTURY_PIVOT;
  const distant = shortYears.find((tally) => lastYearOf(tally) >= limit);

  function question(): FieldDoubt | undefined {
    if (unclear)
      return { ...orderQuestion(unclear, bySource.get(unclear.source)!), changesGroups: hasTwoSpellings(inferred) };
    if (request?.unit) return undefined;
    if (mayBeSwapped(inferred))
      return unitQuestion(
        'has dates up to the 12th and text for the rest, as a spreadsheet of another locale leaves them',
        SWAPS,
      );
    if (shared)
      return unitQuestion(`has times in ${shared}, which several zones are called`, SHARED_ABBREVIATIONS[shared]!);
    const centuries = {
      '1900s': 'Years from 30 are in the 1900s',
      '2000s': 'Years up to 68 are in the 2000s',
      ...(distant && lastYearOf(distant) < CENTURY_PIVOT && { past: 'No year is in the future' }),
    };
    return distant && unitQuestion(`has dates such as ${excerpt(distant.example)}, without a century`, centuries);
  }

  const type = dateType(fits, format);
  const suffixes = written.map((zone) => zoneFor(zone).replace(/^(?=\w)/, ' '));
  const ordered = inferred.filter(({ isAmbiguous }) => isAmbiguous);
  const isPlain = fits.every((tally) => tally.isPlain && !tally.fitsFormat);
  const hasNames = fits.some((tally) => /[a-z]/i.test(dayOf(tally)));
  const month = inferred.find(({ example }) => IS_MONTH.test(example));
  const isQuick = ordered.length > 0 && shortYears.length === 0 && written.length === 0 && !request?.isLenient;
  return {
    type,
    fits,
    ...evidence,
    question: question() ?? (request ? undefined : placeholderQuestion(input, fits, type)),
    mayBeText: month && `holds months, such as ${excerpt(month.example)}`,
    ...(!type.endsWith('_NS') && lossOf(fits)),
    notes: [
      ...new Set(ordered.map(({ source }) => `has dates that were read ${ORDER_NAMES[orderOf(source)].toLowerCase()}`)),
    ],
    offsets: [...new Set(written.map(zoneFor))],
    sql(stored, source) {
      const isSwapped = request?.unit === 'swapped';
      const text = isSwapped
        ? replaced(stored, String.raw`^(\d{4})-(\d\d)-(0\d|1[0-2])`, String.raw`\1-\3-\2`)
        : stored;
      if (isPlain && !request?.isLenient) return text;
      const words = spelling.dayWords(text, hasNames);
      let date = spelling.dateOf(words, orderOf(source));
      if (request?.unit && Object.hasOwn(pivots, request.unit)) {
        const isDistant = `year(${date}) >= ${pivots[request.unit]} AND NOT regexp_matches(${words}, '\\d{4}')`;
        date = `(${date} - to_years(if(${isDistant}, 100, 0)))::DATE`;
      }
      let value = `${date}::VARCHAR`;
      if (type !== 'DATE') value += ` || ' ' || ${clockOf(text)}`;
      if (written.length > 0 || request?.isLenient)
        value += ` || ${list(['', ...suffixes])}[list_position(${list(['', ...written])}, ${spelling.zoneOf(text)})]`;
      if (request?.isLenient)
        value = `CASE WHEN ${matchesPadded(text, spelling.DATE)} AND ${clockOf(text)} IS NOT NULL THEN ${value} END`;
      if (format) return `coalesce(${spelling.formatted(text, format)}::VARCHAR, ${value})`;
      return isQuick
        ? `coalesce(try_strptime(${text}, '${quickFormat(ordered[0]!, orderOf(source))}')::${type}, (${value})::${type})`
        : value;
    },
  };
}

/** Times of day, or durations if any value is not one. */
export function asClocks({ path, tallies, request }: ConversionInput): Conversion {
  const clocks = tallies.filter(({ kind }) => kind === 'time' || kind === 'duration');
  const isDuration = request
    ? request.type === 'INTERVAL'
    : clocks.some(({ kind, declared }) => kind === 'duration' || declared === 'duration');
  const guarded = (text: string, pattern: string, value: string): string =>
    request?.isLenient ? `CASE WHEN ${matchesPadded(text, pattern)} THEN ${value} END` : value;
  if (!isDuration) {
    return {
      type: 'TIME',
      ...lossOf(clocks),
      fits: clocks.filter(({ kind }) => kind === 'time'),
      sql: (text) =>
        guarded(
          text,
          spelling.TIME,
          `coalesce(try_strptime(${text}, '%H:%M:%S')::TIME, (${clockOf(`' ' || ${text}`)})::TIME)`,
        ),
    };
  }
  const fits = clocks.filter(({ example }) => !/m\.?$/i.test(example));
  const short = fits.find(({ example }) => /^[-+]?\d+:\d+$/.test(example));
  const named = /h:mm(?!:)/i.test(path) ? 'hours' : /(?<!:)\bmm?:ss/i.test(path) ? 'minutes' : undefined;
  const unit = request?.unit ?? named;
  const meanings = { hours: 'Hours and minutes', minutes: 'Minutes and seconds' };
  return {
    type: 'INTERVAL',
    fits,
    ...lossOf(clocks),
    question: short && !unit ? unitQuestion(`has durations such as ${excerpt(short.example)}`, meanings) : undefined,
    sql(text) {
      const interval = `${replaced(spelling.trimmed(text), '[,+]')}::INTERVAL`;
      const isShort = `regexp_full_match(${text}, ${literal('[^:]*:[^:]*')})`;
      const inMinutes = `if(${isShort}, to_seconds(epoch(${interval}) / 60), ${interval})`;
      // Python writes minus one hour as "-1 day, 23:00:00", and 25 hours as "1 day, 1:00:00".
      return guarded(text, spelling.DURATION, `to_seconds(epoch(${unit === 'minutes' ? inMinutes : interval}))`);
    },
  };
}
