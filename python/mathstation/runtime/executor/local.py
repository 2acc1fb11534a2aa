"""Work in processes on this machine."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from mathstation.runtime import core_count
from mathstation.runtime.executor import process
from mathstation.runtime.executor.base import Executor

if TYPE_CHECKING:
    from mathstation.runtime.sandbox import Limits, Outcome


class LocalExecutor(Executor):
    def __init__(self, workers: int) -> None:
        super().__init__()
        self.workers = workers

    def threads_each(self, tasks: int, threads: int | None) -> int:
        return max(1, (threads or core_count()) // tasks)

    def _admit(self, threads: int) -> int:
        wanted = min(threads, self.workers)
        return wanted if self._busy + wanted <= self.workers else 0

    def _run_python(
        self,
        files: Mapping[str, bytes],
        limits: Limits,
        keep: Sequence[str],
        confined: bool,
        stop: threading.Event,
    ) -> Outcome:
        from mathstation.runtime import sandbox

        return sandbox.run_python(files, limits, keep=keep, confined=confined, cancel=stop)

    def _call(
        self,
        call: bytes,
        threads: int | None,
        relay: Callable[[bytes], object] | None,
        stop: threading.Event,
    ) -> bytes:
        return process.call(call, threads, relay, stop)
