/** One step of FNV-1, which is quick enough to run on the cells of every row. */
export const withByte = (hash: number, byte: number): number => Math.imul(hash, 16_777_619) ^ byte;
