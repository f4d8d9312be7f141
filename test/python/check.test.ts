import { execFileSync } from 'node:child_process';
import { Workspace } from '../support/cli.js';

const OLD =
  'from airflow import DAG\nfrom airflow.operators.python import PythonOperator\nfrom airflow.operators.bash import BashOperator\n';
const NEW = 'from airflow.sdk import DAG, task\nfrom airflow.providers.standard.operators.bash import BashOperator\n';
const DATES = 'from datetime import *\nimport pendulum\n';
const DAILY = 'schedule="0 6 * * *", start_date=datetime(2026, 1, 1)';
const BASH = 'BashOperator(task_id="t", bash_command="true")';
const call = (signature: string, body: string, more = '') =>
  `def f(${signature}):\n        ${body}\n    PythonOperator(task_id="t", python_callable=f${more})`;
const echo = (text: string) => `BashOperator(task_id="t", bash_command="echo ${text}")`;

const files: Record<string, string | Buffer> = {};

/** Adds a file with one DAG, named after it. */
function given(id: string, imports: string, options: string, body = BASH) {
  files[`dags/${id}.py`] = `${imports}${DATES}with DAG("${id}", ${options}):\n    ${body}\n`;
  return id;
}

const MEANINGS: [string, 2 | 3 | 'either', string][] = [
  [given('interval', OLD, 'schedule_interval="0 6 * * *"'), 2, 'schedule_interval'],
  [given('interval_beside_sdk', NEW, 'schedule_interval="0 6 * * *"'), 2, 'schedule_interval'],
  [given('dummy', `${OLD}from airflow.operators.dummy import DummyOperator\n`, DAILY), 2, 'DummyOperator'],
  [given('days_ago', `${OLD}from airflow.utils.dates import days_ago\n`, DAILY), 2, 'days_ago'],
  [given('provide', OLD, DAILY, call('', 'pass', ', provide_context=True')), 2, 'provide_context'],
  [given('template', OLD, DAILY, echo('{{ macros.ds_add(next_ds, 1) }}')), 2, 'next_ds'],
  [given('template_file', OLD, DAILY, 'BashOperator(task_id="t", bash_command="old.sh")'), 2, 'execution_date'],
  [given('parameter', OLD, DAILY, call('execution_date', 'pass')), 2, 'execution_date'],
  [given('lookup', OLD, DAILY, call('**kw', 'kw["prev_ds"]')), 2, 'prev_ds'],
  [given('attribute', OLD, DAILY, call('**kw', 'kw["dag_run"].execution_date')), 2, 'dag_run.execution_date'],
  [given('sdk', NEW, DAILY), 3, 'airflow.sdk'],
  [
    given('sdk_own_words', NEW, DAILY, `${echo('execution_date {{ params.execution_date }}')} # schedule_interval`),
    3,
    '',
  ],
  [given('sdk_own_macro', NEW, `${DAILY}, user_defined_macros={"next_ds": 1}`, echo('{{ next_ds }}')), 3, ''],
  [given('sdk_own_parameter', NEW, DAILY, 'task(lambda execution_date: 1, task_id="t")("{{ ds }}")'), 3, ''],
  [given('both', OLD, DAILY), 'either', 'both versions'],
  [given('both_harmless', OLD, `${DAILY}, default_args={"provide_context": True}`), 'either', ''],
  [given('both_own_key', OLD, DAILY, call('**kw', 'kw["next_ds"]', ', op_kwargs={"next_ds": 1}')), 'either', ''],
  [
    given('both_fallback', `${OLD}try:\n    from airflow.sdk import DAG\nexcept ImportError:\n    pass\n`, DAILY),
    'either',
    '',
  ],
];
files['dags/old.sh'] = 'echo {{ execution_date }}';

const TIMETABLES =
  'from airflow.timetables.trigger import *\nfrom airflow.timetables.events import *\nfrom dateutil.relativedelta import *\n';
const SESSION = 'from airflow.utils.session import create_session\n';

const REFUSALS: [string, number | undefined, RegExp][] = [
  [given('syntax', NEW, '', 'def broken(:'), 6, /^SyntaxError/],
  [
    given('provider', `from airflow.providers.microsoft.azure.hooks.wasb import WasbHook\n${NEW}`, ''),
    1,
    /provider apache-airflow-providers-microsoft-azure is missing.*dagtide python install/,
  ],
  [
    given('old_provider', `from airflow.operators.postgres_operator import PostgresOperator\n${OLD}`, ''),
    1,
    /apache-airflow-providers-postgres is missing/,
  ],
  [given('package', `${NEW}import no_such_package\n`, ''), 3, /No module named 'no_such_package'. Install/],
  [given('sibling', `${NEW}from dags.faulty import x\n`, ''), 3, /add that to PYTHONPATH/],
  [given('helper', `${NEW}import faulty\n`, ''), 3, /ZeroDivisionError.*\(in faulty.py, line 2\)/],
  [given('subdag', `from airflow.operators.subdag import SubDagOperator\n${OLD}`, ''), 1, /Use a TaskGroup/],
  [
    given('function_id', OLD, '', 'PythonOperator(task_id=print, python_callable=print)'),
    7,
    /A function was passed as task_id/,
  ],
  [given('exits', NEW, '', 'raise SystemExit(3)'), 6, /sys.exit\(3\)/],
  [given('dies', NEW, '', 'import os; os._exit(4)'), undefined, /exited with code 4/],
  [
    given('variable', NEW, '', 'from airflow.sdk import Variable; Variable.get("region")'),
    6,
    /region.*dagtide variables/,
  ],
  [given('cycle', NEW, '', `a, b = ${BASH}, BashOperator(task_id="u", bash_command="true"); a >> b >> a`), 5, /cycle/i],
  [given('user', NEW, 'default_args={"run_as_user": "etl"}'), 5, /task "t" has run_as_user="etl"/],
  [given('fail_fast', NEW, 'fail_fast=True'), 5, /fail_fast is not supported/],
  [given('continuous', NEW, 'schedule="@continuous", max_active_runs=1'), 5, /@continuous/],
  [given('bad_cron', NEW, 'schedule="61 * * * *"'), 5, /61/],
  [given('months', NEW + TIMETABLES, 'schedule=relativedelta(months=1)'), 8, /no fixed length/],
  [
    given(
      'timetable',
      `${NEW}${TIMETABLES}class Mine(CronTriggerTimetable): pass\n`,
      'schedule=Mine("0 0 * * *", timezone="UTC")',
    ),
    9,
    /custom timetable Mine/,
  ],
  [
    given('database', OLD + SESSION, '', call('', 'create_session()')),
    9,
    /metadata database \(airflow.utils.session.create_session/,
  ],
  [
    given('database_method', OLD, '', call('dag_run', 'dag_run.get_task_instances()')),
    8,
    /metadata database \(get_task_instances/,
  ],
];
files['dags/faulty.py'] = '\n1 / 0\n';

const WARNINGS: [string, RegExp][] = [
  [given('no_schedule_either', OLD, 'start_date=datetime(2026, 1, 1)'), /Airflow 2 would have run it daily/],
  [given('sla', NEW, 'default_args={"sla": timedelta(hours=1)}'), /Task "t": sla has no effect/],
  [given('executor', NEW, 'default_args={"executor_config": {"a": 1}}'), /executor_config/],
  [given('pool', NEW, 'default_args={"pool": "warehouse"}'), /needs the pool "warehouse"/],
  [given('queue', NEW, 'default_args={"queue": "gpu"}'), /serves the queue "gpu"/],
  [
    given('late_task', NEW, `${DAILY}, default_args={"start_date": datetime(2026, 6, 1)}`),
    /outside its own start_date/,
  ],
  [given('catchup', NEW, `${DAILY}, catchup=True`), /--after DATE or --from-start/],
  [given('maybe_database', `${NEW}${SESSION}def unused(): create_session()\n`, ''), /will fail if it is reached/],
];

const SCHEDULES: [string, string[]][] = [
  [
    given(
      'zoned',
      NEW,
      'schedule="0 9 * * *", catchup=True, start_date=pendulum.datetime(2026, 3, 28, tz="Europe/Berlin")',
    ),
    ['03-28T08:00', '03-29T07:00', '03-30T07:00'],
  ],
  [
    given(
      'offset',
      NEW,
      'schedule="@daily", catchup=True, start_date=datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=5.5)))',
    ),
    ['01-01T18:30', '01-02T18:30', '01-03T18:30'],
  ],
  [
    given('default_daily', OLD, 'concurrency=1, catchup=True, start_date=datetime(2026, 1, 1)'),
    ['01-01T00:00', '01-02T00:00', '01-03T00:00'],
  ],
  [
    given(
      'weekly',
      NEW + TIMETABLES,
      'schedule=relativedelta(weeks=1), catchup=True, start_date=datetime(2026, 1, 1), end_date=datetime(2026, 1, 9)',
    ),
    ['01-01T00:00', '01-08T00:00'],
  ],
  [
    given(
      'two_crons',
      NEW + TIMETABLES,
      'schedule=MultipleCronTriggerTimetable("0 1 * * *", "0 2 * * *", timezone="Asia/Seoul"), catchup=True, start_date=datetime(2026, 1, 1)',
    ),
    ['01-01T16:00', '01-01T17:00', '01-02T16:00'],
  ],
  [
    given(
      'events',
      NEW + TIMETABLES,
      'schedule=EventsTimetable([pendulum.datetime(2026, 5, 5)]), catchup=True, start_date=datetime(2026, 1, 1)',
    ),
    ['05-05T00:00'],
  ],
];

Object.assign(files, {
  'dags/thư mục/đơn hàng.py': `\ufeff${NEW}with DAG("đơn_hàng_주문"):\n    ${BASH}\n`.replaceAll('\n', '\r\n'),
  'dags/twice.py': `from airflow.sdk import dag\n@dag\ndef twice(): pass\ntwice()\nkept = twice()\n`,
  'dags/half_good.py': `${NEW}good = DAG("good_half")\nbad = DAG("bad_half", fail_fast=True)\n`,
  'dags/script.py': 'raise SystemExit("a script, which safe mode leaves alone")',
  'dags/drafts/draft.py': `${NEW}raise ValueError`,
  'dags/.airflowignore': 'drafts/\n',
  'dags/wide.py': Buffer.from(`\ufeff${NEW}`, 'utf16le'),
  'dags/typed.ts': `import { dag, empty } from 'dagtide';\ndag('typed', { schedule: null }, () => { empty('t'); });`,
  'dags/mistyped.ts': `import { dag } from 'dagtide';\n\ndag('mistyped', { start_date: '2026-01-01' }, () => {});`,
});

const workspace = new Workspace(files);
let report: { code: number | null; dags: any[]; errors: any[] };
const dagOf = (id: string) => report.dags.find(({ dagId }) => dagId === id) ?? errorOf(`${id}.py`);
const errorOf = (name: string) => report.errors.find(({ file }) => file === name);

beforeAll(async () => {
  execFileSync(process.env.DAGTIDE_PYTHON!, ['-m', 'zipfile', '-c', 'packed.zip', 'sdk.py'], {
    cwd: workspace.path('dags'),
  });
  const { code, stdout } = await workspace.run(['check', '-o', 'json']);
  report = { code, ...JSON.parse(stdout) };
});
afterAll(() => workspace.close());

test.each(MEANINGS)('%s gets the meaning of Airflow %s', (id, airflowVersion, evidence) => {
  const dag = dagOf(id);
  expect(dag).toMatchObject({ airflowVersion, airflowVersionReason: expect.stringContaining(evidence) });
  const daysBehind = dag.nextRuns.map((run: any) => (Date.parse(run.runAfter) - Date.parse(run.logicalDate)) / 864e5);
  expect(daysBehind).toEqual(Array(3).fill(airflowVersion === 3 ? 0 : 1));
  expect(/could be for Airflow 2 or 3.*T06:00.*T06:00/.test(dag.warnings.join())).toBe(airflowVersion === 'either');
});

test.each(REFUSALS)('%s is refused, with its line and the reason', (id, line, reason) => {
  const error = errorOf(`${id}.py`);
  expect([error?.line, error?.message]).toEqual([line, expect.stringMatching(reason)]);
});

test.each(WARNINGS)('%s runs, with a note', (id, note) => {
  expect(dagOf(id)).toMatchObject({ warnings: expect.arrayContaining([expect.stringMatching(note)]) });
});

test.each(SCHEDULES)('the next runs of %s', (id, dates) => {
  expect(dagOf(id)).toMatchObject({ nextRuns: dates.map((date) => ({ logicalDate: `2026-${date}:00.000Z` })) });
});

test('one bad file or DAG hides no other, and fails the check', () => {
  expect(report.code).toBe(1);
  expect(report.dags.map(({ dagId }) => dagId)).toEqual(
    expect.arrayContaining(['đơn_hàng_주문', 'twice', 'good_half', 'typed']),
  );
  const others = report.errors.filter(({ file }) => !REFUSALS.some(([id]) => file === `${id}.py`));
  expect(others).toMatchObject([
    { file: 'half_good.py', line: 4, dagId: 'bad_half' },
    { file: 'mistyped.ts', line: 3, message: expect.stringContaining('startDate') },
    { file: 'packed.zip', message: expect.stringContaining('Zipped DAGs') },
    { file: 'wide.py', message: expect.stringContaining('UTF-16') },
  ]);
});

test.each([2, 3])('--airflow-version %i settles a whole folder', async (version) => {
  for (const id of ['interval', 'sdk', 'both']) workspace.write(`settled/${id}.py`, files[`dags/${id}.py`]!);
  const { code, stdout } = await workspace.run(['check', 'settled', '--airflow-version', String(version)]);
  expect(code).toBe(0);
  expect(stdout.match(/Meaning: Airflow .*?,/g)).toEqual(Array(3).fill(`Meaning: Airflow ${version},`));
  expect(stdout.match(/logical date (\S+), starts \1/g)?.length).toBe(version === 3 ? 9 : undefined);
  expect(stdout).not.toContain('could be for');
});
