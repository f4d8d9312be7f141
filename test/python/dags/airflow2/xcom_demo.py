from airflow.operators.python import PythonOperator
from airflow import DAG


def send_name(ti):
    ti.xcom_push(key="name", value="Ada")


def say_hello(**context):
    return f"Hello {context['ti'].xcom_pull(key='name')}"


for dag_id, step in (("xcom_demo", 1), ("xcom_demo_reversed", -1)):
    with DAG(dag_id, schedule_interval=None):
        tasks = [PythonOperator(task_id=f.__name__, python_callable=f, provide_context=True) for f in (send_name, say_hello)]
        first, second = tasks[::step]
        first >> second
