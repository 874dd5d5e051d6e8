import { damaged } from '../bytes/failures.ts';
import type { Document, Unpacked } from '../format.ts';
import { hasText, standIn } from '../runs.ts';
import { mark, type Page, pagedDocument } from '../text/text.ts';
import { linesOf } from './drawing.ts';
import { embeddedMembers, insertedTexts, type Inserts } from './inserts.ts';
import { type Link, linked, mainPart, type PackagePart } from './package.ts';
import { allElements, child, descendants, isTrue, prefixed, type XmlElement } from './xml.ts';

const NO_TEXT = 'Some slides have no text. They may hold only pictures, which are not read.';
const SHAPES = ['sp', 'grpSp', 'graphicFrame', 'pic', 'contentPart'];

function placeholderOf(shape: XmlElement): string | undefined {
  const [placeholder] = descendants(shape, 'ph');
  return placeholder && (placeholder.attributes.type ?? '');
}

function isTitle(shape: XmlElement): boolean {
  return /^(title|ctrTitle)$/.test(placeholderOf(shape) ?? '');
}

function isOff(attribute: string | undefined): boolean {
  return attribute === '0' || attribute === 'false';
}

function shapeLines(shape: XmlElement, inserts: Inserts): string[] {
  const { descr, title, hidden } = descendants(shape, 'cNvPr')[0]?.attributes ?? {};
  const marked = (lines: string[]): string[] => (isTrue(hidden) ? lines.map((line) => `[hidden: ${line}]`) : lines);
  if (shape.name === 'grpSp')
    return marked(descendants(shape, ...SHAPES).flatMap((inner) => shapeLines(inner, inserts)));
  const insertsOf = (...names: string[]): string[] =>
    descendants(shape, ...names).flatMap((inner) => inserts.get(prefixed(inner, 'id') ?? prefixed(inner, 'dm')) ?? []);
  const lines = [...linesOf(shape), ...insertsOf('chart', 'relIds', 'oleObj')];
  if (lines.length === 0 && shape.name !== 'sp') {
    const isMedia = descendants(shape, 'videoFile', 'audioFile').length > 0;
    lines.push(standIn(isMedia ? 'Video or sound' : shape.name === 'pic' ? 'Picture' : 'Drawing', descr || title));
  }
  for (const address of new Set(insertsOf('hlinkClick')))
    if (!lines.join().includes(address)) lines.push(`<${address}>`);
  return marked(lines);
}

async function linkedElements(links: Link[], type: string, name: string): Promise<XmlElement[]> {
  return (await Array.fromAsync(linked(links, type), (part) => allElements(part.open(), name))).flat();
}

/** The fixed text of a slide's layout and master, such as "Confidential". Their placeholders only hold prompts. */
async function backgroundLines(links: Link[], type: string, cache: Map<string, string[]>): Promise<string[]> {
  const [part] = linked(links, type);
  if (!part) return [];
  if (!cache.has(part.path)) {
    const [root] = await allElements(part.open(), 'sldLayout', 'sldMaster');
    const shapes = (root ? descendants(root, 'sp') : []).filter((shape) => placeholderOf(shape) === undefined);
    const showsMaster = type === 'slideLayout' && !isOff(root?.attributes.showMasterSp);
    const inherited = showsMaster ? await backgroundLines(await part.links(), 'slideMaster', cache) : [];
    cache.set(part.path, [...shapes.flatMap(linesOf), ...inherited]);
  }
  return cache.get(part.path)!;
}

function titled(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${title}: ${lines.join('\n')}`] : [];
}

async function readSlide(part: PackagePart, number: number, backgrounds: Map<string, string[]>): Promise<Page> {
  const [slide] = await allElements(part.open(), 'sld');
  const links = await part.links();
  const inserts = await insertedTexts(links);
  const shapes = (slide ? descendants(slide, ...SHAPES) : []).toSorted(
    (a, b) => Number(isTitle(b)) - Number(isTitle(a)),
  );
  const lines = shapes.flatMap((shape) => shapeLines(shape, inserts));

  const noteShapes = await linkedElements(links, 'notesSlide', 'sp');
  const notes = noteShapes.filter((shape) => /^(body)?$/.test(placeholderOf(shape) ?? '')).flatMap(linesOf);
  const comments = await linkedElements(links, 'comments', 'cm');
  const showsLayout = !isOff(slide?.attributes.showMasterSp);
  const body = [
    ...lines,
    ...titled('Background', showsLayout ? await backgroundLines(links, 'slideLayout', backgrounds) : []),
    ...titled('Notes', notes),
    ...comments.map((comment) => standIn('Comment', child(comment, 'text')?.text ?? linesOf(comment).join(' / '))),
  ];
  const title = `Slide ${number}${isOff(slide?.attributes.show) ? ' (hidden)' : ''}`;
  return {
    text: mark(title) + body.map((line) => `${line}\n`).join(''),
    note: lines.some(hasText) ? undefined : NO_TEXT,
  };
}

/** Slides come in the order of the show, which the names of their parts do not keep. */
export async function open(file: Unpacked): Promise<Document> {
  const main = await mainPart(file);
  const links = new Map((await main.links()).map((link) => [link.id, link]));
  const source = main.open();
  // Sections have lists of the same name, further on.
  const slides = (await allElements(source, 'sldId')).flatMap((slide) => prefixed(slide, 'id') ?? []);
  const backgrounds = new Map<string, string[]>();

  function slidePart(number: number): PackagePart {
    const link = links.get(slides[number - 1]!);
    if (!link) throw damaged(source, `slide ${number} is missing`);
    return link.target();
  }

  const document = pagedDocument(slides.length, async function* ({ first, last }) {
    for (let number = first; number <= last; number++) yield await readSlide(slidePart(number), number, backgrounds);
  });
  // Only the slides' links tell an embedded file from the data of a chart, and most presentations have neither.
  const names = await Array.fromAsync(file.zip!.members(), ({ name }) => name);
  if (!names.some((name) => name.includes('/embeddings/'))) return document;
  const slideLinks = await Array.fromAsync(slides, (_, index) => slidePart(index + 1).links());
  return { ...document, ...embeddedMembers(slideLinks.flat()) };
}
