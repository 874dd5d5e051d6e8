// UNPIVOT makes rows of a column of totals too, and their sum then counts each amount twice.
import { quote } from '../../core/errors.ts';
import { isTotalLabel, rarity } from '../../formats/totals/signs.ts';
import { addsUp, addTo, noRows } from '../../formats/totals/sum.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { fold, identifier } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { expressionToSql, type Node, nodesOf } from '../../sql/tree.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';
import type { Table } from '../table.ts';

/** Against a column without a label adding up others by chance. */
const RARE = 1000;

/** The stars that are unpivoted, where the statement aggregates the values and does not look at their names. */
function blindStars({ tree, names, aggregated }: Statement): Node[] {
  return nodesOf(tree ?? {}).flatMap(({ unpivot_names = [], pivots = [] }) => {
    const isBlind = !pivots.some((pivot) => pivot.unpivot_names?.some((name) => names.has(fold(name))));
    const isAggregated = unpivot_names.some((name) => aggregated.has(fold(name)));
    return isBlind && isAggregated ? nodesOf(pivots).filter(({ type }) => type === 'STAR') : [];
  });
}

/** Whether an amount is the sum of the first two or more of the others. */
function closes(amount: number, others: number[], isLabelled: boolean): boolean {
  const run = noRows();
  return others.some((other) => {
    if (other !== 0) addTo(run, other);
    return run.count > 1 && addsUp(run, amount, isLabelled ? 'label' : undefined);
  });
}

export async function checkUnpivots({ session, statement }: QueryContext, { name }: Table): Promise<void> {
  for (const star of blindStars(statement)) {
    const [columns] = await expressionToSql(session, [{ ...star, columns: true }]);
    const sql = `SELECT sum(TRY_CAST(${columns} AS DOUBLE)) FROM ${identifier(name)}`;
    const result = await session.query(sql).catch(asRefusal);
    if (result instanceof EngineError) continue;
    const sums = result.rows[0]!.map(Number);
    const total = result.columns.find(({ name: column }, at) => {
      const isLabelled = isTotalLabel(column.replaceAll('_', ' '));
      const sides = [sums.slice(0, at).reverse(), sums.slice(at + 1)];
      return (isLabelled || rarity(sums[at]!) > RARE) && sides.some((side) => closes(sums[at]!, side, isLabelled));
    });
    if (total)
      throw new StatementError(
        `${quote(total.name)} adds up other columns, and UNPIVOT would count it with them.`,
        'Add it to EXCLUDE, or list the columns.',
      );
  }
}
