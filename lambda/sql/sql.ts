// Names, keys and option values enter generated SQL only through these functions.

/** DuckDB parses one string of JSON ten times as fast as a list of literals. */
const LONG_LIST = 50;

/** DuckDB's parser stops at a NUL, and takes only well-formed Unicode. */
export function literal(text: string): string {
  const pieces = text.toWellFormed().split('\0');
  const quoted = pieces.map((piece) => `'${piece.replaceAll("'", "''")}'`);
  return quoted.length === 1 ? quoted[0]! : `(${quoted.join(' || chr(0) || ')})`;
}

export function identifier(name: string): string {
  return `"${name.toWellFormed().replaceAll('\0', '\ufffd').replaceAll('"', '""')}"`;
}

export function list(texts: readonly (string | null)[]): string {
  if (texts.length > LONG_LIST) {
    const json = JSON.stringify(texts.map((text) => text?.toWellFormed() ?? null));
    return `from_json(${literal(json)}, '["VARCHAR"]')`;
  }
  return `[${texts.map((text) => (text === null ? 'NULL' : literal(text))).join(', ')}]`;
}

/** What two spellings of one name have in common. */
export function fold(name: string): string {
  return name.normalize().toLowerCase();
}

/** Joins rows by their columns' names, as a balanced tree, since DuckDB limits how deeply a statement nests. */
export function unionOf(queries: string[]): string {
  const half = queries.length >> 1;
  if (half === 0) return queries[0]!;
  return `(${unionOf(queries.slice(0, half))}) UNION ALL BY NAME (${unionOf(queries.slice(half))})`;
}

/** A JSON object as text. Each member is a name, and SQL for its value as JSON text. */
export function jsonObjectSql(members: [name: string, json: string][]): string {
  const pieces = members.map(([name, json], index) => {
    const start = `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`;
    return `${literal(start)}, coalesce(${json}, 'null')`;
  });
  return `concat(${pieces.join()}, '}')`;
}

export const INSTANT_TYPE = /^TIMESTAMPTZ|ZONE$/;
/** A struct, map or list, as DuckDB writes its type. */
export const NESTED_TYPE = /^(STRUCT|MAP)|\]$/;
