// JSON Lines, lists of records, and records at a path inside an object.
import { quote, ToolError } from '../../core/errors.ts';
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../bytes/ascii.ts';
import { either } from '../grid/findings.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { TableReader } from '../rows/reader.ts';
import { BY_COLUMNS, rowsOfColumns } from './by-columns.ts';
import { recordParts, type ShapedCopy } from './columns.ts';
import { envelopeDoubt, INNER_LISTS, pagePathsIn, rowPathsIn } from './envelope.ts';
import { listHeading } from './list-rows.ts';
import { totalsFor } from './record-totals.ts';
import { RecordWriter } from './record-writer.ts';
import { copyRecords, type RecordReader, type RecordsCopy } from './records.ts';
import { parseJson, skipValue, stringAt } from './syntax.ts';

const LINES_NAME = /\.(jsonl|ndjson)(\.\w+)?$/i;
/** The line before each document in a bulk file of Elasticsearch or OpenSearch. */
const BULK_ACTION = /^\s*\{\s*"(index|create)"\s*:\s*\{\s*("_|\})/;
const BULK_DOUBT: TableDoubt = {
  kind: 'extra_rows',
  message: 'Some records may be the actions of a bulk request, which only announce a document.',
  readings: either('invalid', 'They are data'),
};

interface JsonCopy extends RecordsCopy, ShapedCopy {
  /** Set for a file that is one object, or pages of replies: where it may hold rows. */
  rowPaths?: string[] | undefined;
  memberPrefix?: string;
}

/** `$.data.items[*]` and `.data.items[]` are `data.items`. */
function pathOf(member = ''): string {
  return member === INNER_LISTS ? member : member.replace(BY_COLUMNS, '').replace(/^\$$|^\$?\.|\[\*?\]/g, '');
}

/** Among objects, a string may be one that was encoded twice. */
function objectIn(bytes: Buffer, start: number): string | undefined {
  const text = stringAt(bytes, start, skipValue(bytes, start));
  return text.startsWith('{') && parseJson(text) !== undefined ? text : undefined;
}

export const json: TableReader<JsonCopy> = {
  async copy(input, ctx) {
    const { member, invalid } = ctx.options;
    const isBulk = BULK_ACTION.test(input.head);
    if (isBulk && !invalid) ctx.doubts.push(BULK_DOUBT);
    const writer = new RecordWriter(ctx, input);
    // A file whose columns are named for it has only records.
    if (!input.columnNames) writer.totals = totalsFor(ctx, writer.placeOf);
    const hasObjects = /^\{/m.test(input.head) && member === undefined;
    let onlyObject: [bytes: Buffer, start: number] | undefined;
    let headingLeft: number | undefined;
    let pagePaths: string[] | undefined;
    const read: RecordReader = (bytes, start, keyStart) => {
      if (member?.endsWith(BY_COLUMNS) && bytes[start] === OPEN_BRACE) {
        const end = skipValue(bytes, start);
        for (const row of rowsOfColumns(bytes, start)) writer.addRecord(row);
        return end;
      }
      if (isBulk && invalid === 'skip' && BULK_ACTION.test(bytes.toString('latin1', start, start + 40)))
        return skipValue(bytes, start);
      const encoded = hasObjects && bytes[start] === QUOTE && keyStart === undefined && objectIn(bytes, start);
      if (encoded) {
        writer.addRecord(encoded);
        return skipValue(bytes, start);
      }
      if (headingLeft === undefined) {
        const isList = bytes[start] === OPEN_BRACKET && keyStart === undefined;
        const heading = isList ? listHeading(ctx, input.key, bytes, start) : undefined;
        headingLeft = heading ? heading.titleCount + heading.headerCount : 0;
        writer.itemNames = heading?.names;
        writer.declare(heading?.names?.map((name, at) => name || `column${at + 1}`) ?? []);
      }
      if (headingLeft > 0) {
        headingLeft--;
        return skipValue(bytes, start);
      }
      const end = writer.read(bytes, start, keyStart);
      onlyObject = writer.count === 1 && bytes[start] === OPEN_BRACE ? [bytes, start] : undefined;
      // The World Bank's first record is about the second.
      if (writer.count <= 2 && member === undefined && !pagePaths?.length) pagePaths = pagePathsIn(bytes, start);
      return end;
    };
    const copy = await copyRecords(input, ctx, writer, read, pathOf(member));
    const mayWrap = member === undefined && !copy.isOpened && !copy.isCut && !LINES_NAME.test(input.key);
    const rowPaths = mayWrap && onlyObject ? rowPathsIn(...onlyObject) : pagePaths;
    return { ...copy, shape: writer.packedShape(), rowPaths, memberPrefix: input.memberPrefix };
  },

  parts(copies, ctx) {
    const read = copies.filter(({ rows }) => rows);
    const path = pathOf(ctx.options.member);
    const lacking = path === '' ? [] : read.filter(({ isOpened }) => !isOpened);
    if (lacking.length > 0 && lacking.length === read.length) {
      const hint = 'member is the keys that lead to the rows, such as "result.items". "." is the JSON as it is.';
      throw new ToolError('InvalidArgument', `${quote(read[0]!.rows!.key)} has nothing at ${quote(path)}.`, hint);
    }
    for (const { rows } of lacking) ctx.notes.add(`It has nothing at ${quote(path)}, and so no rows.`, rows!.key);
    // Where a file has many records, the lists inside them are fields.
    const areSingle = read.every(({ rows, rowPaths }) => rowPaths ?? rows!.count === 0);
    const doubt =
      areSingle &&
      envelopeDoubt(
        read.flatMap(({ rowPaths = [] }) => rowPaths),
        read[0]?.memberPrefix ?? '',
      );
    if (doubt) ctx.doubts.push(doubt);
    return recordParts(copies, ctx, { name: 'json' });
  },
};
