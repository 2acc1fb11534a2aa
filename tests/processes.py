"""Watching the processes that a test has started."""

import time
from pathlib import Path

import psutil

DAEMON = """
import os, time
if pid := os.fork():
    open('tmp/pids', 'w').write(f'{os.getpid()} {pid}\\n')
    print(pid)
    time.sleep(WAIT)
else:
    os.setsid()
    time.sleep(100)
"""


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def started(scratch):
    texts = [file.read_text() for file in scratch.glob("*/job/tmp/pids")]
    return texts and texts[0].endswith("\n") and list(map(int, texts[0].split()))


def running_on(cluster):
    """A worker on which a `DAEMON` has started, and the daemon's processes."""
    found = ((worker, started(worker.home / "tmp")) for worker in cluster.workers)
    return next((pair for pair in found if pair[1]), None)


def scratch_folders(worker):
    return list(worker.home.glob("tmp/mathstation-*"))


def descendants(pid):
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]
