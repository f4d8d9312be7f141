"""Arguments of DAGs and operators that Airflow 3 renamed or dropped."""

import functools
from collections.abc import Callable
from typing import Any

from airflow.sdk import DAG, BaseOperator
from airflow.sdk.bases import operator as operator_module
from airflow.sdk.bases.decorator import DecoratedOperator

from . import spellings
from .names import FromContext, old_parameters

#: Old name to new, or to None for one that no longer has any effect.
DAG_ARGUMENTS = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "default_view": None,
    "orientation": None,
    "full_filepath": None,
}
OPERATOR_ARGUMENTS = {
    "provide_context": None,
    "task_concurrency": "max_active_tis_per_dag",
    "execution_date": "logical_date",
    "use_task_execution_date": "use_task_logical_date",
    "use_task_execution_day": "use_task_logical_date",
}
TRIGGER_RULES = {"dummy": "always", "none_failed_or_skipped": "none_failed_min_one_success"}


def declaration_of(dag: DAG) -> dict[str, Any]:
    """`given`: the names of the DAG's arguments. `stack`: the user's files and lines that made it, innermost first."""
    return vars(dag).get("_dagtide_declaration", {"given": set(), "stack": []})  # type: ignore[no-any-return]


def rename(kwargs: dict[str, Any], old: str, new: str | None) -> None:
    spellings.note(old)
    value = kwargs.pop(old)
    if new is not None:
        kwargs[new] = value


def accepts(operator_class: type, name: str) -> bool:
    return any(name in getattr(vars(base).get("__init__"), PARAMETER_NAMES, ()) for base in operator_class.mro())


PARAMETER_NAMES = "_BaseOperatorMeta__param_names"


def update_operator_arguments(operator_class: type, kwargs: dict[str, Any]) -> None:
    for old in OPERATOR_ARGUMENTS.keys() & kwargs.keys():
        new = OPERATOR_ARGUMENTS[old]
        # An operator of the user's own may have an argument of the old name, or take it out of **kwargs.
        if not accepts(operator_class, old) and (new is None or accepts(operator_class, new)):
            rename(kwargs, old, new)
    if isinstance(rule := kwargs.get("trigger_rule"), str) and rule in TRIGGER_RULES:
        spellings.note(f'trigger_rule="{rule}"')
        kwargs["trigger_rule"] = TRIGGER_RULES[rule]


def wrap_dag_init(stock: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(stock)
    def initialise(self: DAG, *args: Any, **kwargs: Any) -> None:
        for old in [name for name in kwargs if name in DAG_ARGUMENTS]:
            rename(kwargs, old, DAG_ARGUMENTS[old])
        # Airflow 3 would pass over it here without a word, and the limit would be lost.
        if "task_concurrency" in (defaults := kwargs.get("default_args") or {}):
            kwargs["default_args"] = {"max_active_tis_per_dag": defaults["task_concurrency"], **defaults}
        stock(self, *args, **kwargs)
        stack = []
        for frame in spellings.user_frames():
            stack.append((frame.f_code.co_filename, frame.f_lineno))
            if frame.f_code.co_name == "<module>":
                break
        if stack:
            self.fileloc = stack[0][0]
        vars(self)["_dagtide_declaration"] = {"given": set(kwargs), "stack": stack}

    return initialise


def install() -> None:
    DAG.__init__ = wrap_dag_init(DAG.__init__)  # type: ignore[method-assign]
    DAG.schedule_interval = property(lambda dag: dag.schedule)  # type: ignore[attr-defined]
    stock_hook: Callable[..., Any] = DecoratedOperator._hook_apply_defaults
    stock_validate = operator_module.validate_mapping_kwargs

    # Airflow calls this hook before each __init__ along an operator's inheritance.
    def operator_hook(self: BaseOperator, /, **kwargs: Any) -> tuple[tuple[()], dict[str, Any]]:
        update_operator_arguments(type(self), kwargs)
        return (), kwargs

    def decorated_hook(self: DecoratedOperator, /, **kwargs: Any) -> Any:
        update_operator_arguments(type(self), kwargs)
        if "python_callable" not in kwargs:
            return (), kwargs
        if kwargs["default_args"]:
            _, kwargs = stock_hook(self, **kwargs)
        keywords = kwargs["op_kwargs"] = kwargs.get("op_kwargs") or {}
        for name in old_parameters(kwargs["python_callable"], kwargs.get("op_args"), keywords):
            spellings.note(name)
            keywords[name] = FromContext(name)
        return (), kwargs

    def validate(op: type[BaseOperator], func: Any, value: dict[str, Any]) -> None:
        update_operator_arguments(op, value)
        stock_validate(op, func, value)

    BaseOperator._hook_apply_defaults = operator_hook  # type: ignore[attr-defined]
    DecoratedOperator._hook_apply_defaults = decorated_hook  # type: ignore[method-assign,assignment]
    operator_module.validate_mapping_kwargs = validate
