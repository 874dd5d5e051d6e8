// A result as an Excel workbook. DuckDB writes the XML of the rows. Text is always an inline string, never a formula.
import { TextReader, ZipWriter } from '@zip.js/zip.js/lib/zip-core-native.js';
import { quote, ToolError } from '../../core/errors.ts';
import { formatSize, GB, MB } from '../../core/limits.ts';
import { lettersOf } from '../../formats/sheets/ranges.ts';
import type { ResultColumn } from '../../sql/protocol.ts';
import { AS_LINES, type Session } from '../../sql/session.ts';
import { identifier, literal, NESTED_TYPE } from '../../sql/sql.ts';

/** Excel's own limits. The header takes one of its 1,048,576 rows. */
const MAX_SHEET_ROWS = 1_048_575;
const MAX_CELL_LENGTH = 32_767;
const MAX_DIGITS = 15;
/** The finished file is held in memory. */
const MAX_WORKBOOK_SIZE = 100 * MB;
const MAX_COLUMN_WIDTH = 60;

const SPREADSHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATION = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const PART_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

/** How a type is stored as a number, if every value of the column passes `fits`. Otherwise the column is text. */
interface NumberCell {
  types: RegExp;
  format(type: string): string;
  value(column: string): string;
  fits(column: string): string;
}

const digitsOf = (column: string): string => `length(trim(regexp_replace(${column}::VARCHAR, '[-.]', '', 'g'), '0'))`;
const daysOf = (microseconds: string): string => `(${microseconds}) / 86400e6`;
/** Excel counts from the last days of 1899, takes 1900 for a leap year, and keeps milliseconds. */
const moment = (cast = '::TIMESTAMP'): Pick<NumberCell, 'value' | 'fits'> => ({
  value: (column) => `25569 + ${daysOf(`epoch_us(${column}${cast})`)}`,
  fits: (column) =>
    `${column}${cast} BETWEEN '1900-03-01' AND '9999-12-31' AND NOT regexp_matches(${column}::VARCHAR, '\\.\\d{4}')`,
});

const NUMBER_CELLS: NumberCell[] = [
  {
    types: /^U?(\w*INT|INTEGER)$/,
    format: () => '0',
    value: String,
    fits: (column) => `abs(${column}::DOUBLE) < 1e${MAX_DIGITS}`,
  },
  {
    types: /^DECIMAL\([\d, ]+\)$/,
    format: (type) => `0.${'0'.repeat(Math.min(MAX_DIGITS, Number(/\d+(?=\))/.exec(type))))}`.replace(/\.$/, ''),
    value: (column) => `${column}::VARCHAR::DOUBLE`,
    fits: (column) => `${digitsOf(column)} <= ${MAX_DIGITS}`,
  },
  { types: /^(FLOAT|DOUBLE)$/, format: () => 'General', value: String, fits: (column) => `isfinite(${column})` },
  { types: /^DATE$/, format: () => 'yyyy-mm-dd', ...moment() },
  // DuckDB has no direct cast from this type to a local time.
  { types: /^TIMESTAMPTZ_NS$/, format: () => 'yyyy-mm-dd hh:mm:ss', ...moment('::TIMESTAMPTZ::TIMESTAMP') },
  { types: /^TIMESTAMP[\w ]*$/, format: () => 'yyyy-mm-dd hh:mm:ss', ...moment() },
  {
    types: /^TIME$/,
    format: () => 'hh:mm:ss',
    value: (column) => daysOf(`epoch_us(${column})`),
    fits: (column) => `epoch_us(${column}) % 1000 = 0`,
  },
  {
    types: /^INTERVAL$/,
    format: () => '[h]:mm:ss',
    value: (column) => daysOf(`epoch_us(${column})`),
    fits: (column) =>
      `epoch_us(${column}) >= 0 AND epoch_us(${column}) % 1000 = 0 AND year(${column}) = 0 AND month(${column}) = 0`,
  },
];

/** XML cannot hold most control characters. Excel writes them as `_x0001_`, and escapes text that looks like that. */
function stringSql(text: string): string {
  const marked = `regexp_replace(${text}, '_(x[0-9A-Fa-f]{4}_)', '_x005F_\\1', 'g')`;
  const escaped = `replace(replace(replace(replace(${marked}, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), chr(10), '&#10;')`;
  const control = literal(String.raw`[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]`);
  const spelled = `array_to_string([if(regexp_matches(c, ${control}), printf('_x%04X_', unicode(c)), c) FOR c IN string_split(${escaped}, '')], '')`;
  return `' t="inlineStr"><is><t xml:space="preserve">' || if(regexp_matches(${text}, ${control}), ${spelled}, ${escaped}) || '</t></is></c>'`;
}

function stylesXml(formats: string[]): string {
  const codes = formats.map((code, index) => `<numFmt numFmtId="${164 + index}" formatCode="${code}"/>`);
  const styles = formats.map((_, index) => `<xf numFmtId="${164 + index}" applyNumberFormat="1"/>`);
  const font = '<sz val="11"/><name val="Calibri"/>';
  return `<styleSheet ${SPREADSHEET}><numFmts>${codes.join('')}</numFmts><fonts><font>${font}</font><font><b/>${font}</font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
<cellXfs><xf/><xf numFmtId="49" fontId="1" applyFont="1" applyNumberFormat="1"/>${styles.join('')}</cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;
}

function relationsXml(targets: Record<string, string>): string {
  const all = Object.entries(targets).map(
    ([type, target]) => `<Relationship Id="${type}" Type="${RELATION}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${all.join('')}</Relationships>`;
}

const FIXED_PARTS = {
  '[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/xl/workbook.xml" ContentType="${PART_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="${PART_TYPE}.styles+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${PART_TYPE}.worksheet+xml"/></Types>`,
  '_rels/.rels': relationsXml({ officeDocument: 'xl/workbook.xml' }),
  'xl/_rels/workbook.xml.rels': relationsXml({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
  'xl/workbook.xml': `<workbook ${SPREADSHEET} xmlns:r="${RELATION}"><sheets><sheet name="Result" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
};

function tooLarge(what: string): ToolError {
  return new ToolError(
    'EntityTooLarge',
    `The result does not fit a workbook: ${what}.`,
    'Aggregate it, or save it as .csv or .parquet.',
  );
}

async function zipped(styles: string, sheet: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  function write(chunk: Uint8Array): void {
    size += chunk.length;
    if (size > limit) throw tooLarge(`it takes more than ${formatSize(limit)}`);
    chunks.push(chunk);
  }
  const zip = new ZipWriter(new WritableStream({ write }), { useWebWorkers: false, zip64: false });
  for (const [name, xml] of Object.entries({ ...FIXED_PARTS, 'xl/styles.xml': styles }))
    await zip.add(name, new TextReader(xml));
  await zip.add('xl/worksheets/sheet1.xml', ReadableStream.from(sheet));
  await zip.close();
  return Buffer.concat(chunks);
}

/** @param source A table or a query in parentheses, with these columns. `headers` are their names in the sheet. */
export async function workbookOf(
  session: Session,
  { source, columns, headers }: { source: string; columns: ResultColumn[]; headers: string[] },
  limit: number,
): Promise<{ body: Buffer; rowCount: number }> {
  await session.query(`CREATE OR REPLACE TABLE "/sheet" AS FROM ${source} LIMIT ${MAX_SHEET_ROWS + 1}`);
  const kinds = columns.map(({ type }) => NUMBER_CELLS.find(({ types }) => types.test(type)));
  const measures = columns.map(({ name }, index) => {
    const fits = kinds[index]?.fits(identifier(name)) ?? 'false';
    return `[coalesce(max(length(${identifier(name)}::VARCHAR)), 0), coalesce(bool_and(${fits}), true)::INT]`;
  });
  const [first] = await session.rows<[number, ...[length: number, fits: number][]]>(
    `SELECT count(*), ${measures.join()} FROM "/sheet"`,
  );
  const [rowCount, ...measured] = first!;
  if (rowCount > MAX_SHEET_ROWS) throw tooLarge(`it has more than ${MAX_SHEET_ROWS} rows`);
  const long = measured.findIndex(([length]) => length > MAX_CELL_LENGTH);
  if (long >= 0) throw tooLarge(`a cell of ${quote(headers[long]!)} has more than ${MAX_CELL_LENGTH} characters`);

  const numbers = kinds.map((kind, index) => (measured[index]![1] ? kind : undefined));
  const formats = columns.map(
    ({ type }, index) => numbers[index]?.format(type) ?? (type === 'BOOLEAN' ? 'General' : '@'),
  );
  const styles = [...new Set(formats)];
  const cells = columns.map(({ name, type }, index) => {
    const column = identifier(name);
    const text = NESTED_TYPE.test(type) ? `to_json(${column})::VARCHAR` : `${column}::VARCHAR`;
    const number = type === 'BOOLEAN' ? `${column}::INT` : numbers[index]?.value(column);
    const rest = number ? `'${type === 'BOOLEAN' ? ' t="b"' : ''}><v>' || (${number}) || '</v></c>'` : stringSql(text);
    return `'<c r="${lettersOf(index)}' || "/row" || '" s="${2 + styles.indexOf(formats[index]!)}"' || ${rest}`;
  });
  const rows = `SELECT concat('<row r="', "/row", '">', ${cells.join()}, '</row>') FROM (SELECT *, row_number() OVER () + 1 AS "/row" FROM "/sheet")`;
  const saved = await session.copyTo(rows, AS_LINES, 2 * GB);
  const names = headers.map((name, index) => `'<c r="${lettersOf(index)}1" s="1"' || ${stringSql(literal(name))}`);
  const header = await session.value<string>(`SELECT concat(${names.join()})`);

  const widths = measured.map(([length], index) => {
    const width = Math.min(MAX_COLUMN_WIDTH, Math.max(length, headers[index]!.length + 2) + 2);
    return `<col min="${index + 1}" max="${index + 1}" width="${width}" customWidth="1"/>`;
  });
  async function* sheet(): AsyncGenerator<Buffer> {
    const frozen =
      '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>';
    yield Buffer.from(
      `<worksheet ${SPREADSHEET}><sheetViews>${frozen}</sheetViews><cols>${widths.join('')}</cols><sheetData><row r="1">${header}</row>`,
    );
    yield* saved.read();
    yield Buffer.from('</sheetData></worksheet>');
  }
  return { body: await zipped(stylesXml(styles), sheet(), Math.min(limit, MAX_WORKBOOK_SIZE)), rowCount };
}
