"""Settings as users give them: in parts, and with mistakes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

_FORMS = {
    "model_type": "must be a table, such as {name = value}",
    "dict_type": "must be a table, such as {name = value}",
    "list_type": "must be a list, in square brackets",
    "missing": "must be given",
}


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


def explained(error: ValidationError) -> str:
    return "; ".join(map(_explain, error.errors()))


def _explain(fault: Mapping[str, Any]) -> str:
    """Never quotes the value, which might be a key."""
    name = ".".join(map(str, fault["loc"]))
    if name.endswith("api_key"):
        return f"{name}: a key is never stored; name its environment variable in api_key_env"
    if fault["type"] == "extra_forbidden":
        return f"there is no setting {name}"
    return f"{name}: {complaint(fault)}" if name else complaint(fault)


def complaint(fault: Mapping[str, Any]) -> str:
    """What is wrong with one value, without its name."""
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    usual: str = fault["msg"]
    return _FORMS.get(fault["type"], usual[0].lower() + usual[1:])
