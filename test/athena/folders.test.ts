// What is refused of a folder before Athena is asked.
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../lambda/core/tool.ts';
import { defineTable } from '../../lambda/tools/athena/prefix/define.ts';
import { inspectTrinoStatement } from '../../lambda/tools/athena/statement.ts';
import { openLake, parquet } from '../query/lake.ts';
import { albLine } from '../tables/logs/samples.ts';

const define = defineTool({
  name: 'define',
  description: 'Defines a folder for Athena.',
  input: z.object({ folder: z.any(), sql: z.string(), options: z.any() }),
  output: z.object({ format: z.string() }),
  actions: ['read'],
  access: () => [],
  async run({ folder, sql, options }, context) {
    const reading = { format: undefined, options, canTake: () => true };
    return { format: (await defineTable(folder, reading, inspectTrinoStatement(sql), context)).format };
  },
});
const { data, agent } = await openLake({}, { tools: [define] });

async function outcome(prefix, select, options = {}) {
  const args = { folder: { bucket: data.name, prefix }, sql: `select ${select} from data`, options };
  const reply = JSON.parse((await agent.raw('define', args)).content[0].text);
  return reply.error ?? reply.format;
}

test("Parquet's strings of figures are ranked as text only by choice", async () => {
  const rows = "SELECT v, { v: v } AS nested, 'tea' AS name FROM (VALUES ('9'), ('1200')) AS t(v)";
  await data.put('strings/a.parquet', await parquet(rows));
  expect(await outcome('strings/', 'max(v)')).toBe('Unsupported');
  expect(await outcome('strings/', 'max(nested.v)', { types: { v: 'VARCHAR' } })).toBe('Unsupported');
  expect(await outcome('strings/', 'max(cast(v as bigint))')).toBe('parquet');
  expect(await outcome('strings/', 'max(v)', { types: { v: 'VARCHAR' } })).toBe('parquet');
  expect(await outcome('strings/', 'max(name)')).toBe('parquet');
  expect(await outcome('strings/', 'count(v)')).toBe('parquet');
});

test('times in files past the sample are cut only by choice', async () => {
  const file = await parquet("SELECT TIMESTAMP_MS '2026-03-02 09:00:01.120' AS t, 1 AS n");
  await data.put('few/a.parquet', file);
  await data.putAll(Object.fromEntries(Array.from({ length: 33 }, (_, at) => [`many/part-${at}.parquet`, file])));
  expect(await outcome('few/', 'max(t)')).toBe('parquet');
  expect(await outcome('many/', 'max(t)')).toBe('Unsupported');
  expect(await outcome('many/', 'max(t)', { time_precision: 'ms' })).toBe('parquet');
  expect(await outcome('many/', 'sum(n)')).toBe('parquet');
});

test.each([20, 20_000])('a total among %i rows of Parquet is counted only by choice', async (count) => {
  const rows = `SELECT md5(i::text) AS k, sum(i % 89 + 7)::BIGINT AS n FROM range(${count}) t(i) GROUP BY ROLLUP (1)`;
  await data.put(`rollup${count}/a.parquet`, await parquet(rows));
  expect(await outcome(`rollup${count}/`, 'sum(n)')).toMatch(/Unsupported|Ambiguous/);
  expect(await outcome(`rollup${count}/`, 'sum(n)', { totals: 'keep' })).toBe('parquet');
});

test('months in text are not compared with days', async () => {
  await data.putAll({
    'month-folders/month=2026-02/a.csv': 'k,n\na,1\n',
    'month-cells/a.csv': 'month,n\n2026-02,1\n2026-03,2\n',
    'month-strings/a.parquet': await parquet("SELECT '2026-02' AS month, 1 AS n"),
  });
  for (const prefix of ['month-folders/', 'month-cells/', 'month-strings/']) {
    expect(await outcome(prefix, "count_if(month between '2026-01-15' and '2026-02-01')")).toBe('QueryError');
    expect(await outcome(prefix, "count_if(month = '2026-02')")).toMatch(/csv|parquet/);
  }
});

test('a value that is read as NULL is not searched for', async () => {
  await data.putAll({ 'alb/a.log': `${albLine()}\n`, 'gaps/a.csv': 'k,note,n\na,,1\nb,x,5\n' });
  expect(await outcome('alb/', 'count_if(target_processing_time = -1)')).toBe('QueryError');
  expect(await outcome('alb/', "count_if(error_reason in ('-'))")).toBe('QueryError');
  expect(await outcome('alb/', 'count_if(target_processing_time < 0.5)')).toBe('alb');
  expect(await outcome('gaps/', "count_if(note = '')")).toBe('QueryError');
  expect(await outcome('gaps/', "count_if(note = '' or note is null)")).toBe('csv');
});

test("a log's dash is not left out by a negated test", async () => {
  await data.put('dashes/a.log', `${albLine()}\n`);
  expect(await outcome('dashes/', "count_if(error_reason not like 'Lambda%')")).toBe('QueryError');
  expect(await outcome('dashes/', "count_if(error_reason <> 'x' or error_reason is null)")).toBe('alb');
  expect(await outcome('dashes/', "count_if(error_reason <> '-'), count_if(request_verb != 'GET')")).toBe('alb');
});

test('amounts in several currencies are not added up', async () => {
  await data.putAll({
    'money-cells/a.csv': 'qty,amount,currency\n1,5,USD\n3,700,JPY\n',
    'money-strings/a.parquet': await parquet("FROM (VALUES (1, 5, 'USD'), (3, 700, 'JPY')) t(qty, amount, currency)"),
  });
  for (const prefix of ['money-cells/', 'money-strings/']) {
    expect(await outcome(prefix, 'sum(data.amount)')).toBe('QueryError');
    expect(await outcome(prefix, "sum(amount) filter (where currency = 'USD')")).toMatch(/csv|parquet/);
    expect(await outcome(prefix, 'round(sum(qty * coalesce(cast(amount as double), 0)))')).toBe('QueryError');
    expect(await outcome(prefix, 'sum(case when amount > 9 then qty end)')).toMatch(/csv|parquet/);
    expect(await outcome(prefix, 'sum(qty)')).toMatch(/csv|parquet/);
  }
});
