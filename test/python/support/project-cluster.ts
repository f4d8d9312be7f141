import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fixtureFolder, useCluster } from './python-cluster.js';

/** The DAGs of a project laid out as Airflow's are, with plugins, a provider package and a secrets backend. */
export function useProject() {
  const scratch = mkdtempSync(join(tmpdir(), 'dagtide test '));
  Object.assign(process.env, {
    TEST_SCRATCH: scratch,
    PYTHONPATH: fixtureFolder('project/site'),
    AIRFLOW__SECRETS__BACKEND: 'vault.Vault',
    AIRFLOW_VAR_ENV_SETTINGS: '{"password": "env-password-83"}',
    AIRFLOW_CONN_FROM_ENV: 'http://me:env%2Fpassword-84@api',
    AIRFLOW_CONN_FS_DEFAULT: 'fs://',
    AIRFLOW_CONN_LITE: JSON.stringify({ conn_type: 'sqlite', host: ':memory:' }),
  });
  const cluster = useCluster(() => ({ dagsFolder: fixtureFolder('project/dags') }));
  afterAll(() => rmSync(scratch, { recursive: true }));

  /** What the DAGs have recorded under a name. */
  const journal = (name: string) => {
    const text = existsSync(join(scratch, name)) ? readFileSync(join(scratch, name), 'utf8') : '';
    return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  };
  return { cluster, journal, scratch };
}

/** Every payload of a history, as text. */
export function textOf(history: object) {
  return JSON.stringify(history).replace(/"data":"([\w+/=]+)"/g, (_, data) => Buffer.from(data, 'base64').toString());
}
