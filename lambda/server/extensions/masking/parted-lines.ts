// A statement over the lines of a text can part a value from the line that names it. So such values are learnt while the
// text is read, and are then known wherever they show.
import { KB } from '../../../core/limits.ts';
import type { LineWatcher } from '../../../core/masks.ts';
import type { SecretKind, SecretSpan } from './spans.ts';
import { findSecrets, maskText } from './text.ts';

/** So much text is judged at once, with as much before it. */
const WINDOW_LENGTH = 64 * KB;
/** A shorter value would mask too much else, and is known by its whole line. */
const START_LENGTH = 4;
/** Only a line that is indented under another, or that is called a value, depends on its neighbours. */
const HAS_PARENT = /^(?:[ \t]+(?!at )\S|\W{0,4}\w*value\W)/i;

export class PartedSecrets {
  private readonly byStart = new Map<string, Map<string, SecretKind>>();

  get isEmpty(): boolean {
    return this.byStart.size === 0;
  }

  private learn(text: string): void {
    for (const { start, end, kind } of findSecrets(text, [])) {
      const from = text.lastIndexOf('\n', start) + 1;
      const line = /.*/.exec(text.slice(from, end + 80))![0];
      for (const value of text.slice(start, end).match(/\S.{2,}\S/g) ?? [line.trim()]) {
        if (line.includes(value) && !maskText(line).includes(value)) continue;
        const key = value.slice(0, START_LENGTH);
        this.byStart.set(key, (this.byStart.get(key) ?? new Map<string, SecretKind>()).set(value, kind));
      }
    }
  }

  watch(): LineWatcher {
    let [earlier, lines]: [string[], string[]] = [[], []];
    let length = 0;
    let hasChild = false;
    let hadChild = false;
    const end = (): void => {
      if (hasChild || hadChild) this.learn(earlier.concat(lines).join('\n'));
      [earlier, lines, length, hadChild, hasChild] = [lines, [], 0, hasChild, false];
    };
    function add(line: string): void {
      hasChild ||= HAS_PARENT.test(line);
      lines.push(line);
      if ((length += line.length + 1) > WINDOW_LENGTH) end();
    }
    return { add, end };
  }

  spansIn(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
    for (const { index: start } of text.matchAll(/(?<!\w)\S/g))
      for (const [value, kind] of this.byStart.get(text.slice(start, start + START_LENGTH)) ?? []) {
        const end = start + value.length;
        if (text.startsWith(value, start) && !/\w/.test(text[end] ?? '')) spans.push({ start, end, kind });
      }
    return spans;
  }
}
