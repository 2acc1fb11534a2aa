"""Typed replies: as tools, as a JSON Schema and as text going out, and parsed coming back."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from mathstation.rooms import ACTIONS, Action, offered
from mathstation.runtime.models import Reply
from mathstation.state.prose import clipped, one_line
from mathstation.state.world import Stage

Schema = dict[str, Any]
# llama.cpp unrolls a bound into its grammar, and refuses a long one.
_LONGEST_BOUND = 1500


def schema_of(form: type[BaseModel], longest_text: int | None = None) -> Schema:
    """A plain schema that every provider takes. Pydantic enforces what it leaves out."""
    whole = form.model_json_schema()
    fields = {name: _plain(field, longest_text) for name, field in whole["properties"].items()}
    required = whole.get("required", [])
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def _plain(field: Schema, longest_text: int | None) -> Schema:
    field = {**field.get("anyOf", [{}])[0], **field}  # An optional field is simply left out.
    plain = {key: value for key, value in field.items() if key not in ("anyOf", "title", "default")}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], longest_text)
    if plain["type"] == "string" and "enum" not in plain and "pattern" not in plain:
        bounds = [bound for bound in (plain.pop("maxLength", None), longest_text) if bound]
        if bounds and min(bounds) <= _LONGEST_BOUND:
            plain["maxLength"] = min(bounds)
    return plain


@cache
def tools(stage: Stage) -> list[Schema]:
    def function(action: type[Action]) -> Schema:
        return {"name": action.verb, "description": action.__doc__, "parameters": schema_of(action)}

    return [{"type": "function", "function": function(action)} for action in offered(stage)]


@cache
def turn_schema(stage: Stage, most_actions: int, longest_text: int | None) -> Schema:
    def tagged(action: type[Action]) -> Schema:
        schema = schema_of(action, longest_text)
        fields = {"action": {"type": "string", "enum": [action.verb]}, **schema["properties"]}
        return {**schema, "properties": fields, "required": ["action", *schema["required"]]}

    choice = {"anyOf": list(map(tagged, offered(stage)))}
    fields = {
        # Unbounded, a small model rambles here until it is cut off.
        "thoughts": _plain({"type": "string", "maxLength": _LONGEST_BOUND}, longest_text),
        "actions": {"type": "array", "items": choice, "minItems": 1, "maxItems": most_actions},
    }
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


@cache
def signature(action: type[Action]) -> str:
    """For a model that is held to a schema but is not shown it."""

    def shown(field: Schema) -> str:
        if "items" in field:
            return f"[{shown(field['items'])}]"
        note = f" ({field['description']})" if "description" in field else ""
        return "|".join(field.get("enum", [field["type"]])) + note

    schema = schema_of(action)
    fields = [
        f"{name}{'' if name in schema['required'] else '?'}: {shown(field)}"
        for name, field in schema["properties"].items()
    ]
    return f"- {action.verb}({', '.join(fields)}): {action.__doc__}"


def json_in(text: str) -> Any:
    """The JSON in a reply, which may be fenced or have words around it. Raises `ValueError`."""
    start = 0 if text.lstrip().startswith("[") else text.find("{")
    if start < 0:
        raise ValueError("there is no JSON")
    end = text.rfind("]" if text[start] != "{" else "}")
    return from_json(text[start : end + 1], allow_inf_nan=False)


def read_actions(reply: Reply, most: int) -> list[Action | str]:
    """Each action in a reply or, in its place, what is wrong with it."""
    notes: list[Action | str] = []
    if reply.cut_off:
        notes.append("Your reply was cut off at the limit on its length. Write less.")
    if reply.tool_calls:
        items: list[Any] = [(call.name, call.arguments) for call in reply.tool_calls]
    else:
        try:
            items = list(_listed(json_in(reply.text)))
        except ValueError as error:
            cause = f"could not be read as actions ({error})" if reply.text.strip() else "was empty"
            return [*notes, f"Your reply {cause}, so nothing was done."]
    if len(items) > most:
        notes.append(f"A turn has {most} actions; the last {len(items) - most} were dropped.")
    return [*(_action(*item) for item in items[:most]), *notes]


def _listed(value: Any) -> Iterable[tuple[Any, Any]]:
    items = value.get("actions", [value]) if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError('"actions" must be a list of objects')
    return [(item.pop("action", None), item) for item in items]


def _action(verb: Any, fields: Any) -> Action | str:
    form = ACTIONS.get(verb.lower()) if isinstance(verb, str) else None
    if form is None:
        return f"There is no action {clipped(repr(verb), 60)}."
    try:
        given = from_json(fields, allow_inf_nan=False) if isinstance(fields, str) else fields
        if not isinstance(given, dict):
            raise ValueError("its arguments are not an object")
        return form.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:5])
        return f"{form.verb} was not done: {clipped(one_line('; '.join(faults)), 600)}."
    except ValueError as error:
        return f"{form.verb} was not done: {error}."
