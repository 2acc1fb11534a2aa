"""Kakeya sets in three large spaces, with and without lines, and in a general basis."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.baselines import kakeya as baseline
from benchmarks.cases import Case, published
from mathstation.problems.claims import strongest
from mathstation.problems.kakeya.constructions import bukh_chao
from mathstation.verifiers import encode


def _lines(prime: int, dimension: int) -> NDArray[np.int64]:
    """The lines of `bukh_chao`: the direction (0, …, 0, 1, a) passes through (0, …, 0, 0, a²)."""
    layers = []
    for lead in range(dimension):
        slopes = np.argwhere(np.ones((1,) * (lead + 1) + (prime,) * (dimension - lead - 1)))
        layers.append(np.stack([slopes**2 % prime, slopes + (np.arange(dimension) == lead)], 1))
    return np.concatenate(layers)


def _certificate(prime: int, dimension: int, form: str) -> bytes:
    points = np.argwhere(bukh_chao(prime, dimension))
    if form == "no lines, general basis":
        rng, identity = np.random.default_rng(prime), np.eye(dimension, dtype=np.int64)
        shear = [np.tril(rng.integers(1, prime, identity.shape), -1) + identity for _ in range(2)]
        points = rng.permutation(points @ shear[0] @ shear[1].T % prime)
    witness = {"points": points, "lines": _lines(prime, dimension) if form == "lines" else None}
    return encode(strongest("kakeya", witness, {"prime": prime}))


def _without_lines(case: Case) -> bytes:
    certificate = json.loads(case.data())
    del certificate["witness"]["lines"]
    return encode(certificate)


def cases() -> Iterator[Case]:
    for dimension, prime in [(3, 101), (4, 19), (5, 11)]:
        for form, target in [("lines", 10), ("no lines", 10), ("no lines, general basis", 2)]:
            data = partial(_certificate, prime, dimension, form)
            yield Case(f"({dimension},{prime}), {form}", "kakeya", data, baseline.check, target)
        for case in published("kakeya", "kakeya", baseline.check):
            if f"_d{dimension}_p{prime}_" in case.name:
                yield Case(case.name, "kakeya", case.data, baseline.check, 10)
                if b'"lines"' in case.data():
                    bare = partial(_without_lines, case)
                    yield Case(f"{case.name}, no lines", "kakeya", bare, baseline.check, 10)
