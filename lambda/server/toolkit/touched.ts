// Which objects a call reads and changes, for the audit record and the quotas.
import type { TouchedObject } from '../../core/context.ts';
import { hasCode } from '../../core/errors.ts';
import type { QuotaAccount } from '../../core/limits.ts';
import type { GuardedS3Client, ObjectRef, WriteResult } from '../../core/s3-client.ts';
import type { ToolResult } from '../../core/tool.ts';

export function countKeys(objects: readonly TouchedObject[]): number {
  return new Set(objects.map(({ connection, bucket, key }) => `${connection}/${bucket}/${key}`)).size;
}

/** A search reads many objects, and its reply tells only of those that it names. */
export function keepMatched(touched: TouchedObject[], { matches, counts }: ToolResult): TouchedObject[] {
  const named = new Set([matches, counts].flat().map((each) => Object(each).key));
  return touched.filter(({ key }) => named.has(key));
}

/** The client, with each object that it reads or changes added to `touched`. */
export function trackObjects(s3: GuardedS3Client, touched: TouchedObject[], quota?: QuotaAccount): GuardedS3Client {
  function note(how: TouchedObject['how'], { bucket, key }: ObjectRef, versionId?: string): void {
    touched.push({ connection: s3.connectionName, bucket, key, versionId, how });
  }

  /** A change whose answer was lost may have been made, so only a refused one goes unnoted. */
  async function change<Result>(
    how: TouchedObject['how'],
    objects: ObjectRef[],
    send: () => Promise<Result>,
  ): Promise<Result> {
    await quota?.check('changedKeys');
    try {
      const result = await send();
      for (const object of objects) note(how, object, (result as Partial<WriteResult> | undefined)?.versionId);
      return result;
    } catch (error) {
      if (hasCode(error, 'Timeout', 'Unavailable')) for (const object of objects) note(how, object);
      throw error;
    }
  }

  return {
    ...s3,
    async getObject(request) {
      await quota?.check('scanSize');
      const content = await s3.getObject(request);
      note('read', request, content.info.versionId);
      return content;
    },
    async copyObject(request) {
      const result = await change('written', [request], () => s3.copyObject(request));
      note('read', request.source, request.source.versionId);
      return result;
    },
    putObject: (request) => change('written', [request], () => s3.putObject(request)),
    putStream: (request) => change('written', [request], () => s3.putStream(request)),
    putObjectTags: (request) => change('written', [request], () => s3.putObjectTags(request)),
    putPlaceholder: (request) => change('deleted', [request], () => s3.putPlaceholder(request)),
    deleteObject: (request) => change('deleted', [request], () => s3.deleteObject(request)),
    deleteObjects(request) {
      const objects = request.objects.map(({ key }) => ({ bucket: request.bucket, key }));
      return change('deleted', objects, () => s3.deleteObjects(request));
    },
  };
}
