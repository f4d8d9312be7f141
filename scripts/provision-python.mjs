import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** Also jest's global set-up. Unless DAGTIDE_PYTHON names one, the suite gets a Python of its own, kept between runs. */
export default async function provision() {
  if (process.env.DAGTIDE_PYTHON) return;
  const installer = fileURLToPath(new URL('../dist/worker/runners/python/install.js', import.meta.url));
  const { installPython } = createRequire(import.meta.url)(installer);
  const folder = fileURLToPath(new URL('../.tools/airflow', import.meta.url));
  process.env.DAGTIDE_PYTHON = await installPython(folder, { report: console.error });
}
