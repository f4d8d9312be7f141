// Bundles src/web/page into dist/web: one script, one style sheet and a font, all served by dagtide itself.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** @param {string} root */
export async function buildPage(root) {
  const [source, output] = [join(root, 'src/web/page'), join(root, 'dist/web')];
  rmSync(output, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'styles/index.css', 'icon.svg'].map((name) => join(source, name)),
    outdir: join(output, 'assets'),
    entryNames: '[name]-[hash]',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    loader: { '.woff2': 'file', '.svg': 'copy' },
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
  });
  const names = Object.keys(metafile.outputs).map((path) => basename(path));
  const html = readFileSync(join(source, 'index.html'), 'utf8').replace(
    /\/assets\/\*(\.\w+)/g,
    (_, extension) => `/assets/${names.find((name) => name.endsWith(extension))}`,
  );
  writeFileSync(join(output, 'index.html'), html);
  writeFileSync(join(output, 'LICENSES.txt'), licencesOf(root, Object.keys(metafile.inputs)));
}

/**
 * The bundled packages are not installed for users, so their licences travel with the bundle.
 * @param {string} root
 * @param {string[]} inputs
 * @returns {string}
 */
function licencesOf(root, inputs) {
  const packages = new Set(inputs.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
  const texts = [...packages].toSorted().map((name) => {
    const folder = join(root, 'node_modules', name);
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each)) ?? 'LICENSE';
    return `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`;
  });
  return texts.join('\n\n---\n\n');
}
