// Marks after a number that only scale it, so that values with different marks can be read as one kind of number.
interface Factors {
  meaning: string;
  /** A number without a mark stays as it is. */
  byUnit: Record<string, number>;
}

const SIZES = ['K', 'M', 'G', 'T'].flatMap((prefix, at): [string, number][] => [
  [`${prefix}B`, 1000 ** (at + 1)],
  [`${prefix}iB`, 1024 ** (at + 1)],
  [`${prefix}i`, 1024 ** (at + 1)],
]);

/** By their unit in `types`. */
export const FACTORS = new Map<string, Factors>([
  ['fractions', { meaning: '10% is 0.1', byUnit: { '%': 0.01, fraction: 1 } }],
  ['ones', { meaning: '1.2K is 1200, and 3M is 3000000', byUnit: { k: 1e3, K: 1e3, M: 1e6, B: 1e9, bn: 1e9 } }],
  [
    'credit',
    { meaning: 'A credit is positive, and a debit negative', byUnit: { CR: 1, Cr: 1, DR: -1, Dr: -1, H: 1, S: -1 } },
  ],
  [
    'bytes',
    {
      meaning: 'In bytes: 1 kB is 1000, and 1 KiB is 1024',
      byUnit: Object.fromEntries([['B', 1], ['kB', 1000], ...SIZES]),
    },
  ],
  // As Eurostat marks a break, an estimate or a provisional figure.
  ['figures', { meaning: 'The letters are remarks', byUnit: { b: 1, e: 1, p: 1, u: 1, bp: 1, be: 1, ep: 1 } }],
]);

export function scalesAll({ byUnit }: Factors, units: string[]): boolean {
  return units.every((unit) => unit === 'none' || Object.hasOwn(byUnit, unit));
}
