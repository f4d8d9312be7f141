"""Serves a second interpreter, such as a virtualenv task's, whose own Airflow speaks the supervisor's wire format."""

import json
import os
import socket
import threading

import msgspec
from airflow.sdk.execution_time import comms
from pydantic import TypeAdapter

from .supervisor import Supervisor


def relay_second_interpreter(supervisor: Supervisor) -> None:
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(theirs.detach())
    threading.Thread(target=answer_requests, args=(ours, supervisor), daemon=True).start()


def answer_requests(connection: socket.socket, supervisor: Supervisor) -> None:
    requests: TypeAdapter[comms.ToSupervisor] = TypeAdapter(comms.ToSupervisor)
    frames = connection.makefile("rb")
    while header := frames.read(4):
        frame = msgspec.msgpack.decode(frames.read(int.from_bytes(header, "big")), type=comms._RequestFrame)
        body, error, descriptors = None, None, []
        try:
            request = requests.validate_python(frame.body)
            if isinstance(request, comms.ResendLoggingFD):
                descriptors = [open_log()]
                body = comms.SentFDs(fds=descriptors).model_dump()
            elif (answer := supervisor.send(request)) is not None:
                body = answer.model_dump(by_alias=True)
        except BaseException as refusal:
            error = comms.ErrorResponse(detail={"message": str(refusal)}).model_dump()
        reply = comms._ResponseFrame(id=frame.id, body=body, error=error).as_bytes()
        sent = socket.send_fds(connection, [reply], descriptors) if descriptors else 0
        connection.sendall(reply[sent:])


def open_log() -> int:
    """The other side writes its log records as lines of JSON."""
    source, sink = os.pipe()

    def copy() -> None:
        with open(source, "rb") as lines:
            for record in map(json.loads, lines):
                print(f"{record['timestamp']} {record['level'].upper()} {record['event']}")

    threading.Thread(target=copy, daemon=True).start()
    return sink
