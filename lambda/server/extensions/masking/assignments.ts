// Values that follow their name in a text: settings, JSON, YAML, XML, URLs and command lines.
import { secretsInMappings } from './mappings.ts';
import { isPlaceholder, isSecret, kindOfName, looksChosen, NAME_PART, SECRET_NAME } from './names.ts';
import { PAGE_MARK, type SecretKind, type SecretSpan, spansOf } from './spans.ts';

const MAX_VALUE_LENGTH = 16_384;
const MAX_LEAD_LENGTH = 300;

type Place = [start: number, end: number];

const NAMES = new RegExp(`${SECRET_NAME}(?![a-z\\d_])`, 'gi');
/** The end of bold type or of a colour. */
const MARKUP = String.raw`(?:\*\*|</(?:b|strong|code|span)>|\x1b\[[\d;]*m)`;

/** After a name: ` = `, `": `, ` => ` and `>`; a space on a command line; and a `value` after or inside the name. */
const BEFORE_VALUE = new RegExp(
  String.raw`(?:\\{0,3}["'](?:(?:,|: ?\{)\s{0,80}|\s{1,80})|\s{1,80})\\{0,3}["']?(?:parameter)?value\\{0,3}["']? ?[:=][ \t]{0,80}|` +
    String.raw`(?:\\{0,3}["']|${MARKUP})?\]?[ \t]{0,80}(?:=>|[:?]=|=(?![=>])|:(?!:|(?<=\{\w+:)-)|：)${MARKUP}?[ \t]{0,80}|>|(?<=--[\w-]{4,40}) (?!-)`,
  'iy',
);

/** Other ways from the end of a name to its value, which is the last group. */
const TO_VALUE = [
  // An element after the name's, or the text of an element that has the name in its tag.
  /<\/(?:name|key)>\s{0,80}(?:<description>[^<]{0,2000}<\/description>\s{0,80})?<(?:value|string)>([^<]{1,4096})</dy,
  /(?:(?<=<[\w:.-]{1,80})(?: [\w:]+="[^"<>]*"){0,4}|(?<= (?:key|name)="[\w.-]{1,80})")>\s{0,80}([^\s<]{1,4096})\s{0,80}<\//dy,
  // JSON with a line end after the name, or with other fields before the value.
  /"(?=[ :]{0,3}\r?\n)\s{0,80}:\s{0,80}"((?:[^"\\\n]|\\.){1,4096})"/dy,
  /(?<="(?:name|key)": ?"[^"\n]{1,200})",[^{}]{1,300}?"value": ?"((?:[^"\\\n]|\\.){1,4096})"/diy,
  // A list, DynamoDB's type tag, pandas' row numbers, and JSON in a cell of CSV.
  /["']? ?[:=] ?\[((?:\s{0,80}["'][^\s"']{1,256}["'],?){1,10000})/dy,
  /": ?\{\s{0,80}"S": ?"((?:[^"\\\n]|\\.){1,4096})"/dy,
  /": ?\{((?:\s{0,80}"\d+": ?"(?:[^"\\\n]|\\.){0,4096}",?){1,10000})/dy,
  /"": ?""([^"\n]{1,4096})""/dy,
  // A form's row of a label and its value. The first row may be a header, and a number may be a count.
  /(?<=\n,{0,20}"?(?:\w[\w .-]{0,40})?):?"?[,;\t]"?(?![\d.]+\b[^\w]*$)([^\s",;][^\r\n",;\t]{0,256})"?,*$/dmy,
  // A declaration with a type, R's arrow, and Terraform's default.
  /(?:: ?(?:str|[Ss]tring) ?=| <-|(?<=variable "\w{1,80})" \{[^{}]{0,300}?default *=) ?["']([^"'\n]{1,4096})["']/dy,
  // Text inside an attribute or a URL.
  /(?:&quot;: ?&quot;|%3D|%22%3A%22|\\x22: ?\\x22)((?:(?!&|%2[26]|\\x22)[^\s"']){1,4096})/dy,
  // PHP's constants, an option in a list of arguments, and a default in CloudFormation.
  /(?<=define\( ?["']\w{1,80})["'], ?["']([^"'\n]{1,4096})["']/dy,
  /(?<=--[\w-]{4,40})(?:["'],\s{0,80}|["']?\r?\n[ \t]*- )["']?([^\s"'-][^\s"']{0,4096})/dy,
  /:\r?\n([ \t]+)(?:\w+:.*\r?\n\1){0,12}?Default: ["']?([^\s"']{1,4096})/dy,
];

/** Ways that ordinary text takes too, so that only a value which is no plain word counts. */
const TO_UNUSUAL_VALUE = [
  // The argument after the name, a setter's, or a default.
  /(?:(?<=\w\( ?["'][\w.-]{1,80})["'], ?|(?<=set\w{1,40})\(|["']?[)\]]? (?:\|\||\?\?|or) )["']([^\s"']{4,256})["']/dy,
  /:-([^\s}]{4,256})\}/dy,
  // A setting with a space for its sign, a sentence, and the next cell of a web page.
  /(?<=^[ \t]{0,40}(?:ENV |setenv |set )?[\w.:-]{1,80})[ \t]+["']?([^\s"']{4,256})["']?;?$/dimy,
  /(?: is:?| (?:for|of) [\w .@-]{1,40}:) ["'`]?([^\s"'`]{4,256}?)["'`]?[.,]?(?=\s|$)/dy,
  /:?<\/t[dh]>\s{0,80}<td[^<>]{0,80}>([^\s<]{4,256})</dy,
  // A record that psql prints expanded.
  /(?<=^\w{1,80}) +\| (\S{4,256})$/dmy,
  // The next line, and a list in YAML.
  /(?::| ?= ?\\)\r?\n[ \t]+["']?([^\s"']{4,4096})(?<![:,;])["']?$/dmy,
  /:\r?\n((?:[ \t]*- \S+(?<!:)\r?(?:\n|$)){1,100})/dy,
];

/** Names that say less, and so count only in one syntax or before a random value. */
const IN_ONE_SYNTAX: [SecretKind, RegExp][] = [
  ['password', /\b(?:PASSWORD(?: ?= ?N?| )|IDENTIFIED (?:WITH \w{1,40} )?BY )'((?:[^'\r\n]|''){1,256})'/dg],
  [
    'password',
    /\b(?:(?:create|alter) (?:user|role|login)|grant) [^;]{1,300}?(?:password(?: ?= ?n?| )(?=')|identified (?:with \w{1,40} )?by (?!password|values|random))["']?((?<=')(?:[^'\r\n]|''){1,256}|[^\s"';]{1,256})/dgi,
  ],
  ['password', /^(?:requirepass|masterauth) "?([^\s"]{1,256})/dgm],
  ['password', /ConvertTo-SecureString (?:-String )?["']([^"'\r\n]{1,256})["']/dg],
  ['password', /\bmachine \S{1,256}\s{1,20}login \S{1,256}\s{1,20}password (\S{1,256})/dgm],
  ['password', /^(?:export )?PASS=["']?([^\s"']{4,256})/dgm],
  [
    'password',
    /\b(?:(?:mysql\w{0,8}|mariadb) [^\n|;]{0,200}?(?<= )-p|(?:sshpass|docker login)(?: [^\n|;]{0,200}?)? -p ?)["']?([^\s"'-][^\s"']{2,256})/dg,
  ],
  ['password', /\bcurl [^\n|;]{0,300}?(?<= )(?:-u|--user) ["']?[^\s:"']{1,100}:([^\s"']{3,256})/dg],
  // PostgreSQL's password file, and the addresses of Oracle's and Go's drivers.
  ['password', /^[\w.*-]{1,256}:(?:[56]43\d|\*):[\w*-]{1,64}:[a-z][\w.@-]{0,64}:(\S{3,256})$/dgm],
  ['password', /(?:jdbc:oracle:\w{3,4}:\w{1,64}\/|\w:(?=[^\s:@]{1,256}@tcp\())([^\s@]{1,256})@/dg],
  ['token', /\bcookie: (?:[^\n]{0,500}?; ?)?[\w.-]{0,40}?sess(?:ion)?(?:_?id)?=([^\s;"']{16,4096})/dgi],
  [
    'secret',
    /"value": ?"((?:[^"\\\n]|\\.){1,4096})",\s{0,80}"(?:name|key)": ?"[^"\n]{0,200}(?:password|secret|api_?key)"\s{0,80}\}/dgi,
  ],
  ['secret', /"type": ?"SecureString",\s{0,40}"value": ?"((?:[^"\\\n]|\\.){1,4096})"/dgi],
  ['password', /"auth": ?"([A-Za-z0-9+/]{16,4096}={0,2})"/dg],
  [
    'secret',
    /^[ \t-]{0,40}(?:export )?[A-Z\d_]{1,80}(?<!PUBLIC)_KEY(?:=|: )["']?(?=\w{0,80}[a-z])(?=\w{0,80}[A-Z])(?=\w{0,80}\d)([A-Za-z\d]{16,256})["']?$/dgm,
  ],
];

/** Each of those holds one of these, or a part of a name. */
export const SYNTAX_PART =
  /IDENTIFIED |identified |mysql|mariadb|docker login|curl |:(?:[56]43\d|\*):|jdbc:|@tcp|ookie: |SecureString/;

/** What is assigned without quotes to a declared variable or a member is an expression. */
const DECLARATION = /\b(?:(?:const|let|var|val|static|type|readonly) [\w$]+|(?:self|this|exports)\.[\w$.]+) ?[:=] ?$/;
const TYPE_OR_KEYWORD =
  /^\(?(?:[Ss]tring|str|bytes|number|int|bool|boolean|any|unknown|object|void|Buffer|Secret(?:Str|Bytes)|\w+Array|new|await|typeof|function|async|lambda|None|True|False)(?:$|[\s,;)[|])/;
/** A call, an index, a generic type, or the start of a block. */
const EXPRESSION =
  /^(?:[!&*(]{0,2}[a-z_$][a-z_$.?]{2,}(?:\d{1,3}[a-z]{4,})?[([<]|[\w$.]*[([].*[)\]][,;]?$|\(\)=>|\{\w+:|![01],|this\W|[{[(] )/i;
const MEMBER = /^[a-z_$]+\d{0,2}(?:(?:\??\.|->|::)[a-z_$]+)+(?=$|[\s,;)}?])/i;
/** Settings do not end in a comma or a semicolon, nor go on with an operator, as the lines of a program do. */
const OPERAND =
  /^[!(]?(?:[a-z_$]+\d{0,2}|\d{1,3}|0x[\da-f]+)(?:[,;)\]]+[ \t]*(?:\/\/.*)?\r?$|, \w+\??:|,? ?[})]| (?:\|\|?|&&|\?\??|\+|if) | or (?:['\x22]|None))/i;

/** Whether a value without quotes is source code. */
function isCode(lead: string, value: string, line: string): boolean {
  if (DECLARATION.test(lead) || /\w ?=> ?$/.test(lead)) return true;
  if (TYPE_OR_KEYWORD.test(value)) return true;
  // NAME=value in capitals is a setting, whatever its value looks like.
  if (/(?:^|\s)[A-Z\d_]+=$/.test(lead)) return false;
  const isArgument = /\w\([^()]*=$/.test(lead) && /^[a-z_]+[,)]*$/i.test(value) && NAME_PART.test(value);
  // A passphrase has dots too, but stands alone after a colon.
  const isMember = MEMBER.test(value) && (lead.endsWith(' = ') || NAME_PART.test(value) || /[,;)}?]/.test(line));
  return isArgument || isMember || EXPRESSION.test(value) || (/[ \t]$/.test(lead) && OPERAND.test(line));
}

/** YAML's mapping in braces looks like an object of a program, but no call or statement is around it. */
const IN_FLOW = /(?:^|\n)[ \t]*(?:- |(?:- )?[\w.-]+: )\[?\{[^();=]*(?<=[{,]\s*[\w.-]+: +)$/;
const FLOW_VALUE = /^[^\s"'{}[\],(;][^\r\n{}[\],(;]*?(?=\s*[,}])(?=[^();=]*?[}\]][ \t]*(?:#.*)?\r?(?:\n|$))/;
const OPENS_CODE = /(?:[(=)]|\breturn|\bdefault) ?[{[]\r?$/m;

function flowValue(before: string, rest: string): Place | undefined {
  const isFlow = IN_FLOW.test(before) && !OPENS_CODE.test(before);
  const value = isFlow ? FLOW_VALUE.exec(rest.slice(0, MAX_LEAD_LENGTH))?.[0] : undefined;
  return value && ![NAME_PART, TYPE_OR_KEYWORD, MEMBER].some((code) => code.test(value))
    ? [0, value.length]
    : undefined;
}

/** The indented lines of a YAML block, which follow `|` or `>`. */
function blockAfter(rest: string, indent: number): Place {
  const block = new RegExp(`^[^\\n]*\\n(?:[ \\t]*\\r?\\n|[ \\t]{${indent + 1}}[^\\n]*\\n?)*`).exec(rest)?.[0] ?? '';
  return [block.indexOf('\n') + 1, block.length];
}

function lengthUpTo(text: string, end: RegExp, from = 0): Place {
  return [from, from + text.slice(from).search(end)];
}

/** Where a value lies that has quotes, tags or a block around it. */
function enclosedValue(rest: string, lead: string): Place | undefined {
  const quote = /^(?:"""|'''|\\{0,3}["'`])/.exec(rest)?.[0];
  if (quote?.length === 3 && !quote.includes('\\')) return lengthUpTo(rest, new RegExp(`${quote}|$`), 3);
  if (quote?.length === 1)
    return [1, new RegExp(`^.(?:[^${quote}\\\\\\r\\n]|\\\\.?|${quote}{2})*`).exec(rest)![0].length];
  if (quote) return lengthUpTo(rest, new RegExp(`${RegExp.escape(quote)}|[\\r\\n]|$`), quote.length);
  if (/(?<![\w>])<[\w:.-]+>$|><[\w:.-]+>$/.test(lead) && !/^[\s,;>)\]]/.test(rest))
    return lengthUpTo(rest, /<\/|[\r\n]|$/);
  return /^[|>][+-]?\s*\n/.test(rest) ? blockAfter(rest, lead.search(/\S/)) : undefined;
}

function bareValue(rest: string, lead: string): Place | undefined {
  if (/[^=]>$/.test(lead)) return undefined;
  if (/["']\s*:\s*$/.test(lead)) return /^[{[]/.test(rest) ? undefined : lengthUpTo(rest, /[\s,}\]]|$/);
  // A setting has a line of its own, and its value may hold spaces. A sentence starts with a capital letter.
  const isSetting = /^[\s+>#-]*(?:export |set |ENV )?[\w.:/-]+\s*[:=]\s*$/.test(lead);
  const isProse = /:\s+$/.test(lead) && /^(?:[a-zA-Z][a-z]*|\d{1,3}),? +\w/.test(rest) && !/authorization/i.test(lead);
  const isSentence = isProse && (/^\W*[A-Z][a-z]+:/.test(lead) || /^(?:[A-Z][a-z]*|the|an?) .*[ .]/.test(rest));
  if (isSetting && !isSentence) return lengthUpTo(rest, /[ \t]+#|[\r\n]|$/);
  // In "failed to get secret: timeout", the word is the cause.
  if (/\bto \w+ (?:the )?\w+: $/.test(lead) && /^[a-z]+(?:\s|$)/.test(rest)) return undefined;
  if (isProse || (/\w \w+: $/.test(lead) && /^[a-z_]+=[^=\s]/.test(rest))) return undefined;
  return lengthUpTo(rest, /[\s&;"'`]|,\s|\\[rn"]|$/, /^(?:Basic|Bearer|Token) /.exec(rest)?.[0].length);
}

/**
 * Where the value lies in the text after a name.
 * @param lead The name's line, up to the value.
 */
function valueAfter(lead: string, rest: string): Place | undefined {
  // In `"Password: " + input` and `a ? "secret" : "open"`, the quote or the colon belongs to the code around the name.
  const line = rest.split('\n', 1)[0]!;
  const quote = /^["'`]/.exec(rest)?.[0];
  const closesString = quote && lead.split(quote).length % 2 === 0 && /^.(?:\s*[+,;).]|\s*$)/.test(line);
  if (closesString || /\? \S+ : $/.test(lead)) return undefined;
  const enclosed = enclosedValue(rest, lead);
  if (enclosed) return enclosed;
  const found = bareValue(rest, lead);
  return found && !isCode(lead, rest.slice(...found), line) ? found : undefined;
}

/** The value after a sign such as `=`, unless it is code. */
function assignedValue(text: string, nameEnd: number): Place | undefined {
  BEFORE_VALUE.lastIndex = nameEnd;
  if (!BEFORE_VALUE.test(text)) return undefined;
  const at = BEFORE_VALUE.lastIndex;
  const before = text.slice(Math.max(0, at - MAX_LEAD_LENGTH), at);
  const lead = before.slice(before.lastIndexOf('\n') + 1);
  // An ARN such as arn:aws:secretsmanager:…:secret:NAME only names a secret.
  if (lead.endsWith(':secret:')) return undefined;
  const rest = text.slice(at, at + MAX_VALUE_LENGTH);
  const found = flowValue(before, rest) ?? valueAfter(lead, rest);
  return found && [at + found[0], at + found[1]];
}

function placeAfter(pattern: RegExp, text: string, nameEnd: number): Place | undefined {
  pattern.lastIndex = nameEnd;
  return pattern.exec(text)?.indices!.at(-1);
}

function namedValues(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const { 0: ending, index } of text.matchAll(NAMES)) {
    const nameEnd = index + ending.length;
    if (nameEnd <= (spans.at(-1)?.end ?? 0)) continue;
    const name = /[\w.-]*$/.exec(text.slice(Math.max(0, index - 40), index))![0] + ending;
    const holdsSecret = (place: Place | undefined): place is Place => {
      const scheme = place && /(?:Basic|Bearer) $/.exec(text.slice(Math.max(nameEnd, place[0] - 7), place[0]));
      return place !== undefined && isSecret(name, (scheme?.[0] ?? '') + text.slice(...place));
    };
    const unusual = TO_UNUSUAL_VALUE.map((pattern) => placeAfter(pattern, text, nameEnd));
    const [start, end] =
      [
        assignedValue(text, nameEnd),
        ...TO_VALUE.map((pattern) => placeAfter(pattern, text, nameEnd)),
        ...unusual.filter((place) => place && looksChosen(text.slice(...place))),
      ].find(holdsSecret) ?? [];
    if (start === undefined) continue;
    // A value that is too long to find its end is masked with the rest of its line.
    const isCut = end! - nameEnd >= MAX_VALUE_LENGTH;
    spans.push({ start, end: isCut ? lengthUpTo(text, /[\r\n]|$/, end)[1] : end!, kind: kindOfName(name) });
  }
  return spans;
}

export function secretsByName(text: string): SecretSpan[] {
  const others = [...spansOf(text, IN_ONE_SYNTAX), ...secretsInMappings(text)];
  // A page may end between a name and its value.
  const joined = text.replace(PAGE_MARK, (mark) => ' '.repeat(mark.length));
  return [...namedValues(joined), ...others.filter(({ start, end }) => !isPlaceholder(text.slice(start, end)))];
}
