"""The tasks of the benchmark's shapes. These files run on dagtide and on Airflow 3.1 alike, one DAG to a file."""

from airflow.sdk import task


@task
def add_one(number: int) -> int:
    return number + 1


@task
def total(numbers: list[int]) -> int:
    return sum(numbers) + 1


def chain(length: int) -> None:
    value = 0
    for _ in range(length):
        value = add_one(value)
