// Any text, as a row for each line.
import { ToolError } from '../../core/errors.ts';
import { MASKS } from '../../core/masks.ts';
import { tooLarge } from '../bytes/failures.ts';
import { isWanted, type TableContext } from '../rows/context.ts';
import { excerpt } from '../rows/notes.ts';
import type { Part } from '../rows/part.ts';
import { type Input, MAX_RECORD_SIZE, type TableReader } from '../rows/reader.ts';
import { memberOf, type RowsCopy, RowWriter, type TypedCopy, typedParts } from '../rows/row-files.ts';
import { copyText } from '../rows/text.ts';

const SAMPLED_LINES = 8;

const COLUMNS = [
  { name: 'line', type: 'VARCHAR', isWholeRecord: true },
  { name: 'line_number', type: 'BIGINT' },
];

export function notOfFormat({ label }: Input, format: string, reason: string): ToolError {
  const hint = 'Leave it out with glob, or pass format: "lines" to query it as text.';
  return new ToolError('Unsupported', `${label} is not ${format}: ${reason}.`, hint);
}

/** Whether half of a text's first lines fit, so that a banner or a torn line does not hide a log. */
export function mostLinesFit(head: string, fits: (line: string) => boolean): boolean {
  const sample = head.split(/\r\n?|\n/, SAMPLED_LINES).filter((line) => line.trim() !== '');
  return sample.length > 0 && 2 * sample.filter(fits).length >= sample.length;
}

/**
 * @param addLine Adds a line's rows to the writer, and says whether the line is of the format.
 * @param end Adds the rows that were waiting for further lines.
 */
export function copyLines(
  input: Input,
  writer: RowWriter,
  addLine: (line: string, number: number) => boolean,
  end?: () => void,
): Promise<RowsCopy> {
  let rest = '';
  let number = 0;
  let endedWithCr = false;
  function add(line: string): void {
    if (!addLine(line, ++number) && line.trim() !== '') writer.addInvalid(`line ${number} is ${excerpt(line)}`);
  }
  return copyText<RowsCopy>(input, {
    canStop: () => writer.count > 0,
    async write(bytes) {
      const text = bytes.toString('utf8', endedWithCr && bytes[0] === 0x0a ? 1 : 0);
      endedWithCr = text.endsWith('\r');
      const found = text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
      found[0] = rest + found[0];
      if (found[0].length > MAX_RECORD_SIZE) throw tooLarge(input, MAX_RECORD_SIZE, 'one line');
      rest = found.pop()!;
      for (const line of found) add(line);
      await writer.drain();
    },
    async finish(isWhole) {
      if (isWhole && rest !== '') add(rest);
      end?.();
      const rows = await writer.finish();
      if (input.format && rows.invalid && rows.count === 0) throw notOfFormat(input, input.format, rows.invalid.cause);
      return { rows };
    },
  });
}

export interface TimedCopy extends TypedCopy {
  /** The offsets from UTC that the column `time` is written with. */
  offsets?: Set<string>;
}

export function timedParts(copies: TimedCopy[], ctx: TableContext): Promise<Part[]> {
  const offsets = [...new Set(copies.flatMap((copy) => [...(copy.offsets ?? [])]))];
  if (!offsets.some((offset) => /[1-9]/.test(offset)) || ctx.options.as_written) return typedParts(copies, ctx);
  const timed = copies.map((copy) => ({
    ...copy,
    columns: copy.columns.map((one) => (one.name === 'time' ? { ...one, offsets } : one)),
  }));
  return typedParts(timed, ctx);
}

export const lines: TableReader<TypedCopy> = {
  async copy(input, ctx) {
    const writer = new RowWriter(ctx, input);
    const keepsText = isWanted(ctx, 'line');
    const watcher = keepsText ? await ctx.context.get(MASKS)?.watchLines() : undefined;
    function add(line: string, number: number): boolean {
      watcher?.add(line);
      writer.addRow(`${keepsText ? memberOf(0) + JSON.stringify(line) : ''}${memberOf(1)}"${number}"`);
      return true;
    }
    return { ...(await copyLines(input, writer, add, () => watcher?.end())), columns: COLUMNS };
  },
  parts: typedParts,
};
