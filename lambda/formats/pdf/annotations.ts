// What lies on top of a page and is no part of its text: form fields, comments, stamps and attached files.
import type { Attachment } from '../members.ts';
import { tickBox } from '../runs.ts';
import type { Glyph } from './glyphs.ts';
import {
  type Box,
  boxAround,
  bytesAt,
  bytesOf,
  call,
  copyIn,
  filledBy,
  floats,
  type OpenPdf,
  OUT,
  outBox,
  stringOf,
} from './pdfium.ts';

const SUBTYPES = { link: 2, strikeOut: 12, popup: 16, file: 17, widget: 20 };
/** Annotations that say something by their looks alone. */
const DRAWN_SUBTYPES: Record<number, string> = { 13: 'Stamp', 15: 'Handwriting', 28: 'Marked for redaction' };
const FIELD_TYPES = { button: 1, checkBox: 2, radio: 3, comboBox: 4, listBox: 5, signature: 7 };
const HIDDEN_FLAG = 2;
const FIELD_FONT_SIZE = 10;

const CONTENTS_KEY = copyIn(Buffer.from('Contents\0'));
const VALUE_KEY = copyIn(Buffer.from('V\0'));
const NAME_KEY = copyIn(Buffer.from('T\0'));

interface Annotations {
  /** The values of form fields, which are read where they stand. */
  fields: Glyph[];
  remarks: string[];
  struckAreas: Box[];
}

function chosenOptions(form: number, widget: number): string[] {
  return Array.from({ length: call('FPDFAnnot_GetOptionCount', form, widget) }, (_, index) => index)
    .filter((index) => call('FPDFAnnot_IsOptionSelected', form, widget, index))
    .map((index) => stringOf('FPDFAnnot_GetOptionLabel', form, widget, index));
}

function fieldValue(form: number, widget: number): string {
  const type = call('FPDFAnnot_GetFormFieldType', form, widget);
  if (type === FIELD_TYPES.button) return '';
  if (type === FIELD_TYPES.signature) return call('FPDFAnnot_HasKey', widget, VALUE_KEY) ? 'signed' : 'not signed';
  if (type === FIELD_TYPES.checkBox || type === FIELD_TYPES.radio) {
    const tick = tickBox(call('FPDFAnnot_IsChecked', form, widget) === 1);
    return type === FIELD_TYPES.radio ? `${tick} ${stringOf('FPDFAnnot_GetFormFieldExportValue', form, widget)}` : tick;
  }
  const isChoice = type === FIELD_TYPES.comboBox || type === FIELD_TYPES.listBox;
  return (
    (isChoice && chosenOptions(form, widget).join(', ')) ||
    stringOf('FPDFAnnot_GetFormFieldValue', form, widget) ||
    // A file that was merged from others can keep its widgets and lose its form.
    stringOf('FPDFAnnot_GetStringValue', widget, VALUE_KEY)
  );
}

function fieldOf(form: number, widget: number): Glyph[] {
  const value = fieldValue(form, widget).replace(/\s+/g, ' ').trim();
  if (value === '') return [];
  const name =
    stringOf('FPDFAnnot_GetFormFieldName', form, widget) || stringOf('FPDFAnnot_GetStringValue', widget, NAME_KEY);
  const isHidden = call('FPDFAnnot_GetFlags', widget) & HIDDEN_FLAG;
  call('FPDFAnnot_GetRect', widget, OUT);
  const box = outBox();
  const size = FIELD_FONT_SIZE;
  // One line stands in the middle of its field, and several start at the top.
  const y = Math.max((box.bottom + box.top) / 2 - size / 3, box.top - 1.5 * size);
  const text = `[${name}${isHidden ? ' (hidden)' : ''}: ${value}]`;
  return [{ text, box, x: box.left, y, size, angle: 0, object: 0, after: 'space' }];
}

function markedAreas(annotation: number): Box[] {
  return Array.from({ length: call('FPDFAnnot_CountAttachmentPoints', annotation) }, (_, index) => {
    call('FPDFAnnot_GetAttachmentPoints', annotation, index, OUT);
    const corners = floats(8);
    const along = (axis: number): number[] => corners.filter((_, at) => at % 2 === axis);
    return boxAround(along(0), along(1));
  });
}

/** None for a link within the document. */
function linkOf(pdf: number, annotation: number): string[] {
  const action = call('FPDFLink_GetAction', call('FPDFAnnot_GetLink', annotation));
  const address = String(bytesOf('FPDFAction_GetURIPath', pdf, action)).slice(0, -1);
  return address ? [`<${address}>`] : [];
}

function remarkOf(pdf: number, annotation: number, subtype: number): string[] {
  if (subtype === SUBTYPES.link) return linkOf(pdf, annotation);
  if (subtype === SUBTYPES.popup) return [];
  const contents = stringOf('FPDFAnnot_GetStringValue', annotation, CONTENTS_KEY).replace(/\r\n?/g, '\n');
  if (subtype === SUBTYPES.file) {
    const name = stringOf('FPDFAttachment_GetName', call('FPDFAnnot_GetFileAttachment', annotation));
    return [`[Attached file, not read: ${`${name} ${contents}`.trim()}]`];
  }
  const kind = DRAWN_SUBTYPES[subtype];
  if (contents) return [`[${kind ?? 'Comment'}: ${contents}]`];
  return kind ? [`[${kind}]`] : [];
}

export function annotationsOf({ pdf, form }: OpenPdf, page: number): Annotations {
  const found: Annotations = { fields: [], remarks: [], struckAreas: [] };
  const count = call('FPDFPage_GetAnnotCount', page);
  for (let index = 0; index < count; index++) {
    const annotation = call('FPDFPage_GetAnnot', page, index);
    const subtype = call('FPDFAnnot_GetSubtype', annotation);
    if (subtype === SUBTYPES.widget) found.fields.push(...fieldOf(form, annotation));
    else found.remarks.push(...remarkOf(pdf, annotation, subtype));
    if (subtype === SUBTYPES.strikeOut) found.struckAreas.push(...markedAreas(annotation));
    call('FPDFPage_CloseAnnot', annotation);
  }
  return found;
}

/** The files that the document as a whole carries, such as the XML of an electronic invoice. */
export function embeddedFiles(pdf: number): Attachment[] {
  return Array.from({ length: call('FPDFDoc_GetAttachmentCount', pdf) }, (_, index) => {
    const file = call('FPDFDoc_GetAttachment', pdf, index);
    const length = call('FPDFAttachment_GetFile', file, 0, 0, OUT) ? bytesAt(OUT, 4).readUInt32LE() : 0;
    return {
      name: stringOf('FPDFAttachment_GetName', file) || `attachment-${index + 1}`,
      bytes: filledBy(length, (pointer) => call('FPDFAttachment_GetFile', file, pointer, length, OUT)),
    };
  });
}
