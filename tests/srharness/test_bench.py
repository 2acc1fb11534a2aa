"""The judge, the suites in both layouts, and resumption."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest

from benchmarks.cases import ROOT
from srharness import Expression
from srharness.benchmark.judge import judge
from srharness.benchmark.scoring import attempt, summarise
from srharness.benchmark.suites import load_suite
from srharness.cli import main


@pytest.mark.parametrize(
    ("found", "truth", "verdict"),
    [
        ("1/(1/a + 1/b)", "a*b/(a + b)", "exact"),
        ("2*sin(a/2)**2", "1 - cos(a)", "exact"),
        ("0.0795775*a/b**2", "a/(4*pi*b**2)", "exact"),
        ("2.001*a/(1 + 0.499*a)", "4*a/(2 + a)", "structure"),
        ("a**0.412", "a**0.41", "structure"),
        ("a**2.0000001", "a**2", "wrong"),
        ("a*b + 1e-7*a", "a*b", "wrong"),
        ("a*b", "a*b + 1e-7*a", "wrong"),
        ("1 + a/100 + a**2/20000 + a**3/6e6", "exp(a/100)", "wrong"),
        ("(12 + 0.6*a + 0.01*a**2)/(12 - 0.6*a + 0.01*a**2)", "exp(a/10)", "wrong"),
        ("sin(a + 0.0001)", "sin(a)", "wrong"),
        ("a - b", "a + b", "wrong"),
        ("sqrt(a - 2)**2", "a - 2", "wrong"),
    ],
)
def test_the_judge(found, truth, verdict):
    assert judge(Expression(found), Expression(truth), {"a": (1, 5), "b": (1, 5)}) == verdict


def entry(name, expression):
    variables = [{"name": name, "sample": {"uniform": [1, 5]}} for name in ("gamma", "x1")]
    return {"name": name, "expression": expression, "variables": variables}


def test_a_run_resumes_and_counts_failures_as_wrong(tmp_path, capsys):
    suite, journal = tmp_path / "suite.json", tmp_path / "bench.jsonl"
    suite.write_text(
        json.dumps([entry("one", "gamma/x1"), entry("two", "gamma*x1"), entry("bad", "log(-x1)")])
    )
    command = ["bench", str(suite), "--anonymise", "--json", "--dir", str(tmp_path)]
    assert main([*command, "--only", "one"]) == 0
    first = json.loads(capsys.readouterr().out)["records"][0]
    journal.write_text(journal.read_text() + '{"name": "tw')
    assert main(command) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["records"][0] == first
    assert (first["formula"], summary["exact"], summary["failures"]) == ("x1/x2", 2, 1)
    assert summary["accuracy"] == pytest.approx(2 / 3)
    assert main([*command, "--noise", "0.1"]) == 2
    assert "another noise" in capsys.readouterr().err


def test_the_official_layout(tmp_path):
    (tmp_path / "data").mkdir()
    listed = {
        "name": ["C0"],
        "symbols": [["dA", "t", "A"]],
        "expression": ["-0.18_z*A(t)**2 + beta*Abs(t)"],
    }
    pd.DataFrame(listed).to_parquet(tmp_path / "data/lsr_synth_chem_react-00000-of-00001.parquet")
    with h5py.File(tmp_path / "lsr_bench_data.hdf5", "w") as file:
        for seed, split in enumerate(["train", "test", "ood_test"]):
            t, a = np.random.default_rng(seed).uniform(1, 5, (2, 200))
            file[f"lsr_synth/chem_react/C0/{split}"] = np.c_[0.3 * t - 0.7 * a**2, t, a].astype(
                "f4"
            )
    (problem,) = load_suite(tmp_path)
    for answer, verdict in (("0.3*x1 - 0.7*x2**2", "exact"), ("log(-x1)", "wrong")):
        record = attempt(
            problem, lambda *_, text=answer: Expression(text), seed=0, noise=0, anonymise=True
        )
        summary = summarise([record])
        assert record["verdict"] == verdict
        assert (summary["ood_nmse"] is None, summary["ood_accuracy"]) == (
            verdict == "wrong",
            verdict == "exact",
        )


def test_a_trajectory_follows_its_equation(tmp_path):
    variables = [{"name": "t", "sample": {"grid": [0, 2]}}, {"name": "P", "sample": {"ode": True}}]
    problem = {
        "name": "decay",
        "expression": "-P",
        "variables": variables,
        "ode": {"state": ["P"], "initial": [3]},
    }
    (tmp_path / "suite.json").write_text(json.dumps([problem]))
    splits = load_suite(tmp_path / "suite.json")[0].make(0).splits
    train = splits["train"]
    np.testing.assert_allclose(train.target, -3 * np.exp(-train.columns["t"]), 3e-3)
    assert train.columns["t"].max() < splits["ood_test"].columns["t"].min()


def test_every_textbook_law_gives_rows():
    tasks = [
        problem.make(0) for problem in load_suite(ROOT / "benchmarks/regression/textbook.json")
    ]
    assert [len(task.splits["train"].target) for task in tasks] == [4000] * 30
