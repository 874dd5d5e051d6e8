import { ToolError } from '../core/errors.ts';

/** The statement would misread a table. The message tells only of the rows and columns that the caller may see. */
export class StatementError extends ToolError {
  constructor(message: string, hint: string) {
    super('QueryError', message, hint);
  }
}
