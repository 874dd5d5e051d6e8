import { quote, ToolError } from '../core/errors.ts';

/** The statement would misread a table. The message tells only of the rows and columns that the caller may see. */
export class StatementError extends ToolError {
  constructor(message: string, hint: string) {
    super('QueryError', message, hint);
  }
}

export function readAsNull(column: string, mark: string): StatementError {
  const message = `${mark === '' ? 'An empty cell' : quote(mark)} in ${quote(column)} is read as NULL.`;
  return new StatementError(message, 'Test it with IS NULL.');
}
