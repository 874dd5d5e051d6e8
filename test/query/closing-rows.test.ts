// The rows below a table's data, where none of them is a labelled sum of all above it.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const BOTH = { sql: 'SELECT count(*), sum(n) FROM data' };
const ITEMS = 'k,n\nWidget,21\nGadget,99\nBolt,3\nNut,7\n';
const READINGS = 'k,n\nS1,412\nS2,398\nS3,455\nS4,431\n';

test.each([
  [`${ITEMS}Subtotal,130\nShipping,9\nTax,26\nTotal,165\n`, ['6|165', '4|130']],
  [`${ITEMS}Subtotal,130\nVAT 20%,26\nAmount due,156\n`, ['6|312', '4|130']],
  [`${ITEMS}Subtotal,130\nPin,9\nCog,26\nSubtotal,35\nTotal,165\n`, '6|165'],
  [`${ITEMS}Total HT,130\nTVA,26\nTotal TTC,156\n`, ['5|156', '4|130']],
  [`${ITEMS}Subtotal,130\nHQ,26\nTotal,156\n`, '5|156'],
  [`${READINGS}Mean,424\nSD,25\nn,4\n`, ['7|2149', '4|1696']],
  ['day,n,in\nMo,452,\nTu,,2100\nWe,903,\nTh,17,\nFr,,15\n,1372,\n,,2115\n', ['7|2744', '5|1372']],
  [`${READINGS}%RSD,6\n`, ['5|1702', '4|1696']],
  ['k,n\nAK,412\nCA,398\nNY,455\nSD,31\nTX,7\nWA,16\n', '6|1319'],
  ['k,n\nBROUGHT FORWARD,1500\nRent,-900\nSalary,2100\nFood,-45\n', ['4|2655', '3|1155']],
  ['Page,n\nAll pages,1410\n/a,900\n/b,420\n/c,330\n/d,22\n', ['5|3082', '4|1672']],
  ['Airline,n\nAll Nippon,1410\nDelta,900\nKLM,420\nSAS,330\nTAP,22\n', '5|3082'],
])('file %#', async (text, expected) => {
  expect(await outcome(text, BOTH)).toEqual(expected);
});

test.each([
  'k,time\nAlpha,12h 30m\nBeta,7h 45m\nGamma,4h 15m\nTotal,24h 30m\n',
  'k,views\n/a,1.2K\n/b,830\n/c,2.5K\nTotal,4.5K\n',
  'k,size\na,1.5 GB\nb,300 MB\nc,200 MB\nTotal,2.0 GB\n',
  '| k | n |\n|:--|--:|\n| a | 12 |\n| b | 130 |\n| c | 9 |\n| **Total** | **151** |\n',
])('a total that is not written as a plain number is asked about: %#', async (text) => {
  expect(await outcome(text, { sql: 'SELECT count(*) FROM data' })).toEqual(['4', '3']);
});

describe.each([
  ['csv', (rows) => `ref,kind,n\n${rows.join('\n')}\n`],
  ['jsonl', (rows) => rows.map(([ref, kind, n]) => JSON.stringify({ ref, kind, n })).join('\n')],
])('in %s', (ending, write) => {
  describe.each([8, 5000])('below %d rows', (count) => {
    const rows = Array.from({ length: count }, (_, at) => [
      `r${at}`,
      at % 3 ? 'in' : 'out',
      (at % 3 ? 3 : -1) * (101 + ((at * at * 7919) % 887)),
    ]);
    const sumOf = (some) => some.reduce((sum, row) => sum + row[2], 0);
    const [into, out] = ['in', 'out'].map((kind) => sumOf(rows.filter((row) => row[1] === kind)));
    const below = (refs, amounts) => amounts.map((amount, at) => [refs[at] ?? null, ['in', 'out', 'net'][at], amount]);

    test.each([
      ['labelled totals of each kind', below(['Total in', 'Total out'], [into, out])],
      ['totals of each kind without a key', below([], [into, out])],
      ['totals without their sign', below([], [into, -out])],
      ['totals and their difference', below([], [into, out, into + out])],
    ])('%s', async (_, last) => {
      const all = [...rows, ...last];
      expect(await outcome(write(all), BOTH, `a.${ending}`)).toEqual([
        `${all.length}|${sumOf(all)}`,
        `${count}|${sumOf(rows)}`,
      ]);
    });

    test('rows without a key that add up nothing are data', async () => {
      const all = [...rows, ...below([], [317, -523])];
      expect(await outcome(write(all), BOTH, `a.${ending}`)).toBe(`${all.length}|${sumOf(all)}`);
    });
  });
});

test.each([
  ['geo,n\nEU27_2020,449\nDE,83\nFR,68\nEA20,350\n', ['4|950', '2|151', '2|799']],
  ['geo,n\nEU27,449\nJapan,124\nUS,340\n', '3|913'],
])('a bloc that is larger than its members is a question: %#', async (text, expected) => {
  expect(await outcome(text, BOTH)).toEqual(expected);
});
