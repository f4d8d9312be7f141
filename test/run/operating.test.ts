import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listRuns, listRunsWithTasks, readSnapshot, register, setPool, unpauseDag } from 'dagtide/client';
import { Workspace } from '../support/cli.js';
import { type Cluster, startCluster, statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';

const dags = (version) => String.raw`
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { approval, chain, dag, empty, operator, task } from 'dagtide';

const at = (name) => join(__dirname, '..', name);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const until = async (name) => { while (!existsSync(at(name))) await pause(10); };
const breakable = ({ ds, conf, ti }) => {
  console.log('try', ti.tryNumber);
  if (existsSync(at('broken ' + (conf.name ?? ds)))) throw new Error('broken');
  return '${version}';
};

dag('line', {}, () => {
  chain(operator('extract', () => Math.random()), operator('transform', breakable), operator('load', breakable));
});
dag('open', {}, () => {
  operator('blocker', ({ conf }) => until('go ' + conf.name));
  chain(operator('transform', breakable), empty('load'));
});
dag('hanging', {}, () => { chain(operator('work', ({ ti }) => ti.tryNumber > 1 || until('never')), empty('after')); });
dag('guarded', {}, () => {
  const setup = operator('create', () => 1, { role: 'setup' });
  const teardown = operator('destroy', () => 'destroyed', { role: 'teardown' });
  chain(setup, operator('work', () => until('never')), empty('report'), teardown);
  setup.before(teardown);
});
const each = task('each', (n: number) => n);
const list = task('list', () => (existsSync(at('longer')) ? [1, 2, 3] : [1, 2]));
dag('mapped', {}, () => { each.expand(list()); });

const week = { schedule: '@daily', startDate: '2026-03-02', endDate: '2026-03-08', catchup: true };
const counted = (file, work = () => pause(40)) => async (context) => {
  appendFileSync(at(file), '+');
  try { return await work(context); } finally { appendFileSync(at(file), '-'); }
};
dag('week', { ...week, maxActiveRuns: 2 }, () => {
  chain(operator('work', counted('week', async () => { await pause(100); if (existsSync(at('bad week'))) throw new Error('no'); })), empty('done'));
});
dag('past', { ...week, endDate: '2026-03-04', maxActiveRuns: 1 }, () => {
  operator('free', () => 1);
  operator('work', (context) => { breakable(context); appendFileSync(at('past'), context.ds + ' '); }, { dependsOnPast: true });
});
dag('overlapping', { ...week, startDate: '2026-04-01', endDate: '2026-04-04' }, () => {
  const note = (id, options = {}) => operator(id, async ({ ds }) => { await pause(30); appendFileSync(at('overlapping'), id + ds.at(-1) + ' '); }, options);
  chain(note('a', { waitForDownstream: true }), note('b'));
});

for (const name of ['pooled_a', 'pooled_b']) {
  dag(name, {}, () => { for (let n = 0; n < 6; n++) operator('t' + n, counted('pooled'), { pool: 'db', poolSlots: 1 }); });
}
dag('one_at_a_time', {}, () => { operator('work', counted('alone'), { maxActiveTisPerDag: 1 }); });
dag('hog', {}, () => { operator('work', () => until('never'), { pool: 'single' }); });
dag('modest', { maxActiveTasks: 1 }, () => { operator('work', () => 1, { pool: 'single' }); operator('other', () => 1); });

dag('stuck', { maxActiveTasks: 2 }, () => {
  chain(operator('gpu', () => 1, { queue: 'gpu' }), empty('child'));
  operator('retrying', () => { throw new Error('no'); }, { retries: 1, retryDelay: '1h' });
  operator('poolless', () => 1, { pool: 'nowhere' });
  approval('sign');
});
dag('late', { deadline: { after: '200ms', callback: ({ runId }) => appendFileSync(at('late'), runId) } }, () => {
  operator('work', () => until('late'));
});
`;

let cluster: Cluster;
let workspace: Workspace;
const at = (name: string) => join(cluster.scratch, name);
const cli = (...args: string[]) => workspace.run(args);
const ok = async (...args: string[]) => {
  const outcome = await cli(...args);
  expect(outcome).toMatchObject({ code: 0 });
  return outcome.stdout;
};

beforeAll(async () => {
  cluster = await startCluster({ files: { 'dags.ts': dags('old') } });
  const { store, temporal } = cluster.project.settings;
  workspace = new Workspace({}, { TEMPORAL_ADDRESS: temporal.address, DAGTIDE_STORE: store });
  await cluster.catalog.settled();
  await register(cluster.project, { dags: cluster.catalog.dags(), errors: [] });
});
afterAll(async () => {
  writeFileSync(at('never'), '');
  await workspace.close();
  await cluster.close();
});

function mostAtOnce(file: string) {
  let running = 0;
  return Math.max(...[...readFileSync(at(file), 'utf8')].map((sign) => (running += sign === '+' ? 1 : -1)));
}

const runStates = (dagId: string, states: string[]) =>
  eventually(async () =>
    expect((await listRuns(cluster.project, dagId)).map(({ state }) => state).toReversed()).toEqual(states),
  );

describe('clear', () => {
  test("a finished run goes on with today's code, and keeps other tasks' XComs and earlier logs", async () => {
    writeFileSync(at('broken finished'), '');
    const failed = await cluster.run('line', { conf: { name: 'finished' } });
    const args = ['tasks', 'clear', 'line', '--run-id', failed.runId, '-t', '^transform$', '--downstream'];
    expect(await workspace.json([...args, '--dry-run'])).toMatchObject([
      { taskId: 'transform', state: 'failed' },
      { taskId: 'load', state: 'upstream_failed' },
    ]);
    expect(await cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });

    rmSync(at('broken finished'));
    cluster.write('dags.ts', dags('new'));
    await ok(...args, '--yes');
    const run = await cluster.finish('line', failed.runId);
    expect(run).toMatchObject({
      state: 'success',
      tasks: { extract: { tries: 1 }, transform: { tries: 2 }, load: { tries: 1 } },
    });
    expect(run.xcoms).toMatchObject({ extract: failed.xcoms.extract, transform: { return_value: 'new' } });
    expect(await cluster.log(run, 'transform', { tryNumber: 1 })).toContain('broken');
    await eventually(async () => {
      const [listed, ...others] = await listRunsWithTasks(cluster.project, 'line');
      expect([listed.state, listed.tasks.map(({ state }) => state), others]).toEqual([
        'success',
        Array(3).fill('success'),
        [],
      ]);
    });
  });

  test("an open run is cleared by Temporal's signal, and a bad signal changes nothing", async () => {
    writeFileSync(at('broken open'), '');
    const runId = await cluster.trigger('open', { conf: { name: 'open' } });
    await cluster.until('open', runId, ({ tasks }) => tasks.load.state === 'upstream_failed');
    rmSync(at('broken open'));
    const handle = cluster.project.temporal.workflow.getHandle(`open/${runId}`);
    for (const bad of [null, 7, { instances: [null] }, { instances: [{ taskId: 'nope' }] }]) {
      await Promise.all(['clear', 'mark', 'approve'].map((name) => handle.signal(name, bad)));
    }
    await handle.signal('clear', { instances: [{ taskId: 'transform' }, { taskId: 'load' }] });
    await cluster.until('open', runId, ({ tasks }) => tasks.load.state === 'success');
    writeFileSync(at('go open'), '');
    expect(await cluster.finish('open', runId)).toMatchObject({ state: 'success', tasks: { blocker: { tries: 1 } } });
  });

  test('a running task is stopped, and runs again as its next try', async () => {
    const runId = await cluster.trigger('hanging');
    await cluster.until('hanging', runId, ({ tasks }) => tasks.work.state === 'running');
    await ok('tasks', 'clear', 'hanging', '--run-id', runId, '--only-running', '-y');
    expect(await cluster.finish('hanging', runId)).toMatchObject({ state: 'success', tasks: { work: { tries: 2 } } });
  });

  test('one mapped instance can be cleared, and a cleared list may change its length', async () => {
    const { runId } = await cluster.run('mapped');
    await ok('tasks', 'clear', 'mapped', '--run-id', runId, '-t', 'each', '--map-index', '1', '-y');
    expect((await cluster.finish('mapped', runId)).tasks.each.instances!.map(({ tries }) => tries)).toEqual([1, 2]);
    writeFileSync(at('longer'), '');
    await ok('tasks', 'clear', 'mapped', '--run-id', runId, '-y');
    const run = await cluster.finish('mapped', runId);
    expect(run.tasks.each.instances!.map(({ tries }) => tries)).toEqual([2, 3, 1]);
    expect(run.xcoms.each.return_value).toEqual([1, 2, 3]);
  });

  test('one command repairs a week of failed runs, within maxActiveRuns', async () => {
    writeFileSync(at('bad week'), '');
    await unpauseDag(cluster.project, 'week');
    await runStates('week', Array(7).fill('failed'));
    rmSync(at('bad week'));
    await ok('tasks', 'clear', 'week', '--only-failed', '-s', '2026-03-03', '-e', '2026-03-08', '-y');
    await runStates('week', ['failed', ...Array(6).fill('success')]);
    expect(mostAtOnce('week')).toBeLessThanOrEqual(2);
  });
});

describe('mark, cancel and delete', () => {
  test('marking a failed task as a success lets what is below it run', async () => {
    writeFileSync(at('broken marked'), '');
    const { runId } = await cluster.run('line', { conf: { name: 'marked' } });
    rmSync(at('broken marked'));
    await ok('tasks', 'mark', 'success', 'line', 'transform', runId, '-y');
    expect(await cluster.finish('line', runId)).toMatchObject({
      state: 'success',
      tasks: { transform: { state: 'success', tries: 1 }, load: { state: 'success', tries: 1 } },
    });
  });

  test.each([
    ['failed', 'upstream_failed'],
    ['skipped', 'skipped'],
  ])('marking a running task as %s stops it', async (state, below) => {
    const runId = await cluster.trigger('hanging');
    await cluster.until('hanging', runId, ({ tasks }) => tasks.work.state === 'running');
    await ok('tasks', 'mark', state, 'hanging', 'work', runId, '-y');
    expect(statesOf(await cluster.finish('hanging', runId))).toEqual({ work: state, after: below });
  });

  test('a cancelled run still runs its teardown, and can then be deleted', async () => {
    const runId = await cluster.trigger('guarded', { logicalDate: '2026-05-01' });
    await cluster.until('guarded', runId, ({ tasks }) => tasks.work.state === 'running');
    expect(await cli('runs', 'delete', 'guarded', runId, '-y')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('still open'),
    });
    await ok('runs', 'cancel', 'guarded', runId);
    const run = await cluster.finish('guarded', runId);
    expect([run.state, statesOf(run)]).toEqual([
      'failed',
      { create: 'success', destroy: 'success', work: 'failed', report: 'skipped' },
    ]);
    const preview = await workspace.json([
      'tasks',
      'clear',
      'guarded',
      '--run-id',
      '2026-05-01',
      '-t',
      'work',
      '--dry-run',
    ]);
    expect(preview.map(({ taskId }) => taskId).toSorted()).toEqual(['create', 'destroy', 'work']);

    const { storeId } = (await readSnapshot(cluster.project, 'guarded', runId)).run;
    const logs = join(cluster.project.settings.store, 'logs/guarded', storeId);
    expect(existsSync(logs)).toBe(true);
    await ok('runs', 'delete', 'guarded', runId, '-y');
    expect(existsSync(logs)).toBe(false);
    await runStates('guarded', []);
    await cluster.trigger('guarded', { logicalDate: '2026-05-01', confirm: true });
  });
});

describe('dependsOnPast', () => {
  test('when Tuesday holds the only place waiting on Monday, clearing Monday runs Monday and then Tuesday', async () => {
    writeFileSync(at('broken 2026-03-02'), '');
    await unpauseDag(cluster.project, 'past');
    await runStates('past', ['failed', 'running']);
    await eventually(async () =>
      expect(await ok('tasks', 'failed-deps', 'past', 'work', '2026-03-03')).toMatch(
        /dependsOnPast: "work" is failed .*2026-03-02/,
      ),
    );
    rmSync(at('broken 2026-03-02'));
    await ok('tasks', 'clear', 'past', '--only-failed', '-y');
    await runStates('past', ['success', 'success', 'success']);
    expect(readFileSync(at('past'), 'utf8')).toBe('2026-03-02 2026-03-03 2026-03-04 ');
  });

  test('waitForDownstream keeps overlapping runs in step', async () => {
    await unpauseDag(cluster.project, 'overlapping');
    await runStates('overlapping', Array(4).fill('success'));
    expect(readFileSync(at('overlapping'), 'utf8')).toBe('a1 b1 a2 b2 a3 b3 a4 b4 ');
  });
});

describe('pools', () => {
  test('a pool limits tasks across DAGs', async () => {
    workspace.write(
      'pools.json',
      '\uFEFF{\r\n"db": {"slots": 2, "description": "데이터", "include_deferred": false}}\r\n',
    );
    await ok('pools', 'import', 'pools.json');
    const runs = await Promise.all([cluster.run('pooled_a'), cluster.run('pooled_b')]);
    expect(runs.map(({ state }) => state)).toEqual(['success', 'success']);
    expect(mostAtOnce('pooled')).toBeLessThanOrEqual(2);
    await eventually(async () =>
      expect(await workspace.json(['pools', 'list'])).toMatchObject([
        { name: 'db', slots: 2, used: 0, description: '데이터' },
      ]),
    );
    await ok('pools', 'delete', 'db');
    expect(await workspace.json(['pools', 'list'])).toEqual([]);
  });

  test('maxActiveTisPerDag limits a task across runs', async () => {
    await Promise.all([1, 2, 3, 4].map(() => cluster.run('one_at_a_time')));
    expect(readFileSync(at('alone'), 'utf8')).toBe('+-+-+-+-');
  });

  test("waiting for a pool takes none of a run's slots, and a terminated run's slots come back", async () => {
    await setPool(cluster.project, { name: 'single', slots: 1 });
    const hog = await cluster.trigger('hog');
    await cluster.until('hog', hog, ({ tasks }) => tasks.work.state === 'running');
    const runId = await cluster.trigger('modest');
    await cluster.until('modest', runId, ({ tasks }) => tasks.other.state === 'success');
    expect(await ok('tasks', 'failed-deps', 'modest', 'work', runId)).toMatch(/pool "single"[^]*Holders: hog\/manual/);
    await cluster.project.temporal.workflow.getHandle(`hog/${hog}`).terminate();
    expect((await cluster.finish('modest', runId)).state).toBe('success');
  });
});

test('failed-deps names a parent, a queue with no worker, a retry time, a missing pool and an approval', async () => {
  const runId = await cluster.trigger('stuck');
  await cluster.until(
    'stuck',
    runId,
    ({ tasks }) => tasks.retrying.state === 'up_for_retry' && tasks.sign.state === 'deferred',
  );
  const [{ reasons }] = await workspace.json(['tasks', 'failed-deps', 'stuck', '--run-id', runId]);
  expect(reasons).toEqual([
    expect.stringMatching(/^gpu: No worker polls the task queue "dagtide:gpu".*--queues gpu/),
    expect.stringMatching(/^retrying: Try 1 of 2 failed. The next is due at 20/),
    expect.stringMatching(/^poolless: .*There is no pool "nowhere"/),
    expect.stringMatching(/^sign: .*tasks approve/),
  ]);
  expect(await ok('tasks', 'failed-deps', 'stuck', 'child', runId)).toContain('all_success, waits for gpu (queued)');

  await ok('pools', 'set', 'nowhere', '1');
  await ok('tasks', 'approve', 'stuck', 'sign');
  await cluster.until(
    'stuck',
    runId,
    ({ tasks }) => tasks.poolless.state === 'success' && tasks.sign.state === 'success',
  );
  expect(await cli('tasks', 'reject', 'stuck', 'sign', runId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not waiting'),
  });
  await ok('runs', 'cancel', 'stuck', runId);
  expect((await cluster.finish('stuck', runId)).tasks.gpu).toMatchObject({ state: 'skipped', tries: 0 });
});

test('a deadline calls back once while the run goes on', async () => {
  const run = await cluster.run('late');
  expect([run.state, readFileSync(at('late'), 'utf8')]).toEqual(['success', run.runId]);
});
