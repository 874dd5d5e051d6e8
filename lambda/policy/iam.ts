import { ACTIONS, type Action, type Rule } from '../core/access.ts';
import { TABLE_LOG_STARTS } from '../core/table-logs.ts';
import { type Scope, scopesOf, wildcardOf } from './iam-scopes.ts';
import { ANY_BUCKET } from './policy.ts';

/** What each of our actions takes in IAM: on the objects, to list them, on their bucket, and on their KMS keys. */
export const IAM_ACTIONS = {
  read: {
    object: ['s3:GetObject', 's3:GetObjectVersion', 's3:GetObjectTagging', 's3:GetObjectVersionTagging'],
    annotations: [
      's3:GetObjectAnnotation',
      's3:GetObjectVersionAnnotation',
      's3:ListObjectAnnotations',
      's3:ListObjectVersionAnnotations',
      's3:GetObjectAcl',
    ],
    listing: ['s3:ListBucket', 's3:ListBucketVersions'],
    bucket: ['s3:GetBucketVersioning'],
    kms: ['kms:Decrypt'],
  },
  write: {
    object: [
      's3:PutObject',
      's3:PutObjectTagging',
      's3:AbortMultipartUpload',
      's3:PutObjectVersionTagging',
      's3:RestoreObject',
    ],
    annotations: ['s3:PutObjectAnnotation'],
    listing: [],
    bucket: ['s3:GetBucketVersioning'],
    // S3 decrypts the data key again for each part of a multipart upload.
    kms: ['kms:Decrypt', 'kms:GenerateDataKey'],
  },
  delete: { object: ['s3:DeleteObject'], annotations: [], listing: [], bucket: [], kms: [] },
} as const satisfies Record<Action, Record<'object' | 'annotations' | 'listing' | 'bucket' | 'kms', readonly string[]>>;

/** What a policy does without when it would otherwise be too long. Few calls need these. */
export const DISPENSABLE_ACTIONS = [
  's3:GetBucketVersioning',
  's3:PutObjectVersionTagging',
  's3:RestoreObject',
  's3:DeleteObjectVersion',
];

/** A query must learn whether a table's log lies above a granted folder. This too is left out of a policy that is too long. */
const TABLE_LOGS = { StringLike: { 's3:prefix': Object.values(TABLE_LOG_STARTS).map((start) => `*${start}`) } };

/** A write keeps an object's lock only if a HEAD shows it. */
const LOCK_ACTIONS = ['s3:GetObjectRetention', 's3:GetObjectLegalHold'];

/** In a policy that is too long, one pattern stands for all that reads an object, its lock included. */
const READING = /^s3:GetObject(?!Retention|LegalHold)/;

/** Shorter forms for a session of our own role, which itself allows only the actions above. */
const SHORT_ACTIONS: [RegExp, string][] = [
  [READING, 's3:GetObject*'],
  [/^s3:PutObject/, 's3:PutObject*'],
  [/^s3:ListObject/, 's3:ListObject*'],
  [/^s3:ListBucket/, 's3:ListBucket*'],
];

/** STS's limit, in characters. */
const MAX_SESSION_POLICY_LENGTH = 2048;

export interface PolicyStatement {
  Effect: 'Allow' | 'Deny';
  Action: string[];
  Resource: string[];
  Condition?: Record<string, Record<string, string[]>>;
}

/** What one connection may reach. */
export interface ConnectionAccess {
  /** The rules of this connection only, with nothing in them that depends on the caller. */
  rules: readonly Rule[];
  kmsKeyArns?: readonly string[] | undefined;
  annotations?: boolean | undefined;
}

interface StatementOptions {
  readOnly: boolean;
  /** The second field of an ARN. @default 'aws' */
  partition?: string | undefined;
}

/** The actions that a tenant's rules can allow. */
export function actionsInForce(readOnly: boolean): readonly Action[] {
  return readOnly ? ['read'] : ACTIONS;
}

/** Says the same in fewer characters: one statement for each resource, then one for each set of actions. */
function merge(statements: PolicyStatement[]): PolicyStatement[] {
  function join(some: PolicyStatement[], field: 'Action' | 'Resource'): PolicyStatement[] {
    const groups = Map.groupBy(some, (statement) => JSON.stringify({ ...statement, [field]: undefined }));
    return [...groups.values()].map((group) => ({
      ...group[0]!,
      [field]: [...new Set(group.flatMap((statement) => statement[field]))],
    }));
  }
  return join(join(statements, 'Action'), 'Resource');
}

function s3Statements(
  Effect: PolicyStatement['Effect'],
  action: Action,
  scopes: Scope[],
  { partition, hasAnnotations }: { partition: string; hasAnnotations: boolean },
): PolicyStatement[] {
  const { object, annotations, listing } = IAM_ACTIONS[action];
  const arn = (path: string): string[] => [`arn:${partition}:s3:::${path}`];
  const locks = action === 'write' && Effect === 'Allow' ? LOCK_ACTIONS : [];
  const onObjects = scopes.map((scope) => ({
    Effect,
    Action: [...object, ...(hasAnnotations ? annotations : []), ...locks],
    Resource: arn(`${scope.bucket}/${wildcardOf(scope)}`),
  }));
  if (listing.length === 0) return onObjects;

  // A prefix that matches `*.env` can still lead to keys that do not.
  const whole = scopes.filter((scope) => wildcardOf(scope).endsWith('*'));
  const onBuckets = [...Map.groupBy(whole, ({ bucket }) => bucket)].map(([bucket, group]) => ({
    Effect,
    Action: [...listing],
    Resource: arn(bucket),
    // A listing without a prefix has no s3:prefix for a condition to match.
    ...(group.every((scope) => /[^*]/.test(wildcardOf(scope))) && {
      Condition: { StringLike: { 's3:prefix': group.map(wildcardOf) } },
    }),
  }));
  const partial = onBuckets.filter(({ Condition }) => Condition && Effect === 'Allow');
  const onLogs = partial.map((each) => ({ ...each, Action: ['s3:ListBucket'], Condition: TABLE_LOGS }));
  return [...onObjects, ...onBuckets, ...onLogs];
}

/** What goes with an allow in a bucket, whatever its prefix. */
function bucketStatements(action: Action, allowed: Scope[], partition: string): PolicyStatement[] {
  return allowed.flatMap(({ bucket }) => {
    const arn = `arn:${partition}:s3:::${bucket}`;
    const Action = [...IAM_ACTIONS[action].bucket, ...(bucket === ANY_BUCKET ? ['s3:ListAllMyBuckets'] : [])];
    const statements: PolicyStatement[] = Action.length > 0 ? [{ Effect: 'Allow', Action, Resource: [arn] }] : [];
    // Not to allow it is not enough: a bucket policy could, and MinIO takes DeleteObject to include it. Without the
    // condition, S3 would also refuse every delete in a bucket that has no versioning.
    if (action === 'delete') {
      const Condition = { StringLike: { 's3:versionid': ['?*'] } };
      statements.push({ Effect: 'Deny', Action: ['s3:DeleteObjectVersion'], Resource: [`${arn}/*`], Condition });
    }
    return statements;
  });
}

/** What an action takes on the keys that encrypt its buckets. */
export function kmsStatements(keyArns: readonly string[], action: Action): PolicyStatement[] {
  const { kms } = IAM_ACTIONS[action];
  return (kms.length > 0 ? keyArns : []).map((key) => ({
    Effect: 'Allow',
    Action: [...kms],
    Resource: [key],
    // A bucket's key is always in the bucket's region.
    Condition: { StringEquals: { 'kms:ViaService': [`s3.${key.split(':')[3]}.amazonaws.com`] } },
  }));
}

/**
 * The S3 and KMS statements for one set of credentials. They allow what any of the connections is allowed, and keep
 * each deny that takes nothing from another of them.
 */
export function accessStatements(
  connections: readonly ConnectionAccess[],
  { readOnly, partition = 'aws' }: StatementOptions,
): PolicyStatement[] {
  const ruleSets = connections.map(({ rules }) => rules);
  const hasAnnotations = connections.some(({ annotations }) => annotations);
  const statements = actionsInForce(readOnly).flatMap((action): PolicyStatement[] => {
    const { allow, deny } = scopesOf(ruleSets, action);
    const allowing = connections.filter(({ rules }) => scopesOf([rules], action).allow.length > 0);
    const keyArns = allowing.flatMap(({ kmsKeyArns = [] }) => kmsKeyArns);
    return [
      ...s3Statements('Allow', action, allow, { partition, hasAnnotations }),
      ...s3Statements('Deny', action, deny, { partition, hasAnnotations }),
      ...bucketStatements(action, allow, partition),
      ...kmsStatements(keyArns, action),
    ];
  });
  return merge(statements);
}

/** What the state takes. Nothing deletes there, so that a record outlives even a fault in the function. */
export function stateStatements({ bucket, prefix }: Scope, partition: string): PolicyStatement[] {
  const arn = `arn:${partition}:s3:::${bucket}`;
  return [
    { Effect: 'Allow', Action: ['s3:GetObject', 's3:PutObject'], Resource: [`${arn}/${prefix}*`] },
    // Under a condition on s3:prefix, S3 may answer 403 in place of 404 for a record that does not exist yet.
    { Effect: 'Allow', Action: ['s3:ListBucket'], Resource: [arn] },
  ];
}

/** A policy as compact JSON. IAM and STS take no character past U+00FF, so all but ASCII is escaped. */
export function policyText(statements: readonly PolicyStatement[]): string {
  const bareIfSingle = (key: string, value: unknown): unknown =>
    key !== 'Statement' && Array.isArray(value) && value.length === 1 ? value[0] : value;
  return JSON.stringify({ Version: '2012-10-17', Statement: statements }, bareIfSingle).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The statements with each action replaced, or left out where `change` gives nothing. */
function mapActions(
  statements: readonly PolicyStatement[],
  change: (action: string) => string | undefined,
): PolicyStatement[] {
  const changed = statements.map((each) => ({ ...each, Action: each.Action.flatMap((name) => change(name) ?? []) }));
  return merge(changed.filter(({ Action }) => Action.length > 0));
}

function shortened(statements: readonly PolicyStatement[]): PolicyStatement[] {
  const others = statements.filter(({ Condition }) => Condition !== TABLE_LOGS);
  return mapActions(others, (action) => {
    if (LOCK_ACTIONS.includes(action)) return undefined;
    return READING.test(action) ? 's3:GetObject*' : action;
  });
}

export function withoutDispensable(statements: readonly PolicyStatement[]): PolicyStatement[] {
  return mapActions(shortened(statements), (action) => (DISPENSABLE_ACTIONS.includes(action) ? undefined : action));
}

interface SessionOptions extends StatementOptions {
  /** The role was made from the same rules, and so bounds whatever the session's wildcards allow. */
  isOwnRole?: boolean | undefined;
  /** For other services. */
  extra?: readonly PolicyStatement[] | undefined;
}

/**
 * The `Policy` for `AssumeRole` that holds a session to one connection's rules.
 * @throws RangeError, with the fix in its message, when STS would not take it.
 */
export function sessionPolicy(connection: ConnectionAccess, options: SessionOptions): string {
  const shorten = (action: string): string | undefined =>
    action === 's3:DeleteObjectVersion'
      ? undefined
      : (SHORT_ACTIONS.find(([long]) => long.test(action))?.[1] ?? action);
  const exact = accessStatements([connection], options);
  const statements = [...(options.isOwnRole ? mapActions(exact, shorten) : exact), ...(options.extra ?? [])];
  // STS refuses a policy without statements, and a session without a policy has all the rights of the role.
  const nothing: PolicyStatement = {
    Effect: 'Deny',
    Action: ['s3:*'],
    Resource: [`arn:${options.partition ?? 'aws'}:s3:::*`],
  };
  const choices = [
    statements.length > 0 ? statements : [nothing],
    shortened(statements),
    withoutDispensable(statements),
  ];
  const texts = choices.map(policyText);
  const text = texts.find(({ length }) => length <= MAX_SESSION_POLICY_LENGTH) ?? texts.at(-1)!;
  if (text.length > MAX_SESSION_POLICY_LENGTH) {
    throw new RangeError(
      `its rules make a session policy of ${text.length} characters, and STS takes ${MAX_SESSION_POLICY_LENGTH}: ` +
        'use fewer or shorter prefixes, or spread the rules over several connections to the same role',
    );
  }
  return text;
}
