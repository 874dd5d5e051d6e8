// A record that follows many like it takes a shorter way through the reader than one that comes first.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RecordWriter } from '../../lambda/formats/json/record-writer.ts';

const MODEL_COUNT = 40;
const recordOf = ([id, skipped, name]) => `{"id":${id}, "skipped": ${skipped},"Name":${name} }`;
const MODEL = recordOf(['7', '[1]', '"tea"']);

/** The last row, where the last record ends, and the shape of all. Or else why the last record is no JSON. */
async function outcome(before, record, after) {
  const writer = new RecordWriter({ options: {}, session: {}, wanted: new Set(['id', 'name']) }, { key: 'a' });
  for (let count = 0; count < before; count++) writer.read(Buffer.from(`${MODEL}\n${MODEL}\0`), 0);
  try {
    const end = writer.read(Buffer.from(`${record}${after}\0`), 0);
    return [
      String((await writer.finish()).held)
        .split('\n')
        .at(-2),
      end,
      writer.packedShape(),
    ];
  } catch ({ message, at }) {
    return [message, at, String((await writer.finish()).held).split('\n').length - before];
  }
}

test('a record is read alike, or refused alike, wherever it stands', async () => {
  const value = fc.oneof(
    fc.json({ maxDepth: 1, stringUnit: 'grapheme' }),
    fc.string({ unit: fc.constantFrom(...'0179.-e'.split('')), minLength: 1, maxLength: 12 }),
    fc.string({ unit: fc.constantFrom(...'abé !#"\\]\tn'.split('')), maxLength: 14 }).map((text) => `"${text}"`),
    fc.constantFrom('7', ' 7', '7 ', '"tea"', '"Total"', 'null', 'NaN', `"${'long'.repeat(900)}"`),
  );
  const record = fc.tuple(value, value, value).map(recordOf);
  const text = fc.oneof(
    record,
    record,
    fc.tuple(record, fc.nat(60)).map(([whole, end]) => whole.slice(0, end + 1)),
  );
  const isAlike = fc.asyncProperty(text, fc.constantFrom('', `\n${MODEL}`), async (last, after) => {
    expect(await outcome(MODEL_COUNT, last, after)).toEqual(await outcome(1, last, after));
  });
  await fc.assert(isAlike, { seed: 25, numRuns: 3000 });
});
