"""Functions for the executor's tests to run in other processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

from mathstation.runtime.executor import open_executor


def add(first, second):
    print("a solver's chatter")
    return first + second, os.getpid()


def count(most):
    yield from range(most)


def fail_after(item):
    yield item
    raise KeyError("the cause")


def die_after(item):
    yield item
    os._exit(7)


def nested():
    with open_executor(1) as executor:
        return executor.run(add, 1, 2)[0]


def hold_the_interpreter(note):
    """Starts a process of its own, and then never lets another thread run."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    Path(note).write_text(f"{os.getpid()} {child.pid}\n")
    return sum(range(10**13))


def announce_and_wait():
    yield os.getpid()
    time.sleep(100)


def noted(note):
    text = note.read_text() if note.exists() else ""
    return text.endswith("\n") and list(map(int, text.split()))
