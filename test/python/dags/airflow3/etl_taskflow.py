from airflow.sdk import dag, task


@dag(schedule=None)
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
