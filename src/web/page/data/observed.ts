import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that the whole page shares. */
export class Observed<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  /** Gives the function that stops listening. */
  listen(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useObserved<Value>(observed: Observed<Value>): Value {
  const [, redraw] = useState(observed.value);
  useLayoutEffect(() => observed.listen(redraw), [observed]);
  return observed.value;
}
