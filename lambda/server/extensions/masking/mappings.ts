// Mappings in YAML and JSON whose values are secrets whatever their keys: `secrets`, and the data of a Kubernetes Secret.
import { isAddress, isSecret, SECRETS_NAME } from './names.ts';
import { type SecretSpan, shift } from './spans.ts';

/** How far from its data a Secret has its kind. */
const MAX_DISTANCE = 2000;
const IS_KIND = /kind\\?"?: ?\\?"?Secret\b/;
const DOCUMENT = /(?:^(?!---).*(?:\r?\n|$))+/gm;

/** Its name, and its entries: in braces, or on lines that are indented further. */
const mappingOf = (name: string, flags: string): RegExp =>
  new RegExp(
    String.raw`(${name})(?:\\?"?: ?\{([^{}]{1,65536})|:\r?\n(?<=^([ -]*)\w+:\r?\n)((?:(?: *\r?\n)*\3 .*\r?(?:\n|$)){1,1000}))`,
    flags,
  );
const SECRETS = mappingOf(SECRETS_NAME, 'dgim');
const DATA = mappingOf(String.raw`\b(?:data|stringData)`, 'dgm');
const IN_BRACES = /(?<=")([\w.-]+)\\?": ?\\?"((?:[^"\\\n]|\\[^"]|\\"(?![,}]|$))*)/dg;
/** A value on the key's line, or the lines of a block. */
const ON_LINES = /^( +)([\w.-]+): +(?:[|>].*\r?\n((?:\1 .*\r?(?:\n|$))+)|["']?(\S.*?)["']?\r?$)/dgm;

function entriesOf({
  2: braced,
  4: indented,
  indices,
}: RegExpExecArray): (SecretSpan & { key: string; value: string })[] {
  const [offset] = (indices![2] ?? indices![4])!;
  return Array.from((braced ?? indented!).matchAll(braced ? IN_BRACES : ON_LINES), (entry) => {
    const at = braced ? 2 : entry[3] ? 3 : 4;
    const [start, end] = entry.indices![at]!;
    return { key: entry[braced ? 1 : 2]!, value: entry[at]!, start: offset + start, end: offset + end, kind: 'secret' };
  });
}

/** In JSON or a list of manifests. Programs sort `kind` just after `data`, and people write it first. */
function isNearKind(text: string, { 0: mapping, index }: RegExpExecArray): boolean {
  const kindsIn = (part: string): string[] => part.match(/(?<![\w.])kind\\?"?: ?\\?"?\w+/g) ?? [];
  const end = index + mapping.length;
  const [next] = kindsIn(text.slice(end, end + MAX_DISTANCE).split('apiVersion', 1)[0]!);
  return IS_KIND.test(next ?? kindsIn(text.slice(Math.max(0, index - MAX_DISTANCE), index)).at(-1) ?? '');
}

function kubernetesData(text: string): SecretSpan[] {
  return Array.from(text.matchAll(DOCUMENT)).flatMap(({ 0: document, index }) => {
    const mappings = IS_KIND.test(document) ? [...document.matchAll(DATA)] : [];
    const isOneSecret = /^kind: Secret\s*$/m.test(document);
    return shift(mappings.filter((one) => isOneSecret || isNearKind(document, one)).flatMap(entriesOf), -index);
  });
}

export function secretsInMappings(text: string): SecretSpan[] {
  const named = [...text.matchAll(SECRETS)].flatMap((mapping) =>
    entriesOf(mapping).filter(({ key, value }) => !isAddress(key) && isSecret(mapping[1]!, value)),
  );
  return [...(IS_KIND.test(text) ? kubernetesData(text) : []), ...named];
}
