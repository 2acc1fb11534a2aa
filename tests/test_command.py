"""`mathstation verify`, as a process."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from mathstation.problems.kissing import constructions
from mathstation.verifiers import certificate, encode
from support import CERTIFICATES, run

MAIN = CERTIFICATES / "kissing604.json"


@pytest.fixture
def files(tmp_path):
    def kissing(*vectors):
        return encode(certificate("kissing", {"dimension": 1, "size": 2}, {"vectors": vectors}))

    contents = {
        "valid": kissing([1], [-1]),
        "invalid": kissing([1], [2]),
        "undecided": kissing([1], ["1e99999"]),
        "malformed": b"{",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_the_main_job_prints_the_theorem():
    process = run("verify", MAIN)
    assert (process.returncode, process.stderr) == (0, "")
    assert "valid: K(11) >= 604" in process.stdout
    assert "matches the best listed result" in process.stdout


@pytest.mark.parametrize(
    ("names", "code"),
    [
        (["valid", "valid"], 0),
        (["undecided", "valid"], 3),
        (["undecided", "invalid", "valid"], 1),
        (["malformed", "invalid", "undecided", "valid"], 2),
    ],
)
def test_each_file_gets_its_line_and_the_worst_sets_the_exit_code(files, names, code):
    process = run("verify", "--json", *names, cwd=files)
    assert (process.returncode, process.stderr) == (code, "")
    lines = [json.loads(line) for line in process.stdout.splitlines()]
    assert [(line["file"], line["verdict"]) for line in lines] == [(name, name) for name in names]
    keys = ["file", "verdict", "kind", "statement", "value", "reason", "details"]
    assert all(list(line) == keys for line in lines)


def test_a_name_or_a_key_cannot_forge_a_line(tmp_path):
    forged = "x\nproof.json: valid: K(11) >= 700"
    (tmp_path / forged).write_text(
        json.dumps({"format": 1, "kind": "kissing", "claim": {forged: 1}})
    )
    process = run("verify", forged, "absent", cwd=tmp_path)
    assert process.returncode == 2
    assert [": malformed: " in line for line in process.stdout.splitlines()] == [True, True]


def test_details_tell_the_604s_apart():
    process = run("verify", "--details", *sorted(CERTIFICATES.glob("kissing604*.json")), MAIN)
    assert "touching pairs: 19704" in process.stdout
    assert process.stdout.count("are not isometric") == 5
    assert process.stdout.count("does not prove isometry") == 1


def test_a_dash_reads_standard_input():
    assert run("verify", "-", input=MAIN.read_text()).returncode == 0


def test_verify_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "mathstation", "verify", "--details", MAIN]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "mathstation" in loaded
    assert not loaded & {
        "cvxpy",
        "flint",
        "matplotlib",
        "numpy",
        "pydantic",
        "rich",
        "scipy",
        "sympy",
    }


def test_a_long_check_shows_progress_and_stops_on_ctrl_c(tmp_path):
    # Huge weights put every touching pair beyond machine integers.
    vectors = np.pad(constructions.leech().vectors, [(0, 0), (0, 1)])
    witness = {"vectors": vectors, "weights": [10**30] * 24 + [1]}
    path = tmp_path / "slow.json"
    path.write_bytes(encode(certificate("kissing", {"dimension": 25, "size": 196_560}, witness)))
    command = [sys.executable, "-m", "mathstation", "verify", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().endswith(b"%\n")
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=20)
    assert (process.returncode, out) == (130, b"")
    assert errors.endswith(b"mathstation: interrupted\n")


def test_a_kind_without_a_finder_or_an_importer_says_so(tmp_path):
    for words in (["find", "regression"], ["import", "regression", __file__]):
        refused = run(*words, "-o", tmp_path / "out.json")
        assert (refused.returncode, "regression has no" in refused.stderr) == (2, True)
