// XML as a table: a row for each element of one kind.
import { setImmediate } from 'node:timers/promises';
import { quote, ToolError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { reserveMemory } from '../../core/memory.ts';
import { bounded, type ByteSource, whileUsed } from '../bytes/source.ts';
import { recordParts, type ShapedCopy } from '../json/columns.ts';
import { totalsFor } from '../json/record-totals.ts';
import { RecordWriter } from '../json/record-writer.ts';
import type { TableContext } from '../rows/context.ts';
import type { Input, TableReader } from '../rows/reader.ts';
import { copyElements, type XmlOutline, outlineOf } from './elements.ts';

const MAX_XML_SIZE = 64 * MB;
/** The text, and one row that may be all of it. */
const MEMORY_PER_BYTE = 4;
/** Each costs a reload. */
const MAX_READINGS = 5;

interface XmlCopy extends ShapedCopy {
  /** The paths of the elements that could be the rows. The first was read. */
  paths?: string[];
  memberPrefix?: string;
}

function descendants({ children }: XmlOutline): XmlOutline[] {
  return [...children.values()].flatMap((child) => [child, ...descendants(child)]);
}

const hasFields = ({ hasAttributes, children }: XmlOutline): boolean => hasAttributes || children.size > 0;

/** The outermost elements that repeat. Plain values that repeat beside other content are a field, such as tags. */
function repeatedIn({ children }: XmlOutline, isAlone: boolean): XmlOutline[] {
  const isOnly = isAlone && children.size === 1;
  return [...children.values()].flatMap((child) =>
    child.isRepeated && (isOnly || hasFields(child)) ? [child] : repeatedIn(child, isOnly),
  );
}

/** The elements that could be the rows, the likeliest first. */
function rowCandidates(document: XmlOutline): XmlOutline[] {
  // Elements that only wrap one other are no rows.
  let content = document;
  while (content.children.size === 1 && !content.isRepeated) {
    const [child] = content.children.values();
    if (!hasFields(child!) && !child!.isRepeated) break;
    content = child!;
  }
  if (content === document) return [];
  if (content.isRepeated) return [content];
  return [...repeatedIn(content, false).sort((a, b) => b.count - a.count), content];
}

/** A name or the end of a path, with or without the prefixes of namespaces. */
function elementsNamed(document: XmlOutline, member: string): XmlOutline[] {
  const ending = member.startsWith('/') && !member.startsWith('//') ? member : `/${member.replace(/^\.?\/+/, '')}`;
  const matches = (path: string): boolean => (member === ending ? path === ending : path.endsWith(ending));
  return descendants(document).filter(({ path }) => matches(path) || matches(path.replace(/[^/]*:/g, '')));
}

async function copyXml(input: Input, ctx: TableContext, source: ByteSource): Promise<XmlCopy> {
  const pieces = bounded(source, MAX_XML_SIZE, 'XML as a table', input.text);
  await reserveMemory(source, MEMORY_PER_BYTE * (source.size ?? MAX_XML_SIZE));
  const { member } = ctx.options;
  const writer = new RecordWriter(ctx, input);
  writer.totals = totalsFor(ctx, writer.placeOf);
  async function pause(): Promise<void> {
    await writer.drain();
    await setImmediate();
    source.signal.throwIfAborted();
  }
  const text = { label: input.label, pieces: await Array.fromAsync(pieces), pause };
  const document = await outlineOf(text);
  const candidates = member === undefined ? rowCandidates(document) : elementsNamed(document, member);
  const rows = member === undefined ? candidates.slice(0, 1) : candidates;
  await copyElements(text, document, new Set(rows), (json) => writer.addRecord(json));
  return {
    rows: await writer.finish(),
    shape: writer.packedShape(),
    paths: candidates.map(({ path }) => path),
    memberPrefix: input.memberPrefix,
  };
}

/** Where files would be read at different elements, no reading without `member` is one table. */
function checkCandidates({ doubts, options: { member } }: TableContext, copies: XmlCopy[]): void {
  const paths = [...new Set(copies.flatMap((copy) => copy.paths ?? []))];
  if (member !== undefined) {
    if (paths.length > 0) return;
    const message = `The XML has no element ${quote(member)}.`;
    throw new ToolError('InvalidArgument', message, 'Leave member out, or correct it.');
  }
  if (new Set(copies.flatMap((copy) => copy.paths?.[0] ?? [])).size > 1) {
    const hint = `Pass member as one of: ${paths.slice(0, 20).map(quote).join(', ')}.`;
    throw new ToolError('InvalidArgument', 'The XML files do not show the same element to be their rows.', hint);
  }
  const [first, second, ...others] = paths
    .slice(0, MAX_READINGS)
    .map((path) => ({ meaning: `A row for each ${path}`, arguments: { member: copies[0]!.memberPrefix + path } }));
  const message = 'Several elements could be the rows.';
  if (first && second) doubts.push({ kind: 'envelope', message, readings: [first, second, ...others] });
}

export const xml: TableReader<XmlCopy> = {
  copy: (input, ctx) => whileUsed(input.content.source, (source) => copyXml(input, ctx, source)),
  parts(copies, ctx) {
    checkCandidates(ctx, copies);
    return recordParts(copies, ctx, { name: 'xml', isUntyped: true });
  },
};
