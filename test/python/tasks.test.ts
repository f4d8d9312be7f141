import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createBackfill, listRuns, register } from 'dagtide/client';
import { SMTPServer } from 'smtp-server';
import { setConnection } from '../../src/store/connections.js';
import { getVariable, setVariable } from '../../src/store/variables.js';
import { statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { textOf, useProject } from './support/project-cluster.js';
import { dagOf, errorsOf, returnsOf } from './support/python-cluster.js';

const mails: { to: string[]; body: string }[] = [];
const smtp = new SMTPServer({
  disabledCommands: ['STARTTLS', 'AUTH'],
  async onData(stream, { envelope }, done) {
    mails.push({ to: envelope.rcptTo.map(({ address }) => address), body: await text(stream) });
    done();
  },
});

beforeAll(async () => {
  await new Promise<void>((resolve) => smtp.listen(0, '127.0.0.1', resolve));
  // Airflow reads these too, so its own runner would reach the same server if it sent anything.
  process.env.AIRFLOW__SMTP__SMTP_HOST = '127.0.0.1';
  process.env.AIRFLOW__SMTP__SMTP_PORT = String((smtp.server.address() as AddressInfo).port);
  process.env.AIRFLOW__SMTP__SMTP_STARTTLS = 'false';
});
afterAll(() => new Promise<void>((resolve) => smtp.close(resolve)));

const { cluster, journal } = useProject();
const logicalDate = '2026-03-04T06:00:00Z';

beforeAll(() => setVariable(cluster.project.store, 'colour', 'teal'));

test('the project loads', () => expect(cluster.catalog.errors()).toEqual([]));

test('operators from plugins and providers run, with templates, params and a second interpreter', async () => {
  const run = await cluster.run('operators', { logicalDate, conf: { size: 5 } });
  expect(errorsOf(run)).toEqual([]);
  expect(returnsOf(run)).toMatchObject({
    plugin: 'SIZE 5!',
    provider: [{ __data__: ['2026-03-04', 5] }],
    unicode: 'xin chào 안녕 你好',
    second_interpreter: 'teal',
  });
  expect(await cluster.log(run, 'stdout')).toMatch(/by its path\nno newline/);
});

test('conf is checked against params before any task starts', async () => {
  await expect(cluster.run('operators', { conf: { size: 0 } })).rejects.toThrow(/size/);
});

test('variables and connections come from the store, the environment and a backend, and stay secret', async () => {
  const { store } = cluster.project;
  await setVariable(store, 'api_token', 'stored-token-80');
  await setVariable(store, 'doomed', 'x');
  await setConnection(store, { connId: 'db', connType: 'postgres', password: 'stored-password-85' });
  const run = await cluster.run('secrets');

  expect(returnsOf(run)).toEqual({ read: ['teal', 'default', '80', '81', '83', '85', '82', '84'], template: 'teal' });
  expect(JSON.parse((await getVariable(store, 'written'))!)).toEqual({ a: 1 });
  expect(await getVariable(store, 'doomed')).toBeUndefined();
  expect(run.tasks.leak!.error).toBe('ValueError: cannot log in with ***');
  const logs = await Promise.all(['read', 'leak', 'template'].map((taskId) => cluster.log(run, taskId)));
  expect(logs[0]).toContain('*** *** *** *** *** ***\n');
  const history = textOf(await cluster.history(run));
  expect(history).toContain('cannot log in');
  expect(logs.join() + history).not.toMatch(/(token|vault|password)-8\d/);
});

test('XComs and conf keep big integers, 1.0, key order and dates, at any size', async () => {
  const run = await cluster.run('values', { confJson: '{"2":1152921504606846977,"1":1.0}' });
  expect(errorsOf(run)).toEqual([expect.stringMatching(/^unserialisable: TypeError: cannot serialize object/)]);
  expect(returnsOf(run)).toMatchObject({ receive: "{'2': 1152921504606846977, '1': 1.0}", measure: 5_000_000 });
});

test('every form of mapping', async () => {
  const run = await cluster.run('mapping');
  expect(errorsOf(run)).toEqual([]);
  const collected = Object.entries(returnsOf(run)).filter(([id]) => id.startsWith('all_'));
  expect(Object.fromEntries(collected.map(([id, value]) => [id, JSON.stringify(value)]))).toEqual({
    all_partial: '[11,12,13]',
    all_product: '[11,21,12,22,13,23]',
    all_kwargs: '[3,7]',
    all_literal_kwargs: '[5,7]',
    all_dict: '[["k",1],["l",2]]',
    all_zip: '[[1,"a"],[2,"b"]]',
    all_fill: '[[1,"a"],[2,"b"],[3,"-"]]',
    all_concat: '[1,2,3,"a","b"]',
    all_map: '[1,4,9]',
    all_classic: '["0","1"]',
    all_chained: '[111,112,113]',
  });
  expect(run.tasks.empty!.state).toBe('skipped');
});

test('in a mapped group, each index has its own values and skips', async () => {
  const run = await cluster.run('mapped_group');
  const states = (id: string) => run.tasks[`each.${id}`]!.instances!.map(({ state }) => state);
  expect(errorsOf(run)).toEqual([]);
  expect(states('even')).toEqual(['skipped', 'success', 'skipped']);
  expect(states('when_small')).toEqual(['success', 'success', 'skipped']);
  expect(returnsOf(run).collect).toEqual([3, 7]);
});

test('each callback fires once with its context, even after a kill, and one email is sent', async () => {
  await cluster.run('callbacks', { logicalDate });
  const started = (id: string, tryNumber = 1) => [id, 'execute', tryNumber, 'running', null];
  const expected = [
    started('broken'),
    started('broken', 2),
    ['broken', 'retry', 1, 'up_for_retry', ['QuotaError', '3 of 2', true]],
    ['broken', 'failure', 2, 'failed', ['KeyError', "'row'", true]],
    ['fine', 'execute', 1, 'running', 'echo 2026-03-04'],
    ['fine', 'success', 1, 'success', 'echo 2026-03-04'],
    started('killed'),
    ['killed', 'failure', 1, 'failed', ['AirflowException', 'Its process was killed by SIGKILL.', false]],
    started('skips'),
    ['skips', 'skipped', 1, 'skipped', null],
  ];
  expect(journal('callbacks').toSorted()).toEqual(expected.toSorted());
  expect(journal('run-callbacks')).toEqual([['task_failure', 'failed', '2026-03-04']]);
  expect(mails).toEqual([{ to: ['oncall@example.test', 'lead@example.test'], body: expect.stringContaining("'row'") }]);
});

test('a deadline alert calls back while the run is late', async () => {
  expect((await cluster.run('deadline')).state).toBe('success');
  expect(journal('deadline')).toEqual([['late', 'deadline']]);
});

test('an Airflow 2 file gets its old names, arguments and answers', async () => {
  const dag = dagOf(cluster, 'old_style');
  expect(dag.spec.maxActiveTasks).toBe(4);
  expect(dag.spec.tasks.find(({ id }) => id === 'days')).toMatchObject({ maxActiveTisPerDag: 2 });
  await register(cluster.project, { dags: [dag, dagOf(cluster, 'child')], errors: [] });
  await createBackfill(cluster.project, { dagId: 'old_style', fromDate: logicalDate, toDate: logicalDate });
  const runId = await eventually(async () => (await listRuns(cluster.project, 'old_style'))[0]!.runId);
  const run = await cluster.finish('old_style', runId);

  expect(errorsOf(run)).toEqual([]);
  expect(returnsOf(run)).toMatchObject({
    days: '4 2026-03-03 2026-03-05 20260303 2026-03-05 6',
    argument: '2026-03-04T06:00:00+00:00 2026-03-05',
    sql: [{ __data__: [1] }],
    pulls: ['default', [1], ['pulls'], 'pulls', 'fallback'],
  });
  expect(statesOf(run)).toMatchObject({ passed: 'skipped', near: 'skipped', far: 'skipped' });
  const child = await cluster.finish('child', run.xcoms.trigger.trigger_run_id);
  expect(child.logicalDate).toBe('2020-03-04T00:00:00.000Z');
});
