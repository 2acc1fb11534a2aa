"""A formula and its rows as a `regression` certificate, which the exact verifier has accepted."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mathstation.verifiers import Verdict, certificate, encode, verify
from srharness.arrays import Columns
from srharness.dataset import Dataset
from srharness.errors import InputError
from srharness.expression import Expression

Metric = Literal["nmse", "max-error"]
_NAMED = {math.pi: ["pi"], -math.pi: ["pi", "neg"], math.e: ["e"]}


def exact_table(columns: Columns, target: ArrayLike, target_name: str = "y") -> dict[str, Any]:
    """The `columns` and `rows` of a witness. Each float stands for the decimal that prints it."""
    data = Dataset(columns, target, target_name, None, None)
    rows = np.column_stack([*data.columns.values(), data.target]).tolist()
    return {"columns": [*data.columns, data.target_symbol], "rows": rows}


def certify(
    formula: str | Expression, table: Mapping[str, Any], metric: Metric = "nmse"
) -> tuple[bytes, Verdict]:
    """The certificate, with the least bound that the verifier proves, and its verdict.

    `table` is from `exact_table`. Raises `InputError` if no bound can be proved.
    """
    expression = Expression(formula, table["columns"]) if isinstance(formula, str) else formula
    witness = {"formula": _nodes(expression), **table}
    bound: str | None = "1e1000"
    for _ in range(2):
        data = encode(certificate("regression", {"metric": metric, "upper_bound": bound}, witness))
        if not (verdict := verify(data)):
            raise InputError(f"no error bound was proved for {expression}: it is {verdict}")
        bound = verdict.value
    return data + b"\n", verdict


def _nodes(expression: Expression) -> list[str]:
    nodes = []
    for kind, which in expression.postfix():
        if kind == "number":
            nodes += _NAMED.get(which) or [repr(which).removesuffix(".0")]
        else:
            nodes.append("neg" if (kind, which) == ("unary", "-") else which)
    return nodes
