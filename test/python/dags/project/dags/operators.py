import sys
from datetime import timedelta

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Connection, Param, Variable, task
from shouting import ShoutOperator

with DAG("operators", params={"size": Param(3, type="integer", minimum=1), "note": Param(None, type=["null", "string"])}):
    ShoutOperator(task_id="plugin", text="{{ macros.shouting.shout('size') }} {{ params.size }}")
    SQLExecuteQueryOperator(task_id="provider", conn_id="lite", sql="sql/day.sql")
    BashOperator(task_id="unicode", bash_command="echo xin chào 안녕 你好 > /dev/stdout")

    @task
    def stdout():
        with open("/dev/stdout", "w") as file:
            file.write("by its path\n")
        print("no newline", end="")

    @task.external_python(python=sys.executable, execution_timeout=timedelta(minutes=1))
    def second_interpreter():
        from airflow.sdk import Variable

        return Variable.get("colour")

    stdout()
    second_interpreter()

with DAG("secrets"):

    @task
    def read():
        Variable.set("written", {"a": 1}, serialize_json=True)
        Variable.delete("doomed")
        secrets = [
            Variable.get("api_token"),
            Variable.get("vault_token"),
            Variable.get("env_settings", deserialize_json=True)["password"],
            *(Connection.get(name).password for name in ("db", "vaulted", "from_env")),
        ]
        print(*secrets)
        return [Variable.get("colour"), Variable.get("absent", default="default"), *(each[-2:] for each in secrets)]

    @task
    def leak():
        raise ValueError(f"cannot log in with {Connection.get('vaulted').password}")

    read()
    leak()
    BashOperator(task_id="template", bash_command="echo {{ conn.db.password }}; echo {{ var.value.colour }}")
