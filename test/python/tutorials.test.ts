import { statesOf } from '../support/cluster.js';
import { dagOf, errorsOf, fixtureFolder, returnsOf, useCluster } from './support/python-cluster.js';

describe.each([2, 3])('the four example DAGs, as Airflow %i spells them', (version) => {
  const cluster = useCluster(() => ({ dagsFolder: fixtureFolder(`airflow${version}`) }));

  test('all load, with that version’s meaning', () => {
    expect(cluster.catalog.errors()).toEqual([]);
    expect(cluster.catalog.dags().map((dag) => dag.airflowVersion)).toEqual(Array(5).fill(version));
  });

  test('etl_demo becomes the spec that its TypeScript form has', () => {
    const retry = { retries: 2, delayMs: 300_000 };
    const dag = dagOf(cluster, 'etl_demo');
    expect(dag).toMatchObject({ file: 'etl_demo.py', line: 12, language: 'python', owners: ['data'] });
    expect(dag.spec).toEqual({
      version: 1,
      dagId: 'etl_demo',
      maxActiveTasks: 16,
      tasks: [
        { id: 'extract', upstream: [], retry },
        { id: 'transform', upstream: ['extract'], retry },
        { id: 'load', upstream: ['transform'], retry },
      ],
    });
    expect(dag.schedule).toEqual({
      timetable:
        version === 2
          ? { kind: 'cronDataInterval', cron: '0 0 * * *' }
          : { kind: 'cronTrigger', crons: ['0 0 * * *'], intervalMs: 0 },
      timezone: 'UTC',
      startDate: '2026-01-01T00:00:00.000Z',
      catchup: false,
      isPausedUponCreation: false,
    });
  });

  test('etl_demo renders its templates', async () => {
    const run = await cluster.run('etl_demo', { logicalDate: '2026-03-04T00:00:00Z' });
    expect(errorsOf(run)).toEqual([]);
    expect(returnsOf(run)).toEqual({ extract: 'extracting 2026-03-04', transform: 'done', load: 'loading done' });
  });

  test('etl_taskflow passes its data along, and its print reaches its log', async () => {
    const run = await cluster.run('etl_taskflow');
    expect(returnsOf(run)).toEqual({ extract: { rows: 100 }, transform: 200 });
    expect(await cluster.log(run, 'load')).toContain('Loaded 200 rows\n');
  });

  test('hello_world takes its start date from default_args', async () => {
    expect(dagOf(cluster, 'hello_world').schedule.startDate).toBe('2026-01-01T00:00:00.000Z');
    expect(returnsOf(await cluster.run('hello_world'))).toEqual({ start: 'hello', left: 'LEFT', right: 'RIGHT' });
  });

  test('xcom_demo finds the name, and in the reversed order does not', async () => {
    expect(returnsOf(await cluster.run('xcom_demo'))).toEqual({ say_hello: 'Hello Ada' });
    const reversed = await cluster.run('xcom_demo_reversed');
    expect(statesOf(reversed)).toEqual({ say_hello: 'success', send_name: 'success' });
    expect(returnsOf(reversed)).toEqual({ say_hello: 'Hello None' });
    // Airflow 2's form names no task.
    if (version === 3) expect(await cluster.log(reversed, 'say_hello')).toContain('"send_name" is not upstream');
  });
});
