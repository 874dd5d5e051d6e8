// Finds the content in a reply. A field is masked unless it is known to be a name, so a new tool is covered too.
import type { ToolContext } from '../../../core/context.ts';
import { hasCode, ToolError } from '../../../core/errors.ts';
import { RUNNING_TOOL, type RunningTool, type ToolResult } from '../../../core/tool.ts';
import { maskWindow } from './bytes.ts';
import { maskDiff, maskMatches } from './excerpts.ts';
import { maskPage } from './pages.ts';
import { skippedHeaders } from './skipped-headers.ts';
import { countMarks } from './spans.ts';
import { maskText } from './text.ts';
import {
  type Fields,
  isFields,
  maskKnown,
  maskRemark,
  maskRows,
  maskValue,
  type NotedStatement,
  underSecretHeadings,
} from './values.ts';

export { maskRows, skippedHeaders };

/** The caller must be able to pass these back as they are. */
const NAME_FIELD =
  /^(?:(?:source_|dest_|base_)?(?:bucket|key|version_id)|prefix|common_prefixes|sample|etag|name|member|sheet|image|next_continuation_token)$/;
/** In these, the names are the user's. */
const DATA_FIELDS = ['metadata', 'tags'];
const REMARK_FIELDS = ['notes', 'meaning', 'reason'];

/** What the tool has told masking during one call. */
export interface CallNotes extends NotedStatement {
  /** By the JSON of key and member. */
  textStarts: Map<string, Buffer>;
}

interface MaskScope {
  notes: CallNotes;
  /** The call's arguments as JSON. What the caller wrote is no secret from them. */
  given: string;
  /** The names of the columns of any `rows` further in. */
  columns?: string[];
}

/** A row of data, or a first line such as PASSWORD=…, may have been taken for a header. */
function maskColumnName(name: string, { notes }: MaskScope): string {
  const [, heading] = underSecretHeadings(notes).find(([column]) => column === name) ?? [];
  return heading && !/^column\d+$/.test(name) ? String(maskValue(name, heading)) : maskText(maskKnown(name, notes));
}

function maskField(value: unknown, name: string, parent: Fields, scope: MaskScope): unknown {
  if (name === 'columns' && Array.isArray(value))
    return value.map((column) =>
      typeof column === 'string' ? maskColumnName(column, scope) : maskField(column, '', {}, scope),
    );
  if (NAME_FIELD.test(name))
    return typeof value === 'string' && name === 'name' && 'type' in parent ? maskColumnName(value, scope) : value;
  if (REMARK_FIELDS.includes(name) && typeof value === 'string') return maskRemark(value, scope.notes, scope.given);
  if (DATA_FIELDS.includes(name)) return maskValue(value);
  if (name === 'rows' && Array.isArray(value) && scope.columns) return maskRows(scope.notes, scope.columns, value);
  if (Array.isArray(value)) return value.map((item) => maskField(item, name, {}, scope));
  if (isFields(value)) return maskFields(value, scope);
  return typeof value === 'string' ? maskValue(value, name) : value;
}

/** @param done Fields that are masked already. */
function maskFields(fields: Fields, outer: MaskScope, done: Fields = {}): Fields {
  const columns =
    Array.isArray(fields.columns) && fields.columns.map((column) => String(isFields(column) ? column.name : column));
  const scope = columns ? { ...outer, columns } : outer;
  const entries = Object.entries(fields).filter(([name]) => !Object.hasOwn(done, name));
  return {
    ...fields,
    ...Object.fromEntries(entries.map(([name, value]) => [name, maskField(value, name, fields, scope)])),
    ...done,
  };
}

/** The fields that hold a part of an object, masked with the help of its other parts. */
function maskShownPart(result: ToolResult, tool: RunningTool, notes: CallNotes): Promise<Fields> | Fields {
  switch (tool.shows) {
    case 'bytes':
      return maskWindow(result, tool).then((masked) => ({ content: result.content, ...masked }));
    case 'page':
      return maskPage(result, tool);
    case 'matches':
      return maskMatches(result, tool, notes.textStarts);
    case 'diff':
      return maskDiff(result, tool);
    default:
      return {};
  }
}

function scopeOf(context: ToolContext, notes: CallNotes): MaskScope {
  const { input = {}, shows } = context.get(RUNNING_TOOL) ?? {};
  const sql = typeof input.sql === 'string' && (shows === 'rows' || notes.tableColumns) ? input.sql : undefined;
  const { content: _, ...given } = input;
  return { notes: { ...notes, sql }, given: JSON.stringify(given) + (sql ?? '') };
}

function marksIn(value: unknown): number {
  if (typeof value === 'string') return countMarks(value);
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, inner) => sum + marksIn(inner), 0);
}

export async function maskResult(result: ToolResult, context: ToolContext, notes: CallNotes): Promise<ToolResult> {
  const tool = context.get(RUNNING_TOOL);
  if (tool?.shows === 'link') return result;
  const { masked_count: encoded = 0, ...done }: Fields = tool ? await maskShownPart(result, tool, notes) : {};
  const headers =
    tool &&
    notes.tableColumns &&
    (await skippedHeaders(tool, notes.tableColumns, [result.rows, result.columns, result.notes]));
  const scope = scopeOf(context, { ...notes, headers });
  if (Array.isArray(result.rows) && Array.isArray(result.columns)) {
    done.rows = maskFields({ columns: result.columns, rows: result.rows }, scope).rows;
    const shown = new Set((done.rows as unknown[]).flat());
    scope.notes.maskedCells = new Set(result.rows.flat().filter((cell) => !shown.has(cell)));
  }
  const masked = maskFields(result, scope, done);
  const marks = marksIn(masked);
  const count = Number(encoded) + (marks > 0 ? marks - marksIn(result) : 0);
  return count > 0 ? { ...masked, masked_count: count } : masked;
}

export async function maskError(error: ToolError, context: ToolContext, notes: CallNotes): Promise<ToolError> {
  const { code, cause, details } = error;
  const tool = context.get(RUNNING_TOOL);
  const quotesValues = tool && notes.tableColumns && hasCode(error, 'Ambiguous', 'QueryError');
  const headers = quotesValues
    ? await skippedHeaders(tool, notes.tableColumns, [error.message, details], code === 'Ambiguous')
    : undefined;
  const scope = scopeOf(context, { ...notes, headers });
  const message = maskRemark(error.message, scope.notes, scope.given, code === 'QueryError');
  const hint = maskRemark(error.hint, scope.notes, scope.given);
  const masked = details && maskFields(details, { ...scope, columns: [] });
  // The choices of a doubt about a secret column name that column's values, as `null_values` does.
  if (Array.isArray(masked?.choices) && message !== error.message)
    masked.choices = masked.choices.filter((choice) => !Object(Object(choice).arguments).null_values);
  const count = marksIn([message, hint, masked]) - marksIn([error.message, error.hint, details]);
  return new ToolError(code, message, hint, {
    cause,
    details: count > 0 ? { ...masked, masked_count: count } : masked,
  });
}
