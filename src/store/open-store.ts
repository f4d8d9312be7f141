import { FolderStore } from './folder-store.js';
import type { Store } from './store.js';

/** Touches nothing until it is used. */
export function openStore(location: string): Store {
  return new FolderStore(location);
}
