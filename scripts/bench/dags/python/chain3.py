from airflow.sdk import DAG
from steps import chain

# Airflow would otherwise queue all but 16 of 50 runs that start at once.
with DAG("py_chain3", schedule=None, max_active_runs=64):
    chain(3)
