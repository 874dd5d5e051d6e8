// A charset that was guessed is a doubt, if another plausible one gives other letters.
import { isAscii, isUtf8 } from 'node:buffer';
import { decodeText, plausibleCharsets } from '../text/charset.ts';
import type { TextPiece, TextPosition } from '../text/text.ts';
import type { TableContext } from './context.ts';
import { excerpt } from './notes.ts';

/** What a wrong charset makes: a control character, or a sign, a capital or another script in the middle of a word. */
const GARBLED =
  /[\x80-\x9f\ufffd¤\u2500-\u25a0]|\p{L}(?!\p{ASCII})[\p{S}\p{No}¶§¿¡]\p{L}|\p{Ll}(?!\p{ASCII})\p{Lu}|[a-z](?!\p{sc=Latin})\p{L}|(?<!\p{L})(?!\p{ASCII})\p{sc=Latin}\d/gu;

/** The letters past ASCII of the languages that the Latin charsets were made for. */
const ALPHABETS = Object.values({
  baltic: 'āąčēęėģīįķļņšūųž',
  catalan: 'àçèéíïòóúü',
  croatian: 'čćđšž',
  czechAndSlovak: 'áäčďéěíĺľňóôŕřšťúůýž',
  estonian: 'äõöšüž',
  french: 'àâæçèéêëîïôœùûüÿ',
  german: 'äéößü',
  hungarian: 'áéíóöőúüű',
  icelandic: 'áæðéíóöþúý',
  italian: 'àèéìòóù',
  nordic: 'åäæéöøü',
  polish: 'ąćęłńóśźż',
  portuguese: 'àáâãçéêíóôõúü',
  romanian: 'ăâîşţ',
  spanish: 'áéíñóúü',
  turkish: 'âçğıîöşûü',
}).map((letters) => new Set(letters));

export interface CharsetWatch {
  /** Takes each piece that was decoded from the charset. */
  add(piece: TextPiece): Promise<void>;
  report(): void;
}

function garbledCount(text: string): number {
  return text.match(GARBLED)?.length ?? 0;
}

function isInOneAlphabet(text: string): boolean {
  const letters = new Set(text.toLowerCase().match(/(?![a-zªº])\p{sc=Latin}/gu));
  return ALPHABETS.some((alphabet) => letters.isSubsetOf(alphabet));
}

/**
 * Whether a person could take the other text for the right one. The library scores "Hélène" and "Hélčne" much alike.
 *
 * @param isLikelier The library ranks the other's charset first.
 */
function isRival(other: string, guessed: string, isLikelier: boolean): boolean {
  const moreGarbled = garbledCount(other) - garbledCount(guessed);
  if (moreGarbled !== 0) return moreGarbled < 0;
  return isInOneAlphabet(guessed) ? isLikelier && isInOneAlphabet(other) : isLikelier || isInOneAlphabet(other);
}

/** The word in which a text first differs from another. */
function firstOtherWord(text: string, other: string): string {
  let index = 0;
  while (index < text.length && text[index] === other[index]) index++;
  return /\p{L}*$/u.exec(text.slice(Math.max(0, index - 20), index))![0] + /^.?\p{L}*/su.exec(text.slice(index))![0];
}

export function watchCharsets(ctx: TableContext, key: string, { encoding, basis }: TextPosition): CharsetWatch {
  let ranked: string[] | undefined;
  /** The plausible charsets that have so far given the same letters. */
  let alike: string[] | undefined;
  /** The others, by the word in which each shows. */
  const rivals = new Map<string, string>();
  let ownWord = '';

  async function candidates(stored: Buffer): Promise<string[]> {
    // Two programs may have written to one file.
    const isUtf8Line = (line: string): boolean => /[\xc3\xe2]/.test(line) && isUtf8(Buffer.from(line, 'latin1'));
    if (basis === 'guessed') {
      const isMixed = encoding === 'windows-1252' && stored.toString('latin1').split('\n').some(isUtf8Line);
      return isMixed ? ['utf-8'] : plausibleCharsets(stored);
    }
    return basis === 'declared' && isUtf8(stored.subarray(0, stored.lastIndexOf('\n') + 1 || undefined))
      ? ['utf-8']
      : [];
  }

  return {
    async add({ bytes, stored }) {
      if (alike?.length === 0 || isAscii(stored!)) return;
      const text = bytes.toString();
      const stillAlike: string[] = [];
      ranked ??= await candidates(stored!);
      for (const name of alike ?? ranked.filter((other) => other !== encoding)) {
        const other = await decodeText(stored!, name);
        if (other === text) stillAlike.push(name);
        const isLikelier = !ranked.slice(0, ranked.indexOf(name)).includes(encoding!);
        if (other === text || !(name === 'utf-8' || isRival(other, text, isLikelier))) continue;
        const word = firstOtherWord(other, text);
        if (!rivals.has(word)) rivals.set(word, name);
        ownWord ||= firstOtherWord(text, other);
      }
      alike = stillAlike;
    },
    report() {
      const [first, second, ...others] = [[ownWord, encoding!] as const, ...rivals].map(([word, name]) => ({
        meaning: `${name}, as in ${excerpt(word)}`,
        arguments: { encoding: name },
      }));
      if (!second) return ctx.notes.add(`The charset is ${encoding}.`, key);
      const message = 'The text can be read in more than one charset.';
      ctx.doubts.push({ kind: 'charset', message, key, readings: [first!, second, ...others] });
    },
  };
}
