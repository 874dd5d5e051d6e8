// The list of formats. Sniffing, the values of `format`, reading, searching and querying all derive from it.
import type { Document, FileStart, Format, ReadOptions, Unpacked } from './format.ts';
import type { TableReader } from './rows/reader.ts';
import * as is from './signatures.ts';

/** The first lines of a text, by which a log is known. */
const LOG_START_LENGTH = 8192;

function contains(kind: string): (start: FileStart) => boolean {
  return (start) => start.contains === kind;
}

function log(name: string, signature: RegExp, rows: () => Promise<TableReader>): Format {
  return { name, matchesText: (start) => signature.test(start.slice(0, LOG_START_LENGTH)), rows };
}

const sheetRows = (): Promise<typeof import('./sheets/rows.ts')> => import('./sheets/rows.ts');
const lineLogs = (): Promise<typeof import('./logs/line-logs.ts')> => import('./logs/line-logs.ts');
const appLogs = (): Promise<typeof import('./logs/app-logs.ts')> => import('./logs/app-logs.ts');
const jsonLogs = (): Promise<typeof import('./logs/json-logs.ts')> => import('./logs/json-logs.ts');

/** The first that matches wins. */
// biome-ignore format: one line for each format
export const FORMATS: readonly Format[] = [
  { name: 'tar', matches: ({ head }) => is.tarHeader(head), load: () => import('./tar.ts') },
  { name: 'docx', matches: contains('document'), load: () => import('./office/docx.ts'), isWrapped: true },
  { name: 'pptx', matches: contains('presentation'), load: () => import('./office/pptx.ts'), isWrapped: true },
  { name: 'odt', matches: ({ contains: type = '' }) => type.startsWith('application/vnd.oasis.opendocument.text'), load: () => import('./office/odt.ts'), isWrapped: true },
  { name: 'doc', matches: contains('doc'), load: () => import('./office/doc.ts'), isWrapped: true, needsWholeFile: true },
  { name: 'msg', matches: contains('msg'), load: () => import('./office/msg.ts'), isWrapped: true, needsWholeFile: true },
  { name: 'xlsx', matches: contains('workbook'), extensions: /\.xlsx$/i, load: () => import('./sheets/xlsx.ts'), rows: async () => (await sheetRows()).xlsx, memberOption: 'sheet' },
  { name: 'xls', matches: contains('xls'), extensions: /\.xls$/i, load: () => import('./sheets/xls.ts'), rows: async () => (await sheetRows()).xls, memberOption: 'sheet', needsWholeFile: true },
  { name: 'ods', matches: contains('application/vnd.oasis.opendocument.spreadsheet'), extensions: /\.ods$/i, load: () => import('./sheets/ods.ts'), rows: async () => (await sheetRows()).ods, memberOption: 'sheet' },
  { name: 'zip', matches: is.zip, load: () => import('./zip.ts') },
  { name: 'parquet', matches: is.parquet, extensions: /\.(parquet|parq|pq)$/i, load: () => import('./parquet/parquet.ts'), rows: async () => (await import('./parquet/parquet.ts')).parquet, needsWholeFile: true },
  { name: 'avro', matches: is.avro, extensions: /\.avro$/i, load: () => import('./avro/avro.ts'), rows: async () => (await import('./avro/avro.ts')).avro },
  { name: 'sqlite', matches: is.sqlite, extensions: /\.(sqlite3?|db)$/i, load: () => import('./sqlite/sqlite.ts'), rows: async () => (await import('./sqlite/sqlite.ts')).sqlite, memberOption: 'member', needsWholeFile: true },
  { name: 'arrow', matches: is.arrow, extensions: /\.(arrows?|feather|ipc)$/i, load: () => import('./arrow/arrow.ts'), rows: async () => (await import('./arrow/arrow.ts')).arrow, needsWholeFile: true },
  { name: 'image', matches: is.image, load: () => import('./image.ts') },
  { name: 'pdf', matches: is.pdf, load: () => import('./pdf/pdf.ts'), isWrapped: true, needsWholeFile: true },
  { name: 'mail', matches: is.mail, load: () => import('./mail.ts'), isText: true, isWrapped: true },
  { name: 'rtf', matches: is.rtf, load: () => import('./rtf.ts'), isText: true, isWrapped: true },
  { name: 'notebook', matches: is.notebook, load: () => import('./notebook.ts'), isText: true },
  { name: 'text', matches: is.text, extensions: /\.(txt|log)$/i, load: () => import('./plain.ts'), isText: true },
  { name: 'binary', matches: () => true, load: () => import('./binary.ts') },

  { ...log('cloudtrail', /^\s*\{\s*"Records"\s*:\s*\[/, async () => (await import('./logs/cloudtrail.ts')).cloudtrail), memberOption: 'member' },
  { ...log('cloudwatch', /^(?=[^]*"(messageType|logGroup)")\s*\{(\s*"[^"]*"\s*:\s*("[^"]*"|\[[^\]]*\])\s*,)*\s*"logEvents"\s*:\s*\[/, async () => (await jsonLogs()).cloudwatch), memberOption: 'member' },
  { ...log('dynamodb', /^\s*\{\s*"(Item|Keys|Metadata)"\s*:\s*\{\s*"(WriteTimestampMicros|[^"]*"\s*:\s*\{\s*"([SNB]S?|BOOL|NULL|M|L))"/, async () => (await jsonLogs()).dynamodb), memberOption: 'member' },
  { name: 'html', matchesText: is.html, extensions: /\.html?$/i, rows: async () => (await sheetRows()).html, memberOption: 'sheet' },
  { name: 'xml', matchesText: is.xml, extensions: /\.xml$/i, rows: async () => (await import('./xml/rows.ts')).xml, memberOption: 'member' },
  { name: 'json', matchesText: is.json, extensions: is.JSON_NAME, rows: async () => (await import('./json/json.ts')).json, memberOption: 'member' },
  log('alb', /^\w+ \d{4}-\S+Z app\//m, async () => (await lineLogs()).alb),
  log('nlb', /^tls \S+ \d{4}-\S+ net\//m, async () => (await lineLogs()).nlb),
  log('elb', /^\d{4}-\S+Z \S+ \S+:\d+ /m, async () => (await lineLogs()).elb),
  log('s3_access', /^\S+ \S+ \[\d\d\/\w{3}\/\d{4}:/m, async () => (await lineLogs()).s3Access),
  log('cloudfront', /^(#Version:.*\s+)?#Fields:.*(x-edge-|x-host-header|cs\(Host\)|DistributionId)/, async () => (await lineLogs()).cloudfront),
  log('vpc_flow', /^(?=\S+ )([a-z\d_-]+ )*((pkt[-_])?(src|dst)(addr|port)|(interface|vpc|subnet|tgw)[-_]id|log[-_]status)\s|^2 \d{12} eni-/, async () => (await lineLogs()).vpcFlow),
  log('combined', /^\S+ .*\[\d\d\/\w{3}\/\d{4}:[^\]]*\] "/m, async () => (await lineLogs()).combined),
  log('cri', /^\d{4}-\S+ std(out|err) [FP]/m, async () => (await appLogs()).cri),
  log('cloudwatch_export', /^\s*\d{4}-[\d-]{5}T[\d:]{8}\.\d{3}Z /, async () => (await appLogs()).cloudwatchExport),
  log('logfmt', /^[\w.-]+=.*\s[\w.-]+=/m, async () => (await appLogs()).logfmt),
  { name: 'csv', matchesText: is.delimited, extensions: is.DELIMITED_NAME, rows: async () => (await import('./csv/delimited.ts')).csv },
  { name: 'lines', matchesText: () => false, rows: async () => (await import('./logs/lines.ts')).lines },
];

/** The formats that can be queried. */
export const TABLE_FORMATS = FORMATS.filter(({ rows }) => rows);

export function sniffFormat(start: FileStart): Format {
  return FORMATS.find(({ matches }) => matches?.(start))!;
}

export function formatNamed(name: string): Format {
  return FORMATS.find((format) => format.name === name)!;
}

/** The format that a key's ending promises. */
export function formatByExtension(key: string): Format | undefined {
  return FORMATS.find(({ extensions }) => extensions?.test(key));
}

export async function openDocument(file: Unpacked & { format: string }, options: ReadOptions): Promise<Document> {
  const { load, rows } = formatNamed(file.format);
  if (load) return (await load()).open(file, options);
  const [{ rowsAsText }, reader] = await Promise.all([import('./rows/as-text.ts'), rows!()]);
  return { text: () => rowsAsText(file, reader, options.context) };
}
