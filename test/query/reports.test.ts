// Seeded reports with totals at several levels. Each is answered without them, or asked about with a choice that is.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { outcome } = await openOutcomes();
const BOTH = { sql: 'SELECT count(*), sum(n) FROM data' };

function randomFrom(seed) {
  let state = seed * 7919 + 13;
  return (below) => (state = (state * 48_271) % 2_147_483_647) % below;
}

const sumOf = (amounts) => amounts.reduce((sum, amount) => sum + amount, 0);
const LABELS = {
  'no label': (keys) => keys,
  'a name': (keys) => [...keys, 'Groceries'],
  'a label': (keys) => [...keys, keys.length > 0 ? 'Subtotal' : 'Grand Total'],
};

/** Regions of towns of items, with each figure rounded by itself. */
function report(seed, { label, isAbove, grand, most = 6, hasLosses = false }) {
  const random = randomFrom(seed);
  const data = [];
  const rowOf = (keys, amounts) => [...[0, 1, 2].map((at) => keys[at] ?? null), Math.round(sumOf(amounts))];
  function group(keys) {
    if (keys.length === 3) {
      const amount = (random(900_000) / 100 + 500) * (hasLosses && random(5) === 0 ? -1 : 1);
      data.push(Math.round(amount));
      return { rows: [rowOf(keys, [amount])], amounts: [amount] };
    }
    const count = keys.length === 2 ? 1 + random(most) : 3 + random(2);
    const inner = Array.from({ length: count }, (_, at) =>
      group([...keys, `${'RTI'[keys.length]}${keys.join('')}x${at}x`]),
    );
    const [rows, amounts] = [inner.flatMap((one) => one.rows), inner.flatMap((one) => one.amounts)];
    const place = keys.length === 0 ? grand : isAbove ? 'first' : 'last';
    const total = rowOf(LABELS[label](keys), amounts);
    return { rows: place === 'first' ? [total, ...rows] : place === 'last' ? [...rows, total] : rows, amounts };
  }
  const { rows } = group([]);
  return { rows, right: `${data.length}|${sumOf(data)}` };
}

const WRITERS = {
  csv: (rows) => `region,town,item,n\n${rows.join('\n')}\n`,
  jsonl: (rows) => rows.map(([region, town, item, n]) => JSON.stringify({ region, town, item, n })).join('\n'),
  parquet: (rows) =>
    parquet(
      `FROM (VALUES ${rows.map((row) => `(${JSON.stringify(row).slice(1, -1).replaceAll('"', "'")})`).join()}) t(region, town, item, n)`,
    ),
};

const outcomesOf = async (ending, rows) => [await outcome(await WRITERS[ending](rows), BOTH, `a.${ending}`)].flat();

describe.each(Object.keys(LABELS))('totals with %s', (label) => {
  test.each([
    [false, 'last'],
    [false, 'none'],
    [true, 'first'],
    [true, 'last'],
    [true, 'none'],
  ])('above their rows: %s; grand total: %s', async (isAbove, grand) => {
    for (const [seed, ending] of Object.keys(WRITERS).entries()) {
      for (const more of [{}, { most: 250, hasLosses: seed > 0 }]) {
        const { rows, right } = report(seed, { label, isAbove, grand, ...more });
        expect(await outcomesOf(ending, rows)).toContain(right);
      }
    }
  });
});

test.each([
  ['k,item,n\n,,1671\nN,tea,1671\n', ['2|3342', '1|1671']],
  ['k,item,n\nN,tea,1671\n,,1671\n', ['2|3342', '1|1671']],
  ['k,item,n\nN,,1191\nN,tea,1191\nS,,-1594\nS,tea,-1594\nGrand Total,,-403\n', ['5|-1209', '2|-403']],
  ['k,n\nTotal,-190\na,-2239\nb,2935\nc,6422\nd,-7308\n', '4|-190'],
  ['k,n\ndebit,1671\ncredit,1671\ndebit,2935\ncredit,2935\n', '4|9212'],
])('the small report %j', async (text, expected) => {
  expect(await outcome(text, BOTH)).toEqual(expected);
});

describe.each([true, false])('a group of one row may lack its total, with totals above: %s', (isAbove) => {
  const withoutLone = (rows) => rows.filter((row, at) => !(row[1] && !row[2] && !rows[at + (isAbove ? 2 : -2)]?.[2]));

  test.each([4, 6, 7])('in report %i', async (seed) => {
    const { rows, right } = report(seed, { label: 'no label', isAbove, grand: 'none', most: 3 });
    expect(withoutLone(rows).length).toBeLessThan(rows.length);
    expect(await outcomesOf('csv', withoutLone(rows))).toContain(right);
    const named = withoutLone(rows).map((row) => ['x', 'y', row.findLast((cell) => typeof cell === 'string'), row[3]]);
    expect(await outcomesOf('csv', named)).toContain(right);
  });
});

test.each([
  ['equal groups', Array(7).fill('a,1671\nb,2935\nc,410\nboth,5016\n').join(''), '21|35112'],
  ['equal rows after a total', 'a,1671\nb,2935\nN,4606\nc,207\nd,207\ne,207\nf,207\ng,3311\nS,4139\n', '7|8745'],
])('a report may have %s', async (_, rows, right) => {
  expect(await outcome(`k,n\n${rows}`, BOTH)).toContain(right);
});

test.each(Object.keys(LABELS).flatMap((label) => [true, false].map((isAbove) => [label, isAbove])))(
  'a total with %s may be out of date, with totals above: %s',
  async (label, isAbove) => {
    const { rows, right } = report(8, { label, isAbove, grand: 'last' });
    const isTotal = (row) => row[1] && !row[2]?.startsWith('I');
    const step = isAbove ? 1 : -1;
    const at = rows.findIndex(
      (row, at) => at > 10 && isTotal(row) && [1, 2, 3].every((n) => rows[at + n * step][2]?.startsWith('I')),
    );
    const stale = rows.with(at, rows[at].with(3, Math.round(rows[at][3] * 1.07)));
    expect(await outcomesOf('csv', stale)).toContain(right);
  },
);

test('a grand total without a label is found above a labelled total that is out of date', async () => {
  const text = 'k,n\n,9627\nN Total,9999\na,1671\nb,2935\nS Total,5021\nc,3311\nd,1710\n';
  expect(await outcome(text, BOTH)).toContain('4|9627');
});

test('the largest of falling numbers is no total', async () => {
  const amounts = [8843, 4990, 2268, 1589, 700, 642, 289, 193, 107, 65, 45, 22, 11, 5, 4, 3, 2, 1, 1];
  const text = `k,n\n${amounts.map((amount, at) => `page${at},${amount}\n`).join('')}`;
  expect(await outcome(text, BOTH)).toBe(`19|${sumOf(amounts)}`);
});

test('the first total may lack its amount', async () => {
  const { rows, right } = report(5, { label: 'no label', isAbove: true, grand: 'none' });
  expect(await outcomesOf('csv', rows.with(0, rows[0].with(3, null)))).toContain(right);
});

test('a row that is the sum of the two above it by chance counts in a large total', async () => {
  const amounts = [1743, 2199, 3942, ...Array.from({ length: 2500 }, (_, at) => 1000 + ((at * 7919) % 9001))];
  const text = `k,n\n${amounts.map((amount, at) => `item${at},${amount}\n`).join('')}Total,${sumOf(amounts) - 3000}\n`;
  expect(await outcome(text, BOTH)).toBe(`2503|${sumOf(amounts)}`);
});

test('an item that has half of all years is no total', async () => {
  const text = [0, 1, 2, 3].map((at) => {
    const [year, tea, jam] = [2000 + at, 5640 + at * 911, 2515 + at * at * 337];
    return `${year},tea,${tea}\n${year},jam,${jam}\n,both,${tea + jam}\n`;
  });
  expect(await outcome(`year,item,n\n${text.join('')}`, BOTH)).toEqual(['12|85608', '8|42804']);
});

test('a report too long to be searched for totals above their rows is refused', async () => {
  const group = (at) => `g${at},${2 * at + 4001}\na,${at + 1300}\nb,${at + 2701}\n`;
  const text = `k,n\n${Array.from({ length: 34_000 }, (_, at) => group(at)).join('')}`;
  expect(await outcome(text, BOTH)).toMatch(/^EntityTooLarge: Rows add up those below them/);
  expect(await outcome(text, { sql: 'SELECT count(*) FROM data', totals: 'keep' })).toBe('102000');
});
