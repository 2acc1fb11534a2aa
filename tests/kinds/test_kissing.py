from fractions import Fraction
from math import isqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mathstation
from mathstation.problems.kissing import constructions
from mathstation.verifiers import certificate, kissing
from references import kissing as reference
from support import CERTIFICATES, CORPUS, assert_refused, check, needs_corpus, verify_cheaply

INVARIANTS = ("touching_pairs", "antipodal_pairs", "distinct_angles", "irrational_cosines")
HEXAGON = [[2, 0], [1, [0, 1]], [-1, [0, 1]], [-2, 0], [-1, [0, -1]], [1, [0, -1]]]
# Around the ends of every integer and float width, and of their square roots.
EDGES = sorted(
    {
        size + step
        for bits in (7, 8, 15, 16, 24, 30, 31, 32, 53, 61, 63, 64, 127, 128, 200, 1024)
        for size in (2**bits, isqrt(2**bits), isqrt(2**bits // 2))
        for step in (-1, 0, 1)
    }
)


def invariants(verdict):
    return tuple(verdict.details[name] for name in INVARIANTS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kissing604", (19_704, 302, 22, 40_704)),
        ("kissing604-2", (22_904, 302, 14, 18_944)),
        ("kissing604-3", (22_840, 238, 15, 18_944)),
    ],
)
def test_the_604s_have_their_invariants(name, expected):
    verdict = mathstation.verify(CERTIFICATES / f"{name}.json", details=True)
    assert verdict.statement.startswith("K(11) >= 604: 604 vectors over Q(sqrt(2))")
    assert invariants(verdict) == expected


@needs_corpus
@pytest.mark.parametrize(
    ("name", "expected"),
    [("alphaevolve_593", (0, 0)), ("packingstar_1146", (63_270, 573, 6, 0))],
)
def test_published_invariants(name, expected):
    verdict = mathstation.verify(CORPUS / "kissing" / f"{name}.json", details=True)
    assert invariants(verdict)[: len(expected)] == expected


def test_leech_is_valid_and_small_and_one_sign_spoils_it():
    vectors = constructions.leech().vectors
    claim = {"dimension": 24, "size": 196_560}
    assert verify_cheaply(certificate("kissing", claim, {"vectors": vectors}), seconds=60).valid
    vectors[-1, 0] *= -1
    assert_refused(kissing(vectors), "invalid", "and 196559 are less than 60 degrees apart")


@pytest.mark.parametrize("stretch", [1, 10**7 + 19, 10**40])
def test_every_path_counts_the_same_pairs(stretch):
    """A reflection and unequal lengths take E8 off the tables, and then off machine integers."""
    roots, mirror = constructions.e_roots(8).vectors.astype(object), np.arange(1, 9, dtype=object)
    mirror[0] = stretch
    vectors = roots * (mirror @ mirror) - 2 * np.outer(roots @ mirror, mirror)
    vectors *= np.arange(1, 241, dtype=object)[:, None]
    assert invariants(kissing(vectors, details=True)) == (6720, 120, 4, 0)


@pytest.mark.parametrize("tabulated", [True, False])
@pytest.mark.parametrize("place", [1, 31, 32, 63, 64, 65, 127, 128, 129, 4095, 4097, 4319])
def test_a_repeated_direction_is_found_anywhere(place, tabulated):
    vectors = constructions.barnes_wall().vectors
    if not tabulated:  # A vector of another norm, mostly along a new axis.
        vectors = np.pad(vectors, [(0, 1), (0, 1)])
        vectors[-1, [0, -1]] = 1, 6
    assert kissing(vectors).valid
    for first in {0, place - 1}:
        spoilt = vectors.copy()
        spoilt[place] = 3 * spoilt[first]
        assert kissing(spoilt).reason == f"vectors {first} and {place} point the same way"


def test_the_offending_pair_does_not_depend_on_threads():
    vectors = np.random.default_rng(0).permutation(constructions.leech().vectors)[:20_000]
    vectors[[900, 7000, 19_000]] = vectors[[800, 6000, 18_000]]
    reasons = {kissing(vectors, threads=threads).reason for threads in (1, 2, 5)}
    assert reasons == {"vectors 800 and 900 point the same way"}


def test_a_zero_vector_is_invalid():
    assert_refused(kissing([[1, 0], ["0/3", [0, "0.0"]]], sqrt=2), "invalid", "vector 1 is zero")


def test_antipodes_and_exact_contact_are_valid():
    assert invariants(kissing(HEXAGON, sqrt=3, details=True)) == (6, 3, 3, 0)
    assert kissing([[7]]).value == "1"


def test_norms_that_differ_only_in_their_radical_part_are_not_equal():
    # The norms are 7 ± 4√2, and 2⟨x, y⟩ = 6 is below one of them.
    assert not kissing([[[2, 1], 1], [[2, -1], 1]], sqrt=2).valid
    assert not kissing([[[2, -1], 1], [[2, 1], 1]], sqrt=2).valid


@pytest.mark.parametrize("digits", [5, 9, 15, 20, 60, 400, 3000])
def test_there_is_no_tolerance(digits):
    floor = isqrt(3 * 10 ** (2 * digits))
    assert_refused(kissing([[1, 0], [10**digits, floor]]), "invalid", "vectors 0 and 1")
    assert kissing([[1, 0], [10**digits, floor + 1]]).valid


def test_bare_decimals_are_read_from_their_text():
    text = b"""{"format": 1, "kind": "kissing", "claim": {"dimension": 2, "size": 2},
                "witness": {"vectors": [[1, 0], [1, 1.7320508075688772935%d]]}}"""
    assert [mathstation.verify(text % digit).valid for digit in (2, 3)] == [False, True]


@pytest.mark.parametrize("power", [1, 5, 21, 60, 500])
def test_cancellation_in_the_field_changes_nothing(power):
    a, b = 1, 0
    for _ in range(power):
        a, b = 2 * b - a, a - b  # Times √2 − 1, which is positive.
    tiny = [a, b]
    assert kissing([[tiny, tiny, 0], [1, 0, 1]], sqrt=2, details=True).details["touching_pairs"]
    assert not kissing([[tiny, 0, 0], [1, 1, 0]], sqrt=2).valid
    assert kissing([[tiny, 0, 0], [-1, 0, 0]], sqrt=2).valid


@pytest.mark.parametrize("radicand", [-2, 0, 1, 4, 10**40])
def test_the_radicand_must_be_a_positive_non_square(radicand):
    assert_refused(kissing([[1, 0], [0, 1]], sqrt=radicand), "invalid", "not a square")


@pytest.mark.parametrize("weights", [[1, 0], [1, -1], [1], [1, 1, 1], []])
def test_weights_must_be_positive_and_one_an_axis(weights):
    assert_refused(kissing([[1, 0], [0, 1]], weights=weights), "invalid", "weight")


def test_weights_stretch_the_axes():
    vectors = [[2, 0], [1, 1]]
    assert kissing(vectors, weights=["1/3", 1]).valid
    assert not kissing(vectors, weights=[10**30 + 1, 3 * 10**30]).valid


@pytest.mark.parametrize(
    ("vectors", "status", "fragment"),
    [
        ([[1, 0], [0]], "invalid", "vector 1 has 1 entries"),
        ([[1, 0, 0], [0, 1, 0]], "invalid", "vector 0 has 3 entries"),
        ([[1, 0]], "invalid", "there are 1 vectors, not 2"),
        ([[1, 0], [0, True]], "malformed", "vectors[1][1]"),
        ([[1, 0], [0, "1/0"]], "malformed", "zero denominator"),
        ([[1, 0], [0, [1, 0]]], "malformed", 'needs the key "sqrt"'),
        ([[1, 0], [0, [1]]], "malformed", "vectors[1][1]"),
        ([[1, 0], [0, [1, 2, 3]]], "malformed", "vectors[1][1]"),
        ([[1, 0], 7], "malformed", "vectors[1]"),
    ],
)
def test_rows_must_have_the_claimed_shape(vectors, status, fragment):
    verdict = check("kissing", {"dimension": 2, "size": 2}, {"vectors": vectors})
    assert_refused(verdict, status, fragment)


def test_empty_configurations_prove_nothing():
    assert_refused(check("kissing", {"dimension": 1, "size": 0}, {"vectors": []}), "invalid")
    assert_refused(check("kissing", {"dimension": 0, "size": 1}, {"vectors": [[]]}), "invalid")


@pytest.mark.parametrize("claim", [(2, 10**18), (10**18, 1), (2, 2**64 + 1), (2**32 + 2, 1)])
def test_buffers_are_not_sized_from_the_claim(claim):
    claim = dict(zip(("dimension", "size"), claim, strict=True))
    assert_refused(verify_cheaply(certificate("kissing", claim, {"vectors": [[1, 0]]})), "invalid")


SIGNS = np.random.default_rng(0).choice([-1, 1], (100, 3000)).tolist()
LENGTHENED = {
    "one row": {"vectors": [["1e-10000", *[1] * 50_000]]},
    "many rows": {"vectors": [["1e-10000", *row] for row in SIGNS]},
    "a fraction": {"vectors": [[Fraction(1, 3**10_000), *row] for row in SIGNS]},
    "long weights": {"vectors": [[1] * 50_000], "weights": ["1e-10000", *[1] * 49_999]},
    "one weight": {"vectors": [[1, k] for k in range(50_000)], "weights": ["1e10000", 1]},
    "the radicand": {"vectors": [[[1, 1]] * 5000], "sqrt": "2e10000"},
}


@pytest.mark.parametrize("name", LENGTHENED)
def test_one_short_number_cannot_lengthen_all_the_others(name):
    witness = LENGTHENED[name]
    claim = {"dimension": len(witness["vectors"][0]), "size": len(witness["vectors"])}
    assert_refused(verify_cheaply(certificate("kissing", claim, witness)), "undecided", "bits")


def test_long_numbers_that_are_written_out_are_within_the_limit():
    vectors = constructions.e_roots(8).vectors * Fraction(1, 3**30_000)
    assert kissing(vectors[:60], weights=["1e10000"] * 8).valid
    assert kissing([["1e-10000", 1], ["1e10000", -1]]).valid


def test_the_dimension_has_a_limit():
    assert kissing(np.ones((1, 100_000), int)).valid
    claim, vectors = {"dimension": 2_000_000, "size": 1}, np.ones((1, 2_000_000), int)
    verdict = verify_cheaply(certificate("kissing", claim, {"vectors": vectors}))
    assert_refused(verdict, "undecided", "dimensions")


@st.composite
def configurations(draw):
    """Part of a tight configuration, in some disguise, and often one unit away from it."""
    base = draw(
        st.sampled_from(
            [
                constructions.d_roots(4),
                constructions.a_roots(3),
                constructions.e_roots(6),
                constructions.icosahedron(),
                constructions.station_604(1),
                constructions.station_604(3),
                constructions.Configuration(np.array([[[2, 0], [0, 0]], [[1, 0], [0, 1]]]), 3),
            ]
        )
    )
    places = st.lists(st.integers(0, len(base.vectors) - 1), min_size=2, max_size=9, unique=True)
    vectors = base.vectors[draw(places)].astype(object)
    scales = st.sampled_from([1, 2, 3, *EDGES, Fraction(1, 3), Fraction(1, 10**25)])
    if draw(st.booleans()):
        vectors *= draw(scales)
    else:
        vectors = np.array([row * draw(scales) for row in vectors])
    if draw(st.booleans()):
        vectors.flat[draw(st.integers(0, vectors.size - 1))] += draw(st.sampled_from([-1, 1]))
    weights = base.weights and list(base.weights)
    if draw(st.integers(0, 3)) == 0:
        scale = draw(scales)
        weights = [weight * scale for weight in weights or [1] * vectors.shape[1]]
        weights[0] += draw(st.sampled_from([-1, 0, 1]))
    return {"vectors": vectors.tolist(), "sqrt": base.sqrt, "weights": weights}


@st.composite
def one_norm(draw):
    """Signed permutations of one row, with a norm near the edge of some width."""
    sqrt = draw(st.sampled_from([None, 2, 3, 7, 12, 1009]))
    part = st.one_of(st.integers(0, 3), st.sampled_from(EDGES[:45]))
    row = draw(st.lists(st.tuples(part, st.integers(-2, 2)), min_size=2, max_size=5))
    vectors = []
    for _ in range(draw(st.integers(2, 4))):
        signed = [(draw(st.sampled_from([-1, 1])), x) for x in draw(st.permutations(row))]
        vectors.append([[s * a, s * b] if sqrt else s * a for s, (a, b) in signed])
    return {"vectors": vectors, "sqrt": sqrt, "weights": None}


def agree(witness, claim_error=(0, 0)):
    vectors = witness["vectors"]
    claim = {"dimension": len(vectors[0]) + claim_error[0], "size": len(vectors) + claim_error[1]}
    verdict = check("kissing", claim, witness, details=True)
    assert verdict.verdict == ("valid" if reference.is_valid(claim, **witness) else "invalid")
    if verdict.valid:
        assert reference.invariants(**witness).items() <= verdict.details.items()


@given(configurations())
def test_agreement_near_tight_configurations(witness):
    agree(witness)


@given(one_norm())
def test_agreement_on_rows_of_one_norm(witness):
    agree(witness)


@given(configurations(), st.tuples(st.integers(-1, 1), st.integers(-1, 1)))
def test_agreement_on_changed_claims(witness, claim_error):
    agree(witness, claim_error)


@pytest.mark.parametrize("size", EDGES)
def test_contact_at_the_edge_of_each_width(size):
    # These meet at 60° when `other` is `size`, and are otherwise a unit to either side.
    for other in (size - 1, size, size + 1):
        agree({"vectors": [[size, other, 0], [size, 0, other]], "sqrt": None, "weights": None})
