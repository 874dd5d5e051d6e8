import { setImmediate } from 'node:timers/promises';
import { Parser } from 'htmlparser2';
import { KB, MB } from '../../core/limits.ts';
import { asDamage, damaged, tooLarge } from '../bytes/failures.ts';
import type { ByteSource } from '../bytes/source.ts';
import { bomOf } from '../text/unicode.ts';

const MAX_XML_DEPTH = 200;
/** The XML of one paragraph, row or slide, which is held as a tree. */
const MAX_ELEMENT_SIZE = 16 * MB;
const STEP = 64 * KB;

export interface XmlElement {
  /** Without its namespace prefix. */
  name: string;
  attributes: Record<string, string>;
  children: XmlElement[];
  /** The text directly inside. */
  text: string;
  /** How much of its parent's `text` comes before it. */
  offset: number;
}

export function child(element: XmlElement | undefined, name: string): XmlElement | undefined {
  return element?.children.find((candidate) => candidate.name === name);
}

/** The outermost elements with one of the names, in document order. Nothing inside a `Fallback` is found twice. */
export function descendants(element: XmlElement, ...names: string[]): XmlElement[] {
  return element.children.flatMap((inner) => {
    if (names.includes(inner.name)) return [inner];
    return inner.name === 'Fallback' ? [] : descendants(inner, ...names);
  });
}

/** An attribute that has a namespace prefix, whichever that is. */
export function prefixed(element: XmlElement | undefined, name: string): string | undefined {
  return Object.entries(element?.attributes ?? {}).find(([key]) => key.endsWith(`:${name}`))?.[1];
}

export function isTrue(attribute: string | undefined): boolean {
  return attribute === '1' || attribute === 'true';
}

/** Office allows UTF-8, and UTF-16 with its byte order mark. */
export async function* strings(part: ByteSource): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of part.stream()) {
      decoder ??= new TextDecoder(bomOf(chunk)?.encoding, { fatal: true });
      for (let at = 0; at < chunk.length; at += STEP) {
        yield decoder.decode(chunk.subarray(at, at + STEP), { stream: true });
      }
    }
  } catch (error) {
    throw asDamage(part, 'XML', error);
  }
}

/**
 * Streams the outermost elements with one of the names, in batches. The work is linear and pauses after each batch,
 * so a part of any size takes little memory and stops at the deadline.
 */
export async function* elementsOf(part: ByteSource, ...names: string[]): AsyncGenerator<XmlElement[]> {
  const open: XmlElement[] = [];
  let finished: XmlElement[] = [];
  let depth = 0;
  let pendingSize = 0;
  let hasRoot = false;

  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (++depth > MAX_XML_DEPTH) throw damaged(part, `its XML is nested more than ${MAX_XML_DEPTH} deep`);
        hasRoot = true;
        const name = tag.slice(tag.indexOf(':') + 1);
        if (open.length === 0 && !names.includes(name)) return;
        const element: XmlElement = { name, attributes, children: [], text: '', offset: open.at(-1)?.text.length ?? 0 };
        open.at(-1)?.children.push(element);
        open.push(element);
      },
      ontext(text) {
        if (open.length > 0) open.at(-1)!.text += text;
      },
      onclosetag() {
        depth--;
        const element = open.pop();
        if (open.length > 0) return;
        pendingSize = 0;
        if (element) finished.push(element);
      },
    },
    { xmlMode: true },
  );

  for await (const text of strings(part)) {
    pendingSize += text.length;
    if (pendingSize > MAX_ELEMENT_SIZE) throw tooLarge(part, MAX_ELEMENT_SIZE, 'one paragraph, row or slide');
    parser.write(text);
    if (finished.length > 0) yield finished;
    finished = [];
    await setImmediate();
    part.signal.throwIfAborted();
  }
  if (depth > 0 || !hasRoot) throw damaged(part, 'its XML is not complete');
}

export async function allElements(part: ByteSource | undefined, ...names: string[]): Promise<XmlElement[]> {
  return part ? (await Array.fromAsync(elementsOf(part, ...names))).flat() : [];
}
