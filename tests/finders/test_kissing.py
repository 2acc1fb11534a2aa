"""The searches for kissing configurations."""

from fractions import Fraction
from itertools import islice, product

import numpy as np
import pytest

import mathstation
from benchmarks.baselines import kissing as baseline
from mathstation.problems import ProblemError
from mathstation.problems.kissing import constructions as rules
from mathstation.problems.kissing import exact, finder, grid, searches
from seeded import proposals, reach, seeded


def test_the_core_gains_108_from_the_grid():
    core = rules.Configuration(rules.core_496(rules.CORE_COLOURS["I"]))
    best = searches.Best(core, "the core")
    rounds = searches.grids(best, [(core, "the core")], [(2, 2)], seeded(seed=1))
    assert any(best.size == 604 for _ in islice(rounds, 50))
    assert "108 more" in best.method
    assert not exact.holds(exact.joined(best.configuration, exact.subset(core, [0])))


@pytest.mark.parametrize(
    "core",
    [
        [[2, 0, 0], [-2, 0, 0], [0, 1, 1], [0, -1, 1], [0, 1, -1], [0, -1, -1]],
        [[2, 0, 0], [-2, 0, 0], [0, 3, 1]],
        [[1, 2, 3], [-3, 1, 0]],
    ],
)
@pytest.mark.parametrize("r", [1, 2, 3])
def test_the_grid_pool_is_complete(core, r):
    units = exact.normalised(np.array(core, float))
    entries = list(product(range(-4, 5), range(-2, 3) if r > 1 else [0]))
    everything = np.array(list(product(entries, repeat=3)))
    a, b = everything[..., 0], everything[..., 1]
    on_sphere = ((a * a + r * b * b).sum(axis=1) == 16) & ((a * b).sum(axis=1) == 0)
    fits = ((a + b * r**0.5) / 4 @ units.T).max(axis=1) <= 0.5 + 1e-9
    pool = grid.Pool.beside(units, r, 2, np.random.default_rng(0))
    listed = grid.mirrored(pool.pairs, pool.mirrors)
    assert sorted(listed.tolist()) == sorted(everything[on_sphere & fits].tolist())


def test_exactly_the_listed_colourings_give_a_core():
    for colours in islice(product(range(4), repeat=6), 0, None, 13):
        core = rules.Configuration(rules.core_496(colours))
        assert exact.holds(core) == (colours in rules.colourings())


def turned(row):
    """Rotated out of every grid, and stretched by a factor that depends on the row."""
    x, y, *rest = row
    stretch = Fraction(1 + abs(x + rest[0]), 7)
    return [
        str(stretch * z) for z in (Fraction(3 * x + 4 * y, 5), Fraction(4 * x - 3 * y, 5), *rest)
    ]


@pytest.mark.parametrize(
    ("name", "change"), [("604-1", list), ("e7", list), ("icosahedron", list), ("e8", turned)]
)
def test_holes_restore_the_points_that_a_configuration_has_lost(name, change):
    witness = mathstation.find("kissing", {"construction": name}).certificate["witness"]
    rows = [change(row) for row in witness["vectors"]]
    kept = [row for index, row in enumerate(rows) if index % (len(rows) // 4)]
    best = searches.Best(exact.read({**witness, "vectors": kept}), "the start")
    assert any(best.size == len(rows) for _ in islice(searches.holes(best, seeded()), 40))


def test_a_start_takes_the_place_of_the_constructions():
    start = {"format": 1, "kind": "kissing", "claim": {"dimension": 3, "size": 2}}
    start["witness"] = {"vectors": [[1, 2, 3], ["-0.5", 1, "-1/3"]]}
    assert mathstation.find("kissing", start=start, time=0).verdict.value == "2"
    certificate, method = list(islice(proposals("kissing", start), 2))[-1]
    assert mathstation.verify(certificate).valid
    assert certificate["witness"]["vectors"][:2] == [[6, 12, 18], [-3, 6, -2]]
    assert method.startswith("the start")


@pytest.mark.parametrize(("dimension", "size"), [(2, 6), (3, 12), (4, 24), (8, 240), (20, 150)])
def test_numerical_optima_are_made_exact(dimension, size):
    certificate, method = reach("kissing", size, dimension=dimension, size=size)
    assert "numerical" in method
    assert str(size) in baseline.check(certificate)


@pytest.mark.parametrize(("dimension", "size"), [(9, 306), (12, 840)])
def test_the_shell_search_serves_as_a_kissing_search(dimension, size):
    assert "shell" in reach("kissing", size, dimension=dimension, method="shell")[1]


def test_only_a_request_starts_a_search():
    def seconds(**given):
        return finder.Parameters(**given).default_seconds(started=False)

    assert seconds(dimension=11) == seconds(construction="604-2") == 0
    assert seconds(core="ii") > 0
    assert mathstation.find("kissing", {"core": "001123"}, time=0).verdict.value == "496"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"core": "000011"}, "no colour on two axes"),
        ({"core": "I", "dimension": 12}, "dimension 11, not 12"),
        ({"core": "I", "construction": "582"}, "either core or construction"),
        ({"dimension": 5, "sqrt": 4}, "is a square"),
        ({"dimension": 5, "method": "numerical", "denominator": 3}, "has no pool"),
        ({"dimension": 5, "method": "extension", "size": 40}, "size is for"),
        ({"dimension": 3, "method": "shell"}, "from 4 to 100"),
        ({"construction": "604-1", "sqrt": 3}, "holds one root"),
        ({"construction": "e7", "denominator": 3}, "without weights"),
    ],
)
def test_impossible_parameters_are_named(given, message):
    with pytest.raises(ProblemError, match=message):
        next(proposals("kissing", **given))
