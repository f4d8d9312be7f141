from airflow.sdk import DAG
from steps import chain

with DAG("py_chain50", schedule=None):
    chain(50)
