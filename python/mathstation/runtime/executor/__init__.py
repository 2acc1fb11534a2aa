"""One way to run work apart from its caller: in local processes, or on a Dask cluster."""

from __future__ import annotations

import argparse

from mathstation.runtime import core_count
from mathstation.runtime.executor.base import ClusterUnavailable, Executor, TaskFailed
from mathstation.runtime.executor.local import LocalExecutor

__all__ = ["ClusterUnavailable", "Executor", "TaskFailed", "add_options", "open_executor"]


def open_executor(workers: int | None = None, cluster: str | None = None) -> Executor:
    """`workers` local processes, one per core by default, or the Dask scheduler at `cluster`."""
    if cluster is None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be positive, and is {workers}")
        return LocalExecutor(workers or core_count())
    if workers is not None:
        raise ValueError("give workers or a cluster, not both")
    try:
        from mathstation.runtime.executor.cluster import ClusterExecutor
    except ModuleNotFoundError as error:
        raise ClusterUnavailable(
            f"a cluster needs {error.name}: install the extra mathstation[cluster]"
        ) from None
    return ClusterExecutor(cluster)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 4096:
        raise argparse.ArgumentTypeError(f"{text!r} is not an integer from 1 to 4096")
    return int(text)


def add_options(parser: argparse.ArgumentParser, default: str = "one per core") -> None:
    """Adds `--workers` and `--cluster`. `default` is what the help says of neither."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=_count, metavar="N", help=f"local processes; default: {default}")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786")
