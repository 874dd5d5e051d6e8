import type { RunContext } from '../../core/context.ts';
import type { TableDefinition } from '../../core/datasets.ts';
import type { TotalName } from '../../formats/totals/total-name.ts';
import type { Session } from '../../sql/session.ts';
import type { Statement } from '../../sql/statement.ts';

/** One table of a call, in the call's own words. */
export type TableArguments = TableDefinition & { name: string };

/** What every step of one query works with. Readers and sources get a `TableContext`, which has no statement. */
export interface QueryContext {
  session: Session;
  context: RunContext;
  statement: Statement;
  /** The keys of the Parquet files in whose numbers the statement has met the sign of a total. */
  withTotals: Set<string>;
  /** By the keys of the Parquet files in which it has found some. */
  totalNames: Map<string, TotalName[]>;
  /** The names of totals, in lower case, that another table of the statement has among its values. */
  joinedNames: Set<string>;
  /** Skip no file that could add to a table's columns. */
  readsAll?: boolean;
}

export function createQuery(session: Session, context: RunContext, statement: Statement): QueryContext {
  return { session, context, statement, withTotals: new Set(), totalNames: new Map(), joinedNames: new Set() };
}

export const signCount = ({ withTotals, totalNames, joinedNames }: QueryContext): number =>
  withTotals.size + totalNames.size + joinedNames.size;

/** A statement has met the sign of a total. Its tables must be loaded again, and searched for those. */
export class TotalsFound extends Error {}
