import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { recorded } from '../engine/recorded.js';
import { type Cluster, startCluster } from '../support/cluster.js';
import { isAlive } from '../support/processes.js';

const casesOf = (...kinds: string[]) => recorded('tasks').filter(({ kind }) => kinds.includes(kind));

/** Where TypeScript DAGs differ on purpose: docs/from-airflow.md has the reasons. */
const DIFFERENCES = {
  'bash-failure-inside-pipeline': { state: 'failed', xcom: {} },
  'bash-script-is-template-file': { state: 'failed', xcom: {} },
  'xcom-pull-without-task-ids': { pulled: ['A', 'from a', 'mine'] },
  'xcom-pull-default': { pulled: ['d', 'd', 'd'] },
  'xcom-pull-from-mapped-once': { pulled: [[10]] },
};

let cluster: Cluster;
beforeAll(async () => {
  process.env.OUTER = 'outer';
  cluster = await startCluster({ dagsFolder: join(__dirname, 'dags/recorded') });
  await cluster.catalog.settled();
});
afterAll(() => cluster.close());

/** A mapped task that expanded has a list, by map index. */
const byTask = (run, field: string) =>
  Object.fromEntries(
    Object.entries<any>(run.tasks).map(([id, task]) => [id, task.instances?.map((each) => each[field]) ?? task[field]]),
  );

const taskOf = (dagId: string) => {
  const { spec, tasks } = cluster.catalog.dags().find((dag) => dag.spec.dagId === dagId)!;
  return { ...spec.tasks[0]!, ...tasks[spec.tasks[0]!.id] };
};

test('every case loads', () => expect(cluster.catalog.errors()).toEqual([]));

describe('tasks', () => {
  test.concurrent.each(casesOf('runTimeout'))('$id', async ({ id, expect: expected }) => {
    const run = await cluster.run(id);
    const sleeper = Number(/pid (\d+)/.exec(await cluster.log(run, 'running'))![1]);
    expect({
      run: run.state,
      tasks: byTask(run, 'state'),
      tries: byTask(run, 'tries'),
      sleeperReachedItsEnd: isAlive(sleeper),
    }).toEqual(expected);
  });

  test.concurrent.each(casesOf('timeout', 'sensor', 'bash'))('$id', async ({ id, context, expect: expected }) => {
    const counter = join(cluster.scratch, id);
    const run = await cluster.run(id, { runId: context?.runId, logicalDate: context?.logicalDate, conf: { counter } });
    expect({
      state: run.tasks.t.state,
      tries: run.tasks.t.tries,
      xcom: run.xcoms.t ?? {},
      pokeCount: expected.pokeCount && readFileSync(counter).length,
    }).toEqual({ ...expected, ...DIFFERENCES[id] });
  });

  test.concurrent.each(casesOf('xcom'))('$id', async ({ id, expect: expected }) => {
    const run = await cluster.run(id);
    expect({
      ...JSON.parse((await cluster.log(run, 'puller')).trim().split('\n').at(-1)!),
      tasks: byTask(run, 'state'),
      stored: Object.fromEntries(Object.entries(run.xcoms).filter(([taskId]) => !run.tasks[taskId].instances)),
    }).toEqual({ ...expected, ...DIFFERENCES[id] });
  });

  test.each(casesOf('defaults'))('$id', ({ id, expect: expected }) => {
    const task = taskOf(id);
    expect({
      taskId: task.id,
      retries: task.retry?.retries ?? 0,
      owner: task.owner,
      priority_weight: task.priorityWeight ?? 1,
      retry_delay_seconds: task.retry && task.retry.delayMs / 1000,
      trigger_rule: task.triggerRule ?? 'all_success',
      // A task with no retries records no delay.
    }).toEqual({ ...expected, retry_delay_seconds: expected.retries > 0 ? expected.retry_delay_seconds : undefined });
  });

  // The engine's tests take the recorded delays from here on.
  test.each(casesOf('retryDelay'))('$id', ({ id, given }) => {
    expect(taskOf(id).retry).toEqual({
      retries: 5,
      delayMs: given.retryDelaySeconds * 1000,
      exponentialBackoff: given.exponentialBackoff || undefined,
      maxDelayMs: given.maxRetryDelaySeconds && given.maxRetryDelaySeconds * 1000,
    });
  });
});

describe('graphs', () => {
  test.concurrent.each(recorded('graphs'))('$id', async ({ id, expect: expected }) => {
    const run = await cluster.run(id);
    expect({ run: run.state, tasks: byTask(run, 'state'), tries: byTask(run, 'tries') }).toEqual(expected);
  });
});
