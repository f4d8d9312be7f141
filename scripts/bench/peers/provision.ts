import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../../src/embedded/temporal-cli.js';
import { builtFile } from '../../../src/settings/package-files.js';

/** Both peers install with SQLAlchemy 2.1, and then fail to import. */
const SQLALCHEMY = 'sqlalchemy>=2.0,<2.1';

/** Installs packages from conda-forge into .tools/, once. Gives the environment's Python. */
function provision(name: string, packages: string[]): string {
  const prefix = builtFile(`../.tools/${name}`);
  const receipt = join(prefix, 'installed');
  if (!existsSync(receipt)) {
    const conda = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);
    if (!conda) throw new Error(`${name} comes from conda-forge, which needs micromamba, mamba or conda on PATH.`);
    const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
    execFileSync(conda, ['create', ...flags, ...packages], { stdio: ['ignore', 2, 2] });
    writeFileSync(receipt, '');
  }
  return join(prefix, 'bin/python');
}

/** dagtide's Python DAGs run on the very Airflow that they are compared with. */
export function provisionAirflow(): string {
  return provision('peer-airflow', ['python=3.12', 'apache-airflow=3.1.8', SQLALCHEMY, 'psycopg2', 'psycopg']);
}

export function provisionPrefect(): string {
  return provision('peer-prefect', ['python=3.11', 'prefect=3.6.23', SQLALCHEMY, 'greenlet']);
}
