from airflow.sdk import DAG
from steps import add_one, total

with DAG("py_fan200", schedule=None):
    first = add_one(0)
    total([add_one(first) for _ in range(200)])
