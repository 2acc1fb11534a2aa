"""Runs a search in child processes, so that it can be ended at once, whatever it is inside.

A child reads its task from stdin and writes a JSON line per candidate. It exits when stdin
closes, so it cannot outlive its parent.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from mathstation.problems import ProblemError, part
from mathstation.problems.finding.finder import Candidate, Parameters, Run, read_certificate
from mathstation.runtime import core_count
from mathstation.verifiers import encode

_TICK_SECONDS = 0.1
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Job:
    kind: str
    parameters: Parameters
    seed: int
    deadline: float
    start: bytes | None
    threads: int | None


def candidates(job: Job, tick: Callable[[], object]) -> Generator[Candidate]:
    """What the children propose until the deadline. One that has been superseded is skipped."""
    cores = job.threads or core_count()
    count, threads = (cores, 1) if job.parameters.parallel else (1, cores)
    lines: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()
    with ExitStack() as stack:
        children = [_start(job, index, count, threads, lines, stack) for index in range(count)]
        running = set(range(count))
        while running:
            expired = time.monotonic() >= job.deadline
            latest: dict[int, bytes] = {}
            failure = None
            for index, line in _drain(lines, 0 if expired else _TICK_SECONDS):
                if line.startswith(b'"'):
                    failure = json.loads(line)
                elif line:
                    latest[index] = line
                else:
                    running.remove(index)
                    if code := children[index].wait():
                        failure = failure or f"the search failed (exit code {code})"
            for line in latest.values():
                message = read_certificate(line)
                yield Candidate(message["certificate"], message["method"])
            if failure:
                raise ProblemError(failure)
            if expired:
                return
            tick()


def _drain(lines: queue.SimpleQueue[tuple[int, bytes]], wait: float) -> list[tuple[int, bytes]]:
    try:
        return [lines.get(timeout=wait), *(lines.get() for _ in range(lines.qsize()))]
    except queue.Empty:
        return []


def _start(
    job: Job,
    index: int,
    count: int,
    threads: int,
    lines: queue.SimpleQueue[tuple[int, bytes]],
    stack: ExitStack,
) -> subprocess.Popen[bytes]:
    home = str(Path(__file__).parents[3])
    program = f"import sys; sys.path.append({home!r}); import {__name__} as w; w.serve()"
    child = subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)),
        process_group=0,  # Ctrl-C is for the parent to handle.
    )
    task = {
        "kind": job.kind,
        "parameters": job.parameters.model_dump(mode="json", exclude_unset=True),
        "seed": job.seed,
        "share": [index, count, threads],
        "ends": time.time() + job.deadline - time.monotonic(),
        "start": job.start and job.start.decode("utf-8-sig"),
    }

    def relay(stdin: IO[bytes], stdout: IO[bytes]) -> None:
        try:
            stdin.write(json.dumps(task).encode() + b"\n")
            stdin.flush()
            for line in stdout:
                if line.endswith(b"\n"):
                    lines.put((index, line))
        except (BrokenPipeError, ValueError):
            pass  # The child was ended before it read its task.
        lines.put((index, b""))

    reader = threading.Thread(target=relay, args=(child.stdin, child.stdout), daemon=True)
    reader.start()
    stack.callback(_end, child, reader)
    return child


def _end(child: subprocess.Popen[bytes], reader: threading.Thread) -> None:
    assert child.stdin and child.stdout
    # A sandbox on an older kernel forbids signals. Closing stdin then ends the child.
    with suppress(PermissionError):
        child.kill()
    with suppress(BrokenPipeError):
        child.stdin.close()
    reader.join()
    child.stdout.close()
    child.wait()


def serve() -> None:
    """The child's side."""
    task = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    # Solvers print, and must not do so into the stream of candidates.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: object) -> None:
        results.write(encode(message) + b"\n")
        results.flush()

    finder, (index, count, threads) = part(task["kind"], "finder"), task["share"]
    start = task["start"] and read_certificate(task["start"].encode())
    deadline = time.monotonic() + task["ends"] - time.time()
    run = Run(np.random.default_rng([task["seed"], index]), index, count, threads, start, deadline)
    try:
        parameters = finder.Parameters.read(task["kind"], task["parameters"])
        for candidate in finder.search(parameters, run):
            send({"method": candidate.method, "certificate": candidate.certificate})
    except ProblemError as error:
        send(str(error))
