import { checkedKey } from './keys.js';
import type { Bucket } from './s3-bucket.js';
import type { BucketLogs } from './s3-logs.js';
import type { LogSlice, LogWriter, Store } from './store.js';

export class S3Store implements Store {
  private opening?: Promise<{ bucket: Bucket; logs: BucketLogs }>;

  constructor(readonly location: string) {}

  async read(key: string, firstBytes?: number): Promise<Buffer | undefined> {
    return (await this.open()).bucket.get(checkedKey(key), firstBytes === undefined ? undefined : [0, firstBytes]);
  }

  async write(key: string, data: string | Buffer): Promise<void> {
    await (await this.open()).bucket.put(checkedKey(key), data);
  }

  async list(folder: string): Promise<string[]> {
    const { objects, folders } = await (await this.open()).bucket.list(checkedKey(folder));
    return [...objects.map(({ name }) => name), ...folders].toSorted();
  }

  async remove(key: string): Promise<void> {
    const { bucket, logs } = await this.open();
    const { objects } = await bucket.list(checkedKey(key), { deep: true });
    await bucket.delete(objects.map(({ name }) => `${key}/${name}`));
    await bucket.delete([key]);
    logs.forget();
  }

  async lastChanged(folder: string): Promise<Date | undefined> {
    const { objects } = await (await this.open()).bucket.list(checkedKey(folder), { deep: true });
    return objects.reduce<Date | undefined>(
      (newest, { changed }) => (newest && newest > changed ? newest : changed),
      undefined,
    );
  }

  appendLog(key: string): LogWriter {
    checkedKey(key);
    let writer: LogWriter | undefined;
    return {
      write: async (chunk) => (writer ??= (await this.open()).logs.append(key)).write(chunk),
      close: async () => writer?.close(),
    };
  }

  async readLog(key: string, offset: number, limit: number): Promise<LogSlice | undefined> {
    return (await this.open()).logs.read(checkedKey(key), offset, limit);
  }

  /** The SDK is slow to load, and most projects never need it. */
  private open(): Promise<{ bucket: Bucket; logs: BucketLogs }> {
    return (this.opening ??= Promise.all([import('./s3-bucket.js'), import('./s3-logs.js')]).then(([buckets, logs]) => {
      const bucket = new buckets.Bucket(this.location);
      return { bucket, logs: new logs.BucketLogs(bucket) };
    }));
  }
}
