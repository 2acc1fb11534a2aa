"""Each action, from Python and with no model."""

from itertools import pairwise

import numpy as np
import pytest

from srharness import Expression, Harness, InputError
from srharness.actions import ACTIONS, Workspace
from srharness.actions.inversion import solutions
from srharness.presentation import over_one_denominator

RNG = np.random.default_rng(0)
X = dict(zip("abc", RNG.uniform(1, 3, (3, 500)), strict=True))
FRESH = dict(zip("abc", RNG.uniform(3, 4, (3, 50)), strict=True))


def harness(law, noise=0.0, **settings):
    y = Expression(law).evaluate(X) * (1 + noise * np.random.default_rng(1).normal(size=500))
    return Harness(X, y, **settings)


@pytest.mark.parametrize(
    ("law", "action", "arguments", "size"),
    [
        ("3*a**2 - a*b/2 + 7", "polynomial_fit", {}, 13),
        ("2*sin(a) + b/c", "polynomial_fit", {"x": ["sin(a)", "b/c", "a"], "max_degree": 1}, 8),
        ("exp(a - 2*b)", "polynomial_fit", {"y": "log(y)"}, 7),
        ("-sqrt(a**2 + b**2)", "polynomial_fit", {"y": "y**2"}, 9),
        ("a*b*c - 2*b", "sparse_fit", {}, 9),
        ("a*b + 3*cos(2*c)", "sparse_fit", {"trigonometric": True, "max_degree": 2}, 10),
        ("-2.5*a**1.5/(b*sqrt(c))", "power_law_fit", {}, 12),
        ("a*b/(a + b)", "rational_fit", {}, 7),
        ("(1 + a)/(3 + a*b)", "rational_fit", {"denominator_degree": 2}, 13),
        ("b + 2*c*sin(7.3*a)", "harmonic_fit", {"t": "a", "amplitude": "c"}, 10),
        ("2*pi*sqrt(a/b)", "constant_fit", {"f": "6.3*(a/b)**0.51"}, 9),
        ("3*exp(-0.4*a)", "evaluate_formula", {"f": "param('p')*exp(param('q')*a)"}, 6),
        ("3.3*a + b", "evaluate_formula", {"f": "3.1*a + b", "fit": True}, 5),
        ("a/(a + b)", "submit_formula", {"f": "a/(a + b)"}, 5),
        ("c*sin(a*b)", "search", {"x": ["a*b"], "y": "y/c", "seconds": 60}, 6),
    ],
)
def test_a_fit_recovers_its_own_family_and_extrapolates(law, action, arguments, size):
    run = harness(law)
    run.call(action, **arguments)
    result = run.result()
    assert result.status == "exact", result.formula
    assert result.law.complexity <= size, result.formula
    assert np.allclose(result.predict(FRESH), Expression(law).evaluate(FRESH), rtol=1e-9)


def test_noise_adds_no_terms_and_snaps_no_constant_wrongly():
    run = harness("3*a**2 + 1.37*b", noise=0.001)
    run.call("polynomial_fit", max_degree=2)
    assert run.result().law.complexity == 9
    assert "1.3" in run.call("constant_fit", f="c2").splitlines()[1]
    assert "3*a**2" in run.result().formula
    assert run.result().status == "ranked"


def test_a_residual_of_a_candidate_is_a_view():
    run = harness("a*b + 5*log(c)")
    assert "c2: y = a*b" in run.call("evaluate_formula", f="a*b")
    report = run.call("relationship_analysis", y="y - c2", x=["a", "c", "d"])
    assert "c: Pearson 0.99" in report
    assert "Left out: 'd' is no column" in report
    scores = [
        float(line.split("collapse ")[1][:6]) for line in report.splitlines() if "collapse" in line
    ]
    assert scores[0] < 0.1 < 0.99 < scores[1]
    run.call("polynomial_fit", y="y - c2", x=["log(c)"], max_degree=1)
    assert run.result().formula == "a*b + 5*log(c)"


VIEWS = """log(y) 1/y a/(1+y) -y y**3 2**y sqrt(y)-a abs(y-9) tanh(y/9) sinh(y) sigmoid(y/9)
    cos(y/9) log10(y*min(a,b)) (a-y)/(b+c) pow2(y) atan(y) (y-9)**2"""


@pytest.mark.parametrize("view", VIEWS.split())
def test_inversion_undoes_a_view(view):
    columns = X | {"y": X["a"] + X["c"]}
    columns["v"] = Expression(view).evaluate(columns)
    branches = [
        Expression(text).evaluate(columns) for text in solutions(Expression(view), "y", "v")
    ]
    assert any(np.allclose(values, columns["y"]) for values in branches)


def test_what_is_no_candidate_says_why():
    run = harness("a*b")
    assert "only evidence" in run.call("polynomial_fit", y="y + log(y)")
    assert "only evidence" in run.call("polynomial_fit", y="a*c")
    assert "uses the target" in run.call("evaluate_formula", f="y + 0")
    assert "not finite" in run.call("evaluate_formula", f="log(a - 2)")
    assert len(run.top()) == 1
    for action, arguments, cause in [
        ("evaluate_formula", {"f": "k*a"}, r"param\('k'\)"),
        ("evaluate_formula", {"f": "c99"}, "no candidate"),
        ("evaluate_formula", {"f": "__import__('os')"}, "."),
        ("power_law_fit", {"x": ["a - 2"]}, "changes sign"),
        ("polynomial_fit", {"max_degree": 99}, "max_degree"),
        ("fly", {}, "no action"),
    ]:
        with pytest.raises(InputError, match=cause):
            run.call(action, **arguments)
    with pytest.raises(InputError, match="only raw columns"):
        harness("a*b", views=False).call("polynomial_fit", y="log(y)")


def test_duplicates_merge_and_keep_their_provenance(tmp_path):
    run = harness("a*b + c", directory=tmp_path)
    for formula in ("(b*a*2)/2 + 0*c", "a*b", "b*a", "a"):
        run.call("evaluate_formula", f=formula)
    stored = Harness.open(tmp_path)
    [product] = [candidate for candidate in stored.top() if "*" in candidate.formula]
    assert (product.id, product.formula, len(stored.provenance(product))) == (2, "a*b", 3)
    assert set(product.score.validation) >= {"mse", "mape", "r2", "aic", "bic", "spearman"}
    assert next(iter(product.score.diagnostics["residual_correlations"])) == "c"
    front = stored.front()
    assert all(
        a.complexity < b.complexity and a.validation_mse > b.validation_mse
        for a, b in pairwise(front)
    )


def test_the_simpler_of_two_exact_formulas_wins():
    y = (X["a"] / X["b"]).astype(np.float32).astype(float)
    run = Harness(X, y)
    run.call("evaluate_formula", f="a/b")
    run.call("polynomial_fit", x=["a/b", "c", "a", "b"], simplify=False)
    assert (run.result().formula, run.result().status) == ("a/b", "exact")


def answer(run, *formulas):
    for formula in formulas:
        run.call("evaluate_formula", f=formula)
    return run.result().formula, run.result().status


def printed(values, layout):
    return np.array([float(format(value, layout)) for value in values])


@pytest.mark.parametrize(
    ("x", "large", "small", "layout"),
    [(np.linspace(0, 15, 200), "exp(x)", "0.5", ".6g"), (np.arange(1.0, 51), "2**x", "1", ".17g")],
)
def test_large_rows_do_not_hide_a_missing_term(x, large, small, layout):
    law = f"{large} + {small}"
    run = Harness({"x": x}, printed(Expression(law).evaluate({"x": x}), layout))
    assert answer(run, large) == (large, "ranked")
    assert answer(run, law) == (law, "exact")


@pytest.mark.parametrize("layout", [".6g", ".5f", ".17g"])
@pytest.mark.parametrize("law", ["a - b", "exp(4*a)", "1/(a - b)", "max(a - 2.5, 0)"])
def test_a_law_is_exact_however_its_target_was_rounded(law, layout):
    run = Harness(X, printed(Expression(law).evaluate(X), layout))
    assert answer(run, law) == (law, "exact")


def test_a_formula_that_fits_only_the_validation_rows_does_not_hide_the_law():
    x = np.linspace(-3, 3, 50)
    assert answer(Harness({"x": x}, abs(x), held_out=x > 2), "x", "abs(x)") == ("abs(x)", "exact")


def test_an_exact_formula_is_not_merged_into_a_near_one():
    n = np.arange(1.0, 30)
    assert answer(Harness({"x": 3 * n}, 2 * n), "2*x/3", "0.666666666667*x") == ("2*x/3", "exact")


def test_an_answer_whose_constants_cannot_be_refitted_is_still_given():
    x = np.linspace(-3, 3, 50)
    assert answer(Harness({"x": x}, x**11), "x**11") == ("x**11", "exact")
    long = " + ".join(f"{n}.5*a" for n in range(400))
    assert answer(harness(long), long) == (long, "exact")


def test_arguments_cannot_ask_for_boundless_work():
    run = Harness(X, X["a"] / 1000)
    assert "only evidence" in run.call("evaluate_formula", f="a", y="sinh(" * 24 + "y" + ")" * 24)
    with pytest.raises(InputError, match="60 constants"):
        run.call("evaluate_formula", f="+".join(f"sin({n}.5*a)" for n in range(60)), fit=True)


ARGUMENTS = {
    "evaluate_formula": {"f": "param('k')*a"},
    "submit_formula": {"f": "a"},
    "harmonic_fit": {"t": "a"},
    "constant_fit": {"f": "1.01*a*b"},
    "code_executor": {"program": "print({k: v.sum() for k, v in columns.items()})"},
}


@pytest.mark.parametrize("action", ACTIONS)
def test_no_action_sees_a_validation_row(action):
    """With other validation rows, an action gives the same formulas and the same analysis."""
    held_out, seen = np.arange(500) % 5 == 0, []
    for factor in (1, 1.5):
        columns = {name: np.where(held_out, factor * x, x) for name, x in X.items()}
        y = X["a"] * X["b"] + np.sin(X["c"]) * np.where(held_out, 9 * factor, 0.1) ** 2
        run = Harness(columns, y, held_out=held_out, evaluations=20_000)
        report = run.call(action, **ARGUMENTS.get(action, {}))
        formulas = sorted(candidate.formula for candidate in run.top())
        seen.append((formulas, report if len(formulas) == 1 else None))
    assert seen[0] == seen[1]


@pytest.mark.parametrize("action", sorted(set(ACTIONS) - {"search", "code_executor"}))
@pytest.mark.parametrize("table", ["five rows", "constant", "huge", "tiny", "zero"])
def test_awkward_tables_give_a_report_or_a_named_cause(action, table):
    rows, scale = (5 if table == "five rows" else 60), {"huge": 1e30, "tiny": 1e-30}.get(table, 1)
    columns = {
        "a": X["a"][:rows] * scale,
        "b": X["b"][:rows],
        "twin": X["b"][:rows],
        "one": np.ones(rows),
    }
    y = {"constant": np.ones(rows), "zero": np.zeros(rows)}.get(table, columns["a"] * columns["b"])
    run = Harness(columns, y)
    try:
        assert run.call(action, **ARGUMENTS.get(action, {}))
    except InputError as error:
        assert str(error)
    assert run.result().to_json()


def test_a_users_action_is_one_typed_function():
    def square_fit(work: Workspace, x: str, scale: float = 1) -> str:
        """Tries a square."""
        return work.propose(f"{scale}*({work.view(x).text})**2")

    run = harness("2*(a + b)**2", own_actions=[square_fit])
    run.call("square_fit", x="a + b", scale="2")
    assert run.result().formula == "2*(a + b)**2"
    with pytest.raises(InputError, match="scale"):
        run.call("square_fit", x="a", scale="much")


def test_code_runs_in_the_sandbox(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    report = harness("a").call(
        "code_executor", program=f"print(len(columns['y'])); open({str(secret)!r})"
    )
    assert report.startswith("400\n")
    assert "PermissionError" in report


@pytest.mark.parametrize(
    ("formula", "written"),
    [
        ("n**2*(1 + 2*n/3)/2 + n/6", "(2*n**3 + 3*n**2 + n)/6"),
        ("1/2 - x**2/4", "(-x**2 + 2)/4"),
        *(
            (same, same)
            for same in ("n*(n + 1)/2", "(x + 1)**5/2 + 1", "x/2 + y", "x/2 + 0.3", "1/x + 1/2")
        ),
    ],
)
def test_a_rational_polynomial_is_written_over_one_denominator(formula, written):
    assert over_one_denominator(formula) == written


def test_uncertainties_weigh_fits_and_ranks_and_are_stored(tmp_path):
    x = np.linspace(1, 5, 200)
    sigma = np.where(np.arange(200) % 2, 100, 0.01)
    y = 2 * x + np.where(sigma > 1, 20 * x, np.random.default_rng(0).normal(0, 0.01, 200))
    Harness({"x": x}, y, uncertainties=sigma, directory=tmp_path).close()
    run = Harness.open(tmp_path)
    run.call("evaluate_formula", f="12*x")
    run.suggest("k*x")
    law = run.result().law
    assert law.expression.value([1]) == pytest.approx(2, abs=0.01)
    assert law.reduced_chi2 < 2
