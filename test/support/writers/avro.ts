// Avro files from the specification, one record to a block.

function long(value) {
  const bytes = [];
  for (let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)); ; rest >>= 7n) {
    if (rest < 128n) return Buffer.from([...bytes, Number(rest)]);
    bytes.push(Number(rest & 127n) | 128);
  }
}

const sized = (value) => Buffer.concat([long(Buffer.byteLength(value)), Buffer.from(value)]);
const counted = (items) => Buffer.concat([...(items.length > 0 ? [long(items.length), ...items] : []), long(0)]);

/** A union is `['null', type]`. */
function encode(type, value) {
  if (Array.isArray(type)) return (value ?? null) === null ? long(0) : Buffer.concat([long(1), encode(type[1], value)]);
  if (type.type === 'record') return Buffer.concat(type.fields.map((field) => encode(field.type, value[field.name])));
  if (type.type === 'array') return counted(value.map((item) => encode(type.items, item)));
  return ['int', 'long'].includes(type.type ?? type) ? long(value) : sized(value);
}

export function record(name, fields) {
  return { type: 'record', name, fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })) };
}

export const MARKER = Buffer.from('0123456789abcdef');

export function avroFile(schema, records, metadata = {}) {
  const entries = Object.entries({ 'avro.schema': JSON.stringify(schema), ...metadata });
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    counted(entries.map((entry) => Buffer.concat(entry.map(sized)))),
    MARKER,
    ...records.flatMap((one) => [long(1), sized(encode(schema, one)), MARKER]),
  ]);
}
