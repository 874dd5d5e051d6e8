// What a statement does with each column. It only tells which doubts can matter, and never gives a column its type.
import { castTexts, parsedNumbers } from './casts.ts';
import { excludedValues, soughtValues } from './sought-values.ts';
import type { Node } from './tree.ts';
import { appliedFunctions, type ComparedLiteral, comparedLiterals, metTexts } from './usage.ts';

export interface Uses {
  /** Those that it is compared with. */
  literals: ComparedLiteral[];
  /** Those that it is passed to, with `order` for a sort. */
  functions: string[];
  /** The values that it is searched for, and the strings that meet it once it is cast to text. */
  sought: string[];
  castTexts: string[];
  /** The values that a negated test leaves out, which NULL fails too. */
  excluded: string[];
  /** The strings that it is compared with or searched for. */
  texts: string[];
  /** The expressions by which the statement reads its text as a number. */
  parses: Node[];
}

/** By folded name. */
export type ColumnUses = { [Kind in keyof Uses]: ReadonlyMap<string, Uses[Kind]> };

export const NO_USES: Uses = {
  literals: [],
  functions: [],
  sought: [],
  castTexts: [],
  excluded: [],
  texts: [],
  parses: [],
};

export function columnUses(tree: object): ColumnUses {
  return {
    literals: comparedLiterals(tree),
    functions: appliedFunctions(tree),
    sought: soughtValues(tree),
    castTexts: castTexts(tree),
    excluded: excludedValues(tree),
    texts: metTexts(tree),
    parses: parsedNumbers(tree),
  };
}

/** Of a value that goes by any of these folded names. */
export function usesOf(all: ColumnUses, names: string[]): Uses {
  const own = Object.entries(all).map(([kind, byName]) => [
    kind,
    names.flatMap<unknown>((name) => byName.get(name) ?? []),
  ]);
  return Object.fromEntries(own) as Uses;
}
