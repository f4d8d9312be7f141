from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset, TaskGroup, task
from lib.journal import record

with DAG("child"), TaskGroup("work"):

    @task
    def report(dag_run):
        if dag_run.conf.get("fail"):
            raise RuntimeError("as asked")
        return repr(dag_run.conf)

    BashOperator(task_id="first", bash_command="true") >> report()

with DAG("parent", default_args={"retry_delay": timedelta(0)}):
    trigger = {"trigger_dag_id": "child", "wait_for_completion": True}
    waits = TriggerDagRunOperator(task_id="waits", conf={"big": 2**60 + 1, "day": "{{ ds }}"}, **trigger)
    TriggerDagRunOperator(task_id="retries", conf={"fail": True}, deferrable=True, retries=1, **trigger)
    TriggerDagRunOperator(task_id="unknown", trigger_dag_id="no_such_dag")
    named = {"trigger_run_id": "named", **trigger}
    TriggerDagRunOperator(task_id="named", **named) >> [
        TriggerDagRunOperator(task_id="again", **named),
        TriggerDagRunOperator(task_id="again_skips", skip_when_already_exists=True, **named),
    ]

    @task
    def fetch(child_run, ti):
        return ti.xcom_pull(dag_id="child", run_id=child_run, task_ids="work.report")

    fetch(waits.output["trigger_run_id"])

with DAG("watcher"):
    child = {"external_dag_id": "child", "execution_delta": timedelta(days=1)}
    ExternalTaskSensor(task_id="run", on_execute_callback=lambda _: record("executions", "run"), **child)
    ExternalTaskSensor(task_id="task", external_task_id="work.report", mode="reschedule", **child)
    ExternalTaskSensor(task_id="group", external_task_group_id="work", deferrable=True, **child)
    ExternalTaskSensor(task_id="gives_up", external_dag_id="child", timeout=1, soft_fail=True)

with DAG("history", default_args={"depends_on_past": True}):

    @task
    def count(ti, prev_data_interval_start_success):
        before = ti.xcom_pull(task_ids="count", include_prior_dates=True) or {"count": 0}
        return {"count": before["count"] + 1, "previous": str(prev_data_interval_start_success)[:10]}

    count()

with DAG("pooled"):

    @task(pool="narrow")
    def alone(index):
        record("pooled", index)

    alone.expand(index=[0, 1, 2, 3])

ORDERS, TOTALS = Asset(name="orders", uri="s3://shop/orders"), Asset("totals")

with DAG("python_producer"):

    @task(outlets=[ORDERS])
    def export(outlet_events):
        outlet_events[ORDERS].extra = {"rows": 7}
        return {"rows": 7, "names": ["Việt"], "ratio": 1.0}

    export()

with DAG("python_consumer", schedule=[TOTALS], is_paused_upon_creation=False):

    @task
    def consume(triggering_asset_events):
        (event,) = triggering_asset_events[TOTALS]
        return event.source_task_instance.xcom_pull()

    consume()
