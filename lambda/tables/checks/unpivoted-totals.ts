// UNPIVOT makes rows of a column of totals too, and their sum then counts each amount twice.
import { quote } from '../../core/errors.ts';
import { isMeanLabel, isTotalLabel, rarity } from '../../formats/totals/signs.ts';
import { addsUp, addTo, noRows } from '../../formats/totals/sum.ts';
import { asRefusal, EngineError } from '../../sql/pool.ts';
import { fold } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { namesIn, type Node, nodesOf, selectOf, treeToSql } from '../../sql/tree.ts';
import { isAggregate } from '../../sql/usage.ts';
import type { QueryContext } from '../query/context.ts';
import { StatementError } from '../statement-error.ts';

/** Against a column without a label adding up others by chance. */
const RARE = 1000;

/** Whether the statement aggregates an UNPIVOT's values, and neither filters nor groups them by their names. */
function isBlind({ selects, aggregated }: Statement, { unpivot_names = [], pivots = [] }: Node): boolean {
  const looking = selects.flatMap(({ where_clause = {}, select_list = [], group_expressions = [] }) =>
    nodesOf(select_list).some(isAggregate) ? [where_clause, ...select_list, ...group_expressions] : where_clause,
  );
  const seen = new Set(namesIn(looking));
  const names = pivots.flatMap((pivot) => pivot.unpivot_names ?? []);
  return unpivot_names.some((name) => aggregated.has(fold(name))) && !names.some((name) => seen.has(fold(name)));
}

/** Whether a column's sum is that of the first two or more of the others, or their mean. */
function closes(label: string, amount: number, others: number[]): boolean {
  const isLabelled = isTotalLabel(label);
  const run = noRows();
  const fits = (other: number): boolean => {
    if (other !== 0) addTo(run, other);
    return (
      run.count > 1 && addsUp(run, isMeanLabel(label) ? amount * run.count : amount, isLabelled ? 'label' : undefined)
    );
  };
  return (isLabelled || rarity(amount) > RARE) && others.some(fits);
}

export async function checkUnpivots({ session, statement }: QueryContext): Promise<void> {
  for (const unpivot of nodesOf(statement.tree ?? {}).filter((node) => node.pivots && isBlind(statement, node))) {
    const star = nodesOf(unpivot.pivots!).find(({ type }) => type === 'STAR');
    if (!star) continue;
    const { cte_map } = statement.tree!.statements![0]!.node;
    const columns = await treeToSql(
      session,
      selectOf([{ ...star, columns: true }], { from_table: unpivot.source!, cte_map: cte_map! }),
    );
    const result = await session.query(`SELECT sum(TRY_CAST(COLUMNS(*) AS DOUBLE)) FROM (${columns})`).catch(asRefusal);
    if (result instanceof EngineError) continue;
    const sums = result.rows[0]!.map(Number);
    const total = result.columns.find(({ name }, at) =>
      [sums.slice(0, at).reverse(), sums.slice(at + 1)].some((side) =>
        closes(name.replaceAll('_', ' '), sums[at]!, side),
      ),
    );
    if (!total) continue;
    const message = `${quote(total.name)} sums up other columns, and UNPIVOT would count it with them.`;
    throw new StatementError(message, 'Add it to EXCLUDE, or list the columns.');
  }
}
