import { runDag } from 'dagtide/testing';
import { Workspace } from '../support/cli.js';

const workspace = new Workspace({
  'dags/orders.py': `
from datetime import timedelta
from airflow.sdk import DAG, Variable, task
from airflow.providers.standard.operators.empty import EmptyOperator

REGION = Variable.get("region", default="nowhere")

with DAG("orders", schedule=None, default_args={"retries": 1, "retry_delay": timedelta(hours=1)}):
    @task(multiple_outputs=True)
    def extract():
        raise RuntimeError("This one needs the warehouse.")

    @task
    def double(rows, ti=None):
        print("try", ti.try_number)
        assert ti.try_number == 2
        return [rows * 2, REGION]

    @task.branch
    def choose():
        return "left"

    @task
    def day(ds=None):
        return ds

    double(extract()["rows"])
    choose() >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    day()
`,
});
afterAll(() => workspace.close());

test('runDag runs a Python file, with stubs, variables, and no delay before a retry', async () => {
  const run = await runDag('orders', {
    file: workspace.path('dags/orders.py'),
    variables: { region: 'eu' },
    stubs: { extract: { rows: 21 }, choose: 'right' },
  });
  expect(run.tasks).toMatchObject({
    double: { state: 'success', tries: 2 },
    left: { state: 'skipped' },
    right: { state: 'success' },
    day: { state: 'success' },
  });
  expect(run.xcoms.double).toEqual({ return_value: [42, 'eu'] });
  expect(run.logs.double).toMatch(/try 1[^]*AssertionError[^]*try 2/);
});

test('tasks test runs a Python task', async () => {
  expect(await workspace.json(['tasks', 'test', 'orders', 'day', '2026-02-03'])).toMatchObject({
    state: 'success',
    xcoms: { return_value: '2026-02-03' },
  });
});
