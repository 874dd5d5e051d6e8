// Runs a statement on tables whose readings are chosen.
import { MASKS } from '../../core/masks.ts';
import type { TableOptions } from '../../formats/rows/options.ts';
import type { ResultBounds, ResultSet } from '../../sql/protocol.ts';
import { asSubquery, nameAsWritten, withExactMedians } from '../../sql/rewrite.ts';
import { INSTANT_TYPE } from '../../sql/sql.ts';
import { checkValues } from '../checks/checks.ts';
import type { QueryContext } from './context.ts';
import { execute } from './execution.ts';
import { hideKeyFromStars } from './key-column.ts';
import type { LoadedTable } from './loader.ts';
import { withRankedLiterals } from './rank-literals.ts';
import { withRankedNumbers } from './ranked-json.ts';

/** How many rows of each reading are compared one by one and shown, when the whole result is wanted. */
const SAMPLED_ROWS = 20;

/** What becomes of a statement's rows: the first ones are returned, or all are written somewhere. */
export type Output<Result = unknown> =
  Required<ResultBounds> | { write(query: QueryContext, tables: LoadedTable[]): Promise<Result> };

/** The part of an answer that is compared between readings. */
interface Sample {
  columns: string[];
  /** The first rows, or all. */
  rows: unknown[][];
  isWhole: boolean;
  /** Equal for equal results. */
  digest(): unknown;
}

export interface Produced {
  /** Absent for a trial of an output that writes. */
  done?: { result: unknown; hasSkippedRows: boolean };
  sample?: Sample;
  /** Call it on the one that is shown, since other readings with other columns may have been tried after it. */
  noteForMasks?: () => void;
}

async function firstRows({ session, statement }: QueryContext, maxRows: number, maxLength: number): Promise<ResultSet> {
  const result = await session.query(statement.sql, { maxRows, maxLength });
  const columns = result.columns.map(({ name, type }) => ({
    name: nameAsWritten(name),
    type: type.replaceAll('"NULL"', 'VARCHAR'),
  }));
  return { ...result, columns };
}

/** A cell as text, so that `"1.50"` equals `1.5`. */
function comparable(cell: unknown): unknown {
  if (typeof cell === 'object') return cell && Object.entries(cell).map(([key, value]) => [key, comparable(value)]);
  const text = String(cell as string | number | boolean).normalize();
  return /^-?\d+\.\d+$/.test(text) ? text.replace(/\.?0+$/, '') : text;
}

function sampleOf({ columns, rows, hasMore }: ResultSet, { statement }: QueryContext): Sample {
  function digest(): unknown {
    const texts = rows.map((row) => JSON.stringify(comparable(row)));
    return [hasMore, statement.isOrdered ? texts : texts.sort()];
  }
  return { columns: columns.map(({ name }) => name), rows, isWhole: !hasMore, digest };
}

/** The first rows, and a digest of all, of a result that is too large to compare row by row. */
async function sampleWhole(query: QueryContext): Promise<Sample> {
  const { session, statement, context } = query;
  const first = await firstRows(query, SAMPLED_ROWS, context.replyLimit);
  const sample = sampleOf(first, query);
  // As text, an instant is in the session's zone.
  const showsZone = statement.showsLocalTimes && first.columns.some(({ type }) => INSTANT_TYPE.test(type));
  if (sample.isWhole && !showsZone) return sample;
  const place = statement.isOrdered ? ', row_number() OVER ()' : '';
  const text = `SELECT COLUMNS(*)::VARCHAR${place} FROM ${await asSubquery(session, statement.sql)}`;
  const digest = await session.rows(`SELECT count(*), sum(hash("/row")) FROM (${text}) AS "/row"`);
  return { ...sample, digest: () => digest };
}

export async function produce(
  checked: QueryContext,
  read: { loaded: LoadedTable; options: TableOptions }[],
  output: Output,
  { isTrial, isPreview }: { isTrial: boolean; isPreview: boolean },
): Promise<Produced> {
  const loaded = read.map((one) => one.loaded);
  const tables = loaded.map(({ table }) => table);
  const all = read.map(({ options }) => options);
  const numbers = await withRankedNumbers(checked, all);
  const ranked = await withRankedLiterals({ ...checked, statement: numbers }, all);
  const statement = await hideKeyFromStars({ ...checked, statement: ranked }, tables);
  const columns = tables.flatMap((table) => table.columns);
  const noteForMasks = (): void => checked.context.get(MASKS)?.noteStatement(statement.tree, columns);
  noteForMasks();
  const sql = await withExactMedians(checked.session, statement.sql);
  const query = { ...checked, statement: { ...statement, sql } };
  const run = <Result>(
    rowCount: number,
    work: () => Promise<Result>,
  ): Promise<{ result: Result; hasSkippedRows: boolean }> =>
    execute(query, loaded, rowCount, () => checkValues(checked, loaded).then(work));
  if ('write' in output) {
    if (isTrial) return { sample: (await run(Infinity, () => sampleWhole(query))).result };
    return { done: await run(Infinity, () => output.write(query, loaded)) };
  }
  const { maxRows, maxLength } = output;
  // A preview learns from Parquet's footers whether there are more rows.
  const rowCount = isPreview ? maxRows : maxRows + 1;
  const done = await run(rowCount, () => firstRows(query, maxRows, maxLength));
  return { done, sample: sampleOf(done.result, query), noteForMasks };
}
