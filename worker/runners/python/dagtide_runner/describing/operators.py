"""Reads plain and mapped operators alike."""

from typing import Any

from airflow.sdk.definitions.mappedoperator import MappedOperator


class UnsupportedError(Exception):
    """The DAG uses something without which it would not do what it does in Airflow."""


def class_of(task: Any) -> Any:
    return task.operator_class if isinstance(task, MappedOperator) else type(task)


def argument_of(task: Any, name: str, default: Any = None) -> Any:
    if isinstance(task, MappedOperator):
        return task.partial_kwargs.get(name, default)
    return getattr(task, name, default)


def as_list(callbacks: Any) -> list[Any]:
    return list(callbacks) if isinstance(callbacks, list | tuple) else [callbacks] if callbacks else []
