import { clearRun, explainRun, previousRunId, readDagDetails, releaseDate, triggerRun } from 'dagtide/client';
import { eventually } from '../support/eventually.js';
import { behind, day, type Scheduling, startScheduling } from '../support/scheduling.js';

let cluster: Scheduling;
beforeAll(async () => {
  cluster = await startScheduling({
    limited: 'maxActiveRuns: 1',
    unlimited: '',
    dated: '',
    raced: '',
    cleared: behind(4, 'maxActiveRuns: 1'),
    chained: [behind(3, 'maxActiveRuns: 1'), 'dependsOnPast: true'],
  });
});
afterAll(() => cluster.close());

const queued = (dagId: string, count: number) =>
  eventually(async () => {
    const { queuedRuns } = await readDagDetails(cluster.project, dagId);
    expect(queuedRuns).toHaveLength(count);
    return queuedRuns;
  });

test('manual runs obey maxActiveRuns, and one that is cancelled while queued takes no place', async () => {
  const { project } = cluster;
  await cluster.deploy('limited');
  cluster.hold('limited');
  const first = await cluster.trigger('limited');
  await cluster.until('limited', first, (report) => report.state === 'running');
  for (let i = 0; i < 3; i++) await cluster.trigger('limited');
  const [second, third] = await queued('limited', 3);
  await cluster.until('limited', third!, (report) => report.state === 'queued');
  expect(await explainRun(project, 'limited', third)).toEqual([
    `It waits for a place: maxActiveRuns is 1, taken by ${first}.`,
    '1 queued run is ahead of it.',
  ]);
  await project.temporal.workflow.getHandle(`limited/${second}`).cancel();
  await queued('limited', 2);

  cluster.hold('limited', false);
  const runs = await cluster.finished('limited', 4);
  expect(runs.map((run) => run.state)).toEqual(['success', 'failed', 'success', 'success']);
  expect(await cluster.peak('limited')).toBe(1);
});

test('a plain manual run needs neither a scheduler nor a Schedule', async () => {
  await cluster.deploy('unlimited');
  expect((await cluster.run('unlimited')).state).toBe('success');
  await expect(cluster.scheduler('unlimited').describe()).rejects.toThrow(/not found/);
  await expect(cluster.project.temporal.schedule.getHandle('unlimited').describe()).rejects.toThrow(/not found/);
});

test('a second run for a logical date is refused by name, in a DAG that is not even registered', async () => {
  const { project } = cluster;
  await cluster.run('dated', { logicalDate: day(1), runId: 'first' });
  await expect(triggerRun(project, 'dated', { logicalDate: '2024-01-01T01:00:00+01:00' })).rejects.toThrow(
    `DAG "dated" already has a run for ${day(1)}: first.`,
  );
  expect(await previousRunId(project, 'dated', day(9))).toBe('first');

  await releaseDate(project, 'dated', day(1), 'some other run');
  await expect(triggerRun(project, 'dated', { logicalDate: day(1) })).rejects.toThrow('already has a run');
  await releaseDate(project, 'dated', day(1), 'first');
  expect((await cluster.run('dated', { logicalDate: day(1) })).state).toBe('success');
});

test('of runs that race for one date through Temporal itself, exactly one gets it', async () => {
  const { temporal, settings } = cluster.project;
  const start = (index: number) =>
    temporal.workflow.execute('raced', {
      workflowId: `mine-${index}`,
      taskQueue: settings.taskQueue,
      args: [{ logicalDate: day(1) }],
    });
  const outcomes = await Promise.allSettled([0, 1, 2, 3, 4].map(start));
  const winner = outcomes.findIndex(({ status }) => status === 'fulfilled');
  const refusals = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? outcome.reason.cause.message : []));
  expect(refusals).toEqual(Array(4).fill(expect.stringContaining(`already has a run for ${day(1)}: mine-${winner}.`)));
});

test('cleared runs take their turns, oldest date first', async () => {
  const { project } = cluster;
  await cluster.deploy('cleared');
  await cluster.finished('cleared', 4);
  cluster.hold('cleared');
  await clearRun(project, 'cleared', `scheduled__${day(4)}`, 'all');
  await cluster.until('cleared', `scheduled__${day(4)}`, (report) => report.state === 'running');
  for (const n of [3, 1, 2]) await clearRun(project, 'cleared', `scheduled__${day(n)}`, 'all');
  expect(await queued('cleared', 3)).toEqual([1, 2, 3].map((n) => `scheduled__${day(n)}`));
  cluster.hold('cleared', false);
  await cluster.until('cleared', `scheduled__${day(3)}`, (report) => report.state === 'success');
  expect(await cluster.peak('cleared')).toBe(1);
});

test('when Tuesday holds the only place and waits on Monday, clearing Monday runs both', async () => {
  const [monday, tuesday] = [`scheduled__${day(1)}`, `scheduled__${day(2)}`];
  cluster.fail('chained', day(1));
  await cluster.deploy('chained');
  await cluster.started('chained', 2);
  await cluster.until('chained', tuesday, (report) => report.tasks.work.state === 'scheduled');
  expect(await cluster.runs('chained')).toHaveLength(2);

  cluster.fail('chained', day(1), false);
  await clearRun(cluster.project, 'chained', monday, 'all');
  const runs = await cluster.finished('chained', 3);
  expect(runs.map((run) => run.state)).toEqual(['success', 'success', 'success']);
  expect(await cluster.peak('chained')).toBe(1);
});
