// A long table is stored as several files, so that the engine can parse the first while the last are being fetched.
import type { Session, TempFile } from '../../sql/session.ts';

export interface Section {
  file: TempFile;
  start: number;
  /** How often bytes that it had were replaced. */
  changes: number;
}

export class Sections {
  readonly all: Section[] = [];
  size = 0;
  private readonly create: () => TempFile;
  private readonly sectionSize: number;

  constructor(session: Session, label: string, sectionSize = Infinity) {
    this.create = () => session.createFile(label);
    this.sectionSize = sectionSize;
    this.all.push({ file: this.create(), start: 0, changes: 0 });
  }

  /** @param lines Whole lines, so that each section can be parsed alone. */
  append(lines: Buffer): Promise<void> {
    if (lines.length > 0 && this.size - this.all.at(-1)!.start >= this.sectionSize)
      this.all.push({ file: this.create(), start: this.size, changes: 0 });
    const { file, start } = this.all.at(-1)!;
    this.size += lines.length;
    return file.write(lines, this.size - lines.length - start);
  }

  replace(line: Buffer, position: number): Promise<void> {
    const section = this.all.findLast(({ start }) => start <= position)!;
    section.changes++;
    return section.file.write(line, position - section.start);
  }
}
