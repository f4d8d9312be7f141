from datetime import datetime, timedelta

from airflow.operators.bash_operator import BashOperator
from airflow.operators.python_operator import PythonOperator
from airflow import DAG


def transform():
    return "done"


with DAG(
    dag_id="etl_demo",
    schedule_interval="@daily",
    start_date=datetime(2026, 1, 1),
    catchup=False,
    is_paused_upon_creation=False,
    default_args={"owner": "data", "retries": 2, "retry_delay": timedelta(minutes=5)},
):
    (
        BashOperator(task_id="extract", bash_command="echo extracting {{ ds }}")
        >> PythonOperator(task_id="transform", python_callable=transform)
        >> BashOperator(task_id="load", bash_command="echo loading {{ ti.xcom_pull(task_ids='transform') }}")
    )
