"""The scikit-learn estimator."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from srharness import InputError, SymbolicRegressor

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (100, 2)), columns=["lambda", "T (K)"])


@parametrize_with_checks([SymbolicRegressor(None, max_evaluations=500, n_jobs=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def model():
    return SymbolicRegressor().fit(FRAME, FRAME["lambda"] ** 2 / FRAME["T (K)"])


def test_exports(model):
    assert model.formula_ == "lambda_**2/T"
    assert model.sympy() == sympy.Symbol("lambda_") ** 2 / sympy.Symbol("T")
    assert model.latex() == r"\frac{\lambda^{2}}{T}"
    sizes = [law.complexity for law in model.front_]
    assert sizes == sorted(set(sizes))


def test_pickles_and_json_predict_alike(model):
    for copy in (pickle.loads(pickle.dumps(model)), SymbolicRegressor.from_json(model.to_json())):
        np.testing.assert_array_equal(copy.predict(FRAME), model.predict(FRAME))
        with pytest.raises(ValueError, match="feature names"):
            copy.predict(FRAME[FRAME.columns[::-1]])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 1, not 2"),
        ({"front": 3}, "damaged: front"),
        ({"symbols": {}}, "disagree"),
    ],
)
def test_damaged_json_is_refused(model, change, cause):
    with pytest.raises(InputError, match=cause):
        SymbolicRegressor.from_json(json.dumps(json.loads(model.to_json()) | change))


def test_rows_of_zero_weight_are_ignored():
    X = FRAME.to_numpy()
    y, weights = np.where(np.arange(100) < 30, 99.0, X[:, 0] * X[:, 1]), np.arange(100) >= 30
    model = SymbolicRegressor(units=["m", "1/s"], target_unit="m/s").fit(
        X, y, sample_weight=weights
    )
    assert (model.formula_, model.result_.law.constants_with_units) == ("x0*x1", 0)
