"""Parsing, printing, evaluation and export, against the scalar evaluator and against SymPy."""

import math
import pickle
import tracemalloc

import flint
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from srharness import Expression, InputError

FUNCTIONS = [
    "abs",
    "sign",
    "sqrt",
    "exp",
    "log",
    "log2",
    "log10",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
    "sinh",
    "cosh",
    "tanh",
    "sech",
    "asin",
    "acos",
    "atan",
    "sigmoid",
    "inv",
    "pow2",
    "pow3",
]


def formulas(functions, operators):
    leaves = st.sampled_from(["a", "b", "c", "2", "0.5", "-3", "pi", "1e-3"])
    return st.recursive(
        leaves,
        lambda inner: (
            st.builds("{}({})".format, st.sampled_from(functions), inner)
            | st.builds(
                lambda shape, a, b: shape.format(a, b), st.sampled_from(operators), inner, inner
            )
        ),
        max_leaves=12,
    )


EXACT = ["({} + {})", "({} - {})", "({})*({})", "({})/({})", "min({}, {})", "max({}, {})"]
COLUMNS = dict(zip("abc", np.random.default_rng(0).uniform(-3, 3, (3, 601)), strict=True))


def scalar_values(formula, columns=COLUMNS):
    rows = len(next(iter(columns.values())))
    return np.array([formula.value(columns[v][i] for v in formula.variables) for i in range(rows)])


@given(formulas([*FUNCTIONS, "-"], [*EXACT, "({})**({})"]))
def test_printing_keeps_the_tree(text):
    formula = Expression(text)
    assert Expression(str(formula)).postfix() == formula.postfix()
    assert pickle.loads(pickle.dumps(formula)) == formula


@given(formulas(["-", "abs", "sign", "sqrt", "inv", "pow2", "pow3", "atan"], EXACT))
def test_correctly_rounded_operations_match_the_scalar_evaluator_exactly(text):
    formula = Expression(text)
    np.testing.assert_array_equal(formula.evaluate(COLUMNS), scalar_values(formula))


EDGES = [0.0, -0.0, 1, -1, 0.5, -2, 3, 5e-324, 1e-310, 1e308, 709.7, 710, -745, -746, 1e15, -1e300]
EDGES = np.array([*EDGES, math.inf, -math.inf, math.nan])


@pytest.mark.parametrize(
    "text",
    [f"{name}(a)" for name in FUNCTIONS] + ["a**b", "a**2.5", "2**a", "a**-3", "a**7", "a**0"],
)
def test_special_values_match_the_scalar_evaluator(text):
    a, b = (grid.ravel() for grid in np.meshgrid(EDGES, EDGES))
    formula, columns = Expression(text), {"a": a, "b": b}
    np.testing.assert_allclose(
        formula.evaluate(columns), scalar_values(formula, columns), 1e-15, 1e-323
    )


def spread(rng, low, high, signed=False):
    """Magnitudes spread evenly over the decades."""
    return 10 ** rng.uniform(low, high, 1500) * (rng.choice([-1, 1], 1500) if signed else 1)


def worst_ulp(text, exact, *inputs):
    values = Expression(text).evaluate(dict(zip("ab", inputs, strict=False)))
    with flint.ctx.workprec(1200 if "sin" in text or "cos" in text else 200):
        truths = [exact(*map(flint.arb, row)) for row in zip(*inputs, strict=True)]
        pairs = zip(values, truths, strict=True)
        return max(float(abs(true - x) / math.ulp(float(true))) for x, true in pairs)


def test_accuracy_over_the_whole_range():
    rng = np.random.default_rng(0)
    arb = flint.arb
    exponents = np.r_[
        rng.uniform(-745, 709.7, 3000), spread(rng, -300, 0, True), rng.normal(size=1500)
    ]
    assert worst_ulp("exp(a)", arb.exp, exponents) < 1.5
    positive = np.r_[
        spread(rng, -323, 308), 1 + spread(rng, -15, -0.1, True), rng.uniform(0.3, 3, 3000)
    ]
    assert worst_ulp("log(a)", arb.log, positive) < 1.5
    near_zeros = np.round(spread(rng, 0, 12)) * (math.pi / 2)
    angles = np.r_[spread(rng, -300, 308, True), spread(rng, -1, 13, True), near_zeros]
    assert worst_ulp("sin(a)", arb.sin, angles) < 3
    assert worst_ulp("cos(a)", arb.cos, angles) < 3
    assert (
        worst_ulp("tanh(a)", arb.tanh, np.r_[spread(rng, -300, 3, True), rng.normal(size=1500)]) < 3
    )
    powers = rng.uniform(-740, 709, len(positive)) / np.log(positive)
    assert worst_ulp("a**b", arb.__pow__, positive, powers) < 1.5


@pytest.mark.parametrize(
    "text",
    [f"{name}(K*x)" for name in FUNCTIONS]
    + ["K**x", "x**K", "(K*x)**K", "(K + x)**1.7", "K/(x + K)", "min(K, x)*max(x/2, K*K)", "x - K"],
)
def test_values_and_derivatives_agree_with_sympy(text):
    x, step = np.linspace(0.51, 1.2, 300), 1e-6
    reference = sympy.lambdify(sympy.symbols("K x"), Expression(text).sympy(), "scipy")
    formula = Expression(text.replace("K", "param('k', value=0.7)"))
    np.testing.assert_allclose(formula.evaluate({"x": x}), reference(0.7, x), 1e-13)
    slope = (reference(0.7 + step, x) - reference(0.7 - step, x)) / (2 * step)
    np.testing.assert_allclose(formula.jacobian({"x": x})["k"], slope, 1e-6, 1e-8)


@pytest.mark.parametrize(
    ("text", "complexity"),
    {
        "x": 1,
        "-2": 1,
        "-x": 2,
        "sqrt(x)": 2,
        "2*pi*x": 3,
        "a+b+c": 5,
        "2*x**2": 5,
        "1/2*x": 5,
    }.items(),
)
def test_complexity(text, complexity):
    assert Expression(text).complexity == complexity


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "-2**2": -4,
        "2^3^2": 512,
        "2**-1": 0.5,
        "np.log(math.e)": 1,
        "lg(100) + ln(1)": 2,
        "8/4/2": 1,
    }.items(),
)
def test_precedence_and_aliases(text, value):
    assert Expression(text).evaluate({}) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the text ends"),
        ("a b", "expected an operator but found 'b', at character 3"),
        ("sin(a", r"expected '\)'"),
        ("__import__('os')", "unknown function '__import__'"),
        ("a.real", "found '.'"),
        ("1e999", "not a finite number"),
        ("param('a', 1) + param('a', 2)", "two values"),
        ("(" * 200 + "a" + ")" * 200, "nesting is deeper"),
        ("-" * 200 + "a", "nesting is deeper"),
        ("a" + "+a" * 2000, "operations are chained"),
        ("a" * 10_001, "at most 10000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Expression(text)


def test_a_column_may_be_called_pi():
    formula = Expression("pi*np.pi", ["pi"])
    assert pickle.loads(pickle.dumps(formula)).evaluate({"pi": [2.0]}) == [2 * math.pi]


def test_a_tower_of_powers_is_exported_at_once():
    assert Expression("9**9**9**9").sympy() == sympy.oo


def test_inputs_of_any_layout():
    table = np.arange(1.0, 1801).reshape(600, 3)
    formula, expected = Expression("a*b - c"), table[:, 0] * table[:, 1] - table[:, 2]
    for form in (
        table,
        table.astype("f4"),
        table.astype(int),
        table.astype(">f8"),
        table.astype(object),
    ):
        np.testing.assert_array_equal(
            formula.evaluate(dict(zip("abc", form.T, strict=True))), expected
        )
    assert formula.evaluate({"a": table[::-1, 0], "b": 2, "c": 0.0})[0] == 2 * 1798
    assert formula.evaluate({"a": [[1], [2]], "b": [1, 2, 3], "c": 0}).tolist() == [
        [1, 2, 3],
        [2, 4, 6],
    ]
    assert formula.evaluate({"a": [], "b": [], "c": 1}).shape == (0,)
    assert Expression("2").evaluate({"a": [1, 2, 3]}).tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": [1.0]}, "no column 'b'"),
        ({"a": np.ones(2), "b": np.ones(3)}, "differ in shape"),
        ({"a": ["x"], "b": [1]}, "'a' must hold real numbers"),
        ({"a": np.array([1j]), "b": [1]}, "complex"),
    ],
)
def test_bad_columns_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        Expression("a + b").evaluate(columns)


def test_large_inputs_are_not_copied_and_threads_change_nothing():
    table = np.random.default_rng(0).uniform(1, 5, (300_001, 2))
    columns, formula = {"a": table[:, 0], "b": table[:, 1].astype("f4")}, Expression("sin(a)**2/b")
    tracemalloc.start()
    alone = formula.evaluate(columns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * alone.nbytes
    np.testing.assert_array_equal(formula.evaluate(columns, threads=3), alone)
