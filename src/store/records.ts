import pLimit from 'p-limit';
import { DagtideError } from '../spec/errors.js';
import { LIMITS } from '../spec/limits.js';
import { keySegment } from './keys.js';
import type { Store } from './store.js';

/** A folder of small JSON documents, one for each id, so that writers of different ids never collide. */
export class Records<Entry> {
  constructor(
    readonly folder: string,
    private readonly idName: string,
    readonly idOf: (entry: Entry) => string,
  ) {}

  get(store: Store, id: string): Promise<Entry | undefined> {
    return this.readKey(store, this.keyOf(id));
  }

  check(entry: Entry): void {
    const id = this.idOf(entry);
    if (id.trim() !== '' && id.length <= LIMITS.idBytes) return;
    throw new DagtideError(
      'invalid',
      `A ${this.idName} must have 1 to ${LIMITS.idBytes} characters, not "${id.slice(0, 300)}".`,
    );
  }

  async set(store: Store, entry: Entry): Promise<void> {
    this.check(entry);
    await store.write(this.keyOf(this.idOf(entry)), JSON.stringify(entry));
  }

  /** Whether it existed. */
  async delete(store: Store, id: string): Promise<boolean> {
    if ((await store.read(this.keyOf(id))) === undefined) return false;
    await store.remove(this.keyOf(id));
    return true;
  }

  /** In the order of their ids. */
  async list(store: Store): Promise<Entry[]> {
    const limit = pLimit(16);
    const names = (await store.list(this.folder)).filter((name) => name.endsWith('.json'));
    const entries = await Promise.all(names.map((name) => limit(() => this.readKey(store, `${this.folder}/${name}`))));
    return entries.filter((entry) => entry !== undefined).toSorted((a, b) => (this.idOf(a) < this.idOf(b) ? -1 : 1));
  }

  private async readKey(store: Store, key: string): Promise<Entry | undefined> {
    const data = await store.read(key);
    try {
      return data && (JSON.parse(data.toString()) as Entry);
    } catch {
      // The parser's own message would quote the text, which may be a secret.
      throw new DagtideError('failed', `${store.location}/${key} is not JSON. Remove it, and set it again.`);
    }
  }

  private keyOf(id: string): string {
    return `${this.folder}/${keySegment(id)}.json`;
  }
}
