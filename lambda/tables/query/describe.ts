import type { RunContext } from '../../core/context.ts';
import { KB } from '../../core/limits.ts';
import type { ObjectSummary } from '../../core/s3-client.ts';
import { isParquet } from '../../formats/parquet/footer.ts';
import { readBounds } from '../../formats/parquet/statistics.ts';
import type { TableDoubt, TableOptions } from '../../formats/rows/options.ts';
import type { Column, Part } from '../../formats/rows/part.ts';
import { withSession } from '../../sql/session.ts';
import { inspectStatement } from '../../sql/statement.ts';
import { createQuery, type TableArguments } from './context.ts';
import type { ResolvedTable } from '../sources/resolve.ts';
import { mayRankOtherwise } from '../stored-fields.ts';
import { createViews } from '../view.ts';
import { createLoader, createLocator } from './loader.ts';
import { findSigns } from '../totals/parquet-signs.ts';

const MAX_SUMMED_ROWS = 1_000_000;

interface DescribeRequest extends Omit<TableArguments, 'name' | keyof TableOptions> {
  options?: TableOptions | undefined;
  /** Objects under the prefix that are already listed, in key order. They stand for all, which spares the listing. */
  objects?: ObjectSummary[] | undefined;
  /** About this many bytes are read, 64 KB or more of each of the first and last files. @default 128 KB */
  sampleSize?: number | undefined;
  /** How many rows of text files to give. @default 0 */
  rowCount?: number;
  /** Find `misranked`, for which even a table with a schema is sampled. */
  isRanked?: boolean;
}

export interface Description {
  format: string;
  /** All columns, partition columns included. */
  columns: Column[];
  /** The names of the partition columns. */
  partitions: string[];
  table: ResolvedTable;
  /** The parts of the sampled files. */
  parts: Part[];
  rows: unknown[][];
  /** The columns of Parquet strings whose order as text may not be the one that is meant. */
  misranked: string[];
  /** With `isRanked`, the least and greatest strings of a column in Parquet's row groups. */
  endsOf(column: string): unknown[];
  /** The keys of the sampled files that have totals. With `rowCount`, a sign in a large Parquet file counts too. */
  filesWithTotals: string[];
  notes: string[];
  doubts: TableDoubt[];
}

/** What a table is, from the beginnings or footers of a few files. It fails as a query of it would. */
export function describeTable(request: DescribeRequest, context: RunContext): Promise<Description> {
  const { options, objects, sampleSize = 128 * KB, rowCount = 0, isRanked, ...where } = request;
  const given = { ...options, ...where, name: 'data' };
  const locate = createLocator(context, { objects });
  return withSession(context, async (session) => {
    const [statement] = await Promise.all([inspectStatement(session, 'FROM data', ['data']), locate(given)]);
    const query = createQuery(session, context, statement);
    const loader = createLoader(query, locate, { sampleSize, isSchemaEnough: !isRanked });
    const loaded = await loader(given, given);
    await createViews(session, [loaded]);
    const described = await session.rows<[string, string]>('DESCRIBE data');
    const { format, source, table, notes } = loaded;
    const parquet = table.parts.filter(isParquet);
    const boundsOf = await readBounds(session, isRanked ? parquet : [], table.columns);
    const part = parquet.find(({ copy, rowCount: own }) => copy.mayHaveTotals && own <= MAX_SUMMED_ROWS);
    const summed = part && rowCount > 0 ? [{ part, columns: new Set(part.owners), hasFilters: false }] : [];
    await findSigns(query, summed);
    return {
      format,
      columns: described.map(([name, type]) => ({ name, type })),
      partitions: source.partitionedBy ?? source.partitions.columns.map(({ name }) => name),
      table: source,
      parts: table.parts,
      rows: rowCount > 0 && parquet.length === 0 ? await session.rows(`FROM data LIMIT ${rowCount}`) : [],
      misranked: table.columns.filter((name) => mayRankOtherwise(boundsOf(name))),
      endsOf: (column) => boundsOf(column).flatMap(({ leaf, min, max }) => (leaf.type === 'VARCHAR' ? [min, max] : [])),
      filesWithTotals: [...loaded.filesWithTotals, ...query.withTotals, ...query.totalNames.keys()],
      notes,
      doubts: [...loaded.loadDoubts, ...loaded.doubts].filter(({ hasDefault }) => !hasDefault),
    };
  });
}
