from airflow.decorators import dag, task
from airflow.utils.dates import days_ago


@dag(schedule_interval=None, start_date=days_ago(2))
def etl_taskflow():
    @task
    def extract():
        return {"rows": 100}

    @task
    def transform(data):
        return data["rows"] * 2

    @task
    def load(rows):
        print(f"Loaded {rows} rows")

    load(transform(extract()))


etl_taskflow()
