import { listDags, listRuns, register, unpauseDag } from 'dagtide/client';
import { eventually } from '../support/eventually.js';
import { returnsOf, useCluster } from './support/python-cluster.js';

const file = (dagId: string, from: string, schedule: string) => `
from datetime import datetime
from ${from} import DAG
from airflow.providers.standard.operators.bash import BashOperator

with DAG("${dagId}", ${schedule}, start_date=datetime(2026, 1, 1), end_date=datetime(2026, 1, 4), is_paused_upon_creation=False):
    BashOperator(task_id="t", bash_command="echo {{ ds }} {{ dag_run.run_after | ds }}")
`;

const cluster = useCluster(() => ({
  files: {
    'two.py': file('two', 'airflow', 'schedule_interval="@daily", catchup=True'),
    'three.py': file('three', 'airflow.sdk', 'schedule="@daily", catchup=True'),
    'either.py': file('either', 'airflow', 'schedule="@daily"'),
    'edited.py': file('edited', 'airflow', 'schedule_interval="@daily"'),
  },
}));
const registerAll = () => register(cluster.project, { dags: cluster.catalog.dags(), errors: [] });
const summaryOf = async (id: string) => (await listDags(cluster.project)).find(({ dagId }) => dagId === id);

beforeAll(registerAll);

test.each([
  ['two', ['2026-01-03 2026-01-04', '2026-01-04 2026-01-05']],
  ['three', ['2026-01-03 2026-01-03', '2026-01-04 2026-01-04']],
])('catch-up of %s begins after what Airflow ran, with that version’s dates', async (dagId, dates) => {
  expect(await listRuns(cluster.project, dagId)).toEqual([]);
  await unpauseDag(cluster.project, dagId, { after: '2026-01-02' });
  await eventually(async () => expect(await listRuns(cluster.project, dagId)).toHaveLength(2));
  const runs = await Promise.all(
    (await listRuns(cluster.project, dagId)).map(({ runId }) => cluster.finish(dagId, runId)),
  );
  expect(runs.map((run) => returnsOf(run).t).toSorted()).toEqual(dates);
});

test('a file that could be either stays paused whatever it says, and runs when triggered', async () => {
  expect(await summaryOf('either')).toMatchObject({ paused: true, hold: expect.stringContaining('Airflow 2 or 3') });
  expect((await cluster.run('either')).state).toBe('success');
});

test('an edit that changes a file’s meaning pauses its DAG', async () => {
  expect(await summaryOf('edited')).toMatchObject({ paused: false });
  cluster.write('edited.py', file('edited', 'airflow.sdk', 'schedule="@daily"'));
  await eventually(async () => expect((await cluster.catalog.find('edited'))?.description.airflowVersion).toBe(3));
  await registerAll();
  expect(await summaryOf('edited')).toMatchObject({ paused: true, hold: expect.stringContaining('An edit changed') });
});
