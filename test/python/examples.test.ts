import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { listRuns, register, unpauseDag } from 'dagtide/client';
import pLimit from 'p-limit';
import { eventually } from '../support/eventually.js';
import { dagOf, errorsOf, useCluster } from './support/python-cluster.js';

/** The installed Airflow's own examples that need no network, no package index and no person. */
const CORE = `asset_alias asset_alias_with_no_taskflow asset_decorator asset_with_watchers assets branch_labels
  branch_python_dop_operator_3 complex custom_weight display_name dynamic_task_mapping
  dynamic_task_mapping_with_no_taskflow_operators latest_only_with_trigger nested_branch_dag outlet_event_extra
  params_trigger_ui params_ui_tutorial passing_params_via_test_command setup_teardown setup_teardown_taskflow
  simplest_dag skip_dag task_group task_group_decorator time_delta_sensor_async trigger_target_dag xcom xcomargs`;
const STANDARD = `bash_operator branch_datetime_operator branch_day_of_week_operator external_task_child_deferrable
  external_task_parent_deferrable latest_only sensor_decorator short_circuit_decorator short_circuit_operator
  trigger_controller_dag`;
const FILES = [
  ...CORE.split(/\s+/).map((name) => `example_${name}.py`),
  ...STANDARD.split(/\s+/).map((name) => `standard/example_${name}.py`),
  ...['', '_dag', '_taskflow_api', '_taskflow_templates'].map((name) => `tutorial${name}.py`),
];
const CONF: Record<string, object> = {
  example_params_ui_tutorial: { required_field: 'long enough to pass' },
  example_passing_params_via_test_command: { foo: 'bar' },
};

const cluster = useCluster(() => {
  // Two examples need the example plugins.
  process.env.AIRFLOW__CORE__LOAD_EXAMPLES = 'true';
  const locate = 'import importlib.util; print(importlib.util.find_spec("airflow").submodule_search_locations[0])';
  const airflow = execFileSync(process.env.DAGTIDE_PYTHON!, ['-c', locate], { encoding: 'utf8' }).trim();
  return { dagsFolder: join(airflow, 'example_dags') };
});
const outcomes = new Map<string, Promise<[string, string, string[]][]>>();

async function outcomeOf(dagId: string, runId?: string): Promise<[string, string, string[]]> {
  const run = await (runId ? cluster.finish(dagId, runId) : cluster.run(dagId, { conf: CONF[dagId] }));
  return [dagId, run.state, errorsOf(run)];
}

beforeAll(async () => {
  const dags = cluster.catalog.dags();
  await register(cluster.project, { dags, errors: [] });
  const limit = pLimit(10);
  for (const file of FILES.toSorted((a, b) => Number(/async/.test(b)) - Number(/async/.test(a)))) {
    const ids = dags.filter((dag) => dag.file === file).map(({ spec }) => spec.dagId);
    outcomes.set(file, Promise.all(ids.map((dagId) => limit(() => outcomeOf(dagId)))));
  }
});
afterAll(() => Promise.allSettled(outcomes.values()));

test.each(FILES)('%s', async (file) => {
  const results = await outcomes.get(file)!;
  expect(cluster.catalog.errors().filter((error) => error.file === file)).toEqual([]);
  expect(results.length).toBeGreaterThan(0);
  expect(results).toEqual(results.map(([dagId]) => [dagId, 'success', []]));
});

test('example_inlet_event_extra.py reads the events that example_outlet_event_extra.py made', async () => {
  await outcomes.get('example_outlet_event_extra.py');
  const run = await cluster.run('read_asset_event_from_classic');
  expect(Object.values(run.xcoms)).toEqual([{ return_value: '{"hi": "bye"}' }]);
  expect(await outcomeOf('read_asset_event')).toEqual(['read_asset_event', 'success', []]);
});

test('the parent in example_external_task_marker_dag.py', async () => {
  expect((await cluster.run('example_external_task_marker_parent')).state).toBe('success');
});

test.each([
  ['asset_alias_example_alias_producer', 'asset_alias_example_alias_consumer'],
  ['asset_alias_example_alias_producer', 'asset_s3_bucket_consumer'],
  ['asset1_producer', 'consumes_asset_decorator'],
])('an event of %s starts %s', async (producer, consumer) => {
  await unpauseDag(cluster.project, consumer);
  await cluster.run(producer);
  const { runId } = await eventually(async () => {
    const started = (await listRuns(cluster.project, consumer)).find(({ runType }) => runType === 'asset_triggered');
    expect(started).toBeDefined();
    return started!;
  });
  expect(await outcomeOf(consumer, runId)).toEqual([consumer, 'success', []]);
});

test('what does not carry over is said', () => {
  expect(cluster.catalog.whyMissing('example_workday_timetable')).toMatch(/custom timetable AfterWorkdayTimetable/);
  expect(dagOf(cluster, 'example_asset_with_watchers').warnings).toEqual(
    expect.arrayContaining([expect.stringMatching(/watchers .* are not started/)]),
  );
  expect(dagOf(cluster, 'example_custom_weight').warnings!.join()).toMatch(/custom weight_rule/);
});
