"""Kissing configurations: published raw files, and exact forms behind rounded floats."""

import io
import itertools
import json
import math

import numpy as np
import pytest

import mathstation
from benchmarks.cases import CORPUS
from importing_support import imported, refusal
from support import needs_corpus

HEXAGON = np.array([[math.cos(k * math.pi / 3), math.sin(k * math.pi / 3)] for k in range(6)])
D4 = np.array([v for v in itertools.product((-1, 0, 1), repeat=4) if np.dot(v, v) == 2], float)


def printed(rows, form="%.12f"):
    file = io.StringIO()
    np.savetxt(file, rows, fmt=form)
    return file.getvalue()


def published(name):
    witness = json.loads((CORPUS / f"kissing/{name}.json").read_text())["witness"]
    rows = np.array(witness["vectors"], float)
    return rows @ [1, math.sqrt(2)] if rows.ndim == 3 else rows * np.sqrt(witness["weights"])


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def touching(result):
    return mathstation.verify(result.data, details=True).details["touching_pairs"]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "settings", "dimension", "size"),
    [
        ("alphaevolve_593_python_list.txt", {}, 11, 593),
        ("takhanov_841_rows.txt", {}, 12, 841),
        ("einsteinarena_604_interleaved.json", {"sqrt": 2}, 11, 604),
    ],
)
def test_raw_files_import(name, settings, dimension, size):
    result = mathstation.import_file("kissing", CORPUS / "kissing/raw" / name, settings)
    assert result.certificate["claim"] == {"dimension": dimension, "size": size}


@needs_corpus
def test_interleaved_rows_need_their_field(tmp_path):
    content = (CORPUS / "kissing/raw/einsteinarena_604_interleaved.json").read_text()
    message = refusal("kissing", content, tmp_path)
    assert "states dim 11, but the rows have 22" in message and "--set sqrt=" in message


@needs_corpus
@pytest.mark.parametrize("form", ["%.12f", "%.12g", "%.18e", "%.8f", "%.6f"])
@pytest.mark.parametrize("scale", [1, 1 / 6, 1 / 12, 1 / math.sqrt(7), "each row"])
@pytest.mark.parametrize(("number", "pairs"), [(1, 19704), (3, 22840)])
def test_the_604_comes_back_exact(number, pairs, scale, form, tmp_path):
    if scale == "each row":
        scale = np.random.default_rng(0).uniform(1, 2, (604, 1))
    result = imported(
        "kissing", printed(published(f"station_604_{number}") * scale, form), tmp_path
    )
    assert result.certificate["witness"]["sqrt"] == 2
    assert touching(result) == pairs


@needs_corpus
def test_a_matrix_of_cosines_is_factored(tmp_path):
    vectors = unit(published("packingstar_1146"))
    np.save(tmp_path / "cosines.npy", vectors @ vectors.T)
    result = mathstation.import_file("kissing", tmp_path / "cosines.npy")
    assert result.certificate["claim"] == {"dimension": 13, "size": 1146}
    assert touching(result) == 63270


@pytest.mark.parametrize("form", ["%.3f", "%.7f", "%r"])
def test_a_hexagon_is_recognised_at_any_precision(form, tmp_path):
    text = repr(HEXAGON.tolist()) if form == "%r" else printed(HEXAGON, form)
    result = imported("kissing", text, tmp_path)
    assert touching(result) == 6
    assert "recognised" in result.notes[-1]


@pytest.mark.parametrize("padding", [0, 2])
def test_rational_cosines_are_recognised_in_any_frame(padding, tmp_path):
    frame = np.linalg.qr(np.random.default_rng(1).normal(size=(4 + padding,) * 2))[0][:4]
    result = imported("kissing", printed(D4 @ frame), tmp_path)
    assert result.certificate["claim"] == {"dimension": 4 + padding, "size": 24}
    assert touching(result) == 96


def test_several_radicals_are_recognised_through_cosines(tmp_path):
    simplex = "1, 0, 0\n1/2, sqrt(3)/2, 0\n1/2, sqrt(3)/6, sqrt(6)/3\n-1/2, sqrt(3)/2, 0"
    assert touching(imported("kissing", simplex, tmp_path)) == 4


def test_solver_noise_is_seen_through(tmp_path):
    noisy = HEXAGON + np.random.default_rng(2).normal(0, 1e-10, HEXAGON.shape)
    assert touching(imported("kissing", repr(noisy.tolist()), tmp_path)) == 6


def test_a_real_overlap_is_not_explained_away(tmp_path):
    seven = np.array([[math.cos(k * math.tau / 7), math.sin(k * math.tau / 7)] for k in range(7)])
    assert refusal("kissing", printed(seven), tmp_path).startswith("invalid: vectors 0 and 1")
    exact = "1 0\n100000000000000000000 173205080756887729352"
    assert refusal("kissing", exact, tmp_path).startswith("invalid")


def test_sqrt_names_the_field_of_floats_and_the_pairs_of_integers(tmp_path):
    floats = imported("kissing", printed(HEXAGON), tmp_path, sqrt=3)
    pairs = imported("kissing", "2 0 0 0\n1 0 0 1", tmp_path, sqrt=3)
    assert floats.certificate["claim"]["dimension"] == pairs.certificate["claim"]["dimension"] == 2
    assert touching(pairs) == 1
    assert "cannot hold pairs" in refusal("kissing", "1 0 0", tmp_path, sqrt=3)
    assert "not a square" in refusal("kissing", "1 0", tmp_path, sqrt=4)


def test_one_of_several_configurations_is_picked(tmp_path):
    stack = np.array([[[[2, 0], [0, 0]], [[1, 0], [0, k]]] for k in (0, 1, 2)])
    with (tmp_path / "input").open("wb") as file:
        np.savez(file, configurations=stack, denominator=6)
    assert "--set index=0" in refusal("kissing", None, tmp_path, sqrt=3)
    assert touching(imported("kissing", None, tmp_path, sqrt=3, index=1)) == 1


def test_one_long_list_is_cut_by_the_dimension(tmp_path):
    assert "--set dimension" in refusal("kissing", "[1, 0, 0, 1]", tmp_path)
    assert imported("kissing", "1\n0\n0\n1", tmp_path, dimension=2).verdict.value == "2"


def test_a_fault_behind_the_rounding_is_named(tmp_path):
    message = refusal("kissing", printed([*HEXAGON, [0, 1]], "%.6f"), tmp_path)
    assert "once repaired it is invalid: vectors 1 and 6 " in message
    assert "no exact configuration" not in message
