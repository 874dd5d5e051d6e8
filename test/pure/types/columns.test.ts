import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { column, typed } from './tables.ts';

const TZ = 'TIMESTAMPTZ';
const STRINGS = { declared: 'string' };
const GERMAN = { delimiter: ';' };

test.each([
  [['1', '-2', '+3', null], 'BIGINT', [1, -2, 3, null]],
  [['9007199254740993', '1'], 'BIGINT', ['9007199254740993', 1]],
  [['1'.repeat(30), '1'], 'HUGEINT', ['1'.repeat(30), 1]],
  [['0.1', '.25', '3'], 'DECIMAL(18,2)', [0.1, 0.25, 3]],
  [['1.234', '2'], 'DECIMAL(18,3)', [1.234, 2]],
  [['0.00000001', '0.1'], 'DECIMAL(18,8)', [1e-8, 0.1]],
  [['0.30000000000000004', '0.00012345678901234567'], 'DOUBLE', [0.30000000000000004, 0.00012345678901234567]],
  [['0.12345678901234567890123'], 'DECIMAL(38,23)', ['0.12345678901234567890123']],
  [['1e5', '2.5E-3', '-inf', 'Infinity'], 'DOUBLE', [100_000, 0.0025, '-Infinity', 'Infinity']],
  [['1,234.5', '1,234', "2'000", '1,00,000'], 'DECIMAL(18,1)', [1234.5, 1234, 2000, 100_000]],
  [['1.234,5', '1.234', '2\u00a0000,25', '0,125', '1,5E+02'], 'DOUBLE', [1234.5, 1234, 2000.25, 0.125, 150]],
  [['2.5', '2.50', '3.99'], 'DECIMAL(18,2)', [2.5, 2.5, 3.99]],
  [['4.5', '4.25', '4.1'], 'DECIMAL(18,2)', [4.5, 4.25, 4.1]],
  [['-999', '1200', '-5'], 'BIGINT', [-999, 1200, -5]],
  [['1,200', '950'], 'BIGINT', [1200, 950]],
  [['1.200', '950'], 'BIGINT', [1200, 950], GERMAN],
  [['125,000', '250,000', '1,000,000'], 'BIGINT', [125_000, 250_000, 1_000_000]],
  [['$1,200', '$3,125'], 'BIGINT', [1200, 3125]],
  [['(5)', '7-', '−3', '-€4', '€ 2', '6 EUR', '(8) €', null], 'BIGINT', [-5, -7, -3, -4, 2, 6, -8, null]],
  [[' $1,234.50 ', ' $-   ', ' $(4.50)', '($2.00)', '$-1'], 'DECIMAL(18,2)', [1234.5, 0, -4.5, -2, -1]],
  [['1.234 €', '-4.5 €', '3'], 'DECIMAL(18,3)', [1.234, -4.5, 3], { declared: 'number' }],
  [['3', 'NA', 'n/a', '#DIV/0!', '-', 'NaN', ' ', ''], 'BIGINT', [3, null, null, null, null, null, null, null]],
  [['1.0', '2.0'], 'DECIMAL(18,1)', [1, 2], { name: 'user_id' }],
  [['true', 'FALSE', 'null'], 'BOOLEAN', [true, false, null]],
  [
    ['2026/1/2', '3 Feb 2026', 'March 4th, 2026', '05.05.2026', '25-DEC-26', 'Monday, Sept 7, 2026', 'NaT'],
    'DATE',
    ['2026-01-02', '2026-02-03', '2026-03-04', '2026-05-05', '2026-12-25', '2026-09-07', null],
  ],
  [['0001-01-01', '9999-12-31', '2026/1/2'], 'DATE', ['0001-01-01', '9999-12-31', '2026-01-02']],
  [
    ['3. März 2026', '4 juil. 2026', '5 de agosto de 2026', '6-Okt-26'],
    'DATE',
    ['2026-03-03', '2026-07-04', '2026-08-05', '2026-10-06'],
  ],
  [
    ['25DEC2026', '2026年1月2日', '2026. 10. 2.', '0000-00-00'],
    'DATE',
    ['2026-12-25', '2026-01-02', '2026-10-02', null],
  ],
  [
    ['25-DEC-26 10.30.00.500000 PM', '25.12.2026 9:05 Uhr'],
    'TIMESTAMP',
    ['2026-12-25T22:30:00.5', '2026-12-25T09:05:00'],
  ],
  [['€ 9,-', '€ 10,50', '-2,–'], 'DECIMAL(18,2)', [9, 10.5, -2]],
  [['9.', '10.5'], 'DECIMAL(18,1)', [9, 10.5]],
  [['0001-01-01 00:00:00.0000000'], 'TIMESTAMP', ['0001-01-01T00:00:00']],
  [['kr. 9,00', '– 1.200,00'], 'DECIMAL(18,2)', [9, -1200]],
  [['12/25/26', '1/2/26'], 'DATE', ['2026-12-25', '2026-01-02']],
  [['01.02.2026'], 'DATE', ['2026-02-01'], GERMAN],
  [['12/25/2026 3:04 PM', '1/2/2026 12:00:01 am'], 'TIMESTAMP', ['2026-12-25T15:04:00', '2026-01-02T00:00:01']],
  [
    ['Feb 9, 2026, 3:04\u202fp.m.', 'Mon Feb  9 11:05:00 2026'],
    'TIMESTAMP',
    ['2026-02-09T15:04:00', '2026-02-09T11:05:00'],
  ],
  [['2026-01-01 10:00:00,123', '2026-01-02'], 'TIMESTAMP', ['2026-01-01T10:00:00.123', '2026-01-02T00:00:00']],
  [['2026-01-01 10:00:00.123456789'], 'TIMESTAMP_NS', ['2026-01-01T10:00:00.123456789']],
  [['2026-01-01T10:00:00+02:00', '2026-01-01 10:00 +0530'], TZ, ['2026-01-01T08:00:00Z', '2026-01-01T04:30:00Z']],
  [['9:30:00', '2:05 PM', '23:59'], 'TIME', ['09:30:00', '14:05:00', '23:59:00']],
  [['9:30:00', '125:00:00', '-01:30:00.5'], 'INTERVAL', ['09:30:00', '125:00:00', '-01:30:00.5']],
  [['0 days 01:02:03', '1 day, 2:00:00', '-1 days +23:00:00'], 'INTERVAL', ['01:02:03', '26:00:00', '-01:00:00']],
  [['08:00:00'], 'INTERVAL', ['08:00:00'], { declared: 'duration' }],
])('%j is read as %s', async (written, type, values, options) => {
  expect(await column(written, options)).toMatchObject({ type, values, kinds: [] });
});

test.each([
  '2026-02-09 11:05:00 AM US/Eastern',
  '2026-02-09 11:05 EST',
  'Mon, 09 Feb 2026 16:05:00 GMT',
  '09/Feb/2026:17:05:00 +0100',
  'Mon Feb  9 08:05:00 PST 2026',
  'Mon Feb 09 2026 17:05:00 GMT+0100 (Central European Standard Time)',
  '2026-02-09 16:05:00 +0000 UTC',
  '2026-02-09T17:05+01:00[Europe/Paris]',
  '2026/02/09 9:35:00 PM GMT+5:30',
  '2026-02-09 16:05:00.000000 UTC',
])('%s is an instant', async (written) => {
  expect(await column([written])).toMatchObject({ type: TZ, values: ['2026-02-09T16:05:00Z'], kinds: [] });
});

test.each(['en', 'en-GB', 'de', 'de-AT', 'fr', 'es', 'it', 'pt', 'nl'])(
  'months are read by their names in %s',
  async (locale) => {
    const days = Array.from({ length: 12 }, (_, month) => new Date(Date.UTC(2026, month, 5)));
    for (const month of ['long', 'short']) {
      const { format } = new Intl.DateTimeFormat(locale, { month, timeZone: 'UTC' });
      const { values } = await column(days.map((day) => `5 ${format(day)} 2026`));
      expect(values).toEqual(days.map((day) => day.toISOString().slice(0, 10)));
    }
  },
);

test('the zones of a column are reported', async () => {
  const { offsets } = await column([
    '2026-01-01T10:00:00Z',
    '2026-01-01T10:00:00-07:00',
    '2026-01-01 10:00 Asia/Tokyo',
  ]);
  expect(offsets.toSorted()).toEqual(['+00:00', '-07:00', 'Asia/Tokyo']);
});

test.each([
  [['01234', '12345']],
  [['10001', '94105', '10001-1234']],
  [['10001', '94105', 'SW1A 1AA'], { name: 'PostalCode' }],
  [['+4915112345678', '+4930123456']],
  [['5551234567', '5551234568', '(555) 123-4567']],
  [['10.100.200.100', '192.168.100.200']],
  [['1.10', '1.20'], { name: 'app_version' }],
  [['1,2', '3', '1,2,3']],
  [['Alien', '1984', 'Up', '300', 'Heat']],
  [['12A', '14C', '3F']],
  [['NA', 'DE']],
  [['item1', 'item10', 'item9']],
  [['2026-Q4', '2027-Q1']],
  [['18-24', '25-34', '65+']],
  [['12 Main', '9 Broadway']],
  [['ABC 123', 'XYZ 9']],
  [['1)', '2)']],
  [['Market 12 34', 'Marketing 2026', 'Unit-26']],
  [['NA', 'EMEA', 'APAC']],
  [['N/A', 'none', 'some']],
  [['NULL', 'Smith', null]],
  [['null', 'x', ''], STRINGS],
  [['true', 'false'], STRINGS],
  [['true', 'false', 'unknown']],
  [[' 1', '2'], { as_written: true }],
])('%j is text, with no question', async (values, options) => {
  expect(await column(values, options)).toMatchObject({ type: 'VARCHAR', values, kinds: [] });
});

const TEXT = Symbol('as written');

test.each([
  [['9', '100', 'pending'], 'null_words', [TEXT, [9, 100, null]]],
  [['1.5', '3.5', '2,5'], 'null_words', [TEXT, [1.5, 3.5, null], [1.5, 3.5, 2.5]]],
  [['2026-02-30', '2026-01-01'], 'null_words', [TEXT, [null, '2026-01-01']]],
  [['2026-01-01 13:00 PM', '2026-01-01'], 'null_words', [TEXT, [null, '2026-01-01']]],
  [['9:30', '10:15', 'closed'], 'null_words', [TEXT, ['09:30:00', '10:15:00', null]]],
  [['Oslo', 'NULL'], 'null_words', [TEXT, ['Oslo', null]]],
  [
    ['1,234', '2,500'],
    'decimal_separator',
    [
      [1234, 2500],
      [1.234, 2.5],
    ],
    GERMAN,
  ],
  [
    ['1.200', '950'],
    'decimal_separator',
    [
      [1.2, 950],
      [1200, 950],
    ],
    { delimiter: '\t' },
  ],
  [
    ['$15.000', '$7.500'],
    'decimal_separator',
    [
      [15, 7.5],
      [15_000, 7500],
    ],
  ],
  [['01/03/2026'], 'date_order', [['2026-03-01'], ['2026-01-03']]],
  [['01/02/03'], 'date_order', [['2003-02-01'], ['2003-01-02'], ['2001-02-03']]],
  [
    ['12/25/55', '12/25/85'],
    'unit',
    [
      ['1955-12-25', '1985-12-25'],
      ['2055-12-25', '1985-12-25'],
    ],
  ],
  [['2026-01-01 12:00 CST'], 'unit', [['2026-01-01T18:00:00Z'], ['2026-01-01T04:00:00Z']]],
  [
    ['25:30', '9:15'],
    'unit',
    [
      ['25:30:00', '09:15:00'],
      ['00:25:30', '00:09:15'],
    ],
  ],
  [
    ['12%', '4.5 %'],
    'unit',
    [
      [0.12, 0.045],
      [12, 4.5],
    ],
  ],
  [['$5', '¥500', null], 'unit', [TEXT, [5, null, null], [null, 500, null]]],
  [['Jan 2026', 'Feb-26', '3/2026'], 'type', [TEXT, ['2026-01-01', '2026-02-01', '2026-03-01']]],
  [['09', '25', '100'], 'type', [TEXT, [9, 25, 100]]],
  [['9 Mbps', '100 Mbps'], 'type', [TEXT, [9, 100]]],
  [['900', '1.2M'], 'unit', [TEXT, [900, 1_200_000], [null, 1.2], [900, null]]],
  [['9 kg', '100 kg'], 'type', [TEXT, [9, 100]]],
  [['101,102', '205,310,400', '77'], 'type', [TEXT, [101_102, 205_310_400, 77]]],
  [['9', '100'], 'type', [TEXT, [9, 100]], STRINGS],
  [['1.50', '1.5'], 'type', [TEXT, [1.5, 1.5]], { declared: 'mixed' }],
  [
    ['12.5', '-999', '9'],
    'null_words',
    [
      [12.5, -999, 9],
      [12.5, null, 9],
    ],
  ],
  [['1 day', '7 Days'], 'type', [TEXT, [1, 7]]],
  [['12345678901234567891'], 'type', [TEXT, TEXT], STRINGS],
  [['1'.repeat(40)], 'type', [TEXT, [Number('1'.repeat(40))]]],
])('%j has a doubt of the kind %s, which each reading settles', async (written, kind, expected, options) => {
  const { readings, ...own } = await column(written, options);
  expect(own).toMatchObject({ type: 'VARCHAR', values: written, kinds: [kind] });
  expect(readings.map(({ values }) => values)).toEqual(expected.map((values) => (values === TEXT ? written : values)));
  expect(readings.flatMap(({ doubts }) => doubts)).toEqual([]);
});

test.each([
  [
    ['1', '2', 'pending'],
    [false, false],
  ],
  [
    ['1', '2', 'about 3'],
    [false, true, true],
  ],
  [
    ['$5', '¥500'],
    [false, true, true],
  ],
])('a reading of %j that drops an amount needs consent', async (written, expected) => {
  expect((await column(written)).readings.map(({ needsConsent }) => needsConsent === true)).toEqual(expected);
});

test.each([
  ['%d/%m/%Y', ['01/02/2026', '2026-03-04'], ['2026-02-01', '2026-03-04']],
  ['%m/%d/%Y', ['01/02/2026 10:30'], ['2026-01-02T10:30:00']],
  ['%m/%d/%Y %H:%M', ['01/02/2026 10:30'], ['2026-01-02T10:30:00']],
  ['%m/%d/%Y', ['01-02-2026'], ['2026-01-02']],
  ['%d.%m.%y', ['01.02.26'], ['2026-02-01']],
  ['%Y%m%d', ['20260102'], ['2026-01-02']],
  ['%Y%m%d', ['20260102', '5'], [20_260_102, 5]],
  ['%Y-%d-%m', ['2026-01-02'], ['2026-02-01']],
  ['%d/%m/%Y', ['01/02/2026', '12/25/2026'], ['2026-01-02', '2026-12-25']],
  ["%Y'%m'%d", ["2026'01'02"], ['2026-01-02']],
])('date_format %s reads %j as %j', async (date_format, written, values) => {
  expect((await column(written, { date_format })).values).toEqual(values);
});

test('null_values applies to numbers and to text', async () => {
  const options = { null_values: ['-999', 'x'] };
  expect((await column(['-999', '5', 'x'], options)).values).toEqual([null, 5, null]);
  expect((await column(['x', 'y'], options)).values).toEqual([null, 'y']);
});

test.each([
  ['varchar', ['1.10', '007'], ['1.10', '007']],
  ['INTEGER', ['007', '2.0', 'NA'], [7, 2, null]],
  ['decimal(38, 2)', ['1.200,50 €'], [1200.5]],
  ['DOUBLE OR NULL', ['1.5', 'about 2'], [1.5, null]],
  ['DATE', ['2026-01-02 00:00:00'], ['2026-01-02']],
  ['BOOLEAN', ['yes', '0'], [true, false]],
  ['INTERVAL', ['5 minutes'], ['00:05:00']],
  ['INTEGER[]', ['[1, 2]'], [[1, 2]]],
])('types %s reads %j as %j', async (type, written, values) => {
  expect(await column(written, { types: { V: type } })).toMatchObject({ values, kinds: [] });
});

test.each([
  ['INTEGER', ['1', '2.5']],
  ['INTEGER OR NULL', ['1', '2.5']],
  ['TINYINT', ['1', '300']],
  ['DECIMAL(18,1)', ['1', '0.25']],
  ['DOUBLE', ['1', '12345678901234567891']],
  ['BIGINT', ['1', 'many']],
  ['DATE', ['2026-01-01', '2026-01-02 10:00:00']],
  ['TIMESTAMP', ['2026-01-01', '2026-01-02 10:00:00+02']],
  ['BOOLEAN', ['1', '2']],
  ['INTEGER[]', ['[1]', '[1, x]']],
])('types %s refuses %j, and names the value', async (type, written) => {
  const message = expect.stringContaining(written[1]);
  await expect(column(written, { types: { v: type } })).rejects.toMatchObject({ code: 'InvalidArgument', message });
});

test.each(['INT) FROM t; --', 'DECIMAL(99,2)', 'NOPE', ''])('types refuses %j', async (type) => {
  await expect(column(['1'], { types: { v: type } })).rejects.toMatchObject({ code: 'InvalidArgument' });
});

test('no type adds dollars to yen', async () => {
  expect((await column(['$5', '¥500'], { types: { v: 'DOUBLE' } })).kinds).toEqual(['unit']);
});

test('a column that is not wanted settles the decimal mark and the order of dates', async () => {
  const columns = { n: ['1.234'], day: ['01/02/2026'], share: ['0,5'], end: ['25/12/2026'] };
  expect((await typed([{ columns, ...GERMAN }], {}, ['n'])).values).toEqual([1234]);
  expect((await typed([{ columns, ...GERMAN }], {}, ['day'])).values).toEqual(['2026-02-01']);
});

test('each file keeps its own conventions, and lends them only to files like it', async () => {
  const file = (value, delimiter) => ({ columns: { v: [value] }, delimiter });
  const numbers = await typed([file('1,5', ';'), file('1.000', ';'), file('1,000.5')]);
  expect(numbers.values).toEqual([1.5, 1000, 1000.5]);
  expect((await typed([file('25/12/2026'), file('12/26/2026')])).values).toEqual(['2026-12-25', '2026-12-26']);
  expect((await typed([file('25/12/2026'), file('01/02/2026')])).values).toEqual(['2026-12-25', '2026-02-01']);
  for (const others of [[file('25.12.2026')], [file('25/12/2026', ';')], [file('25/12/2026'), file('12/25/2026')]])
    expect(await typed([...others, file('01/02/2026')])).toMatchObject({ kinds: ['date_order'], isSettled: false });
});

test('a column is typed the same whichever others are wanted, and wherever its values stand', async () => {
  const value = fc.constantFrom(
    '7',
    '1.234',
    '1,234',
    '0,5',
    '1.5',
    '01/02/2026',
    '25/12/2026',
    '12/25/2026',
    'x',
    null,
  );
  const values = value.chain((usual) =>
    fc.array(fc.oneof(fc.constant(usual), fc.constant(usual), value), { minLength: 2, maxLength: 2 }),
  );
  const file = fc.record({
    columns: fc.record({ a: values, b: values }, { requiredKeys: ['a'] }),
    delimiter: fc.constantFrom(',', ';'),
  });
  const essence = ({ type, kinds, values: own, readings }) => [
    type,
    kinds,
    own.toSorted(),
    readings.map((one) => one.arguments),
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 3 }), async (files) => {
      const upsideDown = files.map(({ columns, delimiter }) => ({
        columns: Object.fromEntries(Object.entries(columns).map(([name, own]) => [name, own.toReversed()])),
        delimiter,
      }));
      expect(essence(await typed(upsideDown, {}, ['a', 'b']))).toEqual(essence(await typed(files, {}, ['a'])));
    }),
    { seed: 25, numRuns: 30 },
  );
});
