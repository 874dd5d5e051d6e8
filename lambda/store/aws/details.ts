// What an object has besides its bytes and headers, and takes a request of its own.
import {
  GetObjectAclCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  ListObjectAnnotationsCommand,
  PutObjectTaggingCommand,
  RestoreObjectCommand,
} from '@aws-sdk/client-s3';
import { hasCode, ignoring } from '../../core/errors.ts';
import type { HeadRequest, RestoreRequest, TagsRequest } from '../../core/s3-client.ts';
import { objectFields } from './attributes.ts';
import { answerOf } from './errors.ts';
import { EMBEDDED_SERVER, type Store } from './store.ts';
import { addContentMd5 } from './write-request.ts';

// The 32-bit checksums are too short to stake an object on.
const CHECKSUMS = ['SHA256', 'SHA1', 'CRC64NVME'] as const;
const WITHOUT_ACLS = ['MinIO', EMBEDDED_SERVER];

export async function getObjectChecksums(store: Store, request: HeadRequest): Promise<Record<string, string>> {
  const command = new HeadObjectCommand({
    ...objectFields(request),
    IfMatch: request.ifMatch,
    ChecksumMode: 'ENABLED',
  });
  const output = await store.send(request, command);
  return Object.fromEntries(CHECKSUMS.map((name) => [name, output[`Checksum${name}`]]).filter(([, value]) => value));
}

export async function getObjectTags(store: Store, request: HeadRequest): Promise<Record<string, string>> {
  const command = new GetObjectTaggingCommand(objectFields(request));
  const output = await store.send(request, command).catch(ignoring('Unsupported'));
  return Object.fromEntries(output?.TagSet?.map(({ Key = '', Value = '' }) => [Key, Value]) ?? []);
}

export async function putObjectTags(store: Store, request: TagsRequest): Promise<void> {
  const TagSet = Object.entries(request.tags).map(([Key, Value]) => ({ Key, Value }));
  const command = new PutObjectTaggingCommand({ ...objectFields(request), Tagging: { TagSet } });
  addContentMd5(command);
  await store.send({ ...request, feature: 'tags' }, command);
}

/** Absent when the credentials may not list them. */
export async function hasAnnotations(store: Store, request: HeadRequest): Promise<boolean | undefined> {
  if (!store.mayHaveAnnotations()) return false;
  const command = new ListObjectAnnotationsCommand({ ...objectFields(request), MaxAnnotationResults: 1 });
  return store
    .send(request, command)
    .catch(ignoring('Unsupported', 'InvalidArgument', 'NoSuchKey'))
    .then((output) => Boolean(output?.Annotations?.length), ignoring('AccessDenied'));
}

/** Absent when Amazon S3 does not let the credentials look. Other stores also refuse where they have no ACLs. */
export async function hasGrants(store: Store, request: HeadRequest): Promise<boolean | undefined> {
  if (WITHOUT_ACLS.includes(store.server() ?? '')) return false;
  try {
    const { Owner, Grants = [] } = await store.send(request, new GetObjectAclCommand(objectFields(request)));
    return Grants.some(
      ({ Grantee }) => (Grantee?.URI ?? Grantee?.EmailAddress ?? Grantee?.ID ?? Owner?.ID) !== Owner?.ID,
    );
  } catch (error) {
    if (!hasCode(error, 'Unsupported', 'InvalidArgument', 'NoSuchKey', 'AccessDenied')) throw error;
    return error.code === 'AccessDenied' && store.mayHaveAnnotations() ? undefined : false;
  }
}

export async function restoreObject(store: Store, request: RestoreRequest): Promise<void> {
  const command = new RestoreObjectCommand({ ...objectFields(request), RestoreRequest: { Days: request.days } });
  try {
    await store.send({ ...request, feature: 'restoring archived objects' }, command);
  } catch (error) {
    if (answerOf(error).code !== 'RestoreAlreadyInProgress') throw error;
  }
}
