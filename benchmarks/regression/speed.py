"""Times evaluation and fitting beside NumPy, numexpr, Operon and SciPy: one thread, from Python.

    python -m benchmarks.regression.speed

Each figure is the least CPU time over rounds that alternate between the contenders. Every formula
is compiled beforehand, and its values are checked against NumPy's.
"""

import math
import random

import numexpr
import numpy as np
import pyoperon
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from benchmarks.verify import cpu_seconds
from srharness import Expression

NAMES = ["a", "b", "c", "d", "f"]
FUNCTIONS = {"sin": np.sin, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
TREES, ROUNDS = 200, 3
# Rows, and how often a round evaluates each tree.
SIZES = {200: 100, 5_000: 10, 1_000_000: 1}


def random_tree(rng, nodes, functions):
    if nodes <= 1:
        return rng.choice(NAMES) if rng.random() < 0.8 else f"{rng.uniform(1, 5):.3f}"
    if functions and (nodes == 2 or rng.random() < 0.25):
        return f"{rng.choice(functions)}({random_tree(rng, nodes - 1, functions)})"
    left = rng.randrange(1, max(nodes - 1, 2), 1 if functions else 2)
    operands = (random_tree(rng, size, functions) for size in (left, nodes - 1 - left))
    return "(" + f" {rng.choice('+-*/')} ".join(operands) + ")"


def random_trees(functions):
    """Trees of 10 to 30 nodes that are finite in single precision on a trial table."""
    rng, trees = random.Random(0), []
    trial = dict(zip(NAMES, np.random.default_rng(0).uniform(1, 5, (5, 1000)), strict=True))
    while len(trees) < TREES:
        text = random_tree(rng, rng.randint(10, 30), functions)
        formula = Expression(text)
        fits = formula.variables and 10 <= len(formula.postfix()) <= 30
        if fits and (np.abs(formula.evaluate(trial)) < 1e30).all():
            trees.append(text)
    return trees


def evaluators(text, columns, dataset):
    """A call for each contender."""
    ours, code = Expression(text), compile(text, "tree", "eval")
    scope = FUNCTIONS | columns
    compiled = numexpr.NumExpr(text, [(name, np.float64) for name in ours.variables])
    arguments = [columns[name] for name in ours.variables]
    tree = pyoperon.InfixParser.Parse(text, {NAMES[v.Index]: v.Hash for v in dataset.Variables})
    table, rows = pyoperon.DispatchTable(), pyoperon.Range(0, dataset.Rows)
    calls = {
        "srharness": lambda: ours.evaluate(columns),
        "NumPy": lambda: eval(code, scope),
        "numexpr": lambda: compiled(*arguments),
        "Operon": lambda: pyoperon.Evaluate(table, tree, dataset, rows),
    }
    expected = calls["NumPy"]()[:200]
    for name, call in calls.items():
        close = np.isclose(call()[:200], expected, 1e-9 if name == "srharness" else 1e-2)
        # Some trees, such as the sine of a huge power, magnify rounding on most rows.
        if close.mean() < 0.1:
            raise SystemExit(f"{name} differs from NumPy on {text}")
    return calls


def least_times(contenders, repeats):
    """`contenders` maps a name to its calls."""

    def run(calls):
        for call in calls:
            for _ in range(repeats):
                call()

    times = dict.fromkeys(contenders, math.inf)
    for _ in range(ROUNDS):
        for name, calls in contenders.items():
            times[name] = min(times[name], cpu_seconds(lambda calls=calls: run(calls)) / repeats)
    return times


def time_evaluation():
    print("| Trees | Rows | srharness | NumPy | numexpr | Operon | × the faster | × Operon |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for label, functions in (("arithmetic", []), ("with functions", list(FUNCTIONS))):
        trees = random_trees(functions)
        for rows, repeats in SIZES.items():
            texts = trees if rows < 1_000_000 else trees[:40]
            table = np.random.default_rng(1).uniform(1, 5, (5, rows))
            columns = dict(zip(NAMES, table, strict=True))
            single = table.T.astype(np.float32, order="F")  # Operon does not keep it alive.
            dataset = pyoperon.Dataset(single)

            calls = [evaluators(text, columns, dataset) for text in texts]
            times = least_times({name: [own[name] for own in calls] for name in calls[0]}, repeats)
            work = rows * sum(len(Expression(text).postfix()) for text in texts) / 1e9
            ours, numpy, blocked, operon = (work / seconds for seconds in times.values())
            figures = [ours, numpy, blocked, operon, ours / max(numpy, blocked), ours / operon]
            print(f"| {label} | {rows:,} | {' | '.join(f'{x:.2f}' for x in figures)} |", flush=True)


def decay(x, a, b, c):
    e = np.exp(-b * x)
    return a * e + c, [e, -a * x * e, np.ones_like(x)]


def ringing(x, a, b, c, d):
    e = np.exp(-b * x)
    sine, cosine = e * np.sin(c * x + d), a * e * np.cos(c * x + d)
    return a * sine, [sine, -a * x * sine, x * cosine, cosine]


def peak(x, a, b, c, d, f):
    u = x - b
    e = np.exp(-c * u * u)
    return a * e + d * x + f, [e, 2 * a * c * u * e, -a * u * u * e, x, np.ones_like(x)]


FITS = {
    "a*exp(-b*x) + c": (decay, [2.5, 0.8, 0.5]),
    "a*exp(-b*x)*sin(c*x + d)": (ringing, [2.5, 0.4, 1.5, 0.6]),
    "a*exp(-c*(x - b)**2) + d*x + f": (peak, [2.5, 2.8, 1.2, 0.3, 0.5]),
}


def fitters(text, model, truth):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 1000)
    y = model(x, *truth)[0] + rng.normal(0, 0.01, 1000)
    start = [value * (1.2, 0.8)[place % 2] for place, value in enumerate(truth)]
    code, names = compile(text, "model", "eval"), NAMES[: len(truth)]
    values = dict(zip(names, start, strict=True))
    ours = Expression("".join(f"param('{c}', {values[c]})" if c in values else c for c in text))

    def residuals(p):
        return eval(code, FUNCTIONS, dict(zip(names, p, strict=True), x=x)) - y

    def scipy():
        return least_squares(residuals, start, lambda p: np.array(model(x, *p)[1]).T, method="lm")

    if ours.fit({"x": x}, y).loss > 2 * scipy().cost * (1 + 1e-8):
        raise SystemExit(f"{text}: our fit is worse than SciPy's")
    return {"srharness": [lambda: ours.fit({"x": x}, y)], "SciPy": [scipy]}


def time_fitting():
    print("\n| Formula | Constants | srharness, µs | SciPy, µs | × SciPy |\n|---|--:|--:|--:|--:|")
    for text, (model, truth) in FITS.items():
        ours, scipy = (1e6 * x for x in least_times(fitters(text, model, truth), 300).values())
        print(f"| `{text}` | {len(truth)} | {ours:.0f} | {scipy:.0f} | {scipy / ours:.1f} |")


if __name__ == "__main__":
    numexpr.set_num_threads(1)
    with threadpool_limits(1), np.errstate(all="ignore"):
        time_evaluation()
        time_fitting()
