// The functions that a session adds to DuckDB's, or puts in their place.
import { CIDR_MACRO } from '../../formats/logs/cidr.ts';
import type { EngineError } from '../../sql/pool.ts';
import { literal } from '../../sql/sql.ts';
import type { QueryContext } from './context.ts';

const SESSION_NAMES = ['user', 'current_user', 'session_user', 'current_role', 'current_catalog', 'current_schema'];

/** Gives the session one time throughout, so that a filter on it passes the same rows when it prunes and when it runs. */
function frozenClock(): string {
  const time = `TIMESTAMPTZ '${new Date().toISOString()}'`;
  const macros = [
    ...['now', 'get_current_timestamp', 'transaction_timestamp'].map((name) => `"${name}"() AS ${time}`),
    ...['today', 'current_date'].map((name) => `"${name}"() AS ${time}::DATE`),
    `current_localtimestamp() AS ${time}::TIMESTAMP`,
  ];
  return macros.map((macro) => `CREATE MACRO ${macro};`).join('');
}

/** Defines the macros that `sql` may call. */
export async function defineMacros({ session, context, statement }: QueryContext, sql: string): Promise<void> {
  if (/now|today|current_|transaction_|localtime|ago/i.test(sql)) await session.query(frozenClock());
  if (/in_cidr/i.test(sql)) await session.query(CIDR_MACRO);
  // DuckDB takes such a name for a function if no column has it.
  for (const name of SESSION_NAMES.filter((one) => statement.names.has(one)))
    await session.query(`CREATE MACRO "${name}"() AS error('There is no column "${name}".')::VARCHAR`);
  const caller = context.caller === undefined ? 'NULL' : literal(context.caller);
  if (/caller/i.test(sql)) await session.query(`CREATE MACRO caller() AS ${caller}::VARCHAR`);
}

/** DuckDB cannot add up durations. A macro takes no FILTER or DISTINCT, so it replaces `sum` only where it must. */
const SUM_OF_DURATIONS = `CREATE OR REPLACE MACRO sum(x INTERVAL) AS
  to_microseconds(system.main.sum(epoch_us(x))::BIGINT), (x) AS system.main.sum(x)`;

/** A macro for the call that an error shows DuckDB to lack. Its calendar functions take instants only in microseconds. */
export function macroFor({ message }: EngineError): string | undefined {
  if (message.includes('sum(INTERVAL)')) return SUM_OF_DURATIONS;
  const [, name, types] = /argument types '"?(\w+)"?\((.*TIMESTAMPTZ_NS.*?)\)'/.exec(message) ?? [];
  if (!types) return undefined;
  const parameters = types.split(', ').map((type, at) => ({ own: `x${at}`, isInstant: type === 'TIMESTAMPTZ_NS' }));
  const all = parameters.map(({ own }) => own).join();
  const typed = parameters.map(({ own, isInstant }) => (isInstant ? `${own} TIMESTAMPTZ_NS` : own));
  // A cast would round .NET's 23:59:59.9999999 into the next day.
  const cut = parameters.map(({ own, isInstant }) => (isInstant ? `make_timestamptz(epoch_ns(${own}) // 1000)` : own));
  return `CREATE OR REPLACE MACRO "${name}"(${typed.join()}) AS system.main."${name}"(${cut.join()}),
    (${all}) AS system.main."${name}"(${all})`;
}
