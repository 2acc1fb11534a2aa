"""The searches for Kakeya sets."""

from itertools import islice, product

import numpy as np
import pytest

import mathstation
from benchmarks.baselines import kakeya as baseline
from mathstation import _core
from mathstation.problems import ProblemError
from mathstation.problems.kakeya import constructions, finder, searches
from seeded import proposals, reach, seeded


def is_kakeya(members):
    return mathstation.verify(finder.candidate(members, "").certificate).valid


def least(rounds, count):
    """The smallest size in so many rounds, each of which must give a Kakeya set."""
    found = list(islice(rounds, count))
    assert all(map(is_kakeya, found))
    return min(members.sum() for members in found)


@pytest.mark.parametrize(("p", "d", "size"), [(2, 4, 6), (2, 6, 14), (3, 3, 13), (3, 5, 53)])
def test_swaps_reach_the_known_sizes(p, d, size):
    assert least(searches.swaps(np.ones((p,) * d, bool), seeded()), 3) == size


@pytest.mark.parametrize(
    ("p", "d", "size"), [(7, 3, 128), (11, 3, 437), (5, 4, 161), (11, 4, 2681), (5, 5, 490)]
)
def test_layers_reach_the_known_sizes(p, d, size):
    assert least(searches.completions(constructions.body(p, d), seeded()), 130) == size


def test_layers_work_where_the_lines_cannot_be_listed():
    assert not _core.KakeyaLines.fits(37, 3)
    body = constructions.body(37, 4)
    assert least(searches.completions(body, seeded()), 1) < constructions.bukh_chao(37, 4).sum()


def test_a_cold_planar_layer_is_the_cheapest_parabola():
    p = 7
    covered = np.random.default_rng(1).random((p, p)) < 0.4
    t, y = np.indices((p, p))
    squares = np.arange(p) ** 2 % p
    costs = [
        (np.isin((t * t + a * y + b * t + c) % p, squares) & ~covered).sum()
        for a, b, c in product(range(1, p), range(p), range(p))
    ]
    assert (_core.kakeya_layer(covered, True, 0.0, 1, 0) & ~covered).sum() == min(costs)


def test_the_search_agrees_with_the_independent_checker():
    certificate, _ = reach("kakeya", 53, prime=3, dimension=5)
    assert "lines" not in certificate["witness"]
    assert "53 points" in baseline.check(certificate)


def test_a_start_keeps_its_own_lines():
    # Moved so that the full hyperplane is x2 = 3, where no fresh search would put it.
    members = np.roll(constructions.mockenhaupt_tao(11, 3), (3, 5), (0, 1)).transpose(1, 2, 0)
    points = [[f"{2 * x}/2" for x in point] for point in np.argwhere(members).tolist()]
    start = {"claim": {"prime": 11, "dimension": 3}, "witness": {"points": points}}
    certificate, method = reach("kakeya", 437, start)
    assert method.startswith("the start")
    assert all(members[x, y, z] for x, y, z in certificate["witness"]["points"] if z != 3)


@pytest.mark.parametrize(
    "given",
    [
        {"prime": 7, "dimension": 1},
        {"prime": 7, "dimension": 2},
        {"prime": 7, "dimension": 3, "construction": "one-pole"},
    ],
)
def test_optimal_and_named_constructions_are_not_searched(given):
    assert finder.Parameters(**given).default_seconds(started=False) == 0
    assert not list(proposals("kakeya", **given))


def test_two_subspaces_serve_the_prime_2():
    sizes = [mathstation.find("kakeya", {"prime": 2, "dimension": d}, time=0) for d in (1, 2, 13)]
    assert [found.verdict.value for found in sizes] == ["2", "3", "191"]
    assert not list(proposals("kakeya", prime=2, dimension=13))
    with pytest.raises(ProblemError, match="needs the prime 2"):
        mathstation.find("kakeya", {"prime": 3, "dimension": 3, "construction": "two-subspaces"})


def test_native_searches_refuse_sets_of_the_wrong_shape():
    with pytest.raises(ValueError, match=r"not in F_3\^2"):
        _core.kakeya_transversals(np.ones((3, 4), bool))
    with pytest.raises(ValueError, match="too large"):
        _core.KakeyaLines(101, 30)
