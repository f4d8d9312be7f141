"""Airflow's XCom requests, answered from the job's inputs where possible and otherwise by the worker."""

from typing import Any

from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms

from ..channel import Channel, Json, present
from ..json_text import from_text, to_text
from ..times import from_iso, to_iso

SKIP_KEY = "skipmixin_key"
READ_AHEAD = 1000


class XComs:
    def __init__(self, channel: Channel, job: Json) -> None:
        self._channel = channel
        self._job = job
        #: The operator that this job is for.
        self.task: Any = None
        #: A SkipRequest, once the task has branched or short-circuited.
        self.skip: Json | None = None
        # By task and key: a mapped task's values by offset, and how many it has.
        self._items: dict[tuple[str, str], dict[int, Any]] = {}
        self._totals: dict[tuple[str, str], int] = {}
        for given in job.get("inputs", ()):
            if "mapIndex" not in given["query"]:
                self._remember(given["query"], given["page"])

    def handlers(self) -> dict[type, Any]:
        return {
            comms.SetXCom: self.set,
            comms.DeleteXCom: lambda msg: self._push(msg, {"key": msg.key, "json": None}),
            comms.GetXCom: self.get,
            comms.GetXComCount: lambda msg: comms.XComCountResponse(len=self._count(msg)),
            comms.GetXComSequenceItem: self.get_item,
            comms.GetXComSequenceSlice: self.get_slice,
        }

    def set(self, msg: comms.SetXCom) -> None:
        value: Any = msg.value
        length = len(value) if msg.mapped_length is None and isinstance(value, list) else msg.mapped_length
        self._push(msg, present({"key": msg.key, "json": to_text(value), "length": length}))
        # Inside a mapped group, this XCom is the only sign of a skip.
        if msg.key == SKIP_KEY and isinstance(value, dict):
            self.skip = {"follow": value["followed"]} if "followed" in value else {"only": value.get("skipped", [])}

    def get(self, msg: comms.GetXCom) -> comms.XComResult:
        index = msg.map_index if msg.map_index is not None and msg.map_index >= 0 else None
        query = present({"taskId": msg.task_id, "key": msg.key, "mapIndex": index})
        page = self._page(msg.dag_id, msg.run_id, msg.include_prior_dates, query)
        found = [entry["value"] for entry in page["entries"] if entry.get("mapIndex") == index]
        return comms.XComResult.model_construct(key=msg.key, value=self._open(found[0]) if found else None)

    def get_slice(self, msg: comms.GetXComSequenceSlice) -> comms.XComSequenceSliceResult:
        values, _ = self.all_of(msg.dag_id, msg.run_id, msg.include_prior_dates, msg.task_id, msg.key)
        return comms.XComSequenceSliceResult.model_construct(root=values[msg.start : msg.stop : msg.step])

    def get_item(self, msg: comms.GetXComSequenceItem) -> Any:
        total = self._count(msg)
        offset = msg.offset + total if msg.offset < 0 else msg.offset
        items = self._items[msg.task_id, msg.key]
        if 0 <= offset < total and offset not in items:
            # A loop asks for one value after another, and would otherwise make a round trip for each.
            limit = READ_AHEAD if offset - 1 in items else 1
            query = {"taskId": msg.task_id, "key": msg.key, "offset": offset, "limit": limit}
            self._remember(query, self._channel.ask("pullXCom", query))
        if offset not in items:
            return comms.ErrorResponse(error=ErrorType.XCOM_NOT_FOUND, detail={"key": msg.key, "offset": msg.offset})
        return comms.XComSequenceIndexResult.model_construct(root=self._open(items[offset]))

    def all_of(self, dag_id: str, run_id: str, prior: bool, task_id: str | None, key: str) -> tuple[list[Any], bool]:
        """The values in map order, and whether their task is mapped. No task means the last to push the key."""
        query = present({"taskId": task_id, "key": key})
        page = self._page(dag_id, run_id, prior, query)
        entries = list(page["entries"])
        while page["entries"] and len(entries) < page["total"]:
            page = self._page(dag_id, run_id, prior, {**query, "offset": len(entries)})
            entries += page["entries"]
        return [self._open(entry["value"]) for entry in entries], "instances" in page

    def _page(self, dag_id: str, run_id: str, prior: bool, query: Json) -> Json:
        run = self._job["run"]
        own_run = (dag_id, run_id) == (run["dagId"], run["runId"])
        if own_run:
            given = next((given["page"] for given in self._job.get("inputs", ()) if given["query"] == query), None)
            page = given or self._channel.ask("pullXCom", query)
            if page["total"] == 0 and not prior:
                self._explain_miss(query)
        else:
            page = self._channel.ask("pullOtherXCom", {"runs": {"dagId": dag_id, "runIds": [run_id]}, "query": query})
        if prior and page["total"] == 0:
            # Another DAG's run of the same date counts as well.
            date = from_iso(run["logicalDate"])
            before = to_iso(date if own_run else date + date.resolution * 1000)
            page = self._channel.ask("pullOtherXCom", {"runs": {"dagId": dag_id, "before": before}, "query": query})
        return page  # type: ignore[no-any-return]

    def _explain_miss(self, query: Json) -> None:
        reader, source = self.task, query.get("taskId")
        if reader is None or source in (None, reader.task_id) or self._job.get("kind") != "task":
            return
        if source not in reader.get_flat_relative_ids(upstream=True):
            why = "is not upstream of this one" if source in reader.dag.task_dict else "is not in this DAG"
            print(f'There is no XCom "{query["key"]}" to pull: the task "{source}" {why}.')

    def _count(self, msg: comms.GetXComCount | comms.GetXComSequenceItem) -> int:
        if (msg.task_id, msg.key) not in self._totals:
            query = {"taskId": msg.task_id, "key": msg.key, "offset": 0, "limit": 1}
            self._remember(query, self._channel.ask("pullXCom", query))
        return self._totals[msg.task_id, msg.key]

    def _remember(self, query: Json, page: Json) -> None:
        source = (query["taskId"], query["key"])
        self._totals[source] = page["total"]
        values = (entry["value"] for entry in page["entries"])
        self._items.setdefault(source, {}).update(enumerate(values, query.get("offset", 0)))

    def _push(self, msg: comms.SetXCom | comms.DeleteXCom, push: Json) -> None:
        run = self._job["run"]
        if (msg.dag_id, msg.run_id, msg.task_id) != (run["dagId"], run["runId"], self._job.get("taskId")):
            raise ValueError(f'A task can change only its own XComs, not "{msg.key}" of the task "{msg.task_id}".')
        self._channel.tell("pushXCom", push)

    def _open(self, value: str | Json) -> Any:
        return from_text(self._channel.read(value))
