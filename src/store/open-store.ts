import { FolderStore } from './folder-store.js';
import { S3Store } from './s3-store.js';
import type { Store } from './store.js';

/** `location` is a folder or `s3://bucket/prefix`. Nothing is touched until the store is used. */
export function openStore(location: string): Store {
  return location.startsWith('s3://') ? new S3Store(location) : new FolderStore(location);
}
