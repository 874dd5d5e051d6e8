// Tables are written as many programs write them, and read back.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { flat, openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();

const needsQuotes = (text, delimiter) => /["\r\n]/.test(text) || text.includes(delimiter);
const doubled = (text) => `"${text.replaceAll('"', '""')}"`;
const escaped = (text) => `"${text.replace(/["\\]/g, '\\$&')}"`;
const minimal = (text, delimiter) => (needsQuotes(text, delimiter) ? doubled(text) : text);

/** `text` writes a string. `quoting` is the override that describes the dialect, where one does. */
const DIALECTS = {
  Excel: { delimiter: ',', text: minimal, end: '\r\n', start: '\ufeff', quoting: 'standard' },
  'German Excel': { delimiter: ';', text: minimal, end: '\r\n', point: ',', quoting: 'standard' },
  pandas: { delimiter: '\t', text: minimal, quoting: 'standard' },
  Athena: { delimiter: ',', text: doubled, other: doubled, quoting: 'standard' },
  SQLite: { delimiter: '|', text: minimal, quoting: 'standard' },
  Spark: { delimiter: ',', text: (text) => (needsQuotes(text, ',') ? escaped(text) : text) },
  MySQL: { delimiter: ',', text: (text) => `"${text.replace(/["\\\n]/g, '\\$&')}"`, none: '\\N', quoting: 'backslash' },
  Redshift: { delimiter: '|', text: (text) => text.replace(/["|\\\n]/g, '\\$&'), quoting: 'backslash' },
  Postgres: {
    delimiter: '\t',
    text: (text) => text.replace(/[\\\t\n]/g, (found) => JSON.stringify(found).slice(1, -1)),
    none: '\\N',
    quoting: 'backslash',
  },
};

const piece = fc.constantFrom('ab', 'n', 'é', '界', ' ', ', ', ',', ';', '|', '\t', '"', "'", '\\', '\n', '#', '7');
const words = fc.array(piece, { maxLength: 4 }).map((pieces) => `x${pieces.join('')}y`);
const cents = fc.integer({ min: -1e7, max: 1e7 }).map((value) => value / 100);
const optional = (value) => fc.option(value, { freq: 6 });
const tables = fc.array(fc.tuple(optional(words), optional(cents), words), { minLength: 2, maxLength: 12 });

function write(rows, { delimiter, text, other = String, end = '\n', start = '', none = '', point = '.' }) {
  const cell = (value) =>
    value === null
      ? none
      : typeof value === 'string'
        ? text(value, delimiter)
        : other(String(value).replace('.', point));
  return (
    start + [['id', 'name', 'amount', 'remark'], ...rows].map((row) => row.map(cell).join(delimiter) + end).join('')
  );
}

test.each(Object.entries(DIALECTS))('a table from %s is right, or one of the choices is', async (_, dialect) => {
  const property = fc.asyncProperty(tables, async (cells) => {
    const rows = cells.map((row, id) => [id, ...row]);
    const content = write(rows, dialect);
    expect([await outcome(content)].flat()).toContain(flat({ rows }));
    if (dialect.quoting) expect(await outcome(content, { quoting: dialect.quoting })).toBe(flat({ rows }));
  });
  await fc.assert(property, { seed: 14, numRuns: 8, endOnFailure: true });
});
