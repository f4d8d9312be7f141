from datetime import timedelta

from airflow.providers.standard.sensors.python import PythonSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor, WaitSensor
from airflow.sdk import DAG

with DAG("slow"):
    week = WaitSensor(task_id="week", time_to_wait=timedelta(weeks=1), deferrable=True)
    day = TimeDeltaSensor(task_id="day", delta=timedelta(days=1), deferrable=True)
    never = PythonSensor(
        task_id="never", python_callable=lambda: False, mode="reschedule", poke_interval=3600, timeout=3 * 3600, soft_fail=True
    )
    week >> day >> never
