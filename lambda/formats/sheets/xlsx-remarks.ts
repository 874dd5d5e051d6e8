// What an xlsx sheet holds beside its cells (ECMA-376, 18.3). Each is shown, or marked as left out.
import { type Link, linked, type PackagePart } from '../office/package.ts';
import { allElements, child, descendants, isTrue, prefixed, type XmlElement } from '../office/xml.ts';
import { lettersOf } from './ranges.ts';

const LEFT_OUT: Record<string, string> = {
  sparklineGroups: 'sparklines',
  scenarios: 'scenarios',
  oleObjects: 'embedded objects',
  controls: 'form controls',
};

/** The elements of a sheet that `remarksOn` reads. Objects and controls have `row`s of their own, which hold no cells. */
export const ASIDES = ['col', 'hyperlink', 'headerFooter', 'dataValidation', ...Object.keys(LEFT_OUT)];

/** The paragraphs of a drawing's text. */
function drawnText(element: XmlElement): string {
  const textOf = (paragraph: XmlElement): string =>
    descendants(paragraph, 't', 'br')
      .map(({ name, text }) => (name === 'br' ? ' ' : text))
      .join('');
  return descendants(element, 'p').map(textOf).join(' ').trim();
}

function asideOf(element: XmlElement, links: Map<string, Link>): string[] {
  const { name, attributes } = element;
  switch (name) {
    case 'col': {
      const letters = new Set([attributes.min, attributes.max].map((number) => lettersOf(Number(number) - 1)));
      return isTrue(attributes.hidden) ? [`hidden columns: ${[...letters].join('-')}`] : [];
    }
    case 'hyperlink': {
      const address = links.get(prefixed(element, 'id') ?? '')?.address;
      return [`link on ${attributes.ref}: ${[address, attributes.location].filter(Boolean).join('#')}`];
    }
    case 'headerFooter':
      return element.children.flatMap((line) => {
        // Codes after & choose a font or a side of the page, or stand for its number.
        const text = line.text
          .replace(/&(&|"[^"]*"|K[\da-f+-]{6}|\d+|[A-Z+-])/gi, (code) => (code === '&&' ? '&' : ' '))
          .trim();
        return text ? `page ${line.name.endsWith('Header') ? 'header' : 'footer'}: ${text.replace(/ +/g, ' ')}` : [];
      });
    case 'dataValidation':
      return attributes.prompt ? [`hint on ${attributes.sqref}: ${attributes.prompt}`] : [];
    default:
      return [`${LEFT_OUT[name]} left out`];
  }
}

async function drawingRemarks(drawing: PackagePart): Promise<string[]> {
  const links = await drawing.links();
  const remarks: string[] = [];
  for (const anchor of await allElements(drawing.open(), 'twoCellAnchor', 'oneCellAnchor', 'absoluteAnchor')) {
    const from = child(anchor, 'from');
    const at = from ? ` at ${lettersOf(Number(child(from, 'col')?.text))}${Number(child(from, 'row')?.text) + 1}` : '';
    for (const shape of descendants(anchor, 'sp', 'pic', 'graphicFrame')) {
      const [chart] = descendants(shape, 'chart');
      const chartPart = links.find(({ id }) => id === prefixed(chart, 'id'))?.target();
      const titles = (await allElements(chartPart?.open(), 'title')).map(drawnText);
      const words = [drawnText(shape), ...titles, descendants(shape, 'cNvPr')[0]?.attributes.descr]
        .filter(Boolean)
        .join('; ');
      const kind = shape.name === 'pic' ? 'picture' : chart ? 'chart' : 'diagram';
      if (shape.name !== 'sp') remarks.push(`${kind}${at} left out${words && `: ${words}`}`);
      else if (words) remarks.push(`text box${at}: ${words}`);
    }
  }
  return remarks;
}

/** @param stringOf Gives the text of formatted runs. */
export async function remarksOn(
  sheet: PackagePart,
  asides: XmlElement[],
  stringOf: (runs?: XmlElement) => string,
): Promise<string[]> {
  const links = await sheet.links();
  const remarks: string[] = [];
  const threads = await allElements(linked(links, 'threadedComment')[0]?.open(), 'threadedComment');
  const threaded = new Set(threads.map(({ attributes }) => attributes.ref));
  // Excel writes each thread again as a plain comment, for its older versions.
  const notes = await allElements(linked(links, 'comments')[0]?.open(), 'comment');
  for (const note of notes.filter(({ attributes }) => !threaded.has(attributes.ref)))
    remarks.push(`comment on ${note.attributes.ref}: ${stringOf(child(note, 'text'))}`);
  for (const entry of threads) remarks.push(`comment on ${entry.attributes.ref}: ${child(entry, 'text')?.text ?? ''}`);
  const drawn = await Promise.all(linked(links, 'drawing').map(drawingRemarks));
  const linksById = new Map(links.map((link) => [link.id, link]));
  return [...remarks, ...drawn.flat(), ...asides.flatMap((element) => asideOf(element, linksById))];
}
