import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerApproval, cancelRun, listRuns, readAssetEvents, readSnapshot, register, setPool } from 'dagtide/client';
import { statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { textOf, useProject } from './support/project-cluster.js';
import { errorsOf, returnsOf } from './support/python-cluster.js';

const { cluster, journal, scratch } = useProject();

beforeAll(() => register(cluster.project, { dags: cluster.catalog.dags(), errors: [] }));

describe('deferral', () => {
  test('triggers fire, fail and time out, and their arguments stay out of history', async () => {
    const run = await cluster.run('deferrals');
    expect(returnsOf(run)).toEqual({
      timer: 'DateTime 1152921504606846977',
      custom: 'private-word 1152921504606846977',
    });
    expect(errorsOf(run).toSorted()).toEqual([
      'crashes: TaskDeferralError: Trigger failure',
      'too_late: TaskDeferralTimeout: Trigger timeout',
      'too_slow: TaskDeferralTimeout: Trigger timeout',
    ]);
    expect(run.tasks.ends_from_trigger).toMatchObject({ state: 'success', tries: 1 });
    expect(await cluster.log(run, 'crashes')).toContain('OSError: no route');
    expect(journal('cleanups')).toEqual(expect.arrayContaining(['private-word', 'crash']));
    expect(textOf(await cluster.history(run))).not.toContain('.Echo');
  });

  test('a time trigger is a durable timer, with no activity open', async () => {
    const runId = await cluster.trigger('long_timer');
    await cluster.until('long_timer', runId, ({ tasks }) => tasks.wait.state === 'deferred');
    const { raw } = await cluster.project.temporal.workflow.getHandle(`long_timer/${runId}`).describe();
    expect(raw.pendingActivities).toEqual([]);
    await cancelRun(cluster.project, 'long_timer', runId);
  });

  test('a file trigger is polled', async () => {
    const runId = await cluster.trigger('file_wait');
    const looks = async () => (await cluster.log({ dagId: 'file_wait', runId }, 'wait')).match(/Waiting/g)!.length;
    await eventually(async () => expect(await looks()).toBeGreaterThan(2));
    writeFileSync(join(scratch, 'arrived'), '');
    expect((await cluster.finish('file_wait', runId)).tasks.wait).toMatchObject({ state: 'success', tries: 1 });
  });
});

test('people approve, reject, choose and fill in, and a bad answer is asked for again', async () => {
  const runId = await cluster.trigger('approvals');
  const answer = async (taskId: string, approved: boolean, note?: string) => {
    await cluster.until('approvals', runId, ({ tasks }) => tasks[taskId].state === 'deferred');
    await answerApproval(cluster.project, 'approvals', runId, { taskId, approved, note, by: 'sam' });
  };
  await answer('yes', true);
  await answer('no', false);
  await answer('entry', true, '{"params": {"count": 4}}');
  await answer('choice', true, 'middle');
  await eventually(async () => expect(await cluster.log({ dagId: 'approvals', runId }, 'choice')).toMatch(/middle/));
  await answer('choice', true, 'right');

  const run = await cluster.finish('approvals', runId);
  expect(errorsOf(run)).toEqual([]);
  expect(statesOf(run)).toMatchObject({ after_yes: 'success', after_no: 'skipped', left: 'skipped', right: 'success' });
  expect(returnsOf(run)).toMatchObject({
    yes: { chosen_options: ['Approve'], responded_by_user: { name: 'sam' } },
    unanswered: { chosen_options: ['Approve'], responded_by_user: null },
    entry: { params_input: { count: 4 } },
  });
});

describe('across DAGs and runs', () => {
  test('TriggerDagRunOperator passes conf, waits, and starts no second run when it retries', async () => {
    const run = await cluster.run('parent', { logicalDate: '2026-03-04T00:00:00Z' });
    expect(returnsOf(run)).toEqual({ fetch: "{'big': 1152921504606846977, 'day': '2026-03-04'}" });
    expect(run.tasks).toMatchObject({
      unknown: { state: 'failed', error: expect.stringContaining('no_such_dag') },
      named: { state: 'success' },
      retries: { state: 'failed', tries: 2 },
      again: { state: 'failed', error: expect.stringContaining('already has the run "named"') },
      again_skips: { state: 'skipped' },
    });
    await eventually(async () => expect(await listRuns(cluster.project, 'child')).toHaveLength(3));
  });

  test('ExternalTaskSensor waits for a run, a task and a group without a process', async () => {
    const runId = await cluster.trigger('watcher', { logicalDate: '2026-05-02T00:00:00Z' });
    await cluster.until('watcher', runId, ({ tasks }) => tasks.run.state === 'up_for_reschedule');
    await cluster.until('watcher', runId, ({ tasks }) => tasks.group.state === 'deferred');
    const child = await cluster.run('child', { logicalDate: '2026-05-01T00:00:00Z' });
    const run = await cluster.finish('watcher', runId);
    expect(statesOf(run)).toEqual({ run: 'success', task: 'success', group: 'success', gives_up: 'skipped' });
    expect(run.tasks.group!.history![0]!.endDate! > child.tasks['work.report']!.history![0]!.endDate!).toBe(true);
    expect(journal('executions')).toEqual(['run']);
  });

  test('a task sees earlier runs: their XComs, and the last success', async () => {
    const runs = [];
    for (const day of [1, 2, 3]) runs.push(await cluster.run('history', { logicalDate: `2026-04-0${day}T00:00:00Z` }));
    expect(runs.map((run) => returnsOf(run).count)).toEqual([
      { count: 1, previous: 'None' },
      { count: 2, previous: '2026-04-01' },
      { count: 3, previous: '2026-04-02' },
    ]);
  });

  test('a pool holds Python tasks to its slots', async () => {
    await setPool(cluster.project, { name: 'narrow', slots: 1 });
    const run = await cluster.run('pooled');
    const tries = (await readSnapshot(cluster.project, 'pooled', run.runId)).tasks[0]!.instances;
    const spans = tries.map(({ history }) => history![0]!).toSorted((a, b) => a.start - b.start);
    expect(journal('pooled')).toHaveLength(4);
    for (const [at, { start }] of spans.slice(1).entries()) expect(start).toBeGreaterThanOrEqual(spans[at]!.end!);
  });

  test('assets and XComs go from Python to TypeScript and back', async () => {
    await cluster.run('python_producer', { runId: 'first' });
    const runId = await eventually(async () => (await listRuns(cluster.project, 'python_consumer'))[0]!.runId);
    const run = await cluster.finish('python_consumer', runId);
    expect(returnsOf(run)).toEqual({ consume: { seen: { rows: 7, names: ['Việt'], ratio: 1 }, nothing: null } });
    expect(await readAssetEvents(cluster.project, 's3://shop/orders')).toMatchObject([{ extra: '{"rows":7}' }]);
  });
});
