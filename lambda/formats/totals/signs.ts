// The signs of a total: its words, and the odds against a chance sum.

const SUMS = [
  'total|totals|totale|totales|totalt|totalen|totaal|totali|totais|sum|summe|summa|suma|somme|somma|soma|gesamt|ergebnis',
  'razem|ogółem|łącznie|celkem|spolu|celkom|skupaj|ukupno|toplam|yhteensä|kokku|kopā|iš viso|összesen|i alt|samtals|jumlah',
  'tổng|tổng cộng|σύνολο|итог|итого|всего|всього|разом|общо|укупно|المجموع|الإجمالي|סה"כ|סה״כ|कुल|รวม',
  '合计|总计|小计|合計|総計|總計|小計|합계|총계|소계',
].join('|');
const MEANS = 'average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|среднее|平均';
const PARTIAL = 'sub|sous|zwischen|del';
const PREFIXES = `${PARTIAL}|grand|gesamt|end|ins`;
/** All is what pandas calls its margins. These count only by themselves. */
const ALONE = 'all|overall';
const SUM_WORD = `(?:(?:${PREFIXES})[- ]?)?(?:${SUMS})`;
const labelOf = (word: string): RegExp => new RegExp(String.raw`^\W*${word}(?![\p{L}\d_])|[ (]${word}\W*$`, 'iu');
/** A pattern for the engine, which every label matches. */
export const LABEL_WORDS = String.raw`(?:^|\PL)(?:${SUM_WORD}|${MEANS}|${ALONE})(?:\PL|$)`;
export const SUM_LABEL = labelOf(SUM_WORD);
export const MEAN_LABEL = labelOf(`(?:${MEANS})`);
export const BARE_MEAN = new RegExp(String.raw`^\W*(?:${MEANS})\P{L}*$`, 'iu');
const BALANCES = 'opening|closing|beginning|ending|starting|start|end|previous|anfangs';
const CARRIED = 'brought forward|saldovortrag|saldo anterior|saldo inicial|solde initial';
const PARTS = 'of which|thereof';
/** The label of a row whose amount is in other rows too: a balance, or a part of the row above. */
export const ASIDE_LABEL = new RegExp(
  String.raw`^\W*(${PARTS})\b|^((${BALANCES})((\sstatement|\sledger)?\sbalance|saldo)|${CARRIED}|balance(\sbrought|\scarried)?\sforward|balance\s[bc]/[fd])( (on|at|as of) .*|\P{L}*)$`,
  'iu',
);
/** A label with no other words. */
export const BARE_LABEL = new RegExp(String.raw`^\W*(?:${SUM_WORD}|${ALONE})(?: g[eé]n[eé]ral)?[^\p{L}]*$`, 'iu');
export const SUBTOTAL = new RegExp(`^(${PARTIAL})`, 'i');
/** Of bare labels, those that no firm or place has. */
export const NO_NAME = new RegExp(`^(${PARTIAL}|grand|gesamt)|:$`, 'i');
/** Of bare labels, one that may be a firm's name. */
export const MAY_BE_NAME = /^(?!all|overall)\p{L}+$/iu;
/** Total or Subtotal alone, which no category is called. */
export const isPlainTotal = (label: string): boolean => BARE_LABEL.test(label) && SUM_LABEL.test(label);
export const isMeanLabel = (label = ''): boolean => MEAN_LABEL.test(label) && !SUM_LABEL.test(label);
/** These can be names too, and so count only in a summary below the table. */
export const STATISTIC =
  /^(median|min|minimum|max|maximum|highest|lowest|count|variance|sd|std?\.? ?dev|std|%rsd|%cv|(standard|std\.?) (deviation|error)|(25|50|75)%)[.:]?$/i;
const LONGEST_LABEL = 60;

/** Three ASCII letters in any case, as a small number. Digits fall among the letters p to y. */
const tripleAt = (bytes: Buffer, at: number): number =>
  ((bytes[at]! & 31) << 10) | ((bytes[at + 1]! & 31) << 5) | (bytes[at + 2]! & 31);
const STARTS = 1;
const ENDS = 2;
/** Which three letters can start or end a label. */
const TRIPLES = new Uint8Array(2 ** 15);
for (const word of [SUMS, MEANS, PREFIXES, ALONE, BALANCES, CARRIED, PARTS, 'balance']
  .join('|')
  .split('|')
  .map((text) => Buffer.from(text))) {
  TRIPLES[tripleAt(word, 0)]! |= STARTS;
  TRIPLES[tripleAt(word, word.length - 3)]! |= ENDS;
}
const ALPHANUMERIC = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[a-z\d]/i.test(String.fromCharCode(byte))));

/** Whether a cell calls its row a total, a mean or a balance. */
export function isTotalLabel(cell: string): boolean {
  return (
    cell.length <= LONGEST_LABEL &&
    [SUM_LABEL, MEAN_LABEL, BARE_LABEL, ASIDE_LABEL, /^all /i].some((label) => label.test(cell))
  );
}

/** `isTotalLabel` for every text of a file. Most are ruled out by their first and last three bytes. */
export function isLabelAt(bytes: Buffer, start: number, end: number): boolean {
  if (end - start < 3 || end - start > 3 * LONGEST_LABEL) return false;
  const hasPlainEnds = ALPHANUMERIC[bytes[start]!]! & ALPHANUMERIC[bytes[end - 1]!]!;
  const hasTriple = (TRIPLES[tripleAt(bytes, start)]! & STARTS) | (TRIPLES[tripleAt(bytes, end - 3)]! & ENDS);
  return (hasPlainEnds === 0 || hasTriple !== 0) && isTotalLabel(bytes.toString('utf8', start, end));
}

/** A total may have been rounded, or added up before its parts were. */
export const ROUNDING = 0.001;
/** A row that looks like a total may be this far off: it is out of date, or its figures have few digits. */
export const NEAR = 0.02;
/** The odds against chance at which a last row without a label becomes a doubt. */
export const UNLIKELY = 100;

/** How many numbers have as many significant digits: 3,500 is as easily met by chance as 35. */
export function rarity(value: number): number {
  return Number(
    Math.abs(value)
      .toExponential(11)
      .replace(/\.|0*e.*/g, ''),
  );
}

/** One of several positive numbers is seldom as large as all the others together: once in n! times. */
export function oddsOf(value: number, count: number): number {
  let odds = count > 1 ? Math.max(rarity(value), count + 1) : 1;
  for (let factor = 2; factor <= Math.min(count, 20); factor++) odds *= factor;
  // Of evenly spaced numbers, the third is the sum of the first two, however many digits they have.
  return count <= 2 ? Math.min(odds, UNLIKELY ** 2 * count) : odds;
}

export const isAmount = (amount = 0): boolean => amount !== 0 && Number.isFinite(amount);
