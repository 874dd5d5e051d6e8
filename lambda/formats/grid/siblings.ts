// The parts of one export share a header, or the lack of one. A part that is too small to show which follows the others.
import type { TableContext } from '../rows/context.ts';
import type { TableDoubt } from '../rows/options.ts';
import { groupBy, type Part } from '../rows/part.ts';
import type { Copy } from '../rows/reader.ts';
import { type Heading, headerOrData, USUAL_NAME } from './header.ts';

interface Top {
  key: string;
  heading: Heading;
  /** The cells of the table's first row, whether header or data. */
  first: string[];
  rename(names: string[]): Promise<Part>;
}

export interface GridCopy extends Copy {
  /** Of its temporary file. */
  size?: number;
  /** Absent for an empty file, and where the caller has said what the header is. */
  top?: Top | undefined;
  /** Set when another table may follow the first. */
  nextTable?: TableDoubt | undefined;
}

/** What files of one width show together. */
interface Consensus {
  /** The header, if all that are certain are the same. */
  names: string[] | undefined;
  /** The first rows that several files have, as only a header would be. */
  repeated: Set<string>;
  /** Some have no header, and no first row is a certain header or is repeated. */
  hasNone: boolean;
}

/** Spark and Redshift write no header unless they are told to. */
const HEADERLESS_WRITER = /(^|\/)part-\d{5}\b[^/]*$|\d{4}_part_\d+[^/]*$/;

const textOf = ({ first }: Top): string => JSON.stringify(first);

function consensusOf(tops: Top[]): Consensus {
  const headers = tops.filter(({ heading }) => heading.names && !heading.isWeak);
  const groups = groupBy(tops, textOf).filter((same) => same.length > 1 && same.some(({ heading }) => heading.names));
  return {
    names: groupBy(headers, textOf).length === 1 ? headers[0]!.heading.names : undefined,
    repeated: new Set(groups.map(([top]) => textOf(top!))),
    hasNone: headers.length + groups.length === 0 && tops.some(({ heading }) => !heading.names && !heading.readings),
  };
}

async function follow(top: Top, { names, repeated, hasNone }: Consensus, ctx: TableContext): Promise<Part | undefined> {
  const { key, heading } = top;
  if (hasNone || (!heading.names && names)) {
    const naming = names ? 'named as in the other objects' : 'numbered';
    ctx.notes.add(`No header was found, so the columns are ${naming}; header_row overrides.`, key);
    return top.rename(names ?? []);
  }
  const isUnsure = heading.isWeak && heading.titleCount === 0 && !top.first.some((cell) => USUAL_NAME.test(cell));
  const mayLackHeader = isUnsure && HEADERLESS_WRITER.test(key);
  const readings = heading.readings ?? (mayLackHeader ? headerOrData(1) : undefined);
  if (readings && !(heading.isWeak && repeated.has(textOf(top)))) {
    const message = 'The first rows do not show whether there is a header, or where.';
    ctx.doubts.push({ kind: 'header', key, message, readings });
  }
  return undefined;
}

export async function reconcileHeaders(copies: GridCopy[], ctx: TableContext): Promise<Part[]> {
  const byWidth = Map.groupBy(
    copies.flatMap(({ top }) => top ?? []),
    ({ first }) => first.length,
  );
  const consensus = new Map([...byWidth].map(([width, alike]) => [width, consensusOf(alike)]));
  const parts: Part[] = [];
  for (const { top, nextTable, parts: own = [] } of copies) {
    const renamed = top && (await follow(top, consensus.get(top.first.length)!, ctx));
    parts.push(...(renamed ? [renamed] : own));
    if (!nextTable) continue;
    // A line of one file says nothing about the others.
    const all = { meaning: 'All rows as one table', arguments: { last_row: 0 } };
    ctx.doubts.push(copies.length > 1 ? { ...nextTable, readings: [nextTable.readings[0], all] } : nextTable);
  }
  return parts;
}
