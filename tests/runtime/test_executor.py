import argparse
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import executor_tasks as tasks
from mathstation.runtime import Cancelled, Paused
from mathstation.runtime.executor import TaskFailed, add_options, open_executor
from mathstation.runtime.sandbox import Limits
from processes import alive, eventually

SPAN = b"import time; print(time.time()); time.sleep(0.3); print(time.time())"


@pytest.fixture(autouse=True)
def importable_tasks(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(tasks.__file__).parent), prepend=os.pathsep)


@pytest.fixture
def executor():
    with open_executor(2) as executor:
        yield executor


def test_a_call_runs_in_another_process_and_prints_to_stderr(executor, capfd):
    total, pid = executor.run(tasks.add, b"x" * 10**6, b"y")
    assert total == b"x" * 10**6 + b"y"
    assert pid != os.getpid()
    assert capfd.readouterr() == ("", "a solver's chatter\n")


def test_a_task_may_open_an_executor_of_its_own(executor):
    assert executor.run(tasks.nested) == 3


def test_a_stream_gives_every_item_in_order(executor):
    items = [item for batch in executor.stream(tasks.count, [[3], [0], [500]]) for item in batch]
    for place, most in enumerate([3, 0, 500]):
        assert [item for at, item in items if at == place] == list(range(most))


def test_items_before_a_failure_are_kept(executor):
    items = []
    with pytest.raises(KeyError, match="the cause"):
        for batch in executor.stream(tasks.fail_after, [["last"]]):
            items += batch
    assert items == [(0, "last")]
    first, death = (item for batch in executor.stream(tasks.die_after, [[1]]) for _, item in batch)
    assert (first, type(death), str(death)) == (1, TaskFailed, "exit code 7")


def test_closing_a_stream_ends_its_processes(executor):
    with closing(executor.stream(tasks.announce_and_wait, [[]])) as stream:
        [(_, pid)] = next(filter(None, stream))
        assert alive(pid)
    assert not alive(pid)


@pytest.mark.parametrize("by", ["cancel", "close"])
def test_cancelling_ends_a_call_and_its_children(executor, tmp_path, by):
    cancel, note = threading.Event(), tmp_path / "pids"
    with ThreadPoolExecutor() as threads:
        call = threads.submit(executor.run, tasks.hold_the_interpreter, note, cancel=cancel)
        pids = eventually(lambda: tasks.noted(note))
        cancel.set() if by == "cancel" else executor.close()
        assert isinstance(call.exception(), Cancelled)
    eventually(lambda: not any(map(alive, pids)))


def test_nothing_survives_a_killed_caller(tmp_path):
    note = tmp_path / "pids"
    program = "from executor_tasks import *; open_executor().run(hold_the_interpreter, sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", program, note]) as caller:
        pids = eventually(lambda: tasks.noted(note))
        caller.kill()
    eventually(lambda: not any(map(alive, pids)))


@pytest.mark.parametrize(("workers", "threads"), [(1, 1), (3, 2), (2, 8)])
def test_programs_wait_for_their_share_of_the_workers(workers, threads):
    with open_executor(workers) as executor, ThreadPoolExecutor() as pool:
        outcomes = pool.map(
            executor.run_python, [{"main.py": SPAN}] * 2, [Limits(threads=threads)] * 2
        )
        first, second = sorted(list(map(float, outcome.output.split())) for outcome in outcomes)
    assert first[1] <= second[0]


def test_a_halt_starts_nothing(executor):
    halt = threading.Event()
    halt.set()
    with pytest.raises(Cancelled):
        executor.run_python({"main.py": b""}, Limits(), halt=halt)


def test_local_work_imports_nothing_heavy():
    program = (
        "import sys; from mathstation.runtime.executor import *; open_executor().run(int); "
        "sys.exit(bool({'dask', 'distributed', 'pydantic', 'numpy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_bad_choices_are_refused(capsys):
    parser = argparse.ArgumentParser()
    add_options(parser)
    for words, cause in [("--workers 0", "positive"), ("--workers 1 --cluster a:1", "not allowed")]:
        with pytest.raises(SystemExit):
            parser.parse_args(words.split())
        assert cause in capsys.readouterr().err
    with pytest.raises(ValueError, match="not both"):
        open_executor(1, "127.0.0.1:1")
    with pytest.raises(ValueError, match="positive"):
        open_executor(0)
    for address in ("", "127.0.0.1", "http://127.0.0.1:8787/status"):
        with pytest.raises(Paused, match="not a scheduler's address"):
            open_executor(cluster=address)
