import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installPython } from '../../worker/runners/python/install.js';
import { eventually } from '../support/eventually.js';

jest.setTimeout(10 * 60_000);

const root = join(__dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'dagtide-package-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

// What npm sets for this suite's own script would send the inner commands back to the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|TEMPORAL_|JEST_|NODE_ENV)/.test(name)),
);

function run(cwd: string, program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

function tarball() {
  run(root, 'npm', 'pack', '--pack-destination', scratch);
  return join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz'))!,
  );
}

/** A repository of the files as they are now, committed or not. */
function gitUrl() {
  const repository = join(scratch, 'repository');
  const tracked = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
    encoding: 'utf8',
  });
  for (const file of tracked.split('\0').filter(Boolean)) cpSync(join(root, file), join(repository, file));
  run(repository, 'git', 'init', '--quiet');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '-m', 'All');
  return `git+file://${repository}`;
}

const PYTHON_DAG = `from airflow.sdk import dag, task

@dag
def from_python():
    @task
    def answer():
        return 42

    answer()

from_python()
`;

describe.each([
  ['a CommonJS project, from the packed file', 'commonjs', tarball],
  ['an ES module project, from a git URL', 'module', gitUrl],
])('%s', (_title, type, source) => {
  const project = join(scratch, `${type} project`);
  const dagtide = (...args: string[]) => run(project, 'npx', 'dagtide', ...args);

  beforeAll(() => {
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'pipelines', private: true, type }));
    const { jest, typescript } = require('../../package.json').devDependencies;
    run(project, 'npm', 'install', '--prefer-offline', source(), `jest@${jest}`, `typescript@${typescript}`);
    dagtide('init');
  });

  test('the first DAG runs', () => {
    expect(JSON.parse(dagtide('dags', 'test', 'first_dag', '-o', 'json'))).toMatchObject({
      state: 'success',
      xcoms: { transform: { return_value: 200 } },
    });
  });

  test('its test passes under jest, which then exits by itself', () => {
    expect(JSON.parse(run(project, 'npx', 'jest', '--json'))).toMatchObject({ success: true, numPassedTests: 1 });
  });

  test('every entry point loads and has types', () => {
    const imports =
      "import { task } from 'dagtide'; import { triggerRun } from 'dagtide/client'; import { runDag } from 'dagtide/testing';";
    writeFileSync(
      join(project, 'entries.mjs'),
      `${imports} console.log(typeof task, typeof triggerRun, typeof runDag);`,
    );
    expect(run(project, 'node', 'entries.mjs')).toBe('function function function\n');
    writeFileSync(
      join(project, 'dags/typed.ts'),
      `${imports}\nexport const wrong = () => {\n  // @ts-expect-error\n  task('t', (n: number) => n)('text');\n};\n`,
    );
    expect(run(project, 'npx', 'tsc')).toBe('');
    expect(
      run(
        project,
        'npx',
        'tsc',
        '--module',
        'nodenext',
        '--noEmit',
        '--ignoreConfig',
        '--strict',
        '--skipLibCheck',
        '--types',
        'node',
        'dags/typed.ts',
      ),
    ).toBe('');
    rmSync(join(project, 'dags/typed.ts'));
  });

  test('standalone serves the page and its API', async () => {
    const args = ['standalone', '--port', '0', '--temporal-port', '0'];
    const standalone = spawn(join(project, 'node_modules/.bin/dagtide'), args, { cwd: project, env });
    let output = '';
    for (const stream of [standalone.stdout, standalone.stderr]) stream.on('data', (chunk) => (output += chunk));
    try {
      const url = await eventually(() => /Web\S* .*?(http:\S+)/.exec(output)![1]);
      const page = await (await fetch(url)).text();
      const script = /<script[^>]* src="([^"]+)"/.exec(page)![1];
      expect((await fetch(new URL(script, url))).headers.get('content-type')).toContain('javascript');
      await eventually(async () =>
        expect(await (await fetch(new URL('/api/dags', url))).text()).toContain('first_dag'),
      );
    } finally {
      standalone.kill('SIGINT');
      await once(standalone, 'exit');
    }
  });

  test('a Python DAG runs', async () => {
    const python = process.env.DAGTIDE_PYTHON ?? (await installPython(join(root, '.tools/airflow')));
    writeFileSync(join(project, 'dags/from_python.py'), PYTHON_DAG);
    const report = JSON.parse(dagtide('dags', 'test', 'from_python', '--python', python, '-o', 'json'));
    expect(report).toMatchObject({ state: 'success', xcoms: { answer: { return_value: 42 } } });
  });
});
