"""Each recorded graph as an Airflow DAG."""

import json
from datetime import timedelta
from pathlib import Path

from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from airflow.sdk import DAG, get_current_context, get_parsing_context

CASES = Path(__file__).parents[3] / "fixtures/airflow-cases/graphs.jsonl"


def act(does, returns=None, times=0):
    if does == "fail" or (does == "failTimes" and get_current_context()["ti"].try_number <= times):
        raise RuntimeError("as recorded")
    if does == "skip":
        raise AirflowSkipException
    if does == "failFatal":
        raise AirflowFailException("as recorded")
    return returns


def build(task, built):
    does = task["does"]
    options = {"task_id": task["id"], "trigger_rule": task["triggerRule"], "retries": task.get("retries", 0)}
    if does == "empty":
        return EmptyOperator(**options)
    options["python_callable"] = act
    if does == "branch":
        return BranchPythonOperator(op_args=[does, task["choose"]], **options)
    if does == "shortCircuit":
        ignore = task.get("ignoreDownstreamTriggerRules", True)
        return ShortCircuitOperator(op_args=[does, task["value"]], ignore_downstream_trigger_rules=ignore, **options)
    if does == "mapped":
        return PythonOperator.partial(**options).expand(op_args=built[task["over"]].output.map(lambda each: [each]))
    return PythonOperator(op_args=[does, task.get("returns"), task.get("times", 0)], **options)


wanted = get_parsing_context().dag_id
for line in CASES.read_text().splitlines():
    if wanted is not None and f'"id":"{wanted}"' not in line:
        continue
    case = json.loads(line)
    with DAG(case["id"], schedule=None, default_args={"retry_delay": timedelta(0)}):
        built = {}
        for task in case["tasks"]:
            operator = built[task["id"]] = build(task, built)
            operator.set_upstream([built[parent] for parent in task["upstream"]])
            if task.get("role") == "setup":
                operator.as_setup()
            elif task.get("role") == "teardown":
                operator.as_teardown(on_failure_fail_dagrun=task.get("onFailureFailDagrun", False))
