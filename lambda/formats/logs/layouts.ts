// The lines that AWS's services and web servers write, as data. Every pattern is for both JavaScript and Java.

type LogType = 'VARCHAR' | 'BIGINT' | 'DOUBLE' | 'DATE' | 'TIME' | 'TIMESTAMP WITH TIME ZONE';

/** A column's value is one group of the line's pattern, cast to the type. `-` and nothing are NULL. Times are in UTC. */
export interface LogColumn {
  name: string;
  type: LogType;
  /** `clf_time` reads `02/Mar/2026:09:00:01 +0000`. `key` is URL-encoded, by S3 mostly twice over. `escapes` are a web server's. */
  decode?: 'clf_time' | 'key' | 'escapes';
  /** A further spelling of NULL. */
  unmeasured?: string;
  /** The column repeats the values of other columns. */
  isWholeRecord?: true;
}

interface LogField {
  /** The pattern has one group for each column. */
  pattern: string;
  columns: LogColumn[];
}

export interface LogLayout {
  separator: ' ' | '\t';
  fields: LogField[];
  /** How many fields every line has. Older logs end before the others, and newer ones may have more. */
  required: number;
}

/** A log whose header names its fields. */
export interface HeadedLog {
  separator: LogLayout['separator'];
  /** As AWS spells them: those of a log with the default settings, and those that can be chosen besides. */
  defaults: string[];
  others: string[];
  /** By column name. Other fields are text. */
  types: Record<string, LogType>;
}

const TIMESTAMP = 'TIMESTAMP WITH TIME ZONE';
const DAY = String.raw`\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?`;
const VALUES = {
  BIGINT: String.raw`(-?\d{1,18}|-)`,
  DOUBLE: String.raw`(-?\d+(?:\.\d+)?|-)`,
  DATE: `(${DAY}|-)`,
  TIME: `(${CLOCK}|-)`,
  [TIMESTAMP]: `(${DAY}T${CLOCK}Z?|-)`,
};

const words = (names: string): string[] => names.split(/\s+/);
const field = (name: string, pattern: string, type: LogType = 'VARCHAR'): LogField => ({
  pattern,
  columns: [{ name, type }],
});
const typed = (type: keyof typeof VALUES, names: string): LogField[] =>
  words(names).map((name) => field(name, VALUES[type], type));
const bare = (names: string): LogField[] => words(names).map((name) => field(name, '([^ "]+)'));
/** Fields that may be in quotes. */
const quoted = (names: string): LogField[] => words(names).map((name) => field(name, '"?((?<=")[^"]*(?=")|[^ "]+)"?'));
/** Text from a client, whose own quotes may not be escaped. It ends at the first quote that `next` follows. */
const unescaped = (name: string, next: string): LogField => field(name, `(?:"([^"]*(?:"(?! ${next})[^"]*)*)"|-)`);
/** A user agent's quotes may not be escaped either. It ends at the first quote after which the rest of the line fits. */
const USER_AGENT = field('user_agent', '(?:"([^"]*(?:"[^"]*)*?)"|-)');

function address(name: string): LogField {
  return {
    pattern: String.raw`(?:\[?([^ \]]+)\]?:(\d{1,5})|-)`,
    columns: [
      { name: `${name}_ip`, type: 'VARCHAR' },
      { name: `${name}_port`, type: 'BIGINT' },
    ],
  };
}

/** -1 where a request was not passed on or answered. */
function duration(name: string): LogField {
  return { pattern: VALUES.DOUBLE, columns: [{ name, type: 'DOUBLE', unmeasured: '-1' }] };
}

const CLF_TIME: LogField = {
  pattern: String.raw`\[([0-3]\d/(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/\d{4}:${CLOCK} [-+]\d{4})\]`,
  columns: [{ name: 'time', type: TIMESTAMP, decode: 'clf_time' }],
};

const textColumns = (names: string): LogColumn[] => words(names).map((name) => ({ name, type: 'VARCHAR' }));
const escapedColumns = (names: string): LogColumn[] =>
  textColumns(names).map((column) => ({ ...column, decode: 'escapes' }));

function httpFields(target: 'target' | 'backend'): LogField[] {
  return [
    field('time', `(${DAY}T${CLOCK}Z)`, TIMESTAMP),
    ...bare('elb'),
    address('client'),
    address(target),
    ...['request', target, 'response'].map((step) => duration(`${step}_processing_time`)),
    ...typed('BIGINT', `elb_status_code ${target}_status_code received_bytes sent_bytes`),
    {
      pattern: '"([^ "]*)(?: ([^ ]*(?: [^ "]*)*?) ([^ "]*) ?)?"',
      columns: textColumns('request_verb request_url request_proto'),
    },
    { ...USER_AGENT, columns: escapedColumns('user_agent') },
    ...bare('ssl_cipher ssl_protocol'),
  ];
}

export const LINE_LOGS = {
  alb: {
    separator: ' ',
    required: 18,
    fields: [
      field('type', '([a-z][a-z0-9]*)'),
      ...httpFields('target'),
      ...bare('target_group_arn'),
      ...quoted('trace_id domain_name chosen_cert_arn'),
      ...typed('BIGINT', 'matched_rule_priority'),
      ...typed(TIMESTAMP, 'request_creation_time'),
      ...quoted(`actions_executed redirect_url error_reason target_port_list target_status_code_list classification
        classification_reason conn_trace_id transformed_host transformed_uri request_transform_status ip_address`),
    ],
  },
  elb: { separator: ' ', required: 12, fields: httpFields('backend') },
  nlb: {
    separator: ' ',
    required: 18,
    fields: [
      field('type', '(tls)'),
      ...bare('version'),
      ...typed(TIMESTAMP, 'time'),
      ...bare('elb listener'),
      address('client'),
      address('destination'),
      ...typed('BIGINT', 'connection_time tls_handshake_time received_bytes sent_bytes'),
      ...bare(`incoming_tls_alert chosen_cert_arn chosen_cert_serial tls_cipher tls_protocol_version tls_named_group
        domain_name alpn_fe_protocol alpn_be_protocol`),
      field('alpn_client_preference_list', '([^ ]+)'),
      ...typed(TIMESTAMP, 'tls_connection_creation_time'),
    ],
  },
  s3_access: {
    separator: ' ',
    required: 17,
    fields: [
      ...bare('bucket_owner bucket'),
      CLF_TIME,
      ...bare('remote_ip requester request_id operation'),
      { pattern: '([^ ]+)', columns: [{ name: 'key', type: 'VARCHAR', decode: 'key' }] },
      unescaped('request_uri', String.raw`(?:\d{3}|-) [^ ]+ [-\d]+ [-\d]+ `),
      ...typed('BIGINT', 'http_status'),
      ...bare('error_code'),
      ...typed('BIGINT', 'bytes_sent object_size total_time turn_around_time'),
      unescaped('referer', '(?:"|- )'),
      USER_AGENT,
      ...bare(`version_id host_id signature_version cipher_suite authentication_type host_header tls_version
        access_point_arn acl_required source_region`),
    ],
  },
} satisfies Record<string, LogLayout>;

/** Apache writes a quote inside as \", and nginx as \x22. */
const ESCAPED = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;

/** With nginx's names. Apache's common format ends before the referer, and its vhost_combined starts with the host. */
export const COMBINED_LOG: LogLayout = {
  separator: ' ',
  required: 7,
  fields: [
    { pattern: String.raw`(?:([^ ]+:\d+) )?([^ ,]+(?:, [^ ,]+)*)`, columns: textColumns('host remote_addr') },
    ...bare('remote_ident'),
    field('remote_user', String.raw`([^\[]{1,256})`),
    CLF_TIME,
    {
      pattern: String.raw`"(?=([A-Z-]+) ((?:[^ "\\]|\\.)+)(?: (HTTP/[\d.]+))?"|)(${ESCAPED})"`,
      columns: [
        ...escapedColumns('request_method request_uri server_protocol'),
        { name: 'request', type: 'VARCHAR', isWholeRecord: true },
      ],
    },
    ...typed('BIGINT', 'status body_bytes_sent'),
    {
      pattern: `(?:"(${ESCAPED})" "(${ESCAPED})"(?: "([-\\da-fA-F.:, ]+)")?(?: |$))?(.*)`,
      columns: [...escapedColumns('http_referer http_user_agent'), ...textColumns('http_x_forwarded_for extra')],
    },
  ],
};

const allOf = (type: LogType, names: string): Record<string, LogType> =>
  Object.fromEntries(words(names).map((name) => [name, type]));

export const HEADED_LOGS = {
  /** The header is two lines: `#Version: 1.0`, and `#Fields: ` with the names. */
  cloudfront: {
    separator: '\t',
    defaults: words(`date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer)
      cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes
      time-taken x-forwarded-for ssl-protocol ssl-cipher x-edge-response-result-type cs-protocol-version fle-status
      fle-encrypted-fields c-port time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len
      sc-range-start sc-range-end`),
    others: words(
      'timestamp timestamp(ms) DistributionId origin-fbl origin-lbl asn c-country cache-behavior-path-pattern',
    ),
    types: {
      date: 'DATE',
      time: 'TIME',
      ...allOf(
        'BIGINT',
        'sc_bytes sc_status cs_bytes c_port sc_content_len sc_range_start sc_range_end timestamp_ms asn',
      ),
      ...allOf('DOUBLE', 'time_taken time_to_first_byte origin_fbl origin_lbl timestamp'),
    },
  },
  /** The header is one line of names. */
  vpc_flow: {
    separator: ' ',
    defaults: words(`version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end
      action log-status`),
    others: words(`vpc-id subnet-id instance-id tcp-flags type pkt-srcaddr pkt-dstaddr region az-id sublocation-type
      sublocation-id pkt-src-aws-service pkt-dst-aws-service flow-direction traffic-path reject-reason resource-type
      resource-id encryption-status packets-lost-no-route packets-lost-blackhole packets-lost-mtu-exceeded
      packets-lost-ttl-expired`),
    types: allOf(
      'BIGINT',
      `version srcport dstport protocol packets bytes start end tcp_flags traffic_path packets_lost_no_route
        packets_lost_blackhole packets_lost_mtu_exceeded packets_lost_ttl_expired`,
    ),
  },
} satisfies Record<string, HeadedLog>;

/** `cs(User-Agent)` is `cs_user_agent`, and `StorageClass` is `storage_class`. */
export function snakeCase(name: string): string {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').toLowerCase();
  return spaced.match(/[a-z\d]+/g)?.join('_') ?? name;
}

/** @param names As the header spells them. */
export function headedLayout({ separator, types, defaults }: HeadedLog, names = defaults): LogLayout {
  const fields = names.map(snakeCase).map((name) => {
    const type = Object.hasOwn(types, name) ? types[name]! : 'VARCHAR';
    return field(name, type === 'VARCHAR' ? `([^${separator}]*)` : VALUES[type], type);
  });
  return { separator, fields, required: fields.length };
}

export function columnsOf({ fields }: LogLayout): LogColumn[] {
  return fields.flatMap(({ columns }) => columns);
}

/** Matches a whole line, and has a group for each of `columnsOf`. */
export function linePattern({ separator, fields, required }: LogLayout): string {
  const patterns = fields.map(({ pattern }) => pattern);
  const rest = patterns
    .slice(required)
    .reduceRight((after, pattern) => `(?:${separator}${pattern}${after})?`, `(?:${separator}.*)?`);
  return `^${patterns.slice(0, required).join(separator)}${rest} *$`;
}
