"""Difference bases from Singer sets and Wichmann rulers."""

import numpy as np
import pytest

import mathstation
from mathstation.problems import ProblemError
from mathstation.problems.difference_basis import constructions
from references.difference_basis import covers
from seeded import proposals


def test_the_search_ends_at_360_marks():
    *_, (certificate, method) = proposals("difference-basis", largest=128)
    assert mathstation.verify(certificate).value == "129600/49109"
    assert "q = 89" in method


@pytest.mark.parametrize("q", [2, 3, 4, 5, 8, 9, 16, 25, 27, 31])
def test_singer_sets_have_each_difference_once(q):
    residues, modulus = constructions.singer_set(q), q * q + q + 1
    counts = np.bincount(np.subtract.outer(residues, residues).ravel() % modulus)
    assert counts.tolist() == [q + 1] + [1] * (modulus - 1)
    basis = constructions.singer_product(q)
    assert covers(basis.marks.tolist()) == basis.covers


@pytest.mark.parametrize(("n", "size"), [(3, 3), (6, 4), (50, 12), (138, 20), (49109, 360)])
def test_a_given_n_is_covered_with_few_marks(n, size):
    claim = mathstation.find("difference-basis", {"n": n}).certificate["claim"]
    assert claim["n"] >= n
    assert claim["size"] == size


def test_a_better_start_is_kept():
    start = mathstation.find("difference-basis", {"q": 53})
    assert mathstation.find("difference-basis", {"q": 7}, start=start.data).data == start.data


@pytest.mark.parametrize(
    ("given", "message"), [({"q": 12}, "12 is not a prime power"), ({"q": 7, "n": 9}, "either")]
)
def test_impossible_parameters_are_named(given, message):
    with pytest.raises(ProblemError, match=message):
        mathstation.find("difference-basis", given)
