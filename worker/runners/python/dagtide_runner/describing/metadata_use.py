"""Finds code that reads Airflow's metadata database, which would otherwise fail only in the middle of a run."""

import ast
import inspect
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from airflow.sdk import DAG

from .load_errors import METADATA_DATABASE
from .operators import UnsupportedError, argument_of, class_of

DATABASE_NAMES = re.compile(
    r"airflow\.(utils\.(session|db)\.(create_session|provide_session)"
    r"|settings\.(Session|engine)"
    r"|models\.(\w+\.)?(DagRun\.find|DagModel\.get_\w+|Pool\.get_pools?|XComModel\.\w+|clear_task_instances)"
    r"|api\.common\..+)"
)
#: Methods of Airflow 2's database-backed run and task instance, which Airflow 3's context objects lack.
DATABASE_METHODS = {"get_task_instance", "get_task_instances", "get_dagrun", "get_last_dagrun"}


@dataclass
class Use:
    name: str
    path: str
    line: int
    #: The first lines of the functions that hold it.
    functions: set[int]


def find_metadata_use(path: str, tree: ast.Module) -> Iterator[Use]:
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            imported.update({alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names})
        elif isinstance(node, ast.Import):
            imported.update({alias.asname: alias.name for alias in node.names if alias.asname})

    def full_name(node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{full_name(node.value)}.{node.attr}"
        return imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    pending: list[tuple[ast.AST, set[int]]] = [(tree, set())]
    while pending:
        node, functions = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            functions = {*functions, min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])}
        if isinstance(node, ast.Name | ast.Attribute) and DATABASE_NAMES.fullmatch(name := full_name(node)):
            yield Use(name, path, node.lineno, functions)
        elif isinstance(node, ast.Attribute) and node.attr in DATABASE_METHODS and is_context_object(node.value):
            yield Use(f"{node.attr}()", path, node.lineno, functions)
        else:
            pending += [(child, functions) for child in reversed(list(ast.iter_child_nodes(node)))]


def is_context_object(node: ast.AST) -> bool:
    return bool(re.search(r"\b(dag_?run|dr|dag|ti|task_instance)\W*$", ast.unparse(node)))


def check_metadata_use(dag: DAG, neighbours: list[DAG], uses: list[Use], dag_file: str) -> Iterator[str]:
    """Refuses a DAG whose tasks use the database, and gives a warning where they only might."""
    for use in uses:
        where = f"{use.name} in {os.path.basename(use.path)}, line {use.line}"
        if holds(task_functions(dag), use):
            error = UnsupportedError(f"a task uses Airflow's metadata database ({where}). {METADATA_DATABASE}")
            vars(error)["dag_file_line"] = use.line if use.path == dag_file else None
            raise error
        if not any(holds(task_functions(other), use) for other in neighbours):
            yield f"This will fail if it is reached: {where} needs Airflow's metadata database. {METADATA_DATABASE}"


def task_functions(dag: DAG) -> Iterator[Any]:
    for task in dag.tasks:
        yield getattr(task, "python_callable", None) or argument_of(task, "python_callable")
        yield from (getattr(class_of(task), method, None) for method in ("execute", "poke"))


def holds(functions: Iterator[Any], use: Use) -> bool:
    codes = (getattr(inspect.unwrap(function), "__code__", None) for function in functions if function)
    return any(code and code.co_filename == use.path and code.co_firstlineno in use.functions for code in codes)
