import { expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';

const { outcome } = await openOutcomes();
const SALES = 'day,k,n\n2025-01-01,a,1\n2025-02-01,a,20\n2026-01-01,b,300\n2026-03-01,a,4000\n';
const run = (list, rest) => outcome(SALES, { sql: `SELECT ${list} FROM data ${rest} ORDER BY 1` });

test.each(['y >= 2025', 'year(day) >= 2025', 'total > 5 AND y > 0'])(
  'HAVING %s would split the groups of GROUP BY ALL, and is refused with a way that works',
  async (condition) => {
    const list = 'year(day) AS y, sum(n) AS total';
    expect(await run(list, `GROUP BY ALL HAVING ${condition}`)).toMatch(/^QueryError: With GROUP BY ALL/);
    expect(await run(list, `GROUP BY 1 HAVING ${condition}`)).toBe('2025|21 / 2026|4300');
  },
);

test.each([
  ['year(day), sum(n) AS total', 'total > 100', '2026|4300'],
  ['year(day), sum(n)', 'count(*) > 1 AND max(n) < (SELECT avg(n) FROM data)', '2025|21'],
  ['k AS kind, sum(n) AS n', "kind = 'a' AND k <> 'b' AND n > 5", 'a|4021'],
  ['k, round(geomean(n)) AS mean', 'mean > 100', 'b|300'],
])('GROUP BY ALL of %s takes HAVING %s', async (list, condition, expected) => {
  expect(await run(list, `GROUP BY ALL HAVING ${condition}`)).toBe(expected);
});
