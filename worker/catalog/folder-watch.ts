import { basename, relative } from 'node:path';
import { watch } from 'chokidar';
import { isIgnoreFile, isNeverWalked } from './dag-folder.js';

/** An editor's save is often several writes. */
const QUIET_MS = 60;
/** For changes that send no event: a network disk, a swapped link, a folder that did not exist yet. */
const SWEEP_MS = 15_000;
const CONFIGURATION = /\.(json|ya?ml|toml|ini|cfg)$/;

export type Cause = 'edit' | 'configuration' | 'sweep';

export interface FolderWatch {
  /** Also watches files outside the folder. */
  add(paths: string[]): void;
  close(): Promise<void>;
}

export function watchFolder(folder: string, look: (cause: Cause) => void): FolderWatch {
  let pending: NodeJS.Timeout | undefined;
  let cause: Cause = 'edit';
  const watcher = watch(folder, {
    ignoreInitial: true,
    ignored: (path) => path !== folder && isNeverWalked(basename(path)) && !isIgnoreFile(basename(path)),
  });
  watcher.on('all', (_event, path) => {
    if (CONFIGURATION.test(path)) cause = 'configuration';
    pending ??= setTimeout(() => {
      look(cause);
      cause = 'edit';
      pending = undefined;
    }, QUIET_MS);
  });
  // Edits made while the watcher was starting sent no event. When it fails, the sweep still finds them.
  watcher.on('ready', () => look('edit')).on('error', () => {});
  const sweep = setInterval(() => look('sweep'), SWEEP_MS);
  return {
    add: (paths) => void watcher.add(paths.filter((path) => relative(folder, path).startsWith('..'))),
    async close() {
      clearInterval(sweep);
      clearTimeout(pending);
      await watcher.close();
    },
  };
}
