"""The executor on a real scheduler. Programs reach only for what these tests have set up."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import executor_tasks as tasks
from mathstation.runtime import Cancelled, Paused
from mathstation.runtime.executor import TaskFailed, open_executor
from mathstation.runtime.executor import cluster as client
from mathstation.runtime.sandbox import Limits
from processes import DAEMON, alive, eventually, running_on, scratch_folders

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

FOREVER = {"main.py": DAEMON.replace("WAIT", "100").encode()}


@pytest.fixture
def executor(cluster):
    with open_executor(cluster=cluster.address) as executor:
        yield executor


@pytest.mark.filterwarnings("ignore:Sending large graph")
def test_files_travel_as_bytes(executor):
    given = bytes(range(256)) * 50_000
    program = b"open('out/copy', 'wb').write(open('given', 'rb').read()[::-1]); print(1); exit(3)"
    outcome = executor.run_python({"main.py": program, "given": given}, Limits(), keep=["out"])
    assert (outcome.failure, outcome.output) == ("exit code 3", "1\n")
    assert outcome.files == {"out/copy": given[::-1]}


def test_the_sandbox_holds_on_a_worker(executor, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"open({str(secret)!r}).read()",
            f"open({str(tmp_path / 'planted')!r}, 'w')",
            f"import socket; socket.socket().connect({server.getsockname()})",
        ]
        for attempt in attempts:
            files = {"main.py": attempt.encode()}
            assert "PermissionError" in executor.run_python(files, Limits()).output
            assert executor.run_python(files, Limits(), confined=False).failure is None
    assert "more than 0.2 s" in executor.run_python(FOREVER, Limits(seconds=0.2)).failure


def test_calls_and_streams(executor):
    assert executor.run(tasks.add, 1, 2)[0] == 3
    items = [item for batch in executor.stream(tasks.count, [[30], [0], [2]]) for item in batch]
    assert sorted(items) == [*((0, n) for n in range(30)), (2, 0), (2, 1)]
    items = []
    with pytest.raises(KeyError, match="the cause"):
        executor.run(tasks.fail_after, "first", report=items.append)
    with pytest.raises(TaskFailed, match="exit code 7"):
        executor.run(tasks.die_after, "second", report=items.append)
    assert items == ["first", "second"]


def test_cancelling_ends_the_program_on_its_worker(cluster, executor):
    cancel = threading.Event()
    with ThreadPoolExecutor() as threads:
        call = threads.submit(executor.run_python, FOREVER, Limits(), cancel=cancel)
        worker, pids = eventually(lambda: running_on(cluster))
        cancel.set()
        assert isinstance(call.exception(), Cancelled)
    eventually(lambda: not any(map(alive, pids)) and not scratch_folders(worker))


def test_a_killed_client_leaves_no_program_running(cluster):
    program = (
        "from mathstation.runtime import executor, sandbox; "
        f"executor.open_executor(cluster={cluster.address!r})"
        f".run_python({FOREVER!r}, sandbox.Limits())"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as caller:
        worker, pids = eventually(lambda: running_on(cluster))
        caller.kill()
    eventually(lambda: not any(map(alive, pids)) and not scratch_folders(worker))


def test_another_version_pauses(executor, monkeypatch):
    monkeypatch.setattr(client._core, "__version__", "0.0.0")
    with pytest.raises(Paused, match=r"has mathstation \S+, not 0\.0\.0"):
        executor.run_python({"main.py": b""}, Limits())


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(Paused, match=f"cannot reach a Dask scheduler at {address}"):
            open_executor(cluster=address)


def test_a_worker_that_cannot_confine_runs_nothing_and_none_at_all_pauses(
    spare, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(Paused, match="no worker"):
        patch.setattr(client, "CONNECT_SECONDS", 1)
        open_executor(cluster=spare.address)
    (old_kernel := tmp_path / "old_kernel.py").write_text(
        "from mathstation.runtime import sandbox\n"
        "sandbox.unavailable_because = lambda: 'no Landlock'\n"
    )
    worker = spare.add_worker("--preload", old_kernel)
    spare.wait()
    files = {"main.py": f"open({str(tmp_path / 'ran')!r}, 'w')".encode()}
    with open_executor(cluster=spare.address) as executor:
        with pytest.raises(Paused, match="cannot confine code: no Landlock"):
            executor.run_python(files, Limits())
        assert not (tmp_path / "ran").exists()
        worker.kill()
        monkeypatch.setattr(client, "PATIENCE_SECONDS", 1)
        with pytest.raises(Paused, match="no worker"):
            executor.run_python(files, Limits())


def test_only_a_task_that_goes_on_killing_workers_fails(spare):
    """This scheduler gives up on a task after one death, which may have been another's doing."""

    def kill_its_worker():
        worker, pids = eventually(lambda: running_on(spare))
        worker.kill()
        eventually(lambda: not any(map(alive, pids)) and not scratch_folders(worker))

    spare.add_worker()
    spare.add_worker()
    spare.wait()
    with open_executor(cluster=spare.address) as executor, ThreadPoolExecutor() as threads:
        call = threads.submit(executor.run_python, FOREVER, Limits())
        kill_its_worker()
        kill_its_worker()
        assert call.result().failure == "stopped: every worker that ran it died"
