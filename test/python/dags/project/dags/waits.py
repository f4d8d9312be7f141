import asyncio
from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLBranchOperator, HITLEntryOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor, WaitSensor
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import DAG, BaseOperator, Param
from airflow.triggers.base import BaseTrigger, TriggerEvent
from lib.journal import record, scratch


class Echo(BaseTrigger):
    def __init__(self, word, seconds=0):
        self.word, self.seconds = word, seconds

    def serialize(self):
        return f"{__name__}.Echo", {"word": self.word, "seconds": self.seconds}

    async def run(self):
        await asyncio.sleep(self.seconds)
        if self.word == "crash":
            raise OSError("no route")
        yield TriggerEvent({"word": self.word})

    async def cleanup(self):
        record("cleanups", self.word)


class Defers(BaseOperator):
    def __init__(self, *, make, timeout=None, **kwargs):
        super().__init__(**kwargs)
        self.make, self.timeout = make, timeout

    def execute(self, context):
        self.defer(trigger=self.make(), method_name="finish", kwargs={"kept": 2**60 + 1}, timeout=self.timeout)

    def finish(self, context, event, kept):
        return f"{event['word'] if isinstance(event, dict) else type(event).__name__} {kept}"


with DAG("deferrals"):
    Defers(task_id="timer", make=lambda: TimeDeltaTrigger(timedelta(seconds=1)))
    Defers(task_id="custom", make=lambda: Echo("private-word"))
    Defers(task_id="crashes", make=lambda: Echo("crash"))
    Defers(task_id="too_slow", make=lambda: Echo("slow", 600), timeout=timedelta(seconds=3))
    Defers(task_id="too_late", make=lambda: TimeDeltaTrigger(timedelta(days=1)), timeout=1)
    WaitSensor(task_id="ends_from_trigger", time_to_wait=timedelta(seconds=1), deferrable=True)

with DAG("long_timer"):
    TimeDeltaSensor(task_id="wait", delta=timedelta(days=1), deferrable=True)

with DAG("file_wait"):
    FileSensor(task_id="wait", filepath=str(scratch("arrived")), deferrable=True)

with DAG("approvals"):
    for name in ("yes", "no"):
        ApprovalOperator(task_id=name, subject="Ship {{ ds }}?") >> EmptyOperator(task_id=f"after_{name}")
    ApprovalOperator(task_id="unanswered", subject="?", defaults="Approve", execution_timeout=timedelta(seconds=2))
    HITLEntryOperator(task_id="entry", subject="How many?", params={"count": Param(1, type="integer")})
    choice = HITLBranchOperator(task_id="choice", subject="Which?", options=["left", "right"])
    choice >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
