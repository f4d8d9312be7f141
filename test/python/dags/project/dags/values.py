import math
from datetime import date, datetime, timezone
from decimal import Decimal

from airflow.sdk import DAG, task

VALUE = {
    "2": 2**60 + 1,
    "1": 1.0,
    "when": datetime(2026, 1, 2, 3, 4, 5, 678901, timezone.utc),
    "others": [date(2026, 1, 2), Decimal("1.5"), (1, 2), {3}, "Tiếng Việt\u2028", math.inf],
}

with DAG("values"):

    @task
    def send():
        return VALUE

    @task
    def receive(value, dag_run):
        assert value == VALUE and list(value) == list(VALUE) and isinstance(value["1"], float)
        return repr(dag_run.conf)

    @task
    def large():
        return "x" * 5_000_000

    @task
    def measure(text):
        return len(text)

    @task
    def unserialisable():
        return object()

    receive(send())
    measure(large())
    unserialisable()
