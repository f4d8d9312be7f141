import { DagtideError } from '../../../src/spec/errors.js';

/** A .py entry in a zip file's directory. */
// oxlint-disable-next-line no-control-regex
const ZIPPED_PYTHON = /PK\x01\x02[^]{42}[^/\0]{1,255}\.py/;

/** Airflow's safe mode: a file that lacks these words is not imported, so a folder's scripts are not run by accident. */
export function mayHoldDags(name: string, content: Buffer): boolean {
  const text = content.toString('latin1');
  if (name.endsWith('.zip')) {
    if (!ZIPPED_PYTHON.test(text)) return false;
    throw new DagtideError('invalid', 'Zipped DAGs are not supported. Unpack it, or list it in .airflowignore.');
  }
  if (/^(\xff\xfe|\xfe\xff)/.test(text)) {
    throw new DagtideError('invalid', 'It is saved as UTF-16, which Python cannot read. Save it as UTF-8.');
  }
  if (/^(false|f|0)$/i.test(process.env.AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE ?? '')) return true;
  return /airflow/i.test(text) && /dag|asset/i.test(text);
}
