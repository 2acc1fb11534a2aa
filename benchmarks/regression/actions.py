"""Times each analysis and direct fitting action of the harness, on 8 columns.

    python -m benchmarks.regression.actions

Each figure is the wall time of a call on a new harness, with the scoring and storing of its
formula: the median of five, on one thread.
"""

import statistics
import time

import numpy as np
from threadpoolctl import threadpool_limits

from srharness import Harness

TARGETS = {4000: 50, 80_000: 500}
CALLS = {
    "statistics_analysis": {},
    "relationship_analysis": {},
    "evaluate_formula": {"f": "param('a')*x0*x1/(x2 + param('b')) + sin(x3)"},
    "submit_formula": {"f": "1.7*x0*x1/(x2 + 0.6) + sin(x3)"},
    "polynomial_fit": {},
    "sparse_fit": {},
    "power_law_fit": {"y": "y + 2"},
    "rational_fit": {},
    "harmonic_fit": {"t": "x3"},
    "constant_fit": {"f": "1.71*x0*x1/(x2 + 0.59) + 1.01*sin(0.99*x3)"},
}


def milliseconds(rows: int, action: str) -> float:
    rng = np.random.default_rng(rows)
    x = rng.uniform(1, 5, (8, rows))
    y = 1.7 * x[0] * x[1] / (x[2] + 0.6) + np.sin(x[3]) + rng.normal(0, 0.01, rows)
    harness = Harness({f"x{index}": values for index, values in enumerate(x)}, y)
    began = time.perf_counter()
    harness.call(action, **CALLS[action])
    return (time.perf_counter() - began) * 1000


def main() -> None:
    print(
        "| Action | " + " | ".join(f"{rows:,} rows, ms" for rows in TARGETS) + " |\n|---|---|---|"
    )
    for action in CALLS:
        cells = []
        for rows, target in TARGETS.items():
            with threadpool_limits(1):
                cost = statistics.median(milliseconds(rows, action) for _ in range(5))
            cells.append(f"{cost:.0f}" + ", missed" * (cost > target))
        print(f"| `{action}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
