"""Times whole commands, start-up included, on small and large inputs that it generates.

    python -m benchmarks.everyday

Each figure is the least CPU time of three runs, on one thread.
"""

import contextlib
import os
import subprocess
import sys
import tempfile

import numpy as np

from mathstation.problems.kissing import constructions

COMMANDS = {
    "`import`, 6 vectors": "mathstation import kissing 6.csv -o 6.json --force",
    "`import`, 196,560 vectors": "mathstation import kissing leech.csv -o l.json --force",
    "`plot`, 6 vectors": "mathstation plot 6.json -o out.png",
    "`plot`, 196,560 vectors": "mathstation plot l.json -o out.png",
    "`find`, the 604": "mathstation find kissing --set dimension=11 --time 0 -o 604.json",
    "`srharness fit`, 50 rows": "srharness fit 50.csv --dir saved",
    "`srharness fit`, a million rows": "srharness fit 1000000.csv",
    "`srharness predict`, 50 rows": "srharness predict saved 50.csv",
    "`srharness predict`, a million rows": "srharness predict saved 1000000.csv",
}


def write_inputs():
    np.savetxt("6.csv", np.vstack([np.eye(3), -np.eye(3)]), "%d", ",")
    np.savetxt("leech.csv", constructions.leech().vectors, "%d", ",")
    for rows in (50, 1_000_000):
        mass, speed, radius = inputs = np.random.default_rng(rows).uniform(1, 5, (3, rows))
        table = np.column_stack([*inputs, mass * speed**2 / radius])
        np.savetxt(f"{rows}.csv", table, "%.17g", ",", header="mass,speed,radius,F", comments="")


def cpu_seconds(line):
    words = [sys.executable, "-m", *line.split(), *["--threads", "1"] * ("predict" not in line)]
    before, environment = os.times(), os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(words, check=True, capture_output=True, env=environment)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs()
        print("| Command | CPU time, s |\n|---|--:|")
        for label, line in COMMANDS.items():
            print(f"| {label} | {min(cpu_seconds(line) for _ in range(3)):.2f} |", flush=True)


if __name__ == "__main__":
    main()
