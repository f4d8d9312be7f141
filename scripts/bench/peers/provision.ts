import { join } from 'node:path';
import { installTool } from '../../install-tool.js';

/** Both peers install with SQLAlchemy 2.1, and then fail to import. */
const SQLALCHEMY = 'sqlalchemy>=2.0,<2.1';

/** dagtide's Python DAGs run on the very Airflow that they are compared with. */
export function provisionAirflow(): string {
  return join(
    installTool('peer-airflow', ['python=3.12', 'apache-airflow=3.1.8', SQLALCHEMY, 'psycopg2', 'psycopg']),
    'python',
  );
}

export function provisionPrefect(): string {
  return join(installTool('peer-prefect', ['python=3.11', 'prefect=3.6.23', SQLALCHEMY, 'greenlet']), 'python');
}
