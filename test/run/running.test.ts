import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listRuns } from 'dagtide/client';
import { setVariable } from '../../src/store/variables.js';
import { type Cluster, startCluster, statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { isAlive } from '../support/processes.js';
import { expectNoSecretIn } from '../support/secrets.js';

const dags = String.raw`
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { spawn } from 'node:child_process';
import { bash, chain, dag, empty, FailTask, operator, sh, task, triggerDag } from 'dagtide';

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const add = task('add', (n: number) => n + 1);

dag('flow', {}, () => { add(add(add(0))); empty('nothing'); });

dag('partly', {}, () => {
  chain(operator('bad', () => { console.log('before'); console.error('on stderr'); throw new Error('no luck'); }), empty('below'));
  chain(operator('good', () => 1), operator('after_good', () => 2));
});

dag('limited', { maxActiveTasks: 3 }, () => {
  for (let n = 0; n < 9; n++) {
    operator('t' + n, async ({ conf }) => {
      appendFileSync(conf.file, '+');
      if (n < 3) { writeFileSync(conf.file + n, ''); while (![0, 1, 2].every((other) => existsSync(conf.file + other))) await pause(5); }
      appendFileSync(conf.file, '-');
    });
  }
});

dag('weighted', { maxActiveTasks: 1 }, () => {
  const note = (id, options = {}) => operator(id, ({ conf }) => appendFileSync(conf.file, id + ' '), options);
  note('light');
  chain(note('long'), note('tail'));
  note('heavy', { priorityWeight: 10 });
});

const flaky = ({ ti }) => {
  ti.xcomPush('try' + ti.tryNumber, true);
  console.log('try', ti.tryNumber);
  if (ti.tryNumber < 3) throw new Error('failure ' + ti.tryNumber);
};
const retrying = { retries: 2, retryDelay: '10ms' };
dag('in_place', { defaultArgs: retrying }, () => { operator('flaky', flaky); });
dag('scarce', { maxActiveTasks: 1, defaultArgs: retrying }, () => { operator('flaky', flaky); empty('a'); empty('b'); });
dag('inline', { defaultArgs: retrying }, () => { operator('flaky', flaky, { inline: true }); });
dag('fatal', { defaultArgs: retrying }, () => { operator('stop', ({ ti }) => { ti.xcomPush('kept', 1); throw new FailTask('for good'); }); });
dag('patient', { maxActiveTasks: 1, defaultArgs: { retries: 1, retryDelay: '1h' } }, () => { operator('flaky', flaky); operator('other', () => 1); });
dag('patient_in_place', { defaultArgs: { retries: 2, retryDelay: '5m' } }, () => { operator('flaky', flaky); });

dag('misbehaving', {}, () => {
  operator('spins', () => { for (;;); }, { executionTimeout: '1s' });
  operator('exits', () => { console.log('last words'); process.exit(3); });
  operator('killed', () => { process.kill(process.pid, 'SIGKILL'); return pause(10_000); });
  operator('rejects', () => { Promise.reject(new Error('nobody waits')); });
  operator('throws_later', () => { setTimeout(() => { throw new Error('from a timer'); }); return pause(10_000); });
  operator('fine', () => 'fine');
});

dag('littering', { maxActiveTasks: 1 }, () => {
  chain(
    operator('litter', () => { process.env.LITTER = 'yes'; setInterval(() => console.log('stray'), 1); }),
    operator('next', async () => { await pause(30); return process.env.LITTER ?? 'clean'; }),
  );
});

dag('tree', { defaultArgs: { retries: 1, retryDelay: 0 } }, () => {
  bash('stubborn', ({ conf, ti }) => ti.tryNumber === 1
    ? sh${'`'}trap '' TERM; (setsid sleep 300 >/dev/null 2>&1 & echo $! >> ${'${conf.file}'}); sleep 300 & echo $! $$ >> ${'${conf.file}'}; wait${'`'}
    : sh${'`'}for pid in $(cat ${'${conf.file}'}); do grep -qs '^State:.[RSD]' /proc/$pid/status && exit 1; done; wc -w < ${'${conf.file}'}${'`'},
    { executionTimeout: '2s' });
});

dag('endless', {}, () => {
  operator('wait', ({ conf }) => { writeFileSync(conf.file, String(spawn('sleep', ['300']).pid)); return pause(300_000); });
});

dag('inline_group', { defaultArgs: { inline: true } }, () => {
  let arrived = 0;
  const meet = async (id) => { console.log(id); arrived++; while (arrived < 3) await pause(1); };
  operator('fails', async () => { await meet('fails'); throw new Error('alone'); });
  operator('slow', async () => { await meet('slow'); await new Promise(() => {}); }, { executionTimeout: '1s' });
  operator('fine', () => meet('fine')).before(operator('next', () => 'ran'));
});

dag('misdirected', {}, () => { triggerDag('start', 'no_such_dag'); });
dag('leaky', {}, () => { operator('leak', ({ getVariable }) => getVariable('api_token')).before(operator('use', ({ ti }) => ti.xcomPull({ taskIds: 'leak' }))); });

dag('mixed', {}, () => {
  chain(
    operator('plain', ({ ti }) => ti.xcomPush('k', 'from plain')),
    operator('inside', async ({ ti }) => { console.log('printed inline'); return [process.pid, await ti.xcomPull({ key: 'k' })]; }, { inline: true }),
    operator('outside', async ({ ti }) => [process.pid, (await ti.xcomPull({ taskIds: 'inside' }))[1]]),
  );
});
`;

let cluster: Cluster;
beforeAll(async () => (cluster = await startCluster({ files: { 'dags.ts': dags } })));
afterAll(() => cluster.close());

const scheduledActivities = async (run) =>
  (await cluster.history(run)).events!.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
const start = (type: string, workflowId: string, ...args: unknown[]) =>
  cluster.project.temporal.workflow.start(type, { taskQueue: 'dagtide', workflowId, args });

test('each task is an activity named after it, and an empty one needs none', async () => {
  const run = await cluster.run('flow');
  expect(run).toMatchObject({ state: 'success', runType: 'manual', xcoms: { add__2: { return_value: 3 } } });
  expect(run.tasks.nothing).toMatchObject({ state: 'success', tries: 1 });
  const activities = await scheduledActivities(run);
  expect(activities.map(({ activityType, activityId }) => [activityType!.name, activityId])).toEqual([
    ['add', 'add#1'],
    ['add__1', 'add__1#1'],
    ['add__2', 'add__2#1'],
  ]);
});

test('a failure stops what depends on it, other branches finish, and the workflow names the failed task', async () => {
  const run = await cluster.run('partly');
  expect(statesOf(run)).toEqual({ bad: 'failed', below: 'upstream_failed', good: 'success', after_good: 'success' });
  expect(run.tasks.below.tries).toBe(0);
  await expect(cluster.project.temporal.workflow.result(`partly/${run.runId}`)).rejects.toMatchObject({
    cause: { message: expect.stringMatching(/DAG "partly" failed.*bad \(.*no luck/) },
  });
  expect(await cluster.log(run, 'bad')).toMatch(/^before\non stderr\n[^]*no luck[^]*dags\.ts:12/);
});

test('tasks run side by side, up to maxActiveTasks', async () => {
  const file = join(cluster.scratch, 'limited');
  expect((await cluster.run('limited', { conf: { file } })).state).toBe('success');
  let running = 0;
  const levels = [...readFileSync(file, 'utf8')].map((sign) => (running += sign === '+' ? 1 : -1));
  expect(Math.max(...levels)).toBe(3);
});

test('the heaviest task gets the slot, with the weights below it counted', async () => {
  const file = join(cluster.scratch, 'weighted');
  await cluster.run('weighted', { conf: { file } });
  expect(readFileSync(file, 'utf8')).toBe('heavy long light tail ');
});

describe('retries', () => {
  test.each(['in_place', 'scarce', 'inline'])(
    '%s: every try has its error and log, and earlier pushes go',
    async (dagId) => {
      const run = await cluster.run(dagId);
      expect(run.tasks.flaky).toMatchObject({
        state: 'success',
        tries: 3,
        history: [
          { error: expect.stringContaining('failure 1') },
          { error: expect.stringContaining('failure 2') },
          { state: 'success' },
        ],
      });
      expect(run.tasks.flaky.error).toBeUndefined();
      expect(run.xcoms.flaky).toEqual({ try3: true });
      expect(await cluster.log(run, 'flaky', { tryNumber: 2 })).toMatch(/^try 2\n[^]*failure 2/);
      expect(await cluster.log(run, 'flaky')).toBe('try 3\n');
    },
  );

  test("default args become the activity's retry policy, and the report shows up_for_retry", async () => {
    const runId = await cluster.trigger('patient_in_place');
    const report = await cluster.until('patient_in_place', runId, ({ tasks }) => tasks.flaky.state === 'up_for_retry');
    expect(report.tasks.flaky).toMatchObject({ tries: 1, error: expect.stringContaining('failure 1') });
    const [{ retryPolicy }] = await scheduledActivities(report);
    expect(retryPolicy).toMatchObject({ maximumAttempts: 3, backoffCoefficient: 1 });
    expect(Number(retryPolicy!.initialInterval!.seconds)).toBe(300);
  });

  test('a task that waits to retry gives up a slot that others need', async () => {
    const runId = await cluster.trigger('patient');
    const report = await cluster.until('patient', runId, ({ tasks }) => tasks.other.state === 'success');
    expect(report.tasks.flaky.state).toBe('up_for_retry');
  });

  test('FailTask uses no retry, and the pushes of a failed task are kept', async () => {
    expect(await cluster.run('fatal')).toMatchObject({
      tasks: { stop: { state: 'failed', tries: 1 } },
      xcoms: { stop: { kept: 1 } },
    });
  });
});

describe('isolation', () => {
  test('a task that spins, exits, is killed or throws out of turn fails alone', async () => {
    const run = await cluster.run('misbehaving');
    const failure = (text) => ({ state: 'failed', tries: 1, error: expect.stringContaining(text) });
    expect(run.tasks).toMatchObject({
      spins: failure('executionTimeout is 1 s'),
      exits: failure('exited with code 3'),
      killed: failure('SIGKILL'),
      rejects: failure('nobody waits'),
      throws_later: failure('from a timer'),
      fine: { state: 'success' },
    });
    expect(await cluster.log(run, 'exits')).toContain('last words');
  });

  test("a task's timers and environment do not reach the next", async () => {
    const run = await cluster.run('littering');
    expect(run.xcoms.next.return_value).toBe('clean');
    expect(await cluster.log(run, 'next')).toBe('');
  });

  test('a timeout ends the whole process tree before the retry, daemons and SIGTERM-deaf shells too', async () => {
    const run = await cluster.run('tree', { conf: { file: join(cluster.scratch, 'tree') } });
    expect(run).toMatchObject({
      tasks: { stubborn: { state: 'success', tries: 2 } },
      xcoms: { stubborn: { return_value: '3' } },
    });
  });

  test.each(['cancel', 'terminate'] as const)("Temporal's %s ends a task's processes", async (how) => {
    const file = join(cluster.scratch, how);
    const runId = await cluster.trigger('endless', { conf: { file } });
    await eventually(() => expect(existsSync(file) && readFileSync(file, 'utf8')).toBeTruthy());
    await cluster.project.temporal.workflow.getHandle(`endless/${runId}`)[how]();
    expect(await cluster.finish('endless', runId)).toMatchObject({
      state: 'failed',
      tasks: { wait: { state: 'failed', tries: 1 } },
    });
    await eventually(() => expect(isAlive(Number(readFileSync(file, 'utf8')))).toBe(false));
  });

  test('inline tasks that share a local activity run side by side, each with its own log, limit and outcome', async () => {
    const run = await cluster.run('inline_group');
    expect(statesOf(run)).toEqual({ fails: 'failed', slow: 'failed', fine: 'success', next: 'success' });
    expect(await cluster.log(run, 'fine')).toBe('fine\n');
    expect(await scheduledActivities(run)).toEqual([]);
  });

  test('only an inline task runs in the worker, and XComs pass both ways', async () => {
    const run = await cluster.run('mixed');
    expect(run.xcoms.inside.return_value).toEqual([process.pid, 'from plain']);
    expect(run.xcoms.outside.return_value[0]).not.toBe(process.pid);
    expect(run.xcoms.outside.return_value[1]).toBe('from plain');
    expect(await cluster.log(run, 'inside')).toBe('printed inline\n');
  });
});

describe("from Temporal's own client", () => {
  test("a DAG starts with no input, under the caller's id, and answers the report query", async () => {
    const handle = await start('flow', 'my-own-id');
    const { snapshot: _snapshot, ...report } = (await handle.result()) as any;
    expect(report).toMatchObject({ dagId: 'flow', runId: 'my-own-id', state: 'success' });
    expect(await handle.query('report')).toEqual(report);
    expect((await cluster.finish('flow', 'my-own-id')).state).toBe('success');
  });

  test.each([
    ['flwo', [], /no DAG "flwo".*Did you mean "flow"/],
    ['flow', ['text'], /the input is "text"/],
    ['flow', [{ conf: [1] }], /conf is \[1\]/],
    ['flow', [{ day: 1 }], /unknown key "day"/],
    ['flow', [{ logicalDate: 'yesterday' }], /yesterday/],
    ['flow', [{ resume: { snapshot: '{}' } }], /./],
  ])('%s with %j fails at once', async (type, args, message) => {
    const handle = await start(type, `refused ${type} ${JSON.stringify(args)}`, ...args);
    await expect(handle.result()).rejects.toMatchObject({ cause: { message: expect.stringMatching(message) } });
  });
});

test('a scheduled run that was refused is listed as failed, and a refused trigger is not listed', async () => {
  await expect(cluster.run('vanished')).rejects.toThrow('no DAG "vanished"');
  const runId = 'scheduled__2026-01-01T00:00:00.000Z';
  await start('vanished', `vanished/${runId}`);
  await expect(cluster.finish('vanished', runId)).rejects.toThrow('--reprocess-behavior failed');
  await eventually(async () =>
    expect(await listRuns(cluster.project, 'vanished')).toMatchObject([{ runId, state: 'failed' }]),
  );
});

test("a secret that a task returns reaches the next task, but not Temporal's history", async () => {
  await setVariable(cluster.project.store, 'api_token', 'hunter2hunter2');
  const run = await cluster.run('leaky');
  expect(run.xcoms.use.return_value).toBe('hunter2hunter2');
  await expectNoSecretIn(cluster, run, ['hunter2hunter2']);
});

test('a task that triggers a DAG which does not exist fails, although it does not wait for the run', async () => {
  const { tasks } = await cluster.run('misdirected');
  expect(tasks.start).toMatchObject({ state: 'failed', error: expect.stringContaining('no DAG "no_such_dag"') });
});
