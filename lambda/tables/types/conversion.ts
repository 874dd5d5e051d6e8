// What the conversions to numbers and to times have in common: the caller's request, their result, and how
// evidence chooses between two conventions.
import type { DoubtKind, Reading } from '../../core/doubt.ts';
import { quote, ToolError } from '../../core/errors.ts';
import type { TableOptions } from '../../formats/rows/options.ts';
import type { Uses } from '../../sql/uses.ts';
import { countOf, type Source, type Tally } from './classifier.ts';

/** An entry of `types`: `TYPE [IN unit] [OR NULL]`. */
export interface TypeRequest {
  /** A SQL type, or NUMBER for the narrowest one that holds every value. */
  type: string;
  unit?: string | undefined;
  /** Values that do not fit are NULL. */
  isLenient?: boolean | undefined;
}

export const NUMBER_TYPE =
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|U?INT\d*|LONG|DOUBLE( PRECISION)?|FLOAT[48]?|REAL|(DECIMAL|NUMERIC)( ?\(\d\d?(, ?\d\d?)?\))?)$/;
export const DATE_TYPE = /^(DATE|DATETIME|TIMESTAMP(TZ)?(_(S|MS|NS))?|TIMESTAMP WITH(OUT)? TIME ZONE)$/;
export const TEXT_TYPE = /^(VARCHAR|TEXT|STRING)$/;
const OTHER_TYPE = /^(BOOL(EAN)?|TIME(TZ)?|INTERVAL|UUID|JSON|BLOB)$/;

/** A type that is safe to write into SQL. */
function checkType(text: string): string {
  const type = text.trim().toUpperCase().replace(/\s+/g, ' ');
  const element = type.replace(/(\[\])+$/, '');
  const [width = 1, scale = 0] = type.includes('(') ? (type.match(/\d+/g) ?? []).map(Number) : [];
  const isKnown = [NUMBER_TYPE, DATE_TYPE, TEXT_TYPE, OTHER_TYPE].some((pattern) => pattern.test(element));
  if (isKnown && width >= 1 && width <= 38 && scale <= width) return type;
  const hint = 'Use a type such as VARCHAR, BIGINT, DECIMAL(18,2), DOUBLE, BOOLEAN, DATE, TIMESTAMP or INTERVAL.';
  throw new ToolError('InvalidArgument', `types has ${quote(text)}, which is not a type for this column.`, hint);
}

export function parseRequest(text: string): TypeRequest {
  const [, type, unit, lenient] = /^(.*?)(?: IN (\S+))?( OR NULL)?$/is.exec(text.trim())!;
  const own = /^(NUMBER|NULL)$/i.test(type!) ? type!.toUpperCase() : checkType(type!);
  return { type: own, unit, isLenient: lenient !== undefined };
}

export function formatRequest({ type, unit, isLenient }: TypeRequest): string {
  return `${type}${unit ? ` IN ${unit}` : ''}${isLenient ? ' OR NULL' : ''}`;
}

/** A doubt of one field, before it has the field's name. */
export interface FieldDoubt {
  kind: DoubtKind;
  /** Completes "Column x …". */
  cause: string;
  choices: FieldReading[];
  hasDefault?: boolean;
  changesGroups?: boolean;
}

interface FieldReading extends Omit<Reading, 'arguments'> {
  /** What changes in the column's entry of `types`. */
  request?: Partial<TypeRequest>;
  options?: TableOptions;
}

export const AS_TEXT: FieldReading = { meaning: 'Text, as written', request: { type: 'VARCHAR' }, isText: true };

export const AS_NUMBERS: FieldReading = { meaning: 'As numbers', request: { type: 'NUMBER' } };

export interface ConversionInput {
  path: string;
  uses: Uses;
  tallies: Tally[];
  options: TableOptions;
  request: TypeRequest | undefined;
  /** The values of each of the table's columns of delimited text, wanted or not. */
  siblings: () => Promise<Tally[][]>;
}

export interface Conversion {
  type: string;
  /** The tallies that have the type. */
  fits: Tally[];
  /** Gives what CAST takes for the type. Under a lenient request, NULL for a value that does not fit. */
  sql(text: string, source: Source | undefined): string;
  /** Why the values may be text after all. Completes "Column x …". */
  mayBeText?: string | undefined;
  /** The type does not hold every digit. */
  isLossy?: boolean;
  question?: FieldDoubt | undefined;
  /** Comes before `question`, for a statement that ranks the values. */
  orderQuestion?: FieldDoubt | undefined;
  /** Parts that were tallied together may follow different conventions. */
  isMixed?: boolean;
  /** Some values do not show their own convention, so other files may have a say. */
  isOpen?: boolean;
  notes?: string[];
  offsets?: string[];
}

/** Ways to write one kind of value, such as the two decimal separators. */
export interface Conventions<Convention> {
  all: readonly Convention[];
  /** Those under which a tally's values are valid. */
  validFor: (tally: Tally) => Convention[];
  isAmbiguous: (tally: Tally) => boolean;
  /** Equal for values that one program probably wrote. */
  styleOf: (tally: Tally) => string;
  given: Convention | undefined;
}

/**
 * The conventions that remain for each source. Its own values count first, then the caller's word, then that column
 * in sources of the same style, and then the other columns of that style.
 */
export async function chooseConventions<Convention>(
  { tallies, siblings }: ConversionInput,
  { all, validFor, isAmbiguous, styleOf, given }: Conventions<Convention>,
): Promise<{ bySource: Map<Source | undefined, Convention[]>; isMixed: boolean; isOpen: boolean }> {
  const fitting = (among: readonly Convention[], values: Tally[]): Convention[] =>
    among.filter((convention) => values.every((tally) => validFor(tally).includes(convention)));
  const shownIn = (values: Tally[]): Map<string, Convention[]> =>
    new Map([...Map.groupBy(values, styleOf)].map(([style, alike]) => [style, fitting(all, alike)]));
  const isValid = (tally: Tally): boolean => validFor(tally).length > 0;
  const valid = tallies.filter(isValid);
  const inColumn = shownIn(valid);
  let isOpen = false;
  let inSiblings: Map<string, Convention[]> | undefined;

  const bySource = new Map<Source | undefined, Convention[]>();
  for (const [source, own] of Map.groupBy(valid, (tally) => tally.source)) {
    let left = fitting(all, own);
    const narrow = (shown: Convention[] | undefined): void => {
      const both = left.filter((convention) => shown?.includes(convention));
      if (both.length > 0) left = both;
    };
    if (left.length === 0) {
      const share = (convention: Convention): number =>
        countOf(own.filter((one) => validFor(one).includes(convention)));
      left = given ? [given] : all.toSorted((a, b) => share(b) - share(a)).slice(0, 1);
    }
    const unclear = own.find(isAmbiguous);
    if (given) narrow([given]);
    isOpen ||= unclear !== undefined && left.length > 1;
    if (unclear) narrow(inColumn.get(styleOf(unclear)));
    if (unclear && left.length > 1 && source.delimiter !== undefined) {
      inSiblings ??= shownIn((await siblings()).filter((values) => values.every(isValid)).flat());
      narrow(inSiblings.get(styleOf(unclear)));
    }
    bySource.set(source, unclear ? left : left.slice(0, 1));
  }
  const common = fitting(all, valid);
  const hasRival = inColumn.size > 1 || (given !== undefined && !common.includes(given));
  const disagree = common.length === 0 || (hasRival && valid.some(isAmbiguous));
  return { bySource, isOpen, isMixed: disagree && valid.some(({ source }) => source.parts.length > 1) };
}
