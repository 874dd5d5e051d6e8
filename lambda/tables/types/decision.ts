// The type of one field. It has one only if every value has it; where it may or may not, that is a question.
import { wordsOf } from '../../formats/rows/columns.ts';
import { counted, excerpt } from '../../formats/rows/notes.ts';
import { areCodes, codeQuestion, roundingQuestion } from './codes.ts';
import { formatQuestion } from './date-formats.ts';
import { areMixedDurations, asDurations } from './durations.ts';
import { areEpochs, asSeconds, epochQuestion, SECONDS } from './epochs.ts';
import { asFirstNumbers, FIRST, firstNumberChoices } from './first-number.ts';
import { asNumbers } from './numbers.ts';
import { asClocks, asDates } from './times.ts';
import { countOf, type Tally } from './classifier.ts';
import {
  AS_NUMBERS,
  AS_TEXT,
  type Conversion,
  type ConversionInput,
  DATE_TYPE,
  NUMBER_TYPE,
  type FieldDoubt,
  TEXT_TYPE,
} from './conversion.ts';
import {
  arePeriods,
  asRanks,
  isMisranked,
  mayBeVersions,
  RANKS,
  rankQuestion,
  samplesOf,
  VERSION_NAME,
} from './ranks.ts';
import { RESPELLINGS, spellingQuestion } from './respelt.ts';
import { asDatesWithSerials, serialChoices, SERIALS } from './serials.ts';
import { trimmed, withoutWords } from './spellings.ts';

/** What programs write for NULL in a column of text too. "N/A" and "none" are labels that people type. */
export const NULL_WORDS = ['NULL', 'null', '(null)', '[NULL]', '<null>', 'NA', '<NA>', '#N/A', 'NaN', 'nan'];
/** So few words may all stand for no value, even where they fill most of a column. */
const FEW_WORDS = 2;
/** So few words, if they recur, may be states such as "pending" in a column of amounts. */
const FEW_STATES = 8;
/** The values of key-value pairs, among which numbers are amounts, however few. */
const PAIRED_NAME = /(^|_)(value|val|answer|response|result)$/;

export const TEXT: Conversion = { type: 'VARCHAR', fits: [], sql: (text) => text };
/** DuckDB lets this type stand for nearly any other. */
export const EMPTY: Conversion = { type: '"NULL"', fits: [], sql: () => 'NULL' };

/** Leaves values to CAST. TRY_CAST would blank only the items of a list that do not fit. */
function asCast(type: string, fits: Tally[]): Conversion {
  return { type, fits, sql: (text) => `try(${trimmed(text)}::${type})` };
}

export function valuesOf(tallies: Tally[]): Tally[] {
  return tallies.filter(({ kind }) => kind !== 'null' && kind !== 'missing');
}

/** Text, in which a word such as NULL may be no value, unless the file has another way to write that. */
function asText({ tallies }: ConversionInput): Conversion {
  const values = valuesOf(tallies);
  const areInitials =
    values.length > 0 && values.every(({ first, example }) => /^[A-Z\d]{2,12}$/.test(first + example));
  const word = tallies.find(
    ({ kind, example, declared }) =>
      kind === 'missing' && NULL_WORDS.includes(example) && !declared && !(areInitials && example === 'NA'),
  );
  const samples = samplesOf(values);
  const text = { ...TEXT, orderQuestion: formatQuestion(samples, false) ?? rankQuestion(samples) };
  if (!word || tallies.some(({ kind }) => kind === 'null')) return text;
  const choices = [
    AS_TEXT,
    { meaning: `${word.example} is NULL`, request: { type: values.length > 0 ? 'VARCHAR' : 'NULL', isLenient: true } },
  ];
  return {
    ...text,
    question: { kind: 'null_words', cause: `has ${excerpt(word.example)}, which may mean no value`, choices },
  };
}

function withoutValues(input: ConversionInput): Conversion {
  const isEmpty = input.tallies.every(({ kind }) => kind === 'null');
  const first = isEmpty ? EMPTY : asText(input);
  const choices = [
    isEmpty ? { meaning: 'No values', request: { type: 'NULL' } } : AS_TEXT,
    ...(isEmpty ? [] : [AS_NUMBERS]),
    { meaning: 'Times', request: { type: 'TIMESTAMP' } },
  ];
  const question = { kind: 'type' as const, cause: 'has no values that show its type', choices, hasDefault: true };
  return { ...first, question: first.question ?? question };
}

async function likeliest(input: ConversionInput): Promise<Conversion> {
  const values = valuesOf(input.tallies);
  // Under %Y%m%d some amounts look like dates, but then not all do.
  const isFormatted =
    values.some((one) => one.fitsFormat) && values.every((one) => one.kind !== 'number' || one.fitsFormat);
  if (isFormatted) return asDates(input);
  if (areMixedDurations(samplesOf(values))) return asDurations(values);
  const share = (...kinds: Tally['kind'][]): number => countOf(values.filter(({ kind }) => kinds.includes(kind)));
  const most = Math.max(share('number'), share('date'), share('time', 'duration'), 1);
  if (share('number') === most) return asNumbers(input);
  if (share('date') === most) return asDates(input);
  if (share('time', 'duration') === most) return asClocks(input);
  const isBoolean =
    values.every(({ kind }) => kind === 'boolean') && values.some(({ declared }) => declared !== 'string');
  return isBoolean ? asCast('BOOLEAN', values) : TEXT;
}

export function straysOf(tallies: Tally[], { fits }: Conversion): Tally[] {
  const fitting = new Set(fits);
  return valuesOf(tallies).filter((tally) => !fitting.has(tally));
}

export async function infer(input: ConversionInput): Promise<Conversion> {
  if (valuesOf(input.tallies).length === 0) return withoutValues(input);
  const name = wordsOf(input.path).replaceAll(' ', '_');
  const altered =
    spellingQuestion(name, valuesOf(input.tallies)) ?? roundingQuestion(name, valuesOf(input.tallies), input.uses);
  if (altered) return { ...TEXT, question: altered };
  const conversion = await likeliest(input);
  const { fits } = conversion;
  const strays = straysOf(input.tallies, conversion);
  const strayCount = countOf(strays);
  const wordCount = new Set(strays.flatMap(({ first, example }) => [first, example])).size;
  const areFewWords = wordCount <= FEW_WORDS && strays.every(({ distinctCount }) => distinctCount <= FEW_WORDS);
  const isMostlyTyped = countOf(fits) >= strayCount || (areFewWords && countOf(fits, 'distinctCount') > wordCount);
  const isNumber = NUMBER_TYPE.test(conversion.type);
  const isMixed = conversion.isMixed === true;
  const areStates = fits.length > 0 && countOf(strays, 'distinctCount') < Math.min(strayCount, FEW_STATES);
  const hasAmounts = isNumber && PAIRED_NAME.test(name) && isMisranked(samplesOf(fits));
  if (!isMostlyTyped && !areStates && !hasAmounts) return { ...asText(input), isMixed };

  const type = isNumber ? 'NUMBER' : conversion.type;
  const noun = isNumber ? 'numbers' : type === 'DATE' ? 'dates' : 'times';
  const typed = { meaning: `As ${noun}`, request: { type }, needsConsent: conversion.isLossy === true };
  const orderQuestion = isNumber && mayBeVersions(name, fits) ? rankQuestion(samplesOf(fits), true) : undefined;
  if (isNumber && (areCodes(name, fits, strays) || (orderQuestion && VERSION_NAME.test(name)))) {
    const question = conversion.question?.kind === 'null_words' ? conversion.question : codeQuestion(fits, typed);
    return {
      ...asText(input),
      ...(strayCount === 0 && { question, ...(orderQuestion && { orderQuestion }) }),
      isMixed,
    };
  }
  if (strayCount > 0) {
    const example = excerpt(strays[0]!.example);
    const cause = `holds ${noun}, and ${counted(strayCount, 'other value')} such as ${example}; null_values lists words for no value`;
    // Leaving out "about 30" loses an amount, and so does the ##### of a cell that was too narrow.
    const needsConsent = !areFewWords || strays.some(({ first, example }) => /\p{N}|##/u.test(first + example));
    const lenient = {
      meaning: `As ${noun}, with NULL for ${counted(strayCount, 'other value')}`,
      request: { type, isLenient: true },
      needsConsent,
    };
    const question = {
      kind: isMostlyTyped ? 'null_words' : 'order',
      cause,
      choices: [
        AS_TEXT,
        lenient,
        ...(await serialChoices(input, valuesOf(input.tallies))),
        ...(isNumber ? firstNumberChoices(input, strays) : []),
      ],
    } satisfies FieldDoubt;
    return { ...conversion, question, orderQuestion };
  }
  const cause = orderQuestion ? 'holds numbers that may be versions' : conversion.mayBeText;
  if (cause) return { ...conversion, orderQuestion, question: { kind: 'type', cause, choices: [AS_TEXT, typed] } };
  const numbers = isNumber ? samplesOf(fits) : [];
  const question = conversion.question ?? epochQuestion(numbers);
  return {
    ...conversion,
    question,
    orderQuestion: (arePeriods(numbers) ? rankQuestion : formatQuestion)(numbers, true),
  };
}

/** What a file or folder declares as text stays text. Only its order is in doubt, where it could have another type. */
export async function inferOrder(input: ConversionInput): Promise<Conversion> {
  const inferred = await infer(input);
  const { type, orderQuestion, fits, offsets = [] } = inferred;
  const isLenient = straysOf(input.tallies, inferred).length > 0;
  const shapes = new Set(valuesOf(input.tallies).map(({ example }) => example.replace(/\d/g, '0')));
  const isInOrder =
    !isLenient &&
    input.tallies.every(({ kind }) => kind !== 'missing') &&
    fits.every(({ kind, isPlain, first }) => isPlain && (kind === 'date' || (shapes.size === 1 && first >= '0')));
  const request = { type: NUMBER_TYPE.test(type) ? 'NUMBER' : type, isLenient };
  // TRY_CAST gives NULL for 1,200.50, and a cast of pandas' nan is above all numbers.
  const lost =
    input.uses.functions.includes('cast') &&
    (fits.find(({ isPlain, example }) => !isPlain || example.includes(',')) ??
      input.tallies.find(({ example }) => fits.length > 0 && /^nan$/i.test(example)));
  if (lost) {
    const cause = `is stored as text such as ${excerpt(lost.example)}, which a cast may not read`;
    return {
      ...TEXT,
      question: { kind: 'type', cause, choices: [AS_TEXT, { meaning: `As ${request.type}`, request }] },
    };
  }
  if (orderQuestion || fits.length === 0 || (isInOrder && offsets.length < 2)) return { ...TEXT, orderQuestion };
  const choices = [AS_TEXT, { meaning: `As ${request.type}`, request, needsConsent: isLenient }];
  const cause = `is stored as text, which may rank values such as ${excerpt(fits[0]!.example)} otherwise than is meant`;
  return { ...TEXT, orderQuestion: { kind: 'order', cause, choices } };
}

/** How the values are read on the way to a type that the caller asks for. */
export async function follow(input: ConversionInput): Promise<Conversion> {
  const { type, unit, isLenient } = input.request!;
  const values = valuesOf(input.tallies);
  const respell = RESPELLINGS.get(unit ?? '');
  if (respell) return { ...TEXT, fits: values, sql: respell };
  if (TEXT_TYPE.test(type))
    return { ...TEXT, fits: values, sql: (text) => withoutWords(text, isLenient ? NULL_WORDS : []) };
  if (type === 'NULL') return EMPTY;
  if (unit === RANKS) return asRanks(values);
  if (unit === SECONDS && areEpochs(samplesOf(values))) return asSeconds(values);
  if (unit === FIRST) return asFirstNumbers(input, values);
  if (type === 'INTERVAL' && areMixedDurations(samplesOf(values))) return asDurations(values);
  if (type === 'NUMBER' || NUMBER_TYPE.test(type)) return asNumbers(input);
  if (DATE_TYPE.test(type)) return unit === SERIALS ? asDatesWithSerials(input) : asDates(input);
  const clocks = type === 'TIME' || type === 'INTERVAL' ? asClocks(input) : undefined;
  return clocks?.fits.length ? clocks : asCast(type, values);
}
