import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Workspace } from '../support/cli.js';

const DAG = 'from airflow.sdk import DAG\ndag = DAG("one")\n';
let workspace: Workspace;

beforeEach(() => {
  workspace = new Workspace({ 'dags/one.py': DAG, 'dags/two.py': DAG.replace('one', 'two') });
  mkdirSync(workspace.path('bin'));
});
afterEach(() => workspace.close());

/** With no Python or installer but those in the workspace. */
function run(args: string[], env = {}) {
  const isolated = { PATH: workspace.path('bin'), XDG_CACHE_HOME: workspace.path('cache'), DAGTIDE_PYTHON: '' };
  return workspace.run(args, { env: { ...isolated, ...env } });
}

function program(name: string, script: string) {
  workspace.write(`bin/${name}`, `#!/bin/sh\nPATH=/usr/bin:/bin\necho "${name} $*" >> calls\n${script}\n`);
  chmodSync(workspace.path(`bin/${name}`), 0o755);
}

/** Stands in for an installer: the environment that it makes leads to the suite's own. */
const MAKES_ENVIRONMENT = `folder="$XDG_CACHE_HOME/dagtide/python"; mkdir -p "$folder/bin"
printf '#!/bin/sh\\nexec "%s" "$@"\\n' "${process.env.DAGTIDE_PYTHON}" > "$folder/bin/python"; chmod +x "$folder/bin/python"`;

test('a folder with no Python DAG needs no Python', async () => {
  workspace.write('typed/a.ts', `import { dag } from 'dagtide';\ndag('typed', { schedule: null }, () => {});`);
  workspace.write('typed/script.py', 'print("not a DAG")');
  expect(await run(['check', 'typed'])).toMatchObject({ code: 0, stdout: expect.stringContaining('1 DAG can run') });
});

test('a missing Python, a missing Airflow and another version each name the command, once', async () => {
  const bare = workspace.path('bare/bin/python');
  execFileSync(process.env.DAGTIDE_PYTHON!, ['-m', 'venv', '--without-pip', dirname(dirname(bare))]);
  workspace.write('old/apache_airflow-2.10.5.dist-info/METADATA', 'Name: apache-airflow\nVersion: 2.10.5\n');
  const cases: [object, string][] = [
    [{}, 'there is no python3 on PATH'],
    [{ DAGTIDE_PYTHON: './nowhere/python' }, 'not a program that can be run'],
    [{ DAGTIDE_PYTHON: bare }, 'it has no Airflow'],
    [{ DAGTIDE_PYTHON: bare, PYTHONPATH: workspace.path('old') }, 'it has Airflow 2.10.5, and 3.1 is needed'],
  ];
  for (const [env, problem] of cases) {
    const { code, stdout } = await run(['check'], env);
    expect([code, stdout]).toEqual([1, expect.stringContaining(problem)]);
    expect(stdout.match(/dagtide python install/g)).toHaveLength(1);
  }
});

test('python install goes on to the next installer, is then used, and adds packages with the same one', async () => {
  program('uv', 'exit 1');
  program('micromamba', MAKES_ENVIRONMENT);
  expect(await run(['python', 'install'])).toMatchObject({ code: 0, stdout: expect.stringContaining('is ready') });
  expect(await run(['check'])).toMatchObject({ code: 0, stdout: expect.stringContaining('2 DAGs can run') });

  workspace.write('calls', '');
  expect(await run(['python', 'install', 'apache-airflow-providers-http'])).toMatchObject({ code: 0 });
  expect(workspace.read('calls')).toMatch(/^micromamba install .*apache-airflow==3\.1\.\d+ .*providers-http\n$/);

  program('micromamba', 'exit 1');
  expect(await run(['python', 'install', '--force'])).toMatchObject({ code: 1 });
  expect(existsSync(workspace.path('cache/dagtide/python/bin/python'))).toBe(true);
});

test('an install that fails says what was tried, and leaves no half environment', async () => {
  program('uv', `${MAKES_ENVIRONMENT}\n[ "$1" = venv ]`);
  const { code, stderr } = await run(['python', 'install']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/uv: .*code 1\n {2}conda: none of .*\n {2}pip: none of/)]);
  expect(existsSync(workspace.path('cache/dagtide/python'))).toBe(false);
});

test("a team's airflow.cfg and cluster policies apply", async () => {
  workspace.write('airflow.cfg', '[core]\ndefault_task_retries = 4\n[scheduler]\ncatchup_by_default = True\n');
  workspace.write(
    'config/airflow_local_settings.py',
    'def task_policy(task):\n    task.pool = f"pool{task.retries}"\n',
  );
  workspace.write(
    'dags/one.py',
    `from datetime import datetime\nfrom airflow.sdk import DAG, task
with DAG("one", schedule="@daily", start_date=datetime(2020, 1, 1)):\n    task(lambda: 1, task_id="t")()`,
  );
  const [{ warnings, nextRuns }] = (await workspace.json(['check'])).dags;
  expect(warnings).toEqual([expect.stringMatching(/^catchup is off/), expect.stringContaining('"pool4"')]);
  expect(Date.now() - Date.parse(nextRuns[0].logicalDate)).toBeLessThan(2 * 864e5);
});
