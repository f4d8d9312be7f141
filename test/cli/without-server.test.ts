import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { Workspace } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { isAlive } from '../support/processes.js';

const workspace = new Workspace({
  '.env': 'GREETING=xin chào\r\nAIRFLOW_VAR_REGION=eu\r\n',
  'conf.json': '\ufeff{"n": 2}\r\n',
  'dags/broken.ts': `import { dag } from 'dagtide';\ndag('broken', { schedule: null }, () => {`,
  'dags/all.ts': `
    import { bash, dag, group, operator, task } from 'dagtide';
    dag('주문', { schedule: '@daily', startDate: '2026-01-01', timezone: 'Asia/Seoul', tags: ['\\u001b]0;title\\u0007red'] }, () => {
      const greet = bash('Greet', 'printf "\\\\033[31m$GREETING\\\\n"', { queue: 'gpu' });
      group('inner', () => void greet.before(operator('read', async ({ conf, getVariable, setVariable }) => {
        const token = await getVariable('api_token');
        console.log('token is ' + token);
        await setVariable('api_token', 'changed');
        return [conf.n, await getVariable('region'), token.length, await getVariable('api_token') === 'changed'];
      })));
      task('square', (n: number) => (process.stdout.write('inline\\n'), n * n), { inline: true }).expand([2, 3]);
    });
    dag('fails', { schedule: null }, () => void bash('boom', 'exit 3').before(bash('after', 'echo after')));
    dag('sleeps', { schedule: null }, () => void bash('sleep', 'echo "pid $$"; sleep 600'));`,
});
mkdirSync(workspace.path('tmp'));
const dagtide = (...args: string[]) => workspace.run(args, { env: { TMPDIR: workspace.path('tmp') } });
afterAll(() => workspace.close());

describe('the frame', () => {
  test('help and the version exit 0', async () => {
    expect(await dagtide('--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('standalone') });
    expect(await dagtide('version')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
  });

  test.each([
    [['dag', 'list'], 'Did you mean dags?'],
    [['dags', 'list', '-o', 'xml'], 'table, json'],
    [['dags', 'list', '--columns', 'colour'], 'no column "colour"'],
    [['standalone', '--port', 'http'], 'whole number'],
    [['dags', 'test', 'fails', '-c', "{'a': 1}"], '--conf is not valid JSON'],
    [['dags', 'list', '--airflow-version', '1'], 'must be 2 or 3'],
  ])('wrong usage exits 2: %j', async (args, message) => {
    expect(await dagtide(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  test('a command that needs a server says how to get one', async () => {
    expect(await dagtide('dags', 'trigger', 'fails')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/dagtide standalone.*TEMPORAL_ADDRESS/),
    });
  });
});

describe('listings', () => {
  test('a broken file hides no other DAG, and a tag cannot control the terminal', async () => {
    const { code, stdout, stderr } = await dagtide('dags', 'list', '--columns', 'dag_id,tasks,tags', '-o', 'plain');
    expect(stdout.split('\n')).toEqual(['dag_id  tasks  tags', 'fails   2', 'sleeps  1', '주문    3      red', '']);
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('list-import-errors') });
  });

  test('import errors have file and line, and exit 1', async () => {
    const { code, stdout } = await dagtide('dags', 'list-import-errors', '-o', 'json');
    expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ file: 'broken.ts', line: 2 }]]);
  });

  test("a DAG's tasks and graph", async () => {
    expect(await workspace.json(['tasks', 'list', 'fails'])).toMatchObject([
      { taskId: 'boom', operator: 'bash', upstream: [] },
      { taskId: 'after', upstream: ['boom'] },
    ]);
    expect((await dagtide('dags', 'show', '주문')).stdout).toMatch(
      /subgraph "cluster_inner" {[^}]*"inner.read"[^}]*}[^]*"Greet" -> "inner.read"/,
    );
    expect(await dagtide('dags', 'show', 'fail')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Did you mean "fails"?'),
    });
  });
});

describe('dags test', () => {
  test('uses real variables and .env, shows logs on standard error, and leaves nothing behind', async () => {
    await dagtide('variables', 'set', 'api_token', 'hunter2');
    const env = { TMPDIR: workspace.path('tmp'), TEMPORAL_ADDRESS: 'not an address' };
    const { code, stdout, stderr } = await workspace.run(
      ['dags', 'test', '주문', '2026-03-01', '-c', '@conf.json', '-o', 'json'],
      { env },
    );
    expect(JSON.parse(stdout)).toMatchObject({
      state: 'success',
      logicalDate: '2026-02-28T15:00:00.000Z',
      xcoms: { 'inner.read': { return_value: [2, 'eu', 7, true] }, square: { return_value: [4, 9] } },
    });
    expect(code).toBe(0);
    expect(stderr).toContain('[Greet] xin chào\n');
    expect(stderr).toContain('[inner.read] token is ***\n');
    expect(stderr).not.toContain('\u001b');
    expect((await dagtide('variables', 'get', 'api_token')).stdout).toBe('hunter2\n');
    expect(readdirSync(workspace.path('tmp'))).toEqual([]);
    expect(existsSync(workspace.path('.dagtide/store/logs'))).toBe(false);
  });

  test('a failed run exits 1, unless the task is marked', async () => {
    const failed = await dagtide('dags', 'test', 'fails');
    expect(failed).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/boom +failed +1 .*3.*\nafter +upstream_failed/),
    });
    expect(await dagtide('dags', 'test', 'fails', '--mark-success-pattern', 'bo+m')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('[after] after'),
    });
  });

  test('Ctrl-C ends its tasks and removes its store', async () => {
    const running = workspace.start(['dags', 'test', 'sleeps'], { env: { TMPDIR: workspace.path('tmp') } });
    const [, pid] = await running.waitFor(/pid (\d+)/);
    const stores = () =>
      readdirSync(workspace.path('tmp')).filter((name) => existsSync(workspace.path(`tmp/${name}/store`)));
    expect(stores()).toHaveLength(1);
    running.signal('SIGINT');
    await eventually(() => expect([isAlive(Number(pid)), stores()]).toEqual([false, []]));
  });
});
