from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.baselines.kissing import check_shell
from mathstation.problems.kissing import constructions
from mathstation.verifiers import certificate, kissing, kissing_shell
from support import assert_refused, check, verify_cheaply

BLOCKS = [list(block) for block in constructions.best_blocks()]
CUBE_PLANES = [list(b) for b in combinations(range(8), 4) if b[0] ^ b[1] == b[2] ^ b[3]]


@pytest.mark.parametrize(
    ("blocks", "dimension", "maximum"),
    [(BLOCKS, 11, 582), (CUBE_PLANES, 8, 240), ([range(4)], 4, 24)],
)
def test_the_maximum_is_attained(blocks, dimension, maximum):
    assert kissing_shell(blocks, dimension).value == str(maximum)
    assert kissing(constructions.shell(dimension, blocks).vectors).value == str(maximum)


def test_blocks_are_sets():
    blocks = [[0, 1, 2, 3], [3, 2, 1, 0], [0, 1, 4, 5], [5, 4, 1, 0]]
    assert_refused(kissing_shell(blocks, 6), "invalid", "share the triple")


def test_too_few_blocks_bound_nothing():
    assert_refused(kissing_shell(BLOCKS[1:], 11), "invalid", "Johnson's bound is 35")


@pytest.mark.parametrize("dimension", [3, 0, -5, 10**18, 2**32 + 4])
def test_the_dimension_must_fit(dimension):
    claim = {"dimension": dimension, "maximum": 2 * dimension + 16}
    verdict = verify_cheaply(certificate("kissing-shell", claim, {"blocks": [[0, 1, 2, 3]]}))
    assert_refused(verdict, "invalid")


@given(st.integers(0, 34), st.integers(0, 3), st.integers(-1, 11), st.sampled_from([0, 0, 1, -1]))
def test_agreement_with_the_plain_checker(row, place, point, excess):
    blocks = [list(block) for block in BLOCKS]
    blocks[row][place] = point
    claim, witness = {"dimension": 11, "maximum": 582 + excess}, {"blocks": blocks}
    try:
        expected = bool(check_shell(claim, witness))
    except ValueError:
        expected = False
    assert check("kissing-shell", claim, witness).valid == expected
