"""The benchmark's shapes as Prefect flows. Reads `shape runs` lines, and answers each with milliseconds."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from prefect import flow, task
from prefect.task_runners import ThreadPoolTaskRunner


@task
def add_one(number: int) -> int:
    return number + 1


@task
def total(numbers: list[int]) -> int:
    return sum(numbers) + 1


@flow
def chain(length: int) -> int:
    value = 0
    for _ in range(length):
        value = add_one(value)
    return value


@flow(task_runner=ThreadPoolTaskRunner(max_workers=16))
def fan() -> int:
    first = add_one(0)
    return total([add_one.submit(first) for _ in range(200)])


SHAPES: dict[str, Callable[[], int]] = {"chain3": lambda: chain(3), "chain50": lambda: chain(50), "fan200": fan}

for line in sys.stdin:
    shape, runs = line.split()
    start = time.perf_counter()
    with ThreadPoolExecutor(int(runs)) as pool:
        for run in [pool.submit(SHAPES[shape]) for _ in range(int(runs))]:
            run.result()
    print((time.perf_counter() - start) * 1000, flush=True)
