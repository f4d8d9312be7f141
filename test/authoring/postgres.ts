import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { Client } from 'pg';
import { probePort } from '../../src/embedded/ports.js';
import { eventually } from '../support/eventually.js';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65_534;

/** The folder of the server's programs, if they are installed. */
export const postgresFolder = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
]
  .map((folder) => join(folder, 'postgres'))
  .filter((path) => existsSync(path))
  .map((path) => dirname(realpathSync(path)))[0];

/** A server of its own, in a temporary folder and on a free port. Its one user is `tester`. */
export async function startPostgres(password: string) {
  const folder = mkdtempSync(join(tmpdir(), 'dagtide-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  writeFileSync(join(folder, 'password'), password);
  if (user.uid) chownSync(join(folder, 'password'), NOBODY, NOBODY);

  const options = { ...user, cwd: folder, stdio: 'ignore' as const };
  const setUp = [
    '-D',
    'data',
    '-U',
    'tester',
    '--pwfile=password',
    '-A',
    'scram-sha-256',
    '-E',
    'UTF8',
    '--no-locale',
    '-N',
  ];
  execFileSync(join(postgresFolder!, 'initdb'), setUp, { ...options, stdio: 'pipe' });
  const port = await probePort(0);
  const serve = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F', '-c', 'timezone=UTC'];
  const server = spawn(join(postgresFolder!, 'postgres'), serve, options);
  const exited = once(server, 'exit');
  const client = await eventually(async () => {
    const candidate = new Client({ host: '127.0.0.1', port, user: 'tester', password, database: 'postgres' });
    await candidate.connect();
    return candidate;
  });

  return {
    uri: `postgres://tester:${encodeURIComponent(password)}@127.0.0.1:${port}/postgres`,
    rows: async (text: string) => (await client.query(text)).rows,
    async close() {
      await client.end();
      server.kill('SIGQUIT');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
