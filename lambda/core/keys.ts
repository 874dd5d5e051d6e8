import { quote } from './errors.ts';

const MAX_KEY_BYTES = 1024;
// Some stores also take a backslash for a separator.
const DOT_SEGMENT = /(^|[/\\])\.\.?([/\\]|$)/;
// Wider than S3's present rules, for old buckets and other stores, but never a path, an ARN or a pattern.
const BUCKET_NAME = /^[a-zA-Z0-9][\w.-]{0,254}$/;

/** Why the text cannot be a bucket's name, if it cannot. */
export function bucketProblem(name: string): string | undefined {
  return BUCKET_NAME.test(name) ? undefined : `must be a bucket's name alone, without a path, not ${quote(name)}`;
}

/** Why the text cannot be a key prefix, if it cannot. */
export function prefixProblem(prefix: string): string | undefined {
  if (!prefix.isWellFormed()) return 'must be well-formed Unicode';
  if (Buffer.byteLength(prefix) > MAX_KEY_BYTES) return `must be at most ${MAX_KEY_BYTES} bytes long`;
  if (DOT_SEGMENT.test(prefix)) return 'must not have a "." or ".." segment, which some stores resolve to another key';
  return undefined;
}

/** Why the text cannot be a key, if it cannot. An empty key would address the bucket itself. */
export function keyProblem(key: string): string | undefined {
  return key === '' ? 'must not be empty' : prefixProblem(key);
}

/** S3's order, which is that of UTF-8 bytes. JavaScript's `<` differs for characters past U+FFFF. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) return a.codePointAt(index)! - b.codePointAt(index)!;
  }
  return a.length - b.length;
}

/** A `startAfter` that skips the keys under a prefix. */
export function pastPrefix(prefix: string): string {
  return `${prefix}\u{10ffff}`;
}

/** The common prefix that a listing rolls this key up into, if any. */
export function commonPrefixOf(key: string, prefix: string, delimiter: string | undefined): string | undefined {
  const index = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
  return delimiter && index >= 0 ? key.slice(0, index + delimiter.length) : undefined;
}

/** An object or prefix as it appears in a message. */
export function describeKey({ bucket, key = '' }: { bucket: string; key?: string | undefined }): string {
  return quote(`s3://${bucket}/${key}`);
}

export function commonStart(keys: string[]): string {
  const sorted = keys.toSorted();
  const [first, last] = [Array.from(sorted[0]!), Array.from(sorted.at(-1)!)];
  const end = first.findIndex((character, index) => character !== last[index]);
  return first.slice(0, end < 0 ? undefined : end).join('');
}
