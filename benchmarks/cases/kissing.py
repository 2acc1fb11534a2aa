"""Kissing configurations: the published ones, lattices, and forms that miss the tuned path."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from benchmarks.baselines import kissing as baseline
from benchmarks.cases import ROOT, Case, published
from mathstation.problems.claims import strongest
from mathstation.problems.kissing import constructions
from mathstation.verifiers import encode

_TARGETS = {"604": 8, "593": 4, "841": 4}


def _certificate(vectors: Any, **witness: Any) -> bytes:
    return encode(strongest("kissing", {**witness, "vectors": vectors}))


@cache
def _leech() -> constructions.Integers:
    return constructions.leech().vectors


def leech() -> bytes:
    return _certificate(_leech())


def _sample(size: int) -> constructions.Integers:
    return np.random.default_rng(1).permutation(_leech())[:size]


def _unequal_norms() -> bytes:
    """Barnes-Wall, with lengths from 1 to 9 times the least."""
    vectors = constructions.barnes_wall().vectors
    return _certificate(vectors * np.random.default_rng(2).integers(1, 10, (len(vectors), 1)))


def _reflected() -> bytes:
    """Leech vectors in a general position, so that their entries are all different."""
    vectors, mirror = _sample(5000), np.random.default_rng(3).integers(-300, 300, 24)
    return _certificate(vectors * (mirror @ mirror) - 2 * np.outer(vectors @ mirror, mirror))


def _unstructured() -> bytes:
    return _certificate(np.random.default_rng(4).integers(-(10**12), 10**12, (5000, 200)))


def cases() -> Iterator[Case]:
    def case(name: str, data: Callable[[], bytes], target: float = 2) -> Case:
        return Case(name, "kissing", data, baseline.check, target)

    yield case("604 points", (ROOT / "certificates" / "kissing604.json").read_bytes, 8)
    for found in published("kissing", "kissing", baseline.check):
        target = next((_TARGETS[size] for size in _TARGETS if size in found.name), 2)
        yield case(found.name, found.data, target)
    yield from published("kissing-shell", "kissing", baseline.check)
    yield case("Barnes-Wall", lambda: _certificate(constructions.barnes_wall().vectors))
    yield case("Barnes-Wall, unequal norms", _unequal_norms)
    yield case("5,000 of Leech, reflected", _reflected)
    yield case("5,000 random vectors in R^200", _unstructured)
    yield case("a random 20,000 of Leech", lambda: _certificate(_sample(20_000)), 5)
    yield case("Leech, 196,560 vectors", leech, 5)
