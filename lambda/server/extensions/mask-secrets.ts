import type { Interceptor, Middleware, Transformer } from '../../core/chains.ts';
import { contextKey } from '../../core/context.ts';
import { hasCode } from '../../core/errors.ts';
import { lazy } from '../../core/lazy.ts';
import { KB } from '../../core/limits.ts';
import { MASKS } from '../../core/masks.ts';
import { RUNNING_TOOL } from '../../core/tool.ts';
import type { CallNotes } from './masking/results.ts';
import { countMarks } from './masking/spans.ts';

const MAX_NOTED_START = 64 * KB;
const CALL_NOTES = contextKey<CallNotes>('notes for masking');

const masking = lazy(() => import('./masking/results.ts'));
const renames = lazy(() => import('./masking/renames.ts'));

/** `old_text` is only looked for, and must stay free to remove a mark that an object really holds. */
function holdsMark(value: unknown): boolean {
  if (typeof value === 'string') return countMarks(value) > 0;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([name, inner]) => name !== 'old_text' && holdsMark(inner));
}

const refuseMarks: Interceptor = ({ arguments: given, access }) => {
  if (!access.some(({ action }) => action === 'write')) return undefined;
  const decoded = given.is_base64 === true ? Buffer.from(String(given.content), 'base64').toString('latin1') : '';
  // Without its zeros, UTF-16 shows a mark too.
  if (!holdsMark([given, decoded.replaceAll('\0', '')])) return undefined;
  return {
    code: 'InvalidArgument',
    reason:
      'The text holds a [masked:…] mark, and storing that would replace the secret behind it. Nothing was written.',
    hint: 'Leave the masked values as they are stored. To change only the text around them, use s3_edit_object. To duplicate the object, use s3_copy_object.',
  };
};

/** Gives the tool its hooks, and masks the error that it may end with. */
const aroundCall: Middleware = async (context, next) => {
  const notes: CallNotes = { textStarts: new Map() };
  context.set(CALL_NOTES, notes);
  context.set(MASKS, {
    noteStatement: (tree, tableColumns) => void Object.assign(notes, { tree, tableColumns }),
    noteTextStart: ({ key, member }, start) =>
      void notes.textStarts.set(JSON.stringify([key, member]), Buffer.from(start.subarray(0, MAX_NOTED_START))),
    maskRows: async (columns, rows) => (await masking()).maskRows(await statement(rows), columns, rows),
    holdsSecret: async (...page) => (await import('./masking/pages.ts')).pageHoldsSecret(...page),
    checkSavedColumns: async (...saved) => (await renames()).checkSavedColumns(await statement(), ...saved),
    checkRenames: async (names) => (await renames()).checkRenames(names),
    async watchLines() {
      const { PartedSecrets } = await import('./masking/parted-lines.ts');
      return (notes.parted ??= new PartedSecrets()).watch();
    },
  });
  async function statement(rows?: unknown[][]): Promise<CallNotes> {
    const tool = context.get(RUNNING_TOOL)!;
    return {
      ...notes,
      sql: tool.input.sql as string | undefined,
      headers: await (await masking()).skippedHeaders(tool, notes.tableColumns, rows),
    };
  }

  const outcome = await next();
  // These errors name only what the caller asked for.
  if (outcome.ok || hasCode(outcome.error, 'AccessDenied', 'NoSuchKey', 'ApprovalRequired')) return outcome;
  return { ok: false, error: await (await masking()).maskError(outcome.error, context, notes) };
};

const transform: Transformer = async (result, context) =>
  (await masking()).maskResult(result, context, context.get(CALL_NOTES) ?? { textStarts: new Map() });

const MASK_SECRETS = Object.assign(transform, { interceptor: refuseMarks, middleware: aroundCall });

/**
 * Replaces private keys, cloud and API tokens, and passwords in replies with `[masked:KIND]`, and refuses a write that
 * would store such a mark. A Toolkit has this unless `maskSecrets` is false.
 */
export function maskSecrets(): Transformer {
  return MASK_SECRETS;
}
