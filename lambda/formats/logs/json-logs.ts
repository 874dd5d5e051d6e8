// JSON in which a service wraps its events or items in an envelope.
import { recordParts, type ShapedCopy } from '../json/columns.ts';
import { offerPlainJson } from '../json/envelope.ts';
import { RecordWriter } from '../json/record-writer.ts';
import { copyRecords, type RecordReader } from '../json/records.ts';
import { parseJson, skipValue } from '../json/syntax.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { counted, excerpt } from '../rows/notes.ts';
import type { Input, TableReader } from '../rows/reader.ts';
import { memberOf, RowWriter, type TypedCopy, typedParts } from '../rows/row-files.ts';
import { plainRecord } from './dynamodb-items.ts';
import { notOfFormat } from './lines.ts';

/**
 * For records whose numbers a double holds.
 *
 * @param take Says whether the record has the format's form.
 */
function parsing(writer: RowWriter, form: string, take: (record: unknown) => boolean): RecordReader {
  return (bytes, start) => {
    const end = skipValue(bytes, start);
    const text = bytes.toString('utf8', start, end);
    if (!take(parseJson(text))) writer.addInvalid(`${excerpt(text)} is no ${form}`);
    return end;
  };
}

const BATCH_KEYS = ['owner', 'logGroup', 'logStream', 'subscriptionFilters', 'messageType'];
const EVENT_KEYS = ['id', 'timestamp', 'message', 'extractedFields'];
const CLOUDWATCH_TYPES: Record<string, string> = {
  subscriptionFilters: 'VARCHAR[]',
  timestamp: 'BIGINT',
  extractedFields: 'MAP(VARCHAR, VARCHAR)',
};
const CLOUDWATCH_COLUMNS = [...BATCH_KEYS, ...EVENT_KEYS].map((name) => ({
  name,
  type: CLOUDWATCH_TYPES[name] ?? 'VARCHAR',
}));

type LogFields = Record<string, unknown>;

interface CloudWatchCopy extends TypedCopy {
  controlCount: number;
}

function isEvent(event: LogFields | null): boolean {
  return typeof event?.message === 'string' && Number.isSafeInteger(event.timestamp);
}

async function copyLogEvents(input: Input, ctx: TableContext): Promise<CloudWatchCopy> {
  const writer = new RowWriter(ctx, input);
  const kept = CLOUDWATCH_COLUMNS.flatMap(({ name }, index) => (isWanted(ctx, name) ? [{ name, index }] : []));
  const membersOf = (values: LogFields, keys: string[]): string =>
    kept
      .filter(({ name }) => keys.includes(name))
      .map(({ name, index }) => memberOf(index) + JSON.stringify(values[name] ?? null))
      .join('');
  let controlCount = 0;
  const read = parsing(writer, 'batch of logEvents with a timestamp and a message', (record) => {
    const batch = (record ?? {}) as LogFields;
    const events = batch.logEvents as LogFields[];
    if (batch.messageType === 'CONTROL_MESSAGE') {
      controlCount++;
      return true;
    }
    if (!Array.isArray(events) || !events.every(isEvent)) return false;
    const shared = membersOf(batch, BATCH_KEYS);
    for (const event of events) writer.addRow(shared + membersOf(event, EVENT_KEYS));
    return true;
  });
  offerPlainJson(ctx, input, 'logEvents');
  return { ...(await copyRecords(input, ctx, writer, read)), columns: CLOUDWATCH_COLUMNS, controlCount };
}

export const cloudwatch: TableReader<CloudWatchCopy> = {
  claims: (_, { options }) => options.member === undefined,
  copy: copyLogEvents,
  parts(copies, ctx) {
    const controlCount = copies.reduce((sum, copy) => sum + copy.controlCount, 0);
    if (controlCount > 0)
      ctx.notes.add(`Left out ${counted(controlCount, 'control message')}, by which CloudWatch tests the destination.`);
    return typedParts(copies, ctx);
  },
};

export const dynamodb: TableReader<ShapedCopy> = {
  claims({ head }, { options }) {
    const [line = '', next] = head.trimStart().split('\n', 2);
    // An item may be longer than the head, and the list's test has then seen its first attribute.
    const isExport =
      plainRecord(parseJson(line)) !== undefined || (next === undefined && parseJson(line) === undefined);
    return isExport && options.member === undefined;
  },
  async copy(input, ctx) {
    if (!/^\s*(\{|$)/.test(input.head)) throw notOfFormat(input, 'dynamodb', `it starts with ${excerpt(input.head)}`);
    offerPlainJson(ctx, input, 'Item');
    const writer = new RecordWriter(ctx, input);
    const read = parsing(writer, 'item whose values have type tags', (record) => {
      const plain = plainRecord(record);
      if (plain !== undefined) writer.addRecord(plain);
      return plain !== undefined;
    });
    return { ...(await copyRecords(input, ctx, writer, read)), shape: writer.packedShape() };
  },
  parts: (copies, ctx) => recordParts(copies, ctx, { name: 'dynamodb' }),
};
