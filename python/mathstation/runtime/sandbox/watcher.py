"""The watcher's process. It runs for every job, so it imports only the standard library."""

from __future__ import annotations

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from contextlib import suppress
from select import select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from mathstation.runtime.sandbox import usage
else:
    import usage

_MB = 1 << 20
_SHOWN_BYTES = 8000
_MOST_RESULT_FILES = 1000
_LEAST_PAUSE = 0.02
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "RAYON")


def main() -> None:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    task = json.loads(line)
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="mathstation-"))
    try:
        answer = _run(task, scratch)
    finally:
        # These cope with any depth and any mode; `shutil.rmtree` does not.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, scratch], stderr=subprocess.DEVNULL, check=False)
    with suppress(BrokenPipeError), open(1, "w") as caller:
        caller.write(json.dumps(answer) + "\n")


def _run(task: dict[str, Any], scratch: str) -> dict[str, Any]:
    job, given = f"{scratch}/job", {path: b64decode(text) for path, text in task["files"].items()}
    for folder in ("../packages", "tmp", *task["keep"], *map(os.path.dirname, given)):
        os.makedirs(f"{job}/{folder}", exist_ok=True)
    for path, content in given.items():
        with open(f"{job}/{path}", "wb") as file:
            file.write(content)
    for package in task["packages"]:
        os.symlink(package, f"{scratch}/packages/{os.path.basename(package)}")
    limits, began = task["limits"], time.monotonic()
    disk = usage.disk_bytes(job, ()) + limits["disk_mb"] * _MB

    printed, into = os.pipe()
    program = os.fork()
    if not program:
        _become_program(task, scratch, into)
    os.close(into)
    output = _Output(printed)
    try:
        failure = _watch(program, output, job, limits, disk)
    finally:
        # The program is not yet reaped, so no other group can have taken its number.
        os.kill(program, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(program, signal.SIGKILL)
        while usage.group(program).pids:
            time.sleep(0.002)
        code = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    while output.read(0) and output.size <= limits["output_mb"] * _MB:
        pass
    if code and not failure:
        failure = f"exit code {code}" if code > 0 else f"killed by signal {-code}"
    files, left_out = _results(job, task["keep"], given, limits["results_mb"])
    seconds = time.monotonic() - began
    return {
        "failure": failure or left_out,
        "output": str(output),
        "files": files,
        "seconds": seconds,
    }


def _become_program(task: dict[str, Any], scratch: str, output: int) -> NoReturn:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        limits, job, packages = task["limits"], f"{scratch}/job", f"{scratch}/packages"
        os.chdir(job)
        _set_backstops(limits)
        if task["readable"] is not None:
            sys.path.insert(0, packages)
            from mathstation._core import confine

            confine([*task["readable"], packages], [job, os.devnull])
        environment = {
            **os.environ,
            **{f"{name}_NUM_THREADS": str(limits["threads"]) for name in _THREAD_VARIABLES},
            "HOME": f"{job}/tmp",
            "TMPDIR": f"{job}/tmp",
            "PATH": "/usr/bin:/bin",
            "PYTHONPATH": os.pathsep.join([packages, *task["libraries"]]),
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }
        os.execve(sys.executable, [sys.executable, "-B", "main.py"], environment)
    except BaseException as error:
        os.write(output, f"{error}\n".encode())
    os._exit(126)


def _set_backstops(limits: dict[str, Any]) -> None:
    """The kernel's own limits hold between two looks of the watcher."""
    most = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: limits["disk_mb"] * _MB,
        resource.RLIMIT_NOFILE: 1024,
    }
    if sys.platform == "linux":
        # Threads and libraries reserve far more addresses than they use.
        most[resource.RLIMIT_DATA] = (2 * limits["memory_mb"] + 1024) * _MB
        most[resource.RLIMIT_NPROC] = usage.system_tasks() + 64 * limits["processes"]
    for name, value in most.items():
        hard = resource.getrlimit(name)[1]
        if hard == resource.RLIM_INFINITY or value < hard:
            resource.setrlimit(name, (value, value))


class _Output:
    """Keeps the start and the end of what the program prints."""

    def __init__(self, pipe: int) -> None:
        self._pipes, self._head, self._tail, self.size = [pipe], b"", b"", 0

    def read(self, wait: float) -> bool:
        if not select(self._pipes, [], [], wait if self._pipes else min(wait, 0.002))[0]:
            return False
        chunk = os.read(self._pipes[0], 1 << 16)
        room = _SHOWN_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-_SHOWN_BYTES:]
        self.size += len(chunk)
        if not chunk:
            self._pipes.clear()
        return bool(chunk)

    def __str__(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{missing} bytes left out]\n".encode() if missing else b""
        return (self._head + gap + self._tail).decode(errors="replace")


def _watch(
    program: int, output: _Output, job: str, limits: dict[str, Any], disk: int
) -> str | None:
    """Waits for the program to end, or returns the limit that it passed."""
    began = next_look = next_walk = time.monotonic()
    pids: list[str] = []
    while not os.waitid(os.P_PID, program, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        output.read(_LEAST_PAUSE)
        if select([0], [], [], 0)[0]:
            sys.exit()  # The caller has gone.
        if output.size > limits["output_mb"] * _MB:
            return f"stopped: it printed more than {limits['output_mb']} MB"
        if (now := time.monotonic()) - began > limits["seconds"]:
            return f"stopped: it ran for more than {limits['seconds']:g} s"
        if now >= next_look:
            group = usage.group(program)
            pids = group.pids
            if len(pids) > limits["processes"] or group.threads > 64 * limits["processes"]:
                return f"stopped: it had more than {limits['processes']} processes"
            if group.memory > limits["memory_mb"] * _MB:
                return f"stopped: it used more than {limits['memory_mb']} MB of memory"
            next_look = now + min(0.2, max(_LEAST_PAUSE, 20 * (time.monotonic() - now)))
        if now >= next_walk:
            if usage.disk_bytes(job, pids) > disk:
                return f"stopped: it wrote more than {limits['disk_mb']} MB of files"
            next_walk = now + min(1, max(_LEAST_PAUSE, 20 * (time.monotonic() - now)))
    return None


def _results(
    job: str, keep: list[str], given: dict[str, bytes], megabytes: int
) -> tuple[dict[str, str], str | None]:
    """Every process has ended, so a file cannot become a link between the test and the read."""
    files: dict[str, str] = {}
    room, left_out = megabytes * _MB, None
    with suppress(OSError):
        for entry in usage.entries(job):
            path = os.path.relpath(entry.path, job)
            kept = any(path.startswith(f"{folder}/") for folder in keep)
            if not (kept and entry.is_file(follow_symlinks=False) and path.isprintable()):
                continue
            with open(entry.path, "rb") as file:
                content = file.read(max(room, len(given.get(path, b""))) + 1)
            if content == given.get(path):
                continue
            if len(content) > room or len(files) == _MOST_RESULT_FILES:
                left_out = f"its results passed {megabytes} MB or {_MOST_RESULT_FILES} files"
                continue
            files[path], room = b64encode(content).decode(), room - len(content)
        return dict(sorted(files.items())), left_out
    return {}, "its files could not be read"
