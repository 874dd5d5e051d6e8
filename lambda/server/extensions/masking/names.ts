// The one decision, for every tool: whether a value is a secret, given the name that it stands under.
import type { SecretKind } from './spans.ts';

const PASSWORD =
  'pass(?:word|wd|wort|phrase|code)|kennwort|wachtwoord|contrase.{1,2}a|mot[_ ]de[_ ]passe|пароль|密码|(?<![a-z])(?:senha|pwd)';
/** Such tokens are places in a listing, ids, or parts of a language model. */
const OTHER_TOKENS = 'next|page|continuation|pagination|request|client|idempotency|sync|cursor|per|bos|eos|pad|unk';
/** What follows a secret's name and makes it that of a fact about the secret. */
const FACTS = '(?:id|name|arn|ref|file|path|ur[il]|hash|digest|sha|version|type|alg|prefix|at\\b)';
const SUFFIX = '(?:[_:-]?(?:\\d{1,2}|base|data|value|string|plain|old|new|dev|test|staging|prod|production))?';

/** Any value under these names is a secret. */
const SURE =
  `${PASSWORD}|(?:secret|secret[_. -]?access|api|private|signing|encryption)[_. -]?key|secret|` +
  '(?:access|auth|api|refresh|bearer)[_. -]?token|(?:db|sql|pg|smtp|mail|ftp|admin|root|user|redis|proxy|require)[_.-]?(?:pass|pw)';
/** These names also have ordinary meanings, so only a random value under them is a secret. */
const POSSIBLE =
  `(?:password|secret|api_?key)(?:s|(?:_(?!${FACTS})[a-z\\d]{1,20}){1,3})|(?<![a-z]|boarding )(?:pass|pw|psk)|` +
  `credentials?|authorization|(?:master|(?<![\\w.-])_?)auth|(?<!(?:${OTHER_TOKENS})[_-]?)token|` +
  '(?:access|account|master|license|auth|app|client|storage|shared)[_. -]?key';

/** The end of a secret's name, for a regular expression that ignores case. */
export const SECRET_NAME = `(?:${SURE}|${POSSIBLE})${SUFFIX}`;
/** Every secret's name holds one of these. It is far quicker to look for than the names. */
export const NAME_PART =
  /pass|pwd|pw\b|psk|secret|token|key|credential|auth(?:orization|\b)|kennwort|wachtwoord|contrase|senha|пароль|密码/i;

const IS_FACT = new RegExp(`(?<![a-z])(?:${FACTS}|from|source)$`, 'i');
const ENDS_IN_NAME = new RegExp(`${SECRET_NAME}$`, 'i');
const ENDS_IN_SURE_NAME = new RegExp(`(?:${SURE})${SUFFIX}$`, 'i');
/** As in `has_password`, which says something about a secret. */
const ABOUT_SECRET =
  /(?<![a-z])(?:is|has|no|use|uses|num|n|show|hide|needs?|requires?|forgot|reset|change|failed)[_ -]\w+$|(?:existing|pull|top|tls)[_ -]?secret$|boarding[_ -]?pass$/i;

const NO_VALUE =
  /^(?:true|false|yes|no|on|off|[yn01]|null|none|nil|undefined|n\/a|\\N|required|optional|string|text|key|n?(?:var)?char(?:\(\d+\))?|\d{4}-\d\d-\d\d(?:[T ][\d:.Z+-]+)?|[\W_]{0,3})$/i;
const PLACEHOLDER =
  /^(?:Basic |Bearer )?(?:[:*-]+|x{3,}|<[\w -]+>,?|\$[A-Z_]+|\$\d|%\w+%|%\(\w+\)s|%s(?::%s)?|-?\$[{(].*|\{\{.*|#?\{[\w.!]+\}|!(?:Ref|Sub|GetAtt|ImportValue) .*|:[a-z_]+;?|[~^]\d+\.\d+\.\d+|string_value|\[?redacted\]?|\[masked:.*|arn:aws.*|your[_ -].*)$/i;
/** The names of the secrets inside such a mapping are those of their services. */
export const SECRETS_NAME = '(?:secrets|passwords|api_?keys)';
/** A package's name can end like a secret's, as in `libsecret-1:amd64`. */
const ARCHITECTURE = /^(?:amd64|arm64|armhf|i386|x86_64|aarch64)$/;
/** A path or URL says where a secret is. A password in a URL is known by its shape. */
const LOCATION =
  /^(?:https?:\/\/\S+|(?:~|\.{1,2})?\/(?:[a-z_.][a-z\d_.-]*\/)+[a-z\d_.-]*|(?:\/Users\/|\/home\/|[A-Z]:\\).*|\/(?:root|tmp|app|opt|srv|usr|var|etc|home|mnt|data))$/;

const squeeze = (text: string): string => text.toLowerCase().replace(/[^\p{L}\d]/gu, '');

/** What follows a name in brackets, as in `Password (old)`, is a remark. */
const bare = (name: string): string => name.slice(-120).replace(/ ?\([^()]*\)$|[\s*:]{1,8}$/, '');

export function isSecretName(name: string): boolean {
  return NAME_PART.test(name) && ENDS_IN_NAME.test(bare(name)) && !ABOUT_SECRET.test(bare(name));
}

/** Whether even a plain word or number under this name is a secret. */
export function isSureName(name: string): boolean {
  return isSecretName(name) && (ENDS_IN_SURE_NAME.test(bare(name)) || /^[A-Z\d_]+_(?:PASS|TOKEN)$/.test(name));
}

export function isPlaceholder(value: string): boolean {
  return NO_VALUE.test(value) || PLACEHOLDER.test(value) || ARCHITECTURE.test(value);
}

/** A generator changes between digits, small letters and capitals more often than words, names and numbers do. */
function looksRandom(value: string): boolean {
  // An address on a blockchain is called a token, and is public.
  if (/^0x[\da-f]{40}$/i.test(value)) return false;
  const words = value.slice(0, 4096).match(/[\w+/=.~-]{8,}/g) ?? [];
  return words.some((word) => {
    const digitChanges = word.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
    const shortRuns = word.match(/[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0;
    return digitChanges + shortRuns >= (word.length < 16 ? 3 : 2) || /[a-z\d]{16}/i.test(digitChanges > 0 ? word : '');
  });
}

/** Whether a word is more likely a password than a word of a sentence or a program, or an id. */
export function looksChosen(value: string): boolean {
  const isId = /^[\da-f]{8}-[\da-f-]{27}$|^[\da-f]{40}$|^[\da-f]{64}$|[()<>{}]/.test(value);
  return !isId && (looksRandom(value) || /[a-z]{4}(?:\d{4}\b|\d*[!@#$]\d+|\d+[!@#$])/i.test(value));
}

/** A label, a message or a variable repeats the name, as in `"password": "Enter your password"`. */
function repeatsName(name: string, value: string): boolean {
  if (squeeze(name) === squeeze(value)) return true;
  const hasDigitOrSign = /[\d!@#$%^&*+=]/.test(value);
  const isVariable = /^[\w.-]+$/.test(value) && /[_.-]|[a-z][A-Z]/.test(value) && isSecretName(value);
  const isSentence = /^\p{Lu}\p{Ll}* /u.test(value) && NAME_PART.test(value);
  // People do choose passwords such as `my-secret`, so a variable must name the same kind of secret.
  return !hasDigitOrSign && (isSentence || (isVariable && squeeze(name).endsWith(squeeze(value))));
}

export function kindOfName(name: string): SecretKind {
  if (/token|authorization/i.test(name)) return 'token';
  return /secret|key|credential/i.test(name) && !/pass/i.test(name) ? 'secret' : 'password';
}

export function isSecret(name: string, written: string): boolean {
  const value = written.trim();
  if (!isSecretName(name) || isPlaceholder(value) || LOCATION.test(value) || repeatsName(name, value)) return false;
  return isSureName(name) || /^(?:Basic|Bearer) \S+$/.test(value) || looksRandom(value);
}

/** Such a field says which secret is meant. */
export const isAddress = (name: string): boolean => IS_FACT.test(name.replace(/[A-Z][a-z]/g, '_$&'));
/** A table of settings may have one for each stage. */
export const isValueColumn = (name: string): boolean =>
  /value$|^(?:default|dev|test|staging|prod|production)$/i.test(name);
export const isLabelColumn = (name: string): boolean =>
  /(?:name|key|setting|parameter|option|variable|field|property)$/i.test(name);

/** What a record of one setting calls its value, if that is a secret: by a name, or as Terraform and Parameter Store do. */
export function labelOf(names: readonly string[], cells: readonly unknown[]): string | undefined {
  const label = cells.find(
    (cell, at) => typeof cell === 'string' && isLabelColumn(names[at] ?? '') && isSecretName(cell),
  );
  const isMarked = cells.some((cell, at) => cell === 'SecureString' || (cell === true && names[at] === 'sensitive'));
  return (label as string | undefined) ?? (isMarked ? 'secret' : undefined);
}

/** The name that a cell stands under: its column's, or in a table of settings its record's label, or the cell before it. */
export function nameOfCell(column: string, label: unknown, isPair = false): string {
  return (isPair || isValueColumn(column)) && typeof label === 'string' && isSecretName(label) ? label : column;
}
