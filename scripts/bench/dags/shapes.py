"""The benchmark's shapes. The same file runs on dagtide and on Airflow 3.1."""

from airflow.sdk import DAG, task


@task
def add_one(number: int) -> int:
    return number + 1


@task
def total(numbers: list[int]) -> int:
    return sum(numbers) + 1


for length in (3, 50):
    # Airflow would otherwise queue all but 16 of 50 runs that start at once.
    with DAG(f"py_chain{length}", schedule=None, max_active_runs=64):
        value = 0
        for _ in range(length):
            value = add_one(value)

with DAG("py_fan200", schedule=None):
    first = add_one(0)
    total([add_one(first) for _ in range(200)])
