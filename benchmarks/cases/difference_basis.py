"""`difference-basis`: the record, and long rulers."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from benchmarks.baselines import misc
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode


def wichmann(r: int) -> list[int]:
    """Wichmann's ruler with 6r + 3 marks, which measures every distance up to its length."""
    gaps = [1] * r + [r + 1] + [2 * r + 1] * r + [4 * r + 3] * (2 * r)
    return [0, *accumulate(gaps + [2 * r + 2] * (r + 1) + [1] * r)]


def basis(marks: list[int], n: int) -> bytes:
    marks = random.Random(n).sample(marks, len(marks))
    return encode(certificate("difference-basis", {"n": n, "size": len(marks)}, {"marks": marks}))


def cases() -> Iterator[Case]:
    yield from published("difference-basis", "difference-basis", misc.check)
    rulers = {"Wichmann": [wichmann(r) for r in (50, 200, 600)], "an interval": [list(range(2000))]}
    for name, family in rulers.items():
        for marks in family:
            data = partial(basis, marks, marks[-1])
            yield Case(f"{name}, {len(marks):,} marks", "difference-basis", data, misc.check)
