// Secrets that can be told by their shape alone. Every repeat is bounded or cannot fail, so matching takes linear time.
import { type SecretKind, type SecretSpan, shift, spansOf } from './spans.ts';

/** The prefixes with which services mark their tokens. */
export const TOKEN_PREFIX =
  /gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|whsec_|sk-|npm_|pypi-|hf_|AIza|ya29\.|GOCSPX-|SG\.|do[por]_v1_|shp(?:at|ss|ca)_|hv[sb]\.|dapi|glsa_|lin_api_|AGE-SECRET-KEY-/;

/** Every shape holds one of these. It is far quicker to look for than the shapes. */
export const SHAPE_PART = new RegExp(
  `${TOKEN_PREFIX.source}|A[KS]IA|IQoJ|oGZX|eyJ|earer |hooks[./]|Signature=|sig=|LS0t|"sensitive"|random_pass|:\\\\?/\\\\?/[^\\s:/"]{0,256}:|PRIVATE KEY|Private-Lines`,
);

const SHAPES: [SecretKind, RegExp][] = [
  ['aws-key', /(?<![A-Z0-9])A[KS]IA[A-Z0-9]{16}(?![A-Z0-9])/dg],
  // A secret access key has no mark of its own, but often follows its id.
  ['aws-key', /A[KS]IA[A-Z0-9]{16}[\s"',:;|]{1,8}([\w/+]{40})(?![\w/+])/dg],
  ['aws-key', /(?:IQoJb3JpZ2lu|FwoGZXIvYXdz|FQoGZXIvYXdz)[\w/+=%]+/dg],
  [
    'token',
    new RegExp(`(?<![\\w-])(?:${TOKEN_PREFIX.source})(?=[\\w.-]{0,80}[A-Za-z0-9]{16})[\\w.-]{19,}[\\w-]`, 'dg'),
  ],
  ['token', /(?<![\w-])eyJ[\w-]{8,4096}\.eyJ[\w-]{8,}(?:\.[\w-]*)?/dg],
  ['token', /\b(?:Bearer|bearer) (?=[\w.~+/-]{0,40}\d)([\w.~+/-]{16,}=*)/dg],
  ['token', /\b(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{16,})/dg],
  ['token', /[?&;](?:X-Amz-Signature|X-Goog-Signature|sig)=([\w%+/=-]{16,})/dg],
  // PEM in base64, as Kubernetes stores it: "-----BEGIN " and then PRIVATE, RSA PRI, EC P, OPENSSH or ENCRYPTED.
  ['private-key', /LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQ|PUEVOU1NI|FTkNSWVBU)[A-Za-z0-9+/=]+/dg],
  // Terraform's state and outputs.
  ['secret', /"value": ?"((?:[^"\\\n]|\\.){1,4096})",\s{0,40}"type": ?"string",\s{0,40}"sensitive": ?true/dg],
  ['secret', /"sensitive": ?true,\s{0,40}"type": ?"string",\s{0,40}"value": ?"((?:[^"\\\n]|\\.){1,4096})"/dg],
  ['password', /"type": ?"random_password"[^]{0,2000}?"result": ?"((?:[^"\\\n]|\\.){1,4096})"/dg],
  [
    'password',
    /:\\?\/\\?\/[^\s:/"'<>]{0,256}:(?!\d{1,5}[/?#]|\$\{|\[masked:|(?:pass|password|pwd|\*+|%s|\{\w*\}|\$[A-Z_]+)@)([^\s"<>]{1,256})@(?=[\w[])/dg,
  ],
];

const KEY_ARMOUR = /-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}|(Private-Lines: \d+)/g;
/**
 * What follows a key's first line when its last is out of sight: words of base64 that end a line, which may be escaped,
 * quoted or part of a diff, and the headers of an encrypted key.
 */
const KEY_BODY =
  /(?:(?:\s|\\+[rn]|["',+-]){0,200}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]*|(?:[A-Za-z0-9+/=]|\\\/){16,}|[A-Za-z0-9+/=]+(?=[\r\n…]|\\+[rn]|$))){0,2000}/y;
const MAX_KEY_LENGTH = 32_768;
const GAP = /^(?:\s|\\+[rn])*/;

/** Lines that could be from the middle or the end of a private key, unless they are in sight of another armour. */
export function keyLines(text: string): SecretSpan[] {
  if (/-----(?:BEGIN|END) (?:[A-Z0-9 ]* )?(?:CERTIFICATE|PUBLIC KEY)/.test(text) && !text.includes('PRIVATE KEY'))
    return [];
  const lines = text.matchAll(/^[-+ \t]{0,40}?([A-Za-z0-9+/]{2,76}={0,2})\r?$/dgm);
  return Array.from(lines).flatMap(({ 1: line = '', indices }): SecretSpan[] => {
    const isRandom = /[a-z]/.test(line) && /[A-Z].*[A-Z]/.test(line) && !/[a-z]{12}|(?:[A-Z][a-z]{3,}){3}/.test(line);
    const [start, end] = indices![1]!;
    const hasKeyLength = line.length % 4 === 0 ? line.length >= 24 || line.endsWith('=') : line.length === 70;
    return isRandom && hasKeyLength ? [{ start, end, kind: 'private-key' }] : [];
  });
}

function keyBodyAt(text: string, start: number, armourAt: number | undefined): SecretSpan[] {
  KEY_BODY.lastIndex = start;
  const length = KEY_BODY.exec(text)![0].length;
  // Prose can name both armour lines, with no key between them.
  const isClosed =
    armourAt !== undefined &&
    armourAt - start < MAX_KEY_LENGTH &&
    /[A-Za-z0-9+/]{32}/.test(text.slice(start, armourAt));
  const body = text.slice(start, isClosed ? armourAt : start + length).trimEnd();
  const from = start + GAP.exec(body)![0].length;
  return from < start + body.length ? [{ start: from, end: start + body.length, kind: 'private-key' }] : [];
}

/** The lines of base64 that end at this place. */
function keyBodyBefore(text: string, end: number, earliest: number): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const lines = [...text.slice(earliest, end).matchAll(/[^\r\n]+/g)].reverse();
  for (const { 0: line, index } of lines) {
    const body = line.trim();
    if (/^[+-]?$/.test(body)) continue;
    if (!/^[-…]?[A-Za-z0-9+/=\\]+$/.test(body)) break;
    spans.push({ start: earliest + index, end: earliest + index + line.length, kind: 'private-key' });
  }
  return spans;
}

function privateKeys(text: string): SecretSpan[] {
  const marks = [...text.matchAll(KEY_ARMOUR)];
  return marks.flatMap((mark, index) => {
    const previous = marks[index - 1];
    const next = marks[index + 1];
    if (mark[1] === 'END')
      return previous ? [] : keyBodyBefore(text, mark.index, Math.max(0, mark.index - MAX_KEY_LENGTH));
    const start = mark.index + mark[0].length;
    if (next?.[1] === 'END') return keyBodyAt(text, start, next.index);
    // In a document, the end of a page can stand between a key's lines.
    const rest = text.slice(start, Math.min(next?.index ?? Infinity, start + MAX_KEY_LENGTH));
    return [...keyBodyAt(text, start, undefined), ...shift(keyLines(rest), -start)];
  });
}

export function secretsByShape(text: string): SecretSpan[] {
  return [...privateKeys(text), ...spansOf(text, SHAPES)];
}
