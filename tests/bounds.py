"""Shared by the tests of kinds whose value is an exact rational function of the witness."""

import json
from fractions import Fraction

from hypothesis import strategies as st

import mathstation
from support import CORPUS, assert_refused

HAIR = Fraction(1, 10**80)


def assert_sharp(verify, value, side):
    """`verify(bound)` accepts `value` and nothing stronger, or nothing at all if `value` is None.

    `side` is 1 for an upper bound and -1 for a lower one.
    """
    if value is None:
        assert_refused(verify(side * 10**9), "invalid")
        return
    assert Fraction(verify(value).value) == value
    assert_refused(verify(value - side * HAIR), "invalid", "the claimed bound")
    assert 0 <= side * (Fraction(verify(value + side).value) - value) < Fraction(1, 10**30)


def assert_published(name, printed):
    """The file proves a value within 1e-12 of `printed`, and no claim just past its value."""
    cert = json.loads((CORPUS / name).read_bytes())
    value = Fraction(mathstation.verify(cert).value)
    assert abs(value - Fraction(printed)) < Fraction(1, 10**12)
    (key,) = cert["claim"]
    step = Fraction(1 if key == "lower_bound" else -1, 10**30)
    assert mathstation.verify(cert | {"claim": {key: value}}).valid
    verdict = mathstation.verify(cert | {"claim": {key: value + step}})
    assert_refused(verdict, "invalid", "the claimed bound")


def proportions():
    """Numbers in [0, 1] as text: short and long decimals, fractions, and tiny floats."""
    return st.one_of(
        st.sampled_from(["0", "1", "0.5"]),
        st.integers(0, 10**18 - 1).map("0.{:018}".format),
        st.integers(0, 10**45).map("0.{}".format),
        st.fractions(0, 1, max_denominator=60).map(str),
        st.builds("{}e-{}".format, st.integers(0, 999), st.integers(3, 400)),
    )
