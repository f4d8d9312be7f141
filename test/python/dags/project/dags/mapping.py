from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task, task_group


@task
def given(value):
    return value


@task
def add(x, y=0):
    return x + y


@task
def collect(values):
    return [list(value) if isinstance(value, tuple) else value for value in values]


def named(decorated, task_id):
    return decorated.override(task_id=task_id)


with DAG("mapping"):
    numbers, letters = named(given, "numbers")([1, 2, 3]), named(given, "letters")(("a", "b"))
    rows = named(given, "rows")([{"x": 1, "y": 2}, {"x": 3, "y": 4}])
    forms = {
        "partial": named(add, "partial").partial(y=10).expand(x=numbers),
        "product": named(add, "product").expand(x=numbers, y=[10, 20]),
        "kwargs": named(add, "kwargs").expand_kwargs(rows),
        "literal_kwargs": named(add, "literal_kwargs").expand_kwargs([{"x": 5}, {"x": 6, "y": 1}]),
        "dict": named(given, "dict").expand(value=named(given, "pairs")({"k": 1, "l": 2})),
        "zip": named(given, "zip").expand(value=numbers.zip(letters)),
        "fill": named(given, "fill").expand(value=numbers.zip(letters, fillvalue="-")),
        "concat": named(given, "concat").expand(value=numbers.concat(letters)),
        "map": named(given, "map").expand(value=numbers.map(lambda n: n * n)),
        "classic": BashOperator.partial(task_id="classic").expand(bash_command=["echo {{ ti.map_index }}"] * 2).output,
    }
    forms["chained"] = named(add, "chained").partial(y=100).expand(x=forms["partial"])
    for name, output in forms.items():
        named(collect, f"all_{name}")(output)
    named(given, "empty").expand(value=named(given, "nothing")([]))

with DAG("mapped_group"):

    @task.branch
    def parity(number):
        return "each.even" if number % 2 == 0 else "each.odd"

    @task.short_circuit
    def small(number):
        return number < 3

    @task_group
    def each(number):
        doubled = named(add, "double")(number, number)
        odd = named(add, "odd")(doubled, 1)
        parity(number) >> [named(given, "even")(doubled), odd]
        small(number) >> named(given, "when_small")(number)
        return odd

    collect.override(trigger_rule="none_failed")(each.expand(number=given([1, 2, 3])))
