// A value far into a file is read as it is at the file's start.
import { expect, test } from 'vitest';
import { openLake } from './lake.ts';

const { ask, fails, stored } = await openLake();

const COUNT = 1300;
const recordOf = (n, value, other = '"x"') =>
  `{"n": ${n}, "skipped": {"a": [${other}, 1]}, "v": ${value}, "é": "ü\\"${n}"}\n`;
const usual = (value) => Array.from({ length: COUNT }, (_, n) => recordOf(n + 1, value)).join('');

const ODD = ['123456789012345678901', '1.50', '-0.1234567890123456789', '1e-7', 'true', 'null', 'NaN', '""', '"007"'];
const ODD_TEXT = ['"NA"', '"2026-02-30"', '"\\u0031"', '"a\\\\"', '"\\ud83c\\udf75 é"', '"\\ud83c"', '[1]', '{"a":1}'];
const SQL = 'SELECT v, "é" FROM data WHERE n < 2 ORDER BY n';

test.each(['2.5', '"2026-01-31"'])('an odd value among many of %s is read alike wherever it is', async (value) => {
  const read = async (content) => {
    const { columns, rows } = await ask(content, { sql: SQL }, 'table.jsonl');
    return { columns, rows };
  };
  const many = usual(value);
  for (const odd of [...ODD, ...ODD_TEXT]) {
    const record = recordOf(0, odd);
    expect(await read(many + record + many), odd).toEqual(await read(record + many + many));
  }
});

test('values are copied whole', async () => {
  const sql = `SELECT sum(n), sum(v), count(*) FILTER ("é" = 'ü"' || n) FROM data`;
  const { rows } = await ask(usual('-2.5'), { sql }, 'table.jsonl');
  expect(rows).toEqual([[(COUNT * (COUNT + 1)) / 2, -2.5 * COUNT, COUNT]]);
});

test.each(['01', '1.', '"a\tb"', '"\\x"', '"\\u12"', 'tru', '1 2'])(
  'a late %s is a question, though it is not read',
  async (bad) => {
    const key = await stored(usual('1') + recordOf(0, '1', bad) + usual('1'), 'table.jsonl');
    const { choices } = await fails('Ambiguous', { key, sql: 'SELECT count(*), sum(v) FROM data' });
    expect(choices.map(({ rows }) => rows)).toEqual([[[2 * COUNT + 1, 2 * COUNT]], [[2 * COUNT, 2 * COUNT]]]);
  },
);
