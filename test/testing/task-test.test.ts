import { readdirSync } from 'node:fs';
import { listRuns, readSnapshot } from 'dagtide/client';
import { getVariable, setVariable } from '../../src/store/variables.js';
import { Workspace } from '../support/cli.js';
import { type Cluster, startCluster } from '../support/cluster.js';

const dags = (report: string) => `
import { approval, branch, chain, context, dag, empty, operator, sensor, task, triggerDag } from 'dagtide';

const extract = task('extract', () => ({ rows: 'x'.repeat(100_000), parts: [1, 0, 2] }));
const invert = task('invert', (n: number) => { if (n === 0) throw new Error('zero'); return 1 / n; });
const report = task('report', async (rows: string) => { ${report} }, { retries: 1, retryDelay: 0 });

dag('nightly', { schedule: null }, () => {
  const data = extract();
  invert.expand(data.get('parts'));
  chain(
    operator('early', ({ ti }) => ti.xcomPush('stage', 'early')),
    report(data.get('rows')),
    operator('late', ({ ti }) => ti.xcomPush('stage', 'late'), { triggerRule: 'all_done' }),
  );
  triggerDag('start', 'other', { conf: { n: 1 }, triggerRule: 'all_failed' }).after(data);
});
dag('other', () => {
  let pokes = 0;
  sensor('third_time', () => ({ isDone: ++pokes === 3, xcomValue: pokes }), { pokeInterval: '10ms' });
  branch('choose', ({ ds }) => (ds === '2026-02-03' ? 'a' : 'b')).before([empty('a'), empty('b')]);
  approval('ask');
});`;

const lastNight = "context().ti.xcomPush('own', 1); throw new Error('last night');";
const today = `
  const { ti, conf, ds, getVariable, setVariable } = context();
  console.log('token is', await getVariable('api_token'));
  await setVariable('api_token', 'changed');
  return [rows.length, conf, ds, ti.tryNumber, await ti.xcomPull({ key: 'stage' }), await ti.xcomPull({ key: 'own' }), process.pid];`;

let cluster: Cluster;
let online: Workspace;
let offline: Workspace;

beforeAll(async () => {
  cluster = await startCluster({ files: { 'dags.ts': dags(lastNight) } });
  const { temporal, store } = cluster.project.settings;
  online = new Workspace({ 'dags/dags.ts': dags(today) }, { TEMPORAL_ADDRESS: temporal.address, DAGTIDE_STORE: store });
  offline = new Workspace({ 'dags/dags.ts': dags(today) });
  await setVariable(cluster.project.store, 'api_token', 'a-long-token');
  await cluster.run('nightly', { runId: 'night', logicalDate: '2026-02-03', conf: { region: 'eu', size: 1 } });
});
afterAll(() => Promise.all([cluster.close(), online.close(), offline.close()]));

test("a task runs in the command's process, on today's code and the run's inputs, and changes nothing", async () => {
  const { project } = cluster;
  const everything = async () => [
    await readSnapshot(project, 'nightly', 'night'),
    (await cluster.history({ dagId: 'nightly', runId: 'night' })).events!.length,
    readdirSync(`${project.settings.store}/logs`, { recursive: true }),
    await getVariable(project.store, 'api_token'),
  ];
  const before = await everything();
  const command = online.start([
    'tasks',
    'test',
    'nightly',
    'report',
    '--run-id',
    'night',
    '-t',
    '{"size": 2}',
    '-o',
    'json',
  ]);
  const { code, stdout, stderr } = await command.exited;
  expect([code, stderr]).toEqual([0, expect.stringContaining('token is ***\n')]);
  expect(JSON.parse(stdout)).toMatchObject({
    state: 'success',
    xcoms: { return_value: [100_000, { region: 'eu', size: 2 }, '2026-02-03', 2, 'early', null, command.pid] },
  });
  expect(await everything()).toEqual(before);
});

test('a mapped task takes its failed instance, or the one that is named, and a date finds its run', async () => {
  const failed = await online.run(['tasks', 'test', 'nightly', 'invert', '2026-02-03']);
  expect(failed).toMatchObject({ code: 1, stdout: 'invert[1]: failed. zero\n' });
  expect(failed.stderr).toMatch(/run "night"[^]*dags\.ts:5/);
  const named = await online.json(['tasks', 'test', 'nightly', 'invert', 'night', '--map-index', '2']);
  expect(named.xcoms).toEqual({ return_value: 0.5 });
});

test('no other DAG is triggered', async () => {
  const { code, stderr } = await online.run(['tasks', 'test', 'nightly', 'start', '--run-id', 'night']);
  expect([code, stderr]).toEqual([0, expect.stringContaining('"other" is not triggered. Its conf would be {"n":1}')]);
  expect(await listRuns(cluster.project, 'other')).toEqual([]);
});

test('with a date and no run it needs no server, and it waits only when told to', async () => {
  const tested = (...args: string[]) => offline.json(['tasks', 'test', 'other', ...args]);
  expect(await tested('choose', '2026-02-03')).toMatchObject({ state: 'success', skip: { follow: ['a'] } });
  expect(await tested('third_time')).toMatchObject({ state: 'up_for_reschedule', waiting: 'for its condition' });
  expect(await tested('third_time', '--wait')).toMatchObject({ tryNumber: 1, xcoms: { return_value: 3 } });
});

test.each([
  [['nightly', 'report', '--run-id', 'nope'], 1, 'has no run "nope"'],
  [['nightly', 'nope', '--run-id', 'night'], 1, 'has no task "nope"'],
  [['nightly', 'invert', '--run-id', 'night', '--map-index', '3'], 2, '--map-index from 0 to 2'],
  [['nightly', 'invert'], 2, 'mapped over a list from "extract"'],
])('%j is refused', async (args, code, message) => {
  expect(await online.run(['tasks', 'test', ...args])).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});
