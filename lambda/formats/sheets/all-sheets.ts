// Every visible sheet of a workbook as one table. A sheet that may not belong in it is a doubt, as such a file is.
import { quote } from '../../core/errors.ts';
import { fold } from '../../sql/sql.ts';
import { either } from '../grid/findings.ts';
import type { FileSums } from '../totals/rollup.ts';
import { lengthOf, summaryAmong } from '../totals/summaries.ts';
import { areAlike, newName, SHEET_COLUMN } from '../rows/columns.ts';
import type { TableContext } from '../rows/context.ts';
import { groupBy } from '../rows/part.ts';
import type { Input } from '../rows/reader.ts';
import { START_ROWS } from '../rows/row-sample.ts';
import { copySelection, type SheetCopy } from './sheet-grid.ts';
import type { Workbook } from './workbook.ts';

interface CopiedSheet {
  name: string;
  copy: SheetCopy;
  columns: Set<string>;
  fileSums: FileSums[];
}

interface OddSheet {
  sheet: CopiedSheet;
  cause: string;
  /** The argument that keeps it or leaves it out. */
  option: 'totals' | 'invalid';
}

function summaryIn(sheets: CopiedSheet[]): OddSheet[] {
  const sums = sheets.flatMap(({ fileSums }) => fileSums);
  // Two months may well have the same numbers.
  const [found] = sums.length > 2 || new Set(sums.map(lengthOf)).size > 1 ? summaryAmong(sums) : [];
  const sheet = sheets.find(({ fileSums }) => found && fileSums.includes(found));
  return sheet ? [{ sheet, cause: 'adds up to the same as the others', option: 'totals' }] : [];
}

/** Excel names a copy `Jan (2)`. Other sheets may be equal by design, as the months of a budget are. */
function copiesIn(sheets: CopiedSheet[]): OddSheet[] {
  const startOf = ({ copy }: CopiedSheet): string => String(copy.parts?.[0]?.sample?.texts.slice(0, START_ROWS));
  return sheets.flatMap((sheet): OddSheet[] => {
    const stem = sheet.name.replace(/ ?\(\d+\)$|_\d+$|^Copy of /, '');
    const original = sheets.find(
      (other) => other !== sheet && other.name === stem && startOf(other) === startOf(sheet),
    );
    return original ? [{ sheet, cause: `may be a copy of ${quote(stem)}`, option: 'invalid' }] : [];
  });
}

function unlikeIn(sheets: CopiedSheet[]): OddSheet[] {
  const sizeOf = (alike: CopiedSheet[]): number => alike.reduce((sum, { copy }) => sum + (copy.size ?? 0), 0);
  const named = sheets.filter(({ columns }) => columns.size > 0);
  const [usual] = groupBy(named, ({ columns }) => [...columns].sort().join('\0'))
    .sort((a, b) => b.length - a.length || sizeOf(b) - sizeOf(a))
    .map(([first]) => first!.columns);
  return sheets.flatMap((sheet): OddSheet[] => {
    const { columns, copy } = sheet;
    const isAlike = !usual || (columns.size > 0 ? areAlike(usual, columns) : copy.top?.first.length === usual.size);
    return isAlike ? [] : [{ sheet, cause: 'has other columns than the rest', option: 'invalid' }];
  });
}

export async function copyAll(ctx: TableContext, input: Input, workbook: Workbook): Promise<SheetCopy[]> {
  const { key } = input;
  const sheets: CopiedSheet[] = [];
  for (const sheet of workbook.sheets) {
    const { name, isHidden } = sheet;
    const fileSums: FileSums[] = [];
    if (isHidden) ctx.notes.add(`The hidden sheet ${quote(name)} was left out.`, key);
    const copy =
      !isHidden && (await copySelection({ ...ctx, fileSums }, input, { sheet }, { name: SHEET_COLUMN, value: name }));
    if (copy)
      sheets.push({
        name,
        copy,
        fileSums,
        columns: new Set(copy.names.filter(Boolean).map((one) => fold(newName(ctx.options, one) ?? one.trim()))),
      });
  }
  const leftOut = new Set<CopiedSheet>();
  const odd = ctx.options.as_written ? [] : [...summaryIn(sheets), ...copiesIn(sheets), ...unlikeIn(sheets)];
  for (const [first] of groupBy(odd, ({ sheet }) => sheet.name)) {
    const { sheet, cause, option } = first!;
    const message = `The sheet ${quote(sheet.name)} ${cause}.`;
    if (ctx.options[option] === 'skip' || ctx.options[option] === 'only') {
      leftOut.add(sheet);
      ctx.notes.add(`${message} It was left out.`, key);
    } else if (!ctx.options[option]) {
      const kind = option === 'totals' ? 'totals' : 'extra_rows';
      ctx.doubts.push({ kind, key, message, readings: either(option, 'Its rows are data') });
    }
  }
  const kept = sheets.filter((sheet) => !leftOut.has(sheet));
  ctx.fileSums?.push(...kept.flatMap(({ fileSums }) => fileSums));
  return kept.map(({ copy }) => copy);
}
