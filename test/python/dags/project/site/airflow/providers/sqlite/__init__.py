"""A provider package in miniature, which Airflow finds by its entry point."""


def info():
    hook = {"connection-type": "sqlite", "hook-class-name": "airflow.providers.sqlite.hook.SmallHook"}
    return {"package-name": "small-sqlite", "name": "SQLite", "description": "", "connection-types": [hook]}
