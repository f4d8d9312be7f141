import { pathToFileURL } from 'node:url';
import { transformSync } from 'esbuild';

function compile(source: string, path: string): { code: string; map: string } {
  return transformSync(source, {
    sourcefile: path,
    loader: 'ts',
    format: 'cjs',
    target: 'node20',
    sourcemap: 'both',
    supported: { 'dynamic-import': false },
    define: {
      'import.meta.dirname': '__dirname',
      'import.meta.filename': '__filename',
      'import.meta.url': JSON.stringify(pathToFileURL(path).href),
    },
  });
}

/** A jest transformer, so that a project needs no compiler of its own to test TypeScript DAGs. */
export default { process: compile };
