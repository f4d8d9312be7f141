"""Runs throw-away tasks in the fork server, so that no child pays for Airflow's lazy imports and caches."""

import contextlib
import os
import signal
from typing import Any
from unittest.mock import patch

from airflow.listeners.listener import ListenerManager
from airflow.metrics.base_stats_logger import NoStatsLogger
from airflow.providers_manager import ProvidersManager
from airflow.sdk.bases.xcom import BaseXCom
from airflow.sdk.execution_time import task_runner
from sqlalchemy.orm import configure_mappers

from . import loading
from .airflow2.meaning import Meaning
from .channel import Channel, Json
from .running.attempt import run_attempt
from .running.supervisor import Supervisor

#: The interpreter rewrites code that has run a few times, and a child that did so would copy its pages.
ROUNDS = 4
NO_LISTENERS = ListenerManager()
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


class NoWorker(Channel):
    def __init__(self) -> None:
        pass

    def ask(self, name: str, argument: Json) -> Any:
        return {"total": 1, "entries": [{"value": "[1]"}]}

    def send(self, message: Json) -> None:
        pass


def rehearse() -> None:
    for _ in range(ROUNDS):
        run_tasks({"first": {}, "each": {"mapIndex": 0}, "each__2": {}})


def rehearse_briefly() -> None:
    run_tasks({"each__2": {}})


def run_tasks(places: dict[str, Json]) -> None:
    path = os.path.join(os.path.dirname(__file__), "rehearsal_dag.py")
    with (
        # Nothing outside may hear of these tasks: no listener, metrics server or XCom backend.
        patch.multiple(task_runner, XCom=BaseXCom, Stats=NoStatsLogger, get_listener_manager=lambda: NO_LISTENERS),
        patch.dict(os.environ),
        # A team's configuration may refuse the DAG, which costs only speed.
        contextlib.suppress(Exception),
    ):
        dag = next(dag for dag in loading.import_dags(path, "").dags if dag.dag_id == RUN["dagId"])
        for task_id, place in places.items():
            job = {"run": RUN, "taskId": task_id, "tryNumber": 1, "lastTry": 1, "now": 0, **place}
            run_attempt(Supervisor(NoWorker(), job), dag, Meaning("either", old_names=True))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    vars(task_runner).pop("SUPERVISOR_COMMS", None)


def prepare_connections() -> None:
    """What the first connection and hook of each task would otherwise spend half a second on."""
    with contextlib.suppress(Exception):
        configure_mappers()
        ProvidersManager().initialize_providers_hooks()
