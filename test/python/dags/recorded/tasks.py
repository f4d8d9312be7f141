"""The recorded answers for single tasks, each as an Airflow DAG."""

import json
import os
import time
from datetime import timedelta
from pathlib import Path

from airflow.exceptions import AirflowSkipException
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, PokeReturnValue, get_parsing_context, task
from jinja2 import DictLoader

CASES = Path(__file__).parents[3] / "fixtures/airflow-cases/tasks.jsonl"


def limits(given):
    seconds = given.get("executionTimeoutSeconds")
    return {"task_id": "t", "retries": given.get("retries", 0), "execution_timeout": seconds and timedelta(0, seconds)}


def bash(given):
    if get_parsing_context().dag_id:
        os.environ.update(given.get("workerEnv", {}))
    names = {"env": "env", "appendEnv": "append_env", "cwd": "cwd", "doXcomPush": "do_xcom_push"}
    names["skipOnExitCode"] = "skip_on_exit_code"
    options = {name: given[key] for key, name in names.items() if key in given}
    BashOperator(bash_command=given["command"], **options, **limits(given))


def timeout(given):
    @task(**limits(given))
    def sleep(ti):
        time.sleep(given["sleepSecondsPerTry"][ti.try_number - 1])

    sleep()


def sensor(given):
    def poke(params):
        with open(params["pokes"], "a") as pokes:
            count = pokes.tell()
            pokes.write(".")
        answer = given["pokes"][min(count, len(given["pokes"]) - 1)]
        if answer == "error":
            raise RuntimeError("as recorded")
        return PokeReturnValue(answer, given.get("xcomValue"))

    options = {"mode": given.get("mode", "poke"), "soft_fail": given.get("softFail", False), **limits(given)}
    PythonSensor(python_callable=poke, poke_interval=1, timeout=given["timeoutSeconds"], **options)


def producer(spec):
    def produce(ti, element=None):
        for key, value in spec.get("push", {}).items():
            ti.xcom_push(key, value)
        if ti.try_number == 1 and "pushThenFailFirstTry" in spec:
            for key, value in spec["pushThenFailFirstTry"].items():
                ti.xcom_push(key, value)
            raise RuntimeError("as recorded")
        if spec.get("fails"):
            raise RuntimeError("as recorded")
        if element == "<skip>":
            raise AirflowSkipException
        return element if "mapped" in spec else spec["returns"]

    made = task(
        produce,
        task_id=spec["id"],
        retries=int("pushThenFailFirstTry" in spec),
        multiple_outputs=spec.get("multipleOutputs", False),
        do_xcom_push=spec.get("doXcomPush", True),
    )
    return made.expand(element=spec["mapped"]) if "mapped" in spec else made()


def xcom(given):
    @task(trigger_rule="all_done")
    def puller(argument, ti):
        for key, value in given.get("pullerPushes", {}).items():
            ti.xcom_push(key, value)
        pulled = [ti.xcom_pull(**pull) for pull in given["pulls"]]
        return {"pulled": pulled, **({} if argument is None else {"argument": list(argument)})}

    outputs = {spec["id"]: producer(spec) for spec in given["producers"]}
    pull = puller(outputs.get(given.get("argumentFrom")))
    for spec in given["producers"]:
        pull >> outputs[spec["id"]] if spec.get("runsAfterPull") else outputs[spec["id"]] >> pull


BUILDERS = {build.__name__: build for build in (bash, timeout, sensor, xcom)}
for case in map(json.loads, CASES.read_text().splitlines()):
    if case["kind"] in BUILDERS and get_parsing_context().dag_id in (None, case["id"]):
        files = {"loader": DictLoader(case["given"].get("files", {}))}
        with DAG(case["id"], default_args={"retry_delay": timedelta(0)}, jinja_environment_kwargs=files):
            BUILDERS[case["kind"]](case["given"])
