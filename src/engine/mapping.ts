import type { ListSource, XComSource } from '../spec/dag-spec.js';

export type LengthOf = (source: XComSource) => number;

export function listLength(list: ListSource, lengthOf: LengthOf): number {
  if (list.kind === 'literal') return list.length;
  if (list.kind === 'xcom') return lengthOf(list);
  const lengths = list.of.map((part) => listLength(part, lengthOf));
  if (list.kind === 'product') return lengths.reduce((a, b) => a * b, 1);
  if (list.kind === 'concat') return lengths.reduce((a, b) => a + b, 0);
  if (lengths.length === 0) return 0;
  return list.longest ? Math.max(...lengths) : Math.min(...lengths);
}

export interface Element {
  leaf: ListSource;
  /** `null` where the instance takes nothing from this leaf. */
  offset: number | null;
}

/** Which element of each leaf, in order, makes up the instance at `index`. */
export function elementsAt(list: ListSource, index: number | null, lengthOf: LengthOf): Element[] {
  const inRange = index !== null && index >= 0 && index < listLength(list, lengthOf);
  if (list.kind === 'literal' || list.kind === 'xcom') return [{ leaf: list, offset: inRange ? index : null }];
  if (!inRange) return list.of.flatMap((part) => elementsAt(part, null, lengthOf));

  let stride = listLength(list, lengthOf);
  let passed = 0;
  return list.of.flatMap((part) => {
    const length = listLength(part, lengthOf);
    stride /= length;
    passed += length;
    const offsets = { zip: index, concat: index - passed + length, product: Math.floor(index / stride) % length };
    return elementsAt(part, offsets[list.kind], lengthOf);
  });
}
