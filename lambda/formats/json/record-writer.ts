// Copies the wanted members of each record into a row for DuckDB, and learns the records' shape on the way. The copy
// repairs what DuckDB would read wrongly: numbers that it would round, and a key that an object has twice.
import { fold } from '../../sql/sql.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  MINUS,
  NINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  POINT,
  QUOTE,
  ZERO,
} from '../bytes/ascii.ts';
import { EMPTY } from '../grid/row.ts';
import type { Place } from '../totals/total-name.ts';
import { newName } from '../rows/columns.ts';
import { isWanted } from '../rows/context.ts';
import { MAX_COLUMNS } from '../rows/reader.ts';
import { RowWriter } from '../rows/row-files.ts';
import { PlainRecords } from './plain-records.ts';
import { hasTwinInRecord, memberName, PREFIXES, RecordField } from './record-field.ts';
import { addToFamily } from './lone-records.ts';
import { itemsOf } from './members.ts';
import {
  ARRAY,
  CLASH,
  HAS_MARK,
  LITERAL,
  MAX_STRUCT_FIELDS,
  NUMBER_MARK,
  OBJECT,
  OPTIONAL,
  OVERFLOW,
  packShape,
  STRING,
} from './shape.ts';
import { isNull, skipColon, skipComma, skipSpace, skipString, skipValue, stringAt } from './syntax.ts';

/** In one file. Keys that are data, such as ids, would otherwise take more memory than the file. */
const MAX_NESTED_KEYS = 50_000;
/** A double carries a number of up to this many characters. */
const EXACT_LENGTH = 15;
const FIRST_MODEL = 32;
const NO_AMOUNTS = { row: new Float64Array(0), bounds: new Int32Array(0) };
const MARK_OPENING = Buffer.from(`"${NUMBER_MARK}`);

/** The columns for a record that is no object, and for the key that a record is stored under. */
export const VALUE_COLUMN = 'value';
const NAME_COLUMN = '_name';

function isAt(bytes: Buffer, at: number, written: Buffer): boolean {
  for (let index = 0; index < written.length; index++) if (bytes[at + index] !== written[index]) return false;
  return true;
}

/** Whether DuckDB gives a number, `true` or `false` back as it is written. */
function survives(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[start] === 0x74 || bytes[start] === 0x66) return true;
  let point = 0;
  for (let at = start; at < end; at++) {
    if (bytes[at]! > NINE) return false;
    if (bytes[at] === POINT) point = at;
  }
  if (end - start > EXACT_LENGTH) return false;
  if (point === 0) return bytes[start] !== MINUS || bytes[start + 1] !== ZERO;
  // A last zero is dropped, and a small number gets an exponent.
  return end - point === 2 || (bytes[end - 1] !== ZERO && (end - point < 6 || bytes[point + 1] !== ZERO));
}

export class RecordWriter extends RowWriter {
  private readonly root = new RecordField();
  private readonly byFold = new Map<string, RecordField[]>();
  /** The keys that valid records had, in order. */
  private readonly columns = new Map<string, RecordField>();
  private objectCount = 0;
  /** Of the records that the general reader took. The others have the keys of one of those. */
  private generalCount = 0;
  private nestedKeyCount = 0;
  private plain: PlainRecords | undefined;
  private modelKey: RecordField | undefined;
  /** How many more records were like the model than not. */
  private balance = 0;
  /** How many objects the general reader has read, and at how many it takes the next model. */
  private otherCount = 0;
  private nextModel = FIRST_MODEL;
  /** Set where records are lists under a header: the keys of their items. */
  itemNames: string[] | undefined;

  /** The field of a key, unless there is no room for it. */
  private fieldOf(object: RecordField, key: string): RecordField | undefined {
    const fields = (object.fields ??= new Map());
    if (fields.has(key)) return fields.get(key);
    const isTop = object === this.root;
    if (isTop ? fields.size > MAX_COLUMNS : fields.size > MAX_STRUCT_FIELDS || this.nestedKeyCount > MAX_NESTED_KEYS) {
      object.kinds |= OVERFLOW;
      if (!(isTop ? this.ctx.wanted : this.ctx.wantedKeys)?.has(fold(key))) return undefined;
    }
    if (!isTop) this.nestedKeyCount++;
    return fields.set(key, new RecordField(key)).get(key);
  }

  /** Checks an object, adds each of its keys once to `members`, with its last value, and gives the index after it. */
  private findMembers(bytes: Buffer, start: number, object: RecordField, members: RecordField[]): number {
    const objectNumber = ++this.objectCount;
    let unlearnt: Map<string, RecordField> | undefined;
    let previous: RecordField | undefined;
    let at = skipSpace(bytes, start + 1);
    while (bytes[at] !== CLOSE_BRACE) {
      let field = previous ? previous.next : object.first;
      if (field && isAt(bytes, at, field.written)) at += field.written.length;
      else {
        const keyEnd = skipString(bytes, at);
        const key = stringAt(bytes, at, keyEnd);
        field = this.fieldOf(object, key);
        if (previous) previous.next = field;
        else object.first = field;
        field ??=
          (unlearnt ??= new Map()).get(key) ?? (unlearnt.set(key, new RecordField(key)).get(key) as RecordField);
        at = keyEnd;
      }
      if (field!.seenIn !== objectNumber) members.push(field!);
      previous = field!;
      previous.seenIn = objectNumber;
      previous.start = skipColon(bytes, at);
      previous.end =
        bytes[previous.start] === QUOTE ? skipString(bytes, previous.start) : skipValue(bytes, previous.start, 1);
      at = skipComma(bytes, previous.end, CLOSE_BRACE);
    }
    if (this.ctx.options.rename) this.rename(bytes, object, members);
    return at + 1;
  }

  /** Hands each value to its key's new name, unless the object has a value under that name. */
  private rename(bytes: Buffer, object: RecordField, members: RecordField[]): void {
    for (const member of members.splice(0)) {
      member.newKey ??= newName(this.ctx.options, member.key) ?? member.key;
      const field = member.newKey === member.key ? member : (this.fieldOf(object, member.newKey) ?? member);
      if (!members.includes(field)) members.push(field);
      if (field === member) continue;
      object.fields!.delete(member.key);
      if (field.seenIn === member.seenIn && !isNull(bytes, field.start)) continue;
      Object.assign(field, { start: member.start, end: member.end, seenIn: member.seenIn });
    }
  }

  /** Copies a value that has been checked. */
  private copyValue(bytes: Buffer, start: number, end: number, shape: RecordField): void {
    const first = bytes[start];
    if (first === OPEN_BRACE) return this.copyObject(bytes, start, shape);
    if (first === OPEN_BRACKET) return this.copyList(bytes, start, shape);
    if (first === QUOTE) shape.kinds |= STRING;
    else if (!isNull(bytes, start)) {
      shape.kinds |= LITERAL;
      if (!survives(bytes, start, end)) {
        shape.kinds |= HAS_MARK;
        this.append(MARK_OPENING, 0, MARK_OPENING.length);
        this.append(bytes, start, end);
        return this.appendByte(QUOTE);
      }
    }
    this.append(bytes, start, end);
  }

  private copyObject(bytes: Buffer, start: number, shape: RecordField): void {
    const members: RecordField[] = [];
    this.findMembers(bytes, start, shape, members);
    this.appendByte(OPEN_BRACE);
    for (const field of members) {
      if (field !== members[0]) this.appendByte(COMMA);
      this.append(field.written, 0, field.written.length);
      this.appendByte(COLON);
      this.copyValue(bytes, field.start, field.end, field);
      shape.kinds |= field.kinds & HAS_MARK;
    }
    this.appendByte(CLOSE_BRACE);
    shape.kinds |= OBJECT;
  }

  private copyList(bytes: Buffer, start: number, shape: RecordField): void {
    const items = (shape.items ??= new RecordField());
    this.appendByte(OPEN_BRACKET);
    for (let at = skipSpace(bytes, start + 1); bytes[at] !== CLOSE_BRACKET; ) {
      const end = skipValue(bytes, at);
      this.copyValue(bytes, at, end, items);
      at = skipComma(bytes, end, CLOSE_BRACKET);
      if (bytes[at] !== CLOSE_BRACKET) this.appendByte(COMMA);
    }
    this.appendByte(CLOSE_BRACKET);
    shape.kinds |= ARRAY | (items.kinds & HAS_MARK);
  }

  private copyMember(bytes: Buffer, field: RecordField): void {
    const { start, end, openings } = field;
    const first = bytes[start];
    const isNested = first === OPEN_BRACE || first === OPEN_BRACKET;
    const isLiteral = !isNested && first !== QUOTE && !isNull(bytes, start);
    const opening = isNested ? openings!.nested : isLiteral ? openings!.literal : openings!.plain;
    this.append(opening, 0, opening.length);
    const from = this.length;
    if (isNested) {
      this.copyValue(bytes, start, end, field);
      return this.quoteFrom(from);
    }
    this.append(bytes, start, end);
    if (isLiteral) this.appendByte(QUOTE);
    field.kinds |= isLiteral ? LITERAL : first === QUOTE ? STRING : 0;
  }

  private addColumn(field: RecordField): void {
    const name = field.key.trim();
    // Where records have too many keys, `value` is the whole record. That shows only at the end.
    const isKept = name === '' || isWanted(this.ctx, name) || isWanted(this.ctx, VALUE_COLUMN);
    const opening = (prefix: string, more = ''): Buffer => Buffer.from(`,"${memberName(prefix, field.key)}":${more}`);
    const { plain, literal, nested } = PREFIXES;
    field.openings = isKept ? { plain: opening(plain), literal: opening(literal, '"'), nested: opening(nested) } : null;
    if (!this.root.fields?.has(field.key)) return;
    field.column = this.columns.size;
    this.columns.set(field.key, field);
    field.twins = this.byFold.get(fold(name)) ?? [];
    field.twins.push(field);
    this.byFold.set(fold(name), field.twins);
  }

  private member(key: string, start: number, end: number): RecordField {
    return Object.assign(this.fieldOf(this.root, key) ?? new RecordField(key), { start, end });
  }

  /** A `RecordReader`. It writes and learns nothing of a record that is not valid. */
  read = (bytes: Buffer, start: number, keyStart?: number): number =>
    (keyStart === undefined && this.readPlain(bytes, start)) || this.readAny(bytes, start, keyStart);

  private readPlain(bytes: Buffer, start: number): number {
    const { plain, totals } = this;
    if (!plain || this.balance < 0) return 0;
    const rowStart = this.size();
    const end = plain.copy(bytes, start, this.view, this.membersAt(), totals ?? NO_AMOUNTS);
    this.balance += end === 0 ? -1 : 1;
    if (end === 0) return 0;
    this.addWritten(plain.rowEnd);
    totals?.addPlain(bytes, rowStart, this.size());
    if (this.modelKey?.family) addToFamily(this.modelKey.family, this.count, rowStart, this.size());
    return end;
  }

  /** Takes a record for the model of those that follow, less and less often. */
  private takeModel(bytes: Buffer, start: number, end: number, members: RecordField[]): void {
    if (++this.otherCount < this.nextModel || this.ctx.options.rename) return;
    this.nextModel *= 2;
    const isInOrder = members.every((one, at) => at === 0 || one.start > members[at - 1]!.start);
    this.plain = members.length > 0 && isInOrder ? new PlainRecords(bytes, start, end, members) : undefined;
    this.modelKey = members[0];
    this.balance = FIRST_MODEL;
    this.totals?.row.fill(EMPTY);
  }

  private readAny(bytes: Buffer, start: number, keyStart?: number): number {
    const members: RecordField[] = [];
    const isObject = bytes[start] === OPEN_BRACE;
    const end = isObject ? this.findMembers(bytes, start, this.root, members) : skipValue(bytes, start);
    const items = bytes[start] === OPEN_BRACKET ? itemsOf(bytes, start) : undefined;
    if (items && this.itemNames) {
      for (const item of items)
        members.push(this.member(this.itemNames[item.column] || `column${item.column + 1}`, item.start, item.end));
    } else if (!isObject) members.push(this.member(VALUE_COLUMN, start, end));
    if (keyStart !== undefined && !members.some(({ key }) => key === NAME_COLUMN))
      members.unshift(this.member(NAME_COLUMN, keyStart, skipString(bytes, keyStart)));
    const rowStart = this.size();
    this.startRow();
    for (const field of members) {
      if (field.openings === undefined) this.addColumn(field);
      field.count++;
      const { openings, twins } = field;
      if (twins && twins.length > 1 && hasTwinInRecord(field)) field.kinds |= CLASH;
      if (openings) this.copyMember(bytes, field);
    }
    this.endRow();
    this.generalCount++;
    this.totals?.add(bytes, items ?? members, rowStart, this.size());
    // Keys that find no room among the columns are made anew for each record.
    if (members[0] && this.totals && !(this.root.kinds & OVERFLOW))
      addToFamily(this.totals.families.of(members), this.count, rowStart, this.size());
    if (isObject && keyStart === undefined) this.takeModel(bytes, start, end, members);
    return end;
  }

  /** Where the table has the value that `totals` knows by its number. */
  placeOf = (at: number): Place => {
    const keys = [...this.columns.keys()];
    const isItem = keys.length === 1 && keys[0] === VALUE_COLUMN;
    return isItem ? { column: VALUE_COLUMN, item: at } : { column: keys[at]?.trim() ?? '' };
  };

  /** For a reader that makes its records itself. */
  addRecord(json: string): void {
    this.read(Buffer.from(`${json}\0`), 0);
  }

  /** Makes columns of keys that perhaps no record has. */
  declare(keys: string[]): void {
    for (const key of keys) this.addColumn(this.member(key, 0, 0));
  }

  packedShape(): string {
    for (const field of this.columns.values()) if (field.count < this.generalCount) field.kinds |= OPTIONAL;
    return packShape({ kinds: this.root.kinds, fields: this.columns });
  }
}
