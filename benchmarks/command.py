"""Times the whole command beside the baseline script, and two threads beside one.

    python -m benchmarks.command

Each figure is the least wall time over runs that alternate between the two.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mathstation
from benchmarks.cases import ROOT
from benchmarks.cases.kissing import leech

COMMAND = Path(sys.executable).with_name("mathstation")
# Reports its own peak, which unlike `ru_maxrss` owes nothing to the process that started it.
PEAK = (
    "import sys, mathstation.cli; mathstation.cli.main(['verify', sys.argv[1]]);"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def race(rounds: int, *actions: Callable[[], object]) -> list[float]:
    def seconds(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    times = [[seconds(action) for action in actions] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def run(*words: object) -> bytes:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True).stdout


def main() -> None:
    file = ROOT / "certificates" / "kissing604.json"
    script = ROOT / "benchmarks" / "baselines" / "kissing.py"
    theirs, ours = race(
        20, partial(run, sys.executable, script, file), partial(run, COMMAND, "verify", file)
    )
    print(f"The command on the 604: {ours * 1e3:.1f} ms; the script {theirs * 1e3:.1f} ms", end="")
    print(f" ({theirs / ours:.1f}×)")

    data = leech()
    one, two = race(8, *(partial(mathstation.verify, data, threads=n) for n in (1, 2)))
    print(f"Leech: {one:.2f} s on one thread, {two:.2f} s on two ({one / two:.2f}×)")
    with tempfile.NamedTemporaryFile() as copy:
        Path(copy.name).write_bytes(data)
        kilobytes = int(run(sys.executable, "-c", PEAK, copy.name).split()[-1])
    print(f"The command's peak memory on Leech: {kilobytes / 1000:.0f} MB")


if __name__ == "__main__":
    main()
