// CloudTrail's events, which each file has under `Records`.
import { fold } from '../../sql/sql.ts';
import { recordParts, type ShapedCopy } from '../json/columns.ts';
import { offerPlainJson } from '../json/envelope.ts';
import { RecordWriter } from '../json/record-writer.ts';
import { copyRecords } from '../json/records.ts';
import type { TableContext } from '../rows/context.ts';
import type { TableDoubt } from '../rows/options.ts';
import { type Part, scanOf } from '../rows/part.ts';
import type { TableReader } from '../rows/reader.ts';
import { notOfFormat } from './lines.ts';

const TRAIL = /^\s*\{\s*"Records"\s*:\s*\[\s*/;
/** Most events lack some of these, and a quiet hour may have no event with them. */
const TRAIL_KEYS =
  `eventVersion userIdentity eventTime eventSource eventName awsRegion sourceIPAddress userAgent errorCode
  errorMessage requestParameters responseElements additionalEventData requestID eventID eventType apiVersion readOnly
  resources managementEvent recipientAccountId sharedEventID vpcEndpointId eventCategory tlsDetails`.split(/\s+/);

const EVENT_ID = 'eventID';
/** CloudTrail may deliver an event again, in another file and with the same id. */
const REPEATED_EVENTS: TableDoubt = {
  kind: 'files',
  message: `Some events are in several files, with the same ${EVENT_ID}.`,
  readings: [
    { meaning: 'All rows count', arguments: { duplicates: 'keep' } },
    { meaning: 'Each event counts once', arguments: { unique_by: [EVENT_ID] } },
  ],
};

const mayRepeatEvents = ({ fileCount = 1, isPreview, options }: TableContext): boolean =>
  fileCount > 1 && !isPreview && !options.duplicates && !options.unique_by;

const withEventIds = (ctx: TableContext): TableContext =>
  mayRepeatEvents(ctx) ? { ...ctx, wanted: ctx.wanted?.union(new Set([fold(EVENT_ID)])) } : ctx;

/** Ids that most events share were blanked or made up. */
async function repeatsEvents({ session }: TableContext, parts: Part[]): Promise<boolean> {
  const id = parts[0]?.layout.columns.find(({ name }) => name === EVENT_ID)?.sql;
  if (id === undefined) return false;
  return session.value(`SELECT coalesce(bool_or(is_repeated) AND avg(count) <= 2, false)
    FROM (SELECT min(file_index) < max(file_index) AS is_repeated, count(*) AS count
      FROM ${scanOf(parts)} WHERE ${id} IS NOT NULL GROUP BY ${id})`);
}

export const cloudtrail: TableReader<ShapedCopy> = {
  claims({ head }, { options }) {
    const records = head.replace(TRAIL, '');
    // Notifications from S3, SQS and DynamoDB have Records too, with a source such as "aws:s3".
    const source = /"eventSource"\s*:\s*"([^"]*)"/.exec(records)?.[1];
    const hasEvent =
      /"eventTime"\s*:/.test(records) && (source?.endsWith('.amazonaws.com') || /"eventType"\s*:\s*"Aws/.test(records));
    return options.member === undefined && (hasEvent || /^\]\s*\}/.test(records));
  },
  async copy(input, ctx) {
    if (!TRAIL.test(input.head)) throw notOfFormat(input, 'cloudtrail', 'it does not start with {"Records":[');
    offerPlainJson(ctx, input, 'Records');
    const writer = new RecordWriter(withEventIds(ctx), input);
    return { ...(await copyRecords(input, ctx, writer, writer.read, 'Records')), shape: writer.packedShape() };
  },
  async parts(copies, ctx) {
    const parts = await recordParts(copies, withEventIds(ctx), { name: 'cloudtrail', usualKeys: TRAIL_KEYS });
    if (mayRepeatEvents(ctx) && (await repeatsEvents(ctx, parts))) ctx.doubts.push(REPEATED_EVENTS);
    return parts;
  },
};
