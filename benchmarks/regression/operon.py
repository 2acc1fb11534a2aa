"""Runs Operon on the rows that `srharness bench` uses, before the same judge.

    python -m benchmarks.regression.operon SUITE --time 10 [--noise 0.01] [--sample N]

Operon gets every function that the suites use, NSGA-II on fit and length, Levenberg-Marquardt on
its constants, and its own choice by description length.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from mathstation.runtime import core_count
from srharness import Expression
from srharness.benchmark.scoring import attempt, summarise
from srharness.benchmark.suites import load_suite

SYMBOLS = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,tanh,asin,abs,pow"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--time", type=int, default=10)
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--threads", type=int, default=core_count())
    options = parser.parse_args()

    def solve(rows, units):
        deviation = max(options.noise, 1e-4) * float(np.sqrt(np.mean(rows.target**2)))
        table = np.column_stack(list(rows.columns.values()))
        model = SymbolicRegressor(
            allowed_symbols=SYMBOLS,
            objectives=["r2", "length"],
            optimizer_iterations=5,
            max_length=35,
            population_size=500,
            generations=10**6,
            max_evaluations=10**12,
            uncertainty=[deviation],
            max_time=options.time,
            n_threads=options.threads,
            random_state=0,
        ).fit(table, rows.target)
        found = Expression(model.get_model_string(model.model_, 20, list(rows.columns)))
        gap = np.median(np.abs(found.evaluate(rows.columns) - model.predict(table)))
        if gap > 1e-3 * rows.target.std():
            raise ValueError(f"the text of Operon's formula differs from its predictions: {found}")
        return found

    problems = load_suite(options.suite)
    if options.sample:
        problems = random.Random(0).sample(problems, options.sample)
    records = []
    for problem in problems:
        records.append(attempt(problem, solve, seed=0, noise=options.noise, anonymise=True))
        print(json.dumps(records[-1]), flush=True)
    print(json.dumps(summarise(records)))


if __name__ == "__main__":
    main()
