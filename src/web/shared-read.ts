const SHORTEST_MS = 500;
const LONGEST_MS = 10_000;
/** However many pages poll, reading takes about a tenth of the time at most. */
const REST_FACTOR = 10;

/** One read for all who ask at about the same time. The dearer it is, the longer its answer is kept. */
export class SharedRead<Value> {
  private current?: { value: Promise<Value>; expires: number };

  constructor(private readonly read: () => Promise<Value>) {}

  get(): Promise<Value> {
    if (this.current && Date.now() < this.current.expires) return this.current.value;
    const begun = Date.now();
    const current = (this.current = { value: this.read(), expires: Infinity });
    current.value.then(
      () => (current.expires = Date.now() + Math.min(LONGEST_MS, SHORTEST_MS + (Date.now() - begun) * REST_FACTOR)),
      () => (current.expires = 0),
    );
    return current.value;
  }

  /** After a change, which the next answer must show. */
  forget(): void {
    this.current = undefined;
  }
}
