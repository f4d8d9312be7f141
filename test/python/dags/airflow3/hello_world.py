from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

dag = DAG("hello_world", schedule="* * * * *", default_args={"start_date": datetime(2026, 1, 1)})

start = BashOperator(task_id="start", bash_command="echo hello", dag=dag)
start >> [
    PythonOperator(task_id=word, python_callable=lambda word: word.upper(), op_args=[word], dag=dag)
    for word in ("left", "right")
]
