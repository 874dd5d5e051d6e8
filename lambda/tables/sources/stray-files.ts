// Objects in a table's folder that are not the table, or may not be, as far as a listing shows.
import { quote } from '../../core/errors.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { counted } from '../../formats/rows/notes.ts';
import { groupBy } from '../../formats/rows/part.ts';
import { addFileDoubt, isKeptByName, keeping } from './exclusions.ts';
import type { ListedObject, TableFile } from './source.ts';

type StrayContext = Pick<TableContext, 'options' | 'notes' | 'doubts'>;

const CHECKSUM_FILE = /\.(md5|sha1|sha256|sha512|checksum)$|(^|\/)(MD5|SHA\d+)SUMS$/i;
/** What AWS's services and other writers put beside their data. */
const SIDE_FILES: [what: string, key: RegExp][] = [
  ['test file', /(^|\/)(ELB\w+LogTestFile|aws-programmatic-access-test-object|aws-logs-write-test)$/],
  ['CloudTrail digest', /(^|[/_])CloudTrail-Digest[/_]/],
  ['connection log', /(^|\/)conn_log[._]\d{12}_elasticloadbalancing_[^/]*$/],
  ['health check log', /(^|\/)health_check_log[._]\d{12}_elasticloadbalancing_[^/]*$/],
  ['checksum file', CHECKSUM_FILE],
  ['side file', /\.(md|done|lock)$|(^|\/)((readme|licen[cs]e)(\.txt)?|Thumbs\.db|desktop\.ini)$/i],
];
const DESCRIPTION =
  /(^|[/_.-])(manifest|metadata|schema|datapackage|export_(tables_)?info[^/]*)(\.(json|ya?ml|txt|xml|ini))?$/i;
const LEFTOVER_ENDING =
  /(\.(bak|backup|old|orig)[\d._-]*|\.(save|swp|te?mp|part|partial|filepart|crdownload|download|inprogress|incomplete|_COPYING_)|~)$/i;
/** Where pipelines put the records that they could not use. */
const REJECTS = /(^|\/)(errors?|rejects|rejected|quarantine|bad_?records|(\w+-)*failed)\//i;
const COMBINED = /(^|\/)(combined|merged|consolidated)\.[^/]*$/i;
const LATEST = /(^|[/=])latest\//i;
/** How the Database Migration Service names its files. */
const DMS = { fullLoad: /(^|\/)LOAD[\dA-F]{8}\.[^/]*$/, changes: /(^|\/)\d{8}-\d{9}\.[^/]*$/ };

const EXTENSIONS = /(\.(csv|tsv|txt|json|jsonl|ndjson|parquet|avro|xlsx?))?(\.(gz|zst|br|bz2|xz|zip))?$/i;
/** How browsers, file managers and people name a second file of the same data. */
const COPY_ENDING =
  /( ?\((\d{1,2}|[^()]*conflicted copy[^()]*)\)|[ _.-]+((copy|[ck][oó]pi[ae])( \d+)?|rerun|raw|clean(ed)?|backup|bak|old|orig|new|final|fixed|corrected|revised|updated|v\d{1,2}))+$/i;
const COPY_START =
  /(?<=^|\/)(copy of |(([^/=]*[ _.-])?(backups?|bak|old)|archive|te?mp|copy|raw|clean(ed)?|processed|curated)\/)/gi;
/** More objects than this with the same bytes are a writer's habit, such as a header with no rows. */
const MAX_TWINS = 3;
/** Past this many, leftovers are named by their endings. */
const MAX_NAMED_KEYS = 10;

/** Whether a key's name alone shows that it is no data of its own. */
export function isStrayName(key: string): boolean {
  return LEFTOVER_ENDING.test(key) || CHECKSUM_FILE.test(key);
}

function extensionOf({ key }: TableFile): string {
  return /\.[^./]*$/.exec(key)?.[0].toLowerCase() ?? '';
}

function keysOf(files: TableFile[]): string[] {
  return files.map(({ key }) => key);
}

/** If every file matches the pattern, the caller asked for exactly those, and none is a stray. */
function split(ctx: StrayContext, files: TableFile[], pattern: RegExp): { strays: TableFile[]; rest: TableFile[] } {
  const { strays = [], rest } = Object.groupBy(files, ({ key }) =>
    pattern.test(key) && !isKeptByName(ctx.options, key) ? 'strays' : 'rest',
  );
  return rest ? { strays, rest } : { strays: [], rest: files };
}

function noteLeftOut({ notes }: StrayContext, what: string, files: TableFile[]): void {
  if (files[0]) notes.add(`Left out ${counted(files.length, what)}, such as ${quote(files[0].key)}.`);
}

function askAbout(ctx: StrayContext, what: string, files: TableFile[], entries: string[], kept = entries): void {
  if (!files[0]) return;
  const others = files.length > 1 ? `, as may ${files.length - 1} more` : '';
  addFileDoubt(ctx, `${quote(files[0].key)} may be ${what}${others}.`, [
    ['Not part of the table', entries],
    ['Part of the table', keeping(kept)],
  ]);
}

function withoutSideFiles(ctx: StrayContext, files: TableFile[]): TableFile[] {
  let data = files;
  for (const [what, pattern] of SIDE_FILES) {
    const { strays, rest } = split(ctx, data, pattern);
    noteLeftOut(ctx, what, strays);
    data = rest;
  }
  const { strays, rest } = split(ctx, data, DESCRIPTION);
  const extensions = new Set(rest.map(extensionOf));
  const { alike = [], unlike = [] } = Object.groupBy(strays, (file) =>
    extensions.has(extensionOf(file)) ? 'alike' : 'unlike',
  );
  noteLeftOut(ctx, 'description file', unlike);
  // Such a file has other columns than the data, so keeping it answers that question too.
  askAbout(ctx, 'a description of the other files', alike, keysOf(alike), [...keysOf(alike), '*']);
  return rest;
}

/** Rows that change or repeat those of other files. */
function withoutRestated(ctx: StrayContext, files: TableFile[]): TableFile[] {
  const hasFullLoad = files.some(({ key }) => DMS.fullLoad.test(key));
  const what = hasFullLoad ? 'changes to the full load, which sql has to apply' : 'a copy of the newest data';
  const { strays, rest } = split(ctx, files, hasFullLoad ? DMS.changes : LATEST);
  askAbout(ctx, what, strays, keysOf(strays));
  return rest;
}

function withoutLeftovers(ctx: StrayContext, files: TableFile[]): TableFile[] {
  const { strays, rest } = split(ctx, files, LEFTOVER_ENDING);
  const endings = new Set(strays.map(({ key }) => `*${LEFTOVER_ENDING.exec(key)![0]}`));
  askAbout(ctx, 'a backup or half written', strays, strays.length > MAX_NAMED_KEYS ? [...endings] : keysOf(strays));
  return rest;
}

function withoutCombined(ctx: StrayContext, files: TableFile[]): TableFile[] {
  const { strays, rest } = split(ctx, files, COMBINED);
  if (strays.length !== 1 || rest.length < 2) return files;
  askAbout(ctx, 'the other files put together', strays, keysOf(strays));
  return rest;
}

function withoutRejects(ctx: StrayContext, files: TableFile[]): TableFile[] {
  const { strays, rest } = split(ctx, files, REJECTS);
  const folders = strays.map(({ key }) => key.slice(0, REJECTS.exec(key)!.index) + REJECTS.exec(key)![0]);
  askAbout(ctx, 'records that were rejected', strays, [...new Set(folders)]);
  return rest;
}

/** Keys such as `jan.csv` and `feb.csv`, or `part-9` and `part-10`, name parts, whatever the parts hold. */
export function isSeries(keys: string[]): boolean {
  const isShared = (trait: (key: string) => unknown): boolean => new Set(keys.map(trait)).size === 1;
  // A job that ran twice gave its files other random names.
  return isShared((key) => (/[\da-f]{12}/.test(key) ? key : key.length)) || isShared((key) => key.replace(/\d+/g, '0'));
}

/** Groups of files that may hold the same data, each with its likeliest original first. */
function findCopies(files: TableFile[]): TableFile[][] {
  const shortestFirst = (group: TableFile[]): TableFile[] => group.toSorted((a, b) => a.key.length - b.key.length);
  const byName = groupBy(files, ({ key }) =>
    key.replace(EXTENSIONS, '').replace(COPY_ENDING, '').replace(COPY_START, ''),
  );
  const byBytes = groupBy(
    byName.filter((group) => group.length === 1 && group[0]!.etag).flat(),
    ({ key, etag, size }) => `${etag} ${size} ${key.match(/[^/]*=[^/]*\//g)?.join('')}`,
  );
  const twins = byBytes.filter((group) => group.length > 1 && group.length <= MAX_TWINS && !isSeries(keysOf(group)));
  return [...byName.filter((group) => group.length > 1), ...twins].map(shortestFirst);
}

function withoutCopies(ctx: StrayContext, files: TableFile[]): TableFile[] {
  const groups = findCopies(files).filter(
    (group) => !group.slice(1).every(({ key }) => isKeptByName(ctx.options, key)),
  );
  if (!groups[0]) return files;
  const copies = keysOf(groups.flatMap((group) => group.slice(1)));
  const readings: [string, string[]][] = [['Only the originals', copies]];
  if (groups.some((group) => group.some(({ etag }) => etag !== group[0]!.etag))) {
    const superseded = groups.flatMap(([original, ...own]) => {
      const oldestFirst = own.toSorted((a, b) => Number(a.lastModified) - Number(b.lastModified));
      return [original!, ...oldestFirst.slice(0, -1)];
    });
    readings.push(['Only the newest copies', keysOf(superseded)]);
  }
  readings.push(['All are part of the table', keeping(copies)]);
  const [original, copy] = keysOf(groups[0]);
  const others = copies.length > 1 ? `, and ${copies.length - 1} more files may be copies too` : '';
  addFileDoubt(ctx, `${quote(copy!)} may hold the same data as ${quote(original!)}${others}.`, readings);
  const leftOut = new Set(copies);
  return files.filter(({ key }) => !leftOut.has(key));
}

/** Athena stores the result of each query as a file, with a `.metadata` file beside it. */
function askAboutResults(ctx: StrayContext, files: TableFile[], markers: ListedObject[]): void {
  const marked = new Set(markers.map(({ key }) => key));
  const results = files.filter(({ key }) => marked.has(`${key}.metadata`) && !isKeptByName(ctx.options, key));
  if (results.length < 2) return;
  const newest = results.toSorted((a, b) => Number(b.lastModified) - Number(a.lastModified))[0]!;
  ctx.doubts.push({
    kind: 'files',
    message: `${quote(newest.key)} is one of ${results.length} results of Athena, each of its own query.`,
    readings: [
      { meaning: 'All, as one table', arguments: { exclude: ['!*.csv', '!*.txt'] } },
      { meaning: 'Only the newest', arguments: { prefix: newest.key } },
    ],
  });
}

/** The files of the likeliest reading. Any other reading is added to the doubts. */
export function withoutStrays(ctx: StrayContext, files: TableFile[], markers: ListedObject[] = []): TableFile[] {
  askAboutResults(ctx, files, markers);
  const steps = [withoutSideFiles, withoutLeftovers, withoutRejects, withoutCombined, withoutRestated, withoutCopies];
  return steps.reduce((kept, step) => step(ctx, kept), files);
}
