/** The bytes that `Store.readLog` gives, of a log of `size` bytes. */
export function sliceBounds(size: number, offset: number, limit: number): { start: number; end: number } {
  const start = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
  return { start, end: Math.min(size, start + limit) };
}
