from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator, SkipMixin, Variable
from airflow.operators.bash_operator import BashOperator
from airflow.operators.dagrun_operator import TriggerDagRunOperator
from airflow.operators.dummy_operator import DummyOperator
from airflow.operators.python_operator import BranchPythonOperator, PythonOperator
from airflow.providers.sqlite.operators.sqlite import SqliteOperator
from airflow.utils.decorators import apply_defaults
from airflow.utils.helpers import chain


class Gate(BaseOperator, SkipMixin):
    @apply_defaults
    def __init__(self, *args, **kwargs):
        super().__init__(*args, provide_context=True, **kwargs)

    def execute(self, context):
        self.skip(context["dag_run"], context["ti"].execution_date, self.get_flat_relatives(upstream=False))


def pulls(ti, **_):
    try:
        Variable.get("absent")
    except KeyError:
        return [
            ti.xcom_pull(task_ids="absent", default="default"),
            ti.xcom_pull(task_ids="one"),
            ti.xcom_pull(task_ids=["branch", "absent"]),
            ti.xcom_pull(key=None, task_ids="branch"),
            Variable.get("absent", default_var="fallback"),
        ]


with DAG("old_style", schedule_interval="0 6 * * *", start_date=datetime(2026, 1, 1), concurrency=4, default_view="tree"):
    days = "{{ execution_date.day }} {{ prev_ds }} {{ next_ds }} {{ yesterday_ds_nodash }} {{ tomorrow_ds }}"
    BashOperator(task_id="days", bash_command=f"echo {days} {{{{ dag_run.execution_date.hour }}}}", task_concurrency=2)
    SqliteOperator(task_id="sql", sqlite_conn_id="lite", sql="select 1")
    TriggerDagRunOperator(task_id="trigger", trigger_dag_id="child", execution_date="2020-{{ ds[5:] }}")

    @task
    def argument(execution_date, next_ds):
        return f"{execution_date.isoformat()} {next_ds}"

    argument()
    branch = BranchPythonOperator(task_id="branch", python_callable=lambda: "pulls")
    one = PythonOperator.partial(task_id="one", python_callable=abs, provide_context=True).expand(op_args=[[-1]])
    chain(one, branch, [PythonOperator(task_id="pulls", python_callable=pulls), DummyOperator(task_id="passed")])
    chain(Gate(task_id="gate"), DummyOperator(task_id="near"), DummyOperator(task_id="far", trigger_rule="dummy"))
