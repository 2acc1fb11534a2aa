"""Actions. Each is one typed function that takes a `Workspace` first and returns its report.

Its name is its verb, its docstring is shown to the model, and its other parameters are checked
against their types. It raises `InputError` for what its caller can put right.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

from pydantic import create_model

from mathstation.runtime.models.forms import Form
from srharness.actions.analysis import relationship_analysis, statistics_analysis
from srharness.actions.formulas import constant_fit, evaluate_formula, submit_formula
from srharness.actions.harmonic import harmonic_fit
from srharness.actions.open_ended import code_executor, read_guide, search
from srharness.actions.polynomials import polynomial_fit, sparse_fit
from srharness.actions.power_law import power_law_fit
from srharness.actions.rational import rational_fit
from srharness.actions.workspace import View, Workspace
from srharness.errors import InputError

__all__ = ["ACTIONS", "SETS", "Action", "View", "Workspace", "form_of"]

Action = Callable[..., str]

_CORE: list[Action] = [statistics_analysis, relationship_analysis, evaluate_formula, submit_formula]
_CORE += [polynomial_fit, sparse_fit, search, code_executor, read_guide]
_FITTING: list[Action] = [power_law_fit, rational_fit, harmonic_fit, constant_fit]
ACTIONS = {action.__name__: action for action in (*_CORE, *_FITTING)}
SETS: dict[str, list[Action]] = {
    "all": [*ACTIONS.values()],
    "core": _CORE,
    "code": [code_executor, submit_formula],
}


@cache
def form_of(action: Action) -> type[Form]:
    """The arguments of an action, as a model fills them in."""
    hints, fields = get_type_hints(action, include_extras=True), dict[str, Any]()
    for name, parameter in list(inspect.signature(action).parameters.items())[1:]:
        if name not in hints:
            raise InputError(f"the action {action.__name__} needs a type for {name}")
        fields[name] = (
            hints[name],
            ... if parameter.default is parameter.empty else parameter.default,
        )
    form = create_model("Arguments", __base__=Form, __doc__=inspect.getdoc(action) or "", **fields)
    form.verb = action.__name__
    return form
