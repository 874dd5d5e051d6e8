/** Whether files or sheets with these columns may be one table: one has all of the other's, or they share half. */
export function areAlike(one: Set<string>, other: Set<string>): boolean {
  const shared = one.intersection(other).size;
  return shared === Math.min(one.size, other.size) || 2 * shared >= one.union(other).size;
}
