// Folders such as `snapshot_date=…` may each hold the whole table, so a sum over several counts each row several times.
import { quote } from '../../core/errors.ts';
import { wordsOf } from '../../formats/rows/columns.ts';
import { fold, identifier } from '../../sql/sql.ts';
import type { Statement } from '../../sql/statement.ts';
import { type Node, nodesOf } from '../../sql/tree.ts';
import { StatementError } from '../statement-error.ts';
import { KEY_COLUMN, type Table } from '../table.ts';

const SNAPSHOT = /^snap(shot)?( (date|day|month|time|ts|dt|at|id))?$/;

const addsUp = ({ function_name = '', distinct }: Node): boolean =>
  /^(f?sum|count(_star|_if)?|f?avg|mean|median)$/i.test(function_name) && !distinct;

const dropsRepeats = ({ modifiers = [], qualify }: Node): boolean =>
  qualify !== undefined || modifiers.some(({ type }) => type === 'DISTINCT_MODIFIER');

export function checkSnapshots({ names, reads, selects }: Statement, { name: table, parts, partitions }: Table): void {
  const folders = partitions.columns.map(({ name }) => name).filter((name) => SNAPSHOT.test(wordsOf(name)));
  const isKnown = [KEY_COLUMN, ...folders].some((name) => names.has(fold(name)));
  if (folders.length === 0 || isKnown || !reads.some((read) => read.table === fold(table))) return;
  const read = parts.filter(({ rowRanges }) => rowRanges?.length !== 0);
  const values = new Set(read.map(({ key }) => partitions.byKey.get(key)?.get(fold(folders[0]!))));
  if (values.size < 2 || !nodesOf(selects).some(addsUp) || selects.some(dropsRepeats)) return;
  const message = `Each ${quote(folders[0]!)} may hold the whole table, and the statement adds up several.`;
  const hint = `Filter or group by it. To take all together, also select count(DISTINCT ${identifier(folders[0]!)}).`;
  throw new StatementError(message, hint);
}
