"""`regression`: measured rows, under formulas with and without transcendental functions."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.baselines import regression
from benchmarks.cases import Case
from mathstation.verifiers import certificate, encode

FORMULAS = {
    "rational": "a b * a b + / 0.37 c 2 ** * +",
    "transcendental": "a neg exp b 1.7 * sin * c log +",
}


def table(formula: str, rows: int) -> bytes:
    values = np.random.default_rng(rows).uniform(1, 5, (rows, 4)).astype(str).tolist()
    witness = {"formula": formula.split(), "columns": ["a", "b", "c", "y"], "rows": values}
    return encode(certificate("regression", {"metric": "nmse", "upper_bound": 100}, witness))


def cases() -> Iterator[Case]:
    for name, formula in FORMULAS.items():
        for rows in (200, 80_000):
            made = partial(table, formula, rows)
            yield Case(f"{name}, {rows:,} rows", "regression", made, regression.check)
