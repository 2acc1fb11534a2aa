"""Each kind's importer: the claim it finds, and the repairs it makes and declines."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest

import mathstation
from benchmarks.cases import CORPUS
from importing_support import imported, refusal
from mathstation.problems.claims import Unproved, strongest
from support import needs_corpus, run

PUBLISHED = sorted(
    path
    for path in CORPUS.glob("*/*.json")
    if path.parent.name != "sr"
    and path.stat().st_size < 60_000
    and not any(word in path.name for word in ("bad-", "unrepaired", "overclaim"))
)
CHEBYSHEV = {1: 1, 2: -1, 3: -1, 5: -1, 30: 1}
# The Paley colouring of 10 vertices.
SIGNS = np.array([[[0, 1, -1, -1, 1][i - j] for j in range(5)] for i in range(5)])
PALEY = np.block([[SIGNS, SIGNS - np.eye(5, dtype=int)], [SIGNS - np.eye(5, dtype=int), -SIGNS]])


def table(rows, separator=" "):
    return "\n".join(separator.join(map(str, row)) for row in rows)


def notes(result):
    return "; ".join(result.notes)


@needs_corpus
@pytest.mark.parametrize("path", PUBLISHED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_published_witness_gets_its_value_as_its_claim(path, tmp_path):
    original = json.loads(path.read_text())
    settings = {
        key: value for key, value in original["claim"].items() if key in ("alpha", "pattern")
    }
    result = imported(original["kind"], json.dumps(original["witness"]), tmp_path, **settings)
    value = Fraction(mathstation.verify(path).value)
    assert abs(Fraction(result.verdict.value) - value) < 1e-12
    for name, claimed in result.certificate["claim"].items():
        if name.endswith("_bound"):
            assert abs(Fraction(claimed) - value) < 1e-9
        else:
            assert str(claimed) == str(original["claim"][name])
    assert mathstation.import_file(original["kind"], path).verdict.value == result.verdict.value


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "autoconvolution-peak/bad-negative-steps",
        "book-ramsey/bad-colours-swapped-n11",
        "jacobian/bad-same-point-twice",
        "ovals/bad-open-curve",
        "prime-weights/bad-passes-sampling",
    ],
)
def test_a_false_witness_is_not_repaired(name):
    with pytest.raises(Unproved, match=r"^invalid"):
        mathstation.import_file(name.split("/")[0], CORPUS / f"{name}.json")


@pytest.mark.parametrize(
    ("kind", "content", "claim"),
    [
        ("difference-basis", "{0, 1, 4, 6}", {"n": 6, "size": 4}),
        ("difference-basis", "6.0\n0.0\n4e0\n1.", {"n": 6, "size": 4}),
        ("autoconvolution-flat", "1 0 1 1", {"lower_bound": "20/27"}),
        ("autoconvolution-peak", "1", {"upper_bound": "2"}),
        ("overlap-upper", "1/2 1/2", {"upper_bound": "0.5"}),
        ("kakeya-needle", "x\n1/6\n0", {"n": 2, "upper_bound": "1/3"}),
        ("kakeya", "0 0\n0 1\n1 0", {"prime": 2, "dimension": 2, "size": 3}),
        ("kissing-shell", "[[1, 2, 3, 4]]", {"dimension": 4, "maximum": 24}),
        ("hardy-littlewood", "mass,position\n1,3\n1,0", {"lower_bound": "1.25"}),
        ("hardy-littlewood", "positions,0,3,6\nmasses,1,1,1", {"lower_bound": "4/3"}),
        ("hardy-littlewood", "0 3 6\n1 1 1", {"lower_bound": "4/3"}),
        ("ovals", "k,r_cos,r_sin,v_cos,v_sin\n0,1,0,1,0\n1,0,0,0,0", {"upper_bound": "1"}),
        ("ovals", "r = {'cos': [1]}\nv = {'cos': [2], 'sin': []}", {"upper_bound": "1"}),
        ("prime-weights", repr(CHEBYSHEV), {"lower_bound": "0.92129202293409"}),
        ("prime-weights", table(CHEBYSHEV.items()), {"lower_bound": "0.92129202293409"}),
        ("prime-weights", "k,f(k)\n2,-1\n3,-1\n5,-1\n30,1", {"lower_bound": "0.92129202293409"}),
        ("prime-weights", "1 -2", {"lower_bound": "0.693147180559945"}),
        ("book-ramsey", table(PALEY), {"n": 3}),
        ("book-ramsey", table((PALEY > 0) * 1, ""), {"n": 3}),
        ("book-ramsey", str(PALEY > 0), {"n": 3}),
        (
            "book-ramsey",
            "".join(str(int(PALEY[i, j] > 0)) for j in range(10) for i in range(j)),
            {"n": 3},
        ),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_the_strongest_claim_is_found(kind, content, claim, tmp_path):
    assert imported(kind, content, tmp_path).certificate["claim"] == claim


@pytest.mark.parametrize(
    ("kind", "content", "settings", "cause"),
    [
        ("difference-basis", "0 1 4.5 6", {}, "'4.5' is not an integer"),
        ("difference-basis", "0 1 4 6 6", {}, "invalid"),
        ("difference-basis", "0 1 4 6", {"n": 7}, "invalid"),
        ("autoconvolution-peak", "1 -1e-18 1", {}, "invalid"),
        ("autoconvolution-peak", "1 2 3\n4 5 6", {}, "--set index="),
        ("overlap-upper", "0.2 0.3", {}, "the mean height is 0.25"),
        ("overlap-upper", "1.1 -0.1", {}, "invalid"),
        ("kakeya-needle", "0 1", {"n": 3}, "--set gives n 3, but there are 2 offsets"),
        ("kakeya-needle", "0 1", {"prime": 3}, "has no parameter 'prime', only: n"),
        ("kakeya", "0 0\n0 1\n1 0", {"prime": 3}, "invalid"),
        ("book-ramsey", table(-PALEY), {}, "--set red=-1"),
        ("book-ramsey", table(np.triu(PALEY)), {}, "not symmetric at row 1, column 2"),
        ("book-ramsey", "0110", {}, "4n - 2 vertices"),
        ("sidorenko", "0.5 0.4\n0.3 0.5", {}, "invalid"),
        ("ovals", "1 2 3", {}, "r_cos"),
        ("sign-uncertainty-obstruction", "2 3", {"degree": 8}, "4 (normalised) or 2 (all)"),
        ("jacobian", '{"map": ["x", "y.real"], "points": [[0, 0]]}', {}, "variables are"),
        ("jacobian", '{"map": ["((x+y+1)^999)^999", "y"], "points": [[0, 0]]}', {}, "too large"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_what_cannot_be_certified_is_explained(kind, content, settings, cause, tmp_path):
    assert cause in refusal(kind, content, tmp_path, **settings)


@pytest.mark.parametrize("drift", [-1e-7, 1e-7])
def test_overlap_mass_is_made_exact_within_the_range(drift, tmp_path):
    heights = [-1e-12, 1 + 1e-12, 0.25 + drift, 0.75, 1.0, 0.0]
    result = imported("overlap-upper", repr(heights), tmp_path)
    values = list(map(Fraction, result.certificate["witness"]["values"]))
    assert sum(values) == 3
    assert max(abs(new - old) for new, old in zip(values, heights, strict=True)) < 1e-7
    assert "clipped 2 heights" in notes(result) and "the mass was 1.0e-07" in notes(result)


@needs_corpus
def test_the_published_mass_repair_is_reproduced():
    result = mathstation.import_file(
        "overlap-upper", CORPUS / "overlap/alphaevolve-95-unrepaired.json"
    )
    assert result.verdict.value == mathstation.verify(CORPUS / "overlap/alphaevolve-95.json").value


def test_rounded_prime_weights_are_balanced_and_kept_under_the_roof(tmp_path):
    rounded = "1 1.0\n2 -0.9999999999\n3 -1.0\n5 -1.0000000009\n30 1.0000000001"
    result = imported("prime-weights", rounded, tmp_path)
    assert abs(float(result.verdict.value) - 0.921292022934) < 1e-8
    assert "balance" in notes(result) and "multiplied every weight" in notes(result)


def test_a_rounded_oval_is_closed(tmp_path):
    # With a0 = 1 and only a2, a3 beyond it, closure needs a1 = -a2*a3/(2 + a2).
    r = {"cos": [1, round(-0.1 * 0.05 / 2.1, 10), 0.1, 0.05], "sin": [1e-11, 0, 0]}
    result = imported("ovals", json.dumps({"r": r, "v": {"cos": [1]}}), tmp_path)
    assert result.certificate["witness"]["r"]["cos"][1] == Fraction(-1, 420)
    assert "closes" in notes(result)


def test_a_nearly_symmetric_graphon_is_mirrored(tmp_path):
    result = imported("sidorenko", "0.1 0.3\n0.30000000000000004 0.5", tmp_path, pattern="[[0]]")
    assert result.verdict.value == "1"
    assert "symmetric" in notes(result)


def test_a_missing_threshold_is_the_last_sign_change(tmp_path):
    # L_2 - 3/8 = t(t - 3)/2, here with the other sign and a first coefficient rounded badly.
    result = imported("sign-uncertainty", "0.37499999999999, -1", tmp_path)
    assert 0 < float(result.verdict.value) - 3 / (2 * math.pi) < 1e-13
    assert "negated" in notes(result) and "P(0)" in notes(result)


@needs_corpus
def test_bare_double_roots_get_the_published_threshold(tmp_path):
    witness = json.loads((CORPUS / "sign-uncertainty/station-roots-20.json").read_text())["witness"]
    result = imported("sign-uncertainty", "\n".join(witness["double_roots"]), tmp_path)
    assert result.certificate["witness"] == witness


def test_a_map_may_be_given_by_formulas(tmp_path):
    content = """
    polynomials = ["(1+x*y)^3*z + y^2*(1+x*y)*(4+3x*y)",
                   "y + 3*x*(1+x*y)**2*z + 3*x*y^2*(4+3*x*y)", "2x - 3x^2*y - x^3*z"]
    points = [(0, 0, -1/4), (1, -3/2, 13/2)]
    """
    assert imported("jacobian", content, tmp_path).certificate["claim"]["determinant"] == -2


def test_claims_take_arrays_and_report_what_is_missing():
    made = strongest("autoconvolution-flat", {"heights": np.array([1, 0, 1, 1])})
    assert mathstation.verify(made).statement.count("20/27") == 1
    with pytest.raises(ValueError, match="needs prime"):
        strongest("kakeya", {"points": [[0]]})


def test_the_command_writes_only_what_is_verified_and_loses_nothing(tmp_path):
    good, weak, false, out = (tmp_path / name for name in ("good", "weak", "false", "out.json"))
    good.write_text("title\n0 1 4 6")
    weak.write_text("0 1 3")
    false.write_text("0 2")
    assert run("import", "difference-basis", false, "-o", out).returncode == 1
    assert not out.exists()
    done = run("import", "difference-basis", good, "-o", out)
    assert (
        done.returncode == 0 and "Delta(6) <= 4" in done.stdout and "skipped line 1" in done.stdout
    )

    kept = run("import", "difference-basis", weak, "-o", out)
    assert kept.returncode == 2 and "as good a certificate" in kept.stderr
    assert mathstation.verify(out).value == "8/3"
    forced = run("import", "difference-basis", weak, "-o", out, "--force", "--json")
    assert json.loads(forced.stdout)["value"] == mathstation.verify(out).value == "3"

    (tmp_path / "link").symlink_to(good)
    same = run("import", "difference-basis", good, "-o", tmp_path / "link", "--force")
    assert same.returncode == 2 and good.read_text() == "title\n0 1 4 6"


def test_import_guards_its_output_as_find_does(tmp_path):
    (marks := tmp_path / "marks").write_text("0 1 4 6")
    (notes := tmp_path / "notes.txt").write_text("a year of work")
    with pytest.raises(ValueError, match="not a certificate of kind"):
        mathstation.import_file("difference-basis", marks, output=notes)
    assert notes.read_text() == "a year of work"
    out = tmp_path / "out.json"
    first, again = (mathstation.import_file("difference-basis", marks, output=out) for _ in "12")
    marks.write_text("0 2 5 6")
    with pytest.raises(ValueError, match="as good a certificate"):
        mathstation.import_file("difference-basis", marks, output=out)
    assert out.read_bytes() == first.data == again.data
