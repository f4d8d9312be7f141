import sqlite3

from airflow.providers.common.sql.hooks.sql import DbApiHook


class SmallHook(DbApiHook):
    conn_name_attr, default_conn_name, conn_type, hook_name = "sqlite_conn_id", "sqlite_default", "sqlite", "SQLite"

    def get_conn(self):
        return sqlite3.connect(self.connection.host)
