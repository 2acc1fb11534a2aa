"""Fitted constants and their errors, against SciPy."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from srharness import Expression, InputError
from srharness.search import fit_formula

X = np.linspace(0.2, 8, 700)
NOISE = np.random.default_rng(0).normal(0, 0.02, len(X))


def test_values_and_errors_are_scipys():
    y, sigma = 2.5 * np.exp(-0.8 * X) + 0.5 + NOISE * (1 + X), 0.01 * (1 + X)
    formula = Expression("param('a')*exp(-param('b')*x) + param('c')")
    fit = formula.fit({"x": X}, y, uncertainties=sigma)
    values, covariance = curve_fit(lambda x, a, b, c: a * np.exp(-b * x) + c, X, y, sigma=sigma)
    np.testing.assert_allclose(list(fit.values.values()), values, 1e-5)
    np.testing.assert_allclose(list(fit.errors.values()), np.sqrt(np.diag(covariance)), 1e-3)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_linear_constants_need_no_starting_value(scale):
    fit = Expression("param('a')*x/(param('k') + x)").fit({"x": X}, scale * X / (3 + X))
    assert fit.values == pytest.approx({"a": scale, "k": 3}, rel=1e-10, abs=0)


def test_restarts_find_a_frequency_that_one_start_misses():
    formula, y = Expression("param('a')*sin(param('w')*x)"), 2 * np.sin(7.3 * X) + NOISE
    assert formula.fit({"x": X}, y).loss > 100
    assert abs(formula.fit({"x": X}, y, restarts=200).values["w"]) == pytest.approx(7.3, abs=0.01)


def test_a_shared_name_is_one_constant():
    fit = Expression("param('a')*x + param('a')**2").fit({"x": X}, 3 * X + 9)
    assert fit.values == pytest.approx({"a": 3})


def test_constants_that_the_rows_cannot_separate_have_huge_errors():
    fit = Expression("param('a')*x + param('b')*x").fit({"x": X}, 2 * X + NOISE)
    assert sum(fit.values.values()) == pytest.approx(2, abs=0.01)
    assert min(fit.errors.values()) > 1e4


def test_a_formula_that_is_nowhere_finite_is_refused():
    with pytest.raises(InputError, match="not finite"):
        Expression("param('a')*log(-x)").fit({"x": X}, X, restarts=5)


def test_the_users_formula_may_use_awkward_names():
    result = fit_formula("A*exp(-lambda/E0) + 1e-3", {"lambda": X}, 4 * np.exp(-X / 2.5) + 1e-3)
    assert {c.name: c.value for c in result.law.constants} == pytest.approx({"A": 4, "E0": 2.5})
    assert result.symbols == {"lambda_": "lambda"}


def test_a_mistyped_column_does_not_become_a_constant():
    with pytest.raises(InputError, match="Did you mean 'pressure'"):
        fit_formula("k*presure", {"pressure": X}, X)
