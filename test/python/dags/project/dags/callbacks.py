import os
import signal
from datetime import timedelta

from airflow.exceptions import AirflowSkipException
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task
from airflow.sdk.definitions.deadline import AsyncCallback, DeadlineAlert, DeadlineReference
from lib.journal import record


class QuotaError(Exception):
    def __init__(self, used, limit):
        super().__init__(f"{used} of {limit}")


def note(event):
    def callback(context):
        ti, error = context["ti"], context.get("exception")
        detail = error and [type(error).__name__, str(error), isinstance(error, (QuotaError, KeyError))]
        record("callbacks", [ti.task_id, event, ti.try_number, ti.state, detail or getattr(ti.task, "bash_command", None)])

    return callback


def note_run(context):
    record("run-callbacks", [context["reason"], context["dag_run"].state, context["ds"]])


EVENTS = {f"on_{event}_callback": note(event) for event in ("execute", "success", "failure", "retry", "skipped")}

with DAG(
    "callbacks",
    default_args={**EVENTS, "retry_delay": timedelta(0)},
    on_failure_callback=note_run,
    on_success_callback=note_run,
):
    BashOperator(task_id="fine", bash_command="echo {{ ds }}")

    @task(retries=1, email="oncall@example.test, lead@example.test", email_on_retry=False)
    def broken(ti):
        raise QuotaError(3, 2) if ti.try_number == 1 else KeyError("row")

    @task
    def skips():
        raise AirflowSkipException

    @task
    def killed():
        os.kill(os.getpid(), signal.SIGKILL)

    [broken(), skips(), killed()]


async def late(context, label):
    record("deadline", [label, context["dag_run"]["dag_id"]])


alert = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta(seconds=0.2), AsyncCallback(late, {"label": "late"}))
with DAG("deadline", deadline=alert):
    BashOperator(task_id="slow", bash_command='until [ -e "$TEST_SCRATCH/deadline" ]; do sleep 0.1; done')
