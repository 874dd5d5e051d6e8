// Most records are written like the one before: the same keys in the same order, with the same spaces. Such a record is
// checked, copied and added up in one pass, four bytes at a time, in half the time that the general reader takes.
import { COMMA, OPEN_BRACE, OPEN_BRACKET, POINT, QUOTE, SPACE, ZERO } from '../bytes/ascii.ts';
import { amountAt, EMPTY } from '../grid/row.ts';
import { isLabelAt } from '../totals/signs.ts';
import { viewOf } from '../rows/row-files.ts';
import { LITERAL, STRING } from './shape.ts';
import { isNull, skipString, skipValue } from './syntax.ts';

const WORD = 4;
/** So many characters of a number fit in 32 bits. */
const SHORT_NUMBER = 9;

/** A member of the record that serves as the model. */
interface ModelMember {
  column: number;
  start: number;
  end: number;
  /** The kinds of value that it is known to have. */
  kinds: number;
  openings: { plain: Buffer; literal: Buffer } | null | undefined;
}

/** Four or more bytes, as words. The last word overlaps the one before it. */
class Words {
  readonly length: number;
  private readonly words: Int32Array;

  constructor(bytes: Buffer) {
    this.length = bytes.length;
    this.words = Int32Array.from({ length: Math.ceil(bytes.length / WORD) }, (_, index) =>
      bytes.readInt32LE(Math.min(WORD * index, bytes.length - WORD)),
    );
  }

  isAt(view: DataView, at: number): boolean {
    const { words } = this;
    const last = words.length - 1;
    for (let index = 0; index < last; index++)
      if (view.getInt32(at + WORD * index, true) !== words[index]) return false;
    return view.getInt32(at + this.length - WORD, true) === words[last];
  }

  /** Gives the index after them. */
  write(view: DataView, at: number): number {
    const { words } = this;
    const last = words.length - 1;
    for (let index = 0; index < last; index++) view.setInt32(at + WORD * index, words[index]!, true);
    view.setInt32(at + this.length - WORD, words[last]!, true);
    return at + this.length;
  }
}

interface Slot {
  /** All between the value before and this one. */
  lead: Words;
  column: number;
  kinds: number;
  /** Absent for a member that is not wanted. */
  plain: Words | undefined;
  literal: Words | undefined;
}

/** As `skipString`, which takes over at an escape, a space or the last bytes. */
function skipPlainString(bytes: Buffer, view: DataView, start: number): number {
  for (let at = (start + 1) | 0; at + WORD <= bytes.length; at = (at + WORD) | 0) {
    const word = view.getInt32(at, true);
    const unlikeBackslash = word ^ 0x5c5c5c5c;
    // The top bit of the first byte that is a backslash, or not above a quote.
    const marks = (((word - 0x23232323) & ~word) | ((unlikeBackslash - 0x01010101) & ~unlikeBackslash)) & 0x80808080;
    if (marks === 0) continue;
    const found = at + ((31 - Math.clz32(marks & -marks)) >> 3);
    if (bytes[found] === QUOTE) return found + 1;
    break;
  }
  return skipString(bytes, start);
}

export class PlainRecords {
  /** Where the last row that was copied ends. */
  rowEnd = 0;
  private readonly slots: Slot[];
  private readonly tail: Buffer;
  private bytes: Buffer | undefined;
  private view: DataView = new DataView(new ArrayBuffer(0));

  /** @param members Of the object from `start` to `end`, in the order in which their values stand. */
  constructor(bytes: Buffer, start: number, end: number, members: ModelMember[]) {
    this.slots = members.map(({ column, kinds, openings, start: valueAt }, index) => ({
      lead: new Words(bytes.subarray(members[index - 1]?.end ?? start, valueAt)),
      column,
      kinds,
      plain: openings ? new Words(openings.plain) : undefined,
      literal: openings ? new Words(openings.literal) : undefined,
    }));
    this.tail = Buffer.from(bytes.subarray(members.at(-1)!.end, end));
  }

  /**
   * Copies a record's wanted members to `row` from `rowAt`, and gives the index after the record. It gives 0 for one
   * that is unlike the model, has a total's label or does not fit, and for which what was written means nothing.
   *
   * @param cells Gets the amounts of its first columns, and where their values start and end.
   */
  copy(
    bytes: Buffer,
    start: number,
    row: DataView,
    rowAt: number,
    cells: { row: Float64Array; bounds: Int32Array },
  ): number {
    const { row: amounts, bounds } = cells;
    if (bytes !== this.bytes) this.view = viewOf(bytes);
    this.bytes = bytes;
    const { slots, view, tail } = this;
    const room = row.byteLength - 2 * WORD;
    let at = start | 0;
    let to = rowAt | 0;
    for (let index = 0; index < slots.length; index++) {
      const { lead, column, kinds, plain, literal } = slots[index]!;
      if (at + lead.length >= bytes.length || !lead.isAt(view, at)) return 0;
      const from = (at += lead.length);
      const first = bytes[from]!;
      let amount = Number.NaN;
      let kind = LITERAL;
      if (first === QUOTE) {
        at = skipPlainString(bytes, view, from);
        if (isLabelAt(bytes, from + 1, at - 1)) return 0;
        amount = amountAt(bytes, from + 1, at - 1, COMMA);
        kind = STRING;
      } else {
        let digits = 0;
        let scale = 1;
        let byte = first;
        for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]!) digits = (digits * 10 + byte - ZERO) | 0;
        const isValid = at === from + 1 || (at > from && first !== ZERO);
        if (byte === POINT && (bytes[at + 1]! - ZERO) >>> 0 < 10) {
          for (byte = bytes[++at]!; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]!) {
            digits = (digits * 10 + byte - ZERO) | 0;
            scale = (scale * 10) | 0;
          }
        }
        // Anything after these digits, such as an exponent, fails as the start of the next key.
        if (isValid && at - from <= SHORT_NUMBER) amount = scale === 1 ? digits : digits / scale;
        else if (first <= SPACE || (plain && (first === OPEN_BRACE || first === OPEN_BRACKET))) return 0;
        else {
          at = skipValue(bytes, from, 1);
          kind = isNull(bytes, from) ? 0 : LITERAL;
          amount = kind === 0 ? EMPTY : amountAt(bytes, from, at, COMMA);
        }
      }
      if (column < amounts.length) {
        amounts[column] = amount;
        bounds[2 * column] = kind === STRING ? from + 1 : from;
        bounds[2 * column + 1] = kind === STRING ? at - 1 : at;
      }
      if (!plain) continue;
      const opening = kind === LITERAL ? literal! : plain;
      if ((kind & ~kinds) !== 0 || to + opening.length + at - from > room || at + WORD > bytes.length) return 0;
      to = opening.write(row, to);
      for (let next = from; next < at; next += WORD) row.setInt32(to + next - from, view.getInt32(next, true), true);
      to += at - from;
      if (kind === LITERAL) row.setUint8(to++, QUOTE);
    }
    for (let index = 0; index < tail.length; index++) if (bytes[at++] !== tail[index]) return 0;
    this.rowEnd = to;
    return at;
  }
}
