import { dirname, join } from 'node:path';

const root = dirname(require.resolve('dagtide/package.json'));

/** The path of a file in this copy's `dist/`, wherever the calling code was loaded from. */
export function builtFile(path: string): string {
  return join(root, 'dist', path);
}
