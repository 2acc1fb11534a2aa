"""The search finds laws, writes them well, and knows when it has not. Limits are on work."""

import _thread

import numpy as np
import pytest
import sympy

from srharness import Expression, InputError, Result, find_law
from srharness.benchmark.judge import judge


def table(names, rows=400, low=1.0, high=5.0, seed=0):
    values = np.random.default_rng(seed).uniform(low, high, (len(names), rows))
    return dict(zip(names, values, strict=True))


def search(columns, target, evaluations=150_000, **options):
    options = {"threads": 1} | options
    return find_law(columns, target, time_limit=None, max_evaluations=evaluations, **options)


def noisy(values, fraction, seed=1):
    return values * (1 + np.random.default_rng(seed).normal(0, fraction, len(values)))


def verdict(result, law):
    return judge(result.law.expression, Expression(law), result.ranges)


@pytest.mark.parametrize(
    "law",
    [
        "a*b/(a + b)",
        "a/sqrt(1 + b**2/c**2)",
        "sqrt(a*b/(4*pi*c))",
        "a*(exp(b/c) - 1)",
        "a*b*log(c/d)",
        "(a*b - c)/d",
        "a*sin(b*c)**2",
        "-a*cos(b)",
    ],
)
def test_exact_laws_come_out_as_written(law):
    columns = table("abcd")
    result = search(columns, Expression(law).evaluate(columns))
    assert (result.formula, result.status, result.stop) == (law, "exact", "settled")


@pytest.mark.parametrize(
    "law",
    [
        "6.3*a/(1.7 + a)",
        "2.9*a**0.37*b**-1.41",
        "0.7 + 3.3*exp(-1.27*a)",
        "1.8*b*sin(4.4*a)",
        "5.2*b*exp(-6.1/a)",
    ],
)
def test_arbitrary_constants_are_found_through_noise_and_irrelevant_columns(law):
    columns = table("abc", 600)
    result = search(columns, noisy(Expression(law).evaluate(columns), 0.01))
    assert verdict(result, law) != "wrong", result.formula
    assert result.status == "noise"


def test_an_exponent_is_made_exact_only_where_the_data_agrees():
    columns = table("x")
    assert search(columns, noisy(3.7 * columns["x"] ** 2, 0.01), 20_000).formula.endswith("*x**2")
    constants = search(columns, noisy(3.7 * columns["x"] ** 2.03, 0.01), 20_000).law.constants
    for constant, truth in zip(constants, (3.7, 2.03), strict=True):
        assert abs(constant.value - truth) < 4 * constant.error < 0.01 * truth


def test_six_rows_give_the_third_law():
    axes = np.array([0.387, 0.723, 1.0, 1.524, 5.203, 9.537])
    result = search({"a": axes}, np.array([87.97, 224.7, 365.26, 686.98, 4332.6, 10759.2]))
    assert verdict(result, "365.25*a**1.5") != "wrong", result.formula


def test_a_polynomial_gets_one_denominator():
    primes = np.array([3, 7, 11, 19, 23, 31, 43, 47])
    result = search({"p": primes}, (2 * primes**3 + 7 * primes**2 + 3) // 8)
    assert result.formula == "(2*p**3 + 7*p**2 + 3)/8"


def test_a_law_with_poles_among_its_rows():
    law, columns = "a/sin(b*(c - d))**2", table("abcd", 1000)
    assert verdict(search(columns, Expression(law).evaluate(columns), 400_000), law) == "exact"


def test_noise_has_no_law():
    result = search(table("ab"), np.random.default_rng(5).normal(3, 1, 400), 50_000)
    assert (result.status, result.law.expression.variables) == ("none", ())


def test_a_target_about_zero_is_not_exactly_zero():
    columns = table("x")
    assert search(columns, np.sin(9 * columns["x"]), 1).status != "exact"


def test_an_approximation_is_called_one():
    columns = table("x")
    assert (
        search(columns, np.floor(3 * columns["x"]) ** 2, 20_000, max_complexity=7).status
        == "approximate"
    )


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_magnitudes(scale):
    columns = table("ab")
    columns["a"] *= scale
    result = search(columns, columns["a"] / (1 + columns["b"]) / scale**2 * 3.3)
    assert verdict(result, f"{3.3 / scale**2}*a/(1 + b)") == "exact", result.formula


def test_negative_columns_and_zeros():
    columns = table("ab")
    columns["a"] *= -1
    columns["b"][:20] = 0
    result = search(columns, columns["b"] * np.sqrt(-columns["a"]))
    assert result.formula == "b*sqrt(-a)"


def test_constant_and_repeated_columns_are_set_aside():
    columns = table("ab")
    columns |= {"again": columns["a"].copy(), "same": np.full(400, 2.0)}
    result = search(columns, columns["a"] * columns["b"])
    assert result.formula == "a*b"
    assert ["repeats 'a'" in result.notes[0], "is constant" in result.notes[1]] == [True, True]


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
@pytest.mark.parametrize("value", [0.0, 2.5])
def test_a_constant_target(rows, value):
    result = search(table("ab", rows), np.full(rows, value))
    assert result.law.expression.evaluate({}) == value


def test_a_million_rows():
    columns = table("ab", 1_000_000)
    result = search(columns, noisy(2.7 * columns["a"] / columns["b"], 0.01), 5_000)
    (constant,) = result.law.constants
    assert abs(constant.value - 2.7) < 4 * constant.error < 2e-4


def test_the_text_sympy_and_predict_agree_whatever_the_names():
    names = ["N", "E", "I", "pi", "gamma", "lambda", "Temp (°C)", "2nd", "e", "Temp"]
    columns = table(names)
    target = noisy(0.37 * np.prod(list(columns.values()), axis=0), 1e-3)
    result = Result.from_json(search(columns, target, 5_000).to_json())
    assert sorted(result.inputs) == sorted(names)
    assert result.symbols["Temp"] == "Temp"
    for law in result.front:
        for symbolic in (sympy.sympify(law.formula), law.expression.sympy()):
            values = sympy.lambdify(list(map(sympy.Symbol, result.symbols)), symbolic)(
                *columns.values()
            )
            np.testing.assert_allclose(result.predict(columns, law), values, 1e-12)


def test_one_seed_and_budget_give_one_answer_on_any_threads():
    columns = table("ab", 300)
    target = noisy(np.floor(columns["a"] * columns["b"]) + 1, 0.001)
    results = [search(columns, target, 120_000, threads=threads, seed=3) for threads in (1, 3)]
    assert results[0] == results[1]
    assert results[0].stop == "evaluations"


def test_ctrl_c_returns_the_best_so_far():
    columns = table("ab")
    target = np.floor(columns["a"] * columns["b"])
    result = find_law(columns, target, time_limit=600, progress=lambda *_: _thread.interrupt_main())
    assert result.stop == "interrupted"
    assert result.law.r2 > 0.9


def test_uncertainties_weigh_the_rows():
    columns, sigma = table("x"), np.where(np.arange(400) % 2, 0.01, 30.0)
    target = 2.3 * columns["x"] + np.random.default_rng(2).normal(0, sigma)
    law = search(columns, target, 30_000, uncertainties=sigma).law
    assert [constant.value for constant in law.constants] == pytest.approx([2.3], abs=1e-3)
    assert law.reduced_chi2 == pytest.approx(1, abs=0.3)


def test_units_choose_between_columns_that_the_rows_cannot():
    columns = table(["length", "time"])
    columns["mass"] = columns["length"] * (1 + 1e-6 * np.sin(np.arange(400)))
    target = noisy(columns["length"] / columns["time"], 0.01)
    for name, unit in (("length", "km/h"), ("mass", "kg/s")):
        units = {"length": "m", "time": "s", "mass": "g", "y": unit}
        law = search(columns, target, 60_000, units=units).law
        assert (law.formula, law.constants_with_units) == (f"{name}/time", 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time_limit": -1}, "positive number of seconds"),
        ({"time_limit": None}, "needs a time_limit"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"uncertainties": [1, 0, 1]}, "must be positive"),
        ({"weights": [1, 1]}, "list of 3 numbers"),
        ({"held_out": [1, 1, 1]}, "some kept"),
        ({"units": {"x": "m"}}, "no unit is given for 'y'"),
        ({"units": {"x": "m", "y": "blorp"}}, "cannot read the unit 'blorp'"),
        ({"target": [1, np.nan, 2]}, "nan at index 1"),
        ({"target": [1, 1e200, 2]}, "rescale"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        find_law(**{"columns": {"x": [1, 2, 3]}, "target": [2, 4, 6]} | options)


@pytest.mark.parametrize("seed", range(40))
def test_awkward_tables_give_a_formula_that_is_finite_on_them(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 3, 4, 7, 20, 90, 250])

    def awkward():
        kinds = [
            rng.normal(size=rows),
            rng.integers(-1, 2, rows),
            np.arange(rows),
            -rng.exponential(size=rows),
            10 ** rng.uniform(-30, 30, rows),
            np.arange(rows) == 1,
            1e9 + rng.uniform(size=rows),
        ]
        return kinds[rng.integers(len(kinds))] * rng.choice([1, 1, 1e-30, 1e30])

    columns = {f"x{index}": awkward() for index in range(rng.choice([1, 2, 3, 12]))}
    target = awkward() * (columns["x0"] > 0) if seed % 2 else awkward()
    result = Result.from_json(search(columns, target, 30_000).to_json())
    assert np.isfinite(result.predict(columns)).all()
    if result.status == "exact":
        assert result.law.rmse <= 1e-3 * np.abs(target).max()
