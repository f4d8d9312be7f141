import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listRuns, readReport, readSnapshot, register } from 'dagtide/client';
import { type Cluster, startCluster, statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { isAlive } from '../support/processes.js';
import { errorsOf, holding, mapValues, resultsOf } from './run-views.js';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ dagsFolder: join(__dirname, 'dags/flow') });
  await cluster.catalog.settled();
});
afterAll(() => cluster.close());

const handleOf = (dagId: string, runId: string) => cluster.project.temporal.workflow.getHandle(`${dagId}/${runId}`);

test('every DAG loads', () => expect(cluster.catalog.errors()).toEqual([]));

describe('values', () => {
  test('what JSON would change, or a limit refuses, fails its producer with the path and no retry', async () => {
    const run = await cluster.run('refused_values');
    expect(errorsOf(run)).toEqual({
      map: holding('return_value.rows[0].tags is an instance of Map'),
      nan: holding('return_value["a b"] is NaN'),
      date: holding('return_value[0] is an instance of Date, which JSON would change. Use date.toISOString()'),
      bigint: holding('return_value is a bigint'),
      instance: holding('return_value.order is an instance of Order'),
      hole: holding('return_value[1] is undefined'),
      method: holding('return_value.toJSON is a function'),
      cycle: holding('return_value.list[0] refers back'),
      deep: holding('nested more than 200 deep'),
      pushed: holding('when is an instance of Set'),
      keys: holding('Task "keys" pushed more than 1000 XCom keys'),
      huge: holding('Task "huge" gave a return_value of 134217730 bytes'),
    });
    expect(new Set(Object.values(run.tasks).map(({ tries }) => tries))).toEqual(new Set([1]));
  });

  test('results reach arguments at any depth, and a quiet task has an empty log', async () => {
    const run = await cluster.run('kept_values');
    expect(resultsOf(run)).toMatchObject({
      echo: { value: { nested: [1, '한😀\ud800'], nothing: null, side: ['s'] }, missing: true },
      pull: 2,
    });
    expect(await cluster.log(run, 'pull')).toBe('');
  });

  test('a pull from a task that is not upstream gives null and says why', async () => {
    const run = await cluster.run('reversed');
    expect(resultsOf(run).say_hello).toEqual([null]);
    const log = await cluster.log(run, 'say_hello');
    expect(log).toContain('"say_hello" pulls from "send_name", which is not upstream');
    expect(log).toContain('"send_nmae", which is not in this DAG. Did you mean "send_name"?');
  });

  test("a failure logs the user's stack and its causes, but not the error's other fields", async () => {
    const run = await cluster.run('throwing');
    expect(errorsOf(run)).toEqual({ cause: 'TypeError: outer', text: 'just text' });
    const log = await cluster.log(run, 'cause');
    expect(log).toMatch(/TypeError: outer\n.*values\.ts:\d+[^]*Caused by: Error: inner/);
    expect(log).not.toMatch(/hunter2|executeTask/);
  });

  test('the context, with conf laid over params', async () => {
    const run = await cluster.run('context', { logicalDate: '2026-03-04T20:00:00Z', conf: { size: 4 } });
    expect(resultsOf(run)).toEqual({
      double: 8,
      read: {
        ds: '2026-03-04',
        dsNodash: '20260304',
        localDs: '2026-03-05',
        time: Date.UTC(2026, 2, 4, 20),
        ts: '2026-03-04T20:00:00+00:00',
        tsNodash: '20260304T200000',
        runType: 'manual',
        ti: ['read', -1, 1],
        conf: { size: 4 },
        values: { size: 4, name: 'a' },
      },
    });
  });

  test('conf that does not fit is refused before any task starts', async () => {
    const runId = await cluster.trigger('context', { conf: { size: 'big' } });
    await expect(handleOf('context', runId).result()).rejects.toMatchObject({
      cause: { message: holding('params of DAG "context": size must be number') },
    });
    const { events } = await cluster.history({ dagId: 'context', runId });
    expect(events!.filter((event) => event.activityTaskScheduledEventAttributes)).toEqual([]);
  });

  test("an outlet's event carries its extra, and only an outlet may have one", async () => {
    const run = await cluster.run('outlets');
    expect(resultsOf(run).read).toEqual([['write', { rows: 3 }, true]]);
    expect(errorsOf(run).stranger).toContain('not among its outlets');
  });

  test("an operator of one's own takes results and functions of the context", async () => {
    const run = await cluster.run('own_operator', { logicalDate: '2026-03-04' });
    expect(resultsOf(run).hello).toEqual(['Ada', '2026-03-04', 'hello']);
  });
});

describe('mapping and branching', () => {
  const json = (value: unknown) => JSON.stringify(value)?.replaceAll('"', '');

  test('every form of list', async () => {
    const run = await cluster.run('mapping');
    expect(mapValues(resultsOf(run), json)).toMatchObject({
      literal: '[[x],[{from:1}],[null]]',
      field: '[[a],[b]]',
      fixed: '[11,12,13]',
      product: '[11,12,13,21,22,23]',
      zip: '[[[1,a]],[[2,b]]]',
      longest: '[[[a,1]],[[b,2]],[[null,3]]]',
      concat: '[[a],[b],[true],[11],[12],[13]]',
      transformed: '[[#1],[#2],[#3]]',
      again: '[[11],[12],[13]]',
      whole: '[[a11,b12]]',
      sum: '36',
      index: '[0,1]',
    });
    expect(Object.keys(run.xcoms.manifest)).toEqual(['return_value', 'return_value.batch.files']);
  });

  test('an empty list skips, and a value that is no list fails', async () => {
    const { tasks } = await cluster.run('unmappable');
    expect(tasks.over_empty.state).toBe('skipped');
    expect(tasks.over_text).toMatchObject({ state: 'failed', error: expect.stringMatching(/"text".*list/) });
    expect(tasks.over_missing).toMatchObject({ state: 'failed', error: expect.stringMatching(/files.*list/) });
  });

  test("one instance's changes to its arguments reach no other", async () => {
    expect(resultsOf(await cluster.run('mutation')).touch).toEqual(Array(6).fill([1, 1, 1]));
  });

  test('each index of a mapped group has its own values, skips and branches', async () => {
    const run = await cluster.run('mapped_group');
    const initials = (task) => task.instances?.map(({ state }) => (state === 'success' ? '+' : '-')).join('');
    expect(run.state).toBe('success');
    expect(mapValues(run.tasks, initials)).toMatchObject({
      'each.double': '+-++',
      'each.small': '+-+-',
      'each.large': '---+',
      'each.after_odd': '+-+-',
    });
    expect(resultsOf(run)).toMatchObject({
      'each.inner.say': ['1 2', '3 6', '4 8'],
      collect: [[2, 6, 8]],
      over_group: [[2], [6], [8]],
    });
  });

  test('a branch follows a group, and explains a choice that cannot work', async () => {
    const run = await cluster.run('branching');
    expect(statesOf(run)).toMatchObject({ 'chosen.b': 'success', 'other.c': 'skipped', child: 'skipped' });
    expect(statesOf(run)).toMatchObject({ work: 'skipped', tidy: 'success' });
    expect(resultsOf(run).by_id).toBe('chosen');
    expect(await cluster.log(run, 'too_far')).toMatch(/"grandchild" is not a direct child.*Choose among: child/);
    expect(run.tasks['g.unprefixed'].error).toContain('not in the DAG. Did you mean "g.next"?');
  });
});

describe('bash', () => {
  test('streams, folders, sizes and exit codes', async () => {
    const run = await cluster.run('commands');
    const results = resultsOf(run);
    expect(await cluster.log(run, 'devices')).toBe('one\ntwo\nthree\nthree\n');
    expect(await cluster.log(run, 'fresh')).toMatch(/^ *0\n/);
    expect(existsSync(results.fresh as string)).toBe(false);
    expect(results).toMatchObject({
      beside: 'commands.ts',
      own_descriptor: 'kept',
      no_stdin: 'read nothing',
      env: 'a  b|1|unset',
    });
    expect(Number(results.long)).toBe(3_000_000);
    expect(statesOf(run)).toMatchObject({ own_skip: 'skipped', no_skip: 'failed' });
    expect(errorsOf(run)).toMatchObject({
      relative: expect.stringMatching(/exit code 127.*cwd: '\.'/),
      no_program: 'The bash command failed with exit code 127.',
      no_folder: expect.stringMatching(/not a folder: .*flow\/nowhere/),
      killed: holding('SIGKILL'),
      unquoted: holding('must return sh`...`'),
    });
  });

  test('a last line too long to keep is never cut short', async () => {
    const run = await cluster.run('endless_line');
    expect(statesOf(run)).toMatchObject({ leaf: 'success', parent: 'failed' });
    expect(run.xcoms).toEqual({});
    expect(run.tasks.parent.error).toMatch(/17000000 bytes.*doXcomPush: false/);
  });

  test("a timeout inside the worker ends the command's whole tree", async () => {
    const file = join(cluster.scratch, 'pids');
    expect((await cluster.run('inline_command', { conf: { file } })).state).toBe('failed');
    const pids = readFileSync(file, 'utf8').trim().split(/\s+/).map(Number);
    expect(pids).toHaveLength(3);
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]), 5000);
  });
});

describe('waiting', () => {
  test('waits hold no slot, and a time of day is read in the zone of the DAG', async () => {
    const runId = await cluster.trigger('waits', { logicalDate: '2090-06-01T20:00:00Z' });
    await eventually(async () =>
      expect(statesOf(await readReport(cluster.project, 'waits', runId))).toEqual({
        brief: 'success',
        past: 'success',
        moving: 'success',
        meanwhile: 'success',
        morning: 'deferred',
        slow: 'up_for_reschedule',
      }),
    );
    const { tasks, start } = await readSnapshot(cluster.project, 'waits', runId);
    const [{ end }] = tasks[0]!.instances[0]!.history!;
    expect(end! - start).toBeGreaterThanOrEqual(300);
    expect(tasks[3]!.instances[0]!.wait!.until).toBe(Date.parse('2090-06-02T06:30:00+09:00'));
    await handleOf('waits', runId).terminate();
  });

  test('sensors give values, time out on time, and soften failures when told to', async () => {
    const run = await cluster.run('sensors');
    expect(statesOf(run)).toEqual({ value: 'success', backoff: 'failed', silent: 'failed', soft: 'skipped' });
    expect(resultsOf(run).value).toEqual({ id: 7 });
    expect(errorsOf(run)).toMatchObject({ backoff: holding('timed out after 0.3 s'), silent: holding('timed out') });
    expect(await cluster.log(run, 'silent')).toContain('flaky service');
  });

  test('a file sensor waits for a name, a folder with a file in it, or a pattern', async () => {
    const folder = join(cluster.scratch, 'arrivals');
    mkdirSync(join(folder, 'sub'), { recursive: true });
    const runId = await cluster.trigger('files', { conf: { folder } });
    await cluster.until('files', runId, ({ tasks }) => tasks.folder?.state === 'up_for_reschedule');
    for (const name of ['[a].txt', 'sub/b.csv']) writeFileSync(join(folder, name), '');
    expect(resultsOf(await cluster.finish('files', runId))).toEqual({
      beside: [join(__dirname, 'dags/flow/waiting.ts')],
      literal: [join(folder, '[a].txt')],
      folder: [join(folder, 'sub/b.csv')],
      pattern: [join(folder, 'sub/b.csv')],
    });
  });

  test('an approval ends as it is answered, or as its timeout says', async () => {
    const runId = await cluster.trigger('approvals');
    await cluster.until('approvals', runId, ({ tasks }) =>
      ['yes', 'no', 'soft_no'].every((id) => tasks[id]?.state === 'deferred'),
    );
    await handleOf('approvals', runId).signal('approve', { taskId: 'yes', by: 'ops' });
    await handleOf('approvals', runId).signal('reject', { taskId: 'no', by: 'ops', note: 'not today' });
    await handleOf('approvals', runId).signal('reject', { taskId: 'soft_no' });
    const run = await cluster.finish('approvals', runId);
    expect(statesOf(run)).toEqual({
      yes: 'success',
      after_yes: 'success',
      no: 'failed',
      after_no: 'upstream_failed',
      soft_no: 'skipped',
      late: 'failed',
      late_skip: 'skipped',
      late_yes: 'success',
    });
    expect(resultsOf(run).yes).toEqual({ approved: true, by: 'ops' });
    expect(run.tasks.no).toMatchObject({ tries: 1, error: 'Task "no" was rejected by ops: not today' });
    expect(await cluster.log(run, 'yes')).toContain('Go ahead with this manual run?');
  });

  test('latestOnly skips in every run of a catch-up but the newest, and never in a manual run', async () => {
    const dags = cluster.catalog.dags().filter(({ spec }) => spec.dagId === 'latest');
    await register(cluster.project, { dags, errors: [] }, {});
    await eventually(async () => expect(await listRuns(cluster.project, 'latest')).toHaveLength(2));
    const runIds = (await listRuns(cluster.project, 'latest')).map(({ runId }) => runId).sort();
    const runs = await Promise.all(runIds.map((runId) => cluster.finish('latest', runId)));
    runs.push(await cluster.run('latest', { logicalDate: '2001-01-01' }));
    expect(runs.map(({ tasks }) => tasks.publish.state)).toEqual(['skipped', 'success', 'success']);
  });
});

describe('across DAGs', () => {
  test.concurrent('triggerDag passes conf and waits, and its retry starts no second run', async () => {
    const run = await cluster.run('parent');
    expect(resultsOf(run).read).toBe(41);
    expect(run.tasks.child_fails).toMatchObject({ tries: 2, error: holding('of DAG "child" ended as failed') });
    expect(run.tasks.unknown).toMatchObject({ state: 'failed', error: holding('no_such_dag') });
    expect(await listRuns(cluster.project, 'child')).toHaveLength(2);
  });

  test.concurrent('a run that exists is refused, skipped or cleared', async () => {
    const run = await cluster.run('named');
    expect(statesOf(run)).toEqual({ first: 'success', again: 'failed', skips: 'skipped', resets: 'success' });
    expect((await cluster.finish('named_child', 'fixed')).tasks.work.tries).toBe(2);
  });

  test.concurrent('externalTask waits for a task, a group or a run', async () => {
    const runId = await cluster.trigger('downstream', { logicalDate: '2026-05-02' });
    await cluster.until('downstream', runId, ({ tasks }) => tasks.task?.state === 'up_for_reschedule');
    await cluster.run('upstream', { logicalDate: '2026-05-01' });
    const run = await cluster.finish('downstream', runId);
    expect(statesOf(run)).toMatchObject({ task: 'success', group: 'success', run: 'success', skips: 'skipped' });
    expect(errorsOf(run)).toMatchObject({
      fails: holding('task "bad" of DAG "upstream" at 2026-05-01T00:00:00.000Z is failed'),
      misspelt: holding('has no task "god". Did you mean "good"?'),
      other_date: expect.stringMatching(/timed out.*2026-05-02.*no run yet/),
    });
  });

  test.concurrent('includePriorDates finds the newest earlier value, however far back', async () => {
    const seen = [];
    for (const [day, mark] of [['01', 'a'], ['09', 'later'], ['02', 'b'], ['03'], ['04']]) {
      seen.push(resultsOf(await cluster.run('watermark', { logicalDate: `2026-05-${day}`, conf: { mark } })).advance);
    }
    expect(seen).toEqual(['none', 'a', 'a', 'b', 'b']);
  });
});
