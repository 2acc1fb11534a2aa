import threading
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import flint
import numpy as np
import pytest
import sympy

import mathstation
from mathstation.problems.kissing import constructions
from mathstation.verifiers import certificate, encode, kakeya, kissing
from support import CERTIFICATES, assert_refused

PATH = CERTIFICATES / "kissing604.json"
D4 = constructions.d_roots(4).vectors


def test_a_path_bytes_and_a_dict_agree():
    vectors = constructions.station_604(1).vectors
    as_dict = certificate(
        "kissing", {"dimension": 11, "size": 604}, {"sqrt": 2, "vectors": vectors}
    )
    for source in (str(PATH), PATH.read_bytes(), bytearray(PATH.read_bytes()), as_dict):
        assert mathstation.verify(source) == mathstation.verify(PATH)
    assert mathstation.verify(PATH).value == "604"


def test_a_verdict_is_true_only_when_valid_and_cannot_be_changed():
    verdict = kissing([[1], [2]])
    assert not verdict
    with pytest.raises(AttributeError):
        verdict.verdict = "valid"


def test_a_missing_file_is_malformed(tmp_path):
    assert_refused(mathstation.verify(tmp_path / "absent.json"), "malformed", "cannot read")
    assert_refused(mathstation.verify(tmp_path), "malformed", "cannot read")


FORMS = {
    "int8": lambda rows: rows.astype(np.int8),
    "big-endian": lambda rows: rows.astype(">i4"),
    "float32": lambda rows: rows.astype(np.float32) / 4,
    "numpy.matrix": lambda rows: rows.view(np.matrix),
    "column-major": np.asfortranarray,
    "reversed view": lambda rows: rows[::-1, ::-1],
    "huge ints": lambda rows: rows.astype(object) * 10**5000,
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "generator": lambda rows: (row for row in rows),
    "Fraction": lambda rows: rows * Fraction(1, 3),
    "Decimal": lambda rows: rows.astype(object) * Decimal("1e-7"),
    "SymPy": lambda rows: sympy.Matrix(rows) / 7,
    "SymPy roots": lambda rows: sympy.Matrix(rows) / (1 + sympy.sqrt(8)),
    "fmpz_mat": lambda rows: flint.fmpz_mat(rows.tolist()),
    "fmpq_mat": lambda rows: flint.fmpq_mat(rows.tolist()) / 3,
}


@pytest.mark.parametrize("form", FORMS)
def test_numbers_of_every_library(form):
    assert kissing(FORMS[form](D4)).value == "24"
    assert not kissing(FORMS[form](np.vstack([D4, [[1, 0, 0, 0]]]))).valid


def test_unsigned_entries_do_not_wrap():
    assert not kissing(np.array([[2**64 - 1], [1]], np.uint64)).valid
    assert kakeya(np.array([[0, 0], [0, 1], [1, 0]], np.uint8), np.int64(2)).valid


def test_a_sympy_float_is_not_rounded_into_a_proof():
    for height, valid in ((0.8660254037844386, False), (0.8660254037844387, True)):
        assert kissing(sympy.Matrix([[1, 0], [0.5, height]])).valid == valid
    assert encode(sympy.Float("0.1", 20)) == b'"0.10000000000000000000"'


class NullableIntegers:
    """As a data frame's column of integers with one missing."""

    dtype = np.dtype(int)
    ndim, size = 1, 2

    def __array__(self):
        return np.array([np.nan, 1])


@pytest.mark.parametrize("row", [NullableIntegers(), np.ma.array([-1, 1], mask=[True, False])])
def test_a_missing_entry_is_malformed(row):
    assert_refused(kissing([[1, 0], row]), "malformed", "vectors[1][0]")


def test_unlike_columns_keep_their_integers():
    rows = [(0, 1.0), (2**60 + 1, 1.0)]
    frame = SimpleNamespace(
        dtypes=[np.dtype(int), np.dtype(float)],
        itertuples=lambda index: iter(rows),
        to_numpy=lambda: np.array(rows),
    )
    assert kissing(frame, weights=[3, (2**60 + 1) ** 2], details=True).details["touching_pairs"]


@pytest.mark.parametrize("entry", [float("nan"), float("inf"), True, None, "x"])
def test_what_is_not_a_number_is_malformed(entry):
    assert_refused(kissing([[1, 0], [0, entry]]), "malformed")


@pytest.mark.parametrize("entry", [1j, sympy.pi, sympy.Symbol("x"), flint.arb(2), object()])
def test_what_is_not_exact_raises(entry):
    with pytest.raises((TypeError, ValueError)):
        kissing([[1, 0], [0, entry]])


def test_two_fields_are_not_mixed():
    with pytest.raises(ValueError, match="is not in Q"):
        kissing([[sympy.sqrt(2), 0], [0, sympy.sqrt(3)]])


@pytest.fixture(scope="module")
def slow():
    """Leech and one vector of another norm, which takes several seconds."""
    vectors = np.pad(constructions.leech().vectors, [(0, 1), (0, 1)])
    vectors[-1, [0, -1]] = 1, 6
    return encode(
        certificate("kissing", {"dimension": 25, "size": len(vectors)}, {"vectors": vectors})
    )


def test_other_threads_run_during_a_check_and_the_callback_can_end_it(slow):
    started, ran = threading.Event(), threading.Event()
    helper = threading.Thread(target=lambda: started.wait(60) and ran.set())
    helper.start()

    def progress(fraction):
        assert 0 <= fraction <= 1
        if ran.is_set():
            raise KeyboardInterrupt
        started.set()

    with pytest.raises(KeyboardInterrupt):
        mathstation.verify(slow, progress=progress)
    helper.join()
