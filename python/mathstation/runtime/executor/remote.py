"""A Dask worker's side. Each task is a thread that watches a process of its own."""

from __future__ import annotations

import pickle
import threading
from typing import Any

from distributed import Queue, Status, get_client, get_worker

from mathstation import _core
from mathstation.runtime import Cancelled, sandbox
from mathstation.runtime.executor import process
from mathstation.runtime.executor.base import ClusterUnavailable, Condition, TaskFailed


def perform(version: str, order: bytes) -> Any:
    """Every version must keep this signature: the order is opened only if the versions agree."""
    worker = get_worker()
    if version != _core.__version__:
        raise ClusterUnavailable(
            f"the worker {worker.address} has mathstation {_core.__version__}, not {version}"
        )
    # Dask cannot interrupt a task. It marks one that nobody wants, as when its client has died.
    task = worker.state.tasks[worker.get_current_task()]
    serving = (Status.running, Status.paused, Status.closing_gracefully)
    unwanted = Condition(lambda: task.state == "cancelled" or worker.status not in serving)
    function, arguments = pickle.loads(order)
    try:
        return function(*arguments, unwanted)
    except TaskFailed as failure:
        return failure
    except Cancelled as cancelled:
        return cancelled  # Raised, it would be logged as a fault.


def run_python(
    files: dict[str, bytes],
    limits: sandbox.Limits,
    keep: list[str],
    confined: bool,
    stop: threading.Event,
) -> sandbox.Outcome:
    if confined and (cause := sandbox.unavailable_because()):
        raise ClusterUnavailable(f"the worker {get_worker().address} cannot confine code: {cause}")
    return sandbox.run_python(files, limits, keep=keep, confined=confined, cancel=stop)


def call(pickled: bytes, threads: int | None, mailbox: str | None, stop: threading.Event) -> bytes:
    """Items go to the queue named `mailbox`, and an empty one ends them."""
    if mailbox is None:
        return process.call(pickled, threads, None, stop)
    key, queue = get_worker().get_current_task(), Queue(mailbox, get_client())

    def relay(item: bytes) -> None:
        queue.put((key, item))

    try:
        return process.call(pickled, threads, relay, stop)
    finally:
        if not stop.is_set():
            relay(b"")
        queue.close()
