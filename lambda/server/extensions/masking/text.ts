// The secrets in a text, or in a part of one whose surroundings are not all known.
import { secretsByName, SYNTAX_PART } from './assignments.ts';
import { findSecretHeader, type SecretHeader } from './cells.ts';
import { secretCellsOfRows } from './distant-rows.ts';
import { secretCellsBesideLabels, secretCellsOfInnerTables } from './inner-tables.ts';
import { NAME_PART } from './names.ts';
import { keyLines, secretsByShape, SHAPE_PART, TOKEN_PREFIX } from './shapes.ts';
import { applyMasks, type SecretSpan, shift } from './spans.ts';

const CUT_SHAPE = new RegExp(
  `(?<![\\w-])(?:${TOKEN_PREFIX.source}|A[KS]IA|eyJ)[\\w.-]{1,4096}$|(?<=://[^\\s:/"]{0,256}:)(?!\\d{1,5}(?:/|$))[^\\s"@]+$`,
);

/** The secrets that need no table to be known. Most texts hold no part of any name or shape, and take two quick scans. */
function secretsInLines(text: string): SecretSpan[] {
  const hasName = NAME_PART.test(text);
  return [
    ...(SHAPE_PART.test(text) ? secretsByShape(text) : []),
    ...(hasName || SYNTAX_PART.test(text) ? secretsByName(text) : []),
    ...(hasName
      ? [...secretCellsOfRows(text), ...secretCellsOfInnerTables(text), ...secretCellsBesideLabels(text)]
      : []),
  ];
}

/** @param headers Those of the table that the text is from. @default the one that the text starts with, if any */
export function findSecrets(
  text: string,
  headers: (SecretHeader | undefined)[] = [findSecretHeader(text)],
): SecretSpan[] {
  return [...secretsInLines(text), ...headers.flatMap((header) => header?.secretsIn(text) ?? [])];
}

export function maskText(text: string): string {
  return applyMasks(text, text.includes('\n') ? findSecrets(text) : secretsInLines(text));
}

/** What precedes a cut may be the start of a secret that is too short to be told by its shape. */
function beforeCut(text: string): SecretSpan[] {
  const from = Math.max(0, text.length - 4096);
  const found = SHAPE_PART.test(text.slice(from)) && CUT_SHAPE.exec(text.slice(from));
  return found ? [{ start: from + found.index, end: text.length, kind: 'secret' }] : [];
}

/**
 * A tool marks a clipped line with "…". The word at such a cut may be the rest of a secret, or of its name, so the cut
 * is moved past that word and past a value that the word may name. That needs no mark.
 */
export function widenCuts(line: string): string {
  const start = line.replace(
    /^…(?:\w*(?:\\?["'])? ?[:=] ?(?:\\?"[^"]{0,80}"?|[^\s,;&]{0,80})|["' ]{0,2}[^\s"',;|]{0,200})/,
    '…',
  );
  if (!start.endsWith('…')) return start;
  const [cut] = beforeCut(start.slice(0, -1));
  return cut ? `${start.slice(0, cut.start)}…` : start;
}

/** What is known of the text around an excerpt. */
interface Surroundings {
  /** From the start of a line. Absent where it is not known. */
  before: string | undefined;
  /** Absent where the excerpt ends inside a line whose rest is not known. */
  after: string | undefined;
  /** @default the one that `before` and the excerpt start with, if any */
  headers?: (SecretHeader | undefined)[] | undefined;
}

export function secretsAmid(text: string, { before, after, headers }: Surroundings): SecretSpan[] {
  return [
    ...shift(findSecrets((before ?? '') + text + (after ?? ''), headers), before?.length ?? 0),
    ...(before === undefined ? keyLines(text) : []),
    ...(after === undefined ? beforeCut(text) : []),
  ];
}
