// Lints, checks the format of and type-checks the Python runner. With --fix it mends what it can first.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const tools = join(root, '.tools/python-lint');
const fix = process.argv.includes('--fix');

/** @type {(program: string, ...args: string[]) => boolean} */
function run(program, ...args) {
  const cache = { RUFF_CACHE_DIR: join(tools, 'ruff-cache'), MYPY_CACHE_DIR: join(tools, 'mypy-cache') };
  const options = { cwd: join(root, 'worker/runners/python'), env: { ...process.env, ...cache } };
  return spawnSync(program, args, { ...options, stdio: 'inherit' }).status === 0;
}

if (!run(process.execPath, join(root, 'scripts/launch.mjs'), 'build')) process.exit(1);
createRequire(import.meta.url)(join(root, 'dist/scripts/install-tool.js')).installTool('python-lint', ['ruff', 'mypy']);
// The types to check against are those of the Airflow that the Python suite runs on.
await (await import('./provision-python.mjs')).default();

const results = [
  run(join(tools, 'bin/ruff'), 'format', ...(fix ? [] : ['--check']), '.'),
  run(join(tools, 'bin/ruff'), 'check', ...(fix ? ['--fix'] : []), '.'),
  run(join(tools, 'bin/mypy'), '--python-executable', process.env.DAGTIDE_PYTHON ?? '', '.'),
];
process.exit(results.every(Boolean) ? 0 : 1);
