// What reading one file found in its rows. What was done becomes a note, and what the file leaves open a doubt.
// Neither quotes a row, which may hold a secret.
import type { DoubtKind } from '../../core/doubt.ts';
import type { TableContext } from '../rows/context.ts';
import { counted } from '../rows/notes.ts';
import type { TableDoubt } from '../rows/options.ts';
import type { FoundTotals } from '../totals/verdict.ts';

const KEPT = '; as_written keeps them';

/** Each completes "3 rows …". */
const NOTES = {
  title: 'above the table, skipped as titles; header_row overrides',
  total: `with a total or summary, left out${KEPT}`,
  footer: `of text below the table, left out${KEPT}`,
  units: `of units or further names below the header, not read as data${KEPT}`,
  header: `with the header again, left out${KEPT}`,
  movedHeader: `with the header in another order, by which the rows below were read${KEPT}`,
  comment: `with only a # comment or dashes, left out${KEPT}`,
  empty: 'with no value, left out',
  skipped: 'left out, as the arguments ask',
  short: 'with fewer cells than the header, filled with NULL',
  padding: `with spaces around a value, which were removed${KEPT}`,
  escapes: 'with backslash escapes, which were decoded',
  strayQuote: 'with a stray quote, kept as text',
  openQuote: 'with a quote that is never closed, kept as text',
  protected: `with ="007" or '=1, read as the text that they protect${KEPT}`,
  mergedLabel: 'with a cell merged from above, whose value was repeated; as_written leaves NULL there',
  hidden: 'hidden or filtered in the sheet, included',
};

type Readings = TableDoubt['readings'];

export const either = (name: 'totals' | 'invalid', kept: string): Readings => [
  { meaning: kept, arguments: { [name]: 'keep' } },
  { meaning: 'Leave them out', arguments: { [name]: 'skip' } },
];

const DOUBTS = {
  maybeTotal: ['totals', 'may be totals, a summary or a trailer', either('totals', 'They are data')],
  ragged: [
    'invalid_records',
    'do not fit the columns, so values may be out of place',
    either('invalid', 'Keep the cells where they fall'),
  ],
  cutOff: [
    'invalid_records',
    'end the file in the middle of a row, so it may be cut off',
    either('invalid', 'Keep the unfinished row'),
  ],
  heading: ['extra_rows', 'have only one text, which may head a section', either('invalid', 'They are data')],
  subheader: ['extra_rows', 'lack figures, and may be part of the header', either('invalid', 'They are data')],
  unused: ['extra_rows', 'have only what formulas show in an unused row', either('invalid', 'They are data')],
  lone: ['extra_rows', 'share no key with the others', either('totals', 'They are data')],
  struck: ['extra_rows', 'are struck out', either('invalid', 'They count')],
  maybeFooter: [
    'extra_rows',
    'at the end have only a text, which may be a remark',
    [
      { meaning: 'They are data', arguments: { last_row: 0 } },
      { meaning: 'Leave them out', arguments: { last_row: -1 } },
    ],
  ],
  mayHideRows: [
    'quoting',
    'have quotes that may be text, or may enclose a value',
    [
      { meaning: 'Quotes enclose values', arguments: { quoting: 'standard' } },
      { meaning: 'Quotes are text', arguments: { quoting: 'none' } },
    ],
  ],
  mayBeEscaped: [
    'quoting',
    'have backslashes that may be escapes',
    [
      { meaning: 'Backslashes are text', arguments: { quoting: 'standard' } },
      { meaning: 'Backslashes are escapes', arguments: { quoting: 'backslash' } },
    ],
  ],
} satisfies Record<string, [DoubtKind, string, Readings]>;

export type RowFinding = keyof typeof NOTES | keyof typeof DOUBTS;

export interface Findings {
  count(finding: RowFinding, line: number, rows?: number): void;
  has(finding: RowFinding): boolean;
  /** Counts totals, and gives the rows to leave out: those, and the doubtful ones if the caller says so. */
  settleTotals<Stored extends { line: number }>(found: FoundTotals<Stored>): Stored[];
  report(): void;
}

export function createFindings({ notes, doubts, options, filesWithTotals }: TableContext, key: string): Findings {
  const counts = new Map<RowFinding, { rows: number; line: number }>();
  function count(finding: RowFinding, line: number, rows = 1): void {
    const earlier = counts.get(finding) ?? { rows: 0, line };
    counts.set(finding, { rows: earlier.rows + rows, line: Math.min(line, earlier.line) });
  }
  return {
    has: (finding) => counts.has(finding),
    count,
    settleTotals({ totals, doubtful }) {
      if (totals.length + doubtful.length > 0) filesWithTotals?.add(key);
      for (const { line } of totals) count('total', line);
      for (const { line } of options.totals === 'keep' ? [] : doubtful)
        count(options.totals ? 'skipped' : 'maybeTotal', line);
      return options.totals && options.totals !== 'keep' ? [...totals, ...doubtful] : totals;
    },
    report() {
      for (const [finding, { rows, line }] of counts) {
        const which = `${counted(rows, 'row')} (${rows > 1 ? 'first at ' : ''}line ${line})`;
        if (finding in NOTES) notes.add(`${which} ${NOTES[finding as keyof typeof NOTES]}.`, key);
        else {
          const [kind, what, readings] = DOUBTS[finding as keyof typeof DOUBTS];
          doubts.push({ kind, key, message: `Some rows ${what}: ${which}.`, readings });
        }
      }
    },
  };
}
