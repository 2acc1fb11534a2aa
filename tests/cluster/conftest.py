import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.local_cluster import Cluster

HERE = Path(__file__).parent
PATHS = os.pathsep.join(map(str, (HERE / "guard", HERE.parent)))


@contextmanager
def guarded_cluster(folder, workers, **environment):
    path = os.pathsep.join(filter(None, (PATHS, os.environ.get("PYTHONPATH"))))
    log = folder / "sockets"
    with Cluster(folder, PYTHONPATH=path, SOCKET_LOG=str(log), **environment) as cluster:
        for _ in range(workers):
            cluster.add_worker()
        cluster.wait()
        yield cluster
    assert {line.split()[1] for line in log.read_text().splitlines()} == {"127.0.0.1"}


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Two workers, for the tests that break nothing."""
    with guarded_cluster(tmp_path_factory.mktemp("cluster"), 2) as cluster:
        yield cluster


@pytest.fixture
def spare(tmp_path):
    """A scheduler with no worker yet, for a test to break. It forgives a task no death."""
    strict = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with guarded_cluster(tmp_path / "cluster", 0, **strict) as cluster:
        yield cluster


@pytest.fixture
def forgiving(tmp_path):
    """Two workers and Dask's own settings, for a test to break."""
    with guarded_cluster(tmp_path / "cluster", 2) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def client_sockets(tmp_path, monkeypatch):
    """The commands that a test starts listen nowhere, and reach only loopback."""
    (log := tmp_path / "sockets").touch()
    monkeypatch.setenv("PYTHONPATH", PATHS, prepend=os.pathsep)
    monkeypatch.setenv("SOCKET_LOG", str(log))
    yield log
    allowed = {"socket.connect 127.0.0.1", "socket.getaddrinfo 127.0.0.1"}
    assert set(log.read_text().splitlines()) <= allowed
