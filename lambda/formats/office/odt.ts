// An OpenDocument text: a zip file with the body in content.xml, and headers and named styles in styles.xml.
import { reserveMemory } from '../../core/memory.ts';
import type { Document, Unpacked } from '../format.ts';
import { hasText, NO_TEXT, standIn, TRACKED } from '../runs.ts';
import { section, textDocument } from '../text/text.ts';
import { blocksText, blockText, ODT_BLOCKS, type OdtState, STYLE_ELEMENTS, styleKey } from './odt-text.ts';
import { MAX_TEXT_PART_SIZE, openDocumentParts } from './package.ts';
import { allElements, descendants, elementsOf, prefixed, type XmlElement } from './xml.ts';

/** The text in memory, for each byte of the body's XML. */
const MEMORY_PER_BYTE = 3;

/** A chart holds a table of its data, and a formula its source. */
function objectText(root: XmlElement, odt: OdtState): string {
  if (root.name === 'math') return standIn('Formula', descendants(root, 'annotation')[0]?.text);
  return `\n${standIn(descendants(root, 'chart').length > 0 ? 'Chart' : 'Embedded file')}\n${blocksText(root, odt)}\n`;
}

function addControls(form: XmlElement, odt: OdtState): void {
  for (const control of form.children) {
    odt.controls.set(prefixed(control, 'id'), control);
    if (control.name === 'form') addControls(control, odt);
  }
}

export async function open(file: Unpacked): Promise<Document> {
  const { paths, listed, partAt } = await openDocumentParts(file);
  const styles = [...paths, ...listed].includes('styles.xml') ? partAt('styles.xml').open() : undefined;
  const content = partAt('content.xml').open(MAX_TEXT_PART_SIZE);
  await reserveMemory(file.source, content.size! * MEMORY_PER_BYTE);

  const odt: OdtState = {
    styles: new Map(),
    controls: new Map(),
    objects: new Map(),
    outline: [],
    counts: new Map(),
    notes: [],
    comments: [],
  };
  const margins = new Set<string>();
  for (const element of await allElements(styles, ...STYLE_ELEMENTS, 'master-page')) {
    if (element.name !== 'master-page') odt.styles.set(styleKey(element), element);
    else for (const margin of element.children) margins.add(blocksText(margin, odt).replace(/.$/, '$&\n'));
  }
  for (const name of paths.filter((path) => path.endsWith('/content.xml'))) {
    const [root] = await allElements(partAt(name).open(), 'math', 'body');
    if (root) odt.objects.set(name.slice(0, name.lastIndexOf('/')), objectText(root, odt));
  }

  let body = '';
  let hasTrackedChanges = false;
  for await (const elements of elementsOf(content, ...STYLE_ELEMENTS, 'forms', 'tracked-changes', ...ODT_BLOCKS)) {
    for (const element of elements) {
      if (STYLE_ELEMENTS.includes(element.name)) odt.styles.set(styleKey(element), element);
      else if (element.name === 'forms') addControls(element, odt);
      // Deleted text is kept in this element, and not where it stood.
      else if (element.name === 'tracked-changes') hasTrackedChanges = element.children.length > 0;
      else body += blockText(element, odt).trimEnd().replace(/.$/, '$&\n');
    }
  }
  const end = section('Notes', odt.notes) + section('Comments', odt.comments) + section('Headers and footers', margins);
  return {
    ...textDocument(body + end, hasText(body) ? undefined : NO_TEXT),
    note: hasTrackedChanges ? TRACKED : undefined,
  };
}
