import { randomUUID } from 'node:crypto';
import type { Access } from '../../core/access.ts';
import {
  type ContextKey,
  ICEBERG_CATALOG,
  type RunContext,
  type ToolContext,
  type TouchedObject,
  type Traffic,
} from '../../core/context.ts';
import { DATASETS } from '../../core/datasets.ts';
import type { Deadline } from '../../core/deadline.ts';
import { clip, quote, ToolError } from '../../core/errors.ts';
import { TOOL_NAMES } from '../../core/hints.ts';
import type { JobStarter } from '../../core/job.ts';
import type { GuardedS3Client, S3Client } from '../../core/s3-client.ts';
import type { Tool } from '../../core/tool.ts';
import { CALL_ACCESS, type CallAccess } from '../../policy/call-access.ts';
import { guard } from '../../policy/guard.ts';
import { openState } from '../../store/state.ts';
import { namedConnection } from './arguments.ts';
import { callerDatasets } from './datasets.ts';
import type { CallOptions } from './options.ts';
import type { CallQuota } from './quotas.ts';
import { isBuiltIn, type Settings } from './settings.ts';
import { trackObjects } from './touched.ts';

export interface Call {
  name: string;
  /** Absent when no tool has that name. */
  tool: Tool | undefined;
  rawArguments: unknown;
  deadline: Deadline;
  access: CallAccess;
  options: CallOptions;
  quota: CallQuota | undefined;
}

/** The pipeline's own view of the context, which it fills in as the call goes on. */
export interface CallContext extends ToolContext {
  access: readonly Access[];
  traffic: Traffic;
  touched: TouchedObject[];
}

export function findConnection({ connections }: Settings, name: string): S3Client {
  const found = connections.find(({ connectionName }) => connectionName === name);
  if (found) return found;
  const names = connections.map(({ connectionName }) => connectionName).join(', ');
  throw new ToolError('ConnectionNotFound', `There is no connection ${quote(name)}.`, `Use one of: ${names}.`);
}

export function createCallContext(settings: Settings, call: Call): CallContext {
  const { name, tool, rawArguments, deadline, access } = call;
  const values = new Map<ContextKey<unknown>, unknown>().set(CALL_ACCESS, access).set(TOOL_NAMES, settings.toolNames);
  const wanted =
    !tool || tool.connectionless ? undefined : (namedConnection(rawArguments) ?? settings.defaultConnection);
  return {
    toolName: tool?.name ?? clip(name, 128),
    connectionName: settings.connections.find(({ connectionName }) => connectionName === wanted)?.connectionName,
    requestId: settings.requestId ?? randomUUID(),
    tenant: settings.tenant,
    caller: settings.caller,
    callerLabel: settings.callerLabel,
    groups: settings.groups,
    sourceIp: settings.sourceIp,
    rawArguments,
    access: [],
    undeclaredAccess: access.undeclared,
    touched: [],
    limits: settings.limits,
    traffic: { bytesRead: 0, bytesWritten: 0 },
    signal: deadline.signal,
    get: <T>(key: ContextKey<T>) => values.get(key) as T | undefined,
    set: (key, value) => void values.set(key, value),
  };
}

export function createRunContext(
  settings: Settings,
  context: CallContext,
  { tool, deadline, access, options, quota, jobs }: Call & { tool: Tool; jobs: JobStarter | undefined },
  input: Record<string, unknown>,
): RunContext {
  const { defaultConnection, limits } = settings;
  const { signal, traffic } = context;
  const actions = [...tool.actions, ...(tool.optionalActions ?? [])];

  function open(name: string, other?: { access: CallAccess; s3: S3Client | undefined }): GuardedS3Client {
    const call = { access: other?.access ?? access, actions, deadline: deadline.at, signal, limits, traffic };
    return trackObjects(guard(other?.s3 ?? findConnection(settings, name), call), context.touched, quota);
  }

  if (isBuiltIn(tool)) context.set(DATASETS, callerDatasets(settings, context, access, open));
  context.set(ICEBERG_CATALOG, settings.icebergCatalog);
  const s3 = open(context.connectionName ?? defaultConnection);
  const stop = options.job?.stop;
  return {
    ...context,
    s3,
    connection: (name) => (name === undefined || name === s3.connectionName ? s3 : open(name)),
    connections: settings.connections.map(({ connectionName, region, endpoint }) => ({
      connectionName,
      region,
      endpoint,
    })),
    defaultConnection,
    protectOverwrites: settings.protectOverwrites ?? true,
    quota,
    state: settings.state && openState(settings.state),
    approval: settings.approval,
    requireVersioning: settings.requireVersioning,
    canAsk: options.canAsk,
    answer: options.answer,
    job: options.job,
    jobs,
    isPolled: options.isPolled,
    replyLimit: input.max_bytes === undefined ? limits.maxReplySize : Math.max(limits.maxReplySize, limits.maxGetSize),
    deadline: deadline.at,
    wrapUp: stop ? AbortSignal.any([deadline.wrapUp, stop]) : deadline.wrapUp,
  };
}
