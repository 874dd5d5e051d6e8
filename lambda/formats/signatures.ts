// How each format begins. This is all of a reader that loads before its format is met.
import { KB } from '../core/limits.ts';
import { startsAsUtf8, unicodeOf } from './text/unicode.ts';
import type { FileStart } from './format.ts';

export const TAR_BLOCK = 512;
// Text may have one control character in this many bytes. Random bytes have one in ten.
const BYTES_PER_CONTROL = 50;

/** Tests the first bytes, as Latin-1. */
function startsWith(...signatures: RegExp[]): (start: Pick<FileStart, 'head'>) => boolean {
  return ({ head }) => signatures.some((signature) => signature.test(head.toString('latin1', 0, 32)));
}

// oxlint-disable no-control-regex
export const zip = startsWith(/^PK(\x03\x04|\x05\x06|\x07\x08PK)/);
/** Office before 2007 used this container, and later versions wrap encrypted files in it. */
export const compoundFile = startsWith(/^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/);
export const parquet = startsWith(/^PAR[1E][\x00-\x08\x15-\x1f]/);
export const rtf = startsWith(/^\{\\rtf1/);
export const avro = startsWith(/^Obj\x01/);
export const sqlite = startsWith(/^SQLite format 3\x00/);
export const arrow = startsWith(/^(ARROW1\x00|FEA1\x00|\xff{4}[^]{3}\x00[\x04-\x20]\x00{3})/);
export const image = startsWith(
  /^(\x89PNG|\xff\xd8\xff|GIF8[79]a[^]{0,6}[\x00-\x08\x80-\xff]|RIFF[^]{4}WEBP|II\*\x00|MM\x00\*)/,
  /^\x00[^]{3}ftypavi[fs]/,
);
// oxlint-enable no-control-regex

/** Readers of PDF accept a kilobyte of other bytes first. Only the name tells that from a text which quotes a PDF. */
export function pdf({ head, name }: FileStart): boolean {
  if (/^(\xef\xbb\xbf)?\s*%PDF-\d/.test(head.toString('latin1', 0, 32))) return true;
  return /\.pdf$/i.test(name) && /%PDF-\d\.\d\s/.test(head.toString('latin1', 0, KB));
}

/** Whether a block is a tar header, going by its checksum, since the oldest kind has no signature. */
export function tarHeader(block: Buffer): boolean {
  if (block.length < TAR_BLOCK) return false;
  const stated = Number.parseInt(block.toString('latin1', 148, 156), 8);
  let sum = 0;
  for (let index = 0; index < TAR_BLOCK; index++) sum += index >= 148 && index < 156 ? 0x20 : block[index]!;
  return sum === stated && block.subarray(0, TAR_BLOCK).includes(0);
}

/** Counts the control characters that ordinary text lacks: all but bell to carriage return, end-of-file and escape. */
export function countControls(bytes: Buffer): number {
  let count = 0;
  for (const byte of bytes) if (byte < 0x20 && (byte < 7 || byte > 13) && byte !== 0x1a && byte !== 0x1b) count++;
  return count;
}

export function text({ head }: FileStart): boolean {
  const isValid = startsAsUtf8(head);
  const hasNul = head.includes(0);
  if ((isValid && !hasNul) || unicodeOf(head)) return true;
  return (isValid || !hasNul) && countControls(head) * BYTES_PER_CONTROL <= head.length;
}

/** What starts each message of an mbox: the sender and a date, and then a header. Git's patches imitate it. */
export const MBOX_LINE = /^From (?![\da-f]{40,64} )\S+ .*\d:\d\d.*\r?\n(?=[!-9;-~]+:)/;

/** A block of headers, of which one has an address and one is there for programs. A typed memo has only the former. */
export function mail({ head, name }: FileStart): boolean {
  if (!/^([\w-]+:|From )/.test(head.toString('latin1', 0, 80))) return false;
  const start = head.toString('latin1');
  const [headers = ''] = start.replace(MBOX_LINE, '').split(/\r?\n\r?\n/, 1);
  const lines = headers.replace(/\r?\n[ \t]/g, ' ').split('\n');
  const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  return (
    lines.slice(0, -1).every((line) => /^[!-9;-~]+:/.test(line)) &&
    has(/^(from|to|return-path|delivered-to):.*@/i) &&
    (/\.eml$/i.test(name) ||
      MBOX_LINE.test(start) ||
      has(/^(received: +(from|by) |(message-id|mime-version|content-type|content-transfer-encoding):)/i))
  );
}

export function notebook({ head }: FileStart): boolean {
  if (!/^(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat|nbformat_minor)"/.test(head.toString('latin1', 0, 64)))
    return false;
  return /"(nbformat|kernelspec)"\s*:|"cell_type"\s*:\s*"(code|markdown|raw)"/.test(head.toString('latin1'));
}

export const COMPRESSED_NAME = /\.(gz|gzip|zst|zstd|br|bz2|xz)$/i;
export const JSON_NAME = /\.(json|jsonl|ndjson)$/i;
export const DELIMITED_NAME = /\.(csv|tsv|psv|tab)$/i;
const SAMPLED_LINES = 100;
/** A log line starts with its time and goes on with words. Python's has a comma before the milliseconds. */
const LOG_LINE =
  /^\[?(\d{4}[-/]\d\d[-/]\d\d[ T]|[A-Z][a-z]{2} [ \d]\d )\d\d:\d\d:\d\d([.,]\d+)?(Z| ?[+-][\d:]+)?\]? +[^\s,;|]+ +[^\s,;|]/;
const YAML_LINE = /^[ -]*[A-Za-z_][\w./-]*:(?: [^,;|\t]*)?$/;
/** The most words in a usual value of a table that has one column, such as a name. */
const MAX_WORDS_IN_CELL = 4;

/** pandas writes a bare table. XML can have an element of that name too, but no rows and cells in it. */
export function html(start: string): boolean {
  const opening = start.slice(0, 8 * KB);
  return (
    /^\s*</.test(opening) &&
    (/^[^]{0,1000}<(!doctype )?html[\s>]/i.test(opening) ||
      (/<table[\s>][^]*<t[dh][\s>]/i.test(opening) && !/^\s*<\?xml/.test(opening)))
  );
}

export function xml(start: string): boolean {
  return /^\s*<(\?xml|[A-Za-z_][\w:.-]*[\s>/]|!--)/.test(start);
}

export function json(start: string, name: string): boolean {
  // A banner or a stack trace can come before the first record.
  if (/^\{".*\}\r?\n\{"/m.test(start.slice(0, 8 * KB))) return true;
  return /^\s*((\[\s*)?\{\s*["}]|\[\s*\]\s*$)/.test(start) || (JSON_NAME.test(name) && start.trim() !== '');
}

/** Most lines are split by a delimiter or into even columns, or are short enough for values of one column. Prose, code, YAML and logs are not. */
export function delimited(start: string, name: string): boolean {
  if (DELIMITED_NAME.test(name)) return true;
  const unquoted = start.slice(0, 16 * KB).replace(/(?<=^|[,;|\t ])"[^"]*"(?:"[^"]*")*/gm, 'x');
  const lines = unquoted.split(/[\r\n]+/, SAMPLED_LINES).filter((line) => line.trim() !== '');
  const holdsForMost = (test: (line: string) => boolean): boolean => 2 * lines.filter(test).length > lines.length;
  if (lines.length === 0) return true;
  if ([LOG_LINE, YAML_LINE].some((pattern) => holdsForMost((line) => pattern.test(line)))) return false;
  // oxlint-disable-next-line no-control-regex
  if (holdsForMost((line) => /\S *[\t\x01]|[,;|]\S/.test(line))) return true;
  const words = lines.map((line) => line.trim().split(/ +/));
  const isEven = words.length > 1 && words.slice(0, -1).every(({ length }) => length === words[0]!.length);
  if (isEven && holdsForMost((line) => /(^| )-?[\d.]+( |$)/.test(line))) return true;
  return holdsForMost((line) =>
    line.split(/[,;|]/).every((cell) => cell.trim().split(/\s+/).length <= MAX_WORDS_IN_CELL),
  );
}
