// Could a comparison hold for a row whose value lies between a minimum and a maximum?
import type { Session } from '../../sql/session.ts';
import { literal } from '../../sql/sql.ts';
import { expressionToSql, isEqualOrIn, type Node } from '../../sql/tree.ts';
import { dependsOnlyOn, type Filter } from './filters.ts';

/** Types whose statistics are in DuckDB's own order, and whose implicit casts keep that order. */
export const ORDERED_TYPE =
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\([\d, ]+\)|FLOAT|DOUBLE|BOOLEAN|VARCHAR|DATE|TIME|TIMESTAMP\w*( WITH TIME ZONE)?)$/;

const OPERATORS: Record<string, [written: string, mirrored: string]> = {
  COMPARE_LESSTHAN: ['<', '>'],
  COMPARE_LESSTHANOREQUALTO: ['<=', '>='],
  COMPARE_GREATERTHAN: ['>', '<'],
  COMPARE_GREATERTHANOREQUALTO: ['>=', '<='],
};

/** SQL for what is known of a column in one file or row group. NULL is unknown. */
export interface BoundsSql {
  type: string;
  min: string;
  max: string;
  hasNulls: string;
  hasValues: string;
  /** Whether it may hold one of these constants, where more than its bounds is known. */
  mayHold(constants: string[]): Promise<string>;
}

interface ColumnTest {
  column: Node;
  constants: Node[];
  /** Whether a value from `min` to `max` can pass. */
  test: (min: string, max: string, constants: string[], type: string) => string | undefined;
}

/** In one list, the bounds and constants get the one type in which DuckDB compares them. */
function inOneType(values: string[], condition: string): string {
  return `list_transform([[${values.join()}]], lambda "/v": ${condition})[1]`;
}

const isAmong: ColumnTest['test'] = (min, max, constants) =>
  inOneType([min, max, ...constants], `len(list_filter("/v"[3:], lambda "/c": "/c" BETWEEN "/v"[1] AND "/v"[2])) > 0`);

function startsWith(column: Node, prefix: string | undefined): ColumnTest[] {
  if (!prefix) return [];
  const text = literal(prefix);
  const test: ColumnTest['test'] = (min, max, _, type) =>
    type === 'VARCHAR' ? `${max} >= ${text} AND (${min} <= ${text} OR starts_with(${min}, ${text}))` : undefined;
  return [{ column, constants: [], test }];
}

/** The ways to see a node as a comparison of a column with constants. */
function comparisonsOf(node: Node): ColumnTest[] {
  const { type = '', left, right, children = [], function_name: name } = node;
  if (type === 'COMPARE_IN') return [{ column: children[0]!, constants: children.slice(1), test: isAmong }];
  if (type === 'COMPARE_BETWEEN') {
    const test: ColumnTest['test'] = (min, max, constants) =>
      inOneType([min, max, ...constants], '"/v"[2] >= "/v"[3] AND "/v"[1] <= "/v"[4]');
    return [{ column: node.input!, constants: [node.lower!, node.upper!], test }];
  }
  if (name === '~~' || name === 'starts_with') {
    const [column, pattern] = node.arguments?.map(({ expression }) => expression) ?? [];
    const text = pattern?.literal?.kind === 'STRING' ? pattern.literal.text : undefined;
    return startsWith(column!, name === '~~' ? text?.split(/[%_\\]/)[0] : text);
  }
  if (type !== 'COMPARE_EQUAL' && !OPERATORS[type]) return [];
  return [left!, right!].map((column, side) => {
    const operator = OPERATORS[type]?.[side];
    return {
      column,
      constants: [side === 0 ? right! : left!],
      test: (min, max, [constant]) =>
        operator
          ? `${operator.startsWith('<') ? min : max} ${operator} ${constant}`
          : `${min} <= ${constant} AND ${max} >= ${constant}`,
    };
  });
}

/** A condition on statistics that holds wherever a row passes this part of a filter. Nothing stands for "always". */
export async function boundsCondition(
  session: Session,
  node: Node,
  filter: Filter,
  boundsOf: (name: string | undefined) => BoundsSql | undefined,
): Promise<string | undefined> {
  if (node.type === 'OPERATOR_IS_NULL' || node.type === 'OPERATOR_IS_NOT_NULL') {
    const bounds = boundsOf(filter.nameOf(node.children![0]!));
    return bounds && `${node.type === 'OPERATOR_IS_NULL' ? bounds.hasNulls : bounds.hasValues} IS NOT FALSE`;
  }
  for (const { column, constants, test } of comparisonsOf(node)) {
    const bounds = constants.every((one) => dependsOnlyOn(one, filter, new Set())) && boundsOf(filter.nameOf(column));
    if (!bounds || JSON.stringify(constants).includes('"COLLATE"')) continue;
    const { type, min, max, hasValues } = bounds;
    const values = await expressionToSql(session, constants);
    const inRange = test(min, max, values, type);
    if (!inRange) continue;
    // Statistics leave NaN out, and to DuckDB it is the greatest number.
    const nan = `'NaN'::${type}`;
    const orNan = /FLOAT|DOUBLE/.test(type)
      ? `OR isnan(${min}) OR isnan(${max}) OR ${test(nan, nan, values, type)}`
      : '';
    const mayHold = isEqualOrIn(node) ? await bounds.mayHold(values) : 'true';
    return `${mayHold} AND ${hasValues} IS NOT FALSE AND (${min} IS NULL OR ${max} IS NULL OR ${inRange} ${orNan})`;
  }
  return undefined;
}
