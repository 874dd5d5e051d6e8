import * as z from 'zod';
import { arn, checkedString, duration, httpUrl, region, section } from './fields.ts';

const NAME = '[\\w+=,.@/-]+';

export const kmsKeyArn = arn('kms', 'key/[\\w-]+', 'arn:aws:kms:eu-west-1:123456789012:key/KEY-ID');

const encryption = checkedString((value) =>
  value === 'AES256' || kmsKeyArn.safeParse(value).success
    ? undefined
    : "write AES256, or a KMS key's ARN such as arn:aws:kms:eu-west-1:123456789012:key/KEY-ID",
);

export const connection = section({
  region: region.optional().describe("Default: the function's region."),
  endpoint: httpUrl.optional().describe('The URL of an S3-compatible store.'),
  presign_endpoint: httpUrl.optional().describe('The URL under which others reach the store, for presigned URLs.'),
  use_path_style: z.boolean().default(false).describe("Put the bucket in the URL's path, not in its host name."),
  timeout: duration('100ms', '15m').prefault('30s').describe('How long the store may stay silent during a request.'),
  requester_pays: z.boolean().default(false).describe('Accept the charges of Requester Pays buckets.'),
  kms_key_arns: z.array(kmsKeyArn).default([]).describe('The KMS keys that encrypt the buckets.'),
  encryption: encryption
    .optional()
    .describe("AES256 or a KMS key's ARN, sent with every write. Default: none, so the bucket's own applies."),
  annotations: z
    .boolean()
    .optional()
    .describe("Whether objects may have S3's annotations or ACLs: true grants the permissions to see them."),
  role_arn: arn('iam', `role/${NAME}`, 'arn:aws:iam::123456789012:role/NAME').optional().describe('A role to assume.'),
  external_id: z.string().min(1).optional().describe("The external id that the role's trust policy asks for."),
  secret_arn: arn(
    'secretsmanager',
    `secret:${NAME}`,
    'arn:aws:secretsmanager:eu-west-1:123456789012:secret:NAME-AbCdEf',
  )
    .optional()
    .describe('A Secrets Manager secret that holds the access keys.'),
})
  .superRefine(({ role_arn, secret_arn, external_id }, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    if (role_arn && secret_arn) refuse('secret_arn', 'give either role_arn or secret_arn, not both');
    if (external_id && !role_arn) refuse('external_id', 'add the role_arn that it belongs to, or remove it');
  })
  .overwrite((config) => {
    // Writing under a key takes the same grants as a key that is listed.
    const keys = config.encryption?.startsWith('arn:') ? [config.encryption] : [];
    return { ...config, kms_key_arns: [...new Set([...config.kms_key_arns, ...keys])] };
  });

export type ConnectionConfig = z.output<typeof connection>;
