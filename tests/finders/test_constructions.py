import json
import shlex

import pytest

import mathstation
from mathstation.problems import ProblemError
from support import CERTIFICATES, run

SOURCES = {
    path: json.loads(path.read_bytes(), parse_int=str)["source"]
    for path in sorted(CERTIFICATES.glob("*.json"))
}
CONSTRUCTED = [path for path, source in SOURCES.items() if source.startswith("Construction")]


@pytest.mark.parametrize("path", CONSTRUCTED, ids=lambda path: path.name)
def test_shipped_constructions_regenerate_from_their_own_commands(path, tmp_path):
    _, *arguments = shlex.split(SOURCES[path].split("Made by: ")[1])
    assert run(*arguments, "--time", 0, "-o", tmp_path / "new.json").returncode == 0
    assert (tmp_path / "new.json").read_bytes() == path.read_bytes()


def test_the_main_certificate_is_among_them():
    assert CERTIFICATES / "kissing604.json" in CONSTRUCTED


@pytest.mark.parametrize(
    ("name", "size", "touching"),
    [
        ("A2", 6, 6),
        ("a7", 56, 336),
        ("D4", 24, 96),
        ("E6", 72, 720),
        ("E7", 126, 2016),
        ("E8", 240, 6720),
        ("icosahedron", 12, 0),
        ("Barnes_Wall", 4320, 604_800),
        ("leech", 196_560, 452_088_000),
    ],
)
def test_classical_configurations(name, size, touching):
    found = mathstation.find("kissing", {"construction": name})
    details = mathstation.verify(found.data, details=True).details
    assert (details["size"], details["touching_pairs"]) == (size, touching)


def test_the_default_is_the_largest_construction():
    sizes = [mathstation.find("kissing", {"dimension": d}).verdict.value for d in range(1, 9)]
    assert sizes == ["2", "6", "12", "24", "40", "72", "126", "240"]


def kakeya_size(construction, prime, dimension):
    parameters = {"construction": construction, "prime": prime, "dimension": dimension}
    return int(mathstation.find("kakeya", parameters).verdict.value)


@pytest.mark.parametrize("p", [3, 5, 7, 11, 13, 47, 101])
def test_kakeya_families_have_their_sizes(p):
    assert kakeya_size("one-pole", p, 3) == (2 * p**3 + 7 * p**2 + 3) // 8
    assert kakeya_size("mockenhaupt-tao", p, 3) == (p - 1) * ((p + 1) // 2) ** 2 + p**2
    assert kakeya_size("missing-digit", p, 3) == (p - 1) ** 3 + 7


def test_the_recursion_of_bukh_and_chao():
    sizes = [kakeya_size("bukh-chao", p, d) for d, p in [(1, 7), (3, 7), (4, 5), (5, 11)]]
    assert sizes == [7, 133, 173, 16_646]


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("kakeya", {"prime": 9, "dimension": 2}, "9 is not prime"),
        ("kakeya", {"prime": 101, "dimension": 9}, "the limit"),
        ("kakeya", {"prime": 2, "dimension": 3, "construction": "one-pole"}, "odd prime"),
        ("kakeya", {"prime": 5, "dimension": 4, "construction": "one-pole"}, "dimension 3"),
        ("kakeya", {"prime": 5}, "needs --set dimension"),
        ("kissing", {"dimension": 0}, "greater than or equal to 1"),
        ("kissing", {"dimension": 5, "construction": "leech"}, "no leech in dimension 5"),
        ("kissing", {"dimension": 5, "construction": "E8"}, "not in dimension 5"),
        ("kissing", {"dimension": 5, "colour": "red"}, "no parameter 'colour'"),
        ("hugging", {}, "unknown kind"),
    ],
)
def test_impossible_parameters_get_a_message_and_no_file(kind, parameters, message, tmp_path):
    with pytest.raises(ProblemError, match=message):
        mathstation.find(kind, parameters, output=tmp_path / "out.json")
    assert not list(tmp_path.iterdir())
