// Values that stand for something else: placeholders, durations with units, codes that a spreadsheet has changed.
import { describe, expect, test } from 'vitest';
import { openOutcomes } from './delimited-outcomes.ts';
import { parquet } from './lake.ts';

const { outcome } = await openOutcomes();
const table = (values, name = 'v') => `k,${name}\n${values.map((value, at) => `r${at},"${value}"\n`).join('')}`;
const select = (list, rest = '') => ({ sql: `SELECT ${list} FROM data ${rest}` });

describe('a placeholder', () => {
  test.each(['9999.9', '-99.99', '-999.25', '-32768', '-666666666', '65535', '-7999', '9.96921e+36'])(
    '%s is a question',
    async (word) => {
      const [, asNull] = await outcome(table(['20.5', word, '21.5', word, '21']), select('avg(v)'));
      expect(asNull).toBe('21');
    },
  );

  test.each([
    [['29', '99', '999', '999'], '2126'],
    [['99.99', '-99.99', '49.5', '-99.99'], '-50.49'],
    [['49', '99', '9999'], '10147'],
    [['250', '9999', '4100'], '14349'],
  ])('is not seen in %j', async (values, sum) => {
    expect(await outcome(table(values), select('sum(v)'))).toBe(sum);
  });

  test.each([
    ['target_processing_time', [0.5, -1, 1.5], ['1', '2']],
    ['latencyMs', [120, -1, 80, -1], ['198', '200']],
    ['latency_diff', [5, -1, 2], '6'],
    ['duration', [5, -1, -12, 20], '12'],
    ['vote', [1, -1, 1], '1'],
  ])('-1 in %s: %j', async (name, values, expected) => {
    const sum = select(`sum(${name})`);
    expect(await outcome(table(values, name), sum)).toEqual(expected);
    const stored = await parquet(`SELECT unnest([${values.join()}])::DOUBLE AS ${name}`);
    expect(await outcome(stored, sum, 'a.parquet')).toEqual(expected);
  });

  test('that the statement names is a value', async () => {
    expect(await outcome(table(['4', '-9999', '7']), select('count(*)', 'WHERE v = -9999'))).toBe('1');
    const both = select('max(v) - min(v), count(*) FILTER (v = -9999)');
    expect(await outcome(table(['4', '-9999', '7']), both)).toEqual(['10006|1', '3|0']);
  });

  test.each([
    ['1900-01-01', 'min'],
    ['1970-01-01', 'min'],
    ['9999-12-31', 'max'],
  ])('%s among dates is a question for %s', async (word, name) => {
    const expected = [word, '2026-01-15'];
    expect(await outcome(table(['2026-01-15', word]), select(`${name}(v)`))).toEqual(expected);
    const stored = await parquet(`FROM (VALUES (DATE '2026-01-15'), (DATE '${word}')) t(v)`);
    expect(await outcome(stored, select(`${name}(v)`), 'a.parquet')).toEqual(expected);
  });

  test.each([
    ['99991231', 'max', 99_991_231],
    ['19000101', 'min', 19_000_101],
    ['00000000', 'min', 0],
  ])('%s among days in eight digits is a question for %s', async (word, name, value) => {
    expect(await outcome(table(['20260115', word]), select(`${name}(v)`))).toEqual([String(value), '20260115']);
    expect(await outcome(table(['73500412', word]), select(`${name}(v::INT)`))).toBe(String(value));
  });

  test('in a large Parquet file is a question, unless it ends a range', async () => {
    const stored = await parquet('SELECT if(i % 50 = 0, 9999, 7) AS v, i % 10000 AS w FROM range(50000) t(i)');
    expect(await outcome(stored, select('max(v)'), 'a.parquet')).toEqual(['9999', '7']);
    expect(await outcome(stored, select('max(w)'), 'a.parquet')).toBe('9999');
  });

  test('with a time of day is a question too', async () => {
    const times = ['0001-01-01T00:00:00Z', '2026-03-04T10:00:00Z'];
    expect(await outcome(table(times), select('min(v)'))).toEqual(times);
  });

  test('for an open end compares as it is', async () => {
    const open = select('count(*)', "WHERE v > '2026-06-01'");
    expect(await outcome(table(['2026-01-15', '9999-12-31']), open)).toBe('1');
  });

  test.each([[['1970-01-01', '1985-03-04']], [['1900-01-01', '1950-01-01', '2000-01-01']]])(
    'is not seen in the dates %j',
    async (values) => {
      expect(await outcome(table(values), select('min(v)'))).toBe(values[0]);
    },
  );

  test.each(['(null)', '[NULL]'])('%s among text is a question', async (word) => {
    expect(await outcome(table([word, 'Ann', 'Bo']), select('count(v)'))).toEqual(['3', '2']);
  });

  test('for a cell that was too narrow is not dropped unasked', async () => {
    expect(await outcome(table(['10', '########', '5']), select('sum(v)'))).toContainEqual('15');
  });
});

test.each([
  [['950ms', '1.05s'], '00:00:02'],
  [['45 mins', '1 hour 5 mins'], '01:50:00'],
  [['PT1H2M', 'PT30S'], '01:02:30'],
  [['1.02:00:00', '23:00:00'], '49:00:00'],
  [['01:30:00', '00:45:00'], '02:15:00'],
])('the durations %j add up to %s', async (values, sum) => {
  expect(await outcome(table(values), select('sum(v)'))).toBe(sum);
});

test.each([
  [['1 - Poor', '9', '10 - Excellent', '7'], '27'],
  [['12.50', '7,25', '100'], '119.75'],
  [['50,000', '250,000+', '900', '(X)'], '300900'],
  [['512Mi', '2Gi'], '2684354560'],
  [['1.200,00 H', '30,00 S'], '1170'],
])('a choice adds %j up to %s', async (values, sum) => {
  expect(await outcome(table(values), select('sum(v)'))).toContainEqual(sum);
});

describe('codes', () => {
  const DISTINCT = select('count(DISTINCT zip)');

  test('that may have lost a zero are a question, also as groups', async () => {
    const content = table(['02134', '2134', '10001'], 'zip');
    expect(await outcome(content, DISTINCT)).toEqual(['3', '2']);
    expect(await outcome(content, select('count(*)', 'GROUP BY zip ORDER BY 1'))).toEqual(['1 / 1 / 1', '1 / 2']);
    expect(await outcome(table(['02134', '10001'], 'zip'), DISTINCT)).toBe('2');
  });

  test('that a spreadsheet has rounded are never compared unasked', async () => {
    const content = table(['8.85909E+11', '8.85909E+11'], 'barcode');
    expect(await outcome(content, select('count(DISTINCT barcode)'))).toEqual(['1', '1']);
    expect(await outcome(content, select('count(*)'))).toBe('2');
  });

  test('with an apostrophe are a question', async () => {
    expect(await outcome("k,zip\na,'02134\nb,'10001\n", select('count(*)', "WHERE zip = '02134'"))).toEqual(['0', '1']);
    expect(await outcome("k,era\na,'90s\nb,'80s\n", select('k', "WHERE era = '''90s'"))).toBe('a');
  });
});

describe('dates', () => {
  test('on the first of over twelve months show their order', async () => {
    const months = (count) => Array.from({ length: count }, (_, at) => `${(at % 12) + 1}/1/${at < 12 ? 2024 : 2025}`);
    expect(await outcome(table(months(15)), select('max(v)'))).toBe('2025-03-01');
    const januaries = [2025, 2026].flatMap((year) => [2, 3, 4, 5, 6, 7, 8].map((day) => `0${day}/01/${year}`));
    expect(await outcome(table(januaries), select('max(v)'))).toEqual(['2026-01-08', '2026-08-01']);
    expect(await outcome(table(months(12)), select('max(v)'))).toEqual(['2024-01-12', '2024-12-01']);
  });

  test('in two spellings are one group', async () => {
    const groups = select('count(*)', 'GROUP BY v ORDER BY 1');
    expect(await outcome(table(['1/2/2026', '01/02/2026', '3/4/2026']), groups)).toBe('1 / 2');
  });

  test.each(["v LIKE '2026-01%'", "v LIKE '2026%'", "left(v, 7) = '2026-01'", "substr(v, 1, 4) = '2026'"])(
    'in doubt do not meet %s as they are written',
    async (filter) => {
      const count = select('count(*)', `WHERE ${filter}`);
      expect(await outcome(table(['01/02/2026', '01/03/2026']), count)).toMatch(/^QueryError: .*compare rightly/);
      expect(await outcome(table(['2026-01', '2025-12']), count)).toBe('1');
    },
  );

  test('without marks are dates where the statement needs those', async () => {
    const content = table(['20260115', '20251231']);
    expect(await outcome(content, select('count(*)', "WHERE v >= '2026-01-01'"))).toBe('1');
    expect(await outcome(content, select('max(v)'))).toBe('20260115');
  });
});

test('a statement may parse the text of a typed column itself, but not compare it', async () => {
  const dates = table(['01/15/2026', '12/24/2025']);
  expect(await outcome(dates, select("max(strptime(v, '%m/%d/%Y'))::DATE"))).toBe('2026-01-15');
  expect(await outcome(table(['$1,200.00', '$5.00']), select("sum(translate(v, '$,', '')::DOUBLE)"))).toBe('1205');
  expect(await outcome(dates, select("strptime(v, '%m/%d/%Y')", 'ORDER BY v'))).toMatch(/^QueryError/);
});

test.each([
  [['7.5', '8:30:00', '6.0'], 'hours'],
  [['2w', '3m', '10d'], 'months'],
  [['P7D', 'P1M'], 'months'],
])('%j may be %s, and so are no minutes or seconds', async (values) => {
  expect(String(await outcome(table(values), select('sum(v)')))).not.toMatch(/\d:\d\d:/);
});

test('a statement may not parse one spelling of several', async () => {
  const sum = select("sum(try_cast(translate(v, '$,', '') AS DOUBLE))");
  expect(await outcome(table(['$1,200.00', '($5.00)']), sum)).toMatch(/^QueryError/);
});

test.each([
  [['2026-01-15 10:00:00', '2026-01-15 16:00:00'], "v >= '2026-01-15T09:00:00-05:00'", /without a zone/],
  [['1.5', 'NaN'], 'isnan(v)', /read as NULL/],
])('%j are not tested by %s', async (values, filter, cause) => {
  expect(await outcome(table(values), select('count(*)', `WHERE ${filter}`))).toMatch(cause);
});

test.each([
  ['(PST)', '(EST)'],
  ['Pacific Standard Time', 'Eastern Standard Time'],
])('10:00 %s is after 12:00 %s', async (west, east) => {
  const content = table([`2026-01-15 10:00:00 ${west}`, `2026-01-15 12:00:00 ${east}`]);
  expect(await outcome(content, select('arg_max(k, v)'))).toBe('r0');
});
