"""`overlap-lower`. The generated rows are far from optimal, but G changes sign as often."""

import math
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.baselines import overlap
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "overlap-lower"


def row(atoms: int, top: int, kernel: int = 0, *, even: bool = False) -> dict[str, Any]:
    """A row for all of [0, 1], with frequencies up to `top` and a kernel of that size."""
    rng = random.Random(atoms + top + kernel)
    result: dict[str, Any] = {"interval": [0, 1], "polynomial": ["0.05", 0, "-0.01"], "atoms": []}
    for _ in range(atoms):
        alpha = rng.uniform(0.01, 0.3) / math.sqrt(atoms)
        beta = 0 if even else alpha * rng.uniform(-1, 1)
        result["atoms"].append([f"{rng.uniform(6, top):.5f}", f"{alpha:.12e}", f"{beta:.12e}"])
    if kernel:
        values = [rng.uniform(-0.05, 0.05) for _ in range(kernel + 1)]
        # Diagonal dominance makes the matrix definite.
        least = 2 * sum(map(abs, values))
        diagonal = [least * rng.uniform(1, 1.1) for _ in values]
        result["kernel"] = {
            "values": [f"{value:.12e}" for value in values],
            "diagonal": [f"{entry:.12e}" for entry in diagonal],
        }
        result["polynomial"][0] = "0.12"
    return result


def generated(atoms: int, top: int, kernel: int, even: bool) -> bytes:
    witness = {"rows": [row(atoms, top, kernel, even=even)]}
    return encode(certificate(KIND, {"lower_bound": "0.001"}, witness))


def check(cert: dict[str, Any]) -> object:
    return overlap.check_lower(cert["claim"], cert["witness"])


def cases() -> Iterator[Case]:
    yield from published(KIND, "overlap", check)
    for atoms, top, kernel, even in [
        (10, 20, 0, False),
        (100, 100, 0, True),
        (400, 400, 0, False),
        (1100, 1600, 0, True),
        (1100, 1600, 0, False),
        (20, 20_000, 0, False),
        (2, 9, 64, True),
        (2, 9, 256, True),
        (60, 60, 512, False),
        (2, 9, 1024, True),
        (2, 9, 2048, True),
    ]:
        name = f"{atoms} {'even ' * even}atoms up to {top}" + f", kernel {kernel}" * (kernel > 0)
        yield Case(name, KIND, partial(generated, atoms, top, kernel, even), check)
