// Every visible sheet of a workbook as one table. A sheet that may not belong in it is a doubt, as such a file is.
import { quote } from '../../core/errors.ts';
import { fold } from '../../sql/sql.ts';
import { either } from '../csv/findings.ts';
import type { FileSums } from '../csv/rollup.ts';
import { lengthOf, summaryAmong } from '../csv/summaries.ts';
import { areAlike } from '../rows/columns.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { START_ROWS } from '../rows/opening.ts';
import { groupBy } from '../rows/part.ts';
import type { Input } from '../rows/reader.ts';
import { copySelection, type SheetCopy } from './sheet-grid.ts';
import type { Workbook } from './workbook.ts';

const SHEET_COLUMN = '_sheet';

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
  needsConsent?: boolean;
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
  const startOf = ({ copy }: CopiedSheet): string => String(copy.parts?.[0]?.opening?.rows.slice(0, START_ROWS));
  return sheets.flatMap((sheet): OddSheet[] => {
    const stem = sheet.name.replace(/ ?\(\d+\)$|_\d+$|^Copy of /, '');
    const original = sheets.find(
      (other) => other !== sheet && other.name === stem && startOf(other) === startOf(sheet),
    );
    return original ? [{ sheet, cause: `may be a copy of ${quote(stem)}`, option: 'invalid' }] : [];
  });
}

/** A statement that reads one name of a renamed column would get a part of the answer. One that reads both has seen to that. */
function renaming(ctx: TableContext, own: Set<string>, other: Set<string>): string | undefined {
  const lacked = [...other.difference(own)].find((name) => isWanted(ctx, name));
  const added = [...own.difference(other)];
  if (!lacked || added.length === 0 || !areAlike(own, other) || added.some((name) => isWanted(ctx, name)))
    return undefined;
  return `has ${quote(added[0]!)} in place of ${quote(lacked)}. If they are one, use coalesce of both in sql`;
}

function unlikeIn(ctx: TableContext, sheets: CopiedSheet[]): OddSheet[] {
  const sizeOf = (alike: CopiedSheet[]): number => alike.reduce((sum, { copy }) => sum + (copy.size ?? 0), 0);
  const named = sheets.filter(({ columns }) => columns.size > 0);
  const kinds = groupBy(named, ({ columns }) => [...columns].sort().join('\0'))
    .sort((a, b) => b.length - a.length || sizeOf(b) - sizeOf(a))
    .map(([first]) => first!.columns);
  const [usual] = kinds;
  return sheets.flatMap((sheet): OddSheet[] => {
    const { columns, copy } = sheet;
    const isAlike = !usual || (columns.size > 0 ? areAlike(usual, columns) : copy.top?.first.length === usual.size);
    if (!isAlike) return [{ sheet, cause: 'has other columns than the rest', option: 'invalid' }];
    const cause = kinds.map((other) => renaming(ctx, columns, other)).find(Boolean);
    return cause ? [{ sheet, cause, option: 'invalid', needsConsent: true }] : [];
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
        columns: new Set(copy.names.filter(Boolean).map((one) => fold(one.trim()))),
      });
  }
  const leftOut = new Set<CopiedSheet>();
  const odd = ctx.options.as_written ? [] : [...summaryIn(sheets), ...copiesIn(sheets), ...unlikeIn(ctx, sheets)];
  for (const [first] of groupBy(odd, ({ sheet }) => sheet.name)) {
    const { sheet, cause, option, needsConsent } = first!;
    const message = `The sheet ${quote(sheet.name)} ${cause}.`;
    if (ctx.options[option] === 'skip') {
      leftOut.add(sheet);
      ctx.notes.add(`${message} It was left out.`, key);
    } else if (!ctx.options[option]) {
      const [kept, skipped] = either(option, 'Its rows are data');
      const kind = option === 'totals' ? 'totals' : 'extra_rows';
      ctx.doubts.push({
        kind,
        key,
        message,
        readings: [
          { ...kept, needsConsent },
          { ...skipped, needsConsent },
        ],
      });
    }
  }
  const kept = sheets.filter((sheet) => !leftOut.has(sheet));
  ctx.fileSums?.push(...kept.flatMap(({ fileSums }) => fileSums));
  return kept.map(({ copy }) => copy);
}
