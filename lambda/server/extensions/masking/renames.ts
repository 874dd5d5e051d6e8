// A secret must not get a name, in a saved result or by `rename`, under which it would not be known again.
import { quote, ToolError } from '../../../core/errors.ts';
import { isSecretName, isSureName } from './names.ts';
import { countMarks } from './spans.ts';
import { lineageOf, maskRows, type NotedStatement } from './values.ts';

const saysLess = (old: string, name: string): boolean =>
  [isSecretName, isSureName].some((holds) => holds(old.trim()) && !holds(name));

export function checkRenames(renames: Record<string, string>): void {
  const [secret] = Object.entries(renames).find(([old, name]) => saysLess(old, name)) ?? [];
  if (secret === undefined) return;
  const message = `rename would give the secrets of ${quote(secret)} a name under which they are not masked.`;
  throw new ToolError('InvalidArgument', message, 'Use AS in sql instead.');
}

/** @param firstRows Needed where only the values show whether they are secrets, as under the name `token`. */
export async function checkSavedColumns(
  statement: NotedStatement,
  columns: readonly string[],
  firstRows: () => Promise<{ rows: unknown[][]; hasMore: boolean }>,
): Promise<void> {
  const { origins, anywhere } = lineageOf(statement, columns);
  const renamed = [...origins.filter((origin, at) => origin && saysLess(origin, columns[at]!)), anywhere].filter(
    (origin) => origin !== undefined,
  );
  const sure = renamed.find(isSureName);
  if (!sure) {
    if (renamed.length === 0 && (statement.parted?.isEmpty ?? true)) return;
    const { rows, hasMore } = await firstRows();
    const marksWith = (known: NotedStatement): number => countMarks(JSON.stringify(maskRows(known, columns, rows)));
    if (!hasMore && marksWith(statement) <= marksWith({})) return;
  }
  const [secret] = sure ? [sure] : renamed;
  throw new ToolError(
    'InvalidArgument',
    `The result may hold ${secret ? `the secrets of ${quote(secret)} under another name` : 'secrets apart from their names'}, where they would not be masked. Nothing was written.`,
    'Leave them out, or keep their names.',
  );
}
