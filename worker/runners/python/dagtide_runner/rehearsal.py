"""Runs throw-away tasks in the fork server, so that no child pays for Airflow's lazy imports and caches."""

import contextlib
import os
import signal
import time
from typing import Any
from unittest.mock import patch

from airflow.listeners.listener import ListenerManager
from airflow.metrics.base_stats_logger import NoStatsLogger
from airflow.sdk import DAG, Param, task
from airflow.sdk.bases.xcom import BaseXCom
from airflow.sdk.execution_time import task_runner

from .airflow2.meaning import Meaning
from .channel import Channel, Json
from .running.attempt import run_attempt
from .running.supervisor import Supervisor

MOMENT = "2026-01-01T00:00:00.000Z"
RUN = {
    "dagId": "rehearsal",
    "runId": "rehearsal",
    "runType": "manual",
    "storeId": "rehearsal",
    "logicalDate": MOMENT,
    "runAfter": MOMENT,
    "dataInterval": {"start": MOMENT, "end": MOMENT},
    "conf": "{}",
}


class EmptyHouse(Channel):
    def __init__(self) -> None:
        pass

    def ask(self, name: str, argument: Json) -> Any:
        return {"total": 1, "entries": [{"value": "[1]"}]}

    def send(self, message: Json) -> None:
        pass


def rehearse() -> None:
    listeners = ListenerManager()
    with (
        # Nothing outside may hear of these tasks: no listener, metrics server or XCom backend.
        patch.multiple(task_runner, XCom=BaseXCom, Stats=NoStatsLogger, get_listener_manager=lambda: listeners),
        patch.dict(os.environ),
        contextlib.suppress(Exception),
    ):
        dag = build_dag()
        for task_id, place in [("first", {}), ("each", {"mapIndex": 0})]:
            job = {"run": RUN, "taskId": task_id, "tryNumber": 1, "lastTry": 1, "now": time.time() * 1000, **place}
            run_attempt(Supervisor(EmptyHouse(), job), dag, Meaning("either", old_names=True))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def build_dag() -> DAG:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import TaskGroup, dag

    @task
    def first(day: str) -> list[str]:
        return [day]

    @task
    def each(item: int) -> int:
        return item

    @dag(dag_id="rehearsal", schedule="@daily", params={"size": Param(1, type="integer")})
    def rehearsal() -> None:
        with TaskGroup("rest") as rest:
            BashOperator(task_id="bash", bash_command="true") >> EmptyOperator(task_id="empty")
        each.expand(item=first("{{ ds }} {{ macros.ds_add(ds, 1) }}")) >> rest

    return rehearsal()
