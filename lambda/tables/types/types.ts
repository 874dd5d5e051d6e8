// Gives the text columns of a table their types, from every one of their values and from nothing of the statement.
import { quote, ToolError } from '../../core/errors.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { excerpt } from '../../formats/rows/notes.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import type { Leaf, Part, StoredColumn } from '../../formats/rows/part.ts';
import { fold } from '../../sql/sql.ts';
import { NO_USES, type Uses } from '../../sql/uses.ts';
import { readAsNull } from '../statement-error.ts';
import { castQuestion, checkParses } from './as-written.ts';
import { cellsOf, classify, customFormat, type Field, type Source, type Tally } from './classifier.ts';
import {
  type Conversion,
  type FieldDoubt,
  formatRequest,
  NUMBER_TYPE,
  parseRequest,
  type TypeRequest,
} from './conversion.ts';
import { checkDateLiterals } from './date-literals.ts';
import { EMPTY, follow, infer, inferOrder, straysOf, TEXT, valuesOf } from './decision.ts';
import { fallbackOf } from './fallbacks.ts';
import { asRanks, RANKS, samplesOf } from './ranks.ts';
import { accentQuestion, RESPELLINGS } from './respelt.ts';
import { MISSING, matchesPadded, withoutWords } from './spellings.ts';

/** A column of the table that some parts store without a type. */
export interface TextColumn {
  name: string;
  /** The values of an unwanted column are read only as evidence, and only from delimited text. */
  isWanted: boolean;
  /** The fields that their files say are text, which they stay unless `types` names them. */
  stringPaths?: string[];
  stored: { part: Part; column: StoredColumn }[];
}

export interface Profiles {
  columns: Map<string, TextColumn & { fields: Field[] }>;
  /** By the options that tallies depend on. */
  tallies: Map<string, Map<Field, Tally[]>>;
  usesOf: (path: string) => Uses;
}

export interface TypedColumn {
  /** Of a nested column, STRUCT or LIST. */
  type: string;
  sql(part: Part, column: StoredColumn): string;
  /** With a doubt the column is text as written, or has the first reading if that is a default. */
  doubts: TableDoubt[];
  notes: string[];
  /** The distinct offsets (`+02:00`) and IANA zones of its times. */
  offsets?: string[];
  /** False if more files could give it another type. */
  isSettled: boolean;
}

function leavesOf(name: string, { sql, declared, nested }: StoredColumn): Leaf[] {
  return nested?.leaves ?? [{ path: name, sql, declared, isList: false }];
}

function fieldsOf({ name, stored }: TextColumn): Field[] {
  const leaves = stored.flatMap(({ part, column }) => leavesOf(name, column).map((leaf) => ({ part, leaf })));
  return [...Map.groupBy(leaves, ({ leaf }) => leaf.path)].map(([path, own]) => ({ path, stored: own }));
}

/** Classifies in one pass those of the fields that have not been. */
async function talliesOf(ctx: TableContext, profiles: Profiles, fields: Field[], isByPart = false): Promise<Tally[][]> {
  const key = JSON.stringify([ctx.options.null_values, customFormat(ctx.options), isByPart]);
  const known = profiles.tallies.get(key) ?? new Map<Field, Tally[]>();
  profiles.tallies.set(key, known);
  const unknown = fields.filter((field) => !known.has(field));
  const classified = await classify(ctx.session, unknown, ctx.options, isByPart);
  for (const [index, field] of unknown.entries()) known.set(field, classified[index]!);
  return fields.map((field) => known.get(field)!);
}

export async function profileColumns(
  ctx: TableContext,
  columns: TextColumn[],
  usesOf: Profiles['usesOf'] = () => NO_USES,
): Promise<Profiles> {
  const entries = columns.map((column) => [column.name, { ...column, fields: fieldsOf(column) }] as const);
  const profiles: Profiles = { columns: new Map(entries), tallies: new Map(), usesOf };
  const wanted = entries.flatMap(([, { isWanted, fields }]) => (isWanted ? fields : []));
  if (!ctx.options.as_written) await talliesOf(ctx, profiles, wanted);
  return profiles;
}

export function requestFor({ types = {} }: TableOptions, path: string): TypeRequest | undefined {
  // A reading's entry comes after the caller's, which may spell the name in another case.
  const entry = Object.entries(types).findLast(([name]) => fold(name) === fold(path));
  return entry && parseRequest(entry[1]);
}

/** A request for values that are not classified: those of folders, and nested ones that a file has typed. */
export function castSql(value: string, { type, unit, isLenient }: TypeRequest): string {
  const respell = RESPELLINGS.get(unit ?? '');
  if (respell) return respell(`${value}::VARCHAR`);
  if (unit === RANKS) return asRanks([]).sql(`${value}::VARCHAR`, undefined);
  return `${isLenient ? 'TRY_CAST' : 'CAST'}(${value} AS ${type === 'NUMBER' ? 'DOUBLE' : type})`;
}

interface Decision {
  conversion: Conversion;
  tallies: Tally[];
  sourceOf(this: void, part: Part): Source | undefined;
}

async function decide(ctx: TableContext, profiles: Profiles, field: Field, isByPart = false): Promise<Decision> {
  const { options } = ctx;
  const request = requestFor(options, field.path);
  const [tallies = []] = await talliesOf(ctx, profiles, [field], isByPart);
  async function siblings(): Promise<Tally[][]> {
    const all = [...profiles.columns.values()].flatMap(({ fields }) => fields);
    const isDelimited = ({ stored }: Field): boolean => stored.every(({ part }) => part.layout.delimiter !== undefined);
    return (await talliesOf(ctx, profiles, all.filter(isDelimited))).map(valuesOf);
  }
  const isString = profiles.columns.values().some(({ stringPaths }) => stringPaths?.includes(field.path));
  const choose = request ? follow : isString ? inferOrder : infer;
  const conversion = await choose({
    path: field.path,
    uses: profiles.usesOf(field.path),
    tallies,
    options,
    request,
    siblings,
  });
  if (conversion.isMixed && !isByPart) return decide(ctx, profiles, field, true);
  const sources = [...new Set(tallies.map(({ source }) => source))];
  const byPart = new Map(sources.flatMap((source) => source.parts.map((part) => [part, source])));
  return { conversion, tallies, sourceOf: (part) => byPart.get(part) };
}

/** @param current What each choice's request changes. */
export function doubtOf(question: FieldDoubt, column: string, path = column, current?: TypeRequest): TableDoubt {
  const { cause, choices, ...rest } = question;
  const readings = choices.map(({ request, options, ...reading }) => ({
    ...reading,
    arguments: {
      ...options,
      ...(request && { types: { [path]: formatRequest({ type: TEXT.type, ...current, ...request }) } }),
    },
  }));
  const message = `Column ${quote(path)} ${cause}.`;
  return { ...rest, message, column, path, readings: readings as TableDoubt['readings'] };
}

/** The first value that meets a condition on its text, `raw`, and on what that converts to, `value`. */
async function findValue(
  ctx: TableContext,
  field: Field,
  { conversion, sourceOf }: Decision,
  condition: string,
): Promise<string | undefined> {
  for (const [value, stored] of Map.groupBy(field.stored, ({ part }) => conversion.sql('raw', sourceOf(part)))) {
    const cells = cellsOf([{ ...field, stored }], ctx.options, false).sql;
    const [[found] = []] = await ctx.session.rows<[string]>(`SELECT raw
      FROM (SELECT raw, ${value} AS value FROM (${cells}) WHERE NOT ${matchesPadded('raw', MISSING)})
      WHERE ${condition} LIMIT 1`);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A value that converts, but that the requested type rounds or does not hold. */
function isLostSql({ type, isLenient }: TypeRequest, own: string): string {
  return `if(value IS NULL, ${!isLenient}, TRY_CAST(TRY_CAST(value AS ${type}) AS ${own}) IS DISTINCT FROM value::${own})`;
}

/** The type that a request gives, unless some value does not have it. */
async function requestedType(
  ctx: TableContext,
  field: Field,
  request: TypeRequest,
  decision: Decision,
): Promise<string> {
  const { conversion, tallies } = decision;
  const isOwn = request.type === 'NUMBER' || request.type === 'NULL' || conversion.type === TEXT.type;
  const stray = request.isLenient ? undefined : straysOf(tallies, conversion)[0]?.example;
  const misfit =
    stray ?? (isOwn ? undefined : await findValue(ctx, field, decision, isLostSql(request, conversion.type)));
  if (misfit === undefined) return isOwn ? conversion.type : request.type;
  throw new ToolError(
    'InvalidArgument',
    `Column ${quote(field.path)} has ${excerpt(misfit)}, which ${formatRequest(request)} does not hold.`,
    'Choose another type in types, or list the value in null_values.',
  );
}

interface TypedField extends Omit<TypedColumn, 'sql'> {
  convert(text: string, part: Part): string;
}

async function typeField(ctx: TableContext, profiles: Profiles, column: string, field: Field): Promise<TypedField> {
  const { as_written: isAsWritten, null_values: nullValues } = ctx.options;
  const request = requestFor(ctx.options, field.path);
  if (isAsWritten && !request)
    return { type: TEXT.type, convert: (text) => text, doubts: [], notes: [], isSettled: true };

  const decision = await decide(ctx, profiles, field);
  const { conversion, tallies, sourceOf } = decision;
  const uses = profiles.usesOf(field.path);
  if (!request)
    await checkParses(ctx.session, field.path, conversion, uses, findValue.bind(null, ctx, field, decision));
  const current = request ?? { type: NUMBER_TYPE.test(conversion.type) ? 'NUMBER' : conversion.type };
  const accents = conversion.type === TEXT.type ? accentQuestion(samplesOf(tallies)) : undefined;
  const ofUses = request
    ? undefined
    : (accents ?? castQuestion(conversion, tallies, uses) ?? fallbackOf(conversion, uses));
  const { question = ofUses, orderQuestion } = conversion;
  // Only text has a start, and no number is a date, so a column in doubt would be compared as it is written.
  const asText = uses.literals.filter(
    ({ isPrefix }) => conversion.type === TEXT.type || (conversion.question && (isPrefix || current.type === 'NUMBER')),
  );
  if (!request) checkDateLiterals(field.path, samplesOf(valuesOf(tallies)), asText);
  const doubts = [orderQuestion, question].flatMap((one) => (one ? doubtOf(one, column, field.path, current) : []));
  const isSettled = valuesOf(tallies).length > 0 && !conversion.isOpen;
  if (question && !question.hasDefault)
    return { type: TEXT.type, convert: (text) => withoutWords(text, nullValues), doubts, notes: [], isSettled };

  const type = request ? await requestedType(ctx, field, request, decision) : conversion.type;
  const isCast = type !== TEXT.type && type !== EMPTY.type;
  const missing = isCast ? tallies.filter(({ kind }) => kind === 'missing') : [];
  if (missing.some(({ example }) => /^nan$/i.test(example)) && uses.literals.some(({ text }) => text === 'NaN'))
    throw readAsNull(field.path, 'NaN');
  const blanked = [...(request?.isLenient ? straysOf(tallies, conversion) : []), ...missing].find(
    ({ example }) => example,
  );
  const notes = [
    ...(conversion.notes ?? []),
    ...(blanked ? [`has NULL for values such as ${excerpt(blanked.example)}`] : []),
  ];
  return {
    type,
    doubts,
    isSettled,
    notes: notes.map((note) => `Column ${quote(field.path)} ${note}.`),
    offsets: conversion.offsets ?? [],
    convert(raw, part) {
      const text = withoutWords(raw, nullValues);
      const value = conversion.sql(text, sourceOf(part));
      if (!isCast) return value;
      const cast = `CAST(${value} AS ${type})`;
      return missing.length === 0 ? cast : `CASE WHEN NOT ${matchesPadded(text, MISSING)} THEN ${cast} END`;
    },
  };
}

/** The column's type under `ctx.options`. Other options cost a pass only if they change null_values or date_format. */
export async function typeColumn(ctx: TableContext, profiles: Profiles, name: string): Promise<TypedColumn> {
  const typed = new Map<string, TypedField>();
  for (const field of profiles.columns.get(name)!.fields)
    typed.set(field.path, await typeField(ctx, profiles, name, field));
  const all = [...typed.values()];
  const offsets = [...new Set(all.flatMap((field) => field.offsets ?? []))];
  return {
    type: typed.get(name)?.type ?? 'STRUCT',
    sql(part, { sql, nested }) {
      if (!nested) return typed.get(name)!.convert(sql, part);
      return nested.build((leaf, text) => typed.get(nested.leaves[leaf]!.path)!.convert(text, part));
    },
    doubts: all.flatMap(({ doubts }) => doubts),
    notes: all.flatMap(({ notes }) => notes),
    ...(offsets.length > 0 && { offsets }),
    isSettled: all.every(({ isSettled }) => isSettled),
  };
}
