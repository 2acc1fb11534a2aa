"""What a second worker gains, and where one coordinator saturates, through a real Station.

    python -m benchmarks.cluster

Every agent submits an experiment in every tick. The model takes no time. Each experiment is
written by a coder, runs confined, and leaves a certificate that the coordinator verifies.
"""

import re
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.local_cluster import Cluster
from tests.stations import SEVEN, Script, kakeya, query, station, submit, writing

WARM_TICKS = 2
WORK = "sum(n * n % 7 for n in range(12_000_000))\n"


class Busy(Script):
    def __init__(self, work):
        super().__init__()
        self._work = work

    def turn(self, observation):
        self.requests.clear()
        if (actions := super().turn(observation)) != []:
            return actions
        source = {"source": str(hash(observation))}  # No two certificates are one stored file.
        read_task, experiment = submit(self._work + writing(kakeya(SEVEN) | source))
        first = re.search(r"^# Tick 2\b", observation, re.M)
        return [read_task, experiment] if first else [experiment]


@dataclass
class Figures:
    jobs: int
    seconds: float
    cpu_seconds: float
    kilobytes: float


def standing(directory):
    [(jobs,)] = query(directory, "SELECT count(*) FROM experiments WHERE state = 'completed'")
    [(size,)] = query(
        directory, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    return jobs, time.perf_counter(), time.process_time(), size / 1000


def measure(engine, workers, work, population, ticks):
    """Over `ticks` ticks, once every agent has an experiment under way."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        where = {"workers": workers}
        if engine == "Dask":
            cluster = stack.enter_context(Cluster(folder))
            for _ in range(workers):
                cluster.add_worker()
            cluster.wait()
            where = {"cluster": cluster.address}
        settings = {"population": population, "budget": {"tokens": 10**12}, **where}
        run = stack.enter_context(station(folder / "run", Busy(work), **settings))
        run.run(WARM_TICKS)
        before = standing(run.directory)
        assert run.run(WARM_TICKS + ticks).paused is None
        after = standing(run.directory)
    figures = Figures(*(late - early for early, late in zip(before, after, strict=True)))
    assert figures.jobs == population * ticks, figures
    return figures


def main():
    for engine in ("local", "Dask"):
        one, two = (measure(engine, workers, WORK, 4, 3) for workers in (1, 2))
        print(
            f"{engine}, {one.jobs} CPU-bound experiments: {one.seconds:.1f} s on one worker, "
            f"{two.seconds:.1f} s on two: {one.seconds / two.seconds:.2f}×"
        )
    for engine, population, ticks in [("local", 6, 30), ("local", 30, 6), ("Dask", 30, 6)]:
        run = measure(engine, 2, "", population, ticks)
        cpu = run.cpu_seconds / run.jobs
        print(
            f"{engine}, {population} agents, trivial experiments: {run.jobs / run.seconds:.0f} a "
            f"second; the coordinator spends {1000 * cpu:.1f} ms of CPU on each, so it saturates "
            f"at {1 / cpu:.0f} a second; the database grows {run.kilobytes / ticks:.0f} kB a tick"
        )


if __name__ == "__main__":
    main()
