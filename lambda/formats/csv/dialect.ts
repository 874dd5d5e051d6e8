// Which delimiter and quotes does a text have? Those that make its rows the most even. The standard's doubled quotes
// are taken wherever they make a table, so another quoting must do better, or have a sign that only its writers leave.
import { MAX_TITLE_ROWS } from '../grid/header.ts';
import { isAligned, underHeader, withoutRuns } from './aligned.ts';
import { markOf, type Quoting, type TextRecordReader, recordReader, type TextRecord } from './records.ts';
import { commonest, filled, flag, isFigure, isLabel } from '../grid/row.ts';

/** Of those that fit equally well, the first is the likeliest: a comma or a space is often part of a value. */
const DELIMITERS = ['\t', '\x01', ';', '|', ',', ' '];
/** Stands in for the delimiter of a single column. */
export const NO_DELIMITER = '\x1f';
const SAMPLED_RECORDS = 200;
const COMMA_NUMBER = /^-?(\d[\d.]*(,\d+)?|\d{1,3}(,\d{3})+(\.\d+)?)$/;
/** A time, or a number with spaces between its thousands. */
const SPACED_FIGURE = /:|^\d{1,3}( \d{3})+([.,]\d+)?\D*$/;
/** `C:\temp` and `\\server\new`, whose backslashes happen to look like escapes. */
const WINDOWS_PATH = /\b[A-Za-z]:\\(?!\\)|(?<![\w\\])\\\\[\w.-]+\\(?!\\)/;

export interface Dialect {
  delimiter: string;
  quoting: Quoting;
  /** The first records that have a value. */
  sample: TextRecord[];
  /** The number of cells that most of them have. */
  width: number;
  /** The columns are lined up with runs of spaces. */
  hasRuns: boolean;
}

function readSample(head: string, delimiter: string, quoting: Quoting): Dialect {
  const read = recordReader(delimiter, quoting);
  let sample: TextRecord[] = [];
  for (let at = 0; at < head.length && sample.length < SAMPLED_RECORDS; ) {
    const record = read(head, at, true)!;
    if (filled(record).length > 0) sample.push(record);
    at = record.end;
  }
  const hasRuns = delimiter === ' ' && isAligned(sample.map(withoutRuns));
  if (delimiter === ' ') {
    const named = sample[0]?.cells[0] === '' || hasRuns ? 0 : filled(sample[0] ?? { cells: [] }).length;
    sample = sample.map((record) => (record.cells.length === named ? record : withoutRuns(record)));
    sample = sample.map((record, _, [first]) => underHeader(record, first!));
  }
  const width = commonest(sample.map(({ cells }) => cells.length).filter((length) => length > 1)) ?? 1;
  return { delimiter, quoting, sample, width, hasRuns };
}

/** Whether each backslash starts an escape that a database writes. */
function hasOnlyEscapes(text: string, delimiter: string): boolean {
  const escape = new RegExp(String.raw`\\(?:[0bfnrtvNZ${markOf(delimiter)}"'\\\r\n]|$)`, 'g');
  return !text.replace(escape, '').includes('\\') && !WINDOWS_PATH.test(text);
}

/** The dialect that has this delimiter, and the given quoting or the likeliest. */
export function dialectWith(head: string, delimiter: string, given?: Quoting): Dialect {
  let best = readSample(head, delimiter, given ?? 'lenient');
  if (given) return best;
  const mark = markOf(delimiter);
  const hasEscapedQuote = head.includes('\\"');
  const faults = ({ sample, width }: Dialect): number =>
    sample.filter((record) => record.cells.length !== width || (hasEscapedQuote && record.hasBareQuote)).length;
  function consider(quoting: Quoting, winsTie: (dialect: Dialect) => boolean): void {
    const other = readSample(head, delimiter, quoting);
    if (faults(other) < faults(best) || (faults(other) === faults(best) && winsTie(other))) best = other;
  }

  if (hasEscapedQuote) consider('spark', () => false);
  // Hive marks NULL in the same way as the databases that escape, and escapes nothing.
  const hasNullMark = (): boolean => delimiter !== '\x01' && new RegExp(`(^|${mark})\\\\N(${mark}|$)`, 'm').test(head);
  if (/\\(?!N)/.test(head) && hasOnlyEscapes(head, delimiter)) consider('backslash', hasNullMark);
  const quotedCount = ({ sample }: Dialect): number => sample.filter(({ quoted }) => quoted).length;
  if (quotedCount(best) === 0 && new RegExp(`(^|${mark}) {0,99}'`, 'm').test(head))
    consider('single', (single) => quotedCount(single) * 2 >= single.sample.length);
  return best;
}

/** A heading over `1,5` or `Smith, John` is one column, not a title over two. */
function areCommasInValues(head: string): boolean {
  const [, ...values] = head.trim().split(/[\r\n]+/, SAMPLED_RECORDS);
  const isProse = !/,(\S| [-\d"'])/.test(head);
  return isProse || values.every((value) => COMMA_NUMBER.test(value.trim()));
}

/** How well a dialect makes a table of the text. 0 if its delimiter is only punctuation. */
function scoreOf({ delimiter, sample, width }: Dialect, head: string): number {
  // Among tabs, a quote is often text. Among the others, an open one shows that the delimiter is inside a value.
  const isWhole = ({ issues }: TextRecord): boolean => !issues?.includes('openQuote');
  const mayHaveOpenQuotes = delimiter === '\t' && sample[0]?.cells.length !== 1 && sample.slice(0, 1).every(isWhole);
  const split = sample.filter((record) => record.cells.length > 1 && (mayHaveOpenQuotes || isWhole(record)));
  const even = split.filter(({ cells }) => cells.length === width);
  if (delimiter === ' ') return even.length > 1 && even.length >= 0.8 * (sample.length - 1) ? 2 * even.length : 0;
  // Below a title, a delimiter must split most rows.
  const titleCount = sample.indexOf(split[0]!);
  const isTable = split.length > 1 && split.length * 2 > sample.length - titleCount && titleCount <= MAX_TITLE_ROWS;
  if (titleCount !== 0 && (!isTable || (delimiter === ',' && areCommasInValues(head)))) return 0;
  // A ragged row counts for half as much as an even one.
  return even.length + split.length;
}

/** The share of the cells that hold another delimiter, or a stray quote, and are not figures or in quotes. */
function untidiness({ sample }: Dialect): number {
  const cells = sample.flatMap((record) => record.cells.map((cell, at) => (record.quoted?.includes(at) ? '' : cell)));
  return cells.filter((cell) => /[\t;|"]|,\S|,$/.test(cell) && !isFigure(cell)).length / cells.length;
}

/** A title may stand above the rows, unless they are split by commas, which may then be decimal marks. */
function isEvenThroughout({ delimiter, sample, width }: Dialect): boolean {
  const first = delimiter === ',' ? 0 : sample.findIndex(({ cells }) => cells.length === width);
  return sample.slice(first).every(({ cells }) => cells.length === width);
}

/** The likeliest dialect, and another if the text fits that as well. */
export function guessDialects(head: string, quoting?: Quoting): [Dialect, Dialect?] {
  const fits: { dialect: Dialect; score: number }[] = [];
  for (const delimiter of DELIMITERS.filter((one) => head.includes(one))) {
    // Spaces are in most text, so they cannot beat a delimiter that makes every row even.
    if (delimiter === ' ' && fits.some(({ dialect }) => isEvenThroughout(dialect))) break;
    const dialect = dialectWith(head, delimiter, quoting);
    const score = scoreOf(dialect, head);
    if (score > 0) fits.push({ dialect, score });
  }
  const top = Math.max(...fits.map(({ score }) => score));
  const tied = fits.filter(({ score }) => score === top).map(({ dialect }) => dialect);
  const [best, next] = tied.toSorted((a, b) => untidiness(a) - untidiness(b));
  if (!best) return [dialectWith(head, NO_DELIMITER, quoting ?? 'lenient')];
  if (best.delimiter === ' ') return spacedOrWhole(best, dialectWith(head, NO_DELIMITER, quoting ?? 'lenient'));
  const isClear = !next || next.delimiter === ' ' || best.delimiter < ' ' || untidiness(best) < untidiness(next) / 2;
  return isClear || untidiness(best) === 0 ? [best] : [best, next];
}

/** Names and sentences have spaces too. Columns show by numbers, or by quotes around the values that have a space. */
function spacedOrWhole(spaced: Dialect, whole: Dialect): [Dialect, Dialect?] {
  const { sample, width } = spaced;
  const isOneFigure = ({ cells }: TextRecord): boolean => isFigure(cells[0]!) && SPACED_FIGURE.test(cells[0]!);
  const isEven = sample.every(({ cells }) => cells.length === width);
  if (whole.sample.slice(1).every(isOneFigure)) return isEven && width > 2 ? [whole, spaced] : [whole];
  const body = sample.filter(({ cells }) => cells.length === width).slice(1);
  const numbers = body[0]!.cells.filter((_, at) => body.every(({ cells }) => !isLabel(cells[at]))).length;
  if (body.some(({ quoted }) => quoted) || numbers > 1) return [spaced];
  if (sample[0]!.cells.length !== width) return [whole];
  if (numbers === 1) return width > 2 ? [spaced] : [spaced, whole];
  return width > 2 ? [whole, spaced] : [whole];
}

/** The likeliest delimiter. Nothing if the text is one column. */
export function guessDelimiter(head: string): string | undefined {
  const [{ delimiter }] = guessDialects(head);
  return delimiter === NO_DELIMITER ? undefined : delimiter;
}

/** Reads in a dialect. Unless the caller chose its quoting, other quotings are tried on a row that it does not fit. */
export function repairingReader(
  { delimiter, quoting, sample, width, hasRuns }: Dialect,
  isChosen: boolean,
): TextRecordReader {
  const read = recordReader(delimiter, quoting);
  // Many writers of tabs never quote. One that does leaves doubled quotes, or quotes the header.
  const isQuoting = ({ quoted, cells }: TextRecord, at: number): boolean =>
    quoted?.some((column) => at === 0 || cells[column]!.includes('"')) === true;
  const mayNotQuote = !',; '.includes(delimiter) && !sample.some(isQuoting);
  const quotesRightly = sample.some(isQuoting) && !sample.some((record) => record.hasBareQuote);
  const hasBareQuotes = mayNotQuote && sample.some((record) => record.hasBareQuote);

  return (text, start, isAll) => {
    let record = read(text, start, isAll);
    if (record && delimiter === ' ' && (hasRuns || record.cells.length !== width))
      record = underHeader(withoutRuns(record), sample[0] ?? record);
    if (!record || isChosen || width === 1) return record;
    const source = text.slice(start, record.end);
    const isEven = record.cells.length === width;
    if (quoting !== 'backslash' && /\\(?!N)/.test(source) && !record.issues?.includes('escapes')) {
      const escaped = recordReader(delimiter, 'backslash')(text, start, isAll);
      if (!escaped) return undefined;
      if (escaped.cells.length === width && hasOnlyEscapes(text.slice(start, escaped.end), delimiter)) {
        if (!isEven) return escaped;
        if (delimiter !== '\x01' && (mayNotQuote || /\\\\/.test(source))) flag(record, 'mayBeEscaped');
      }
    }
    if (hasBareQuotes && record.quoted) flag(record, 'mayHideRows');
    if (!record.quoted || (isEven && record.lineCount === 1)) return record;

    const lines = source.split(/[\r\n]+/).flatMap((line) => (line === '' ? [] : [line.split(delimiter)]));
    const isLikeFirst = (cells: string[]): boolean =>
      lines[0]!.every((cell, at) => !isFigure(cell) || !isLabel(cells[at]));
    const rows = lines.filter((cells) => cells.length === width && isLikeFirst(cells));
    if (rows.length === lines.length && (mayNotQuote || (!isEven && lines.length > 1))) {
      const literal = recordReader(delimiter, 'none')(text, start, isAll);
      if (literal) flag(literal, 'strayQuote');
      return literal;
    }
    const hasRowInside = lines.slice(1).some((cells) => (mayNotQuote ? cells.length === width : rows.includes(cells)));
    if (hasRowInside && (mayNotQuote || (rows.length > 1 && !quotesRightly))) flag(record, 'mayHideRows');
    return record;
  };
}
