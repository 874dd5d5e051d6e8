// Which chart a result makes. The first column is the x axis. The other numeric columns are series, or one text column
// splits the one numeric column into series. What would not be true to every row is refused.
import { quote, ToolError } from '../../../core/errors.ts';
import type { ResultColumn, ResultSet } from '../../../sql/protocol.ts';
import { INSTANT_TYPE } from '../../../sql/sql.ts';
import type { Chart, ChartKind, Point } from './spec.ts';

export const MAX_POINTS = 5000;
/** More colours cannot be told apart, and more bars cannot be labelled. */
const MAX_SERIES = 8;
const MAX_CATEGORIES = 60;
const MAX_BARS = 160;

const NUMBER = /^(U?\w*INT|U?INTEGER|DECIMAL\([\d, ]+\)|FLOAT|DOUBLE)$/;
const TIME = /^(DATE|TIMESTAMP[\w ]*)$/;
const NO_LABEL = '(no value)';

export interface ChartRequest {
  chart?: ChartKind | undefined;
  title?: string | undefined;
  time_zone?: string | undefined;
}

function refusal(message: string, hint: string): ToolError {
  return new ToolError('InvalidArgument', message, hint);
}

function tooMany(what: string, limit: number, hint: string): ToolError {
  return new ToolError('EntityTooLarge', `The result has more than the ${limit} ${what} that a chart can show.`, hint);
}

function labelOf(cell: unknown): string {
  return cell === null ? NO_LABEL : typeof cell === 'string' ? cell : JSON.stringify(cell);
}

function numberOf(cell: unknown, { name }: ResultColumn): number {
  const value = cell === null ? Number.NaN : Number(cell);
  if (Number.isFinite(value)) return value;
  throw refusal(`Column ${quote(name)} has ${labelOf(cell)}, which has no place on an axis.`, 'Filter such rows out.');
}

/** Turns times into the milliseconds of their clock time, as if that were UTC. */
function clockOf(column: ResultColumn, timeZone = 'UTC'): (cell: unknown) => number {
  const local = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return (cell) => {
    const text = labelOf(cell);
    const time = numberOf(
      Date.parse(/T.*\d$/.test(text) ? `${text}Z` : text) || (text.startsWith('1970') ? 0 : cell),
      column,
    );
    return text.endsWith('Z') ? Date.parse(`${local.format(time).replace(' ', 'T')}Z`) + (time % 1000) : time;
  };
}

function kindOf(x: ResultColumn, rows: unknown[][]): ChartKind {
  if (TIME.test(x.type)) return 'line';
  if (!NUMBER.test(x.type)) return 'bar';
  const isAscending = rows.every((row, index) => index === 0 || Number(row[0]) >= Number(rows[index - 1]![0]));
  return isAscending ? 'line' : 'scatter';
}

export function planChart({ columns, rows, hasMore }: ResultSet, request: ChartRequest): Chart {
  const [x, ...others] = columns as [ResultColumn, ...ResultColumn[]];
  const values = others.filter(({ type }) => NUMBER.test(type));
  const [split, ...extra] = others.filter((column) => !values.includes(column));
  if (values.length === 0 || extra.length > 0 || (split && values.length > 1)) {
    throw refusal(
      `The columns ${columns.map(({ name, type }) => `${quote(name)} (${type})`).join(', ')} make no chart.`,
      'Select the x axis first, and then numeric columns, or one text column and one numeric column.',
    );
  }
  if (hasMore || rows.length * values.length > MAX_POINTS)
    throw tooMany(
      'points',
      MAX_POINTS,
      "Aggregate with GROUP BY, over date_trunc('month', x) or round(x, -1) if need be.",
    );

  const wanted = request.chart ?? kindOf(x, rows);
  const scale =
    wanted === 'bar' ? 'category' : TIME.test(x.type) ? 'time' : NUMBER.test(x.type) ? 'number' : 'category';
  const clock = clockOf(x, request.time_zone);
  const place = (cell: unknown): Point['x'] =>
    scale === 'time' ? clock(cell) : scale === 'number' ? numberOf(cell, x) : labelOf(cell);
  const points = rows.flatMap((row) =>
    values.map((column): Point => {
      const y = row[columns.indexOf(column)];
      const series = split ? labelOf(row[columns.indexOf(split)]) : column.name;
      return { x: place(row[0]), label: labelOf(row[0]), series, y: y === null ? null : numberOf(y, column) };
    }),
  );

  const series = [...new Set(points.map((point) => point.series))];
  if (series.length > MAX_SERIES)
    throw tooMany('series', MAX_SERIES, "Keep the largest, and add up the rest as 'other' with CASE.");
  const categories = scale === 'category' ? new Set(points.map((point) => point.x)).size : 0;
  const most = 'Keep the largest with ORDER BY and LIMIT, or group more coarsely.';
  if (categories > MAX_CATEGORIES) throw tooMany('categories', MAX_CATEGORIES, most);
  if (wanted === 'bar' && categories * series.length > MAX_BARS) throw tooMany('bars', MAX_BARS, most);
  const twice = Map.groupBy(points, (point) => JSON.stringify([point.x, point.series]))
    .values()
    .find(({ length }) => length > 1);
  const kind = twice && !request.chart && scale === 'number' ? 'scatter' : wanted;
  if (twice && kind !== 'scatter') {
    const message = `Several rows have ${quote(twice[0]!.label)} as ${quote(x.name)}, and a ${kind} chart has one value for each.`;
    throw refusal(message, 'Aggregate with GROUP BY, or pass chart: "scatter".');
  }

  const zone = INSTANT_TYPE.test(x.type) && scale === 'time' ? ` (${request.time_zone ?? 'UTC'})` : '';
  const yTitle = values.map(({ name }) => name).join(', ');
  return { kind, scale, title: request.title, xTitle: x.name + zone, yTitle, seriesTitle: split?.name, series, points };
}
